"""The topic from which gz-sim's joint plugins take their target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import setting
from bandstand.messages import Actuators, Float64
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class TargetSettings:
    topic: str = setting("", doc="Where it takes a `Float64`.")
    sub_topic: str = setting("", doc="A topic beneath `/model/MODEL`, in place of `topic`.")
    use_actuator_msg: bool = setting(False, doc="Whether it takes `Actuators` instead, by default on `/actuators`.")
    actuator_number: int = setting(0, at_least=0, doc="Which of their numbers is its target.")

    def topic_or(self, default: str) -> str:
        """Return the `topic`, or else the `sub_topic` beneath the model, or else a default."""
        return self.topic or (self.sub_topic and f"/model/{{model}}/{self.sub_topic}") or default


def subscribe_to_target(
    plugin: Plugin,
    settings: TargetSettings,
    default_topic: str,
    quantity: Literal["position", "velocity"],
    callback: Callable[[float], object],
) -> None:
    """Call back with each target that arrives: a `Float64`, or one `quantity` of an `Actuators` message."""

    def on_actuators(actuators: Actuators) -> None:
        number, targets = settings.actuator_number, getattr(actuators, quantity)
        if number >= len(targets):
            raise InputError(f"{plugin.name} takes {quantity} {number}, and the message has {len(targets)}.")
        callback(float(targets[number]))

    if settings.use_actuator_msg:
        plugin.subscribe(settings.topic_or("/actuators"), Actuators, on_actuators)
    else:
        plugin.subscribe(settings.topic_or(default_topic), Float64, lambda message: callback(message.data))
