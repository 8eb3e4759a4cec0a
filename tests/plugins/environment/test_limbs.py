"""Actors' limbs, against the closed forms of a small figure and against Gazebo Classic."""

import json
from math import cos, pi, sin

import numpy as np
import pytest
from helpers.puppet import CAPTURE, KICK, at, puppet
from helpers.small_worlds import box, lidar, plugin, sensor, tags, world
from pytest import approx

import bandstand
from bandstand.experiments import write_dataset

LEG = 0.8


def trajectory(*waypoints, kind="walk", number=0):
    stops = "".join(tags(waypoint=tags(time=time, pose=pose)) for time, pose in waypoints)
    return f"<trajectory id='{number}' type='{kind}'>{stops}</trajectory>"


def animation(name="walk", file="puppet.dae", **more):
    return f"<animation name='{name}'>{tags(filename=file, **more)}</animation>"


STANDING = trajectory((0, "3 0 1 0 0 0"), (10, "3 0 1 0 0 0"))


@pytest.fixture
def load(tmp_path):
    (tmp_path / "puppet.dae").write_text(puppet())
    (tmp_path / "still.dae").write_text(puppet({"hips": [at(0, 0, 0.5) @ KICK["hips"][0]] * 2}))
    (tmp_path / "capture.bvh").write_text(CAPTURE)

    def load(inside, *others, gazebo="jetty", scale=1):
        actor = f"<actor name='walker'><skin>{tags(filename='puppet.dae', scale=scale)}</skin>{inside}</actor>"
        (tmp_path / "w.sdf").write_text(world(actor, *others, ground=False))
        return bandstand.load(tmp_path / "w.sdf", gazebo=gazebo)

    return load


def bones(sim, time=None):
    sim.run(0 if time is None else time - sim.time)
    return {name: pose.position for name, pose in sim.plugins["walker::script"].bones().items()}


def swing(sim, time=None):
    """Return how far the leg has swung forwards, in right angles. That is the clip's time, in its first second."""
    found = bones(sim, time)
    x, y, z = found["foot"] - found["hips"]
    return np.arctan2(np.hypot(x, y), -z) / (pi / 2)


@pytest.mark.parametrize(("gazebo", "hips"), [("jetty", (3, 0, 1)), ("classic", (3, 0.05, 2))])
def test_on_a_path_classic_keeps_the_rise_and_sway_of_the_hips_and_gz_sim_does_not(load, gazebo, hips):
    sim = load(animation() + tags(script=STANDING), gazebo=gazebo)
    found = bones(sim, 0.5)
    assert found["hips"] == approx(hips, abs=1e-6)
    assert found["foot"] - hips == approx((LEG * sin(pi / 4), 0, -LEG * cos(pi / 4)), abs=1e-6)
    assert sim.findings == []


def test_in_classic_a_path_on_the_ground_has_the_hips_at_the_height_of_the_clip(load):
    sim = load(animation() + tags(script=STANDING.replace("3 0 1", "3 0 0")), gazebo="classic", scale=0.5)
    assert bones(sim, 0)["hips"] == approx((3, 0, 0.5))
    assert bones(sim)["foot"] == approx((3, 0, 0.1), abs=1e-6)


@pytest.mark.parametrize(("gazebo", "hips"), [("jetty", (5.25, 0.05, 1)), ("classic", (5, 0, 1.5))])
def test_without_a_script_gz_sim_plays_the_skins_own_clip_and_classic_the_named_one(load, gazebo, hips):
    sim = load(tags(pose="5 0 0 0 0 0") + animation(file="still.dae"), gazebo=gazebo)
    assert bones(sim, 2.5)["hips"] == approx(hips, abs=1e-6)


def test_interpolate_x_plays_the_clip_by_the_distance_walked(load):
    path = trajectory((0, "0 0 1 0 0 0"), (10, "0 5 1 0 0 0"))
    sim = load(animation(interpolate_x=True) + tags(script=path))
    # At 0.5 m/s: half of the clip's first 0.5 m, a third of its next 1.5 m, and then round again.
    assert [swing(sim, time) for time in (0.5, 2, 4.5)] == approx([0.5, 2 / 3, 0.5], abs=1e-6)


def test_in_classic_the_distance_runs_on_from_round_to_round(load):
    there_and_back = trajectory((0, "0 0 0 0 0 0"), (1, "0.1 0 0 0 0 0"), (2, "0 0 0 0 0 0"))
    sim = load(animation(interpolate_x=True) + tags(script=there_and_back), gazebo="classic")
    assert [swing(sim, time) for time in (1, 3)] == approx([0.2, 0.6], abs=1e-6)


@pytest.mark.parametrize(("gazebo", "late"), [("jetty", 0.5), ("classic", 0)])
def test_classic_waits_before_each_round_and_gz_sim_before_the_first(load, gazebo, late):
    script = tags(delay_start=1) + trajectory((0, "0 0 1 0 0 0"), (1, "1 0 1 0 0 0"))
    sim = load(animation() + tags(script=script), gazebo=gazebo)
    assert [swing(sim, time) for time in (0.9, 1.5, 2.5)] == approx([0, 0.5, late], abs=1e-6)
    assert sim.model("walker").pose.xyz[0] == approx(late)


def test_a_script_can_be_played_from_any_time(load):
    sim = load(animation() + tags(script=trajectory((0, "0 0 1 0 0 0"), (1, "1 0 1 0 0 0"))))
    sim.plugins["walker::script"].play(0.4)
    assert (swing(sim, 0.1), sim.model("walker").pose.xyz[0]) == approx((0.5, 0.5), abs=1e-6)


def test_a_data_set_shows_an_actor_at_many_times_of_its_script(load, tmp_path):
    inside = animation() + tags(script=trajectory((0, "0 0 1 0 0 0"), (9, "9 0 1 0 0 0")))
    summary = write_dataset(lambda: load(inside), tmp_path / "set", count=6, size=(32, 24), settle=0, workers=0)
    coco = json.loads(summary.path.read_text())
    cameras = [bandstand.Pose(*each["camera"]["world_from_camera"].values()) for each in coco["images"]]
    places = [
        camera.apply(each["camera_from_model"]["position"])
        for camera, each in zip(cameras, coco["annotations"], strict=True)
    ]
    assert np.ptp(places, axis=0)[0] > 2


def test_a_trajectory_without_waypoints_plays_its_clip_once_in_place(load):
    script = trajectory((0, "0 0 0 0 0 0"), (1, "1 0 0 0 0 0")) + trajectory(kind="wait", number=1)
    sim = load(animation() + animation("wait", "still.dae") + tags(script=script), gazebo="classic")
    assert bones(sim, 1.9)["hips"] == approx((1, 0, 1.5))
    assert bones(sim, 2.5)["hips"] == approx((0.5, 0.05, 1), abs=1e-6)


def test_captured_motion_is_fitted_to_the_skin_as_gazebo_classic_fits_it(load):
    """The numbers are what Gazebo Classic 11 gave for these files."""
    script = trajectory((0, "2 1 3 0 0.5 0"), (10, "2 1 3 0 0.5 0"))
    sim = load(animation(file="capture.bvh") + tags(script=script), gazebo="classic")
    sim.run(1.36)
    found = sim.plugins["walker::script"].bones()
    assert (*found["hips"].xyz, *found["hips"].wxyz) == approx((3, 2, 1, 0.21053, 0.2808, 0.65215, 0.67196), abs=1e-5)
    in_hips = np.array([(found["hips"].inverse() @ found[name]).xyz for name in ("foot", "arm", "hand")])
    recorded = [(0.2297, -0.6799, 0.3535), (-0.0155, 0.4587, 0.1763), (0.2339, 0.6222, 0.2094)]
    assert in_hips == approx(np.array(recorded), abs=1e-4)


def test_in_gz_sim_captured_bones_have_their_own_lengths_times_the_scale(load):
    found = bones(load(animation(file="capture.bvh", scale=0.1) + tags(script=STANDING)))
    assert found["foot"] == approx((3, 0.3, 1 - 0.7), abs=1e-6)  # the capture's x is to the left, and its y is up


def test_a_steered_actor_plays_its_clip_by_the_metre_and_a_snapshot_keeps_its_place(load):
    follow = plugin("gz-sim-follow-actor-system", target="bait", velocity=0.5, min_distance=1.6, animation_x_vel=2)
    sim = load(tags(pose="0 0 1 0 0 0") + animation() + follow, box("bait", "2 0 0 0 0 0", static=True))
    assert swing(sim, 0.31) == approx(0.31, abs=1e-6)
    saved = sim.snapshot()
    assert swing(sim, 2) == approx(0.8, abs=1e-6)  # it stopped after 0.4 m
    sim.restore(saved)
    assert (swing(sim), *bones(sim)["hips"]) == approx((0.31, 0.155, 0, 1), abs=1e-6)


def test_every_sensor_sees_the_foot_where_it_has_swung(load):
    lens = tags(camera=tags(horizontal_fov=1, image=tags(width=65, height=65)))
    sensors = (
        *(lidar(kind, name=kind, topic=kind) for kind in ("ray", "gpu_lidar")),
        *(sensor(kind, lens, name=kind, topic=kind) for kind in ("depth_camera", "segmentation")),
    )
    post = box("post", f"6 0 1 0 0 {pi}", size="0.01 0.01 0.01", static=True, on_link="".join(sensors))
    sim = load(animation() + tags(script=STANDING) + plugin("gz-sim-label-system", label=9), post)

    def ahead():
        depth, label = (sim.read(each).to_array()[32, 32] for each in ("/depth_camera", "/segmentation/labels_map"))
        return sim.read("/ray").ranges[0], sim.read("/gpu_lidar").ranges[0], depth, label[0]

    assert ahead() == (np.inf, np.inf, np.inf, 0)
    sim.run(1)
    assert ahead() == approx((*[3 - LEG - 0.1] * 3, 9), abs=1e-4)
    sim.reset()
    assert ahead() == (np.inf, np.inf, np.inf, 0)


def test_two_actors_with_one_skin_have_poses_of_their_own(load):
    late = animation() + tags(script=tags(delay_start=5) + STANDING.replace("3 0 1", "5 0 1"))
    other = f"<actor name='other'><skin>{tags(filename='puppet.dae')}</skin>{late}</actor>"
    post = box("post", f"8 0 1 0 0 {pi}", size="0.01 0.01 0.01", static=True, on_link=lidar("gpu_lidar"))
    sim = load(animation() + tags(script=STANDING), other, post)
    sim.run(1)
    assert sim.read("/scan").ranges[0] == approx(5 - LEG - 0.1, abs=1e-4)


def test_no_file_is_read_until_something_looks(load, monkeypatch):
    monkeypatch.setattr("bandstand.geometry.files.rigs.read_file", lambda path: pytest.fail(f"{path} was read"))
    sim = load(animation() + tags(script=STANDING), box("post", static=True, on_link=lidar("gpu_lidar", update_rate=9)))
    sim.run(1)
    with pytest.raises(pytest.fail.Exception):
        sim.read("/scan")


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        (CAPTURE[:-30], "walk", "line 44"),
        (
            CAPTURE.replace("JOINT Wrist", "JOINT Wrist\n{\nJOINT Thumb").replace("MOTION", "}\nMOTION"),
            "walk",
            "7 bones",
        ),
        (CAPTURE, "wlak", "Did you mean 'walk'"),
    ],
    ids=["damaged", "another skeleton", "misspelt"],
)
def test_an_animation_that_cannot_be_played_is_a_finding(load, tmp_path, text, kind, words):
    (tmp_path / "capture.bvh").write_text(text)
    sim = load(animation(file="capture.bvh") + tags(script=STANDING.replace("walk", kind)))
    assert bones(sim)["hips"] == approx((3, 0, 1))
    (finding,) = sim.findings
    assert words in finding.message and finding.file.endswith("w.sdf")


@pytest.mark.parametrize("inside", ["", animation()], ids=["its own clip", "an animation"])
def test_a_skin_in_gltf_is_one_finding_before_anything_looks(tmp_path, inside):
    (tmp_path / "puppet.dae").write_text(puppet())
    (tmp_path / "person.glb").write_bytes(b"glTF")
    (tmp_path / "w.sdf").write_text(
        world(f"<actor name='walker'>{tags(skin=tags(filename='person.glb'))}{inside}</actor>")
    )
    sim = bandstand.load(tmp_path / "w.sdf")
    (finding,) = sim.findings
    assert "not animated" in finding.message and "person.glb is not COLLADA" in finding.message
    assert sim.plugins["walker::script"].skin.rig is None and sim.findings == [finding]


def test_a_damaged_skin_is_a_finding_even_if_it_only_plays_its_own_clip(load, tmp_path):
    (tmp_path / "puppet.dae").write_text(puppet().replace("INV_BIND_MATRIX", "OTHER"))
    sim = load("")
    assert sim.plugins["walker::script"].skin.rig is None
    assert ["INV_BIND_MATRIX" in each.message for each in sim.findings] == [True]


@pytest.mark.parametrize(("gazebo", "hips"), [("jetty", (3, 7, 1)), ("classic", (3, 0.05, 2))])
@pytest.mark.parametrize("placed", ["in its file", "by the call"])
def test_a_spawned_actor_is_posed_as_its_worlds_gazebo_would(load, tmp_path, gazebo, hips, placed):
    own, given = (tags(pose="0 7 0 0 0 0"), None) if placed == "in its file" else ("", at(0, 7))
    inside = own + tags(skin=tags(filename="puppet.dae")) + animation() + tags(script=STANDING)
    (tmp_path / "a.sdf").write_text(f"<sdf version='1.6'><actor name='walker'>{inside}</actor></sdf>")
    sim = bandstand.load(world(), gazebo=gazebo)
    sim.spawn(tmp_path / "a.sdf", pose=given)
    assert bones(sim, 0.5)["hips"] == approx(hips, abs=1e-6)
