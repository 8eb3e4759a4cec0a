"""Named fields for an effect's flat array of values, in kernels and in plugins alike.

A record is a `NamedTuple` whose fields are floats, vectors, quaternions or other records, and lies in the array field
after field. Counts and flags are floats too. A plugin lays records out with `packed`, and a kernel gets them back with
`read`, which loads only the fields that are used:

    values = packed(Spring(anchor=(0.0, 0.0, 1.0), stiffness=50.0))      # in the plugin
    spring, link = read(Spring, values), read(LinkState, states[0])      # in the kernel

What is read is a copy. To change a field, write to the array at its `index_of`.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_args

import numba
from numba.extending import intrinsic, overload

from bandstand.geometry.pose import Array, Quaternion, Vector

Record = TypeVar("Record", bound=tuple[Any, ...])


class LinkState(NamedTuple):
    """A row of an effect's `states`: the pose and velocity of a link's frame, in the world."""

    position: Vector
    orientation: Quaternion
    linear_velocity: Vector
    angular_velocity: Vector


def packed(*records: Any) -> list[float]:
    """Return the numbers of some records, or of sequences of them, one after another."""
    numbers: list[float] = []
    for part in records:
        if hasattr(part, "__len__"):
            numbers += packed(*part)
        else:
            numbers.append(part)
    return numbers


def read(kind: type[Record], values: Array, start: int = 0) -> Record:
    """Return the record that begins at `values[start]`. In a kernel, nothing checks that the array is long enough."""
    record: Record = _filled(kind, iter(values[start : start + size_of(kind)].tolist()))
    return record


@cache
def size_of(kind: type) -> int:
    """Return how many values a record takes."""
    return 1 if kind is float else sum(map(size_of, _field_types(kind)))


def index_of(kind: Any, field: str) -> int:
    """Return where a field begins within its record."""
    return sum(map(size_of, _field_types(kind)[: kind._fields.index(field)]))


@cache
def _field_types(kind: type) -> tuple[Any, ...]:
    return get_args(kind) or tuple(kind.__annotations__.values())


def _filled(kind: Any, numbers: Iterator[float]) -> Any:
    fields = [next(numbers) if part is float else _filled(part, numbers) for part in _field_types(kind)]
    return kind._make(fields) if hasattr(kind, "_make") else tuple(fields)


def _load_record(_: Any, kind: Any, values: Any, start: Any) -> Any:
    """Numba keeps nested tuples of doubles with no gaps between them, so a record is one load from the array."""
    if (values.dtype, values.ndim, values.layout) != (numba.float64, 1, "C"):
        return None
    record = numba.typeof(_filled(kind.instance_class, iter([0.0] * size_of(kind.instance_class))))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = builder.gep(context.make_array(values)(context, builder, arguments[1]).data, [arguments[2]])
        return builder.load(builder.bitcast(first, context.get_value_type(record).as_pointer()), align=8)

    return record(kind, values, numba.intp), generate


_load = intrinsic(_load_record)
overload(read, strict=False, jit_options={"forceinline": True, "no_cfunc_wrapper": True})(
    lambda kind, values, start=0: lambda kind, values, start=0: _load(kind, values, start)
)
