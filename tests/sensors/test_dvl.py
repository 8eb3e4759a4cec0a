"""The Doppler velocity log."""

from math import cos, radians, sqrt

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, tags, world
from pytest import approx

import bandstand
from bandstand.messages.gz.translation import to_gz, to_ros


def diving(*, bottom="0 0 -10.5 0 0 0", size="100 100 1", turns=(45, 135, -45, -135), noise="", more="", water=""):
    """A log 10 m above a bottom that can move, with its beams 30° from straight down."""
    beams = "".join(tags(beam=tags(aperture=2, rotation=turn, tilt=30)) for turn in turns)
    inside = f"<arrangement degrees='true'>{beams}</arrangement>{tags(tracking=tags(bottom_mode=noise) + water)}{more}"
    log = f"<sensor name='log' type='custom' gz:type='dvl'>{tags(topic='dvl', update_rate=100)}"
    log += f"<gz:dvl>{inside}</gz:dvl></sensor>"
    sub, floor = box("sub", "0 0 0 0 0 0", on_link=log), box("floor", bottom, size=size)
    return bandstand.load(world(plugin("gz-sim-dvl-system"), sub, floor, gravity=0, ground=False))


def test_it_measures_the_velocity_over_the_bottom_in_its_reference_frame():
    sim = diving(more=tags(reference_frame="0 0 0 0 0 1.5707963267948966"))
    sim.model("sub").set_velocity((1, 2, 0.5))
    sim.model("floor").set_velocity((0.25, 0, 0))
    reading = sim.read("/dvl")
    assert reading.velocity.mean.xyz == approx((2, -0.75, 0.5), abs=1e-5)
    assert reading.target.range.mean == approx(10 / cos(radians(29)), rel=2e-3)  # the near edge of a beam
    assert [(beam.id, beam.locked) for beam in reading.beams] == [(number, True) for number in range(4)]
    assert sim.findings == []

    fields = to_gz(reading, "DVLVelocityTracking")
    assert (fields["type"], fields["target"]["type"], fields["velocity"]["reference"]) == (1, 1, 2)
    assert to_ros(fields, "DVLVelocityTracking", type(reading)).beams[3].range == reading.beams[3].range


def test_fewer_than_three_locks_give_a_range_and_no_velocity():
    reading = diving(bottom="-5 5 -10.5 0 0 0", size="8 8 1").read("/dvl")
    assert [beam.locked for beam in reading.beams] == [True, False, False, False]
    assert (reading.target.type, reading.velocity.reference) == (1, 0)
    assert diving(more=tags(maximum_range=5)).read("/dvl").target.type == 0


def test_the_noise_of_the_beams_gives_the_covariance_that_it_reports():
    sim, readings = diving(noise="<noise type='gaussian'><stddev>0.01</stddev></noise>"), []
    sim.subscribe("/dvl", readings.append)
    sim.run(3)
    deviations = 0.01 / sqrt(0.5), 0.01 / sqrt(0.5), 0.01 / sqrt(3)  # the beams' squares sum to 2 sin² and 4 cos²
    assert np.sqrt(readings[0].velocity.covariance[::4]) == approx(deviations, rel=1e-5)
    assert np.std([each.velocity.mean.xyz for each in readings], axis=0) == approx(deviations, rel=0.15)


def test_two_beams_are_refused():
    with pytest.raises(bandstand.InputError, match="three or more"):
        diving(turns=(0, 180))


@pytest.mark.parametrize(
    ("bottom", "water", "depth", "targets"),
    [
        ("always", "always", 10, [1, 2]),
        ("best", "best", 10, [1]),
        ("best", "best", 500, [2]),
        ("never", "always", 5, [0]),
    ],
)
def test_it_tracks_the_water_when_told_to_or_when_the_bottom_is_out_of_reach(bottom, water, depth, targets):
    layer = tags(water_mass_mode=tags(when=water, boundaries=tags(near=2, far=6)))
    sim = diving(bottom=f"0 0 {-depth - 0.5} 0 0 0", noise=tags(when=bottom), water=layer)
    sim.model("sub").set_velocity((1, 2, 0))
    readings = sim.collect("/dvl")
    sim.run(0.01)
    assert [each.target.type for each in readings] == targets
    assert all(each.velocity.mean.xyz == approx((1, 2, 0), abs=1e-5) for each in readings if each.target.type)
