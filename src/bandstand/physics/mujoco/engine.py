"""The `Engine` protocol on MuJoCo."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from struct import Struct
from typing import TYPE_CHECKING

import mujoco
import numpy as np

from bandstand.geometry.pose import IDENTITY, Array, Pose, Vector
from bandstand.physics.checks import check_joint_state, check_vectors, one_each
from bandstand.physics.commands import Actuator, Command, Effort, Pid, Position, Velocity
from bandstand.physics.diagnostics import divergence, report_unused
from bandstand.physics.effect_table import check_effect
from bandstand.physics.effects import Effect
from bandstand.physics.engine import Axes, ContactPoint, FrameState, Wrench
from bandstand.physics.mjcf_interface import MjcfInterface
from bandstand.physics.mujoco import kernel_records, link_state, state
from bandstand.physics.mujoco.chains import MujocoChain
from bandstand.physics.mujoco.compiled_model import Structure
from bandstand.physics.mujoco.effect_kernels import carry_links
from bandstand.physics.mujoco.frame_kinematics import measure
from bandstand.physics.mujoco.parameter_updates import retune
from bandstand.physics.mujoco.running_model import RunningModel
from bandstand.physics.mujoco.step_loop import advance
from bandstand.physics.soft_contacts import SoftContact
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.support.errors import Findings, InputError, SimulationError

if TYPE_CHECKING:
    from bandstand.physics.mujoco.mjcf_access import MujocoMjcf

_FRAME_IN, _FRAME_OUT = Struct("7d"), Struct("19d")
"""The two halves of a `FRAME_QUERY`. Packing them is quicker than setting and reading its fields."""
_MODELS_KEPT = 6
_PLAIN = Structure()
_AT_REST = ((0.0, 0.0, 0.0),) * 4


class MujocoEngine:
    """See `Engine` for what each method means."""

    def __init__(self, layout: Layout, findings: Findings) -> None:
        self.steps, self._findings = 0, findings
        self.revision = 0
        """Counts the changes of its layout and of its compiled model."""
        self._recent: list[RunningModel] = []
        """The last used comes first."""
        self._adopt(_build(layout, findings, _PLAIN))

    @property
    def compiled(self) -> RunningModel:
        """The model that takes the steps now, for a batch that takes them in the engine's place."""
        return self._compiled

    @property
    def shares_steps(self) -> bool:
        """Whether the world is so large that `advance` may share one step's work among threads."""
        return self._threads is not None

    def rebuild(self, layout: Layout, findings: Findings) -> None:
        placements, self._findings = self._compiled.described_placements, findings
        self.revision += 1
        if not retune(self._compiled, layout, findings):
            movable = self._compiled.structure.movable.intersection(layout.link_index)
            self._carry_to(self._compiled_for(replace(self._compiled.structure, movable=movable), layout, findings))
            self._recent = [each for each in self._recent if each.layout.link_index == layout.link_index]
        elif placements is not self._compiled.described_placements:
            self._adopt(self._compiled)

    def reset(self, steps: int = 0) -> None:
        # The plain structure, so that what a run gives does not depend on what ran before the reset.
        actuators = dict(self._drives.actuators)
        if self._compiled.structure != _PLAIN:
            self._adopt(self._compiled_for(_PLAIN, self._compiled.layout, Findings()))
        self.load(replace(self._compiled.initial, steps=steps))
        if actuators:
            for slot, actuator in actuators.items():
                self._drives.fit(slot, actuator)
            self._compiled.tune_axes()

    def advance(self, steps: int) -> None:
        if fault := self._threads.advance(steps) if self._threads else advance(self._address, steps):
            self.go_on_after(fault, self.steps + steps)
        elif steps > 0:
            self.steps += steps

    def link_poses(self) -> tuple[Array, Array]:
        probe = self._compiled.refresh()
        positions, quaternions = self._described[0].copy(), self._described[1].copy()
        links, bodies = self._bodied
        positions[links], quaternions[links] = probe.xpos[bodies], probe.xquat[bodies]
        return positions, quaternions

    def link_pose(self, link: int) -> Pose:
        return Pose.unchecked(*self.frame_state(link, IDENTITY)[:2])

    def frame_state(self, link: int, link_from_frame: Pose) -> FrameState:
        body = self._compiled.link_bodies[link] if link != WORLD_INDEX else 0
        if not body:
            pose = self._compiled.tree.described_pose(link) @ link_from_frame
            return FrameState(pose.xyz, pose.wxyz, *_AT_REST)
        _FRAME_IN.pack_into(self._frame, 0, *link_from_frame.xyz, *link_from_frame.wxyz)
        measure(self._address, body)
        numbers = _FRAME_OUT.unpack_from(self._frame, _FRAME_IN.size)
        parts = (numbers[:3], numbers[3:7], numbers[7:10], numbers[10:13], numbers[13:16], numbers[16:])
        return tuple.__new__(FrameState, parts)

    def joint_position(self, joint: int, axis: int = 0) -> float:
        if addresses := self._scalars.get((joint, axis)):
            return self._qpos[addresses[0]]
        return self._ball_reading(joint, axis, None)

    def joint_velocity(self, joint: int, axis: int = 0) -> float:
        if addresses := self._scalars.get((joint, axis)):
            return self._qvel[addresses[1]]
        return self._ball_reading(joint, axis, self._compiled.data.qvel)

    def joint_acceleration(self, joint: int, axis: int = 0) -> float:
        if addresses := self._scalars.get((joint, axis)):
            return float(self._compiled.acceleration[addresses[1]])
        return self._ball_reading(joint, axis, self._compiled.acceleration)

    def joint_effort(self, joint: int, axis: int = 0) -> float:
        slot = self._drives.slots.get((joint, axis))
        return 0.0 if slot is None else float(self._drives.efforts[slot])

    def command(self, joint: int, command: Command | None, axis: int = 0) -> None:
        self._drives.command(joint, command, axis)

    def set_joint_state(self, joint: int, position: float, velocity: float = 0.0, axis: int = 0) -> None:
        compiled, slot = self._compiled, self._drives.slot(joint, axis)
        check_joint_state(compiled.layout.joints[joint].name, position, velocity)
        qpos, dof = compiled.addresses[joint, axis]
        compiled.data.qpos[qpos], compiled.data.qvel[dof], compiled.acceleration[dof] = position, velocity, 0.0
        self._drives.place(slot, velocity)
        state.follow(compiled, {(joint, axis)})

    def displace(self, links: Sequence[int], new_from_old: Pose) -> None:
        self._give_bodies(links)
        link_state.displace(self._compiled, set(links), new_from_old)

    def set_velocity(self, links: Sequence[int], linear: Vector, angular: Vector, origin: Vector) -> None:
        check_vectors("a velocity", linear, angular, origin)
        link_state.set_velocity(self._compiled, links, linear, angular, origin)

    def contacts(self, links: Collection[int] | None = None) -> list[ContactPoint]:
        return self._compiled.forces.contacts(links)

    def soft_contacts(self) -> tuple[SoftContact, ...]:
        return self._compiled.forces.soft_contacts()

    def joint_wrench(self, joint: int) -> Wrench:
        fx, fy, fz, tx, ty, tz = self._compiled.forces.wrenches()[joint].tolist()
        return Wrench((fx, fy, fz), (tx, ty, tz))

    def joint_positions(self, axes: Axes) -> Array:
        return self._positions[self._chain(axes).qpos]

    def joint_velocities(self, axes: Axes) -> Array:
        return self._velocities[self._chain(axes).dofs]

    def joint_accelerations(self, axes: Axes) -> Array:
        return self._compiled.acceleration[self._chain(axes).dofs]

    def joint_efforts(self, axes: Axes) -> Array:
        return self._drives.efforts[self._chain(axes).slots]

    def command_joints(self, axes: Axes, kind: type[Effort | Velocity | Position], targets: Array) -> None:
        chain = self._chain(axes)
        self._drives.command_all(chain.slots, kind, one_each(targets, len(axes), "targets"))

    def command_loops(self, axes: Axes, loops: Pid) -> None:
        self._drives.command_loops(self._chain(axes).slots, loops)

    def are_commanded(self, axes: Axes) -> list[bool]:
        return list(map(bool, self._drives.orders["mode"][self._chain(axes).slots]))

    def retarget(self, axes: Axes, columns: Array, values: Array) -> bool:
        return self._drives.retarget(self._chain(axes).slots, columns, values)

    def forward_kinematics(self, axes: Axes, positions: Array, link: int) -> Pose:
        return self._chain(axes).link_pose(positions, link)

    def jacobian(self, axes: Axes, positions: Array, link: int, point: Vector) -> Array:
        return self._chain(axes).jacobian(positions, link, point)

    def mass_matrix(self, axes: Axes, positions: Array) -> Array:
        return self._chain(axes).mass_matrix(positions)

    def inverse_dynamics(self, axes: Axes, positions: Array, velocities: Array, accelerations: Array) -> Array:
        return self._chain(axes).inverse_dynamics(positions, velocities, accelerations)

    def set_actuator(self, joint: int, actuator: Actuator, axis: int = 0) -> None:
        slot = self._drives.slot(joint, axis)
        self._drives.fit(slot, actuator)
        self._drives.place(slot, self.joint_velocity(joint, axis))
        self._compiled.tune_axes()

    def actuator(self, joint: int, axis: int = 0) -> Actuator:
        slot, compiled = self._drives.slot(joint, axis), self._compiled
        if slot not in self._drives.actuators and (armature := compiled.described_armature[compiled.axes["dof"][slot]]):
            return Actuator(armature=float(armature))
        return self._drives.actuator(joint, axis)

    def joint_current(self, joint: int, axis: int = 0) -> float:
        slot = self._drives.slots.get((joint, axis))
        return 0.0 if slot is None else float(self._drives.records["current"][slot])

    def set_effect(self, name: str, effect: Effect | None) -> None:
        if effect:
            check_effect(effect, self._compiled.tree)
            self._give_bodies(effect.links)
        else:
            self._compiled.forces.save()  # while the last step's wrenches are still applied
        self._compiled.attachments.set_effect(name, effect)
        if effect and effect.moves:
            carry_links(self._address, 0.0)
            self._compiled.changed()

    def effect_values(self, name: str) -> Array:
        return self._compiled.attachments.effects.values(name)

    def set_surface_velocity(self, link: int, linear: Vector, angular: Vector, belt: Vector) -> None:
        check_vectors("a surface's velocity", linear, angular, belt)
        sliding = (linear, angular, belt) if any((*linear, *angular, *belt)) else None
        if sliding and self._compiled.layout.world.physics.cone == "pyramidal":
            raise InputError("a moving surface needs the elliptic friction cone, not the pyramidal one.")
        self._compiled.attachments.set_sliding(link, sliding)

    def weld(self, link: int, other: int) -> None:
        if link == other:
            raise InputError("a link cannot be welded to itself.")
        compiled, first, second = self._compiled, min(link, other), max(link, other)
        welds = compiled.attachments.welds | {(first, second): self.link_pose(first).inverse() @ self.link_pose(second)}
        if len(welds) > compiled.structure.welds:
            self._restructure(replace(compiled.structure, welds=2 * len(welds)))
        self._compiled.attachments.set_welds(welds)

    def unweld(self, link: int, other: int) -> None:
        attachments = self._compiled.attachments
        attachments.set_welds({pair: pose for pair, pose in attachments.welds.items() if {*pair} != {link, other}})

    def soft_points(self) -> dict[str, Array]:
        positions, flexes = self._compiled.refresh().xpos, self._compiled.translation.flexes
        return {name: positions[[body.id for body in flex.bodies]] for name, flex in flexes.items()}

    def mjcf(self) -> MjcfInterface | None:
        """Return the way to the actuators, sensors and keyframes of the world's MJCF files, if it has any."""
        return self._mjcf

    def save(self) -> object:
        return state.save(self._compiled)

    def load(self, saved: object) -> None:
        if not isinstance(saved, state.MujocoState):
            raise InputError("this state was not saved by the MuJoCo engine.")
        if saved.structure != self._compiled.structure:
            self._adopt(self._compiled_for(saved.structure, self._compiled.layout, Findings()))
        state.load(self._compiled, saved)
        self.steps = saved.steps

    def go_on_after(self, fault: int, last_step: int) -> None:
        """Supply what a step lacked, a mesh's parts or the sweep of swings, and step on. Other faults are errors."""
        while fault:
            compiled, self.steps = self._compiled, self._compiled.steps
            compiled.forces.clear()
            if fault == kernel_records.SWINGS_WANTED:
                compiled.workspace.sweep_swings()
            elif fault == kernel_records.PARTS_WANTED:
                opened = compiled.structure.opened | {compiled.hollows.shape_of(compiled.record["culprit"])}
                self._carry_to(
                    self._compiled_for(replace(compiled.structure, opened=opened), compiled.layout, self._findings)
                )
            else:
                raise _failure(compiled, fault)
            fault = self._compiled.workspace.threads.advance(last_step - self.steps)
        self.steps = last_step

    def _chain(self, axes: Axes) -> MujocoChain:
        if (chain := self._chains.get(axes)) is None:
            self._chains[axes] = chain = MujocoChain(self._compiled, axes)
        return chain

    def _give_bodies(self, links: Sequence[int]) -> None:
        layout, structure = self._compiled.layout, self._compiled.structure
        if fused := {layout.links[link].name for link in links if not self._compiled.link_bodies[link]}:
            self._restructure(replace(structure, movable=structure.movable | fused))

    def _compiled_for(self, structure: Structure, layout: Layout, findings: Findings) -> RunningModel:
        """Return another model. A few are kept, so that trials which reset, weld and randomise do not compile."""
        for compiled in self._recent[1:]:
            if compiled.structure == structure and (compiled.layout is layout or retune(compiled, layout, findings)):
                return compiled
        return _build(layout, findings, structure)

    def _restructure(self, structure: Structure) -> None:
        self._carry_to(self._compiled_for(structure, self._compiled.layout, Findings()))

    def _carry_to(self, compiled: RunningModel) -> None:
        state.load(compiled, compiled.initial)
        state.carry(self._compiled, compiled)
        self._adopt(compiled)

    def _adopt(self, compiled: RunningModel) -> None:
        """Keep at hand what is read on every step."""
        self.revision += 1
        self._recent = [compiled, *(each for each in self._recent if each is not compiled)][:_MODELS_KEPT]
        self._compiled, self._address, self._drives = compiled, compiled.address, compiled.drives
        self._threads = compiled.workspace.threads if compiled.workspace.threads.may_help else None
        self._scalars = {key: compiled.addresses[key] for key in compiled.drives.slots}
        self._mjcf = _mjcf_of(compiled)
        self._chains: dict[Axes, MujocoChain] = {}
        self._positions: Array = compiled.data.qpos
        self._velocities: Array = compiled.data.qvel
        self._qpos: Sequence[float] = compiled.data.qpos.data
        self._qvel: Sequence[float] = compiled.data.qvel.data
        self._frame = compiled.query.view(np.uint8).data
        poses = [placed.pose for placed in compiled.layout.links]
        self._described = (
            np.reshape([pose.xyz for pose in poses], (-1, 3)),
            np.reshape([pose.wxyz for pose in poses], (-1, 4)),
        )
        bodies = np.array(compiled.link_bodies, np.intp)
        self._bodied = np.flatnonzero(bodies), bodies[bodies > 0]

    def _ball_reading(self, joint: int, axis: int, rates: Array | None) -> float:
        """Return one part, in the joint's frame, of a ball joint's rotation vector or its rates. Others read zero."""
        compiled = self._compiled
        if (
            compiled.layout.joints[joint].joint.type != "ball"
            or (joint, 0) not in compiled.addresses
            or not 0 <= axis < 3
        ):
            return 0.0
        (qpos, dof), branch, vector = compiled.addresses[joint, 0], compiled.tree.joint_branches[joint], np.zeros(3)
        if rates is None:
            mujoco.mju_quat2Vel(vector, compiled.data.qpos[qpos : qpos + 4], 1.0)
        else:
            vector = rates[dof : dof + 3]
        part = float(compiled.tree.joint_pose(joint, branch.link).rotation[:, axis] @ vector)
        return -part if branch.reversed else part


def _mjcf_of(compiled: RunningModel) -> "MujocoMjcf | None":
    if not compiled.scenes:
        return None
    from bandstand.physics.mujoco.mjcf_access import MujocoMjcf

    return MujocoMjcf(compiled, compiled.scenes)


def _build(layout: Layout, findings: Findings, structure: Structure) -> RunningModel:
    report_unused(layout, findings)
    compiled = RunningModel(layout, findings, structure)
    state.start(compiled)
    if mjcf := _mjcf_of(compiled):
        mjcf.start()
    compiled.initial = state.save(compiled)
    return compiled


def _failure(compiled: RunningModel, fault: int) -> SimulationError:
    when = f"at {round((compiled.steps + 1) * compiled.layout.world.physics.step, 9):g} s"
    if fault == kernel_records.OUT_OF_MEMORY:
        return SimulationError(f"the physics ran out of room for contacts {when}. Look for models that overlap.")
    body = compiled.model.dof_bodyid[compiled.record["culprit"]]
    for name, flex in compiled.translation.flexes.items():
        if any(point.id == body for point in flex.bodies):
            message = f"the physics diverged {when}, at the soft body {name!r}. Take a shorter step."
            return SimulationError(message, flex.placed.body.source)
    branch = next(branch for branch, element in compiled.translation.bodies.items() if element.id == body)
    return divergence(compiled.layout, compiled.steps, branch.link)
