"""Several joints as one vector, with the kinematics and dynamics of the chain that they make."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint, check_loop, loop_of
from bandstand.geometry.pose import Array, Pose
from bandstand.physics.checks import one_each
from bandstand.physics.commands import Effort, Gains, Pid, Position, Velocity
from bandstand.physics.engine import Axes
from bandstand.scene.layout import Layout, PlacedFrame
from bandstand.support.arguments import vector
from bandstand.support.errors import InputError
from bandstand.support.interruption import uninterrupted

Numbers = Sequence[float] | Array


class JointGroup:
    """Joints that are read and commanded together, as arrays in the order of `names`.

    In its kinematics and dynamics, joints that mimic these follow them. All others, and a free base, are held where
    they are now, and loops are cut open. Positions and velocities that are not given are the present ones.

    Units are each joint's own: radians and newton metres, or metres and newtons.
    """

    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints, self._world = tuple(joints), joints[0]._world
        self._layout: Layout | None = None
        self._indices: Axes = ()

    @property
    def names(self) -> list[str]:
        """The scoped names of its joints."""
        return [joint.name for joint in self._joints]

    @property
    def positions(self) -> Array:
        """The joints' positions, in radians or metres."""
        return self._world.engine.joint_positions(self._axes())

    @property
    def velocities(self) -> Array:
        """The joints' velocities, in rad/s or m/s."""
        return self._world.engine.joint_velocities(self._axes())

    @property
    def accelerations(self) -> Array:
        """The joints' mean accelerations over the last step, in rad/s² or m/s²."""
        return self._world.engine.joint_accelerations(self._axes())

    @property
    def efforts(self) -> Array:
        """What the joints' commands applied in the last step, in N m or N."""
        return self._world.engine.joint_efforts(self._axes())

    @property
    def limits(self) -> tuple[Array, Array]:
        """The lower and the upper limits of position."""
        lower, upper = np.transpose([joint.limits for joint in self._joints])
        return lower, upper

    def command(
        self,
        *,
        position: Numbers | None = None,
        velocity: Numbers | None = None,
        effort: Numbers | None = None,
        gains: Gains | Sequence[Gains] | None = None,
    ) -> None:
        """Give every joint a command in one call, as `Joint.command` does for one.

        Without `gains`, give exactly one array. With them, the three may go together, and on every step each joint
        applies p (position − q) + d (velocity − q̇) + effort.

        Args:
            position: One for each joint, in radians or metres.
            velocity: One for each, in rad/s or m/s.
            effort: One for each, in N m or N.
            gains: One `Gains` for all, whose numbers may be arrays with one for each joint, or a list with one each.
        """
        if gains is None and (position is None) + (velocity is None) + (effort is None) != 2:
            raise InputError(
                "give a group of joints exactly one of position=, velocity= and effort=, or else gains= with them."
            )
        if self._world.claims:
            for joint in self._joints:
                joint._refuse_if_claimed(None)
        if gains is not None:
            self._world.engine.command_loops(self._axes(), self._loops(gains, position, velocity, effort))
            return
        kind: Any = Effort if effort is not None else Position if position is not None else Velocity
        targets: Any = effort if effort is not None else position if position is not None else velocity
        self._world.engine.command_joints(self._axes(), kind, targets)

    @uninterrupted
    def set_positions(self, positions: Numbers) -> None:
        """Put the joints at `positions` at once, at rest."""
        if len(positions) != len(self._joints) or not np.isfinite(positions).all():
            raise InputError(f"these joints need {len(self._joints)} finite positions, not {positions!r}.")
        for joint, position in zip(self._joints, positions, strict=True):
            joint.set_position(position)

    def forward_kinematics(self, frame: Frame, positions: Numbers | None = None) -> Pose:
        """Return the pose in the world that a link or `frame` would have at these `positions`. Nothing moves."""
        placed = _placed(frame)
        return self._world.engine.forward_kinematics(self._axes(), self._at(positions), placed.link) @ placed.pose

    def jacobian(self, frame: Frame, positions: Numbers | None = None, *, point: Iterable[float] = (0, 0, 0)) -> Array:
        """Return the 6×n matrix from the joints' velocities to the linear and angular velocity of a point in a frame.

        Args:
            frame: The link or frame that carries the point.
            positions: Where the joints are taken to be.
            point: In `frame`, in metres.

        Returns:
            Three rows of linear velocity, and then three of angular velocity, both in the world's axes.
        """
        placed = _placed(frame)
        on_link = (placed.pose @ Pose(vector(point, "a point"))).xyz
        return self._world.engine.jacobian(self._axes(), self._at(positions), placed.link, on_link)

    @uninterrupted
    def mass_matrix(self, positions: Numbers | None = None) -> Array:
        """Return the n×n inertia of the joints at these `positions`, with that of their motors' rotors."""
        return self._world.engine.mass_matrix(self._axes(), self._at(positions))

    def inverse_dynamics(
        self, positions: Numbers | None = None, velocities: Numbers | None = None, accelerations: Numbers | None = None
    ) -> Array:
        """Return the efforts for a motion against inertia, gravity, damping and springs, but not dry friction.

        Args:
            positions: Of the joints. The default is the present ones.
            velocities: Likewise.
            accelerations: The default is zero.
        """
        rates: Any = self.velocities if velocities is None else velocities
        changes: Any = np.zeros(len(self._joints)) if accelerations is None else accelerations
        return self._world.engine.inverse_dynamics(self._axes(), self._at(positions), rates, changes)

    def __len__(self) -> int:
        return len(self._joints)

    def __repr__(self) -> str:
        return f"<JointGroup {', '.join(self.names)}>"

    def _loops(self, gains: Any, position: Any, velocity: Any, effort: Any) -> Pid:
        count = len(self._joints)
        if isinstance(gains, list | tuple) and gains and all(isinstance(each, Gains) for each in gains):
            if len(gains) != count:
                raise InputError(f"{count} joints need as many gains, not {len(gains)}.")
            columns: Any = {name: [getattr(each, name) for each in gains] for name in Gains.__dataclass_fields__}
            gains = Gains(**columns)
        check_loop(gains, position, velocity)
        given = {"positions": position, "velocities": velocity, "efforts": effort}
        if effort is not None and np.ndim(gains.offset):
            one_each(gains.offset, count, "offsets")
        return loop_of(gains, *(each if each is None else one_each(each, count, what) for what, each in given.items()))

    def _at(self, positions: Any) -> Any:
        return self.positions if positions is None else positions

    def _axes(self) -> Axes:
        if self._layout is not self._world.layout:
            self._indices = tuple((joint._layout().joint_index[joint.name], 0) for joint in self._joints)
            self._layout = self._world.layout
        return self._indices


def _placed(frame: Frame) -> PlacedFrame:
    if not isinstance(frame, Frame):
        raise InputError(f"expected a link or frame, such as robot.link('tool0'), not {frame!r}.")
    frame._layout()
    return frame._frame()
