"""Reads a grasp file. Every key has a default, and together they are the five experiments of the study."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import pi, radians
from pathlib import Path
from typing import Any, Literal

from bandstand.formats.documents import EMPTY, Section, read_document
from bandstand.formats.documents.sections import NO_KEY
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.support.consent import may_run_code
from bandstand.support.errors import InputError, suggest

BAR = (0.02, 0.05, 0.225)
"""The width, height and length of the study's bar."""
MOST_TRIALS = 10_000


@dataclass(frozen=True, kw_only=True)
class Described(Section):
    """Something that may come from a file."""

    file: str = setting("", doc="A URDF, xacro, SDF or MJCF file, or a URI.")
    args: Mapping[str, str] = setting(EMPTY, doc="Its xacro arguments.")

    def location(self) -> str:
        """Return the URI, or the path from the grasp file's folder."""
        if "://" in self.file:
            return self.file
        return str(Path(self.where("file").file).parent / os.path.expanduser(self.file))  # noqa: PTH111 (never raises)


@dataclass(frozen=True, kw_only=True)
class ArmSpec(Described):
    file: str = setting("bandstand://arm", doc="The arm's file.")
    controllers: tuple[Path, ...] = setting((), doc="ros2_control's YAML. Plain controllers stand in for missing ones.")
    srdf: Path | None = setting(None, doc="MoveIt's groups and disabled pairs.")
    joint_limits: Path | None = setting(None, doc="MoveIt's joint_limits.yaml.")
    group: str | None = setting(None, doc="The SRDF's group to move.")
    start: Mapping[str, float] = setting(EMPTY, unit="rad", doc="Where joints start.")


@dataclass(frozen=True, kw_only=True)
class GripperSpec(Described):
    file: str = setting("bandstand://gripper", doc="The gripper's file, or none if the arm has its own.")
    controllers: tuple[Path, ...] = setting((), doc="ros2_control's YAML.")
    to: str | None = setting(None, doc="The link that carries it. By default, the flange.")
    pose: Pose = setting(IDENTITY, doc="In that link's frame.")


@dataclass(frozen=True, kw_only=True)
class ObjectSpec(Described):
    size: tuple[float, float, float] = setting(BAR, unit="m", above=0, at_most=10, doc="Width, height and length.")
    density: float = setting(2710.0, unit="kg/m³", above=0, at_most=1e5, doc="Of the box.")
    mass: float | None = setting(None, unit="kg", above=0, at_most=1e4, doc="In place of the density.")
    friction: float = setting(0.61, at_least=0, at_most=1e6, doc="Of the box.")
    at: Pose | None = setting(None, doc="Where it stands. By default in front of the arm, at about half its reach.")

    def __post_init__(self) -> None:
        for key in ("size", "density", "mass", "friction") if self.file else ():
            if key in self.lines:
                remedy = "Leave it out, or change the file's value under 'parameters'."
                raise InputError(f"{key!r} is for a box, and this object has a file. {remedy}", self.where(key))
        if "mass" in self.lines and "density" in self.lines:
            raise InputError("give the object a mass or a density, not both.", self.where("mass"))


@dataclass(frozen=True, kw_only=True)
class Obstacle(Section):
    above: float = setting(0.2, unit="m", above=0, at_most=10, doc="From the object's top to the block's underside.")
    beside: float = setting(0.099, unit="m", above=0, at_most=10, doc="From the object's centre to its near edge.")


@dataclass(frozen=True, kw_only=True)
class Experiment(Section):
    offset: float = setting(0.0, unit="m", at_least=-10, at_most=10, doc="Of the grip, along the object's length.")
    lift: float = setting(0.25, unit="m", above=0, at_most=10, doc="How far it is lifted.")
    speed: float = setting(0.1, at_least=0.001, at_most=1, doc="The share of the arm's speed for the pick and lift.")
    shake: float = setting(0.0, unit="rad", at_least=0, at_most=pi, doc="To and fro about the fingers, at full speed.")
    shakes: int = setting(3, at_least=1, at_most=100, doc="How many times.")
    hold: float = setting(15.0, unit="s", at_least=0, at_most=3600, doc="How long it is then held still.")
    obstacle: Obstacle | None = setting(None, doc="A fixed block that the lift runs into.")
    track_from: Literal["lifted", "start"] = setting("lifted", doc="When measuring begins.")
    force: float | None = setting(None, unit="N", above=0, at_most=1e5, doc="In place of the file's.")


STUDY = {
    "centre": Experiment(),
    "left": Experiment(offset=-0.045),
    "right": Experiment(offset=0.045),
    "shake": Experiment(shake=radians(30), hold=1.0),
    "collide": Experiment(obstacle=Obstacle(), hold=1.0, track_from="start"),
}


@dataclass(frozen=True, kw_only=True)
class Scatter(Section):
    position: float = setting(0.001, unit="m", at_least=0, at_most=1, doc="The standard deviation along x and y.")
    yaw: float = setting(radians(0.5), unit="rad", at_least=0, at_most=pi, doc="The standard deviation.")


@dataclass(frozen=True, kw_only=True)
class Tracking(Section):
    rate: float = setting(4.0, unit="Hz", at_least=0.1, at_most=90, doc="Of the camera.")
    camera: Pose | None = setting(None, doc="It looks along its x. By default it faces the object's far side.")


@dataclass(frozen=True, kw_only=True)
class GraspSpec(Section):
    arm: ArmSpec | str = setting(ArmSpec(), doc="A file, or keys.")
    gripper: GripperSpec | str | None = setting(GripperSpec(), doc="A file, keys, or none.")
    object: ObjectSpec | str = setting(ObjectSpec(), doc="A file, or keys. By default, the study's bar.")
    search: tuple[Path, ...] = setting((), doc="Folders in which to look for packages and models.")
    run_code: bool | None = setting(None, tag=NO_KEY)
    """Whether the code that its models name runs. The user says so, and never the file."""
    force: float = setting(150.0, unit="N", above=0, at_most=1e5, doc="On each pad.")
    trials: int = setting(10, at_least=1, at_most=MOST_TRIALS, doc="Of each experiment.")
    seed: int = setting(0, at_least=0, doc="Decides the scatter and the camera's noise.")
    scatter: Scatter = setting(Scatter(), doc="Of where the object is put down.")
    tracking: Tracking | bool = setting(True, doc="Keys, or false for no camera.")
    parameters: Mapping[str, Any] = setting(EMPTY, doc="Named parameters to change, such as object.friction.")
    experiments: tuple[str, ...] | Mapping[str, Experiment] = setting(tuple(STUDY), doc="Names, or names with keys.")

    def __post_init__(self) -> None:
        if not self.experiments:
            raise InputError("'experiments' is empty. Name one, or leave the key out.", self.where("experiments"))
        for name in self.experiments:
            if not re.fullmatch(r"\w[\w-]{0,63}", name):
                message = f"an experiment cannot be named {name!r}. Use up to 64 letters, digits, '_' and '-'."
                raise InputError(message, self.where("experiments"))
            if isinstance(self.experiments, tuple) and name not in STUDY:
                raise InputError(f"there is no experiment {name!r}. {suggest(name, STUDY)}", self.where("experiments"))

    @property
    def arm_spec(self) -> ArmSpec:
        """The arm's keys, also where only a file is given."""
        return ArmSpec(file=self.arm, source=self.where("arm")) if isinstance(self.arm, str) else self.arm

    @property
    def gripper_spec(self) -> GripperSpec | None:
        """The gripper's keys, or None if the arm has its own."""
        given = self.gripper
        spec = GripperSpec(file=given, source=self.where("gripper")) if isinstance(given, str) else given
        return None if spec is None or spec.file.lower() == "none" else spec

    @property
    def object_spec(self) -> ObjectSpec:
        """The object's keys, also where only a file is given."""
        given = self.object
        return ObjectSpec(file=given, source=self.where("object")) if isinstance(given, str) else given

    @property
    def tracking_spec(self) -> Tracking | None:
        """The camera's keys, or None if there is no camera."""
        return (Tracking() if self.tracking else None) if isinstance(self.tracking, bool) else self.tracking

    @property
    def by_name(self) -> dict[str, Experiment]:
        """The experiments. One that has the name of one of the study's starts from that."""
        if isinstance(self.experiments, tuple):
            return {name: STUDY[name] for name in self.experiments}
        return {
            name: replace(STUDY[name], source=own.source, lines=own.lines, **_stated(own))
            if name in STUDY and own.source.line
            else own
            for name, own in self.experiments.items()
        }

    def only(self, names: list[str]) -> "GraspSpec":
        """Return a copy that has only the experiments of these names."""
        known = self.by_name
        for name in names:
            if name not in known:
                raise InputError(f"there is no experiment {name!r}. {suggest(name, known)}")
        return replace(self, experiments={name: known[name] for name in names})

    def follows_the_study(self, name: str) -> bool:
        """Tell whether an experiment has the study's motion and the size of its bar, so that it can be scored."""
        same_bar = not self.object_spec.file and self.object_spec.size == BAR
        return same_bar and replace(self.by_name[name], force=None) == STUDY.get(name)


def _stated(experiment: Experiment) -> dict[str, Any]:
    return {key: getattr(experiment, key) for key in experiment.lines}


def read_grasp_spec(path: str | os.PathLike[str] | None, run_code: bool | None = None) -> GraspSpec:
    """Read a grasp file or, with None, return the study's experiments on the bundled robot."""
    spec = GraspSpec() if path is None else read_document(path, GraspSpec, what="a grasp file")
    return replace(spec, run_code=may_run_code(run_code))
