"""Trains a quadruped to trot forward with PPO from stable-baselines3, and draws the result.

Run: python examples/learning/quadruped.py ROBOT.urdf

The robot needs four legs of three hinges, straight when all are at zero, and a link with "foot" in its name on each.
Such files are in robots/laikago_description/urdf and its neighbours at https://github.com/unitreerobotics/unitree_ros,
and in robots/solo_description and robots/anymal_c_simple_description at https://github.com/Gepetto/example-robot-data.
Training needs: pip install stable-baselines3
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import bandstand
from bandstand.experiments import Batch, for_stable_baselines

STEP, PERIOD = 0.005, 0.02
"""In seconds: of the physics and the joints' PD loops, and of the policy."""
KNEE_BEND, REACH = 1.4, 0.8
"""In radians: how far the knees are bent when it stands, and how far an action may move a joint from there."""
GRAVITY = 9.8


@dataclass
class Robot:
    """What the task needs to know of a quadruped. Its gains and its gait follow from its weight and its height."""

    file: str
    stance: dict[str, float]
    trunk: str
    feet: list[str]
    diagonal: np.ndarray
    """For each foot, 0 if it steps with the front left one, and else 1."""
    height: float
    """Of the hips over the feet, in metres."""
    weight: float

    @property
    def speed(self):
        return 0.35 * np.sqrt(GRAVITY * self.height)

    @property
    def stride_time(self):
        return 2.8 * np.sqrt(self.height / GRAVITY)

    @property
    def gains(self):
        stiffness = 1.2 * self.weight * self.height
        return bandstand.Gains(p=stiffness, d=stiffness / 40)


def measure_robot(file):
    """Find the legs, and a stance with bent knees in which each foot is where it would be on a straight leg."""
    with bandstand.load(file, name="robot") as sim:
        model = sim.model("robot")
        above = {joint.child.name: joint for joint in model.joints.values() if joint.child}
        stance, feet, places, heights = {}, [], [], []
        for name, foot in model.links.items():
            hinges, link = [], foot
            while link and link.name in above:
                hinges[:0] = [above[link.name]] if above[link.name].type in ("revolute", "continuous") else []
                link = above[link.name].parent
            if "foot" not in name.lower() or len(hinges) != 3 or not foot.description.collisions:
                continue
            names = [hinge.name.removeprefix("robot::") for hinge in hinges]
            leg, straight = model.joint_group(names), foot.pose.position
            knee = KNEE_BEND if hinges[2].limits[0] > -KNEE_BEND else -KNEE_BEND
            poses = {hip: leg.forward_kinematics(foot, (0, hip, knee)) for hip in np.linspace(-1.2, 1.2, 49)}
            hip = min(poses, key=lambda hip: abs(poses[hip].xyz[0] - straight[0]))
            stance |= dict(zip(names, (0.0, float(hip), knee), strict=True))
            feet.append(name)
            places.append(straight[:2] - model.center_of_mass[:2])
            heights.append(hinges[1].pose.xyz[2] - poses[hip].xyz[2])
        if len(feet) != 4 or len(stance) != 12:
            raise bandstand.InputError(f"{file} needs four links named 'foot', each below three hinges: {feet}.")
        diagonal = (np.prod(places, axis=1) < 0).astype(float)
        trunk = max(model.links.values(), key=lambda link: link.mass).name
        return Robot(file, stance, trunk, feet, diagonal, float(np.mean(heights)), model.mass * GRAVITY)


def of_feet(copies, robot, quantity):
    """Read a quantity of the four feet, as copies × feet."""
    return copies.read([f"{foot}.{quantity}" for foot in robot.feet])


def trotting(robot, count, **keywords):
    """Return a batch in which the task is to trot straight ahead at the robot's speed."""

    def phase(copies):
        return 2 * np.pi * copies.read("time") / robot.stride_time

    def clock(copies):
        angle = phase(copies)
        return np.column_stack((np.sin(angle), np.cos(angle)))

    def reward(copies, observations, actions):
        velocity, spin, down = observations[:, 0:3] / robot.speed, observations[:, 3:6], observations[:, 6:9]
        # Each diagonal pair of feet is to swing for half of a stride, along an arc.
        swing = np.sin(phase(copies)[:, None] + np.pi * robot.diagonal)
        touching = of_feet(copies, robot, "in_contact")
        lift = (of_feet(copies, robot, "position.z") - foot_height) / (0.2 * robot.height)
        sliding = np.square(of_feet(copies, robot, "linear_velocity")[..., :2] / robot.speed).sum(axis=2) * touching
        sag = (copies.read("robot.position.z") - body_height) / robot.height
        efforts = copies.read("robot::*.effort") / (robot.weight * robot.height)
        gains = (
            1.5 * np.exp(-2 * (np.square(velocity[:, 0] - 1) + np.square(velocity[:, 1])))
            + 0.5 * np.exp(-2 * np.square(spin[:, 2]))
            + 0.5 * (touching == (swing < 0)).mean(axis=1)
            + 0.8 * np.exp(-4 * np.square(lift - np.maximum(swing, 0))).mean(axis=1)
        )
        costs = (
            0.3 * np.square(velocity[:, 2])
            + 0.02 * np.square(spin[:, :2]).sum(axis=1)
            + 5.0 * np.square(down[:, :2]).sum(axis=1)
            + 10.0 * np.square(sag)
            + 0.1 * sliding.sum(axis=1)
            + 0.2 * np.square(efforts).sum(axis=1)
            + 0.1 * np.square(actions - copies.previous_actions).sum(axis=1)
            + 0.1 * np.square(actions).sum(axis=1)
        )
        return 0.05 * gains * np.exp(-0.5 * costs)  # always above zero, so that falling over never pays

    def fallen(copies, observations, actions):
        return (observations[:, 8] > -0.7) | (copies.read("robot.position.z") < body_height - 0.4 * robot.height)

    batch = Batch(
        count,
        robot.file,
        name="robot",
        step=STEP,
        joint_positions=robot.stance,
        observations=[
            "robot.local_linear_velocity",
            "robot.local_angular_velocity",
            "robot.projected_gravity",
            *(f"{joint}.{quantity}" for quantity in ("position", "velocity") for joint in robot.stance),
            "action",
            clock,
        ],
        actions={f"{joint}.position": (angle - REACH, angle + REACH) for joint, angle in robot.stance.items()},
        gains=robot.gains,
        normalise=True,
        reward=reward,
        terminated=fallen,
        period=PERIOD,
        randomise={
            f"link:{robot.trunk}.mass": {"scale": [0.8, 1.2]},
            "ground_plane.friction": [0.6, 1.0],
            "robot.linear_velocity": [[-0.3, -0.3, 0], [0.3, 0.3, 0]],
        },
        **keywords,
    )
    body_height = batch.copies.read("robot.position.z")[0]
    foot_height = of_feet(batch.copies, robot, "position.z")[0]
    return batch


def train(robot, steps, seed):
    """Return a function from observations to actions, and PPO's model and the normalisation, which can be saved."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

    torch.set_num_threads(1)  # the network is too small to gain from more
    envs = VecNormalize(VecMonitor(for_stable_baselines(trotting(robot, 128))), gamma=0.97)
    network = {"net_arch": [96, 64], "activation_fn": torch.nn.ELU, "log_std_init": -1.5}
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=24,
        batch_size=768,
        n_epochs=4,
        gamma=0.97,
        gae_lambda=0.9,
        learning_rate=lambda left: 1e-4 + 9e-4 * left,
        policy_kwargs=network,
        seed=seed,
    )
    began, cpu = time.perf_counter(), time.process_time()

    def report(*_):
        if model.num_timesteps % (40 * 24 * 128) == 0 and model.ep_info_buffer:
            reward, length = np.mean([(each["r"], each["l"]) for each in model.ep_info_buffer], axis=0)
            print(f"{model.num_timesteps:9,} steps: episodes of {length * PERIOD:4.1f} s earn {reward:.0f}", flush=True)
        return True

    model.learn(steps, callback=report)
    print(f"Training took {time.perf_counter() - began:.0f} s, and {time.process_time() - cpu:.0f} s of CPU.")
    envs.close()
    return lambda observations: model.predict(envs.normalize_obs(observations), deterministic=True)[0], model, envs


def watch(robot, policy, folder):
    """Run the policy for ten seconds in twenty new copies, print how they walk, and draw a stride of the first."""
    batch = trotting(robot, 20, duration=None)
    (observations, _), copies, falls = batch.reset(seed=10**6), batch.copies, 0
    frames, touching, heights, slides, speeds = [], [], [], [], []
    for step in range(round(10 / PERIOD)):
        observations, _, fell, _, _ = batch.step(policy(observations))
        falls += fell.sum()
        if step * PERIOD >= 2:
            speeds.append(observations[:, 0])
            touching.append(of_feet(copies, robot, "in_contact") > 0)
            heights.append(of_feet(copies, robot, "position.z"))
            slides.append(np.linalg.norm(of_feet(copies, robot, "linear_velocity")[..., :2], axis=2))
        if 0 <= step * PERIOD - 2 < 4 * robot.stride_time:
            x, y, z = copies.read("robot.position")[0]
            eye = bandstand.Pose.from_xyz_rpy(x, y - 4 * robot.height, z + 0.4 * robot.height, 0, 0.2, np.pi / 2)
            frames.append(Image.fromarray(np.asarray(bandstand.picture(batch.sims[0], pose=eye, size=(400, 300)))))
    batch.close()
    touching, heights, slides = np.array(touching), np.array(heights), np.array(slides)
    landings = (touching[1:] & ~touching[:-1]).sum(axis=0).mean() / (len(touching) * PERIOD)
    lifts = np.ptp(np.percentile(heights, (2, 98), axis=0), axis=0).mean(axis=0)
    print(f"It walks at {np.mean(speeds):.2f} m/s, where {robot.speed:.2f} was asked, and fell {falls} times.")
    print(f"Each foot lands {landings:.1f} times a second, where {1 / robot.stride_time:.1f} was asked.")
    print(f"The feet are down for {touching.mean(axis=(0, 1)).round(2)} of the time and lift by {lifts.round(3)} m.")
    print(f"A foot that is down moves at a median of {np.median(slides[touching]):.3f} m/s.")
    frames[0].save(folder / "walk.gif", save_all=True, append_images=frames[1:], duration=1000 * PERIOD, loop=0)
    strip = Image.new("RGB", (4 * 400, 2 * 300))
    for place in range(8):
        strip.paste(frames[round(place * len(frames) / 32)], (place % 4 * 400, place // 4 * 300))
    strip.save(folder / "stride.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("robot", help="a URDF file")
    parser.add_argument("--steps", type=int, default=1_000_000, help="of the policy, in all copies together")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("quadruped-results"), help="for the policy and the pictures")
    arguments = parser.parse_args()
    try:
        robot = measure_robot(arguments.robot)
    except bandstand.InputError as error:
        parser.exit(2, f"{error}\n")
    arguments.out.mkdir(parents=True, exist_ok=True)
    policy, model, normalisation = train(robot, arguments.steps, arguments.seed)
    model.save(arguments.out / "policy.zip")
    normalisation.save(arguments.out / "normalisation.pkl")
    watch(robot, policy, arguments.out)
    print(f"The policy, walk.gif and stride.png are in {arguments.out}.")


if __name__ == "__main__":
    main()
