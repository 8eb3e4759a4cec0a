"""Services and actions of the cyclonedds back end, called from another process in `rmw_cyclonedds`'s wire format."""

from dataclasses import dataclass
from math import nan, sqrt

import pytest
from helpers.controlled_robots import arm, gantry, hardware, joint_interfaces, settings, trajectory
from helpers.ros2_peers import own_domain, simulator
from helpers.small_worlds import box, drive, plugin, rover, sdf, world
from helpers.waiting import until
from pytest import approx

pytest.importorskip("cyclonedds")

from cyclonedds.idl import IdlStruct, types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from helpers.cyclone_peer import Caller, peer_in, service_qos

from bandstand.messages import Twist, Vector3
from bandstand.messages.cdr import encode

OK, NOT_FOUND, FAILED, UNSUPPORTED = 1, 2, 4, 0
FOLLOW, ACTION = "control_msgs/action/FollowJointTrajectory", "/arm/follow_joint_trajectory/_action"
MANAGER = "controller_manager_msgs/srv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def connected(folder):
    gripper = {"type": "position_controllers/GripperActionController", "joint": "b"}
    controllers = settings(folder, arm=arm(joints=["a"]), hand=gripper)
    robot = folder / "gantry.sdf"
    robot.write_text(gantry(hardware(joint_interfaces("a", "position"), joint_interfaces("b", "position"))))
    arguments = [world(box("crate", "5 0 0.1 0 0 0")), "--spawn", robot, "--controllers", controllers]
    with (
        own_domain() as domain,
        simulator(domain, "cyclonedds", *arguments, "--search", folder, "--ros2-paused"),
        peer_in(domain) as peer,
    ):
        yield peer


@pytest.fixture
def peer(connected):
    """The simulation is at its start, and stands still."""
    connected.ask("set_simulation_state", state={"state": 2})
    assert connected.ask("reset_simulation").result.result == OK
    return connected


def at(x=0.0, y=0.0, z=0.0, /, **orientation):
    return {"position": {"x": x, "y": y, "z": z}, "orientation": orientation or {"w": 1}}


def spawn(peer, name, pose=None, frame="", text=None, **fields):
    placed = {"header": {"frame_id": frame}, "pose": pose or at(3, 3, 10)}
    return peer.ask("spawn_entity", name=name, resource_string=text or sdf(box("box")), initial_pose=placed, **fields)


def identifier(number):
    return {"uuid": [number] * 16}


def send_goal(peer, number, *point):
    goal = {"trajectory": trajectory(point, names=["a"])}
    return peer.call(f"{ACTION}/send_goal", f"{FOLLOW}_SendGoal", goal_id=identifier(number), goal=goal).accepted


def result_of(peer, number):
    return peer.caller(f"{ACTION}/get_result", f"{FOLLOW}_GetResult").send({"goal_id": identifier(number)})


def test_a_client_with_cyclones_own_serialiser_is_answered(peer):
    @dataclass
    class Request(IdlStruct, typename="gazebo_msgs.srv.dds_.DeleteEntity_Request_"):
        guid: types.uint64
        seq: types.int64
        name: str

    @dataclass
    class Response(IdlStruct, typename="gazebo_msgs.srv.dds_.DeleteEntity_Response_"):
        guid: types.uint64
        seq: types.int64
        success: bool
        status_message: str

    participant, qos = peer.node.participant, service_qos(b"clientid=typed;")
    reader = DataReader(participant, Topic(participant, "rr/delete_entityReply", Response), qos)
    writer = DataWriter(participant, Topic(participant, "rq/delete_entityRequest", Request), qos)
    until(lambda: writer.get_matched_subscriptions() and reader.get_matched_publications())
    writer.write(Request(2**63 + 5, 7, "crate"))
    assert until(reader.take) == [Response(2**63 + 5, 7, True, "Deleted 'crate'.")]
    assert "crate" not in peer.ask("get_entities").entities


def test_a_spawned_box_falls_for_exactly_the_steps_that_are_asked_for(peer):
    assert spawn(peer, "stone").entity_name == "stone"
    assert peer.ask("step_simulation", steps=500).result.result == OK
    state = peer.ask("get_entity_state", entity="stone").state
    assert state.header.stamp.seconds == 0.5
    assert state.pose.position.xyz == approx((3, 3, 10 - 9.8 * 0.5**2 / 2), abs=0.003)  # Euler is g t dt / 2 ahead
    assert (state.twist.linear.z, state.acceleration.linear.z) == approx((-4.9, -9.8))


def test_a_state_is_set_in_the_frame_that_it_names(peer):
    spawn(peer, "base", at(1, 2, 5, w=sqrt(0.5), z=sqrt(0.5)))
    state = {"header": {"frame_id": "base"}, "pose": at(2), "twist": {"linear": {"x": 3}}}
    assert peer.ask("set_entity_state", entity="crate", state=state).result.result == OK
    (found,) = peer.ask("get_entities_states", filters={"filter": "^cr[[:alpha:]]+$"}).states
    assert (*found.pose.position.xyz, *found.twist.linear.xyz) == approx((1, 4, 5, 0, 3, 0))


def test_entities_are_filtered_by_category_and_bounds(peer):
    def within(kind, *points):
        bounds = {"type": kind, "points": [dict(zip("xyz", each, strict=True)) for each in points]}
        return peer.ask("get_entities", filters={"bounds": bounds}).entities

    assert peer.ask("get_entities", filters={"categories": [{"category": 1}]}).entities == ["gantry"]
    assert within(3, (5, 0, 1), (0.81, 0, 0)) == ["crate"]  # its top is 0.8 m below
    assert within(3, (5, 0, 1), (0.79, 0, 0)) == []
    assert len(within(1, (4, -1, -0.1), (6, 1, 1))) == 2  # and the ground


def test_resets_have_their_scopes(peer):
    first = peer.ask("get_entities").entities
    spawn(peer, "stone")
    peer.ask("step_simulation", steps=100)
    peer.ask("reset_simulation", scope=3)
    state = peer.ask("get_entity_state", entity="stone").state
    assert (state.header.stamp.seconds, state.pose.position.z) == (0, 10)
    peer.ask("reset_simulation", scope=4)
    assert peer.ask("get_entities").entities == first
    peer.ask("delete_entity", entity="crate")
    peer.ask("set_simulation_state", state={"state": 0})
    assert (peer.ask("get_entities").entities, peer.ask("get_simulation_state").state.state) == (first, 0)
    assert peer.ask("reset_simulation", scope=1).result.result == UNSUPPORTED


def test_an_endless_request_to_step_leaves_the_services_answering(peer):
    endless = peer.caller("/gzserver/step_simulation", "simulation_interfaces/srv/StepSimulation").send(
        {"steps": 2**63}
    )
    until(lambda: peer.ask("get_entity_state", entity="crate").state.header.stamp.seconds)
    peer.call("/unpause_physics", "std_srvs/srv/Empty")
    assert endless().result.result == FAILED
    assert "must be paused" in peer.ask("step_simulation", steps=1).result.error_message


def test_gazebo_classics_spawn_works_once_for_a_name(peer):
    request = {"name": "old", "xml": sdf(box("box")), "initial_pose": at(1, 0, 2), "reference_frame": "crate::link"}
    answers = [peer.call("/spawn_entity", "gazebo_msgs/srv/SpawnEntity", **request) for _ in range(2)]
    assert [each.success for each in answers] == [True, False]
    assert peer.ask("get_entity_state", entity="old").state.pose.position.xyz == approx((6, 0, 2.1))


def test_bad_requests_get_their_codes_and_change_nothing(peer):
    before = peer.ask("get_entities_states")
    refused = [
        (spawn(peer, "crate"), 101),
        (spawn(peer, "a::b"), 102),
        (peer.ask("spawn_entity", name="empty"), 104),
        (spawn(peer, "box", entity_namespace="no spaces"), 105),
        (spawn(peer, "box", text="<sdf><model"), 106),
        (spawn(peer, "box", text="gantry.sdf"), 106),
        (spawn(peer, "box", at(nan)), 109),
        (spawn(peer, "box", at(w=0)), 109),
        (spawn(peer, "box", frame="nowhere"), NOT_FOUND),
        (peer.ask("delete_entity", entity="crat"), NOT_FOUND),
        (peer.ask("set_entity_state", entity="crate", state={"pose": at(), "twist": {"linear": {"x": 1e300}}}), FAILED),
        (peer.ask("get_entities", filters={"filter": "(a+)+$"}), UNSUPPORTED),
        (peer.ask("get_entities", filters={"filter": "[a"}), FAILED),
        (peer.ask("set_simulation_state", state={"state": 9}), UNSUPPORTED),
        (peer.caller("/gzserver/delete_entity", "").send(b"\3\0\0\0\xff\xfe\0\0")(), NOT_FOUND),
    ]
    assert [response.result.result for response, _ in refused] == [code for _, code in refused]
    assert all(response.result.error_message for response, _ in refused)
    assert peer.ask("get_entities_states") == before


def test_a_command_that_makes_the_physics_diverge_leaves_the_simulator_reset_and_paused(peer):
    spawn(peer, "rover", at(0, 5), text=sdf(rover(drive())))
    commands = peer.speaker("/cmd_vel", Twist.ros_type)
    peer.call("/unpause_physics", "std_srvs/srv/Empty")
    wild = encode(Twist(Vector3(x=1000.0), Vector3(z=1000.0)))
    until(lambda: commands.send(wild) or peer.ask("get_simulation_state").state.state == 2)
    state = peer.ask("get_entity_state", entity="rover").state
    assert (state.header.stamp.seconds, state.pose.position.xyz) == (0, approx((0, 5, 0)))


def test_a_spawned_file_cannot_run_python(peer, folder):
    mark, code = folder / "ran", folder / "code.py"
    code.write_text(f"import bandstand\nopen({str(mark)!r}, 'w').close()\nclass Mine(bandstand.Plugin): pass\n")
    (folder / "coded.sdf").write_text(text := sdf(box("box", inside=plugin(code))))
    assert spawn(peer, "text", text=text).result.result == OK
    assert spawn(peer, "file", uri=(folder / "coded.sdf").as_uri()).result.result == OK
    assert not mark.exists()


def test_a_reply_waits_until_its_client_listens(peer):
    late = Caller(peer.node, "/gzserver/delete_entity", "simulation_interfaces/srv/DeleteEntity", listening=False)
    response = late.send({"entity": "crate"})
    until(lambda: "crate" not in peer.ask("get_entities").entities)
    late.listen()
    assert response().result.result == OK


def test_the_spawners_calls_succeed_for_a_controller_that_already_runs(peer):
    for service, kind, fields in (
        ("load_controller", "LoadController", {"name": "arm"}),
        ("configure_controller", "ConfigureController", {"name": "arm"}),
        ("switch_controller", "SwitchController", {"activate_controllers": ["arm"], "strictness": 2}),
    ):
        assert peer.call(f"/controller_manager/{service}", f"{MANAGER}/{kind}", **fields).ok
    listed = peer.call("/controller_manager/list_controllers", f"{MANAGER}/ListControllers").controller
    assert {each.name: each.state for each in listed} == {"arm": "active", "hand": "active"}


def test_a_late_subscriber_gets_the_managers_activity(peer):
    heard = peer.listen(
        "/controller_manager/activity", "controller_manager_msgs/msg/ControllerManagerActivity", latched=True
    )
    assert {each.name: each.state.label for each in until(heard)[-1].controllers} == {"arm": "active", "hand": "active"}


def test_a_spawner_is_not_told_of_a_controller_that_nobody_has_asked_for(peer):
    def lists_the_hand():
        peer.node.keep_up()
        listed = peer.call("/controller_manager/list_controllers", f"{MANAGER}/ListControllers").controller
        return "hand" in [each.name for each in listed]

    assert lists_the_hand()
    spawner = peer.node.further_node("/spawner_hand")
    until(lambda: not lists_the_hand())
    spawner.close()
    until(lists_the_hand)


def test_a_trajectory_goal_gives_feedback_status_and_result(peer):
    feedback = peer.listen(f"{ACTION}/feedback", f"{FOLLOW}_FeedbackMessage")
    assert send_goal(peer, 1, 1.0, [0.5])
    assert not send_goal(peer, 1, 1.0, [0.5])  # the id is taken
    assert not send_goal(peer, 2, 1.0, [nan])
    result = result_of(peer, 1)
    peer.ask("step_simulation", steps=1200)
    assert (result().status, result().result.error_code) == (4, 0)
    for each in until(feedback):
        assert list(each.goal_id.uuid) == [1] * 16
        assert each.feedback.actual.positions[0] == approx(0.5 * min(each.feedback.header.stamp.seconds, 1), abs=2e-3)
    statuses = peer.listen(f"{ACTION}/status", "action_msgs/msg/GoalStatusArray", latched=True)
    until(lambda: [each for each in statuses() if each.status_list and each.status_list[-1].status == 4])
    assert result_of(peer, 99)().status == 0


def test_goals_are_cancelled_by_id_and_aborted_by_a_reset(peer):
    def cancel(number):
        return peer.call(
            f"{ACTION}/cancel_goal", "action_msgs/srv/CancelGoal", goal_info={"goal_id": identifier(number)}
        )

    assert send_goal(peer, 3, 5.0, [1.0])
    assert [cancel(number).return_code for number in (98, 3, 3)] == [2, 0, 3]  # unknown, done, already ended
    assert result_of(peer, 3)().status == 5
    assert send_goal(peer, 4, 5.0, [1.0])
    peer.ask("reset_simulation")
    assert result_of(peer, 4)().status == 6


def test_a_gripper_reaches_its_goal(peer):
    base, kind = "/hand/gripper_cmd/_action", "control_msgs/action/GripperCommand"
    goal = {"command": {"position": 0.2, "max_effort": 50}}
    assert peer.call(f"{base}/send_goal", f"{kind}_SendGoal", goal_id=identifier(5), goal=goal).accepted
    peer.ask("step_simulation", steps=1500)
    ended = peer.call(f"{base}/get_result", f"{kind}_GetResult", goal_id=identifier(5))
    assert (ended.status, ended.result.reached_goal, ended.result.position) == (4, True, approx(0.2, abs=0.01))
