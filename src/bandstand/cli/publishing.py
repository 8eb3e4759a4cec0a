"""The ``--pub`` option, which repeats a message during a run."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, Token

from bandstand.cli import values
from bandstand.support.errors import InputError, suggest

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation

_RATE = 10.0
"""How often a message repeats, in Hz, since many drives time out."""


def _pairs(_: object, tokens: Sequence[Token]) -> list[tuple[str, str]]:
    """Pair topics with messages untouched. The parser would take one that starts with a brace for JSON."""
    return [(topic.value, message.value) for topic, message in zip(tokens[::2], tokens[1::2], strict=True)]


Pub = Annotated[
    list[tuple[str, str]] | None,
    Parameter(converter=_pairs, help="TOPIC YAML. Publish a message ten times a simulated second. May repeat."),
]


def read_messages(pub: Pub) -> list[tuple[str, Any]]:
    """Return each topic with its message, parsed from YAML."""
    return [(topic, values.message(text)) for topic, text in pub or ()]


def keep_publishing(sim: "Simulation", messages: Iterable[tuple[str, Any]], *, may_spawn: bool = False) -> None:
    """Publish each message now, and then ten times a simulated second.

    A topic that does not exist is refused, unless a client `may_spawn` a model that listens to it.
    """
    from bandstand.core.topic_names import absolute

    for topic, message in messages:
        if not may_spawn and (name := absolute(topic)) not in sim.topics:
            heard = [each for each, info in sim.topics.items() if not info.publishers]
            raise InputError(f"--pub names {name}, which nothing here listens to. {suggest(name, heard)}")
        sim.publish(topic, message, rate=_RATE)
