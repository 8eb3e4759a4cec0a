"""The kernel that writes a row of numbers, such as a policy's action, into the commands of some axes."""

from math import inf
from typing import Any

from bandstand.physics.actuator_kernels import (
    EFFORT,
    ORDER_FIELDS,
    POSITION,
    POSITION_LOOP,
    VELOCITY,
    VELOCITY_LOOP,
    order_at,
)
from bandstand.physics.native import doubles, record_reader, record_type
from bandstand.support.jit import inlined, lean_kernel

TARGETS = record_type(integers="slot position velocity effort p_gain d_gain")
"""The slot of a drive, and then the fields of its `CommandColumns`."""

targets_at = record_reader(TARGETS)


@lean_kernel
def retarget_all(orders: int, table: Any, values: Any) -> bool:
    """Do as `retarget` does, from Python."""
    return retarget(orders, table.ctypes.data, len(table), values.ctypes.data)


@inlined
def retarget(orders: int, table: int, count: int, values: int) -> bool:
    """Write numbers into the orders of `count` drives. Return False if an axis needs gains and has none.

    An order that controls the same quantity keeps its gains and limits. Any other is replaced.
    """
    row = doubles(values)
    for index in range(count):
        columns = targets_at(table, index)
        order = order_at(orders, columns.slot)
        if columns.position >= 0:
            main, ideal, loop = columns.position, POSITION, POSITION_LOOP
        elif columns.velocity >= 0:
            main, ideal, loop = columns.velocity, VELOCITY, VELOCITY_LOOP
        else:
            main, ideal, loop = columns.effort, EFFORT, EFFORT
        has_rate = columns.position >= 0 and columns.velocity >= 0
        has_offset = columns.effort >= 0 and main != columns.effort
        if order.mode != loop:
            if columns.p_gain >= 0 or columns.d_gain >= 0:
                _start_afresh(orders, columns.slot, loop)
            elif has_rate or has_offset:
                return False
            elif order.mode != ideal:
                _start_afresh(orders, columns.slot, ideal)
        order.profile, order.target, order.slope = 0, row[main], row[columns.velocity] if has_rate else 0.0
        if has_offset:
            order.offset = row[columns.effort]
        if columns.p_gain >= 0:
            order.p = row[columns.p_gain]
        if columns.d_gain >= 0:
            order.d = row[columns.d_gain]
    return True


@inlined
def _start_afresh(orders: int, slot: int, mode: int) -> None:
    """Make an order one of this mode, with no gains and no limits."""
    for field in range(ORDER_FIELDS):
        doubles(orders)[slot * ORDER_FIELDS + field] = 0.0
    order = order_at(orders, slot)
    order.mode, order.effort_min, order.effort_max, order.speed = mode, -inf, inf, inf
