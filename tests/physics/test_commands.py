"""Commands and actuators."""

from itertools import pairwise
from math import exp, sin

import numpy as np
import pytest
from physics.cases import FREE_SPEED, MOTOR, motor_at_full_voltage
from physics.rigs import G, Rig, flywheel, is_dart, pendulum
from pytest import approx

from bandstand.physics.commands import Actuator, DcMotor, Effort, Gains, Pid, Position, Profile, Velocity, Voltage
from bandstand.support.errors import InputError


def fitted(engine_class, model, **actuator):
    rig = Rig(engine_class, model)
    rig.engine.set_actuator(0, Actuator(**actuator))
    return rig


def test_a_motor_reaches_its_speed_in_one_step_despite_damping_and_friction(engine_class):
    rig = Rig(engine_class, flywheel(damping=30.0, friction=0.5))
    rig.command("pivot", Velocity(2.0))
    rig.run(0.001)
    assert rig.rate() == approx(2, rel=1e-5)
    rig.run(0.002)
    assert rig.effort() == approx(30 * 2 + 0.5, rel=1e-4)


@pytest.mark.parametrize("command", [Effort(50), Velocity(50), Position(50), Pid(50, Gains(p=1e4, d=10))])
def test_no_command_passes_the_effort_or_velocity_limit(engine_class, command):
    rig = Rig(engine_class, flywheel(effort=0.1, velocity=3.0))
    rig.command("pivot", command)
    rates, efforts = rig.trace(0.6, lambda: (rig.rate(), rig.effort())).T
    assert rates == approx(np.minimum(np.arange(1, 601) * 0.01, 3), abs=1e-5)
    assert efforts.max() == approx(0.1)


def test_a_servo_arrives_without_overshoot_does_not_sag_and_stops_at_a_limit(engine_class):
    rig = Rig(engine_class, pendulum(effort=20.0, upper=1.5))
    rig.command("pivot", Position(1.0, max_velocity=2.0))
    angles, rates = rig.trace(1.0, lambda: (rig.angle(), rig.rate())).T
    assert (angles.max(), angles[-1], rates.max()) == approx((1, 1, 2), abs=1e-4)
    assert rig.effort() == approx(G * 0.5 * sin(1), rel=1e-4)
    rig.command("pivot", Position(100.0, max_velocity=1.0))
    rig.run(1.0)
    assert rig.angle() == approx(1.5, abs=1e-4)


def test_a_weak_servo_yields_and_a_released_joint_swings(engine_class):
    rig = Rig(engine_class, pendulum(damping=2.0))
    rig.command("pivot", Position(1.5, max_effort=G * 0.5 * sin(0.4)))
    rig.run(4.0)
    assert rig.angle() == approx(0.4, abs=5e-3 if is_dart(engine_class) else 1e-3)
    rig.command("pivot", None)
    rig.run(4.0)
    assert (rig.angle(), rig.effort()) == approx((0, 0), abs=1e-3)


def test_a_profile_is_followed_exactly(engine_class):
    rig = Rig(engine_class, pendulum())
    path = Profile((0.1, 1.1), ((0.0, 0.0, 0.0, 10.0, -15.0, 6.0), (1.0,)))
    rig.command("pivot", Position(path))
    assert rig.trace(1.5, rig.angle) == approx([path.at(step / 1000) for step in range(1, 1501)], abs=1e-7)
    rig.command("pivot", Velocity(Profile((1.5, 1.7), ((2.0,), (0.0,)))))
    rig.run(0.5)
    assert rig.angle() == approx(1.4, abs=1e-5)


def test_a_profile_whose_pieces_start_between_steps_is_followed_without_a_jerk(engine_class):
    rig, starts = Rig(engine_class, pendulum()), [0.0107 * number for number in range(20)]
    rig.command("pivot", Position(Profile(tuple(starts), tuple((at * at, 2 * at, 1.0) for at in starts))))
    accelerations = [(after - before) / 0.001 for before, after in pairwise(rig.trace(0.2, rig.rate))]
    assert accelerations[5:] == approx([2.0] * 194, abs=0.01)


def test_a_proportional_loop_sags_and_an_integral_mends_it(engine_class):
    rig = Rig(engine_class, pendulum())
    rig.command("pivot", Pid(1.0, Gains(p=50, d=5)))
    rig.run(3.0)
    assert 50 * (1 - rig.angle()) == approx(G * 0.5 * sin(rig.angle()))
    for _ in range(50):
        rig.command("pivot", Pid(1.0, Gains(p=50, i=150, d=5)))
        rig.run(0.1)
    assert rig.angle() == approx(1, abs=1e-5)


@pytest.mark.parametrize("limit", [5.0, np.inf])
def test_high_gains_on_a_tiny_inertia_settle(engine_class, limit):
    rig = Rig(engine_class, flywheel(inertia=1e-6, effort=limit))
    rig.command("pivot", Pid(1.0, Gains(p=1000, d=10)))
    rig.run(0.3)
    assert (rig.angle(), rig.rate()) == approx((1, 0), abs=1e-6)


def test_a_velocity_loop_is_first_order(engine_class):
    rig = Rig(engine_class, flywheel())
    rig.command("pivot", Pid(2.0, Gains(p=0.05), controls="velocity"))
    rig.run(0.2)
    assert rig.rate() == approx(2 * (1 - exp(-1)), rel=3e-3)


def test_anti_windup_cuts_the_overshoot_after_saturation(engine_class):
    def peak(anti_windup):
        rig = Rig(engine_class, flywheel(inertia=1.0))
        gains = Gains(p=20, i=20, effort_min=-1, effort_max=1, anti_windup=anti_windup)
        rig.command("pivot", Pid(1.0, gains, controls="velocity"))
        return rig.trace(3.0, rig.rate).max()

    assert peak(True) < 1.01 < 1.3 < peak(False)


def test_a_dc_motor_has_its_electrical_and_mechanical_time_constants(engine_class):
    stalled = motor_at_full_voltage(engine_class, flywheel(friction=100.0), inductance=0.2)
    stalled.run(0.1)
    assert stalled.engine.joint_current(0) == approx(6 * (1 - exp(-1)), rel=0.005)
    free = motor_at_full_voltage(engine_class, flywheel(), rotor_inertia=1e-4)
    free.run(0.02 * 2 / 0.5**2)
    assert free.rate() == approx(FREE_SPEED * (1 - exp(-1)), rel=0.005)


def test_the_supply_bounds_every_other_command(engine_class):
    rig = fitted(engine_class, flywheel(damping=0.125), motor=DcMotor(**MOTOR))
    rig.command("pivot", Velocity(1000.0))
    rig.run(1.0)
    assert (rig.rate(), rig.engine.joint_current(0)) == approx(
        (FREE_SPEED / 2, 3), rel=0.01 if is_dart(engine_class) else 1e-4
    )


def test_a_delayed_command_arrives_late_also_across_a_save_and_a_rebuild(engine_class):
    rig = fitted(engine_class, flywheel(), delay=0.05)
    rig.command("pivot", Velocity(1.0))
    rig.run(0.02)
    rig.command("pivot", Velocity(2.0))
    saved = rig.engine.save()
    rig.engine.reset()
    rig.engine.load(saved)
    rig.rebuild(pendulum("other"), flywheel())
    assert rig.trace(0.06, lambda: rig.rate("flywheel::pivot")) == approx([0] * 30 + [1] * 20 + [2] * 10, abs=1e-4)


def test_a_dead_band_swallows_small_commands(engine_class):
    rig = fitted(engine_class, flywheel(), dead_band=0.1)
    for command, effort in ((Effort(0.09), 0), (Pid(0.09, Gains(p=1)), 0), (Effort(-0.2), -0.2)):
        rig.command("pivot", command)
        rig.run(0.001)
        assert rig.effort() == approx(effort)


def test_backlash_is_taken_up_before_the_joint_moves_each_way(engine_class):
    rig = fitted(engine_class, flywheel(inertia=1e-3, friction=0.5), backlash=0.1)
    for target, reached in ((0.04, 0.0), (0.5, 0.45), (0.42, 0.45), (0.0, 0.05)):
        rig.command("pivot", Position(target, max_velocity=1.0))
        rig.run(0.6)
        assert rig.angle() == approx(reached, abs=1e-3)


def test_a_rotor_crosses_its_play_and_then_shares_its_effort_with_the_joint(engine_class):
    rig = fitted(engine_class, flywheel(), backlash=0.2, motor=DcMotor(**MOTOR, rotor_inertia=1e-4))
    rig.command("pivot", Effort(0.2))
    rig.run(0.095)  # 0.1 rad at 20 rad/s² takes 0.1 s
    assert rig.rate() == approx(0, abs=1e-6)
    rig.run(0.405)
    assert rig.rate() == approx(0.2 * 0.5 / 0.02, rel=1e-3)


def test_bad_actuators_are_refused_by_name(engine_class):
    rig = Rig(engine_class, flywheel())
    with pytest.raises(InputError, match="DC motor"):
        rig.command("pivot", Voltage(1.0))
    with pytest.raises(InputError, match="resistance"):
        rig.engine.set_actuator(0, Actuator(motor=DcMotor(**{**MOTOR, "resistance": 0.0})))
    with pytest.raises(InputError, match="delay"):
        rig.engine.set_actuator(0, Actuator(delay=1e9))
