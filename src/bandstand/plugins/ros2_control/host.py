"""The part of the controller manager that controllers use: its settings, its state and the interfaces."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import nan
from operator import attrgetter
from typing import Any, Self

from bandstand.core.plugin import Plugin
from bandstand.core.topic_names import TopicResolver
from bandstand.formats.settings import setting
from bandstand.messages import Imu, Message, WrenchStamped
from bandstand.physics.commands import Profile, Target
from bandstand.plugins.ros2_control.hardware import Hardware
from bandstand.plugins.ros2_control.parameters import MANAGER, RosParameters, Value
from bandstand.plugins.ros2_control.releases import Release, sourced_release

Remappings = tuple[tuple[str, str], ...]

_SENSOR_FIELDS: dict[str, tuple[type[Message], str]] = {
    **{f"{part}.{axis}": (WrenchStamped, f"wrench.{part}.{axis}") for part in ("force", "torque") for axis in "xyz"},
    **{
        f"{part}.{axis}": (Imu, f"{part}.{axis}")
        for part, axes in (("orientation", "xyzw"), ("angular_velocity", "xyz"), ("linear_acceleration", "xyz"))
        for axis in axes
    },
}
"""For each state interface of a sensor, the message and the field that hold it."""


@dataclass(frozen=True, kw_only=True)
class ManagerSettings:
    parameters: tuple[str, ...] = setting((), doc="A YAML file of controllers. It may repeat.")
    controller_manager_name: str = setting(MANAGER, doc="Its services are beneath this name.")
    hold_joints: bool = setting(True, doc="Whether joints that no controller commands are held still.")
    robot_param: str = setting("robot_description", doc="In ROS 1, where transmissions are if the model has none.")
    position_proportional_gain: float = setting(
        1.0, above=0, doc="The share of its error that a position interface closes in each update. 1 arrives at once."
    )
    ros_release: Release = setting("", doc="Whose defaults the controllers have. By default, that of `ROS_DISTRO`.")
    in_gazebo: bool = setting(False, doc="Whether the model names one of Gazebo's control plugins.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Loaded:
    """All that is needed to make a loaded controller again. It never changes, so snapshots share it."""

    type: str
    parameters: RosParameters
    """As its node shows them now."""
    remappings: Remappings = ()
    fallbacks: tuple[str, ...] = ()
    configured: RosParameters | None = None
    """Its parameters when it was configured, or None while it is unconfigured."""
    tuned: RosParameters | None = None
    """Those with the changes that have counted at once since, if there are any."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(slots=True)
class LoopState:
    """What a PID loop that runs in Python remembers between two updates."""

    integral: float = 0.0
    """The integral term, in the units of the output."""
    error: float = 0.0


@dataclass(slots=True)
class ManagerState:
    """The lifecycle and the state of every controller, as a snapshot carries them."""

    loaded: dict[str, Loaded] = field(default_factory=dict)
    active: dict[str, Any] = field(default_factory=dict)
    """The state of each active controller, in the order in which they started."""
    wanted: set[str] = field(default_factory=set)
    """The controllers that someone has activated by name, unlike those that merely started by themselves."""
    announced: set[str] = field(default_factory=set)
    """Those that a client has loaded or configured, as a spawner does before it activates one."""
    parameters: dict[str, Value] = field(default_factory=dict)
    """The manager's parameters that clients have set."""
    hardware: dict[str, str] = field(default_factory=dict)
    """The lifecycle state of each hardware component that is not active."""
    written: dict[str, Target] = field(default_factory=dict)
    """The value of each reference or GPIO interface that has been commanded."""
    loops: dict[str, LoopState] = field(default_factory=dict)
    """By the command interface that each loop writes to."""
    updated: dict[str, int] = field(default_factory=dict)
    """The step on which each sampled controller last ran."""


class ControllerHost(Plugin):
    """The plugin that controllers run in. They open their topics and timers through it, and keep their state in it."""

    settings: ManagerSettings
    state: ManagerState
    hardware: Hardware
    rate: float
    """The manager's ``update_rate``, in Hz."""
    namespace: str
    """The manager's ROS namespace, or empty for the root."""
    prefix: str
    """What a ROS 1 file puts before its controllers' names, where nothing else gives a namespace."""
    ros_1: bool
    """Whether the parameter files have ROS 1's layout, and so the topics have ROS 1's names."""

    @property
    def release(self) -> Release:
        """The release of ROS that its files were written for, as far as they or the environment tell."""
        return self.settings.ros_release or ("noetic" if self.ros_1 else sourced_release())

    def before_setup(self) -> None:
        # Each controller is a node of its own, to which the plugin's remappings apply by themselves.
        self._names, self.topic_resolver = self.topic_resolver, replace(self.topic_resolver, remappings={})
        self.chained: set[str] = set()
        """The controllers whose reference interfaces an active controller commands."""
        self.exported_states: dict[str, Callable[[], float]] = {}
        """What measures each state interface that a configured controller exports, by its full name."""
        self._sensor_topics: dict[type[Message], dict[str, str]] = {}

    def world_changed(self) -> None:
        self._sensor_topics.clear()

    def fall_back(self, name: str, reason: str) -> None:
        """Replace an active controller that has failed for some `reason` by its fallback controllers, if it has any."""
        raise NotImplementedError

    def at_most_each_step(self, rate: float) -> float:
        """Return a rate in Hz, lowered to that of the physics if it is higher."""
        return min(rate, 1 / self.sim.step_size)

    def names_of(self, node: str, remappings: Remappings = ()) -> TopicResolver:
        """Return what resolves the names of a node. The plugin's remappings come before its own, and the first wins."""
        rules: dict[str, str] = {}
        for old, new in (*self._names.remappings.items(), *remappings):
            only_for, _, old = old.rpartition(":")
            if only_for in ("", node):
                rules.setdefault(old, new)
        return replace(self._names, node=self.prefix + node, remappings=rules)

    def sensor_topics(self, kind: type[Message]) -> dict[str, str]:
        """Return the topic of each of the model's sensors that publishes a `kind` of message, by the sensor's name."""
        if kind not in self._sensor_topics:
            of_kind = {topic: facts for topic, facts in self.sim.topics.items() if facts.type is kind}
            topics = {publisher: topic for topic, facts in of_kind.items() for publisher in facts.publishers}
            sensors = self.model.sensors.items()
            self._sensor_topics[kind] = {own: topics[each.name] for own, each in sensors if each.name in topics}
        return self._sensor_topics[kind]

    def write(self, interface: str, target: Target) -> None:
        """Command an interface by its full name: a joint's, a GPIO's, or another controller's reference."""
        owner, _, quantity = interface.rpartition("/")
        if servo := self.hardware.servos.get(owner):
            servo.command(quantity, target)
        else:
            self.state.written[interface] = target

    def read(self, interface: str, *, command: bool = False) -> float:
        """Return a state interface's value by its full name, or with `command` what was written. NaN is unknown."""
        owner, _, quantity = interface.rpartition("/")
        if not command and (measure := self.exported_states.get(interface)):
            return measure()
        if servo := self.hardware.servos.get(owner):
            return float(getattr(servo.joint, quantity))
        if not command and quantity in _SENSOR_FIELDS:
            kind, path = _SENSOR_FIELDS[quantity]
            if (topic := self.sensor_topics(kind).get(owner)) and (message := self.sim.read(topic)):
                return float(attrgetter(path)(message))
        if (target := self.state.written.get(interface)) is not None:
            return target.at(self.sim.time) if isinstance(target, Profile) else target
        gpios = (each.gpio_states for each in self.hardware.components)
        return next((states[interface] for states in gpios if interface in states), nan)

    def loop_state(self, interface: str) -> LoopState:
        """Return the memory of the PID loop that writes to a command interface."""
        return self.state.loops.setdefault(interface, LoopState())
