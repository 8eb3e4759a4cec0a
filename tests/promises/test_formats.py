"""A sample of each of our formats, as its version was first written. They are never edited, and must always open."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import bandstand
from bandstand import experiments, reality
from bandstand.mapping import OccupancyMap
from bandstand.recording.reading import Recording

SAMPLES = Path(__file__).with_name("formats_1")


def test_a_recording_has_its_scene_its_poses_and_its_messages():
    """It is of world.sdf, whose box falls for half a second."""
    with Recording(SAMPLES / "recording.mcap") as recording:
        time, _, positions, _ = list(recording.frames())[-1]
    assert time == approx(0.5)
    assert positions[0] == approx([0, 0, 5 - 9.8 * 0.5**2 / 2], abs=0.005)
    felt = reality.read_log(SAMPLES / "recording.mcap").signal("/imu.linear_acceleration.z")
    assert felt.times == approx([0.1, 0.2, 0.3, 0.4, 0.5])
    assert felt.values == approx([0] * 5, abs=1e-9)


def test_a_recording_of_format_2_has_exact_poses_its_sensors_frames_and_its_soft_bodies():
    """It is of the world.sdf beside it, whose box falls for half a second in UTM coordinates, near a pinned rope."""
    with Recording(SAMPLES.with_name("formats_2") / "recording.mcap") as recording:
        time, scene, positions, _ = list(recording.frames())[-1]
        rope = recording.soft_points_at(time)["rope"]
    assert positions[0, :2].tolist() == [500000.125, 5000000.0625]
    assert positions[0, 2] == approx(5 - 9.8 * 0.5**2 / 2, abs=0.005)
    assert [(each.sensor, each.frame_id) for each in scene.sensor_frames] == [("box::link::lidar", "laser")]
    assert rope - (500003, 5000000.0625, 5) == approx(np.array([[-0.5, 0, 0], [0, 0, 0], [0.5, 0, 0]]), abs=1e-3)


@pytest.mark.parametrize("name", ["map.bt", "map.ot"])
def test_a_map_has_its_one_ray(name):
    points = [(x, 0.05, 0.05) for x in (0.55, 1.05, 1.55)]
    assert OccupancyMap.load(SAMPLES / name).state(points).tolist() == [0, 1, -1]


def test_an_overlay_changes_its_model():
    sim = bandstand.load(SAMPLES / "pendulum.overlay.xml")
    assert (sim.step_size, sim.link("pendulum::arm").mass) == (0.002, approx(1.2))
    assert experiments.Parameters(sim).get("pivot.damping") == approx(0.08)


def test_a_soft_body_has_its_points():
    assert bandstand.load(SAMPLES / "cloth.sdf").model("flag").points.shape == (35, 3)


def test_a_scenario_runs():
    result = experiments.run_scenario(SAMPLES / "scenario.yaml")
    assert (result.passed, len(result.verdicts), list(result.measures)) == (True, 2, ["final_x"])
    assert 3 <= result.parameters["rover::base_link.mass"] <= 4


def test_a_grasp_file_runs():
    found = experiments.run_grasps(SAMPLES / "grasp.yaml", trials=1, workers=0)["experiments"]
    assert (found["firm"]["trials"], found["firm"]["dropped"]) == (1, 0)


def test_a_calibration_finds_the_values_that_made_its_logs(tmp_path):
    found = reality.calibrate(SAMPLES / "calibration.yaml", out=tmp_path, workers=1, report=False).to_dict()
    values = {name: each["value"] for name, each in found["parameters"].items()}
    assert values == approx({"pivot.damping": 0.08, "arm.mass": 1.2}, rel=0.02)


def test_a_randomisation_file_is_drawn_from(tmp_path):
    randomise = SAMPLES / "randomisation.yaml"
    experiments.write_dataset(SAMPLES / "world.sdf", tmp_path, count=1, randomise=randomise, size=(32, 24))
    coco = json.loads((tmp_path / "annotations.json").read_text())
    poses = coco["images"][0]["camera"]["world_from_camera"], coco["annotations"][0]["camera_from_model"]
    world_from_camera, camera_from_box = (bandstand.Pose(each["position"], each["quaternion"]) for each in poses)
    assert 1 <= (world_from_camera @ camera_from_box).position[0] <= 1.5
