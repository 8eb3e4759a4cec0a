import pytest

from bandstand import InputError
from bandstand.cli.values import message


def test_a_message_is_read_as_ros_reads_it_and_exponents_are_numbers():
    assert message("{a: on, b: 0x10, c: 1e-3, d: '1e-3'}") == {"a": True, "b": 16, "c": 0.001, "d": "1e-3"}
    assert message("linear: {x:0.5}, angular: {z:-1}") == {"linear": {"x": 0.5}, "angular": {"z": -1}}


def test_a_field_that_is_given_twice_is_refused():
    with pytest.raises(InputError, match="'x' is given twice"):
        message("{linear: {x: 1, x: 2}}")
