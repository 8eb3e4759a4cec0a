"""Contacts between links and soft bodies, which an engine reports apart from those between two links."""

from typing import NamedTuple

from bandstand.geometry.pose import Vector
from bandstand.physics.engine import Engine

SOFT = "soft_body"
"""What stands for the name of a collision on the side of a soft body."""


class SoftContact(NamedTuple):
    """A point at which a link touched a soft body in the last step. Vectors are in the world's axes."""

    link: str
    """A scoped name."""
    collision: int
    """An index among the link's collisions."""
    soft_body: str
    """The scoped name of its model."""
    position: Vector
    normal: Vector
    """Out of the soft body, into the link."""
    depth: float
    force: Vector
    """On the link."""


def soft_contacts(engine: Engine) -> tuple[SoftContact, ...] | None:
    """Return those of the last step, or None if the engine does not report them, which it need not."""
    report = getattr(engine, "soft_contacts", None)
    return report() if report else None
