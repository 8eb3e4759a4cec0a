from helpers.small_worlds import plugin, sensor, world
from helpers.studio import BLACK_SKY, pixels, tripod, view, wall

import bandstand


def test_four_sensors_are_published_as_one_realsense():
    kinds = {"color": "camera", "depth": "depth", "ired1": "camera", "ired2": "camera"}
    sensors = [sensor(kind, view(), name=f"d435{name}") for name, kind in kinds.items()]
    values = {"prefix": "d435", "depthOpticalframeName": "optical", "pointCloud": True, "depthUpdateRate": 30}
    rig = tripod(*sensors, inside=plugin("librealsense_gazebo_plugin.so", name="camera", **values))
    sim = bandstand.load(world(BLACK_SKY, rig, wall(1.5), gravity=0, ground=False))
    assert sim.findings == []
    assert {"/camera/color/image_raw", "/camera/infra2/camera_info", "/camera/depth/camera_info"} < set(sim.topics)
    assert (pixels(sim, "/camera/depth/image_raw") == 1500).all()
    assert sim.read("/camera/depth/color/points").header.frame_id == "optical"
