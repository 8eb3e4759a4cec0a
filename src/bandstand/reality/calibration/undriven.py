"""Finds the joints that a log does not drive, and the ways in which the real robot may have treated them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from math import isfinite
from typing import Any

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.core.simulation import Simulation
from bandstand.reality.calibration.channels import Channels
from bandstand.reality.calibration.model import scope_of, signals_of
from bandstand.reality.calibration.replay import Setup, swinging_joints
from bandstand.reality.calibration.runs import Run
from bandstand.reality.calibration.spec import CalibrationSpec
from bandstand.reality.calibration.windows import noise_of
from bandstand.support.errors import InputError, suggest
from bandstand.support.phrases import in_words

_HOLDABLE = ("revolute", "continuous", "prismatic", "screw", "universal", "revolute2")


@dataclass(frozen=True, slots=True)
class Undriven:
    """The joints that nothing drives in a replay, by their scoped names."""

    released: tuple[str, ...]
    """Those that ros2_control has, and no controller commands."""
    held: tuple[str, ...]
    """Those that the file says were held."""
    doubtful: tuple[str, ...]
    """Those that would swing, and of which neither the file nor the log tells whether they did."""
    limited: tuple[str, ...]
    """The doubtful ones that have stops or a servo, as an arm's joints do and a caster's do not."""

    @property
    def choices(self) -> list[tuple[str, ...]]:
        """The sets of joints that may have been held, the likeliest first."""
        return [(*self.held, *each) for each in dict.fromkeys((self.limited, self.doubtful, ()))]

    def warnings(self, chosen: Sequence[str], *, decided: bool) -> Iterator[str]:
        """Yield a warning that names the doubtful joints, and says what was done with them."""
        if not self.doubtful:
            return
        done = {
            "held where the model or 'initial' starts them": [each for each in self.doubtful if each in chosen],
            "left passive": [each for each in self.doubtful if each not in chosen],
        }
        what = " ".join(f"{how.capitalize()}: {in_words(names)}." for how, names in done.items() if names)
        why = "That fits the log best." if decided else "The other way fits as well, so the intervals span both."
        yield f"no input drives some joints. {what} {why} To settle it, list them under 'held' or 'passive'."


def undriven_joints(
    spec: CalibrationSpec, sim: Simulation, setup: Setup, runs: Sequence[Run], values: Mapping[str, Any]
) -> Undriven:
    """Sort the joints that have no input, by a replay of `setup` with the parameters `values`."""
    signals, channels = signals_of(sim), setup.channels
    of_channel = {each.name: joint for each in channels.all() if (joint := signals.find(each.name).joint)}
    driven = {of_channel[each.name].name for each in channels.inputs if each.name in of_channel}
    joints = {
        joint.name: joint
        for model in sim.models.values()
        for joint in model.joints.values()
        if joint.type in _HOLDABLE and joint.name not in driven and not any(a.mimic for a in joint.description.axes)
    }
    held, passive = (_listed(spec, key, joints) for key in ("held", "passive"))
    if both := [name for name in held if name in passive]:
        raise InputError(f"joint {both[0]!r} is listed as both held and passive.", spec.where("passive"))
    owners = {scope_of(sim), *(each.owner.partition("::")[0] for each in channels.all())}
    owners |= {joint.name.partition("::")[0] for joint in of_channel.values()}
    settled = {*held, *passive, *_seen_to_move(channels, of_channel, runs)}
    left = [name for name in joints if name not in settled and (name.partition("::")[0] in owners or not any(owners))]
    released = tuple(name for name, joint in joints.items() if sim.runtime.claimant(name) and _is_idle(joint))
    doubtful = swinging_joints(sim, replace(setup, released=released), values, left, held) if left else ()
    limited = tuple(name for name in doubtful if name in released or all(map(isfinite, joints[name].limits)))
    return Undriven(released, held, doubtful, limited)


def _is_idle(joint: Joint) -> bool:
    try:
        joint.release()
    except InputError:  # an active controller has it
        return False
    return True


def _listed(spec: CalibrationSpec, key: str, joints: Mapping[str, Joint]) -> tuple[str, ...]:
    found = []
    for pattern in getattr(spec, key):
        named = [name for name in joints if fnmatchcase(name, pattern) or fnmatchcase(name, f"*::{pattern}")]
        if not named:
            hint = suggest(pattern, [name.rpartition("::")[2] for name in joints]) if joints else ""
            raise InputError(f"{pattern!r} is no joint that lacks an input. {hint}".strip(), spec.where(key))
        found += named
    return tuple(dict.fromkeys(found))


def _seen_to_move(channels: Channels, joints: Mapping[str, Joint], runs: Sequence[Run]) -> Iterator[str]:
    """Yield the joints whose position or velocity is an output that shows more than noise. Those were not held."""
    for channel in (each for each in channels.outputs if each.of_joint and each.quantity in ("position", "velocity")):
        for series in (run.series[channel.column] for run in runs):
            motion = series.values - (series.values.mean() if channel.quantity == "position" else 0)
            if np.sqrt(np.mean(motion**2)) > max(2 * noise_of(series)[0], 1e-4):
                yield joints[channel.name].name
