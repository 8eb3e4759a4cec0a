"""Times a reset against a load, and a Gymnasium step against ten steps of bare MuJoCo.

A load is timed in a process that has loaded the same files before, so that it has no imports or cold caches to flatter
the reset. The first load of a process is given beside it. Each figure is the median of rounds that take turns.
"""

import sys
import time
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from python_loop import bare_model, medians
from worlds import print_table

import bandstand
from bandstand.bundled import ROOM, ROVER
from bandstand.experiments import Environment, Randomisation

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples" / "learning"))

from cart_pole import ROBOT

STEPS = 300
VARIED = Randomisation(
    {
        "rover::*.mass": {"scale": [0.8, 1.2]},
        "rover::*_wheel.friction": [0.6, 1.0],
        "rover::*_wheel_joint.damping": [0, 0.01],
        "rover.position": {"add": [[-0.1, -0.1, 0], [0.1, 0.1, 0]]},
    }
)


def room():
    sim = bandstand.load(ROOM)
    sim.spawn(ROVER, pose=bandstand.Pose.from_xyz_rpy(0, -1.5, 0))
    return sim


def resets():
    start = time.process_time()
    sim = room()
    sim.step()
    first = time.process_time() - start

    def after_a_run(randomised):
        sim.reset()
        if randomised:
            VARIED.apply(sim, 1)
        sim.step(10)
        return sim.reset

    def drawing():
        sim.reset()
        return partial(VARIED.apply, sim, 1)

    load, plain, undoing, draw = medians(lambda: room, partial(after_a_run, False), partial(after_a_run, True), drawing)
    print(f"The room with the rover loads in {1e3 * load:.1f} ms, and the first time in {1e3 * first:.0f} ms.")
    cases = (
        ("Reset", "under 1%", plain),
        ("Reset after randomisation", "under 1%", undoing),
        ("Randomising", "", draw),
    )
    rows = [
        [name, target, f"{1e6 * cost:.0f} µs", f"{cost / load:.2%}", f"{cost / first:.3%}"]
        for name, target, cost in cases
    ]
    print_table(["Case", "Target", "Time", "Of a load", "Of the first load"], rows)


def steps(name, world, observations, joints, effort):
    actions = {f"{joint}.effort": (-1, 1) for joint in joints}
    env = Environment(world, observations=observations, actions=actions, reward=lambda sim, seen, action: seen[0])
    model, action = bare_model(env.sim), np.full(len(joints), effort, np.float32)
    data, dofs = mujoco.MjData(model), [model.joint(joint).dofadr[0] for joint in joints]

    def in_bandstand():
        env.reset(seed=0)
        return lambda: [env.step(action) for _ in range(STEPS)]

    def in_mujoco():
        mujoco.mj_resetData(model, data)
        data.qfrc_applied[dofs] = action
        return lambda: [mujoco.mj_step(model, data, 10) for _ in range(STEPS)]

    ours, bare = (1e6 * each / STEPS for each in medians(in_bandstand, in_mujoco))
    return [name, "2", f"{ours:.1f} µs", f"{bare:.1f} µs", f"{ours / bare:.2f}"]


def main():
    resets()
    state = [f"{joint}.{quantity}" for joint in ("rail", "pivot") for quantity in ("position", "velocity")]
    wheels = ["rover::left_wheel_joint", "rover::right_wheel_joint"]
    rows = [
        steps("Cart and pole", ROBOT, state, ["cart_pole::rail"], 0.1),
        steps("Rover in the room", room, ["rover.pose", *(f"{each}.velocity" for each in wheels)], wheels, 0.01),
    ]
    print_table(["Gymnasium step", "Target", "bandstand", "mj_step × 10, and nothing else", "Ratio"], rows)


if __name__ == "__main__":
    main()
