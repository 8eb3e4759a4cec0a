"""A robot's joints as ``<ros2_control>`` or its transmissions offer them to controllers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from bandstand.core.handles.joint import Joint
from bandstand.core.plugin import Plugin
from bandstand.physics.commands import Gains, Profile, Target
from bandstand.plugins.control.ramps import lagged
from bandstand.plugins.control.splines import clamped, stairs
from bandstand.plugins.ros2_control.gains import GainSettings
from bandstand.plugins.ros2_control.mimic import with_axis
from bandstand.scene.model import Mimic, ModelDescription
from bandstand.scene.node import Node
from bandstand.scene.values import parse_number
from bandstand.support.errors import Findings, InputError, Source, suggest

INTERFACES = ("position", "velocity", "effort")

_SIMULATED = ("gz_ros2_control/", "ign_ros2_control/", "gazebo_ros2_control/", "mock_components/", "fake_components/")
_ROS_1 = {"PositionJointInterface": "position", "VelocityJointInterface": "velocity", "EffortJointInterface": "effort"}
_LOOPS = {"position_pid": ("position", "pos_"), "velocity_pid": ("velocity", "vel_")}
_JOINT_PARAMETERS = {"mimic", "multiplier", "offset"} | {
    prefix + gain for _, prefix in _LOOPS.values() for gain in ("kp", "ki", "kd", "max_integral_error")
}


class MissingJointError(InputError):
    """A controller names a joint that the model lacks."""


@dataclass(slots=True)
class Servo:
    """One joint's command and state interfaces."""

    name: str
    joint: Joint
    master: Plugin
    approach_rate: float = inf
    """The ideal motor moves at this times what is left of the way to a position, in 1/s."""
    commands: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)
    loops: dict[str, Gains] = field(default_factory=dict)
    """For a position or velocity that the hardware reaches by PID, not by an ideal motor."""
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    powered: bool = True
    """Whether its hardware component is active, and so takes commands."""

    @property
    def follows(self) -> bool:
        """Whether it mimics another joint, and so takes no commands."""
        return self.joint.description.axes[0].mimic is not None

    def command(
        self,
        quantity: str,
        target: Target,
        gains: Gains | None = None,
        *,
        max_effort: float = inf,
        max_velocity: float = inf,
    ) -> None:
        """Command a position, velocity or effort. A mimic joint is left to its leader."""
        if self.follows or not self.powered:
            return
        if quantity in self.bounds:
            least, most = self.bounds[quantity]
            target = clamped(target, least, most) if isinstance(target, Profile) else min(max(target, least), most)
        gains = gains or self.loops.get(quantity)
        if quantity == "position" and not gains and self.approach_rate < inf:
            now = self.master.sim.time
            goal = target if isinstance(target, Profile) else stairs([now], [target])
            target = lagged(goal, now, self.joint.position, self.approach_rate)
        if gains and max_effort < inf:
            least, most = max(gains.effort_min, -max_effort), min(gains.effort_max, max_effort)
            gains = replace(gains, effort_min=least, effort_max=most)
        self.joint.command(
            position=target if quantity == "position" else None,
            velocity=target if quantity == "velocity" else None,
            effort=target if quantity == "effort" else None,
            gains=gains,
            max_effort=inf if gains else max_effort,
            max_velocity=inf if gains else max_velocity,
            master=self.master,
        )


@dataclass(frozen=True, slots=True)
class Component:
    """One ``<ros2_control>`` element: its joints, and the names of its sensors' and GPIOs' interfaces."""

    name: str
    type: str
    plugin: str
    servos: list[Servo]
    sensor_states: list[str]
    gpio_commands: list[str]
    gpio_states: dict[str, float]
    """Each with its ``initial_value``."""

    @property
    def commands(self) -> list[str]:
        """The full names of its command interfaces."""
        return [f"{servo.name}/{name}" for servo in self.servos for name in servo.commands] + self.gpio_commands

    @property
    def states(self) -> list[str]:
        """The full names of its state interfaces."""
        of_joints = (f"{servo.name}/{name}" for servo in self.servos for name in servo.states)
        return [*of_joints, *self.sensor_states, *self.gpio_states]


class Hardware:
    """The command and state interfaces of one model's joints.

    A joint that the description leaves out is offered with every interface when a controller asks for it.
    """

    def __init__(self, plugin: Plugin, *, bounded: bool, approach_rate: float = inf) -> None:
        self._plugin, self._bounded, self._approach_rate = plugin, bounded, approach_rate
        self.servos: dict[str, Servo] = {}
        self.components: list[Component] = []
        nodes = plugin.model.description.control
        for node in nodes:
            if node.tag == "ros2_control":
                self._add_component(node)
        self.add_transmissions(() if self.components else nodes)

    def add_transmissions(self, nodes: Iterable[Node]) -> list[Servo]:
        """Offer the joints of some ``<transmission>`` elements, and return those that were not offered before."""
        before = len(self.servos)
        for node in nodes:
            self._add_transmission(node)
        self.described = bool(self.servos)
        return list(self.servos.values())[before:]

    def describe(self, elements: Sequence[Node]) -> None:
        """Take ``<ros2_control>`` elements that the model's own file lacks. Their joints keep their servos."""
        names = [(_name(joint), joint.source) for each in elements for joint in each.find_all("joint")]
        for name, source in names:
            if name not in self._plugin.model.joints:
                raise self._missing(name, source)
        for servo in (self.servos[name] for name, _ in names if name in self.servos):
            servo.commands, servo.states = [], []
        for each in elements:
            self._add_component(each)
        self.described = bool(self.servos)

    def servo(self, name: str, source: Source) -> Servo:
        """Return a joint's interfaces. `source` is where the joint is named, for errors and findings."""
        if name not in self.servos:
            servo = self._add(name, source)
            servo.commands, servo.states = list(INTERFACES), list(INTERFACES)
            if self.described:
                message = f"joint {name!r} is in no <ros2_control> or <transmission>. It gets every interface."
                self._plugin.findings.repaired(source, message)
        return self.servos[name]

    def movable(self) -> list[str]:
        """Return the names of the model's revolute, continuous and prismatic joints."""
        joints = self._plugin.model.joints
        return [name for name, joint in joints.items() if joint.type in ("revolute", "continuous", "prismatic")]

    def is_elsewhere(self, name: str) -> bool:
        """Return whether a name in a list of joints is a GPIO's or, as ``pid/wheel`` is, another controller's."""
        gpios = (each.rpartition("/")[0] for component in self.components for each in component.gpio_commands)
        return name not in self.movable() and ("/" in name or name in gpios)

    def joint_behind(self, name: str, source: Source) -> Joint:
        """Return the joint with a name, or the one at the end of a name that leads through controllers."""
        movable, words = self.movable(), name.split("/")
        for joint in ("/".join(words[first:]) for first in range(len(words))):
            if joint in movable:
                return self._plugin.model.joint(joint)
        raise self._missing(name, source)

    def _missing(self, name: str, source: Source) -> MissingJointError:
        model = self._plugin.model.name
        return MissingJointError(
            f"model {model!r} has no movable joint {name!r}. {suggest(name, self.movable())}", source
        )

    def _add(self, name: str, source: Source) -> Servo:
        if name not in self.movable():
            raise self._missing(name, source)
        return self.servos.setdefault(
            name, Servo(name, self._plugin.model.joint(name), self._plugin, self._approach_rate)
        )

    def _add_component(self, node: Node) -> None:
        findings, joints = self._plugin.findings, self._plugin.model.joints
        driver = node.find("hardware/plugin") or Node("plugin", source=node.source)
        if not driver.text.strip().startswith(_SIMULATED):
            findings.approximated(
                driver.source, f"the hardware {driver.text.strip()!r} is simulated, not loaded.", impact="minor"
            )
        for name, parameter in _parameters(node.find("hardware") or node).items():
            if name != "calculate_dynamics" and parameter.text.strip().lower() not in ("false", "0", "0.0", ""):
                findings.ignored(
                    parameter.source, f"the hardware's parameter {name!r} has no effect in simulation.", impact="minor"
                )
        servos = []
        for part in node.children:
            name = _name(part)
            if part.tag == "joint" and not (name in joints and joints[name].type == "fixed"):
                servos.append(self._add_joint(part))
            elif part.tag == "gpio":
                findings.approximated(part.source, f"<gpio> {name!r} drives nothing. Its states echo its commands.")
            elif part.tag not in ("hardware", "sensor"):
                findings.ignored(part.source, f"<{part.tag}> {name!r} of <ros2_control> is not simulated.")
        self.components.append(
            Component(
                _name(node),
                node.attributes.get("type", "system"),
                driver.text.strip(),
                servos,
                list(_interfaces(node, "sensor", "state_interface")),
                list(_interfaces(node, "gpio", "command_interface")),
                {name: _first_value(each) for name, each in _interfaces(node, "gpio", "state_interface").items()},
            )
        )

    def _add_joint(self, node: Node) -> Servo:
        servo, findings = self._add(_name(node), node.source), self._plugin.findings
        for name, parameter in _parameters(node).items():
            if name not in _JOINT_PARAMETERS:
                findings.ignored(parameter.source, f"the parameter {name!r} of joint {servo.name!r} has no effect.")
        for interface in node.find_all("command_interface") + node.find_all("state_interface"):
            name, prefix = _LOOPS.get(_name(interface), (_name(interface), ""))
            if interface.tag == "state_interface" and name in (*INTERFACES, "acceleration"):
                servo.states.append(name)
            elif name in INTERFACES:
                servo.commands.append(name)
                if self._bounded:
                    servo.bounds[name] = _number(interface, "min", -inf), _number(interface, "max", inf)
                if prefix:
                    p, i, d = (_number(node, prefix + gain, 0.0) for gain in ("kp", "ki", "kd"))
                    most = _number(node, f"{prefix}max_integral_error", inf)
                    servo.loops[name] = GainSettings(p=p, i=i, d=d, i_clamp=most).gains()
            else:
                findings.ignored(interface.source, f"<{interface.tag}> {name!r} of {servo.name!r} is not simulated.")
        return servo

    def _add_transmission(self, node: Node) -> None:
        """As in Gazebo, a transmission only names a joint's interface: its reduction changes nothing."""
        for joint in node.find_all("joint"):
            for interface in joint.find_all("hardwareInterface") or node.find_all("actuator/hardwareInterface"):
                name = interface.text.strip().rpartition("/")[2]
                if name in _ROS_1:
                    servo = self._add(_name(joint), joint.source)
                    servo.commands.append(_ROS_1[name])
                    servo.states = list(INTERFACES)
                else:
                    message = f"the interface {name!r} is not simulated. {suggest(name, _ROS_1)}"
                    self._plugin.findings.ignored(interface.source, message)


def as_hardware_says(model: ModelDescription, findings: Findings) -> ModelDescription:
    """Return a model with the first positions and the mimics that its ``<ros2_control>`` gives its joints."""
    for node in _joint_nodes(model):
        name, leader = _name(node), _parameters(node).get("mimic")
        axis = next((joint.axes[0] for joint in model.joints if joint.name == name and joint.axes), None)
        if axis is None:
            continue
        if node.attributes.get("mimic", "").lower() == "false" and node.find("command_interface"):
            model = with_axis(model, name, node.source, mimic=None)
        elif leader and not axis.mimic:
            multiplier, offset = _number(node, "multiplier", 1.0), _number(node, "offset", 0.0)
            mimic = Mimic(joint=leader.text.strip(), multiplier=multiplier, offset=offset)
            model = with_axis(model, name, leader.source, mimic=mimic)
        for state in node.find_all("state_interface"):
            if _name(state) == "position" and "initial_value" in _parameters(state):
                wanted = _number(state, "initial_value", 0.0)
                position = min(max(wanted, axis.lower), axis.upper)
                if position != wanted:
                    message = f"joint {name!r} cannot start at {wanted:g}, so it starts at its limit, {position:g}."
                    findings.repaired(state.source, message)
                model = with_axis(model, name, state.source, initial_position=position)
    return model


def initial_velocities(model: ModelDescription) -> dict[str, float]:
    """Return the ``initial_value`` of each joint's velocity state interface, in rad/s or m/s."""
    states = ((node, state) for node in _joint_nodes(model) for state in node.find_all("state_interface"))
    return {_name(node): _number(state, "initial_value", 0.0) for node, state in states if _name(state) == "velocity"}


def _joint_nodes(model: ModelDescription) -> Iterator[Node]:
    return (joint for node in model.control if node.tag == "ros2_control" for joint in node.find_all("joint"))


def _interfaces(component: Node, part: str, kind: str) -> dict[str, Node]:
    return {
        f"{_name(owner)}/{_name(each)}": each for owner in component.find_all(part) for each in owner.find_all(kind)
    }


def _first_value(interface: Node) -> float:
    """Return the ``initial_value`` of a GPIO's state. One that is no number, such as ``true``, is 1 or 0."""
    try:
        return _number(interface, "initial_value", 0.0)
    except InputError:
        return float(_parameters(interface)["initial_value"].text.strip().lower() == "true")


def _name(node: Node) -> str:
    return node.attributes.get("name", "")


def _parameters(node: Node) -> dict[str, Node]:
    return {_name(each): each for each in node.find_all("param")}


def _number(node: Node, name: str, default: float) -> float:
    found = _parameters(node).get(name)
    if found is None:
        return default
    return parse_number(found.text, f"the parameter {name!r}", found.source, infinite=abs(default) == inf)
