"""How a sweep gains from a second worker, and whether its memory grows with its trials."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from worlds import print_table

ROVER = Path(__file__).parents[1] / "examples/scenarios/random_rover.yaml"
SPEEDUP = 1.8
GROWTH = 1.1
"""What counts as flat."""

BRIEF = """
robots: {file: "bandstand://rover"}
duration: 2ms
randomise: {base_link.mass: [2, 4], "*_wheel.friction": [0.5, 1]}
expect: {stays_within: {distance: 0.1}}
"""
PEAKS = """
import resource, sys
from bandstand.experiments import sweep

sweep(sys.argv[1], sys.argv[2], trials=int(sys.argv[3]), workers=2)
print(*(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
"""


def seconds_of_command(trials: int, workers: int) -> float:
    """Time the whole command, with its start, its checks and its report."""
    with tempfile.TemporaryDirectory() as out:
        words = ["sweep", ROVER, f"--trials={trials}", f"--workers={workers}", f"--out={out}", "--min-success=0"]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "bandstand", *words], check=True, capture_output=True)
        return time.perf_counter() - start


def peak_megabytes(trials: int) -> list[float]:
    """Return the most memory that the parent held, and that either worker did."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "brief.yaml")).write_text(BRIEF)
        command = [sys.executable, "-c", PEAKS, path, Path(folder, "out"), str(trials)]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [int(word) / (1e6 if sys.platform == "darwin" else 1e6 / 1024) for word in printed.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="of random_rover.yaml, or 0 to measure only memory")
    trials = parser.parse_args().trials
    seconds_of_command(1, 1)  # compiles the kernels
    rows = []
    if trials:
        one, two = seconds_of_command(trials, 1), seconds_of_command(trials, 2)
        what, figure = f"{trials} trials of `random_rover.yaml`, one worker and two", f"{one:.1f} s and {two:.1f} s"
        rows.append((what, f"{SPEEDUP}× or more", figure, one / two, one / two >= SPEEDUP))
    for who, few, many in zip(("the parent", "a worker"), peak_megabytes(1000), peak_megabytes(10_000), strict=True):
        what, figure = f"Peak memory of {who}, 1,000 trials and 10,000", f"{few:.0f} MB and {many:.0f} MB"
        rows.append((what, f"under {GROWTH}×", figure, many / few, many / few < GROWTH))
    cells = [[*words, f"{ratio:.2f}× ({'met' if met else 'missed'})"] for *words, ratio, met in rows]
    print_table(["Sweeps", "Target", "Figure", "Ratio"], cells)


if __name__ == "__main__":
    main()
