"""Pickles objects for another process, and sends the bytes over a pipe."""

import io
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType
from typing import IO, Any

import cloudpickle

from bandstand.support.errors import InputError


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends code by value where a new process could not import it: a script's, a notebook's or a test's."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, FunctionType | type):
            _by_value_if_hidden(thing.__module__)
        return super().reducer_override(thing)


@cache
def _by_value_if_hidden(name: str | None) -> None:
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    if not name or not file or name == "__main__" or "site-packages" in file:
        return
    if (top := name.partition(".")[0]) == "bandstand" or top in sys.stdlib_module_names:
        return
    spec = PathFinder.find_spec(top)
    roots = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
    if not any(Path(file).is_relative_to(root) for root in roots):
        with suppress(ValueError):
            cloudpickle.register_pickle_by_value(sys.modules[name])


def pack(thing: Any, packer: type[CodePickler] = CodePickler) -> bytes:
    """Return something pickled, or raise an `InputError` that says why it cannot be."""
    buffer = io.BytesIO()
    try:
        packer(buffer).dump(thing)
    except Exception as error:
        raise InputError(f"something cannot be sent between processes: {error}.") from error
    return buffer.getvalue()


def send(pipe: IO[bytes], data: bytes) -> None:
    """Write one message, after its length."""
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes | None:
    """Return the next message, or None if the other end has gone."""
    if len(header := pipe.read(8)) < 8:
        return None
    data = pipe.read(size := int.from_bytes(header))
    return data if len(data) == size else None
