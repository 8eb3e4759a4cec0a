"""Finds this user's ROS nodes, stand-ins and real Gazebos in Linux's ``/proc``, without joining any domain."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bandstand.bridges.facts import Surroundings
from bandstand.bridges.relay.surroundings import network, telling

PROC = Path("/proc")

Role = Literal["node", "daemon", "router", "gazebo", "simulator", "stand-in"]

_MIDDLEWARE = re.compile(r"/lib(rmw_(?:fastrtps_cpp|fastrtps_dynamic_cpp|cyclonedds_cpp|zenoh_cpp|connextdds))\b")
_GAZEBO = re.compile(r"/lib(gz-sim\d*|ignition-gazebo\d*|gazebo_physics)\.so")
_FIRST_PORT, _PORTS_A_DOMAIN, _FIRST_EPHEMERAL_PORT = 7400, 250, 32768


@dataclass(frozen=True, slots=True, kw_only=True)
class RunningProcess:
    """A process that matters. A ``stand-in`` is one of the simulator's callers, such as a bridge."""

    role: Role
    name: str
    surroundings: Surroundings

    def __str__(self) -> str:
        return f"{self.name} (process {self.surroundings.pid})"


def own_processes() -> Iterator[RunningProcess]:
    """Yield the processes of this user that matter. There are none where there is no ``/proc``."""
    for folder in sorted(PROC.glob("[0-9]*"), key=lambda each: int(each.name)):
        with suppress(OSError):  # it has ended, or is closed to us
            mine = folder.stat().st_uid == os.getuid() and int(folder.name) != os.getpid()
            if mine and (process := _read(folder)):
                yield process


def _read(folder: Path) -> RunningProcess | None:
    words, libraries = _text(folder / "cmdline").rstrip("\0").split("\0"), _text(folder / "maps")
    loaded = _MIDDLEWARE.findall(libraries)
    if not (role := _role(words, libraries, speaks_ros=bool(loaded))):
        return None
    environment = dict(each.partition("=")[::2] for each in _text(folder / "environ").split("\0"))
    if "BANDSTAND_SEED" in environment:  # a scenario's controller, which has a domain of its own on purpose
        return None
    variables = telling(environment)
    chosen = variables.get("RMW_IMPLEMENTATION", "")
    middleware = chosen if chosen in loaded else next(iter(loaded), "")
    if role == "node" and "zenoh" not in middleware:
        if (domain := _joined_domain(folder, variables.get("ROS_DOMAIN_ID", "0"))) is None:
            return None
        variables["ROS_DOMAIN_ID"] = domain
    found = Surroundings(pid=int(folder.name), network=network(folder), middleware=middleware, variables=variables)
    return RunningProcess(role=role, name=_name(words), surroundings=found)


def _role(words: Sequence[str], libraries: str, *, speaks_ros: bool) -> Role | None:
    if _GAZEBO.search(libraries):
        return "gazebo"
    if Path(words[0]).name == "rmw_zenohd":
        return "router"
    if Path(words[0]).name.startswith("python"):
        if "bandstand.cli.stand_in" in words[:4]:
            return "simulator" if "mujoco" in libraries else None
        if words[2:] and words[1].endswith("bridges/relay/start.py"):
            return None if words[2] == "relay" else "stand-in"
    if not speaks_ros:
        return None
    return "daemon" if any("ros2cli.daemon" in word for word in words) else "node"


def _name(words: Sequence[str]) -> str:
    """Return what the user would call a process: its node's name, or else its program's."""
    if renamed := [word.removeprefix("__node:=") for word in words if word.startswith("__node:=")]:
        return renamed[0]
    if Path(words[0]).name.startswith("python") and "-c" not in words[:2]:
        words = [word for word in words[1:] if not word.startswith("-")] or words
    program = Path(words[0]).name
    if words[0].endswith("relay/start.py"):
        return words[1]
    return " ".join((program, *words[1:3])) if program == "ros2" else program


def _joined_domain(folder: Path, stated: str) -> str | None:
    """Return a DDS process's domain by its ports, since a program may choose one in its code.

    It is None for one that has loaded ROS and is no node, as ``ros2 launch`` mostly is.
    """
    sockets = set()
    for descriptor in (folder / "fd").iterdir():
        with suppress(OSError):
            sockets.add(str(descriptor.readlink()))
    rows = [line.split() for table in folder.glob("net/udp*") for line in _text(table).splitlines()[1:]]
    ports = sorted(int(row[1].rpartition(":")[2], 16) for row in rows if f"socket:[{row[9]}]" in sockets)
    domains = {port: str((port - _FIRST_PORT) // _PORTS_A_DOMAIN) for port in ports if port >= _FIRST_PORT}
    certain = [domain for port, domain in domains.items() if port < _FIRST_EPHEMERAL_PORT]
    if not ports:
        return None
    return stated if stated in domains.values() or not certain else certain[0]


def _text(file: Path) -> str:
    return file.read_bytes().decode(errors="replace")
