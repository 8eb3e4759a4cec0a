"""What the parts of the ROS 2 bridge share: their session, the check of incoming numbers, and `Mirror`."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from bandstand.bridges.connection import ConnectionLostError
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node_lockstep import NodeLockstep
from bandstand.bridges.ros2.routes import Route, Side
from bandstand.bridges.ros2.transport import MissingType, Transport
from bandstand.core.simulation import Simulation
from bandstand.messages import Message, Twist
from bandstand.messages.conversion import field_types, takes_any_number
from bandstand.support.errors import Error, InputError

LARGEST_NUMBER, FASTEST = 1e6, 1e3
"""In a command, and in a twist. Beyond them lies no real robot, but overflow in the controllers and the engine."""

_NOT_IN_HUMBLE = ("/msg/ControllerManagerActivity", "/srv/CleanupController")
"""Types that a release lacks although their package is installed. None of its nodes can miss them."""

_MOST_WARNINGS = 200
_SIDES: dict[str, Side] = {"gz-sim": "gazebo", "Classic": "gazebo", "ROS 1": "ros", "ROS 2": "ros"}

log = logging.getLogger("bandstand")


@dataclass(slots=True)
class BridgeSession:
    """The simulation, its node and its names in ROS, with the warnings that have been given."""

    sim: Simulation
    transport: Transport
    naming: Naming
    complain: Callable[[str], object] = log.warning
    """Shows a warning."""
    as_gazebo: bool = False
    """Whether it stands in for Gazebo, and so does only what that would."""
    clock_rate: float | None = None
    """In hertz, if the clock is to be published that often and no more. Lock-step keeps its own rate."""
    _warned: set[object] = field(default_factory=set)

    @property
    def lockstep(self) -> NodeLockstep | None:
        """What makes the clock wait for the nodes, if anything does."""
        gate = self.sim.runtime.control.gate
        return gate if isinstance(gate, NodeLockstep) else None

    def warn(self, text: str, key: object = None) -> None:
        """Say a thing once, however often a peer gives cause."""
        if (key or text) not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(key or text)
            self.complain(text[:1000])

    def carries(self, route: Route, owner: str) -> bool:
        """Whether a route is for the messages of the plugin that `owner` names."""
        return route.side == "any" or side_of(self.sim, owner) in ("any", route.side)

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """Turn whatever a peer makes go wrong into a warning."""
        try:
            yield
        except MissingType as error:
            package = str(error).rpartition(" ")[2].partition("/")[0]
            if any(name in str(error) for name in _NOT_IN_HUMBLE):
                return
            self.warn(f"{error}, so {what} and others of its types are left out. Install it to have them.", package)
        except ConnectionLostError:  # whoever owns the connection says so
            pass
        except Exception as error:
            self.warn(f"{what}: {reason(error)}", (what, type(error), reason(error)[:40]))


def side_of(sim: Simulation, owner: str) -> Side:
    """Return where a plugin's topics would be in Gazebo. Those of a plugin that Gazebo lacks may be on either side."""
    return _SIDES.get(sim.runtime.dialect_of(owner), "any")


def reason(error: Exception) -> str:
    """Return an exception as text for a peer, with the name of its class unless it is one of bandstand's."""
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"


def check_magnitudes(value: Any, path: str = "", most: float = LARGEST_NUMBER) -> None:
    """Raise an `InputError` that names the field, if a float in a message is NaN or beyond ±`most`.

    Inside a twist, the bound is `FASTEST`.
    """
    if isinstance(value, Message):
        most = FASTEST if isinstance(value, Twist) else most
        for name in () if takes_any_number(value) else field_types(type(value)):
            check_magnitudes(getattr(value, name), f"{path}.{name}" if path else name, most)
    elif isinstance(value, list):
        for item in value:
            check_magnitudes(item, path, most)
    elif not (abs(value) <= most if isinstance(value, float) else _are_within(np.asarray(value), most)):
        raise InputError(f"{path} must be a number between {-most:g} and {most:g}.")


def _are_within(numbers: np.ndarray[Any, Any], most: float) -> bool:
    return numbers.dtype.kind != "f" or bool(np.all(np.abs(numbers) <= most))


class BridgePart(Protocol):
    """Whatever a `Mirror` can hold: a topic, a service or an action in ROS."""

    def close(self) -> None:
        """Withdraw it from ROS."""


P = TypeVar("P", bound=BridgePart)


class Mirror(Generic[P]):
    """Keeps a part in ROS for each of some things in the simulation, as those come and go."""

    def __init__(self, session: BridgeSession) -> None:
        self._session = session
        self._parts: dict[tuple[Any, ...], P | None] = {}

    def match(self, wanted: Mapping[tuple[Any, ...], Callable[[], P]]) -> None:
        """Close the parts that are not in `wanted`, and make those that are new, each by its function.

        Each key begins with the name in ROS. A part that cannot be made is reported, and not tried again.
        """
        for key in [key for key in self._parts if key not in wanted]:
            if part := self._parts.pop(key):
                part.close()
        for key, make in wanted.items():
            if key not in self._parts:
                self._parts[key] = None
                with self._session.surviving(key[0]):
                    self._parts[key] = make()

    def __iter__(self) -> Iterator[P]:
        return iter([part for part in self._parts.values() if part])

    def close(self) -> None:
        """Close every part."""
        self.match({})
