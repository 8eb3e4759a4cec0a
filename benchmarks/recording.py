"""What recording costs: CPU time for `rover` with and without it, in turns, and memory over a simulated hour.

Both sides of the first ratio listen to every topic, so that it is the cost of writing them down. The second is
against listening only to the lidar and the IMU, as `worlds.py` does, while all is recorded.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from gazebo.world_files import world_file
from worlds import print_table

import bandstand

ROVER = world_file("rover")
SENSORS = ("/rover/scan", "/rover/imu")


def driving(topics: tuple[str, ...] | None = None) -> bandstand.Simulation:
    sim = bandstand.load(ROVER)
    for topic in topics or [name for name, info in sim.topics.items() if info.publishers]:
        sim.subscribe(topic, lambda _: None)
    sim.publish("/rover/cmd_vel", {"linear": {"x": 0.2}, "angular": {"z": 0.5}})
    return sim


def costs(folder: Path, seconds: float, rounds: int) -> list[list[str]]:
    sims = {name: driving(SENSORS if "sensors" in name else None) for name in ("all", "all+", "sensors", "sensors+")}
    bandstand.record(sims["all+"], folder / "all.mcap")
    bandstand.record(sims["sensors+"], folder / "sensors.mcap", topics=SENSORS)
    times: dict[str, list[float]] = {name: [] for name in sims}
    for _ in range(rounds + 1):
        for name, sim in sims.items():
            began = time.process_time()
            sim.run(seconds)
            times[name].append(time.process_time() - began)
    for sim in sims.values():
        sim.close()

    def row(label: str, recorded: str, plain: str) -> list[str]:
        more = median(a / b - 1 for a, b in zip(times[recorded][1:], times[plain][1:], strict=True))
        return [label, *(f"{seconds / median(times[name]):.0f}×" for name in (plain, recorded)), f"{more:.0%}"]

    return [
        row("Every topic (target: under 50%)", "all+", "all"),
        row("Every topic, against hearing only the lidar and IMU", "all+", "sensors"),
        row("The lidar and IMU", "sensors+", "sensors"),
    ]


def memory(folder: Path, minutes: float) -> list[list[str]]:
    rows, unit = [], 2**20 if sys.platform == "darwin" else 2**10
    with driving() as sim:
        bandstand.record(sim, folder / "long.mcap")
        for share in (1 / 60, 1 / 4, 1 / 2, 1):
            sim.run(share * minutes * 60 - sim.time)
            peak, size = (
                resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
                (folder / "long.mcap").stat().st_size,
            )
            rows.append([f"{sim.time / 60:g}", f"{peak:.1f}", f"{size / 2**20:.0f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--minutes", type=float, default=60, help="simulated, for the memory; 0 leaves that out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.minutes:
            print_table(["Simulated minutes", "Peak memory, MB", "File, MB"], memory(Path(folder), arguments.minutes))
        if arguments.rounds:
            print_table(["`rover`", "Speed", "Recorded", "More time"], costs(Path(folder), 5.0, arguments.rounds))


if __name__ == "__main__":
    main()
