"""The base class of every controller, which gives it its parameters, joints, topics and state."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from bandstand.core.actions import ActionServer
from bandstand.core.bus import Measure
from bandstand.formats.settings import setting
from bandstand.messages import Action, Message
from bandstand.plugins.ros2_control.hardware import Servo
from bandstand.plugins.ros2_control.host import ControllerHost
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ControllerSettings:
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Of its broadcasts. Zero is the manager's rate.")


class Controller:
    """One controller in a controller manager.

    A subclass takes its joints in `configure` and opens its topics in `connect`. All that changes is in `state`.
    """

    Settings: ClassVar[type] = ControllerSettings
    settings: Any

    def __init__(
        self, manager: ControllerHost, type_name: str, parameters: RosParameters, defaults: Mapping[str, Any]
    ) -> None:
        self.manager, self.sim, self.findings = manager, manager.sim, manager.findings
        self.name, self.type, self.source = parameters.name, type_name, parameters.source
        self.parameters, self._defaults = parameters, defaults
        self.claims: dict[str, str] = {}
        """The interface that it commands on each of its joints."""
        self.reads: list[str] = []
        self.unusable_because = ""
        """Why it can never be activated, if it cannot."""

    def configure(self) -> None:
        """Read `settings` from the parameters. A subclass also takes its joints here."""
        self.settings = self.parameters.read(self.Settings, self.findings, self._defaults)

    def connect(self) -> None:
        """Open topics, services and actions."""

    def activate(self) -> None:
        """Make a new `state`, and give the first commands."""

    def deactivate(self) -> None:
        """End what is going on. The manager then holds the joints."""

    @property
    def state(self) -> Any:
        """What it has to remember while it is active. The manager holds it, so that snapshots carry it."""
        return self.manager.state.active[self.name]

    @state.setter
    def state(self, state: Any) -> None:
        self.manager.state.active[self.name] = state

    @property
    def active(self) -> bool:
        """Whether it is running now."""
        return self.name in self.manager.state.active

    @property
    def rate(self) -> float:
        """How often it publishes, in Hz: its own ``update_rate``, or else the manager's."""
        return self.manager.at_most_each_step(self.settings.update_rate or self.manager.rate)

    def take(self, joint: str, interface: str) -> Servo:
        """Return a joint that it commands whenever it is active."""
        source = self.parameters.source_of(joint)
        if joint in self.claims:
            raise InputError(f"{self.name!r} names the joint {joint!r} more than once.", source)
        servo = self.manager.hardware.servo(joint, source)
        if interface not in servo.commands and not (servo.follows or self.unusable_because):
            offered = " and ".join(servo.commands) or "no"
            self.unusable_because = f"it needs {joint}/{interface}, and the hardware offers {offered} commands there"
        self.claims[joint] = interface
        self.reads += [f"{joint}/{name}" for name in servo.states if name in ("position", "velocity")]
        return servo

    def topic(self, name: str) -> str:
        """Return the name for one of its own topics. A remapping of ``~/name`` in the plugin holds for it too."""
        manager, private = self.manager, f"~/{name}"
        remapped = manager.resolve(private) != f"{manager.resolve('~').rstrip('/')}/{name}"
        return private if remapped else f"{manager.prefix}{self.name}/{name}"

    def subscribe(self, name: str, kind: type[Message], callback: Callable[[Any], object]) -> None:
        """Call `callback` with each message on one of its own topics. While it is inactive, a message only warns."""

        def deliver(message: Any) -> None:
            if not self.active:
                warnings.warn(f"{self.name} is not active, so it ignores {name}. Switch to it first.", stacklevel=1)
                return
            try:
                callback(message)
            except InputError as error:
                raise InputError(f"{self.name} rejects the message: {error.message}") from None
            self.manager.state.wanted.add(self.name)

        self.manager.subscribe(self.topic(name), kind, deliver)

    def provide(self, topic: str, kind: type[Message], measure: Measure, rate: float = 0.0) -> None:
        """Publish what `measure` returns while it is active, at `rate` in Hz, or at its own rate if that is zero."""
        rate = self.manager.at_most_each_step(rate or self.rate)
        self.manager.provide(topic, kind, lambda: measure() if self.active else None, rate=rate)

    def every(self, rate: float, action: Callable[[], object]) -> None:
        """Call `action` while it is active, at `rate` in Hz of simulated time."""
        self.manager.every(self.manager.at_most_each_step(rate), lambda: self.active and action())

    def serve_action(
        self, name: str, kind: type[Action], accept: Callable[[int, Any], object], cancel: Callable[[int], object]
    ) -> ActionServer:
        """Offer an action beneath its own name. While it is inactive, goals are rejected."""

        def accept_if_active(number: int, goal: Any) -> None:
            if not self.active:
                raise InputError(f"{self.name} is not active. Name it in activate=, or switch to it first.")
            accept(number, goal)
            self.manager.state.wanted.add(self.name)

        return self.manager.serve_action(self.topic(name), kind, accept_if_active, cancel)
