"""Wind, wings and rotors."""

from math import atan2, cos, exp, hypot, pi, radians, sin, sqrt

import numpy as np
import pytest
from helpers.small_worlds import box, inertial, plugin, sdf, sensor, tags, world
from pytest import approx

import bandstand

WIND, WING = "gz-sim-wind-effects-system", "gz-sim-lift-drag-system"
KITE = box("kite", inside="<enable_wind>true</enable_wind>")
DENSITY = 1.2041


def aloft(*contents, wind="0 0 0", gravity=0, **options):
    blowing = f"<wind><linear_velocity>{wind}</linear_velocity></wind>"
    return bandstand.load(world(blowing, *contents, gravity=gravity, ground=False), **options)


def winds(sim, count, seconds):
    return np.array([sim.run(seconds) or sim.plugins["plugin"].velocity() for _ in range(count)])


def test_a_rising_wind_drags_only_links_that_enable_it_spawned_ones_too():
    sim = aloft(KITE, box("stone", "5 0 0 0 0 0"), plugin(WIND, force_approximation_scaling_factor=2), wind="0 3 0")
    late = sim.spawn(sdf(KITE), name="late", pose=bandstand.Pose((-5, 0, 0)))
    sim.run(1)
    expected = 3 * (1 - exp(-1)) ** 2  # v' = 2 (w - v), where w = 3 (1 - exp(-t))
    assert sim.model("kite").linear_velocity == approx((0, expected, 0), abs=3e-3)
    assert late.linear_velocity == approx((0, expected, 0), abs=3e-3)
    assert not sim.model("stone").linear_velocity.any()
    assert sim.findings == []


def test_classics_wind_turns_from_the_x_axis_and_each_link_that_feels_it_shortens_its_lags():
    sim = aloft(KITE, plugin("libWindPlugin.so", force_approximation_scaling_factor=2), wind="0 3 0")
    sim.spawn(sdf(KITE), name="late", pose=bandstand.Pose((-5, 0, 0)))
    x, y, _ = winds(sim, 1, 0.5)[0]
    assert (hypot(x, y), atan2(y, x)) == approx((3 * (1 - exp(-1)), radians(90) * (1 - exp(-1))), rel=0.002)


def test_the_wind_swings_in_speed_and_direction():
    speed = tags(time_for_rise=0.01, sin=tags(amplitude_percent=0.1, period=4))
    turn = tags(sin=tags(amplitude=30, period=4))
    sim = aloft(plugin(WIND, horizontal=tags(magnitude=speed, direction=turn)), wind="10 0 0")
    x, y, _ = winds(sim, 1, 1)[0]
    assert (hypot(x, y), atan2(y, x)) == approx((11, radians(30)))


def test_gusts_have_their_deviation_and_follow_the_seed():
    gusty = plugin(WIND, vertical="<noise type='gaussian'><mean>1</mean><stddev>0.5</stddev></noise>")
    sim = aloft(gusty)
    first = winds(sim, 2000, 0.001)[:, 2]
    assert (first.mean(), first.std()) == approx((1, 0.5), abs=0.04)  # over three standard errors
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.07
    sim.reset()
    assert (winds(sim, 5, 0.001)[:, 2] == first[:5]).all()
    sim.reset(seed=1)
    assert (winds(sim, 5, 0.001)[:, 2] != first[:5]).all()


def test_a_message_changes_the_wind_and_a_snapshot_keeps_it():
    sim = aloft(KITE, plugin(WIND))
    sim.publish("/world/test/wind", {"linear_velocity": {"x": 2}, "enable_wind": True})
    sim.run(1)
    saved = sim.snapshot()
    sim.run(1)
    after = sim.model("kite").linear_velocity
    assert after[0] == approx(2 * (1 - 3 * exp(-2)), abs=3e-3)
    sim.publish("/world/test/wind", {"enable_wind": False})
    sim.run(1)
    assert sim.model("kite").linear_velocity == approx(after)
    sim.restore(saved)
    assert sim.read("/world/test/wind_info").linear_velocity.x == 2
    sim.run(1)
    assert (sim.model("kite").linear_velocity == after).all()


def test_a_pitot_tube_feels_the_wind_as_it_rises():
    mast = box("mast", static=True, on_link=sensor("air_speed", topic="pitot"))
    sim = aloft(mast, plugin(WIND), wind="-10 0 0")
    sim.run(1)
    assert sim.read("/pitot").diff_pressure == approx(1.225 / 2 * (10 * (1 - exp(-1))) ** 2, rel=1e-3)


def test_what_no_plugin_uses_is_reported():
    cell = box("torch", "3 0 0 0 0 0", on_link="<battery name='cell'><voltage>3</voltage></battery>")
    messages = " ".join(each.message for each in aloft(KITE, cell, wind="1 0 0").findings)
    assert all(words in messages for words in ("nothing feels the <wind>", "<enable_wind>", "battery 'cell'"))
    assert aloft(KITE).findings == []
    regions = plugin(WIND, force_approximation_scaling_factor="<when xlt='0'>2</when>")
    assert ["varies with place" in each.message for each in aloft(regions).findings] == [True]


def wrench_on_wing(velocity, filename=WING, wind="0 0 0", **values):
    """The force and torque in the first step, on a box of 1 kg and 0.01 kg m²."""
    wing = plugin(filename, **{"link_name": "link", "area": 0.5, "cla": 4, "cda": 0.5, **values})
    sim = aloft(box("wing", inside=wing), wind=wind)
    sim.model("wing").set_velocity(velocity)
    sim.step()
    return (sim.model("wing").linear_velocity - velocity) / 0.001, sim.model("wing").angular_velocity * 0.01 / 0.001


@pytest.mark.parametrize("filename", [WING, "libLiftDragPlugin.so"])
@pytest.mark.parametrize(
    ("attack", "lift", "drag"), [(0.1, 0.4, 0.05), (-0.1, -0.4, 0.05), (0.4, 1.2 - 0.5, 0.15 + 0.1), (0.9, 0, 0.75)]
)
def test_lift_is_across_the_airflow_and_drag_against_it_through_a_stall(filename, attack, lift, drag):
    along, across = np.array((cos(attack), 0, -sin(attack))), np.array((sin(attack), 0, cos(attack)))
    force, _ = wrench_on_wing(10 * along, filename, alpha_stall=0.3, cla_stall=-5)
    assert force == approx(DENSITY / 2 * 10**2 * 0.5 * (lift * across - drag * along), abs=1e-6)


def test_a_wing_pitches_by_its_centre_of_pressure_and_its_moment():
    load = DENSITY / 2 * 10**2 * 0.5
    _, torque = wrench_on_wing((10, 0, 0), a0=0.1, cp="-0.2 0 0", cma=0.3)
    assert torque == approx((0, load * (0.2 * 0.4 - 0.03), 0), abs=1e-6)


def test_gz_sims_wing_feels_the_wind_and_only_classics_flies_backwards():
    assert wrench_on_wing((0, 0, 0), wind="-10 0 0", a0=0.1)[0] == approx(wrench_on_wing((10, 0, 0), a0=0.1)[0])
    assert not wrench_on_wing((0, 0, 0), "libLiftDragPlugin.so", wind="-10 0 0", a0=0.1)[0].any()
    assert not wrench_on_wing((-10, 0, 0), a0=0.1)[0].any()
    assert wrench_on_wing((-10, 0, 0), "libLiftDragPlugin.so", a0=0.1)[0][0] > 0


def test_a_round_body_lifts_alike_in_every_direction():
    down, _ = wrench_on_wing((10, 0, -1), radial_symmetry=True)
    sideways, _ = wrench_on_wing((10, -1, 0), radial_symmetry=True)
    assert down == approx(wrench_on_wing((10, 0, -1))[0])
    assert sideways == approx(down[[0, 2, 1]])


def test_a_flap_adds_lift():
    flap = f"<link name='flap'>{inertial(0.25, 0.01)}</link><joint name='hinge' type='revolute'>"
    flap += f"{tags(parent='link', child='flap')}<axis><xyz>0 1 0</xyz></axis></joint>"
    sim = aloft(box("wing", inside=flap + plugin(WING, link_name="wing::link", control_joint_name="hinge")))
    sim.joint("wing::hinge").set_position(0.1)
    sim.model("wing").set_velocity((10, 0, 0))
    sim.step()
    assert sim.model("wing").linear_velocity[2] * 1.25 / 0.001 == approx(DENSITY / 2 * 100 * 4 * 0.1)


def test_a_wing_needs_two_directions():
    with pytest.raises(bandstand.InputError, match="<forward> and <upward>"):
        aloft(box("wing", inside=plugin(WING, link_name="link", upward="2 0 0")))


def quadrotor(filename="gz-sim-multicopter-motor-model-system", **values):
    """1.04 kg, with rotors 0 and 2 turning anticlockwise."""
    parts = ""
    for number in range(4):
        name, x, y = f"rotor_{number}", 0.2 * cos(number * pi / 2), 0.2 * sin(number * pi / 2)
        parts += f"<link name='{name}'><pose>{x} {y} 0 0 0 0</pose>{inertial(0.01, 1e-5)}</link>"
        parts += f"<joint name='{name}_joint' type='revolute'>{tags(parent='link', child=name)}"
        parts += "<axis><xyz>0 0 1</xyz></axis></joint>"
        motor = {"jointName": f"{name}_joint", "linkName": name, "turningDirection": ("ccw", "cw")[number % 2]}
        parts += plugin(filename, **motor, motorNumber=number, commandSubTopic="motors", **values)
    return box("quad", inside=parts)


HOVER = sqrt(1.04 * 9.8 / 4 / 8.54858e-6)


def hovering(speeds=(HOVER,) * 4, topic="/quad/motors", model=None, **options):
    sim = aloft(model or quadrotor(), gravity=-9.8, **options)
    sim.publish(topic, {"velocity": speeds})
    sim.run(0.3)
    return sim, sim.model("quad")


@pytest.mark.parametrize("filename", ["gz-sim-multicopter-motor-model-system", "libgazebo_motor_model.so"])
def test_a_quadrotor_hovers_when_its_thrust_is_its_weight(filename):
    sim, quad = hovering(topic="/air/motors", model=quadrotor(filename, robotNamespace="air"))
    assert sim.joint("quad::rotor_1_joint").velocity == approx(-HOVER / 10)
    sinking = quad.linear_velocity[2]
    assert sinking == approx(-9.8 * 1.5 / 80, abs=0.02)  # what it lost while ω² rose, with a step or two of delay
    sim.run(3)
    assert quad.linear_velocity == approx((0, 0, sinking), abs=1e-4)
    assert quad.pose.rpy == approx((0, 0, 0), abs=1e-4)
    assert sim.findings == []


def test_a_quadrotor_yaws_against_its_faster_rotors():
    sim, quad = hovering([HOVER * sqrt(1.1), HOVER * sqrt(0.9)] * 2)
    before = quad.angular_velocity[2]
    sim.run(0.01)
    torque = -0.016 * 0.1 * 1.04 * 9.8 - 4 * HOVER * 1e-4 * 0.2**2 * before
    assert (quad.angular_velocity[2] - before) / 0.01 == approx(torque / (0.01 + 4 * 0.01 * 0.2**2), rel=0.02)


def test_a_quadrotor_drifts_with_the_wind():
    sim, quad = hovering(model=quadrotor(rollingMomentCoefficient=0), wind="2 0 0")
    before = quad.linear_velocity[0]
    sim.run(1)
    assert 2 - quad.linear_velocity[0] == approx((2 - before) * exp(-4 * HOVER * 1e-4 / 1.04), rel=1e-3)


def test_a_rotor_keeps_to_its_top_speed_stops_at_a_reset_and_refuses_a_short_command():
    sim, _ = hovering([5000] * 4)
    assert sim.joint("quad::rotor_0_joint").velocity == approx(83.8)
    sim.reset()
    sim.run(0.1)
    assert sim.joint("quad::rotor_0_joint").velocity == approx(0, abs=1e-9)
    with pytest.raises(bandstand.Error, match=r"velocity\[2\]"):
        hovering([1, 2])
