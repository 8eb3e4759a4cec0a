"""Lists a manager's controllers so that a spawner loads, with its own parameters, those that were loaded unasked."""

from time import monotonic
from typing import Any

from bandstand.bridges.ros2.session import BridgeSession
from bandstand.messages.controller_manager_msgs import LIST_REQUESTED

_LONGEST_SPAWNING = 10.0
"""The wall seconds after which a spawner's node is taken to be idle, as it is with ``--unload-on-kill``."""


class ControllerListing:
    """The handler of one manager's ``list_controllers``, which has this `name` on the bus.

    A spawner that finds its controller in the list sends neither its files nor its arguments. A request does not say
    who sent it, so while a spawner's node is new in ROS, the list leaves out the controllers that nobody has asked for.
    """

    def __init__(self, session: BridgeSession, name: str) -> None:
        self._session, self._name = session, name
        self._first_seen: dict[str, float] = {}

    def __call__(self, request: Any) -> Any:
        sim, narrower = self._session.sim, f"{self._name.rpartition('/')[0]}/{LIST_REQUESTED}"
        everything = sim.call(self._name, request)
        requested = sim.call(narrower, request) if narrower in sim.services else everything
        return requested if requested != everything and self._spawner_is_at_work() else everything

    def _spawner_is_at_work(self) -> bool:
        now, nodes = monotonic(), self._session.transport.node_names()
        spawners = [name for name in nodes if name.rpartition("/")[2].startswith("spawner_")]
        self._first_seen = {name: self._first_seen.get(name, now) for name in spawners}
        return any(now - seen < _LONGEST_SPAWNING for seen in self._first_seen.values())
