"""`bandstand.convert`: reads a description in one format, and writes it in another."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bandstand.formats.export.bundle import Bundle
from bandstand.formats.file_formats import format_to_write, format_with_ending, imported
from bandstand.formats.options import ReaderOptions, Search
from bandstand.geometry.pose import IDENTITY
from bandstand.loading.overlays import overlays_of
from bandstand.loading.sources import Loadable, description_of
from bandstand.scene.files import named_files
from bandstand.scene.layout import Layout
from bandstand.scene.mjcf_edits import report_mjcf_losses
from bandstand.scene.model import ModelDescription
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import World
from bandstand.support.errors import Finding, Findings, InputError, suggest, that_matter
from bandstand.support.file_guard import check_outputs, guarding_files, note_inputs
from bandstand.support.finding_lines import folded, log_findings
from bandstand.support.phrases import in_words


@dataclass(frozen=True, slots=True)
class Conversion:
    """The files that `convert` wrote, and what they could not hold."""

    files: tuple[Path, ...]
    """The document, and then the meshes and images that it names."""
    findings: tuple[Finding, ...]
    """What the source asks for and the output does not hold."""


@guarding_files()
def convert(
    source: Loadable,
    out: str | Path,
    *,
    format: str | None = None,
    model: str | None = None,
    force: bool = False,
    strict: bool = False,
    resolution: float | None = None,
    wall_height: float | None = None,
    thinnest: float | None = None,
    search: Search = (),
    args: Mapping[str, object] | None = None,
    skip_missing: bool = False,
    download: bool = False,
    world: str | None = None,
    physics: str | None = None,
    any_path: bool | None = None,
) -> Conversion:
    """Write a world, a model or a robot as SDF, URDF or MJCF, with its meshes and textures in a folder beside it.

    Args:
        source: Whatever `load` takes, or a plan to make a world of: a ROS map's YAML file, or an image.
        out: The file to write. Its extension is .sdf or .world, .urdf, or .xml or .mjcf.
        format: "sdf", "urdf" or "mjcf". By default, what the extension of `out` says.
        model: Write only the model of this name, at the origin.
        force: Replace files that exist.
        strict: Write nothing if there is any finding.
        resolution: For the image of a plan, its scale in metres a pixel.
        wall_height: For a plan, the height of its walls in metres. By default, 2.5.
        thinnest: For a plan, the width in metres below which a line is left out.
        search, args, skip_missing, download, world, physics, any_path: As for `load`.

    Returns:
        The files that were written, and the findings of both reading and writing.

    Raises:
        InputError: If the source cannot be read, or an output is one of its files or exists with other contents.
            Nothing is then written.
    """
    path, findings = _output_path(out), Findings()
    target = format_to_write(path, format)
    reader_options = ReaderOptions.from_keywords(
        search=search,
        args=args,
        skip_missing=skip_missing,
        download=download,
        world=world,
        physics=physics,
        any_path=any_path,
    )
    plan = _world_of_plan(source, resolution=resolution, height=wall_height, thinnest=thinnest)
    description = plan or description_of(source, findings, reader_options)
    if overlays := overlays_of(description):
        from bandstand.tools.overlaid import overlaid

        description, left = overlaid(description)
        if left:
            message = f"the file cannot hold what this overlay changes in {in_words(left)}. Only bandstand reads that."
            findings.approximated(overlays[-1].source, message)
    layout = laid_out(description)
    if model is not None:
        description = _model_alone(model, layout, findings)
    note_inputs(named_files(description))
    check_outputs(path)
    bundle = Bundle(path)
    if target.title != "MJCF":
        models = description.models if isinstance(description, World) else (description,)
        report_mjcf_losses(models, f"in {target.title}", findings)
    text = imported(target.writer)(description, bundle, findings)
    if strict and (refused := that_matter(findings)):
        raise InputError(
            "\n  ".join(("nothing was written, since strict allows no finding:", *map(str, folded(refused))))
        )
    log_findings(findings, whole=True)
    return Conversion(bundle.save(text, force=force), tuple(findings))


def _world_of_plan(source: Loadable, **options: Any) -> World | None:
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, str | os.PathLike) and (kind := format_with_ending(source)) and kind.plan_reader:
        from bandstand.formats.building.models import world

        return world("building", imported(kind.plan_reader)(source, **options))
    if options:
        raise InputError("--resolution, --wall-height and --thinnest are for a ROS map or an image. Leave them out.")
    return None


def _output_path(output: object) -> Path:
    if not isinstance(output, str | os.PathLike) or not Path(output).name or "\0" in str(output):
        raise InputError(f"the output must be the name of a file, such as robot.sdf, not {output!r}.")
    return Path(output)


def _model_alone(name: str, layout: Layout, findings: Findings) -> ModelDescription:
    """Return one model of a world, at the origin. Its joints to the rest are left out, each with a finding."""
    if name not in layout.models:
        raise InputError(f"there is no model {name!r}. {suggest(name, layout.models)}")
    placed = layout.models[name]
    for index, joint in enumerate(layout.joints):
        if index not in placed.joints and (joint.parent in placed.links or joint.child in placed.links):
            findings.ignored(joint.joint.source, f"joint {joint.name!r} is outside model {name!r}, so it is left out.")
    static = all(layout.links[index].static for index in placed.links)
    return replace(placed.model, pose=IDENTITY, static=placed.model.static or static)
