"""Picks and places a box that a depth camera finds, with each robot's own files and no YAML.

python benchmarks/picking.py so101.urdf "xarm.urdf.xacro dof:=6 add_gripper:=true" --search xarm_ros2

The robot gets only the camera's cloud and the point at which the box is wanted. A trial passes if the box's true pose
shows that it was lifted, and that it ends upright and at rest within 1 cm of that point.
"""

import argparse
import logging
import sys
import time
from dataclasses import dataclass
from itertools import pairwise, product
from math import atan2, cos, degrees, pi, radians, sin
from pathlib import Path

import numpy as np
from PIL import Image

import bandstand
from bandstand import Pose, build
from bandstand.manipulation import Arm, ManipulationError
from bandstand.messages import PointCloud2

NEAR, LEVEL, LIFTED = 0.01, radians(2), 0.02
SECTOR = radians(40)
"""To each side of straight ahead."""
RADII = (0.38, 0.5)
"""As shares of the arm's length."""


@dataclass(frozen=True)
class Cell:
    """A robot on the floor, with a camera across from it."""

    sim: bandstand.Simulation
    arm: Arm
    length: float
    heading: float
    size: tuple[float, float, float]


def spot(radius: float, angle: float, height: float) -> np.ndarray:
    return np.array((radius * cos(angle), radius * sin(angle), height))


def length_of(robot: bandstand.Model, arm: Arm) -> float:
    joints = [robot.joint(name).child.pose.position for name in arm.joints]
    return sum(float(np.linalg.norm(a - b)) for a, b in pairwise([*joints, arm.pose.position]))


def workspace_of(arm: Arm, full_length: float) -> tuple[float, float, dict[str, float]]:
    """Return a length and a direction in which the arm can work, and a posture in which it waits to one side."""

    def above(radius: float, angle: float, height: float) -> dict[str, float]:
        point = spot(radius, angle, height)
        return arm.ik((*point, 0, pi, angle) if len(arm.joints) > 5 else point)

    for length, heading in product(full_length * np.array((1, 0.85, 0.7)), np.arange(4) * pi / 2):
        try:
            above(RADII[1] * length, heading + SECTOR, 0.15 * length)
            return length, heading, above(RADII[0] * length, heading - 2 * SECTOR, 0.3 * length)
        except ManipulationError as error:
            failure = error
    raise failure


def set_up(robot: str, search: list[Path], noise: str) -> Cell:
    file, *words = robot.split()
    sim = bandstand.load(build.world("bench"), search=search)
    model = sim.spawn(file, name="arm", args=dict(w.split(":=") for w in words), fixed=True, controllers="auto")
    arm = Arm(sim, model)
    length, heading, waiting = workspace_of(arm, length_of(model, arm))
    # Many files start with the gripper in the floor, so the arm is put in its posture, and then told to stay.
    for name, position in waiting.items():
        model.joint(name).set_position(position)
    arm.move_to(waiting)
    arm.open()
    width = min(max(0.4 * arm.width, 0.02), 0.055)
    size = (1.4 * width, width, width)
    sim.spawn(build.model("box", build.box(*size, density=600, color="firebrick")), pose=(3, 3, width / 2))
    eye, middle = spot(0.8 * length, heading, 0.35 + 0.3 * length), spot(np.mean(RADII) * length, heading, 0)
    pitch = atan2(eye[2], np.linalg.norm((eye - middle)[:2]))
    view = {"horizontal_fov": 1.3, "image": {"width": 424, "height": 240}, "clip": {"near": 0.1, "far": 5}}
    camera = build.link("link", build.sensor("depth", "depth_camera", topic="depth", camera=view))
    sim.spawn(build.model("camera", camera, static=True), pose=(*eye, 0, pitch, heading + pi))
    if noise:
        sim.sensor("camera::link::depth").set_errors(preset=noise)
    return Cell(sim, arm, length, heading, size)


def trial(cell: Cell, random: np.random.Generator, picture: Path | None) -> float:
    """Return how many metres the box ends from its goal, or raise what went wrong."""
    sim, arm, box, height = cell.sim, cell.arm, cell.sim.model("box"), cell.size[2] / 2
    angles = cell.heading + random.permutation([random.uniform(-SECTOR, -0.1), random.uniform(0.1, SECTOR)])
    start, goal = (spot(random.uniform(*RADII) * cell.length, angle, height) for angle in angles)
    box.set_pose(Pose.from_xyz_rpy(*start, yaw=random.uniform(-pi, pi)))
    sim.run(0.1)

    arm.pick(sim.read(PointCloud2))
    risen = box.pose.xyz[2] - height
    if picture:
        Image.fromarray(bandstand.picture(sim, model="arm", size=(480, 360), azimuth=cell.heading + 0.6)).save(picture)
    arm.place(goal)

    sim.run(0.5)
    miss, tilt = float(np.linalg.norm(box.pose.position - goal)), np.arccos(min(box.pose.rotation[2, 2], 1))
    if risen < LIFTED or miss > NEAR or tilt > LEVEL or np.linalg.norm(box.linear_velocity) > 1e-3:
        raise bandstand.Error(
            f"it rose {1000 * risen:.0f} mm, and ends {1000 * miss:.1f} mm and {degrees(tilt):.0f}° off"
        )
    return miss


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("robots", nargs="+", help="a file, and after spaces any of xacro's arguments as name:=value")
    parser.add_argument("--search", type=Path, action="append", default=[], help="a folder with their packages")
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", default="realsense_d435", help="a depth camera's preset, or '' for none")
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of each robot's first lift")
    options = parser.parse_args()
    logging.getLogger("bandstand").setLevel(logging.ERROR)
    print("| Robot | Joints | Box (mm) | Placed | Worst miss (mm) | CPU for each (s) |\n|---|---|---|---|---|---|")
    failed = False
    for robot in options.robots:
        name, misses = Path(robot.split()[0]).name.partition(".")[0], []
        try:
            cell = set_up(robot, options.search, options.noise)
        except bandstand.Error as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed = True
            continue
        with cell.sim as sim:
            ready, began = sim.snapshot(), time.process_time()
            for number in range(options.trials):
                sim.restore(ready)
                picture = options.pictures / f"{name}.png" if options.pictures and not number else None
                try:
                    misses.append(trial(cell, np.random.default_rng((options.seed, number)), picture))
                except bandstand.Error as error:
                    print(f"{name}, trial {number}: {error}", file=sys.stderr)
                    failed = True
        sides, seconds = "×".join(f"{1000 * side:.0f}" for side in cell.size), time.process_time() - began
        cells = (name, len(cell.arm.joints), sides, f"{len(misses)} of {options.trials}")
        worst = f"{1000 * max(misses):.1f}" if misses else ""
        print("|", " | ".join(map(str, (*cells, worst, f"{seconds / options.trials:.1f}"))), "|", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
