"""The plugins in examples/plugins, named in a world as a user would name them."""

from pathlib import Path

import numpy as np
from helpers.small_worlds import box, plugin, sensor, world
from pytest import approx

import bandstand

EXAMPLES = Path(__file__).parents[2] / "examples/plugins"


def test_push_accelerates_a_link_again_after_a_reset():
    sim = bandstand.load(
        world(box("box", inside=plugin(EXAMPLES / "push.py", link="link", force=3)), gravity=0, ground=False),
        run_code=True,
    )
    for _ in range(2):
        sim.run(1)
        assert sim.model("box").linear_velocity == approx((3, 0, 0))
        sim.reset()


def test_the_failing_gps_is_silent_in_each_outage_and_the_same_after_a_reset():
    gps = sensor("navsat", plugin(EXAMPLES / "failing_gps.py", period=1, outage=0.45), topic="fix", update_rate=10)
    sim = bandstand.load(world(box("mast", static=True, on_link=gps)), run_code=True)
    fixes = sim.collect("/fix")
    for _ in range(2):
        sim.run(2.95)
        tenths = [each.header.stamp.sec * 10 + each.header.stamp.nanosec // 10**8 for each in fixes]
        assert tenths == [*range(1, 10), *range(15, 20), *range(25, 30)]
        fixes.clear()
        sim.reset()


def test_the_thermometer_reads_the_standard_atmosphere_and_takes_noise():
    thermometer = sensor("custom", plugin(EXAMPLES / "thermometer.py"), topic="air", update_rate=1000)
    sim = bandstand.load(world(box("balloon", "0 0 1000 0 0 0", static=True, on_link=thermometer)), run_code=True)
    assert sim.read("/air").data == approx(288.15 - 6.5)
    sim.sensor("balloon::link::sensor").set_errors({"temperature.stddev": 0.5})
    readings = sim.collect("/air")
    sim.run(1)
    assert np.std([each.data for each in readings]) == approx(0.5, rel=0.1)
    assert sim.findings == []
