"""Reads the messages in an MCAP file of ROS 2, whoever wrote it. One that was cut short is read as far as it goes."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from heapq import heappop, heappush
from io import BytesIO
from math import inf
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self
from zlib import crc32

import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from bandstand.messages.cdr import stored_decoder
from bandstand.recording.writing import LARGEST_CHUNK, MAGIC, PREFIX
from bandstand.support.errors import NOWHERE, InputError, Source, suggest
from bandstand.support.storage import unreadable

MOST_UNPACKED = 2**30
"""The bytes that one chunk or attachment may hold."""

_MESSAGE = struct.Struct("<HIQQ")
_CHUNK = struct.Struct("<QQQII")
_DAMAGE = (struct.error, ValueError, KeyError, OverflowError, RuntimeError, McapError, zstandard.ZstdError)
_decoder = cache(stored_decoder)


class BagMessage(NamedTuple):
    topic: str
    time: float
    """Seconds on the recording's own time line."""
    message: Any


@dataclass(slots=True, eq=False)
class _Block:
    """A chunk, or a run of messages outside any."""

    at: int
    size: int
    first: int
    last: int
    packed: bool = True
    channels: set[int] = field(default_factory=set)


class Bag:
    """An open MCAP file. It holds only a few chunks in memory at a time, and any thread may read.

    All times are the messages' log times, in seconds.

    Attributes:
        start: The time of the first message, or 0 if there is none.
        end: The time of the last.
        metadata: The entries of each metadata record, by the record's name.

    Raises:
        InputError: The file cannot be opened, is no MCAP file, or is damaged. Reading may find damage later too.
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.source = Path(path), Source(str(path))
        try:
            self._file = self.path.open("rb")
        except OSError as error:
            raise unreadable(path, error) from None
        self._lock = Lock()
        self._schemas: dict[int, records.Schema] = {}
        self._channels: dict[int, records.Channel] = {}
        self._blocks: list[_Block] = []
        self._attachments: dict[str, tuple[int, int]] = {}
        self._recent = lru_cache(8)(self._messages_in)
        self.metadata: dict[str, dict[str, str]] = {}
        self.finished = False
        """Whether its writer closed it. If not, its last moments may be missing."""
        try:
            with self._reading():
                self._scan()
                self.topics = {each.topic: self._type_of(each) for each in self._channels.values()}
                """The name of each topic's type."""
        except BaseException:
            self.close()
            raise
        self._blocks.sort(key=lambda block: block.first)
        self.start = min((block.first for block in self._blocks), default=0) / 1e9
        self.end = max((block.last for block in self._blocks), default=0) / 1e9

    def messages(
        self, topics: Iterable[str] | str | None = None, *, start: float = -inf, end: float = inf
    ) -> Iterator[BagMessage]:
        """Yield decoded messages in order of time.

        Args:
            topics: A name or several. By default, all.
            start: The earliest time, which is included.
            end: The latest time, which is included.
        """
        chosen = self._chosen(self.topics if topics is None else [topics] if isinstance(topics, str) else topics)
        decoders = {channel: self._decoder(channel) for channel in chosen}
        for time, channel, data in self._raw(chosen, start, end):
            with self._reading():
                message = decoders[channel](data)
            yield BagMessage(self._channels[channel].topic, time, message)

    def latest(self, topic: str, time: float) -> Any:
        """Return a topic's last message at or before a time, or None."""
        chosen, limit = self._chosen([topic]), time * 1e9 + 0.5
        best: tuple[int, int, memoryview] | None = None
        for index in reversed(range(bisect_right(self._blocks, limit, key=lambda block: block.first))):
            block = self._blocks[index]
            if block.channels & chosen and (best is None or block.last > best[0]):
                found = [each for each in self._recent(block) if each[1] in chosen and each[0] <= limit]
                best = max([*([best] if best else []), *reversed(found)], key=lambda each: each[0], default=None)
        with self._reading():
            return best and self._decoder(best[1])(best[2])

    def times(self, topic: str) -> list[float]:
        """Return the time of each message on a topic, in order, without decoding any."""
        return [time for time, _, _ in self._raw(self._chosen([topic]), -inf, inf)]

    def attachment(self, name: str) -> bytes:
        """Return the contents of the attachment with this name, decompressed."""
        with self._reading():
            attachment = records.Attachment.read(_stream(self._read(*self._attachments[name])))
            return _unpacked(attachment.data, "zstd" if attachment.media_type == "application/zstd" else "")

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(error.message, self.source if error.source == NOWHERE else error.source) from None
        except _DAMAGE as error:
            raise InputError(f"this recording is damaged ({error}).", self.source) from None

    def _chosen(self, topics: Iterable[str]) -> set[int]:
        topics = list(topics)
        for topic in topics:
            if topic not in self.topics:
                raise InputError(f"there is no topic {topic}. {suggest(topic, self.topics)}", self.source)
        return {each.id for each in self._channels.values() if each.topic in topics}

    def _type_of(self, channel: records.Channel) -> str:
        return self._schemas[channel.schema_id].name if channel.schema_id in self._schemas else ""

    def _decoder(self, number: int) -> Callable[[Any], Any]:
        channel = self._channels[number]
        schema = self._schemas.get(channel.schema_id)
        with self._reading():
            if not schema or (channel.message_encoding, schema.encoding) != ("cdr", "ros2msg"):
                raise InputError(f"{channel.topic} is not CDR with a ros2msg schema, the only kind that can be read.")
            return _decoder(schema.name, schema.data.decode())

    def _raw(self, chosen: set[int], start: float, end: float) -> Iterator[tuple[float, int, memoryview]]:
        """Merge the blocks, which may overlap in time."""
        start, end = start * 1e9 - 0.5, end * 1e9 + 0.5
        blocks = [each for each in self._blocks if each.channels & chosen and each.last >= start and each.first <= end]
        waiting: list[tuple[int, int, int, int, memoryview]] = []
        for number, block in enumerate(blocks, 1):
            for order, (time, channel, data) in enumerate(self._messages_in(block)):
                if channel in chosen and start <= time <= end:
                    heappush(waiting, (time, number, order, channel, data))
            while waiting and (number == len(blocks) or waiting[0][0] <= blocks[number].first):
                time, _, _, channel, data = heappop(waiting)
                yield time / 1e9, channel, data

    def _messages_in(self, block: _Block) -> list[tuple[int, int, memoryview]]:
        messages = []
        with self._reading():
            for kind, body in self._records_in(block):
                if kind == Opcode.MESSAGE:
                    channel, _, time, _ = _MESSAGE.unpack_from(body)
                    messages.append((time, channel, body[_MESSAGE.size :]))
        return messages

    def _records_in(self, block: _Block) -> Iterator[tuple[int, memoryview]]:
        data = self._read(block.at, block.size)
        if block.packed:
            chunk = records.Chunk.read(_stream(data))
            data = _unpacked(chunk.data, chunk.compression)
            if chunk.uncompressed_crc not in (0, crc32(data)):
                raise ValueError(f"the chunk at {chunk.message_start_time / 1e9:g} s fails its checksum")
        view, at = memoryview(data), 0
        while at < len(view):
            kind, size = PREFIX.unpack_from(view, at)
            at += PREFIX.size + size
            yield kind, view[at - size : at]

    def _read(self, at: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(at)
            return self._file.read(size)

    def _scan(self) -> None:
        """Walk from record to record, reading only the small ones. This needs no index, and so no proper end."""
        if self._read(0, len(MAGIC)) != MAGIC:
            raise InputError("this is not an MCAP file. Make one with bandstand run --record.")
        at, length, unindexed = len(MAGIC), self._file.seek(0, 2), None
        while at + PREFIX.size <= length:
            kind, size = PREFIX.unpack(self._read(at, PREFIX.size))
            body, at = at + PREFIX.size, at + PREFIX.size + size
            if at > length or not kind or kind == Opcode.FOOTER:
                self.finished = kind == Opcode.FOOTER and any(self._read(body, 8))
                break
            if unindexed and kind == Opcode.MESSAGE_INDEX:
                unindexed.channels.add(int.from_bytes(self._read(body, 2), "little"))
            elif kind == Opcode.CHUNK:
                unindexed = _Block(body, size, *_CHUNK.unpack(self._read(body, _CHUNK.size))[:2])
                self._blocks.append(unindexed)
            elif kind == Opcode.MESSAGE:
                self._add_loose_message(body - PREFIX.size, at)
            elif kind == Opcode.ATTACHMENT:
                name_size = int.from_bytes(self._read(body + 16, 4), "little")
                self._attachments[self._read(body + 20, min(name_size, size)).decode()] = (body, size)
            elif kind in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.METADATA):
                self._note(kind, self._read(body, size))
        last = self._blocks[-1:] if not self.finished else []
        for block in self._blocks:
            if block.packed and (block in last or not block.channels or block.channels - self._channels.keys()):
                for kind, inner in self._records_in(block):
                    if kind == Opcode.MESSAGE:
                        block.channels.add(_MESSAGE.unpack_from(inner)[0])
                    else:
                        self._note(kind, bytes(inner))
        self._blocks = [block for block in self._blocks if block.channels]

    def _add_loose_message(self, at: int, end: int) -> None:
        channel, _, time, _ = _MESSAGE.unpack(self._read(at + PREFIX.size, _MESSAGE.size))
        block = self._blocks[-1] if self._blocks else None
        if block is None or block.packed or block.at + block.size != at or block.size > LARGEST_CHUNK:
            self._blocks.append(block := _Block(at, 0, time, time, packed=False))
        block.size, block.first, block.last = end - block.at, min(block.first, time), max(block.last, time)
        block.channels.add(channel)

    def _note(self, kind: int, body: bytes) -> None:
        if kind == Opcode.SCHEMA:
            schema = records.Schema.read(_stream(body))
            self._schemas[schema.id] = schema
        elif kind == Opcode.CHANNEL:
            channel = records.Channel.read(_stream(body))
            self._channels[channel.id] = channel
        elif kind == Opcode.METADATA:
            metadata = records.Metadata.read(_stream(body))
            self.metadata.setdefault(metadata.name, {}).update(metadata.metadata)


def _stream(data: bytes) -> ReadDataStream:
    return ReadDataStream(BytesIO(data))


def _unpacked(data: bytes, compression: str) -> bytes:
    if not compression:
        return data
    reader: Any
    if compression == "zstd":
        reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
    elif compression == "lz4":
        import lz4.frame

        reader = lz4.frame.open(BytesIO(data))
    else:
        raise InputError(f"it is compressed with {compression[:20]!r}. Only zstd and lz4 can be read.")
    parts, size = [], 0
    while part := reader.read(2 * LARGEST_CHUNK):
        parts.append(part)
        if (size := size + len(part)) > MOST_UNPACKED:
            raise InputError(f"one chunk of it holds more than {MOST_UNPACKED // 2**20} MiB.")
    return b"".join(parts)
