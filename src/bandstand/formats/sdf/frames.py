"""SDFormat's two graphs of frames: what each pose is relative to, and which link each frame moves with.

A model cannot refer to anything outside itself, so each is resolved alone, in its own frame. One that is included a
thousand times is resolved once.
"""

from dataclasses import dataclass
from math import radians

from bandstand.formats.element import Element
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.layout import scoped
from bandstand.scene.model import WORLD
from bandstand.support.errors import Findings, InputError, Source, nearest, suggest

Version = tuple[int, int]
MODEL_FRAME = "__model__"
FRAME_SEMANTICS = (1, 7)
"""The first version of SDF in which the names of frames meant anything to Gazebo."""


@dataclass(frozen=True, slots=True)
class Placement:
    """A ``<pose>`` as written."""

    pose: Pose
    relative_to: str
    source: Source


def read_placement(owner: Element, version: Version, findings: Findings) -> Placement | None:
    """Return the ``<pose>`` of an element with the frame that it is relative to, or None if it has none."""
    element = owner.child("pose")
    if element is None:
        return None
    older_name, relative_to = element.attribute("frame"), element.attribute("relative_to")
    if version < FRAME_SEMANTICS:
        relative_to = relative_to or older_name
    elif older_name:
        findings.ignored(element.source, "<pose frame=...> has no effect since SDF 1.7. Write relative_to instead.")
    rotation_format = element.string("@rotation_format", "euler_rpy")
    degrees = element.flag("@degrees", False)
    if rotation_format == "quat_xyzw":
        x, y, z, *vector, w = element.numbers("", 7) or (0, 0, 0, 0, 0, 0, 1)
        if degrees or max(map(abs, (*vector, w))) < 1e-9:
            fault = "cannot be in degrees. Remove degrees" if degrees else "cannot be zero. No rotation is 0 0 0 1"
            raise InputError(f"the quaternion of a <pose> {fault}.", element.source)
        return Placement(Pose((x, y, z), (w, *vector)), relative_to, element.source)
    if rotation_format != "euler_rpy":
        choices = suggest(rotation_format, ("euler_rpy", "quat_xyzw"))
        raise InputError(f"a <pose> has no rotation_format {rotation_format!r}. {choices}", element.source)
    count = len(element.text.split())
    if (count > 6 and version < (1, 9)) or (3 <= count < 6 and version < (1, 6)):
        numbers: tuple[float, ...] | None = (*(element.numbers("", count) or ()), 0.0, 0.0, 0.0)
        how = "the first 6 count" if count > 6 else "the rest are 0"
        findings.repaired(element.source, f"<pose> has {count} numbers. As in the Gazebo of its day, {how}.")
    elif count == 7:
        remedy = 'For a quaternion, add rotation_format="quat_xyzw".'
        raise InputError(f"<pose> needs 6 numbers, and has 7. {remedy}", element.source)
    else:
        numbers = element.numbers("", 6)
    if numbers is None or not any(numbers):
        return Placement(IDENTITY, relative_to, element.source)
    angles = map(radians, numbers[3:6]) if degrees else numbers[3:6]
    return Placement(Pose.from_xyz_rpy(*numbers[:3], *angles), relative_to, element.source)


@dataclass(slots=True, eq=False)
class FrameVertex:
    """A link, joint, frame or model, as a frame."""

    name: str
    what: str
    source: Source
    pose: Pose = IDENTITY
    base: "str | FrameVertex" = ""
    """What `pose` is relative to. Empty is the frame of the scope."""
    fallback: str = ""
    """The base that it would have if its file named none."""
    attached: str = ""
    """What it moves with, while `link` is unknown."""
    link: str | None = None
    inner: "Scope | None" = None
    """The names inside it, if it is a model."""
    resolved: Pose | None = None


LEFT_OUT = "\0"
"""Stands for a link of an include that was not found."""


class Scope:
    """The frames that a model or world can name."""

    def __init__(self, name: str, version: Version, findings: Findings, *, world: bool) -> None:
        self.name = name
        self.version = version
        self.findings = findings
        self.origin = FrameVertex(WORLD if world else MODEL_FRAME, "", Source(), link=WORLD if world else "")
        self.origin.resolved = IDENTITY
        self.entries: dict[str, FrameVertex] = {}
        self.incomplete = False
        """Whether an include was left out, so that a name that is not known may be one of its."""

    def declare(
        self, name: str, what: str, source: Source, placement: Placement | None, *, default: str = ""
    ) -> FrameVertex:
        """Add a frame whose pose is relative to `default` unless it says otherwise."""
        placement = placement or Placement(IDENTITY, "", source)
        entry = FrameVertex(
            name, what, placement.source, placement.pose, placement.relative_to or default, default, default
        )
        self.add(entry)
        return entry

    def add(self, entry: FrameVertex) -> None:
        """Enter a frame under its name, and refuse a second link or ``<frame>`` of one name.

        URDF and old SDF let a joint have the name of a link. Then the name means the link.
        """
        other = self.entries.setdefault(entry.name, entry)
        if other is not entry and other.what == entry.what and entry.what in ("link", "frame"):
            where = f"The other is at {other.source.prefix().rstrip(': ')}."
            raise InputError(f"two {entry.what}s are named {entry.name!r}. {where} Rename one.", entry.source)
        if entry.what == "link" or other.what == "joint":
            self.entries[entry.name] = entry

    def lookup(self, name: str) -> tuple[FrameVertex, str] | None:
        """Return the entry that `name` is, or the model that it is in and its name there."""
        if entry := self.entries.get(name):
            return entry, ""
        if name in ("", self.origin.name):
            return self.origin, ""
        end = name.find("::")
        while end > 0:
            entry, rest = self.entries.get(name[:end]), name[end + 2 :]
            if entry and entry.inner and rest and entry.inner.lookup(rest):
                return entry, rest
            end = name.find("::", end + 2)
        return (FrameVertex(name, "", Source(), link=LEFT_OUT, resolved=IDENTITY), "") if self.incomplete else None

    def names(self, *kinds: str) -> list[str]:
        """Return the scoped names of the frames of some kinds, or of all, including those in nested models."""
        names = []
        for name, entry in self.entries.items():
            names += [name] if not kinds or entry.what in kinds else []
            names += [scoped(name, inner) for inner in entry.inner.names(*kinds)] if entry.inner else []
        return names

    def require(self, name: str, who: str, source: Source) -> tuple[FrameVertex, str]:
        """Return what `lookup` does, or raise an error that begins with `who` and suggests a name."""
        if found := self.lookup(name):
            return found
        raise InputError(f"{who} {name!r}, which does not exist. {suggest(name, self.names())}", source)

    def pose_of(self, name: str, who: str, source: Source) -> Pose:
        """Return the pose of a named frame in the frame of the scope."""
        return self._through(*self.require(name, who, source))

    def resolve(self, entry: FrameVertex) -> Pose:
        """Return the pose of an entry in the frame of the scope. Chains may be longer than Python's stack."""
        chain: dict[FrameVertex, tuple[FrameVertex, str]] = {}
        last = entry
        while last.resolved is None:
            if last in chain:
                raise _cycle("the poses of these frames are relative to each other", [*chain, last])
            chain[last] = self._base(last)
            last = chain[last][0]
        for each, base in reversed(chain.items()):
            each.resolved = each.pose if base[0] is self.origin else self._through(*base) @ each.pose
        assert entry.resolved is not None
        return entry.resolved

    def link_of(self, name: str, who: str, source: Source) -> str:
        """Return the link that a named frame moves with."""
        entry, rest = self.require(name, who, source)
        if rest and entry.inner:
            return self.outer_link(entry.name, entry.inner.link_of(rest, who, source))
        return self.attachment(entry)

    def attachment(self, entry: FrameVertex) -> str:
        """Return the name of the link that a frame moves with, by following its attachments. A cycle is an error."""
        chain: dict[FrameVertex, None] = {}
        while entry.link is None:
            if entry in chain:
                raise _cycle("these frames are attached to each other", [*chain, entry])
            chain[entry] = None
            who = f"{entry.what} {entry.name!r} is attached to"
            target, rest = self.require(entry.attached, who, entry.source)
            if rest:
                entry.link = self.link_of(entry.attached, who, entry.source)
            else:
                entry = target
        for each in chain:
            each.link = entry.link
        return entry.link

    def outer_link(self, model: str, link: str) -> str:
        """Return this scope's name for a link of a model inside it."""
        return link if link == LEFT_OUT else scoped(model, link) if link else self.attachment(self.origin)

    def in_link(self, entry: FrameVertex, link: str) -> Pose:
        """Return the pose of an entry in the frame of `link`."""
        pose = self.resolve(entry)
        if link in (WORLD, ""):
            return pose
        return entry.pose if entry.base == link else self.pose_of(link, "", entry.source).inverse() @ pose

    def place(self, element: Element, owner: FrameVertex) -> Pose:
        """Return the pose of a collision, sensor or the like in the frame of what carries it."""
        placement = read_placement(element, self.version, self.findings)
        if placement is None or not placement.relative_to:
            return placement.pose if placement else IDENTITY
        if not self.lookup(placement.relative_to):  # Gazebo runs such a file, of whatever version.
            self._report_stale(placement.relative_to, placement.source)
            return placement.pose
        base = self.pose_of(placement.relative_to, f"the pose of {element} is relative to", placement.source)
        return self.resolve(owner).inverse() @ base @ placement.pose

    def _base(self, entry: FrameVertex) -> tuple[FrameVertex, str]:
        if isinstance(entry.base, FrameVertex):
            return entry.base, ""
        if entry.base != entry.fallback and self.version < FRAME_SEMANTICS:
            # The Gazebo of such a file's day never noticed if it named a frame that cannot be meant.
            found = self.lookup(entry.base)
            if found is None or found[0] is entry:
                self._report_stale(entry.base, entry.source)
                entry.base = entry.fallback
        return self.require(entry.base, f"the pose of {entry.what} {entry.name!r} is relative to", entry.source)

    def _report_stale(self, name: str, source: Source) -> None:
        hint = "".join(f" Did you mean {other!r}?" for other in nearest(name, self.entries) if other != name)
        self.findings.ignored(
            source, f"a <pose> cannot be relative to {name!r} here, so its usual frame is used.{hint}"
        )

    def _through(self, entry: FrameVertex, rest: str) -> Pose:
        pose = self.resolve(entry)
        return pose @ entry.inner.pose_of(rest, "", entry.source) if rest and entry.inner else pose


def _cycle(fault: str, chain: list[FrameVertex]) -> InputError:
    loop = chain[chain.index(chain[-1]) :]
    names = " -> ".join(entry.name for entry in loop[:12])
    return InputError(f"{fault} in a circle: {names}. Base one of them on something else.", loop[0].source)
