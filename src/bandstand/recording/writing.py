"""Writes an MCAP file that is whole at every moment, so that any reader opens it after a crash or a full disk.

A usual writer adds the footer when it closes, and without one most readers give up. Here the file always ends in a
footer. To grow, it first gets a new footer further on; a record of a private kind, which readers skip, then covers the
gap; the new records are written inside that; and last, nine bytes uncover them. Closing adds the index in the same way.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from bandstand.support.storage import exists_already, unwritable

MAGIC = b"\x89MCAP0\r\n"
PREFIX = struct.Struct("<BQ")
"""What begins each record: its kind and its length."""
COVER = 0x80
LARGEST_CHUNK = 4 * 2**20

_MESSAGE = struct.Struct("<BQHIQQ")
_MESSAGE_FIELDS = _MESSAGE.size - PREFIX.size


def _bytes(*listed: records.McapRecord) -> bytes:
    builder: Any = RecordBuilder()
    for record in listed:
        record.write(builder)
    return bytes(builder.end())


_DATA_END = _bytes(records.DataEnd(0))
_FOOTER = _bytes(records.Footer(0, 0, 0)) + MAGIC
_TAIL = _DATA_END + _FOOTER


class McapWriter:
    """A new MCAP file of ROS 2's profile.

    Times are in nanoseconds, and never go back. What `flush` has returned from outlasts the process.
    """

    def __init__(self, path: Path) -> None:
        start = MAGIC + _bytes(records.Header("ros2", "bandstand"))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb", buffering=0)
        except OSError as error:
            if isinstance(error, FileExistsError) and path.is_file():
                raise exists_already(path) from None
            raise unwritable(path, error) from None
        self._end = len(start)
        try:
            self._write(0, start + _TAIL)
        except OSError as error:
            self._file.close()
            path.unlink()
            raise unwritable(path, error) from None
        self._compressor = zstandard.ZstdCompressor(level=-1)
        self._schemas: dict[tuple[str, str], records.Schema] = {}
        self._channels: list[records.Channel] = []
        self._indexes = {
            kind: bytearray() for kind in (Opcode.CHUNK_INDEX, Opcode.ATTACHMENT_INDEX, Opcode.METADATA_INDEX)
        }
        self._indexed: Counter[int] = Counter()
        self._counts: Counter[int] = Counter()
        self._waiting = bytearray()
        """Whole records that are not yet in the file."""
        self._first: int | None = None
        self.saved_until = 0

    def add_channel(self, topic: str, kind: str, definition: str, qos: str) -> int:
        """Declare a topic, and return its channel's number.

        Args:
            topic: Its name.
            kind: The name of its type, such as ``sensor_msgs/msg/Imu``.
            definition: The type's ``.msg`` text, with that of the types inside it.
            qos: The profiles that it is offered with, as rosbag2's YAML.
        """
        if (kind, definition) not in self._schemas:
            schema = records.Schema(len(self._schemas) + 1, definition.encode(), "ros2msg", kind)
            self._schemas[kind, definition] = schema
            self._waiting += _bytes(schema)
        schema_id = self._schemas[kind, definition].id
        channel = records.Channel(len(self._channels), topic, "cdr", {"offered_qos_profiles": qos}, schema_id)
        self._channels.append(channel)
        self._waiting += _bytes(channel)
        return channel.id

    def add_messages(self, messages: Sequence[tuple[int, int, bytes]]) -> None:
        """Save channels, times and bytes as one chunk, after all that was added before."""
        if messages:
            self._add_chunk(messages)
        self.flush()
        self.saved_until = messages[-1][1] if messages else self.saved_until

    def add_attachment(self, name: str, time: int, data: bytes) -> None:
        """Add a file, compressed."""
        data, media = self._compressor.compress(data), "application/zstd"
        record, at = _bytes(records.Attachment(time, time, name, media, data)), self._end + len(self._waiting)
        self._index(
            Opcode.ATTACHMENT_INDEX, records.AttachmentIndex(at, len(record), time, time, len(data), name, media)
        )
        self._waiting += record
        if len(self._waiting) > LARGEST_CHUNK:
            self.flush()

    def add_metadata(self, name: str, values: dict[str, str]) -> None:
        """Add a named record of keys and values."""
        record, at = _bytes(records.Metadata(name, values)), self._end + len(self._waiting)
        self._index(Opcode.METADATA_INDEX, records.MetadataIndex(at, len(record), name))
        self._waiting += record

    def flush(self) -> None:
        """Write out the records that are waiting."""
        if self._waiting:
            if len(self._waiting) < len(_TAIL):
                self._waiting += PREFIX.pack(COVER, len(_TAIL)) + bytes(len(_TAIL))
            self._append(self._waiting, _TAIL)
            self._waiting = bytearray()

    def close(self) -> None:
        """Save the rest, and add the index."""
        with self._file:
            self.flush()
            start = self._end + len(_DATA_END)
            summary, offsets_start = self._summary(start)
            self._append(_DATA_END + summary, _FOOTER)
            self._write(self._end, _bytes(records.Footer(start, offsets_start, 0)))

    def abandon(self) -> None:
        """Leave the file as it was after the last flush."""
        with suppress(OSError):
            self._file.close()

    def _index(self, kind: Opcode, record: records.McapRecord) -> None:
        self._indexes[kind] += _bytes(record)
        self._indexed[kind] += 1

    def _add_chunk(self, messages: Sequence[tuple[int, int, bytes]]) -> None:
        parts, size, used = list[bytes](), 0, defaultdict[int, list[int]](list)
        for channel, time, data in messages:
            used[channel] += (time, size)
            parts += (_MESSAGE.pack(Opcode.MESSAGE, _MESSAGE_FIELDS + len(data), channel, 0, time, time), data)
            size += _MESSAGE.size + len(data)
        first, last, chunk = messages[0][1], messages[-1][1], b"".join(parts)
        data, start = self._compressor.compress(chunk), self._end + len(self._waiting)
        self._waiting += _bytes(records.Chunk("zstd", data, last, first, crc32(chunk), size))
        chunk_end, offsets = self._end + len(self._waiting), {}
        for channel, places in used.items():
            offsets[channel] = self._end + len(self._waiting)
            layout, length = f"<BQHI{len(places)}Q", 8 * len(places)
            self._waiting += struct.pack(layout, Opcode.MESSAGE_INDEX, 6 + length, channel, length, *places)
            self._counts[channel] += len(places) // 2
        index_length = self._end + len(self._waiting) - chunk_end
        index = records.ChunkIndex(
            chunk_end - start, start, "zstd", len(data), last, index_length, offsets, first, size
        )
        self._index(Opcode.CHUNK_INDEX, index)
        self._first = first if self._first is None else self._first

    def _summary(self, start: int) -> tuple[bytes, int]:
        statistics = records.Statistics(
            attachment_count=self._indexed[Opcode.ATTACHMENT_INDEX],
            channel_count=len(self._channels),
            channel_message_counts=dict(self._counts),
            chunk_count=self._indexed[Opcode.CHUNK_INDEX],
            message_count=self._counts.total(),
            message_end_time=self.saved_until,
            message_start_time=self._first or 0,
            metadata_count=self._indexed[Opcode.METADATA_INDEX],
            schema_count=len(self._schemas),
        )
        groups: dict[Opcode, bytes | bytearray] = {
            Opcode.SCHEMA: _bytes(*self._schemas.values()),
            Opcode.CHANNEL: _bytes(*self._channels),
            Opcode.STATISTICS: _bytes(statistics),
        }
        groups |= self._indexes
        offsets = []
        for kind, group in groups.items():
            offsets += [records.SummaryOffset(kind, start, len(group))] if group else []
            start += len(group)
        return b"".join(groups.values()) + _bytes(*offsets), start

    def _append(self, data: bytes | bytearray, tail: bytes) -> None:
        """Add records that are no shorter than the present tail. If that fails, the file is as it was."""
        end, view, cover = self._end, memoryview(data), PREFIX.pack(COVER, len(data) - PREFIX.size)
        try:
            self._write(end + len(data), tail)
            self._write(end, cover)
            self._write(end + PREFIX.size, view[PREFIX.size :])
            self._write(end, view[: PREFIX.size])
        except BaseException:
            with suppress(OSError):
                self._file.truncate(end + len(_TAIL))
                self._write(end, _TAIL)
            raise
        self._end += len(data)

    def _write(self, at: int, data: bytes | memoryview) -> None:
        self._file.seek(at)
        view = memoryview(data)
        while view:
            view = view[self._file.write(view) :]
