"""Putting the product under strain, for `tests/strain` and `benchmarks/strain.py`. It reads Linux's /proc."""

import ctypes
import gc
import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image

import bandstand
from bandstand import bundled

EXAMPLES = Path(__file__).parents[2] / "examples"
TURNING = {"linear": {"x": 0.2}, "angular": {"z": 0.5}}
PATIENCE = 380

_LIMITED = """import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
from bandstand.__main__ import start; raise SystemExit(start())"""

COMMANDS = {
    "demo": "demo --for 2s -o {out}/demo.png",
    "run": "run bandstand://rover --for 5s --record {out}/run.mcap --record-topic /imu",
    "check": "check bandstand://room",
    "convert": "convert bandstand://room {out}/room.xml",
    "plot": "plot {given}/rest.mcap /imu.linear_acceleration.z -o {out}/plot.png",
    "plot to CSV": "plot {given}/rest.mcap /imu.linear_acceleration.z -o {out}/plot.csv",
    "replay": "replay {given}/rest.mcap -o {out}/replay.html",
    "compare": "compare {given}/rest.mcap {given}/rest.mcap --signal /imu.linear_acceleration.z --plot {out}/gap.png",
    "noise": "noise {given}/rest.mcap /imu -o {out}/imu.sdf --plot {out}/allan.png",
    "map": "map bandstand://room -o {out}/map.yaml -o {out}/map.bt",
    "render": "render bandstand://room -o {out}/room.png --size 320x240",
    "render a GIF": "render bandstand://rover -o {out}/rover.gif --size 160x120 --for 1s",
    "render a video": "render bandstand://rover -o {out}/rover.mp4 --size 320x240 --for 2s",
    "grasp": "grasp --only collide --trials 1 --untracked --workers 1 --out {out}/grasp",
    "test": "test {examples}/scenarios/drive_straight.yaml --workers 1 --record-all --junit {out}/j.xml --out {out}",
    "sweep": "sweep {examples}/scenarios/random_rover.yaml --trials 3 --workers 1 --min-success 0 --out {out}/sweep",
    "calibrate": "calibrate {examples}/calibration/pendulum.yaml --workers 1 --out {out}/fit",
    "dataset": "dataset bandstand://room --count 3 --size 160x120 --workers 1 --out {out}/dataset",
    "matlab": "matlab",
    "launchfile": "launchfile",
}
"""A short job for each command, which writes only in `out`. `spawn` is not here, since it needs a peer."""


def arguments_of(name, given, out):
    return [word.format(given=given, out=out, examples=EXAMPLES) for word in COMMANDS[name].split()]


def prepare(given):
    """Make the files that the commands read."""
    with bandstand.load(bundled.ROVER) as sim:
        bandstand.record(sim, given / "rest.mcap", topics=["/imu"])
        sim.run(12)
    return given


class Usage(NamedTuple):
    megabytes: float
    objects: int
    threads: int
    files: int


def usage():
    """Measure after the C library has handed back its free memory, which would add tens of megabytes of noise."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    threads, files = (len(list(Path("/proc/self", kind).iterdir())) for kind in ("task", "fd"))
    return Usage(pages * os.sysconf("SC_PAGE_SIZE") / 1e6, sys.getallocatedblocks(), threads, files)


def growth(action, count, warm_up):
    """Return what a process gains while it repeats an action, which takes the number of the round."""
    for index in range(warm_up):
        action(index)
    before = usage()
    for index in range(warm_up, warm_up + count):
        action(index)
    return Usage(*(late - early for late, early in zip(usage(), before, strict=True)))


def drive(sim, topics, command="/cmd_vel"):
    """Set a rover circling, and listen to some topics."""
    for topic in topics:
        sim.subscribe(topic, lambda _: None)
    sim.publish(command, TURNING)


def spawn_and_remove(sim, index):
    """A rover with a new name and new topics each time, which drives and uses its lidar and camera."""
    name = f"rover_{index}"
    sim.spawn(bundled.ROVER, name=name, namespace=name, pose=bandstand.Pose.from_xyz_rpy(0, -2, 0))
    sim.publish(f"/{name}/cmd_vel", TURNING)
    sim.step(10)
    sim.read(f"/{name}/scan"), sim.read(f"/{name}/camera/depth_image")
    sim.remove(name)


def load_and_close(folder, index, **options):
    with bandstand.load(bundled.ROVER, seed=index, **options) as sim:
        bandstand.record(sim, folder / "run.mcap", topics=["/imu", "/odom"], force=True)
        sim.publish("/cmd_vel", TURNING)
        sim.step(10)
        sim.read("/scan"), sim.read("/camera/depth_image")


def damage(cache, seed=0):
    """Cut, empty, zero or change by one bit each file of a cache, in turn. Return how many there were."""
    chance, files = random.Random(seed), [path for path in sorted(cache.rglob("*")) if path.is_file()]
    files = [path for path in files if path.stat().st_size]
    for index, path in enumerate(files, seed):
        data = bytearray(path.read_bytes())
        data_with_flip = data.copy()
        data_with_flip[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes([data_with_flip, data[: len(data) // 2], b"", bytes(len(data))][index % 4])
    return len(files)


class Ending(NamedTuple):
    status: int
    said: str
    printed: str
    strays: list
    cpu: float
    """The CPU seconds that it and its children were last seen to have used."""


def run_command(arguments, *, interrupt_at=None, through=(), program=("-m", "bandstand"), **options):
    """Run a command as a terminal does, and interrupt it once it has used some CPU time, whatever the load."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    # Where glfw is installed, MuJoCo's import starts another Python, whose own traceback Ctrl-C would bring out.
    options["env"] = {**options.get("env", os.environ), "MUJOCO_GL": "disable"}
    command = [*through, sys.executable, *program, *map(str, arguments)]
    with (
        subprocess.Popen(command, start_new_session=True, text=True, **options) as process,
        ThreadPoolExecutor() as pool,
    ):
        said, printed = (pool.submit(stream.read if stream else str) for stream in (process.stderr, process.stdout))
        cpu, end = {}, time.monotonic() + PATIENCE
        try:
            while process.poll() is None:
                assert time.monotonic() < end, f"{arguments} did not end"
                cpu |= {pid: _cpu_seconds(pid) or cpu.get(pid, 0) for pid in _family(process.pid)}
                if interrupt_at is not None and sum(cpu.values()) >= interrupt_at:
                    os.killpg(process.pid, signal.SIGINT)
                    interrupt_at = None
                time.sleep(0.02)
        finally:
            process.kill()
        for _ in range(100):  # one that has been killed takes a moment to go
            if not (strays := [pid for pid in cpu if _cpu_seconds(pid) is not None]):
                break
            time.sleep(0.1)
        for pid in strays:
            os.kill(pid, signal.SIGKILL)
        return Ending(process.wait(), said.result(), printed.result(), strays, sum(cpu.values()))


def _family(pid):
    yield pid
    with suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from _family(int(child))


def _cpu_seconds(pid):
    """It is None for a process that has ended."""
    with suppress(OSError, IndexError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        if fields[0] != "Z":
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return None


def with_file_limit(size):
    """Return options for `run_command` under which no file can grow past a size, as on a full disk."""
    # Python would leave its own compiled modules cut short.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return {"program": ("-c", _LIMITED.format(size=size)), "env": environment}


def read_only(*folders):
    """Return options for `run_command` that mount the install and some folders read-only, for that process alone."""
    folders = [Path(bandstand.__file__).parent, Path(sys.prefix), *folders]
    mounts = "".join(f"mount --rbind -o ro {name} {name} && " for name in map(shlex.quote, map(str, folders)))
    return {"through": ("unshare", "-rm", "sh", "-c", f'{mounts}exec "$@"', "sh")}


def faults(ending, out, statuses):
    """List what is wrong with how a command ended, and with the files that it left."""
    found = [f"status {ending.status}"] * (ending.status not in statuses)
    found += [ending.said] * any(word in ending.said for word in ("Traceback", "Exception ignored", "Fatal"))
    return found + [f"process {pid} lives on" for pid in ending.strays] + broken_files(out)


def broken_files(folder):
    found = []
    for path in sorted(folder.rglob("*")):
        try:
            assert not path.name.startswith("."), "a scratch file"
            if path.is_file():
                _open_whole(path)
        except Exception as error:
            found.append(f"{path}: {error!r}")
    return found


def _open_whole(path):
    data = path.read_bytes()
    assert data or path.suffix in (".jsonl", ".txt", ".lock"), "empty"
    if path.suffix in (".png", ".gif", ".pgm"):
        with Image.open(path) as image:
            image.load()
    elif path.suffix == ".mcap":
        assert data.endswith(b"\x89MCAP0\r\n"), "no footer"
    elif path.suffix == ".json":
        json.loads(data)
    elif path.suffix in (".xml", ".sdf", ".html"):
        assert data.rstrip().endswith(b">"), "cut short"
    elif path.suffix in (".csv", ".yaml"):
        assert data.endswith(b"\n"), "cut short"
    elif path.suffix == ".mp4":
        assert b"moov" in data, "no index"


@contextmanager
def new_folder():
    folder = Path(tempfile.mkdtemp(prefix="strain-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
