"""The services that steer the simulator itself, under the names that the two Gazebos give them."""

from collections.abc import Callable, Collection
from functools import partial
from time import monotonic
from typing import Any

import numpy as np

from bandstand.bridges.resetting import reset_as_gazebo
from bandstand.bridges.ros2.entities import FAILED, UNSUPPORTED, EntityServices, done
from bandstand.bridges.ros2.force_services import ForceServices
from bandstand.bridges.ros2.services import Handler, OfferedService, Refusal
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.messages.classes import message_class
from bandstand.messages.std_srvs import Empty

PREFIX = "/gzserver"
GROUPS = ("simulation_interfaces", "init", "factory", "force_system")
"""The standard services, and those of Classic's system plugins."""

STOPPED, PLAYING, PAUSED, QUITTING = range(4)

_TIME, _STATE, _SPAWNED = 1, 2, 4
_ALREADY_THERE = 101
_FEATURES = {
    "SPAWNING": 0,
    "DELETING": 1,
    "ENTITY_BOUNDS_BOX": 6,
    "ENTITY_CATEGORIES": 8,
    "SPAWNING_RESOURCE_STRING": 9,
    "ENTITY_STATE_GETTING": 10,
    "ENTITY_STATE_SETTING": 11,
    "SIMULATION_RESET": 20,
    "SIMULATION_RESET_SPAWNED": 23,
    "SIMULATION_STATE_GETTING": 24,
    "SIMULATION_STATE_SETTING": 25,
    "SIMULATION_STATE_PAUSE": 26,
    "STEP_SIMULATION_SINGLE": 31,
    "STEP_SIMULATION_MULTIPLE": 32,
}
_STEPPING_AT_ONCE = 0.1
"""The wall seconds for which a long request to step goes on before all else is attended to."""

_QUIT_DELAY = 0.5
"""The wall seconds that the answer to a request to quit gets to reach its client."""


class SimulatorServices:
    """The services that pause, step, reset and quit the simulation, with those of `EntityServices`."""

    def __init__(
        self,
        session: BridgeSession,
        texts: dict[str, str],
        changed: Callable[[], None],
        groups: Collection[str] = GROUPS,
    ) -> None:
        """`changed` is called when models may have come or gone, before the client hears of it."""
        self._groups = groups
        self._session, self._sim, self._changed = session, session.sim, changed
        self._entities = EntityServices(session, texts)
        self._start, self._first_models = self._sim.snapshot(), set(self._sim.models)
        self._stopped, self._quit_at = False, float("inf")

    def services(self) -> dict[tuple[Any, ...], Callable[[], OfferedService]]:
        """Return what offers each service, for a `Mirror`."""
        entities, reset = self._entities, partial(reset_as_gazebo, self._sim)
        standard: dict[str, Handler] = {
            "spawn_entity": entities.spawn,
            "delete_entity": entities.delete,
            "get_entities": entities.names,
            "get_entities_states": entities.states,
            "get_entity_state": entities.state,
            "set_entity_state": entities.set_state,
            "reset_simulation": self._reset,
            "step_simulation": self._step,
            "get_simulation_state": self._get_state,
            "set_simulation_state": self._set_state,
            "get_simulator_features": self._features,
        }
        groups: dict[str, list[tuple[str, str, Handler]]] = {
            "simulation_interfaces": [
                (f"{PREFIX}/{name}", f"simulation_interfaces/srv/{name.title().replace('_', '')}", handler)
                for name, handler in standard.items()
            ],
            "factory": [
                ("/spawn_entity", "gazebo_msgs/srv/SpawnEntity", entities.spawn_classic),
                ("/delete_entity", "gazebo_msgs/srv/DeleteEntity", entities.delete_classic),
                ("/get_model_list", "gazebo_msgs/srv/GetModelList", entities.names_classic),
            ],
            "force_system": ForceServices(self._sim).services(),
            "init": [
                ("/pause_physics", Empty.ros_type, partial(_plainly, partial(self._pause, True))),
                ("/unpause_physics", Empty.ros_type, partial(_plainly, partial(self._pause, False))),
                ("/reset_simulation", Empty.ros_type, partial(_plainly, partial(reset, keep_time=False))),
                ("/reset_world", Empty.ros_type, partial(_plainly, partial(reset, keep_time=True))),
            ],
        }
        listed = (service for group in self._groups for service in groups[group])
        named = ((self._session.naming.ros(name), kind, handler) for name, kind, handler in listed)
        return {
            (name, kind): partial(OfferedService, self._session, name, kind, partial(self._handle, handler))
            for name, kind, handler in named
        }

    def settle(self) -> None:
        """End the run if a client has asked to quit, once the answer has had time to reach it."""
        if monotonic() > self._quit_at:
            self._sim.runtime.control.interrupted = True

    def _handle(self, handler: Handler, request: Any) -> Any:
        before = self._sim.runtime.structure
        response = handler(request)
        if self._sim.runtime.structure is not before:
            self._changed()
        return response

    def _state(self) -> int:
        if self._quit_at < float("inf"):
            return QUITTING
        return PLAYING if not self._sim.runtime.control.paused else STOPPED if self._stopped else PAUSED

    def _pause(self, paused: bool) -> None:
        self._sim.runtime.control.paused, self._stopped = paused, False

    def _get_state(self, _: Any) -> Any:
        return done(
            "GetSimulationState", state=message_class("simulation_interfaces/msg/SimulationState")(self._state())
        )

    def _set_state(self, request: Any) -> Any:
        wanted = request.state.state
        if wanted == self._state():
            raise Refusal("the simulation is already in that state.", _ALREADY_THERE)
        if wanted > QUITTING:
            raise Refusal(
                f"there is no state {wanted}. Choose 0 to stop, 1 to play, 2 to pause or 3 to quit.", UNSUPPORTED
            )
        self._pause(wanted != PLAYING)
        if wanted == STOPPED:
            self._sim.restore(self._start)
            self._stopped = True
        elif wanted == QUITTING:
            self._quit_at = monotonic() + _QUIT_DELAY
        return done("SetSimulationState")

    def _reset(self, request: Any) -> Any:
        scope = request.scope & (_TIME | _STATE | _SPAWNED) if request.scope else _TIME | _STATE | _SPAWNED
        if scope == _TIME | _STATE | _SPAWNED:
            self._sim.restore(self._start)
        elif scope == _TIME | _STATE:
            self._sim.reset()
        elif scope == _SPAWNED:
            for name in [name for name in self._sim.models if name not in self._first_models]:
                self._sim.remove(name)
        else:
            raise Refusal("time and state are reset together. Choose the scope 3, 4 or 255.", UNSUPPORTED)
        return done("ResetSimulation")

    def _step(self, request: Any) -> Any:
        sim, left = self._sim, request.steps
        if not sim.runtime.control.paused:
            raise Refusal("the simulation must be paused to be stepped.", FAILED)

        def go_on() -> Any:
            nonlocal left
            self._stopped, until = False, monotonic() + _STEPPING_AT_ONCE
            while left and sim.runtime.control.paused and monotonic() < until:
                sim.runtime.take_steps(steps := min(left, 10))
                sim.runtime.control.steps_driven += steps
                left -= steps
            if left and sim.runtime.control.paused:
                return None
            response = done("StepSimulation")
            if left:
                response.result.result, response.result.error_message = FAILED, "the simulation was set playing."
            return response

        return go_on

    def _features(self, _: Any) -> Any:
        features = message_class("simulation_interfaces/msg/SimulatorFeatures")()
        features.features = np.array(list(_FEATURES.values()), np.uint16)
        features.spawn_formats, features.custom_info = ["sdf", "urdf", "xacro", "mjcf"], "bandstand"
        return message_class("simulation_interfaces/srv/GetSimulatorFeatures_Response")(features)


def _plainly(action: Callable[[], object], _: Any) -> Any:
    action()
    return Empty.Response()
