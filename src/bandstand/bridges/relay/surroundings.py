"""The variables and the network that decide whom a process can meet, in ROS and among the stand-ins."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Mapping, MutableMapping

PARTITIONS = ("GZ_PARTITION", "IGN_PARTITION", "GAZEBO_MASTER_URI")

CONFIGURATIONS = (
    *("CYCLONEDDS_URI", "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"),
    *("FASTDDS_BUILTIN_TRANSPORTS", "ZENOH_SESSION_CONFIG_URI", "ROS_SECURITY_ENABLE", "ROS_STATIC_PEERS"),
)
"""Those that tune a middleware. Nodes that differ in them may still meet."""

_TELLING = (
    *("ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "ROS_DISCOVERY_SERVER", "ROS_DISTRO"),
    *("RMW_IMPLEMENTATION", "XDG_RUNTIME_DIR", *PARTITIONS, *CONFIGURATIONS),
)
_USUAL_MASTERS = ("http://localhost:11345", "http://127.0.0.1:11345")


def partition(variables: Mapping[str, str]) -> list[str]:
    """Return the values by which Gazebo's variables set a simulator apart from the usual one."""
    words = {variables.get(name, "").rstrip("/") for name in PARTITIONS}
    return sorted(words - {"", *_USUAL_MASTERS})


def network(process: Path = Path("/proc/self")) -> int:
    """Return the number of a process's network namespace, or 0 on a system that has none."""
    namespace = process / "ns/net"
    return namespace.stat().st_ino if namespace.exists() else 0


def limit_discovery(variables: MutableMapping[str, str]) -> None:
    """Keep discovery on this machine unless the variables give it a range, and say so in Humble's words too."""
    if not variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE") and not variables.get("ROS_LOCALHOST_ONLY"):
        variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    local = variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and not variables.get("ROS_STATIC_PEERS")
    if local and variables.get("ROS_DISTRO") == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"


def telling(variables: Mapping[str, str]) -> dict[str, str]:
    """Return those of an environment's variables that bear on discovery. No others are ever passed on."""
    return {name: variables[name].strip() for name in _TELLING if variables.get(name, "").strip()}


def own(middleware: str = "") -> dict[str, Any]:
    """Return this process's surroundings, with the middleware that it has loaded."""
    return {"pid": os.getpid(), "network": network(), "middleware": middleware, "variables": telling(os.environ)}
