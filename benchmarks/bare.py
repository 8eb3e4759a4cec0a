"""Times `rover`, with its sensors subscribed, beside bare MuJoCo on the same bodies and motion with no sensors.

The bare side is one call of `mj_step`, with MuJoCo's own velocity actuators on the wheels.
"""

import sys
import time
from statistics import median

import mujoco
from gazebo.world_files import world_file
from loading import judged
from worlds import print_table, shown

import bandstand
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.support.errors import Findings

SECONDS, ROUNDS, MOST = 30.0, 9, 1.5
WHEELS = ("rover::left_joint", "rover::right_joint")


def ours(sim: bandstand.Simulation) -> float:
    sim.reset()
    sim.publish("/rover/cmd_vel", {"linear": {"x": 0.2}, "angular": {"z": 0.5}})
    began = time.process_time()
    sim.run(SECONDS)
    return time.process_time() - began


def bare_model(sim: bandstand.Simulation) -> mujoco.MjModel:
    layout = sim.runtime.layout
    static = {index for index, placed in enumerate(layout.links) if placed.static}
    translation = MujocoTranslation(layout, Findings(), fused=static)
    for wheel in WHEELS:
        joint = translation.axis_joints[layout.joint_index[wheel], 0]
        translation.spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_velocity(kv=0.1)
    return translation.spec.compile()


def bare(model: mujoco.MjModel, speeds: list[float]) -> float:
    data = mujoco.MjData(model)
    data.ctrl[:] = speeds
    began = time.process_time()
    mujoco.mj_step(model, data, round(SECONDS / model.opt.timestep))
    seconds = time.process_time() - began
    if abs(data.qvel[5] - 0.5) > 0.1:
        sys.exit(f"the bare rover turns at {data.qvel[5]:.3g} rad/s, not 0.5.")
    return seconds


def main() -> None:
    sim = bandstand.load(world_file("rover"))
    for topic in ("/rover/scan", "/rover/imu"):
        sim.subscribe(topic, lambda _: None)
    ours(sim)
    model, speeds = bare_model(sim), [sim.joint(wheel).velocity for wheel in WHEELS]
    rounds = [(ours(sim), bare(model, speeds)) for _ in range(ROUNDS)]
    times = [median(each) / (SECONDS / sim.step_size) * 1e6 for each in zip(*rounds, strict=True)]
    row = ["`rover`", *map(shown, times), judged(*times, MOST)]
    print_table(["µs of CPU a step", "bandstand, with sensors", "Bare MuJoCo", "Ratio"], [row])


if __name__ == "__main__":
    main()
