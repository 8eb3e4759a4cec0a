"""Reads MoveIt's SRDF: a robot's groups, named poses, and pairs of links that need no collision checking."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from bandstand.core.handles.model import Model
from bandstand.formats.context import Reading
from bandstand.formats.description_files import parse_document
from bandstand.formats.element import Element
from bandstand.formats.markup import read_text
from bandstand.formats.options import ReaderOptions
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest

MOST_NESTING = 32

_TAGS = (
    *("group", "group_state", "end_effector", "virtual_joint", "passive_joint"),
    *("disable_collisions", "disable_default_collisions", "enable_collisions"),
)
_MEMBERS = ("chain", "joint", "link", "group", "passive_joint")


@dataclass(frozen=True, slots=True)
class SrdfGroup:
    """A planning group, with its chains, links and subgroups resolved to joints."""

    joints: tuple[str, ...]
    """Fixed ones too, in the file's order."""
    tip: str
    """The last link that it names, or empty."""


@dataclass(slots=True)
class Semantics:
    """What an SRDF says of a robot. All names are the model's own."""

    groups: dict[str, SrdfGroup] = field(default_factory=dict)
    poses: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    """Several groups may each have a pose of one name."""
    disabled: set[frozenset[str]] = field(default_factory=set)
    passive: set[str] = field(default_factory=set)


def read_srdf(path: str | Path, model: Model, findings: Findings) -> Semantics:
    """Read an SRDF, which may be xacro. As in MoveIt, what names a missing part is left out."""
    name, file = str(path), Path(path).expanduser()
    reading = Reading.start(findings, ReaderOptions(args={"name": model.name}))
    root = parse_document(read_text(file, name, NOWHERE), str(file), reading)
    if root.tag != "robot" or root.all("link", "joint"):
        raise InputError("this is no SRDF, which is a <robot> with <group> elements and no links.", root.source)
    return _SrdfReader(root, model, findings).read()


class _SrdfReader:
    """Resolves the names in an SRDF against a model."""

    def __init__(self, root: Element, model: Model, findings: Findings) -> None:
        self._root, self._findings = root, findings
        self._links, self._joints = list(model.links), list(model.joints)
        own = {link.name: name for name, link in model.links.items()}
        self._above = {
            own[joint.child.name]: (name, own.get(joint.parent.name, "") if joint.parent else "")
            for name, joint in model.joints.items()
            if joint.child and joint.child.name in own
        }
        """For a link: the joint that carries it, and that joint's parent."""
        self._virtual = {each.required("@name") for each in root.all("virtual_joint")}
        self._elements = {each.required("@name"): each for each in root.all("group")}
        self._result = Semantics()

    def read(self) -> Semantics:
        """Return the groups, the named poses, the passive joints and the pairs that are not checked."""
        root, result = self._root, self._result
        self._report_unknown(root, _TAGS)
        for name, element in self._elements.items():
            self._group(name, (), element.source)
        result.groups = {name: result.groups[name] for name in self._elements}
        result.passive = {each.required("@name") for each in root.walk() if each.tag == "passive_joint"}
        for state in root.all("group_state"):
            values = {}
            for joint in state.all("joint"):
                if name := self._known(joint, "name", self._joints, "joint"):
                    joint.required("@value")
                    values[name] = joint.number("@value", 0.0)
            result.poses.setdefault(state.required("@name"), []).append(values)
        unchecked = [self._known(each, "link", self._links, "link") for each in root.all("disable_default_collisions")]
        result.disabled = set(map(frozenset, product(filter(None, unchecked), self._links)))
        result.disabled -= self._pairs("enable_collisions")
        result.disabled |= self._pairs("disable_collisions")
        return result

    def _pairs(self, tag: str) -> set[frozenset[str]]:
        pairs = (
            [self._known(each, end, self._links, "link") for end in ("link1", "link2")] for each in self._root.all(tag)
        )
        return {frozenset(pair) for pair in pairs if all(pair)}

    def _group(self, name: str, outer: tuple[str, ...], source: Source) -> SrdfGroup:
        if name in self._result.groups:
            return self._result.groups[name]
        if name not in self._elements:
            raise InputError(f"there is no group {name!r}. {suggest(name, self._elements)}", source)
        if name in outer or len(outer) > MOST_NESTING:
            raise InputError(f"the group {name!r} contains itself, or lies more than {MOST_NESTING} deep.", source)
        joints: list[str] = []
        tip = ""
        self._report_unknown(self._elements[name], _MEMBERS)
        for member in self._elements[name].all("chain", "joint", "link", "group"):
            if member.tag == "group":
                inner = self._group(member.required("@name"), (*outer, name), member.source)
                joints, tip = [*joints, *inner.joints], inner.tip
            elif member.tag == "chain":
                joints, tip = joints + self._chain(member), member.required("@tip_link")
            elif member.tag == "link" and (link := self._known(member, "name", self._links, "link")):
                joints, tip = joints + list(self._above.get(link, ())[:1]), link
            elif member.tag == "joint" and (joint := self._known(member, "name", self._joints, "joint")):
                joints.append(joint)
                tip = next((link for link, (carrier, _) in self._above.items() if carrier == joint), tip)
        self._result.groups[name] = SrdfGroup(tuple(dict.fromkeys(joints)), tip)
        return self._result.groups[name]

    def _chain(self, element: Element) -> list[str]:
        base, link = element.required("@base_link"), element.required("@tip_link")
        for name in (base, link):
            if name not in self._links and name != "world":
                raise InputError(f"the robot has no link {name!r}. {suggest(name, self._links)}", element.source)
        joints: list[str] = []
        while link != base and link in self._above and len(joints) <= len(self._above):
            joint, link = self._above[link]
            joints.insert(0, joint)
        if link != base and base != "world":
            raise InputError(f"no chain of joints leads from {base!r} to this tip. Swap the two?", element.source)
        return joints

    def _known(self, element: Element, attribute: str, names: list[str], kind: str) -> str:
        """Return the name in an attribute, or nothing if the robot lacks it."""
        name = element.required(f"@{attribute}")
        if name in names:
            return name
        if name not in self._virtual and name != "world":
            self._findings.ignored(element.source, f"the robot has no {kind} {name!r}. {suggest(name, names)}")
        return ""

    def _report_unknown(self, element: Element, tags: tuple[str, ...]) -> None:
        for child in element.children:
            if child.tag not in tags:
                self._findings.ignored(child.source, f"<{child.tag}> has no effect. {suggest(child.tag, tags)}")
