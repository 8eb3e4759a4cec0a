"""Handles on links, the rigid bodies of a world."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Literal

import numpy as np

from bandstand.core.handles.body import Body
from bandstand.core.handles.frame import Frame as Frame
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose
from bandstand.physics.editing import edited
from bandstand.physics.engine import FrameState
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedFrame
from bandstand.scene.model import LinkDescription
from bandstand.support.arguments import number, vector
from bandstand.support.errors import InputError
from bandstand.support.interruption import uninterrupted

_ZERO = (0.0, 0.0, 0.0)


class Link(Body):
    """A rigid body."""

    _kind = "link"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return layout.link_index

    def _frame(self) -> PlacedFrame:
        return PlacedFrame(self._place, IDENTITY)

    def _links(self) -> Sequence[int]:
        return (self._place,)

    def motion(self, offset: PoseLike = IDENTITY) -> FrameState:
        pose = offset if type(offset) is Pose else as_pose(offset, "the offset")
        return self._engine.frame_state(self._place, pose)

    @property
    def pose(self) -> Pose:
        return self._engine.link_pose(self._place)

    @property
    def description(self) -> LinkDescription:
        """The link as it is described, with the edits that are in force."""
        link: LinkDescription = self._layout().links[self._place].link
        return link

    @property
    def static(self) -> bool:
        """Whether it belongs to a static model, so that no force moves it."""
        return bool(self._layout().links[self._place].static)

    @uninterrupted
    def apply_wrench(
        self,
        force: Iterable[float] = _ZERO,
        torque: Iterable[float] = _ZERO,
        *,
        point: Iterable[float] | None = None,
        axes: Literal["world", "link"] = "world",
        duration: float | None = None,
        name: str = "",
    ) -> None:
        """Push the link, for `duration` seconds or else until the next call with the same `name`.

        Args:
            force: In newtons.
            torque: In newton metres.
            point: Where the force acts, in the link's frame, in metres. The default is its centre of mass.
            axes: Whether the force and torque are in the ``world``'s axes, or turn with the ``link``.
            duration: In simulated seconds.
            name: Wrenches with different names add up.
        """
        from bandstand.physics.stock_effects import held_wrench

        if axes not in ("world", "link"):
            raise InputError(f"axes= must be 'world' or 'link', not {axes!r}.")
        force, torque = vector(force, "a force"), vector(torque, "a torque")
        point = self.description.inertial.center if point is None else vector(point, "the point of a force")
        until = inf if duration is None else self._world.time_ns / 1e9 + number(duration, "a wrench's duration")
        wrench = held_wrench(self._place, force, torque, point=point, in_link_axes=axes == "link", until=until)
        self._engine.set_effect(f"wrench {self._name} {name}", wrench if any((*force, *torque)) else None)

    @uninterrupted
    def set_mass(self, mass: float, *, center: Iterable[float] | None = None, inertia: Array | None = None) -> None:
        """Change its mass, and perhaps how that is spread.

        Args:
            mass: In kg.
            center: Its centre of mass in the link's frame, in metres. The default keeps it.
            inertia: The 3×3 tensor about that centre, in the link's axes, in kg m². By default it scales with the mass.
        """
        old, mass = self.description.inertial, number(mass, "a mass")
        if inertia is None:
            inertia = old.tensor * (mass / old.mass if old.mass else 0.0)
        elif np.shape(inertia) != (3, 3) or not np.allclose(inertia, np.transpose(inertia)):
            raise InputError(f"the inertia of link {self._name!r} must be a symmetric 3×3 array.")
        center = old.center if center is None else vector(center, "a centre of mass")
        inertial = Inertial.from_tensor(mass, center, np.asarray(inertia, float))
        self._world.retune(edited(self._layout(), inertials={self._place: inertial}))

    @uninterrupted
    def set_surface_velocity(
        self, linear: Iterable[float] = _ZERO, angular: Iterable[float] = _ZERO, *, belt: Iterable[float] = _ZERO
    ) -> None:
        """Slide its surface over it, as a conveyor's does, in the link's frame.

        At a point p with the outward normal n, the surface moves at ``linear + angular × p + belt × n``.

        Args:
            linear: In m/s.
            angular: In rad/s, about the link's origin.
            belt: In m/s. The surface runs round this axis, as a belt does round its rollers.
        """
        parts = (vector(part, "a surface's velocity") for part in (linear, angular, belt))
        self._engine.set_surface_velocity(self._place, *parts)

    @uninterrupted
    def weld(self, other: "Link | None") -> None:
        """Hold it where it now is against the link `other`, or with None the world. The two stop colliding."""
        self._engine.weld(self._place, self._index_of(other))

    @uninterrupted
    def unweld(self, other: "Link | None") -> None:
        """Undo its weld to the link `other`, or with None to the world."""
        self._engine.unweld(self._place, self._index_of(other))

    def _index_of(self, other: "Link | None") -> int:
        if other is None:
            return WORLD_INDEX
        if not isinstance(other, Link) or other._world is not self._world:
            raise InputError(f"expected a link of the same simulation, such as sim.link('box::link'), not {other!r}.")
        return other._layout().link_index[other.name]
