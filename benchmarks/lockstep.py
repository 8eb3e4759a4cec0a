"""Single steps a second from another process, in bandstand and, where `GAZEBO_PEERS` has them, both Gazebos.

bandstand's client sends a command and takes a reading on each step. The Gazebos' clients only step.
"""

import argparse
import re
import subprocess
import sys
import time

from gazebo.peers import NAMES, confined, installed
from gazebo.timing import single_steps
from gazebo.world_files import world_file
from worlds import middle, print_table, shown

import bandstand

WORLD = "rover_nosensors"
PEER_WORLDS = {"gz": WORLD, "classic": "rover_5khz"}
"""Classic's is the same world with an update rate of 5 kHz."""
SECONDS = 4.0
TARGET = 5


def measure_ours() -> dict:
    command = [sys.executable, "-m", "bandstand", "run", str(world_file(WORLD)), "--serve-at", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[1] for line in server.stderr if (found := re.match(r"Serving on (\S+:\d+)", line)))
            with bandstand.connect(address) as sim:
                sim.step(100)
                first, began, position = sim.steps, time.perf_counter(), 0.0
                while (elapsed := time.perf_counter() - began) < SECONDS:
                    speed = {"rover::left_joint.velocity": 2.0 + 1e-3 * position}
                    (position,) = sim.step(1, command=speed, read=["rover::left_joint.position"]).values()
                if position < 2.0 * (sim.steps - first - 100) * sim.step_size:
                    return {"error": "the wheel did not follow its commands"}
                return {"lockstep_per_s": round((sim.steps - first) / elapsed)}
        finally:
            server.terminate()


def measure_peer(peer: str) -> dict:
    return confined(single_steps, peer, PEER_WORLDS[peer], SECONDS, log=f"{peer}-single-steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    results: dict[str, list[dict]] = {name: [] for name in ("bandstand", *installed())}
    for _ in range(rounds):
        for name, each in results.items():
            each.append(measure_ours() if name == "bandstand" else measure_peer(name))
            print(f"{name}: {each[-1]}", file=sys.stderr)
    rates = [middle(results.get(name, []), "lockstep_per_s") for name in ("bandstand", *NAMES)]
    verdict = "–"
    if rates[0] and any(rates[1:]):
        ratio = rates[0] / max(filter(None, rates[1:]))
        verdict = f"{ratio:.3g}× (target {TARGET}, {'met' if ratio >= TARGET else 'missed'})"
    row = [f"`{WORLD}`", *(shown(rate, ",.0f") for rate in rates), verdict]
    print_table(["Single steps a second", "bandstand", *NAMES.values(), "Against the better"], [row])


if __name__ == "__main__":
    main()
