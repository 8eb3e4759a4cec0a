"""Takes the pictures of a world's cameras in either Gazebo, and times them. Each is a job for `peers.confined`."""

import base64
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from .peers import CLIENTS
from .servers import ClassicServer, GzServer, Server

_PATIENCE = 240
_PERIOD = 100
"""The steps from one picture to the next."""
_SETTLING = 2
"""The first pictures can lack textures and meshes that are still being loaded."""


def pictures(peer: str, world: str, search: Sequence[str], names: Sequence[str], folder: str) -> dict:
    """Save each camera's picture in a folder as NAME.rgb: its bytes, with the top row first."""
    frames: dict[str, list[bytes]] = {name: [] for name in names}
    with _server(peer, world, search) as server:
        taken = _advance(server, 0)
        time.sleep(4)
        end = (_listen_to_gz if peer == "gz" else _listen_to_classic)(frames)
        time.sleep(2)
        deadline = time.monotonic() + _PATIENCE
        while min(map(len, frames.values())) < _SETTLING and time.monotonic() < deadline:
            taken = _advance(server, taken)
            time.sleep(2)
        end()
    for name, each in frames.items():
        Path(folder, f"{name}.rgb").write_bytes(each[-1])
    return {}


def rates(peer: str, world: str, search: Sequence[str], topics: Sequence[str], steps: int) -> dict:
    """Return the simulated seconds for each second of the server's CPU time, and each topic's rate in Hz.

    In Classic a model called `robot` is told to drive in a circle.
    """
    with _server(peer, world, search) as server:
        taken = _advance(server, 0)
        time.sleep(4)
        for topic in topics:
            server.subscribe("views", topic) if peer == "gz" else server.count(topic)
        if peer == "classic":
            server.drive(["robot"], 0.2, 0.5)
        for _ in range(_SETTLING):
            taken = _advance(server, taken)
            time.sleep(2)
        first = server.marks[-1]
        _advance(server, taken, steps)
        time.sleep(1)
        last = server.marks[-1]
    seconds = (last.steps - first.steps) / 1000
    heard = [(after - before) / seconds for before, after in zip(first.samples, last.samples, strict=True)]
    return {"rtf_cpu": seconds / (last.cpu - first.cpu), "hz": heard}


def _server(peer: str, world: str, search: Sequence[str]) -> Server:
    os.environ["GZ_SIM_RESOURCE_PATH"] = ":".join(search)
    return GzServer(world) if peer == "gz" else ClassicServer(world, lockstep=True, display=True, search=search)


def _advance(server: Server, taken: int, steps: int = _PERIOD) -> int:
    if server.reaches(taken, _PATIENCE):
        server.step(steps)
        if server.reaches(taken + steps, _PATIENCE):
            return taken + steps
    raise TimeoutError(f"the server did not reach step {taken + steps}")


def _listen_to_gz(frames: dict[str, list[bytes]]) -> Callable[[], object]:
    from gz.msgs.image_pb2 import Image
    from gz.transport import Node

    node = Node()
    for name, kept in frames.items():
        node.subscribe(Image, f"/views/{name}", lambda image, kept=kept: kept.append(image.data))
    return node.subscribed_topics


def _listen_to_classic(frames: dict[str, list[bytes]]) -> Callable[[], object]:
    def listen() -> None:
        for topic, _, text in (line.split(" ", 2) for line in listener.stdout if line.endswith("}\n")):
            if "image" in (message := json.loads(text)):
                name = next(part for part in reversed(topic.split("/")) if part in frames)
                frames[name].append(base64.b64decode(message["image"]["data"]))

    listener = subprocess.Popen(
        [CLIENTS / "classic_listener", "/gazebo/default/views"], stdout=subprocess.PIPE, text=True
    )
    threading.Thread(target=listen, daemon=True).start()
    return listener.kill
