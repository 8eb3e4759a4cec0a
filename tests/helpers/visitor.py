"""Stands in for a browser on the viewer's socket: it keeps what the page would show, and sends what a person does."""

import struct
import threading
from contextlib import suppress

import numpy as np
import pytest
from helpers.waiting import until

viser = pytest.importorskip("viser", reason="needs the viewer: pip install '.[viewer]'")

import msgspec  # noqa: E402
import zstandard  # noqa: E402
from websockets.exceptions import ConnectionClosed  # noqa: E402
from websockets.sync.client import connect  # noqa: E402

CAMERA = {"wxyz": (1, 0, 0, 0), "position": (3, 3, 3), "look_at": (0, 0, 0), "up_direction": (0, 0, 1), "fov": 1.0}
CAMERA |= {"near": 0.1, "far": 100.0, "image_height": 600, "image_width": 800}


def open_socket(url, **options):
    return connect(
        url.replace("http", "ws"), subprotocols=[f"viser-v{viser.__version__}"], max_size=None, proxy=None, **options
    )


class Visitor:
    def __init__(self, url, sim=None, *, reads=True):
        self._sim, self._socket = sim, open_socket(url, max_queue=1)
        self._lock = threading.Lock()
        self._controls, self._nodes, self.notices, self.files, self.complete = {}, {}, [], {}, False
        self.send("ViewerCameraMessage", **CAMERA)
        if reads:
            threading.Thread(target=self._read, daemon=True).start()
            self.until(lambda: self.complete)

    def until(self, condition):
        return until(condition, lambda: self._sim.runtime.control.attend(0.02)) if self._sim else until(condition)

    def send(self, kind, **fields):
        self._socket.send(msgspec.msgpack.encode({"type": kind, **fields}))

    def control(self, label):
        with self._lock:
            return next((each for each in self._controls.values() if each.get("label") == label), None)

    def set(self, label, value):
        uuid = self.until(lambda: self.control(label))["uuid"]
        self.do("GuiUpdateMessage", uuid=uuid, updates={"value": value})

    def fill(self, label, value):
        """Set a control that does nothing until a button is pressed."""
        self.send("GuiUpdateMessage", uuid=self.control(label)["uuid"], updates={"value": value})

    def press(self, label):
        self.set(label, True)

    def do(self, kind, **fields):
        """Send something, and let the simulation act on it."""
        page = self._sim and self._sim.runtime.control.companions[0].page
        before = page and page.actions
        self.send(kind, **fields)
        if page:
            self.until(lambda: page.actions > before)
            page.sim.runtime.control.companions[0].between_steps()

    def click(self, origin, direction):
        ray = {"ray_origin": origin, "ray_direction": direction}
        self.do("ScenePointerMessage", event_type="click", screen_pos=[(0.5, 0.5)], modifier=None, **ray)

    def controls(self, kind):
        with self._lock:
            return [each for each in self._controls.values() if each["type"] == f"Gui{kind}Message"]

    @property
    def html(self):
        return "".join(each["content"] for each in self.controls("Html"))

    def nodes(self, part):
        with self._lock:
            return [node for name, node in self._nodes.items() if part in name and node.get("type")]

    def vanish(self):
        self._socket.close_socket()

    def _read(self):
        with suppress(ConnectionClosed):
            for packet in self._socket:
                size, packed = struct.unpack_from("<QQ", packet)
                window = msgspec.msgpack.decode(zstandard.decompress(packet[16 : 16 + packed], size))
                at, buffers = 16 + packed, []
                for length in window["binaryBufferLengths"]:
                    at += -at % 8
                    buffers.append(packet[at : at + length])
                    at += length
                with self._lock:
                    for message in window["messages"]:
                        self._take(_with_arrays(message, buffers))

    def _take(self, message):
        kind, flat = message["type"], {**message, **message.get("props", {})}
        if kind == "ReplayDoneMessage":
            self.complete = True
        elif kind == "NotificationShowMessage":
            self.notices.append(flat["body"])
        elif kind == "FileTransferStartDownload":
            self._file = {"name": message["filename"], "size": message["size_bytes"], "content": b""}
        elif kind == "FileTransferPart":
            self._file["content"] += message["content"]
            if len(self._file["content"]) == self._file["size"]:
                self.files[self._file["name"]] = self._file["content"]
        elif kind == "GuiUpdateMessage":
            self._controls.get(message["uuid"], {}).update(message["updates"])
        elif kind == "GuiRemoveMessage":
            self._controls.pop(message["uuid"], None)
        elif "uuid" in message and "props" in message:
            self._controls[message["uuid"]] = flat
        elif kind == "RemoveSceneNodeMessage":
            self._nodes.pop(message["name"], None)
        elif "name" in message:
            update = flat if "props" in message else {**message, **message.get("updates", {})}
            node = self._nodes.setdefault(message["name"], {})
            node.update({key: value for key, value in update.items() if key != "type" or "props" in message})


def _with_arrays(value, buffers):
    if isinstance(value, dict):
        if "__binary_index" in value:
            return np.frombuffer(buffers[value["__binary_index"]], value["dtype"])
        return {key: _with_arrays(each, buffers) for key, each in value.items()}
    return [_with_arrays(each, buffers) for each in value] if isinstance(value, list) else value
