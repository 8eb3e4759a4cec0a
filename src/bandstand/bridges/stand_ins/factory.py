"""The simulator's side of ``create``, ``remove`` and ``spawn_entity.py``, whose requests are the user's own."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.spawning import Place, Spawned, as_classic_places, as_gz_places, spawn_reporting
from bandstand.bridges.stand_ins.control import refuse
from bandstand.bridges.stand_ins.resources import find_resource
from bandstand.core.entities import reference_motion
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.scene.model import ModelDescription
from bandstand.support.arguments import vector
from bandstand.support.errors import Error, InputError, suggest


class Factory:
    """Adds and removes models. `changed` is called after each change, before the caller hears of it."""

    def __init__(self, sim: Simulation, changed: Callable[[], object]) -> None:
        self._sim, self._changed = sim, changed
        self._waiting: list[LocalConnection] = []

    def create(self, connection: LocalConnection) -> None:
        """Spawn a model at the pose that is asked for, whatever its own file says."""
        request = connection.greeting
        self._check_world(request)
        place = as_gz_places(self._sim, request["name"], _pose(request), rename=request["rename"])
        self._tell(connection, spawn_reporting(self._sim, _source(request), place=place, own=True))

    def spawn_entity(self, connection: LocalConnection) -> None:
        """Spawn a model as Classic does, once the one that it waits for is there."""
        request, sim = connection.greeting, self._sim
        if request["after"] and request["after"] not in sim.models:
            connection.say("info", f"Waiting for the model {request['after']!r}.")
            self._waiting.append(connection)
            return
        reference = reference_motion(sim, request["frame"]).pose
        pose, ros_1 = reference @ _pose(request), request.get("ros_1", False)
        place = as_classic_places(request["name"], pose, request["namespace"], ros_1=ros_1)
        place = partial(_with_joints, place, connection) if request.get("joints") else place
        spawned = spawn_reporting(sim, _source(request), place=place, own=True)
        sim.runtime.control.paused &= not request["unpause"]
        self._tell(connection, spawned)

    def remove(self, connection: LocalConnection) -> None:
        """Take a model or a light out."""
        self._check_world(request := connection.greeting)
        self._sim.remove(request["name"])
        self._changed()
        connection.say("info", f"Removed {request['name']!r}.")
        connection.finish()

    def attend(self) -> None:
        """Spawn what has been waiting for a model that has come."""
        for connection in [each for each in self._waiting if each.closed or each.greeting["after"] in self._sim.models]:
            self._waiting.remove(connection)
            try:
                if not connection.closed:
                    self.spawn_entity(connection)
            except Error as error:
                refuse(connection, error)

    def _check_world(self, request: Mapping[str, Any]) -> None:
        if request["world"] not in ("", own := self._sim.runtime.layout.world.name):
            raise InputError(f"the world that is running is {own!r}, not {request['world']!r}.")

    def _tell(self, connection: LocalConnection, spawned: Spawned) -> None:
        self._changed()
        connection.say("warning" if spawned.lines else "info", spawned.answer)
        connection.finish()


def _with_joints(
    place: Place, connection: LocalConnection, model: ModelDescription
) -> tuple[ModelDescription, dict[str, Any]]:
    """Add the positions of ``-J``. Gazebo spawns the model whatever they are, so a bad one is only a warning."""
    axes, positions = {joint.name: joint.axes[0] for joint in model.joints if joint.axes}, {}
    for given, wanted in connection.greeting["joints"].items():
        if not (axis := axes.get(name := given.removeprefix(f"{connection.greeting['name']}::"))):
            connection.say("warning", f"-J {given} is ignored: there is no such movable joint. {suggest(name, axes)}")
            continue
        positions[name] = min(max(wanted, axis.lower), axis.upper)
        if positions[name] != wanted:
            connection.say("warning", f"-J {given} is cut to the joint's limit, {positions[name]:g}.")
    placed, keywords = place(model)
    return placed, keywords | {"joint_positions": positions}


def _pose(request: Mapping[str, Any]) -> Pose:
    return Pose.from_xyz_rpy(*vector(request["pose"][:3], "the position"), *vector(request["pose"][3:], "the angles"))


def _source(request: Mapping[str, Any]) -> str:
    if "text" in request:
        if not request["text"].lstrip("\ufeff \t\r\n").startswith("<"):
            raise InputError(f"the description must be the text of an SDF or URDF file, not {request['text'][:80]!r}.")
        return str(request["text"])
    if not (found := find_resource(request["file"], Path(request["folder"]))):
        raise InputError(f"cannot find {request['file']}, from {request['folder']} or on Gazebo's paths.")
    return found
