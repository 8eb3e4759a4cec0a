"""Compares the cameras' pictures with each Gazebo's, on software GL. See docs/rendering.md.

    python benchmarks/pictures.py FOLDER [NAME...] [--record]

A Gazebo's picture is taken only if FOLDER lacks it, and each pair is saved there side by side. With `--record`, those
of our own stages replace the ones that the tests hold. It needs GAZEBO_PEERS, and for some worlds GAZEBO_MODELS, or a
clone of husarion/husarion_office_gz in HUSARION_OFFICE. It ends with status 1 if the mean of the views misses a bound,
or if fewer than three in four of them meet both.

The last two columns have no shadows in Classic's worlds, as Classic draws none on software GL.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from gazebo.cases import Roots
from gazebo.likeness import color_error, our_pictures, similarity
from gazebo.peers import NAMES, confined
from gazebo.record_pictures import pictures
from gazebo.views import REAL, SEEN, STAGES, WALK, Set, folders, staged, tripods
from parity import given_roots
from PIL import Image
from worlds import print_table

MOST_ERROR, LEAST_SIMILARITY, LEAST_SHARE = 10, 0.85, 0.75


def roots() -> Roots:
    office = os.environ.get("HUSARION_OFFICE")
    return {**given_roots(), **({"office": Path(office).resolve()} if office else {})}


def gazebos_pictures(name: str, views: Set, folder: Path) -> dict[str, np.ndarray]:
    """Return a Gazebo's picture of each view, from a folder if they are there already."""
    files = {view: folder / f"{name}-{view}.png" for view in views.views}
    if not all(file.exists() for file in files.values()):
        with tempfile.TemporaryDirectory() as scratch:
            world = staged(views, roots(), Path(scratch), tripods(views))
            job = views.peer, world, folders(views, roots()), list(files), scratch
            if error := confined(pictures, *job, log=f"pictures-{name}", limit=900).get("error"):
                sys.exit(f"{name}: {error}")
            for view, file in files.items():
                Image.frombytes("RGB", views.size, Path(scratch, f"{view}.rgb").read_bytes()).save(file, optimize=True)
    return {view: np.asarray(Image.open(file)) for view, file in files.items()}


def shown(figures: list[float]) -> list[str]:
    return [format(figure, form) for figure, form in zip(figures, (".1f", ".3f") * 2, strict=True)]


def is_alike(error: float, ssim: float) -> bool:
    return error < MOST_ERROR and ssim > LEAST_SIMILARITY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "names", nargs="*", help=f"of {', '.join([*REAL, *STAGES])} and walk; by default the real worlds"
    )
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows, figures = [], []
    for name in arguments.names or REAL:
        views = (REAL | STAGES | {"walk": WALK})[name]
        if not folders(views, roots()):
            print(f"{name} is left out, for want of {views.world}.", file=sys.stderr)
            continue
        theirs, ours = gazebos_pictures(name, views, arguments.folder), our_pictures(views, roots())
        alike = ours if views.peer == "gz" else our_pictures(views, roots(), shadows=False)
        for view, picture in theirs.items():
            Image.fromarray(np.hstack((picture, ours[view]))).save(arguments.folder / f"{name}-{view}-pair.png")
            if arguments.record and name in STAGES:
                Image.fromarray(picture).save(SEEN / f"{name}-{view}.png", optimize=True)
            figures.append(
                [measure(each[view], picture) for each in (ours, alike) for measure in (color_error, similarity)]
            )
            rows.append([f"{name}, {view}", NAMES[views.peer], *shown(figures[-1])])
    if not figures:
        return 1
    error, ssim, *_ = means = np.mean(figures, axis=0)
    heading = ["View", "Against", "Colour error", "SSIM", "Error with its shadows", "SSIM with its shadows"]
    print_table(heading, [*rows, ["Mean", "", *shown(means)]])
    met = sum(is_alike(*each[:2]) for each in figures)
    print(f"{met} of {len(figures)} views meet both bounds.")
    return int(not is_alike(error, ssim) or met < LEAST_SHARE * len(figures))


if __name__ == "__main__":
    sys.exit(main())
