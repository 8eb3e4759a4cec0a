"""Each of MuJoCo's features, in a file of our own, against plain MuJoCo."""

import mujoco
import numpy as np
import pytest
from physics.mjcf_samples import SAMPLES, drive, in_mujoco, poses_in, poses_of
from pytest import approx

import bandstand
from bandstand import build

STEPS = 300


def started(source):
    sim = bandstand.load(source, strict=True)
    if sim.keyframes:
        sim.set_keyframe(sim.keyframes[0])
    return sim


@pytest.mark.parametrize("feature", SAMPLES)
def test_a_file_moves_and_measures_as_in_mujoco(feature):
    model, data = in_mujoco(SAMPLES[feature], STEPS)
    with started(SAMPLES[feature]) as sim:
        drive(sim, STEPS)
        assert poses_of(*sim.models.values()) == approx(poses_in(data), abs=1e-7)
        assert np.concatenate([[], *sim.sensordata.values()]) == approx(data.sensordata, abs=1e-6)
    assert np.abs(data.qpos - model.qpos0).max() > 0.02


@pytest.mark.parametrize("feature", SAMPLES)
def test_a_converted_file_moves_in_mujoco_as_its_source_does(feature, tmp_path):
    conversion = bandstand.convert(SAMPLES[feature], tmp_path / "out.xml", strict=True)
    _, theirs = in_mujoco(SAMPLES[feature], STEPS)
    _, ours = in_mujoco(mujoco.MjModel.from_xml_path(str(conversion.files[0])), STEPS)
    assert ours.qpos == approx(theirs.qpos, abs=1e-6)
    assert ours.sensordata == approx(theirs.sensordata, abs=1e-5)


@pytest.mark.parametrize("feature", ["servos", "delays", "pid and dc motors", "one iteration", "mocap", "sensors"])
def test_a_restore_a_reset_and_a_spawn_keep_every_bit(feature):
    def outcome():
        drive(sim, 50)
        return poses_of(*models).tobytes(), [each.tobytes() for each in sim.sensordata.values()]

    with bandstand.load(SAMPLES[feature]) as sim:
        models = list(sim.models.values())
        first = outcome()
        snapshot, second = sim.snapshot(), outcome()
        sim.restore(snapshot)
        assert [each.tobytes() for each in sim.sensordata.values()] == first[1]
        assert outcome() == second
        sim.restore(snapshot)
        sim.spawn(build.model("far", build.link("box", build.box(0.1, 0.1, 0.1))), pose=(0, -3, 0.2))
        assert outcome() == second
        sim.reset()
        assert outcome() == first


def test_sensors_measure_a_state_that_was_set_as_mj_forward_does():
    model, data = in_mujoco(SAMPLES["sensors"], 0)
    data.joint("knee").qpos, data.ctrl = -0.08, 0.05
    mujoco.mj_forward(model, data)
    with bandstand.load(SAMPLES["sensors"]) as sim:
        sim.joint("trunk::knee").set_position(-0.08)
        sim.ctrl = [0.05]
        assert np.concatenate(list(sim.sensordata.values())) == approx(data.sensordata, abs=1e-6)


def test_contacts_efforts_and_wrenches_are_mujocos():
    model, data = in_mujoco(SAMPLES["sensors"], STEPS)
    with bandstand.load(SAMPLES["sensors"]) as sim:
        drive(sim, STEPS)
        touch, *_ = data.sensordata
        assert touch > 10
        assert sum(each.force[2] for each in sim.link("trunk::leg").contacts()) == approx(touch)
        knee = sim.joint("trunk::knee")
        assert knee.effort == approx(data.joint("knee").qfrc_actuator[0])
        assert knee.wrench.force == approx(data.sensordata[model.sensor_adr[3] :][:3], abs=1e-6)
