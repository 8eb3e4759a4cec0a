"""The path tracer against closed forms. Unless a test says otherwise, colours are gz-sim's: linear light."""

from math import asin, pi, radians, tan

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from render.scenery import at, layout_of, thing

from bandstand.geometry.material import Material
from bandstand.render.photo.path_tracer import PathTracer, Photographer
from bandstand.render.photo.settings import Photo
from bandstand.render.pinhole import Pinhole
from bandstand.render.renderer import Renderer
from bandstand.render.transforms import described_poses
from bandstand.scene.model import LightDescription
from bandstand.scene.shapes import Box, Plane, Sphere
from bandstand.scene.world import Ambience, Fog
from bandstand.support.errors import Findings, InputError

SQUARE = Pinhole.from_fov(32, 32, 0.5)
SUN = LightDescription(name="sun", type="directional")


def grey(level):
    return (level, level, level, 1.0)


def matt(level=1.0, **more):
    return Material(diffuse=grey(level), **more)


def down_from(x, y, z):
    """The image's right is −y."""
    return at(x, y, z, pitch=pi / 2)


def tracer(*links, lights=(), sky=0.0, gazebo="jetty", threads=1):
    ambience = Ambience(ambient=grey(pi * sky), background=grey(sky))
    return PathTracer(layout_of(*links, lights=lights, ambience=ambience, gazebo=gazebo), Findings(), threads=threads)


def light(tracer, pose, camera=SQUARE, **settings):
    return tracer.light(pose, camera, Photo(**{"denoise": False, "samples": 16, **settings}))


FLOOR = thing(Plane(size=(2000.0, 2000.0)), material=matt())


@pytest.mark.parametrize(("roughness", "metalness"), [(0.05, 0), (0.5, 0), (1, 0), (0.05, 1), (0.5, 1), (1, 1)])
def test_in_a_white_furnace_white_balls_of_any_finish_vanish(roughness, metalness):
    white = Material(specular=grey(1), roughness=roughness, metalness=metalness)
    balls = (thing(Sphere(0.4), at(4, y, 0), material=white) for y in (-0.4, 0.4))
    seen = light(tracer(*balls, sky=0.25), at(), samples=512, bounces=12) / 0.25
    assert seen[:, 12:20, 4:28].mean() == approx(1, abs=0.01)
    assert seen.reshape(3, 8, 4, 8, 4).mean(axis=(2, 4)) == approx(1, abs=0.05)


def test_a_closed_room_that_glows_sums_the_series_of_its_bounces():
    room = tracer(thing(Box((3.0, 4.0, 5.0)), material=matt(0.5, emissive=grey(0.1), double_sided=True)))
    for bounces, expected in (0, 0.1), (1, 0.15), (2, 0.175), (30, 0.1 / (1 - 0.5)):
        assert light(room, at(), bounces=bounces).mean() == approx(expected, rel=0.01)


def test_a_wall_that_the_sun_only_grazes_has_half_the_light_of_a_boundless_floor():
    floor = thing(Plane(size=(2000.0, 2000.0)), material=Material(diffuse=(0.8, 0.4, 0.0, 1.0)))
    wall = thing(Plane((-1.0, 0.0, 0.0), (2.0, 2.0)), at(1, 0, 1), material=matt(0.5))
    seen = light(tracer(floor, wall, lights=(SUN,)), at(0, 0, 1), bounces=1, sun_size=0)
    assert seen.mean(axis=(1, 2)) == approx((0.2, 0.1, 0), abs=0.002)


@pytest.mark.parametrize(
    ("source", "size", "half_width"),
    [
        (SUN, {"sun_size": radians(10)}, 2 * tan(radians(5))),
        (LightDescription(name="lamp", pose=at(z=6), range=100.0), {"lamp_size": 0.6}, 0.3 * 2 / (6 - 2)),
    ],
    ids=["sun", "lamp"],
)
@pytest.mark.parametrize("far", [0, 1e6])
def test_a_penumbra_is_the_share_of_the_lights_disc_that_an_edge_leaves_in_sight(source, size, half_width, far):
    floor = thing(Plane(size=(20.0, 20.0)), at(far), material=matt())
    roof = thing(Box((8.0, 4.0, 1e-4)), at(far, 2, 2), material=matt(0))
    source = LightDescription(name="light", type=source.type, pose=at(far) @ source.pose, range=100.0)
    scene = tracer(floor, roof, lights=(source,), gazebo="classic")
    profile = light(scene, down_from(far, 0, 1), bounces=0, **size)[0].mean(axis=0)
    offsets = np.clip(SQUARE.rays()[0, :, 0] / half_width, -1, 1)
    segment = [0.5 + (asin(each) + each * (1 - each * each) ** 0.5) / pi for each in offsets]
    assert profile == approx(segment, abs=0.02)


def test_a_lamp_fades_with_distance_and_slant_and_shines_out_of_its_fitting():
    lamp = LightDescription(name="lamp", pose=at(z=2), attenuation=(0.0, 0.0, 1.0), intensity=3.0)
    scene = tracer(
        FLOOR, thing(Sphere(0.2), at(z=2), material=matt(0, double_sided=True)), lights=(lamp,), gazebo="classic"
    )
    assert light(scene, down_from(1.5, 0, 0.05)).mean() == approx(3 * (2 / 2.5) / 2.5**2, rel=0.01)


def test_two_lights_add_up_though_each_path_asks_only_one():
    red = LightDescription(name="red", type="directional", diffuse=(0.5, 0.0, 0.0, 1.0))
    blue = LightDescription(name="blue", type="directional", diffuse=(0.0, 0.0, 1.0, 1.0), direction=(0.8, 0.0, -0.6))
    assert light(tracer(FLOOR, lights=(red, blue)), down_from(0, 0, 1)).mean(axis=(1, 2)) == approx(
        (0.5, 0, 0.6), abs=0.01
    )


def test_a_pane_lets_its_share_through_and_a_hidden_one_lets_all():
    pane = thing(Plane(size=(9.0, 9.0)), at(z=2), material=matt(0), transparency=0.75, visibility_flags=2)
    scene = tracer(FLOOR, pane, lights=(SUN,), gazebo="classic")
    assert light(scene, down_from(0, 0, 1), bounces=0).mean() == approx(0.75, abs=0.01)
    assert scene.light(down_from(0, 0, 3), SQUARE, Photo(), visibility_mask=1) == approx(1, abs=0.01)


def test_a_mirror_shows_what_is_behind_the_camera():
    mirror = thing(Box((0.1, 9.0, 9.0)), at(2), material=Material(specular=grey(1), roughness=0.0, metalness=1.0))
    sign = thing(Box((0.1, 9.0, 9.0)), at(-1, 4.5), material=Material(diffuse=(0.0, 0.5, 0.0, 1.0), lighting=False))
    seen = light(tracer(mirror, sign), at())
    assert seen[:, :, :14].mean(axis=(1, 2)) == approx((0, 0.214, 0), abs=0.003)  # sRGB's 0.5
    assert seen[:, :, 18:].mean() == approx(0, abs=0.003)


def radiance_file(path, pixels, *, runs):
    """Write whole numbers under 256, for which the exponent is 136."""
    height, width = pixels.shape
    rows = np.stack((pixels, pixels, pixels, np.full_like(pixels, 136)), axis=-1).astype(np.uint8)

    def packed(band):
        halves = band.reshape(-1, 64)
        return b"".join(bytes((192, each[0])) if np.ptp(each) == 0 else b"\x40" + each.tobytes() for each in halves)

    start = bytes((2, 2, width >> 8, width & 255))
    body = b"".join(start + b"".join(map(packed, row.T)) if runs else row.tobytes() for row in rows)
    path.write_bytes(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode() + body)
    return path


@pytest.mark.parametrize("runs", [False, True])
def test_a_bright_patch_of_an_environment_map_lights_a_floor_and_casts_a_shadow(tmp_path, runs):
    pixels = np.zeros((64, 128), int)
    pixels[14:18, 30:34] = 200  # 45° up, towards +y
    file = radiance_file(tmp_path / "sky.hdr", pixels, runs=runs)
    scene = tracer(FLOOR, thing(Sphere(0.4), at(0, 1, 1), material=matt(0)))
    top, bottom = 14 * pi / 64, 18 * pi / 64
    expected = 200 / pi * (4 * 2 * pi / 128) * (np.sin(bottom) ** 2 - np.sin(top) ** 2) / 2
    lit = light(scene, down_from(5, 0, 0.1), environment=file)
    assert lit.mean() == approx(expected, rel=0.02)
    assert lit.std() < 0.1 * expected  # by reflections alone, hardly one path in a hundred would find it
    assert light(scene, down_from(0, 0, 0.1), environment=file).max() == 0
    assert light(scene, at(5, 0, 1, 0, -pi / 4, pi / 2), environment=file)[0, 16, 16] == approx(200)


def test_an_ordinary_image_serves_as_an_environment(tmp_path):
    Image.new("RGB", (64, 32), (188, 188, 188)).save(tmp_path / "overcast.png")
    assert light(tracer(FLOOR), down_from(0, 0, 1), environment=tmp_path / "overcast.png").mean() == approx(
        0.503, abs=0.005
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"#?RADIANCE\n\n-Y 8 +X 8\nshort", "cut short"),
        (b"#?RADIANCE\n\n", "no Radiance"),
        (b"v/1\x01", r"\.hdr"),
        (b"", "empty"),
    ],
)
def test_an_environment_that_cannot_be_read_is_refused(tmp_path, content, words):
    (tmp_path / "sky.hdr").write_bytes(content)
    with pytest.raises(InputError, match=f"sky.hdr.*{words}"):
        light(tracer(FLOOR), at(), environment=tmp_path / "sky.hdr")


def still_life(tmp_path, **options):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)).save(tmp_path / "tiles.png")
    rug = thing(Plane(size=(3.0, 3.0)), material=matt(texture=tmp_path / "tiles.png"))
    things = (
        thing(Box((0.5, 0.5, 0.5)), at(0, 0.4, 0.25), material=matt(0.8)),
        thing(Sphere(0.3), at(0, -0.4, 0.3), material=matt(0.6)),
    )
    return tracer(rug, *things, **{"lights": (SUN,), "sky": 0.2, **options}), at(-2, 0, 1.5, pitch=0.6)


WIDE = Pinhole.from_fov(99, 67, 0.9)


def test_the_bits_depend_on_neither_the_threads_nor_what_was_seen_before(tmp_path):
    (one, pose), (many, _) = still_life(tmp_path), still_life(tmp_path, threads=3)
    positions, quaternions = described_poses(
        layout_of(*(thing(Sphere(1.0), each) for each in (at(), at(0, 0.4, 0.25), at(0, -0.4, 0.3))))
    )
    many.move(positions + 0.3, quaternions)
    before = many.light(pose, WIDE, Photo())
    many.move(positions, quaternions)
    assert np.array_equal(one.light(pose, WIDE, Photo()), many.light(pose, WIDE, Photo()))
    assert not np.array_equal(one.light(pose, WIDE, Photo()), before)


def test_denoising_comes_nearer_to_the_truth_and_keeps_the_light(tmp_path):
    scene, pose = still_life(tmp_path)
    truth = light(scene, pose, WIDE, samples=256)
    noisy, smooth = (light(scene, pose, WIDE, samples=4, denoise=each) for each in (False, True))
    assert np.abs(smooth - truth).mean() < 0.7 * np.abs(noisy - truth).mean()
    assert smooth.mean() == approx(truth.mean(), rel=0.02)


def test_depth_labels_outlines_and_textures_are_where_the_rasteriser_has_them(tmp_path):
    scene, pose = still_life(tmp_path, lights=(), sky=0.0)
    for index, placed in enumerate(scene.visuals):
        scene.set_material(
            index, Material(diffuse=grey(0.8 - 0.3 * index), texture=placed.visual.material.texture, lighting=False)
        )
    drawn = Renderer.render(scene, pose, WIDE, color=True, depth=True, visuals=True, supersampling=2)
    taken = Photographer(scene, Photo(exposure=0, samples=16)).render(pose, WIDE, color=True, depth=True, visuals=True)
    assert np.array_equal(taken.depth, drawn.depth) and np.array_equal(taken.visuals, drawn.visuals)
    assert np.abs(taken.color.astype(int) - drawn.color).mean() < 3


def test_a_stop_doubles_the_light_and_metering_makes_up_for_a_dim_sun():
    def level(intensity, exposure):
        scene = tracer(FLOOR, lights=(LightDescription(name="sun", type="directional", intensity=intensity),))
        return Photographer(scene, Photo(exposure=exposure)).render(down_from(0, 0, 1), SQUARE, color=True).color

    assert level(0.107, 1) == approx(127.5, abs=1)  # sRGB's middle is 0.214
    assert np.array_equal(level(0.01, None), level(10, None))
    assert 150 < level(0.01, None).mean() < 220


def test_fog_and_the_sky_are_the_worlds():
    scene = tracer(FLOOR, lights=(SUN,))
    scene.set_ambience(Ambience(ambient=grey(0), fog=Fog(color=(0.0, 0.0, 1.0, 1.0), start=0.0, end=8.0), sky=True))
    narrow = Pinhole.from_fov(8, 8, 0.01)
    assert light(scene, down_from(0, 0, 2), narrow).mean(axis=(1, 2)) == approx((0.75, 0.75, 1), abs=0.01)
    scene.set_ambience(Ambience(sky=True))
    taken, drawn = (
        each.render(at(z=1, pitch=-0.8), SQUARE, color=True).color
        for each in (Photographer(scene, Photo(exposure=0)), scene)
    )
    assert np.abs(taken.astype(int) - drawn).mean() < 3


def test_an_empty_world_is_its_background():
    assert light(tracer(sky=0.3), at(), Pinhole.from_fov(3, 1, 1), denoise=True) == approx(0.3)


@pytest.mark.parametrize(
    "settings", [{"samples": 0}, {"bounces": 1.5}, {"exposure": np.nan}, {"sun_size": -1}, {"environment": 3}]
)
def test_settings_are_checked(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Photo(**settings)
