"""The plugin that applies an effort from a topic to a joint."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Float64
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class JointForceSettings:
    joint_name: str = setting(doc="The joint. It takes a `Float64` on `/model/MODEL/joint/JOINT/cmd_force`.")


class ApplyJointForce(Plugin):
    """Applies the last torque or force that it was sent to a joint."""

    Settings = JointForceSettings
    spellings = (Spelling("gz-sim", "gz-sim-apply-joint-force-system", name="ApplyJointForce"),)
    settings: JointForceSettings

    def setup(self) -> None:
        name = self.settings.joint_name
        joint = self.model.joint(name)
        if joint.type in ("fixed", "floating"):
            raise InputError(f"joint {name!r} is {joint.type}, so it has no axis to push along.")
        topic = f"/model/{{model}}/joint/{name}/cmd_force"
        self.subscribe(topic, Float64, lambda message: joint.command(effort=message.data))
