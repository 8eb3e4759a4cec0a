"""Named fields in an effect's flat array."""

from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Vector
from bandstand.physics import effects
from bandstand.physics.effect_records import LinkState, index_of, packed, read, size_of
from bandstand.support.jit import lean_kernel


class Limits(NamedTuple):
    least: float
    most: float


class Spring(NamedTuple):
    anchor: Vector
    limits: Limits
    stiffness: float


FIRST, SECOND = Spring((1.0, 2.0, 3.0), Limits(4.0, 5.0), 6.0), Spring((7.0, 8.0, 9.0), Limits(10.0, 11.0), 12.0)


@lean_kernel
def some_fields(values, start):
    spring = read(Spring, values, start)
    return spring.anchor, spring.limits.most, spring.stiffness, read(Limits, values).most


def test_records_lie_field_after_field():
    assert packed(FIRST, [SECOND]) == list(range(1, 13))
    assert (size_of(Spring), index_of(Spring, "limits"), index_of(Spring, "stiffness")) == (6, 3, 5)


def test_python_and_kernels_read_back_what_was_packed():
    values = np.array(packed(FIRST, SECOND))
    assert (read(Spring, values), read(Spring, values, 6).limits.least) == (FIRST, 10)
    assert some_fields(values, 6) == ((7, 8, 9), 11, 12, 2)


def test_a_links_state_has_the_columns_that_engines_write():
    columns = [effects.POSITION, effects.QUATERNION, effects.LINEAR_VELOCITY, effects.ANGULAR_VELOCITY]
    assert [index_of(LinkState, field) for field in LinkState._fields] == columns
    assert size_of(LinkState) == effects.STATE_COLUMNS
