"""How long a world takes to reach its first step, and how that grows with the number of models.

Each measurement is a process of its own, with warm caches. Where `GAZEBO_PEERS` has Gazebo Classic, it opens the AWS
warehouse in turn with bandstand, in a network namespace that has only loopback. That needs root.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from gazebo.peers import confined, installed
from gazebo.timing import classic_first_step
from worlds import SHARED, middle, print_table, shown

WAREHOUSE = SHARED / "corpus/aws_small_warehouse/aws_robomaker_small_warehouse_world"
MOST_GROWTH = 12
MOST_OF_CLASSIC = 0.5

_BOX = "<geometry><box><size>0.3 0.3 0.3</size></box></geometry>"
_LINK = f'<link name="link"><collision name="c">{_BOX}</collision><visual name="v">{_BOX}</visual></link>'
MODELS = {
    "static boxes": (f'<model name="{{name}}"><static>1</static>{{pose}}{_LINK}</model>', 500),
    "loose boxes": (f'<model name="{{name}}">{{pose}}{_LINK}</model>', 200),
    "included rovers": ("<include><uri>{rover}</uri><name>{name}</name>{pose}</include>", 20),
}
"""The text of one model, and how many the smaller world has."""


def generated_world(model: str, count: int) -> str:
    rover = Path(__file__).resolve().parents[1] / "src/bandstand/bundled/rover.sdf"
    poses = (f"<pose>{number % 50} {number // 50} 0.15 0 0 0</pose>" for number in range(count))
    models = "\n".join(model.format(name=f"m{number}", pose=pose, rover=rover) for number, pose in enumerate(poses))
    ground = "<include><uri>model://ground_plane</uri></include>"
    return f'<sdf version="1.9"><world name="many">{ground}{models}</world></sdf>'


def peak_megabytes() -> float:
    if (status := Path("/proc/self/status")).exists():  # on Linux, getrusage starts from the parent's peak
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def first_step(file: str, started: str) -> dict:
    """Time a whole process, from when its parent began it."""
    import bandstand

    bandstand.load(file).step()
    return {"seconds": time.time() - float(started), "cpu": time.process_time()}


def growth(kind: str, count: str) -> dict:
    """Measure what a world adds to a process that has already run one such model, so that start-up hides nothing."""
    import bandstand

    bandstand.load(generated_world(MODELS[kind][0], 1)).step()
    text = generated_world(MODELS[kind][0], int(count))
    seconds, megabytes = time.process_time(), peak_megabytes()
    bandstand.load(text).step()
    return {"seconds": time.process_time() - seconds, "megabytes": peak_megabytes() - megabytes}


JOBS = {job.__name__: job for job in (first_step, growth)}


def in_a_process(job: str, *arguments: object) -> dict:
    command, environment = [sys.executable, __file__, "--job", job, *map(str, arguments)], dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Python's own cache is warm too.
    finished = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    result = json.loads(finished.stdout.splitlines()[-1]) if finished.stdout.strip() else {"error": "no output"}
    print(job, *arguments, result, file=sys.stderr)
    return result


def judged(part: float | None, whole: float | None, most: float) -> str:
    if not (part and whole):
        return shown(None)
    return f"{part / whole:.3g}× (at most {most:g}, {'met' if part / whole <= most else 'missed'})"


def warehouse_rows(rounds: int) -> list[list[str]]:
    file, ours, theirs = WAREHOUSE / "worlds/small_warehouse/small_warehouse.world", [], []
    in_a_process("first_step", file, time.time())  # fills the caches
    for _ in range(rounds):
        ours.append(in_a_process("first_step", file, time.time()))
        if "classic" in installed():
            theirs.append(
                confined(classic_first_step, file, [WAREHOUSE / "models", WAREHOUSE], log="classic-warehouse")
            )
    rows = []
    for key, name in (("seconds", "Seconds"), ("cpu", "CPU seconds")):
        seconds = middle(ours, key), middle(theirs, key)
        rows.append([name, *map(shown, seconds), judged(*seconds, MOST_OF_CLASSIC)])
    return rows


def growth_row(kind: str, rounds: int) -> list[str]:
    counts = MODELS[kind][1], 10 * MODELS[kind][1]
    few, many = zip(*([in_a_process("growth", kind, count) for count in counts] for _ in range(rounds)), strict=True)
    row = [f"{counts[0]:,} and {counts[1]:,} {kind}"]
    for key in ("seconds", "megabytes"):
        less, more = middle(list(few), key), middle(list(many), key)
        row += [f"{shown(less)}, {shown(more)}", judged(more, less, MOST_GROWTH)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--job", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        print(json.dumps(JOBS[arguments.job[0]](*arguments.job[1:])))
        return
    if WAREHOUSE.is_dir():
        print_table(["AWS warehouse", "bandstand", "Classic", "Ratio"], warehouse_rows(arguments.rounds))
    else:
        print(f"The warehouse is not in {SHARED}. Set BANDSTAND_SHARED.", file=sys.stderr)
    rows = [growth_row(kind, arguments.rounds) for kind in MODELS]
    print_table(["Models", "CPU seconds", "Growth", "Added memory, MB", "Growth"], rows)


if __name__ == "__main__":
    main()
