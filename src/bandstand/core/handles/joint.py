"""Handles on joints, which read and command them."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf, isfinite
from typing import Any, NamedTuple, Self

import numpy as np

from bandstand.core.handles.base import Handle
from bandstand.core.handles.link import Link
from bandstand.core.live_world import LiveWorld
from bandstand.geometry.pose import Array, Pose
from bandstand.physics.commands import (
    Actuator,
    Command,
    DcMotor,
    Effort,
    Gains,
    Pid,
    Position,
    Profile,
    Target,
    Velocity,
    Voltage,
)
from bandstand.physics.editing import edited
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedJoint, scoped
from bandstand.scene.mjcf_edits import armature_of
from bandstand.scene.model import JointDescription
from bandstand.support.arguments import bounded, brief, number
from bandstand.support.errors import InputError, suggest
from bandstand.support.interruption import uninterrupted

_LIMITS = ("lower", "upper", "effort", "velocity", "power")
_DYNAMICS = ("damping", "friction", "spring_stiffness", "spring_reference", *_LIMITS)


class AxisState(NamedTuple):
    """One axis of a joint, in radians and newton metres, or in metres and newtons."""

    position: float
    velocity: float
    acceleration: float
    effort: float


class ReactionWrench(NamedTuple):
    """What a joint carries: a force in newtons and a torque in newton metres."""

    force: Array
    torque: Array


class Joint(Handle):
    """A joint. Its readings are those of its first axis, in radians and newton metres, or metres and newtons."""

    _kind = "joint"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return layout.joint_index

    @classmethod
    def _find(cls, world: LiveWorld, name: str, scope: str = "") -> Self:
        """Also answer to ``NAME_joint``, which is what libsdformat calls a joint that shares a link's name."""
        layout, plain = world.layout, str(name).removesuffix("_joint")
        shared = scoped(scope, plain) in layout.joint_index and scoped(scope, plain) in layout.link_index
        return super()._find(world, plain if shared and scoped(scope, name) not in layout.joint_index else name, scope)

    def _placed(self) -> PlacedJoint:
        placed: PlacedJoint = self._layout().joints[self._place]
        return placed

    @property
    def description(self) -> JointDescription:
        """The joint as it is described, with the edits that are in force."""
        return self._placed().joint

    @property
    def type(self) -> str:
        """Its type, such as ``revolute`` or ``prismatic``."""
        return self._placed().joint.type

    @property
    def parent(self) -> Link | None:
        """Its parent link, or None for the world."""
        return self._link(self._placed().parent)

    @property
    def child(self) -> Link | None:
        """Its child link, or None for the world."""
        return self._link(self._placed().child)

    @property
    def pose(self) -> Pose:
        """Its frame in the world, which moves with the child."""
        placed = self._placed()
        if placed.child == WORLD_INDEX:
            return placed.joint.pose
        return self._engine.link_pose(placed.child) @ placed.joint.pose

    @property
    def position(self) -> float:
        """Its position, in radians or metres. An angle does not wrap."""
        return self._engine.joint_position(self._place)

    @property
    def velocity(self) -> float:
        """Its velocity, in rad/s or m/s."""
        return self._engine.joint_velocity(self._place)

    @property
    def acceleration(self) -> float:
        """Its mean acceleration over the last step, in rad/s² or m/s²."""
        return self._engine.joint_acceleration(self._place)

    @property
    def effort(self) -> float:
        """What its command applied in the last step, in N m or N."""
        return self._engine.joint_effort(self._place)

    @property
    def current(self) -> float:
        """The current in its DC motor, in amperes. It is zero without one."""
        return self._engine.joint_current(self._place)

    @property
    def wrench(self) -> ReactionWrench:
        """What the parent exerted on the child in the last step, by motor and bearing, in the joint's frame."""
        return ReactionWrench(*map(np.array, self._engine.joint_wrench(self._place)))

    @property
    def limits(self) -> tuple[float, float]:
        """Its least and greatest position, in radians or metres."""
        axes = self.description.axes
        return (axes[0].lower, axes[0].upper) if axes else (0.0, 0.0)

    def state(self, axis: int = 0) -> AxisState:
        """Read the position, velocity, acceleration and effort of any axis.

        Args:
            axis: Counted from 0. A ball joint has those of its rotation vector, and a planar one two slides and a turn.
        """
        count = {"ball": 3, "planar": 3, "floating": 6}.get(self.type, max(len(self.description.axes), 1))
        if axis not in range(count):
            raise InputError(f"joint {self._name!r} has no axis {axis!r}. It has {count}, counted from 0.")
        engine = self._engine
        readings = (engine.joint_position, engine.joint_velocity, engine.joint_acceleration, engine.joint_effort)
        return AxisState(*(read(self._place, axis) for read in readings))

    def command(
        self,
        *,
        position: Target | None = None,
        velocity: Target | None = None,
        effort: Target | None = None,
        voltage: Target | None = None,
        gains: Gains | None = None,
        max_effort: float = inf,
        max_velocity: float = inf,
        axis: int = 0,
        master: object = None,
    ) -> None:
        """Give the joint a position, velocity or effort, or its DC motor a voltage, which holds until the next command.

        Each is a number, or a `Profile` for a target that changes with time. Without `gains`, give exactly one. An
        ideal motor then follows a position or velocity, within the limits given here and the joint's own. With `gains`,
        a `position`, `velocity` and `effort` may go together: p (position − q) + d (velocity − q̇) + effort.

        Args:
            position: In radians or metres.
            velocity: In rad/s or m/s.
            effort: In N m or N.
            voltage: In volts, across the motor that `set_actuator` gave it.
            gains: Has a PID loop follow the position or velocity, in place of the ideal motor.
            max_effort: The most that the ideal motor applies, in N m or N.
            max_velocity: The fastest that it goes to a position, in rad/s or m/s.
            axis: Which of the joint's axes, counted from 0.
            master: The plugin that gives the command, if it has claimed the joint.

        Raises:
            InputError: A controller has claimed the joint, or the joint cannot move.
        """
        if gains is None and (position is None) + (velocity is None) + (effort is None) + (voltage is None) != 3:
            raise InputError(
                f"give joint {self._name!r} exactly one of position=, velocity=, effort= and voltage=. "
                "With gains=, the first three may go together."
            )
        if max_effort is not inf or max_velocity is not inf:
            max_effort = bounded(max_effort, f"max_effort for joint {self._name!r}", at_least=0, infinite=True)
            max_velocity = bounded(max_velocity, f"max_velocity for joint {self._name!r}", at_least=0, infinite=True)
        target = position if position is not None else velocity if velocity is not None else effort
        target = voltage if target is None else target
        if gains is not None:
            check_loop(gains, position, velocity)
            if voltage is not None or max_effort != inf or max_velocity != inf:
                raise InputError("gains= goes with position=, velocity= and effort=, and has its own limits on effort.")
        if not (type(target) is float and isfinite(target)) and not isinstance(target, Profile):
            target = number(target, f"a command for joint {self._name!r}")
        command: Command
        if gains is not None:
            if position is not None and velocity is not None and isinstance(target, Profile):
                raise InputError("a profile of positions has its own velocity, so leave velocity= out.")
            command = loop_of(
                gains,
                None if position is None else target,
                target if position is None else None if velocity is None else number(velocity, "a loop's velocity"),
                None if effort is None else number(effort, "an effort that goes with gains"),
            )
        elif position is not None:
            command = Position(target, max_effort, max_velocity)
        elif velocity is not None:
            command = Velocity(target, max_effort)
        else:
            command = Effort(target) if voltage is None else Voltage(target)
        self._refuse_if_claimed(master)
        self._engine.command(self._place, command, axis)

    def release(self, *, axis: int = 0, master: object = None) -> None:
        """End the joint's command, so that it moves freely.

        Args:
            axis: Which of the joint's axes, counted from 0.
            master: The plugin that gives the command, if it has claimed the joint.
        """
        self._refuse_if_claimed(master)
        self._engine.command(self._place, None, axis)

    @uninterrupted
    def set_position(self, position: float, *, velocity: float = 0.0, axis: int = 0) -> None:
        """Put the joint at a position at once. Its command, if it has one, goes on.

        Args:
            position: In radians or metres.
            velocity: In rad/s or m/s.
            axis: Which of the joint's axes, counted from 0.
        """
        position, velocity = number(position, "a joint's position"), number(velocity, "a joint's velocity")
        self._engine.set_joint_state(self._place, position, velocity, axis)
        self._world.edits += 1

    @uninterrupted
    def set_actuator(
        self,
        motor: DcMotor | None = None,
        *,
        delay: float = 0.0,
        dead_band: float = 0.0,
        backlash: float = 0.0,
        armature: float | None = None,
        gain: float = 1.0,
        axis: int = 0,
    ) -> None:
        """Put a real actuator between the joint and its commands. With no arguments, it is ideal again.

        Args:
            motor: A DC motor, whose supply bounds every command.
            delay: The seconds that a command takes to arrive, rounded to steps.
            dead_band: A target, or an error of position, that is smaller than this counts as zero.
            backlash: The whole play between the motor and the joint, in radians or metres.
            armature: Inertia that turns with the joint alone, in kg m² or kg. By default its MJCF file's, or none.
            gain: Multiplies a commanded effort, or that of a PID loop.
            axis: Which of the joint's axes, counted from 0.
        """
        armature = armature_of(self._layout(), self._place) if armature is None else armature
        actuator = Actuator(
            motor=motor, delay=delay, dead_band=dead_band, backlash=backlash, armature=armature, gain=gain
        )
        self._engine.set_actuator(self._place, actuator, axis)

    @uninterrupted
    def set_dynamics(self, *, axis: int = 0, **changes: float) -> None:
        """Change the joint's damping, friction, spring or limits.

        Args:
            axis: Which of the joint's axes, counted from 0.
            **changes: Any of `damping` (N m s/rad), `friction` (N m), `spring_stiffness` (N m/rad), `spring_reference`
                (rad), and the limits `lower`, `upper` (rad), `effort` (N m), `velocity` (rad/s) and `power` (W). A
                slide's are in metres and newtons.
        """
        axes = self.description.axes
        if axis not in range(len(axes)):
            raise InputError(f"joint {self._name!r} is {self.type}, and has no axis {axis!r}.")
        for name, value in changes.items():
            if name not in _DYNAMICS:
                raise InputError(f"a joint has no property {name!r}. {suggest(name, _DYNAMICS)}")
            if value not in (inf, -inf):
                number(value, f"the {name} of joint {self._name!r}")
        changed: Any = changes
        self._world.retune(edited(self._layout(), axes={(self._place, axis): replace(axes[axis], **changed)}))

    def _refuse_if_claimed(self, master: object) -> None:
        claim = self._world.claims.get(self._name)
        if claim and claim[0] is not master and (holder := claim[1]()):
            raise InputError(f"joint {self._name!r} is claimed by {holder}. Command it through that, or deactivate it.")

    def _link(self, index: int) -> Link | None:
        return None if index == WORLD_INDEX else Link._find(self._world, self._world.layout.links[index].name)


def check_loop(gains: object, position: object, velocity: object) -> None:
    """Refuse gains that are no `Gains`, or that have nothing to follow."""
    if not isinstance(gains, Gains):
        raise InputError(f"gains= takes a bandstand.Gains, such as Gains(p=40, d=1), not {brief(gains)}.")
    if position is None and velocity is None:
        raise InputError("gains= needs a position= or a velocity= to follow.")


def loop_of(gains: Gains, position: Any, velocity: Any, effort: Any) -> Pid:
    """Return the loop that follows a position, or else a velocity, and adds an effort. What is not given is None."""
    if effort is not None:
        gains = replace(gains, offset=gains.offset + effort)
    if position is None:
        return Pid(velocity, gains, "velocity")
    return Pid(position, gains, "position", 0.0 if velocity is None else velocity)
