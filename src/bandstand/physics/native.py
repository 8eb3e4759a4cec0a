"""Raw memory and function pointers for kernels.

A kernel that takes one address, not arrays, costs a fifth of a microsecond to call. Whoever hands an address over
keeps the memory behind it alive.
"""

import mmap
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from bandstand.support.errors import InputError
from bandstand.support.jit import inlined


def address_of(array: np.ndarray[Any, Any]) -> int:
    """Return the address of an array's first element."""
    return int(array.ctypes.data)


def reserved(count: int, dtype: DTypeLike) -> np.ndarray[Any, Any]:
    """Return an array of zeros that takes memory only where it is written to, and gives all of it back at once."""
    return np.frombuffer(mmap.mmap(-1, max(count, 1) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY), dtype)


def record_type(*, integers: str = "", numbers: str = "") -> np.dtype[np.void]:
    """Make a record of 64-bit fields from two lists of names. Addresses are integers, and ``force:3`` is an array."""
    fields = [
        (*name.partition(":"), kind) for names, kind in ((integers, "i8"), (numbers, "f8")) for name in names.split()
    ]
    return np.dtype([(name, kind, (int(size),) if size else ()) for name, _, size, kind in fields], align=True)


def record_reader(dtype: np.dtype[np.void]) -> Callable[[int, int], Any]:
    """Make a function, for kernels only, from an array's address and an index to that record, which can be written."""
    record = numba.from_dtype(dtype)

    def record_at(_: Any, address: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.gep(builder.inttoptr(arguments[0], context.get_value_type(record)), [arguments[1]])

        return record(numba.int64, numba.int64), generate

    return intrinsic(record_at)  # type: ignore[no-any-return]


def _pointer_reader(element: Any) -> Callable[[int], Any]:
    pointer = numba.types.CPointer(element)

    def pointer_at(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(pointer))

        return pointer(numba.int64), generate

    return intrinsic(pointer_at)  # type: ignore[no-any-return]


doubles = _pointer_reader(numba.float64)
floats = _pointer_reader(numba.float32)
ints = _pointer_reader(numba.int32)
longs = _pointer_reader(numba.int64)
flags = _pointer_reader(numba.uint8)


@inlined
def copy_doubles(source: int, destination: int, count: int) -> None:
    """Copy `count` numbers from one address to another."""
    for index in range(count):
        doubles(destination)[index] = doubles(source)[index]


def _caller(result: Any) -> Callable[[int, tuple[Any, ...]], Any]:
    def call_function(_: Any, function: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[1])
            returned = ir.VoidType() if result == numba.void else context.get_value_type(result)
            signature = ir.FunctionType(returned, [value.type for value in unpacked])
            answer = builder.call(builder.inttoptr(values[0], signature.as_pointer()), unpacked)
            return None if result == numba.void else answer

        return result(numba.int64, arguments), generate

    return intrinsic(call_function)  # type: ignore[no-any-return]


call = _caller(numba.void)
"""Call a C function by its address, with a tuple of addresses, integers and doubles."""
ask = _caller(numba.int32)
"""Call one that returns an int."""
ask_address = _caller(numba.int64)
"""Call one that returns a pointer."""
measure = _caller(numba.float64)
"""Call one that returns a double."""


def entry_point(kernel: Any, argument_types: tuple[Any, ...], *, answers: bool = False) -> int:
    """Compile or load a kernel, and return the address by which other kernels call it.

    It returns nothing and is for `call_kernel`, or it `answers` with an integer and is for `ask_kernel`.
    """
    if argument_types not in kernel.overloads:
        kernel.compile(argument_types)
    compiled = kernel.overloads[argument_types]
    if compiled.signature.return_type != (numba.int64 if answers else numba.types.none):
        raise InputError(f"the kernel {kernel.__name__} must return {'an integer' if answers else 'nothing'}.")
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _kernel_caller(result: Any) -> Callable[[int, tuple[Any, ...]], Any]:
    """Call an entry point with a tuple of exactly the types that it was made for, in Numba's calling convention."""

    def call_entry_point(_: Any, function: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            convention, types, unpacked = context.call_conv, tuple(arguments), cgutils.unpack_tuple(builder, values[1])
            kernel = builder.inttoptr(values[0], convention.get_function_type(result, types).as_pointer())
            _, answer = convention.call_function(builder, kernel, result, types, unpacked)
            return None if result == numba.void else answer

        return result(numba.int64, arguments), generate

    return intrinsic(call_entry_point)  # type: ignore[no-any-return]


def _array_at(_: Any, address: Any, shape: Any) -> Any:
    """View memory as an array of doubles. Numba's own `carray` is not open to lean kernels."""
    kind = numba.types.Array(numba.float64, len(shape), "C")

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array, sizes = context.make_array(kind)(context, builder), cgutils.unpack_tuple(builder, values[1])
        strides = [context.get_constant(numba.intp, 8)]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.inttoptr(values[0], array.data.type)
        context.populate_array(array, data=data, shape=sizes, strides=strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()  # noqa: SLF001  # as Numba's guide to extending it does

    return kind(numba.int64, numba.types.UniTuple(numba.int64, len(shape))), generate


call_kernel, ask_kernel = _kernel_caller(numba.void), _kernel_caller(numba.int64)
array_at: Callable[[int, tuple[int, ...]], Any] = intrinsic(_array_at)
