from math import cos, pi, sin

import pytest
from helpers.controlled_robots import settings
from helpers.small_worlds import inertial, sdf, solid, tags
from pytest import approx

import bandstand


def base(wheels):
    """Wheels of 5 cm, each with a place, an axis, and the one direction in the base's frame along which it grips."""
    parts = f"<link name='base'><pose>0 0 0.05 0 0 0</pose>{inertial(3, 0.05)}</link>"
    for name, (x, y), axis, grip in wheels:
        friction = f"<mu>1</mu><mu2>0</mu2><fdir1 gz:expressed_in='base'>{grip[0]} {grip[1]} 0</fdir1>"
        tyre = solid("<sphere><radius>0.05</radius></sphere>").replace(tags(mu=1, mu2=1), friction)
        parts += f"<link name='{name}_tyre'><pose>{x} {y} 0.05 0 0 0</pose>{inertial(0.2, 2e-4)}{tyre}</link>"
        ends = tags(parent="base", child=f"{name}_tyre")
        parts += f"<joint name='{name}' type='revolute'>{ends}<axis><xyz>{axis[0]} {axis[1]} 0</xyz></axis></joint>"
    return sdf(f"<model name='bot'>{parts}</model>")


def drives_as_told(sim):
    for _ in range(10):
        sim.publish("/drive/cmd_vel", {"linear": {"x": 0.2, "y": -0.1}, "angular": {"z": 0.5}})
        sim.run(0.1)
    motion, odometry = sim.model("bot").motion(), sim.read("/drive/odom")
    assert (*motion.linear_velocity[:2], motion.angular_velocity[2]) == approx((0.2, -0.1, 0.5), abs=0.003)
    assert (odometry.pose.pose.position.x, odometry.pose.pose.position.y) == approx(motion.position[:2], abs=0.01)
    sim.run(1)
    assert sim.model("bot").linear_velocity == approx([0, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("count", "offset"), [(3, 0.0), (4, pi / 4)])
def test_omni_wheels_move_a_base_in_any_direction(tmp_path, count, offset):
    angles = {f"w{index}": offset + 2 * pi * index / count for index in range(count)}
    wheels = [(name, (0.2 * cos(a), 0.2 * sin(a)), (cos(a), sin(a)), (-sin(a), cos(a))) for name, a in angles.items()]
    sizes = {"wheel_names": list(angles), "wheel_offset": offset, "robot_radius": 0.2, "wheel_radius": 0.05}
    file = settings(tmp_path, drive={"type": "omni_wheel_drive_controller/OmniWheelDriveController", **sizes})
    drives_as_told(bandstand.load(base(wheels), controllers=file))


def test_clearpaths_mecanum_controller_measures_the_base_for_itself(tmp_path):
    corners = {"front_left": (1, 1), "front_right": (1, -1), "back_left": (-1, 1), "back_right": (-1, -1)}
    wheels = [(name, (0.2 * x, 0.15 * y), (0, 1), (1, -x * y)) for name, (x, y) in corners.items()]
    joints = "".join(f"  {name}_wheel_joint: {name}\n" for name in corners)
    (file := tmp_path / "control.yaml").write_text(
        f"drive:\n  type: mecanum_drive_controller/MecanumDriveController\n{joints}"
    )
    drives_as_told(bandstand.load(base(wheels), controllers=file))
