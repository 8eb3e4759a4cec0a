"""The `Engine` protocol on DART."""

from collections.abc import Collection, Sequence

import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector, conjugate, rotate
from bandstand.physics.checks import check_joint_state, check_vectors, one_each
from bandstand.physics.commands import Actuator, Command, Effort, Position, Velocity
from bandstand.physics.dart import state
from bandstand.physics.dart.chains import DartChain
from bandstand.physics.dart.unsupported import report_shortfalls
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
        self._machine, self._initial = _build(layout, findings)
        self._chains: dict[Axes, DartChain] = {}

    def rebuild(self, layout: Layout, findings: Findings) -> None:
        machine, initial = _build(layout, findings)
        state.carry(self._machine, machine)
        self._machine, self._initial, self._chains = machine, initial, {}

    def reset(self) -> None:
        motors = self._machine.motors
        actuators = dict(motors.drives.actuators)
        self.load(self._initial)
        for slot, actuator in actuators.items():
            motors.drives.fit(slot, actuator)
        motors.add_rotors()

    def advance(self, steps: int) -> None:
        try:
            self._machine.advance(steps)
        finally:
            self.steps = self._machine.steps

    def link_poses(self) -> tuple[Array, Array]:
        poses = [self._machine.link_pose(link) for link in range(len(self._machine.layout.links))]
        return np.reshape([pose.xyz for pose in poses], (-1, 3)), np.reshape([pose.wxyz for pose in poses], (-1, 4))

    def link_pose(self, link: int) -> Pose:
        return self._machine.link_pose(link)

    def frame_state(self, link: int, link_from_frame: Pose) -> FrameState:
        return self._machine.frame_state(link, link_from_frame)

    def joint_position(self, joint: int, axis: int = 0) -> float:
        return self._reading(joint, axis, self._machine.positions)

    def joint_velocity(self, joint: int, axis: int = 0) -> float:
        return self._reading(joint, axis, self._machine.velocities)

    def joint_acceleration(self, joint: int, axis: int = 0) -> float:
        return self._reading(joint, axis, self._machine.accelerations)

    def joint_effort(self, joint: int, axis: int = 0) -> float:
        return self._drive_reading(joint, axis, "effort")

    def command(self, joint: int, command: Command | None, axis: int = 0) -> None:
        self._machine.motors.slot(joint, axis)
        self._machine.motors.drives.command(joint, command, axis)

    def set_joint_state(self, joint: int, position: float, velocity: float = 0.0, axis: int = 0) -> None:
        machine = self._disturbed()
        slot = machine.motors.slot(joint, axis)
        check_joint_state(machine.layout.joints[joint].name, position, velocity)
        dof = machine.motors.dofs[slot]
        machine.positions[dof], machine.velocities[dof], machine.accelerations[dof] = position, velocity, 0.0
        machine.motors.drives.place(slot, velocity)
        machine.follow([(joint, axis)])
        machine.push()

    def displace(self, links: Sequence[int], new_from_old: Pose) -> None:
        machine, members = self._disturbed(), set(links)
        bases = [branch for branch in machine.tree.branches if branch.link in members and branch.parent not in members]
        poses = {link: machine.link_pose(link) for branch in bases for link in (branch.link, branch.parent)}
        for branch in bases:
            if machine.tree.is_free(branch):
                machine.put_free(branch, new_from_old @ poses[branch.link], Twist())
            else:
                parent = poses[branch.parent]
                machine.mounts[branch] = parent.inverse() @ new_from_old @ parent @ machine.mounts[branch]
                machine.twists.pop(branch.link, None)
                machine.place(branch)
        machine.push()
        self._chains = {}

    def set_velocity(self, links: Sequence[int], linear: Vector, angular: Vector, origin: Vector) -> None:
        check_vectors("a velocity", linear, angular, origin)
        machine = self._disturbed()
        for link in links:
            pose, branch = machine.link_pose(link), machine.tree.link_branches[link]
            velocity = plus(linear, cross(angular, plus(pose.xyz, origin, -1.0)), 1.0)
            if machine.tree.is_free(branch):
                inverse = conjugate(pose.wxyz)
                machine.set_free_twist(branch, Twist(rotate(inverse, velocity), rotate(inverse, angular)))
            elif machine.layout.links[link].link.kinematic:
                machine.twists[link] = Twist(velocity, plus(ZERO, angular, 1.0))
                machine.place(branch)
        machine.push()

    def contacts(self, links: Collection[int] | None = None) -> list[ContactPoint]:
        return self._machine.forces().contacts_of(links)

    def joint_wrench(self, joint: int) -> Wrench:
        return self._machine.forces().wrenches.get(joint, Wrench(ZERO, ZERO))

    def joint_positions(self, axes: Axes) -> Array:
        return self._machine.positions[self._chain(axes).dofs]

    def joint_velocities(self, axes: Axes) -> Array:
        return self._machine.velocities[self._chain(axes).dofs]

    def joint_accelerations(self, axes: Axes) -> Array:
        return self._machine.accelerations[self._chain(axes).dofs]

    def joint_efforts(self, axes: Axes) -> Array:
        return self._machine.motors.drives.efforts[self._chain(axes).slots]

    def command_joints(self, axes: Axes, kind: type[Effort | Velocity | Position], targets: Array) -> None:
        self._machine.motors.drives.command_all(self._chain(axes).slots, kind, one_each(targets, len(axes), "targets"))

    def forward_kinematics(self, axes: Axes, positions: Array, link: int) -> Pose:
        return self._chain(axes).link_pose(positions, link)

    def jacobian(self, axes: Axes, positions: Array, link: int, point: Vector) -> Array:
        return self._chain(axes).jacobian(positions, link, point)

    def mass_matrix(self, axes: Axes, positions: Array) -> Array:
        return self._chain(axes).mass_matrix(positions)

    def inverse_dynamics(self, axes: Axes, positions: Array, velocities: Array, accelerations: Array) -> Array:
        return self._chain(axes).inverse_dynamics(positions, velocities, accelerations)

    def set_actuator(self, joint: int, actuator: Actuator, axis: int = 0) -> None:
        motors = self._machine.motors
        motors.fit(joint, axis, actuator)
        motors.drives.place(motors.slot(joint, axis), self.joint_velocity(joint, axis))
        self._chains = {}

    def actuator(self, joint: int, axis: int = 0) -> Actuator:
        return self._machine.motors.drives.actuator(joint, axis)

    def joint_current(self, joint: int, axis: int = 0) -> float:
        return self._drive_reading(joint, axis, "current")

    def set_effect(self, name: str, effect: Effect | None) -> None:
        if effect:
            check_effect(effect, self._machine.tree)
        self._machine.effects.set({name: effect})
        if effect and effect.moves:
            self._disturbed().carry_links(0.0)

    def effect_values(self, name: str) -> Array:
        return self._machine.effects.values(name)

    def set_surface_velocity(self, link: int, linear: Vector, angular: Vector, belt: Vector) -> None:
        """DART sees the whole link as moving, so a belt runs everywhere as it does on top."""
        check_vectors("a surface's velocity", linear, angular, belt)
        machine = self._machine
        if link in machine.tree.grounded:
            up = rotate(conjugate(machine.link_pose(link).wxyz), (0.0, 0.0, 1.0))
            machine.sliding[link] = Twist(plus(linear, cross(belt, up), 1.0), plus(ZERO, angular, 1.0))
            machine.place(machine.tree.link_branches[link])
        elif any((*linear, *angular, *belt)):
            placed = machine.layout.links[link]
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
        self._machine.set_welds(self._machine.welds | {(first, second): pose})

    def unweld(self, link: int, other: int) -> None:
        self._machine.set_welds({pair: pose for pair, pose in self._machine.welds.items() if {*pair} != {link, other}})

    def soft_points(self) -> dict[str, Array]:
        """Soft bodies stay as they are described."""
        bodies = soft_bodies(self._machine.layout, Findings())
        return {name: placed.pose.apply(placed.body.points()) for name, placed in bodies.items()}

    def save(self) -> object:
        return state.save(self._machine)

    def load(self, saved: object) -> None:
        if not isinstance(saved, state.DartState):
            raise InputError("this state was not saved by the DART engine.")
        state.load(self._machine, saved)
        self.steps, self._chains = saved.steps, {}

    def _disturbed(self) -> DartWorld:
        """Return the machine, with the last step's forces safe from what is about to change."""
        self._machine.forces()
        return self._machine

    def _chain(self, axes: Axes) -> DartChain:
        if (chain := self._chains.get(axes)) is None:
            self._chains[axes] = chain = DartChain(self._machine, axes)
        return chain

    def _reading(self, joint: int, axis: int, values: Array) -> float:
        machine = self._machine
        if coordinate := machine.translation.coordinates.get((joint, axis)):
            return coordinate.scale * float(values[coordinate.dof])
        branch = machine.tree.joint_branches.get(joint)
        if branch is None or machine.layout.joints[joint].joint.type != "ball" or not 0 <= axis < 3:
            return 0.0
        part = float(values[machine.translation.parts[branch].dofs[axis]])
        return -part if branch.reversed else part

    def _drive_reading(self, joint: int, axis: int, field: str) -> float:
        drives = self._machine.motors.drives
        slot = drives.slots.get((joint, axis))
        return 0.0 if slot is None else float(drives.records[field][slot])


def _build(layout: Layout, findings: Findings) -> tuple[DartWorld, state.DartState]:
    report_unused(layout, findings)
    report_shortfalls(layout, findings)
    machine = DartWorld(layout, findings)
    return machine, state.save(machine)
