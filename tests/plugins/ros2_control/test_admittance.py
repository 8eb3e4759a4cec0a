from math import exp, pi

import numpy as np
import pytest
from helpers.controlled_robots import arm, hardware, joint_interfaces, set_parameter, settings, trajectory
from helpers.small_worlds import inertial, sdf, sensor, tags
from pytest import approx

import bandstand
from bandstand.sensors.force_torque import WRENCH_CHANNELS

PLANAR = (("x", "prismatic", "1 0 0", 0), ("z", "prismatic", "0 0 1", 0))
JOINTED = tuple((name, "revolute", "0 0 1", x) for name, x in (("a", 0), ("b", 0.5), ("c", 1)))


def robot(joints):
    """A chain with a tool of 2 kg on a force-torque sensor, whose y axis points up."""
    parts = f"<link name='base'/><joint name='stand' type='fixed'>{tags(parent='world', child='base')}</joint>"
    parent = "base"
    for name, kind, axis, x in joints:
        parts += f"<link name='{name}_link'><pose>{x} 0 1 0 0 0</pose>{inertial(1, 0.01)}</link>"
        ends = tags(parent=parent, child=f"{name}_link")
        parts += f"<joint name='{name}' type='{kind}'>{ends}<axis><xyz>{axis}</xyz></axis></joint>"
        parent = f"{name}_link"
    parts += f"<link name='tool'><pose>1.2 0 1 {pi / 2} 0 0</pose>{inertial(2, 0.01)}</link>"
    wrist = tags(parent=parent, child="tool") + sensor("force_torque", name="cell")
    parts += f"<joint name='wrist' type='fixed'>{wrist}</joint>"
    cell = "".join(f"<state_interface name='{each}'/>" for each in WRENCH_CHANNELS)
    offered = (joint_interfaces(name, "position", start=0.6 * (kind == "revolute")) for name, kind, *_ in joints)
    control = hardware(*offered, f"<sensor name='cell'>{cell}</sensor>")
    return sdf(f"<model name='arm'>{parts}{control}</model>")


def compliant(joints, **admittance):
    def frame(name):
        return {"frame": {"id": name}}

    springs = {"selected_axes": [True] * 6, "mass": [50.0] * 6, "damping_ratio": [1.0] * 6, "stiffness": [200.0] * 6}
    return {
        "type": "admittance_controller/AdmittanceController",
        "joints": [name for name, *_ in joints],
        "command_interfaces": ["position"],
        "state_interfaces": ["position"],
        "kinematics": {"plugin_name": "kinematics_interface_kdl/KinematicsInterfaceKDL", "base": "base", "alpha": 1e-6},
        "ft_sensor": {"name": "cell", **frame("tool"), "filter_coefficient": 1.0},
        "control": frame("base"),
        "fixed_world_frame": frame("base"),
        "gravity_compensation": {**frame("tool"), "CoG": {"pos": [0.0] * 3, "force": 2 * 9.8}},
        "admittance": springs | {"joint_damping": 0.0} | admittance,
    }


def load(folder, joints, *others, **admittance):
    file = settings(folder, {"update_rate": 200}, soft=compliant(joints, **admittance), **dict(others))
    return bandstand.load(robot(joints), controllers=file)


def test_it_bears_its_tool_and_yields_to_a_push_as_a_critically_damped_mass(tmp_path):
    sim = load(tmp_path, PLANAR)
    sim.link("arm::tool").apply_wrench((10, 0, 0))
    sim.run(1)
    assert sim.joint("arm::x").position == approx(10 / 200 * (1 - 3 * exp(-2)), rel=0.02)
    assert sim.joint("arm::z").position == approx(0, abs=1e-3)
    status = sim.read("/soft/status")
    assert (status.wrench_base.wrench.force.x, status.damping.data[0]) == approx((10, 200), rel=0.02)
    assert status.admittance_position.transform.translation.x == approx(sim.joint("arm::x").position)


def test_a_jointed_arm_comes_to_rest_at_the_wrench_over_the_stiffness(tmp_path):
    sim = load(tmp_path, JOINTED)
    tool = sim.link("arm::tool")
    start = tool.pose
    tool.apply_wrench((6, -10, 0), (0, 0, 20))
    sim.run(6)
    assert tool.pose.position - start.position == approx([0.03, -0.05, 0], abs=2e-4)
    assert (tool.pose @ start.inverse()).rpy == approx([0, 0, 0.1], abs=2e-4)


def test_it_yields_only_along_selected_axes_also_to_a_wrench_that_is_asked_for(tmp_path):
    sim = load(tmp_path, PLANAR, selected_axes=[False, True, True] * 2)
    sim.publish("/soft/wrench_reference", {"wrench": {"force": {"x": 10, "y": 20}}})
    sim.publish("/soft/joint_references", {"positions": [0.01, 0]})
    sim.run(6)
    assert [sim.joint("arm::x").position, sim.joint("arm::z").position] == approx([0.01, 0.1], abs=1e-3)
    assert set_parameter(sim, "soft", "gravity_compensation.CoG.force", 0.0).successful
    sim.run(6)
    assert sim.joint("arm::z").position == approx((20 - 19.6) / 200, abs=1e-3)
    with pytest.raises(bandstand.InputError, match="sensor's frame"):
        sim.publish("/soft/wrench_reference", {"header": {"frame_id": "base"}})


def test_a_trajectory_controller_moves_its_reference(tmp_path):
    sim = load(tmp_path, PLANAR, ("path", arm(joints=["x", "z"], command_joints=["soft/x", "soft/z"])))
    sim.link("arm::tool").apply_wrench((10, 0, 0))
    sim.publish("/path/joint_trajectory", trajectory((2, [0.3, 0.2], [0, 0]), names="xz"))
    sim.run(8)
    assert np.array([sim.joint(f"arm::{each}").position for each in "xz"]) == approx([0.35, 0.2], abs=1e-3)
