"""SIMD for kernels: LLVM's vectors of eight lanes, as Numba types.

There are 32-bit floats, 32-bit integers and masks. Python's operators work lane by lane, and a scalar operand is
repeated across the lanes. Only operations that IEEE 754 defines exactly are offered, so that every processor gives the
same bits. The functions here exist only inside kernels.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

WIDTH = 8

Floats: TypeAlias = Any
Integers: TypeAlias = Any
Mask: TypeAlias = Any


class _Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


_FLOATS, _INTEGERS, _MASK = _Lanes(types.float32), _Lanes(types.int32), _Lanes(types.boolean)
_INDEX = ir.IntType(32)
_VECTORS = {
    _FLOATS: ir.VectorType(ir.FloatType(), WIDTH),
    _INTEGERS: ir.VectorType(_INDEX, WIDTH),
    _MASK: ir.VectorType(ir.IntType(1), WIDTH),
}


@register_model(_Lanes)
class _Register(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _VECTORS[lanes])


def _common(*kinds: Any) -> _Lanes:
    """Return the lanes that can hold all of these scalars and lanes."""
    elements = [getattr(kind, "element", kind) for kind in kinds]
    if any(isinstance(element, types.Float) for element in elements):
        return _FLOATS
    return _INTEGERS if any(isinstance(element, types.Integer) for element in elements) else _MASK


def _repeat(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(scalar.type, WIDTH)(ir.Undefined), scalar, _INDEX(0))
    return builder.shuffle_vector(vector, vector, _VECTORS[_INTEGERS](None))


def _widen(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    if kind == lanes:
        return value
    if kind == _INTEGERS and lanes == _FLOATS:
        return builder.sitofp(value, _VECTORS[_FLOATS])
    return _repeat(builder, context.cast(builder, value, kind, lanes.element))


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    declared = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}"), values)


def _compare(builder: Any, relation: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if a.type == _VECTORS[_FLOATS] else builder.icmp_signed)(relation, a, b)


def _operator(function: Any, count: int, emit: Callable[..., Any], gives: _Lanes | None = None) -> None:
    """Teach Numba an operator of `count` operands, of which at least one is lanes."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, keywords: Any) -> Any:
            return (gives or _common(*kinds))(*kinds) if any(isinstance(kind, _Lanes) for kind in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _common(*signature.args)
        return emit(
            builder, *(_widen(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True))
        )

    infer_global(function)(Typing)
    scalars = (types.Number, types.Boolean)
    pairs = [(_Lanes, _Lanes), *((_Lanes, scalar) for scalar in scalars), *((scalar, _Lanes) for scalar in scalars)]
    for operands in pairs if count == 2 else [(_Lanes,)]:
        lower_builtin(function, *operands)(lower)


def _instruction(for_floats: str, for_integers: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(
        builder, for_floats if values[0].type == _VECTORS[_FLOATS] else for_integers
    )(*values)


for _name, _instructions in {
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", ""),
    "and": ("", "and_"),
    "or": ("", "or_"),
    "lshift": ("", "shl"),
    "rshift": ("", "ashr"),
}.items():
    _operator(getattr(operator, f"__{_name}__"), 2, _instruction(*_instructions))
    _operator(getattr(operator, f"__i{_name}__"), 2, _instruction(*_instructions))
for _name, _relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _operator(getattr(operator, _name), 2, lambda builder, a, b, r=_relation: _compare(builder, r, a, b), _MASK)
_operator(operator.neg, 1, _instruction("fneg", "neg"))
_operator(operator.invert, 1, _instruction("", "not_"))


def _primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function for kernels from one that maps its arguments' types to what `_code` returns."""
    function: Callable[..., Any] = intrinsic(define)
    return function


def _code(result: Any, given: tuple[Any, ...], wanted: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """Return a signature, and code that turns arguments of the types `given` into those `wanted` and calls `emit`.

    An array becomes a pointer to its first element: it must be contiguous, and is indexed flat and unchecked.
    """

    def convert(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        if isinstance(target, _Lanes):
            return _widen(context, builder, value, kind, target)
        return context.cast(builder, value, kind, target)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = emit(builder, *(convert(context, builder, *each) for each in zip(values, given, wanted, strict=True)))
        return context.get_dummy_value() if result == types.none else value

    contiguous = all(kind.layout == "C" for kind in given if isinstance(kind, types.Array))
    return (result(*given), lower) if contiguous else None


@_primitive
def floats(_: Any, value: Any) -> Any:
    """Repeat a number across the lanes, or convert integers."""
    return _code(_FLOATS, (value,), (_FLOATS,), lambda builder, lanes: lanes)


@_primitive
def integers(_: Any, value: Any) -> Any:
    """Repeat an integer across the lanes, or round floats towards zero, which must fit."""
    if value != _FLOATS:
        return _code(_INTEGERS, (value,), (_INTEGERS,), lambda builder, lanes: lanes)
    return _code(_INTEGERS, (value,), (_FLOATS,), lambda builder, lanes: builder.fptosi(lanes, _VECTORS[_INTEGERS]))


@_primitive
def reinterpret(_: Any, value: Any) -> Any:
    """Read the bits of floats as integers, or those of integers as floats."""
    other = _INTEGERS if value == _FLOATS else _FLOATS
    return _code(other, (value,), (value,), lambda builder, lanes: builder.bitcast(lanes, _VECTORS[other]))


@_primitive
def lane_numbers(_: Any) -> Any:
    """Return the integers 0 to 7."""
    return _code(_INTEGERS, (), (), lambda builder: _VECTORS[_INTEGERS](list(range(WIDTH))))


@_primitive
def lane(_: Any, lanes: Any, number: Any) -> Any:
    """Return one lane as a scalar."""
    return _code(lanes.element, (lanes, number), (lanes, types.int32), ir.IRBuilder.extract_element)


@_primitive
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return `a` in the lanes of the mask, and `b` in the others."""
    lanes = _common(a, b)
    return _code(lanes, (mask, a, b), (_MASK, lanes, lanes), ir.IRBuilder.select)


def _extreme(relation: str, a: Any, b: Any) -> Any:
    lanes = _common(a, b)
    return _code(
        lanes, (a, b), (lanes, lanes), lambda builder, x, y: builder.select(_compare(builder, relation, x, y), x, y)
    )


@_primitive
def minimum(_: Any, a: Any, b: Any) -> Any:
    """Return the lesser in each lane, or `b` where either is NaN."""
    return _extreme("<", a, b)


@_primitive
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Return the greater in each lane, or `b` where either is NaN."""
    return _extreme(">", a, b)


def _of_floats(name: str, value: Any) -> Any:
    return _code(_FLOATS, (value,), (_FLOATS,), lambda builder, x: _llvm(builder, f"{name}.v8f32", x.type, x))


@_primitive
def absolute(_: Any, value: Any) -> Any:
    """Return the magnitude of each lane."""
    return _of_floats("fabs", value)


@_primitive
def floor(_: Any, value: Any) -> Any:
    """Round each lane down, to a float."""
    return _of_floats("floor", value)


@_primitive
def sqrt(_: Any, value: Any) -> Any:
    """Return the square root of each lane."""
    return _of_floats("sqrt", value)


@_primitive
def bits(_: Any, mask: Any) -> Any:
    """Return a mask as an integer from 0 to 255, with the first lane lowest. It is true if any lane is."""

    def emit(builder: Any, lanes: Any) -> Any:
        return builder.zext(builder.bitcast(lanes, ir.IntType(WIDTH)), ir.IntType(64))

    return _code(types.int64, (mask,), (_MASK,), emit)


@_primitive
def from_bits(_: Any, mask_bits: Any) -> Any:
    """Return the mask of an integer's lowest eight bits, as `bits` gives them."""

    def emit(builder: Any, value: Any) -> Any:
        return builder.bitcast(builder.trunc(value, ir.IntType(WIDTH)), _VECTORS[_MASK])

    return _code(_MASK, (mask_bits,), (types.int64,), emit)


@_primitive
def first_lane(_: Any, mask_bits: Any) -> Any:
    """Return the number of the first lane in what `bits` gave, which must not be zero."""
    return _code(types.int64, (mask_bits,), (types.int64,), lambda builder, x: builder.cttz(x, ir.IntType(1)(1)))


def _shuffle(builder: Any, a: Any, b: Any, order: Iterable[int]) -> Any:
    order = list(order)
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(order))(order))


@_primitive
def least(_: Any, value: Any) -> Any:
    """Return the least of the lanes."""

    def emit(builder: Any, lanes: Any) -> Any:
        for distance in (4, 2, 1):
            other = _shuffle(builder, lanes, lanes, (index ^ distance for index in range(WIDTH)))
            lanes = builder.select(_compare(builder, "<", lanes, other), lanes, other)
        return builder.extract_element(lanes, _INDEX(0))

    return _code(value.element, (value,), (value,), emit)


def _address(builder: Any, data: Any, index: Any) -> Any:
    element = builder.gep(data, [index])
    return builder.bitcast(element, ir.VectorType(data.type.pointee, WIDTH).as_pointer())


@_primitive
def load(_: Any, array: Any, start: Any) -> Any:
    """Return eight neighbouring elements of an array of 32-bit numbers."""
    return _code(
        _common(array.dtype),
        (array, start),
        (array, types.intp),
        lambda builder, data, index: builder.load(_address(builder, data, index), align=4),
    )


@_primitive
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """Write eight neighbouring elements of an array of 32-bit numbers."""
    return _code(
        types.none,
        (array, start, values),
        (array, types.intp, _common(array.dtype)),
        lambda builder, data, index, lanes: builder.store(lanes, _address(builder, data, index), align=4),
    )


@_primitive
def store_where(_: Any, mask: Any, array: Any, start: Any, values: Any) -> Any:
    """Write some of eight neighbouring elements, by writing all of them."""

    def emit(builder: Any, lanes: Any, data: Any, index: Any, given: Any) -> Any:
        address = _address(builder, data, index)
        merged = builder.bitcast(builder.select(lanes, given, builder.load(address, align=4)), _VECTORS[_FLOATS])
        # The fence keeps LLVM from making this a masked store, which takes AMD's processors ten times as long.
        merged = _llvm(builder, "arithmetic.fence.v8f32", merged.type, merged)
        builder.store(builder.bitcast(merged, given.type), address, align=4)

    return _code(types.none, (mask, array, start, values), (_MASK, array, types.intp, _common(array.dtype)), emit)


@_primitive
def gather(_: Any, array: Any, indices: Any) -> Any:
    """Return the elements at eight indices of an array, one by one: the instruction for it is often slower."""
    result = _common(array.dtype)

    def emit(builder: Any, data: Any, lanes: Any) -> Any:
        gathered = _VECTORS[result](ir.Undefined)
        for number in map(_INDEX, range(WIDTH)):
            element = builder.load(builder.gep(data, [builder.extract_element(lanes, number)]))
            gathered = builder.insert_element(gathered, element, number)
        return gathered

    return _code(result, (array, indices), (array, _INTEGERS), emit)


@_primitive
def gather_pairs(_: Any, array: Any, indices: Any) -> Any:
    """Return the elements at eight indices of an array of 32-bit numbers, and those that follow them."""
    result, pair = _common(array.dtype), ir.IntType(64)

    def emit(builder: Any, data: Any, lanes: Any) -> Any:
        halves = []
        for numbers in (0, 1, 4, 5), (2, 3, 6, 7):  # in this order, one instruction sorts them
            half = ir.VectorType(pair, 4)(ir.Undefined)
            for place, number in enumerate(numbers):
                index = builder.zext(builder.extract_element(lanes, _INDEX(number)), pair)
                element = builder.load(builder.bitcast(builder.gep(data, [index]), pair.as_pointer()), align=4)
                half = builder.insert_element(half, element, _INDEX(place))
            halves.append(builder.bitcast(half, _VECTORS[result]))
        orders = ([first + place for place in (0, 2, 8, 10, 4, 6, 12, 14)] for first in (0, 1))
        return cgutils.pack_array(builder, [_shuffle(builder, halves[0], halves[1], order) for order in orders])

    return _code(UniTuple(result, 2), (array, indices), (array, _INTEGERS), emit)


@_primitive
def read(_: Any, array: Any, index: Any) -> Any:
    """Return one element of an array, indexed flat and with no test for a negative index."""
    return _code(
        array.dtype,
        (array, index),
        (array, types.intp),
        lambda builder, data, at: builder.load(builder.gep(data, [at])),
    )


@_primitive
def write(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Set one element of an array, as `read` finds it."""

    def emit(builder: Any, data: Any, at: Any, element: Any) -> Any:
        builder.store(element, builder.gep(data, [at]))

    return _code(types.none, (array, index, value), (array, types.intp, array.dtype), emit)


@_primitive
def mix_halves(_: Any, a: Any, b: Any, share: Any) -> Any:
    """Return a + (b − a) × share / 256, rounded, for each 16-bit half of the integers. No half may exceed 255."""
    halves = ir.VectorType(ir.IntType(16), 2 * WIDTH)

    def emit(builder: Any, *values: Any) -> Any:
        start, end, part = (builder.bitcast(value, halves) for value in values)
        eight, rounding = halves([8] * 2 * WIDTH), halves([128] * 2 * WIDTH)
        mixed = builder.add(
            builder.add(builder.shl(start, eight), rounding), builder.mul(builder.sub(end, start), part)
        )
        return builder.bitcast(builder.lshr(mixed, eight), _VECTORS[_INTEGERS])

    return _code(_INTEGERS, (a, b, share), (_INTEGERS,) * 3, emit)


@_primitive
def transpose(_: Any, source: Any, start: Any, target: Any, corner: Any, stride: Any) -> Any:
    """Copy eight vectors that follow each other, as the columns of a square, into an image with rows `stride` apart.

    An image of bytes takes the three lowest bytes of each element.
    """

    def emit(builder: Any, data: Any, first: Any, image: Any, pixel: Any, step: Any) -> Any:
        places = (builder.add(first, first.type(WIDTH * column)) for column in range(WIDTH))
        rows = [builder.load(_address(builder, data, place), align=4) for place in places]
        for _ in range(3):  # three perfect shuffles transpose a square of 2³
            zipped = ((0, 8, 1, 9, 2, 10, 3, 11), (4, 12, 5, 13, 6, 14, 7, 15))
            rows = [_shuffle(builder, rows[row], rows[row + 4], order) for row in range(4) for order in zipped]
        for row in rows:
            place = pixel
            if target.dtype == types.uint8:
                octets = builder.bitcast(row, ir.VectorType(ir.IntType(8), 4 * WIDTH))
                row = _shuffle(builder, octets, octets, (index for index in range(4 * WIDTH) if index % 4 < 3))
                place = builder.mul(pixel, pixel.type(3))
            builder.store(row, builder.bitcast(builder.gep(image, [place]), row.type.as_pointer()), align=1)
            pixel = builder.add(pixel, step)

    wanted = (source, types.intp, target, types.intp, types.intp)
    return _code(types.none, (source, start, target, corner, stride), wanted, emit)


@_primitive
def take_turn(_: Any, counter: Any) -> Any:
    """Return the integer in an array of one, and raise it, so that no two threads get the same."""

    def emit(builder: Any, data: Any) -> Any:
        return builder.atomic_rmw("add", data, data.type.pointee(1), "monotonic")

    return _code(counter.dtype, (counter,), (counter,), emit)


@_primitive
def release(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Set a 32-bit integer, so that a thread which gets it from `acquire` also sees all that this one wrote before."""

    def emit(builder: Any, data: Any, at: Any, element: Any) -> Any:
        builder.store_atomic(element, builder.gep(data, [at]), "release", 4)

    return _code(types.none, (array, index, value), (array, types.intp, array.dtype), emit)


@_primitive
def acquire(_: Any, array: Any, index: Any) -> Any:
    """Return a 32-bit integer that another thread may `release`."""

    def emit(builder: Any, data: Any, at: Any) -> Any:
        return builder.load_atomic(builder.gep(data, [at]), "acquire", 4)

    return _code(array.dtype, (array, index), (array, types.intp), emit)
