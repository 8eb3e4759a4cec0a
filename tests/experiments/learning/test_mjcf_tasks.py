import mujoco
import numpy as np
import pytest
from pytest import approx

from bandstand import Gains
from bandstand.support.errors import InputError

pytest.importorskip("gymnasium")

from bandstand.experiments import Batch, Environment, HeightScan

HOPPER = """
<mujoco model="hopper">
  <option timestep="0.002"/>
  <worldbody>
    <geom name="floor" type="plane" size="5 5 1"/>
    <body name="body" pos="0 0 0.36">
      <freejoint/>
      <geom type="box" size="0.2 0.2 0.05"/>
      <geom type="sphere" size="0.5" contype="0" conaffinity="0" mass="0"/>
      <site name="imu"/>
      <body name="foot" pos="0 0 -0.3">
        <joint name="leg" type="slide" range="-0.1 0.1" damping="300"/>
        <geom size="0.02"/>
        <body name="sole">
          <joint name="ankle" axis="0 1 0" damping="1"/>
          <geom type="box" size="0.15 0.15 0.05"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="leg" joint="leg" kp="4000" ctrlrange="-0.05 0.1"/>
    <motor name="twist" joint="ankle" gear="2" ctrlrange="-1 1"/>
  </actuator>
  <sensor><accelerometer name="felt" site="imu"/><jointpos name="length" joint="leg"/></sensor>
  <keyframe><key name="bent" qpos="0 0 0.34 1 0 0 0 0.02 0.01" ctrl="0.02 0"/></keyframe>
</mujoco>
"""
TASK = {
    "observations": ["*.sensordata"],
    "actions": {"*.ctrl": None},
    "reward": lambda _, seen, actions: seen[..., 0],
}


@pytest.fixture
def hopper(tmp_path):
    (tmp_path / "hopper.xml").write_text(HOPPER)
    return tmp_path / "hopper.xml"


def test_each_copy_moves_under_its_controls_as_in_mujoco(hopper):
    observations = ["felt.sensordata", "length.sensordata", "felt.sensordata.2", "*.ctrl"]
    batch, model = (
        Batch(3, hopper, threads=2, **TASK | {"observations": observations}),
        mujoco.MjModel.from_xml_path(str(hopper)),
    )
    space = batch.single_action_space
    assert np.column_stack((space.low, space.high)) == approx(model.actuator_ctrlrange)
    actions = np.random.default_rng(0).uniform(space.low, space.high, (20, 3, 2))
    seen = [batch.reset()[0], *(batch.step(each)[0] for each in actions)]
    for copy in range(3):
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        for step, own in enumerate(seen):
            if step:
                data.ctrl = actions[step - 1, copy]
                mujoco.mj_step(model, data, 10)
            assert own[copy] == approx([*data.sensordata, data.sensordata[2], *data.ctrl], abs=1e-6)


def test_its_contacts_and_the_ground_beneath_it_are_observed(hopper):
    observations = ["sole.contact_force.z", "body.in_contact", "body.position.z", HeightScan("body", [0], [0])]
    env = Environment(hopper, period=1, **TASK | {"observations": observations})
    env.reset()
    force, touches, height, scanned = [env.step([0, 0])[0] for _ in range(4)][-1]
    assert force == approx(9.81 * mujoco.MjModel.from_xml_path(str(hopper)).body_mass.sum(), rel=0.01)
    assert not touches and scanned == approx(height)


def test_a_joint_that_was_held_at_the_reset_answers_to_its_actuator(hopper):
    def hold(sim, _):
        sim.joint(env.observation_names[0].removesuffix(".position")).command(position=0.0)

    env = Environment(hopper, period=1, on_reset=hold, **TASK | {"observations": ["*leg.position"]})
    env.reset()
    env.sim.set_gravity((0, 0, 0))
    assert [env.step([0.04, 0])[0] for _ in range(4)][-1] == approx([0.04], abs=1e-3)


def test_a_wrong_name_is_answered_with_the_actuators(hopper):
    with pytest.raises(InputError, match="twist"):
        Environment(hopper, **TASK | {"actions": {"twis?t.ctrl": None}})


def test_a_keyframe_at_the_reset_leaves_the_joints_their_gains(hopper):
    task = {"observations": ["ankle.effort"], "actions": {"ankle.position": (-1, 1)}, "gains": Gains(p=3)}
    env = Environment(hopper, period=0.002, on_reset=lambda sim, _: sim.set_keyframe("bent"), **TASK | task)
    env.reset()
    assert env.step([0.51])[0] == approx([3 * (0.51 - 0.01)], rel=0.01)


def test_a_copy_with_random_actuators_has_the_bits_of_one_alone_through_its_resets(hopper):
    randomise = {"actuator:*.ctrl_delay": [0, 0.03], "actuator:leg.kp": {"scale": [0.5, 2]}, "sole.friction": [0.3, 1]}
    observations = ["*.sensordata", "sole.contact_force", "ankle.position"]
    task = TASK | {"observations": observations, "randomise": randomise, "keyframe": "bent", "duration": 0.1}
    batch, env = Batch(2, hopper, threads=2, **task), Environment(hopper, **task)
    assert (batch.reset(seed=3)[0][1] == env.reset(seed=4)[0]).all()
    ended = False
    for actions in np.random.default_rng(0).uniform(-0.05, 0.05, (14, 2, 2)):
        alone, *_, ended, _ = (*env.reset()[:1], False, None) if ended else env.step(actions[1])
        assert (batch.step(actions)[0][1] == alone).all()


def test_a_joint_and_its_actuator_cannot_both_take_actions(hopper):
    with pytest.raises(InputError, match="both 'body::ankle' and the ctrl"):
        Environment(hopper, **TASK | {"actions": {"*.ctrl": None, "ankle.position": (-1, 1)}})
    Environment(hopper, **TASK | {"actions": {"leg.ctrl": None, "ankle.position": (-1, 1)}}).reset()


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("motor_gain", "kp or gain"), ("delay", "ctrl_delay"), ("max_effort", "max_force"), ("dead_band", "position")],
)
def test_what_would_vary_with_no_effect_on_controls_is_refused(hopper, name, remedy):
    with pytest.raises(InputError, match=f"the {name} of 'body::ankle' .*{remedy}"):
        Environment(hopper, randomise={f"ankle.{name}": [0.1, 0.2]}, **TASK).reset()
