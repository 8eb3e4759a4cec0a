"""Kernels for propellers, bladders and gas jets, which are imported only when a world needs one."""

from math import sqrt
from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.actuator_kernels import clamp
from bandstand.physics.effect_records import LinkState, index_of, read
from bandstand.physics.effects import AXIS_TARGET, FORCE, TORQUE
from bandstand.physics.vectors import cross, dot, plus, rotated, store
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_CLOSE_ENOUGH = 0.1
"""The error in rad/s within which, as in gz-sim, a propeller gets no torque."""


class Propeller(NamedTuple):
    """A propeller whose thrust is ρ D⁴ K ω |ω|, where K = coefficient_at_rest + advance × speed / ω."""

    axis: Vector
    """In its link's frame."""
    density_diameter: float
    """ρ D⁴, in kg m."""
    coefficient_at_rest: float
    advance: float
    gain: float
    least_torque: float
    most_torque: float
    deadband: float
    coefficient: float
    powered: float = True
    thrust: float = 0.0
    spin: float = 0.0
    """The ω that gives that thrust."""


class Bladder(NamedTuple):
    """A buoyancy engine. Volumes are in m³."""

    gravity: Vector
    density: float
    surface: float
    neutral_volume: float
    rate: float
    volume: float
    goal: float


class GasJet(NamedTuple):
    """A thruster that is fully on for the first part of each cycle. Times are in seconds."""

    thrust: float
    centre_of_mass: Vector
    period: float
    commanded: float = False
    pulse: float = 0.0
    cycle_start: float = 0.0
    elapsed: float = 0.0


_COEFFICIENT, _SPIN = index_of(Propeller, "coefficient"), index_of(Propeller, "spin")
_VOLUME = index_of(Bladder, "volume")
_CYCLE_START, _ELAPSED = index_of(GasJet, "cycle_start"), index_of(GasJet, "elapsed")


@lean_kernel
def propel(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply a `Propeller`'s thrust at its link's origin, and turn it by its joint if it has one, or by a torque."""
    propeller, link = read(Propeller, values), read(LinkState, states[0])
    coefficient = propeller.coefficient
    if propeller.spin:
        speed = sqrt(dot(link.linear_velocity, link.linear_velocity))
        coefficient = propeller.coefficient_at_rest + propeller.advance * speed / propeller.spin
    spin = spin_for(propeller.thrust, propeller.density_diameter * coefficient)
    values[_COEFFICIENT], values[_SPIN] = coefficient, spin

    running = is_running(propeller)
    axis, spin = rotated(link.orientation, propeller.axis), spin if running else 0.0
    store(wrenches[0], FORCE, plus(_ZERO, axis, propeller.thrust if running else 0.0))
    error = spin - dot(link.angular_velocity, axis)
    if len(axes):
        axes[0, AXIS_TARGET] = spin
    elif propeller.powered and abs(error) > _CLOSE_ENOUGH:
        torque = clamp(propeller.gain * error, propeller.least_torque, propeller.most_torque)
        store(wrenches[0], TORQUE, plus(_ZERO, axis, torque))


@inlined
def is_running(propeller: Propeller) -> bool:
    """Tell whether a propeller has power, and a command outside its deadband."""
    return propeller.powered != 0 and abs(propeller.thrust) >= propeller.deadband


@inlined
def spin_for(thrust: float, constant: float) -> float:
    """Solve thrust = constant × ω |ω|."""
    squared = thrust / constant if constant else 0.0
    return sqrt(squared) if squared >= 0 else -sqrt(-squared)


@lean_kernel
def inflate(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Pump a `Bladder` towards its goal, and apply its lift less that of its neutral volume, at the link's origin."""
    bladder, link = read(Bladder, values), read(LinkState, states[0])
    volume = clamp(bladder.goal, bladder.volume - bladder.rate * step, bladder.volume + bladder.rate * step)
    values[_VOLUME] = volume
    displaced = volume if link.position[2] < bladder.surface else 0.0
    store(wrenches[0], FORCE, plus(_ZERO, bladder.gravity, bladder.density * (bladder.neutral_volume - displaced)))


@lean_kernel
def pulse(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Fire a `GasJet` along its link's z. As in gz-sim, a cycle and a pulse each include the steps at both ends."""
    jet, link = read(GasJet, values), read(LinkState, states[0])
    if not jet.commanded:
        return
    now = round((time + step) * 1e9) / 1e9
    start = now if jet.elapsed >= jet.period else jet.cycle_start
    values[_CYCLE_START], values[_ELAPSED] = start, now - start
    if jet.pulse >= 1e-9 and now - start <= jet.pulse:
        force = (0.0, 0.0, jet.thrust)
        store(wrenches[0], FORCE, rotated(link.orientation, force))
        store(wrenches[0], TORQUE, rotated(link.orientation, cross(jet.centre_of_mass, force)))
