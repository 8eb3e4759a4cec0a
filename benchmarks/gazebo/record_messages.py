"""Records what the sensors and publishers of a world send, in either Gazebo.

A recording has an entry for each topic that spoke: its `type`, the `period` between its messages in simulated
seconds, and its `last` message, as protobuf writes one in JSON.
"""

import importlib
import json
import os
import pkgutil
import statistics
import subprocess
import threading
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from .peers import CLIENTS
from .servers import ClassicServer, GzServer, Server

WARM_UP, STEPS = 200, 1000
"""The steps after which listening starts, since a sensor that renders has no topic before it first runs, and ends."""

_OF_THE_SERVER = ("/clock", "/stats", "/gui/", "/gazebo/resource_paths", "/sensors/marker", "/marker")
_OF_CLASSIC_ITSELF = ("/contacts", "/pose/local/info")
"""The endings of the topics by which Classic's physics feeds its sensors."""
_PATIENCE, _DELIVERY = 240, 8
"""The wall seconds that a server may take for its steps, and that its last messages are given to arrive."""

Heard = dict[tuple[str, str], list[dict]]
"""The messages so far, by topic and type."""


def record_gz(world: str) -> dict:
    """Record a world in gz-sim. This is a job for `peers.confined`."""
    from google.protobuf import descriptor_pool, message_factory
    from google.protobuf.json_format import MessageToDict
    from gz.transport import Node, SubscribeOptions

    for module in pkgutil.iter_modules(importlib.import_module("gz.msgs").__path__):
        importlib.import_module(f"gz.msgs.{module.name}")
    os.environ["GZ_SIM_RESOURCE_PATH"] = str(Path(world).parent)
    packets = defaultdict(list)
    with GzServer(world) as server:
        _advance(server, 0, WARM_UP)
        node = Node()
        topics = _once_steady(node.topic_list)
        for topic in (each for each in topics if _is_of_a_model(each)):
            for kind in {publisher.msg_type_name for publisher in node.topic_info(topic)[0]}:
                keep = packets[topic, kind].append
                node.subscribe_raw(topic, lambda data, _, keep=keep: keep(data), kind, SubscribeOptions())
        time.sleep(3)
        _advance(server, WARM_UP, STEPS)
        time.sleep(_DELIVERY)
    heard: Heard = {}
    for (topic, kind), each in packets.items():
        parse = message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(kind)).FromString
        heard[topic, kind] = [MessageToDict(parse(data), preserving_proto_field_name=True) for data in each]
    return {"simulator": "gz-sim 10", "topics": _summary(heard)}


def record_classic(world: str) -> dict:
    """Record a world in Gazebo Classic. This is a job for `peers.confined`."""
    heard: Heard = defaultdict(list)

    def listen(lines) -> None:
        for topic, kind, text in (line.split(" ", 2) for line in lines):
            if kind.endswith("Tactile") or (topic.count("/") > 4 and not topic.endswith(_OF_CLASSIC_ITSELF)):
                heard[topic, kind].append(json.loads(text))

    with ClassicServer(world, lockstep=True, display=True, search=[str(Path(world).parent)]) as server:
        _advance(server, 0, WARM_UP)
        time.sleep(5)
        with subprocess.Popen(
            [CLIENTS / "classic_listener", "/gazebo/"], stdout=subprocess.PIPE, text=True
        ) as listener:
            try:
                lines = iter(listener.stdout)
                next(line for line in lines if line == "OK\n")
                threading.Thread(target=listen, args=(lines,), daemon=True).start()
                time.sleep(3)
                _advance(server, WARM_UP, STEPS)
                time.sleep(_DELIVERY)
            finally:
                listener.kill()
    return {"simulator": "Gazebo Classic 11", "topics": _summary(heard)}


def _is_of_a_model(topic: str) -> bool:
    return "/model/" in topic if topic.startswith("/world/") else not topic.startswith(_OF_THE_SERVER)


def _advance(server: Server, taken: int, goal: int) -> None:
    if not server.reaches(taken, _PATIENCE):
        raise TimeoutError("the server did not start")
    server.step(goal - taken)
    if not server.reaches(goal, _PATIENCE):
        raise TimeoutError(f"the server did not reach step {goal}")


def _once_steady(look):
    """Return what a function gives once that has not changed for four seconds."""
    before, now = None, look()
    while before != now:
        time.sleep(4)
        before, now = now, look()
    return now


def _stamp(message: dict) -> float | None:
    """A list of poses has its time in each of them."""
    holder = message["pose"][0] if isinstance(message.get("pose"), list) else message
    stamp = holder.get("header", {}).get("stamp") or holder.get("time") or holder.get("stamp")
    return stamp and round(int(stamp.get("sec", 0)) + stamp.get("nsec", 0) * 1e-9, 6)


def _summary(heard: Heard) -> dict[str, dict]:
    topics = {}
    for (topic, kind), messages in sorted(heard.items()):
        if messages:
            stamps = sorted({stamp for stamp in map(_stamp, messages) if stamp})
            gaps = [later - earlier for earlier, later in pairwise(stamps)]
            period = round(statistics.median(gaps), 6) if gaps else None
            last = messages[-1]
            if "contact" in last:  # Classic gathers those of every step since its last sample
                last["contact"] = last["contact"][-1:]
            topics[topic] = {"type": kind.rpartition(".")[2], "period": period, "last": last}
    return topics
