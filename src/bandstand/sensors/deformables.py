"""The surfaces that change shape, as sensors see them: actors' skins and soft bodies.

The renderers and ray casters of a simulation share them. A shape is worked out only when a sensor looks, and only if it
has changed since one last did.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bandstand.core.animator import Animator, animators
from bandstand.core.simulation import Simulation
from bandstand.geometry.grid_surfaces import covering, points_and_normals, sheets
from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh, area_vectors, unit
from bandstand.geometry.pose import Array
from bandstand.physics.soft_bodies import SoftBody, soft_bodies
from bandstand.physics.soft_contacts import SOFT
from bandstand.render.deforming import DeformingMesh, Vertices
from bandstand.render.surfaces import PlacedSurface, parts_of
from bandstand.scene.actor import SKIN, Cue, Skin
from bandstand.scene.layout import WORLD_INDEX, Layout, scoped
from bandstand.scene.model import VisualDescription
from bandstand.support.errors import Findings


class Deformables:
    """The skins and the soft bodies of one layout."""

    def __init__(self, sim: Simulation, layout: Layout, findings: Findings) -> None:
        self._sim = sim
        self._points: dict[str, Array] | None = None
        self._soft_shapes: dict[str, tuple[Array, Vertices]] = {}
        self.soft_bodies = [self._soft(name, each.body) for name, each in soft_bodies(layout, Findings()).items()]
        self.skins = [
            PlacedSurface(link, _skinned(visual, animator, findings))
            for model, animator in animators(sim.plugins.values()).items()
            if (link := layout.link_index.get(scoped(model, SKIN))) is not None
            for visual in layout.links[link].link.visuals
        ]
        """With the plain figures that stand for skins that were not found."""

    @staticmethod
    def of(sim: Simulation) -> "Deformables":
        """Return those of a simulation, as they are now."""
        return sim.runtime.follower("deformables", partial(Deformables, sim))

    def move(self, positions: Array, quaternions: Array) -> None:
        """Note that time has passed."""
        self._points = None

    def _soft(self, name: str, body: SoftBody) -> PlacedSurface:
        rest = covering(sheets(body.points().reshape(*body.count, 3), body.radius))
        color = (body.color[0], body.color[1], body.color[2], 1.0)
        material = Material(ambient=color, diffuse=color, double_sided=True)
        shape = DeformingMesh(Path(name), parts=(rest,), now=partial(self._soft_shape, name, body))
        visual = VisualDescription(name=scoped(name, SOFT), source=body.source, shape=shape, material=material)
        return PlacedSurface(WORLD_INDEX, visual)

    def _soft_shape(self, name: str, body: SoftBody) -> Vertices:
        Deformables.of(self._sim)  # forgets the points of an earlier moment
        if self._points is None:
            self._points = self._sim.runtime.engine.soft_points()
        points, known = self._points[name], self._soft_shapes.get(name)
        if known is None or not np.array_equal(known[0], points):
            surface = points_and_normals(sheets(points.reshape(*body.count, 3), body.radius))
            known = self._soft_shapes[name] = (
                points,
                Vertices(*(each.astype(np.float32, order="C") for each in surface)),
            )
        return known[1]


def _skinned(visual: VisualDescription, animator: Animator, findings: Findings) -> VisualDescription:
    """Return a visual with a skin that follows its skeleton, if it has one."""
    shape, rig = visual.shape, animator.skin and animator.skin.rig
    if not (isinstance(shape, Skin) and all(shape.scale) and rig and (parts := parts_of(visual, findings))):
        return visual
    skinning = _Skinning(shape, parts, animator)
    return replace(visual, shape=DeformingMesh(shape.path, parts=tuple(map(replace, parts)), now=skinning.now))


class _Skinning:
    """Moves the vertices of one actor's skin with its bones."""

    def __init__(self, shape: Skin, parts: tuple[TriangleMesh, ...], animator: Animator) -> None:
        assert animator.skin is not None
        assert animator.skin.rig is not None
        self._animator, self._skin, bindings = animator, animator.skin, animator.skin.rig.bindings
        self._scale = np.diag([*shape.scale, 1.0])
        unscaled = np.linalg.inv(self._scale)
        bound = [
            _smooth(part).transformed(binding.bound_from_placed @ unscaled)
            for part, binding in zip(parts, bindings, strict=True)
        ]
        self._rest = tuple(
            np.concatenate([getattr(part, name) for part in bound], dtype=np.float32)
            for name in ("vertices", "normals")
        )
        self._bones = np.concatenate([binding.bones for binding in bindings])
        self._weights = np.concatenate([binding.weights for binding in bindings])
        self._posed: tuple[Cue, Vertices] | None = None
        self._moment = (-1, -1)

    def now(self) -> Vertices:
        moment = self._animator.sim.runtime.moment
        cue = self._posed[0] if self._posed and moment == self._moment else self._animator.cue()
        self._moment = moment
        if self._posed is None or self._posed[0] != cue:
            from bandstand.render.refitting import blend

            posed = Vertices(*map(np.empty_like, self._rest))
            blend(self._rest, self._bones, self._weights, self._scale @ self._skin.deformations(cue), tuple(posed))
            self._posed = cue, posed
        return self._posed[1]


def _smooth(part: TriangleMesh) -> TriangleMesh:
    """Give a part that has no normals those of the triangles round each vertex."""
    if part.normals is not None:
        return part
    sums = np.zeros_like(part.vertices)
    np.add.at(sums, part.faces, area_vectors(part.vertices[part.faces])[:, None])
    return replace(part, normals=unit(sums).astype(np.float32))
