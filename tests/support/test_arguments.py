"""What counts as a number is the same through every public interface."""

from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import inf, nan

import numpy as np
import pytest
from helpers.serving import connected

import bandstand
from bandstand import InputError, build
from bandstand.mapping import OccupancyGrid, OccupancyMap
from bandstand.support import arguments

NUMBERS = [0.5, np.float32(0.5), np.float64(0.5), np.array(0.5), 2, np.int64(2), np.uint8(2), np.array(2)]
NOT_NUMBERS = [True, np.True_, np.array(True), "3", np.str_("3"), 10**400, nan, np.float32(nan), np.array(nan), inf]
WHOLE_NUMBERS = [2, np.int64(2), np.uint8(2), np.array(2)]

PENDULUM = build.model(
    "pendulum", build.link("bob", build.sphere(0.1)), build.joint("pivot", "continuous", "world", "bob"), pose=(0, 0, 1)
)


def each(values):
    return pytest.mark.parametrize("value", values, ids=lambda value: f"{type(value).__name__} {str(value)[:6]}")


@pytest.fixture(scope="module")
def sim():
    with bandstand.load(PENDULUM) as sim:
        yield sim


@pytest.fixture(scope="module")
def client():
    with connected(PENDULUM) as client:
        yield client


@pytest.fixture(scope="module")
def arm():
    pytest.importorskip("ompl")
    from helpers.arms import arm_among

    sim, arm = arm_among()
    with sim:
        yield arm


def seconds_taken(clock, run):
    before = clock.time
    run()
    return clock.time - before


def set_and_read(client, name, value):
    client.set({name: value})
    return client.read(name)


def gravity_of(sim, gravity):
    sim.set_gravity(gravity)
    return sim.gravity


# Each takes a fixture's getter and a value, and returns the number that took effect.
TAKE_A_NUMBER = {
    "build": lambda get, value: build.sphere(value).shape.radius,
    "simulation": lambda get, value: seconds_taken(get("sim"), lambda: get("sim").run(value)),
    "3D map": lambda get, value: OccupancyMap(value).resolution,
    "2D map": lambda get, value: OccupancyGrid([[0]], 1, yaw=value).yaw,
    "manipulation": lambda get, value: seconds_taken(get("arm"), lambda: get("arm").wait(value)),
    "lock-step": lambda get, value: set_and_read(get("client"), "pendulum::pivot.position", value),
}
TAKE_A_VECTOR = {
    "build": lambda get, value: build.world("w", gravity=(value, 0, 0)).gravity[0],
    "simulation": lambda get, value: gravity_of(get("sim"), (value, 0, 0))[0],
    "2D map": lambda get, value: OccupancyGrid([[0]], 1, (value, 0, 0)).origin[0],
    "manipulation": lambda get, value: _d435(position=(value, 0, 0)).pose.xyz[0],
    "lock-step": lambda get, value: set_and_read(get("client"), "gravity", (value, 0, 0))[0],
}


def _d435(**options):
    from bandstand.manipulation.tracking import d435

    return d435(**options)


@each(NUMBERS)
@pytest.mark.parametrize("interface", TAKE_A_NUMBER)
def test_a_number_may_be_numpys(request, interface, value):
    assert TAKE_A_NUMBER[interface](request.getfixturevalue, value) == pytest.approx(float(value))


@each(NOT_NUMBERS)
@pytest.mark.parametrize("interface", TAKE_A_NUMBER)
def test_what_is_no_number_is_refused_in_the_same_words(request, interface, value):
    with pytest.raises(InputError, match=r" must be a finite number, not .{1,40}\.$"):
        TAKE_A_NUMBER[interface](request.getfixturevalue, value)


@each(NUMBERS)
@pytest.mark.parametrize("interface", TAKE_A_VECTOR)
def test_a_part_of_a_vector_may_be_numpys(request, interface, value):
    assert TAKE_A_VECTOR[interface](request.getfixturevalue, value) == float(value)


@each(NOT_NUMBERS)
@pytest.mark.parametrize("interface", TAKE_A_VECTOR)
def test_a_vector_with_what_is_no_number_is_refused_in_the_same_words(request, interface, value):
    with pytest.raises(InputError, match=r" must be a list of (2 or )?3 finite numbers, not .{1,60}\.$"):
        TAKE_A_VECTOR[interface](request.getfixturevalue, value)


@each(WHOLE_NUMBERS)
def test_a_whole_number_may_be_numpys(sim, client, value):
    sim.reset(seed=value)
    assert (type(sim.seed), sim.seed) == (int, 2)
    assert seconds_taken(client, lambda: client.step(value)) == pytest.approx(2 * client.step_size)


@each([*NOT_NUMBERS, 2.0])
def test_what_is_no_whole_number_is_refused_in_the_same_words(sim, client, arm, value):
    for call in (lambda: sim.reset(seed=value), lambda: client.step(value), lambda: arm.shake(times=value)):
        with pytest.raises(InputError, match=r" must be a whole number, not .{1,40}\.$"):
            call()


def test_fractions_and_decimals_are_numbers():
    assert arguments.vector((Fraction(1, 2), Decimal("0.25"), 1), "it") == (0.5, 0.25, 1.0)


def test_an_int_too_long_to_print_is_named_for_what_it_is():
    with pytest.raises(InputError, match="not an int too large for a float"):
        arguments.number(10**5000, "it")


@pytest.mark.parametrize("values", [np.array([[1], [2], [3]]), range(1, 4), [1, 2.0, np.float32(3)]])
def test_a_list_may_be_a_column_or_any_sequence(values):
    assert arguments.vector(values, "it") == (1.0, 2.0, 3.0)


@pytest.mark.parametrize("values", ["123", b"123", {1, 2, 3}, {1: 0, 2: 0, 3: 0}, count(), 1, None, [1, 2]])
def test_a_list_needs_an_order_and_its_length(values):
    with pytest.raises(InputError, match="it must be a list of 3 finite numbers"):
        arguments.vector(values, "it")


@pytest.mark.parametrize(
    ("bounds", "inside", "outside", "words"),
    [
        ({"above": 0}, 1e-300, 0, "more than 0"),
        ({"at_least": 0}, 0, -1e-300, "at least 0"),
        ({"at_least": 0, "at_most": 1}, 1, 1.01, "from 0 to 1"),
        ({"above": 0, "below": 1}, 0.5, 1, "more than 0 and less than 1"),
        ({"above": 0, "infinite": True}, inf, -inf, "more than 0"),
        ({"infinite": True}, -inf, nan, "a number"),
    ],
)
def test_bounds_are_held_and_stated(bounds, inside, outside, words):
    assert arguments.bounded(inside, "it", **bounds) == inside
    with pytest.raises(InputError, match=f"^it must be {words}, not"):
        arguments.bounded(outside, "it", **bounds)


@pytest.mark.parametrize("points", [[("1", "2", "3")], [(True, False, True)], [(10**400, 0, 0)]])
def test_a_cloud_of_what_are_not_numbers_is_refused(points):
    with pytest.raises(InputError, match="array of numbers"):
        OccupancyMap(1).state(points)
