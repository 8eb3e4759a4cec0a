import time
from fractions import Fraction
from math import ceil

import pytest
from helpers.small_worlds import box, sensor, world
from pytest import approx

import bandstand
from bandstand import InputError
from bandstand.messages import Float64


def falling(rate):
    return bandstand.load(world(box("box", on_link=sensor("imu", topic="imu", update_rate=rate)), ground=False))


def test_forty_hertz_gives_four_hundred_messages_in_ten_seconds():
    sim = falling(40)
    messages = sim.collect("/imu")
    sim.run(10)
    assert (len(messages), messages[0].header.stamp.seconds, messages[-1].header.stamp.seconds) == (400, 0.025, 10)


def test_a_task_runs_on_the_first_step_at_or_after_each_period():
    sim = falling(30)
    messages = sim.collect("/imu")
    sim.run(1)
    assert [round(each.header.stamp.seconds * 1000) for each in messages] == [ceil(k * 1000 / 30) for k in range(1, 31)]


def test_a_rate_that_no_float_can_hold_is_kept_exactly():
    sim, called, sent = falling(10), [], []

    class Ticker(bandstand.Plugin):
        needs_model = False

        def setup(self):
            self.every(Fraction(1000, 3), lambda: called.append(self.sim.steps))
            self.subscribe("/tick", Float64, lambda _: sent.append(self.sim.steps))

    sim.add_plugin(Ticker())
    sim.publish("/tick", Float64(1.0), rate=Fraction(1000, 3))
    sim.step(9)
    assert (called, sent) == ([3, 6, 9], [0, 3, 6, 9])


def test_a_late_listener_hears_the_same_beats():
    sim = falling(10)
    sim.run(0.25)
    messages = sim.collect("/imu")
    sim.run(0.15)
    assert [each.header.stamp.seconds for each in messages] == [0.3, 0.4]


def test_a_callback_sees_the_world_as_it_is_at_the_stamp():
    sim, speeds = falling(10), []
    sim.subscribe(
        "/imu", lambda message: speeds.append((message.header.stamp.seconds, sim.model("box").linear_velocity[2]))
    )
    sim.run(0.5)
    assert [speed for _, speed in speeds] == approx([-9.8 * stamp for stamp, _ in speeds])


def test_a_rate_above_the_physics_rate_is_every_step_and_a_finding():
    sim = falling(5000)
    messages = sim.collect("/imu")
    sim.step(7)
    assert len(messages) == 7
    assert [each.kind for each in sim.findings if "5000 Hz" in each.message] == ["approximated"]


def test_runs_that_are_no_whole_number_of_steps_add_up():
    sim = falling(10)
    for _ in range(30):
        sim.run(1 / 30)
    assert sim.time == 1.0


def test_the_step_can_be_chosen():
    sim = bandstand.load(world(), step=0.004)
    sim.step(5)
    assert (sim.time, sim.step_size) == (0.02, 0.004)


def test_a_paced_run_waits_for_the_wall_clock():
    sim, began = falling(10), time.monotonic()
    sim.run(0.6, rate=2)
    assert time.monotonic() - began >= 0.3 - 1e-3
    assert sim.time == 0.6


@pytest.mark.parametrize(
    "misuse",
    [
        lambda sim: sim.run(-1),
        lambda sim: sim.run(float("nan")),
        lambda sim: sim.step(0.5),
        lambda sim: sim.run(1, rate=0),
    ],
)
def test_a_time_that_makes_no_sense_is_refused(misuse):
    sim = falling(10)
    with pytest.raises(InputError):
        misuse(sim)
    assert sim.time == 0


def test_a_callback_cannot_run_the_simulation_and_a_failed_one_leaves_it_usable():
    sim = falling(10)
    subscription = sim.subscribe("/imu", lambda _: sim.step())
    with pytest.raises(InputError, match="from a callback"):
        sim.run(1)
    subscription.close()
    sim.run(0.5)
    assert sim.time == 0.6
