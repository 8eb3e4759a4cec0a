"""Classic's breakable joint, which parts for good when its force-torque sensor reads too great a force."""

from dataclasses import dataclass, replace
from math import hypot
from typing import Any

from bandstand.core.overrides import Key
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.inertia import Inertial
from bandstand.plugins.amending import link_in
from bandstand.scene.dialect import library_name
from bandstand.scene.model import WORLD, JointDescription, LinkDescription, ModelDescription
from bandstand.sensors.force_torque import ForceTorque
from bandstand.support.errors import Findings

_LIBRARY = "libBreakableJointPlugin.so"
_STUMP_SHARE = 1e-6
"""A stump's mass, as a share of that of the link which it replaces."""


@dataclass(frozen=True, kw_only=True)
class BreakableJointSettings:
    breaking_force: float = setting(1.0, tag="breaking_force_N", unit="N", at_least=0, doc="The most that it bears.")


class BreakableJoint(Plugin):
    """Frees a joint's child once the force-torque sensor that holds this samples a greater force. A reset mends it.

    A joint with an axis then turns the light link `JOINT_stump`, with no effort, so that its controller runs on.
    """

    Settings = BreakableJointSettings
    spellings = (Spelling("Classic", _LIBRARY),)
    settings: BreakableJointSettings
    rate: float | None = None
    """That of its sensor, in Hz, or None if it does not run."""

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        """Add the stumps, each fixed to its joint's parent. No link can be added for one trial alone."""
        for joint in model.joints:
            libraries = {library_name(each.filename) for sensor in joint.sensors for each in sensor.plugins}
            name, moves = f"{joint.name}_stump", joint.axes and joint.type not in ("ball", "gearbox")
            wanted = library_name(_LIBRARY) in libraries and moves and joint.child != WORLD
            if wanted and all(link.name != name for link in model.links):
                child = link_in(model, joint.child)
                mass = _STUMP_SHARE * (child.inertial.mass or 1.0)
                light = Inertial(mass=mass, moments=(mass / 10,) * 3)
                stump = LinkDescription(name=name, source=joint.source, pose=child.pose, inertial=light, gravity=False)
                seat = JointDescription(
                    name=f"{name}_seat", source=joint.source, type="fixed", parent=joint.parent, child=name
                )
                model = replace(model, links=(*model.links, stump), joints=(*model.joints, seat))
        return model

    def setup(self) -> None:
        sensor = self.sim.plugins.get(self.host)
        if not (isinstance(sensor, ForceTorque) and (joint := sensor.frame.joint)):
            message = f"{self.name} does not run: it belongs inside a force_torque <sensor> of a <joint>."
            self.findings.ignored(self.source, message)
            return
        self._joint, self.rate = joint, sensor.settings.update_rate or 0.0
        self.every(self.rate, self._sample)

    def _sample(self) -> None:
        """Break this joint if need be, and with it all that give way now, since the engine is rebuilt each time."""
        if self.parting():
            others = (each for each in self.sim.plugins.values() if isinstance(each, BreakableJoint))
            due = (each for each in others if each.rate == self.rate)
            self.sim.runtime.overrides.apply({key: value for each in due for key, value in each.parting().items()})

    def parting(self) -> dict[Key, Any]:
        """Return the changes that break the joint, or none if it holds or has broken."""
        joint, runtime = self._joint, self.sim.runtime
        force = runtime.engine.joint_wrench(runtime.layout.joint_index[joint.name]).force
        if hypot(*force) <= self.settings.breaking_force:
            return {}
        described, seat = joint.description, f"{joint.name}_stump_seat"
        if described.type == "floating" or described.child == f"{described.name}_stump":
            return {}
        if seat not in runtime.layout.joint_index:
            return {Key("joint", joint.name, "type"): "floating", Key("joint", joint.name, "axes"): ()}
        idle = (replace(axis, effort=0.0, spring_stiffness=0.0, damping=1.0, mimic=None) for axis in described.axes)
        return {
            Key("joint", joint.name, "child"): f"{described.name}_stump",
            Key("joint", joint.name, "axes"): tuple(idle),
            Key("joint", seat, "type"): "floating",
        }
