import numpy as np
import pytest

from bandstand import build
from bandstand.scene.node import Node
from bandstand.support.errors import InputError


@pytest.mark.parametrize(
    ("value", "nodes"),
    [
        (True, [Node("tag", "true")]),
        (np.int64(3), [Node("tag", "3")]),
        (np.array([0, 0.5]), [Node("tag", "0.0 0.5")]),
        (["a", "b"], [Node("tag", "a"), Node("tag", "b")]),
        ([(0, 1), (2, 3)], [Node("tag", "0 1"), Node("tag", "2 3")]),
        ({"@name": "gain", "#text": 2}, [Node("tag", "2", {"name": "gain"})]),
        ({"range": {"min": 0.1}}, [Node("tag", children=(Node("range", children=(Node("min", "0.1"),)),))]),
        (None, []),
    ],
)
def test_python_values_become_the_tags_that_a_file_would_have(value, nodes):
    assert list(build.plugin("mine", tag=value).parameters.children) == nodes


def test_parameters_may_be_called_name_and_type():
    sensor = build.sensor("eye", "camera", name="inner", type="other")
    assert (sensor.name, sensor.type, sensor.parameters.find("name").text) == ("eye", "camera", "inner")


def test_a_gz_sim_system_gets_the_class_name_that_gazebo_needs():
    assert build.plugin("gz-sim-diff-drive-system").name == "gz::sim::systems::DiffDrive"


@pytest.mark.parametrize(
    ("value", "message"),
    [({"a b": 1}, "named 'a b'"), ({"min": float("nan")}, "'range/min' of sensor 'eye'"), (object(), "'range'")],
)
def test_what_xml_cannot_hold_is_refused_by_its_path(value, message):
    with pytest.raises(InputError, match=message):
        build.sensor("eye", "lidar", range=value)


def test_a_dictionary_that_holds_itself_is_refused():
    loop = {}
    loop["again"] = loop
    with pytest.raises(InputError, match="nested more than"):
        build.plugin("mine", loop=loop)
