"""The thruster plugin, which drives the propeller of a boat or a submarine."""

from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import rotate
from bandstand.messages import Bool, Float64
from bandstand.plugins.polling import polling_rate
from bandstand.plugins.publishers.battery import BatteryConsumer, LinearBattery
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.plugins.environment.thrust_kernels import Propeller

_BATTERY_RATE = 50.0


@dataclass(frozen=True, kw_only=True)
class ThrusterSettings:
    joint_name: str = setting(doc="The propeller's joint. The thrust is along its axis.")
    namespace: str = setting("{model}", doc="Its topics are beneath `/model/NAMESPACE/joint/JOINT`.")
    topic: str = setting("", doc="If given, it takes commands on `/NAMESPACE/TOPIC`, with its other topics beneath.")
    use_angvel_cmd: bool = setting(False, doc="Whether a command is the propeller's speed in rad/s, not a thrust.")
    min_thrust_cmd: float = setting(-1000.0, unit="N or rad/s", doc="The least command.")
    max_thrust_cmd: float = setting(1000.0, unit="N or rad/s", doc="The greatest command.")
    deadband: float = setting(0.0, unit="N", at_least=0, doc="A smaller thrust counts as none.")
    fluid_density: float = setting(1000.0, unit="kg/m³", above=0, doc="ρ, in the thrust ρ D⁴ K ω².")
    propeller_diameter: float = setting(0.02, unit="m", above=0, doc="D.")
    thrust_coefficient: float | None = setting(None, doc="K. A negative one turns the propeller the other way.")
    alpha_1: float = setting(1.0, doc="Without that, K = α₁ + α₂ (1 − w) speed / (ω D).")
    alpha_2: float = setting(0.0, doc="α₂.")
    wake_fraction: float = setting(0.2, doc="w.")
    velocity_control: bool = setting(False, doc="Whether the joint's motor sets the speed, in place of a torque.")
    p_gain: float = setting(0.1, unit="N m s/rad", at_least=0, doc="That torque, for each rad/s of error.")
    battery_name: str = setting("", doc="A battery of the model.")
    power_load: float = setting(0.0, unit="W", doc="What it draws from that.")
    extra_parameters: ClassVar[dict[str, Meaning]] = dict.fromkeys(
        ("i_gain", "d_gain"), NoEffect("gz-sim does not read it.")
    )


class Thruster(BatteryConsumer):
    """Pushes a propeller's link with the thrust that it is told, and turns it at the speed that gives that thrust."""

    Settings = ThrusterSettings  # type: ignore[assignment]
    spellings = (Spelling("gz-sim", "gz-sim-thruster-system", name="Thruster"),)
    settings: ThrusterSettings  # type: ignore[assignment]

    def setup(self) -> None:
        settings = self.settings
        self._joint = joint = self.model.joint(settings.joint_name)
        if not (joint.description.axes and joint.child):
            raise InputError(f"a thruster needs a joint with an axis, and {settings.joint_name!r} is {joint.type}.")
        if settings.max_thrust_cmd < settings.min_thrust_cmd:
            raise InputError("<max_thrust_cmd> must be at least <min_thrust_cmd>.")
        if settings.power_load and not settings.battery_name:
            self.findings.ignored(
                self.source, f"{self.name} has a <power_load>, and no <battery_name> to draw it from."
            )
        self._link = joint.child
        self._axis = rotate((self._link.pose.inverse() @ joint.pose).wxyz, joint.description.axes[0].direction)
        self.place = (self.model, "", settings.battery_name)

        if settings.topic:
            command = beneath = f"/{settings.namespace}/{settings.topic}"
        else:
            beneath = f"/model/{settings.namespace}/joint/{settings.joint_name}"
            command = f"{beneath}/{'cmd_vel' if settings.use_angvel_cmd else 'cmd_thrust'}"
        self.subscribe(command, Float64, self._on_command)
        self.subscribe(f"{beneath}/enable_deadband", Bool, self._on_deadband)
        self.provide(f"{beneath}/{'force' if settings.use_angvel_cmd else 'ang_vel'}", Float64, self._report, rate=None)
        if any("batteryplugin" in each.filename.lower() for each in self.model.description.plugins):
            self.every(polling_rate(self, _BATTERY_RATE), self._check_batteries)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.thrust_kernels import Propeller, propel, spin_for

        settings, diameter = self.settings, self.settings.propeller_diameter
        if settings.battery_name:
            super().start()
        given, size = settings.thrust_coefficient, settings.fluid_density * diameter**4
        first = 1.0 if given is None else given
        # gz-sim bounds the torque by the speeds of the extreme commands, as plain numbers.
        least, most = sorted(
            spin_for(each, size * first) for each in (settings.min_thrust_cmd, settings.max_thrust_cmd)
        )
        inertia = float(np.array(self._axis) @ self._link.description.inertial.tensor @ self._axis)
        propeller = Propeller(
            axis=self._axis,
            density_diameter=size,
            coefficient_at_rest=settings.alpha_1 if given is None else given,
            advance=settings.alpha_2 * (1 - settings.wake_fraction) / diameter if given is None else 0.0,
            gain=min(settings.p_gain, inertia / self.sim.step_size),  # any more overshoots within one step
            least_torque=least,
            most_torque=most,
            deadband=settings.deadband,
            coefficient=first,
        )
        joints = [self._joint] if settings.velocity_control else []
        for joint in joints:
            joint.command(velocity=0.0)
        self.set_effect("thrust", propel, links=[self._link], joints=joints, values=packed(propeller))

    def _propeller(self) -> "Propeller":
        from bandstand.physics.effect_records import read
        from bandstand.plugins.environment.thrust_kernels import Propeller

        return read(Propeller, self.effect_values("thrust"))

    def _change(self, **changes: Any) -> None:
        from bandstand.physics.effect_records import packed

        self.effect_values("thrust")[:] = packed(self._propeller()._replace(**changes))

    def _on_command(self, message: Float64) -> None:
        from bandstand.plugins.environment.thrust_kernels import spin_for

        settings, propeller = self.settings, self._propeller()
        command = min(
            max(0.0 if isnan(message.data) else message.data, settings.min_thrust_cmd), settings.max_thrust_cmd
        )
        constant = propeller.density_diameter * propeller.coefficient
        if settings.use_angvel_cmd:
            self._change(thrust=constant * command * abs(command), spin=command)
        else:
            self._change(thrust=command, spin=spin_for(command, constant))

    def _on_deadband(self, message: Bool) -> None:
        self._change(deadband=self.settings.deadband if message.data else 0.0)

    def _check_batteries(self) -> None:
        batteries = (each for each in self.sim.plugins.values() if isinstance(each, LinearBattery))
        self._change(powered=all(each.state.charge > 0 for each in batteries if each.model.name == self.model.name))

    def _report(self) -> Float64:
        from bandstand.plugins.environment.thrust_kernels import is_running

        settings, propeller = self.settings, self._propeller()
        if settings.use_angvel_cmd or settings.velocity_control:
            value = propeller.thrust if settings.use_angvel_cmd else propeller.spin
            return Float64(value if is_running(propeller) else 0.0)
        return Float64(float(self._link.angular_velocity @ rotate(self._link.pose.wxyz, self._axis)))
