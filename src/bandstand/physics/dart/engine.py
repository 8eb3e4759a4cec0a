"""The `Engine` protocol on DART."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector, conjugate, rotate
from bandstand.physics.checks import check_joint_state, check_vectors, one_each
from bandstand.physics.commands import Actuator, Command, Effort, Pid, Position, Velocity
from bandstand.physics.dart import state
from bandstand.physics.dart.chains import DartChain
from bandstand.physics.dart.unsupported import report_unsupported
from bandstand.physics.dart.world import ZERO, DartWorld, Twist
from bandstand.physics.diagnostics import report_unused
from bandstand.physics.effect_table import check_effect
from bandstand.physics.effects import Effect
from bandstand.physics.engine import Axes, ContactPoint, FrameState, Wrench
from bandstand.physics.soft_bodies import soft_bodies
from bandstand.physics.vectors import cross, plus
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings, InputError


class DartEngine:
    """See `Engine` for what each method means."""

    def __init__(self, layout: Layout, findings: Findings) -> None:
        self.steps = 0
        self._dart, self._initial = _build(layout, findings)
        self._chains: dict[Axes, DartChain] = {}

    def rebuild(self, layout: Layout, findings: Findings) -> None:
        dart, initial = _build(layout, findings)
        state.carry(self._dart, dart)
        self._dart, self._initial, self._chains = dart, initial, {}

    def reset(self, steps: int = 0) -> None:
        motors = self._dart.motors
        actuators = dict(motors.drives.actuators)
        self.load(replace(self._initial, steps=steps))
        for slot, actuator in actuators.items():
            motors.drives.fit(slot, actuator)
        motors.add_rotors()

    def advance(self, steps: int) -> None:
        try:
            self._dart.advance(steps)
        finally:
            self.steps = self._dart.steps

    def link_poses(self) -> tuple[Array, Array]:
        poses = [self._dart.link_pose(link) for link in range(len(self._dart.layout.links))]
        return np.reshape([pose.xyz for pose in poses], (-1, 3)), np.reshape([pose.wxyz for pose in poses], (-1, 4))

    def link_pose(self, link: int) -> Pose:
        return self._dart.link_pose(link)

    def frame_state(self, link: int, link_from_frame: Pose) -> FrameState:
        return self._dart.frame_state(link, link_from_frame)

    def joint_position(self, joint: int, axis: int = 0) -> float:
        return self._reading(joint, axis, self._dart.positions)

    def joint_velocity(self, joint: int, axis: int = 0) -> float:
        return self._reading(joint, axis, self._dart.velocities)

    def joint_acceleration(self, joint: int, axis: int = 0) -> float:
        return self._reading(joint, axis, self._dart.accelerations)

    def joint_effort(self, joint: int, axis: int = 0) -> float:
        return self._drive_reading(joint, axis, "effort")

    def command(self, joint: int, command: Command | None, axis: int = 0) -> None:
        self._dart.motors.slot(joint, axis)
        self._dart.motors.drives.command(joint, command, axis)

    def set_joint_state(self, joint: int, position: float, velocity: float = 0.0, axis: int = 0) -> None:
        dart = self._disturbed()
        slot = dart.motors.slot(joint, axis)
        check_joint_state(dart.layout.joints[joint].name, position, velocity)
        dof = dart.motors.dofs[slot]
        dart.positions[dof], dart.velocities[dof], dart.accelerations[dof] = position, velocity, 0.0
        dart.motors.drives.place(slot, velocity)
        dart.follow([(joint, axis)])
        dart.push()

    def displace(self, links: Sequence[int], new_from_old: Pose) -> None:
        dart, members = self._disturbed(), set(links)
        bases = [branch for branch in dart.tree.branches if branch.link in members and branch.parent not in members]
        poses = {link: dart.link_pose(link) for branch in bases for link in (branch.link, branch.parent)}
        for branch in bases:
            if dart.tree.is_free(branch):
                dart.put_free(branch, new_from_old @ poses[branch.link], Twist())
            else:
                parent = poses[branch.parent]
                dart.mounts[branch] = parent.inverse() @ new_from_old @ parent @ dart.mounts[branch]
                dart.twists.pop(branch.link, None)
                dart.place(branch)
        dart.push()
        self._chains = {}

    def set_velocity(self, links: Sequence[int], linear: Vector, angular: Vector, origin: Vector) -> None:
        check_vectors("a velocity", linear, angular, origin)
        dart = self._disturbed()
        for link in links:
            pose, branch = dart.link_pose(link), dart.tree.link_branches[link]
            velocity = plus(linear, cross(angular, plus(pose.xyz, origin, -1.0)), 1.0)
            if dart.tree.is_free(branch):
                inverse = conjugate(pose.wxyz)
                dart.set_free_twist(branch, Twist(rotate(inverse, velocity), rotate(inverse, angular)))
            elif dart.layout.links[link].link.kinematic:
                dart.twists[link] = Twist(velocity, plus(ZERO, angular, 1.0))
                dart.place(branch)
        dart.push()

    def contacts(self, links: Collection[int] | None = None) -> list[ContactPoint]:
        return self._dart.forces().contacts_of(links)

    def joint_wrench(self, joint: int) -> Wrench:
        return self._dart.forces().wrenches.get(joint, Wrench(ZERO, ZERO))

    def joint_positions(self, axes: Axes) -> Array:
        return self._dart.positions[self._chain(axes).dofs]

    def joint_velocities(self, axes: Axes) -> Array:
        return self._dart.velocities[self._chain(axes).dofs]

    def joint_accelerations(self, axes: Axes) -> Array:
        return self._dart.accelerations[self._chain(axes).dofs]

    def joint_efforts(self, axes: Axes) -> Array:
        return self._dart.motors.drives.efforts[self._chain(axes).slots]

    def command_joints(self, axes: Axes, kind: type[Effort | Velocity | Position], targets: Array) -> None:
        self._dart.motors.drives.command_all(self._chain(axes).slots, kind, one_each(targets, len(axes), "targets"))

    def command_loops(self, axes: Axes, loops: Pid) -> None:
        self._dart.motors.drives.command_loops(self._chain(axes).slots, loops)

    def are_commanded(self, axes: Axes) -> list[bool]:
        return list(map(bool, self._dart.motors.drives.orders["mode"][self._chain(axes).slots]))

    def retarget(self, axes: Axes, columns: Array, values: Array) -> bool:
        return self._dart.motors.drives.retarget(self._chain(axes).slots, columns, values)

    def forward_kinematics(self, axes: Axes, positions: Array, link: int) -> Pose:
        return self._chain(axes).link_pose(positions, link)

    def jacobian(self, axes: Axes, positions: Array, link: int, point: Vector) -> Array:
        return self._chain(axes).jacobian(positions, link, point)

    def mass_matrix(self, axes: Axes, positions: Array) -> Array:
        return self._chain(axes).mass_matrix(positions)

    def inverse_dynamics(self, axes: Axes, positions: Array, velocities: Array, accelerations: Array) -> Array:
        return self._chain(axes).inverse_dynamics(positions, velocities, accelerations)

    def set_actuator(self, joint: int, actuator: Actuator, axis: int = 0) -> None:
        motors = self._dart.motors
        motors.fit(joint, axis, actuator)
        motors.drives.place(motors.slot(joint, axis), self.joint_velocity(joint, axis))
        self._chains = {}

    def actuator(self, joint: int, axis: int = 0) -> Actuator:
        return self._dart.motors.drives.actuator(joint, axis)

    def joint_current(self, joint: int, axis: int = 0) -> float:
        return self._drive_reading(joint, axis, "current")

    def set_effect(self, name: str, effect: Effect | None) -> None:
        if effect:
            check_effect(effect, self._dart.tree)
        self._dart.effects.set({name: effect})
        if effect and effect.moves:
            self._disturbed().carry_links(0.0)

    def effect_values(self, name: str) -> Array:
        return self._dart.effects.values(name)

    def set_surface_velocity(self, link: int, linear: Vector, angular: Vector, belt: Vector) -> None:
        """DART sees the whole link as moving, so a belt runs everywhere as it does on top."""
        check_vectors("a surface's velocity", linear, angular, belt)
        dart = self._dart
        if link in dart.tree.grounded:
            up = rotate(conjugate(dart.link_pose(link).wxyz), (0.0, 0.0, 1.0))
            dart.sliding[link] = Twist(plus(linear, cross(belt, up), 1.0), plus(ZERO, angular, 1.0))
            dart.place(dart.tree.link_branches[link])
        elif any((*linear, *angular, *belt)):
            placed = dart.layout.links[link]
            raise InputError(
                f"DART cannot move the surface of {placed.name!r}, which is neither static nor kinematic. Use the "
                "engine 'mujoco'.",
                placed.link.source,
            )

    def weld(self, link: int, other: int) -> None:
        if link == other:
            raise InputError("a link cannot be welded to itself.")
        first, second = sorted((link, other))
        pose = self.link_pose(first).inverse() @ self.link_pose(second)
        self._dart.set_welds(self._dart.welds | {(first, second): pose})

    def unweld(self, link: int, other: int) -> None:
        self._dart.set_welds({pair: pose for pair, pose in self._dart.welds.items() if {*pair} != {link, other}})

    def soft_points(self) -> dict[str, Array]:
        """Soft bodies stay as they are described."""
        bodies = soft_bodies(self._dart.layout, Findings())
        return {name: placed.pose.apply(placed.body.points()) for name, placed in bodies.items()}

    def save(self) -> object:
        return state.save(self._dart)

    def load(self, saved: object) -> None:
        if not isinstance(saved, state.DartState):
            raise InputError("this state was not saved by the DART engine.")
        state.load(self._dart, saved)
        self.steps, self._chains = saved.steps, {}

    def _disturbed(self) -> DartWorld:
        """Return the dart, with the last step's forces safe from what is about to change."""
        self._dart.forces()
        return self._dart

    def _chain(self, axes: Axes) -> DartChain:
        if (chain := self._chains.get(axes)) is None:
            self._chains[axes] = chain = DartChain(self._dart, axes)
        return chain

    def _reading(self, joint: int, axis: int, values: Array) -> float:
        dart = self._dart
        if coordinate := dart.translation.coordinates.get((joint, axis)):
            return coordinate.scale * float(values[coordinate.dof])
        branch = dart.tree.joint_branches.get(joint)
        if branch is None or dart.layout.joints[joint].joint.type != "ball" or not 0 <= axis < 3:
            return 0.0
        part = float(values[dart.translation.parts[branch].dofs[axis]])
        return -part if branch.reversed else part

    def _drive_reading(self, joint: int, axis: int, field: str) -> float:
        drives = self._dart.motors.drives
        slot = drives.slots.get((joint, axis))
        return 0.0 if slot is None else float(drives.records[field][slot])


def _build(layout: Layout, findings: Findings) -> tuple[DartWorld, state.DartState]:
    report_unused(layout, findings)
    report_unsupported(layout, findings)
    dart = DartWorld(layout, findings)
    return dart, state.save(dart)
