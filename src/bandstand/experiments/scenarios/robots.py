"""Reads and spawns the models that a scenario adds to its world."""

from collections.abc import Mapping
from dataclasses import dataclass
from os.path import exists
from pathlib import Path
from typing import Any, Self

from bandstand.core.simulation import Simulation
from bandstand.experiments.scenarios.timeline import located
from bandstand.formats.documents import EMPTY, Entry, Section, parse
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.loading.sources import ArmWithTools, Tool
from bandstand.support.storage import absolute


@dataclass(frozen=True, slots=True)
class ModelSource:
    """A path from the scenario's folder, or else what `load` is to find: a URI, or XML text."""

    value: Path | str

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        """Read it from a value in the scenario's file."""
        text = parse(entry, str, "a model's file")
        if "://" in text or text.lstrip().startswith(("<", "$(")):
            return cls(text)
        path = absolute(parse(entry, Path))
        return cls(path if exists(path) or Path(text).suffix else text)  # noqa: PTH110 - never raises

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """Return the JSON Schema of that value."""
        return {"type": "string"}


@dataclass(frozen=True, kw_only=True)
class Attachment(Section):
    file: ModelSource = setting(doc="A gripper or another tool.")
    to: str | None = setting(None, doc="The link that carries it. By default, the arm's last.")
    pose: Pose = setting(IDENTITY, doc="Where it sits on that link.")
    name: str | None = setting(None, doc="In place of the file's.")
    args: Mapping[str, str] = setting(EMPTY, doc="Values for xacro's arguments.")

    def tool(self) -> Tool:
        """Return it as the loader takes it."""
        return Tool(source=self.file.value, to=self.to, pose=self.pose, name=self.name, args=self.args)


@dataclass(frozen=True, kw_only=True)
class RobotSpec(Section):
    file: ModelSource = setting(doc="An SDF, URDF, xacro or MJCF file, a model's folder, or a model:// URI.")
    name: str | None = setting(None, doc="In place of the file's.")
    pose: Pose | None = setting(None, doc="[x, y], [x, y, z], [x, y, z, yaw] or [x, y, z, roll, pitch, yaw].")
    namespace: str = setting("", doc="Every topic of the model goes beneath it.")
    args: Mapping[str, str] = setting(EMPTY, doc="Values for xacro's arguments.")
    fixed: bool = setting(False, doc="Join its base to the world.")
    self_collide: bool = setting(False, doc="Let its links hit each other.")
    keyframe: str | None = setting(None, doc="The MJCF keyframe in which it starts.")
    joint_positions: Mapping[str, float] = setting(EMPTY, unit="rad", doc="Where its joints start.")
    controllers: tuple[Path, ...] = setting((), doc="ros2_control's YAML, where the file does not name it.")
    activate: tuple[str, ...] | None = setting(None, doc="The ros2_control controllers to start.")
    attach: tuple[Attachment, ...] = setting((), doc="Tools to join to it.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "controllers", tuple(map(absolute, self.controllers)))

    def spawn(self, sim: Simulation) -> str:
        """Add it, and return the name that it gets."""
        tools = tuple(each.tool() for each in self.attach)
        source: Any = ArmWithTools(self.file.value, tools) if tools else self.file.value
        with located(self.source):
            return sim.spawn(
                source,
                name=self.name,
                pose=self.pose,
                args=self.args,
                namespace=self.namespace,
                fixed=self.fixed,
                self_collide=self.self_collide,
                keyframe=self.keyframe,
                joint_positions=self.joint_positions,
                controllers=self.controllers,
                activate=self.activate,
            ).name


def moving_models(sim: Simulation) -> list[str]:
    """Return the names of the models that have a link which can move."""
    return [name for name, model in sim.models.items() if not all(link.static for link in model.links.values())]
