"""What Hector's sensors share: the link that they measure, and their model of errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bandstand.formats.settings import Converted, Meaning, setting
from bandstand.geometry.pose import Array, Vector
from bandstand.scene.values import parse_numbers
from bandstand.sensors.instrument import ERRORS, Instrument, InstrumentSettings
from bandstand.sensors.noise.model import Drift, Noise
from bandstand.support.errors import NOWHERE, suggest

_ZERO, _HOURLY = (0.0, 0.0, 0.0), (1 / 3600,) * 3
_TERMS = {
    "offset": (_ZERO, None, "A fixed error on each axis."),
    "drift": (_ZERO, 0.0, "The spread of a bias that is drawn for each run, and then fades and wanders."),
    "drift_frequency": (_HOURLY, 0.0, "One over the seconds in which that bias fades."),
    "gaussian_noise": (_ZERO, 0.0, "Of the white noise in each sample."),
    "scale_error": ((1.0, 1.0, 1.0), None, "Multiplies the truth."),
}
"""The default, the least value and the meaning of each term of the model."""


def error_term(term: str, unit: str = "") -> dict[str, Any]:
    """Return the arguments of `setting` for one term of the model, which has a number for each of three axes."""
    default, least, doc = _TERMS[term]
    return {"default": default, "unit": "Hz" if term == "drift_frequency" else unit, "at_least": least, "doc": doc}


def _axes(text: str) -> tuple[float, ...]:
    count = 1 if len(text.split()) == 1 else 3
    return parse_numbers(text, count, "it", NOWHERE) * (3 // count)


def error_parameters(group: str = "") -> dict[str, Meaning]:
    """Return the rows for a group's terms, such as ``accelDrift``, or with no group ``drift``."""
    rows: dict[str, Meaning] = {}
    for name in (f"{group}_{term}".lstrip("_") for term in _TERMS):
        first, *rest = name.split("_")
        rows[first + "".join(map(str.title, rest))] = Converted(name, _axes, "Three numbers, or one for all.", str)
    return rows


@dataclass(frozen=True, kw_only=True)
class HectorSettings(InstrumentSettings):
    link: str = setting("", doc="The link that it measures. By default, the canonical one.")
    topic: str = setting(doc="Where it publishes.")
    frame_id: str = setting("", doc="For headers. By default, the link's name.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Samples a second. Zero is one on every step.")


PARAMETERS: dict[str, Meaning] = {
    **ERRORS,
    "bodyName": "link",
    "topicName": "topic",
    "frameId": "frame_id",
    "updateRate": "update_rate",
}


@dataclass(slots=True)
class Bias:
    """What a group's drift was set to, and when, with how far it had wandered by then."""

    value: Array
    time: float
    wander: Array


class ErrorModel:
    """Hector's errors of three axes: reading = truth × scale + offset + drift + white noise.

    The drift starts at a normal draw of spread σ and fades at the frequency f. Each sample, a time dt after the last,
    adds a draw of spread σ dt √(2f). The other terms are the sensor's `Noise`.
    """

    def __init__(self, sensor: "HectorSensor", group: str) -> None:
        self._sensor, self._group = sensor, group
        self.offset, self.drift, self.frequency, self.white, self._scale = (
            np.array(getattr(sensor.settings, f"{group}_{term}".lstrip("_")), float) for term in _TERMS
        )
        period, frequency = sensor.cadence_of(sensor.sample_rate()).period, np.maximum(self.frequency, 1e-12)
        density = self.drift * np.sqrt(2 * frequency * period)
        self._wander = Drift(sensor, f"{group}/wander", density, 1 / frequency, period)

    def noises(self) -> list[Noise]:
        """Return the offset, scale and white noise of each axis."""
        terms = zip(self.offset.tolist(), self.white.tolist(), self._scale.tolist(), strict=True)
        return [Noise(mean=offset, stddev=white, scale_error=scale - 1) for offset, white, scale in terms]

    def draw(self) -> None:
        """Start the drift afresh from a random value."""
        self.set(self._sensor.random(f"{self._group}/start", self._sensor.sim.steps).normal(0.0, self.drift))

    def set(self, value: Sequence[float] | Array) -> None:
        """Start the drift afresh from a value."""
        self._sensor.state.biases[self._group] = Bias(np.array(value, float), self._sensor.sim.time, self._wandered())

    def present(self) -> Array:
        """Return the drift of this moment."""
        bias = self._sensor.state.biases[self._group]
        fading = np.exp(-self.frequency * (self._sensor.sim.time - bias.time))
        drift: Array = (bias.value - bias.wander) * fading + self._wandered()
        return drift

    def _wandered(self) -> Array:
        return self._wander.at(self._sensor.index).copy() if self._wander.active else np.zeros(3)


@dataclass(slots=True)
class HectorState:
    """What a snapshot keeps of a sensor."""

    biases: dict[str, Bias]
    """By the name of each group of errors."""
    reference: Vector = _ZERO
    """A GPS's origin: degrees north, degrees east and metres up."""
    heading: float = 0.0
    """From north to the world's x axis, clockwise, in radians."""


class HectorSensor(Instrument):
    """A sensor on a link, with an `ErrorModel` for each of its `groups`. The first of those cover its `channels`."""

    groups: ClassVar[tuple[str, ...]] = ("",)
    state: HectorState

    def before_setup(self) -> None:
        self.models = {group: ErrorModel(self, group) for group in self.groups}
        self.state = HectorState({})
        super().before_setup()

    def described_noises(self) -> dict[str, Noise]:
        return dict(zip(self.channels, (each for model in self.models.values() for each in model.noises())))  # noqa: B905

    def start(self) -> None:
        for model in self.models.values():
            model.draw()

    def connect(self) -> None:
        """Open its topics and services, once it has its `link` and `frame_id`."""
        raise NotImplementedError

    def setup(self) -> None:
        """Find the link that it measures, and the frame's name for headers.

        Gazebo merges a URDF's fixed links, and then measures and names the one that is left. So does this, unless the
        file names another frame, which is taken to be that of the link itself.
        """
        links, frame_id = self.model.links, self.settings.frame_id
        name = self.settings.link or self.model.description.canonical_link or next(iter(links), "")
        name = name if name in links else name.removeprefix(f"{self.model.name}::")
        if name not in links:
            message = f"{self.name} does not run, as in Gazebo: its model has no link {name!r}. {suggest(name, links)}"
            self.findings.ignored(self.source, message)
            return
        survivor = links[name].description.merged_into
        if survivor in links and frame_id.strip("/") in ("", "world", survivor):
            name = survivor
        self.link, self.frame_id = links[name], frame_id or name
        self.connect()

    def world_heading(self) -> float:
        """Return the angle from north to x that ``<spherical_coordinates>`` give, clockwise, in radians."""
        return np.pi / 2 - (self.world.location.heading if self.world.location else 0.0)
