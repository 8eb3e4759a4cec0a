"""Classic's transporter, whose pads send models to one another."""

from dataclasses import dataclass
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.messages import String
from bandstand.plugins.classic.names import classic_topic
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class Pad:
    name: str = setting(tag="@name", doc="Its name.")
    destination: str = setting(doc="The pad that it sends models to.")
    activation: Literal["auto", "manual"] = setting("auto", doc="A manual pad sends one model for each activation.")
    least: Vector = setting(
        tag="outgoing/min", unit="m", doc="A corner of the box from which it sends a model's origin."
    )
    most: Vector = setting(tag="outgoing/max", unit="m", doc="The opposite one.")
    arrival: Pose = setting(IDENTITY, tag="incoming/pose", doc="Where models that are sent to it appear.")

    def holds(self, point: Vector) -> bool:
        """Whether a point of the world is in its outgoing box."""
        return all(min(ends) <= part <= max(ends) for part, *ends in zip(point, self.least, self.most, strict=True))


@dataclass(frozen=True, kw_only=True)
class TransporterSettings:
    pad: tuple[Pad, ...] = setting((), doc="A pad. It repeats.")
    activation_topic: str = setting("", doc="Where a `String` with a pad's name activates it. `~` is `/gazebo/WORLD`.")


class Transporter(Plugin):
    """Moves each model that enters a pad to the pad's destination, with the velocity that it has."""

    Settings = TransporterSettings
    spellings = (Spelling("Classic", "libTransporterPlugin.so"),)
    needs_model = False
    settings: TransporterSettings
    state: set[str]
    """The manual pads that are activated."""

    def setup(self) -> None:
        settings, self.state = self.settings, set()
        self._pads = {pad.name: pad for pad in sorted(settings.pad, key=lambda pad: pad.name)}
        for pad in settings.pad:
            if pad.destination not in self._pads:
                message = f"the pad {pad.name!r} sends nothing, since there is no pad {pad.destination!r}."
                self.findings.ignored(self.source, f"{message} {suggest(pad.destination, self._pads)}")
        if settings.activation_topic:
            self.subscribe(classic_topic(settings.activation_topic), String, self._activate)
        self.every(polling_rate(self), self._send)

    def _activate(self, name: String) -> None:
        if name.data not in self._pads:
            raise InputError(f"there is no pad {name.data!r}. {suggest(name.data, self._pads)}")
        self.state.add(name.data)

    def _send(self) -> None:
        for model in (each for each in self.sim.models.values() if not each.static):
            place = model.pose.xyz
            for pad in self._pads.values():
                ready = pad.destination in self._pads and (pad.activation == "auto" or pad.name in self.state)
                if ready and pad.holds(place):
                    velocity = model.linear_velocity, model.angular_velocity
                    model.set_pose(self._pads[pad.destination].arrival)
                    model.set_velocity(*velocity)
                    self.state.discard(pad.name)
