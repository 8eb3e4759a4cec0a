"""The base class that gives noise, latency and faults to whatever measures, be it a sensor or a plugin."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

from numpy.typing import NDArray

from bandstand.core.bus import Measure, Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.scheduler import NEVER, Cadence, Phase
from bandstand.formats.settings import setting
from bandstand.messages import Message
from bandstand.scene.node import Node
from bandstand.sensors.noise.model import QUIET, Draws, Noise
from bandstand.sensors.noise.parameters import TAG, ErrorParameters, ErrorSettings, Fault, FaultType, Preset
from bandstand.sensors.noise.readings import Held, Readings
from bandstand.support.errors import NOWHERE, InputError

T = TypeVar("T")

ERRORS = {TAG: "errors"}
"""The row that lets a plugin's `Spelling` take ``<bandstand:errors>``."""


@dataclass(frozen=True, kw_only=True)
class InstrumentSettings:
    errors: Node | None = setting(None, tag=TAG, doc="Noise, bias, latency, dropout, faults and presets.")


class _Tuning(NamedTuple):
    parameters: ErrorParameters
    held: Held


class _Moments(Cadence):
    """The steps on which a sensor sticks."""

    __slots__ = ("steps",)

    def __init__(self) -> None:
        super().__init__(None, 1)
        self.steps: list[int] = []

    def after(self, step: int) -> int:
        return min((each for each in self.steps if each > step), default=NEVER)


class Instrument(Plugin):
    """A plugin with errors. It passes true values through `spoil` or `spoil_array`, and publishes with `report`."""

    channels: ClassVar[tuple[str, ...]] = ()
    """The quantities that it measures, such as ``force.x``. Each has a `Noise` of its own."""
    Errors: ClassVar[type] = ErrorSettings
    """The errors of the whole instrument. A subclass may add its own."""
    presets: ClassVar[Mapping[str, Preset]] = {}

    cadence: Cadence
    noises: Mapping[str, Noise]
    """Each channel's noise, as it is now."""
    error_settings: Any
    """The `Errors` that hold now. It is replaced whenever one changes, so read it for each sample."""
    exact: bool
    """Whether `spoil` would change nothing."""

    def described_noises(self) -> Mapping[str, Noise]:
        """Return each channel's noise as standard SDF gives it. ``<bandstand:errors>`` is applied on top."""
        return dict.fromkeys(self.channels, QUIET)

    def sample_rate(self) -> float:
        """Return the rate in Hz at which samples are numbered. Zero is every step."""
        return float(getattr(self.settings, "update_rate", 0.0))

    @property
    def index(self) -> int:
        """The number of the latest sample that was due, whether or not anyone listened."""
        return self.cadence.index(self.sim.steps)

    def spoil(self, *truth: float, channel: str = "", stream: str = "") -> Sequence[float]:
        """Return what it reads, given a true value for each channel, or for each beneath `channel`.

        Args:
            *truth: The true values, in the order of `channels` and in their units.
            channel: A channel or a group of them, such as ``force``. By default, all.
            stream: Calls in one sample get the same errors unless they name different streams.

        Returns:
            A reading for each value, with its channel's noise and faults.
        """
        return truth if self.exact else self._readings.of_numbers(truth, channel, stream)

    def spoil_array(self, truth: NDArray[Any], channel: str = "", stream: str = "") -> NDArray[Any]:
        """Spoil many values of a channel, which share its bias.

        Args:
            truth: The true values. For several channels, the first axis is the channel.
            channel: A channel or a group of them. By default, all.
            stream: Calls in one sample get the same errors unless they name different streams.

        Returns:
            A new array of doubles of the same shape or, if the sensor is `exact`, the same array.
        """
        if self.exact or not truth.size:
            return truth
        rows = truth.reshape(len(self._tuning.parameters.channels(channel)) if len(self.noises) > 1 else 1, -1)
        return self._readings.of(rows, channel, stream).reshape(truth.shape)

    def report(
        self,
        topic: str,
        kind: type[Message],
        measure: Measure,
        *,
        rate: float | None = None,
        only_if: Callable[[Any], object] | None = None,
    ) -> Publisher:
        """Do as `provide` does, through latency, dropout and faults.

        Args:
            topic: Where to publish.
            kind: The class of the messages.
            measure: Returns a message of the present moment, or None for none.
            rate: In Hz. By default, the `sample_rate`.
            only_if: Is given each message, and says whether to send it. `Simulation.read` gives the others too.

        Returns:
            The topic's publisher.
        """
        number = len(self._measures)
        self._measures.append(measure)

        def read() -> Message | None:
            return self._through_faults(number)

        def sample() -> None:
            if self._interferes or only_if:
                self._send(publisher, read, only_if)
            elif (message := measure()) is not None:
                publisher.publish(message)

        publisher = self.provide(topic, kind, read, rate=self.sample_rate() if rate is None else rate, sample=sample)
        return publisher

    def once_a_moment(self, measure: Callable[[], T]) -> Callable[[], T]:
        """Wrap a measurement, so that all the outlets that want it at one time share the work.

        Args:
            measure: A function of no arguments.

        Returns:
            A function that gives its last result, and calls it again only once the simulation or the errors change.
        """
        runtime, moment = self.sim.runtime, None
        result: Any = None

        def shared() -> Any:
            nonlocal moment, result
            if moment != (now := (runtime.moment, self._readings)):
                result, moment = measure(), now
            return result

        def forget() -> None:
            nonlocal moment, result
            moment = result = None

        self.add_cleanup(forget)  # it may be a large image, and a plugin outlives its model until the collector runs
        return shared

    @property
    def errors(self) -> dict[str, Any]:
        """Every error by name, such as ``latency`` or ``force.x.stddev``."""
        return self._tuning.parameters.by_name()

    @property
    def faults(self) -> tuple[Fault, ...]:
        """The faults that it has been given, whether past, present or to come."""
        return self._tuning.parameters.faults

    @property
    def dead(self) -> bool:
        """Whether a fault silences it now."""
        return any(fault.type == "dead" and self.sim.steps in during for fault, during in self._failures)

    def set_errors(self, errors: Mapping[str, Any] | None = None, /, *, preset: str = "", **more: Any) -> None:
        """Change errors by name, after those of a preset.

        Args:
            errors: Values by the names in `errors`, in seconds or the channel's unit. A name such as ``force.stddev``
                covers each channel beneath ``force``, and ``stddev`` covers all.
            preset: The name of one of `presets`.
            **more: Further values, as keywords.

        Raises:
            InputError: If a name or a value is wrong. Then none changes.
        """
        if not isinstance(errors, Mapping | None):
            raise InputError(f"set_errors takes a dictionary or keywords, not {errors!r}. For a preset, use preset=.")
        parameters = self._tuning.parameters
        if preset:
            parameters = parameters.with_preset(str(preset), self.presets, self.name, NOWHERE)
        for name, value in {**(errors or {}), **more}.items():
            parameters = parameters.changed(str(name), value, self.name)
        self.tuning = self._tuning._replace(parameters=parameters)

    def add_fault(
        self,
        type: FaultType,
        *,
        start: float | None = None,
        duration: float = float("inf"),
        channel: str = "",
        value: float = 0.0,
    ) -> None:
        """Make it ``stuck``, ``dead``, or ``offset`` by a value: from now, or from a simulated time.

        Args:
            type: A stuck sensor repeats a reading, a dead one publishes nothing, and an offset one adds `value`.
            start: The simulated time at which the fault begins, in seconds. By default, now.
            duration: How long it lasts, in seconds.
            channel: The channel or group that is stuck or offset. By default, the whole sensor.
            value: What an offset adds, in the channel's unit.
        """
        start = self.sim.time if start is None else start
        fault = Fault(type=type, start=start, duration=duration, channel=str(channel), value=value)
        self.tuning = self._tuning._replace(parameters=self._tuning.parameters.with_fault(fault, self.name))
        if type == "stuck" and self.sim.steps in fault.steps(self.sim.step_size):
            self._hold(fault)

    def clear_faults(self) -> None:
        """Remove all faults, those that have yet to begin too."""
        self.tuning = _Tuning(replace(self._tuning.parameters, faults=()), {})

    @property
    def tuning(self) -> Any:
        return self._tuning

    @tuning.setter
    def tuning(self, tuning: _Tuning) -> None:
        self._tuning, (parameters, held) = tuning, tuning
        self.noises, self.error_settings = parameters.noises, parameters.settings
        self._readings = Readings(self, self.cadence, parameters, held)
        self.exact = self._readings.exact
        spans = [(fault, fault.steps(self.sim.step_size)) for fault in parameters.faults]
        self._failures = [(fault, during) for fault, during in spans if fault.type != "offset" and not fault.channel]
        self._failures.sort(key=lambda failure: (failure[0].type != "dead", failure[0].start))
        whole = self.error_settings
        self._interferes = bool(self._failures or whole.latency or whole.jitter or whole.dropout)
        moments = [during.start for fault, during in spans if fault.type == "stuck"]
        if moments != self._moments.steps:
            self._moments.steps = moments
            self.sim.runtime.scheduler.stop(self._sticking)
            if moments:
                self.sim.runtime.scheduler.start(self._sticking)

    def before_setup(self) -> None:
        super().before_setup()
        self.cadence = self.cadence_of(self.sample_rate())
        self._measures: list[Measure] = []
        self._delivery_draws, self._moments = Draws(self, "delivery", 2), _Moments()
        self._sticking = self.sim.runtime.scheduler.task(self._stick, self._moments, Phase.MEASURE)
        noises = {
            channel: QUIET if noise.type in ("none", "custom") else replace(noise, type="gaussian")
            for channel, noise in self.described_noises().items()
        }
        parameters = ErrorParameters(noises, self.Errors())
        if node := getattr(self.settings, "errors", None):
            parameters = parameters.with_element(node, self.presets, self.name, self.findings)
        self.tuning = _Tuning(parameters, {})
        self.add_cleanup(lambda: self.sim.runtime.scheduler.stop(self._sticking))

    def _send(self, publisher: Publisher, read: Measure, only_if: Callable[[Any], object] | None) -> None:
        errors, (lost, late) = self.error_settings, self._delivery_draws.at(self.index).tolist()
        if lost >= errors.dropout and (message := read()) is not None and (not only_if or only_if(message)):
            # Less than the shortest gap between samples, so that none overtakes another.
            jitter = min(errors.jitter, self.cadence.period - self.sim.step_size)
            publisher.publish(message, delay=errors.latency + late * jitter)

    def _through_faults(self, number: int) -> Message | None:
        for fault, during in self._failures:
            if self.sim.steps not in during:
                continue
            if fault.type == "dead":
                return None
            if (fault, number) in self._tuning.held:
                message: Any = deepcopy(self._tuning.held[fault, number])
                for part in getattr(message, "transforms", (message,)):
                    if hasattr(part, "header"):
                        part.header.stamp = self.header().stamp
                return message  # type: ignore[no-any-return]
        return self._measures[number]()

    def _stick(self) -> None:
        for fault in self.faults:
            if fault.type == "stuck" and fault.steps(self.sim.step_size).start == self.sim.steps:
                self._hold(fault)

    def _hold(self, fault: Fault) -> None:
        """Keep what it reads now, although nobody may listen until later."""
        held = {key: value for key, value in self._tuning.held.items() if key[0] != fault}
        self.tuning = self._tuning._replace(held=held)
        seen = self._readings.seen = {}
        messages = {number: deepcopy(measure()) for number, measure in enumerate(self._measures)}
        kept: Mapping[Any, Any] = seen if fault.channel else messages
        self.tuning = self._tuning._replace(held={**held, **{(fault, key): value for key, value in kept.items()}})
