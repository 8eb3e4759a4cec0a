"""Prints how each real file in the shared corpus fares: whether it loads, agrees with libsdformat, and runs.

It ends with the plugins that do not run.

python benchmarks/corpus.py [--no-run] [--findings] [WORD ...]      only the entries whose id has a WORD
"""

import argparse
import json
import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import dist, hypot, inf, isclose
from pathlib import Path

import bandstand
from bandstand.formats.markup import parse, read_text
from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.geometry.inertia import combine
from bandstand.geometry.pose import Pose, rotate
from bandstand.loading.matching import fate
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.world import World
from bandstand.support.errors import NOWHERE, Error, Findings

TOLERANCE = 1e-5
SECONDS = 2.0


@dataclass
class Outcome:
    error: str = ""
    compared: int = 0
    differences: list[str] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    seconds: float = 0.0
    plugins: list[tuple[str, str]] = field(default_factory=list)
    """What becomes of each, and its file name."""


def folder() -> Path:
    return Path(os.environ.get("BANDSTAND_SHARED") or Path(__file__).parents[2] / "shared") / "corpus"


def entries() -> list[dict]:
    manifest = folder() / "manifest.json"
    return json.loads(manifest.read_text()) if manifest.is_file() else []


def options(entry: dict) -> dict:
    return {
        "search": [folder() / each for each in entry["search"]],
        "args": entry["args"],
        "skip_missing": "missing" in entry or "remote" in entry,
    }


def examine(entry: dict) -> Outcome:
    """Read an entry, and hold it against libsdformat's reading."""
    outcome, start = Outcome(), time.process_time()
    try:
        description = read(folder() / entry["path"], outcome.findings, ReaderOptions.from_keywords(**options(entry)))
    except Error as error:
        outcome.error = str(error)
        return outcome
    outcome.seconds = time.process_time() - start
    layout = Layout(description if isinstance(description, World) else World(name="", models=(description,)))
    outcome.plugins = list(plugin_fates(layout))
    expected = json.loads((folder() / "expected" / f"{entry['id']}.json").read_text())
    repaired = {(finding.file, finding.line) for finding in outcome.findings if finding.kind == "repaired"}
    saved = saved_models(folder() / entry["path"])
    for reading, merged in ((expected, True), (expected.get("fixed_joints_preserved"), False)):
        for what, agrees in comparisons(layout, reading, repaired, saved, merged=merged) if reading else ():
            outcome.compared += 1
            outcome.differences += [] if agrees else [what]
    return outcome


def run(entry: dict) -> str:
    """Simulate an entry, and return what stopped it, if anything did."""
    try:
        with bandstand.load(folder() / entry["path"], **options(entry)) as simulation:
            simulation.run(SECONDS)
    except Error as error:
        return str(error)
    return ""


def plugin_fates(layout: Layout) -> Iterator[tuple[str, str]]:
    holders = [
        (layout.world, False, ""),
        *((each.model, True, "") for each in layout.models.values()),
        *((each.sensor, bool(each.model), each.sensor.type) for each in layout.sensors.values()),
        *((visual, True, "") for each in layout.links for visual in each.link.visuals),
        *((actor, True, "") for actor in layout.world.actors),
    ]
    for holder, in_model, sensor_type in holders:
        for request in holder.plugins:
            yield fate(request, in_model=in_model, sensor_type=sensor_type), request.filename


def print_plugins(users: dict[tuple[str, str], list[str]]) -> None:
    """`users` has an entry's id for each ``<plugin>`` element, by its fate and file name."""
    counts = Counter(outcome for (outcome, _), names in users.items() for _ in names)
    print(
        f"Of {counts.total()} <plugin> elements, {counts['runs']} run and {counts['does not run']} do not. "
        f"The other {counts['not needed']} only switch on what is always on here."
    )
    for (outcome, filename), names in sorted(users.items()):
        if outcome == "does not run":
            print(f"    {filename} does not run, in {', '.join(dict.fromkeys(names))}")


def saved_models(path: Path) -> set[str]:
    """Return the models that a file's <state> places, which libsdformat does not apply."""
    states = [each for each in parse(read_text(path, "", NOWHERE), "").walk() if each.tag == "state"]
    return {model.attribute("name") for state in states for model in state.all("model")}


def comparisons(
    layout: Layout, expected: dict, repaired: set, saved: set[str], *, merged: bool
) -> Iterator[tuple[str, bool]]:
    """Yield each thing that libsdformat reports, and whether it is the same here.

    `merged` says that libsdformat has made one link of those on fixed URDF joints.
    """

    def placed(pose: Pose, other: dict) -> bool:
        turn = min(dist(pose.wxyz, [sign * part for part in other["quat"]]) for sign in (1, -1))
        return other["name"].split("::")[0] in saved or max(dist(pose.xyz, other["xyz"]), turn) < TOLERANCE

    members = merged_links(layout, {link["name"] for link in expected["links"]} if merged else set(layout.link_index))
    for other in expected["links"]:
        name = other["name"]
        yield f"link {name}", name in layout.link_index
        if name not in layout.link_index:
            continue
        link, parts = layout.links[layout.link_index[name]], members[name]
        yield f"pose of {name}", placed(link.pose, other)
        yield f"static {name}", link.static == other["static"]
        if not any(part.link.source in repaired for part in parts):
            whole = combine(part.link.inertial.transformed(link.pose.inverse() @ part.pose) for part in parts)
            yield f"mass of {name}", isclose(whole.mass, other["mass"], rel_tol=TOLERANCE, abs_tol=TOLERANCE)
            inertia = (*whole.moments, *whole.products)
            yield f"inertia of {name}", dist(inertia, other["inertia_link_axes"]) < TOLERANCE * max(hypot(*inertia), 1)
    joint_poses = {}
    for each in layout.joints:
        joint_poses[each.name] = (
            each.joint.pose if each.child == WORLD_INDEX else layout.links[each.child].pose @ each.joint.pose
        )
    for other in expected["joints"]:
        name = other["name"]
        if name not in joint_poses and name.removesuffix("_joint") in layout.link_index:
            name = name.removesuffix("_joint")  # libsdformat renames a joint that has the name of a link.
        yield f"joint {name}", name in joint_poses
        if name not in joint_poses:
            continue
        yield f"pose of {name}", placed(joint_poses[name], other)
        joint = layout.joints[layout.joint_index[name]].joint
        if other["axis"] and joint.axes and name.split("::")[0] not in saved:
            axis = joint.axes[0]
            yield f"axis of {name}", dist(rotate(joint_poses[name].wxyz, axis.direction), other["axis"]) < TOLERANCE
            for key, unbounded in (("lower", -inf), ("upper", inf)):
                limit = (
                    unbounded if other["limits"][key] is None or joint.type == "continuous" else other["limits"][key]
                )
                yield f"{key} limit of {name}", isclose(getattr(axis, key), limit, abs_tol=TOLERANCE)
    sensors = [(sensor.name, link.pose @ sensor.pose) for link in layout.links for sensor in link.link.sensors]
    sensors += [
        (sensor.name, joint_poses[each.name] @ sensor.pose) for each in layout.joints for sensor in each.joint.sensors
    ]
    for other in expected["sensors"]:
        alike = [pose for name, pose in sensors if other["name"].endswith(f"::{name}")]
        yield f"pose of {other['name']}", any(placed(pose, other) for pose in alike)


def merged_links(layout: Layout, kept: set[str]) -> dict[str, list]:
    """Return, for each link that libsdformat keeps, that link and those that it merges into it."""
    above = {each.child: each.parent for each in layout.joints if each.joint.type == "fixed"}
    members: dict[str, list] = {name: [] for name in kept}
    for index, link in enumerate(layout.links):
        while index != WORLD_INDEX and layout.links[index].name not in kept:
            index = above.get(index, WORLD_INDEX)
        if index != WORLD_INDEX:
            members[layout.links[index].name].append(link)
    return members


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="take only the entries whose id has one of these")
    parser.add_argument("--no-run", action="store_true", help="read and compare, but do not simulate")
    parser.add_argument("--findings", action="store_true", help="print the findings of reading each entry")
    arguments = parser.parse_args()
    chosen = [entry for entry in entries() if any(word in entry["id"] for word in arguments.words or [""])]
    if not chosen:
        parser.error(f"no such entries in {folder()}. Set BANDSTAND_SHARED to the shared folder.")
    totals: Counter[str] = Counter()
    users: dict[tuple[str, str], list[str]] = defaultdict(list)
    print(f"{'entry':58} {'loads':>5} {'ms':>5} {'findings':>8} {'agrees':>11} {'plugins':>7} {'runs':>4}")
    for entry in chosen:
        outcome = examine(entry)
        stopped = "" if arguments.no_run or outcome.error else run(entry)
        loads, runs = not outcome.error, not (arguments.no_run or outcome.error or stopped)
        totals.update(load=loads, agree=loads and not outcome.differences, run=runs)
        for plugin in outcome.plugins:
            users[plugin].append(entry["id"])
        fates = Counter(each for each, _ in outcome.plugins)
        working = f"{fates['runs']}/{fates['runs'] + fates['does not run']}"
        agreement = f"{outcome.compared - len(outcome.differences)}/{outcome.compared}"
        row = f"{entry['id']:58} {'yes' if loads else 'NO':>5} {outcome.seconds * 1000:5.0f} {len(outcome.findings):8}"
        print(
            f"{row} {agreement:>11} {working:>7} {'-' if arguments.no_run else 'yes' if runs else 'NO':>4}", flush=True
        )
        details = [outcome.error, stopped, *(f"differs: {what}" for what in outcome.differences[:5])]
        for line in filter(None, [*details, *(outcome.findings if arguments.findings else ())]):
            print(f"    {line}")
    ran = "" if arguments.no_run else f", {totals['run']} run for {SECONDS:g} s"
    print(f"\nOf {len(chosen)} entries, {totals['load']} load, {totals['agree']} agree with libsdformat{ran}.")
    print_plugins(users)
    return int(totals["agree"] < len(chosen) or not (arguments.no_run or totals["run"] == len(chosen)))


if __name__ == "__main__":
    sys.exit(main())
