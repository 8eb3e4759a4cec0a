"""``bandstand dataset``: renders randomised scenes as a COCO data set."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.options import OUT, File, Flag, Json, ReadingOptions, SimulationOptions, Workers
from bandstand.cli.photo_options import PhotoOptions
from bandstand.cli.render import parse_size
from bandstand.scene.values import parse_numbers
from bandstand.support.errors import NOWHERE, InputError


def dataset(
    file: File,
    /,
    *,
    out: Annotated[Path, OUT] = Path("bandstand-dataset"),
    count: int = 100,
    randomise: Annotated[Path | None, Parameter(name=("--randomise", "--randomize"))] = None,
    objects: Annotated[list[str] | None, Parameter(name="--object")] = None,
    categories: Annotated[list[str] | None, Parameter(name="--category")] = None,
    vary: str | None = None,
    region: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    indoors: Annotated[bool | None, Parameter(negative="--anywhere")] = None,
    camera: str | None = None,
    size: str | None = None,
    settle: str = "0.2s",
    workers: Workers = None,
    restart: Flag = False,
    json: Json = False,
    photography: PhotoOptions | None = None,
    simulation: SimulationOptions | None = None,
    reading: ReadingOptions | None = None,
) -> int:
    """Render randomised scenes as RGB, depth, masks, boxes and poses, in COCO format.

    Args:
        out: A new or empty folder. The same command resumes in it, and a greater count adds more.
        count: How many scenes.
        randomise: A YAML file of distributions.
        objects: A pattern for the models to annotate. May repeat. By default, all but the ground.
        categories: NAME=PATTERN,PATTERN puts those models into one category of that name. May repeat.
        vary: Some of lights,colors,materials,poses, or nothing. Without --randomise, all but materials.
        region: Keep the camera between two corners: x,y,z,x,y,z, or x,y,x,y for heights from 0.3 to 2 m.
        indoors: Keep walls round the camera, or do not. By default it is indoors when its object is.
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
        categories=_categories(categories or ()),
        vary=None if vary is None else _listed(vary),
        region=None if region is None else parse_numbers(region.replace(",", " "), (4, 6), "--region", NOWHERE),
        indoors=indoors,
        photo=(photography or PhotoOptions()).settings(),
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


def _listed(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _categories(given: Sequence[str]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for text in given:
        name, _, patterns = text.partition("=")
        if not (name.strip() and _listed(patterns)):
            raise InputError(f"--category needs a name and patterns, as in seat=sofa,chair*, not {text!r}.")
        named.setdefault(name.strip(), []).extend(_listed(patterns))
    return named
