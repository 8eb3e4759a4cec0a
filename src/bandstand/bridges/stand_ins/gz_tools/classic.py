"""The simulator's side of Gazebo Classic's own ``gz model``, ``gz world`` and ``gz physics``."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.resetting import reset_as_gazebo
from bandstand.bridges.spawning import as_gz_places, spawn_reporting
from bandstand.bridges.stand_ins.gz_tools.classic_client import POSE
from bandstand.bridges.stand_ins.gz_tools.world_control import WorldControl
from bandstand.bridges.stand_ins.resources import find_resource
from bandstand.core.entities import EntityMotion, find_model, set_motion
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.support.arguments import bounded, vector, whole_number
from bandstand.support.errors import InputError


def pose_line(sim: Simulation, model: str) -> str:
    """Return a model's x, y, z, roll, pitch and yaw, as Classic prints them."""
    pose = find_model(sim, model).pose
    return " ".join(f"{round(value, 6) + 0.0:g}" for value in (*pose.xyz, *pose.rpy)) + "\n"


class ClassicTool:
    """Carries out each request. `changed` is called when models may have come or gone, before the caller hears."""

    def __init__(self, sim: Simulation, control: WorldControl, changed: Callable[[], object]) -> None:
        self._sim, self._control, self._changed = sim, control, changed

    def serve(self, connection: LocalConnection) -> None:
        """Answer one run of the tool."""
        request, own = connection.greeting, self._sim.runtime.layout.world.name
        if request["world_name"] not in (None, own):
            raise InputError(f"the world that is running is {own!r}, not {request['world_name']!r}.")
        if request["tool"] == "model":
            self._model(connection)
        elif request["tool"] == "world":
            self._world(request)
        else:
            self._physics(request)
        connection.finish()

    def _model(self, connection: LocalConnection) -> None:
        sim, request = self._sim, connection.greeting
        name, given = request["model_name"], [request[f"pose_{part}"] for part in POSE]
        values = [value or 0.0 for value in given]
        pose = Pose.from_xyz_rpy(*vector(values[:3], "the position"), *vector(values[3:], "the angles"))
        if request["delete"]:
            sim.remove(name)
        elif request["spawn_file"] or request["spawn_string"]:
            wanted = request["spawn_file"] or request["text"]
            if not (source := wanted and find_resource(wanted, Path(request["folder"]))):
                raise InputError(f"cannot find {request['spawn_file'] or 'XML on the standard input'}.")
            spawned = spawn_reporting(sim, source, place=as_gz_places(sim, name, pose, rename=False), own=True)
            if spawned.lines:
                connection.say("warning", spawned.answer)
        elif request["pose"]:
            connection.say("out", pose_line(sim, name))
        elif any(value is not None for value in given):
            set_motion(sim, find_model(sim, name).name, EntityMotion(pose, np.zeros(3), np.zeros(3)))
        else:
            raise InputError("there is nothing to do. Give -p, -d, -f, or a part of a pose, such as -x 1.")
        self._changed()

    def _world(self, request: Mapping[str, Any]) -> None:
        steps = whole_number(request["multi_step"] or int(request["step"]), "the number of steps", at_least=0)
        if request["reset_all"] or request["reset_models"]:
            reset_as_gazebo(self._sim, keep_time=not request["reset_all"])
        if steps or request["pause"] is not None:
            self._control.control({"pause": bool(steps) or request["pause"] in ("1", "true"), "multi_step": steps})

    def _physics(self, request: Mapping[str, Any]) -> None:
        changes: dict[str, Any] = {"max_step_size": request["step_size"]}
        if request["gravity"] is not None:
            try:
                changes["gravity"] = dict(zip("xyz", map(float, request["gravity"].split(",")), strict=True))
            except ValueError:
                raise InputError(f"gravity is three numbers, as in 0,0,-9.8, not {request['gravity']!r}.") from None
        if request["update_rate"] is not None:
            rate = bounded(request["update_rate"], "the update rate", at_least=0)
            changes["real_time_factor"] = rate * self._sim.step_size
        self._control.set_physics(changes)
