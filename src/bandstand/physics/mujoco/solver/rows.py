"""Arithmetic on the four rows of a constraint at once, as one of LLVM's vectors.

Each function takes such a vector, a tuple of four floats or a record's field of four alike, and exists only inside
kernels. Sums have a fixed order, so that every instruction set gives the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, models, overload, register_model

from bandstand.physics.mujoco.solver.records import entry_at
from bandstand.physics.native import doubles
from bandstand.support.jit import inlined

Rows: TypeAlias = Any
NONE = (0.0, 0.0, 0.0, 0.0)

_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), 4), ir.IntType(32)
_PAIR = UniTuple(types.float64, 2)


class _RowsType(types.Type):
    pass


_ROWS = _RowsType("Rows")


@register_model(_RowsType)
class _FourRows(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _RowsType) -> None:
        super().__init__(manager, kind, _VECTOR)


def _pointer(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Return where four numbers are, given a field or their address."""
    if isinstance(kind, types.Integer):
        return builder.inttoptr(value, _VECTOR.as_pointer())
    return builder.bitcast(context.make_array(kind)(context, builder, value).data, _VECTOR.as_pointer())


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Return any kind of operand as a vector. A float is repeated, and an integer is an address."""
    if kind == _ROWS:
        return value
    if isinstance(kind, types.Array | types.Integer):
        return builder.load(_pointer(context, builder, kind, value), align=8)
    parts = [value] * 4 if isinstance(kind, types.Float) else cgutils.unpack_tuple(builder, value)
    vector = _VECTOR(ir.Undefined)
    for index, part in enumerate(parts):
        vector = builder.insert_element(vector, part, _INDEX(index))
    return vector


def _picked(builder: Any, a: Any, b: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(lanes))([_INDEX(lane) for lane in lanes]))


def _sums(builder: Any, a: Any, b: Any) -> list[Any]:
    """Return (a₀ + a₁) + (a₂ + a₃), and the same of b."""
    pairs = builder.fadd(_picked(builder, a, b, 0, 4, 2, 6), _picked(builder, a, b, 1, 5, 3, 7))
    both = builder.fadd(_picked(builder, pairs, pairs, 0, 1), _picked(builder, pairs, pairs, 2, 3))
    return [builder.extract_element(both, _INDEX(lane)) for lane in range(2)]


def _lowering(work: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = work(builder, *(_vector(context, builder, *each) for each in zip(signature.args, values, strict=True)))
        return context.make_tuple(builder, _PAIR, result) if signature.return_type == _PAIR else result

    return generate


def _load(_: Any, a: Any) -> Any:
    return _ROWS(a), _lowering(lambda _, a: a)


def _added(_: Any, a: Any, b: Any, scale: Any) -> Any:
    return _ROWS(a, b, types.float64), _lowering(lambda builder, a, b, scale: builder.fadd(a, builder.fmul(scale, b)))


def _times(_: Any, a: Any, b: Any) -> Any:
    return _ROWS(a, b), _lowering(lambda builder, a, b: builder.fmul(a, b))


def _over(_: Any, a: Any, b: Any) -> Any:
    return _ROWS(a, b), _lowering(lambda builder, a, b: builder.fdiv(a, b))


def _clamped(_: Any, a: Any, bound: Any) -> Any:
    def clamp(builder: Any, a: Any, bound: Any) -> Any:
        a = builder.select(builder.fcmp_ordered(">", a, bound), bound, a)
        return builder.select(builder.fcmp_ordered("<", a, builder.fneg(bound)), builder.fneg(bound), a)

    return _ROWS(a, bound), _lowering(clamp)


def _below(_: Any, a: Any, bound: Any) -> Any:
    def compare(builder: Any, a: Any, bound: Any) -> Any:
        inside = builder.and_(builder.fcmp_ordered("<", a, bound), builder.fcmp_ordered(">", a, builder.fneg(bound)))
        return builder.uitofp(inside, _VECTOR)

    return _ROWS(a, bound), _lowering(compare)


def _inner(_: Any, a: Any, b: Any) -> Any:
    return types.float64(a, b), _lowering(lambda builder, a, b: _sums(builder, *[builder.fmul(a, b)] * 2)[0])


def _totals(_: Any, a: Any, b: Any) -> Any:
    return _PAIR(a, b), _lowering(_sums)


def _with_first(_: Any, first: Any, a: Any) -> Any:
    return _ROWS(types.float64, a), _lowering(lambda builder, first, a: _picked(builder, first, a, 0, 5, 6, 7))


def _keep(_: Any, field: Any, rows: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(_vector(context, builder, rows, values[1]), _pointer(context, builder, field, values[0]), align=8)

    return types.void(field, rows), generate


def _row_of(_: Any, rows: Any, index: Any) -> Any:
    return types.float64(rows, types.int64), lambda _, builder, __, values: builder.extract_element(*values)


load: Callable[[Any], Rows] = intrinsic(_load)
"""Return a tuple, a field or the four numbers at an address as a vector, as a variable that a loop changes must be."""
keep: Callable[[Any, Any], None] = intrinsic(_keep)
"""Write into a field."""
added: Callable[[Any, Any, float], Rows] = intrinsic(_added)
"""Return a + scale × b."""
times: Callable[[Any, Any], Rows] = intrinsic(_times)
over: Callable[[Any, Any], Rows] = intrinsic(_over)
clamped: Callable[[Any, Any], Rows] = intrinsic(_clamped)
"""Return each row held within plus or minus its bound."""
below: Callable[[Any, Any], Rows] = intrinsic(_below)
"""Return 1 for each row whose size is less than its bound, and 0 for the others."""
inner: Callable[[Any, Any], float] = intrinsic(_inner)
"""Return a · b."""
totals: Callable[[Any, Any], tuple[float, float]] = intrinsic(_totals)
"""Return the sum of a's rows and that of b's, for the price of one."""
with_first: Callable[[float, Any], Rows] = intrinsic(_with_first)
"""Return the rows with another number in the first."""
_row: Callable[[Rows, int], float] = intrinsic(_row_of)
overload(operator.getitem, strict=False, jit_options={"forceinline": True, "no_cfunc_wrapper": True})(
    lambda rows, index: (lambda rows, index: _row(rows, index)) if rows == _ROWS else None
)


@inlined
def moved(constraint: Any, vector: int) -> Rows:
    """Return Y v, for the island's vector v at an address."""
    even = odd = load(NONE)  # two sums, since a single one would wait for every addition
    for index in range(constraint.count):
        entry = entry_at(constraint.entries, index)
        even, odd = odd, added(even, entry.rows, doubles(vector)[entry.column])
    return added(even, odd, 1.0)


@inlined
def push(constraint: Any, impulse: Rows, vector: int) -> None:
    """Add Yᵀ `impulse` to the island's vector at an address."""
    entries, values = constraint.entries, doubles(vector)
    for index in range(0, constraint.count - 1, 2):
        one, other = entry_at(entries, index), entry_at(entries, index + 1)
        first, second = totals(times(one.rows, impulse), times(other.rows, impulse))
        values[one.column] += first
        values[other.column] += second
    if constraint.count & 1:
        last = entry_at(entries, constraint.count - 1)
        values[last.column] += inner(last.rows, impulse)
