import os
from math import isnan, nan

import pytest
from helpers.controlled_robots import (
    TRAJECTORY,
    arm,
    as_in_gazebo,
    call,
    gantry,
    set_parameter,
    settings,
    spawn,
    states,
    trajectory,
)
from pytest import approx

import bandstand
from bandstand.messages.conversion import to_plain
from bandstand.support.errors import InputError

FORWARD = "forward_command_controller/ForwardCommandController"
FIELDS = {1: "bool", 2: "integer", 3: "double", 4: "string", 8: "double_array", 9: "string_array"}


def get(sim, node, *names):
    values = sim.call(f"/{node}/get_parameters", {"names": names}).values
    return [(FIELDS[each.type], to_plain(each)[f"{FIELDS[each.type]}_value"]) if each.type else None for each in values]


def names(sim, node, **request):
    return sim.call(f"/{node}/list_parameters", request).result.names


@pytest.fixture
def sim(tmp_path):
    return bandstand.load(gantry(), controllers=settings(tmp_path, {"update_rate": 50}, arm=arm(cmd_timeout=2)))


@pytest.fixture
def bare(tmp_path):
    return as_in_gazebo(settings(tmp_path, {"update_rate": 50}))


def test_values_and_defaults_have_the_types_that_ros_gives_them(sim):
    assert get(sim, "controller_manager", "update_rate", "arm.type", "use_sim_time", "nothing") == [
        ("integer", 50),
        ("string", TRAJECTORY),
        ("bool", True),
        None,
    ]
    assert get(sim, "arm", "joints", "cmd_timeout", "constraints.a.goal", "update_rate") == [
        ("string_array", ["a", "b"]),
        ("double", 2.0),
        ("double", 0.0),
        ("integer", 50),
    ]
    assert get(sim, "arm", "joints", "nothing") == []
    assert sim.call("/arm/get_parameter_types", {"names": ["joints", "gains.b.p"]}).types.tolist() == [9, 3]
    described = sim.call("/arm/describe_parameters", {"names": ["joints", "gains.b.p"]}).descriptors
    assert [(each.type, each.read_only) for each in described] == [(9, True), (3, False)]
    assert None not in get(sim, "arm", *names(sim, "arm"))


def test_a_listing_keeps_to_its_prefixes_and_depth(sim):
    assert names(sim, "arm", prefixes=["constraints"], depth=1) == [
        "constraints.goal_time",
        "constraints.stopped_velocity_tolerance",
    ]
    assert "joints" in (top := names(sim, "arm", depth=1)) and not any("." in each for each in top)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("joints", ["a"], "read-only"),
        ("gains.a.p", 1, "type double"),
        ("gains.a.q", 1.0, "not declared"),
        ("gains.a.p", -1.0, "at least 0"),
        ("use_sim_time", False, "simulated time"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_reason(sim, name, value, reason):
    before, result = get(sim, "arm", name), set_parameter(sim, "arm", name, value)
    assert not result.successful and reason in result.reason and get(sim, "arm", name) == before


def test_an_atomic_setting_is_all_or_nothing(sim):
    parameters = [{"name": name, "value": {"type": 3, "double_value": 1.0}} for name in ("gains.a.p", "joints")]
    assert not sim.call("/arm/set_parameters_atomically", {"parameters": parameters}).result.successful
    assert get(sim, "arm", "gains.a.p") == [("double", 0.0)]


def test_a_trajectory_controller_takes_new_gains_while_it_runs_and_a_snapshot_brings_back_the_old(tmp_path):
    gains = {name: {"p": 100.0, "d": 30.0} for name in "ab"}
    sim = bandstand.load(gantry(), controllers=settings(tmp_path, arm=arm(command_interfaces=["effort"], gains=gains)))
    sim.link("gantry::a_link").apply_wrench((10, 0, 0))
    before = sim.snapshot()
    assert set_parameter(sim, "arm", "gains.a.p", 200.0).successful
    sim.run(3)
    assert sim.joint("gantry::a").position == approx(10 / 200, abs=1e-4)
    sim.restore(before)
    sim.publish("/arm/joint_trajectory", trajectory((0.1, [0, 0])))
    sim.run(3)
    assert sim.joint("gantry::a").position == approx(10 / 100, abs=1e-4)


def test_a_loaded_controller_can_be_given_its_parameters_before_it_is_configured(bare):
    assert spawn(bare, "extra", type=FORWARD, until="unconfigured")
    assert set_parameter(bare, "extra", "joints", ["b"]).successful
    assert set_parameter(bare, "extra", "interface_name", "velocity").successful
    assert spawn(bare, "extra") and call(bare, "list_controllers").controller[0].claimed_interfaces == ["b/velocity"]


def test_nan_stands_for_not_set(sim):
    assert set_parameter(sim, "controller_manager", "anything", nan).successful
    assert isnan(get(sim, "controller_manager", "anything")[0][1])


def test_a_spawners_files_and_arguments_add_up_and_the_files_may_go(bare, tmp_path):
    first, second = tmp_path / "launch_params_x1", tmp_path / "second.yaml"
    first.write_text("/**:\n  extra:\n    ros__parameters: {joints: [a], interface_name: effort, update_rate: 10}")
    second.write_text("/**:\n  ros__parameters: {joints: [b]}\nother:\n  ros__parameters: {joints: [z]}")
    words = ["--ros-args", "-r", "~/commands:=/go", "--param", "interface_name:=position", "--log-level", "info"]
    assert spawn(bare, "extra", type=FORWARD, params_file=[str(first), str(second)], node_options_args=words)
    first.unlink()
    bare.reset()
    bare.publish("/go", [0.1])
    bare.run(1)
    assert bare.joint("gantry::b").position == approx(0.1, abs=1e-4)
    assert get(bare, "extra", "update_rate") == [("integer", 10)]
    assert not spawn(bare, "wrong", type=FORWARD, node_options_args=["-r"])


def test_loading_a_controller_that_started_by_itself_gives_it_the_spawners_file(sim, tmp_path):
    (file := tmp_path / "own.yaml").write_text("arm:\n  ros__parameters: {joints: [b]}")
    assert set_parameter(sim, "controller_manager", "arm.params_file", str(file)).successful
    assert call(sim, "load_controller", name="arm").ok and states(sim) == {"arm": "unconfigured"}
    assert spawn(sim, "arm") and call(sim, "list_controllers").controller[0].claimed_interfaces == ["b/position"]


@pytest.mark.parametrize(
    "text", ["hunter2", "key: hunter2", "ros__parameters: [hunter2", "/**:\n  ros__parameters: {hunter2: hunter2}"]
)
def test_nothing_of_a_file_but_a_controllers_own_settings_comes_back_to_a_client(bare, tmp_path, text):
    (file := tmp_path / "private").write_text(text)
    loaded = spawn(bare, "spy", type="joint_state_broadcaster/JointStateBroadcaster", params_file=str(file))
    assert loaded == text.startswith("/**")
    seen = [list(bare.findings), call(bare, "list_controllers")]
    for node in ("controller_manager", "spy")[: 1 + loaded]:
        seen += [names(bare, node), get(bare, node, *names(bare, node)), get(bare, node, "hunter2")]
        seen.append(set_parameter(bare, node, "hunter", 1).reason)
    assert "hunter2" not in str(seen)


def test_a_pipe_a_folder_or_a_huge_file_is_refused_unread(bare, tmp_path, caplog):
    os.mkfifo(pipe := tmp_path / "pipe")
    with (huge := tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 30)
    for path, reason in ((pipe, "not a regular"), (tmp_path, "not a regular"), (huge, "bytes in all"), ("\0", "null")):
        caplog.clear()
        assert not spawn(bare, "extra", type=FORWARD, params_file=str(path)) and reason in caplog.text


def test_a_client_cannot_fill_the_memory_with_parameters(bare):
    assert not set_parameter(bare, "controller_manager", "long", "x" * 100_000).successful
    many = [{"name": f"p{index}", "value": {"type": 1}} for index in range(2000)]
    assert not call(bare, "set_parameters_atomically", parameters=many).result.successful
    with pytest.raises(InputError, match="at most 2,000"):
        call(bare, "get_parameters", names=["update_rate"] * 2001)
