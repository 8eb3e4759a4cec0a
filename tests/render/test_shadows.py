"""Shadows, held to the lines from each point to its light, and their cache to a renderer that has none yet."""

from dataclasses import replace

import numpy as np
import pytest
from render.scenery import at, layout_of, lumpy_ball, thing
from render.test_shading import ABOVE, BULB, SUN, TORCH, normalised, picture, saved, seen_points

from bandstand.geometry.material import Material
from bandstand.render import shadows
from bandstand.render.pinhole import Pinhole
from bandstand.render.renderer import Renderer
from bandstand.scene.shapes import Box, Cylinder, Plane, Sphere
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings

CAMERA, EYE = Pinhole.from_fov(320, 240, 1.0), at(-3, 0, 4, 0, 0.8)
GREY = Material(ambient=(0.5, 0.5, 0.5, 1), diffuse=(0.5, 0.5, 0.5, 1))
AMBIENT = 255 * 0.4 * 0.5
LIGHTS = {
    "directional": replace(SUN, direction=(0.3, -0.7, -1), cast_shadows=True),
    "point": replace(BULB, pose=at(-1.5, 1.5, 3), range=50, attenuation=(1, 0, 0), cast_shadows=True),
    "spot": replace(TORCH, pose=at(-0.8, 1.4, 4), spot=(2.5, 2.6, 1), intensity=1, cast_shadows=True),
}
UPRIGHT = (1, 0, 0, 0)


def colors(renderer, pose=EYE, camera=CAMERA):
    return renderer.render(pose, camera, color=True).color


@pytest.mark.parametrize("kind", LIGHTS)
@pytest.mark.parametrize("form", ["solid", "mesh"])
def test_a_ball_shadows_the_ground_where_the_line_to_the_light_meets_it(tmp_path, kind, form):
    light, centre = LIGHTS[kind], np.array((-0.5, 1, 1.5))
    ball, rough = (Sphere(1), 0) if form == "solid" else (lumpy_ball(tmp_path / "ball.obj", 24)[0], 0.06)
    things = thing(Plane(), material=GREY), thing(ball, at(*centre))
    (color, visuals, points), (unshadowed, _, _) = (
        seen_points(Renderer(layout_of(*things, lights=(replace(light, cast_shadows=on),)), Findings()), EYE, CAMERA)
        for on in (True, False)
    )
    towards = normalised(np.array(light.direction) if kind == "directional" else points - light.pose.position)
    miss = np.linalg.norm(np.cross(points - centre, towards), axis=1)
    # The filter reaches a texel and a half, and a texel is about a pixel wide, or more at a slant.
    blur = rough + 3 * np.linalg.norm(points - EYE.position, axis=1) / CAMERA.fx
    dark, lit = (miss < 1 - blur) & (visuals == 0), (miss > 1 + blur) & (visuals == 0)
    assert min(dark.sum(), lit.sum()) > 1000
    assert np.abs(color[lit] - unshadowed[lit]).max() <= 1
    assert np.abs(color[dark] - (AMBIENT + 0.2 * (unshadowed[dark] - AMBIENT))).max() <= 1  # as Classic's shader has it


@pytest.mark.parametrize("kind", LIGHTS)
@pytest.mark.parametrize("far", [0, 1e5])
def test_a_convex_thing_does_not_shadow_itself(kind, far):
    away = at(far, -far)
    light = replace(LIGHTS[kind], pose=away @ LIGHTS[kind].pose)
    for shape in Sphere(1), Box((1, 2, 1)), Cylinder(0.8, 1), Plane(size=(200, 200)):
        body = thing(shape, away @ at(0.5, 0, 0, 0.2, 0.1, 0.3), material=GREY)
        on, off = (
            picture(body, pose=away @ EYE, camera=CAMERA, lights=(replace(light, cast_shadows=each),))
            for each in (True, False)
        )
        assert np.abs(on - off).max() <= 0.1 * 255 * 0.5  # it may where light grazes it within six degrees


@pytest.mark.parametrize(
    ("scene", "light", "roof", "gazebo", "shaded"),
    [
        (True, True, {}, "classic", True),
        (False, True, {}, "classic", False),
        (True, False, {}, "classic", False),
        (True, True, {"cast_shadows": False}, "classic", False),
        (True, True, {"transparency": 0.5}, "classic", False),
        (True, True, {"transparency": 0.5}, "jetty", True),
    ],
)
def test_there_is_a_shadow_only_if_scene_light_and_visual_all_ask(scene, light, roof, gazebo, shaded):
    world = {"lights": (replace(SUN, cast_shadows=light),), "ambience": Ambience(shadows=scene), "gazebo": gazebo}
    ground = thing(Plane(), material=GREY)
    roofed, bare = (picture(ground, *more, pose=ABOVE, **world) for more in ([thing(Plane(), at(z=2), **roof)], []))
    assert (roofed < bare - 20).all() if shaded else (roofed == bare).all()


def test_light_falls_through_the_holes_in_a_texture(tmp_path):
    texels = np.full((8, 8, 4), 255, np.uint8)
    texels[:, :4, 3] = 0
    card, sun = Material(texture=saved(tmp_path, texels)), replace(LIGHTS["directional"], direction=(0, 0, -1))
    ground, cards = thing(Plane(), material=GREY), [thing(Plane(size=(4, 4)), at(z=z), material=card) for z in (2, 3)]
    image, bare = (picture(ground, *more, pose=ABOVE, lights=(sun,)) for more in (cards, []))
    assert (image[:, :44] == bare[:, :44]).all()
    assert (image[:, 52:] < bare[:, 52:] - 20).all()


@pytest.mark.parametrize("gazebo", ["classic", "jetty"])
def test_a_net_on_a_box_lets_light_through_for_as_long_as_it_has_holes(tmp_path, gazebo):
    texels = np.full((8, 8, 4), 255, np.uint8)
    texels[:, :4, 3] = 0
    net, sun = Material(texture=saved(tmp_path, texels)), replace(LIGHTS["directional"], direction=(0, 0, -1))
    things = thing(Plane(), material=GREY), thing(Box((1, 1, 0.01)), at(z=2), material=GREY)
    renderer = Renderer(layout_of(*things, lights=(sun,), gazebo=gazebo), Findings())
    below, camera = at(z=1.5, pitch=np.pi / 2), Pinhole.from_fov(96, 96, 2 * np.arctan(0.4 / 1.5))
    lit = picture(things[0], pose=below, camera=camera, lights=(sun,), gazebo=gazebo)
    for material, share in (GREY, 1), (net, 0.5), (GREY, 1):
        renderer.set_material(1, material)
        assert (colors(renderer, below, camera) < lit - 20).mean() == pytest.approx(share, abs=0.03)


def test_supersampling_makes_the_edge_of_a_near_shadow_finer():
    sun, camera = replace(LIGHTS["directional"], direction=(0, 0, -1)), Pinhole.from_fov(320, 240, 0.26)
    renderer = Renderer(
        layout_of(thing(Plane(), material=GREY), thing(Box((2, 2, 1)), at(z=2, yaw=0.3) @ at(y=1)), lights=(sun,)),
        Findings(),
    )

    def blurred(factor):
        image = renderer.render(at(z=0.45, pitch=np.pi / 2), camera, color=True, supersampling=factor).color[..., 0]
        return np.count_nonzero((image > image.min() + 5) & (image < image.max() - 5))

    # Twice the pixels alone would halve a texel, and averaging them widens the edge: only finer texels get below half.
    assert 0 < blurred(2) < 0.5 * blurred(1)


def crowd(places, **options):
    """Return a renderer of four shapes over the ground, under every kind of light. The first carries one more."""
    torch = replace(LIGHTS["spot"], name="carried", pose=at(z=1.5))
    things = [
        thing(shape, at(*place), material=GREY, lights=(torch,) * (index == 0))
        for index, (shape, place) in enumerate(zip([Sphere(0.3), Box((1, 0.2, 0.6))] * 2, places, strict=True))
    ]
    lights = tuple(replace(light, intensity=0.4) for light in LIGHTS.values())
    layout = layout_of(*things, thing(Plane(), material=GREY), lights=lights, gazebo="jetty")
    return Renderer(layout, Findings(), **options)


def test_what_was_seen_before_changes_no_picture():
    random = np.random.default_rng(3)
    places = random.uniform((-1, -2, 0.3), (3, 2, 1.5), (4, 3))
    renderer = crowd(places)
    for step in range(8):
        colors(renderer, at(0.1 * step) @ EYE)
        places[step % 4] += random.normal(0, 0.5 if step < 6 else 0.01, 3) + np.array((0, 0, 40 * (step == 5)))
        renderer.move([*places, (0, 0, 0)], [UPRIGHT] * 5)
        np.testing.assert_array_equal(colors(renderer), colors(crowd(places)))


def test_an_edited_light_casts_what_a_new_one_does():
    things, light = (thing(Plane(), material=GREY), thing(Box((1, 1, 1)), at(z=1))), LIGHTS["point"]
    renderer = Renderer(layout_of(*things, lights=(light,)), Findings())
    for change in {"intensity": 0.5}, {"pose": at(1, 1, 3)}, {"type": "directional"}, {"direction": (1, 0, -1)}:
        colors(renderer)
        light = replace(light, **change)
        renderer.set_light(light.name, light)
        np.testing.assert_array_equal(colors(renderer), picture(*things, pose=EYE, camera=CAMERA, lights=(light,)))


@pytest.mark.parametrize("pages", [4096, 100])
def test_neither_threads_nor_a_lack_of_room_change_a_picture(monkeypatch, pages):
    places = np.random.default_rng(4).uniform((-1, -2, 0.3), (3, 2, 1.5), (4, 3))
    expected = colors(crowd(places, threads=1))
    monkeypatch.setattr(shadows, "_PAGES_A_LIGHT", pages)
    for threads in 2, 5:
        renderer = crowd(places, threads=threads)
        for _ in range(2):
            np.testing.assert_array_equal(colors(renderer), expected)
