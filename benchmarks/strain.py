"""The product under strain: leaks, Ctrl-C, a full disk, and cold, damaged and read-only caches. It runs on Linux.

With no arguments it measures leaks, in about a minute. Each other part takes several, and `day` a quarter of an hour.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from gazebo.world_files import world_file
from worlds import print_table

import bandstand
from bandstand import bundled

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from helpers import straining
from helpers.straining import arguments_of, faults, growth, new_folder, run_command

MOST_MEGABYTES = 10
"""What a process may gain and still count as flat. Over 1,000 rounds that is 10 kB each, less than any MuJoCo model."""


def _grown(what: str, gain: straining.Usage) -> list[str]:
    figure = f"{gain.megabytes:+.1f} MB, {gain.objects:+} objects, {gain.threads:+} threads, {gain.files:+} files"
    met = gain.megabytes < MOST_MEGABYTES and gain.threads <= 0 and gain.files <= 0
    return [what, f"under {MOST_MEGABYTES} MB, no thread or file", figure, "met" if met else "MISSED"]


def _counted(what: str, tries: int, found: list[str]) -> list[str]:
    for fault in found:
        print(fault, file=sys.stderr)
    return [what, "no fault", f"{len(found)} faults in {tries} runs", "MISSED" if found else "met"]


def leaks(options: argparse.Namespace) -> list[list[str]]:
    with bandstand.load(bundled.ROOM) as sim:
        spawning = growth(partial(straining.spawn_and_remove, sim), 1000, warm_up=20)
    with new_folder() as folder:
        loading = growth(partial(straining.load_and_close, folder), 1000, warm_up=20)
    return [_grown("1,000 spawns and removals", spawning), _grown("1,000 loads and closes", loading)]


def day(options: argparse.Namespace) -> list[list[str]]:
    with bandstand.load(world_file("rover")) as sim:
        straining.drive(sim, ["/rover/scan", "/rover/imu", "/model/rover/odometry"], "/rover/cmd_vel")
        return [_grown("A simulated day of `rover`", growth(lambda _: sim.run(60), 24 * 60, warm_up=1))]


def interrupts(options: argparse.Namespace) -> list[list[str]]:
    """Interrupt each command once in each of several equal parts of its CPU time, after Python's own start."""
    found, chance = [], random.Random(options.seed)
    with new_folder() as given:
        straining.prepare(given)
        for name in options.commands:
            with new_folder() as out:
                whole = run_command(arguments_of(name, given, out), cwd=out).cpu
            for part in range(options.moments):
                moment = 0.05 + whole * (part + chance.random()) / options.moments
                with new_folder() as out:
                    ending = run_command(arguments_of(name, given, out), interrupt_at=moment, cwd=out)
                    # A signal that comes while Python itself ends, after the work, ends it without a word.
                    found += [f"{name} at {moment:.2f} s: {each}" for each in faults(ending, out, (0, 130, -2))]
    return [_counted("Ctrl-C in every command", len(options.commands) * options.moments, found)]


def compiling(options: argparse.Namespace) -> list[list[str]]:
    """Interrupt first runs, which all fill one cache."""
    found, chance = [], random.Random(options.seed)
    with new_folder() as cache, new_folder() as out:
        environment = os.environ | {"BANDSTAND_CACHE": str(cache)}
        for _ in range(options.moments):
            moment = chance.uniform(1, 8)
            ending = run_command(arguments_of("demo", out, out), interrupt_at=moment, env=environment)
            late = [f"went on for {ending.cpu - moment:.0f} s"] * (ending.cpu > moment + 10)
            found += [f"at {moment:.2f} s: {each}" for each in faults(ending, out, (0, 130)) + late]
    return [_counted("Ctrl-C while compiling", options.moments, found)]


def full(options: argparse.Namespace) -> list[list[str]]:
    found, sizes = [], (100, 5000)
    with new_folder() as given:
        straining.prepare(given)
        for name in options.commands:
            for size in sizes:
                with new_folder() as out:
                    ending = run_command(arguments_of(name, given, out), cwd=out, **straining.with_file_limit(size))
                    told = ending.said + ending.printed
                    silent = [f"it says {told!r}"] * (ending.status != 0 and "cannot write" not in told)
                    found += [f"{name}, {size} bytes: {each}" for each in faults(ending, out, (0, 1, 2)) + silent]
    return [_counted("A full disk in every command", len(options.commands) * len(sizes), found)]


def caches(options: argparse.Namespace) -> list[list[str]]:
    """Start several runs on a cold cache, run with it read-only, and damage it. All must end in the same state."""
    command = ["run", "bandstand://rover", "--for", "1s", "--pub", "/cmd_vel", "{linear: {x: 1}}", "--echo", "/scan"]

    def differences(*endings: straining.Ending) -> list[str]:
        wrong = [each for ending in endings for each in faults(ending, out, (0,))]
        return wrong + ["another result" for each in endings if _scans(each) != _scans(usual)]

    with new_folder() as cache, new_folder() as out, ThreadPoolExecutor(options.processes) as pool:
        usual, environment = run_command(command), os.environ | {"BANDSTAND_CACHE": str(cache)}
        cold = list(pool.map(lambda _: run_command(command, env=environment), range(options.processes)))
        rows = [
            _counted(
                f"A cold cache, {sum(each.cpu for each in cold):.0f} s of CPU in all", len(cold), differences(*cold)
            )
        ]
        if shutil.which("unshare") and subprocess.run(["unshare", "-rm", "true"]).returncode == 0:
            locked = run_command(command, env=environment, **straining.read_only(cache, Path.home()))
            found = differences(locked) + [locked.said] * (locked.said != usual.said)
            rows.append(_counted("A read-only install, home and cache", 1, found))
        count = straining.damage(cache, options.seed)
        return [
            *rows,
            _counted(f"All {count} files of the cache damaged", 1, differences(run_command(command, env=environment))),
        ]


def _scans(ending: straining.Ending) -> str:
    return ending.printed.partition("Simulated")[0]


PARTS = {part.__name__: part for part in (leaks, day, interrupts, compiling, full, caches)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--commands", nargs="+", default=list(straining.COMMANDS), choices=straining.COMMANDS)
    parser.add_argument("--moments", type=int, default=6, help="how often each command is interrupted")
    parser.add_argument("--processes", type=int, default=8, help="how many start on a cold cache")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    rows = [row for name in options.parts or ["leaks"] for row in PARTS[name](options)]
    print_table(["Strain", "Target", "Figure", "Verdict"], rows)


if __name__ == "__main__":
    main()
