"""Times Python on every step, beside bare MuJoCo.

First the arm of examples/arm_tracking.py for 5 s at 1 ms, with the same controller around bandstand and around MuJoCo.
Then what an empty plugin adds to a step of the `rover` world. Each figure is the median of rounds that take turns.
"""

import sys
import time
from pathlib import Path
from statistics import median

import mujoco
import numpy as np
from gazebo.world_files import world_file
from worlds import SHARED, print_table

import bandstand
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.support.errors import Findings

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))

from arm_tracking import DAMPING, JOINTS, SECONDS, STIFFNESS, open_arm, reference

ROUNDS = 9
STEP = 0.001
TIMES = np.arange(round(SECONDS / STEP)) * STEP
REFERENCES = [reference(at) for at in TIMES]
"""Worked out beforehand, so that a cost which both sides share does not flatter the ratio."""
ROVER_STEPS = 4000


class Before(bandstand.Plugin):
    def before_step(self):
        pass


class After(bandstand.Plugin):
    def after_step(self):
        pass


def medians(*contestants):
    """Each contestant gets ready, and returns the function to time."""
    rounds = []
    for _ in range(ROUNDS + 1):
        rounds.append([])
        for contestant in contestants:
            work = contestant()
            start = time.process_time()
            work()
            rounds[-1].append(time.process_time() - start)
    return [median(each) for each in zip(*rounds[1:], strict=True)]


def bare_model(sim, servos=()):
    """Return the same bodies and shapes, with MuJoCo's own position actuators on some joints."""
    spec = MujocoTranslation(sim.runtime.layout, Findings()).spec
    for name in servos:
        actuator = spec.add_actuator(target=f"arm::{name}", trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.set_to_position(kp=1000, dampratio=1)
    return spec.compile()


def check_arrival(positions):
    if not np.allclose(positions, REFERENCES[-1][0], atol=0.02):
        sys.exit("an arm did not follow its references.")


def arm_in_bandstand(sim, joints, by_effort):
    sim.reset()
    joints.set_positions(REFERENCES[0][0])

    def work():
        for wanted, velocities, accelerations in REFERENCES:
            if by_effort:
                efforts = STIFFNESS * (wanted - joints.positions) + DAMPING * (velocities - joints.velocities)
                joints.command(effort=efforts + joints.inverse_dynamics(wanted, velocities, accelerations))
            else:
                joints.command(position=wanted)
            sim.step()
        check_arrival(joints.positions)

    return work


def arm_in_mujoco(model, by_effort):
    data, probe, count = mujoco.MjData(model), mujoco.MjData(model), len(JOINTS)
    positions, rates, applied = data.qpos[:count], data.qvel[:count], data.qfrc_applied[:count]
    probed, damping = (probe.qpos[:count], probe.qvel[:count], probe.qacc[:count]), model.dof_damping[:count]
    positions[:], controls, bias = REFERENCES[0][0], data.ctrl, np.zeros(model.nv)

    def work():
        for wanted, velocities, accelerations in REFERENCES:
            if by_effort:
                probed[0][:], probed[1][:], probed[2][:] = wanted, velocities, accelerations
                mujoco.mj_kinematics(model, probe)
                mujoco.mj_comPos(model, probe)
                mujoco.mj_comVel(model, probe)
                mujoco.mj_rne(model, probe, 1, bias)
                efforts = STIFFNESS * (wanted - positions) + DAMPING * (velocities - rates)
                applied[:] = efforts + bias[:count] + damping * velocities
            else:
                controls[:] = wanted
            mujoco.mj_step(model, data)
        check_arrival(positions)

    return work


def verdict(ratio, target):
    return f"{ratio:.2f} (target: at most {target:g}, {'met' if ratio <= target else 'missed'})"


def arm_row(by_effort):
    sim, joints = open_arm(step=STEP)
    model = bare_model(sim, () if by_effort else JOINTS)
    ours, theirs = medians(lambda: arm_in_bandstand(sim, joints, by_effort), lambda: arm_in_mujoco(model, by_effort))
    name = "PD with feed-forward" if by_effort else "Position references"
    return [name, f"{ours:.3f}", f"{theirs:.3f}", verdict(ours / theirs, 2) if by_effort else f"{ours / theirs:.2f}"]


def plugin_rows():
    text = world_file("rover").read_text()
    sims = [bandstand.load(text)]
    for plugin in (Before, After):
        named = text.replace("</world>", f'<plugin filename="{plugin.__name__}" name="{plugin.__name__}"/></world>')
        sims.append(bandstand.load(named, plugins=[plugin]))
        if not any(isinstance(each, plugin) for each in sims[-1].plugins.values()):
            sys.exit("the empty plugin did not load.")
    model = bare_model(sims[0])
    data = mujoco.MjData(model)
    loops = [lambda sim=sim: sim.step(ROVER_STEPS) for sim in sims]
    loops.append(lambda: mujoco.mj_step(model, data, ROVER_STEPS))
    plain, *hooked, bare = (1e6 * each / ROVER_STEPS for each in medians(*(lambda loop=loop: loop for loop in loops)))
    return [
        [f"`{hook}`", f"{each - plain:.1f}", f"{bare:.1f}", verdict((each - plain) / bare, 1)]
        for hook, each in zip(("before_step", "after_step"), hooked, strict=True)
    ]


def main():
    if not (SHARED / "corpus").is_dir():
        sys.exit("this needs the shared folder of real files: set BANDSTAND_SHARED.")
    print_table(
        ["OpenManipulator-X, 5 s", "bandstand, s of CPU", "MuJoCo, s", "Ratio"], [arm_row(True), arm_row(False)]
    )
    print_table(["An empty plugin on `rover`", "Adds to a step, µs", "A bare step, µs", "Ratio"], plugin_rows())


if __name__ == "__main__":
    main()
