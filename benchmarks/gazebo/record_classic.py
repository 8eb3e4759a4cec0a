"""Records the poses of models and links in Gazebo Classic, through `clients/classic_stepper.cc`."""

import subprocess
import sys
from collections.abc import Sequence

from .cases import Event, Poses, rounded
from .peers import CLIENTS, classic_environment

_WORDS = {"Any": "key", "GzString": "text"}
"""What the stepper calls the messages that have one `data`."""


def record(world: str, search: Sequence[str], timeline: Sequence[Event]) -> dict:
    """Play the events in a world that `staging` wrote. This is a job for `peers.confined`."""
    stepper = subprocess.Popen(
        [CLIENTS / "classic_stepper", world],
        env=classic_environment(search),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        errors="replace",
    )

    def answer() -> list[list[str]]:
        lines = []
        for line in stepper.stdout:
            if line.endswith("@done\n"):  # Gazebo may have left a colour code before it
                return lines
            if line.startswith("@"):
                lines.append(line[1:].rstrip("\n").split("\t"))
            else:
                sys.stderr.write(line)
        raise RuntimeError("Gazebo ended")

    def ask(*words: object) -> list[list[str]]:
        print(*words, file=stepper.stdin, flush=True)
        return answer()

    step, taken = float(answer()[0][1]), 0
    poses: Poses = {}
    for time, command in timeline:
        if (goal := round(time / step)) > taken:
            ask("step", goal - taken)
            taken = goal
        if command is None:
            sample = poses[str(time)] = {"models": {}, "links": {}}
            for kind, name, numbers in ask("poses"):
                if kind == "heard":
                    sample.setdefault(kind, {}).setdefault(name, []).append({"data": numbers == "1"})
                else:
                    sample.setdefault(kind, {})[name] = rounded(map(float, numbers.split()))
        elif "lockstep" in command:
            ask("lockstep")
        elif "light" in command:
            ask("light", command["light"])
        elif "listen" in command:
            ask("listen", command["listen"])
        elif "service" in command:
            ask("enable", command["service"], int(command["data"]))
        elif command.get("type") in _WORDS:
            ask(_WORDS[command["type"]], command["topic"], command["message"]["data"])
        elif "velocity" in command:
            ask("velocity", command["joint"], command["velocity"], command.get("max_effort", 1000))
        elif "effort" in command:
            ask("effort", command["joint"], command["effort"])
        elif "position" in command["message"]:
            place, turn = command["message"]["position"], command["message"]["orientation"]
            ask("place", command["topic"], *(place[axis] for axis in "xyz"), *(turn[axis] for axis in "wxyz"))
        else:
            twist = command["message"]
            ask(command["type"].lower(), command["topic"], twist["linear"]["x"], twist["angular"]["z"])
    return {"simulator": "Gazebo Classic 11", "step": step, "poses": poses}
