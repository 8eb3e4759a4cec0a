"""The parameters of a joint's dynamics, its actuator and its motor."""

from dataclasses import replace
from functools import partial
from math import isnan, nan
from typing import Any

from bandstand.core.overrides import Key
from bandstand.loading.parameters.base import Draft, Lookup, Quantity
from bandstand.physics.commands import Actuator, DcMotor
from bandstand.physics.editing import check_axis
from bandstand.scene.model import Axis
from bandstand.support.errors import InputError

_AXIS = {
    "damping": ("damping", "N m s/rad", "N s/m"),
    "friction": ("friction", "N m", "N"),
    "spring_stiffness": ("spring_stiffness", "N m/rad", "N/m"),
    "spring_reference": ("spring_reference", "rad", "m"),
    "lower": ("lower", "rad", "m"),
    "upper": ("upper", "rad", "m"),
    "max_effort": ("effort", "N m", "N"),
    "max_velocity": ("velocity", "rad/s", "m/s"),
}
"""The field of each, and its unit on a hinge and on a slide."""
_ACTUATOR = {
    "armature": ("armature", "kg m²", "kg"),
    "motor_gain": ("gain", "", ""),
    "delay": ("delay", "s", "s"),
    "dead_band": ("dead_band", "", ""),
    "backlash": ("backlash", "rad", "m"),
}
_MOTOR = {
    "resistance": "Ω",
    "torque_constant": "N m/A",
    "supply_voltage": "V",
    "inductance": "H",
    "gear_ratio": "",
    "rotor_inertia": "kg m²",
}
_NEW_MOTOR = DcMotor(resistance=nan, torque_constant=nan, supply_voltage=1e6)


def of_axis(joint: str, number: int, *, slides: bool, driven: bool) -> dict[str, Quantity]:
    """Return the quantities of axis `number` of a joint. Their units are linear if it `slides`, and else angular."""
    axes, actuator = Key("joint", joint, "axes"), Key("actuator", joint, number)

    def of_description(field: str, *units: str) -> Quantity:
        def write(draft: Draft, value: float, _: object) -> None:
            old = draft(axes)
            draft.changes[axes] = (*old[:number], replace(old[number], **{field: value}), *old[number + 1 :])
            draft.checks[axes] = partial(_checked_axes, joint)

        return Quantity(read=lambda get: getattr(get(axes)[number], field), write=write, unit=units[slides])

    def of_actuator(field: str, *units: str) -> Quantity:
        def write(draft: Draft, value: float, _: object) -> None:
            draft.changes[actuator] = replace(draft(actuator), **{field: value})

        return Quantity(read=lambda get: getattr(get(actuator), field), write=write, unit=units[slides])

    def of_motor(field: str, unit: str) -> Quantity:
        def read(get: Lookup) -> Any:
            return getattr(get(actuator).motor, field, None)

        def write(draft: Draft, value: float, _: object) -> None:
            old = draft(actuator)
            draft.changes[actuator] = replace(old, motor=replace(old.motor or _NEW_MOTOR, **{field: value}))
            draft.checks[actuator] = partial(_checked_motor, joint)

        return Quantity(read=read, write=write, unit=unit)

    quantities = {name: of_description(*facts) for name, facts in _AXIS.items()}
    if driven:
        quantities |= {name: of_actuator(*facts) for name, facts in _ACTUATOR.items()}
        quantities |= {name: of_motor(name, unit) for name, unit in _MOTOR.items()}
    return quantities


def _checked_axes(joint: str, axes: tuple[Axis, ...]) -> None:
    for axis in axes:
        check_axis(axis, f"joint {joint!r}")


def _checked_motor(joint: str, actuator: Actuator) -> None:
    if actuator.motor and isnan(actuator.motor.resistance + actuator.motor.torque_constant):
        raise InputError(
            f"joint {joint!r} has no DC motor. To fit one, set its resistance and torque_constant together."
        )
