"""``bandstand demo``: drives the bundled rover round a room, and saves pictures."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.findings import showing_findings
from bandstand.cli.options import OUT, Json, Seed
from bandstand.cli.summary import print_summary, summary_data
from bandstand.cli.watching import watch
from bandstand.support.storage import reserve_outputs, together
from bandstand.tools.demo.tour import LAP, Tour


def demo(
    *,
    picture: Annotated[Path, OUT] = Path("bandstand-demo.png"),
    duration: Annotated[str, Parameter(name="--for")] = f"{LAP:g}s",
    rate: float | None = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Drive the bundled rover round a room by its lidar, and save pictures of its path and of what its camera saw.

    Args:
        picture: Where to save its path, as PNG, SVG or PDF. The camera's images go beside it, in NAME-camera.png.
        duration: How much simulated time.
        rate: Pace the run: 1 is real time. By default, as fast as possible.
        seed: Decides all noise.
    """
    from bandstand.tools.demo.camera_images import save_camera_images
    from bandstand.tools.demo.picture import check_format, save_picture

    seconds = values.duration(duration, "--for")
    check_format(picture)
    images = picture.with_name(f"{picture.stem}-camera.png")
    reserve_outputs([picture, images], force=True)
    tour = Tour(seed=seed, seconds=seconds)
    with tour.sim as sim:
        with showing_findings(sim, live=True):
            outcome = watch(sim, seconds, rate)
        with together():
            save_picture(tour, picture)
            save_camera_images(tour, images)
        if json:
            output.print_json({**summary_data(sim, outcome), "files": [str(picture), str(images)]})
        else:
            print_summary(sim, outcome)
            output.results.print(f"\nWrote its path and scans to {picture}, and what its camera saw to {images}.")
