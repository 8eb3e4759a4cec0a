"""ROS parameter files, read as flat dotted names that keep their lines. No object is ever constructed from YAML."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from bandstand.formats.markup import read_text
from bandstand.formats.settings import NoEffect, own_parameters, read_settings
from bandstand.scene.node import Node
from bandstand.support.errors import Findings, InputError, Source
from bandstand.support.yaml_tree import Entry, parse_yaml, yaml_1_1

S = TypeVar("S")

MANAGER = "controller_manager"

_MARK = "ros__parameters"
_SUBSTITUTION = re.compile(r"\$\((?:var|arg) [^()]*\)")
_HOUSEKEEPING = dict.fromkeys(
    ("type", "use_sim_time", "is_async", "thread_priority", "cpu_affinity", "lock_memory"),
    NoEffect("Everything runs on simulated time, in one thread."),
)


@dataclass(frozen=True, slots=True)
class _Parameter:
    """A value in a file, with all the keys that lead to it."""

    keys: tuple[str, ...]
    texts: tuple[str, ...]
    """One for a scalar, and any number for a list."""
    source: Source


@dataclass(slots=True)
class RosParameters:
    """The parameters of a controller or the manager. Each is a node for its value, or for each item of its list."""

    name: str
    source: Source
    values: dict[str, tuple[Node, ...]] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """The names that were given to every node, which any one need not know."""

    def text(self, name: str) -> str:
        """Return a parameter's value, or the first of its list, or nothing if it is not given."""
        return next((node.text for node in self.values.get(name, ())), "")

    def source_of(self, text: str) -> Source:
        """Return where a value is written."""
        return next((node.source for nodes in self.values.values() for node in nodes if node.text == text), self.source)

    def take(self, prefix: str) -> "RosParameters":
        """Remove and return those whose names begin with a prefix and a dot."""
        names = [name for name in self.values if name.startswith(f"{prefix}.")]
        values = {name[len(prefix) + 1 :]: self.values.pop(name) for name in names}
        return RosParameters(f"{self.name}.{prefix}", self.source, values)

    def read(self, kind: type[S], findings: Findings, defaults: Mapping[str, Any] | None = None) -> S:
        """Fill a settings class. Parameters that it does not know become findings."""
        children = tuple(replace(node, tag=name) for name, nodes in self.values.items() for node in nodes)
        table, owner, found = {**_HOUSEKEEPING, **own_parameters(kind)}, repr(self.name), Findings()
        used = [node for node in children if node.tag in self.shared]
        node = Node(self.name, children=children, source=self.source)
        try:
            settings = read_settings(kind, node, found, owner=owner, parameters=table, defaults=defaults, used=used)
        except InputError as error:
            raise InputError(_unbracketed(error.message), error.source) from None
        first = {each.message: each for each in reversed(list(found))}
        findings.extend(replace(each, message=_unbracketed(each.message)) for each in reversed(first.values()))
        return settings


class ParameterFiles:
    """Several parameter files, of ROS 1 or ROS 2, of which the later wins. `namespace` is the manager's."""

    def __init__(self, files: Iterable[tuple[Path, Source]], namespace: str, findings: Findings) -> None:
        entries = [entry for path, source in files for entry in _read(path, source, findings)]
        self.namespace = ""
        """Under which a ROS 1 file keeps its controllers."""
        self._rules = list(self._of_ros_1([each for each in entries if _MARK not in each.keys], findings))
        self.ros_1 = bool(self._rules)
        self._rules += _of_ros_2([each for each in entries if _MARK in each.keys], namespace, findings)

    def of(self, node: str) -> RosParameters:
        """Return the parameters of a controller or the manager. Its own win over those given by a wildcard."""
        rules = [rule for rule in self._rules if fnmatchcase(node, rule[0])]
        own = [entry.source for pattern, _, entry in rules if pattern == node]
        parameters = RosParameters(node, own[0] if own else rules[0][2].source if rules else Source())
        for pattern, name, entry in sorted(rules, key=lambda rule: rule[0] == node):
            parameters.values[name] = tuple(Node(name, text, source=entry.source) for text in entry.texts)
            (parameters.shared.discard if pattern == node else parameters.shared.add)(name)
        return parameters

    def nodes(self) -> list[str]:
        """Return the names that have a section of their own, leaving out wildcards."""
        return list(dict.fromkeys(pattern for pattern, _, _ in self._rules if "*" not in pattern))

    def mentions(self, names: Iterable[str]) -> bool:
        """Return whether any of `names` is the value of a parameter, or an item of one."""
        return not {text for _, _, entry in self._rules for text in entry.texts}.isdisjoint(names)

    def _of_ros_1(self, entries: Sequence[_Parameter], findings: Findings) -> Iterator[tuple[str, str, _Parameter]]:
        """A controller is a mapping that has a type. Gains for the hardware are the manager's."""
        entries = [replace(each, keys=_words(each.keys)) for each in entries]
        homes = [each.keys[:-1] for each in entries if each.keys[-1:] == ("type",) and len(each.keys) > 1]
        for entry in entries:
            keys = entry.keys
            if home := next((home for home in homes if keys[: len(home)] == home), None):
                self.namespace = "/".join(home[:-1])
                yield home[-1], ".".join(keys[len(home) :]), entry
            elif "pid_gains" in keys:
                yield MANAGER, ".".join(keys[keys.index("pid_gains") :]), entry
            else:
                findings.ignored(entry.source, f"{'.'.join(keys)!r} is under neither {_MARK} nor a controller's name.")


def _of_ros_2(
    entries: Sequence[_Parameter], namespace: str, findings: Findings
) -> Iterator[tuple[str, str, _Parameter]]:
    """A name without a namespace holds in any. So does a file that is all for one other, since spawning may move it."""
    paths = [_words(entry.keys[: entry.keys.index(_MARK)]) or ("**",) for entry in entries]
    spaces = {path[:-1] for path in paths} - {()}
    ours = {space for space in spaces if _covers(space, _words((namespace,)))}
    ours = ours or (spaces if len(spaces) == 1 else set())
    if spaces and not ours:
        findings.ignored(entries[0].source, f"none of this file's namespaces is the manager's, {namespace or '/'!r}.")
    for path, entry in zip(paths, entries, strict=True):
        if len(path) == 1 or path[:-1] in ours:
            yield path[-1], ".".join(entry.keys[entry.keys.index(_MARK) + 1 :]), entry


def _covers(pattern: tuple[str, ...], words: tuple[str, ...]) -> bool:
    """In a pattern, ``*`` stands for one word and ``**`` for any number."""
    places = {0}
    for part in pattern:
        if part == "**":
            places = set(range(min(places, default=len(words) + 1), len(words) + 1))
        else:
            places = {place + 1 for place in places if place < len(words) and part in ("*", words[place])}
    return len(words) in places


def _words(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for key in keys for word in key.split("/") if word)


def _unbracketed(message: str) -> str:
    return re.sub(r"<([^<>]+)>", r"'\1'", message)


def _read(path: Path, asked_at: Source, findings: Findings) -> list[_Parameter]:
    name = str(path)
    text = read_text(path, name, asked_at)
    for found in {each[0]: each for each in reversed(list(_SUBSTITUTION.finditer(text)))}.values():
        line = text.count("\n", 0, found.start()) + 1
        findings.approximated(Source(name, line), f"{found[0]} is for a launch file to fill in. It is taken as empty.")
    root = parse_yaml(_SUBSTITUTION.sub("", text), name, findings=findings, scalars=yaml_1_1, join_mappings=True)
    if root.value is None:
        return []
    if not isinstance(root.value, dict):
        raise InputError(f"controller settings must be a mapping, such as '{MANAGER}: {{{_MARK}: …}}'.", Source(name))
    return list(_flatten(root, ()))


def _flatten(entry: Entry, keys: tuple[str, ...]) -> Iterator[_Parameter]:
    """Yield each scalar and each list of scalars, with the keys that lead to it."""
    items = entry.value if isinstance(entry.value, list) else [entry]
    if isinstance(entry.value, dict):
        for key, item in entry.value.items():
            yield from _flatten(item, (*keys, key))
    elif any(item.text is None for item in items):
        for item in reversed(items):
            yield from _flatten(item, keys)
    else:
        yield _Parameter(keys, tuple(filter(None, map(_spelling, items))), entry.source)


def _spelling(scalar: Entry) -> str:
    """Return a scalar as the settings reader spells it. Null and NaN, which ROS uses for 'not set', are empty."""
    text = scalar.text or ""
    if isinstance(scalar.value, bool):
        return str(scalar.value).lower()
    if scalar.value is None or text.lower() == ".nan":
        return ""
    return text.lower().replace(".inf", "inf") if isinstance(scalar.value, float) else text
