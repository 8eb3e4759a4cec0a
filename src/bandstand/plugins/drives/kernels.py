"""Kernels for the drives that push a base or follow a car's pedals, which are imported only when a world needs one."""

from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, read
from bandstand.physics.effects import AXIS_POSITION, AXIS_TARGET, AXIS_VELOCITY, FORCE, TORQUE
from bandstand.physics.vectors import conjugate, cross, dot, plus, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class VelocityPush(NamedTuple):
    """Proportional loops on a link's velocity: forwards and sideways in its own axes, and about the vertical."""

    target: Vector
    gains: Vector
    centre: Vector
    """Where the force acts, in the link's frame."""
    until: float
    """The time after which the target is zero."""


class PedalReturn(NamedTuple):
    """The force and the torque that push a pedal back, in its own axes."""

    force: Vector
    torque: Vector


class PedalCar(NamedTuple):
    """A car whose axes are the gas, the brake, the steering wheel, two front pivots and four wheels, front ones first.

    Its links are the chassis, and then each pedal and what it is mounted on.
    """

    travel: float
    """Of both pedals."""
    steering_ratio: float
    front_torque: float
    rear_torque: float
    lift: float
    """The upward force for each m²/s² of speed squared."""
    centre: Vector
    """The chassis's centre of mass."""
    gas: PedalReturn
    brake: PedalReturn


@lean_kernel
def push_to_velocity(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply the wrench of a `VelocityPush`."""
    push, link = read(VelocityPush, values), read(LinkState, states[0])
    target = push.target if time < push.until - step / 2 else _ZERO
    forward, sideways, _ = rotated(conjugate(link.orientation), link.linear_velocity)
    own = (push.gains[0] * (target[0] - forward), push.gains[1] * (target[1] - sideways), 0.0)
    force, torque = rotated(link.orientation, own), (0.0, 0.0, push.gains[2] * (target[2] - link.angular_velocity[2]))
    store(wrenches[0], FORCE, force)
    store(wrenches[0], TORQUE, plus(torque, cross(rotated(link.orientation, push.centre), force), 1.0))


@lean_kernel
def follow_pedals(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Steer and drive a `PedalCar`. Unless the gas is further down than the brake, no wheel gains speed.

    ODE counts both axes of a revolute2 from the child to the parent, so both commands have the opposite sign here.
    """
    car, chassis = read(PedalCar, values), read(LinkState, states[0])
    gas, brake = axes[0, AXIS_POSITION] / car.travel, axes[1, AXIS_POSITION] / car.travel
    axes[3, AXIS_TARGET] = axes[4, AXIS_TARGET] = -axes[2, AXIS_POSITION] / car.steering_ratio
    for row in range(5, 9):
        torque = -(gas + brake) * (car.front_torque if row < 7 else car.rear_torque)
        axes[row, AXIS_TARGET] = 0.0 if gas <= brake and torque * axes[row, AXIS_VELOCITY] > 0 else torque
    lift = (0.0, 0.0, car.lift * dot(chassis.linear_velocity, chassis.linear_velocity))
    store(wrenches[0], FORCE, lift)
    store(wrenches[0], TORQUE, cross(rotated(chassis.orientation, car.centre), lift))
    _push_back(car.gas, states, wrenches, 1)
    _push_back(car.brake, states, wrenches, 3)


@inlined
def _push_back(push: PedalReturn, states: Array, wrenches: Array, row: int) -> None:
    pedal = read(LinkState, states[row])
    force, torque = rotated(pedal.orientation, push.force), rotated(pedal.orientation, push.torque)
    store(wrenches[row], FORCE, force)
    store(wrenches[row], TORQUE, torque)
    arm = plus(pedal.position, vector_at(states[row + 1], 0), -1.0)
    store(wrenches[row + 1], FORCE, plus(_ZERO, force, -1.0))
    store(wrenches[row + 1], TORQUE, plus(cross(force, arm), torque, -1.0))
