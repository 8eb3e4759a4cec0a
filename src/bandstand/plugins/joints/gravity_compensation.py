"""Gravity compensation, by which a model's joints bear the weight of its links."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.own_files import within_its_reach
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.confinement import within_reach
from bandstand.formats.settings import setting
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import rotate
from bandstand.support.errors import Findings


@dataclass(frozen=True, kw_only=True)
class GravityCompensationSettings:
    uri: str = setting("", doc="A model with the masses that it believes in. By default, it knows the true ones.")


class GravityCompensation(Plugin):
    """Adds to each hinge and slide of a model the effort that holds the links beyond it against gravity."""

    Settings = GravityCompensationSettings
    spellings = (Spelling("Classic", "libGravityCompensationPlugin.so"),)
    settings: GravityCompensationSettings

    def setup(self) -> None:
        self._believed = self._inertials_of(self.settings.uri) if self.settings.uri else {}
        for joint in self.model.joints.values():
            if joint.type not in ("fixed", "floating", "revolute", "continuous", "prismatic"):
                self.findings.ignored(self.source, f"{self.name} leaves out the {joint.type} joint {joint.name!r}.")

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.joints.gravity_kernels import Support, Weight, bear_weight

        links, gravity = list(self.model.links.values()), np.array(self.sim.gravity)
        inertials = (self._believed.get(name, link.description.inertial) for name, link in self.model.links.items())
        weights = (
            (gravity * link.description.gravity * each.mass, each.center)
            for link, each in zip(links, inertials, strict=True)
        )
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

    def _inertials_of(self, uri: str) -> dict[str, Inertial]:
        finder, name = self.sim.runtime.finder, uri.removeprefix("model://").removeprefix("file://")
        folder, _, rest = name.partition("/")
        with within_its_reach(self) as beside:
            known = finder.models_on_search_path().get(folder)
            paths = [*([known / rest] if known else []), *(each / name for each in beside)]
            if path := next((each for each in paths if within_reach(each) and each.exists()), None):
                model = finder.read_model(path, Findings(), args=None, search=beside, any_path=None)
                return {link.name: link.inertial for link in model.links}
        self.findings.approximated(self.source, f"{self.name} balances the model's own masses: {uri} is not found.")
        return {}

    def _beyond(self, first: Link) -> list[Link]:
        borne, joints = [first], self.model.joints.values()
        for link in borne:
            borne += [each.child for each in joints if each.parent is link and each.child and each.child not in borne]
        return borne
