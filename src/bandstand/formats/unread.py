"""Tells the user about everything in a file that no reader asked for, so that nothing is dropped in silence."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from bandstand.formats.element import UNSET, Element, Use
from bandstand.formats.tags import Section, Table, TagSupport
from bandstand.support.errors import Findings, Impact, Source
from bandstand.support.phrases import first_few, in_words

_ALIASES = {"axis2": "axis"}
_BOOLEANS = {"true": "1", "false": "0"}
_THINGS_NAMED, _LINES_NAMED = 12, 30


class _Verdict(NamedTuple):
    """Why an unread thing has no effect."""

    where: str
    remedy: str
    impact: Impact = "behaviour"


@dataclass(slots=True)
class _Complaint:
    """One finding in the making, which gathers the same unread thing from many lines."""

    source: Source
    things: dict[str, None] = field(default_factory=dict)
    lines: set[int] = field(default_factory=set)


def report(root: Element, kind: str, table: Table, findings: Findings) -> None:
    """Add one finding for each thing that is wrong in a file, however many times the file repeats it."""
    complaints: dict[tuple[str, _Verdict], _Complaint] = {}
    for source, thing, verdict in _audit(root, kind, "", table):
        complaint = complaints.setdefault((source.file, verdict), _Complaint(source))
        complaint.things[thing] = None
        complaint.lines.add(source.line)
    for (_, (where, remedy, impact)), complaint in complaints.items():
        things, lines = list(complaint.things), sorted(complaint.lines - {complaint.source.line})
        named = first_few(things, _THINGS_NAMED) if things[_THINGS_NAMED:] else in_words(things)
        elsewhere = f" (also on line{'s' * (len(lines) > 1)} {first_few(lines, _LINES_NAMED)})" if lines else ""
        verb = "have" if things[1:] else "has"
        findings.ignored(complaint.source, f"{named} {verb} no effect{where}{elsewhere}. {remedy}", impact)


def section_of(child: Element, kind: str, path: str, table: Table) -> tuple[str, str]:
    """Return the section of the table, and the path in it, under which the contents of `child` are listed."""
    key, inner = f"{path}{child.tag}", _ALIASES.get(child.tag, child.tag)
    return (inner, "") if inner in table and key in table[kind] else (kind, f"{key}/")


def _audit(element: Element, kind: str, path: str, table: Table) -> Iterator[tuple[Source, str, _Verdict]]:
    """Yield where, what and why, for each unread thing in `element`."""
    section = table[kind]
    if len(element.attributes) != len(element.asked):
        for name, value in element.attributes.items():
            if name in element.asked or name.startswith(("xmlns", "xsi:", "xml:")):
                continue
            if verdict := _verdict(table, kind, path, f"@{name}", value, element.tag):
                yield element.source, f"<{element.tag} {name}=...>", verdict
    first: dict[str, Element] = {}
    for child in element.children:
        twin = first.setdefault(child.tag, child)
        if child.use == Use.WHOLE:
            continue
        if child.use == Use.READ:
            yield from _audit(child, *section_of(child, kind, path, table), table)
        elif twin is not child and twin.use:
            if _contents(child) and _contents(child) != _contents(twin):
                yield child.source, f"a second <{child.tag}> in <{element.tag}>", _Verdict("", "Only the first counts.")
        elif f"{path}{child.tag}" not in section and _names_under(section, f"{path}{child.tag}/"):
            yield from _audit(child, kind, f"{path}{child.tag}/", table)
        else:
            said = _value(child, section.get(path + child.tag))
            if verdict := _verdict(table, kind, path, child.tag, said, element.tag):
                yield child.source, f"<{child.tag}>", verdict


def _verdict(table: Table, kind: str, path: str, name: str, value: str | None, parent: str) -> _Verdict | None:
    """Gazebo ignores all that the format lacks. That matters only where it looks like a slip of the author's."""
    section = table[kind]
    tag = section.get(path + name)
    if tag is None:
        if ":" in name:
            return _Verdict("", "Its prefix is that of another tool.", "none")
        known = [other for other in _names_under(section, path) if other.startswith("@") == name.startswith("@")]
        close = [other for other in known if _plain(other) == _plain(name)] or get_close_matches(name, known, 1, 0.7)
        if close:
            meant = f"{close[0][1:]}=" if name.startswith("@") else f"<{close[0]}>"
            return _Verdict(f" in <{parent}>", f"Did you mean {meant}?")
        homes = [key for key in section if key.endswith(f"/{name}") and key.startswith(path)]
        holders = [inner for inner in known if inner in table and name in _names_under(table[inner], "")]
        homes += [f"{path}{inner}/{name}" for inner in holders if len(holders) == 1]
        if homes and not name.startswith("@"):
            home = "".join(f"<{part}>" for part in homes[0].removeprefix(path).split("/")[:-1])
            return _Verdict(f" in <{parent}>", f"It belongs in {home}.")
        return _Verdict("", f"The format has no such thing in <{parent}>.", "none")
    if tag.status == "harmless" or (value is not None and _is_default(value, tag)):
        return None
    if tag.status == "ignored":
        return _Verdict("", tag.note, tag.impact)
    return _Verdict(f" in this <{parent}>", "Remove it.")


def _value(element: Element, tag: TagSupport | None) -> str | None:
    """Return what an element says, or None if it is more than one value. Attributes say how, not what."""
    if tag and tag.defaults == () and all(each.text in UNSET for each in element.walk()):
        return None if "name" in element.attributes else ""
    return None if element.children else element.text


def _is_default(value: str, tag: TagSupport) -> bool:
    return value.strip() in UNSET or _normal(value) in [_normal(default) for default in tag.defaults]


def _normal(value: str) -> list[str | float]:
    words: list[str | float] = []
    for word in value.lower().split():
        try:
            words.append(float(_BOOLEANS.get(word, word)))
        except ValueError:
            words.append(word)
    return words


def _contents(element: Element) -> list[object]:
    return [(each.tag, each.attributes, _normal(each.text)) for each in element.walk() if each.text or each.attributes]


def _names_under(section: Section, path: str) -> list[str]:
    return list(dict.fromkeys(key[len(path) :].split("/")[0] for key in section if key.startswith(path)))


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
