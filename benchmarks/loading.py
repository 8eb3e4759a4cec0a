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
import tempfile
import time
from pathlib import Path

from worlds import PEERS, SHARED, middle, print_table, shown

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


def classic_first_step(file: str) -> dict:
    """Time Classic's server with the peers' own runner."""
    sys.path.insert(0, str(SHARED / "gazebo/runner"))
    from bench import Classic

    class WithModels(Classic):
        def start(self, command: list[str], environment: dict[str, str], tag: str) -> None:
            models = f"{environment['GAZEBO_MODEL_PATH']}:{WAREHOUSE / 'models'}"
            resources = f"{environment['GAZEBO_RESOURCE_PATH']}:{WAREHOUSE}"
            super().start(command, environment | {"GAZEBO_MODEL_PATH": models, "GAZEBO_RESOURCE_PATH": resources}, tag)

    server = WithModels(file, "classic-warehouse")
    try:
        if server.until(0, 90):
            server.step(1)
            if server.until(1, 90):
                return {"seconds": server.marks[-1][1] - server.t0, "cpu": server.marks[-1][2]}
        return {"error": "no step"}
    finally:
        server.close()


JOBS = {job.__name__: job for job in (first_step, growth, classic_first_step)}


def in_a_process(job: str, *arguments: object, isolated: bool = False) -> dict:
    command, environment = [sys.executable, __file__, "--job", job, *map(str, arguments)], dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Python's own cache is warm too.
    with tempfile.TemporaryDirectory() as home:
        if isolated:
            loopback = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'
            command = ["unshare", "--net", "sh", "-c", loopback, "sh", *command]
            environment |= {"HOME": home, "GAZEBO_IP": "127.0.0.1", "IGN_IP": "127.0.0.1"}
            environment |= {"GAZEBO_MASTER_URI": "http://127.0.0.1:11345", "GAZEBO_MODEL_DATABASE_URI": ""}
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
        if (PEERS / "classic_client").exists():
            theirs.append(in_a_process("classic_first_step", file, isolated=True))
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
