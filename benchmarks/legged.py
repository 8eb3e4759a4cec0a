"""Times a quadruped's environment and a batch of them, beside plain MuJoCo with the same actions and observations.

Run: python benchmarks/legged.py [URDF]. The robot is one of Unitree's, by default the Laikago among the real files.

The plain side has MuJoCo's own reading of the URDF, its default solver, its sensors, and no collisions of the robot
with itself. It is written in two ways: with the PD law in NumPy before each `mj_step`, and as quick as a loop can be,
with MuJoCo's position actuators and one call for each action. Each figure is the best of rounds that take turns, in
wall time, with one reset of every copy in each round.
"""

import sys
import time
from functools import partial
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
from mujoco import rollout
from worlds import SHARED, print_table

import bandstand
from bandstand.experiments import Batch, Environment

LAIKAGO = SHARED / "corpus/unitree/robots/laikago_description/urdf/laikago.urdf"
COPIES, THREADS, ROUNDS, STEPS = 256, 2, 3, 100
STEP, SUBSTEPS, P, D = 0.005, 4, 150.0, 4.0
LEGS = ("FR", "FL", "RR", "RL")
JOINTS = [f"{leg}_{part}_joint" for leg in LEGS for part in ("hip", "thigh", "calf")]
STANCE, REACH = np.tile((0.0, 0.7, -1.4), 4), 0.25
ACTIONS = np.random.default_rng(0).normal(0, 0.2, (STEPS, COPIES, 12)).astype(np.float32)


def task(file):
    motion = ["robot.local_linear_velocity", "robot.local_angular_velocity", "robot.projected_gravity"]
    joints = [f"{joint}.{quantity}" for quantity in ("position", "velocity") for joint in JOINTS]
    return {
        "world": file,
        "name": "robot",
        "step": STEP,
        "joint_positions": dict(zip(JOINTS, STANCE.tolist(), strict=True)),
        "observations": [*motion, *joints, *(f"{leg}_foot.in_contact" for leg in LEGS), "action"],
        "actions": {f"{name}.position": (at - REACH, at + REACH) for name, at in zip(JOINTS, STANCE, strict=True)},
        "gains": bandstand.Gains(p=P, d=D),
        "normalise": True,
        "period": SUBSTEPS * STEP,
        "reward": lambda _, seen, actions: seen[..., 0],
        "terminated": lambda _, seen, actions: seen[..., 8] > 0,
    }


def plain_model(file, height, *, servos=True):
    spec = mujoco.MjSpec.from_file(str(file))
    spec.option.timestep, spec.option.integrator = STEP, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for geom in spec.geoms:
        geom.conaffinity = 0
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    base = spec.worldbody.first_body()
    base.pos = (0, 0, height)
    base.add_freejoint()
    site, sensors = mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtSensor
    base.add_site(name="base")
    for kind in (sensors.mjSENS_VELOCIMETER, sensors.mjSENS_GYRO):
        spec.add_sensor(type=kind, objtype=site, objname="base")
    for leg in LEGS:
        spec.body(f"{leg}_foot").add_site(name=leg, size=(0.04, 0, 0))
        spec.add_sensor(type=sensors.mjSENS_TOUCH, objtype=site, objname=leg)
    for joint in JOINTS if servos else ():
        spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_position(kp=P, kv=D)
    model = spec.compile()
    model.dof_damping[6:] += 0 if servos else D  # which would be unstable at this step if NumPy applied it
    return model


class PlainLoop(gymnasium.Env):
    """The same task, written by hand."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (49,), np.float64)
    action_space = gymnasium.spaces.Box(-1, 1, (12,))

    def __init__(self, model):
        self.model, self.data, self.steps = model, mujoco.MjData(model), 0
        self.most = model.jnt_actfrcrange[1:, 1].copy()

    def reset(self, *, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[7:], self.steps = STANCE, 0
        mujoco.mj_forward(self.model, self.data)
        return self.observe(np.zeros(12)), {}

    def step(self, action):
        action = np.clip(action, -1, 1)
        data, target = self.data, STANCE + REACH * action
        if self.model.nu:
            data.ctrl = target
            mujoco.mj_step(self.model, data, SUBSTEPS)
        else:
            for _ in range(SUBSTEPS):
                data.qfrc_applied[6:] = np.clip(P * (target - data.qpos[7:]), -self.most, self.most)
                mujoco.mj_step(self.model, data)
        seen, self.steps = self.observe(action), self.steps + 1
        return seen, seen[0], seen[8] > 0, self.steps >= 500, {}

    def observe(self, action):
        data, sensed = self.data, self.data.sensordata
        return np.concatenate((sensed[:6], -data.xmat[1, 6:], data.qpos[7:], data.qvel[6:], sensed[6:] > 0, action))


def stepping(env, actions):
    env.reset()
    for action in actions:
        seen = env.step(action)[0]
    if np.median(seen[..., 8]) > -0.9 or not seen[..., 33:37].any():
        sys.exit(f"the robots of {env} are not on their feet.")


def rolling(pool, model, substeps):
    """A policy needs a call for each action. With all actions known beforehand, one call will do."""
    workers, start = [mujoco.MjData(model) for _ in range(THREADS)], PlainLoop(model)
    start.reset()
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    first = np.zeros(mujoco.mj_stateSize(model, kind))
    mujoco.mj_getState(model, start.data, first, kind)
    controls = np.repeat(STANCE + REACH * np.clip(ACTIONS, -1, 1), SUBSTEPS, axis=0).swapaxes(0, 1)
    calls = [np.ascontiguousarray(part) for part in np.split(controls, STEPS * SUBSTEPS // substeps, axis=1)]
    states, sensed = np.zeros((COPIES, substeps, len(first))), np.zeros((COPIES, substeps, model.nsensordata))
    models = [model] * COPIES

    def work():
        now = np.tile(first, (COPIES, 1))
        for part in calls:
            pool.rollout(models, workers, now, part, nstep=substeps, state=states, sensordata=sensed, skip_checks=True)
            now = states[:, -1].copy()

    return work


def best_rates(count, *contestants):
    """Return how many steps of one environment each takes in a second."""
    best = [np.inf] * len(contestants)
    for _ in range(ROUNDS):
        for index, work in enumerate(contestants):
            began = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - began)
    return [count / each for each in best]


def resident_megabytes():
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024 / 1e6


def main():
    file = Path(sys.argv[1]) if len(sys.argv) > 1 else LAIKAGO
    env = Environment(**task(file))
    models = [plain_model(file, env.sim.model("robot").pose.xyz[2], servos=servos) for servos in (False, True)]
    loops = [partial(PlainLoop, model) for model in models]
    in_processes = gymnasium.vector.AsyncVectorEnv(loops[1:] * COPIES, context="fork")
    (apart,) = best_rates(COPIES * 15, partial(stepping, in_processes, ACTIONS[:15]))
    in_processes.close()

    def episodes(each):
        return lambda: [stepping(each, ACTIONS[:, copy]) for copy in range(20)]

    one, *by_hand = best_rates(20 * STEPS, episodes(env), *(episodes(loop()) for loop in loops))
    before, began = resident_megabytes(), time.perf_counter()
    batch = Batch(COPIES, threads=THREADS, **task(file))
    making = time.perf_counter() - began
    stepping(batch, ACTIONS)
    memory = (resident_megabytes() - before) / COPIES
    in_turn = [gymnasium.vector.SyncVectorEnv([loop] * COPIES) for loop in loops]
    with rollout.Rollout(nthread=THREADS) as pool:
        vectors = (partial(stepping, each, ACTIONS) for each in (batch, *in_turn))
        rollouts = (rolling(pool, models[1], substeps) for substeps in (SUBSTEPS, STEPS * SUBSTEPS))
        many, *others = best_rates(COPIES * STEPS, *vectors, *rollouts)
    cases = (
        (1, one, "A loop with the PD law in NumPy", by_hand[0], 1),
        (1, one, "A loop with MuJoCo's position actuators", by_hand[1], 1),
        (COPIES, many, "`SyncVectorEnv` of the first loop", others[0], 4),
        (COPIES, many, "`SyncVectorEnv` of the second", others[1], 4),
        (COPIES, many, "`AsyncVectorEnv` of the second", apart, 4),
        (COPIES, many, "`mujoco.rollout`, with a call for each action", others[2], 0.8),
        (COPIES, many, "`mujoco.rollout`, with all actions in one call", others[3], 0.8),
    )
    rows = [
        [f"{count}", f"{ours:,.0f}", peer, f"{theirs:,.0f}", f"{ours / theirs:.2f}", f"{target}"]
        for count, ours, peer, theirs, target in cases
    ]
    print_table(["Environments", "Actions a second", "Peer", "Its actions a second", "Times as fast", "Target"], rows)
    print(f"Each copy takes {memory:.2f} MB, against a target of 2, and {1e3 * making / COPIES:.0f} ms to make.")


if __name__ == "__main__":
    main()
