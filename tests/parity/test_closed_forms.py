"""Where bandstand and a Gazebo part, mechanics worked from the files' own numbers says what should happen.

docs/parity.md gives Gazebo's figures beside these.
"""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls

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


def test_a_husky_whose_tyres_grip_best_along_their_run_turns_at_the_rate_of_its_wheels(corpus):
    """Each friction is bounded by itself, and 1 x 0.285 m of half track beats 0.5 x 0.256 m of half wheelbase."""
    rate = turn_rate("robot-gz-husky-spin", "bot", 1.5, 2, {"corpus": corpus})
    assert rate == pytest.approx(1.7293 * 0.1651 / 0.2854, rel=0.01)


def skidding_husky(speed, turn, duration, step=1e-3):
    """Return x and y of a Husky whose wheels grip along their run, and slide across it with a `mu` of 0.5.

    The command rises in four parts, 0.1 s apart. The axles slide opposite ways, so the sideways force is `mu` times
    the difference of their loads, until one of them stops sliding.
    """
    chassis, wheels, half_wheelbase = 46.034, 4 * 2.637, 0.256
    centre = np.array([-0.00065, -0.085]) * chassis / (chassis + wheels)
    height = (chassis * 0.19428 + wheels * 0.1651) / (chassis + wheels)
    place, heading, forward, sideways = np.zeros(2), 0.0, 0.0, 0.0
    for count in range(round(duration / step)):
        share = min(count // round(0.1 / step) + 1, 4) / 4
        rate = share * turn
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
