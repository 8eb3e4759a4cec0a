"""A compiled model's state: its start, its copies, and its passage to a compiled model of another layout."""

from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.pose import IDENTITY, Array, Pose, conjugate, rotate
from bandstand.physics.actuators import SavedDrives
from bandstand.physics.dofs import AxisKey, dofs_of
from bandstand.physics.kinematic_tree import Branch
from bandstand.physics.mujoco.attachments import SavedAttachments
from bandstand.physics.mujoco.compiled_model import Structure
from bandstand.physics.mujoco.forces import SavedForces
from bandstand.physics.mujoco.running_model import RunningModel
from bandstand.physics.mujoco.workspace import WarmStart
from bandstand.scene.layout import WORLD_INDEX


@dataclass(frozen=True, slots=True)
class MujocoState:
    """All that the next step depends on, with the forces of the last."""

    steps: int
    structure: Structure
    arrays: tuple[Array, ...]
    drives: SavedDrives
    attachments: SavedAttachments
    forces: SavedForces
    warm_start: WarmStart
    scenes: tuple[Array, ...]


def save(compiled: RunningModel) -> MujocoState:
    """Return a copy of a model's state."""
    arrays = tuple(array.copy() for array in _arrays(compiled))
    parts = compiled.drives.save(), compiled.attachments.save(), compiled.forces.save(), compiled.workspace.save()
    return MujocoState(compiled.steps, compiled.structure, arrays, *parts, tuple(map(np.copy, _scene_arrays(compiled))))


def load(compiled: RunningModel, saved: MujocoState) -> None:
    """Return a model to a state that one of the same structure saved."""
    before = [array.tobytes() for array in _placements(compiled)]
    for array, values in zip(_arrays(compiled), saved.arrays, strict=True):
        array[:] = values
    compiled.record["steps"] = saved.steps
    compiled.forces.load(saved.forces)
    compiled.attachments.load(saved.attachments)
    compiled.workspace.load(saved.warm_start)
    refitted = compiled.drives.actuators != saved.drives.actuators
    compiled.drives.load(saved.drives)
    if refitted:
        compiled.tune_axes()
    if before != [array.tobytes() for array in _placements(compiled)]:
        compiled.moved_statics()
    compiled.changed()
    for array, values in zip(_scene_arrays(compiled), saved.scenes, strict=True):
        array[:] = values


def start(compiled: RunningModel) -> None:
    """Put the axes of a new compiled model at their initial positions."""
    of_files, leaders = compiled.translation.mjcf.joints, set()
    for joint, number in compiled.drives.slots:
        position = dofs_of(compiled.layout.joints[joint])[number].axis.initial_position
        compiled.data.qpos[compiled.addresses[joint, number][0]] = position or 0.0
        if joint not in of_files or position != of_files[joint][0].start_of(of_files[joint][1]):
            leaders.add((joint, number))  # MuJoCo starts as the file says, whatever its equalities do
    follow(compiled, leaders)


def with_placements(saved: MujocoState, bodies: list[int], positions: Array, quaternions: Array) -> MujocoState:
    """Return a state in which some bodies sit elsewhere on their parents. The arrays are of all bodies."""
    *before, body_pos, body_quat, mocap_pos, mocap_quat = saved.arrays
    body_pos, body_quat = body_pos.copy(), body_quat.copy()
    body_pos[bodies], body_quat[bodies] = positions[bodies], quaternions[bodies]
    return replace(saved, arrays=(*before, body_pos, body_quat, mocap_pos, mocap_quat))


def follow(compiled: RunningModel, leaders: set[AxisKey]) -> None:
    """Bring the axes that are coupled to some that were just set into line with them, along whole chains."""
    data, waiting = compiled.data, list(compiled.translation.couplings)
    moved = set(leaders)
    while ready := [coupling for coupling in waiting if moved.intersection(list(coupling.factors)[1:])]:
        followers = {next(iter(coupling.factors)) for coupling in ready}
        coupling = next((each for each in ready if not followers.intersection(list(each.factors)[1:])), ready[0])
        waiting.remove(coupling)
        coupling = coupling.tangent(lambda key: data.qpos[compiled.addresses[key][0]])
        (follower, own), *others = coupling.factors.items()
        for array, column, total in ((data.qpos, 0, coupling.total), (data.qvel, 1, 0.0)):
            rest = sum(factor * array[compiled.addresses[key][column]] for key, factor in others)
            array[compiled.addresses[follower][column]] = (total - rest) / own
        moved.add(follower)
    compiled.changed()


def carry(old: RunningModel, new: RunningModel) -> None:
    """Give a new compiled model the state of the links and joints that have the same names in an old one."""
    new.record["steps"] = old.record["steps"]
    new.forces.load(old.forces.save().renumbered(old.layout, new.layout))
    _carry_axes(old, new)
    for name, flex in new.translation.flexes.items():
        if name in old.translation.flexes and old.translation.flexes[name].placed.body == flex.placed.body:
            _carry_points(old, new, old.translation.flexes[name].bodies, flex.bodies)
    probe = old.refresh()
    mounts = {_mount(old, branch): body.id for branch, body in old.translation.bodies.items()}
    for branch, body in new.translation.bodies.items():
        link = old.layout.link_index.get(new.layout.links[branch.link].name)
        if link is None:
            continue
        if new.tree.is_free(branch):
            _carry_free(old, new, link, body.id, probe)
        elif branch.link in new.tree.grounded:
            pose = link_pose(old, link)
            mocap = new.model.body_mocapid[body.id]
            new.data.mocap_pos[mocap], new.data.mocap_quat[mocap] = pose.xyz, pose.wxyz
            if (was := old.model.body_mocapid[old.link_bodies[link]]) >= 0:
                new.twists[mocap] = old.twists[was]
        elif (before := mounts.get(_mount(new, branch))) is not None:
            new.model.body_pos[body.id] = old.model.body_pos[before]
            new.model.body_quat[body.id] = old.model.body_quat[before]
    new.attachments.load(old.attachments.save().renumbered(old.layout, new.layout))
    new.workspace.take_contacts_from(old.workspace, _geom_numbers(old, new))
    if old.scenes and new.scenes:
        new.scenes.take_state_from(old.scenes)
    new.moved_statics()


def _geom_numbers(old: RunningModel, new: RunningModel) -> Any:
    """Return the number in a new model of each geom of an old one, or -1 if it has gone."""
    numbers = np.full(old.model.ngeom, -1)
    for (link, collision), geoms in old.collision_geoms.items():
        now = new.collision_geoms.get((new.layout.link_index.get(old.layout.links[link].name, -1), collision), ())
        if len(now) == len(geoms):
            numbers[geoms] = now
    return numbers


def link_pose(compiled: RunningModel, link: int) -> Pose:
    """Return a link's pose in the world."""
    if link == WORLD_INDEX:
        return IDENTITY
    body = compiled.link_bodies[link]
    if not body:
        return compiled.layout.links[link].pose
    probe = compiled.refresh()
    return Pose.unchecked(tuple(probe.xpos[body].tolist()), tuple(probe.xquat[body].tolist()))


def free_addresses(compiled: RunningModel, body: int) -> tuple[slice, slice]:
    """Return where a free body is in qpos and in qvel. Only its spin is in its own axes."""
    joint = compiled.model.body_jntadr[body]
    qpos, dof = compiled.model.jnt_qposadr[joint], compiled.model.jnt_dofadr[joint]
    return slice(qpos, qpos + 7), slice(dof, dof + 6)


def _placements(compiled: RunningModel) -> list[Array]:
    return [compiled.model.body_pos, compiled.model.body_quat, compiled.data.mocap_pos, compiled.data.mocap_quat]


def _arrays(compiled: RunningModel) -> list[Array]:
    data = compiled.data
    return [data.qpos, data.qvel, data.qacc_warmstart, compiled.acceleration, compiled.twists, *_placements(compiled)]


def _scene_arrays(compiled: RunningModel) -> list[Array]:
    return compiled.scenes.state_arrays() if compiled.scenes else []


def _mount(compiled: RunningModel, branch: Branch) -> tuple[object, ...]:
    """Name how a body hangs. Where this stays the same, so does the body's place on its parent."""
    links, joints = compiled.layout.links, compiled.layout.joints
    parent = links[branch.parent] if branch.parent != WORLD_INDEX else None
    joint = joints[branch.joint].name if branch.joint is not None else None
    return (
        links[branch.link].name,
        links[branch.link].pose,
        joint,
        branch.stand_in,
        parent and (parent.name, parent.pose),
    )


def _carry_axes(old: RunningModel, new: RunningModel) -> None:
    moves = []
    for (joint, number), (qpos, dof) in new.addresses.items():
        placed = new.layout.joints[joint]
        before = (old.layout.joint_index.get(placed.name, -1), number)
        if before not in old.addresses or old.layout.joints[before[0]].joint.type != placed.joint.type:
            continue
        old_qpos, old_dof = old.addresses[before]
        positions, dofs = (4, 3) if placed.joint.type == "ball" else (1, 1)
        new.data.qpos[qpos : qpos + positions] = old.data.qpos[old_qpos : old_qpos + positions]
        _carry_rates(old, new, slice(old_dof, old_dof + dofs), slice(dof, dof + dofs))
        if placed.joint.type != "ball":
            moves.append((old.drives.slots[before], new.drives.slots[joint, number]))
        elif old.tree.joint_branches[before[0]].reversed != new.tree.joint_branches[joint].reversed:
            _turn_ball_round(old, new, before[0], joint)
    new.drives.load(old.drives.save(), moves)
    new.tune_axes()


def _turn_ball_round(old: RunningModel, new: RunningModel, before: int, joint: int) -> None:
    """Work out the state of a ball joint that now hangs the other way up, from the links on its two sides."""
    branch, (qpos, dof) = new.tree.joint_branches[joint], new.addresses[joint, 0]
    ends = [old.layout.joints[before].parent, old.layout.joints[before].child]
    near, far = reversed(ends) if branch.reversed else ends
    described = new.tree.described_pose(branch.parent).inverse() @ new.tree.described_pose(branch.link)
    world_from_far = link_pose(old, far)
    new.data.qpos[qpos : qpos + 4] = ((link_pose(old, near) @ described).inverse() @ world_from_far).wxyz
    near_spin, far_spin = (old.refresh().cvel[old.link_bodies[end] if end >= 0 else 0, :3] for end in (near, far))
    new.data.qvel[dof : dof + 3] = rotate(conjugate(world_from_far.wxyz), tuple(far_spin - near_spin))


def _carry_points(old: RunningModel, new: RunningModel, before: list[Any], after: list[Any]) -> None:
    for was, body in zip(before, after, strict=True):
        if new.model.body_dofnum[body.id]:
            old_slices, slices = free_addresses(old, was.id), free_addresses(new, body.id)
            old_qpos, old_dofs, qpos, dofs = (slice(part.start, part.start + 3) for part in (*old_slices, *slices))
            new.data.qpos[qpos] = old.data.qpos[old_qpos]
            _carry_rates(old, new, old_dofs, dofs)


def _carry_rates(old: RunningModel, new: RunningModel, before: slice, after: slice) -> None:
    new.data.qvel[after], new.acceleration[after] = old.data.qvel[before], old.acceleration[before]
    new.data.qacc_warmstart[after] = old.data.qacc_warmstart[before]
    new.workspace.joint_impulses[after] = old.workspace.joint_impulses[before]


def _carry_free(old: RunningModel, new: RunningModel, link: int, body: int, probe: Any) -> None:
    qpos, dofs = free_addresses(new, body)
    if old.tree.is_free(old.tree.link_branches[link]):
        old_qpos, old_dofs = free_addresses(old, old.link_bodies[link])
        new.data.qpos[qpos] = old.data.qpos[old_qpos]
        _carry_rates(old, new, old_dofs, dofs)
        return
    pose, twist = link_pose(old, link), np.zeros(6)
    mujoco.mj_objectVelocity(old.model, probe, mujoco.mjtObj.mjOBJ_XBODY, old.link_bodies[link], twist, 0)
    new.data.qpos[qpos] = (*pose.xyz, *pose.wxyz)
    new.data.qvel[dofs] = (*twist[3:], *rotate(conjugate(pose.wxyz), tuple(twist[:3])))
