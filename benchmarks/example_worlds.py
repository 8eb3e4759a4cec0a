"""Loads the example worlds of both Gazebos, and lists those that are refused or have a plugin that does not run.

GAZEBO_PEERS=FOLDER GAZEBO_MODELS=FOLDER python benchmarks/example_worlds.py [WORD ...]    only names that have a WORD
"""

import argparse
import re
import sys
import warnings
from pathlib import Path

from parity import FOLDERS, given_roots
from worlds import print_table

import bandstand

EXAMPLES = {"gz-sim": ("gz/share/gz/gz-sim", "*.sdf"), "Classic": ("classic/share/gazebo-11", "*.world")}
"""For each Gazebo, the folder that holds its `worlds`, and the pattern of their names."""


def shortfalls(file: Path, search: list[Path]) -> list[str]:
    """Return why a world is refused, or which of its plugins do not run. Fuel's models are left out."""
    try:
        with bandstand.load(file, search=search, skip_missing=True, download=False) as sim:
            found = (re.match(r"(?:plugin )?(.+?) does not run", finding.message) for finding in sim.findings)
            return sorted({match[1].strip("'") for match in found if match})
    except bandstand.Error as error:
        return [f"refused: {error.message}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], metavar="WORD")
    words, roots = parser.parse_args().words, given_roots()
    if absent := [FOLDERS[root] for root in ("peers", "models") if root not in roots]:
        sys.exit(f"It needs {' and '.join(absent)}.")
    warnings.simplefilter("ignore")
    for gazebo, (folder, pattern) in EXAMPLES.items():
        share = roots["peers"] / folder
        search = [share, share / "worlds", share / "models", roots["models"]]
        search = [each for each in search if each.is_dir()]
        files = [file for file in sorted((share / "worlds").glob(pattern)) if any(word in file.name for word in words)]
        rows = [[file.name, ", ".join(lacking)] for file in files if (lacking := shortfalls(file, search))]
        print_table(["World", "What does not run"], rows)
        print(f"{len(rows)} of {len(files)} worlds of {gazebo} are refused, or have a plugin that does not run.")


if __name__ == "__main__":
    main()
