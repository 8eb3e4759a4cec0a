"""A machine's state: its copies, and its passage to a machine of another layout."""

from dataclasses import dataclass

import dartpy

from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.physics.actuators import SavedDrives
from bandstand.physics.dart.forces import DartForces
from bandstand.physics.dart.world import DartWorld, Twist
from bandstand.physics.effect_table import renumbered
from bandstand.physics.effects import Effect
from bandstand.physics.kinematic_tree import Branch
from bandstand.scene.layout import WORLD_INDEX


@dataclass(frozen=True, slots=True)
class DartState:
    steps: int
    coordinates: tuple[Array, Array, Array]
    mounts: tuple[Pose, ...]
    twists: dict[int, Twist]
    sliding: dict[int, Twist]
    welds: dict[tuple[int, int], Pose]
    drives: SavedDrives
    effects: dict[str, Effect]
    forces: DartForces


def save(machine: DartWorld) -> DartState:
    return DartState(
        machine.steps,
        (machine.positions.copy(), machine.velocities.copy(), machine.accelerations.copy()),
        tuple(machine.mounts.values()),
        dict(machine.twists),
        dict(machine.sliding),
        dict(machine.welds),
        machine.motors.drives.save(),
        machine.effects.save(),
        machine.forces(),
    )


def load(machine: DartWorld, saved: DartState) -> None:
    machine.steps = saved.steps
    machine.positions, machine.velocities, machine.accelerations = (array.copy() for array in saved.coordinates)
    mounts = dict(zip(machine.mounts, saved.mounts, strict=True))
    moving = {*machine.twists, *machine.sliding, *saved.twists, *saved.sliding}
    changed = [branch for branch, mount in mounts.items() if mount != machine.mounts[branch] or branch.link in moving]
    machine.mounts, machine.twists, machine.sliding = mounts, dict(saved.twists), dict(saved.sliding)
    machine.motors.drives.load(saved.drives)
    machine.effects.load(saved.effects)
    machine.forget_collisions()
    _finish(machine, changed, saved.welds, saved.forces)


def carry(old: DartWorld, new: DartWorld) -> None:
    """Give a new machine the state of the links and joints that have the same names in an old one."""
    new.steps = old.steps
    _carry_axes(old, new)
    names = new.layout.link_index
    links = {index: names[placed.name] for index, placed in enumerate(old.layout.links) if placed.name in names}
    for before, link in links.items():
        branch, was = new.tree.link_branches[link], old.tree.link_branches[before]
        if link in new.tree.grounded:
            new.mounts[branch] = old.link_pose(before)
        elif new.tree.is_free(branch) and not old.tree.is_free(was):
            state = old.frame_state(before, IDENTITY)
            new.put_free(branch, old.link_pose(before), Twist(state.linear_velocity, state.angular_velocity))
        elif new.tree.is_free(branch):
            _copy(old, new, old.translation.parts[was].dofs, new.translation.parts[branch].dofs)
    mounts = {_hanging(old, branch): mount for branch, mount in old.mounts.items() if branch.joint is not None}
    new.mounts = {branch: mounts.get(_hanging(new, branch), mount) for branch, mount in new.mounts.items()}
    new.twists, new.sliding = (
        {links[link]: twist for link, twist in twists.items() if links.get(link) in new.tree.grounded}
        for twists in (old.twists, old.sliding)
    )
    new.effects.set({name: renumbered(effect, old.layout, new.layout) for name, effect in old.effects})
    links[WORLD_INDEX] = WORLD_INDEX
    welds = {}
    for (first, second), pose in old.welds.items():
        if first in links and second in links:
            one, other = links[first], links[second]
            welds[min(one, other), max(one, other)] = pose if one < other else pose.inverse()
    _finish(new, list(new.mounts), welds, old.forces().renumbered(old.layout, new.layout))


def _finish(machine: DartWorld, moved: list[Branch], welds: dict[tuple[int, int], Pose], forces: DartForces) -> None:
    machine.motors.add_rotors()
    machine.push()
    for branch in moved:
        machine.place(branch)
    machine.set_welds(welds)
    machine.set_forces(forces)


def _hanging(machine: DartWorld, branch: Branch) -> tuple[object, ...]:
    """Name how a body hangs. Where this stays the same, so does its mount."""
    links, joints = machine.layout.links, machine.layout.joints
    ends = [links[link].name for link in (branch.link, branch.parent) if link != WORLD_INDEX]
    return *ends, branch.joint is not None and joints[branch.joint].name, machine.translation.described_mount(branch)


def _carry_axes(old: DartWorld, new: DartWorld) -> None:
    moves = []
    for joint, branch in new.tree.joint_branches.items():
        placed = new.layout.joints[joint]
        before = old.layout.joint_index.get(placed.name, -1)
        if before not in old.tree.joint_branches or old.layout.joints[before].joint.type != placed.joint.type:
            continue
        was = old.tree.joint_branches[before]
        source, dofs = old.translation.parts[was].dofs, new.translation.parts[branch].dofs
        if was.reversed == branch.reversed:
            _copy(old, new, source, dofs)
        elif placed.joint.type == "ball":
            rotation = dartpy.math.expMapRot(old.positions[source])
            new.positions[dofs], new.velocities[dofs] = -old.positions[source], -rotation @ old.velocities[source]
        else:
            _copy(old, new, source[::-1], dofs)
        for number in range(3):
            if (joint, number) in new.motors.drives.slots:
                moves.append((old.motors.drives.slots[before, number], new.motors.drives.slots[joint, number]))
    new.motors.drives.load(old.motors.drives.save(), moves)


def _copy(old: DartWorld, new: DartWorld, source: range, dofs: range) -> None:
    new.positions[dofs], new.velocities[dofs] = old.positions[source], old.velocities[source]
    new.accelerations[dofs] = old.accelerations[source]
