"""MJCF's controls, keyframes, equalities, topics and parameters, as a user reaches them."""

import pickle
from collections import Counter

import mujoco
import numpy as np
import pytest
from mcap.reader import make_reader
from physics.mjcf_samples import ARM, FLOOR, HOPPER, KNEE, SAMPLES, SERVOS, drive, in_mujoco, mjcf, poses_in, poses_of
from pytest import approx

import bandstand
from bandstand import InputError, build, bundled
from bandstand.experiments import Parameters

CROUCH = '<keyframe><key name="crouch" qpos="1 2 0.39 0 0 0 1 0.01" qvel="0 0 0 0 0 0 0.1" ctrl="0.015"/></keyframe>'
SENSOR = '<sensor><jointpos name="knee-angle" joint="knee"/></sensor>'


def test_controls_go_by_name_and_wildcard_and_have_their_ranges():
    with bandstand.load(SAMPLES["pid and dc motors"]) as sim:
        assert sim.model("upper").controls(["actuator0.*"]).names == ("actuator0.pos", "actuator0.vel")
    with bandstand.load(mjcf(ARM, SERVOS.replace('kp="10"', 'kp="10" ctrlrange="-1 2"'))) as sim:
        robot = sim.model("bot")
        backwards = robot.controls(["elbow", "sh*"])
        backwards.set([0.1, 0.2])
        assert (robot.ctrl.tolist(), sim.controls().names) == ([0.2, 0.1], ("bot::shoulder", "bot::elbow"))
        assert backwards.limits.tolist() == [[-1, 2], [-np.inf, np.inf]]
        sim.spawn(mjcf(HOPPER, KNEE), name="other", pose=(3, 0, 0.5))
        assert (backwards.values.tolist(), len(sim.ctrl)) == ([0.1, 0.2], 3)
        sim.remove("bot")
        with pytest.raises(InputError, match="has been removed"):
            backwards.set([0, 0])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.0], "2 finite"),
        (np.array([0, np.nan]), "2 finite"),
        ({"elbo": 1}, "Did you mean 'elbow'"),
        ("ab", "ctrl"),
        ([1e11, 1], "beyond"),
    ],
)
def test_bad_controls_are_refused_and_change_nothing(values, message):
    with bandstand.load(mjcf(ARM, SERVOS)) as sim:
        with pytest.raises(InputError, match=message):
            sim.model("bot").ctrl = values
        with pytest.raises(ValueError, match="read-only"):
            sim.ctrl[0] = 1
        assert not sim.ctrl.any()


def test_a_world_without_mjcf_has_no_controls_or_keyframes():
    with bandstand.load(bundled.ROVER) as sim:
        assert (len(sim.ctrl), sim.keyframes, sim.sensordata) == (0, [], {})
        with pytest.raises(InputError, match="no keyframe 'home'"):
            sim.set_keyframe("home")


@pytest.mark.parametrize("floor", [FLOOR, ""])
def test_a_run_starts_in_a_keyframe_and_a_reset_returns_to_it(floor):
    _, data = in_mujoco(mjcf(FLOOR + HOPPER, KNEE + CROUCH), 100, driven=False)
    with bandstand.load(mjcf(floor + HOPPER, KNEE + CROUCH), keyframe="crouch") as sim:
        robot = list(sim.models.values())[-1]
        for _ in range(2):
            sim.step(100)
            assert poses_of(robot) == approx(poses_in(data), abs=1e-8)
            sim.reset()
    with pytest.raises(InputError, match="Did you mean 'crouch'"):
        bandstand.load(mjcf(floor + HOPPER, KNEE + CROUCH), keyframe="croch")


def test_a_keyframe_leaves_a_base_where_it_was_spawned_and_other_robots_alone():
    with bandstand.load(build.world("gazebo")) as sim:
        one, other = (sim.spawn(mjcf(HOPPER, KNEE + CROUCH), pose=(x, 0, 0.5)) for x in (3, 6))
        one.joint("knee").command(position=-0.05)
        sim.run(0.5)
        one.set_keyframe("crouch")
        assert (*one.pose.xyz, one.joint("knee").position, *sim.ctrl) == approx((3, 0, 0.5, 0.01, 0.015, 0))
        assert other.pose.xyz[2] < 0.45
        sim.run(1.0)
        assert one.joint("knee").position > 0.01


def test_an_equality_is_switched_as_in_mujoco_until_a_reset():
    model, data = in_mujoco(SAMPLES["coupled joints"], 0)
    data.eq_active = False
    mujoco.mj_step(model, data, 100)
    with bandstand.load(SAMPLES["coupled joints"]) as sim:
        sim.model("upper").set_equality("equality0", False)
        sim.step(100)
        assert sim.joint("upper::elbow").position == approx(data.qpos[1])
        sim.reset()
        sim.step(100)
        assert sim.joint("upper::elbow").position == approx(in_mujoco(SAMPLES["coupled joints"], 100)[1].qpos[1])


def test_topics_carry_controls_and_readings():
    with bandstand.load(mjcf(HOPPER, KNEE + SENSOR), name="go 1", namespace="team") as sim:
        readings = sim.collect("/team/model/go_1/sensordata/knee_angle")
        sim.publish("/team/model/go_1/ctrl", {"data": [0.01]})
        with pytest.warns(UserWarning, match="ignores .* 1 finite"):
            sim.publish("/team/model/go_1/ctrl", {"data": [0.0, 0.0]})
        sim.run(0.1)
        assert sim.read("/team/model/go_1/ctrl_state").data.tolist() == [0.01]
        assert readings[-1].data == sim.model("go 1").sensordata["knee-angle"] != 0


def test_gains_and_tendons_are_parameters_that_a_reset_undoes_and_a_snapshot_keeps():
    def text(kp, kv, gear, most, stiffness):
        tendon = f'<tendon><fixed name="t" stiffness="{stiffness}"><joint joint="elbow" coef="1"/></fixed></tendon>'
        servo = f'<position name="shoulder" joint="shoulder" kp="{kp}" kv="{kv}" forcerange="-{most} {most}"/>'
        return mjcf(ARM, f'{tendon}<actuator>{servo}<motor name="m" joint="elbow" gear="{gear}"/></actuator>')

    before, after = (30, 1, 1, 9, 1), (50, 2, -3, 4, 2)
    names = ("actuator:*.kp", "shoulder.kv", "m.gear", "shoulder.max_force", "t.stiffness")
    with bandstand.load(text(*before)) as sim, bandstand.load(text(*before)) as other:
        assert tuple(map(Parameters(sim).get, names)) == before
        Parameters(sim).set(dict(zip(names, after, strict=True)))
        other.restore(pickle.loads(pickle.dumps(sim.snapshot())))
        sim.reset()
        for each, values in ((other, after), (sim, before)):
            drive(each, 200)
            assert poses_of(each.model("bot")) == approx(poses_in(in_mujoco(text(*values), 200)[1]), abs=1e-9)


@pytest.mark.parametrize("buffer", ["", 'nsample="30"'])
def test_a_delay_of_controls_is_a_parameter_that_acts_as_mujocos_own(buffer):
    def text(more):
        return mjcf(ARM, f'<actuator><position name="servo" joint="shoulder" kp="30" kv="1" {more}/></actuator>')

    with bandstand.load(text(buffer)) as sim:
        for delay in (0.02, 0.007, 0):
            sim.reset()
            Parameters(sim).set({"servo.ctrl_delay": delay})
            drive(sim, 200)
            theirs = in_mujoco(text(f'delay="{delay}" nsample="30"'), 200)[1]
            assert poses_of(sim.model("bot")) == approx(poses_in(theirs), abs=1e-9)
        for delay in (-1, 1e9):
            with pytest.raises(InputError, match="ctrl_delay"):
                Parameters(sim).set({"servo.ctrl_delay": delay})


@pytest.mark.parametrize("name", ["out.sdf", "out.urdf"])
def test_what_another_format_cannot_keep_is_a_finding(name, tmp_path):
    findings = bandstand.convert(mjcf(HOPPER, f"\n{KNEE}\n{CROUCH}"), tmp_path / name).findings
    lines = {
        word: [each.line for each in findings if word in each.message]
        for word in ("armature", "actuators", "keyframes")
    }
    assert lines == {"armature": [5], "actuators": [10], "keyframes": [11]}


def test_what_another_engine_cannot_run_is_a_finding_and_an_error():
    pytest.importorskip("dartpy")
    with bandstand.load(mjcf(HOPPER, KNEE), engine="dart") as sim:
        assert any("on this engine, actuators" in each.message for each in sim.findings)
        with pytest.raises(InputError, match="only the engine 'mujoco'"):
            sim.ctrl = [0.0]


def test_a_recording_has_the_controls_and_readings_and_changes_no_bit(tmp_path):
    with bandstand.load(mjcf(HOPPER, KNEE + SENSOR)) as sim:
        drive(sim, 100)
        unrecorded = poses_of(sim.model("bot"))
        sim.reset()
        with bandstand.record(sim, tmp_path / "run.mcap"):
            drive(sim, 100)
        assert (poses_of(sim.model("bot")) == unrecorded).all()
    with (tmp_path / "run.mcap").open("rb") as file:
        counts = Counter(channel.topic for _, channel, _ in make_reader(file).iter_messages())
    assert counts["/model/bot/ctrl_state"] == counts["/model/bot/sensordata/knee_angle"] == approx(20, abs=1)
