"""ROS 1 bags, and ROS 2 bags in a folder or in SQLite, read as a `Recording` is."""

import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore

from bandstand.messages.cdr import stored_decoder
from bandstand.messages.definitions import definition_text
from bandstand.recording.bags import BagMessage
from bandstand.support.errors import InputError, Source
from bandstand.support.file_guard import note_inputs

_DAMAGE = (
    *(rosbag1.ReaderError, rosbag2.ReaderError, SerdeError, TypesysError, sqlite3.Error, struct.error),
    *(OSError, ValueError, LookupError, TypeError, AssertionError, RuntimeError),
)


class RosBag:
    """An open bag, with the type of each topic in `topics`, and its `start` and `end` in seconds."""

    scene_times: tuple[float, ...] = ()
    finished = True

    def __init__(self, path: Path, *, ros1: bool) -> None:
        self.source, self._ros1 = Source(str(path)), ros1
        note_inputs(path.glob("*.db3"))  # which SQLite opens by itself
        with self._reading():
            self._reader: Any = rosbag1.Reader(path) if ros1 else rosbag2.Reader(path)
            self._reader.open()
            self.topics = {each.topic: each.msgtype for each in self._reader.connections}
            self.start, self.end = self._reader.start_time / 10**9, self._reader.end_time / 10**9

    def messages(self, topic: str, *, start: float = -inf, end: float = inf) -> Iterator[BagMessage]:
        """Yield the decoded messages of a topic that were recorded from `start` to `end`, in seconds."""
        with self._reading():
            connections = [each for each in self._reader.connections if each.topic == topic]
            decoders = {each.msgtype: self._decoder(each) for each in connections}
            for connection, time, data in self._reader.messages(connections):
                if start <= time / 10**9 <= end:
                    yield BagMessage(topic, time / 10**9, decoders[connection.msgtype](data))

    def close(self) -> None:
        """Close the bag's files."""
        self._reader.close()

    def _decoder(self, connection: Connection) -> Callable[[Any], Any]:
        name, (form, text) = connection.msgtype, connection.msgdef
        if form == MessageDefinitionFormat.NONE:  # bags from before Iron hold no definitions
            return stored_decoder(name, definition_text(name))
        if form == MessageDefinitionFormat.MSG and not self._ros1:
            return stored_decoder(name, text)
        store = get_typestore(Stores.EMPTY)
        if self._ros1:
            store.register(get_types_from_msg(text, name))
        else:
            sections = text.split("=" * 80 + "\nIDL: ")
            for section in [each.partition("\n")[2] for each in sections[1:]] or sections:
                store.register(get_types_from_idl(section))
        decode = stored_decoder(name, store.generate_msgdef(name, ros_version=2)[0])
        if not self._ros1:
            return decode
        return lambda data: decode(store.serialize_cdr(store.deserialize_ros1(data, name), name))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(error.message, self.source) from None
        except _DAMAGE as error:
            raise InputError(f"cannot read this bag: {str(error).rstrip('.')}.", self.source) from None
