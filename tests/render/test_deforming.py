"""A mesh that was deformed is seen as one that had its new shape from the start."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pytest import approx

from bandstand.geometry import primitives
from bandstand.geometry.pose import IDENTITY
from bandstand.render.deforming import DeformingMesh, Vertices
from bandstand.render.pinhole import Pinhole
from bandstand.render.rays import RayCaster
from bandstand.render.renderer import Renderer
from bandstand.render.surfaces import PlacedSurface
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.model import LightDescription, VisualDescription
from bandstand.scene.world import World
from bandstand.sensors.ray_casting import spread
from bandstand.support.errors import Findings

SUN = LightDescription(name="sun", type="directional", direction=(0.1, 0.0, -1.0), cast_shadows=True)
LIT = Layout(World(name="lit", lights=(SUN,)))
NO_POSES = np.empty((0, 3)), np.empty((0, 4))


def stretched(part, x, z):
    return part.transformed(np.array([[0.5, 0, 0, x], [0, 2, 0, 0], [0, 0.3, 1, z], [0, 0, 0, 1]]))


def vertices_of(parts):
    return Vertices(
        *(np.vstack([getattr(each, name) for each in parts], dtype="f") for name in ("vertices", "normals"))
    )


def seen(make, look):
    """Return what is seen of two balls that were moved after a first look, and of two that never moved."""
    rest = (primitives.sphere(0.3), primitives.sphere(0.4))
    moved = (stretched(rest[0], 3, 0.5), stretched(rest[1], 3, -0.5))
    states = [vertices_of([stretched(each, 2, 0) for each in rest])]
    changing = DeformingMesh(Path("balls"), parts=tuple(map(replace, rest)), now=lambda: states[-1])
    followers = [
        make([PlacedSurface(WORLD_INDEX, VisualDescription(name="balls", shape=shape))])
        for shape in (changing, replace(changing, parts=moved, now=lambda: vertices_of(moved)))
    ]
    look(followers[0])
    states.append(vertices_of(moved))
    followers[0].move(*NO_POSES)
    return *map(look, followers), moved


def test_rays_meet_the_present_shape():
    rays = spread(4000, -1.0)
    refitted, fresh, moved = seen(
        lambda extra: RayCaster(LIT, Findings(), surfaces="visuals", deforming=extra),
        lambda caster: caster.cast(IDENTITY, rays, 0.0, 10.0),
    )
    assert np.isfinite(fresh).sum() > 50
    assert refitted == approx(fresh)
    assert fresh.min() == approx(np.linalg.norm(moved[1].vertices, axis=1).min(), abs=0.02)


def test_pixels_show_the_present_shape_with_its_normals_and_its_shadow():
    refitted, fresh, _ = seen(
        lambda extra: Renderer(LIT, Findings(), deforming=extra),
        lambda renderer: renderer.render(IDENTITY, Pinhole.from_fov(64, 64, 1.0), color=True, depth=True),
    )
    assert np.isfinite(fresh.depth).sum() > 500
    assert refitted.depth == approx(fresh.depth)
    assert np.abs(refitted.color.astype(int) - fresh.color).max() <= 1
