"""How far and how fast joints may go: the description's limits, overridden by MoveIt's ``joint_limits.yaml``."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite, nan, radians
from pathlib import Path

import numpy as np

from bandstand.core.handles.model import Model
from bandstand.formats.markup import read_text
from bandstand.geometry.pose import Array
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest
from bandstand.support.yaml_tree import Entry, parse_yaml

MOST_CHARACTERS = 100_000
DEFAULT_SPEED = 0.5
DEFAULT_VELOCITY = {"hinge": 2.0, "slide": 0.5}
"""In rad/s and m/s, for a joint that has no limit."""
DEFAULT_ACCELERATION = {"hinge": 5.0, "slide": 1.0}

_SWITCHES = {
    "min_position": "has_position_limits",
    "max_position": "has_position_limits",
    "max_velocity": "has_velocity_limits",
    "max_acceleration": "has_acceleration_limits",
    "max_deceleration": "has_deceleration_limits",
    "max_jerk": "has_jerk_limits",
    "max_effort": "has_effort_limits",
}
_KEYS = (*_SWITCHES, *dict.fromkeys(_SWITCHES.values()), "angle_wraparound")
_SCALES = ("default_velocity_scaling_factor", "default_acceleration_scaling_factor")
_UNIT_TAGS = ("!degrees", "!radians", "!meters")
_WRAPPERS = ("/**", "move_group", "ros__parameters", "robot_description_planning")


@dataclass(slots=True)
class JointLimits:
    """The range, top speed and greatest acceleration of some joints. Each array has an entry for each joint."""

    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    scales: tuple[float, float] = (DEFAULT_SPEED, DEFAULT_SPEED)
    """The shares of the velocity and the acceleration that a move gets unless it asks for a speed."""


def limits_of(model: Model, joints: Sequence[str], file: str | Path | None, findings: Findings) -> JointLimits:
    """Return the limits of some joints, in their order, in radians or metres, and seconds.

    `file` is MoveIt's ``joint_limits.yaml``, if there is one. It may narrow a joint's range but not widen it, and it
    replaces its velocity and acceleration limits. What in it has no effect goes into `findings`.
    """
    per_joint = []
    for name in joints:
        joint = model.joint(name)
        axis, kind = joint.description.axes[0], "slide" if joint.type == "prismatic" else "hinge"
        lower, upper = joint.limits
        if axis.safety and axis.safety.lower < axis.safety.upper:
            lower, upper = max(lower, axis.safety.lower), min(upper, axis.safety.upper)
        velocity = axis.velocity if 0 < axis.velocity < inf else DEFAULT_VELOCITY[kind]
        per_joint.append((lower, upper, velocity, DEFAULT_ACCELERATION[kind]))
    limits = JointLimits(*np.array(per_joint, float).T.copy())
    if file is not None:
        _LimitsFile(file, findings).apply(limits, joints, list(model.joints))
    return limits


class _LimitsFile:
    """A parsed ``joint_limits.yaml``."""

    def __init__(self, path: str | Path, findings: Findings) -> None:
        self._name, self._findings = str(path), findings
        text = read_text(Path(path).expanduser(), self._name, NOWHERE)
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"joint limits may have at most {MOST_CHARACTERS:,} characters.", Source(self._name))
        self._root = parse_yaml(text, self._name, findings=findings, tags=_UNIT_TAGS)

    def apply(self, limits: JointLimits, joints: Sequence[str], known: list[str]) -> None:
        """Change the `limits` of `joints` as the file says. `known` names all of the robot's joints."""
        top = self._mapping(self._root)
        for wrapper in _WRAPPERS:
            top = self._mapping(top[wrapper]) if wrapper in top else top
        if "joint_limits" not in top:
            raise InputError("this file has no 'joint_limits:', as MoveIt's has.", Source(self._name, 1))
        self._report_unknown(top, ("joint_limits", *_SCALES))
        scales = [self._number(top[key], key, 0, 1) if key in top else DEFAULT_SPEED for key in _SCALES]
        limits.scales = scales[0], scales[1]
        jerky = []
        for name, entry in self._mapping(top["joint_limits"]).items():
            if name not in known:
                self._findings.ignored(entry.source, f"the robot has no joint {name!r}. {suggest(name, known)}")
            elif name in joints:
                given = self._joint(entry)
                self._override(limits, joints.index(name), given, entry)
                jerky += [entry] * ("max_jerk" in given)
        if jerky:
            self._findings.ignored(jerky[0].source, "paths are timed by velocity and acceleration, not by jerk.")

    def _joint(self, entry: Entry) -> dict[str, float]:
        """Return the limits that are switched on."""
        entries, given = self._mapping(entry), {}
        self._report_unknown(entries, _KEYS)
        for key, switch in _SWITCHES.items():
            if key in entries and (switch not in entries or self._flag(entries[switch], switch)):
                signed = key.endswith(("position", "deceleration"))
                given[key] = self._number(entries[key], key, -inf if signed else 0, inf)
        return given

    def _override(self, limits: JointLimits, index: int, given: dict[str, float], entry: Entry) -> None:
        limits.lower[index] = max(limits.lower[index], given.get("min_position", -inf))
        limits.upper[index] = min(limits.upper[index], given.get("max_position", inf))
        if limits.lower[index] >= limits.upper[index]:
            raise InputError("min_position and max_position leave this joint no room to move.", entry.source)
        limits.velocity[index] = given.get("max_velocity", limits.velocity[index])
        acceleration = given.get("max_acceleration", limits.acceleration[index])
        limits.acceleration[index] = min(acceleration, abs(given.get("max_deceleration", 0)) or inf)

    def _mapping(self, entry: Entry) -> dict[str, Entry]:
        if not isinstance(entry.value, dict):
            raise entry.error("expected lines of 'name: value' here.")
        return entry.value

    def _number(self, entry: Entry, key: str, above: float, at_most: float) -> float:
        try:
            value = float(entry.text or "")
        except ValueError:
            value = nan
        if not (isfinite(value) and above < value <= at_most):
            bounds = f" above {above:g}" * (above > -inf) + f" and at most {at_most:g}" * (at_most < inf)
            raise InputError(f"{key} must be a finite number{bounds}.", entry.source)
        return radians(value) if entry.tag == "!degrees" else value

    def _flag(self, entry: Entry, key: str) -> bool:
        text = (entry.text or "").lower()
        if text not in ("true", "yes", "on", "false", "no", "off"):
            raise InputError(f"{key} must be true or false.", entry.source)
        return text in ("true", "yes", "on")

    def _report_unknown(self, entries: dict[str, Entry], keys: tuple[str, ...]) -> None:
        for key, entry in entries.items():
            if key not in keys:
                self._findings.ignored(entry.source, f"{key!r} has no effect. {suggest(key, keys)}")
