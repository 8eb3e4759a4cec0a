"""Turns logged inputs into profiles that the engine follows by itself, one piece to a step."""

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.commands import Profile
from bandstand.reality.calibration.channels import LoggedChannel
from bandstand.reality.calibration.runs import ChannelSamples


def is_open(channel: LoggedChannel) -> bool:
    """Tell whether it is left to the fit to say what an input does between its samples."""
    return channel.of_joint and channel.column.between == "auto" and not _is_followed_exactly(channel)


def profile_of(
    channel: LoggedChannel, series: ChannelSamples, *, step: float, steps: int, delay: float, held: bool
) -> Profile:
    """Return a position as a line through each step, and all else as its mean over each step.

    So the impulse or the distance is the log's wherever samples fall, and a delay need not be whole steps.
    """
    between = channel.column.between
    if between == "auto":
        between = "cubic" if _is_followed_exactly(channel) else "hold" if held else "linear"
    edges = np.arange(steps + 1, dtype=np.float64) * step
    times, values = series.times + delay, series.values[:, 0]
    if channel.quantity in ("effort", "voltage") and between != "hold":
        times = times + step / 2  # the integrator takes a force as that at the step's start, not at its middle
    if channel.quantity == "position" and between != "hold":
        at_edges = _curve(times, values, between, edges, integral=False)
        pieces = np.column_stack((at_edges[:-1], np.diff(at_edges) / step))
    else:
        pieces = np.diff(_curve(times, values, between, edges, integral=True))[:, None] / step
    return Profile(edges[:-1], pieces)


def _is_followed_exactly(channel: LoggedChannel) -> bool:
    return channel.quantity == "position" and channel.column.gains is None


def _curve(times: Array, values: Array, between: str, at: Array, *, integral: bool) -> Array:
    """Return a curve through samples, or its integral. Beyond either end, that end holds."""
    inside = np.clip(at, times[0], times[-1])
    beyond = (at - inside) * np.where(at < inside, values[0], values[-1])
    if between == "cubic" and len(times) > 2:
        from scipy.interpolate import PchipInterpolator

        curve = PchipInterpolator(times, values)
        return np.asarray(curve.antiderivative()(inside) + beyond if integral else curve(inside))
    if not integral:
        return np.asarray(np.interp(inside, times, values))
    spans = np.diff(times)
    slopes = np.zeros(len(times)) if between == "hold" else np.r_[np.diff(values) / spans, 0.0]
    areas = np.r_[0.0, np.cumsum(spans * (values[:-1] + slopes[:-1] * spans / 2))]
    index = np.searchsorted(times, inside, "right") - 1
    since = inside - times[index]
    return np.asarray(areas[index] + since * (values[index] + slopes[index] * since / 2) + beyond)
