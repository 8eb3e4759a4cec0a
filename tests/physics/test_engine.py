"""The core of the protocol: stepping, reading, rebuilding and saving."""

import pickle
from dataclasses import replace
from math import pi

import numpy as np
import pytest
from physics.rigs import G, Rig, Z, at, ball, body, cube, flywheel, ground, joint, layout, link, pendulum, rover
from pytest import approx

from bandstand.physics.commands import Effort, Gains, Pid, Position, Profile, Velocity
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box
from bandstand.support.errors import InputError, SimulationError


def busy(engine_class):
    rig = Rig(engine_class, ground(), rover(), cube(pose=at(0.3, 0, 0.2, 0.3)), replace(pendulum(), pose=at(3, 0, 1)))
    rig.command("rover::left", Velocity(Profile((0.0, 0.5), ((0.0, 10.0), (5.0,))), max_effort=2))
    rig.command("rover::right", Velocity(6))
    rig.command("pivot", Pid(1.0, Gains(p=20, i=10, d=2)))
    return rig


def test_an_empty_world_runs(engine_class):
    rig = Rig(engine_class, layout())
    rig.run(0.01)
    assert rig.engine.steps == 10
    assert rig.engine.link_poses()[1].shape == (0, 4)


def test_a_falling_body_reports_the_present(engine_class):
    rig = Rig(engine_class, ball(pose=at(z=10, roll=pi / 2)))
    assert rig.state("ball").linear_acceleration == (0, 0, 0)
    rig.run(1.0)
    state = rig.state("ball")
    assert state.position[2] == approx(10 - G / 2, abs=G * 0.001)  # first order in the step
    assert state.linear_velocity == approx((0, -G, 0), abs=1e-9)
    assert state.linear_acceleration == approx((0, -G, 0), abs=1e-9)


def test_a_frame_on_a_flywheel_feels_tangential_and_centripetal_acceleration(engine_class):
    rig = Rig(engine_class, flywheel(direction=Z))
    rig.command("pivot", Effort(0.02))
    rig.run(1.5)
    state = rig.state("disc", at(x=0.5))
    assert state.angular_velocity == approx((0, 0, 3))
    assert state.angular_acceleration == approx((0, 0, 2))
    assert state.linear_velocity == approx((0, 1.5, 0), abs=1e-9)
    assert state.linear_acceleration == approx((-4.5, 1, 0), abs=0.01)


def test_neither_reading_nor_splitting_steps_changes_a_bit(engine_class):
    whole, split = busy(engine_class), busy(engine_class)
    whole.run(1.0)
    split.trace(1.0, lambda: (split.bits(), split.state("base"), split.engine.save())[1].position)
    assert whole.bits() == split.bits()


def test_a_saved_state_gives_the_same_bits_in_another_engine(engine_class):
    first, second = busy(engine_class), Rig(engine_class, busy(engine_class).layout)
    first.run(0.3)
    first.engine.displace([first.link("ground")], at(z=-0.001))
    first.engine.displace([first.link("bob")], at(x=1))
    saved, reading = first.engine.save(), (first.state("base"), first.effort())
    first.run(0.7)
    expected = first.bits()
    for rig, state in ((first, saved), (second, pickle.loads(pickle.dumps(saved)))):
        rig.engine.load(state)
        assert (rig.state("base"), rig.effort()) == reading
        rig.run(0.7)
        assert (rig.bits(), rig.engine.steps) == (expected, 1000)


def test_a_reset_returns_to_the_description(engine_class):
    models = (ground(), cube(pose=at(z=0.2, roll=0.3)), pendulum(initial_position=0.5))
    fresh, used = Rig(engine_class, *models), Rig(engine_class, *models)
    used.command("pivot", Velocity(1))
    used.engine.displace([used.link("bob")], at(x=1))
    used.engine.displace([used.link("ground")], at(z=-1))
    used.engine.weld(used.link("bob"), used.link("cube"))
    used.run(0.3)
    used.engine.reset()
    assert (used.engine.steps, used.angle()) == (0, 0.5)
    fresh.run(0.3)
    used.run(0.3)
    assert used.bits() == fresh.bits()


def test_a_rebuild_keeps_the_motion_and_commands_of_what_stays(engine_class):
    kept, rebuilt = busy(engine_class), busy(engine_class)
    kept.run(0.6)
    rebuilt.run(0.3)
    _, *others = models = kept.layout.world.models
    rebuilt.rebuild(ball(pose=at(5, 5, 1)), *others, models[0])
    assert rebuilt.position("ball") == approx((5, 5, 1))
    rebuilt.run(0.3)
    assert rebuilt.engine.steps == 600
    for name in ("base", "cube", "bob"):
        assert rebuilt.position(name) == approx(kept.position(name), abs=1e-5)
    assert rebuilt.angle() == approx(kept.angle(), abs=1e-9)


def test_a_link_whose_joint_is_removed_flies_on(engine_class):
    rig = Rig(engine_class, pendulum(initial_position=1.0))
    rig.run(0.3)
    before = rig.state("bob", at(z=-0.5))
    rig.rebuild(replace(pendulum(), joints=()))
    for kept, was in zip(rig.state("bob", at(z=-0.5))[:4], before[:4], strict=True):
        assert kept == approx(was, abs=1e-9)


def test_static_and_anchored_models_can_be_displaced(engine_class):
    table = body("table", Box((1, 1, 0.1)), at(z=0.45), static=True)
    models = (ground(), table, cube(pose=at(2, 0, 0.6)), pendulum(initial_position=0.4, friction=10))
    rig = Rig(engine_class, *models)
    rig.engine.displace([rig.link("table")], at(x=2))
    rig.engine.displace([rig.link("bob")], at(y=3, yaw=pi / 2))
    rig.rebuild(*models, ball(pose=at(z=0.6)))
    rig.run(1.0)
    assert rig.position("table") == approx((2, 0, 0.45))
    assert rig.position("cube")[2] == approx(0.55, abs=1e-3)
    assert rig.position("ball")[2] == approx(0.05, abs=1e-3)
    assert rig.pose("bob").matrix == approx(at(0, 3, 1, 0, 0.4, pi / 2).matrix, abs=1e-4)


def test_a_displaced_robot_keeps_its_joints_and_comes_to_rest(engine_class):
    rig = busy(engine_class)
    rig.run(0.5)
    angle, pose = rig.angle("rover::left"), rig.pose("caster")
    rig.engine.displace(rig.layout.models["rover"].links, at(1, 2, 0, yaw=1))
    assert rig.pose("caster").matrix == approx((at(1, 2, 0, yaw=1) @ pose).matrix)
    assert rig.angle("rover::left") == angle
    assert rig.velocity("base") == approx(0)


def test_divergence_names_the_time_and_the_link_and_writes_nothing(engine_class, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rig = Rig(engine_class, ground(), cube(pose=at(2, 0, 0.05)), flywheel())
    rig.run(0.1)
    capfd.readouterr()
    rig.command("pivot", Effort(1e300))
    with pytest.raises(SimulationError, match=r"0\.101 s.*'flywheel::disc'"):
        rig.run(1.0)
    assert rig.engine.steps == 100
    assert np.isfinite(rig.engine.link_poses()[1]).all()
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "command",
    [
        Effort(np.nan),
        Velocity(np.inf),
        Velocity(1, max_effort=-1),
        Position(0, max_velocity=np.nan),
        Pid(0, Gains(p=np.nan)),
        Effort(Profile((1.0, 0.0), ((0.0,), (1.0,)))),
        Effort(Profile((0.0,), ((np.nan,),))),
        Effort(Profile((0.0,), ((1.0,) * 7,))),
    ],
)
def test_a_bad_command_is_refused_and_the_last_one_holds(engine_class, command):
    rig = Rig(engine_class, flywheel())
    rig.command("pivot", Velocity(Profile((0.0,), ((2.0,),))))
    with pytest.raises(InputError, match="flywheel::pivot"):
        rig.command("pivot", command)
    rig.run(0.01)
    assert rig.rate() == approx(2)


def test_a_fixed_joint_reads_zero_and_cannot_be_driven(engine_class):
    rig = Rig(engine_class, rover())
    assert (rig.angle("mount"), rig.rate("mount"), rig.effort("mount")) == (0, 0, 0)
    with pytest.raises(InputError, match="fixed"):
        rig.command("mount", Effort(1))


def test_a_failed_rebuild_changes_nothing(engine_class):
    rig = Rig(engine_class, pendulum(initial_position=1.0))
    rig.run(0.1)
    before = rig.bits()
    weightless = ModelDescription(
        name="bad", links=(link("ghost", mass=0.0),), joints=(joint("hinge", "world", "ghost"),)
    )
    with pytest.raises(InputError, match="ghost"):
        rig.engine.rebuild(layout(pendulum(), weightless), rig.findings)
    assert rig.bits() == before


def test_a_trial_that_moves_and_welds_repeats_after_each_reset(engine_class):
    rig, results = Rig(engine_class, ground(), cube(pose=at(0.3, 0, 1)), ball(), pendulum(initial_position=1.0)), set()
    for _ in range(3):
        rig.run(0.05)
        rig.engine.displace([rig.link("ground")], at(z=-0.01, roll=0.1))
        rig.engine.weld(rig.link("bob"), rig.link("cube"))
        rig.run(0.3)
        results.add(rig.bits())
        rig.engine.reset()
    assert len(results) == 1
