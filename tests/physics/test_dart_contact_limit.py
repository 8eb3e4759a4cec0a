import pytest
from helpers.small_worlds import box, world

import bandstand

pytest.importorskip("dartpy", reason="the extra 'dart' is not installed")


def boxes(count):
    return world(*(box(f"box{k}", f"{k % 32} {k // 32} 0.0999 0 0 0", parts=("collision",)) for k in range(count)))


def test_a_run_stops_before_bodies_without_a_contact_fall_through_the_ground():
    with bandstand.load(boxes(1001), engine="dart") as sim:
        with pytest.raises(bandstand.SimulationError, match="out of room for contacts"):
            sim.step()
        assert (sim.steps, {model.linear_velocity[2] for model in sim.models.values()}) == (0, {0})


def test_a_run_goes_on_while_each_pair_keeps_a_contact():
    with bandstand.load(boxes(260), engine="dart") as sim:
        sim.step(2)
        assert len(sim.contacts()) == 1000
