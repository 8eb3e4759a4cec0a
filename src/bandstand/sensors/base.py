"""The base class of sensors: a frame, a rate, and the outlets through which they publish."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import hypot
from typing import Any, ClassVar

from bandstand.core.bus import Publisher
from bandstand.core.handles.joint import Joint
from bandstand.core.spelling import Dialect
from bandstand.core.topic_names import TopicResolver
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import Message
from bandstand.scene.dialect import GZ_SIM_RELEASES, gz_sim_version, shown_gazebo
from bandstand.sensors.instrument import Instrument, InstrumentSettings
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.support.errors import InputError, Source

Matrix = tuple[float, float, float, float, float, float, float, float, float]
"""A setting of 3×3 numbers, by rows."""
IDENTITY_MATRIX: Matrix = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class SensorSettings(InstrumentSettings):
    """What any ``<sensor>`` element may hold."""

    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Samples a second. Zero is one on every step.")
    topic: str = setting("", doc="Where it publishes, unless a plugin inside it says otherwise.")
    frame_id: str = setting(
        "", tag=("ignition_frame_id", "gz_frame_id", "frame_id"), doc="For headers. By default, its scoped name."
    )
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "always_on": NoEffect("A sensor runs whenever someone listens."),
        "visualize": NoEffect("It is for Gazebo's window."),
        "enable_metrics": NoEffect("Sensors never fall behind their rate."),
    }


@dataclass(frozen=True, kw_only=True)
class OutletSettings:
    """What a ``gazebo_ros`` plugin inside a sensor may set."""

    topic: str = setting("~/out", doc="Where it publishes.")
    frame_id: str = setting("{link}", doc="For headers.")


@dataclass(frozen=True, slots=True)
class Outlet:
    """One way out for a sensor's readings: a ``gazebo_ros`` plugin in it or, where it has none, its own topic."""

    settings: Any
    topics: TopicResolver
    dialect: Dialect
    source: Source

    @property
    def frame_id(self) -> str:
        """The frame that its headers name, with placeholders such as ``{link}`` filled in."""
        return self.topics.fill(self.settings.frame_id)


DEFAULT_TOPICS: dict[Dialect, str] = {
    "gz-sim": "/world/{world}/model/{model}/{carrier}/{link}/sensor/{sensor}/",
    "Classic": "/gazebo/{world}/{model}/{link}/{sensor}/",
}
"""How each Gazebo begins the name of a topic that the file does not give."""

LAST_TO_PAD_POINTS = GZ_SIM_RELEASES["harmonic"]
"""The last version of gz-sim that aligns the fields of a cloud's points. Later ones pack them."""


class SensorPlugin(Instrument):
    """The base class of a sensor, which a ``<sensor>`` element of one of its `types` starts.

    A subclass names those types, its `channels` and `message_type`, and has a `measure`. One with several topics has a
    `setup` instead, which calls `output` for each. Its `spellings` are those of the plugins that publish it to ROS,
    each of which fills one `OutletSettings`.
    """

    types: ClassVar[tuple[str, ...]]
    default_topic: ClassVar[str] = ""
    """The last part of its topic's name, where the file gives none."""
    classic_topic: ClassVar[str | None] = None
    """The same in Gazebo Classic, if it differs there."""
    classic_types: ClassVar[tuple[str, ...]] = ()
    """Those of its types that only Gazebo Classic has, which take its names in any file."""
    message_type: ClassVar[type[Message]]
    Settings: ClassVar[type] = SensorSettings
    OutletSettings: ClassVar[type] = OutletSettings

    outlets: tuple[Outlet, ...]

    def before_setup(self) -> None:
        super().before_setup()
        self.frame = self.sim.sensor(self.host)
        self.measure_for(self.frame)
        self.header_frames: dict[str, Pose] = {}
        """The pose, in the sensor's frame, of each frame that its headers name."""
        self.outlets = tuple(map(self._in_its_dialect, self.outlets))

    def _in_its_dialect(self, outlet: Outlet) -> Outlet:
        if outlet.dialect not in DEFAULT_TOPICS:
            return outlet
        dialect = "Classic" if self.frame.type in self.classic_types else outlet.dialect
        topic = outlet.settings.topic
        if topic in (DEFAULT_TOPICS[outlet.dialect] + self.default_topic, "__default_topic__"):
            classic = dialect == "Classic" and self.classic_topic is not None
            topic = f"{DEFAULT_TOPICS[dialect]}{self.classic_topic if classic else self.default_topic}"
        return replace(outlet, dialect=dialect, settings=replace(outlet.settings, topic=topic))

    @property
    def _gz_sim_version(self) -> int | None:
        """That of the gz-sim for which its file was written. None for Classic, Python, or a file that shows neither."""
        layout = self.sim.runtime.layout
        model = layout.sensors[self.host].model
        return gz_sim_version(layout, model) if self.source.file and shown_gazebo(layout, model) == "gz-sim" else None

    def setup(self) -> None:
        for outlet in self.outlets:
            self.output(outlet, self.message_type, partial(self.measure, outlet.frame_id))

    def measure(self, frame_id: str) -> Message | None:
        """Return a reading of the present moment, or None for no message.

        It is called only when a reading is wanted, so it must change nothing.

        Args:
            frame_id: The name for the message's header, which differs from outlet to outlet.
        """
        raise InputError(f"{type(self).__name__} needs a measure(self, frame_id) method, or a setup of its own.")

    def output(
        self,
        outlet: Outlet,
        kind: type[Message],
        measure: Callable[[], Message | None],
        topic: str | None = None,
        *,
        only_if: Callable[[Any], object] | None = None,
    ) -> Publisher:
        """Publish on an outlet's topic, or on another that is resolved in the same way.

        An outlet whose settings have an ``update_rate`` below the sensor's publishes at that.

        Args:
            outlet: One of `outlets`.
            kind: The class of the messages.
            measure: Returns a message of the present moment, or None for none.
            topic: A topic in place of the outlet's own.
            only_if: Is given each message, and says whether to send it.

        Returns:
            The topic's publisher.
        """
        self.header_frames.setdefault(outlet.frame_id, IDENTITY)
        name = outlet.topics.within_model(outlet.settings.topic if topic is None else topic)
        taken = self.sim.runtime.channels.get(self.resolve(name))
        if taken and taken.publishers and taken.type not in (None, kind):
            name = f"{name}/{self.frame.type}"
            message = f"{self.name} publishes on {self.resolve(name)}, since {taken.name} carries another type."
            self.findings.repaired(outlet.source, f"{message} Give it a topic of its own.")
        rates = (getattr(outlet.settings, "update_rate", 0.0), self.settings.update_rate)
        return self.report(name, kind, measure, rate=min(filter(None, rates), default=0.0), only_if=only_if)

    def holding_joint(self) -> Joint | None:
        """Return the joint that carries it or, for a sensor on a link, the one whose child that link is."""
        joints = self.sim.model(self.host.partition("::")[0]).joints.values() if self.frame.joint is None else ()
        return next((each for each in joints if each.child is self.frame.link), self.frame.joint)

    def with_outlet_noise(self, noise: Noise) -> Noise:
        """Add the white noise that a ROS 1 plugin puts on top of the sensor's own, as its ``stddev`` setting.

        Args:
            noise: The sensor's own noise.

        Returns:
            That noise, with the plugin's variance added. Of several plugins, the noisiest counts.
        """
        deviations = {getattr(outlet.settings, "stddev", 0.0) for outlet in self.outlets}
        if len(deviations) > 1:
            message = f"the plugins of {self.name} ask for different noise. All get the most; give each its own sensor."
            self.findings.approximated(self.source, message)
        noise = QUIET if noise.type in ("none", "custom") else noise
        return replace(noise, stddev=hypot(noise.stddev, max(deviations)))
