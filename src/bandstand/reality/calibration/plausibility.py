"""Checks that a model can follow its log at all: that something holds it up, and that its limits leave it room."""

from collections.abc import Iterator, Sequence

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.physics.kinematic_tree import Tree
from bandstand.reality.calibration.channels import Channels, LoggedChannel
from bandstand.reality.calibration.model import scope_of, signals_of
from bandstand.reality.calibration.runs import Run
from bandstand.reality.calibration.spec import CalibrationSpec
from bandstand.reality.calibration.windows import noise_of
from bandstand.support.errors import InputError

_LONGEST_FALL, _LANDING = 1.0, 0.1
"""In seconds. A limp arm takes longer than a landing to reach the ground with two of its links."""


def past_limits(sim: Simulation, channels: Sequence[LoggedChannel], runs: Sequence[Run]) -> Iterator[str]:
    """Yield a sentence for each channel whose log goes on where the model's joint stops."""
    for channel in (each for each in channels if each.of_joint and each.quantity in ("position", "velocity", "effort")):
        signal = signals_of(sim).find(channel.name)
        if not signal.joint or signal.axis >= len(signal.joint.description.axes):
            continue
        axis, logged = signal.joint.description.axes[signal.axis], [run.series[channel.column] for run in runs]
        least, most = np.quantile(np.concatenate([each.values for each in logged]), (0.002, 0.998))
        size = 0.0 if channel.quantity == "position" else getattr(axis, channel.quantity)
        lower, upper = (axis.lower, axis.upper) if channel.quantity == "position" else (-size, size)
        if max(lower - least, most - upper) > 0.02 * (most - least) + 3 * max(noise_of(each)[0] for each in logged):
            limits = "lower and upper" if channel.quantity == "position" else f"max_{channel.quantity}"
            fault = f"the log of {channel.name} goes from {least:.3g} to {most:.3g}, past the model's limits"
            yield f"{fault}, {lower:.3g} and {upper:.3g}. Give the joint's {limits} under 'set'."


def refuse_unsupported(spec: CalibrationSpec, sim: Simulation, channels: Channels) -> None:
    """Refuse a robot that would fall, or stand loose on a ground that nobody asked for, unless the file says so.

    Its joints would not bear what they did on the real robot. One that stands on its wheels or feet is taken as it is.
    """
    layout, scope = sim.runtime.layout, scope_of(sim)
    links = [layout.links[index] for index in layout.models[scope].links] if scope else []
    mounted = any(each.static for each in links) or any(each.parent < 0 for each in layout.joints)
    if not links or mounted or "fixed" in spec.lines or not all(each.of_joint for each in channels.outputs):
        return
    if not any(each.link.collisions for each in links) or (spec.ground is False and len(layout.world.models) == 1):
        remedy = "Add 'fixed: true' if it was mounted, or 'fixed: false' if it did fall or float."
        raise InputError(f"nothing holds {scope!r} up, so it would fall in the replay. {remedy}", spec.where("model"))
    is_alone = layout.world.source == layout.models[scope].model.source
    if spec.ground is None and is_alone and not _stands_on_limbs(sim, scope):
        remedy = "Add 'fixed: true' if it was mounted, or 'fixed: false' if it did stand loose."
        problem = f"nothing holds the base of {scope!r}, so it would rock or topple in the replay"
        raise InputError(f"{problem}. {remedy}", spec.where("model"))


def _stands_on_limbs(sim: Simulation, model: str) -> bool:
    """Tell whether two or more parts that joints move touch the ground as the model lands, as wheels and feet do."""
    tree, own = Tree(sim.runtime.layout), set(sim.runtime.layout.models[model].links)
    bases = {tree.rigid[link] for link in own if tree.is_free(tree.link_branches[link])}
    touching: set[int] = set()
    until = _LONGEST_FALL
    while sim.time < until and len(touching - bases) < 2:
        sim.step()
        contacts = sim.runtime.engine.contacts(own)
        touching |= {tree.rigid[each.links[0]] for each in contacts if each.links[1] not in own}
        until = min(until, sim.time + _LANDING) if touching else until
    sim.reset()
    return len(touching - bases) >= 2
