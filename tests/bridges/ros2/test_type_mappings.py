import pytest
from helpers.small_worlds import box, plugin, sensor, world

import bandstand
from bandstand.bridges.ros2.type_mappings import conversion, with_ros_frames
from bandstand.messages import Time, Twist, TwistStamped, Vector3
from bandstand.support.errors import InputError

POSES = plugin("gz-sim-pose-publisher-system", publish_model_pose="true", use_pose_vector_msg="true")


@pytest.fixture(scope="module")
def sim():
    probe = box("probe", "1 2 3 0 0 0", on_link=sensor("navsat", topic="fix"), inside=POSES)
    with bandstand.load(world(probe, gravity=0, ground=False)) as loaded:
        loaded.run(0.5)
        yield loaded


def as_type(sim, message, kind, topic="/any"):
    return conversion(message.ros_type, kind.replace("/", "/msg/"))(message, sim.runtime, topic)


def test_a_pose_list_is_an_array_with_the_header_of_its_first(sim):
    array = as_type(sim, sim.read("/model/probe/pose"), "geometry_msgs/PoseArray")
    assert (array.header.frame_id, array.header.stamp) == ("test", Time(0, 500_000_000))
    assert [each.position.xyz for each in array.poses] == [(1, 2, 3), (0, 0, 0)]


def test_a_single_pose_has_each_of_its_four_forms(sim):
    poses = sim.read("/model/probe/pose")
    with pytest.raises(InputError, match="PoseArray"):
        as_type(sim, poses, "geometry_msgs/Pose")
    del poses.transforms[1]
    assert as_type(sim, poses, "geometry_msgs/Pose").position.xyz == (1, 2, 3)
    assert as_type(sim, poses, "geometry_msgs/PoseStamped").header == poses.transforms[0].header
    assert as_type(sim, poses, "geometry_msgs/Transform").translation.xyz == (1, 2, 3)
    assert as_type(sim, poses, "geometry_msgs/TransformStamped") == poses.transforms[0]


def test_a_missing_header_gets_the_present_time_and_a_spare_one_is_dropped(sim):
    stamped = as_type(sim, twist := Twist(Vector3(1, 2, 3)), "geometry_msgs/TwistStamped")
    assert (type(stamped), stamped.header.stamp, stamped.twist) == (TwistStamped, Time(0, 500_000_000), twist)
    assert as_type(sim, stamped, "geometry_msgs/Twist") == twist
    assert conversion(Twist.ros_type, "geometry_msgs/msg/Pose") is None


def test_a_gps_fix_has_the_receiver_s_speed(sim):
    sim.model("probe").set_velocity((3, 4, 1))
    fix = as_type(sim, sim.read("/fix"), "gps_msgs/GPSFix", "/fix")
    assert (fix.speed, fix.climb) == pytest.approx((5, 1))


def test_scopes_in_frame_names_become_slashes_in_a_copy(sim):
    fix, poses = sim.read("/fix"), sim.read("/model/probe/pose")
    assert (with_ros_frames(fix).header.frame_id, fix.header.frame_id) == ("probe/link/sensor", "probe::link::sensor")
    assert with_ros_frames(poses).transforms[1].child_frame_id == "probe/link"
