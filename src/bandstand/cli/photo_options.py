"""The flags with which ``render`` and ``dataset`` take photographs."""

from dataclasses import dataclass
from math import radians
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from bandstand.cli.options import Flag
from bandstand.render.photo.settings import Photo


@Parameter(name="*", group=Group("Photographs", sort_key=0))
@dataclass(kw_only=True)
class PhotoOptions:
    """Each of the flags after the first implies it."""

    photo: Flag = False
    """Path-trace, with bounced light and soft shadows. Each flag below implies this one."""
    samples: int | None = None
    """The paths through each pixel. By default, 4."""
    bounces: int | None = None
    """How often light is followed from one surface to another. By default, 2."""
    environment: Path | None = None
    """A panorama, such as an .hdr file, that lights the scene and is seen behind it."""
    exposure: Annotated[float | None, Parameter(allow_leading_hyphen=True)] = None
    """In stops. By default, each picture is metered."""
    sun_size: float | None = None
    """The degrees across a directional light, which soften its shadows. By default, 2."""
    lamp_size: float | None = None
    """The metres across a point or spot light. By default, 0.2."""
    keep_noise: Flag = False
    """Do not denoise."""

    def settings(self) -> Photo | bool:
        """Return them as the `photo` of `bandstand.picture`."""
        given: dict[str, Any] = {
            "samples": self.samples,
            "bounces": self.bounces,
            "environment": self.environment,
            "exposure": self.exposure,
            "sun_size": self.sun_size and radians(self.sun_size),
            "lamp_size": self.lamp_size,
            "denoise": False if self.keep_noise else None,
        }
        changes = {name: value for name, value in given.items() if value is not None}
        return Photo(**changes) if changes else self.photo
