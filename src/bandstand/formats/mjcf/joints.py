"""The axes of a compiled model's joints, with what its actuators and equalities say about them."""

from collections import defaultdict
from collections.abc import Mapping
from math import inf

import mujoco
import numpy as np

from bandstand.formats.mjcf.document import MjcfDocument
from bandstand.formats.mjcf.shapes import vector
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.physics.mujoco.mjcf.translation import joint_motion
from bandstand.scene.model import Axis, JointType, Mimic
from bandstand.support.errors import Findings

_JOINT = mujoco.mjtJoint


class Axes:
    """Reads joints' axes, with the effort that their actuators allow and the mimics that equalities make."""

    def __init__(self, document: MjcfDocument, names: Mapping[int, str], findings: Findings) -> None:
        self._document, self._model, self._findings = document, document.model, findings
        self._efforts = _actuator_efforts(document.model)
        self._mimics: dict[int, Mimic] = {}
        for equality in document.spec.equalities:
            if equality.type == mujoco.mjtEq.mjEQ_JOINT and equality.active:
                self._add_mimic(equality, names)

    def of(self, joint: mujoco.MjsJoint) -> tuple[JointType, tuple[Axis, ...]]:
        """Return a joint's type and axes. What the description cannot hold of a ball or free joint is a finding."""
        model, index = self._model, joint.id
        dof, position = model.jnt_dofadr[index], model.jnt_qposadr[index]
        damping, friction = float(model.dof_damping[dof]), float(model.dof_frictionloss[dof])
        stiffness, limited = float(model.jnt_stiffness[index]), bool(model.jnt_limited[index])
        if joint.type in (_JOINT.mjJNT_BALL, _JOINT.mjJNT_FREE):
            free = joint.type == _JOINT.mjJNT_FREE
            if limited or (free and (damping or friction or stiffness)):
                lost = "a free joint has no damping, friction or spring" if free else "a ball has no range"
                self._findings.ignored(self._document.node(joint).source, f"{lost}. Use hinges and slides for those.")
            ball = Axis(damping=damping, friction=friction, spring_stiffness=stiffness)
            return ("floating", ()) if free else ("ball", (ball,))
        lower, upper = model.jnt_range[index].tolist() if limited else (-inf, inf)
        cap = float(np.abs(model.jnt_actfrcrange[index]).max()) if model.jnt_actfrclimited[index] else inf
        axis = Axis(
            direction=vector(model.jnt_axis[index]),
            lower=lower,
            upper=upper,
            effort=min(cap, self._efforts.get(index) or inf),
            damping=damping,
            friction=friction,
            spring_stiffness=stiffness,
            spring_reference=float(model.qpos_spring[position]),
            initial_position=float(model.qpos0[position]),
            mimic=self._mimics.get(index),
        )
        return "prismatic" if joint.type == _JOINT.mjJNT_SLIDE else "revolute" if limited else "continuous", (axis,)

    def _add_mimic(self, equality: mujoco.MjsEquality, names: Mapping[int, str]) -> None:
        """MuJoCo holds y − y₀ = a₀ + a₁ (x − x₀) + …, where x₀ and y₀ are the joints' references."""
        model, source = self._model, self._document.node(equality).source
        follower, leader = int(model.eq_obj1id[equality.id]), int(model.eq_obj2id[equality.id])
        constant, slope, *higher = model.eq_data[equality.id, :5].tolist()
        roots = model.body_rootid[model.jnt_bodyid]
        if leader < 0 or follower in self._mimics or roots[leader] != roots[follower]:
            self._findings.ignored(source, "a joint can only follow one other joint, of the same robot.")
            return
        if any(higher):
            self._findings.approximated(source, "only the constant and linear terms of polycoef couple the joints.")
        self._mimics[follower] = Mimic(
            joint=names[leader],
            multiplier=slope,
            offset=constant + float(model.qpos0[model.jnt_qposadr[follower]]),
            reference=float(model.qpos0[model.jnt_qposadr[leader]]),
        )


def motion(model: mujoco.MjModel, joint: int) -> Pose:
    """Return how a joint moves its body on the way from zero to its ``ref``."""
    if model.jnt_type[joint] == _JOINT.mjJNT_BALL:
        return IDENTITY
    return joint_motion(
        model.jnt_type[joint], model.jnt_pos[joint], model.jnt_axis[joint], model.qpos0[model.jnt_qposadr[joint]]
    )


def _actuator_efforts(model: mujoco.MjModel) -> dict[int, float]:
    """Return the most that the actuators of each joint can apply together."""
    efforts: dict[int, float] = defaultdict(float)
    for index in range(len(model.actuator_trntype)):
        if model.actuator_trntype[index] != mujoco.mjtTrn.mjTRN_JOINT or model.actuator_ctrlnum[index] != 1:
            continue
        actuator = model.actuator(index)
        force = float(np.abs(actuator.forcerange).max()) if actuator.forcelimited[0] else inf
        is_motor = not (actuator.gaintype[0] or actuator.biastype[0] or actuator.dyntype[0])
        if is_motor and actuator.ctrllimited[0]:
            force = min(force, float(np.abs(actuator.ctrlrange).max() * abs(actuator.gainprm[0])))
        if gear := abs(float(np.ravel(actuator.gear)[0])):
            efforts[int(actuator.trnid[0])] += force * gear
    return efforts
