from math import atan, cos, exp, pi, sin

import pytest
from helpers.small_worlds import box, drive, inertial, plugin, rover, solid, tags, twist, world
from pytest import approx

import bandstand
from bandstand import InputError

CORNERS = {"fl": (0.3, 0.2), "fr": (0.3, -0.2), "rl": (-0.3, 0.2), "rr": (-0.3, -0.2)}


def hinge(name, parent, axis):
    return f"<joint name='{name}_joint' type='revolute'>{tags(parent=parent, child=name, axis=tags(xyz=axis))}</joint>"


def car(inside, steered=("fl", "fr")):
    """Balls of 0.1 m for wheels, with its frame on the ground under the middle of the rear axle."""
    parts = f"<link name='base'><pose>0.3 0 0.1 0 0 0</pose>{inertial(5, 0.1)}</link>"
    for name, (x, y) in CORNERS.items():
        body = f"<pose>{x + 0.3} {y} 0.1 0 0 0</pose>{inertial(0.3, 1e-3)}"
        if name in steered:
            parts += f"<link name='{name}_hub'>{body}</link>{hinge(f'{name}_hub', 'base', '0 0 1')}"
        parts += f"<link name='{name}'>{body}{solid('<sphere><radius>0.1</radius></sphere>')}</link>"
        parts += hinge(name, f"{name}_hub" if name in steered else "base", "0 1 0")
    return world(f"<model name='car'>{parts}{inside}</model>")


def steering(**values):
    joints = {"left_steering_joint": "fl_hub_joint", "right_steering_joint": "fr_hub_joint"}
    sizes = {"wheel_base": 0.6, "wheel_separation": 0.4, "kingpin_width": 0.4, "wheel_radius": 0.1}
    wheels = {"left_joint": "rl_joint", "right_joint": "rr_joint"}
    return plugin("gz-sim-ackermann-steering-system", **{**joints, **sizes, **wheels, **values})


def velocity(sim, name):
    motion = sim.model(name).motion()
    return motion.linear_velocity[0], motion.angular_velocity[2]


@pytest.mark.parametrize(("asked", "got"), [((0.5, 0.2), 0.2), ((-0.5, 0.2), 0.2), ((0.5, 9), 0.5 * sin(0.5) / 0.6)])
def test_a_car_turns_as_asked_as_far_as_it_can_and_its_odometry_agrees(asked, got):
    sim = bandstand.load(car(steering(steer_p_gain=10, max_acceleration=2, min_acceleration=-2)))
    sim.publish("/model/car/cmd_vel", twist(*asked))
    sim.run(3)
    assert velocity(sim, "car") == approx((asked[0], got), rel=0.01)
    assert sim.read("/model/car/odometry").pose.pose.position.x == approx(sim.model("car").pose.xyz[0], abs=0.01)
    assert not sim.findings


def test_steering_alone_approaches_its_angle_at_the_rate_of_its_gain():
    sim = bandstand.load(car(steering(steering_only=True, steer_p_gain=2)))
    sim.publish("/model/car/steer_angle", 0.3)
    sim.run(0.5)
    inner = atan(0.6 * sin(0.3) / (0.6 * cos(0.3) - 0.2 * sin(0.3)))
    assert sim.joint("car::fl_hub_joint").position == approx(inner * (1 - exp(-1)), rel=0.005)


def test_ros_2s_car_keeps_to_its_limits():
    corners = {"front_left": "fl", "front_right": "fr", "rear_left": "rl", "rear_right": "rr"}
    values = {f"{corner}_joint": f"{name}_joint" for corner, name in corners.items()}
    for side in ("left", "right"):
        values |= {f"{side}_steering_joint": f"f{side[0]}_hub_joint", f"{side}_steering_pid_gain": "50 0 1"}
    element = plugin(
        "libgazebo_ros_ackermann_drive.so", **values, linear_velocity_pid_gain="1 0 0", max_speed=0.5, max_steer=pi / 8
    )
    sim = bandstand.load(car(element))
    sim.publish("/cmd_vel", twist(3, 1))
    sim.run(1)
    assert velocity(sim, "car") == approx((0.5, 0.5 * (2**0.5 - 1) / 0.6), rel=0.01)


def test_ros_1s_tricycle_counts_with_its_free_wheels():
    joints = {"steeringJoint": "fl_hub_joint", "actuatedWheelJoint": "fl_joint", "encoderWheelLeftJoint": "rl_joint"}
    sizes = {"actuatedWheelDiameter": 0.2, "encoderWheelDiameter": 0.2, "encoderWheelSeparation": 0.4}
    values = {**joints, **sizes, "encoderWheelRightJoint": "rr_joint", "odometrySource": "encoder"}
    sim = bandstand.load(car(plugin("libgazebo_ros_tricycle_drive.so", **values, wheelAcceleration=10), ["fl"]))
    sim.publish("/cmd_vel", twist(0.5))
    sim.run(1)
    assert sim.read("/odom").pose.pose.position.x == approx(0.375, rel=0.01)


def test_ros_1s_skid_steer_drives_all_four_wheels():
    corners = {"leftFront": "fl", "rightFront": "fr", "leftRear": "rl", "rightRear": "rr"}
    joints = {f"{corner}Joint": f"{name}_joint" for corner, name in corners.items()}
    sim = bandstand.load(car(plugin("libgazebo_ros_skid_steer_drive.so", **joints, wheelDiameter=0.2, torque=50), ()))
    sim.publish("/cmd_vel", twist(0.3, 0.5))
    sim.run(0.5)
    assert [sim.joint(f"car::{name}_joint").velocity for name in CORNERS] == approx([2, 4, 2, 4], rel=0.01)


def test_a_missing_joint_is_answered_with_those_that_exist():
    with pytest.raises(InputError, match=r"no joint 'rl_jont'.*rl_joint"):
        bandstand.load(car(steering(left_joint="rl_jont")))


def test_a_drive_stops_at_its_time_out():
    sim = bandstand.load(world(rover(drive(**{"bandstand:timeout": 0.5}))))
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(1)
    assert sim.read("/odom").pose.pose.position.x == approx(0.1, abs=1e-3)


def test_odometry_drifts_by_its_errors():
    sim = bandstand.load(world(rover()))
    sim.plugins["rover::drive"].set_errors(distance_scale_error=0.1)
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(1)
    assert sim.read("/odom").pose.pose.position.x == approx(0.22, rel=0.005)


def test_planar_move_times_out_and_leaves_falling_free():
    sim = bandstand.load(
        world(box("box", "0 0 9 0 0 1.570796", inside=plugin("libgazebo_ros_planar_move.so", cmdTimeout=0.5)))
    )
    sim.publish("/cmd_vel", {"linear": {"x": 1, "y": 0.4}})
    sim.run(1)
    assert sim.model("box").pose.position == approx([-0.2, 0.5, 9 - 4.9], abs=0.01)


@pytest.mark.parametrize("on_link", ["", "<kinematic>true</kinematic>"])
def test_velocity_control_flies_a_circle(on_link):
    control = plugin("gz-sim-velocity-control-system", initial_linear="1 0 0", initial_angular=f"0 0 {pi}")
    sim = bandstand.load(world(box("box", "0 0 1 0 0 0", inside=control, on_link=on_link), gravity=0))
    sim.run(1)
    assert sim.model("box").pose.position == approx([0, 2 / pi, 1], abs=0.015)


@pytest.mark.parametrize("on_link", ["", "<kinematic>true</kinematic>"])
def test_velocity_control_turns_a_model_about_its_canonical_link(on_link):
    control = plugin("gz-sim-velocity-control-system", initial_angular=f"0 0 {pi}")
    link = f"<link name='link'><pose>1 0 0 0 0 0</pose>{inertial(1, 0.1)}{on_link}</link>"
    sim = bandstand.load(world(f"<model name='top'><pose>0 0 1 0 0 0</pose>{link}{control}</model>", gravity=0))
    sim.run(1)
    assert sim.link("top::link").pose.position == approx([1, 0, 1], abs=0.035)
    assert sim.model("top").pose.position == approx([2, 0, 1], abs=0.035)


def test_a_car_has_no_limit_on_its_speed_alone():
    sim = bandstand.load(car(steering(max_linear_velocity=0.1)))
    sim.publish("/model/car/cmd_vel", twist(0.3))
    sim.run(0.5)
    assert velocity(sim, "car")[0] == approx(0.3, rel=0.01)
    assert ["<max_velocity>" in each.message for each in sim.findings] == [True]


def test_classics_skid_steer_turns_its_wheels_for_twice_the_rate():
    joints = {"left_front": "fl_joint", "right_front": "fr_joint", "left_rear": "rl_joint", "right_rear": "rr_joint"}
    sim = bandstand.load(car(plugin("libSkidSteerDrivePlugin.so", **joints), ()))
    sim.publish("/gazebo/test/car/vel_cmd", twist(0.3, 0.25))
    sim.run(0.5)
    assert [sim.joint(f"car::{name}_joint").velocity for name in CORNERS] == approx([2, 4, 2, 4], rel=0.01)


def tank(inside):
    parts = f"<link name='base'><pose>0 0 0.1 0 0 0</pose>{inertial(5, 0.1)}</link>"
    for side, y in (("left", 0.2), ("right", -0.2)):
        parts += f"<link name='{side}'><pose>0 {y} 0.05 0 0 0</pose>{inertial(1, 0.02)}"
        parts += f"{solid('<box><size>0.5 0.04 0.1</size></box>')}</link>"
        parts += f"<joint name='{side}_joint' type='fixed'>{tags(parent='base', child=side)}</joint>"
    return world(f"<model name='tank'>{parts}{inside}</model>")


TRACKS = "".join(plugin("gz-sim-track-controller-system", link=side) for side in ("left", "right")) + plugin(
    "gz-sim-tracked-vehicle-system", left_track=tags(link="left"), right_track=tags(link="right"), tracks_separation=0.4
)
CLASSIC_TRACKS = plugin("libSimpleTrackedVehiclePlugin.so", body="base", left_track="left", right_track="right")


@pytest.mark.parametrize(
    ("element", "topic", "sense"),
    [(TRACKS, "/model/tank/cmd_vel", 1), (CLASSIC_TRACKS, "/gazebo/test/tank/cmd_vel_twist", -1)],
)
def test_tracks_go_straight_and_turn_on_the_spot(element, topic, sense):
    sim = bandstand.load(tank(element))
    sim.publish(topic, twist(0.4))
    sim.run(0.5)
    assert velocity(sim, "tank") == approx((0.4, 0), abs=0.005)
    sim.publish(topic, twist(0, 0.5))
    sim.run(0.5)
    track_speed, corner = 0.5 * 0.4 / (2 * 0.5), (0.2**2 + 0.25**2) ** 0.5
    assert velocity(sim, "tank") == approx((0, sense * track_speed / corner), abs=0.02)


def test_a_conveyor_keeps_its_limits_times_out_and_counts_its_travel():
    limits = {"max_velocity": 0.5, "max_acceleration": 1, "min_acceleration": -1, "max_command_age": 1}
    controller = plugin("gz-sim-track-controller-system", link="link", **limits)
    sim = bandstand.load(
        world(box("belt", size="4 1 0.2", static=True, inside=controller), box("load", "0 0 0.3 0 0 0"))
    )
    sim.publish("/model/belt/link/link/track_cmd_vel", 2.0)
    sim.run(2)
    assert sim.read("/model/belt/link/link/odometry").pose.pose.position.x == approx(0.5)
    assert sim.model("load").pose.position[0] == approx(0.5, abs=0.005)


def test_a_slipping_wheel_gives_the_same_bits_after_a_restore_and_a_reset():
    wheel = tags(slip_compliance_lateral=1, slip_compliance_longitudinal=1, wheel_normal_force=10)
    slip = plugin("libWheelSlipPlugin.so", f"<wheel link_name='left'>{wheel}</wheel>")
    sim, ends = bandstand.load(world(rover(drive(max_acceleration=1) + slip))), []
    sim.publish("/cmd_vel", twist(0.5))
    sim.run(0.2)
    halfway = sim.snapshot()
    sim.run(0.2)
    ends.append(sim.model("rover").pose)
    sim.restore(halfway)
    sim.run(0.2)
    ends.append(sim.model("rover").pose)
    sim.reset()
    sim.publish("/cmd_vel", twist(0.5))
    sim.run(0.4)
    assert ends == [sim.model("rover").pose] * 2
    assert ends[0].rpy[2] > 0.005  # the left wheel loses ground


@pytest.mark.parametrize("mass", [50, 0.01])
def test_a_held_velocity_follows_an_edit_of_the_mass_from_the_next_step(mass):
    sim = bandstand.load(world(box("box", "0 0 5 0 0 0", inside=plugin("gz-sim-velocity-control-system"))))
    sim.link("box::link").set_mass(mass)
    for _ in range(100):
        sim.step()
        assert sim.model("box").linear_velocity[2] == approx(-9.8 * 0.001, rel=0.01)


@pytest.mark.parametrize(("namespace", "topic"), [("tank", "/gazebo/test/tank"), ("/tank", "/gazebo/tank")])
def test_wheels_stand_in_for_tracks(namespace, topic):
    joints = "".join(tags(left_joint=f"{axle}l_joint", right_joint=f"{axle}r_joint") for axle in "fr")
    sim = bandstand.load(car(plugin("libWheelTrackedVehiclePlugin.so", joints, robot_namespace=namespace), ()))
    sim.publish(f"{topic}/cmd_vel_twist", twist(0.3, 0.25))
    sim.run(0.5)
    assert [sim.joint(f"car::{name}_joint").velocity for name in CORNERS] == approx([4, 2, 4, 2], rel=0.01)
