import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, rover, turntable, world
from pytest import approx

import bandstand
from bandstand.support.errors import InputError

gymnasium = pytest.importorskip("gymnasium")

from gymnasium.utils.env_checker import data_equivalence  # noqa: E402

from bandstand.experiments import Batch, Environment, HeightScan, Parameters, for_stable_baselines  # noqa: E402

TABLE = {
    "world": world(turntable()),
    "observations": ["pivot.position", "pivot.velocity"],
    "actions": {"pivot.effort": (-1e30, 1e30)},
    "reward": lambda _, seen, actions: seen[..., 1],
}
NOISE = "<noise><type>gaussian</type><stddev>0.01</stddev></noise>"
TUMBLING = {
    "world": world(turntable(), box("crate", "2 0 0.15 0.3 0.2 0"), box("step", "2.1 0 0 0 0 0", static=True)),
    "observations": ["*.position", "crate.pose", "crate.contact_force", HeightScan("crate", [0, 0.1], [0]), "action"],
    "actions": {"pivot.position": (-1, 1), "crate::link.force.x": (-9, 9)},
    "gains": bandstand.Gains(p=400, d=4),
    "randomise": {"crate.mass": [0.5, 2], "crate.friction": [0.2, 1], "step.position.z": [0, 0.02]},
    "on_reset": lambda sim, random: sim.joint("table::pivot").set_position(random.uniform(-0.2, 0.2)),
    "terminated": lambda _, seen, actions: seen[..., 0] > 0.25,
}
DRIVING = {
    "world": world(rover(on_base=lidar(samples=4, noise=NOISE)), box("wall", "1 0 0.1 0 0 0", static=True)),
    "observations": {"/scan.ranges": (0, 5), "*_joint.velocity": None, "time": None},
    "actions": {"/cmd_vel.linear.x": (-1, 1)},
    "randomise": {"*_joint.damping": [0, 0.01], "*_joint.delay": [0, 0.01]},
    "on_reset": lambda sim, _: sim.publish("/cmd_vel", {}, rate=70) or sim.collect("/odom"),
    "terminated": lambda _, seen, actions: actions[..., 0] > 0.7,
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("task", [TUMBLING, DRIVING], ids=["with no plugin", "with sensors and plugins"])
def test_each_copy_gives_the_same_bits_as_alone_through_its_own_resets(task, threads):
    task = task | {"reward": lambda _, seen, actions: seen[..., 0] - actions[..., 0], "period": 0.03, "duration": 0.2}
    batch, alone = Batch(4, threads=threads, **task), Environment(**task)
    actions = np.random.default_rng(0).uniform(-1, 1, (20, *batch.action_space.shape))
    first, steps = batch.reset(seed=5)[0], [batch.step(each)[:4] for each in actions]
    for copy in range(4):
        assert np.array_equal(alone.reset(seed=5 + copy)[0], first[copy])
        ended = False
        for action, (seen, *outcome) in zip(actions, steps, strict=True):
            own, *own_outcome = (alone.reset()[0], 0, False, False) if ended else alone.step(action[copy])[:4]
            assert np.array_equal(own, seen[copy]) and own_outcome == [each[copy] for each in outcome]
            ended = any(own_outcome[1:])
    assert len({row.tobytes() for row in first}) == 4
    assert all(np.any([step[ending] for step in steps]) for ending in (2, 3))


@pytest.mark.parametrize("hook", [False, True])
def test_a_copy_moves_as_a_plain_simulation_does_with_plugins_that_act_between_steps(hook):
    class Kicker(bandstand.Plugin):
        def setup(self):
            self.every(130, self.kick)

        def kick(self):
            pivot = self.model.joint("pivot")
            pivot.set_position(pivot.position, velocity=0.9 * pivot.velocity)

    kind = type("Always", (Kicker,), {"before_step": Kicker.kick}) if hook else Kicker

    def make():
        sim = bandstand.load(TABLE["world"])
        sim.add_plugin(kind(), model="table")
        return sim

    batch = Batch(3, threads=2, period=0.1, randomise={"pivot.damping": [0, 1]}, **TABLE | {"world": make})
    dampings = batch.reset(seed=0)[1]["parameters"]["table::pivot.damping"]
    seen = [batch.step([[1], [2], [3]])[0] for _ in range(3)][-1]
    for copy in range(3):
        with make() as sim:
            Parameters(sim).set({"pivot.damping": dampings[copy]})
            pivot = sim.joint("table::pivot")
            pivot.command(effort=copy + 1.0)
            sim.run(0.3)
            assert [pivot.position, pivot.velocity] == seen[copy].tolist() and batch.sims[copy].time == sim.time


def test_rewards_and_observations_are_worked_out_on_whole_arrays(engine_name):
    def reward(copies, seen, actions):
        return copies.read("*.effort")[:, 0] - 10 * copies.previous_actions[:, 0]

    observations = ["pivot.velocity", lambda copies: copies.read(["time", "pivot.effort"])]
    batch = Batch(2, engine=engine_name, **TABLE | {"observations": observations, "reward": reward})
    batch.reset()
    assert batch.step([[1], [2]])[1].tolist() == [1, 2]
    seen, rewards, *_ = batch.step([[3], [4]])
    assert rewards.tolist() == [-7, -16] and seen in batch.observation_space
    assert seen == approx(np.array([[0.08, 0.02, 3], [0.12, 0.02, 4]]))
    assert batch.copies.read("*.linear_velocity").shape == (2, 1, 3)


@pytest.mark.parametrize("mode", list(gymnasium.vector.AutoresetMode))
def test_each_way_to_reset_does_what_gymnasiums_own_vector_does(mode):
    task = TABLE | {"terminated": lambda _, seen, __: seen[..., 1] > 0.03, "duration": 0.04}
    task |= {"randomise": {"pivot.position": [-1, 1]}}
    theirs = gymnasium.vector.SyncVectorEnv([lambda: Environment(**task)] * 3, autoreset_mode=mode)
    ours = Batch(3, autoreset_mode=mode, **task)
    assert data_equivalence(ours.reset(seed=[3, 1, 2]), theirs.reset(seed=[3, 1, 2]), exact=True)
    for _ in range(9):
        result = ours.step(np.array([[1.0], [0.0], [0.6]]))
        assert data_equivalence(result, theirs.step(np.array([[1.0], [0.0], [0.6]])), exact=True)
        if mode.value == "Disabled" and (ended := result[2] | result[3]).any():
            with pytest.raises(InputError, match="has ended"):
                ours.step(np.zeros((3, 1)))
            assert data_equivalence(
                ours.reset(options={"reset_mask": ended}), theirs.reset(options={"reset_mask": ended})
            )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_copy_that_diverges_is_truncated_and_reset_and_disturbs_no_other(threads):
    batch = Batch(2, threads=threads, period=0.05, **TABLE)
    batch.reset()
    with pytest.warns(UserWarning, match="diverged"):
        seen, rewards, terminated, truncated, info = batch.step([[1e30], [1]])
    assert truncated.tolist() == info["_error"].tolist() == [True, False] and not terminated.any()
    assert rewards == approx([0, 0.1]) and seen[0].tolist() == [0, 0]
    assert [batch.step([[1], [1]])[0][:, 1] for _ in range(2)][1] == approx([0.1, 0.3])


def test_the_files_are_read_once_and_every_copy_has_their_findings(tmp_path):
    (tmp_path / "table.sdf").write_text(world(turntable("<colour>red</colour>")))
    batch = Batch(3, **TABLE | {"world": tmp_path / "table.sdf"})
    assert len({id(sim.runtime.layout.world) for sim in batch.sims}) == 1
    assert batch.sims[0].findings and all(sim.findings == batch.sims[0].findings for sim in batch.sims)
    batch.reset()
    batch.close()
    for use in (lambda: batch.step(np.zeros((3, 1))), batch.reset, batch.sims[2].step):
        with pytest.raises(InputError):
            use()


@pytest.mark.parametrize(
    ("change", "actions", "words"),
    [
        ({}, [1, 2, 3], "2 × 1 numbers"),
        ({}, [[1], [np.nan]], "an action is 1 numbers"),
        ({"reward": lambda _, seen, __: seen.sum()}, [1, 2], "one value for each of 2 copies"),
        ({"terminated": lambda _, seen, __: seen > 0}, [1, 2], r"terminated must .* \(2, 2\)"),
        ({"reward": lambda *_: [0, np.inf]}, [1, 2], "the reward of copy 1 at 0.01 s is inf"),
        ({"observations": [lambda copies: 1.0]}, [1, 2], "a row for each of 2 copies"),
        ({"autoreset_mode": "never"}, [1, 2], "'NextStep'"),
    ],
)
def test_a_mistake_is_named(change, actions, words):
    with pytest.raises(InputError, match=words):
        batch = Batch(2, **TABLE | change)
        batch.reset()
        batch.step(actions)


def test_stable_baselines_sees_what_its_own_vector_of_environments_gives():
    vectors = pytest.importorskip("stable_baselines3.common.vec_env", reason="stable-baselines3 is not installed")
    task = TABLE | {"terminated": lambda _, seen, __: seen[..., 1] > 0.03, "duration": 0.04}
    task |= {"randomise": {"pivot.position": [-1, 1]}}
    ours, theirs = for_stable_baselines(Batch(2, **task)), vectors.DummyVecEnv([lambda: Environment(**task)] * 2)
    for each in (ours, theirs):
        each.seed(7)
        each.set_options([{}, {"parameters": {"pivot.damping": 3}}])
    assert np.array_equal(ours.reset(), theirs.reset())
    for _ in range(9):
        results = (each.step(np.array([[1.0], [0.1]])) for each in (ours, theirs))
        assert data_equivalence(*results, exact=True)


def test_the_example_stands_a_real_quadruped_on_its_four_feet(corpus):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples/learning/quadruped.py"))
    robot = example["measure_robot"](corpus / "unitree/robots/laikago_description/urdf/laikago.urdf")
    batch = example["trotting"](robot, 2)
    batch.reset(seed=0)
    for _ in range(100):
        _, rewards, fallen, _, _ = batch.step(np.zeros((2, 12)))
        assert (rewards > 0).all() and not fallen.any()
    assert robot.diagonal.tolist() == [1, 0, 0, 1] and robot.height == approx(0.5 * np.cos(0.7))
    bearing = batch.copies.read("*_foot.contact_force.z")
    assert (bearing > 0).all() and bearing.sum(axis=1) == approx(9.8 * batch.copies.read("robot.mass"), rel=0.05)
