"""Times inverse kinematics and planning beside bare mink and OMPL, and checks every path again densely.

    python benchmarks/planning.py [--paths 200]

The bundled arm stands among a wall, a post and a shelf. All get the same queries. A plan's direct way is always
blocked, and our time includes rounding and timing the path, which bare OMPL's does not. The second check shares
only the shapes with the planner's: it is MuJoCo's own kinematics and contacts, on what a controller would follow.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median
from time import process_time

import mujoco
import numpy as np

import bandstand
from bandstand import Pose, build, bundled
from bandstand.manipulation import Arm, Trajectory
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings

IK_TARGET, PLAN_TARGET, RATIO_TARGET = 5.0, 100.0, 2.0
COMPARED = 50
STEP = 0.001
"""The most that any joint turns between two samples of the second check, in radians."""


class Cell:
    def __init__(self) -> None:
        obstacles = [
            build.model("wall", build.box(0.7, 0.03, 0.7), pose=(0.8, -0.2, 0.35), static=True),
            build.model("post", build.cylinder(0.03, 1.6), pose=(-0.2, 0.7, 0.8), static=True),
            build.model("shelf", build.box(0.5, 1.0, 0.02), pose=(-0.8, -0.2, 0.7), static=True),
        ]
        self.sim = bandstand.load(build.world("cell", obstacles))
        robot = self.sim.spawn(build.attach(bundled.ARM, bundled.GRIPPER), name="arm", self_collide=True)
        self.arm = Arm(self.sim, robot, tool="tool0")
        self.joints, self.tool = robot.joint_group(self.arm.joints), robot.link("tool0")
        self.home = self.arm.positions
        spec = MujocoTranslation(Layout(self.sim.runtime.layout.world), Findings()).spec
        spec.option.enableflags = 0
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.places = [self.model.joint(name).qposadr[0] for name in self.joints.names]
        for name in ("finger_joint", "right_finger_joint"):
            self.data.joint(f"arm::{name}").qpos = robot.joint(name).position

    def collides(self, positions: np.ndarray) -> bool:
        self.data.qpos[self.places] = positions
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return self.data.ncon > 0

    def postures(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            if not self.collides(positions := random.uniform(-np.pi, np.pi, 6)):
                yield positions

    def blocked_queries(self, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return starts and goals with the upper arm above the floor, which otherwise parts the joints' space."""
        postures = (each for each in self.postures(np.random.default_rng(0)) if each[1] < 0 and abs(each[2]) < 2.6)
        pairs = zip(postures, postures, strict=False)
        blocked = (pair for pair in pairs if any(map(self.collides, np.linspace(*pair, 50))))
        return [next(blocked) for _ in range(count)]

    def plan(self, start: np.ndarray, goal: np.ndarray) -> Trajectory:
        self.joints.set_positions(start)
        return self.arm.plan(dict(zip(self.arm.joints, goal, strict=True)))

    def samples(self, path: Trajectory) -> np.ndarray:
        count = int(np.abs(path.velocities).max() * path.duration / STEP) + 2
        return path.at(np.linspace(0, path.duration, count))


def bare_mink(cell: Cell) -> Callable[[Pose], bool]:
    import mink

    configuration = mink.Configuration(cell.model)
    task = mink.FrameTask("arm::tool0", "body", position_cost=1.0, orientation_cost=0.4, lm_damping=0.5)
    limits, random = [mink.ConfigurationLimit(cell.model)], np.random.default_rng(0)

    def solve(pose: Pose) -> bool:
        task.set_target(mink.SE3(np.array((*pose.wxyz, *pose.xyz))))
        positions = cell.data.qpos.copy()
        for attempt in range(20):
            positions[cell.places] = random.uniform(-np.pi, np.pi, 6) if attempt else cell.home
            configuration.update(positions)
            for _ in range(40):
                velocity = mink.solve_ik(configuration, [task], 1.0, "daqp", damping=1e-6, limits=limits)
                configuration.integrate_inplace(velocity, 1.0)
                error = task.compute_error(configuration)
                if np.linalg.norm(error[:3]) < 1e-4 and np.linalg.norm(error[3:]) < 1e-3:
                    return True
        return False

    return solve


def bare_ompl(cell: Cell, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """Return the corners of RRT-Connect's shortened path, at a fifth of OMPL's default spacing of checks."""
    from ompl import base, geometric, util

    util.setLogLevel(util.LOG_NONE)
    space, bounds = base.RealVectorStateSpace(6), base.RealVectorBounds(6)
    bounds.low, bounds.high = (each.tolist() for each in cell.joints.limits)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(lambda state: not cell.collides(state[0:6]))
    information = setup.getSpaceInformation()
    information.setStateValidityCheckingResolution(0.002)
    first, last = space.allocState(), space.allocState()
    first[0:6], last[0:6] = start.tolist(), goal.tolist()
    setup.setStartAndGoalStates(first, last)
    setup.setPlanner(geometric.RRTConnect(information))
    setup.solve(5.0)
    path, simplifier = setup.getSolutionPath(), geometric.PathSimplifier(information)
    for shorten in (simplifier.reduceVertices, simplifier.partialShortcutPath, simplifier.reduceVertices):
        shorten(path, 15, 5, 1.0)
    return np.array([path.getState(index)[0:6] for index in range(path.getStateCount())])


def timed(work: Callable, queries: list) -> tuple[list[float], list]:
    """Return the milliseconds of processor time for each query, and the answers. A failure is None."""
    times, answers = [], []
    for query in [queries[0], *queries]:
        began = process_time()
        try:
            answers.append(work(*query))
        except bandstand.Error:
            answers.append(None)
        times.append(1000 * (process_time() - began))
    return times[1:], answers[1:]


def row(name: str, target: float, ours: list[float], theirs: list[float], peer: str) -> None:
    own, other = median(ours), median(theirs)
    ratio = f"{own / other:.2f} (at most {RATIO_TARGET:g})"
    print(f"| {name} | {target:g} ms | {own:.1f} ms | {peer} {other:.1f} ms | {ratio} |")


def main(count: int) -> int:
    cell = Cell()
    postures = cell.postures(np.random.default_rng(1))
    poses = [(cell.joints.forward_kinematics(cell.tool, next(postures)),) for _ in range(200)]
    ik_times, solutions = timed(cell.arm.ik, poses)
    mink_times, reached = timed(bare_mink(cell), poses)
    queries = cell.blocked_queries(count)
    plan_times, paths = timed(cell.plan, queries)
    ompl_times, corners = timed(lambda *query: bare_ompl(cell, *query), queries[:COMPARED])

    print("| Median | Target | bandstand | Bare | Ratio |\n|---|---|---|---|---|")
    row("Inverse kinematics", IK_TARGET, ik_times, mink_times, "mink")
    row("A plan round an obstacle", PLAN_TARGET, plan_times[:COMPARED], ompl_times, "OMPL")
    found = [path for path in paths if path]
    colliding = sum(any(map(cell.collides, cell.samples(path))) for path in found)
    bare_colliding = sum(
        any(any(map(cell.collides, np.linspace(a, b, int(abs(b - a).max() / STEP) + 2))) for a, b in pairwise(each))
        for each in corners
    )
    print(
        f"\nSolved: {sum(map(bool, solutions))} of {len(poses)} poses clear of everything; mink {sum(reached)}, anyhow."
    )
    print(f"Planned: {len(found)} of {count}. Median {median(plan_times):.0f} ms, longest {max(plan_times):.0f} ms.")
    print(f"Colliding, at every {STEP} rad: {colliding} of {len(found)}; OMPL {bare_colliding} of {len(corners)}.")
    return int(colliding > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--paths", type=int, default=200)
    raise SystemExit(main(parser.parse_args().paths))
