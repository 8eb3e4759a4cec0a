"""Times the corpus's UR10 under its trajectory controller beside bare MuJoCo on the same model and motion.

    python benchmarks/control.py

The bare side has MuJoCo's own position actuators, whose targets Python renews 20 times a second.
"""

import sys
import time
from math import cos, tau
from statistics import median

import mujoco
import numpy as np
from corpus import entries, folder, options

import bandstand
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings

ENTRY, CONTROLLER = "ur_simulation_gz-ur10", "/joint_trajectory_controller"
SECONDS, ROUNDS, TARGET = 10.0, 7, 3.0
POINTS, RENEWALS = 50, 200
SWING = np.array([0.8, 0.3, -0.9, 0.5, 0.6, -1.0])


def path(home: np.ndarray, at: float) -> np.ndarray:
    return home + SWING * (1 - cos(2 * tau * at / SECONDS)) / 2


def controlled(sim: bandstand.Simulation, names: list[str], home: np.ndarray) -> float:
    sim.reset()
    times = np.linspace(0, SECONDS, POINTS + 1)[1:]
    velocities = [(path(home, at + 1e-6) - path(home, at - 1e-6)) / 2e-6 for at in times]
    points = [
        {"time_from_start": at, "positions": path(home, at), "velocities": velocity}
        for at, velocity in zip(times, velocities, strict=True)
    ]
    start = time.process_time()
    goal = sim.send_goal(
        f"{CONTROLLER}/follow_joint_trajectory", {"trajectory": {"joint_names": names, "points": points}}
    )
    sim.run(SECONDS)
    seconds = time.process_time() - start
    goal.wait(1)
    if goal.status != "succeeded":
        sys.exit(f"the trajectory failed: {goal.result.error_string}")
    return seconds


def bare_model(sim: bandstand.Simulation) -> mujoco.MjModel:
    translation = MujocoTranslation(Layout(next(iter(sim.plugins.values())).world), Findings())
    for joint in translation.axis_joints.values():
        actuator = translation.spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.set_to_position(kp=5000, dampratio=1)
    translation.spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    return translation.spec.compile()


def bare(model: mujoco.MjModel, home: np.ndarray) -> float:
    data, steps = mujoco.MjData(model), round(SECONDS / RENEWALS / model.opt.timestep)
    data.qpos[:] = home
    targets = [path(home, at) for at in np.linspace(0, SECONDS, RENEWALS + 1)[1:]]
    start = time.process_time()
    for target in targets:
        data.ctrl[:] = target
        mujoco.mj_step(model, data, steps)
    seconds = time.process_time() - start
    if not np.allclose(data.qpos, home, atol=0.1):
        sys.exit("the bare arm did not follow the motion.")
    return seconds


def main() -> None:
    entry = next((each for each in entries() if each["id"] == ENTRY), None)
    if entry is None:
        sys.exit("this needs the shared folder of real files: set BANDSTAND_SHARED.")
    sim = bandstand.load(folder() / entry["path"], **options(entry))
    state = sim.read(f"{CONTROLLER}/controller_state")
    names, home, model = state.joint_names, state.feedback.positions, bare_model(sim)
    rounds = [(controlled(sim, names, home), bare(model, home)) for _ in range(ROUNDS)]
    ours, theirs = (median(each) / (SECONDS / sim.step_size) * 1e6 for each in zip(*rounds, strict=True))
    print(f"UR10 under its trajectory controller  {ours:6.1f} µs of CPU a step")
    print(f"bare MuJoCo                           {theirs:6.1f} µs")
    print(f"ratio                                 {ours / theirs:6.2f} (target: at most {TARGET:g})")


if __name__ == "__main__":
    main()
