"""Carries an actor along its waypoints, and cues its animations."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import acos, atan2, hypot, pi, sin

import numpy as np

from bandstand.core.animator import Animator
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Pose, conjugate, multiply
from bandstand.plugins.environment.actor_cues import CueSheet, Leg
from bandstand.scene.actor import Cue, skin_of
from bandstand.support.arguments import bounded

_CHORDS = 32
"""How many straight pieces stand for the curve between two waypoints. They stray by under 1/1000 of a stretch."""


@dataclass(frozen=True, kw_only=True)
class WaypointSettings:
    time: float = setting(unit="s", doc="When it is there.")
    pose: Pose = setting(doc="From the model's own pose in the file.")


@dataclass(frozen=True, kw_only=True)
class ScriptTrajectorySettings:
    type: str = setting("", tag="@type", doc="The animation that an actor plays along it.")
    tension: float = setting(0.0, tag="@tension", doc="0 is a Catmull-Rom spline. 1 goes straight, stopping at each.")
    waypoint: tuple[WaypointSettings, ...] = setting((), doc="It may repeat.")


@dataclass(frozen=True, kw_only=True)
class ScriptSettings:
    loop: bool = setting(True, doc="Whether it starts again after the last trajectory.")
    delay_start: float = setting(0.0, unit="s", at_least=0, doc="The wait at the first waypoint.")
    repeat_delay: bool = setting(True, doc="Whether it waits before each round, or only before the first.")
    auto_start: bool = setting(True, doc="If not, it waits for the plugin's `play()`.")
    trajectory: tuple[ScriptTrajectorySettings, ...] = setting((), doc="It may repeat. They play one after another.")


@dataclass(slots=True)
class ScriptState:
    """When the script was started, if it has been."""

    since: float | None = None


class Script(Animator):
    """Carries a static model along splines through waypoints. Every `<actor>` with a script or a skin gets one."""

    Settings = ScriptSettings
    spellings = (Spelling("bandstand", "bandstand-script"),)
    settings: ScriptSettings
    state: ScriptState

    def setup(self) -> None:
        self.state = ScriptState()
        world_from_script, scopes = Pose(), self.model.name.split("::")
        for depth in range(len(scopes)):
            world_from_script @= self.sim.model("::".join(scopes[: depth + 1])).description.pose
        self._times: list[float] = []
        self._poses: list[Pose] = []
        begins = self.settings.delay_start
        for leg in self._legs if any(each.waypoint for each in self.settings.trajectory) else ():
            self._times += [begins + time for time, _ in leg.curve]
            self._poses += [world_from_script @ pose for _, pose in leg.curve]
            begins += leg.duration
            if self._poses and not leg.curve:  # it stays where it is, while the animation plays once
                self._times.append(begins)
                self._poses.append(self._poses[-1])

    def start(self) -> None:
        if self.settings.auto_start:
            self._follow(0.0)

    def play(self, start: float = 0.0) -> None:
        """Play the script from now on, beginning `start` seconds into it."""
        self._follow(self.sim.time - bounded(start, "the start of a script", at_least=0))

    @property
    def duration(self) -> float:
        """The seconds that one round takes, with its delay."""
        return self.settings.delay_start + sum(leg.duration for leg in self._legs)

    def cue(self) -> Cue:
        return self._sheet.at(0.0 if self.state.since is None else self.sim.time - self.state.since)

    def _follow(self, since: float) -> None:
        self.state.since, settings = since, self.settings
        times = [since + time for time in (0.0 if settings.repeat_delay else settings.delay_start, *self._times)]
        self.model.follow(times, self._poses[:1] + self._poses, loop=settings.loop)

    @cached_property
    def _legs(self) -> list[Leg]:
        """A trajectory without waypoints lasts as long as its animation."""
        legs = []
        for each in self.settings.trajectory or (ScriptTrajectorySettings(),):
            if curve := list(_along(each)):
                waypoints = sorted(each.waypoint, key=lambda point: point.time)
                stops = [(point.time - waypoints[0].time, point.pose) for point in waypoints]
                legs.append(Leg(each.type, curve[-1][0], stops, curve))
            else:
                legs.append(Leg(each.type, self.skin.duration(each.type) if self.skin else 0.0))
        return legs

    @cached_property
    def _sheet(self) -> CueSheet:
        settings, skin = self.settings, skin_of(self.model.description)
        classic = skin is not None and skin.gazebo == "Classic"
        return CueSheet(
            self._legs, settings.delay_start, loop=settings.loop, repeat_delay=settings.repeat_delay, classic=classic
        )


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
    turns, guides = _turns_and_guides([each.pose.quaternion for each in waypoints])
    for index, (here, there) in enumerate(pairwise(waypoints)):
        positions = hermite @ np.vstack((points[index : index + 2], tangents[index : index + 2]))
        (start, end), (leaving, arriving) = turns[index : index + 2], guides[index : index + 2]
        orientations = (
            _slerp(_slerp(start, end, at), _slerp(leaving, arriving, at), 2 * at * (1 - at)) for at in share.tolist()
        )
        times = here.time - first + share * (there.time - here.time)
        yield from zip(times.tolist(), map(Pose, positions, orientations), strict=True)
    yield waypoints[-1].time - first, waypoints[-1].pose


def _turns_and_guides(quaternions: list[Array]) -> tuple[list[Array], list[Array]]:
    """Return the quaternions, each the short way round from the last, and the control points of Shoemake's squad."""
    turns = quaternions[:1]
    for each in quaternions[1:]:
        turns.append(each if each @ turns[-1] >= 0 else -each)
    closed = len(turns) > 2 and np.allclose(quaternions[0], quaternions[-1], rtol=0, atol=1e-3)
    padded, guides = [turns[-2 if closed else 0], *turns, turns[1 if closed else -1]], []
    for before, here, after in zip(padded, turns, padded[2:], strict=False):
        lean = -(_half_turn(here, before) + _half_turn(here, after)) / 4
        angle = hypot(*lean)
        guides.append(np.array(multiply(tuple(here), (np.cos(angle), *lean * np.sinc(angle / pi)))))
    return turns, guides


def _half_turn(start: Array, end: Array) -> Array:
    """Return the logarithm of the quaternion that takes one orientation to another, the short way round."""
    w, *axis = multiply(conjugate(tuple(start)), tuple(end if start @ end >= 0 else -end))
    return np.asarray(np.array(axis) / np.sinc(atan2(hypot(*axis), w) / pi))


def _slerp(start: Array, end: Array, share: float) -> Array:
    if (arc := acos(min(max(float(start @ end), -1.0), 1.0))) < 1e-6:
        return start
    return (sin((1 - share) * arc) * start + sin(share * arc) * end) / sin(arc)
