"""Colour, held to the formulas written out in NumPy."""

from dataclasses import replace
from math import inf, pi

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from render.scenery import at, layout_of, mesh_file, rays_of, thing

from bandstand.geometry.material import Material
from bandstand.geometry.pose import IDENTITY
from bandstand.render.pinhole import Pinhole
from bandstand.render.renderer import Renderer
from bandstand.scene.model import LightDescription
from bandstand.scene.shapes import Box, Plane, Sphere
from bandstand.scene.world import Ambience, Fog
from bandstand.support.errors import Findings

CAMERA = Pinhole.from_fov(96, 72, 1.0)
ABOVE = at(z=1, pitch=pi / 2, yaw=pi / 2)
"""Looks down on the origin, with x to the right and y up."""
GLOSSY = Material(
    ambient=(0.3, 0.2, 0.1, 1),
    diffuse=(0.6, 0.5, 0.7, 1),
    specular=(0.5, 0.4, 0.3, 1),
    emissive=(0.0, 0.1, 0.05, 1),
    shininess=20,
)
SUN = LightDescription(
    name="sun", type="directional", direction=(0.5, 0.2, -1), diffuse=(0.8, 0.7, 0.6, 1), specular=(1, 1, 1, 1)
)
BULB = LightDescription(
    name="bulb", pose=at(2.5, 0.5, 1), range=2.5, attenuation=(0.5, 0.2, 0.3), specular=(0.6, 0.6, 0.6, 1)
)
TORCH = LightDescription(name="torch", type="spot", pose=at(2, 0, 2, pitch=-0.4), spot=(0.4, 1.1, 2.0), intensity=1.5)


def flat(red, green, blue, opacity=1.0, **others):
    return Material(diffuse=(red, green, blue, opacity), lighting=False, **others)


def picture(*links, pose=IDENTITY, camera=CAMERA, findings=None, supersampling=1, **world):
    renderer = Renderer(layout_of(*links, **world), Findings() if findings is None else findings)
    return renderer.render(pose, camera, color=True, supersampling=supersampling).color.astype(int)


def seen_points(renderer, pose, camera=CAMERA):
    """Return the colour, visual and position in the world at each pixel."""
    color, depth, visuals = renderer.render(pose, camera, color=True, depth=True, visuals=True, antialias=False)
    directions, lengths = rays_of(camera)
    distances = np.where(np.isfinite(depth), depth, 1).ravel() * lengths
    return color.reshape(-1, 3).astype(int), visuals.ravel(), pose.apply(directions * distances[:, None])


def normalised(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def plain_phong(points, normals, eye, material, lights):
    matt, shiny = 0.4 * np.array(material.ambient[:3]) + material.emissive[:3], 0
    for light in lights:
        axis = normalised(light.pose.rotation @ light.direction)
        towards, strength = -axis, np.full(len(points), light.intensity)
        if light.type != "directional":
            offsets = light.pose.position - points
            towards, distance = normalised(offsets), np.linalg.norm(offsets, axis=1)
            strength *= (distance <= light.range) / np.polyval(light.attenuation[::-1], distance)
        if light.type == "spot":
            inner, outer = np.cos(np.array(light.spot[:2]) / 2)
            strength *= np.clip((-towards @ axis - outer) / (inner - outer), 0, 1) ** light.spot[2]
        facing = np.sum(normals * towards, axis=1)
        strength *= facing > 0
        highlight = (
            np.sum(normals * normalised(towards + normalised(eye - points)), axis=1).clip(0) ** material.shininess
        )
        matt = matt + np.outer(strength * facing, light.diffuse[:3]) * material.diffuse[:3]
        shiny = shiny + np.outer(strength * highlight, light.specular[:3]) * material.specular[:3]
    return 255 * np.minimum(matt + shiny, 1)


@pytest.mark.parametrize("lights", [(), (SUN,), (BULB,), (TORCH,), (SUN, BULB, TORCH)])
def test_lights_follow_blinn_and_phong(lights):
    pose = at(0, 0.1, 1.5, 0.1, 0.6, 0.1)
    color, visuals, points = seen_points(
        Renderer(layout_of(thing(Plane(), material=GLOSSY), lights=lights), Findings()), pose
    )
    assert (visuals == 0).all()
    expected = plain_phong(points, np.array([(0, 0, 1)]), pose.position, GLOSSY, lights)
    assert np.abs(color - expected).max() < 0.6  # rounding to bytes


def test_a_sphere_is_shaded_smoothly_however_it_is_turned():
    matt = replace(GLOSSY, specular=(0, 0, 0, 1))
    renderer = Renderer(layout_of(thing(Sphere(1), at(3, 0, 0, 1, 2, 3), material=matt), lights=(SUN,)), Findings())
    color, visuals, points = seen_points(renderer, IDENTITY)
    expected = plain_phong(points, points - (3, 0, 0), np.zeros(3), matt, [SUN])
    errors = np.abs(color - expected)[visuals == 0]
    assert np.percentile(errors, 95) < 1.5  # flat facets would be off by up to 8


def test_the_back_of_a_sheet_is_seen_and_lit_only_if_it_is_double_sided(tmp_path):
    sheet = mesh_file(tmp_path / "sheet.obj", [(-9, -9, 0), (0, 9, 0), (9, -9, 0)], [(0, 1, 2)])
    shown = [
        picture(thing(shape, material=replace(GLOSSY, double_sided=both)), pose=ABOVE, lights=(SUN,))
        for shape, both in ((sheet, False), (sheet, True), (Plane(), False))
    ]
    assert (shown[0] == shown[0][0, 0, 0]).all()
    assert np.abs(shown[1] - shown[2]).max() <= 1


def test_a_light_on_a_link_moves_with_it_and_can_blink():
    carrier = thing(Sphere(0.01), at(50), lights=(replace(TORCH, pose=at(z=0.5, pitch=-0.4)),))
    renderer = Renderer(layout_of(thing(Plane(), material=GLOSSY), carrier), Findings())
    pose = at(z=1.5, pitch=0.6)
    dark = renderer.render(pose, CAMERA, color=True).color
    renderer.move([(0, 0, 0), (2, 0, 1.5)], [(1, 0, 0, 0)] * 2)
    lit = renderer.render(pose, CAMERA, color=True).color
    assert np.abs(lit - picture(thing(Plane(), material=GLOSSY), pose=pose, lights=(TORCH,))).max() <= 1
    for on, expected in ((False, dark), (True, lit)):
        renderer.set_light("thing1::link::torch", replace(renderer.lights["thing1::link::torch"], on=on))
        np.testing.assert_array_equal(renderer.render(pose, CAMERA, color=True).color, expected)


def test_what_the_sky_and_the_fog_do_not_get_is_a_finding():
    findings, ambience = Findings(), Ambience(sky=True, fog=Fog(type="pea soup"))
    Renderer(layout_of(lights=(replace(BULB, cast_shadows=True),), ambience=ambience), findings).prepare_color()
    assert [word in each.message for word, each in zip(("sky", "pea soup"), findings, strict=True)] == [True] * 2


def test_the_sky_is_bluer_overhead():
    image = picture(ambience=Ambience(sky=True))
    assert image[0, 0, 2] - image[0, 0, 0] > image[34, 0, 2] - image[34, 0, 0] > 0


@pytest.mark.parametrize(
    ("fog", "clearness"),
    [
        (Fog(start=2, end=9), lambda z: np.clip((9 - z) / 7, 0, 1)),
        (Fog(type="exp", density=0.3), lambda z: np.exp(-0.3 * z)),
        (Fog(type="exp2", density=0.3), lambda z: np.exp(-((0.3 * z) ** 2))),
    ],
)
def test_fog_thickens_with_depth(fog, clearness):
    layout = layout_of(thing(Plane(), material=flat(0, 0, 1)), ambience=Ambience(fog=fog))
    color, depth, _ = Renderer(layout, Findings()).render(at(z=1, pitch=0.45), CAMERA, color=True, depth=True)
    assert depth.max() < inf
    assert np.abs(color[..., 0] - 255 * (1 - clearness(depth))).max() < 0.6


def test_translucent_panes_blend_in_the_order_of_their_depth_at_each_pixel():
    red = thing(Plane((-1, 0, 0)), at(2, yaw=0.3), material=flat(1, 0, 0, 0.6))
    green = thing(Plane((-1, 0, 0)), at(2, yaw=-0.3), material=flat(0, 1, 0), transparency=0.5)
    image = picture(red, green, ambience=Ambience(background=(0, 0, 1, 1)))
    assert np.abs(image[:, :47] - 255 * np.array((0.6, 0.4 * 0.5, 0.2))).max() <= 1
    assert np.abs(image[:, 49:] - 255 * np.array((0.5 * 0.6, 0.5, 0.2))).max() <= 1


def test_a_translucent_rug_shows_the_floor_that_it_lies_in():
    image = picture(thing(Plane(), material=flat(1, 0, 0)), thing(Plane(), material=flat(0, 1, 0, 0.4)), pose=ABOVE)
    assert np.abs(image - (153, 102, 0)).max() <= 1


def test_what_is_opaque_shows_through_any_number_of_panes():
    panes = [thing(Plane(), at(z=0.01 * n), material=flat(0, 0, 0, 0.01)) for n in range(1, 30)]
    image = picture(thing(Plane(), material=flat(0, 1, 0)), *panes, pose=ABOVE)
    assert image[..., 1].min() > 0.99**29 * 255 - 2
    assert not image[..., 0].any()


def saved(tmp_path, texels, name="texture.png"):
    Image.fromarray(np.asarray(texels)).save(tmp_path / name)
    return tmp_path / name


def test_a_texture_is_filtered_bilinearly_in_perspective_and_repeats(tmp_path):
    texels = np.random.default_rng(6).integers(0, 256, (3, 5, 3), np.uint8)
    material = flat(1, 0.5, 1, texture=saved(tmp_path, texels), texture_repeat=(2, 3))
    renderer = Renderer(layout_of(thing(Plane(size=(4, 6)), material=material)), Findings())
    color, visuals, points = seen_points(renderer, at(-2.5, -1, 2, 0.1, 0.7, 0.4))
    x, y = (points[:, 0] / 4 + 0.5) * 2 * 5 - 0.5, (0.5 - points[:, 1] / 6) * 3 * 3 - 0.5
    expected = sum(
        ((1 - np.abs(x - column)) * (1 - np.abs(y - row)))[:, None] * texels[row % 3, column % 5]
        for column in np.floor(x).astype(int) + np.array([[0], [1]])
        for row in np.floor(y).astype(int) + np.array([[0], [1]])
    )
    assert (visuals == 0).mean() > 0.5
    assert np.abs(color - expected * (1, 0.5, 1))[visuals == 0].max() < 2.5  # shares are in 256ths


def test_a_fine_pattern_is_sharp_close_by_and_an_even_grey_far_away(tmp_path):
    squares = (np.indices((256, 256)).sum(0) % 2 * 255).astype(np.uint8)
    board = thing(Plane(size=(2.56, 2.56)), material=flat(1, 1, 1, texture=saved(tmp_path, squares).read_bytes()))
    near, far = (picture(board, pose=at(z=height) @ ABOVE) for height in (-0.95, 1.2))
    assert near.min() < 20 and near.max() > 235
    assert np.abs(far - 127.5).max() < 1


def test_a_textures_holes_show_what_is_behind(tmp_path):
    texels = np.zeros((8, 8, 4), np.uint8)
    texels[:, :4] = (255, 0, 0, 255)
    leaf = thing(Plane(size=(2, 2)), material=flat(1, 1, 1, texture=saved(tmp_path, texels)))
    findings = Findings()
    image = picture(leaf, thing(Plane(), at(z=-1), material=flat(0, 0, 1)), pose=ABOVE, findings=findings)
    assert ["only in colour" in finding.message for finding in findings] == [True]
    assert (image[:, :30] == (255, 0, 0)).all() and (image[:, -30:] == (0, 0, 255)).all()


def test_light_beyond_white_brightens_a_dark_texture(tmp_path):
    material, lamp = (
        Material(texture=saved(tmp_path, np.uint8([[100]]))),
        replace(SUN, direction=(0, 0, -1), intensity=2),
    )
    image = picture(thing(Plane(), material=material), pose=ABOVE, lights=(lamp,))
    assert np.abs(image - 100 * (0.4 + 2 * np.array(SUN.diffuse[:3]))).max() < 0.6


def test_sixteen_bit_textures_keep_their_grey(tmp_path):
    texture = saved(tmp_path, np.full((2, 2), 0x4000, np.uint16))
    assert (picture(thing(Plane(), material=flat(1, 1, 1, texture=texture)), pose=ABOVE) == 0x40).all()


@pytest.mark.parametrize("damage", ["missing", "no image", "cut short"])
def test_a_texture_that_cannot_be_read_is_a_finding_and_a_plain_colour(tmp_path, damage):
    path, findings = saved(tmp_path, np.random.default_rng(7).integers(0, 256, (64, 64), np.uint8)), Findings()
    path.write_bytes(b"<html>" if damage == "no image" else path.read_bytes()[:900])
    if damage == "missing":
        path.unlink()
    image = picture(thing(Plane(), material=flat(0.2, 0.4, 1, texture=path)), pose=ABOVE, findings=findings)
    assert (image == (51, 102, 255)).all()
    [finding] = findings
    assert (finding.file, finding.line, "texture.png" in finding.message) == ("scene.sdf", 7, True)


def test_a_mesh_with_no_texture_coordinates_takes_its_textures_mean_colour(tmp_path):
    sheet = mesh_file(tmp_path / "sheet.obj", [(-9, -9, 0), (9, -9, 0), (0, 9, 0)], [(0, 1, 2)])
    material, findings = flat(1, 1, 1, texture=saved(tmp_path, np.uint8([[0, 200], [0, 0]]))), Findings()
    assert (picture(thing(sheet, material=material), pose=ABOVE, findings=findings) == 50).all()
    assert [finding.kind for finding in findings] == ["approximated"]


def test_changed_materials_and_ambience_give_what_a_new_renderer_gives(tmp_path):
    textures = [saved(tmp_path, np.uint8([[n, 255], [90, n]]), f"{n}.png") for n in (0, 50)]
    sun, pose = replace(SUN, cast_shadows=True), at(-3, 0, 3, 0, 0.7)

    def things(**look):
        return thing(Plane(size=(5, 5)), material=Material(texture=textures[0])), thing(Box((1, 1, 2)), **look)

    renderer = Renderer(layout_of(*things(transparency=1.0), lights=(sun,)), Findings())
    changes = [(GLOSSY, 0.0), (Material(texture=textures[1]), 0.0), (GLOSSY, 0.5), (None, 0.0), (None, 1.0)]
    for step, (material, transparency) in enumerate(changes):
        renderer.render(pose, CAMERA, color=True)
        renderer.set_material(1, material, transparency=transparency)
        if step == 2:
            renderer.set_ambience(Ambience(ambient=(0.1, 0.2, 0.3, 1), background=(1, 0, 0, 1)))
        world = {"lights": (sun,), "ambience": renderer.ambience}
        expected = picture(*things(material=material, transparency=transparency), pose=pose, **world)
        np.testing.assert_array_equal(renderer.render(pose, CAMERA, color=True).color, expected)


def test_supersampling_gives_a_pixel_on_an_edge_the_share_that_is_covered():
    camera = Pinhole(width=3, height=2, fx=1, fy=1, cx=1, cy=0.5)
    half = thing(Plane(size=(9, 9)), at(4.5 + 0.25), material=flat(1, 1, 1))
    image = picture(half, pose=ABOVE, camera=camera, supersampling=4, ambience=Ambience(background=(0, 0, 0, 1)))
    assert image[0, :, 0] == approx([0, 255 / 4, 255], abs=0.5)


def test_a_wire_thinner_than_a_pixel_is_unbroken_and_as_bright_as_its_area():
    width = 0.5 / CAMERA.fx  # half a pixel, at a distance of 1
    wire = thing(Plane(size=(9, width)), at(yaw=0.2), material=flat(1, 1, 1))
    by_column = picture(wire, pose=ABOVE, ambience=Ambience(background=(0, 0, 0, 1)))[..., 0].sum(axis=0) / 255
    assert by_column.min() > 0.24  # one sample of four
    assert by_column.mean() == approx(0.5 / np.cos(0.2), rel=0.05)


def test_the_line_where_two_surfaces_cross_is_smoothed():
    floor, ramp = thing(Plane(), material=flat(0, 0, 0)), thing(Plane(), at(pitch=0.3, yaw=0.1), material=flat(1, 1, 1))
    assert set(np.unique(picture(floor, ramp, pose=ABOVE))) == {0, 64, 128, 191, 255}


def test_a_fine_camera_which_lights_only_some_columns_follows_the_formula_too():
    camera, pose, lights = Pinhole.from_fov(400, 64, 0.22), at(0, 0.1, 1.5, 0.1, 0.6, 0.1), (SUN, TORCH)
    renderer = Renderer(layout_of(thing(Plane(), material=GLOSSY), lights=lights), Findings())
    color, _, points = seen_points(renderer, pose, camera)
    assert np.abs(color - plain_phong(points, np.array([(0, 0, 1)]), pose.position, GLOSSY, lights)).max() < 0.6
