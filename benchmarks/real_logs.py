"""Prints the tables of docs/calibration.md: errors on held-out real runs, and how often intervals cover the truth.

It fails if a target is missed. Without the shared folder of real files, only the second table is printed.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import numpy as np
from helpers.swinging import TRUTH, Lab
from scipy.stats import binom
from worlds import SHARED, print_table

from bandstand.reality import Calibration, calibrate

EXAMPLES, REAL = Path(__file__).resolve().parents[1] / "examples" / "calibration", SHARED / "real"
CUBE_SIDE = 0.1048
NOISE = 0.003
"""Of the synthetic angles, in radians. Each log is 5 s at 100 Hz."""

DATA = {
    "double_pendulum": ("Double pendulum, runs 12 and 13, RMS (rad)", 0.050),
    "diff_drive": ("Differential drive, the 159 s free path, RMS (m)", 0.035),
    "cube_toss": ("Cube, tosses 330 to 549, mean (% of the side)", 14.5),
}
SYNTHETIC = {
    "White noise, with no initial state given": ({}, {}),
    "Windows that start from noisy columns": ({}, {"window": 1, "initial": {"pivot.velocity": "speed"}}),
    "Noise that is correlated in time": ({"memory": 0.8}, {}),
}


def calibrated(name: str, folder: Path) -> Calibration:
    """Run an example as it stands, but for where the shared folder is."""
    for each in EXAMPLES.iterdir():
        if each.is_file():
            (folder / each.name).write_bytes(
                each.read_bytes().replace(b"../../../shared/real", REAL.as_posix().encode())
            )
    return calibrate(folder / f"{name}.yaml", report=False, progress=True)


def real_row(name: str, folder: Path) -> tuple[list[str], bool]:
    (label, target), began = DATA[name], time.perf_counter()
    gap = calibrated(name, folder).validation
    before, after = gap.before, gap.after
    if name == "cube_toss":
        change = gap.outputs["cube.position"]
        before, after = (100 * each.mean / CUBE_SIDE for each in (change.before, change.after))
    return [
        label,
        f"{before:.3g}",
        f"{after:.3g}",
        f"{target:g}",
        f"{time.perf_counter() - began:.0f}",
    ], after <= target


def synthetic_row(label: str, count: int, folder: Path) -> tuple[list[str], bool]:
    noise, keys = SYNTHETIC[label]
    covered, errors = [], []
    for seed in range(count):
        lab = Lab(folder)
        lab.log("run_00.csv", seed=seed, noise=NOISE, **noise)
        found = calibrate(lab.config(validate=[], **keys), report=False, workers=1)
        covered += [each.low <= TRUTH[name] <= each.high for name, each in found.parameters.items()]
        errors += [abs(each.value / TRUTH[name] - 1) for name, each in found.parameters.items()]
    # Intervals that truly cover 95% fall below this once in 200 times.
    enough = sum(covered) >= binom.ppf(0.005, len(covered), 0.95)
    return [
        label,
        f"{sum(covered)} of {len(covered)}",
        f"{np.mean(covered):.1%}",
        f"{max(errors):.2%}",
    ], enough and max(errors) <= 0.02


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=[*DATA, "synthetic"], metavar="NAME", help=f"of {', '.join(DATA)}, synthetic"
    )
    parser.add_argument("--logs", type=int, default=50, help="how many synthetic logs of each kind")
    arguments = parser.parse_args()
    real, synthetic = [], []
    with tempfile.TemporaryDirectory() as folder:
        if REAL.is_dir():
            real = [real_row(name, Path(folder)) for name in DATA if name in arguments.names]
        else:
            print("Skipped the real logs: they need the shared folder. Set BANDSTAND_SHARED.", file=sys.stderr)
        if real:
            print_table(["Held-out runs", "Before", "After", "Target", "Seconds"], [row for row, _ in real])
        if "synthetic" in arguments.names:
            synthetic = [synthetic_row(label, arguments.logs, Path(folder)) for label in SYNTHETIC]
            print_table(["Synthetic logs", "Covered", "Share", "Largest error"], [row for row, _ in synthetic])
    if missed := [row[0] for row, met in (*real, *synthetic) if not met]:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
