"""Packs and unpacks the protocol's frames: a header, JSON, and the bytes of the arrays that the JSON refers to."""

import json
from math import isfinite, prod
from struct import Struct
from typing import Any

import msgspec
import numpy as np

from bandstand.messages.base import Message
from bandstand.messages.conversion import field_types
from bandstand.support.errors import InputError

VERSION = 1
PORT = 14581
PORT_VARIABLE = "BANDSTAND_PORT"
TOKEN_VARIABLE = "BANDSTAND_TOKEN"

MAGIC = b"BSLS"
HEADER = Struct("<4sII")
"""The magic, and the lengths of the JSON and of the data."""

MOST_REQUEST_BYTES = 16 * 2**20
MOST_REPLY_BYTES = 256 * 2**20

_TYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in ("float64", "float32", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))
}
_PLAIN = frozenset((str, int, bool, type(None)))
_LISTS = (list, tuple)
_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode


class FramePacker:
    """Makes one frame. With `binary_numbers` every float goes in the data, for JSON parsers that lose the last bit."""

    def __init__(self, binary_numbers: bool = False) -> None:
        self._binary_numbers = binary_numbers
        self._parts: list[bytes] = []
        self.size = 0

    def plain(self, value: Any, *, typed: bool = True) -> Any:
        """Return a value as JSON can hold it, and keep its arrays. With `typed`, a message says what it is."""
        kind = type(value)
        if kind is float:
            return value if isfinite(value) and not self._binary_numbers else self._array(np.array(value))
        if kind in _PLAIN:
            return value
        if isinstance(value, dict):
            return {key: item if type(item) in _PLAIN else self.plain(item, typed=typed) for key, item in value.items()}
        if isinstance(value, _LISTS):
            return [item if type(item) in _PLAIN else self.plain(item, typed=typed) for item in value]
        if isinstance(value, Message):
            fields = {name: self.plain(getattr(value, name), typed=False) for name in field_types(kind)}
            return {"ros_type": value.ros_type, **fields} if typed else fields
        if isinstance(value, np.ndarray) and value.dtype.name in _TYPES:
            return self._array(value)
        if isinstance(value, np.ndarray | np.generic):
            return self.plain(value.tolist())
        raise InputError(f"cannot send a {kind.__name__}. Give numbers, text, lists, arrays or messages.")

    def frame(self, plain: dict[str, Any]) -> bytes:
        """Return the whole frame for what `plain` returned, with the arrays that were kept."""
        try:
            text = _encode(plain)
        except UnicodeError:  # half a character, which only an escape can hold
            text = json.dumps(plain).encode()
        return b"".join((HEADER.pack(MAGIC, len(text), self.size), text, *self._parts))

    def _array(self, array: Any) -> dict[str, Any]:
        name = array.dtype.name
        reference = {"ndarray": name, "shape": array.shape, "at": self.size}
        self._parts.append(array.astype(_TYPES[name], copy=False).tobytes())
        self.size += array.nbytes
        return reference


def unpack(body: bytearray, text_size: int) -> dict[str, Any]:
    """Read what follows a header. Its arrays are views of `body`."""
    if len(body) == text_size and b'"ndarray"' not in body:
        try:
            if type(value := _decode(body)) is dict:
                return value
        except (ValueError, RecursionError):
            pass  # the slower parser takes NaN and Infinity too
    left = len(body) - text_size

    def with_arrays(fields: dict[str, Any]) -> Any:
        nonlocal left
        if "ndarray" not in fields:
            return fields
        name, shape, at = fields["ndarray"], fields.get("shape"), fields.get("at")
        whole = isinstance(shape, list) and len(shape) <= 8 and all(type(n) is int and n >= 0 for n in (at, *shape))
        if not (whole and isinstance(name, str) and name in _TYPES):
            raise ValueError("an array needs a type in 'ndarray', a 'shape' and an offset in 'at'")
        array = np.frombuffer(body, _TYPES[name], prod(shape), text_size + at).reshape(shape)  # type: ignore[arg-type, operator]
        if (left := left - array.nbytes) < 0:
            raise ValueError("its arrays overlap")
        return array if shape else array.item()

    try:
        value = json.loads(body[:text_size].decode(), object_hook=with_arrays)
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"the frame cannot be read: {error}.") from None
    if type(value) is not dict:
        raise InputError('a frame holds one JSON object, such as {"op": "step"}.')
    return value


def parse_address(text: str, usual_port: int = PORT) -> tuple[str, int]:
    """Split ``HOST``, ``HOST:PORT``, ``:PORT``, ``PORT`` or ``[IPV6]:PORT``."""
    host, colon, port = text.rpartition(":")
    if not (text.isdecimal() or (colon and (":" not in host or host.endswith("]")))):
        host, port = text, str(usual_port)
    if not (port.isdecimal() and len(port) <= 5 and int(port) < 2**16):
        raise InputError(f"{text!r} is no address. Give HOST, PORT or HOST:PORT, with a port below 65536.")
    return host.strip("[]") or "127.0.0.1", int(port)
