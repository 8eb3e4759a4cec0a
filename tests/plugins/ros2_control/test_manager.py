import pytest
from helpers.controlled_robots import (
    TRAJECTORY,
    active,
    arm,
    call,
    gantry,
    hardware,
    joint_interfaces,
    manager_plugin,
    settings,
    switch,
    trajectory,
)
from helpers.small_worlds import plugin, sensor, tags
from pytest import approx

import bandstand
from bandstand.plugins.ros2_control.parameter_files import ParameterFiles
from bandstand.support.errors import NOWHERE, Findings, InputError

STATES = {"type": "joint_state_broadcaster/JointStateBroadcaster"}
SPEED = {"type": "velocity_controllers/JointGroupVelocityController", "joints": ["a"]}


@pytest.fixture
def file(tmp_path):
    return settings(tmp_path, arm=arm(), other_arm=arm(), speed=SPEED, states=STATES)


def written(tmp_path, text, robot=None, **options):
    (tmp_path / "c.yaml").write_text(text)
    return bandstand.load(robot or gantry(), controllers=tmp_path / "c.yaml", **options)


def test_broadcasters_and_the_first_to_want_a_joint_start_unless_told_otherwise(file):
    assert active(bandstand.load(gantry(), controllers=file)) == {"arm", "states"}
    assert active(bandstand.load(gantry(), controllers=file, activate="speed")) == {"speed", "states"}
    assert active(bandstand.load(gantry(), controllers=file, activate=[])) == set()
    with pytest.raises(InputError, match="both command joint 'a'"):
        bandstand.load(gantry(), controllers=file, activate=["arm", "speed"])
    with pytest.raises(InputError, match="Did you mean 'speed'"):
        bandstand.load(gantry(), controllers=file, activate="sped")


def test_a_joint_has_one_master_and_is_held_when_it_has_none(file):
    sim = bandstand.load(gantry(), controllers=file)
    joint = sim.joint("gantry::a")
    refusal = switch(sim, ["speed"])
    assert not refusal.ok and "'arm' has" in refusal.message
    with pytest.raises(InputError, match="claimed by arm"):
        joint.command(velocity=1)
    goal = sim.send_goal("/arm/follow_joint_trajectory", {"trajectory": trajectory((1, [1, 1]))})
    assert switch(sim, ["speed"], ["arm"]).ok and goal.status == "aborted"
    interfaces = call(sim, "list_hardware_interfaces").command_interfaces
    assert [each.name for each in interfaces if each.is_claimed] == ["a/velocity"]
    sim.publish("/speed/commands", [0.5])
    sim.run(1)
    assert switch(sim, off=["speed"]).ok
    sim.run(1)
    assert sim.read("/joint_states").position == approx([0.5, 0], abs=0.003)
    with pytest.warns(UserWarning, match="not active"):
        sim.publish("/speed/commands", [0.5])
    sim.reset()
    assert active(sim) == {"arm", "states"}


def test_a_strict_switch_is_all_or_nothing(file):
    sim = bandstand.load(gantry(), controllers=file)
    assert not switch(sim, ["speed", "nothing"], ["arm"]).ok and active(sim) == {"arm", "states"}
    switch(sim, ["speed", "nothing"], ["arm"], strictness=1)
    assert active(sim) == {"speed", "states"}


def test_a_controller_that_started_by_itself_makes_way_for_a_spawner_and_one_that_was_asked_for_does_not(file):
    sim = bandstand.load(gantry(), controllers=file)

    def spawn(name):
        return call(sim, "configure_controller", name=name).ok and switch(sim, [name]).ok

    assert spawn("states") and spawn("speed") and not spawn("other_arm") and not spawn("arm") and spawn("speed")
    assert active(sim) == {"speed", "states"}


def test_an_unloaded_controller_must_be_loaded_and_configured_again(file):
    sim = bandstand.load(gantry(), controllers=file)
    assert not call(sim, "unload_controller", name="states").ok
    assert switch(sim, off=["states"]).ok and call(sim, "unload_controller", name="states").ok
    for service in ("load_controller", "configure_controller"):
        assert not switch(sim, ["states"]).ok
        assert call(sim, service, name="states").ok
    assert switch(sim, ["states"]).ok
    assert not call(sim, "load_controller", name="nothing").ok


def test_unknown_types_and_parameters_are_findings_with_their_lines(tmp_path):
    sim = written(
        tmp_path,
        f"""/**:
  controller_manager:
    ros__parameters:
      arm: {{type: {TRAJECTORY}}}
      mine: {{type: my_package/Special}}
/**:
  ros__parameters: {{for_everyone: 1}}
/**/arm:
  ros__parameters:
    joints: [a]
    constraints: {{goal_tme: 1.0}}
""",
    )
    found = {each.line: each.message for each in sim.findings if each.file.endswith("c.yaml")}
    assert found.keys() == {5, 11}
    assert "my_package/Special" in found[5] and "Did you mean 'constraints.goal_time'" in found[11]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a: [1\nb: 2", r"c.yaml:2: broken YAML"),
        ("just text", "must be a mapping"),
        ("a: !!python/name:os.getcwd ''", "only plain"),
        ("a: &a {b: *a}", "names no anchor above it"),
        ("[" * 5000, "deeper than the limit of 40"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "200,000 values"),
        (
            f"arm:\n ros__parameters:\n  type: {TRAJECTORY}\n  joints: [z]",
            r"c.yaml:4: .*no movable joint 'z'.*'a', 'b'",
        ),
        (f"arm:\n ros__parameters:\n  type: {TRAJECTORY}", "needs 'joints'"),
    ],
    ids=lambda each: each[:12],
)
def test_bad_settings_are_refused_with_their_place(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        written(tmp_path, text)


def test_a_missing_interface_keeps_a_controller_from_running(tmp_path):
    sim = bandstand.load(
        gantry(hardware(joint_interfaces("a", "position"))), controllers=settings(tmp_path, speed=SPEED)
    )
    assert any("needs a/velocity" in each.message for each in sim.findings) and not active(sim)


def test_namespaces_and_remappings_move_the_topics(file):
    robot = gantry(manager_plugin(file, f"<ros>{tags(namespace='left', remapping='~/joint_trajectory:=/go')}</ros>"))
    sim = bandstand.load(robot)
    sim.spawn(robot, namespace="right", pose=bandstand.Pose.from_xyz_rpy(0, 5, 0))
    assert {"/left/joint_states", "/right/joint_states", "/go", "/right/go"} <= sim.topics.keys()
    assert "/right/controller_manager/list_controllers" in sim.services


def test_ros_1_transmissions_and_pids(tmp_path):
    effort = "<hardwareInterface>hardware_interface/EffortJointInterface</hardwareInterface>"
    robot = gantry(
        f"<transmission name='t'><joint name='a'>{effort}</joint></transmission>" + plugin("libgazebo_ros_control.so")
    )
    text = "bot:\n  a: {type: effort_controllers/JointPositionController, joint: a, pid: {p: 200, d: 40}}"
    sim = written(tmp_path, text, robot)
    sim.link("gantry::a_link").apply_wrench((10, 0, 0))
    sim.publish("/bot/a/command", 0.25)
    sim.run(2)
    assert sim.joint("gantry::a").position == approx(0.25 + 10 / 200, abs=1e-4)


def test_command_limits_hold_when_they_are_enforced(tmp_path):
    limited = "<command_interface name='position'><param name='max'>0.25</param></command_interface>"
    robot = gantry(hardware(joint_interfaces("a", inside=limited), joint_interfaces("b", "position")))
    sim = bandstand.load(robot, controllers=settings(tmp_path, {"enforce_command_limits": True}, arm=arm()))
    sim.publish("/arm/joint_trajectory", trajectory((1, [1, 1], [0, 0])))
    sim.run(0.5)
    assert [sim.joint(f"gantry::{name}").position for name in "ab"] == approx([0.25, 0.5], abs=1e-4)


def test_joint_positions_win_over_initial_values():
    robot = gantry(hardware(*(joint_interfaces(name, "position", start=0.5) for name in "ab")))
    sim = bandstand.load(robot, joint_positions={"b": 0})
    sim.run(0.1)
    assert [sim.joint(f"gantry::{name}").position for name in "ab"] == approx([0.5, 0])


@pytest.mark.parametrize(
    "inside",
    [
        plugin("libroboticsgroup_gazebo_mimic_joint_plugin.so", joint="a", mimicJoint="b", multiplier=-2),
        hardware(joint_interfaces("b", inside="<param name='mimic'>a</param><param name='multiplier'>-2</param>")),
    ],
    ids=["plugin", "parameter"],
)
def test_a_mimic_follows(inside):
    sim = bandstand.load(gantry(inside))
    sim.joint("gantry::a").command(position=0.2)
    sim.run(1)
    assert sim.joint("gantry::b").position == approx(-0.4, abs=1e-4)


def test_broadcasters_republish_sensors(tmp_path):
    imu = {"type": "imu_sensor_broadcaster/IMUSensorBroadcaster", "sensor_name": "imu", "frame_id": "here"}
    load = {
        "type": "force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster",
        "sensor_name": "cell",
        "offset.force.x": 1.0,
    }
    robot = gantry(on_link=sensor("imu", name="imu"), on_joint=sensor("force_torque", name="cell"))
    sim = bandstand.load(robot, controllers=settings(tmp_path, imu=imu, load=load))
    readings, wrenches = sim.collect("/imu/imu"), sim.collect("/load/wrench")
    sim.run(0.1)
    assert (len(readings), readings[-1].header.frame_id, readings[-1].linear_acceleration.z) == (
        10,
        "here",
        approx(9.8),
    )
    force = wrenches[-1].wrench.force
    assert (force.x, abs(force.z)) == approx((1, 2 * 9.8), abs=1e-3)


def test_a_position_pid_interface_yields_as_its_gain_says(tmp_path):
    gains = "<param name='pos_kp'>200</param><param name='pos_kd'>40</param>"
    forward = {"type": "position_controllers/JointGroupPositionController", "joints": ["a"]}
    robot = gantry(hardware(joint_interfaces("a", "position_pid", inside=gains)))
    sim = bandstand.load(robot, controllers=settings(tmp_path, forward=forward))
    sim.link("gantry::a_link").apply_wrench((10, 0, 0))
    sim.publish("/forward/commands", [0.25])
    sim.run(2)
    assert sim.joint("gantry::a").position == approx(0.25 + 10 / 200, abs=1e-4)
    with pytest.raises(InputError, match="a number for each of a, and got 2"):
        sim.publish("/forward/commands", [1, 2])


@pytest.mark.parametrize("namespace", ["", "bot"])
def test_every_topic_can_be_heard_without_changing_the_result(file, namespace):
    results = []
    for listening in (False, True):
        sim = bandstand.load(gantry(), controllers=file, namespace=namespace)
        heard = {name: sim.collect(name) for name, facts in sim.topics.items() if facts.publishers and listening}
        sim.publish(f"{namespace}/arm/joint_trajectory", trajectory((1, [1, 1])))
        sim.run(0.5)
        results.append(sim.joint("gantry::a").position)
    assert results[0] == results[1]
    assert sorted(map(len, heard.values())) == [0, 0, 50, 50, 50]  # the other arm is not active, and none switches


def test_a_parameter_given_twice_is_reported_with_both_lines(tmp_path):
    section = "controller_manager:\n  ros__parameters:\n"
    (file := tmp_path / "c.yaml").write_text(f"{section}    update_rate: 50\n    a: 1\n{section}    update_rate: 100\n")
    findings = Findings()
    manager = ParameterFiles([(file, NOWHERE)], "", findings).of("controller_manager")
    assert (manager.text("update_rate"), manager.text("a")) == ("100", "1")
    (finding,) = findings
    assert (finding.file, finding.line) == (str(file), 3)
    assert "'update_rate' is given again on line 7" in finding.message
