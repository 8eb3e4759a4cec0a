from math import atan2, pi, sqrt

import numpy as np
import pytest
from helpers.small_worlds import box, drive, plugin, rover, tags, world
from pytest import approx

from bandstand import InputError, Pose, load
from bandstand.geometry.pose import as_pose


def follower(inside, **values):
    steering = plugin("gz-sim-trajectory-follower-system", inside, link_name="link", **values)
    return load(world(box("puck", inside=steering), gravity=0, ground=False))


def waypoints(*points):
    return f"<waypoints>{''.join(tags(waypoint=each) for each in points)}</waypoints>"


def actor(inside, pose="0 0 1 0 0 0"):
    return f"<actor name='walker'><pose>{pose}</pose>{inside}</actor>"


def test_a_follower_is_pushed_towards_a_waypoint_ahead_until_it_is_paused():
    sim = follower(waypoints("100 0"), force=3)
    sim.run(1)
    sim.publish("/model/puck/trajectory_follower/pause", {"data": True})
    sim.run(1)
    assert sim.model("puck").linear_velocity == approx([3, 0, 0])  # F t / m


@pytest.mark.parametrize("side", [1, -1])
def test_a_follower_only_turns_while_the_waypoint_is_to_one_side(side):
    sim = follower(waypoints(f"0 {5 * side}"), torque=0.02)
    sim.run(0.5)
    assert sim.model("puck").angular_velocity == approx([0, 0, side])  # T t / I
    assert sim.model("puck").linear_velocity == approx([0, 0, 0])


def test_a_follower_coasts_through_its_last_waypoint():
    sim = follower(waypoints("2 0"), force=1, range_tolerance=1)
    sim.run(2)
    assert sim.model("puck").linear_velocity[0] == approx(sqrt(2), abs=2e-3)  # v² = 2 a s over 1 m


def test_a_follower_needs_a_course():
    with pytest.raises(InputError, match="<waypoints>, a <circle> or a <line>"):
        follower("")


def test_a_rover_drives_to_a_pose_and_says_so_once():
    plugins = plugin("gz-sim-odometry-publisher-system", name="truth") + plugin(
        "gz-sim-drive-to-pose-controller-system"
    )
    sim = load(world(rover(drive(topic="/model/rover/cmd_vel") + plugins)))
    reached = sim.collect("/model/rover/reached_pose")
    sim.publish("/model/rover/cmd_pose", {"poses": [{"position": {"x": -0.5, "y": 0.5}}]})
    sim.run(8)
    pose = sim.model("rover").pose
    assert np.hypot(pose.xyz[0] + 0.5, pose.xyz[1] - 0.5) < 0.105
    assert abs(pose.rpy[2]) < 0.055
    assert len(reached) == 1


def test_drive_to_pose_says_that_it_lacks_a_pose():
    sim = load(world(rover(plugin("gz-sim-drive-to-pose-controller-system"))))
    sim.publish("/model/rover/cmd_pose", {"poses": [{}]})
    assert any("odometry-publisher" in each.message for each in sim.findings)


def test_an_actor_follows_its_target_between_the_two_distances():
    following = plugin("gz-sim-follow-actor-system", target="bait", velocity=2, min_distance=1, max_distance=6)
    sim = load(world(actor(following), box("bait", "3 4 0 0 0 0", static=True)))
    walker = sim.model("walker")
    sim.run(1.005)
    assert walker.pose.xyz == approx((0.6 * 2.01, 0.8 * 2.01, 1))
    assert walker.pose.rpy[2] == approx(atan2(4, 3))
    sim.run(2)
    assert walker.pose.xyz == approx((2.4, 3.2, 1))
    sim.model("bait").set_pose(Pose((20, 0, 0)))
    sim.run(0.5)
    assert walker.pose.xyz == approx((2.4, 3.2, 1))
    sim.reset()
    sim.run(0.5)
    assert walker.pose.xyz == approx((0.6, 0.8, 1))


def test_classics_actor_walks_at_its_weighted_speed_and_then_elsewhere():
    sim = load(world(actor(plugin("libActorPlugin.so", target="0 -2 1.2138", target_weight=1.25)), ground=False))
    walker = sim.model("walker")
    sim.run(1)
    assert walker.pose.xyz == approx((0, -1, 1.2138))
    assert walker.pose.rpy[2] == approx(-pi / 2)
    saved = sim.snapshot()
    sim.run(6)
    end = walker.pose
    assert np.hypot(end.xyz[0], end.xyz[1] + 2) > 1
    sim.restore(saved)
    sim.run(6)
    assert walker.pose == end


def test_a_random_velocity_has_its_speed_within_its_limits():
    settings = {"initial_velocity": "0 0.5 0", "velocity_factor": 2, "update_period": 0.1, "min_z": 0}
    sim = load(
        world(
            box("puck", inside=plugin("libRandomVelocityPlugin.so", link="link", **settings)), gravity=0, ground=False
        )
    )
    seen = []
    sim.run(0.05)
    assert sim.model("puck").linear_velocity == approx([0, 0.5, 0])
    for _ in range(12):
        sim.run(0.1)
        seen.append(sim.model("puck").linear_velocity)
    rising = [each for each in seen if each[2] > 1e-9]
    assert 0 < len(rising) < len(seen)
    assert min(each[2] for each in seen) == approx(0, abs=1e-9)
    assert np.linalg.norm(rising, axis=1) == approx(2)


def test_keys_step_a_command_within_its_limits():
    keys = plugin("libKeysToCmdVelPlugin.so", cmd_vel_topic="~/bot/vel_cmd", linear_increment=0.6)
    sim = load(world(box("bot", inside=keys)))
    sent = sim.collect("/gazebo/test/bot/vel_cmd")
    for key in (38, 16777235, 37, 65, 40, 32):
        sim.publish("/gazebo/test/keyboard/keypress", {"data": key})
    commands = np.array([(each.linear.x, each.angular.z) for each in sent])
    assert commands == approx(np.array([(0.6, 0), (1, 0), (1, -0.5), (0.4, -0.5), (0, 0)]))


def test_drive_to_pose_commands_on_every_step_however_seldom_it_hears_a_pose():
    plugins = plugin("gz-sim-odometry-publisher-system", name="truth", odom_publish_frequency=5)
    sim = load(world(box("bot", inside=plugins + plugin("gz-sim-drive-to-pose-controller-system"))))
    commands = sim.collect("/model/bot/cmd_vel")
    sim.run(0.25)
    idle = sim.snapshot()
    sim.publish("/model/bot/cmd_pose", {"poses": [{"position": {"x": 2}}]})
    busy = sim.snapshot()
    for snapshot, total in ((idle, 0), (busy, 100)):
        sim.restore(snapshot)
        sim.step(100)
        assert len(commands) == total


def test_classics_services_give_a_steered_actor_the_pose_of_its_skin():
    """Its plugin sets a roll of 90°, and a yaw of 90° more than the way that it walks."""
    sim = load(world(actor(plugin("libActorPlugin.so", target="0 -5 1.2138")), plugin("libgazebo_ros_state.so")))
    sim.run(1)
    state = sim.call("/get_entity_state", {"name": "walker"}).state
    states, walker = sim.read("/model_states"), sim.model("walker")
    assert states.pose[states.name.index("walker")] == state.pose
    assert as_pose(state.pose, "it").rpy == approx([pi / 2, 0, walker.pose.rpy[2] + pi / 2])
    assert sim.call("/set_entity_state", {"state": {"name": "walker", "pose": state.pose}}).success
    assert walker.pose.rpy == approx([0, 0, -pi / 2], abs=0.1)
