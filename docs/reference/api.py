"""Writes api.md, the list of what users' programs may use."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from cyclopts import App, Parameter

from bandstand import messages
from bandstand.cli.main import COMMANDS

PAGE = Path(__file__).with_suffix(".md")

MODULES = ("", "build", "bundled", "mapping", "manipulation", "manipulation.tracking", "experiments", "reality")
MADE_BY_USERS = (
    "Arm Batch DcMotor Environment Fmu Gains HeightScan Mapper Marker Noise OccupancyGrid OccupancyMap Parameters "
    "Photo Plugin Pose Profile Randomisation SensorPlugin SoftBody Tracker"
)
"""The classes whose constructors are public. Functions return the others."""
FOR_STOCK_PLUGINS = (
    "add_cleanup amend before_setup cadence_of effect_values expand implied measure_for options replaced_names "
    "set_effect spellings start topic_resolver tuning"
)
PRIVATE = {
    "Batch": "close_extras step_apart",
    "SensorPlugin": "header_frames",
    "Plugin": FOR_STOCK_PLUGINS,
    "SensorSettings": "extra_parameters",
    "Log": "fields last_time row_times",
    "Parameter": "accessor bounds",
    "Pose": "unchecked",
    "Randomisation": "files from_entry json_schema",
    "Result": "plain",
    "SoftBody": "source",
}
"""Members that other packages of ours use, and so have no underscore."""
PRIVATE_ARGUMENTS = {
    "command": "master",
    "find": "source",
    "Randomisation": "sources",
    "release": "master",
    "SoftBody": "source",
    "sweep": "on_findings",
}
"""The same for arguments, by the name of their function or class."""

INTRODUCTION = """# Python and command reference

What is listed here is public. A release that breaks a program which uses it gives the upgrade step in
[the changelog](../../CHANGELOG.md). All else is private, with or without an underscore, and changes freely.
A class that is shown without arguments is one that functions return.
Of a description, such as `build.Model`, the fields that are listed are public, and their contents are not.
`help()` and `--help` say more.
"""


@dataclass(frozen=True)
class Entry:
    name: str
    thing: Any
    signature: inspect.Signature | None = None

    def shown(self) -> str:
        name = self.name.rpartition(".")[2]
        if self.signature is None:
            return f"`{name}`"
        bare = [
            each.replace(annotation=each.empty, default=_brief(each)) for each in self.signature.parameters.values()
        ]
        return f"`{name}{inspect.Signature(bare)}`"

    def summary(self) -> str:
        documented = callable(self.thing) or isinstance(self.thing, property)
        text = (self.thing.__doc__ or "") if documented else ""
        first = "" if text.startswith(f"{self.name.rpartition('.')[2]}(") else text.strip().partition("\n\n")[0]
        return re.split(r"(?<=\.) (?=[A-Z`])", " ".join(first.replace("``", "`").split()))[0].replace("|", r"\|")


class _Text(str):
    __repr__ = str.__str__


def _brief(parameter: inspect.Parameter) -> Any:
    plain = isinstance(parameter.default, bool | int | float | str | tuple | None)
    return parameter.default if plain or parameter.default is parameter.empty else _Text("…")


def _members(name: str, kind: type) -> Iterator[Entry]:
    """Yield what our own classes give it, but for what a public base already lists."""
    listed = {base for top in kind.__mro__[1:] if top.__name__ in ("Plugin", "Frame") for base in top.__mro__}
    taken = {member for base in listed for member in (*vars(base), *inspect.get_annotations(base))}
    ours = [base for base in kind.__mro__ if base.__module__.startswith("bandstand")]
    found = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
    for member in sorted(found - taken - set(PRIVATE.get(kind.__name__, "").split())):
        if not member.startswith("_"):
            thing, signature = inspect.getattr_static(kind, member, None), None
            if inspect.isroutine(thing) and inspect.isroutine(thing := getattr(kind, member)):
                signature = _signature(thing)
            yield Entry(f"{name}.{member}", thing if signature or isinstance(thing, property) else None, signature)


def _signature(function: Any) -> inspect.Signature | None:
    if not (inspect.isfunction(function) or inspect.ismethod(function) or inspect.isclass(function)):
        return None
    hidden = ("self", PRIVATE_ARGUMENTS.get(function.__name__))
    return inspect.Signature(
        [each for name, each in inspect.signature(function).parameters.items() if name not in hidden]
    )


def entries(module: str) -> Iterator[tuple[Entry, list[Entry]]]:
    found = import_module(module)
    for name in sorted(found.__all__):
        if not inspect.ismodule(thing := getattr(found, name)):
            returned = inspect.isclass(thing) and name not in MADE_BY_USERS.split()
            members = list(_members(f"{module}.{name}", thing)) if inspect.isclass(thing) else []
            yield Entry(f"{module}.{name}", thing, None if returned else _signature(thing)), members


def modules() -> list[str]:
    return [f"bandstand.{name}".rstrip(".") for name in MODULES]


def flags(command: str) -> list[str]:
    app = App(default_parameter=Parameter(negative=()))
    app.default(getattr(import_module(f"bandstand.cli.{command}"), command))
    arguments = [each for each in app.assemble_argument_collection(parse_docstring=False) if each.show]
    return [name for each in arguments for name in each.names if name.startswith("-")]


def _table(rows: list[Entry]) -> list[str]:
    lines = [f"| {entry.shown()} | {entry.summary()} |" for entry in rows]
    return ["| Name | What it does |", "|---|---|", *lines, ""] if rows else []


def page() -> str:
    lines = [INTRODUCTION, "## Commands", "", "| Command | Flags |", "|---|---|"]
    lines += [f"| `{name}` | {' '.join(f'`{flag}`' for flag in flags(name))} |" for name in COMMANDS]
    lines.append("")
    for module in modules():
        found = list(entries(module))
        lines += [f"## `{module}`", "", *_table([top for top, members in found if not members])]
        for top, members in found:
            if members:
                bases = [base.__name__ for base in top.thing.__mro__[1:] if base.__name__ in ("Plugin", "Frame")]
                said = [top.summary(), *(f"It has all that a `{base}` has." for base in bases)]
                said += [f"Make one with {top.shown()}."] if top.signature else []
                plain = [each for each in members if not (each.signature or each.summary())]
                said += [f"Attributes: {', '.join(each.shown() for each in plain)}."] if plain else []
                lines += [f"### `{top.name.rpartition('.')[2]}`", "", " ".join(said).strip(), ""]
                lines += _table([each for each in members if each not in plain])
    lines += ["## `bandstand.messages`", "", "Each has the fields of its namesake in ROS 2.", ""]
    return "\n".join([*lines, ", ".join(f"`{name}`" for name in sorted(messages.__all__)), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
