import numpy as np
import pytest
from helpers.small_worlds import turntable, world
from pytest import approx

import bandstand
from bandstand import Gains
from bandstand.support.errors import InputError

pytest.importorskip("gymnasium")

from bandstand.experiments import Environment

INERTIA = 0.5
TWO = world(turntable(name="one"), turntable(name="two"))


def table(actions, scene=None, **keywords):
    task = {"observations": ["*pivot.position", "*pivot.velocity", "*pivot.effort"], "reward": lambda *_: 0}
    env = Environment(scene or world(turntable()), actions=actions, **task | keywords)
    env.reset()
    return env


def swing(p, time):
    """Where a disc is that a spring of this stiffness pulls from rest towards 1 rad."""
    return 1 - np.cos(np.sqrt(p / INERTIA) * time)


def spring(sim, _):
    sim.joint("table::pivot").command(position=0.0, gains=Gains(p=8))


@pytest.mark.parametrize("how", [{"gains": Gains(p=8)}, {"gains": {"piv*": Gains(p=8)}}, {"on_reset": spring}])
def test_a_position_is_followed_with_the_joints_gains_in_every_episode(how, engine_name):
    env = table({"pivot.position": (-2, 2)}, period=0.1, engine=engine_name, **how)
    for _ in range(2):
        assert [env.step([1])[0][0] for _ in range(5)] == approx(swing(8, 0.1 * np.arange(1, 6)), abs=0.005)
        env.reset()


def test_each_joint_has_the_last_gains_that_match_it():
    env = table({"*.position": (-2, 2)}, TWO, period=0.5, gains={"*": Gains(p=8), "two::pivot": Gains(p=2)})
    assert env.action_names == ["one::pivot.position", "two::pivot.position"]
    assert env.step([1, 1])[0][:2] == approx([swing(8, 0.5), swing(2, 0.5)], abs=0.005)


def test_a_joint_whose_command_ends_at_the_reset_still_has_its_gains(engine_name):
    def prepare(sim, _):
        sim.joint("one::pivot").command(position=0.0, gains=Gains(p=18))
        sim.joint("two::pivot").release()

    gains = Gains(p=np.array([8, 2]))
    env = table({"*.position": (-2, 2)}, TWO, period=0.5, gains=gains, on_reset=prepare, engine=engine_name)
    assert env.step([1, 1])[0][:2] == approx([swing(18, 0.5), swing(2, 0.5)], abs=0.005)


def test_a_limit_that_was_commanded_at_the_reset_holds_for_the_actions():
    env = table(
        {"pivot.position": (-9, 9)},
        period=1,
        on_reset=lambda sim, _: sim.joint("table::pivot").command(position=0.0, max_velocity=0.25),
    )
    assert env.step([5])[0][:2] == approx([0.25, 0.25], abs=0.005)


def test_an_effort_alone_replaces_a_loop():
    assert table({"pivot.effort": (-1, 1)}, period=1, on_reset=spring).step([1])[0][1] == approx(1 / INERTIA)


def test_position_velocity_gains_and_feed_forward_are_actions_together(engine_name):
    parts = ("position", "velocity", "effort", "p_gain", "d_gain")
    env = table({f"pivot.{part}": (0, 50) for part in parts}, period=6, engine=engine_name)
    # At rest, p (position − q) + d velocity + effort is zero.
    assert env.step([1, 0.5, 3, 20, 4])[0] == approx([1 + (4 * 0.5 + 3) / 20, 0, 0], abs=1e-6)
    assert env.step([1, 0, 3, 10, 4])[0] == approx([1 + 3 / 10, 0, 0], abs=1e-6)


def test_a_velocity_with_gains_is_a_loop_on_velocity():
    env = table({"pivot.velocity": (-9, 9), "pivot.effort": (-9, 9)}, period=0.25, gains=Gains(p=2))
    assert env.step([1, 4])[0][1] == approx((1 + 4 / 2) * (1 - np.exp(-2 / INERTIA * 0.25)), rel=0.005)


def test_a_normalised_action_spans_each_joints_own_bounds_and_can_be_observed():
    env = table({"*.effort": ([0, -4], [2, -2])}, TWO, normalise=True, observations=["*.effort", "action"])
    assert env.action_space.low.tolist() == [-1, -1] and env.action_space.high.tolist() == [1, 1]
    assert env.step([0.5, -7])[0].tolist() == [1.5, -4, 0.5, -1]
    assert env.reset()[0].tolist() == [0, 0, 0, 0]


def test_parts_that_need_gains_are_refused_if_on_reset_gives_none(engine_name):
    env = table({"pivot.position": (-1, 1), "pivot.effort": (-1, 1)}, on_reset=lambda *_: None, engine=engine_name)
    with pytest.raises(InputError, match="needs gains"):
        env.step([0, 0])


def test_a_joint_that_a_plugin_has_claimed_keeps_its_gains_until_it_is_taken():
    class Owner(bandstand.Plugin):
        holder = None

        def setup(self):
            self.claim(self.model.joint("pivot"), lambda: self.holder)

    env = table({"pivot.position": (-2, 2)}, period=0.5, gains=Gains(p=8))
    owner = env.sim.add_plugin(Owner(), model="table")
    env.reset()
    assert env.step([1])[0][0] == approx(swing(8, 0.5), abs=0.005)
    owner.holder = "the controller"
    with pytest.raises(InputError, match="claimed by the controller"):
        env.step([1])


@pytest.mark.parametrize(
    ("actions", "keywords", "words"),
    [
        ({"pivot.position": (-1, 1), "pivot.velocity": (-1, 1)}, {}, "needs gains"),
        ({"pivot.effort": (-1, 1)}, {"gains": Gains(p=1)}, "no joint has one"),
        ({"pivot.position": (-1, 1)}, {"gains": (40, 1)}, "bandstand.Gains"),
        ({"pivot.position": (-1, 1)}, {"gains": Gains(p=np.nan)}, "must be finite"),
        ({"pivot.position": (-1, 1)}, {"gains": {"pivto": Gains(p=1)}}, "pivot"),
        ({"pivot.p_gain": (0, 1)}, {}, "must be one too"),
        ({"pivot.position": (-1, 1), "pivot.d_gain": (-1, 1)}, {}, "cannot be negative"),
        ({"*.position": ([0, 0], [1, 1])}, {}, "least, greatest"),
        ({"*_knee.position": (-1, 1)}, {}, "no joint, link or model matches"),
        ({"*.positon": (-1, 1)}, {}, "Did you mean 'position'"),
        ({"pivot.effort": (0, np.inf)}, {"normalise": True}, "finite bounds"),
    ],
)
def test_a_mistake_is_refused_at_once(actions, keywords, words):
    with pytest.raises(InputError, match=words):
        Environment(world(turntable()), observations=["time"], actions=actions, reward=lambda *_: 0, **keywords)
