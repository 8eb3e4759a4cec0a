"""The benchmark worlds in bandstand and, where `GAZEBO_PEERS` has them, in both Gazebos beside it.

Every sensor is subscribed and every rover drives. The three take turns within each round, so that a change in the
machine's load meets them all, and each figure is the median of the rounds.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from gazebo.peers import NAMES, confined, installed
from gazebo.timing import real_time_factor
from gazebo.world_files import world_file

SHARED = Path(os.environ.get("BANDSTAND_SHARED") or Path(__file__).resolve().parents[2] / "shared")


@dataclass(frozen=True)
class Case:
    seconds: dict[str, float]
    """Simulated by each, enough for a few seconds of wall time. `pile` changes as it settles, so all get the same."""
    targets: dict[str, float]


CASES = {
    "rover": Case({"bandstand": 120, "gz": 10, "classic": 40}, {"gz": 20, "classic": 4}),
    "arm": Case({"bandstand": 200, "gz": 20, "classic": 40}, {"gz": 15, "classic": 8}),
    "fleet": Case({"bandstand": 15, "gz": 3, "classic": 6}, {"gz": 10, "classic": 2.5}),
    "pile": Case({"bandstand": 1.5, "gz": 1.5, "classic": 1.5}, {"gz": 15, "classic": 1}),
    "cameras": Case({"bandstand": 30, "gz": 4, "classic": 8}, {"gz": 15, "classic": 6}),
}


def measure(simulator: str, world: str, seconds: float) -> dict:
    if simulator == "bandstand":
        command = [sys.executable, Path(__file__).with_name("one_world.py"), world_file(world), seconds, time.time()]
        output = subprocess.run([str(part) for part in command], stdout=subprocess.PIPE, text=True, check=False).stdout
        result = json.loads(output.splitlines()[-1]) if output.strip() else {"error": "no output"}
    else:
        result = confined(real_time_factor, simulator, world, seconds, log=f"{simulator}-{world}")
    print(f"{simulator} {world}: {result}", file=sys.stderr)
    return result


def middle(results: list[dict], key: str) -> float | None:
    values = [result[key] for result in results if result.get(key) is not None and "error" not in result]
    return median(values) if values else None


def shown(value: float | None, form: str = ".3g") -> str:
    return "–" if value is None else format(value, form)


def speed_row(world: str, results: dict[str, list[dict]]) -> list[str]:
    ours = middle(results["bandstand"], "rtf_wall")
    row = [f"`{world}`", shown(ours), shown(middle(results["bandstand"], "delivered"), ".0%")]
    for peer, target in CASES[world].targets.items():
        theirs = middle(results.get(peer, []), "rtf_wall")
        ratio = ours / theirs if ours and theirs else None
        verdict = "" if ratio is None else ", met" if ratio >= target else ", missed"
        row += [shown(theirs), f"{shown(ratio)}× (target {target:g}{verdict})"]
    return row


def print_table(columns: list[str], rows: list[list[str]]) -> None:
    print("", *("| " + " | ".join(row) + " |" for row in (columns, ["---"] * len(columns), *rows)), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    peers = installed()
    if not peers:
        print(
            "GAZEBO_PEERS names no folder that benchmarks/gazebo/install has filled, so bandstand runs alone.",
            file=sys.stderr,
        )
    results: dict[str, dict[str, list[dict]]] = {}
    for world in arguments.worlds or CASES:
        measure("bandstand", world, 0.3)  # fills the caches
        results[world] = {simulator: [] for simulator in ("bandstand", *peers)}
        for _ in range(arguments.rounds):
            for simulator, rounds in results[world].items():
                rounds.append(measure(simulator, world, CASES[world].seconds[simulator]))
    columns = ["World", "bandstand", "Samples delivered", "gz-sim", "Against gz-sim", "Classic", "Against Classic"]
    print_table(columns, [speed_row(world, each) for world, each in results.items()])
    keys = ("first_step_wall", "sensors_up_wall", "rss_mb")
    start_up = results.get("rover", {}).items()
    rows = [[NAMES.get(name, name), *(shown(middle(rounds, key)) for key in keys)] for name, rounds in start_up]
    if rows:
        print_table(["`rover`", "Seconds to the first step", "To the first scan", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
