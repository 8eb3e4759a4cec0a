"""Plays the parity cases in bandstand, and prints how far each is from what Gazebo did. See docs/parity.md.

It ends with status 1 if a case is worse than cases.json expects.
"""

import argparse
import math
import os
import sys
import time
from collections import Counter
from pathlib import Path

from gazebo.cases import CASES, Case, Poses, Roots, recorded_poses, with_expectations
from gazebo.peers import NAMES, installed
from gazebo.playback import compare, load, play
from gazebo.recording import record
from gazebo.verdicts import VERDICTS, Outcome
from worlds import SHARED, print_table, shown

import bandstand
from bandstand.support.storage import replacing

FOLDERS = {
    "corpus": "the shared corpus (BANDSTAND_SHARED)",
    "peers": "the Gazebos' own worlds (GAZEBO_PEERS)",
    "models": "a copy of gazebo_models (GAZEBO_MODELS)",
}
SENSED = ("Image", "LaserScan", "PointCloud2", "Imu", "Range", "CameraInfo")


def given_roots() -> Roots:
    """Return the folders that the environment names."""
    named = {"peers": os.environ.get("GAZEBO_PEERS"), "models": os.environ.get("GAZEBO_MODELS")}
    return {"corpus": SHARED / "corpus"} | {root: Path(folder).resolve() for root, folder in named.items() if folder}


def print_parity(cases: list[Case], roots: Roots, engine: str, show: bool) -> dict[str, Outcome]:
    """Print a row for each case and the counts by cause, and return the outcomes by id."""
    outcomes, rows = {}, []
    for case in cases:
        outcome, ours = compare(case, roots, engine)
        outcomes[case.id] = outcome
        print(case.id, outcome.verdict, *outcome.notes, file=sys.stderr)
        if show and outcome.worst:
            print_path(case, ours, *outcome.worst[1:])
        metres, degrees = outcome.largest or (None, None)
        worst = f"`{outcome.worst[2]}` at {outcome.worst[0]} s" if outcome.worst and outcome.verdict != "agree" else ""
        verdict = outcome.verdict
        if verdict != case.expected:
            verdict = f"**{verdict}** (expected: {case.expected})"
        rows.append([case.id, verdict, shown(metres, ".3f"), shown(degrees, ".1f"), worst, case.cause])
    print_table(["Case", "Verdict", "Metres", "Degrees", "Furthest off", "Cause"], rows)
    groups: dict[str, Counter] = {}
    for case in sorted(cases, key=lambda case: case.cause.lower()):
        groups.setdefault(case.cause.partition(":")[0] or "none", Counter())[outcomes[case.id].verdict] += 1
    groups["All"] = sum(groups.values(), Counter())
    rows = [[cause, str(each.total()), *(str(each[verdict]) for verdict in VERDICTS)] for cause, each in groups.items()]
    print_table(["Cause", "Cases", *VERDICTS], rows)
    return outcomes


def print_path(case: Case, ours: Poses, kind: str, name: str) -> None:
    """Print one body's x, y and z, and its roll, pitch and yaw in degrees, in each simulator that has it."""
    sources = {"bandstand": ours, case.id: recorded_poses(case.id), case.twin: recorded_poses(case.twin)}
    sources = {source: poses for source, poses in sources.items() if poses}

    def cell(numbers: list[float] | None) -> str:
        if not numbers:
            return shown(None)
        angles = bandstand.Pose(numbers[:3], numbers[3:]).rpy
        return " ".join([*(f"{each:.3f}" for each in numbers[:3]), *(f"{math.degrees(each):.1f}°" for each in angles)])

    rows = [[at, *(cell(poses.get(at, {}).get(kind, {}).get(name)) for poses in sources.values())] for at in ours]
    print_table([f"`{name}` at", *sources], rows)


def real_time_factor(sim: bandstand.Simulation) -> float:
    """Return simulated seconds per CPU second, over up to 2 s of either."""
    sim.run(0.11)
    began, since = time.process_time(), sim.time
    while sim.time - since < 2 and time.process_time() - began < 2:
        sim.run(0.1)
    return (sim.time - since) / (time.process_time() - began)


def speed_row(case: Case, roots: Roots, engine: str) -> list[str]:
    """Time a case's loading, and its running after its last command, alone and with every sensor subscribed."""
    began = time.process_time()
    try:
        with load(case, roots, engine) as sim:
            loading = time.process_time() - began
            play(case, sim)
            alone = real_time_factor(sim)
            topics = [name for name, info in sim.topics.items() if info.type and info.type.__name__ in SENSED]
            for topic in topics:
                sim.subscribe(topic, lambda _: None)
            figures = [loading, alone, real_time_factor(sim) if topics else None]
    except bandstand.Error as error:
        print(f"{case.id}: {error}", file=sys.stderr)
        figures = [None] * 3
    return [case.id, *map(shown, figures)]


def record_all(cases: list[Case], roots: Roots) -> bool:
    """Record each case anew, and return whether all were."""
    if absent := {case.peer for case in cases}.difference(installed()):
        sys.exit(f"GAZEBO_PEERS does not hold {NAMES[min(absent)]}. Run benchmarks/gazebo/install.")
    errors = []
    for case in cases:
        errors.append(record(case, roots))
        print(f"{case.id}: {errors[-1] or 'recorded'}", flush=True)
    return not any(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="CASE", help="ids, with wildcards")
    parser.add_argument("--cases", type=Path, default=CASES, help="another file of cases")
    parser.add_argument("--engine", default="mujoco")
    parser.add_argument("--show", action="store_true", help="print the path of the body that is furthest off")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--expect", action="store_true", help="expect these verdicts from now on")
    mode.add_argument("--record", action="store_true", help="record the cases in their Gazebos, as root")
    mode.add_argument("--speed", action="store_true", help="print real-time factors, also of unrecorded cases")
    arguments, roots = parser.parse_args(), given_roots()

    cases = Case.matching(arguments.patterns, arguments.cases)
    if not arguments.speed:
        cases = [case for case in cases if (case.record if arguments.record else case.recording.exists())]
    if not cases:
        parser.error(f"no case to run matches {' '.join(arguments.patterns)}")
    wants = Counter(" and ".join(FOLDERS.get(root, root) for root in case.lacks(roots)) for case in cases)
    left_out = "".join(f"\n{count} left out for want of {what}." for what, count in wants.items() if what)
    if not (cases := [case for case in cases if not case.lacks(roots)]):
        sys.exit(f"No case can run.{left_out}")

    if arguments.record:
        passed = record_all(cases, roots)
    elif arguments.speed:
        rows, passed = [speed_row(case, roots, arguments.engine) for case in cases], True
        print_table(["Case", "CPU seconds to load", "Real-time factor", "With every sensor subscribed"], rows)
    else:
        outcomes = print_parity(cases, roots, arguments.engine, arguments.show)
        worse = [case.id for case in cases if outcomes[case.id].is_worse_than(case.expected)]
        print(f"\nWorse than expected: {', '.join(worse) or 'none'}.")
        if arguments.expect:
            verdicts = {id: outcome.verdict for id, outcome in outcomes.items()}
            with replacing(arguments.cases) as scratch:
                scratch.write_text(with_expectations(arguments.cases.read_text("utf-8"), verdicts), "utf-8")
        passed = arguments.expect or not worse
    print(left_out.lstrip() or "No case was left out.")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
