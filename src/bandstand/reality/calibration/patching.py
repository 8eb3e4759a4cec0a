"""Writes fitted values into a URDF or SDF file, with the least change to its text, as far as the format can."""

import os
from pathlib import Path

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.reality.calibration.xml_text import NotPlainError, Place, XmlText, as_written
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedJoint
from bandstand.scene.model import Collision, JointDescription, LinkDescription, Named

_ENTRIES = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_AXIS = {
    **{name: f"dynamics/{name}" for name in ("damping", "friction", "spring_stiffness", "spring_reference")},
    **{name: f"limit/{name}" for name in ("lower", "upper", "effort", "velocity")},
}
_SURFACE = {
    **{name: f"friction/ode/{name}" for name in ("mu", "mu2", "slip1", "slip2")},
    **{name: f"contact/ode/{name}" for name in ("kp", "kd", "min_depth")},
    "torsional_coefficient": "friction/torsional/coefficient",
    "torsional_patch_radius": "friction/torsional/patch_radius",
    "restitution": "bounce/restitution_coefficient",
    "bounce_threshold": "bounce/threshold",
}
_GAZEBO_SURFACE = {"mu": "mu1", "mu2": "mu2", "kp": "kp", "kd": "kd", "min_depth": "minDepth"}
_GAZEBO_AXIS = {"spring_stiffness": "springStiffness", "spring_reference": "springReference"}
_ZEROS = (0.0,) * 6


def patched(file: Path, old: Layout, new: Layout, folder: Path) -> bytes | None:
    """Return a file as it should be in another folder, or None if it is a template or nothing in it would change."""
    data = file.read_bytes()
    try:
        text = XmlText(data)
    except NotPlainError:
        return None
    root = text.at(())
    templated = any(tag.name.startswith("xacro:") for _, tag in text.walk()) or b"${" in data
    if templated or root.name not in ("robot", "sdf"):
        return None
    (_Urdf if root.name == "robot" else _Sdf)(text, file).apply(old, new)
    if text.data() == data:
        return None
    _keep_references(text, file.parent, folder)
    return text.data()


class _Sdf:
    """Edits the text of an SDF file where two layouts of its model differ."""

    def __init__(self, text: XmlText, file: Path) -> None:
        self.text, self._file = text, file.resolve()
        self._places = {
            (tag.name, as_written(tag.attributes.get("name", "")), tag.line): place for place, tag in text.walk()
        }

    def apply(self, old: Layout, new: Layout) -> None:
        for before, after in zip(old.links, new.links, strict=True):
            if before.link != after.link and (place := self._place("link", before.link)):
                if before.link.inertial != after.link.inertial:
                    self.inertial(place, after.link.inertial)
                self.collisions(place, before.link, after.link)
        for was, joint in zip(old.joints, new.joints, strict=True):
            if place := self._place("joint", was.joint):
                self.axes(place, was.joint, joint.joint)
                if joint.child != WORLD_INDEX:
                    self.origin(place, old, new, joint)
        if old.world.gravity != new.world.gravity and (place := self._place("world", old.world)):
            key = "physics/gravity" if self.text.get(place, "physics/gravity") else "gravity"
            self.text.put_numbers(place, key, new.world.gravity)

    def axes(self, place: Place, old: JointDescription, new: JointDescription) -> None:
        for number, (one, two) in enumerate(zip(old.axes, new.axes, strict=True)):
            for name in _AXIS:
                if getattr(one, name) != getattr(two, name):
                    self.axis(place, number, name, getattr(two, name))

    def inertial(self, link: Place, inertial: Inertial) -> None:
        if self.text.get(link, "inertial/@auto") in ("true", "1") or not self._is_plain_pose(link, "inertial/pose"):
            return
        self.text.put_numbers(link, "inertial/mass", [inertial.mass])
        self.text.put_numbers(link, "inertial/pose", inertial.center, absent=_ZEROS)
        angles = (self.text.get(link, "inertial/pose") or "").split()[3:]
        for name, value in _entries(inertial, angles).items():
            self.text.put_numbers(link, f"inertial/inertia/{name}", [value], absent=[float(name in _ENTRIES[:3])])

    def collisions(self, link: Place, old: LinkDescription, new: LinkDescription) -> None:
        for one, two in zip(old.collisions, new.collisions, strict=True):
            if one != two and (place := self._place("collision", one)):
                for name, value in _surface_changes(one, two).items():
                    self.text.put_numbers(place, f"surface/{_SURFACE[name]}", [value])
                self.radius(place, one, two, "radius")

    def radius(self, collision: Place, old: Collision, new: Collision, key: str) -> None:
        if old.shape != new.shape and hasattr(new.shape, "radius"):
            self.text.put_numbers(collision, f"geometry/{type(new.shape).__name__.lower()}/{key}", [new.shape.radius])

    def axis(self, joint: Place, number: int, name: str, value: float) -> None:
        self.text.put_numbers(joint, f"{'axis2' if number else 'axis'}/{_AXIS[name]}", [value])

    def origin(self, place: Place, old: Layout, new: Layout, joint: PlacedJoint) -> None:
        """Move the child in the model's frame or, where it is placed by its joint, move the joint on its parent."""
        before, after = old.links[joint.child].link, new.links[joint.child].link
        if before.pose == after.pose or not (link := self._place("link", before)):
            return
        frames = [self.text.get(each, "pose/@relative_to") or "" for each in (link, place)]
        if not frames[0]:
            self.text.put_numbers(link, "pose", after.pose.xyz, absent=_ZEROS)
        elif frames[0] == joint.joint.parent:
            self.text.put_numbers(link, "pose", _on_parent(new, joint).xyz, absent=_ZEROS)
        elif frames == [joint.joint.name, joint.joint.parent]:
            self.text.put_numbers(place, "pose", (_on_parent(new, joint) @ joint.joint.pose).xyz, absent=_ZEROS)

    def _is_plain_pose(self, place: Place, path: str) -> bool:
        found = self.text.find(place, path)
        return not (found and set(self.text.at(found).attributes.values()) - {"", "false", "euler_rpy"})

    def _place(self, tag: str, part: Named) -> Place | None:
        if not part.source.file or Path(part.source.file).resolve() != self._file:
            return None
        return self._places.get((tag, part.name, part.source.line))


class _Urdf(_Sdf):
    """Does the same for a URDF file, with what URDF lacks under ``<gazebo>``."""

    def inertial(self, link: Place, inertial: Inertial) -> None:
        if self.text.get(link, "inertial/origin/@quat_xyzw"):
            return
        self.text.put_numbers(link, "inertial/mass/@value", [inertial.mass])
        self.text.put_numbers(link, "inertial/origin/@xyz", inertial.center, absent=_ZEROS[:3])
        for name, value in _entries(inertial, (self.text.get(link, "inertial/origin/@rpy") or "").split()).items():
            self.text.put_numbers(link, f"inertial/inertia/@{name}", [value])

    def collisions(self, link: Place, old: LinkDescription, new: LinkDescription) -> None:
        """What ``<gazebo>`` says of a surface holds for all the collisions of a link."""
        pairs, places = list(zip(old.collisions, new.collisions, strict=True)), self.text.children(link, "collision")
        for place, (one, two) in zip(places, pairs, strict=True) if len(places) == len(pairs) else ():
            self.radius(place, one, two, "@radius")
        changes = {name: value for one, two in pairs for name, value in _surface_changes(one, two).items()}
        for name, value in changes.items():
            if all(getattr(each.surface, name) == value for each in new.collisions):
                self._gazebo(link, _GAZEBO_SURFACE.get(name, f"collision/surface/{_SURFACE[name]}"), value)

    def axis(self, joint: Place, number: int, name: str, value: float) -> None:
        if name in _GAZEBO_AXIS:
            self._gazebo(joint, _GAZEBO_AXIS[name], value)
        elif _AXIS[name].startswith("dynamics") or self.text.find(joint, "limit"):  # a limit cannot be given in part
            self.text.put_numbers(joint, _AXIS[name].replace("/", "/@"), [value])

    def origin(self, place: Place, old: Layout, new: Layout, joint: PlacedJoint) -> None:
        if max(abs(_on_parent(old, joint).position - _on_parent(new, joint).position)) > 1e-12:
            self.text.put_numbers(place, "origin/@xyz", _on_parent(new, joint).xyz, absent=_ZEROS[:3])

    def _gazebo(self, owner: Place, key: str, value: float) -> None:
        text, name = self.text, as_written(self.text.get(owner, "@name") or "")
        blocks = [
            each for each in text.children((), "gazebo") if as_written(text.get(each, "@reference") or "") == name
        ]
        if not blocks:
            blocks.append(text.add((), "gazebo"))
            text.put(blocks[0], "@reference", name)
        block = next((each for each in reversed(blocks) if text.find(each, key)), blocks[-1])
        text.put_numbers(block, f"{key}/@value" if text.get(block, f"{key}/@value") else key, [value])


def _entries(inertial: Inertial, angles: list[str]) -> dict[str, float]:
    """Return the inertia in the axes that the file gives it in."""
    link_from_axes = Pose.from_xyz_rpy(0, 0, 0, *map(float, angles)) if len(angles) == 3 else IDENTITY
    turned = inertial.transformed(link_from_axes.inverse())
    return dict(zip(_ENTRIES, (*turned.moments, *turned.products), strict=True))


def _surface_changes(old: Collision, new: Collision) -> dict[str, float]:
    values = {name: getattr(new.surface, name) for name in _SURFACE}
    return {name: value for name, value in values.items() if value != getattr(old.surface, name)}


def _on_parent(layout: Layout, joint: PlacedJoint) -> Pose:
    child = layout.links[joint.child]
    if joint.parent == WORLD_INDEX:
        return child.link.pose
    return layout.links[joint.parent].pose.inverse() @ child.pose


def _keep_references(text: XmlText, old: Path, new: Path) -> None:
    """Have the paths of meshes and the like, which are from the file's own folder, lead there from another."""
    for place, tag in list(text.walk()) if old.resolve() != new.resolve() else ():
        key = (
            "@filename"
            if "filename" in tag.attributes
            else ""
            if tag.name in ("uri", "albedo_map", "parameters")
            else None
        )
        name = "" if key is None else as_written(text.get(place, key) or "").removeprefix("file://")
        if name and "://" not in name and not Path(name).is_absolute() and os.path.exists(old / name):  # noqa: PTH110
            text.put(place, key or "", path_from(new, old / name))


def path_from(folder: Path, file: Path) -> str:
    """Return a file's path from a folder, with forward slashes, or its whole path if it is on another drive."""
    try:
        return Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.resolve().as_posix()
