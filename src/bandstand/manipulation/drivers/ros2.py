"""The driver of a robot on ROS 2. The simulation stands still, and mirrors its joints."""

import time
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import numpy as np

from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.transport import Discovery, Qos, ServiceClient, open_transport
from bandstand.core.handles.model import Model
from bandstand.manipulation.drivers.base import ControllerAction, PendingGoal, usable
from bandstand.messages import JointState
from bandstand.messages.cdr import decode
from bandstand.messages.classes import message_class
from bandstand.messages.controller_manager_msgs import ListControllers
from bandstand.support.errors import InputError, SimulationError

PATIENCE = 30.0
"""The wall seconds for which a silent robot is waited for."""

_PAUSE = 0.005
_ENDINGS = {4: "succeeded", 5: "canceled"}
_SERVICES = ("send_goal", "get_result", "cancel_goal")


class Ros2Driver:
    """A `Driver` that finds its actions through ``controller_manager``, and reads ``joint_states``."""

    simulated = False

    def __init__(self, model: Model, namespace: str) -> None:
        self._model, self._naming = model, Naming(namespace)
        self.on_joint_state: Callable[[], None] = lambda: None
        self._node = open_transport("auto", f"bandstand_arm_{uuid4().hex[:8]}", "", Discovery.from_environment())
        self._clients: dict[str, ServiceClient] = {}
        self._time, self._heard, self._open = 0.0, time.monotonic(), True
        self._mirrored: float | None = None
        self._topic, self._positions = self._naming.ros("joint_states"), dict[str, float]()
        try:
            self._states = self._node.reader(self._topic, JointState.ros_type, Qos(depth=10, reliable=False))
            wanted = {name for controller in self.controllers() for name in controller.joints}
            self._await(lambda: wanted <= self._positions.keys(), f"{self._topic} has not told of every joint")
            self.refresh()
        except BaseException:
            self.close()
            raise

    @property
    def time(self) -> float:
        """The stamp of the last joint state."""
        return self._time

    def controllers(self) -> list[ControllerAction]:
        service = self._naming.ros("controller_manager/list_controllers")
        listed = self.call(service, ListControllers.ros_type, ListControllers.Request()).controller
        return usable(listed, service.rsplit("/", 2)[0], self._model)

    def send(self, controller: ControllerAction, goal: Any) -> PendingGoal:
        base, kind = f"{controller.action}/_action", controller.kind.ros_type
        types = (f"{kind}_SendGoal", f"{kind}_GetResult", "action_msgs/srv/CancelGoal")
        # All three must be found before the robot moves, or it could not be stopped.
        clients = [self._client(f"{base}/{name}", each) for name, each in zip(_SERVICES, types, strict=True)]
        identifier = message_class("unique_identifier_msgs/msg/UUID")(np.frombuffer(uuid4().bytes, np.uint8))
        request = message_class(f"{types[0]}_Request")(identifier, goal)
        if not self.call(f"{base}/send_goal", types[0], request).accepted:
            raise InputError(f"{controller.action} rejects the goal. Its own log says why.")
        clients[1].send(message_class(f"{types[1]}_Request")(identifier))
        stop = message_class(f"{types[2]}_Request")(message_class("action_msgs/msg/GoalInfo")(identifier))
        return _Goal(clients[1], lambda: self.call(f"{base}/cancel_goal", types[2], stop))

    def call(self, service: str, kind: str, request: Any) -> Any:
        """Call a service of a ROS type, and wait for its response."""
        client = self._client(service, kind)
        client.send(request)
        return self._await(client.take, f"{service} has not answered")

    def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> None:
        self.refresh()
        end, self._heard = self._time + seconds, time.monotonic()
        while self._time < end and not (until and until()):
            if time.monotonic() > self._heard + PATIENCE:
                raise SimulationError(f"the robot's clock in {self._topic} has stood still for {PATIENCE:g} s.")
            time.sleep(_PAUSE)
            self.refresh()
        # A result can overtake the joint state of its own moment.
        ended = self._time
        self._await(lambda: self._time != ended, f"{self._topic} has fallen silent")
        self.refresh()

    def refresh(self) -> None:
        self._listen()
        if self._time != self._mirrored:
            self._mirrored = self._time
            self._mirror()
            self.on_joint_state()

    def close(self) -> None:
        if self._open:
            self._open = False
            self._node.close()

    def _listen(self) -> None:
        if not self._open:
            raise InputError("this arm has been disconnected.")
        self._node.keep_up()
        before = self._time
        for data in self._states.take():
            state = decode(JointState, data)
            pairs = zip(state.name, state.position.tolist(), strict=False)
            self._positions |= {name: position for name, position in pairs if np.isfinite(position)}
            self._time = state.header.stamp.seconds
        if self._time != before:
            self._heard = time.monotonic()

    def _mirror(self) -> None:
        for name, joint in self._model.joints.items():
            mimic = next((axis.mimic for axis in joint.description.axes), None)
            if name in self._positions and joint.description.axes:
                joint.set_position(self._positions[name])
            elif mimic and mimic.joint in self._positions:
                joint.set_position(mimic.multiplier * (self._positions[mimic.joint] - mimic.reference) + mimic.offset)

    def _client(self, service: str, kind: str) -> ServiceClient:
        if service not in self._clients:
            self._clients[service] = self._node.client(service, kind)
        self._await(self._clients[service].ready, f"nothing has offered {service}")
        return self._clients[service]

    def _await(self, poll: Callable[[], Any], complaint: str) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (found := poll()):
            if time.monotonic() > deadline:
                raise SimulationError(f"{complaint} in {PATIENCE:g} s. Does the robot run, with this ROS_DOMAIN_ID?")
            time.sleep(_PAUSE)
            self._listen()
        return found


class _Goal:
    def __init__(self, results: ServiceClient, stop: Callable[[], object]) -> None:
        self._results, self._stop = results, stop
        self.status = "executing"
        self.result: Any = None

    @property
    def done(self) -> bool:
        if self.status == "executing" and (response := self._results.take()):
            self.status, self.result = _ENDINGS.get(response.status, "aborted"), response.result
        return self.status != "executing"

    def cancel(self) -> None:
        if not self.done:
            self._stop()
            self.status = "canceled"
