from math import inf, pi

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, plugin, sdf, sensor, solid, tags, world
from pytest import approx

import bandstand

CUBE = "<box><size>0.2 0.2 0.2</size></box>"
SHOWN = f"<link name='link'>{solid(CUBE, parts=['visual'])}</link>"
SQUARE = ((0, 0, 0), (1, 1, 0), (2, 1, 1), (3, 0, 1), (4, 0, 0))


def trajectory(*waypoints, number=0, tension=0):
    """Each waypoint is a time, x, y and perhaps a yaw, a metre up."""
    poses = (tags(time=time, pose=f"{x} {y} 1 0 0 {sum(yaw)}") for time, x, y, *yaw in waypoints)
    inside = "".join(tags(waypoint=each) for each in poses)
    return f"<trajectory id='{number}' type='walk' tension='{tension}'>{inside}</trajectory>"


def actor(*trajectories, inside=SHOWN, **script):
    return f"<actor name='walker'>{inside}<script>{tags(**script)}{''.join(trajectories)}</script></actor>"


def places(sim, *times):
    return np.array([sim.run(time - sim.time) or sim.models["walker"].pose.xyz[:2] for time in times])


def test_it_passes_its_waypoints_on_a_catmull_rom_spline_and_loops():
    sim = bandstand.load(world(actor(trajectory(*SQUARE))))
    assert places(sim, 0.5, 1, 2, 4, 5) == approx(np.array([(0.5, -0.125), (1, 0), (1, 1), (0, 0), (1, 0)]))
    assert sim.findings == []
    sim.reset()
    assert places(sim, 0, 1) == approx(np.array([(0, 0), (1, 0)]))


def test_full_tension_goes_straight_and_it_turns_the_short_way():
    sim = bandstand.load(world(actor(trajectory((0, 0, 0, 3), (1, 1, 0, -3), (2, 1, 1), tension=1))))
    assert places(sim, 0.25)[0] == approx((3 / 16 - 2 / 64, 0))
    # About one axis, squad blends the angles with control points that lie a quarter of each bend outside them.
    first, second, third = 3, 2 * pi - 3, 2 * pi
    even, guided = (3 * first + second) / 4, (3 * (5 * first - second) + 6 * second - first - third) / 16
    assert sim.models["walker"].pose.rpy[2] == approx(5 / 8 * even + 3 / 8 * guided)


def test_trajectories_play_by_id_after_the_delay_and_it_stays_at_the_end():
    second, first = trajectory((0, 1, 0), (2, 1, 5), number=1), trajectory((0, 0, 0), (1, 1, 0))
    sim = bandstand.load(world(actor(second, first, delay_start=1, loop=False)))
    assert places(sim, 0.9, 2, 3, 9) == approx(np.array([(0, 0), (1, 0), (1, 2.5), (1, 5)]))


def test_without_auto_start_it_waits_to_be_played():
    sim = bandstand.load(world(actor(trajectory(*SQUARE), auto_start=False)))
    assert places(sim, 1)[0] == approx((0, 0))
    sim.plugins["walker::script"].play()
    assert places(sim, 2)[0] == approx((1, 0))


def test_a_spawned_actor_walks_from_its_pose_and_can_be_removed():
    sim = bandstand.load(world())
    sim.spawn(sdf(actor(trajectory(*SQUARE))), pose=bandstand.Pose.from_xyz_rpy(10, 0, 0, 0, 0, pi / 2))
    assert places(sim, 1)[0] == approx((10, 1))
    sim.remove("walker")
    sim.step()
    assert "walker" not in sim.models


@pytest.mark.parametrize(
    ("kind", "parts", "seen"), [("gpu_lidar", ["visual"], 0.9), ("ray", ["visual"], inf), ("ray", ["collision"], 0.9)]
)
def test_each_kind_of_lidar_sees_its_own_surfaces_go_by(kind, parts, seen):
    walker = actor(trajectory((0, 1, -2), (2, 1, 2)), inside=f"<link name='link'>{solid(CUBE, parts=parts)}</link>")
    sim = bandstand.load(world(walker, box("post", "0 0 1 0 0 0", static=True, on_link=lidar(kind))))
    assert sim.read("/scan").ranges[0] == inf
    sim.run(1)
    assert sim.read("/scan").ranges[0] == approx(seen, abs=1e-4)


def test_it_pushes_nothing():
    walker = actor(trajectory((0, -1, 0), (1, 1, 0)), inside=f"<link name='link'>{solid(CUBE)}</link>")
    sim = bandstand.load(world(walker, box("balloon", "0 0 1 0 0 0"), gravity=0))
    sim.run(0.9)
    assert sim.model("balloon").pose.xyz == approx((0, 0, 1))


@pytest.mark.parametrize(("skin", "depth", "words"), [("skin.obj", 2.5, "rest pose"), ("absent.dae", 2.84, "figure")])
def test_a_camera_sees_the_skin_or_a_figure_in_its_place(tmp_path, skin, depth, words):
    (tmp_path / "skin.obj").write_text("v -1 -1 -1\nv -1 0 1\nv -1 1 -1\nf 1 2 3\n")
    looks = (
        f"<skin>{tags(filename=skin, scale=0.5)}</skin><animation name='walk'>{tags(filename='skin.obj')}</animation>"
    )
    lens = tags(camera=tags(horizontal_fov=0.5, image=tags(width=33, height=33)))
    post = box(
        "post", "0 0 1.1 0 0 0", size="0.01 0.01 0.01", static=True, on_link=sensor("depth_camera", lens, topic="depth")
    )
    (tmp_path / "w.sdf").write_text(world(actor(trajectory((0, 3, -4), (2, 3, 4)), inside=looks), post))
    sim = bandstand.load(tmp_path / "w.sdf")
    assert sim.read("/depth").to_array()[16, 16] == inf
    sim.run(1)
    assert sim.read("/depth").to_array()[16, 16] == approx(depth, abs=0.005)
    assert any(words in each.message and "not animated" in each.message for each in sim.findings)


def test_waypoints_count_from_its_pose_in_gz_sim_and_lie_on_the_worlds_ground_in_classic():
    walker = actor(trajectory(*SQUARE).replace(" 1 0 0 0<", " 0 0 0 0<"), inside="<pose>5 0 1 0 0 0</pose>")
    for systems, place in ((plugin("gz-sim-physics-system"), (6, 0, 1)), ("", (1, 0, 1))):
        sim = bandstand.load(world(walker, systems))
        sim.run(1)
        assert sim.link("walker::skin").pose.xyz == approx(place)


def test_an_actor_cannot_share_a_models_name():
    with pytest.raises(bandstand.InputError, match="walker"):
        bandstand.load(world(actor(), box("walker")))
