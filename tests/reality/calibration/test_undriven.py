"""Joints that the log leaves out, in logs that come from the equation of one rigid pendulum."""

from functools import partial

import numpy as np
import pytest
from helpers.swinging import URDF
from pytest import approx

import bandstand
from bandstand import InputError, reality

calibrate = partial(reality.calibrate, report=False, workers=1)


def jointed(lab, *joints):
    """Add links to a pendulum of 0.6 kg. While they are locked, it is the pendulum of 1.2 kg that is logged."""
    text, parent = "", "arm"
    for name, kind, height in joints:
        limit = '<limit lower="-3" upper="3" effort="100" velocity="100"/>' * (kind == "revolute")
        text += (
            f'<link name="{name}_link"><inertial><origin xyz="0 0 {-0.3 - height}"/><mass value="{0.6 / len(joints)}"/>'
            '<inertia ixx="1e-5" iyy="1e-5" izz="1e-5"/></inertial></link>'
            f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}_link"/>'
            f'<origin xyz="0 0 -0.1"/><axis xyz="0 1 0"/>{limit}</joint>'
        )
        parent = f"{name}_link"
    (lab.folder / "pendulum.urdf").write_text(URDF.replace('"1.0"/>', '"0.6"/>').replace("</robot>", text + "</robot>"))
    return partial(lab.config, parameters={"pivot.damping": [0, 1]}, step=0.002, validate=None)


def about_joints(found):
    return " ".join(each for each in found.warnings if "no input drives" in each)


@pytest.mark.parametrize("kind", ["revolute", "continuous"])
def test_joints_that_were_held_are_held_and_named(lab, kind):
    config = jointed(lab.logs(damping=0.4), ("elbow", kind, -0.1), ("wrist", kind, -0.2))
    found = calibrate(config())
    damping = found.parameters["pivot.damping"]
    assert found.passed and damping.low < 0.4 < damping.high and damping.value == approx(0.4, rel=0.02)
    assert "Held" in about_joints(found) and "elbow and pendulum::wrist" in about_joints(found)


def test_the_file_may_say_which_were_held(lab):
    config = jointed(lab.logs(damping=0.4), ("elbow", "revolute", -0.1))
    found = calibrate(config(held=["elb*"]))
    assert found.parameters["pivot.damping"].value == approx(0.4, rel=0.02) and not about_joints(found)
    limp = calibrate(config(passive=["elbow"]))
    assert limp.fit.after > 2 * found.fit.after and not about_joints(limp)
    with pytest.raises(InputError, match="Did you mean 'elbow'"):
        calibrate(config(held=["elbo"]))


def wheeled(lab):
    """A wheel on the pivot's own axis adds 0.02 kg m² while it is locked, and nothing while it spins freely."""
    wheel = (
        '<link name="wheel"><inertial><mass value="0.1"/><inertia ixx="0.02" iyy="0.02" izz="0.02"/></inertial></link>'
        '<joint name="hub" type="revolute"><parent link="arm"/><child link="wheel"/><axis xyz="0 1 0"/>'
        '<limit lower="-30" upper="30" effort="100" velocity="100"/></joint></robot>'
    )
    (lab.folder / "pendulum.urdf").write_text(URDF.replace("</robot>", wheel))
    return lab.logs(mass=1.0, armature=0.03)


def test_a_joint_that_was_passive_is_left_so(lab):
    found = calibrate(wheeled(lab).config(parameters={"pivot.damping": [0, 1]}, set={"pivot.armature": 0.03}))
    assert found.parameters["pivot.damping"].value == approx(0.08, rel=0.02)
    assert "Left passive: pendulum::hub." in about_joints(found)


def test_where_the_log_cannot_tell_the_interval_spans_both(lab):
    found = calibrate(wheeled(lab).config(parameters={"pivot.damping": [0, 1], "pivot.armature": [0, 0.1]}))
    armature = found.parameters["pivot.armature"]
    assert armature.low < 0.0101 and armature.high > 0.0299 and "span both" in about_joints(found)


def test_a_joint_with_a_servo_is_held_where_it_is_started_and_not_where_the_model_has_it(lab):
    """Bending the elbow changes the inertia about the base, and so how far a torque turns the arm."""
    with bandstand.load("bandstand://arm", name="arm", activate=(), ground=False, step=0.005) as sim:
        elbow, base, rows = sim.joint("arm::elbow_joint"), sim.joint("arm::shoulder_pan_joint"), []
        elbow.set_position(bent := elbow.position - 1)
        elbow.command(position=bent)
        base.set_dynamics(damping=4.0)
        for count in range(150):
            rows.append((sim.time, torque := 20 * np.cos(0.06 * count), base.position))
            base.command(effort=torque)
            sim.run(0.01)
    np.savetxt(lab.folder / "run_00.csv", rows, delimiter=",", header="time,torque,angle", comments="")
    found = calibrate(
        lab.config(
            model="bandstand://arm",
            step=0.005,
            inputs={"shoulder_pan_joint.effort": "torque"},
            outputs={"shoulder_pan_joint.position": "angle"},
            initial={"elbow_joint.position": bent},
            parameters={"shoulder_pan_joint.damping": [0, 10]},
            validate=None,
        )
    )
    assert found.parameters["shoulder_pan_joint.damping"].value == approx(4, rel=0.01)
    assert "elbow_joint" in about_joints(found) and "passive:" not in about_joints(found)
