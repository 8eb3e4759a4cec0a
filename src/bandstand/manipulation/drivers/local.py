"""The driver of a robot in this simulation, which runs while a skill waits."""

from collections.abc import Callable
from typing import Any
from warnings import warn

from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.manipulation.drivers.base import ControllerAction, PendingGoal, usable

_LISTING = "/list_controllers"
_STRING_PARAMETER = 4


class LocalDriver:
    """A `Driver` that calls the simulation's own actions."""

    simulated = True

    def __init__(self, sim: Simulation, model: Model) -> None:
        self._sim, self._model = sim, model
        self.on_joint_state: Callable[[], None] = lambda: None
        held = any(each.parent is None or each.type == "continuous" for each in model.joints.values())
        if model.joints and not (held or "::" in model.name or any(link.static for link in model.links.values())):
            warn(f"nothing holds the base of {model.name!r}, so it may topple. Spawn it with fixed=True.", stacklevel=4)

    @property
    def time(self) -> float:
        return self._sim.time

    def controllers(self) -> list[ControllerAction]:
        sim, model, found = self._sim, self._model, []
        claimants = (sim.runtime.claimant(joint.name) for joint in model.joints.values())
        for manager in dict.fromkeys(filter(None, claimants)):
            namespace = manager.resolve(".").removesuffix(".")
            services = [name for name in sim.services if name.startswith(namespace) and name.endswith(_LISTING)]
            if service := min(services, key=lambda name: name.count("/"), default=None):
                scope = f"{manager.model.name}::".removeprefix(f"{model.name}::")
                found += usable(sim.call(service).controller, service.rsplit("/", 2)[0], model, scope)
        return found

    def send(self, controller: ControllerAction, goal: Any) -> PendingGoal:
        node, _, action = controller.action.rpartition("/")
        if action == "gripper_cmd" and (service := f"{node}/set_parameters") in self._sim.services:
            # Under Gazebo's plugins a gripper would otherwise ignore the force that a skill has chosen.
            (joint,) = controller.joints.values()
            value = {"type": _STRING_PARAMETER, "string_value": f"{joint}/effort"}
            self._sim.call(service, {"parameters": [{"name": "max_effort_interface", "value": value}]})
        return self._sim.send_goal(controller.action, goal)

    def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> None:
        if until is None:
            self._sim.run(seconds)
        else:
            self._sim.runtime.advance(max(round(seconds / self._sim.step_size), 1), until)

    def refresh(self) -> None:
        """It is never out of date."""

    def close(self) -> None:
        """The simulation is its user's to close."""
