"""Each Gazebo's look, and which worlds get it. The parity tests hold it to the Gazebos' own pictures."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, world
from render.scenery import at, layout_of, thing
from render.test_shading import ABOVE, flat, picture, saved

import bandstand
from bandstand.geometry.material import Material
from bandstand.geometry.primitives import plane
from bandstand.render.looks import look_of
from bandstand.scene.model import PluginRequest
from bandstand.scene.shapes import HeldMesh, Plane
from bandstand.scene.world import Ambience

GZ_SIM = {"gazebo": "jetty"}


def srgb(light):
    return 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * np.power(light, 1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    ("world", "look"),
    [
        ({}, "Classic"),
        ({"sdf_version": (1, 6)}, "Classic"),
        ({"sdf_version": (1, 8)}, "gz-sim"),
        ({"sdf_version": (1, 6), "plugins": (PluginRequest(name="", filename="gz-sim-physics-system"),)}, "gz-sim"),
        ({"sdf_version": (1, 9), "gazebo": "classic"}, "Classic"),
    ],
)
def test_a_world_gets_the_look_of_the_gazebo_that_it_was_written_for(world, look):
    assert look_of(layout_of(thing(Plane()), **world)) == look


def test_a_map_that_only_gz_sim_draws_asks_for_its_look():
    assert look_of(layout_of(thing(Plane(), material=Material(normal_map=b"image")), sdf_version=(1, 6))) == "gz-sim"


def test_light_is_linear_and_the_picture_srgb():
    glows = np.linspace(0, 1, 12) ** 3
    strips = [
        thing(
            Plane(size=(0.09, 9)),
            at(0.09 * (index - 5.5)),
            material=Material(diffuse=(0, 0, 0, 1), emissive=(glow,) * 4),
        )
        for index, glow in enumerate(glows)
    ]
    assert np.abs(picture(*strips, pose=ABOVE, **GZ_SIM)[30, 4::8, 0] - srgb(glows)).max() < 0.75


def test_an_unlit_texture_keeps_its_levels(tmp_path):
    for level in 3, 40, 128, 250:
        material = flat(1, 1, 1, texture=saved(tmp_path, np.full((2, 2, 3), level, np.uint8), f"{level}.png"))
        assert (picture(thing(Plane(), material=material), pose=ABOVE, **GZ_SIM) == level).all()


def test_a_fine_pattern_far_away_is_as_bright_as_its_light(tmp_path):
    squares = (np.indices((256, 256, 3))[:2].sum(0) % 2 * 255).astype(np.uint8)
    glowing = Material(diffuse=(0, 0, 0, 1), emissive_map=saved(tmp_path, squares))
    image = picture(thing(Plane(size=(2.56, 2.56)), material=glowing), pose=at(z=1.2) @ ABOVE, **GZ_SIM)
    assert np.abs(image - srgb(0.5)).max() < 1


def test_a_light_map_can_take_a_meshs_second_coordinates(tmp_path):
    square, halves = plane((0, 0, 1), (2, 2)), saved(tmp_path, np.uint8([[(0, 0, 0)] * 4 + [(255, 255, 255)] * 4]))
    mesh = HeldMesh(tmp_path, parts=(replace(square, second_uv=1 - square.uv),))
    for uv_set, bright in (0, -1), (1, 0):
        baked = thing(mesh, material=Material(light_map=halves, light_map_uv_set=uv_set))
        row = picture(baked, pose=ABOVE, ambience=Ambience(ambient=(0, 0, 0, 1)), **GZ_SIM)[30, :, 0]
        assert (abs(row[bright] - srgb(1 / np.pi)) < 1, row[-1 - bright]) == (True, 0)


def test_gz_sims_sky_is_blue_above_a_pale_horizon():
    overhead, level = (picture(pose=at(pitch=pitch), ambience=Ambience(sky=True), **GZ_SIM) for pitch in (-1.5, 0))
    assert overhead[..., 2].mean() > overhead[..., 0].mean() + 30
    assert np.ptp(level[35:37]) < 15


def under_a_roof(tmp_path, scene, *more, version="1.6"):
    sun = "<light name='sun' type='directional'><cast_shadows>1</cast_shadows><direction>0 0 -1</direction></light>"
    floor, roof = (box(name, f"0 0 {z} 0 0 0", static=True) for name, z in (("floor", -0.5), ("roof", 3)))
    text = world(f"<scene>\n{scene}</scene>", sun, floor, roof, *more, ground=False)
    (tmp_path / "w.sdf").write_text(text.replace("1.9", version))
    return tmp_path / "w.sdf"


def floor_of(sim):
    return bandstand.picture(sim, pose=at(z=0.1, pitch=np.pi / 2), size=(8, 8)).mean()


@pytest.mark.parametrize(
    ("more", "version", "gazebo", "shaded"),
    [
        ([plugin("gz-sim-physics-system")], "1.6", None, True),
        ([], "1.9", None, True),
        ([], "1.6", "harmonic", True),
        ([], "1.6", None, False),
        ([], "1.9", "classic", False),
    ],
)
def test_only_classic_obeys_a_scene_that_turns_shadows_off(tmp_path, more, version, gazebo, shaded):
    sim = bandstand.load(under_a_roof(tmp_path, "<shadows>0</shadows>", *more, version=version), gazebo=gazebo)
    assert [each.line for each in sim.findings if "<shadows>" in each.message] == [2] * shaded
    described = floor_of(sim)
    sim.set_scene(shadows=False)
    assert described < floor_of(sim) - 20 if shaded else described == floor_of(sim)


def test_an_overlay_turns_gz_sims_shadows_off_for_good(tmp_path):
    shaded = floor_of(bandstand.load(under_a_roof(tmp_path, "", version="1.9")))
    (tmp_path / "o.xml").write_text(
        "<overlay version='1' model='w.sdf'><set name='scene.shadows' value='0'/></overlay>"
    )
    sim = bandstand.load(tmp_path / "o.xml")
    sim.reset()
    assert floor_of(sim) > shaded + 20


def test_a_skys_own_cube_map_is_a_finding(tmp_path):
    sim = bandstand.load(under_a_roof(tmp_path, "<sky><cubemap_uri>sky.dds</cubemap_uri></sky>", version="1.9"))
    (finding,) = (each for each in sim.findings if "cubemap_uri" in each.message)
    assert finding.line == 2 and "--environment" in finding.message
