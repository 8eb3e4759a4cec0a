import json
from math import pi

import pytest
from helpers.gz_terminal import terminal
from helpers.small_worlds import box, plugin, sdf, sensor, world
from helpers.waiting import until

import bandstand
from bandstand.bridges.ros2.routes import ServiceRoute
from bandstand.messages.classes import message_class
from bandstand.messages.gz.parsing import parse
from bandstand.support.errors import InputError

TRUE = (0, "data: true\n\n", "")
CRATE = f"sdf: {json.dumps(sdf(box('crate', '0 0 3 0 0 0')))}"


def test_services_are_listed_and_described(gz):
    assert {"/gazebo/worlds", "/server_control", "/world/yard/create/blocking"} < set(gz("gz service -l").out.split())
    assert gz("gz service -i -s /world/yard/control").out == (
        "Service providers [Address, Request Message Type, Response Message Type]:\n"
        "  inproc://bandstand, gz.msgs.WorldControl, gz.msgs.Boolean\n"
    )
    assert gz("gz service -i -s /none").out == "No service providers on service [/none]\n"
    assert gz.call("/gazebo/worlds", "Empty", "", "StringMsg_V") == (0, 'data: "yard"\n\n', "")


@pytest.mark.parametrize(("name", "kind", "hint"), [("contrl", "Empty", "Did you mean"), ("control", "Empty", "takes")])
def test_a_wrong_name_or_type_times_out_with_the_reason(gz, name, kind, hint):
    status, out, err = gz.call(name, kind, "")
    assert (status, out, err.splitlines()[-1]) == (0, "", "Service call timed out")
    assert hint in err


def test_steps_are_taken_exactly_and_leave_the_world_paused(gz):
    control = gz.sim.runtime.control
    assert gz.call("control", "WorldControl", "pause: true, multi_step: 5") == TRUE
    gz.call("control", "WorldControl", "pause: true, step: true")
    assert gz.sim.steps == 6
    control.rate = 20
    gz.call("control", "WorldControl", "run_to_sim_time {sec: 1, nsec: 500000000}")
    until(lambda: "paused: true" in gz("gz topic -e -n 1 -t /stats").out)
    assert (gz.sim.steps, control.paused) == (150, True)
    gz.call("control", "WorldControl", "pause: false")
    assert not control.paused


def test_a_reset_brings_back_the_first_world(gz):
    gz.call("create", "EntityFactory", CRATE)
    gz.call("remove", "Entity", "name: 'cart' type: MODEL")
    gz.call("control", "WorldControl", "pause: true multi_step: 3")
    assert (list(gz.sim.models), gz.sim.steps) == (["floor", "crate"], 3)
    assert gz.call("control", "WorldControl", "reset: {all: true}") == TRUE
    assert (list(gz.sim.models), gz.sim.steps) == (["floor", "cart"], 0)


def test_models_come_from_text_from_a_file_and_as_copies(gz, tmp_path, monkeypatch):
    (tmp_path / "crate.sdf").write_text(sdf(box("crate")))
    monkeypatch.chdir(tmp_path)
    assert gz.call("create", "EntityFactory", CRATE) == TRUE
    file = "sdf_filename: 'crate.sdf' allow_renaming: true pose {position {x: 5}}"
    copy = "clone_name: 'crate' name: 'twin' pose {position {z: 1}} relative_to: 'cart'"
    assert gz.call("create_multiple/blocking", "EntityFactory_V", f"data {{{file}}} data {{{copy}}}") == TRUE
    places = {name: each.pose.xyz for name, each in gz.sim.models.items()}
    assert (places["crate"], places["crate_0"], places["twin"]) == ((0, 0, 3), (5, 0, 0), (1, 2, 1.25))


def test_models_and_lights_move_by_name_or_by_number(gz):
    assert (
        gz.call("set_pose_vector", "Pose_V", "pose {id: 7 position {z: 5}} pose {name: 'sun' position {x: 1}}") == TRUE
    )
    assert gz.sim.model("cart").pose.matrix == pytest.approx(bandstand.Pose((0, 0, 5)).matrix, abs=1e-12)
    assert parse("Scene", gz.call("scene/info", "Empty", "", "Scene").out)["light"][0]["pose"]["position"] == {"x": 1}


@pytest.mark.parametrize(
    ("name", "kind", "text", "reason"),
    [
        ("remove", "Entity", "name: 'car' type: MODEL", "Did you mean 'cart'"),
        ("remove", "Entity", "name: 'body' type: LINK", "not a LINK"),
        ("create", "EntityFactory", f"{CRATE} name: 'cart'", "cart"),
        ("create", "EntityFactory", "sdf_filename: 'none.sdf'", "cannot find"),
        ("create", "EntityFactory", "light {name: 'sun'}", "cannot be named"),
        ("create", "EntityFactory", f"{CRATE} spherical_coordinates {{latitude_deg: 93}}", "latitude_deg"),
        ("light_config", "Light", "name: 'sun' intensity: 2 range: -1", "range"),
        ("set_pose_vector", "Pose_V", "pose {name: 'cart'} pose {name: 'none'}", "no model"),
        ("set_pose", "Pose", "name: 'cart' position {x: nan}", "within"),
        ("set_physics", "Physics", "max_step_size: 0.002 gravity {z: -1}", "step stays"),
        ("control", "WorldControl", "reset {model_only: true}", "model_only"),
    ],
)
def test_what_cannot_be_done_is_answered_false_and_changes_nothing(gz, name, kind, text, reason):
    before = gz.sim.runtime.moment
    status, out, err = gz.call(name, kind, text)
    assert (status, out, gz.sim.runtime.moment, gz.sim.gravity[2]) == (0, "\n", before, -9.8)
    assert reason in err


def test_a_model_is_placed_by_latitude_and_longitude(gz):
    assert gz.call("set_spherical_coordinates", "SphericalCoordinates", "latitude_deg: 45 longitude_deg: 10") == TRUE
    north_east = "latitude_deg: 45.0001 longitude_deg: 10.0001 elevation: 2 heading_deg: 90"
    assert gz.call("create", "EntityFactory", f"{CRATE} spherical_coordinates {{{north_east}}}") == TRUE
    assert gz.call("set_spherical_coordinates", "SphericalCoordinates", f"entity {{name: 'cart'}} {north_east}") == TRUE
    for pose in (gz.sim.model("crate").pose, gz.sim.model("cart").pose):
        # At 45° on WGS 84, a degree is 78.847 km to the east and 111.132 km to the north.
        assert (*pose.xyz, pose.rpy[2]) == pytest.approx((7.8847, 11.1132, 2, pi / 2), abs=1e-3)


def test_lights_come_and_go(gz):
    assert gz.call("create", "EntityFactory", "light {name: 'lamp' type: 2 diffuse {r: 1}}") == TRUE
    assert gz.call("remove", "Entity", "name: 'sun' type: LIGHT") == TRUE
    (lamp,) = parse("Scene", gz.call("scene/info", "Empty", "", "Scene").out)["light"]
    assert (lamp["name"], lamp["type"], lamp["diffuse"], list(gz.sim.lights)) == ("lamp", 2, {"r": 1}, ["lamp"])


def test_physics_and_looks_change(gz):
    assert gz.call("set_physics", "Physics", "gravity {z: -1.6} real_time_factor: 2 max_step_size: 0.01") == TRUE
    assert (gz.sim.gravity[2], gz.sim.runtime.control.rate) == (-1.6, 2)
    assert gz.call("light_config", "Light", "name: 'sun' diffuse {r: 1 a: 1} range: 7 is_light_off: true") == TRUE
    gz("gz topic -t /world/yard/material_color -m gz.msgs.MaterialColor -p 'entity {name: \"v\"} diffuse {g: 1 a: 1}'")
    scene = parse("Scene", gz.call("scene/info", "Empty", "", "Scene").out)
    (sun,), (visual,) = scene["light"], scene["model"][1]["link"][0]["visual"]
    assert (sun["diffuse"], sun["range"], sun["is_light_off"]) == ({"r": 1, "a": 1}, 7, True)
    assert (visual["id"], visual["parent_id"], visual["material"]["diffuse"]) == (9, 8, {"g": 1, "a": 1})
    assert visual["geometry"] == {"box": {"size": {"x": 1, "y": 1, "z": 0.5}}}


def test_a_disabled_collision_lets_a_model_fall_until_it_is_enabled(gz):
    assert gz.call("disable_collision", "Entity", "id: 10 type: COLLISION") == TRUE
    gz.sim.runtime.take_steps(50)
    assert gz.sim.model("cart").pose.xyz[2] == pytest.approx(0.25 - 9.8 * 0.5**2 / 2, abs=0.03)  # Euler is 2% ahead
    gz.call("set_pose", "Pose", "name: 'cart' position {z: 0.25}")
    gz.call("enable_collision", "Entity", "name: 'cart::body::c'")
    gz.sim.runtime.take_steps(50)
    assert gz.sim.model("cart").pose.xyz[2] == pytest.approx(0.25, abs=0.001)


def test_the_generated_world_loads_as_it_stood(gz):
    gz.call("create", "EntityFactory", CRATE)
    gz.call("set_pose", "Pose", "name: 'cart' position {y: 7}")
    text = parse("StringMsg", gz.call("generate_world_sdf", "SdfGeneratorConfig", "", "StringMsg").out)["data"]
    with bandstand.load(text) as again:
        assert (again.model("cart").pose.xyz, again.model("crate").pose.xyz) == ((0, 7, 0), (0, 0, 3))


def test_the_server_stops(gz):
    assert gz.call("/server_control", "ServerControl", "stop: true") == TRUE
    assert gz.sim.runtime.control.interrupted


def test_a_plugin_s_service_is_called(monkeypatch):
    touch = plugin("gz-sim-touchplugin-system", target="ground", time=0.01, namespace="feet", enabled="false")
    with terminal(monkeypatch, world(box("crate", inside=touch, on_link=sensor("contact")))) as gz:
        touched = gz.sim.collect("/feet/touched")
        gz.sim.runtime.take_steps(200)
        assert not touched
        assert gz.call("/feet/enable", "Boolean", "data: true", "Empty") == (0, "", "")
        gz.sim.runtime.take_steps(200)
        assert touched


def in_ros(gz, name, kind):
    route = ServiceRoute(name=f"/world/yard/{name}", type=f"ros_gz_interfaces/srv/{kind}")
    return gz.tools.services.handler_of(route), message_class(f"{route.type}_Request")()


def test_the_bridged_services_step_spawn_move_and_delete(gz):
    handle, request = in_ros(gz, "control", "ControlWorld")
    request.world_control.pause, request.world_control.multi_step = True, 4
    assert (handle(request).success, gz.sim.steps) == (True, 4)
    handle, request = in_ros(gz, "create", "SpawnEntity")
    request.entity_factory.sdf = sdf(box("crate"))
    assert handle(request).success
    handle, request = in_ros(gz, "set_pose", "SetEntityPose")
    request.entity.name, request.pose.position.y = "crate", -3.0
    assert (handle(request).success, gz.sim.model("crate").pose.xyz) == (True, (0, -3, 0))
    handle, request = in_ros(gz, "remove", "DeleteEntity")
    request.entity.name = "crate"
    assert (handle(request).success, list(gz.sim.models)) == (True, ["floor", "cart"])
    with pytest.raises(InputError, match="/world/yard/remove"):
        in_ros(gz, "create", "DeleteEntity")


@pytest.mark.parametrize("form", ["{}", "file://{}"])
def test_only_the_user_may_spawn_a_file_outside_the_search_path(gz, tmp_path, form):
    (file := tmp_path / "crate.sdf").write_text(sdf(box("crate")))
    handle, request = in_ros(gz, "create", "SpawnEntity")
    request.entity_factory.sdf_filename = form.format(file)
    with pytest.raises(InputError, match="cannot find"):
        handle(request)
    assert gz.call("create", "EntityFactory", f"sdf_filename: '{form.format(file)}'") == TRUE
