"""`write_dataset`: renders a data set's pictures on many workers, and writes its COCO file."""

import io
import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from PIL import Image

from bandstand import __version__
from bandstand.core.simulation import Simulation
from bandstand.experiments.datasets.categories import named_from
from bandstand.experiments.datasets.scenes import DatasetOptions, SceneGenerator
from bandstand.experiments.datasets.variations import USUAL, variations_from
from bandstand.experiments.datasets.viewpoints import region_from
from bandstand.experiments.randomisation import Randomisation
from bandstand.experiments.running import Journal, Pool, run_trials
from bandstand.experiments.running.here_first import HereFirst
from bandstand.formats.documents import Section, read_document
from bandstand.loading.load import load
from bandstand.render.photo.settings import Photo, photo_from
from bandstand.support.arguments import bounded, whole_number
from bandstand.support.errors import Finding, InputError, SimulationError
from bandstand.support.file_guard import check_outputs, guarding_files, note_inputs
from bandstand.support.finding_lines import log_findings
from bandstand.support.json_text import to_json
from bandstand.support.storage import remove_output, replacing, reserve_outputs
from bandstand.support.threads import in_turns, thread_count

FORMAT_VERSION = 1
_JOURNAL, _ANNOTATIONS = "journal.jsonl", "annotations.json"
_FOLDERS = {"file_name": "images", "depth_file_name": "depth", "mask_file_name": "masks"}
_DEEPEST = 65.535
"""In metres: the most millimetres that 16 bits hold."""


class DatasetSummary(NamedTuple):
    """What `write_dataset` wrote: the COCO file, how many images and annotations it has, and what failed."""

    path: Path
    """Of the annotations."""
    images: int
    annotations: dict[str, int]
    """How many there are of each category."""
    failures: dict[int, str]
    """Why a scene has no image, by its number."""
    findings: list[Finding]


@dataclass(frozen=True, kw_only=True)
class _RandomisationFile(Section):
    randomise: Randomisation | None = None
    randomize: Randomisation | None = None


@guarding_files()
def write_dataset(
    world: Any,
    out: str | os.PathLike[str],
    *,
    count: int = 100,
    randomise: Mapping[str, Any] | Randomisation | str | os.PathLike[str] | None = None,
    vary: Sequence[str] | None = None,
    objects: Sequence[str] = (),
    categories: Mapping[str, str | Sequence[str]] | None = None,
    camera: str | None = None,
    size: tuple[int, int] | None = None,
    region: Sequence[float] | None = None,
    indoors: bool | None = None,
    photo: bool | Photo = False,
    settle: float = 0.2,
    seed: int = 0,
    workers: int | None = None,
    restart: bool = False,
    progress: bool = False,
    run_code: bool | None = None,
) -> DatasetSummary:
    """Render `count` randomised scenes into a folder. The same call resumes, and a greater count adds more.

    Args:
        world: What `bandstand.load` takes, or a function that returns a simulation.
        out: A new or empty folder, or one that an earlier call wrote.
        count: How many scenes.
        randomise: Distributions, or a YAML file of them.
        vary: Ready-made randomisations, which `randomise` overrides: some of ``lights``, ``colors``, ``materials`` and
            ``poses``. By default none beside `randomise`, and without it all but ``materials``.
        objects: Patterns for the models to annotate. By default, all but the ground.
        categories: Names, each with one or more patterns for the models that share it. They are annotated too.
        camera: A sensor to look through. By default, a free camera looks at an object from a random place.
        size: The free camera's width and height in pixels. By default, 640×480.
        region: Two opposite corners between which the free camera stays, in metres in the world: x, y, z, x, y, z, or
            x, y, x, y for heights from 0.3 to 2 m.
        indoors: Whether the free camera must have walls round it. By default it has if its object has.
        photo: Path-trace the colour. A `Photo` says how, and its environment may be a folder to draw from.
        settle: The simulated seconds between the randomisation and the picture.
        seed: Decides every scene.
        workers: How many processes render. With 0, this one. By default, one for each core once that is sooner.
        restart: Discard the scenes that `out` holds.
        progress: Show a bar on standard error.
        run_code: As for `bandstand.load`: whether the code that the world and its models name runs.

    Returns:
        The path of ``annotations.json``, the counts of images and annotations, and why any scene failed.
    """
    folder = Path(out).absolute()
    count = whole_number(count, "the count", at_least=1)
    bounded(settle, "the time to settle", at_least=0)
    if folder.exists() and not (folder / _JOURNAL).is_file() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{out} holds something other than a data set of ours. Choose a new or empty folder.")
    patterns = (objects,) if isinstance(objects, str) else tuple(objects)
    usual, settings = USUAL if randomise is None else (), photo_from(photo)
    options = DatasetOptions(
        randomisation=_randomisation(randomise),
        vary=usual if vary is None else variations_from((vary,) if isinstance(vary, str) else vary),
        objects=patterns,
        categories=named_from(categories),
        camera=camera,
        size=size,
        region=None if region is None else region_from(region),
        indoors=None if indoors is None else bool(indoors),
        photo=settings,
        environments=_environments(settings),
        settle=settle,
        seed=seed,
    )
    reserve_outputs([folder / _JOURNAL, folder / _ANNOTATIONS], force=True)
    note_inputs([*(options.randomisation.files if options.randomisation else ()), *options.environments])
    opening: Callable[[], Simulation] = world if callable(world) else partial(load, world, run_code=run_code)
    began = time.monotonic()
    with opening() as sim:
        scenes = SceneGenerator(sim, options)
        scenes.check_bounds()
        findings = sim.findings
        sim.runtime.refuse_if_strict(sim.runtime.findings)
        log_findings(findings, lead="appearance")
        inputs: dict[str, Any] = {
            "the world": sha256(_without_places(sim).encode()).hexdigest(),
            "the options": repr(options),
        }
        inputs |= {f"the environment map {path.name}": path for path in options.environments}
        work = partial(_write_scene, folder)
        others = Pool(work, options, setup=lambda given: SceneGenerator(opening(), given), workers=workers)
        pool = others if workers else HereFirst(partial(work, scenes), others, count, time.monotonic() - began)
        discarded = _contents(folder) if restart else []
        check_outputs(*discarded)
        with Journal(folder / _JOURNAL, inputs, restart=restart) as journal, pool:
            for path in discarded:
                remove_output(path)
            run_trials(pool, count, journal=journal, progress="Rendering" if progress else None)
            failures = {each.index: each.message for each in journal if each.failure}
            if len(failures) == len(journal):
                first = next(iter(failures.values()))
                raise SimulationError(f"no scene could be rendered. The first failed so: {first}")
            counts = _write_annotations(folder / _ANNOTATIONS, journal, scenes.categories, seed)
            return DatasetSummary(Path(out) / _ANNOTATIONS, len(journal) - len(failures), counts, failures, findings)


def _environments(photo: Photo | None) -> tuple[Path, ...]:
    """Return the environment map, or those in its folder, once each is known to be readable."""
    if photo is None or photo.environment is None:
        return ()
    from bandstand.render.photo.environment import SUFFIXES, mapped_sky

    given = Path(photo.environment)
    paths = sorted(each for each in given.iterdir() if each.suffix.lower() in SUFFIXES) if given.is_dir() else [given]
    if not paths:
        raise InputError(f"the folder {given} holds no environment map. Their names end in {', '.join(SUFFIXES)}.")
    for path in paths:
        mapped_sky(path)
    return tuple(paths)


def _contents(folder: Path) -> list[Path]:
    """Return the annotations and the pictures that an earlier run may have written."""
    pictures = (each for name in _FOLDERS.values() for each in (folder / name).glob("*.png"))
    return [folder / _ANNOTATIONS, *(each for each in pictures if re.fullmatch(r"\d{6,}", each.stem))]


def _randomisation(given: Any) -> Randomisation | None:
    if not isinstance(given, str | os.PathLike):
        return given if isinstance(given, Randomisation | None) else Randomisation(given)
    file = read_document(given, _RandomisationFile, what="a randomisation file")
    if file.randomise is None and file.randomize is None:
        raise InputError(
            "a randomisation file needs 'randomise', with names and distributions beneath it.", file.source
        )
    return file.randomize if file.randomise is None else file.randomise


def _without_places(sim: Simulation) -> str:
    """Return the description as text that does not depend on how its files were named on the command line."""
    return re.sub(r"Source\(file=.*?, line=\d+\)", "", repr(sim.runtime.layout.world))


def _write_scene(folder: Path, scenes: SceneGenerator, index: int) -> dict[str, Any]:
    scene = scenes.scene(index)
    millimetres = np.where(scene.depth <= _DEEPEST, scene.depth * 1000, 0).round().astype(np.uint16)
    names = {key: f"{subfolder}/{index:06d}.png" for key, subfolder in _FOLDERS.items()}
    pictures: tuple[Any, ...] = (scene.color, millimetres, scene.instances)
    files = [io.BytesIO() for _ in pictures]

    def encode(number: int) -> None:
        Image.fromarray(pictures[number]).save(files[number], "PNG", compress_level=1, compress_type=zlib.Z_RLE)

    in_turns(encode, range(len(pictures)), thread_count(None))
    for name, file in zip(names.values(), files, strict=True):
        with replacing(folder / name) as scratch:
            scratch.write_bytes(file.getbuffer())
    return {"image": {"id": index + 1, **names, **scene.image}, "annotations": scene.annotations}


def _write_annotations(path: Path, journal: Journal, categories: list[str], seed: int) -> dict[str, int]:
    """Stream them from the journal, so that memory does not grow with their number."""
    counts = Counter(dict.fromkeys(categories, 0))

    def annotations() -> Iterable[dict[str, Any]]:
        for scene in (each.value for each in journal if not each.failure):
            for each in scene["annotations"]:
                counts[categories[each["category_id"] - 1]] += 1
                yield {"id": counts.total(), "image_id": scene["image"]["id"], **each}

    info = {"description": f"Rendered by bandstand {__version__}", "version": str(FORMAT_VERSION), "seed": seed}
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(f'{{"info": {to_json(info).rstrip()}, "licenses": []')
        named = ({"id": index, "name": name, "supercategory": name} for index, name in enumerate(categories, 1))
        _write_list(file, "categories", named)
        _write_list(file, "images", (each.value["image"] for each in journal if not each.failure))
        _write_list(file, "annotations", annotations())
        file.write("}\n")
    return dict(counts)


def _write_list(file: TextIO, key: str, items: Iterable[dict[str, Any]]) -> None:
    file.write(f',\n"{key}": [')
    for index, item in enumerate(items):
        file.write(("," if index else "") + "\n" + to_json(item).rstrip())
    file.write("]")
