"""What is added to a compiled model as it runs: effects, welds and sliding surfaces. All are by link index."""

from dataclasses import dataclass, field

import numba
import numpy as np

from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.physics.effect_table import EffectTable, renumbered
from bandstand.physics.effects import Effect
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.effect_kernels import apply_effects, carry_links
from bandstand.physics.mujoco.forces import MujocoForces
from bandstand.physics.native import address_of, entry_point
from bandstand.scene.layout import WORLD_INDEX, Layout

Sliding = tuple[Vector, Vector, Vector]


@dataclass(frozen=True, slots=True)
class SavedAttachments:
    """The effects, welds and sliding surfaces of one moment."""

    effects: dict[str, Effect] = field(default_factory=dict)
    welds: dict[tuple[int, int], Pose] = field(default_factory=dict)
    """For a link and one with a greater index, the second's pose in the frame of the first."""
    slidings: dict[int, Sliding] = field(default_factory=dict)

    def renumbered(self, old: Layout, new: Layout) -> "SavedAttachments":
        """Return the same for another layout, without what was attached to links that it lacks."""
        numbers = {index: new.link_index[name] for name, index in old.link_index.items() if name in new.link_index}
        numbers[WORLD_INDEX] = WORLD_INDEX
        effects = {name: kept for name, effect in self.effects.items() if (kept := renumbered(effect, old, new))}
        welds = {}
        for (one, other), pose in self.welds.items():
            if one in numbers and other in numbers:
                one, other = numbers[one], numbers[other]
                welds[min(one, other), max(one, other)] = pose if one < other else pose.inverse()
        slidings = {numbers[link]: sliding for link, sliding in self.slidings.items() if link in numbers}
        return SavedAttachments(effects, welds, slidings)


class Attachments:
    """Keeps the effects, welds and sliding surfaces of one compiled model, and points its kernels to them."""

    def __init__(self, compiled: CompiledModel, forces: MujocoForces) -> None:
        self._compiled, self._forces = compiled, forces
        self.effects = EffectTable(compiled.link_bodies, compiled.drives)
        self.welds: dict[tuple[int, int], Pose] = {}
        self._slidings: dict[int, Sliding] = {}
        self._pairs = np.zeros((0, 2), np.int64)
        self._bodies = np.zeros(0, np.int32)

    def set_effect(self, name: str, effect: Effect | None) -> None:
        """Start, replace or, with None, stop an effect."""
        compiled, before = self._compiled, self.effects.get(name)
        self.effects.set({name: effect})
        if before and before.moves:
            compiled.twists[compiled.model.body_mocapid[[compiled.link_bodies[link] for link in before.links]]] = 0
        self.point_to_effects()

    def point_to_effects(self) -> None:
        """Tell the step loop which effects there are, and compile what runs them if it is needed."""
        compiled, records = self._compiled, self.effects.records
        compiled.record["effect_count"], compiled.record["effects"] = len(records), address_of(records)
        compiled.record["carried"] = records["moves"].any() or compiled.twists.any()
        if compiled.record["carried"]:
            compiled.record["carry_links"] = entry_point(carry_links, (numba.int64, numba.float64))
        if len(records):
            compiled.record["apply_effects"] = entry_point(apply_effects, (numba.int64,))
        else:
            compiled.data.xfrc_applied = 0.0

    def set_welds(self, welds: dict[tuple[int, int], Pose]) -> None:
        """Fill the model's spare equalities, which are its last."""
        compiled = self._compiled
        self._forces.save()
        model, first = compiled.model, compiled.model.neq - compiled.structure.welds
        self.welds = dict(sorted(welds.items()))
        self._pairs = np.array(list(self.welds), np.int64)
        compiled.record["weld_count"], compiled.record["welds"] = len(welds), address_of(self._pairs)
        self._bodies = np.array([compiled.body_of(link) for pair in self.welds for link in pair], np.int32)
        compiled.record["weld_bodies"] = address_of(self._bodies)
        compiled.data.eq_active[first:] = False
        for equality, (pair, pose) in enumerate(self.welds.items(), first):
            one, other = (compiled.body_of(link) for link in pair)
            # The weld's anchor is the origin of the second link, unless that one has no body.
            if not other:
                (one, other), pair, pose = (other, one), (pair[1], pair[0]), pose.inverse()
            pose = self._on_body(pair[0]) @ pose
            model.eq_obj1id[equality], model.eq_obj2id[equality] = one, other
            model.eq_data[equality] = (0.0, 0.0, 0.0, *pose.xyz, *pose.wxyz, 1.0, 0.0)
            compiled.data.eq_active[equality] = any(compiled.tree.rigid[link] != WORLD_INDEX for link in pair)

    def set_sliding(self, link: int, sliding: Sliding | None) -> None:
        """Slide a link's surface over it, as `Engine.set_surface_velocity` says, or with None stop."""
        geoms, pose = self._compiled.geoms, self._on_body(link)
        linear, angular, belt = np.array(sliding or np.zeros((3, 3)), float) @ pose.rotation.T
        chosen = geoms["link"] == link
        geoms["slides"][chosen], geoms["belted"][chosen] = sliding is not None, belt.any()
        geoms["linear"][chosen] = linear - np.cross(angular, pose.xyz)
        geoms["angular"][chosen], geoms["belt"][chosen] = angular, belt
        self._slidings.pop(link, None)
        if sliding:
            self._slidings[link] = sliding
        self._compiled.record["sliding"] = len(self._slidings)

    def save(self) -> SavedAttachments:
        return SavedAttachments(self.effects.save(), self.welds, dict(self._slidings))

    def load(self, saved: SavedAttachments) -> None:
        self.effects.load(saved.effects)
        self.point_to_effects()
        if saved.welds or self.welds:
            self.set_welds(saved.welds)
        for link in {*self._slidings, *saved.slidings}:
            self.set_sliding(link, saved.slidings.get(link))

    def _on_body(self, link: int) -> Pose:
        """Return a link's pose in the frame of its body, which for a fused link is the world's."""
        return IDENTITY if self._compiled.body_of(link) else self._compiled.tree.described_pose(link)
