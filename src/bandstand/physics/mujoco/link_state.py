"""Sets the pose and the velocity of links, in MuJoCo's joint coordinates."""

from collections.abc import Sequence

import numpy as np

from bandstand.geometry.pose import Pose, Vector
from bandstand.physics.mujoco.running_model import RunningModel
from bandstand.physics.mujoco.state import free_addresses, link_pose


def displace(compiled: RunningModel, links: set[int], new_from_old: Pose) -> None:
    """Move the bodies among some links whose parents are not. One on a joint takes the joint's anchor along."""
    model, data = compiled.model, compiled.data
    bases = [branch for branch in compiled.tree.branches if branch.link in links and branch.parent not in links]
    poses = {link: link_pose(compiled, link) for branch in bases for link in (branch.link, branch.parent)}
    for branch in bases:
        body, pose = compiled.translation.bodies[branch].id, new_from_old @ poses[branch.link]
        if compiled.tree.is_free(branch):
            qpos, dofs = free_addresses(compiled, body)
            data.qpos[qpos] = (*pose.xyz, *pose.wxyz)
            data.qvel[dofs] = data.qacc_warmstart[dofs] = compiled.acceleration[dofs] = 0.0
        elif branch.joint is None:
            mocap = model.body_mocapid[body]
            data.mocap_pos[mocap], data.mocap_quat[mocap], compiled.twists[mocap] = pose.xyz, pose.wxyz, 0.0
        else:
            mount = poses[branch.parent] @ Pose(model.body_pos[body], model.body_quat[body])
            mount = poses[branch.parent].inverse() @ new_from_old @ mount
            model.body_pos[body], model.body_quat[body] = mount.xyz, mount.wxyz
    compiled.attachments.point_to_effects()
    compiled.changed()
    if not all(map(compiled.tree.is_free, bases)):
        compiled.moved_statics()


def set_velocity(compiled: RunningModel, links: Sequence[int], linear: Vector, angular: Vector, origin: Vector) -> None:
    """Give the free and kinematic links among these the twist of one rigid body, taken at `origin` in the world."""
    for link in links:
        pose, body = link_pose(compiled, link), compiled.link_bodies[link]
        velocity = np.cross(angular, pose.position - origin) + linear
        if compiled.tree.is_free(compiled.tree.link_branches[link]):
            compiled.data.qvel[free_addresses(compiled, body)[1]] = (*velocity, *(np.array(angular) @ pose.rotation))
        elif compiled.layout.links[link].link.kinematic and body:
            compiled.twists[compiled.model.body_mocapid[body]] = (*velocity, *angular)
    compiled.attachments.point_to_effects()
    compiled.changed()
