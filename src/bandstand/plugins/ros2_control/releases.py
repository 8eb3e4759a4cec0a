"""Which release of ROS a robot's files were written for, and the defaults that differ between releases."""

import os
from typing import Any, Literal

Release = Literal["", "noetic", "humble", "jazzy", "kilted"]
"""Each stands for the neighbours that have its defaults too. Empty is unknown."""

_ALIKE: dict[str, Release] = {
    **dict.fromkeys(("foxy", "galactic", "humble", "iron"), "humble"),
    "jazzy": "jazzy",
    **dict.fromkeys(("kilted", "lyrical", "rolling"), "kilted"),
}

_BEFORE_JAZZY = {
    "allow_nonzero_velocity_at_trajectory_end": True,
    "enable_feedforward": False,
    "set_current_state_as_first_setpoint": False,
    "antiwindup": False,
    **dict.fromkeys(("i_clamp_min", "i_clamp_max"), 0.0),
    **dict.fromkeys(("has_velocity_limits", "has_acceleration_limits", "has_jerk_limits"), False),
}
_DEFAULTS: dict[Release, dict[str, Any]] = {
    "noetic": _BEFORE_JAZZY,
    "humble": _BEFORE_JAZZY,
    "jazzy": {"enable_feedforward": False},
    "kilted": {"enforce_command_limits": True},
}


def sourced_release() -> Release:
    """Return the release of ROS 2 that ``ROS_DISTRO`` names, if it names one."""
    return _ALIKE.get(os.environ.get("ROS_DISTRO", ""), "")


def defaults_of(release: Release, kind: type) -> dict[str, Any]:
    """Return where a release's defaults differ from those of a settings class."""
    return {name: value for name, value in _DEFAULTS.get(release, {}).items() if hasattr(kind, name)}
