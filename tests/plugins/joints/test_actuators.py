from math import sqrt

import pytest
from helpers.small_worlds import plugin, tags, turntable, world
from pytest import approx

from bandstand import InputError, load

MOTOR = {"joint": "pivot", "type": "electric_motor", "power": 2, "max_velocity": 3, "max_torque": 2}


def table(engine="mujoco", **motor):
    actuators = plugin("libActuatorPlugin.so", f"<actuator>{tags(**motor)}</actuator>")
    sim = load(world(turntable(actuators), ground=False), engine=engine)
    return sim, sim.joint("table::pivot")


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("quantity", ["effort", "velocity"])
def test_a_motor_gives_its_torque_then_its_power_and_then_a_steady_torque(engine_name, quantity, way):
    """2 N m bring 0.5 kg m² to 1 rad/s in 0.25 s. Then 2 W add to its energy, up to 3 rad/s at 1.25 s."""
    sim, pivot = table(engine_name, **MOTOR)
    for _ in range(2):
        pivot.command(**{quantity: way * 100.0})
        for seconds, speed in ((0.25, 1), (0.5, sqrt(1 + 2 * 2 * 0.5 / 0.5)), (1, 3 + 2 / 3 / 0.5 * 0.5)):
            sim.run(seconds)
            assert pivot.velocity == approx(way * speed, rel=2e-3)
        sim.reset()


def test_the_power_of_any_joint_can_be_set_and_a_snapshot_keeps_it():
    sim, pivot = table(**MOTOR)
    before = sim.snapshot()
    pivot.set_dynamics(power=0.5)
    for effort in (0.25, 1):
        pivot.set_position(0, velocity=2)
        pivot.command(effort=9)
        sim.step()
        assert pivot.effort == approx(effort)
        sim.restore(before)


@pytest.mark.parametrize(
    ("motor", "effort", "words"),
    [
        ({}, 0, None),
        ({"type": "velocity_limiter", "max_velocity": 1, "max_torque": 3}, 3, "at any speed"),
        ({"type": "electric_motor", "max_torque": 3}, 9, "Give it <power> and <max_velocity>"),
    ],
)
def test_other_models_and_incomplete_ones(motor, effort, words):
    sim, pivot = table(joint="table::pivot", **motor)
    pivot.command(effort=9)
    sim.step(2)
    assert pivot.effort == effort
    assert [words in each.message for each in sim.findings] == ([True] if words else [])


@pytest.mark.parametrize(("wrong", "words"), [({"joint": "pivto"}, "no joint 'pivto'"), ({"index": 1}, "no axis 1")])
def test_a_joint_or_axis_that_is_not_there_is_refused(wrong, words):
    with pytest.raises(InputError, match=words):
        table(**MOTOR | wrong)
