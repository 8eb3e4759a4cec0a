"""Checks that a model can follow its log at all: that something holds it up, and that its limits leave it room."""

from collections.abc import Iterator, Sequence

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.reality.calibration.channels import Channels, LoggedChannel
from bandstand.reality.calibration.model import scope_of, signals_of
from bandstand.reality.calibration.runs import Run
from bandstand.reality.calibration.spec import CalibrationSpec
from bandstand.reality.calibration.windows import noise_of
from bandstand.support.errors import InputError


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
    """Refuse a robot that would fall for ever, so that its joints bear no weight, unless the file says it is free."""
    layout, scope = sim.runtime.layout, scope_of(sim)
    links = [layout.links[index] for index in layout.models[scope].links] if scope else []
    mounted = any(each.static for each in links) or any(each.parent < 0 for each in layout.joints)
    if (
        links
        and not mounted
        and "fixed" not in spec.lines
        and not any(each.link.collisions for each in links)
        and all(each.of_joint for each in channels.outputs)
    ):
        remedy = "Add 'fixed: true' if it was mounted, or 'fixed: false' if it did fall or float."
        raise InputError(f"nothing holds {scope!r} up, so it would fall in the replay. {remedy}", spec.where("model"))
