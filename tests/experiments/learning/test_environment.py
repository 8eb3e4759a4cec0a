import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, rover, sensor, turntable, world
from pytest import approx

import bandstand
from bandstand.support.errors import InputError

gymnasium = pytest.importorskip("gymnasium")

from gymnasium.utils.env_checker import check_env  # noqa: E402

from bandstand.experiments import Environment  # noqa: E402

TABLE = {
    "observations": {"pivot.position": (-100, 100), "pivot.velocity": (-100, 100)},
    "actions": {"pivot.effort": (-1, 1)},
    "reward": lambda sim, observation, action: observation[1] - action[0],
}
VARIED = {"pivot.damping": [0, 1], "pivot.velocity": [-1, 1]}


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_without_a_warning():
    with gymnasium.make("bandstand/World-v0", world=world(turntable()), randomise=VARIED, **TABLE) as env:
        check_env(env.unwrapped)


def test_an_action_is_clipped_and_held_for_a_period_until_the_episode_is_truncated():
    env = Environment(world(turntable()), period=0.05, duration=0.1, **TABLE)
    env.reset()
    observation, reward, terminated, truncated, _ = env.step([7.0])
    assert observation[1] == approx(1 / 0.5 * 0.05) and reward == approx(0.1 - 1)
    assert (terminated, truncated) == (False, False) and env.step([0.0])[2:4] == (False, True)


def test_a_seed_repeats_an_episode_and_the_next_reset_draws_anew():
    env = Environment(world(turntable()), randomise=VARIED, terminated=lambda sim, *_: sim.time > 0.015, **TABLE)
    first, info = env.reset(seed=4)
    assert first[1] == info["parameters"]["table::pivot.velocity"]
    assert [env.step([1])[2] for _ in range(2)] == [False, True]
    assert env.reset()[1] != info == env.reset(seed=4)[1]
    assert env.reset(options={"parameters": {"pivot.velocity": 5}})[0][1] == 5
    env.randomisation = {"pivot.velocity": [8, 9]}
    assert 8 <= env.reset()[0][1] <= 9


def test_topics_serve_as_actions_and_observations_and_a_picture_makes_a_dictionary():
    camera = sensor(
        "camera", "<camera><image><width>32</width><height>24</height></image></camera>", name="eye", topic="eye"
    )
    env = Environment(
        world(
            rover(on_base=lidar(samples=8, pose="0 0 0.1 0 0 0") + camera), box("wall", "2 0 0.1 0 0 0", static=True)
        ),
        observations={"/scan.ranges": (0, 5), "/eye.pixels": None},
        actions={"/cmd_vel.linear.x": (-1, 1), "/cmd_vel.angular.z": (-1, 1)},
        reward=lambda *_: 0,
        period=0.5,
    )
    env.reset()
    env.step([0.4, 0])
    before, after = (env.step([0.4, 0])[0] for _ in range(2))
    assert after in env.observation_space and after["/eye.pixels"].shape == (24, 32, 3)
    assert (
        before["/scan.ranges"][0] - after["/scan.ranges"][0] == approx(0.2, rel=0.02) and after["/scan.ranges"][4] == 5
    )


def test_a_vector_gives_what_single_environments_do_in_one_process_or_several():
    single, results = Environment(world(turntable()), randomise=VARIED, **TABLE), []
    for seed in (8, 9):
        single.reset(seed=seed)
        results.append(single.step([0.5])[0])
    for processes in (False, True):
        vector = Environment.vector(2, world(turntable()), processes=processes, randomise=VARIED, **TABLE)
        vector.reset(seed=8)
        assert np.array_equal(vector.step(np.full((2, 1), 0.5))[0], results)
        vector.close()


def test_divergence_ends_an_episode_and_the_next_is_sound():
    env = Environment(
        lambda: bandstand.load(world(turntable())), **TABLE | {"actions": {"pivot.effort": (-1e30, 1e30)}}
    )
    env.reset()
    with pytest.warns(UserWarning, match="diverged"):
        assert env.step([1e30])[2:4] == (False, True)
    env.reset()
    assert env.step([1])[0][1] == approx(0.02)


def test_a_plugin_that_raises_is_not_taken_for_the_end_of_an_episode():
    class Faulty(bandstand.Plugin):
        needs_model = False

        def setup(self):
            self.every(1000, lambda: 1 / 0)

    env = Environment(lambda: bandstand.load(world(turntable())), **TABLE)
    env.sim.add_plugin(Faulty())
    env.reset()
    with pytest.raises(bandstand.SimulationError, match="ZeroDivisionError"):
        env.step([0])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"reward": lambda *_: float("nan")}, "the reward at 0.01 s is nan"),
        ({"reward": lambda *_: None}, "the reward at 0.01 s is None"),
        ({"observations": {lambda sim: None if sim.steps else 0.0: (0, 8)}}, "has no value now"),
    ],
)
def test_a_step_gives_no_number_that_was_not_measured(change, words):
    env = Environment(lambda: bandstand.load(world(turntable())), **TABLE | change)
    env.reset()
    with pytest.raises(bandstand.InputError, match=words):
        env.step([0])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"observations": ["pivot.positon"]}, "Did you mean 'position'"),
        ({"actions": {"pivot.damping": (0, 1)}}, "cannot be commanded"),
        ({"actions": {"pivot.effort": 3}}, "least, greatest"),
        ({"period": 0.0015}, "whole number of steps"),
        ({"randomise": {"disk.mass": [1, 2]}}, "table::disc.mass"),
        ({"reward": 1}, "function"),
        ({"on_reset": 1}, "on_reset must be a function"),
        ({"observations": 1}, "a list of signals"),
        ({"randomize": {}}, "Did you mean 'randomise'"),
    ],
)
def test_a_mistake_is_refused_at_once(change, words):
    with pytest.raises(InputError, match=words):
        Environment(world(turntable()), **TABLE | change)


def test_the_parameters_of_a_reset_are_given_by_name():
    with pytest.raises(InputError, match="values by name"):
        Environment(world(turntable()), **TABLE).reset(options={"parameters": 3})


@pytest.mark.parametrize("action", [[np.nan], [1, 2], "left", None])
def test_an_action_that_is_not_numbers_is_refused(action):
    env = Environment(world(turntable()), **TABLE)
    env.reset()
    with pytest.raises(InputError, match="an action is 1 numbers"):
        env.step(action)


def test_the_example_learns_to_balance():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples/learning/cart_pole.py"))
    with example["environment"](example["STARTS"]) as env:
        gains = example["train"](env, 0, generations=8, episodes=1)
        assert example["episode"](env, gains, 1)[1] and not example["episode"](env, np.zeros(4), 1)[1]
