import numpy as np
from helpers.sensor_rigs import errors, mast
from helpers.small_worlds import sensor, world
from pytest import approx

import bandstand
from bandstand.messages import Float64


class Thermometer(bandstand.SensorPlugin):
    types = ("thermometer",)
    channels = ("temperature",)
    message_type = Float64

    def measure(self, frame_id):
        return Float64(*self.spoil(20 - 0.5 * self.frame.pose.xyz[2]))


def test_a_sensor_of_your_own_has_every_error_in_a_few_lines():
    inside = errors("<fault type='dead'><start>1.0005</start></fault>", stddev=0.1, mean=2)
    sim = bandstand.load(world(mast(sensor("thermometer", inside, topic="heat"))), plugins=[Thermometer])
    messages = sim.collect("/heat")
    sim.run(2)
    readings = [each.data for each in messages]
    assert (len(readings), np.mean(readings), np.std(readings)) == approx((1000, 21.5, 0.1), abs=0.013)


def test_a_sensor_that_is_attached_from_python_takes_errors_that_survive_a_snapshot():
    sim = bandstand.load(world(mast("")))
    before = sim.snapshot()
    altimeter = sim.add_sensor("mast::link", bandstand.build.sensor("top", "altimeter", topic="height"))
    altimeter.set_errors({"vertical_position.mean": 3})
    after = sim.snapshot()
    sim.restore(before)
    sim.restore(after)
    assert (sim.read("/height").vertical_position, altimeter.errors["vertical_position.mean"]) == (3, 3)


def test_a_sensor_whose_topic_carries_another_type_gets_one_beneath_it():
    sim = bandstand.load(world(mast(sensor("air_pressure", topic="air") + sensor("air_speed", name="b", topic="air"))))
    assert (sim.read("/air").fluid_pressure, sim.read("/air/air_speed").diff_pressure) == approx((101313, 0), abs=1)
    assert [each.kind for each in sim.findings] == ["repaired"]
