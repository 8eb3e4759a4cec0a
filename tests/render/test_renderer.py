"""Depth, visuals, and what holds for every kind of image."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import inf, pi

import numpy as np
import pytest
from pytest import approx
from render.scenery import at, layout_of, lumpy_ball, plain_cast, random_pose, rays_of, thing

from bandstand.formats.reading import read
from bandstand.geometry.material import Material
from bandstand.geometry.pose import IDENTITY
from bandstand.render.pinhole import Pinhole
from bandstand.render.rays import RayCaster
from bandstand.render.renderer import NO_VISUAL, Renderer
from bandstand.scene.layout import Layout
from bandstand.scene.model import LightDescription
from bandstand.scene.shapes import Box, Capsule, Cone, Cylinder, Ellipsoid, Mesh, Plane, Sphere
from bandstand.support.errors import Findings, InputError

CAMERA = Pinhole.from_fov(160, 120, 1.2, near=0.1, far=30)
SKEWED = Pinhole(width=67, height=45, fx=50, fy=41, cx=25.3, cy=30.8, skew=7, near=0.7, far=5)
EVERYTHING = {"color": True, "depth": True, "visuals": True}


def renderer_of(*links, **options):
    return Renderer(layout_of(*links), Findings(), **options)


def depth_by_rays(layout, pose, camera):
    directions, lengths = rays_of(camera)
    hits = RayCaster(layout, Findings(), surfaces="visuals").hits(pose, directions, 0, inf)
    return (hits.distances / lengths).reshape(camera.height, camera.width), hits.links.reshape(camera.height, -1)


def away_from_edges(labels):
    padded = np.pad(labels, 1, "edge")
    return (np.lib.stride_tricks.sliding_window_view(padded, (3, 3)) == labels[..., None, None]).all((2, 3))


def busy_world():
    random = np.random.default_rng(5)
    looks = [Material(diffuse=(*random.uniform(size=3), opacity)) for opacity in (1, 1, 0.5)]
    shapes = [Box((1, 0.5, 0.7)), Sphere(0.5)]
    things = [thing(shapes[n % 2], at(6) @ random_pose(random, 2), material=looks[n % 3]) for n in range(20)]
    sun = LightDescription(name="sun", type="directional", direction=(0.3, 0.2, -1), cast_shadows=True)
    return layout_of(thing(Plane(), at(z=-2)), *things, lights=(sun,))


@pytest.mark.parametrize("two_sided", [False, True])
def test_depth_and_visuals_are_what_testing_every_triangle_gives(tmp_path, two_sided):
    random, material = np.random.default_rng(4), Material(double_sided=two_sided)
    shapes = [lumpy_ball(tmp_path / "ball.obj", 9)[0], Box((1, 2, 0.5))]
    poses = [random_pose(random, 3) for _ in range(14)]
    layout = layout_of(*(thing(shapes[n % 2], pose, material=material) for n, pose in enumerate(poses)))
    renderer = renderer_of(*(thing(shapes[n % 2], material=material) for n in range(14)))
    renderer.move([pose.xyz for pose in poses], [pose.wxyz for pose in poses])
    directions, lengths = rays_of(SKEWED)
    for pose in (random_pose(random, 1) for _ in range(3)):
        limits = SKEWED.near * lengths[:, None], SKEWED.far * lengths[:, None]
        distances, links = plain_cast(layout, pose, directions, *limits, two_sided=two_sided)
        images = renderer.render(pose, SKEWED, depth=True, visuals=True)
        agree = (images.visuals.ravel() == links) & np.isclose(images.depth.ravel(), distances / lengths, atol=1e-4)
        assert (links >= 0).mean() > 0.1
        assert (~agree).sum() <= 1  # a centre within a thousandth of a pixel of an edge may go either way


def test_depth_agrees_with_rays_to_a_millimetre_on_large_round_solids_and_distant_ground():
    shapes = [Sphere(2), Cylinder(1.5, 3), Capsule(1, 2), Ellipsoid((1, 2, 1.5)), Cone(1.5, 3)]
    solids = [thing(shape, at(12, 3.5 * n - 7, 2, 0.2 * n, 0.1)) for n, shape in enumerate(shapes)]
    layout, camera = layout_of(thing(Plane()), *solids), Pinhole.from_fov(320, 240, 1.4, far=100)
    pose = at(0.3, 0.2, 0.4, 0.02, -0.03, 0.01)
    depth, links = depth_by_rays(layout, pose, camera)
    images = Renderer(layout, Findings()).render(pose, camera, depth=True, visuals=True)
    inner = away_from_edges(links)
    assert set(links[inner]) == {-1, 0, 1, 2, 3, 4, 5}
    assert (images.visuals == links)[inner].all()
    np.testing.assert_allclose(images.depth[inner], depth[inner], atol=1e-3, rtol=0)


def test_depth_agrees_with_rays_in_the_aws_warehouse(corpus):
    layout = Layout(read(next(corpus.rglob("small_warehouse.world")), Findings()))
    renderer, camera = Renderer(layout, Findings()), Pinhole.from_fov(320, 240, 1.047)
    for pose in (at(0, -7, 1.5, 0, 0.05, 1.2), at(0.5, 2, 0.3, 0.1, -0.2, -1)):
        close = np.abs(renderer.render(pose, camera, depth=True).depth - depth_by_rays(layout, pose, camera)[0]) < 1e-3
        assert close.mean() > 0.999  # the rest lie on edges


def test_no_pixel_shows_through_the_edges_or_corners_of_a_closed_mesh(tmp_path):
    mesh, vertices, _ = lumpy_ball(tmp_path / "ball.obj", 24)
    renderer = renderer_of(thing(mesh, material=Material(double_sided=True)))
    camera = Pinhole.from_fov(33, 33, 2.0)
    for x, y, z in vertices:  # the middle pixel looks right at a corner
        pose = at(pitch=-np.arctan2(z, np.hypot(x, y)), yaw=np.arctan2(y, x))
        depth = renderer.render(pose, camera, depth=True).depth
        assert depth.max() < 1.05
        assert depth[16, 16] == approx(np.linalg.norm((x, y, z)), abs=1e-4)


def test_a_point_is_seen_where_opencvs_formula_puts_it():
    camera, (x, y, z) = replace(SKEWED, width=70, height=60), (0.5, -0.4, 2.0)
    images = renderer_of(thing(Sphere(0.1), at(z, -x, -y))).render(IDENTITY, camera.finer(8), visuals=True)
    rows, columns = np.nonzero(images.visuals == 0)
    centre = (np.array((columns.mean(), rows.mean())) + 0.5) / 8 - 0.5
    assert centre == approx(((50 * x + 7 * y) / z + 25.3, 41 * y / z + 30.8), abs=0.06)  # perspective moves it 0.03


@pytest.mark.parametrize(("width", "height"), [(1, 1), (7, 33), (300, 2), (8, 64)])
def test_an_image_of_any_size_is_a_part_of_a_larger_one(width, height):
    renderer, whole = Renderer(busy_world(), Findings()), replace(CAMERA, width=304, height=72, cx=3, cy=1)
    large = renderer.render(IDENTITY, whole, **EVERYTHING)
    small = renderer.render(IDENTITY, replace(whole, width=width, height=height), **EVERYTHING)
    for part, image in zip(small, large, strict=True):
        assert part.flags.c_contiguous
        np.testing.assert_array_equal(part, image[:height, :width])


def test_near_and_far_cut_a_slanting_surface_at_their_planes():
    camera = replace(CAMERA, near=3.0, far=8.0)
    depth = renderer_of(thing(Plane())).render(at(z=1), camera, depth=True).depth
    expected = 1 / camera.rays()[..., 1]
    np.testing.assert_allclose(depth, np.where((expected >= 3) & (expected <= 8), expected, inf), rtol=1e-5)


def test_only_what_is_asked_for_is_made_and_it_is_the_same_as_with_the_rest():
    renderer = Renderer(busy_world(), Findings())
    alone = {name: renderer.render(IDENTITY, CAMERA, **{name: True}) for name in ("depth", "visuals", "color")}
    together = renderer.render(IDENTITY, CAMERA, **EVERYTHING)
    for name, images in alone.items():
        assert [image is not None for image in images] == [field == name for field in images._fields]
        np.testing.assert_array_equal(getattr(images, name), getattr(together, name))


def test_of_two_surfaces_in_one_plane_the_one_listed_last_is_seen_without_speckles():
    renderer = renderer_of(thing(Plane()), thing(Box((2, 2, 0.2)), at(3, 0, -0.1, yaw=0.3)))
    alone = renderer_of(thing(Plane(size=(2, 2)), at(3, 0, 0, yaw=0.3)))
    pose = at(0.1, 0.2, 1, 0.1, 0.3, 0.05)
    rug = renderer.render(pose, CAMERA, visuals=True).visuals == 1
    np.testing.assert_array_equal(rug, alone.render(pose, CAMERA, visuals=True).visuals == 0)


def test_depth_and_visuals_show_the_first_surface_that_is_not_wholly_transparent_or_masked():
    looks = [{"transparency": 1.0}, {"visibility_flags": 2}, {"transparency": 0.5}, {}]
    renderer = renderer_of(*(thing(Box((0.2, 9, 9)), at(n + 1.1), **look) for n, look in enumerate(looks)))
    images = renderer.render(IDENTITY, CAMERA, **EVERYTHING, visibility_mask=1)
    np.testing.assert_allclose(images.depth, 3, rtol=1e-5)
    assert {renderer.visuals[index].name for index in np.unique(images.visuals)} == {"thing2::link::visual"}
    assert (renderer.render(IDENTITY, CAMERA, visuals=True).visuals == 1).all()


def test_collisions_are_drawn_on_request():
    link = replace(thing(Sphere(1), at(5)), visuals=thing(Sphere(2)).visuals)
    images = renderer_of(link, surfaces="collisions").render(IDENTITY, Pinhole.from_fov(9, 9, 1), **EVERYTHING)
    assert images.depth[4, 4] == approx(4)
    assert images.color[4, 4].tolist() != images.color[0, 0].tolist()


def test_an_empty_world_shows_its_background():
    images = renderer_of().render(IDENTITY, SKEWED, **EVERYTHING)
    assert (images.color == approx(0.7 * 255, abs=0.51)) and (images.depth == inf).all()
    assert (images.visuals == NO_VISUAL).all()


def test_links_that_have_diverged_do_not_hide_the_others():
    renderer = renderer_of(*(thing(Sphere(1)) for _ in range(4)))
    renderer.move([(np.nan, 0, 0), (3, 0, 0), (inf, 0, 0), (1e300, 0, 0)], [(1, 0, 0, 0)] * 4)
    assert set(np.unique(renderer.render(IDENTITY, CAMERA, **EVERYTHING).visuals)) == {NO_VISUAL, 1}


def test_a_mesh_that_cannot_be_opened_is_a_finding(tmp_path):
    findings = Findings()
    renderer = Renderer(layout_of(thing(Mesh(tmp_path / "gone.dae")), thing(Sphere(1), at(3))), findings)
    assert renderer.render(IDENTITY, CAMERA, **EVERYTHING).visuals.max() == 1
    assert ["gone.dae" in finding.message for finding in findings] == [True]


def bytes_of_a_busy_image(threads):
    images = Renderer(busy_world(), Findings(), threads=threads).render(IDENTITY, CAMERA.finer(3), **EVERYTHING)
    return b"".join(image.tobytes() for image in images)


def test_the_bits_are_the_same_for_any_number_of_threads_and_with_several_renderers_at_once():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(bytes_of_a_busy_image, (2, 3, 7))) == {bytes_of_a_busy_image(1)}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_process_forked_after_rendering_renders_the_same():
    expected = bytes_of_a_busy_image(3)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(bytes_of_a_busy_image, (3,)).get(60) == expected


@pytest.mark.parametrize("camera", [CAMERA, replace(SKEWED, far=inf)])
def test_a_framed_world_fills_the_image_without_touching_its_border(camera):
    renderer = renderer_of(thing(Plane()), thing(Box((1, 2, 1)), at(9, 4, 0.5)), thing(Box((1, 1, 3)), at(12, 5, 1.5)))
    for links, wanted in ((None, [1, 2]), ([2], [2])):
        pose = renderer.framing(camera, links, azimuth=2.0, elevation=0.4)
        seen = np.isin(renderer.render(pose, camera, visuals=True).visuals, wanted)
        assert not (seen[[0, -1]].any() or seen[:, [0, -1]].any())
        assert max(np.ptp(np.flatnonzero(seen.any(axis))) / seen.shape[1 - axis] for axis in (0, 1)) > 0.85
        assert pose.rpy == approx((0, 0.4, 2.0 - pi))


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda renderer: renderer.render(IDENTITY, CAMERA), "no image"),
        (lambda renderer: renderer.render(IDENTITY, CAMERA, color=True, supersampling=0), "supersampling"),
        (lambda renderer: renderer.set_material(1, None), "no visual 1"),
        (lambda renderer: renderer.move([], []), "1×3 positions"),
        (lambda renderer: renderer_of(threads=0), "threads"),
        (lambda renderer: renderer_of(surfaces="both"), "surfaces"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(act, words):
    with pytest.raises(InputError, match=words):
        act(renderer_of(thing(Sphere(1))))
