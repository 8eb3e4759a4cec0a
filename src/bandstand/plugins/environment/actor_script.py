"""Carries an actor along its waypoints."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import acos, pi

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose

_CHORDS = 32
"""How many straight pieces stand for the curve between two waypoints. They stray by under 1/1000 of a stretch."""


@dataclass(frozen=True, kw_only=True)
class WaypointSettings:
    time: float = setting(unit="s", doc="When it is there.")
    pose: Pose = setting(doc="From the model's own pose in the file.")


@dataclass(frozen=True, kw_only=True)
class ScriptTrajectorySettings:
    tension: float = setting(0.0, tag="@tension", doc="0 is a Catmull-Rom spline. 1 goes straight, stopping at each.")
    waypoint: tuple[WaypointSettings, ...] = setting((), doc="It may repeat.")


@dataclass(frozen=True, kw_only=True)
class ScriptSettings:
    loop: bool = setting(True, doc="Whether it starts again after the last trajectory.")
    delay_start: float = setting(0.0, unit="s", at_least=0, doc="The wait at the first waypoint, before each round.")
    auto_start: bool = setting(True, doc="If not, it waits for the plugin's `play()`.")
    trajectory: tuple[ScriptTrajectorySettings, ...] = setting((), doc="It may repeat. They play one after another.")


class Script(Plugin):
    """Carries a static model along splines through waypoints. Every `<actor>` with a `<script>` gets one."""

    Settings = ScriptSettings
    spellings = (Spelling("bandstand", "bandstand-script"),)
    settings: ScriptSettings

    def setup(self) -> None:
        world_from_script, scopes = Pose(), self.model.name.split("::")
        for depth in range(len(scopes)):
            world_from_script @= self.sim.model("::".join(scopes[: depth + 1])).description.pose
        self._times: list[float] = []
        self._poses: list[Pose] = []
        for trajectory in self.settings.trajectory:
            begins = self._times[-1] if self._times else self.settings.delay_start
            for time, pose in _along(trajectory):
                self._times.append(begins + time)
                self._poses.append(world_from_script @ pose)

    def start(self) -> None:
        if self.settings.auto_start:
            self._follow(0.0)

    def play(self) -> None:
        """Start the script from its beginning, now."""
        self._follow(self.sim.time)

    def _follow(self, since: float) -> None:
        times = [since + time for time in (0.0, *self._times)]
        self.model.follow(times, self._poses[:1] + self._poses, loop=self.settings.loop)


def _along(trajectory: ScriptTrajectorySettings) -> Iterator[tuple[float, Pose]]:
    """Yield poses on Gazebo's cardinal spline, each with its time since the first waypoint."""
    waypoints = sorted(trajectory.waypoint, key=lambda each: each.time)
    if not waypoints:
        return
    points, first = np.array([each.pose.xyz for each in waypoints]), waypoints[0].time
    closed = len(points) > 2 and np.allclose(points[0], points[-1], rtol=0, atol=1e-3)
    padded = np.vstack((points[-2 if closed else 0], points, points[1 if closed else -1]))
    tangents = (padded[2:] - padded[:-2]) * (1 - np.clip(trajectory.tension, 0, 1)) / 2
    share = np.arange(_CHORDS) / _CHORDS
    eased = share**2 * (3 - 2 * share)
    hermite = np.column_stack((1 - eased, eased, share * (1 - share) ** 2, share**2 * (share - 1)))
    for index, (here, there) in enumerate(pairwise(waypoints)):
        positions = hermite @ np.vstack((points[index : index + 2], tangents[index : index + 2]))
        start, end = here.pose.quaternion, there.pose.quaternion
        end = end if start @ end >= 0 else -end
        arc = acos(min(float(start @ end), 1.0)) / pi
        turns = np.outer((1 - share) * np.sinc((1 - share) * arc), start) + np.outer(share * np.sinc(share * arc), end)
        times = here.time - first + share * (there.time - here.time)
        yield from zip(times.tolist(), map(Pose, positions, turns / np.sinc(arc)), strict=True)
    yield waypoints[-1].time - first, waypoints[-1].pose
