"""Encodes and decodes messages as CDR, the bytes that ROS 2 sends and that rosbag2 stores.

Each type gets two functions, written for it once. They treat a run of numbers, across nested messages, as one
`struct`. CDR aligns each number to its size, so a run has eight layouts: one for each place at which it can start.

ROS 1's serialisation is the same without CDR's header, padding and ends of strings, and with a number in each Header.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any, TypeVar, get_origin

import numpy as np

from bandstand.messages.base import Message
from bandstand.messages.classes import classes_for
from bandstand.messages.conversion import field_types
from bandstand.messages.definitions import NUMBERS, Definitions, Field, attribute, definitions_of, parse_definitions
from bandstand.support.errors import InputError

M = TypeVar("M", bound=Message)
Bytes = bytes | bytearray | memoryview

HEADER = b"\x00\x01\x00\x00"
"""Plain CDR, little-endian. Alignment counts from the end of these four bytes."""

MOST_FIELDS = 20_000
"""In one type, with those of the messages inside it written out."""

_STD_HEADER = "std_msgs/msg/Header"
_ORDERS = {b"\x00\x01": "<", b"\x00\x00": ">"}


def encode(message: Message) -> bytes:
    """Return a message as CDR, with its header."""
    kind: Any = type(message)
    return encoder(kind)(message)


def decode(kind: type[M], data: Bytes) -> M:
    """Return the message in some CDR. An array of bytes in it, such as an image, is a view of `data`."""
    key: Any = kind
    message: M = decoder(key)(data)
    return message


@cache
def encoder(kind: Any) -> Callable[[Any], bytes]:
    """Return `encode` for one class."""
    definitions = definitions_of(kind)
    quick = _EncoderGenerator(definitions, careful=False).function()

    def encode_one(message: Any) -> bytes:
        try:
            try:
                return quick(message)  # type: ignore[no-any-return]
            except OverflowError:
                return _careful_encoder(kind)(message)  # type: ignore[no-any-return]
        except (struct.error, AttributeError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"this {kind.ros_type} has a field of the wrong type or size: {error}.") from None

    return encode_one


@cache
def _careful_encoder(kind: Any) -> Any:
    return _EncoderGenerator(definitions_of(kind), careful=True).function()


@cache
def decoder(kind: Any) -> Callable[[Bytes], Any]:
    """Return `decode` for one class."""
    return _decoder(definitions_of(kind), kind)


def stored_decoder(name: str, text: str, *, ros_1: bool = False) -> Callable[[Bytes], Any]:
    """Return `decode` for a type as a bag defines it, which may be one that bandstand lacks, or another release's."""
    return _decoder(parse_definitions(name, text), None, ros_1=ros_1)


def stored_encoder(name: str, text: str, *, ros_1: bool = False) -> Callable[[Any], bytes]:
    """Return `encode` for a type as `text` defines it. It takes any message that has those fields."""
    definitions = parse_definitions(name, text)
    function: Callable[[Any], bytes] = _EncoderGenerator(definitions, careful=True, ros_1=ros_1).function()
    return function


def _decoder(definitions: Definitions, kind: type[Message] | None, *, ros_1: bool = False) -> Callable[[Bytes], Any]:
    name, classes = next(iter(definitions)), classes_for(definitions, kind)
    functions: dict[bytes, Any] = {}

    def decode_one(data: Bytes) -> Any:
        start = HEADER[:2] if ros_1 else bytes(data[:2])
        if start not in functions:
            if start not in _ORDERS:
                raise InputError(f"these bytes are no {name}: they do not begin as CDR does.")
            functions[start] = _DecoderGenerator(definitions, classes, _ORDERS[start], ros_1=ros_1).function()
        try:
            return functions[start](memoryview(data)[0 if ros_1 else 4 :])
        except (struct.error, ValueError):
            raise InputError(f"these {len(data)} bytes are no whole {name}.") from None

    return decode_one


def _layouts(codes: Sequence[str], order: str, *, aligned: bool) -> list[struct.Struct]:
    """A code with a count before it, such as ``9d``, is an array that comes as its bytes."""
    layouts = []
    for start in range(8):
        at, padded = start, order
        for code in codes:
            item, size = struct.calcsize(order + code[-1]) if aligned else 1, struct.calcsize(order + code)
            padded += "x" * (-at % item) + (f"{size}s" if code[1:] else code)
            at += -at % item + size
        layouts.append(struct.Struct(padded))
    return layouts


class _CodeGenerator:
    """Builds the source of one function. Only checked field names, and names made here, go into it."""

    def __init__(self, definitions: Definitions, order: str, *, ros_1: bool) -> None:
        self.definitions, self.order, self.ros_1 = definitions, order, ros_1
        self.top = next(iter(definitions))
        self.lines: list[str] = []
        self.depth = 1
        self.run: list[tuple[str, str]] = []
        """The code and the expression of each number that waits to be packed or unpacked."""
        self.values: dict[str, Any] = {}
        self._serial = count()

    def fresh(self) -> str:
        """Return an unused name for a variable."""
        if (number := next(self._serial)) > MOST_FIELDS:
            raise InputError(f"the type {self.top} has more than {MOST_FIELDS:,} fields.")
        return f"v{number}"

    def constant(self, value: Any) -> str:
        """Return the name by which the function can use an object."""
        self.values[name := self.fresh()] = value
        return name

    def line(self, text: str) -> None:
        """Add a line at the present depth."""
        self.lines.append("    " * self.depth + text)

    def take_run(self) -> tuple[str, str]:
        """Return the name of the waiting run's layouts, and its expressions."""
        codes, expressions = zip(*self.run, strict=True)
        self.run = []
        return self.constant(_layouts(codes, self.order, aligned=not self.ros_1)), ", ".join(expressions)

    def alignment(self, dtype: np.dtype[Any]) -> int:
        """Return the number of bytes on a multiple of which an array starts."""
        return 1 if self.ros_1 else dtype.itemsize

    def compiled(self, parameter: str) -> Any:
        """Return the lines as a function of one parameter."""
        try:
            exec("\n".join([f"def function({parameter}):", *self.lines]), self.values)
        except SyntaxError:
            raise InputError(f"the type {self.top} nests too many lists.") from None
        return self.values["function"]


class _EncoderGenerator(_CodeGenerator):
    """Writes a type's encoder. A `careful` one is slower, and makes a float32 that overflows infinite."""

    def __init__(self, definitions: Definitions, *, careful: bool, ros_1: bool = False) -> None:
        super().__init__(definitions, "<", ros_1=ros_1)
        self.careful = careful
        self.values |= {"HEADER": HEADER, "ndarray": np.ndarray, "flat": _flat, "single": _single, "exactly": _exactly}

    def function(self) -> Any:
        """Return the function from a message to its bytes."""
        self.line(f"parts = [{'' if self.ros_1 else 'HEADER'}]; add = parts.append; at = 0")
        self.value(self.top, "message")
        self.flush()
        self.line("return b''.join(parts)")
        return self.compiled("message")

    def flush(self) -> None:
        """Add the code that packs the waiting run of numbers."""
        if self.run:
            layouts, expressions = self.take_run()
            self.line(f"part = {layouts}[at & 7].pack({expressions}); add(part); at += len(part)")

    def value(self, kind: str, expression: str) -> None:
        """Add the code for one number, string or message, which `expression` gives."""
        name = self.fresh()
        if kind in NUMBERS:
            self.run.append(
                (NUMBERS[kind], f"single({expression})" if self.careful and kind == "float32" else expression)
            )
        elif kind == "string":
            self.line(f"{name} = {expression}.encode('utf-8', 'replace')" + ("" if self.ros_1 else " + b'\\0'"))
            self.run.append(("I", f"len({name})"))
            self.flush()
            self.line(f"add({name}); at += len({name})")
        elif fields := self.definitions[kind].fields:
            self.line(f"{name} = {expression}")
            if self.ros_1 and kind == _STD_HEADER:
                self.run.append(("I", "0"))
            for field in fields:
                if field.length is None:
                    self.value(field.type, f"{name}.{attribute(field)}")
                else:
                    self.many(field, f"{name}.{attribute(field)}")
        elif not self.ros_1:
            self.run.append(("B", "0"))

    def many(self, field: Field, expression: str) -> None:
        """Add the code for an array or a sequence, which `expression` gives."""
        name = self.fresh()
        dtype = np.dtype(NUMBERS[field.type]) if field.type in NUMBERS else None
        self.line(f"{name} = {expression}")
        if dtype is not None:
            wanted = self.constant(dtype)
            usual = f"type({name}) is ndarray and {name}.dtype is {wanted} and {name}.ndim == 1"
            self.line(f"if not ({usual}): {name} = flat({name}, {wanted})")
        if field.sequence:
            self.run.append(("I", f"len({name})"))
        else:
            self.line(f"if len({name}) != {field.length}: exactly({field.name!r}, {field.length})")
            if dtype is not None:
                self.run.append((f"{field.length}{NUMBERS[field.type]}", f"{name}.tobytes()"))
                return
        self.flush()
        if dtype is not None:
            self.line(f"if len({name}):")
            self.line(f"    if pad := -at % {self.alignment(dtype)}: add(bytes(pad))")
            self.line(f"    add({name}.ravel()); at += pad + {name}.nbytes")
        else:
            self.line(f"for {(item := self.fresh())} in {name}:")
            self.depth += 1
            self.value(field.type, item)
            self.flush()
            self.depth -= 1


def _flat(values: Any, dtype: np.dtype[Any]) -> Any:
    with np.errstate(over="ignore"):
        return np.asarray(memoryview(values) if isinstance(values, bytes) else values, dtype).ravel()


def _single(value: float) -> float:
    """Round to a float32, in which a huge number is infinite."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def _exactly(name: str, length: int) -> None:
    raise ValueError(f"{name} must have {length} items")


class _DecoderGenerator(_CodeGenerator):
    """Writes a type's decoder for one byte order."""

    def __init__(self, definitions: Definitions, classes: dict[str, Any], order: str, *, ros_1: bool) -> None:
        super().__init__(definitions, order, ros_1=ros_1)
        self.classes = classes
        self.values |= {"frombuffer": np.frombuffer}

    def function(self) -> Any:
        """Return the function from the bytes after the header to a message."""
        self.line("at = 0")
        result = self.value(self.top)
        self.flush()
        self.line(f"return {result}")
        return self.compiled("data")

    def flush(self) -> None:
        """Add the code that unpacks the waiting run of numbers."""
        if self.run:
            layouts, names = self.take_run()
            self.line(f"layout = {layouts}[at & 7]; {names}, = layout.unpack_from(data, at); at += layout.size")

    def length(self) -> str:
        """Read a count, which cannot exceed the bytes that are left."""
        name = self.value("uint32")
        self.flush()
        self.line(f"if at + {name} > len(data): raise ValueError")
        return name

    def value(self, kind: str) -> str:
        """Return an expression that is good once the waiting run has been read."""
        name = self.fresh()
        if kind in NUMBERS:
            self.run.append((NUMBERS[kind], name))
            return name
        if kind == "string":
            size = self.length()
            letters = size if self.ros_1 else f"max({size} - 1, 0)"
            self.line(f"{name} = str(data[at : at + {letters}], 'utf-8', 'replace'); at += {size}")
            return name
        fields, made = self.definitions[kind].fields, self.classes[kind]
        if self.ros_1 and kind == _STD_HEADER:
            self.value("uint32")
        elif not (fields or self.ros_1):
            self.value("uint8")
        parts = [
            self.value(field.type) if field.length is None else self.many(field, get_origin(hint) is list)
            for field, hint in zip(fields, field_types(made).values(), strict=True)
        ]
        return f"{self.constant(made)}({', '.join(parts)})"

    def many(self, field: Field, as_list: bool) -> str:
        """Add the code that reads an array or a sequence, and return an expression for it."""
        name, size = self.fresh(), self.length() if field.sequence else str(field.length)
        self.flush()
        if field.type in NUMBERS:
            dtype = np.dtype(self.order + NUMBERS[field.type])
            self.line(f"if {size}: at += -at % {self.alignment(dtype)}")
            self.line(f"{name} = frombuffer(data, {self.constant(dtype)}, {size}, at); at += {name}.nbytes")
            if as_list:
                return f"{name}.tolist()"
            return name if dtype.itemsize == 1 else f"{name}.astype({NUMBERS[field.type]!r})"
        self.line(f"{name} = []")
        self.line(f"for _ in range({size}):")
        self.depth += 1
        item = self.value(field.type)
        self.flush()
        self.line(f"{name}.append({item})")
        self.depth -= 1
        return name
