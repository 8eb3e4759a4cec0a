"""The time of a photograph against that of an ordinary frame, on one core.

    python benchmarks/photographs.py [--pictures FOLDER]

Both are 640×480 with the default settings, from the same few poses of a moving camera. Each figure is a mean CPU time.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from PIL import Image
from worlds import SHARED

import bandstand
from bandstand.render.photo.path_tracer import PathTracer, Photographer
from bandstand.render.pinhole import Pinhole
from bandstand.support.errors import Findings

WAREHOUSE = SHARED / "corpus/aws_small_warehouse"
VIEWS = {
    "The bundled room": ("bandstand://room", (-2.2, -1.6, 1.5, 0, 0.3, 0.6)),
    "The AWS warehouse": (next(WAREHOUSE.rglob("small_warehouse.world"), None), (-3, -7, 1.7, 0, 0.12, 1.0)),
}
CAMERA = Pinhole.from_fov(640, 480, 1.047, near=0.1, far=50)


def seconds(drawer, poses):
    """Return the time for a frame, after one from each pose has filled the caches, and the first picture."""
    picture, *_ = [drawer.render(pose, CAMERA, color=True).color for pose in dict.fromkeys(poses)]
    start = time.process_time()
    for pose in poses:
        drawer.render(pose, CAMERA, color=True)
    return (time.process_time() - start) / len(poses), picture


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pictures", type=Path, help="a folder for each pair of pictures")
    folder = parser.parse_args().pictures
    print("| World | Ordinary, ms | Photograph, s | Ratio |\n|---|---|---|---|")
    for name, (file, place) in VIEWS.items():
        if file is None:
            continue
        with bandstand.load(file, search=[WAREHOUSE] * WAREHOUSE.is_dir()) as sim:
            tracer = PathTracer(sim.runtime.layout, Findings(), threads=1)
        turns = [bandstand.Pose.from_xyz_rpy(yaw=yaw) for yaw in (0, -0.2, 0.2)]
        poses = [bandstand.Pose.from_xyz_rpy(*place) @ turn for turn in turns]
        ordinary, drawn = seconds(tracer, poses * 10)
        photograph, taken = seconds(Photographer(tracer, bandstand.Photo()), poses)
        print(f"| {name} | {1000 * ordinary:.1f} | {photograph:.2f} | {photograph / ordinary:.0f} |")
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.hstack((drawn, taken))).save(folder / f"{name.split()[-1]}.png")


if __name__ == "__main__":
    main()
