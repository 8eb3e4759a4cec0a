"""What the core needs from a physics engine."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from bandstand.geometry.pose import Array, Pose, Quaternion, Vector
from bandstand.physics.commands import Actuator, Command, Effort, Pid, Position, Velocity
from bandstand.physics.effects import Effect
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings, InputError


class StaticJointError(InputError):
    """A joint was to be driven that has an axis, and whose links cannot move against each other."""


class FrameState(NamedTuple):
    """A frame's pose in the world, and the motion of its origin against the world, in the frame's own axes.

    Accelerations are the means over the last step, and are zero before the first. They do not include gravity.
    """

    position: Vector
    quaternion: Quaternion
    linear_velocity: Vector
    angular_velocity: Vector
    linear_acceleration: Vector
    angular_acceleration: Vector


class ContactPoint(NamedTuple):
    """A point at which two collisions touched in the last step. Vectors are in the world's axes."""

    links: tuple[int, int]
    collisions: tuple[int, int]
    """Indices among the collisions of each link."""
    position: Vector
    normal: Vector
    """Out of the first link, into the second."""
    depth: float
    force: Vector
    """On the second link. The first gets the opposite."""
    torque: Vector
    """Of torsional friction, on the second link."""


class Wrench(NamedTuple):
    """A force in newtons and a torque in newton metres."""

    force: Vector
    torque: Vector


Axes = tuple[tuple[int, int], ...]
"""Hinges and slides, each as a joint and one of its axes. Arrays that go with them are in the same order."""


class Engine(Protocol):
    """Moves the links of a `Layout`, which it names by their indices there.

    All that it reports belongs to the present time. Reading changes nothing, and neither does the way that steps are
    split between calls of `advance`.
    """

    steps: int
    """How many steps have been taken. The time is this times the world's step, rounded to whole nanoseconds."""

    def __init__(self, layout: Layout, findings: Findings) -> None:
        """Start at rest, as described, with no commands. What the engine cannot do goes into `findings`."""

    def rebuild(self, layout: Layout, findings: Findings) -> None:
        """Change to another layout. Links and joints whose names stay keep their state and commands.

        New joints start at their initial positions. Effects and welds go when any of their links does. If it raises,
        nothing has changed. This is also how parameters change (see `editing`), which an engine should make quick.
        """

    def reset(self, steps: int = 0) -> None:
        """Return to the layout as described, with no commands, effects, welds or moving surfaces.

        Actuators stay. The count of steps becomes `steps`.
        """

    def advance(self, steps: int) -> None:
        """Take steps. If they diverge, raise a `SimulationError` that names the time and the link."""

    def link_poses(self) -> tuple[Array, Array]:
        """Return new arrays of every link's position (n×3) and quaternion (n×4) in the world."""

    def link_pose(self, link: int) -> Pose:
        """Return a link's pose in the world."""

    def frame_state(self, link: int, link_from_frame: Pose) -> FrameState:
        """Measure a frame that moves with a link."""

    def joint_position(self, joint: int, axis: int = 0) -> float:
        """Return an axis's position, which does not wrap. A fixed joint reads zero here and below.

        A ball joint's three axes are the parts of its rotation vector. A planar joint's are two slides and a turn.
        """

    def joint_velocity(self, joint: int, axis: int = 0) -> float:
        """Return an axis's velocity."""

    def joint_acceleration(self, joint: int, axis: int = 0) -> float:
        """Return an axis's mean acceleration over the last step."""

    def joint_effort(self, joint: int, axis: int = 0) -> float:
        """Return the effort that the axis's command applied in the last step."""

    def command(self, joint: int, command: Command | None, axis: int = 0) -> None:
        """Give an axis a command, or with None let it go. One that cannot be driven is an `InputError`."""

    def set_joint_state(self, joint: int, position: float, velocity: float = 0.0, axis: int = 0) -> None:
        """Put an axis at a position at once."""

    def displace(self, links: Sequence[int], new_from_old: Pose) -> None:
        """Move a model's links rigidly, static or fixed to the world as they may be, and bring their base to rest.

        Each pose becomes ``new_from_old @ pose``. Joints keep their positions.
        """

    def set_velocity(self, links: Sequence[int], linear: Vector, angular: Vector, origin: Vector) -> None:
        """Give the free or kinematic bases among some links one rigid motion. Joints keep their velocities.

        All is in the world's frame, and `linear` is the velocity at the point `origin`. A kinematic link keeps going.
        """

    def contacts(self, links: Collection[int] | None = None) -> list[ContactPoint]:
        """Return the contacts of the last step: all, or those of some links, which then come first in each."""

    def joint_wrench(self, joint: int) -> Wrench:
        """Return what a joint's parent exerted on its child in the last step, by motor and bearing together.

        It is in the joint's frame, which moves with the child, and about that frame's origin.
        """

    def joint_positions(self, axes: Axes) -> Array:
        """Read several axes into a new array, as do the next three."""

    def joint_velocities(self, axes: Axes) -> Array:
        """Return the velocities of some axes, as one array."""

    def joint_accelerations(self, axes: Axes) -> Array:
        """Return their mean accelerations over the last step."""

    def joint_efforts(self, axes: Axes) -> Array:
        """Return what their commands applied in the last step."""

    def command_joints(self, axes: Axes, kind: type[Effort | Velocity | Position], targets: Array) -> None:
        """Give each axis a command of one kind, with no limits but the joint's own."""

    def command_loops(self, axes: Axes, loops: Pid) -> None:
        """Give each axis a loop. Each number of `loops` is one for all, or an array with one for each axis."""

    def are_commanded(self, axes: Axes) -> list[bool]:
        """Return for each axis whether it has a command in force."""

    def retarget(self, axes: Axes, columns: Array, values: Array) -> bool:
        """Give each axis the parts of a command that its row of `columns` picks from finite `values`.

        A row is a `CommandColumns`.
        A command in force that controls the same quantity keeps its gains and limits. Beside a position, a velocity is
        the loop's `rate`. Beside either, an effort is its offset. Return False if such an axis has no gains.
        """

    def forward_kinematics(self, axes: Axes, positions: Array, link: int) -> Pose:
        """Return a link's pose in the world if some axes were at `positions`.

        Here and in the next three, axes that mimic those follow them. All others, and a free base, are held where they
        are now. Loops are cut open.
        """

    def jacobian(self, axes: Axes, positions: Array, link: int, point: Vector) -> Array:
        """Return the 6×n matrix from the axes' velocities to the motion of a point in a link's frame.

        Its rows are the linear and then the angular velocity, in the world's axes.
        """

    def mass_matrix(self, axes: Axes, positions: Array) -> Array:
        """Return the n×n inertia of the axes, with that of their rotors."""

    def inverse_dynamics(self, axes: Axes, positions: Array, velocities: Array, accelerations: Array) -> Array:
        """Return the efforts for a motion against inertia, gravity, damping and springs. Friction is left out."""

    def set_actuator(self, joint: int, actuator: Actuator, axis: int = 0) -> None:
        """Put an actuator between an axis's commands and the axis."""

    def actuator(self, joint: int, axis: int = 0) -> Actuator:
        """Return what `set_actuator` last gave an axis, or the ideal one."""

    def joint_current(self, joint: int, axis: int = 0) -> float:
        """Return the current in the axis's DC motor, in amperes, or zero without one."""

    def set_effect(self, name: str, effect: Effect | None) -> None:
        """Run an effect on every step in place of any of that name, or with None remove it. They run in name order."""

    def effect_values(self, name: str) -> Array:
        """Return an effect's own values, to read or write at once. Do not keep the array."""

    def set_surface_velocity(self, link: int, linear: Vector, angular: Vector, belt: Vector) -> None:
        """Make the surface of a link's collisions slide over them, as a conveyor's, turntable's or track's does.

        At a point p with the outward normal n it moves at ``linear + angular × p + belt × n``, in the link's frame. So
        `belt` lies along a track's axles, and its length is the track's speed. What leaves the surface is dropped.
        """

    def weld(self, link: int, other: int) -> None:
        """Hold a link where it now is against another, or against the world. The two stop colliding."""

    def unweld(self, link: int, other: int) -> None:
        """Undo a weld, if there is one."""

    def soft_points(self) -> dict[str, Array]:
        """Return the points of each soft body (see `soft`) in the world, as a new n×3 array, by its model's name."""

    def save(self) -> object:
        """Return all state, commands included, as data that can be pickled and that nothing later changes."""

    def load(self, state: object) -> None:
        """Return to a state that an engine saved with an equal layout. Running on gives the same bits as it did."""
