"""The materials that ``<script>`` names: Gazebo's stock ones, and those in users' Ogre scripts."""

from collections.abc import Sequence
from pathlib import Path

from bandstand.formats.materials.ogre import MaterialLibrary
from bandstand.formats.materials.stock import stock_material, stock_names
from bandstand.geometry.material import Material
from bandstand.support.errors import Findings, Source, nearest
from bandstand.support.reach import NEARBY, Reach


def script_material(
    name: str, script_paths: Sequence[Path], source: Source, findings: Findings, reach: Reach = NEARBY
) -> Material | None:
    """Return the material called `name`, or None, with a finding unless the name is SDFormat's default.

    `script_paths` are the files and folders that the script's ``<uri>`` elements name, of scripts and of textures.
    `reach` is what the scripts may name besides their own projects.
    """
    name = name.strip()
    if name in ("", "__default__"):
        return None
    library = MaterialLibrary(script_paths, source, findings, reach)
    if material := library.material(name) or stock_material(name, source, findings):
        return material
    if close := nearest(name, [*library.names, *stock_names()]):
        remedy = f"Did you mean {close[0]!r}?"
    else:
        remedy = "Name its .material file, or the folder that holds it, in a <uri> of the <script>."
    findings.ignored(
        source, f"the material {name!r} is not defined in any script, so it is not used. {remedy}", impact="appearance"
    )
    return None
