"""``bandstand dataset``: renders randomised scenes as a COCO data set."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.options import OUT, File, Flag, Json, ReadingOptions, SimulationOptions, Workers
from bandstand.cli.render import parse_size


def dataset(
    file: File,
    /,
    *,
    out: Annotated[Path, OUT] = Path("bandstand-dataset"),
    count: int = 100,
    randomise: Annotated[Path | None, Parameter(name=("--randomise", "--randomize"))] = None,
    objects: Annotated[list[str] | None, Parameter(name="--object")] = None,
    camera: str | None = None,
    size: str | None = None,
    settle: str = "0.2s",
    workers: Workers = None,
    restart: Flag = False,
    json: Json = False,
    simulation: SimulationOptions | None = None,
    reading: ReadingOptions | None = None,
) -> int:
    """Render randomised scenes as RGB, depth, masks, boxes and poses, in COCO format.

    Args:
        out: A new or empty folder. The same command resumes in it, and a greater count adds more.
        count: How many scenes.
        randomise: A YAML file of distributions. By default lights, colours, textures and free models vary.
        objects: A pattern for the models to annotate. May repeat. By default, all but the ground.
        camera: Look through the sensor of this name. By default, at an object from a random place.
        size: WIDTHxHEIGHT in pixels. By default, 640x480.
        settle: How long to simulate before each picture.
        restart: Discard the scenes that the folder holds.
    """
    from bandstand.experiments.datasets.writing import write_dataset

    simulation = simulation or SimulationOptions()
    summary = write_dataset(
        partial(simulation.load, file, reading or ReadingOptions()),
        out,
        count=count,
        randomise=randomise,
        objects=objects or (),
        camera=camera,
        size=None if size is None else parse_size(size),
        settle=values.duration(settle, "--settle"),
        seed=simulation.seed,
        workers=workers,
        restart=restart,
        progress=True,
    )
    for index, message in list(summary.failures.items())[:5]:
        output.warning(f"scene {index} has no image: {message}")
    if unseen := [name for name, seen in summary.annotations.items() if not seen]:
        output.warning(f"no image shows {', '.join(unseen)}.")
    if json:
        counts = {"images": summary.images, "failed": len(summary.failures), "annotations": summary.annotations}
        output.print_result({"files": [str(summary.path)], **counts})
    else:
        rows = [(name, f"{seen:,}") for name, seen in summary.annotations.items()]
        output.table(("Category", "Annotations"), rows, numbers_from=1)
        output.results.print(f"Wrote {summary.images:,} images, described in {summary.path}.", markup=False)
    return int(bool(summary.failures))
