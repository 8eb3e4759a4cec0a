import pickle
from math import exp

import numpy as np
import pytest
from helpers.small_worlds import RADIUS, TRACK, box, lidar, plugin, rover, sensor, turntable, world
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import bandstand
from bandstand.experiments import Parameters
from bandstand.loading.parameters.masses import possible_inertia
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.support.errors import InputError, Source

SENSORS = lidar(name="lidar") + sensor("imu", name="imu", topic="imu", update_rate=100)
MANY = {
    "rover::base.mass": 4.0,
    "rover::base.center_of_mass.x": -0.06,
    "rover::base.inertia.ixy": 0.002,
    "rover.wheel_radius": 0.052,
    "rover.wheel_separation": 0.33,
    "left.friction": 0.7,
    "crate.kp": 1e5,
    "crate::link.center_of_mass.y": 0.01,
    "wall.position.x": 3.0,
    "left_joint.damping": 0.01,
    "left_joint.armature": 1e-3,
    "right_joint.delay": 0.02,
    "pivot.spring_stiffness": 2.0,
    "pivot.spring_reference": 0.5,
    "drive.wheel_radius": 0.048,
    "imu.angular_velocity.z.mean": 0.1,
    "physics.impratio": 20.0,
    "gravity.x": 0.1,
    "crate.color": (1.0, 0.0, 0.0),
}


def yard(**options):
    models = rover(on_base=SENSORS), box("crate", "0.3 0 0.1 0 0 0"), box("wall", "2 0 0.1 0 0 0", static=True)
    return bandstand.load(world(*models, turntable()), **options)


def drive_bits(sim):
    sim.publish("/cmd_vel", {"linear": {"x": 0.5}, "angular": {"z": 0.5}})
    sim.run(0.3)
    poses = [link.pose for model in sim.models.values() for link in model.links.values()]
    return poses, sim.read("/odom").pose.pose.position.x, sim.read("/imu").angular_velocity.z


def table(**parameters):
    sim = bandstand.load(world(turntable()))
    Parameters(sim).set({f"pivot.{name}": value for name, value in parameters.items()})
    return sim, sim.joint("table::pivot")


@pytest.fixture(scope="module")
def parameters():
    return Parameters(yard())


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("pivot.damping", ["table::pivot.damping"]),
        ("rover::*t.mass", ["rover::left.mass", "rover::right.mass"]),
        ("rover::?eft_joint.friction", ["rover::left_joint.friction"]),
        ("*.mass", [f"{n}.mass" for n in ("rover::base", "rover::left", "rover::right", "crate::link", "table::disc")]),
        ("model:r*.mass", ["rover.mass"]),
        ("crate.friction", ["crate::link.friction"]),
        ("base.mu", ["rover::base::shape.mu", "rover::base::caster.mu"]),
        ("caster.mu", ["rover::base::caster.mu"]),
        ("joint:rover::*.friction", ["rover::left_joint.friction", "rover::right_joint.friction"]),
        ("gravity.z", ["gravity.z"]),
        ("imu.angular_velocity.mean", [f"rover::base::imu.angular_velocity.{axis}.mean" for axis in "xyz"]),
    ],
)
def test_a_name_finds_what_it_says(parameters, pattern, names):
    assert [each.name for each in parameters.find(pattern)] == names
    assert [each.name for name in names for each in Parameters(parameters._sim).find(name)] == names


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("pivot.dampng", "Did you mean 'pivot.damping'"),
        ("pivto.damping", "Did you mean 'table::pivot.damping'"),
        ("rovr::left.mass", "Did you mean 'rover::left.mass'"),
        ("rover::*_jont.damping", "Did you mean 'rover::left_joint.damping'"),
        ("gravty", "Did you mean 'gravity'"),
        ("wall.mass", "Only links that move"),
        ("link.friction", "could mean"),
        ("rover::*.friction", "'joint:rover::\\*.friction' or 'link:rover::\\*.friction'"),
        ("crate", "an owner and a quantity"),
    ],
)
def test_a_name_that_finds_nothing_is_answered_with_its_place_and_the_nearest(parameters, pattern, words):
    with pytest.raises(InputError, match=f"^trial.yaml:7: .*{words}"):
        parameters.find(pattern, Source("trial.yaml", 7))


def test_what_is_set_is_read_back_and_a_reset_undoes_it_to_the_bit():
    sim = yard()
    parameters = Parameters(sim)
    before = {name: parameters.get(name) for name in MANY}
    parameters.set(MANY)
    for name, value in MANY.items():
        assert parameters.get(name) == approx(value), name
    changed = drive_bits(sim)
    sim.reset()
    assert {name: parameters.get(name) for name in MANY} == before
    assert drive_bits(sim) == drive_bits(yard()) != changed


def test_a_trial_does_not_depend_on_those_before_it_and_none_but_the_first_compiles(monkeypatch):
    used, fresh = yard(), yard()
    Parameters(used).set({name: np.multiply(value, 0.9) for name, value in MANY.items()})
    drive_bits(used)
    Parameters(fresh).set(MANY)
    monkeypatch.setattr(CompiledModel, "_compile", lambda _: pytest.fail("it compiled"))
    used.reset()
    Parameters(used).set(MANY)
    assert drive_bits(used) == drive_bits(fresh)


def test_a_retuned_model_moves_as_one_that_is_compiled_so():
    sim = yard()
    Parameters(sim).set({name: value for name, value in MANY.items() if not name.startswith(("wall", "crate::"))})
    compiled = bandstand.load(sim.runtime.layout.world)
    Parameters(compiled).set({name: MANY[name] for name in MANY if name.endswith(("armature", "delay", "mean"))})
    Parameters(compiled).set({"drive.wheel_radius": MANY["drive.wheel_radius"]})
    assert drive_bits(sim) == drive_bits(compiled)


def test_a_snapshot_keeps_parameters_and_what_a_reset_returns_to():
    sim, other = yard(), yard()
    plain = sim.snapshot()
    Parameters(sim).set(MANY)
    changed = pickle.loads(pickle.dumps(sim.snapshot()))
    expected = drive_bits(sim)
    other.restore(changed)
    assert drive_bits(other) == expected
    other.reset()
    sim.restore(plain)
    assert drive_bits(sim) == drive_bits(other) == drive_bits(yard())


def test_a_reset_leaves_what_handles_changed_and_forgets_a_removed_model():
    sim = yard()
    Parameters(sim).set({"crate.mass": 2, "left.mass": 0.3})
    sim.link("rover::base").set_mass(5)
    sim.remove("crate")
    sim.reset()
    assert (sim.link("rover::base").mass, sim.link("rover::left").mass) == (5, 0.2)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"left.mass": -1}, "above zero"),
        ({"left.mass": "heavy"}, "finite number"),
        ({"gravity": 9.8}, "list of 3"),
        ({"pivot.lower": 1, "pivot.upper": 0}, "lower limit"),
        ({"pivot.delay": 1e9}, "delay"),
        ({"pivot.resistance": 2}, "torque_constant together"),
        ({"physics.impratio": -1}, "impratio"),
        ({"crate.solimp.dmin": 2}, "solimp"),
        ({"drive.wheel_radius": 0}, "above 0"),
        ({"imu.dropout": 2}, "at most 1"),
        ({"crate.texture": "missing.png"}, "not a file"),
        ({"table.linear_velocity.x": 1, "wall.position.x": 1e400}, "finite"),
    ],
)
def test_a_value_that_is_refused_changes_nothing(parameters, bad, words):
    good = {"right.mass": 1.0, "wall.color.r": 0.1, "left_joint.delay": 0.1, "drive.wheel_separation": 0.5}
    before = {name: parameters.get(name) for name in good}
    with pytest.raises(InputError, match=words):
        parameters.set(good | bad)
    assert {name: parameters.get(name) for name in good} == before


def test_damping_and_armature_set_how_a_disc_slows():
    sim, pivot = table(damping=1.0, armature=0.5, velocity=2.0)
    sim.run(1.0)
    assert pivot.velocity == approx(2 * exp(-1.0 / (0.5 + 0.5)), rel=2e-3)  # first order in a step of 1 ms


def test_a_gain_and_a_delay_act_on_an_effort():
    sim, pivot = table(motor_gain=0.5, delay=0.25)
    pivot.command(effort=2.0)
    sim.run(1.0)
    assert pivot.velocity == approx(0.5 * 2.0 / 0.5 * 0.75, rel=1e-6)


def test_motor_constants_set_the_speed_without_load():
    sim, pivot = table(resistance=0.1, torque_constant=2.0)
    pivot.command(voltage=6.0)
    sim.run(0.5)
    assert pivot.velocity == approx(3.0, rel=1e-6)


def test_a_controller_takes_a_new_gain():
    held = plugin("gz-sim-joint-position-controller-system", name="servo", joint_name="pivot", initial_position=1)
    sim = bandstand.load(world(turntable(held)))
    Parameters(sim).set({"servo.p_gain": 7.0, "servo.i_gain": 0, "servo.d_gain": 0})
    sim.step()
    assert sim.joint("table::pivot").effort == approx(7.0, rel=1e-3)


def test_the_real_wheels_decide_the_motion_and_the_drives_own_the_odometry():
    sim = bandstand.load(world(rover()))
    Parameters(sim).set({"rover.wheel_radius": 1.1 * RADIUS, "rover.wheel_separation": 1.25 * TRACK})
    sim.publish("/cmd_vel", {"linear": {"x": 0.2}, "angular": {"z": 0.5}})
    sim.run(1.0)
    bot, believed = sim.model("rover"), sim.read("/odom").twist.twist
    assert np.linalg.norm(bot.linear_velocity) == approx(0.2 * 1.1, rel=0.01)
    assert bot.angular_velocity[2] == approx(0.5 * 1.1 / 1.25, rel=0.01)
    assert (believed.linear.x, believed.angular.z) == approx((0.2, 0.5), rel=0.01)


def test_a_joints_origin_carries_its_child():
    sim = bandstand.load(world(rover()))
    Parameters(sim).set({"left_joint.origin.x": 0.02})
    assert sim.link("rover::left").pose.position == approx((0.02, TRACK / 2, RADIUS))


def test_a_restitution_alone_makes_a_bounce():
    sim = bandstand.load(bandstand.build.model("ball", bandstand.build.sphere(0.1), pose=(0, 0, 0.6)))
    Parameters(sim).set({"*.restitution": 0.8})  # of two surfaces, the lesser decides
    sim.run((1 + 0.8) * (2 * 0.5 / 9.8) ** 0.5)
    assert sim.model("ball").pose.position[2] - 0.1 == approx(0.8**2 * 0.5, rel=0.05)


def test_a_sensor_takes_a_new_rate_and_keeps_its_errors_and_listeners():
    sim = yard()
    readings = sim.collect("/imu")
    sim.sensor("rover::base::imu").set_errors({"angular_velocity.z.mean": 3.0})
    Parameters(sim).set({"imu.update_rate": 20})
    sim.run(0.5)
    assert [each.angular_velocity.z for each in readings] == approx([3.0] * 10, abs=0.01)


def test_one_moment_can_be_set_alone_and_the_others_yield():
    sim, pivot = table()
    Parameters(sim).set({"disc.inertia.izz": 4.0})
    pivot.command(effort=2.0)
    sim.run(0.1)
    assert pivot.acceleration == approx(0.5)


@given(st.tuples(*[st.floats(0.01, 10)] * 3, *[st.floats(-5, 5)] * 3), st.frozensets(st.sampled_from(["ixx", "izz"])))
def test_any_inertia_becomes_one_that_a_body_can_have(entries, kept):
    least, middle, greatest = np.linalg.eigvalsh(possible_inertia(entries, kept))
    assert least > 0 and least + middle >= greatest * (1 - 1e-9)


def test_dart_takes_the_same_names():
    pytest.importorskip("dartpy")
    sim = bandstand.load(world(turntable()), engine="dart")
    Parameters(sim).set({"pivot.armature": 0.5, "pivot.motor_gain": 2, "disc.mass": 4})
    sim.joint("table::pivot").command(effort=3.0)
    sim.run(0.1)
    assert sim.joint("table::pivot").velocity == approx(0.1 * 2 * 3 / (1.0 + 0.5), rel=1e-3)
    sim.reset()
    assert sim.link("table::disc").mass == 2
