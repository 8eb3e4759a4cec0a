"""Classic's actuator plugin, which bounds what joints can be driven with by a model of each one's motor."""

from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.plugins.amending import requested_settings, with_joint_changed
from bandstand.scene.model import JointDescription, ModelDescription
from bandstand.support.errors import Findings, InputError, Source

_NEEDS = {"electric_motor": ("power", "max_velocity", "max_torque"), "velocity_limiter": ("max_torque",), "null": ()}


@dataclass(frozen=True, kw_only=True)
class MotorModel:
    """An ``<actuator>`` element."""

    name: str = setting("", doc="It only labels the element.")
    joint: str = setting(doc="The joint that it drives.")
    index: int = setting(0, at_least=0, doc="Which of the joint's axes, counted from 0.")
    type: Literal["electric_motor", "velocity_limiter", "null"] = setting("null", doc="`null` gives no effort at all.")
    power: float | None = setting(
        None, unit="W", at_least=0, doc="An electric motor gives at most this over its speed."
    )
    max_velocity: float | None = setting(None, unit="rad/s", above=0, doc="Above it, that bound falls no further.")
    max_torque: float | None = setting(None, unit="N m", at_least=0, doc="Replaces the joint's own limit on effort.")


@dataclass(frozen=True, kw_only=True)
class ActuatorsSettings:
    actuator: tuple[MotorModel, ...] = setting(doc="It may repeat.")


class Actuators(Plugin):
    """Bounds the effort of any command to a joint by its motor's torque and power.

    The bounds hold both ways. Classic has none while a joint runs backwards.
    """

    Settings = ActuatorsSettings
    spellings = (Spelling("Classic", "libActuatorPlugin.so"),)

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        for request, settings in requested_settings(cls, model):
            for motor in settings.actuator:
                owner = f"the actuator of joint {motor.joint!r}"
                if lacking := [f"<{tag}>" for tag in _NEEDS[motor.type] if getattr(motor, tag) is None]:
                    findings.ignored(request.source, f"{owner} has no effect. Give it {' and '.join(lacking)}.")
                    continue
                if motor.type == "velocity_limiter":
                    why = "Classic's never lets an effort grow again, so its joint sticks"
                    findings.approximated(request.source, f"{owner} gives up to <max_torque> at any speed. {why}.")
                model = with_joint_changed(model, motor.joint, partial(_driven, motor, request.source), request.source)
        return model


def _driven(motor: MotorModel, source: Source, joint: JointDescription) -> JointDescription:
    if motor.index >= len(joint.axes):
        raise InputError(f"joint {joint.name!r} is {joint.type}, and has no axis {motor.index} to drive.", source)
    axes, electric = list(joint.axes), motor.type == "electric_motor"
    axes[motor.index] = replace(
        axes[motor.index],
        effort=0.0 if motor.type == "null" else motor.max_torque or 0.0,
        power=motor.power or 0.0 if electric else inf,
        power_speed=motor.max_velocity or inf,
    )
    return replace(joint, axes=tuple(axes))
