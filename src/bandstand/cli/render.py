"""``bandstand render``: saves a picture or a film of a simulation."""

import re
from functools import partial
from math import radians
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.findings import showing_findings
from bandstand.cli.options import OUT, File, Flag, Json, ReadingOptions, SimulationOptions
from bandstand.cli.photo_options import PhotoOptions
from bandstand.cli.publishing import Pub, keep_publishing, read_messages
from bandstand.cli.watching import watch
from bandstand.geometry.pose import Pose
from bandstand.support.errors import InputError
from bandstand.support.file_guard import check_outputs
from bandstand.support.storage import reserve_outputs

_FILM_SECONDS = 5.0


def render(
    file: File,
    /,
    *,
    path: Annotated[Path, OUT] = Path("bandstand-render.png"),
    camera: str | None = None,
    model: str | None = None,
    pose: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    azimuth: float | None = None,
    elevation: float | None = None,
    size: str | None = None,
    collisions: Flag = False,
    duration: Annotated[str | None, Parameter(name="--for")] = None,
    fps: float = 20,
    pub: Pub = None,
    json: Json = False,
    photography: PhotoOptions | None = None,
    simulation: SimulationOptions | None = None,
    reading: ReadingOptions | None = None,
) -> None:
    """Save a picture, a GIF or a video of a world or a robot.

    Args:
        path: Where to save it: .png or .jpg for a picture; .gif, .mp4 or .webm for a film.
        camera: Look through the sensor of this name.
        model: Frame this model, and follow it. By default, all of the world is framed.
        pose: Look from x,y,z,roll,pitch,yaw, in metres and radians.
        azimuth: The direction to frame from, in degrees anticlockwise from x. By default, -50.
        elevation: The same, in degrees above the level. By default, 35.
        size: WIDTHxHEIGHT in pixels. By default, 960x720.
        collisions: Draw collisions instead of visuals, in a colour for each link.
        duration: How long to simulate before a picture, or during a film. By default, 0 s or 5 s.
        fps: A film's frames a second.
    """
    from bandstand.tools.picture.files import filming, is_film, save_picture
    from bandstand.tools.picture.views import viewpoint

    film = is_film(path, fps)
    reserve_outputs([path], force=True)
    seconds = _FILM_SECONDS * film if duration is None else values.duration(duration, "--for")
    commands, photo = read_messages(pub), (photography or PhotoOptions()).settings()
    pixels, place = None if size is None else parse_size(size), None if pose is None else _pose(pose)
    with (simulation or SimulationOptions()).load(file, reading or ReadingOptions()) as sim:
        check_outputs()
        keep_publishing(sim, commands)
        view = partial(
            viewpoint,
            sim,
            camera=camera,
            model=model,
            pose=place,
            size=pixels,
            azimuth=azimuth and radians(azimuth),
            elevation=elevation and radians(elevation),
            collisions=collisions,
            photo=photo,
            film=film,
        )
        take = view()  # refuses a wrong name before the run
        showing = showing_findings(sim, live=False, lead="appearance")
        if film:
            with filming(sim, take, path, frame_rate=fps, seconds=seconds), showing:
                watch(sim, seconds, None)
        else:
            with showing:
                watch(sim, seconds, None)
                picture = view()()
            save_picture(picture, path)
        output.print_written(path, json=json, time=sim.time)


def parse_size(text: str) -> tuple[int, int]:
    """Return the width and the height in pixels from a text such as ``1280x720``."""
    if not (match := re.fullmatch(r"(\d{1,9})[xX×,](\d{1,9})", text.strip())):
        raise InputError(f"--size must be a width and a height in pixels, such as 1280x720, not {text!r}.")
    return int(match[1]), int(match[2])


def _pose(text: str) -> Pose:
    return values.pose(text.replace(",", " ").split() or [text], "--pose")
