"""What succeeds and fails here is what does in ros2_control's ``controller_manager.cpp``, in Jazzy."""

import pickle

import pytest
from helpers.controlled_robots import (
    active,
    arm,
    as_in_gazebo,
    call,
    gantry,
    hardware,
    joint_interfaces,
    manager_plugin,
    settings,
    spawn,
    states,
    switch,
    trajectory,
)
from helpers.small_worlds import box, plugin, sdf, sensor, tags
from pytest import approx

import bandstand
from bandstand.support.errors import InputError

STATES = {"type": "joint_state_broadcaster/JointStateBroadcaster"}
PLACE = {"type": "position_controllers/JointGroupPositionController", "joints": ["a"]}
SPEED = {"type": "velocity_controllers/JointGroupVelocityController", "joints": ["a"]}
BEST_EFFORT, AUTO, FORCE_AUTO = 1, 3, 4


@pytest.fixture
def file(tmp_path):
    return settings(tmp_path, arm=arm(), place=PLACE, speed=SPEED, states=STATES)


def step(sim, verb, name):
    return call(sim, f"{verb}_controller", name=name).ok


def set_hardware(sim, number):
    response = call(sim, "set_hardware_component_state", name="hardware", target_state={"id": number})
    return response.ok, response.state.label


def test_on_request_nothing_is_loaded_and_a_bad_controller_matters_only_to_who_asks_for_it(tmp_path, caplog):
    bad = {"mine": {"type": "my_package/Special"}, "empty": arm(joints=[]), "lost": arm(joints=["z"])}
    sim = as_in_gazebo(settings(tmp_path, place=PLACE, **bad))
    assert not states(sim) and not sim.actions and not [each for each in sim.findings if each.file.endswith(".yaml")]
    assert not step(sim, "load", "mine") and "'my_package/Special', is not built in" in caplog.text
    assert not spawn(sim, "empty") and "needs 'joints'" in caplog.text
    assert spawn(sim, "lost", until="inactive") and "no movable joint 'z'" in switch(sim, ["lost"]).message
    assert spawn(sim, "place")
    assert states(sim) == {"empty": "unconfigured", "lost": "inactive", "place": "active"}


def test_on_request_a_model_without_the_plugin_has_no_manager():
    assert not bandstand.load(gantry(), activate="on_request").services


def test_each_step_is_taken_only_from_the_states_that_allow_it(file):
    sim = as_in_gazebo(file)
    assert not any(step(sim, verb, "arm") for verb in ("configure", "cleanup", "unload"))
    assert step(sim, "load", "arm") and not step(sim, "load", "arm") and step(sim, "cleanup", "arm")
    assert "/arm/get_parameters" in sim.services and not sim.actions and not switch(sim, ["arm"]).ok
    assert step(sim, "configure", "arm") and step(sim, "configure", "arm") and not switch(sim, off=["arm"]).ok
    assert list(sim.actions) == ["/arm/follow_joint_trajectory"]
    assert switch(sim, ["arm"]).ok and not switch(sim, ["arm"]).ok and switch(sim, ["arm"], ["arm"]).ok
    assert not any(step(sim, verb, "arm") for verb in ("configure", "cleanup", "unload"))
    assert switch(sim, off=["arm"]).ok and step(sim, "cleanup", "arm") and states(sim) == {"arm": "unconfigured"}
    assert step(sim, "unload", "arm")
    assert not [name for name in (*sim.services, *sim.topics, *sim.actions) if name.startswith("/arm/")]


@pytest.mark.parametrize("strictness", [0, BEST_EFFORT, AUTO, FORCE_AUTO])
def test_every_switch_but_a_strict_one_skips_what_is_unknown_and_fails_on_a_claimed_interface(file, strictness):
    sim = as_in_gazebo(file)
    assert spawn(sim, "arm", until="inactive") and spawn(sim, "place", until="inactive")
    assert not switch(sim, ["nothing"], strictness=strictness).ok
    assert switch(sim, ["nothing", "arm"], ["place"], strictness).ok
    assert not switch(sim, ["place"], strictness=strictness).ok and active(sim) == {"arm"}


def test_the_default_strictness_is_a_parameter(tmp_path):
    sim = as_in_gazebo(settings(tmp_path, {"defaults.switch_controller.strictness": "strict"}, arm=arm()))
    assert spawn(sim, "arm", until="inactive")
    assert not switch(sim, ["nothing", "arm"], strictness=0).ok and not active(sim)


def test_a_spawner_gets_the_state_that_it_asks_for_from_a_manager_that_started_by_itself(file):
    sim = bandstand.load(gantry(), controllers=file)
    assert spawn(sim, "arm", until="inactive") and active(sim) == {"states"}
    sim = bandstand.load(gantry(), controllers=file)
    assert spawn(sim, "place") and spawn(sim, "arm", until="inactive") and active(sim) == {"place", "states"}
    assert switch(sim, ["speed"], strictness=FORCE_AUTO).ok and active(sim) == {"speed", "states"}
    assert [each.name for each in call(sim, "list_requested_controllers").controller] == ["arm", "place", "speed"]


def test_reloading_the_libraries_unloads_all_and_needs_force_while_one_is_active(file):
    sim = as_in_gazebo(file)
    assert spawn(sim, "arm") and not call(sim, "reload_controller_libraries").ok
    assert call(sim, "reload_controller_libraries", force_kill=True).ok and not states(sim)


def test_hardware_that_is_not_active_takes_no_commands(tmp_path):
    sim = as_in_gazebo(settings(tmp_path, {"hardware_components_initial_state.unconfigured": ["hardware"]}, s=SPEED))
    assert not any(each.is_available for each in call(sim, "list_hardware_interfaces").command_interfaces)
    assert not spawn(sim, "s") and set_hardware(sim, 2) == (True, "inactive") and not switch(sim, ["s"]).ok
    assert set_hardware(sim, 3) == (True, "active") and switch(sim, ["s"]).ok
    for number, position in ((3, 0.1), (2, 0.1), (3, 0.2)):
        set_hardware(sim, number)
        sim.publish("/s/commands", [0.1])
        sim.run(1)
        assert sim.joint("gantry::a").position == approx(position, abs=1e-3)
    assert set_hardware(sim, 4) == (True, "finalized") and set_hardware(sim, 3) == (False, "finalized")
    assert not call(sim, "set_hardware_component_state", name="nothing", target_state={"id": 3}).ok


def test_the_activity_topic_tells_of_each_change(file):
    sim = as_in_gazebo(file)
    heard = sim.collect("/controller_manager/activity")
    assert spawn(sim, "arm") and not step(sim, "unload", "arm") and set_hardware(sim, 2)
    pairs = [(each.controllers[0].state.id, each.hardware_components[0].state.id) for each in heard]
    assert pairs == [(1, 3), (2, 3), (3, 3), (3, 2)]


def test_a_controller_that_fails_is_replaced_by_its_fallbacks(file):
    sim = as_in_gazebo(file)
    assert not spawn(sim, "speed", fallback_controllers=["speed"])
    assert not spawn(sim, "speed", fallback_controllers=["place"])
    assert spawn(sim, "place", until="inactive") and switch(sim, ["speed"]).ok
    with pytest.raises(InputError, match="got 2"):
        sim.publish("/speed/commands", [1, 2])
    assert active(sim) == {"place"}


def test_what_a_spawner_has_started_outlasts_a_reset_and_travels_with_a_snapshot(file):
    sim = as_in_gazebo(file)
    empty = sim.snapshot()
    assert spawn(sim, "arm")
    sim.reset()
    goal = sim.send_goal("/arm/follow_joint_trajectory", {"trajectory": trajectory((1, [1, 1]))})
    sim.run(0.5)
    halfway, other = sim.snapshot(), as_in_gazebo(file)
    sim.restore(empty)
    assert not states(sim) and not sim.actions and goal.status == "aborted"
    other.restore(pickle.loads(pickle.dumps(halfway)))
    sim.restore(halfway)
    for each in (sim, other):
        each.run(1)
        assert active(each) == {"arm"} and each.joint("gantry::a").position == approx(1, abs=1e-4)
    assert goal.status == "succeeded"


def test_the_plugins_element_names_and_remaps_the_manager_and_its_controllers(file, tmp_path):
    (later := tmp_path / "later.yaml").write_text("/**/place:\n  ros__parameters: {joints: [b]}")
    ros = tags(namespace="bot") + tags(remapping="/bot/place/commands:=/go") + tags(remapping="joint_states:=/seen")
    sim = as_in_gazebo(file, inside=tags(parameters=later) + f"<ros>{ros}</ros>")
    for name in ("place", "states"):
        for service in ("load", "configure"):
            assert sim.call(f"/bot/controller_manager/{service}_controller", {"name": name}).ok
    assert sim.call("/bot/controller_manager/switch_controller", {"activate_controllers": ["place", "states"]}).ok
    sim.publish("/go", [0.1])
    sim.run(1)
    assert sim.read("/seen").position == approx([0, 0.1], abs=1e-4)
    assert "/boss/list_parameters" in as_in_gazebo(file, inside=tags(controller_manager_name="boss")).services


def test_controllers_for_a_real_driver_configure_and_do_not_activate(tmp_path):
    kinds = ("ur_controllers/GPIOController", "ur_controllers/SpeedScalingStateBroadcaster")
    kinds += ("robotiq_controllers/RobotiqActivationController", "picknik_twist_controller/PicknikTwistController")
    sim = as_in_gazebo(settings(tmp_path))
    for index, kind in enumerate(kinds):
        assert spawn(sim, f"c{index}", type=kind, until="inactive") and not switch(sim, [f"c{index}"]).ok


def test_a_gpio_echoes_its_commands(tmp_path):
    first = "<state_interface name='in'><param name='initial_value'>2</param></state_interface>"
    gpio = f"<gpio name='io'><command_interface name='out'/><state_interface name='out'/>{first}</gpio>"
    io = {
        "type": "gpio_controllers/GpioCommandController",
        "gpios": ["io"],
        "command_interfaces.io.interfaces": ["out"],
    }
    robot = gantry(hardware(joint_interfaces("a", "position"), gpio) + manager_plugin(settings(tmp_path, pins=io)))
    sim = bandstand.load(robot)
    command = {"interface_groups": ["io"], "interface_values": [{"interface_names": ["out"], "values": [1]}]}
    sim.publish("/pins/commands", command)
    (values,) = sim.read("/pins/gpio_states").interface_values
    assert dict(zip(values.interface_names, values.values, strict=True)) == {"out": 1, "in": 2}


def test_a_drivers_controllers_start_where_the_hardware_describes_their_interfaces(tmp_path):
    commands = "".join(f"<command_interface name='reactivate_gripper_{each}'/>" for each in ("cmd", "response"))
    scaling = "<sensor name='speed_scaling'><state_interface name='speed_scaling_factor'/></sensor>"
    file = settings(
        tmp_path,
        grip={"type": "robotiq_controllers/RobotiqActivationController"},
        scale={"type": "ur_controllers/SpeedScalingStateBroadcaster"},
    )
    sim = bandstand.load(
        gantry(hardware(f"<gpio name='reactivate_gripper'>{commands}</gpio>", scaling)), controllers=file
    )
    assert sim.call("/grip/reactivate_gripper").success and sim.read("/scale/speed_scaling").data == 100


def test_a_range_broadcaster_republishes_a_sonar(tmp_path):
    outlet = plugin("libgazebo_ros_ray_sensor.so", output_type="sensor_msgs/Range")
    beam = f"<ray><scan><horizontal>{tags(samples=1)}</horizontal></scan><range>{tags(min=0.1, max=5)}</range></ray>"
    sonar = {"type": "range_sensor_broadcaster/RangeSensorBroadcaster", "sensor_name": "sonar", "max_range": 3.0}
    robot = gantry(on_link=sensor("ray", beam + outlet, name="sonar"))
    sim = bandstand.load(robot, controllers=settings(tmp_path, sonar=sonar))
    sim.spawn(sdf(box("crate", "2 0 1 0 0 0")))
    reading = sim.read("/sonar/range")
    assert (reading.range, reading.max_range) == approx((1.9, 3), abs=1e-3)


def test_on_request_a_model_without_hardware_takes_that_of_robot_description(file):
    sim = bandstand.load(gantry(manager_plugin(file)), activate="on_request")
    sim.publish("/robot_description", {"data": f"<robot>{hardware(joint_interfaces('z', 'position'))}</robot>"})
    sim.step()
    assert any("no movable joint 'z'" in each.message for each in sim.findings)
    follower = joint_interfaces("b", inside="<param name='mimic'>a</param>")
    elements = hardware(joint_interfaces("a", "position", start=0.5), follower)
    sim.publish("/robot_description", {"data": f"<robot name='gantry'>{elements}</robot>"})
    sim.run(0.1)
    assert sim.model("gantry").joint("a").position == approx(0.5, abs=1e-4)
    assert [each.name for each in call(sim, "list_hardware_interfaces").command_interfaces] == ["a/position"]
    assert any("makes 'b' a mimic" in each.message for each in sim.findings)
    assert spawn(sim, "place")
    sim.publish("/place/commands", {"data": [0.2]})
    sim.run(1)
    assert sim.model("gantry").joint("a").position == approx(0.2, abs=1e-3)
    sim.reset()
    assert sim.model("gantry").joint("a").position == approx(0.5)
