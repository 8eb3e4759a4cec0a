from pathlib import Path

import pytest
from pytest import approx

import bandstand

WORLD = Path(__file__).parents[3] / "benchmarks/gazebo/stage/elevator_classic.sdf"


def test_a_node_calls_the_elevator_to_the_floors_that_it_has():
    limits = 'libgazebo_ros_elevator.so"><ros><namespace>hall</namespace></ros><top_floor>1</top_floor>'
    text = WORLD.read_text("utf-8").replace('libElevatorPlugin.so">', limits)
    sim = bandstand.load(text)
    (elevator,) = (each for each in sim.plugins.values() if type(each).__name__ == "RosElevator")
    with pytest.raises(bandstand.InputError, match="no floor 2"):
        sim.publish("/hall/elevator", {"data": "2"})
    sim.publish("/hall/elevator", {"data": "1"})
    sim.run(6)
    settings = elevator.settings
    assert sim.joint(settings.lift_joint).position == approx(settings.floor_height, abs=0.15)
