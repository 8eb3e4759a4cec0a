"""The mimic-joint plugins that grippers bring to Gazebo Classic."""

from dataclasses import dataclass, replace
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.plugins.amending import requested_settings
from bandstand.scene.model import Mimic, ModelDescription
from bandstand.support.errors import Findings, InputError, Source, suggest


@dataclass(frozen=True, kw_only=True)
class MimicSettings:
    joint: str = setting(doc="The joint that leads.")
    follower: str = setting(doc="The joint that follows it.")
    multiplier: float = setting(1.0, doc="Times the leader's position.")
    offset: float = setting(0.0, doc="Added to that.")


_PARAMETERS: dict[str, Meaning] = {
    **same("joint", "multiplier", "offset"),
    "mimicJoint": "follower",
    "sensitiveness": NoEffect("It follows without a dead band.", only=("0", "0.0", "0.00")),
    "maxEffort": NoEffect("The leader's motor drives both, within its own limit."),
    "hasPID": NoEffect("The joints are geared together, so there is no loop to close."),
}
_LIBRARIES = ("roboticsgroup_gazebo_", "roboticsgroup_upatras_gazebo_", "gazebo_", "")


class MimicJoint(Plugin):
    """Gears one joint to another, as ``<mimic>`` does. Where the joint has a ``<mimic>`` too, that holds."""

    Settings = MimicSettings
    spellings = tuple(Spelling("ROS 1", f"lib{each}mimic_joint_plugin.so", _PARAMETERS) for each in _LIBRARIES)

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        for request, settings in requested_settings(cls, model):
            owner = f"plugin {request.name!r}"
            mimic = Mimic(joint=settings.joint, multiplier=settings.multiplier, offset=settings.offset)
            given = {joint.name: joint.axes[0].mimic for joint in model.joints if joint.axes}
            own, reverse = given.get(settings.follower), given.get(settings.joint)
            if fixed := {settings.joint, settings.follower} & {each.name for each in model.joints if not each.axes}:
                findings.ignored(request.source, f"{owner} has no effect: joint {min(fixed)!r} has no axis to move.")
            elif not (own or (reverse and reverse.joint == settings.follower)):
                model = with_axis(model, settings.follower, request.source, mimic=mimic)
            elif own != mimic:
                findings.ignored(request.source, f"{owner} disagrees with the <mimic> of its joints, which holds.")
        return model


def with_axis(model: ModelDescription, name: str, source: Source, **changes: Any) -> ModelDescription:
    """Return a model in which one joint's axis is changed."""
    movable = [joint.name for joint in model.joints if joint.axes]
    for needed in (name, changes["mimic"].joint if changes.get("mimic") else name):
        if needed not in movable:
            raise InputError(
                f"model {model.name!r} has no movable joint {needed!r}. {suggest(needed, movable)}", source
            )
    joints = (
        replace(joint, axes=(replace(joint.axes[0], **changes), *joint.axes[1:])) if joint.name == name else joint
        for joint in model.joints
    )
    return replace(model, joints=tuple(joints))
