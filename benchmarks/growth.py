"""How the time and memory of a run grow at ten times the robots, boxes, triangles and duration.

Each measurement is a process of its own that has already run a tiny world of the kind, so that start-up hides nothing.
It has one thread, since a helper that waits would count as work. Each figure is the least of three rounds.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from loading import MODELS, generated_world, peak_megabytes
from worlds import print_table, shown

import bandstand

ROVER = bandstand.bundled.ROVER


def drive(sim: bandstand.Simulation, seconds: float, heard: tuple[str, ...] = ("scan", "imu")) -> None:
    for topic in sim.topics:
        if topic.rpartition("/")[2] in heard:
            sim.subscribe(topic, lambda _: None)
        elif topic.endswith("/cmd_vel"):
            sim.publish(topic, {"linear": {"x": 0.1}, "angular": {"z": 1.0}}, rate=10)
    sim.run(seconds)


def robots(count: int, folder: Path) -> None:
    sim = bandstand.load(generated_world(MODELS["included rovers"][0], count))
    drive(sim, 2.0)


def boxes(count: int, folder: Path) -> None:
    """They fall a metre, and settle."""
    bandstand.load(generated_world(MODELS["loose boxes"][0], count).replace(" 0.15 0 0 0<", " 1 0.3 0.2 0<")).run(1.5)


def triangles(count: int, folder: Path) -> None:
    """The rover scans and films a round wall, whose file no cache has seen."""
    mesh = f"<geometry><mesh><uri>{folder / f'{count}.stl'}</uri></mesh></geometry>"
    wall = f'<model name="wall"><static>1</static><link name="link"><visual name="v">{mesh}</visual></link></model>'
    sim = bandstand.load(generated_world(MODELS["included rovers"][0], 1).replace("</world>", f"{wall}</world>"))
    drive(sim, 2.0, ("scan", "image", "image_raw"))


def duration(seconds: int, folder: Path) -> None:
    drive(bandstand.load(ROVER), seconds)


def write_wall(count: int, file: Path) -> None:
    side = round((count / 2) ** 0.5) + 1
    angle, height = np.meshgrid(np.linspace(0, 2 * np.pi, side), np.linspace(0, 2, side))
    radius = 2 + 1e-3 * np.random.default_rng().random(angle.shape)
    grid = np.stack((radius * np.cos(angle), radius * np.sin(angle), height), axis=-1)
    halves = ((grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:]), (grid[:-1, :-1], grid[1:, 1:], grid[:-1, 1:]))
    corners = np.concatenate([np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves])
    records = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = corners
    file.write_bytes(bytes(80) + len(records).to_bytes(4, "little") + records.tobytes())


JOBS = {robots: (10, "robots"), boxes: (100, "boxes"), triangles: (100_000, "triangles"), duration: (60, "seconds")}
_WARM_UP = {robots: 1, boxes: 40, triangles: 1000, duration: 1}


def measure(name: str, size: str, folder: str) -> dict:
    job = next(job for job in JOBS if job.__name__ == name)
    job(_WARM_UP[job], Path(folder))
    seconds, megabytes = time.process_time(), peak_megabytes()
    job(int(size), Path(folder))
    return {"seconds": time.process_time() - seconds, "megabytes": peak_megabytes() - megabytes}


def in_a_process(job: Callable, size: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        for count in (_WARM_UP[job], size) if job is triangles else ():
            write_wall(count, Path(folder, f"{count}.stl"))
        command = [sys.executable, __file__, job.__name__, str(size), folder]
        return json.loads(subprocess.check_output(command, env=os.environ | {"BANDSTAND_THREADS": "1"}))


def main() -> None:
    rows = []
    for job, (size, what) in JOBS.items():
        sizes = list(zip(*([in_a_process(job, each) for each in (size, 10 * size)] for _ in range(3)), strict=True))
        times, memory = ([min(run[key] for run in runs) for runs in sizes] for key in ("seconds", "megabytes"))
        cells = (", ".join(map(shown, times)), f"{times[1] / times[0]:.3g}×", f"{memory[0]:.0f}, {memory[1]:.0f}")
        rows.append([f"{size:,} and {10 * size:,} {what}", *cells])
    print_table(["Load and run", "CPU seconds", "Growth", "Added memory, MB"], rows)


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]))) if sys.argv[1:] else main()
