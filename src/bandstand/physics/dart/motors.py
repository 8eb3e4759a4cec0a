"""The demands of drives (see `actuator_kernels`), carried out by the forces and servos of DART's joints."""

from math import copysign, inf
from typing import Any

import dartpy
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.actuator_kernels import clamp, drive_at, plan, settle
from bandstand.physics.actuators import Drives
from bandstand.physics.commands import Actuator
from bandstand.physics.dart.translation import DartTranslation
from bandstand.physics.dofs import Coupling, dofs_of
from bandstand.physics.native import address_of
from bandstand.scene.layout import WORLD_INDEX
from bandstand.support.errors import InputError
from bandstand.support.jit import lean_kernel

ABSURD = 1e30
"""A force or torque that is divergence already. DART, if given it, would write warnings."""
_FORCE, _SERVO = dartpy.dynamics.ActuatorType.FORCE, dartpy.dynamics.ActuatorType.SERVO


@lean_kernel
def _plan_all(
    drives: int, orders: int, dofs: Any, positions: Array, velocities: Array, steps: int, step: float, demands: Array
) -> None:
    for slot in range(len(dofs)):
        plan(drives, orders, slot, positions[dofs[slot]], velocities[dofs[slot]], steps, step)
        drive = drive_at(drives, slot)
        for column, value in enumerate((drive.force, drive.gain, drive.goal, drive.least, drive.most)):
            demands[slot, column] = value


@lean_kernel
def _settle_all(drives: int, dofs: Any, efforts: Array, velocities: Array, step: float) -> None:
    for slot in range(len(dofs)):
        settle(drive_at(drives, slot), efforts[slot], velocities[dofs[slot]], step)


class Motors:
    """Gives each of DART's joints the force or the servo that its drive demands, once a step."""

    def __init__(self, translation: DartTranslation, couplings: list[Coupling]) -> None:
        tree = translation.tree
        self._translation, self._step = translation, tree.layout.world.physics.step
        self.drives = Drives(tree)
        coordinates = [translation.coordinates[key] for key in self.drives.slots]
        self.dofs = np.array([coordinate.dof for coordinate in coordinates], np.int64)
        self.scales = np.array([coordinate.scale for coordinate in coordinates])
        self._axes = [dofs_of(tree.layout.joints[joint])[number].axis for joint, number in self.drives.slots]
        self._slides = {key for key in self.drives.slots if key[1] and tree.layout.joints[key[0]].joint.type == "screw"}
        """Of screws. They have slots, but no coordinates of their own."""
        self._joints = [
            (slot, coordinates[slot].joint, coordinates[slot].dof)
            for key, slot in self.drives.slots.items()
            if key not in self._slides
        ]
        self.couplings = [each for each in couplings if next(iter(each.factors)) not in self._slides]
        self._followers = {self.drives.slots[next(iter(each.factors))]: each for each in self.couplings}
        self._inertias, mobilities = translation.inertia_estimates()
        self.drives.records["inertia"] = self._inertias[self.dofs]
        self.drives.records["mobility"] = mobilities[self.dofs]
        self._addresses = address_of(self.drives.records), address_of(self.drives.orders)
        self._demands, self._efforts = np.zeros((len(coordinates), 5)), np.zeros(len(coordinates))
        self._servos: dict[int, tuple[Any, int, float, float]] = {}
        self._rotors = np.zeros(len(coordinates))

    def slot(self, joint: int, axis: int) -> int:
        """Return the slot of an axis that is to be driven or placed."""
        if (joint, axis) in self._slides:
            name = self._translation.tree.layout.joints[joint].name
            raise InputError(f"DART drives the screw {name!r} by its turn alone. Use its axis 0.")
        return self.drives.slot(joint, axis)

    def fit(self, joint: int, axis: int, actuator: Actuator) -> None:
        """Put an actuator on an axis. One that DART cannot have is an `InputError`."""
        slot, tree = self.slot(joint, axis), self._translation.tree
        has_rotor = actuator.armature or (actuator.motor and actuator.motor.rotor_inertia)
        if has_rotor and not actuator.backlash and not self._takes_rotor(joint):
            raise InputError(
                f"DART cannot give joint {tree.layout.joints[joint].name!r} a rotor's inertia: it can only on a hinge "
                "whose other side cannot move. Leave the rotor's inertia at zero, or use the engine 'mujoco'."
            )
        self.drives.fit(slot, actuator)
        self.add_rotors()

    def add_rotors(self) -> None:
        """Add each rotor to the link that it turns, which comes to the same while the stator stands still."""
        rotors, tree, keys = self.drives.added_inertia(), self._translation.tree, list(self.drives.slots)
        for slot in np.flatnonzero(rotors != self._rotors).tolist():
            joint, _ = keys[slot]
            branch = tree.joint_branches[joint]
            direction = tree.joint_pose(joint, branch.link).rotation @ self._axes[slot].direction
            body = self._translation.parts[branch].body
            self._translation.set_inertia(branch, body, rotors[slot] * np.outer(direction, direction))
        self.drives.records["inertia"], self._rotors = self._inertias[self.dofs] + rotors, rotors

    def follower_state(self, coupling: Coupling, positions: Array, velocities: Array) -> tuple[float, float]:
        """Return the position and velocity that a coupling asks of its first axis."""
        coupling = coupling.tangent(lambda key: positions[self._translation.coordinates[key].dof])
        (_, own), *leaders = coupling.factors.items()
        position, velocity = coupling.total, 0.0
        for key, factor in leaders:
            leader = self._translation.coordinates[key]
            position -= factor * leader.scale * positions[leader.dof]
            velocity -= factor * leader.scale * velocities[leader.dof]
        return position / own, velocity / own

    def before_step(self, steps: int, positions: Array, velocities: Array, accelerations: Array) -> int | None:
        """Hand the demands to DART. Return a coordinate whose effort is absurd, if there is one."""
        if not self._joints:
            return None
        _plan_all(*self._addresses, self.dofs, positions, velocities, steps, self._step, self._demands)
        demands, efforts = self._demands.tolist(), self._efforts
        yielding = []
        for slot, joint, dof in self._joints:
            force, gain, goal, least, most = demands[slot]
            if coupling := self._followers.get(slot):
                position, velocity = self.follower_state(coupling, positions, velocities)
                gain, goal = inf, velocity + (position - positions[dof]) / self._step
                most = self._axes[slot].effort if len(coupling.factors) > 1 else inf
                least = -most
            if gain == inf and least <= 0 <= most and least < most:
                if slot not in self._servos:
                    joint.setActuatorType(_SERVO)
                self._servos[slot] = joint, dof, least, most
                joint.setForceLowerLimit(0, least)
                joint.setForceUpperLimit(0, most)
                joint.setCommand(0, goal)
                continue
            if self._servos.pop(slot, None):
                joint.setActuatorType(_FORCE)
                joint.setForceLowerLimit(0, -inf)
                joint.setForceUpperLimit(0, inf)
            if gain == inf:  # DART's servo needs bounds on both sides of zero
                force = copysign(inf, goal - velocities[dof])
            elif gain:
                yielding.append((slot, joint))
            efforts[slot] = force = clamp(force, least, most)
            if not abs(force) < ABSURD:
                return dof
            joint.setCommand(0, force)
        if yielding:
            self._yield(yielding, accelerations)
        return None

    def after_step(self, velocities: Array) -> None:
        """Tell each drive what effort the step applied."""
        if not self._joints:
            return
        for slot, (joint, dof, least, most) in self._servos.items():
            # DART sums the servo's effort with friction's, and takes no damping off the velocity that it adds.
            axis, effort = self._axes[slot], joint.getConstraintImpulse(0) / self._step
            if effort and axis.damping:
                effort += axis.damping * joint.getVelocityChange(0)
            if axis.friction and abs(velocities[dof]) > 1e-9:
                effort += copysign(axis.friction, velocities[dof])
            self._efforts[slot] = 0.0 if slot in self._followers else clamp(effort, least, most)
        _settle_all(self._addresses[0], self.dofs, self._efforts, velocities, self._step)

    def _takes_rotor(self, joint: int) -> bool:
        tree = self._translation.tree
        hinge = tree.layout.joints[joint].joint.type in ("revolute", "continuous")
        return hinge and tree.rigid[tree.joint_branches[joint].parent] == WORLD_INDEX

    def _yield(self, yielding: list[tuple[int, Any]], accelerations: Array) -> None:
        """Solve for efforts that fall as their axes speed up, if all other forces stay as they were in the last step.

        DART's own implicit damping would not do: its contacts and limits ignore it, so a grip would lose its force.
        """
        for skeleton, place in self._translation.mobile:
            own = [(slot, joint) for slot, joint in yielding if place.start <= self.dofs[slot] < place.stop]
            if not own:
                continue
            slots = [slot for slot, _ in own]
            dofs, (force, gain, _, least, most) = self.dofs[slots], self._demands[slots].T
            local = dofs - place.start
            response = self._step * gain[:, None] * skeleton.getInvMassMatrix()[local][:, local]
            wanted = force - gain * self._step * accelerations[dofs] + response @ self.drives.efforts[slots]
            efforts = np.clip(np.linalg.solve(np.eye(len(own)) + response, wanted), least, most)
            self._efforts[slots] = efforts
            for (_, joint), effort in zip(own, efforts.tolist(), strict=True):
                joint.setCommand(0, effort)
