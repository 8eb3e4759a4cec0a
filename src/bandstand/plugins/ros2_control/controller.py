"""The base class of every controller, which gives it its parameters, joints, topics and state."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

from bandstand.core.actions import ActionServer
from bandstand.core.bus import Measure
from bandstand.formats.settings import setting
from bandstand.messages import Action, Message
from bandstand.physics.commands import Gains, Target
from bandstand.plugins.ros2_control.hardware import Servo
from bandstand.plugins.ros2_control.host import ControllerHost, Loaded
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.plugins.ros2_control.releases import defaults_of
from bandstand.support.errors import Findings, InputError


class ChainedServo(Servo):
    """A joint that is commanded through another controller's reference interfaces, such as ``pid/wheel``."""

    master: ControllerHost

    def command(
        self,
        quantity: str,
        target: Target,
        gains: Gains | None = None,
        *,
        max_effort: float = inf,
        max_velocity: float = inf,
    ) -> None:
        """Write the target to the reference interface. Gains and limits are the following controller's business."""
        self.master.write(f"{self.name}/{quantity}", target)


@dataclass(frozen=True, kw_only=True)
class ControllerSettings:
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Of its broadcasts. Zero is the manager's rate.")


class Controller:
    """One controller in a controller manager.

    A subclass takes its joints in `configure` and opens its topics in `connect`. All that changes is in `state`.
    """

    Settings: ClassVar[type] = ControllerSettings
    chainable: ClassVar[bool] = False
    """Whether other controllers may command its `references` or read its `exported_states`."""
    read_only: ClassVar[tuple[str, ...]] = ()
    """Patterns of the parameters that cannot be set once it is loaded."""
    live: ClassVar[tuple[str, ...]] = ()
    """Patterns of those whose change counts at once. Any other counts from the next time that it is configured."""
    settings: Any

    def __init__(self, manager: ControllerHost, loaded: Loaded, defaults: Mapping[str, Any]) -> None:
        self.manager, self.sim = manager, manager.sim
        self._defaults = {"update_rate": manager.rate, **defaults_of(manager.release, self.Settings), **defaults}
        self.name, self.type, self.source = loaded.parameters.name, loaded.type, loaded.parameters.source
        self._names = manager.names_of(self.name, loaded.remappings)

    def read(self, parameters: RosParameters, findings: Findings) -> None:
        """Take its settings and interfaces from `parameters`, in place of any that it had, and open nothing."""
        self.parameters, self.findings = parameters.copy(), findings
        self.claims: dict[str, str] = {}
        """The interface that it commands on each of its joints."""
        self.commands: list[str] = []
        """The full names of all the interfaces that it commands: of joints, GPIOs and other controllers."""
        self.reads: list[str] = []
        self.needs: list[str] = []
        """Those of `reads` without which it cannot be activated."""
        self.references: list[str] = []
        """The interfaces by which another controller may command it, without its own name before them."""
        self.exported_states: dict[str, Callable[[], float]] = {}
        """What measures each state that another controller may read, named likewise."""
        self.unusable_because = ""
        """Why it can never be activated, if it cannot."""
        self.parameters.declare(self.Settings, self._defaults)
        self.configure()

    def configure(self) -> None:
        """Read `settings` from the parameters. A subclass also takes its joints here."""
        self.settings = self.parameters.read(self.Settings, self.findings, self._defaults)

    def connect(self) -> None:
        """Open topics, services and actions."""

    def activate(self) -> None:
        """Make a new `state`, and give the first commands."""

    def deactivate(self) -> None:
        """End what is going on. The manager then holds the joints."""

    def update(self, period: float) -> None:
        """Work out its commands, `period` seconds after the last time. It runs at its `rate` while `is_sampled`."""

    def retune(self) -> None:
        """Act on a change of one of its `live` parameters, while it is active."""

    def change_mode(self) -> None:
        """Start afresh, now that another controller has begun or ceased to command it."""
        self.deactivate()
        self.activate()

    @property
    def is_sampled(self) -> bool:
        """Whether it needs `update`. Most do not, since the engine follows their plans on every step."""
        return False

    @property
    def chained(self) -> bool:
        """Whether an active controller commands it, so that its own topics do not."""
        return self.name in self.manager.chained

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

    def take(self, joint: str, interface: str, *, may_chain: bool = True) -> Servo:
        """Return a joint that it commands whenever it is active. If it `may_chain`, that may be through another."""
        source, hardware = self.parameters.source_of(joint), self.manager.hardware
        self.take_interface(f"{joint}/{interface}")
        if may_chain and hardware.is_elsewhere(joint):
            self.reads.append(f"{joint}/{interface}")
            return ChainedServo(joint, hardware.joint_behind(joint, source), self.manager)
        if joint in self.claims:
            raise InputError(f"{self.name!r} names the joint {joint!r} more than once.", source)
        servo = hardware.servo(joint, source)
        if interface not in servo.commands and not (servo.follows or self.unusable_because):
            offered = " and ".join(servo.commands) or "no"
            self.unusable_because = f"it needs {joint}/{interface}, and the hardware offers {offered} commands there"
        self.claims[joint] = interface
        self.reads += [f"{joint}/{name}" for name in servo.states if name in ("position", "velocity")]
        return servo

    def take_interface(self, name: str) -> None:
        """Claim a command interface by its full name. Whether there is one is seen when it is activated."""
        if name in self.commands:
            owner = name.rpartition("/")[0]
            message = f"{self.name!r} names the joint {owner!r} more than once."
            raise InputError(message, self.parameters.source_of(owner))
        self.commands.append(name)

    def need_states(self, names: list[str]) -> None:
        """Read some state interfaces, by their full names. Whether there are such is seen when it is activated."""
        self.needs += names
        self.reads = list(dict.fromkeys(self.reads + names))

    def reference(self, name: str) -> float:
        """Return the present value of one of its own `references`, which is NaN until something is written."""
        return self.manager.read(f"{self.name}/{name}", command=True)

    def topic(self, name: str) -> str:
        """Return the name for one of its own topics, after its own and the plugin's remappings."""
        return self.common_topic(f"~/{name}")

    def common_topic(self, name: str) -> str:
        """Return the name for a topic that is not beneath its own name, such as ``/tf``, after those remappings."""
        return self._names.within_model(name)

    def subscribe(
        self, name: str, kind: type[Message], callback: Callable[[Any], object], *, even_if_chained: bool = False
    ) -> None:
        """Call `callback` with each message on one of its own topics. While it is inactive, a message only warns."""

        def deliver(message: Any) -> None:
            if not self.active:
                warnings.warn(f"{self.name} is not active, so it ignores {name}. Switch to it first.", stacklevel=1)
                return
            if self.chained and not even_if_chained:
                warnings.warn(f"another controller commands {self.name}, so it ignores {name}.", stacklevel=1)
                return
            try:
                callback(message)
            except InputError as error:
                raise InputError(f"{self.name} rejects the message: {error.message}") from None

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

        return self.manager.serve_action(self.topic(name), kind, accept_if_active, cancel)
