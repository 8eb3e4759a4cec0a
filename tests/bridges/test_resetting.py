import pytest
from helpers.controlled_robots import gantry, settings
from helpers.small_worlds import box, rover, twist, world
from pytest import approx

import bandstand
from bandstand.bridges.resetting import reset_as_gazebo

FORWARD = "position_controllers/JointGroupPositionController"


@pytest.mark.parametrize("keep_time", [True, False])
def test_models_go_back_and_run_on_as_from_the_start(keep_time):
    sim = bandstand.load(world(rover(), box("stone", "0 5 20 0 0 0"), "<light name='lamp' type='point'/>"))
    odometry = sim.collect("/odom")
    sim.light("lamp").set(color=(1, 0, 0))
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(1)
    reset_as_gazebo(sim, keep_time=keep_time)
    assert sim.time == (1 if keep_time else 0)
    sim.run(1)
    assert sim.model("stone").pose.xyz[2] == approx(20 - 4.9, abs=0.005)
    assert (sim.model("rover").pose.xyz[0], odometry[-1].pose.pose.position.x) == approx((0, 0), abs=1e-3)
    assert odometry[-1].header.stamp.seconds == sim.time
    assert sim.light("lamp").color == (1, 0, 0, 1)


@pytest.mark.parametrize("keep_time", [True, False])
@pytest.mark.parametrize("activate", [(), ("first",)])
def test_controllers_stay_as_their_spawners_left_them(tmp_path, keep_time, activate):
    each = {"type": FORWARD, "joints": ["a"]}
    controllers = settings(tmp_path, first=each, second=each, idle=each)
    sim = bandstand.load(world())
    sim.spawn(gantry(), controllers=controllers, activate=activate)

    def call(service, **request):
        return sim.call(f"/controller_manager/{service}", request)

    def states():
        return {each.name: each.state for each in call("list_controllers").controller}

    for name in {"first", "second", "idle"} - set(states()):
        call("load_controller", name=name)
    if states()["second"] == "unconfigured":
        call("configure_controller", name="second")
    assert call("switch_controller", activate_controllers=["second"], deactivate_controllers=list(activate)).ok
    before = states()
    sim.run(0.1)
    reset_as_gazebo(sim, keep_time=keep_time)
    assert states() == before
    sim.publish("/second/commands", {"data": [0.5]})
    sim.run(2)
    assert sim.joint("gantry::a").position == approx(0.5, abs=1e-3)
