from math import exp, sqrt

import pytest
from helpers.small_worlds import box, plugin, rover, turntable, world
from pytest import approx

import bandstand

BALL = {"ixx": 1, "iyy": 1, "izz": 1}


def load(*contents):
    return bandstand.load(world(plugin("libgazebo_ros_properties.so"), *contents, ground=False))


def set_joint(sim, **config):
    return sim.call("/set_joint_properties", {"joint_name": "pivot", "ode_joint_config": config})


def test_a_model_lists_its_own_parts():
    sim = load(rover(box("load", "0 0 1 0 0 0")))
    found = sim.call("/get_model_properties", {"model_name": "rover"})
    assert (found.success, found.is_static, found.canonical_body_name) == (True, False, "rover::base")
    assert found.body_names == ["rover::base", "rover::left", "rover::right"]
    assert found.geom_names == ["shape", "caster", "shape", "shape"]
    assert (found.joint_names, found.child_model_names) == (["left_joint", "right_joint"], ["load"])
    assert sim.call("/get_model_properties", {"model_name": "load"}).parent_model_name == "rover"


def test_damping_slows_a_joint_and_outlasts_a_reset():
    sim = load(turntable())
    assert set_joint(sim, damping=[0.25]).success
    sim.reset()
    sim.joint("table::pivot").set_position(0, velocity=1)
    sim.run(2)
    found = sim.call("/get_joint_properties", {"joint_name": "table::pivot"})
    assert (found.type, *found.damping) == (found.REVOLUTE, 0.25)
    assert (*found.rate, *found.position) == approx((exp(-1), 2 * (1 - exp(-1))), rel=2e-3)  # I / b is 2 s


def test_odes_motor_turns_a_joint_with_its_effort_up_to_a_new_stop():
    sim = load(turntable())
    assert set_joint(sim, vel=[5], hi_stop=[2]).success
    assert set_joint(sim, fmax=[1]).success
    sim.run(1)
    assert sim.joint("table::pivot").velocity == approx(2)  # 1 N m on 0.5 kg m²
    sim.run(2)
    assert sim.joint("table::pivot").position == approx(2, abs=0.005)


@pytest.mark.parametrize(
    ("config", "reason"),
    [({"erp": [0.2]}, "erp"), ({"hi_stop": [1, 2]}, "2 values"), ({"hi_stop": [0], "lo_stop": [1]}, "above its upper")],
)
def test_a_joints_request_is_refused_whole(config, reason):
    sim = load(turntable())
    response = set_joint(sim, damping=[3], **config)
    assert not response.success
    assert reason in response.status_message
    assert sim.joint("table::pivot").description.axes[0].damping == 0


def test_a_links_mass_and_gravity_change_its_motion_and_snapshots_keep_them():
    sim = load(box("box"))
    before = sim.snapshot()
    com = {"position": {"x": 0.1}, "orientation": {"w": sqrt(0.5), "z": sqrt(0.5)}}
    request = {"link_name": "box::link", "mass": 4, "com": com, "ixx": 2, "iyy": 3, "izz": 4, "gravity_mode": False}
    assert sim.call("/set_link_properties", request).success
    found = sim.call("/get_link_properties", {"link_name": "link"})
    assert (found.gravity_mode, found.mass, found.com.position.x, found.ixx, found.iyy) == approx((False, 4, 0.1, 3, 2))
    sim.link("box::link").apply_wrench((8, 0, 0))
    sim.run(1)
    assert sim.model("box").linear_velocity == approx((2, 0, 0))
    sim.restore(before)
    sim.run(1)
    assert sim.model("box").linear_velocity == approx((0, 0, -9.8))


def test_moments_that_are_left_out_are_filled_in_and_impossible_ones_refused():
    sim = load(box("box"))
    response = sim.call("/set_link_properties", {"link_name": "box::link", "mass": 150, "izz": 2})
    assert response.success
    assert "are 1, 1, 2" in response.status_message
    for wrong in ({"mass": 0, **BALL}, {"mass": 1, **BALL, "izz": 3}):
        assert not sim.call("/set_link_properties", {"link_name": "box::link", **wrong}).success
    assert sim.link("box::link").mass == 150


def test_a_light_is_read_back_as_it_was_set():
    sim = load("<light name='lamp' type='point'/>")
    values = {"diffuse": {"r": 0.5, "g": 0.25, "a": 1}, "attenuation_constant": 0.9, "attenuation_quadratic": 0.1}
    assert sim.call("/set_light_properties", {"light_name": "lamp", **values}).success
    assert not sim.call("/set_light_properties", {"light_name": "lamp", "attenuation_linear": -1}).success
    found = sim.call("/get_light_properties", {"light_name": "lamp"})
    assert (found.diffuse.g, found.attenuation_constant, found.attenuation_quadratic) == (0.25, 0.9, 0.1)
    assert sim.light("lamp").color == (0.5, 0.25, 0, 1)


@pytest.mark.parametrize("kind", ["model", "joint", "link", "light"])
def test_a_wrong_name_is_answered(kind):
    response = load(turntable()).call(f"/get_{kind}_properties", {f"{kind}_name": "nothing"})
    assert not response.success
    assert f"the {kind} 'nothing' does not exist" in response.status_message
