"""ROS parameter files, read as flat dotted names that keep their lines. No object is ever constructed from YAML."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from bandstand.formats.markup import read_text
from bandstand.plugins.ros2_control.parameters import MANAGER, RosParameters, Value
from bandstand.scene.node import Node
from bandstand.support.errors import Findings, InputError, Source
from bandstand.support.text import decode
from bandstand.support.yaml_tree import Entry, parse_yaml, yaml_1_1

MOST_CLIENT_FILES = 16
MOST_CLIENT_BYTES = 1 << 19
"""In all the files that a client names for one controller. The simulation waits while they are read."""

_MARK = "ros__parameters"
_SUBSTITUTION = re.compile(r"\$\((?:var|arg) [^()]*\)")


@dataclass(frozen=True, slots=True)
class _Parameter:
    """A value in a file, with all the keys that lead to it."""

    keys: tuple[str, ...]
    texts: tuple[str, ...]
    """One for a scalar, and any number for a list."""
    value: Value
    source: Source


class ParameterFiles:
    """Several parameter files, of ROS 1 or ROS 2, of which the later wins. `namespace` is the manager's."""

    def __init__(self, files: Iterable[tuple[Path, Source]], namespace: str, findings: Findings) -> None:
        texts = ((read_text(path, str(path), source), str(path)) for path, source in files)
        entries = [entry for text, name in texts for entry in _parse(text, name, findings)]
        self.namespace = ""
        """Under which a ROS 1 file keeps its controllers."""
        self._rules = list(self._of_ros_1([each for each in entries if _MARK not in each.keys], findings))
        self.ros_1 = bool(self._rules)
        self._rules += _of_ros_2([each for each in entries if _MARK in each.keys], namespace, findings)

    def of(self, node: str) -> RosParameters:
        """Return the parameters of a controller or the manager. Its own win over those given by a wildcard."""
        return _for_node(node, self._rules)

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


def read_for_client(node: str, paths: Sequence[str], namespace: str, findings: Findings) -> RosParameters:
    """Return one controller's parameters from the files that a client has named, of which the later wins.

    The client may be a stranger, and a path may be anything. So only small, regular files in ROS 2's layout are read,
    and every name is marked as private. Errors and findings may quote a file, and are not for the client to see.
    """
    if len(paths) > MOST_CLIENT_FILES:
        raise InputError(f"a controller may have at most {MOST_CLIENT_FILES} parameter files.")
    parameters, room = RosParameters(node, Source()), MOST_CLIENT_BYTES
    for path in paths:
        data = _small_file(path, room)
        room -= len(data)
        entries = _parse(decode(data), path, findings) if _MARK.encode() in data.replace(b"\0", b"") else []
        if not (entries := [each for each in entries if _MARK in each.keys]):
            raise InputError(f"this is no ROS 2 parameter file: it has nothing under '{_MARK}'.", Source(path))
        parameters = parameters.overlaid(_for_node(node, list(_of_ros_2(entries, namespace, findings))))
    return replace(parameters, private=set(parameters.values))


def parse_value(text: str) -> Value:
    """Return what the text after ``NAME:=`` on a ROS command line stands for."""
    found = list(_flatten(parse_yaml(text, scalars=yaml_1_1), ()))
    return found[0].value if len(found) == 1 and not found[0].keys else text


def _small_file(path: str, most: int) -> bytes:
    """Return a file's bytes. A pipe or a device is never opened, and no read waits."""
    try:
        facts = Path(path).stat()
        if not stat.S_ISREG(facts.st_mode):
            raise InputError(f"cannot read {path}: it is not a regular file.")
        if facts.st_size > most:
            raise InputError(f"cannot read {path}: a controller's files may have {MOST_CLIENT_BYTES:,} bytes in all.")
        with os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb", buffering=0) as file:
            return file.read(facts.st_size) or b""
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path[:300]}: {getattr(error, 'strerror', None) or error}.") from None


def _for_node(node: str, rules: Sequence[tuple[str, str, _Parameter]]) -> RosParameters:
    rules = [rule for rule in rules if fnmatchcase(node, rule[0])]
    own = [entry.source for pattern, _, entry in rules if pattern == node]
    parameters = RosParameters(node, own[0] if own else rules[0][2].source if rules else Source())
    for pattern, name, entry in sorted(rules, key=lambda rule: rule[0] == node):
        parameters.values[name] = tuple(Node(name, text, source=entry.source) for text in entry.texts)
        parameters.given[name] = entry.value
        (parameters.shared.discard if pattern == node else parameters.shared.add)(name)
    return parameters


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


def _parse(text: str, name: str, findings: Findings) -> list[_Parameter]:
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
        texts, values = tuple(filter(None, map(_spelling, items))), tuple(map(_typed, items))
        yield _Parameter(keys, texts, values if isinstance(entry.value, list) else values[0], entry.source)


def _typed(scalar: Entry) -> Value:
    """Return a scalar as one of ROS's types. What YAML reads as something else, such as a date, is a text."""
    value = scalar.value
    return value if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63) else scalar.text or ""


def _spelling(scalar: Entry) -> str:
    """Return a scalar as the settings reader spells it. Null and NaN, which ROS uses for 'not set', are empty."""
    text = scalar.text or ""
    if isinstance(scalar.value, bool):
        return str(scalar.value).lower()
    if scalar.value is None or text.lower() == ".nan":
        return ""
    return text.lower().replace(".inf", "inf") if isinstance(scalar.value, float) else text
