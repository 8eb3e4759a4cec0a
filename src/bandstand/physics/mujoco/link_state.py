"""Putting links somewhere, and setting them in motion."""

from collections.abc import Sequence

import numpy as np

from bandstand.geometry.pose import Pose, Vector
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.state import free_addresses, link_pose


def displace(machine: CompiledModel, links: set[int], new_from_old: Pose) -> None:
    """Move the bodies among some links whose parents are not. One on a joint takes the joint's anchor along."""
    model, data = machine.model, machine.data
    bases = [branch for branch in machine.tree.branches if branch.link in links and branch.parent not in links]
    poses = {link: link_pose(machine, link) for branch in bases for link in (branch.link, branch.parent)}
    for branch in bases:
        body, pose = machine.translation.bodies[branch].id, new_from_old @ poses[branch.link]
        if machine.tree.is_free(branch):
            qpos, dofs = free_addresses(machine, body)
            data.qpos[qpos] = (*pose.xyz, *pose.wxyz)
            data.qvel[dofs] = data.qacc_warmstart[dofs] = machine.acceleration[dofs] = 0.0
        elif branch.joint is None:
            mocap = model.body_mocapid[body]
            data.mocap_pos[mocap], data.mocap_quat[mocap], machine.twists[mocap] = pose.xyz, pose.wxyz, 0.0
        else:
            mount = poses[branch.parent] @ Pose(model.body_pos[body], model.body_quat[body])
            mount = poses[branch.parent].inverse() @ new_from_old @ mount
            model.body_pos[body], model.body_quat[body] = mount.xyz, mount.wxyz
    machine.attachments.point_to_effects()
    machine.changed()
    if not all(map(machine.tree.is_free, bases)):
        machine.moved_statics()


def set_velocity(machine: CompiledModel, links: Sequence[int], linear: Vector, angular: Vector, origin: Vector) -> None:
    for link in links:
        pose, body = link_pose(machine, link), machine.link_bodies[link]
        velocity = np.cross(angular, pose.position - origin) + linear
        if machine.tree.is_free(machine.tree.link_branches[link]):
            machine.data.qvel[free_addresses(machine, body)[1]] = (*velocity, *(np.array(angular) @ pose.rotation))
        elif machine.layout.links[link].link.kinematic and body:
            machine.twists[machine.model.body_mocapid[body]] = (*velocity, *angular)
    machine.attachments.point_to_effects()
    machine.changed()
