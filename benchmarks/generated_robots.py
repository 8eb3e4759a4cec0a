"""Drives generated wheeled robots on arcs that their friction allows, and prints how many keep to kinematics.

The robots and the statics are in tests/helpers/wheeled_robots.py. It ends with status 1 if one misses on MuJoCo.
"""

import argparse
import itertools
import math
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from helpers.wheeled_robots import LAYOUTS, TOLERANCE, WheeledRobot, able_robots
from worlds import print_table

import bandstand

WORST_SHOWN = 8


def errors(robot: WheeledRobot, engine: str) -> tuple[float, float]:
    """Return a robot's errors of speed and turn rate, which are infinite if its run breaks down."""
    try:
        return robot.errors(engine)
    except bandstand.SimulationError as error:
        print(f"Seed {robot.seed}: {error}", file=sys.stderr)
        return math.inf, math.inf


def report(robots: list[WheeledRobot], engine: str) -> bool:
    """Print the counts by layout and the worst robots, and return whether all keep to their arcs."""
    found = {robot: errors(robot, engine) for robot in robots}
    size = {robot: max(map(abs, each)) for robot, each in found.items()}
    groups = {layout: [size[robot] for robot in robots if robot.layout == layout] for layout in LAYOUTS}
    rows = [
        [name, str(len(sizes)), str(sum(each <= TOLERANCE for each in sizes)), f"{max(sizes):.1%}"]
        for name, sizes in (groups | {"All": list(size.values())}).items()
        if sizes
    ]
    print_table([f"Casters, on `{engine}`", "Robots", f"Within {TOLERANCE:.0%}", "Worst"], rows)
    rows = [
        [str(robot.seed), str(robot), f"{robot.grip_needed():.0%}", *(f"{each:+.1%}" for each in found[robot])]
        for robot in sorted(robots, key=size.get, reverse=True)[:WORST_SHOWN]
    ]
    print_table(["Seed", "Robot", "Grip needed", "Error of speed", "Of turn rate"], rows)
    return max(size.values()) <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="robots on MuJoCo")
    parser.add_argument("--dart", type=int, default=50, help="how many of them also run on DART")
    parser.add_argument("--seed", type=int, default=0, help="the first robot's")
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.dart < 0:
        parser.error("--count must be at least 1, and --dart at least 0")
    robots = list(itertools.islice(able_robots(arguments.seed), arguments.count))
    print(f"Friction allows the arcs of {len(robots)} of the {robots[-1].seed - arguments.seed + 1} robots drawn.")
    passed = report(robots, "mujoco")
    if arguments.dart:
        try:
            report(robots[: arguments.dart], "dart")
        except bandstand.InputError as error:
            print(error, file=sys.stderr)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
