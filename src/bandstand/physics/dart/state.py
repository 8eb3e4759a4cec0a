"""The state of a DART world: its copies, and its passage to a world of another layout."""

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
    """All that the next step depends on, with the forces of the last."""

    steps: int
    coordinates: tuple[Array, Array, Array]
    mounts: tuple[Pose, ...]
    twists: dict[int, Twist]
    sliding: dict[int, Twist]
    welds: dict[tuple[int, int], Pose]
    drives: SavedDrives
    effects: dict[str, Effect]
    forces: DartForces


def save(dart: DartWorld) -> DartState:
    """Return a copy of a world's state."""
    return DartState(
        dart.steps,
        (dart.positions.copy(), dart.velocities.copy(), dart.accelerations.copy()),
        tuple(dart.mounts.values()),
        dict(dart.twists),
        dict(dart.sliding),
        dict(dart.welds),
        dart.motors.drives.save(),
        dart.effects.save(),
        dart.forces(),
    )


def load(dart: DartWorld, saved: DartState) -> None:
    """Return a world to a state that one of the same layout saved."""
    dart.steps = saved.steps
    dart.positions, dart.velocities, dart.accelerations = (array.copy() for array in saved.coordinates)
    mounts = dict(zip(dart.mounts, saved.mounts, strict=True))
    moving = {*dart.twists, *dart.sliding, *saved.twists, *saved.sliding}
    changed = [branch for branch, mount in mounts.items() if mount != dart.mounts[branch] or branch.link in moving]
    dart.mounts, dart.twists, dart.sliding = mounts, dict(saved.twists), dict(saved.sliding)
    dart.motors.drives.load(saved.drives)
    dart.effects.load(saved.effects)
    dart.forget_collisions()
    _finish(dart, changed, saved.welds, saved.forces)


def carry(old: DartWorld, new: DartWorld) -> None:
    """Give a new dart the state of the links and joints that have the same names in an old one."""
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


def _finish(dart: DartWorld, moved: list[Branch], welds: dict[tuple[int, int], Pose], forces: DartForces) -> None:
    dart.motors.add_rotors()
    dart.push()
    for branch in moved:
        dart.place(branch)
    dart.set_welds(welds)
    dart.set_forces(forces)


def _hanging(dart: DartWorld, branch: Branch) -> tuple[object, ...]:
    """Name how a body hangs. Where this stays the same, so does its mount."""
    links, joints = dart.layout.links, dart.layout.joints
    ends = [links[link].name for link in (branch.link, branch.parent) if link != WORLD_INDEX]
    return *ends, branch.joint is not None and joints[branch.joint].name, dart.translation.described_mount(branch)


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
