from math import exp

import pytest
from helpers.controlled_robots import (
    active,
    arm,
    as_in_gazebo,
    call,
    gantry,
    listed,
    set_parameter,
    settings,
    spawn,
    switch,
    trajectory,
)
from helpers.small_worlds import sensor
from pytest import approx

import bandstand
from bandstand.plugins.ros2_control.host import LoopState
from bandstand.plugins.ros2_control.pid import PidGains, pid_output

FORWARD = "forward_command_controller/ForwardCommandController"


def pid(dof, command, *holds, measures=None, **gains):
    return {
        "type": "pid_controller/PidController",
        "dof_names": [dof],
        "reference_and_state_dof_names": [measures or dof],
        "command_interface": command,
        "reference_and_state_interfaces": list(holds),
        "gains": {dof: gains},
    }


def forward(interface, *joints):
    return {"type": FORWARD, "joints": list(joints), "interface_name": interface}


@pytest.fixture
def cascade(tmp_path):
    """A position loop around a velocity loop. Those that precede come first, which is the awkward order."""
    return settings(
        tmp_path,
        {"update_rate": 1000},
        goal=forward("position", "outer/a"),
        outer=pid("inner/a", "velocity", "position", measures="a", p=2.0),
        inner=pid("a", "effort", "velocity", p=400.0),
    )


def test_a_proportional_loop_on_velocity_closes_in_exponentially(tmp_path):
    file = settings(tmp_path, {"update_rate": 1000}, loop=pid("a", "velocity", "position", p=2.0))
    sim = bandstand.load(gantry(), controllers=file)
    sim.publish("/loop/reference", {"dof_names": ["a"], "values": [0.01]})
    sim.run(0.5)
    assert sim.joint("gantry::a").position == approx(0.01 * (1 - exp(-1)), rel=0.005)
    (state,) = sim.read("/loop/controller_state").dof_states
    assert (state.reference, state.output) == approx((0.01, 0.02 * exp(-1)), rel=0.005)


def test_a_loop_yields_as_its_gain_says_and_a_new_integral_gain_removes_the_rest(tmp_path):
    file = settings(tmp_path, loop=pid("a", "effort", "position", "velocity", p=200.0, d=40.0))
    sim = bandstand.load(gantry(), controllers=file)
    sim.link("gantry::a_link").apply_wrench((10, 0, 0))
    sim.run(2)
    assert sim.joint("gantry::a").position == approx(10 / 200, abs=1e-4)
    assert set_parameter(sim, "loop", "gains.a.i", 400.0).successful
    sim.run(4)
    assert sim.joint("gantry::a").position == approx(0, abs=1e-4)


@pytest.mark.parametrize(
    ("strategy", "integral"), [("none", 10.0), ("conditional_integration", 0.0), ("back_calculation", 1.0)]
)
def test_the_integral_of_a_saturated_loop_ends_where_its_strategy_says(strategy, integral):
    """With back-calculation it rests where i e = (p e + integral - limit) / (p / i), which is at the limit."""
    gains, memory = PidGains(p=2.0, i=1.0, u_clamp_max=1.0, i_clamp=10.0, antiwindup_strategy=strategy), LoopState()
    assert {pid_output(gains, memory, 1.0, 0.0, 0.1) for _ in range(500)} == {1.0}
    assert memory.integral == approx(integral)


def test_a_cascade_starts_by_itself_and_is_listed_as_a_chain(cascade):
    sim = bandstand.load(gantry(), controllers=cascade)
    sim.publish("/goal/commands", [0.1])
    with pytest.warns(UserWarning, match="another controller commands inner"):
        sim.publish("/inner/reference", {"values": [-1]})
    sim.run(0.25)
    halfway = sim.snapshot()
    sim.run(0.25)
    position = sim.joint("gantry::a").position
    assert position == approx(0.1 * (1 - exp(-1)), rel=0.01)  # The inner loop is a hundred times as fast.
    sim.restore(halfway)
    sim.run(0.25)
    assert sim.joint("gantry::a").position == position
    goal, outer, inner = listed(sim).values()
    assert [(each.is_chainable, each.is_chained) for each in (goal, outer)] == [(False, False), (True, True)]
    assert (inner.reference_interfaces, inner.exported_state_interfaces) == (["a/velocity"], ["a/velocity"])
    assert [(each.name, each.reference_interfaces) for each in outer.chain_connections] == [("inner", ["a/velocity"])]
    claimed = {each.name for each in call(sim, "list_hardware_interfaces").command_interfaces if each.is_claimed}
    assert claimed == {"a/effort", "inner/a/velocity", "outer/a/position"}
    assert active(bandstand.load(gantry(), controllers=cascade, activate="outer")) == {"outer", "inner"}


def test_a_chain_starts_from_the_hardware_or_as_a_group_and_stops_from_the_other_end(cascade):
    sim = as_in_gazebo(cascade)
    assert all(spawn(sim, name, until="inactive") for name in ("goal", "outer", "inner"))
    assert not switch(sim, ["outer"]).ok and not switch(sim, ["goal", "outer"]).ok
    assert switch(sim, ["goal", "outer", "inner"]).ok
    assert not switch(sim, off=["inner"]).ok and not switch(sim, off=["inner", "outer"]).ok
    assert switch(sim, off=["goal"]).ok and not listed(sim)["outer"].is_chained
    assert switch(sim, off=["inner", "outer"]).ok and not active(sim)


def test_a_chain_that_leads_back_to_itself_or_nowhere_is_a_finding(tmp_path):
    ring = {name: pid(f"{other}/a", "position", "position", measures="a") for name, other in ("xy", "yx")}
    sim = bandstand.load(gantry(), controllers=settings(tmp_path, **ring, lost=forward("position", "gone/a")))
    found = " ".join(each.message for each in sim.findings)
    assert "leads back to itself" in found and "needs gone/a/position" in found


@pytest.mark.parametrize(
    ("interfaces", "loop"),
    [
        (["position", "velocity"], pid("a", "velocity", "position", "velocity", p=5.0, feedforward_gain=1.0)),
        (["velocity"], pid("a", "velocity", "velocity", feedforward_gain=1.0)),
    ],
)
def test_a_trajectory_is_followed_through_a_loop(tmp_path, interfaces, loop):
    gains = {"a": {"p": 5.0, "ff_velocity_scale": 1.0}}
    path = arm(joints=["a"], command_joints=["loop/a"], command_interfaces=interfaces, gains=gains)
    sim = bandstand.load(gantry(), controllers=settings(tmp_path, {"update_rate": 500}, arm=path, loop=loop))
    goal = sim.send_goal("/arm/follow_joint_trajectory", {"trajectory": trajectory((2, [1], [0]), names="a")})
    sim.run(1)
    assert sim.joint("gantry::a").position == approx(0.5, abs=0.002)
    goal.wait(2)
    assert goal.status == "succeeded"


def test_a_loop_reads_a_state_that_a_broadcaster_exports(tmp_path):
    cell = {"type": "force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster", "sensor_name": "cell"}
    loop = pid("b", "velocity", "force.y", measures="load/cell", p=0.1) | {"set_current_state_as_first_setpoint": False}
    file = settings(tmp_path, loop=loop, load=cell | {"offset.force.y": 1.0})
    sim = bandstand.load(gantry(on_joint=sensor("force_torque", name="cell")), controllers=file)
    sim.publish("/loop/reference", {"values": [3.0]})
    sim.run(0.1)
    assert sim.joint("gantry::b").velocity == approx(0.1 * (3 - 1), abs=1e-4)
    assert not switch(sim, off=["load"]).ok
