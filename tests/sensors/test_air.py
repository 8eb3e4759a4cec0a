from math import pi

import pytest
from helpers.small_worlds import box, sensor, tags, world
from pytest import approx

import bandstand


def test_a_falling_altimeter_reads_its_drop_from_where_it_started_whichever_way_up():
    sim = bandstand.load(world(box("box", "0 0 30 1 2 3", on_link=sensor("altimeter", topic="height"))))
    sim.run(1)
    reading = sim.read("/height")
    assert (reading.vertical_position, reading.vertical_velocity) == approx((-4.9, -9.8), abs=0.005)  # g t dt / 2
    assert reading.vertical_reference == 30


def barometer(altitude, atmosphere="", noise=""):
    inside = f"<air_pressure>{tags(reference_altitude=altitude - 10)}<pressure>{noise}</pressure></air_pressure>"
    carrier = box("box", "0 0 10 0 0 0", static=True, on_link=sensor("air_pressure", inside, topic="air"))
    return bandstand.load(world(f"<atmosphere type='adiabatic'>{atmosphere}</atmosphere>", carrier)).read("/air")


@pytest.mark.parametrize(("altitude", "pressure"), [(0, 101325), (1000, 89876), (5000, 54048), (15000, 12111)])
def test_pressure_is_that_of_the_standard_atmosphere(altitude, pressure):
    assert barometer(altitude).fluid_pressure == approx(pressure, abs=1)


def test_air_of_one_temperature_thins_by_e_over_its_scale_height():
    reading = barometer(287.05 * 200 / 9.80665, tags(temperature=200, pressure=5e4, temperature_gradient=0))
    assert reading.fluid_pressure == approx(5e4 / 2.71828, rel=2e-3)  # gravity weakens with height


def test_a_barometer_reports_the_variance_of_its_noise():
    assert barometer(0, noise="<noise type='gaussian'><stddev>3</stddev></noise>").variance == 9


@pytest.mark.parametrize(("yaw", "pressure"), [(0, 1.225 * 14**2 / 2), (pi, -1.225 * 14**2 / 2), (pi / 2, 0)])
def test_a_pitot_tube_reads_the_dynamic_pressure_along_its_axis(yaw, pressure):
    plane = box("plane", f"0 0 0 0 0 {yaw}", on_link=sensor("air_speed", topic="pitot"))
    sim = bandstand.load(
        world("<wind><linear_velocity>-4 0 0</linear_velocity></wind>", plane, gravity=0, ground=False)
    )
    sim.model("plane").set_velocity((10, 0, 0))
    reading = sim.read("/pitot")
    assert (reading.diff_pressure, reading.temperature) == approx((pressure, 288.15), abs=0.01)


def test_the_noise_of_a_pitot_tube_is_written_in_hectopascals():
    noise = "<air_speed><pressure><noise type='gaussian'><mean>0.02</mean></noise></pressure></air_speed>"
    sim = bandstand.load(world(box("box", static=True, on_link=sensor("air_speed", noise, topic="pitot"))))
    assert sim.read("/pitot").diff_pressure == approx(2)
