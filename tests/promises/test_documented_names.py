"""A program that follows the latest release's manual keeps working, unless CHANGELOG.md gives its upgrade step.

The manual is read from git as it was at that release, so there is no list to keep. After a release, change `RELEASE`.
"""

import ast
import inspect
import re
import runpy
import subprocess
from dataclasses import fields, is_dataclass
from functools import reduce
from pathlib import Path

import pytest

import bandstand
from bandstand.cli.main import COMMANDS

RELEASE = "bdf0af1"
ROOT = Path(__file__).parents[2]
API = runpy.run_path(str(ROOT / "docs/reference/api.py"))
REFERENCE = "docs/reference/api.md"


def git(*arguments):
    try:
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8", check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs git, and a clone whose history has the release {RELEASE}")


@pytest.fixture(scope="module", params=["released", "today's"])
def manual(request):
    """The text of each page, by its path."""
    if request.param == "released":
        names = git("ls-tree", "-r", "--name-only", RELEASE, "README.md", "docs").split()
        return {name: git("show", f"{RELEASE}:{name}") for name in names if name.endswith(".md")}
    paths = (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def without_upgrade_step(broken):
    """A step names what it is about in full, as in `bandstand.Simulation.spawn` or `bandstand run --for`."""
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    steps = "".join(re.findall(r"^### Upgrade steps$(.*?)(?=^#|\Z)", changelog, re.MULTILINE | re.DOTALL))
    return sorted(name for name in broken if f"`{name}`" not in steps)


def shown_in_reference(text):
    """Yield each dotted name in the reference of Python, with its arguments as text, or None if it shows none."""
    for section in text.split("\n## `")[1:]:
        module, _, rest = section.partition("`")
        for number, part in enumerate(rest.split("\n### `")):
            owner = f"{module}.{part.partition('`')[0]}" if number else module
            yield owner, next(iter(re.findall(r"Make one with `\w+(\(.*?\))`", part)), None)
            lists = re.findall(r"(?:Attributes: |^)((?:`\w+`, )*`\w+`)\.?$", part, re.MULTILINE)
            yield from ((f"{owner}.{name}", None) for name in re.findall(r"\w+", " ".join(lists)))
            for name, arguments in re.findall(r"^\| `(\w+)(\(.*?\))?` \|", part, re.MULTILINE):
                yield f"{owner}.{name}", arguments or None


def find(name):
    """Reach a name as a program does after ``import bandstand``. An attribute of instances gives None."""
    if name == "bandstand":
        return bandstand
    *path, last = name.split(".")[1:]
    owner = reduce(getattr, path, bandstand)
    if not hasattr(owner, last) and inspect.isclass(owner):
        declared = {each for base in owner.__mro__ for each in inspect.get_annotations(base)}
        if last in declared or (is_dataclass(owner) and last in [each.name for each in fields(owner)]):
            return None
    return getattr(owner, last)


def accepts(function, shown):
    """Tell whether the shortest and the fullest calls that the shown arguments allow still mean the same."""
    old = ast.parse(f"def f{shown.replace('…', '...')}: pass").body[0].args
    signature = inspect.signature(function)
    signature = signature.replace(parameters=[each for name, each in signature.parameters.items() if name != "self"])
    only, either, named = ([each.arg for each in part] for part in (old.posonlyargs, old.args, old.kwonlyargs))
    placed = only + either
    needed = [name for name, default in zip(named, old.kw_defaults, strict=True) if default is None]
    try:
        signature.bind(*placed[: len(placed) - len(old.defaults)], **dict.fromkeys(needed))
        if not old.vararg:
            signature.bind(*only, **dict.fromkeys(either + named))
        more = {"anything": 0} if old.kwarg else {}
        bound = signature.bind(*placed, *["more"] * bool(old.vararg), **dict.fromkeys(named), **more)
    except TypeError:
        return False
    return all(bound.arguments.get(name) == name for name in either)


def broken(shown):
    for name, arguments in shown:
        try:
            thing = find(name)
        except AttributeError:
            yield name
        else:
            if arguments and not accepts(thing, arguments):
                yield name


def test_each_name_in_the_reference_takes_the_arguments_that_it_shows(manual):
    shown = list(shown_in_reference(manual[REFERENCE]))
    assert {"bandstand.load", "bandstand.Joint.command", "bandstand.Finding.line", "bandstand.messages.Twist"} <= {
        name for name, _ in shown
    }
    assert without_upgrade_step(broken(shown)) == []


def test_each_name_that_the_manuals_programs_use_exists(manual):
    code = "\n".join(re.findall(r"```python\n(.*?)```", "\n".join(manual.values()), re.DOTALL))
    names = set(re.findall(r"\bbandstand(?:\.\w+)+", code))
    for module, imported in re.findall(r"^from (bandstand[\w.]*) import (.*)", code, re.MULTILINE):
        names |= {f"{module}.{name.strip()}" for name in imported.split(",")}
    assert "bandstand.experiments.run_scenario" in names
    assert without_upgrade_step(broken((name, None) for name in names)) == []


def test_each_command_takes_the_flags_that_the_reference_shows(manual):
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|$", manual[REFERENCE].split("\n## ")[1], re.MULTILINE)
    shown = {f"bandstand {name} {flag}".strip() for name, flags in rows for flag in ("", *re.findall("`(.*?)`", flags))}
    present = {f"bandstand {name} {flag}".strip() for name in COMMANDS for flag in ("", *API["flags"](name))}
    assert "bandstand run --for" in shown
    assert without_upgrade_step(shown - present) == []


@pytest.mark.parametrize(
    ("now", "works"),
    [
        (lambda file, step=1, *, seed=0, more=0: None, True),
        (lambda file="", step=1, seed=0: None, True),
        (lambda path, step=1, *, seed=0: None, False),
        (lambda step=1, file="", *, seed=0: None, False),
        (lambda file, *, step=1, seed=0: None, False),
        (lambda file, step=1: None, False),
        (lambda file, step=1, *, seed: None, False),
        (lambda file, step=1, *, seed=0, more: None, False),
    ],
)
def test_a_change_that_would_break_a_caller_is_noticed(now, works):
    assert accepts(now, "(file, step=1, *, seed=0)") == works


def test_a_name_that_has_gone_is_noticed():
    shown = [("bandstand.Joint.gone", None), ("bandstand.gone", None), ("bandstand.Joint.position", None)]
    assert without_upgrade_step(broken(shown)) == ["bandstand.Joint.gone", "bandstand.gone"]
