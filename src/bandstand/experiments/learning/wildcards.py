"""Finds the signals that a task names, with the model left out or with wildcards."""

from collections.abc import Iterable

from bandstand.core.signals import Signals
from bandstand.core.simulation import Simulation
from bandstand.loading.parameters.matching import fits, is_wild
from bandstand.physics.mjcf_interface import mjcf_of
from bandstand.support.errors import InputError, nearest

_SINGLE_AXIS = ("revolute", "continuous", "prismatic", "screw")


def signals_of(sim: Simulation) -> Signals:
    """Return signals in which names may leave out the model, if there is only one with joints."""
    return Signals(sim, _scope(sim))


def is_pattern(name: object) -> bool:
    """Tell whether a signal's name has wildcards. A topic's has none."""
    return isinstance(name, str) and is_wild(name) and not name.startswith("/")


def matching(sim: Simulation, signals: Signals, name: str) -> list[str]:
    """Return the names of the signals that a pattern means, in the description's order, or else the name itself.

    It means the first kind of thing of which any match has the quantity: hinges and slides that mimic no other, links,
    models, frames or sensors. ``ctrl`` and ``sensordata`` are of MJCF's actuators and sensors.
    If one model alone has joints, its parts come before all others.
    """
    if not is_pattern(name):
        return [name]
    layout, words, scope = sim.runtime.layout, name.split("."), _scope(sim)
    joints = [each.name for each in layout.joints if each.joint.type in _SINGLE_AXIS and not each.joint.axes[0].mimic]
    kinds: tuple[Iterable[str], ...] = (joints, layout.link_index, layout.models, layout.frames, layout.sensors)
    if mjcf := mjcf_of(sim.runtime.engine):
        kinds = (mjcf.controls,) if words[-1] == "ctrl" else (mjcf.sensors,) if "sensordata" in words[1:] else kinds
    refusal = None
    for count in range(len(words) - 1, 0, -1):  # an owner's name may hold dots
        owner, rest = ".".join(words[:count]), ".".join(words[count:])
        searches = [(f"{scope}::{owner}",)] if scope else []
        for patterns in (*searches, (owner, f"*::{owner}")):
            for kind in kinds:
                found = [f"{each}.{rest}" for each in kind if any(fits(each, pattern) for pattern in patterns)]
                try:
                    if found and signals.find(found[0]):
                        return found
                except InputError as error:
                    refusal = refusal or error
    if refusal:
        raise InputError(f"in {name!r}, {refusal.message}")
    if len(words) == 1:
        raise InputError(f"{name!r} needs a quantity after it, as in '{name}.position'.")
    own_names = [each.rpartition("::")[2] for kind in kinds for each in kind]
    close = nearest(words[0].replace("*", "").replace("?", ""), own_names) or own_names
    hint = f" Some names are {', '.join(map(repr, close[:6]))}." if close else ""
    raise InputError(f"{'nothing' if len(kinds) == 1 else 'no joint, link or model'} matches {name!r}.{hint}")


def _scope(sim: Simulation) -> str:
    jointed = {placed.name.partition("::")[0] for placed in sim.runtime.layout.joints}
    return jointed.pop() if len(jointed) == 1 else ""
