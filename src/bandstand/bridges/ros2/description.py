"""Provides the URDF that ``/robot_description`` carries, and the TF tree of one that the user gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import cos, sin
from pathlib import Path

import numpy as np

from bandstand.core.handles.model import Model
from bandstand.formats import markup
from bandstand.formats.context import Reading
from bandstand.formats.description_files import parse_document
from bandstand.formats.export.bundle import Bundle
from bandstand.formats.options import ReaderOptions
from bandstand.formats.writing.markup import document
from bandstand.formats.writing.urdf import urdf_text
from bandstand.formats.writing.urdf_tree import merged
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.messages import Header, TFMessage, Time, Transform, TransformStamped
from bandstand.scene.node import Node
from bandstand.support.errors import NOWHERE, Findings, InputError

_MOVING = ("revolute", "continuous", "prismatic")


class _AbsoluteBundle(Bundle):
    """Names each mesh by an absolute ``file://`` URI, since RViz resolves no relative path."""

    def uri(self, name: str) -> str:
        return (self.output.parent / super().uri(name)).as_uri()


def written_urdf(model: Model, folder: Path) -> str:
    """Return a model as URDF, and put the meshes that it names in a folder."""
    bundle = _AbsoluteBundle(folder / "robot.urdf")
    description = model.description
    if description.models:  # so that its links have the names of their frames in TF
        description = merged(description, "/", Findings())
    text = urdf_text(description, bundle, Findings())
    (folder / bundle.folder).mkdir(parents=True, exist_ok=True)
    for uri, content in bundle.assets().items():
        (folder / bundle.folder / uri.rpartition("/")[2]).write_bytes(content)
    return text


@dataclass(frozen=True, slots=True, kw_only=True)
class _Joint:
    type: str
    parent: str
    child: str
    origin: Pose
    axis: Array
    measured: str
    """The joint whose position moves it: its own name, or that of the one that it mimics."""
    multiplier: float
    offset: float

    def transform(self, stamp: Time, measured: float = 0.0) -> TransformStamped:
        """Return the child's pose in the parent, when the joint that moves it is at `measured` rad or m."""
        position, motion = self.multiplier * measured + self.offset, IDENTITY
        if self.type == "prismatic":
            motion = Pose(self.axis * position)
        elif self.type != "fixed":
            motion = Pose(quaternion=(cos(position / 2), *(self.axis * sin(position / 2))))
        return TransformStamped(Header(stamp, self.parent), self.child, Transform.from_pose(self.origin @ motion))


class Description:
    """A URDF or xacro file, used as ``robot_state_publisher`` would use it."""

    def __init__(self, path: Path, search: Sequence[str], args: Mapping[str, str], findings: Findings) -> None:
        reading = Reading.start(findings, ReaderOptions(search=tuple(search), args=args))
        root = parse_document(markup.read_text(path, str(path), NOWHERE), str(path), reading).node()
        if root.tag != "robot":
            raise InputError(f"--description takes URDF or xacro, and this begins with <{root.tag}>.", root.source)
        self.path, self.text = path, document(root)
        joints = [_joint(each) for each in root.find_all("joint")]
        self.fixed = [each for each in joints if each.type == "fixed"]
        self.moving = [each for each in joints if each.type in _MOVING]

    def missing_from(self, model: Model) -> list[str]:
        """Return the joints that it moves by and a model lacks."""
        return sorted({each.measured for each in self.moving} - model.joints.keys())


class DescribedTree:
    """The TF tree of a `Description`, moved by the joints of a simulated model."""

    def __init__(self, description: Description, model: Model) -> None:
        self._fixed = description.fixed
        self._moving = [(each, model.joint(each.measured)) for each in description.moving]
        self.moves = bool(self._moving)

    def static(self, stamp: Time) -> TFMessage:
        """Return the transforms across fixed joints."""
        return TFMessage([each.transform(stamp) for each in self._fixed])

    def moving(self, stamp: Time) -> TFMessage:
        """Return the transforms across revolute, continuous and prismatic joints, as they stand now."""
        return TFMessage([each.transform(stamp, joint.position) for each, joint in self._moving])


def _joint(node: Node) -> _Joint:
    name = node.attributes.get("name", "")

    def text(tag: str, attribute: str, default: str = "") -> str:
        found = node.find_all(tag)
        return found[0].attributes.get(attribute, default) if found else default

    def numbers(tag: str, attribute: str, default: str) -> Array:
        try:
            values = np.array([float(each) for each in text(tag, attribute, default).split()])
        except ValueError:
            values = np.zeros(0)
        if len(values) != (count := len(default.split())) or not np.isfinite(values).all():
            raise InputError(f"the {attribute} of <{tag}> in joint {name!r} must be {count} numbers.", node.source)
        return values

    kind, parent, child = node.attributes.get("type", ""), text("parent", "link"), text("child", "link")
    axis = numbers("axis", "xyz", "1 0 0")
    if not (parent and child) or (kind in _MOVING and not axis.any()):
        raise InputError(f"joint {name!r} needs a parent link, a child link, and an axis with a length.", node.source)
    return _Joint(
        type=kind,
        parent=parent,
        child=child,
        origin=Pose.from_xyz_rpy(*numbers("origin", "xyz", "0 0 0"), *numbers("origin", "rpy", "0 0 0")),
        axis=axis / (np.linalg.norm(axis) or 1.0),
        measured=text("mimic", "joint", name),
        multiplier=float(numbers("mimic", "multiplier", "1")[0]),
        offset=float(numbers("mimic", "offset", "0")[0]),
    )
