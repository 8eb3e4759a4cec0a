import pytest
from helpers.small_worlds import box, plugin, sensor, tags, world
from pytest import approx

from bandstand import load


def hanging(kind, bears, engine="mujoco", inside=""):
    """A box of 1 kg, which weighs 10 N, on a joint."""
    gauge = sensor("force_torque", plugin("libBreakableJointPlugin.so", breaking_force_N=bears), update_rate=100)
    axis = "<axis><xyz>0 0 1</xyz></axis>" * (kind == "revolute")
    tie = f"<joint name='tie' type='{kind}'>{tags(parent='world', child='link')}{axis}{gauge}</joint>"
    return load(world(box("load", "0 0 0 0 0 0", inside=tie + inside), gravity=-10, ground=False), engine=engine)


@pytest.mark.parametrize("kind", ["fixed", "revolute", "ball"])
def test_a_joint_holds_until_it_is_overloaded_and_snapshots_and_resets_know_which(engine_name, kind):
    sim = hanging(kind, 11, engine_name)
    link = sim.link("load::link")
    for _ in range(2):
        sim.run(0.1)
        assert link.pose.xyz[2] == approx(0, abs=1e-6)
        whole = sim.snapshot()
        link.apply_wrench(force=(0, 0, -2))
        sim.run(0.05)
        broken = sim.snapshot()
        sim.run(0.06)
        assert link.linear_velocity[2] == approx(-12 * 0.1)  # from the sample after the pull began
        end = link.pose
        sim.restore(whole)
        sim.run(0.1)
        assert link.pose.xyz[2] == approx(0, abs=1e-6)
        sim.restore(broken)
        sim.run(0.06)
        assert link.pose == end
        sim.reset()


def test_the_child_keeps_its_spin_and_the_joints_controller_runs_on_without_it():
    sim = hanging("revolute", 9, inside=plugin("gz-sim-joint-controller-system", joint_name="tie", initial_velocity=2))
    sim.run(0.05)
    sim.publish("/model/load/joint/tie/cmd_vel", {"data": -5})
    sim.run(0.06)
    link = sim.link("load::link")
    assert (link.linear_velocity[2], link.angular_velocity[2]) == approx((-1, 2), rel=1e-3)
    assert sim.joint("load::tie").wrench.force == approx([0, 0, 0], abs=1e-4)


def test_outside_a_joints_sensor_it_is_a_finding():
    sim = load(world(box("load", inside=plugin("libBreakableJointPlugin.so"))))
    assert any("belongs inside a force_torque" in each.message for each in sim.findings)
