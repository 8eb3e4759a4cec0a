"""How one signal, path or frequency response of a simulated log differs from the real one."""

from dataclasses import dataclass, field

from bandstand.geometry.pose import Array
from bandstand.support.json_text import NOT_IN_JSON


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class SignalError:
    """How one signal differs, in its `unit`. An error is the simulated value less the real one."""

    unit: str
    rmse: float
    max_error: float
    max_error_time: float
    bias: float
    lag: float | None
    """Seconds by which the real signal comes later. None if their shapes do not fix it, as with a ramp."""
    samples: int
    times: Array = field(repr=False, metadata=NOT_IN_JSON)
    simulated: Array = field(repr=False, metadata=NOT_IN_JSON)
    real: Array = field(repr=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class PathError:
    """How one path differs, in metres and radians. Errors of rotation are None unless both have an orientation."""

    ape: float
    """Absolute pose error: the root mean square of the distance between the two at one time."""
    ape_max: float
    ape_rotation: float | None
    rpe: float | None
    """Relative pose error: that of the difference between their moves over `rpe_interval` seconds."""
    rpe_rotation: float | None
    rpe_interval: float
    dtw: float
    """The mean distance between them once dynamic time warping has matched them point to point."""
    length: float
    """Of the real path."""
    frame: str
    """How the frames were aligned."""
    translation: tuple[float, ...]
    quaternion: tuple[float, ...]
    """With `translation`, the simulated path's frame in the real one's."""
    simulated: Array = field(repr=False, metadata=NOT_IN_JSON)
    real: Array = field(repr=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Response:
    """The gain in dB and the phase in radians of one system, at each frequency."""

    gain_db: Array
    phase: Array
    bandwidth: float | None
    """Hz, where the gain first lies 3 dB below that at the lowest frequency."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ResponseError:
    """How the two responses of a signal to the chirp `input` differ, at `frequencies` in Hz."""

    input: str
    frequencies: Array
    simulated: Response
    real: Response
    gain_error: float
    """The root mean square over the frequencies, in dB."""
    phase_error: float
