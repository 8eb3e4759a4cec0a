"""Gravity compensation, by which a model's joints bear the weight of its links."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import rotate


@dataclass(frozen=True, kw_only=True)
class GravityCompensationSettings:
    uri: str = setting("", doc="Gazebo takes the masses from this model. Here they are the model's own.")


class GravityCompensation(Plugin):
    """Adds to each hinge and slide of a model the effort that holds the links beyond it against gravity."""

    Settings = GravityCompensationSettings
    spellings = (Spelling("Classic", "libGravityCompensationPlugin.so"),)
    settings: GravityCompensationSettings

    def setup(self) -> None:
        if uri := self.settings.uri:
            message = f"{self.name} balances the model's own masses, and does not read those of {uri}."
            self.findings.approximated(self.source, message, impact="minor")
        for joint in self.model.joints.values():
            if joint.type not in ("fixed", "floating", "revolute", "continuous", "prismatic"):
                self.findings.ignored(self.source, f"{self.name} leaves out the {joint.type} joint {joint.name!r}.")

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.joints.gravity_kernels import Support, Weight, bear_weight

        links, gravity = list(self.model.links.values()), np.array(self.sim.gravity)
        parts = (link.description for link in links)
        weights = ((gravity * each.gravity * each.inertial.mass, each.inertial.center) for each in parts)
        values = packed(*(Weight(tuple(force), centre) for force, centre in weights))
        for joint in self.model.joints.values():
            if joint.type in ("revolute", "continuous", "prismatic") and (child := joint.child) and child in links:
                frame, axis, borne = joint.description.pose, joint.description.axes[0], self._beyond(child)
                rows = links.index(child), links.index(joint.parent) if joint.parent in links else -1
                along = rotate(frame.wxyz, axis.direction)
                support = Support(*rows, frame.xyz, along, joint.type == "prismatic", axis.effort)
                values += packed(support, [link in borne for link in links])
        self.set_effect("gravity", bear_weight, links=links, values=values)

    def world_changed(self) -> None:
        self.start()

    def _beyond(self, first: Link) -> list[Link]:
        borne, joints = [first], self.model.joints.values()
        for link in borne:
            borne += [each.child for each in joints if each.parent is link and each.child and each.child not in borne]
        return borne
