"""`Echo`, which prints a topic for one ``gz topic -e`` or ``-f`` without ever holding the simulation up."""

import threading
from collections.abc import Iterator
from itertools import islice
from math import inf
from queue import Queue
from time import monotonic

import numpy as np

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.stand_ins.gz_tools.requests import lines
from bandstand.messages.gz.printing import as_json, as_text
from bandstand.messages.gz.schema import Fields

_MOST_QUEUED, _MOST_BULKY = 1000, 10
"""How many messages wait for a slow reader before more are dropped, and how many images, clouds or scans."""
_BULKY = ("Image", "PointCloudPacked", "LaserScan")
_INTERVALS = 10


class Echo:
    """A thread of its own writes each message out, and ends the program once it has had enough.

    Attributes:
        counts_only: Whether it wants only the times of messages, and not their fields.
    """

    def __init__(self, connection: LocalConnection) -> None:
        request, self._connection = connection.greeting, connection
        self.counts_only = request["command"] == "frequency"
        self._left = request["num"] if not self.counts_only and (request["num"] or 0) > 0 else inf
        self._end = inf if request["left"] is None else monotonic() + request["left"]
        self._queue: Queue[tuple[str, Fields, float] | None] = Queue()
        self._complete = False
        threading.Thread(target=self._write, name="bandstand gz topic", daemon=True).start()

    @property
    def done(self) -> bool:
        """Whether it wants no more."""
        self._complete = self._left <= 0 or monotonic() > self._end
        return self._complete or self._connection.closed

    def hear(self, kind: str, fields: Fields) -> None:
        """Take a message."""
        if self._left > 0 and self._queue.qsize() < (_MOST_BULKY if fields and kind in _BULKY else _MOST_QUEUED):
            self._left -= 1
            self._queue.put((kind, fields, monotonic()))

    def close(self) -> None:
        """Write what is left. The program then exits if it has had enough, and otherwise looks for a simulator."""
        self._queue.put(None)

    def _write(self) -> None:
        messages, printed = (
            iter(self._queue.get, None),
            as_json if self._connection.greeting["json_output"] else as_text,
        )
        texts = _rates(messages) if self.counts_only else (f"{printed(*each[:2])}\n" for each in messages)
        try:
            for text in texts:
                self._connection.say("out", text)
                if self._connection.closed:
                    return
            if self._complete:
                self._connection.finish()
        finally:
            self._connection.close()


def _rates(messages: Iterator[tuple[str, Fields, float]]) -> Iterator[str]:
    while len(times := [each[2] for each in islice(messages, _INTERVALS + 1)]) > _INTERVALS:
        gaps = np.diff(times)
        spread = f"min: {gaps.min():g}s max: {gaps.max():g}s std dev: {gaps.std():g}s window: {_INTERVALS}"
        listed = (f"interval [{index}]:    {gap:g}s" for index, gap in enumerate(gaps))
        yield lines(("", "", *listed, f"average rate: {1 / gaps.mean():g}", spread))
