"""Cameras and lidars see ropes, cloth and soft blocks where they now are."""

from math import pi

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, plugin, sensor, tags, world
from pytest import approx

import bandstand
from bandstand.geometry.grid_surfaces import covering, sheets
from bandstand.geometry.mesh import area_vectors

LENS = tags(camera=tags(horizontal_fov=1, image=tags(width=65, height=65), segmentation_type="semantic"))


def soft(pose, inside="", **values):
    body = f"<bandstand:soft_body>{tags(**values)}</bandstand:soft_body>"
    return f"<model name='soft'>{tags(pose=pose)}{body}{inside}</model>"


def post(pose, *sensors):
    return box("post", pose, size="0.01 0.01 0.01", static=True, on_link="".join(sensors))


@pytest.mark.parametrize("kind", ["ray", "gpu_lidar"])
@pytest.mark.parametrize(
    ("body", "distance"),
    [
        (soft(f"2 0 1 0 {pi / 2} 0", size="1", count="6", radius=0.05), 1.95),
        (soft(f"2 0 1 0 {pi / 2} 0", size="1 1", count="4 4"), 2),
        (soft("2 0 1 0 0 0", size="0.4 0.4 0.4", count="3 3 3"), 1.8),
    ],
    ids=["rope", "cloth", "block"],
)
def test_a_lidar_meets_each_kind(kind, body, distance):
    sim = bandstand.load(world(body, post("0 0 1.03 0 0 0", lidar(kind)), gravity=0))
    ranges = sim.read("/scan").ranges
    assert ranges[0] == approx(distance, abs=2e-3)  # a rope has twelve sides
    assert np.isinf(ranges[180])


def test_cameras_follow_a_falling_cloth_with_its_colour_its_label_and_its_box():
    label = plugin("gz-sim-label-system", label=7)
    cloth = soft("0 0 2 0 0 0", label, size="0.6 0.4", count="4 4", color="0 0 1")
    cameras = (
        sensor(kind, LENS.replace("</camera>", "<box_type>3d</box_type></camera>"), name=kind, topic=kind)
        for kind in ("depth_camera", "camera", "segmentation", "boundingbox")
    )
    sim = bandstand.load(world(cloth, post(f"0 0 3 0 {pi / 2} 0", *cameras)))
    assert sim.read("/depth_camera").to_array()[32, 32] == approx(1)
    sim.run(0.4)
    assert sim.read("/depth_camera").to_array()[32, 32] == approx(1 + 9.8 * 0.4**2 / 2, abs=0.01)
    red, green, blue = sim.read("/camera").to_array()[32, 32]
    assert blue > 50 > max(red, green)
    assert sim.read("/segmentation/labels_map").to_array()[[32, 0], 32, 0].tolist() == [7, 0]
    (found,) = sim.read("/boundingbox").detections
    assert (found.id, found.bbox.size.x, found.bbox.size.y) == ("soft", approx(0.6, abs=1e-3), approx(0.4, abs=1e-3))


def test_every_sheet_faces_outwards():
    for count in ((5,), (3, 4, 5)):
        points = bandstand.SoftBody(size=(1.0,) * len(count), count=count).points().reshape(*count, 3)
        mesh = covering(sheets(points, 0.1))
        corners = mesh.vertices[mesh.faces]
        volume = (area_vectors(corners) * corners[:, 0]).sum() / 3
        assert volume == approx(1 if len(count) == 3 else 3 * 0.1**2 * (1 + 0.2 / 3))  # a dodecagon's area is 3 r²
        assert ((mesh.normals * mesh.vertices).sum(axis=1) >= 0).all()
