"""The velocity control and planar move plugins, which move a model at a commanded velocity with no wheels."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Vector, rotate
from bandstand.messages import Twist
from bandstand.plugins.drives import base
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError

_ZERO = (0.0, 0.0, 0.0)


class VelocityHolder:
    """Holds the canonical link of a plugin's model at a velocity."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin, model = plugin, plugin.model
        self._links = [link for link in model.links.values() if not link.static]
        if not self._links:
            plugin.findings.ignored(plugin.source, f"{plugin.name} cannot move a static model. Remove <static>.")
            return
        name = model.description.canonical_link
        self._base = model.link(name) if name else self._links[0]
        self._links.sort(key=lambda link: link is not self._base)
        self._base_from_model = self._base.pose.inverse() @ model.pose
        if self._base.description.kinematic:
            plugin.every(polling_rate(plugin), self._steer_kinematic)

    def hold(
        self, linear: Vector, angular: Vector, *, link: Link | None = None, until: float = inf, level: bool = False
    ) -> None:
        """Hold a velocity in m/s and rad/s from now on, and after the time `until` hold still.

        It is that of the canonical link's origin, in the model's axes or in a `link`'s. A `level` one is that of the
        model's origin, ignores tilt, and leaves falling free.
        """
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.kernels import VelocityHold, hold_velocity, inertias

        if not self._links:
            return
        first, frame = (link, IDENTITY) if link else (self._base, self._base_from_model)
        point = frame.xyz if level else _ZERO
        values = packed(VelocityHold(linear, angular, point, frame.wxyz, until, level)) + inertias(self._links)
        self._plugin.set_effect("velocity", hold_velocity, links=[first, *self._links], values=values)
        if self._base.description.kinematic:
            self._steer_kinematic()

    def reweigh(self) -> None:
        """Follow an edit of the links' masses. An impulse for over twice the true mass would diverge."""
        from bandstand.plugins.links.kernels import inertias

        masses = inertias(self._links)
        with suppress(InputError):  # nothing is held yet
            self._plugin.effect_values("velocity")[-len(masses) :] = masses

    def _steer_kinematic(self) -> None:
        """No wrench moves a kinematic link. It keeps a velocity in the world, which has to turn as it does."""
        from bandstand.physics.effect_records import read
        from bandstand.plugins.links.kernels import VelocityHold

        model, hold = self._plugin.model, read(VelocityHold, self._plugin.effect_values("velocity"))
        linear, angular = (hold.linear, hold.angular) if self._plugin.sim.time < hold.until else (_ZERO, _ZERO)
        linear, angular = rotate(model.pose.wxyz, linear), rotate(model.pose.wxyz, angular)
        arm = model.pose.position - self._base.pose.apply(hold.point)
        model.set_velocity(linear + np.cross(angular, arm), angular)


@dataclass(frozen=True, kw_only=True)
class VelocityControlSettings:
    topic: str = setting("/model/{model}/cmd_vel", doc="Where it takes a `Twist`, in the model's axes.")
    initial_linear: Vector = setting(_ZERO, unit="m/s", doc="The velocity until the first command.")
    initial_angular: Vector = setting(_ZERO, unit="rad/s", doc="Likewise.")
    link_name: tuple[str, ...] = setting(
        (), doc="A link in whose axes it takes a `Twist`, on `/model/MODEL/link/LINK/cmd_vel`. It may repeat."
    )


class VelocityControl(Plugin):
    """Holds a model's canonical link at a velocity, in the axes of the model or link that was last sent a `Twist`."""

    Settings = VelocityControlSettings
    spellings = (Spelling("gz-sim", "gz-sim-velocity-control-system", name="VelocityControl"),)
    settings: VelocityControlSettings

    def setup(self) -> None:
        self._holder = VelocityHolder(self)
        self.subscribe(self.settings.topic, Twist, partial(self._on_twist, None))
        for name in self.settings.link_name:
            self.subscribe(
                f"/model/{{model}}/link/{name}/cmd_vel", Twist, partial(self._on_twist, self.model.link(name))
            )

    def start(self) -> None:
        self._holder.hold(self.settings.initial_linear, self.settings.initial_angular)

    def world_changed(self) -> None:
        self._holder.reweigh()

    def _on_twist(self, link: Link | None, twist: Twist) -> None:
        self._holder.hold(twist.linear.xyz, twist.angular.xyz, link=link)


_PLANAR_DEFAULTS = {**base.ROS_DEFAULTS, "rate": 20.0}


class PlanarMove(base.Drive):
    """Slides a model over the ground at a velocity in any direction, and turns it about the vertical."""

    Settings = base.DriveSettings
    spellings = (
        Spelling(
            "ROS 2",
            "libgazebo_ros_planar_move.so",
            {
                **base.ROS_2_DRIVE,
                "update_rate": NoEffect("The velocity is held on every step."),
                "publish_rate": "rate",
            },
            _PLANAR_DEFAULTS,
        ),
        Spelling(
            "ROS 1",
            "libgazebo_ros_planar_move.so",
            {**base.ROS_1_DRIVE, "odometryRate": "rate", "cmdTimeout": base.TIMEOUT},
            {**_PLANAR_DEFAULTS, **base.POSE_COVARIANCE},
        ),
    )

    def setup(self) -> None:
        self._holder = VelocityHolder(self)
        self.connect()

    def world_changed(self) -> None:
        self._holder.reweigh()

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        until = self.sim.time + (self.settings.timeout or inf)
        self._holder.hold((forward, sideways, 0.0), (0.0, 0.0, turn), until=until, level=True)
