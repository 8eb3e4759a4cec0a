from math import pi

import pytest
from helpers.sensor_rigs import mast, slab, xyz
from helpers.small_worlds import box, plugin, sensor, tags, world
from pytest import approx

import bandstand

FRUSTUM = f"<logical_camera>{tags(near=1, far=5, horizontal_fov=pi / 2, aspect_ratio=2)}</logical_camera>"
CAMERA = sensor("logical_camera", FRUSTUM, topic="seen")


@pytest.mark.parametrize(
    ("place", "seen"),
    [
        ((3, 0, 0), True),
        ((3, 2.9, 1.4), True),
        ((3, 3.1, 0), False),
        ((3, 0, -1.6), False),
        ((0.9, 0, 0), False),
        ((5.1, 0, 0), False),
    ],
)
def test_it_sees_the_models_whose_origins_are_in_its_frustum_and_places_them_in_its_frame(place, seen):
    ahead, left, up = place
    target = slab("target", -left, ahead, up + 1, "0.5 0.5 0.5")
    image = bandstand.load(world(mast(CAMERA, f"0 0 1 0 0 {pi / 2}"), target, ground=False)).read("/seen")
    assert [(each.name, xyz(each.pose.position)) for each in image.model] == [("target", approx(place))] * seen


def test_in_gazebo_classic_it_is_enough_that_a_model_reaches_in():
    camera = box("camera", static=True, on_link=sensor("logical_camera", FRUSTUM), inside=plugin("libCameraPlugin.so"))
    sim = bandstand.load(world(camera, slab("long", 3, 5, 0, "1 5 1"), slab("short", 3, -5, 0, "1 1 1"), ground=False))
    assert [each.name for each in sim.read("/gazebo/test/camera/link/sensor/models").model] == ["long"]
