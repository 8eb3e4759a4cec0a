import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandstand.scene.values import parse_boolean, parse_integer, parse_number, parse_numbers
from bandstand.support.errors import NOWHERE, InputError


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_printed_number_reads_back_exactly(number):
    assert parse_number(f" {number!r}\n", "it", NOWHERE) == number


def test_what_pasting_leaves_behind_is_read_as_it_looks():
    assert parse_numbers("\u22121\xa0.5\u200b\t2.", 3, "it", NOWHERE) == (-1, 0.5, 2)
    assert parse_boolean("\ufeffTRUE", "it", NOWHERE) is True


@pytest.mark.parametrize("text", ["360", "360.0", "3.6e2", "0x168"])
def test_a_whole_number_has_several_spellings(text):
    assert parse_integer(text, "it", NOWHERE) == 360


@pytest.mark.parametrize("text", ["1_000", "1.2.3", "nan", "inf", "", "1 2"])
def test_what_is_not_one_finite_number_is_refused(text):
    with pytest.raises(InputError, match="it must be"):
        parse_number(text, "it", NOWHERE)


def test_a_suffix_that_can_mean_nothing_else_is_read_past():
    assert parse_numbers("0.5f -1.57. 1e3F", 3, "it", NOWHERE) == (0.5, -1.57, 1000)
    for text in ("1.5.2", "2ft", "1.0kg", "f", "1.."):
        with pytest.raises(InputError, match="must be a number"):
            parse_number(text, "it", NOWHERE)
