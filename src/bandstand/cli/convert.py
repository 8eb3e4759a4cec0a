"""``bandstand convert``: writes a file in another format, and prints what was lost."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from bandstand.cli import output
from bandstand.cli.options import OUT, Flag, Json, ReadingOptions
from bandstand.formats.file_formats import FORMATS, written_endings
from bandstand.support.phrases import counted, in_words

_OUT_HELP = f"The file to write. Its extension gives the format: {written_endings()}."
_FORMAT_HELP = f"The format, whatever the extension: {in_words([each.name for each in FORMATS if each.writer], 'or')}."


def convert(
    file: str,
    /,
    out: Annotated[str, OUT, Parameter(help=_OUT_HELP)],
    *,
    format: Annotated[str | None, Parameter(help=_FORMAT_HELP)] = None,
    model: str | None = None,
    force: Flag = False,
    strict: Flag = False,
    resolution: float | None = None,
    wall_height: float | None = None,
    thinnest: float | None = None,
    json: Json = False,
    reading: ReadingOptions | None = None,
) -> None:
    """Write a world or a robot as SDF, URDF or MJCF, with its meshes, and say what that format cannot hold.

    Args:
        file: A world, a model or a robot. Or a plan to make a world of: a ROS map's YAML file, or an image.
        model: Write only the model of this name.
        force: Replace files that exist.
        strict: Write nothing if there is any finding.
        resolution: Metres a pixel, for the image of a floor plan.
        wall_height: Of a plan's walls, in metres. By default, 2.5.
        thinnest: Leave out a plan's lines that are thinner than this, in metres, such as lettering.
    """
    from bandstand.tools.convert import convert as convert_file

    keywords = (reading or ReadingOptions()).keywords()
    keywords |= {"resolution": resolution, "wall_height": wall_height, "thinnest": thinnest}
    done = convert_file(file, out, format=format, model=model, force=force, strict=strict, **keywords)
    if json:
        output.print_result({"files": list(map(str, done.files)), "findings": list(map(asdict, done.findings))})
        return
    document, *assets = done.files
    beside = f", and {counted(len(assets), 'file')} in {assets[0].parent}" if assets else ""
    output.results.print(f"Wrote {document}{beside}")
