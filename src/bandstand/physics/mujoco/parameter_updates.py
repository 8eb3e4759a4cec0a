"""Changes the parameters of a compiled model in place, without compiling it again.

Those are masses, surfaces, radii, the places of joints, the parameters of axes, gravity and solver settings. The model
then moves, bit for bit, as the one that compiling the new layout would give.
"""

from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.dofs import dofs_of, is_limited
from bandstand.physics.mujoco import state
from bandstand.physics.mujoco.geoms import primitive_attributes, surface_attributes
from bandstand.physics.mujoco.mjcf import retuning
from bandstand.physics.mujoco.running_model import RunningModel
from bandstand.physics.mujoco.translation import joint_range
from bandstand.physics.wheels import crowned
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.model import JointDescription, LinkDescription
from bandstand.scene.shapes import Capsule, Cylinder, Shape, Sphere
from bandstand.support.errors import Findings

_SOLVER = ("iterations", "tolerance", "impratio", "noslip_iterations", "density", "viscosity", "solref", "solimp")
_AXIS = ("damping", "friction", "effort", "velocity", "spring_stiffness", "spring_reference", "lower", "upper")
_ELLIPSOID = int(mujoco.mjtGeom.mjGEOM_ELLIPSOID)


def retune(compiled: RunningModel, layout: Layout, findings: Findings) -> bool:
    """Change a model to a layout and return True, or leave it alone and return False if that needs compiling."""
    old, model, translation = compiled.layout, compiled.model, compiled.translation
    new_solver = old.world.physics != layout.world.physics
    if not _same_parts(old, layout) or (new_solver and not _solver_can_change(compiled, layout)):
        return False
    if not retuning.can_retune(translation.mjcf.shares, layout):
        return False
    links = [index for index, placed in enumerate(layout.links) if placed.link is not old.links[index].link]
    joints = [index for index, placed in enumerate(layout.joints) if placed.joint is not old.joints[index].joint]
    moved = {index for index, placed in enumerate(layout.links) if placed.pose != old.links[index].pose}
    masses = {
        index: translation.mass_form(index, layout.links[index].link.inertial)
        for index in links
        if layout.links[index].link.inertial != old.links[index].link.inertial
        and translation.mjcf.link_of_body(index) == index
    }
    if (masses or moved) and compiled.tree.branches[-1].stand_in:
        return False  # the masses decide which link a stand-in copies, and the poses where it is welded
    if not (
        all(_link_can_change(compiled, index, layout.links[index].link) for index in links)
        and all(_joint_can_change(old.joints[index].joint, layout.joints[index].joint) for index in joints)
        and all(_mass_can_change(compiled, index, *form) for index, form in masses.items())
        and (not moved or _can_move(compiled, moved))
    ):
        return False
    collisions = {
        (index, number): collision
        for index in (range(len(layout.links)) if new_solver else links)
        for number, collision in enumerate(layout.links[index].link.collisions)
        if new_solver or collision is not old.links[index].link.collisions[number]
    }
    surfaces = {part: surface_attributes(each.surface, layout.world.physics) for part, each in collisions.items()}
    if new_solver:
        translation.configure(mujoco.MjOption(), layout, findings)  # which refuses a bad setting before any change

    compiled.forces.save()
    compiled.layout = compiled.translation.layout = compiled.tree.layout = layout
    model.opt.gravity = layout.world.gravity
    if new_solver:
        flags = model.opt.disableflags
        translation.configure(model.opt, layout, findings)
        model.opt.disableflags = flags
    resized = False
    for (index, number), attributes in surfaces.items():
        geoms, shape = compiled.collision_geoms.get((index, number), []), collisions[index, number].shape
        for name, value in attributes.items():
            getattr(model, f"geom_{name}")[geoms] = value
        compiled.write_surface(index, number, findings)
        if shape != old.links[index].link.collisions[number].shape:
            _write_size(model, geoms[0], shape)
            resized = True
    for joint in joints:
        _write_axes(compiled, joint)
    for index, form in masses.items():
        if index not in compiled.tree.grounded:
            body = compiled.link_bodies[index]
            model.body_mass[body], model.body_ipos[body], model.body_iquat[body], model.body_inertia[body] = form
    if moved:
        _write_placements(compiled, moved)
    geared = retuning.retune(model, translation.mjcf.shares, layout)
    if masses or moved or resized or geared:
        _derive_constants(compiled)
    compiled.tune_axes()
    if compiled.scenes:
        compiled.scenes.retune()
    return True


@cache
def _compared(kind: type, but: tuple[str, ...]) -> Any:
    return attrgetter(*(field.name for field in fields(kind) if field.compare and field.name not in but))


def _alike(one: Any, other: Any, *but: str) -> bool:
    compared = _compared(one.__class__, but)
    return bool(compared(one) == compared(other))


def _same_parts(old: Layout, new: Layout) -> bool:
    return (
        old.link_index == new.link_index
        and old.joint_index == new.joint_index
        and _extensions(old) == _extensions(new)
        and [placed.static for placed in old.links] == [placed.static for placed in new.links]
    )


def _extensions(layout: Layout) -> list[object]:
    return [(name, each.pose, each.model.extensions) for name, each in layout.models.items() if each.model.extensions]


def _solver_can_change(compiled: RunningModel, layout: Layout) -> bool:
    """Soft bodies hold the settings too."""
    return not compiled.model.nflex and _alike(compiled.layout.world.physics, layout.world.physics, *_SOLVER)


def _link_can_change(compiled: RunningModel, index: int, new: LinkDescription) -> bool:
    old, geom_of = compiled.layout.links[index].link, compiled.translation.mjcf.geom_of
    return (
        _alike(old, new, "pose", "inertial", "collisions", "visuals", "sensors", "lights")
        and len(old.collisions) == len(new.collisions)
        and all(
            one is two
            or (
                _alike(one, two, "surface", "shape")
                and geom_of(index, one) == geom_of(index, two)
                and one.surface.fdir1_link == two.surface.fdir1_link
                and (one.shape == two.shape or _size_can_change(compiled, index, one.shape, two.shape))
            )
            for one, two in zip(old.collisions, new.collisions, strict=True)
        )
    )


def _size_can_change(compiled: RunningModel, link: int, old: Any, new: Any) -> bool:
    if type(old) is not type(new) or not isinstance(old, Sphere | Cylinder | Capsule):
        return False
    length = getattr(new, "length", 1.0)
    if compiled.tree.rigid[link] == WORLD_INDEX or min(old.radius, new.radius, length) <= 0:
        return False
    if isinstance(old, Cylinder) and (length > 2 * old.radius) != (length > 2 * new.radius):
        return False  # only a disc is a wheel
    return _alike(old, new, "radius") if hasattr(old, "length") else True


def _joint_can_change(old: JointDescription, new: JointDescription) -> bool:
    return (
        _alike(old, new, "axes", "sensors")
        and len(old.axes) == len(new.axes)
        and all(
            _alike(one, two, *_AXIS, "power", "power_speed")
            and is_limited(one) == is_limited(two)
            and ((one.lower, one.upper) == (two.lower, two.upper) or (one.lower < one.upper and two.lower < two.upper))
            for one, two in zip(old.axes, new.axes, strict=True)
        )
    )


def _mass_can_change(
    compiled: RunningModel, link: int, mass: float, centre: Array, axes: Array, moments: Array
) -> bool:
    """A lone body is compiled in a simpler form if its principal frame is, to a millionth, its own."""
    if min(mass, *moments) < 1e-12:
        return False
    model, body = compiled.model, compiled.link_bodies[link]
    if link in compiled.tree.grounded or (
        compiled.tree.link_branches[link].joint is not None and model.body_dofnum[body]
    ):
        return True
    before = np.abs((*model.body_ipos[body], *model.body_iquat[body, 1:])).max()
    after = np.abs((*centre, *axes[1:])).max()
    if before == after == 0 or min(before, after) > 1e-5:
        return True
    parent = model.body_parentid[body]
    return bool(body in model.body_parentid or model.body_dofnum[model.body_weldid[parent]])


def _can_move(compiled: RunningModel, links: set[int]) -> bool:
    """Tell whether links may sit elsewhere on their parents: nothing else is compiled from their poses."""
    tree = compiled.tree
    touched = [branch for branch in tree.branches if branch.link in links or branch.parent in links]
    return not compiled.model.nflex and all(
        branch.joint is not None
        and not branch.reversed
        and tree.rigid[branch.link] != WORLD_INDEX
        and branch.joint not in compiled.translation.mjcf.joints
        for branch in touched
    )


def _write_size(model: Any, geom: int, shape: Shape) -> None:
    is_wheel = isinstance(shape, Cylinder) and model.geom_type[geom] == _ELLIPSOID
    attributes: Any = primitive_attributes(crowned(shape) if isinstance(shape, Cylinder) and is_wheel else shape)
    model.geom_size[geom] = (*attributes["size"], 0.0, 0.0)[:3]


def _write_placements(compiled: RunningModel, links: set[int]) -> None:
    positions, quaternions = (array.copy() for array in compiled.described_placements)
    bodies = []
    for branch, body in compiled.translation.bodies.items():
        if branch.link in links or branch.parent in links:
            pose = compiled.translation.placement(branch)
            positions[body.id], quaternions[body.id] = pose.xyz, pose.wxyz
            bodies.append(body.id)
    compiled.model.body_pos[bodies], compiled.model.body_quat[bodies] = positions[bodies], quaternions[bodies]
    compiled.described_placements = positions, quaternions
    compiled.initial = state.with_placements(compiled.initial, bodies, positions, quaternions)


def _write_axes(compiled: RunningModel, joint: int) -> None:
    model = compiled.model
    for number, joint_dof in enumerate(dofs_of(compiled.layout.joints[joint])):
        if (joint, number) in compiled.addresses:
            (qpos, first), axis = compiled.addresses[joint, number], joint_dof.axis
            dofs, element = slice(first, first + (3 if joint_dof.kind == "ball" else 1)), model.dof_jntid[first]
            compiled.damping[dofs], model.dof_frictionloss[dofs] = axis.damping, axis.friction
            model.jnt_stiffness[element] = axis.spring_stiffness
            if joint_dof.kind != "ball":
                model.qpos_spring[qpos] = axis.spring_reference
                if model.jnt_limited[element]:
                    model.jnt_range[element] = joint_range(axis)
                drive = compiled.drives.records[compiled.drives.slots[joint, number]]
                drive["effort_limit"], drive["velocity_limit"] = axis.effort, axis.velocity
                drive["power"], drive["power_speed"] = axis.power, axis.power_speed
                drive["lower"], drive["upper"] = axis.lower, axis.upper


def _derive_constants(compiled: RunningModel) -> None:
    """Work out what the compiler derives from masses and sizes, with the model as the compiler saw it."""
    model = compiled.model
    placements = model.body_pos.copy(), model.body_quat.copy()
    model.body_pos, model.body_quat = compiled.described_placements
    model.dof_armature = compiled.described_armature
    mujoco.mj_setConst(model, compiled.probe)
    compiled.mend_weights()
    model.body_pos, model.body_quat = placements
    compiled.record["pair_count"] = -1
    compiled.moved_statics()
