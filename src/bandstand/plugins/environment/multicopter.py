"""The multicopter velocity controller, which turns a twist into the speeds of a model's rotors."""

from contextlib import suppress
from dataclasses import dataclass
from math import inf

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.inertia import combine
from bandstand.geometry.pose import Array, Vector, rotate
from bandstand.messages import Bool, Twist
from bandstand.plugins.environment.rotor import MulticopterMotor
from bandstand.plugins.environment.wind import InWind
from bandstand.support.arguments import vector
from bandstand.support.errors import InputError

_ZERO = (0.0, 0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class RotorPlace:
    """A ``<rotor>`` element. The first is that of the motor with the number 0."""

    joint: str = setting(tag="jointName", doc="The joint that turns it.")
    thrust: float = setting(tag="forceConstant", unit="N s²", doc="Its thrust is this times ω².")
    moment: float = setting(tag="momentConstant", unit="m", doc="Its torque is this times the thrust.")
    direction: int = setting(at_least=-1, at_most=1, doc="1 for anticlockwise, and −1 for clockwise.")


@dataclass(frozen=True, kw_only=True)
class MulticopterSettings:
    namespace: str = setting("", tag="robotNamespace", doc="What its topics go beneath. By default, the model's name.")
    command: str = setting("cmd_vel", tag="commandSubTopic", doc="Where it takes a `Twist`, in the link's axes.")
    enable: str = setting("enable", tag="enableSubTopic", doc="Where it takes a `Bool`. False stops the rotors.")
    link: str = setting(tag="comLinkName", doc="The link whose origin is the vehicle's centre of mass.")
    velocity_gain: Vector = setting(tag="velocityGain", unit="N s/m", doc="Along the world's axes.")
    attitude_gain: Vector = setting(tag="attitudeGain", unit="N m/rad", doc="For roll, pitch and yaw.")
    rate_gain: Vector = setting(tag="angularRateGain", unit="N m s/rad", doc="For their rates.")
    max_acceleration: Vector | None = setting(
        None, tag="maximumLinearAcceleration", unit="m/s²", at_least=0, doc="Along the world's axes."
    )
    max_velocity: Vector | None = setting(None, tag="maximumLinearVelocity", unit="m/s", doc="Bounds a command.")
    max_spin: Vector | None = setting(None, tag="maximumAngularVelocity", unit="rad/s", doc="Bounds a command.")
    linear_bias: Vector = setting(_ZERO, tag="linearVelocityNoiseMean", unit="m/s", doc="Where there is a deviation.")
    linear_noise: Vector = setting(
        _ZERO, tag="linearVelocityNoiseStdDev", unit="m/s", at_least=0, doc="On the velocity that it sees."
    )
    angular_bias: Vector = setting(
        _ZERO, tag="angularVelocityNoiseMean", unit="rad/s", doc="Where there is a deviation."
    )
    angular_noise: Vector = setting(
        _ZERO, tag="angularVelocityNoiseStdDev", unit="rad/s", at_least=0, doc="On the spin that it sees."
    )
    rotors: tuple[RotorPlace, ...] = setting(tag="rotorConfiguration/rotor", doc="One for each rotor, in order.")


@dataclass(slots=True)
class FlightOrders:
    """What a snapshot keeps of the controller."""

    enabled: bool = True
    command: tuple[Vector, float] | None = None
    """The velocity and the yaw rate."""


class MulticopterVelocityControl(InWind):
    """Flies a multicopter at a velocity and a yaw rate, through the model's rotor plugins."""

    Settings = MulticopterSettings
    spellings = (Spelling("gz-sim", "gz-sim-multicopter-control-system", name="MulticopterVelocityControl"),)
    settings: MulticopterSettings
    state: FlightOrders

    def setup(self) -> None:
        settings, self.state = self.settings, FlightOrders()
        self._body = self.model.link(settings.link)
        # As in gz-sim, the links' inertias are summed without their poses. Only the ratios of the terms matter.
        self._inertial = combine(link.description.inertial for link in self.model.links.values())
        self._gravity = self.world.gravity
        allocation = np.column_stack([self._allocation(rotor) for rotor in settings.rotors])
        if np.linalg.matrix_rank(allocation, rtol=1e-9) < 4:
            raise InputError(
                "the rotors of <rotorConfiguration> cannot set roll, pitch, yaw and thrust apart. "
                "It takes four or more, not in one line, and turning in both directions."
            )
        self._mixer = np.linalg.pinv(allocation)
        prefix = "" if settings.namespace else "/{model}/"
        self.subscribe(prefix + settings.command.strip("/"), Twist, self._on_twist)
        self.subscribe(prefix + settings.enable.strip("/"), Bool, self._on_enable)

    def _allocation(self, rotor: RotorPlace) -> Array:
        """Return the torques and the thrust that a rotor gives for each unit of its squared speed."""
        joint = self.model.joint(rotor.joint)
        if not joint.description.axes:
            raise InputError(f"a rotor needs a joint that turns, and {rotor.joint!r} is {joint.type}.")
        body_from_joint = self._body.pose.inverse() @ joint.pose
        x, y, _ = body_from_joint.xyz
        upward = rotate(body_from_joint.wxyz, joint.description.axes[0].direction)[2]
        thrust = rotor.thrust * upward
        return np.array([y * thrust, -x * thrust, -rotor.direction * rotor.moment * thrust, thrust])

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.multicopter_kernels import (
            Autopilot,
            FlightSetpoint,
            MixedRotor,
            VelocityNoise,
            fly,
        )

        settings, mass, inertia = self.settings, self._inertial.mass, self._inertial.tensor
        linear_noise, angular_noise = (
            VelocityNoise(tuple(np.where(deviation, mean, 0.0)), deviation)
            for mean, deviation in (
                (settings.linear_bias, settings.linear_noise),
                (settings.angular_bias, settings.angular_noise),
            )
        )
        pilot = Autopilot(
            setpoint=FlightSetpoint(),
            gravity=self._gravity,
            velocity_gain=tuple(np.divide(settings.velocity_gain, mass)),
            attitude_gain=tuple(np.linalg.solve(inertia, settings.attitude_gain)),
            rate_gain=tuple(np.linalg.solve(inertia, settings.rate_gain)),
            max_acceleration=settings.max_acceleration or (inf, inf, inf),
            noise_key=float(self.random().integers(2**52)),
            linear_noise=linear_noise,
            angular_noise=angular_noise,
        )
        self._motors = self._own_motors()
        links, rotors = [self._body], []
        for motor in self._motors:
            motor.hand_over(self.name)
            links += [motor.link, motor.joint.parent or self._body]
            row = self._mixer[motor.settings.number]
            rotors.append(MixedRotor(motor.rotor(), tuple(row[:3] @ inertia), row[3] * mass, motor.settings.max_speed))
        joints = [motor.joint for motor in self._motors]
        self.set_effect("air", fly, links=links, joints=joints, values=packed(pilot, rotors))

    def _own_motors(self) -> list[MulticopterMotor]:
        every = (each for each in self.sim.plugins.values() if isinstance(each, MulticopterMotor))
        motors, count = [each for each in every if each.model.name == self.model.name], len(self.settings.rotors)
        if missing := sorted(set(range(count)) - {motor.settings.number for motor in motors}):
            message = f"{self.name} has {count} rotors, and no gz-sim-multicopter-motor-model-system has the numbers"
            self.findings.ignored(self.source, f"{message} {missing}. Those rotors do not turn.")
        return [motor for motor in motors if motor.settings.number < count]

    def wind_changed(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.multicopter_kernels import AUTOPILOT, MIXED_ROTOR

        wind = packed(self.wind_model())
        with suppress(InputError):  # it has yet to start
            self.effect_values("air")[AUTOPILOT:].reshape(-1, MIXED_ROTOR)[:, : len(wind)] = wind

    def _on_twist(self, twist: Twist) -> None:
        velocity = _within(vector(twist.linear.xyz, "a twist's linear part"), self.settings.max_velocity)
        spin = _within(vector(twist.angular.xyz, "a twist's angular part"), self.settings.max_spin)
        self.state.command = (velocity, spin[2])
        self._give_orders()

    def _on_enable(self, message: Bool) -> None:
        if self.state.enabled and not message.data:
            self.state.command = None
        self.state.enabled = message.data
        self._give_orders()

    def _give_orders(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.multicopter_kernels import SETPOINT, FlightSetpoint

        command = self.state.command
        values = packed(FlightSetpoint(True, *command) if self.state.enabled and command else FlightSetpoint())
        self.effect_values("air")[SETPOINT : SETPOINT + len(values)] = values


def _within(velocity: Vector, most: Vector | None) -> Vector:
    return velocity if most is None else tuple(np.clip(velocity, -np.abs(most), np.abs(most)).tolist())
