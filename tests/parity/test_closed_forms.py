"""Where bandstand and a Gazebo part, mechanics worked from the files' own numbers says what should happen.

docs/parity.md gives Gazebo's figures beside these.
"""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq, nnls

import bandstand
from benchmarks.gazebo.cases import Case
from benchmarks.gazebo.peers import PEERS
from benchmarks.gazebo.playback import load, play
from benchmarks.gazebo.verdicts import AGREE, NEAR

GRAVITY = 9.8


def path(id, model, times, roots):
    """Play a case, and return a row of a model's x, y and heading for each time."""
    (case,) = Case.matching([id])
    if absent := case.lacks(roots):
        pytest.skip(f"needs the folder {' and '.join(absent)}: see docs/parity.md")
    commands = [command for command in case.commands if command["t"] < times[-1]]
    with load(case, roots) as sim:
        poses = play(replace(case, times=times, commands=commands), sim)
    bodies = (poses[str(time)]["models"][model] for time in times)
    return np.array([[*body[:2], bandstand.Pose(body[:3], body[3:]).rpy[2]] for body in bodies])


def turn_rate(id, model, start, end, roots):
    return np.diff(np.unwrap(path(id, model, [start, end], roots)[:, 2])).item() / (end - start)


def rotation(angle):
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def speed_on_spinning_wheels(time, spin, bodies, wheel_inertia, caster_inertia):
    """Return the speed of a vehicle whose two front wheels have slid, with a `mu` of 1, since they were set spinning.

    The wheels' impulse P, both upward and forward, drives the mass and spins the caster: P = (m + I / r²) v. About the
    caster's point of contact, P L = m g d t - (m h + I / r) v - 2 I_wheel spin.

    Args:
        bodies: The mass, x and height of the chassis, of both wheels together, and of the caster.
    """
    mass, x, height = np.transpose(bodies)
    ahead, radius = x - x[-1], height[-1]
    driven = mass.sum() + caster_inertia / radius**2
    impulse = GRAVITY * (mass @ ahead) * time - 2 * wheel_inertia * spin
    return impulse / (ahead[1] * driven + mass @ height + caster_inertia / radius)


CART = [(3, -0.3, 0.35), (4, 0, 0.25), (0.5, -0.8, 0.1)], 0.05, 0.002
VEHICLE = [(1.14395, -0.151427, 0.5), (4, 0.554283, 0.3), (1, -0.957138, 0.2)], 0.125, 0.1


@pytest.mark.parametrize(
    ("id", "model", "spin", "build"),
    [
        ("robot-gz-cart-speed_step", "bot", 20, CART),
        ("gz-linear_battery_demo-jump", "vehicle_blue", 6 / 0.3, VEHICLE),
        ("gz-levels-drive", "vehicle_blue", 4 / 0.3, VEHICLE),
    ],
    ids=["cart", "linear_battery_demo", "levels"],
)
def test_a_vehicle_that_spins_its_front_wheels_takes_load_off_them(id, model, spin, build):
    before, after = path(id, model, [0.8, 0.9], {"peers": PEERS})[:, 0]
    # The command comes at 0.2 s. Without load transfer the speed is higher by a sixth or more.
    assert (after - before) / 0.1 == pytest.approx(speed_on_spinning_wheels(0.65, spin, *build), rel=0.01)


def pushed_cube(duration):
    """Return x, y and heading of a cube of 1 m, 1 kg and 1 kg m², with a `mu` of 1, under -10 N in x and 0.1 N m.

    Each corner's friction opposes its own sliding. The loads carry the weight and friction's tipping moment, and are
    otherwise as even as they can be. A step is a share of the time, since friction is stiff at low speed.
    """
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) / 2
    time = 1e-3
    state, rate = np.zeros(3), np.array([(GRAVITY - 10) * time, 0, 0])
    while time < duration:
        arms = corners @ rotation(state[2]).T
        across = arms @ rotation(math.pi / 2).T
        sliding = rate[:2] + rate[2] * across
        friction = -sliding / np.linalg.norm(sliding, axis=1, keepdims=True)
        balance = np.vstack([np.ones(4), (arms + friction / 2).T, 1e-3 * np.eye(4)])
        loads, _ = nnls(balance, [GRAVITY, *[0] * 6])
        step = min(0.005 * time, duration - time)
        change = step * np.array([*(loads @ friction + (-10, 0)), loads @ (across * friction).sum(axis=1) + 0.1])
        state, rate, time = state + step * (rate + change / 2), rate + change, time + step
    return state


def test_a_box_that_slides_is_turned_by_a_small_torque():
    (ours,), plain = path("gz-apply_link_wrench", "box", [5], {"peers": PEERS}), pushed_cube(5)
    assert math.dist(ours[:2] - (0, -2), plain[:2]) < AGREE.metres
    assert math.degrees(abs(ours[2] - plain[2])) < AGREE.degrees


def share_of_turn(half_track, lever, width):
    """Return how fast a skid-steer turns on tyres that bear evenly, as a share of its rate on their middles.

    The tyres slide sideways with half the friction that they have along their run, at a mean `lever` from the centre.
    To overcome that, each pulls with a share f of its friction. Its tread then sticks on a line f w / 2 outside its
    middle, slides one way inside that and the other way outside, and resists with a torque of (1 - f²) w / 4.
    """
    pull = brentq(lambda f: f * half_track - lever / 2 - (1 - f * f) * width / 4, 0, 1)
    return half_track / (half_track + pull * width / 2)


HUSKY_TURN = share_of_turn(0.2854, 0.256, 0.1143)


@pytest.mark.parametrize("peer", ["gz", "classic"])
def test_a_husky_turns_as_tyres_that_bear_evenly_turn_it(peer, corpus):
    rate = turn_rate(f"robot-{peer}-husky-spin", "bot", 1.5, 2, {"corpus": corpus})
    # The tyres' middles would give 10% more, and their outer rims 8% less.
    assert rate == pytest.approx(1.7293 * 0.1651 / 0.2854 * HUSKY_TURN, rel=0.01)


def test_a_vehicle_on_sixteen_wheels_turns_as_tyres_that_bear_evenly_turn_it():
    rate = turn_rate("gz-track_drive-drive", "vehicle_blue", 1, 1.5, {"peers": PEERS})
    share = share_of_turn(0.1985, np.mean([0.25, 0.1786, 0.1072, 0.0358]), 0.09728)
    # The form takes the loads as equal, which they are not. The middles would give 11% more, and the rims 11% less.
    assert rate == pytest.approx(0.7 * 0.493 / (2 * 0.1985) * share, rel=0.03)


def skidding_husky(speed, turn, duration, step=1e-3):
    """Return x and y of a Husky that turns as even tyres let it, while they slide sideways with a `mu` of 0.5.

    The command rises in four parts, 0.1 s apart. The axles slide opposite ways, so the sideways force is `mu` times
    the difference of their loads, until one of them stops sliding.
    """
    chassis, wheels, half_wheelbase = 46.034, 4 * 2.637, 0.256
    centre = np.array([-0.00065, -0.085]) * chassis / (chassis + wheels)
    height = (chassis * 0.19428 + wheels * 0.1651) / (chassis + wheels)
    place, heading, forward, sideways = np.zeros(2), 0.0, 0.0, 0.0
    for count in range(round(duration / step)):
        share = min(count // round(0.1 / step) + 1, 4) / 4
        rate = share * turn * HUSKY_TURN
        push = np.clip((share * speed - rate * centre[1] - forward) / step, -GRAVITY, GRAVITY)
        forward += step * push
        rear_less_front = ((push - rate * sideways) * height - GRAVITY * centre[0]) / half_wheelbase
        sideways += step * (0.5 * rear_less_front - rate * forward)
        sideways = np.clip(sideways, -rate * half_wheelbase, rate * half_wheelbase)
        place += step * rotation(heading) @ (forward + rate * centre[1], sideways - rate * centre[0])
        heading += step * rate
    return place


@pytest.mark.parametrize(("manoeuvre", "speed", "turn"), [("spin", 0, 1), ("arc", 0.5, 0.5)])
def test_a_husky_drifts_as_load_moves_between_its_axles(manoeuvre, speed, turn, corpus):
    (ours,) = path(f"robot-gz-husky-{manoeuvre}", "bot", [4], {"corpus": corpus})
    # The plain model leaves out how the wheels slip as they start. Without load transfer it ends 8 cm away or more.
    assert math.dist(ours[:2], skidding_husky(speed, turn, 3.5)) < NEAR.metres / 2


def test_a_tricycle_turns_as_its_front_wheel_points():
    rate = turn_rate("own-classic-steered_wheel", "bot", 2, 4, {})
    assert rate == pytest.approx(5 * 0.1 * math.sin(0.3) / 0.6, rel=0.01)


def test_a_waffle_drifts_out_of_its_arc_by_its_slip_times_the_centripetal_force(corpus):
    before, after = path("robot-gz-nav2_waffle-arc", "bot", [2, 2.5], {"corpus": corpus})
    chord = (after - before)[:2] @ rotation((before[2] + after[2]) / 2)
    # Two links have SDFormat's default of 1 kg. A ball that rolls round the arc adds I / r² to the mass.
    mass = 2 + 1.362 + 2 * 1e-5 / 0.006**2
    # The wheels share the force. gz-sim drifts twice as fast.
    assert -chord[1] / 0.5 == pytest.approx(0.035 / 2 * mass * 0.3 * 0.5, rel=0.03)


def test_a_pioneer_whose_wheels_slip_along_y_follows_them_with_a_lag(corpus):
    """The four slips average `slip1` times a quarter of m dv/dt, so v lags the wheels by 0.5 x 20 kg / 4 = 2.5 s."""
    step = 0.02
    times = [round(0.5 + step * (count + 0.5), 2) for count in range(175)]
    poses = path("robot-classic-pioneer3at-arc", "bot", [*times, 4], {"corpus": corpus})
    y = speed = 0.0
    for time, heading in zip(times, poses[:-1, 2], strict=True):
        rolling = 0.1 * min((time - 0.4) // 0.1, 4) * math.sin(heading)
        gain = (rolling - speed) * -math.expm1(-step / 2.5)
        y, speed = y + step * (speed + gain / 2), speed + gain
    assert poses[-1, 1] == pytest.approx(y, abs=AGREE.metres / 4)


def test_a_vehicle_that_spins_all_its_wheels_gains_speed_at_mu_g():
    """All its weight is on wheels that slide, wherever the load moves. It is told 3 m/s at 0.2 s."""
    (ours,) = path("gz-triggered_publisher-start", "vehicle_blue", [1], {"peers": PEERS})
    assert ours[0] == pytest.approx(3 * 0.8 - 3**2 / (2 * GRAVITY), abs=3 * 2e-3)  # two steps' travel


def test_a_burger_whose_chassis_clears_a_step_rolls_onto_it_without_a_pause(corpus):
    """It leans back 1 mm onto a caster 81 mm behind, which lifts its front, 38 mm ahead, 0.5 mm above the step."""
    (ours,) = path("robot-classic-burger-step_1cm", "bot", [2.3], {"corpus": corpus})
    swing = math.acos(1 - 0.01 / 0.033)  # about the edge, in which the axle's path is longer than its advance
    rolled = 0.1 * (0.05 + 0.1 + 0.15) + 1.5 * 0.2
    # Classic is 31 mm behind by then.
    assert ours[0] == pytest.approx(rolled - 0.033 * (swing - math.sin(swing)), abs=0.003)
