"""Classic's variable gearbox, whose ratio depends on where its input is."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector
from bandstand.plugins.amending import requested_settings, with_joint_changed
from bandstand.scene.model import JointDescription, ModelDescription
from bandstand.support.errors import Findings, InputError, Source


@dataclass(frozen=True, kw_only=True)
class VariableGearboxSettings:
    gearbox_joint_name: str = setting(doc="A joint of the type `gearbox`. Its parent is the input.")
    x_y_dydx: tuple[Vector, ...] = setting(
        doc="An angle of the input, the output's angle there, and the slope. It may repeat, by rising input."
    )


class VariableGearbox(Plugin):
    """Has a gearbox's output follow a cubic Hermite spline of its input, which goes straight on at both ends."""

    Settings = VariableGearboxSettings
    spellings = (Spelling("Classic", "libVariableGearboxPlugin.so"),)

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        for request, settings in requested_settings(cls, model):
            change = partial(_curved, settings.x_y_dydx, request.source)
            model = with_joint_changed(model, settings.gearbox_joint_name, change, request.source)
        return model


def _curved(knots: tuple[Vector, ...], source: Source, joint: JointDescription) -> JointDescription:
    if joint.type != "gearbox":
        raise InputError(f"joint {joint.name!r} is {joint.type}. <gearbox_joint_name> must name a gearbox.", source)
    for (before, _, _), (after, _, _) in pairwise(knots):
        if after <= before:
            raise InputError(f"the inputs of <x_y_dydx> must rise, and {after:g} comes after {before:g}.", source)
    return replace(joint, gearbox_curve=knots)
