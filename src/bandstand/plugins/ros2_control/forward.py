"""Controllers that pass each command on to their joints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bandstand.formats.settings import setting
from bandstand.messages import Float64, Float64MultiArray
from bandstand.messages.control_msgs import JointControllerState
from bandstand.physics.commands import Gains
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.plugins.ros2_control.gains import read_gains
from bandstand.plugins.ros2_control.hardware import INTERFACES, Servo
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ForwardSettings(ControllerSettings):
    joints: tuple[str, ...] = setting(tag=("joint", "joints"), doc="The joints, in the order of a command's numbers.")
    interface_name: Literal["position", "velocity", "effort"] = setting(doc="The command interface.")
    quantity: Literal["", "position", "velocity", "effort"] = setting("", doc="What a command is, if not the same.")


class ForwardController(Controller):
    """Takes `~/commands`; in ROS 1, `~/command`, with a PID where positions or velocities go to an effort interface.

    One joint's loop is published on `~/state`.
    """

    Settings = ForwardSettings
    settings: ForwardSettings

    def configure(self) -> None:
        parameters = self.parameters
        self._single = "joint" in parameters.values
        names = parameters.texts("joints")
        loops = [parameters.take("pid")] if self._single else [parameters.take(f"{name}.pid") for name in names]
        super().configure()
        interface = self.settings.interface_name
        self._quantity = self.settings.quantity or interface
        closed = interface == "effort" != self._quantity
        self._servos: dict[str, Servo] = {}
        for name in self.settings.joints:
            if self._quantity == interface and self.manager.hardware.is_elsewhere(name):
                self.take_interface(f"{name}/{interface}")
            else:
                self._servos[name] = self.take(name, interface, may_chain=False)
        self._gains = [
            read_gains(each, self.manager.release, self.findings).gains() if closed else None for each in loops
        ]
        if any(gains and not (gains.p or gains.i or gains.d) for gains in self._gains):
            raise InputError(f"{self.name!r} needs gains, such as 'pid: {{p: 100, d: 10}}'.", self.source)
        if not closed and any(each.values for each in loops):
            self.findings.approximated(self.source, f"{self.name!r} uses an ideal motor in place of its 'pid'.")

    def connect(self) -> None:
        if self._single:
            self.subscribe("command", Float64, lambda message: self._command([message.data]))
            if self._servos and self._quantity != self.settings.interface_name:
                self.provide(self.topic("state"), JointControllerState, self._measure)
        else:
            topic = "command" if self.manager.ros_1 else "commands"
            self.subscribe(topic, Float64MultiArray, lambda message: self._command(message.data.tolist()))

    def activate(self) -> None:
        for name, gains in zip(self.settings.joints, self._gains, strict=True):
            if servo := self._servos.get(name):
                self._pass_on(name, servo.joint.position if self._quantity == "position" else 0.0, gains)

    def _measure(self) -> JointControllerState:
        (servo,), gains = self._servos.values(), self._gains[0] or Gains(p=0.0)
        joint, value = servo.joint, getattr(servo.joint, self._quantity)
        return JointControllerState(
            self.manager.header(),
            set_point=self.state,
            process_value=value,
            process_value_dot=joint.velocity if self._quantity == "position" else 0.0,
            error=self.state - value,
            time_step=self.sim.step_size,
            command=getattr(joint, self.settings.interface_name),
            p=gains.p,
            i=gains.i,
            d=gains.d,
            i_clamp=gains.integral_max,
            antiwindup=gains.anti_windup,
        )

    def _command(self, targets: Sequence[float]) -> None:
        names = self.settings.joints
        _require_count(self, names, targets)
        for name, target, gains in zip(names, targets, self._gains, strict=True):
            self._pass_on(name, target, gains)

    def _pass_on(self, name: str, target: float, gains: Gains | None) -> None:
        if servo := self._servos.get(name):
            axis = servo.joint.description.axes[0]
            reachable = min(max(target, axis.lower), axis.upper) if self._quantity == "position" else target
            servo.command(self._quantity, reachable, gains)
            self.state = reachable if self._single else None
        else:
            self.manager.write(f"{name}/{self._quantity}", target)


@dataclass(frozen=True, kw_only=True)
class MultiInterfaceSettings(ControllerSettings):
    joint: str = setting(doc="A joint, a GPIO, or what another controller's references begin with.")
    interface_names: tuple[str, ...] = setting(doc="Its command interfaces, in the order of a command's numbers.")


class MultiInterfaceController(Controller):
    """Takes `~/commands` for several interfaces of one joint, which follows a position first, and else a velocity."""

    Settings = MultiInterfaceSettings
    read_only = ("joint", "interface_names")
    settings: MultiInterfaceSettings

    def configure(self) -> None:
        super().configure()
        joint, names = self.settings.joint, self.settings.interface_names
        elsewhere = self.manager.hardware.is_elsewhere(joint)
        self._followed = names if elsewhere else [each for each in INTERFACES if each in names][:1]
        for name in names:
            if name in self._followed and not elsewhere:
                self.take(joint, name)
            else:
                self.take_interface(f"{joint}/{name}")

    def connect(self) -> None:
        self.subscribe("commands", Float64MultiArray, self._command)

    def activate(self) -> None:
        self.state = None

    def _command(self, message: Float64MultiArray) -> None:
        names = self.settings.interface_names
        _require_count(self, names, message.data.tolist())
        for name in self._followed:
            self.manager.write(f"{self.settings.joint}/{name}", float(message.data[names.index(name)]))


def _require_count(controller: Controller, names: Sequence[str], targets: Sequence[float]) -> None:
    """Fail the controller unless there is a target for each name."""
    if len(targets) != len(names):
        reason = f"it takes a number for each of {', '.join(names)}, and got {len(targets)}."
        controller.manager.fall_back(controller.name, reason)
        raise InputError(reason)
