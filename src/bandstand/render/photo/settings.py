"""`Photo`: how a photograph is taken."""

import os
from dataclasses import dataclass
from math import pi, radians
from pathlib import Path

from bandstand.support.arguments import bounded, whole_number
from bandstand.support.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Photo:
    """How a path-traced picture is taken. Give one as the `photo` of `picture` or of `write_dataset`.

    Attributes:
        samples: The paths through each pixel. The time grows with it, and the noise falls with its root.
        bounces: How often light is followed from one surface to another. The ambient light stands for the rest.
        environment: A panorama that lights the scene and is seen behind it, in place of the ambient light and the
            background: a Radiance ``.hdr`` file, an ordinary image, or a DDS cube map.
        exposure: In stops, where at 0 a white surface that faces a light of strength 1 is white. By default, each
            picture is metered as a camera would.
        sun_size: The angle across a directional light, in radians. The real sun's is 0.009. It softens shadows.
        lamp_size: The diameter of a point or spot light, in metres.
        denoise: Whether the noise is smoothed away.
    """

    samples: int = 4
    bounces: int = 2
    environment: str | os.PathLike[str] | None = None
    exposure: float | None = None
    sun_size: float = radians(2)
    lamp_size: float = 0.2
    denoise: bool = True

    def __post_init__(self) -> None:
        whole_number(self.samples, "a photograph's samples", at_least=1, at_most=2**16)
        whole_number(self.bounces, "a photograph's bounces", at_least=0, at_most=64)
        if self.exposure is not None:
            bounded(self.exposure, "a photograph's exposure", at_least=-30, at_most=30)
        bounded(self.sun_size, "a photograph's sun_size", at_least=0, at_most=pi / 2)
        bounded(self.lamp_size, "a photograph's lamp_size", at_least=0)
        if not isinstance(self.environment, str | os.PathLike | None):
            raise InputError(f"a photograph's environment must be the name of a file, not {self.environment!r}.")
        if self.environment is not None:
            object.__setattr__(self, "environment", Path(self.environment).absolute())


def photo_from(given: "bool | Photo") -> Photo | None:
    """Return the settings that a `photo` argument stands for, or None for an ordinary picture."""
    if not isinstance(given, bool | Photo | None):
        raise InputError(f"photo must be True, False or a bandstand.Photo, not {given!r}.")
    return Photo() if given is True else given or None
