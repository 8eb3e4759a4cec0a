import numpy as np
import pytest
from helpers.small_worlds import plugin
from helpers.studio import RED, block, camera, distortion, lens, pixels, studio, wall
from pytest import approx

from bandstand.render.renderer import Renderer
from bandstand.sensors.ray_casting import ray_caster

OPTICAL = "<optical_frame_id>optical</optical_frame_id>"
CLUTTER = (block("slope", "4 0 0 0 0.3 0.5", "1 30 30"), block("crate", "1.5 0.2 0.1 0.3 0.2 0.7", "0.4 0.4 0.4", RED))


@pytest.mark.parametrize("bends", ["", distortion(k1=-0.2, k2=0.05, p1=0.01)])
def test_depth_agrees_with_ray_casting_to_a_millimetre_away_from_edges(bends):
    sim = studio(camera("depth_camera", bends), *CLUTTER)
    points = sim.read("/cam/points").xyz()
    ranges = np.linalg.norm(points, axis=1)
    cast = ray_caster(sim, "visuals").cast(sim.model("rig").pose, points / ranges[:, None], 0, 100)
    expected = (cast * points[:, 0] / ranges).reshape(120, 160)
    smooth = sum(np.abs(np.gradient(np.gradient(expected, axis=axis), axis=axis)) for axis in (0, 1)) < 1e-3
    assert smooth.mean() > 0.8
    assert np.abs(pixels(sim) - expected)[smooth].max() < 1e-3


@pytest.mark.parametrize("bends", ["", distortion(k1=0.2, p2=0.01)])
def test_each_point_projects_through_the_camera_info_onto_its_own_pixel(bends):
    cv2 = pytest.importorskip("cv2")
    sim = studio(camera("rgbd_camera", OPTICAL + lens(fx=150, fy=140, cx=85, cy=55) + bends), *CLUTTER)
    cloud, info = sim.read("/cam/points"), sim.read("/cam/camera_info")
    optical = cloud.xyz()[:, [1, 2, 0]] * (-1, -1, 1)  # as in gz-sim, the frame's name does not turn the points
    places, _ = cv2.projectPoints(optical, np.zeros(3), np.zeros(3), info.k.reshape(3, 3), info.d)
    assert np.abs(places.reshape(120, 160, 2) - np.stack(np.meshgrid(range(160), range(120)), -1)).max() < 1e-3
    assert np.array_equal(cloud.to_array()["x"], pixels(sim, "/cam/depth_image"))
    assert np.array_equal(cloud.data.reshape(120, 160, 16)[..., 14:11:-1], pixels(sim, "/cam/image"))
    assert cloud.header.frame_id == info.header.frame_id == "optical" and cloud.is_dense
    assert ["x forward" in each.message for each in sim.findings] == [True]


def test_without_an_optical_frame_the_cloud_is_in_the_sensors_own():
    sim = studio(camera("depth_camera", "<pose>0.5 0 0 0 0 0.2</pose>"), wall(2))
    assert sim.read("/cam/points").xyz()[:, 0] == approx(2, abs=1e-4)


@pytest.mark.parametrize(
    ("library", "limits", "expected"),
    [
        ("camera", {"min_depth": 3}, -np.inf),
        ("camera", {"max_depth": 1}, np.inf),
        ("openni_kinect", {"pointCloudCutoffMax": 1}, np.nan),
        ("openni_kinect", {"useDepth16UC1Format": True}, 2000),
        ("depth_camera", {"useDepth16UC1Format": True, "pointCloudCutoff": 3}, 0),
    ],
)
def test_each_plugin_marks_readings_out_of_range_in_its_own_way(library, limits, expected):
    sim = studio(camera("depth", beside=plugin(f"libgazebo_ros_{library}.so", **limits)), wall(2))
    folder = "/sensor" if library == "camera" else ""
    assert np.array_equal(pixels(sim, f"{folder}/depth/image_raw"), np.full((120, 160), expected), equal_nan=True)
    assert sim.read(f"{folder}/points").is_dense == (expected == 2000)


def test_all_topics_share_one_rendering_and_none_costs_anything_unheard(monkeypatch):
    calls, render = [], Renderer.render
    monkeypatch.setattr(
        Renderer, "render", lambda *given, **options: calls.append(options) or render(*given, **options)
    )
    sim = studio(camera("rgbd_camera"), wall(2))
    sim.collect("/cam/camera_info")
    sim.run(1)
    assert calls == []
    sim.collect("/cam/depth_image")
    sim.run(0.1)
    assert len(calls) == 1 and not calls[0].get("color")
    images, clouds = sim.collect("/cam/image"), sim.collect("/cam/points")
    sim.run(1)
    assert len(calls) - 1 == len(images) == len(clouds) == 10


@pytest.mark.parametrize(
    ("beside", "gazebo", "topic", "layout"),
    [
        ("", None, "/cam/points", (12, 16)),
        ("", "harmonic", "/cam/points", (16, 24)),
        (plugin("libgazebo_ros_camera.so", camera_name="cam"), None, "/cam/points", (16, 32)),
    ],
)
def test_a_point_is_laid_out_as_its_gazebo_does(beside, gazebo, topic, layout):
    cloud = studio(camera("rgbd_camera", beside=beside), wall(2, RED), gazebo=gazebo).read(topic)
    assert (cloud.fields[3].offset, cloud.point_step) == layout
    assert (cloud.to_array()["rgb"].view(np.uint32) == 0xFF0000).all()
    assert cloud.xyz()[:, 2 if beside else 0] == approx(2, abs=1e-4)
