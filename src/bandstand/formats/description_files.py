"""Finds the description in a model's folder, and parses a file into elements with any xacro expanded."""

import re
from pathlib import Path

from bandstand.formats import markup
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.file_formats import folder_endings, readable_formats
from bandstand.formats.fuel import is_downloaded
from bandstand.formats.packages import is_file, is_folder, listing
from bandstand.support.errors import InputError, Source

_MANIFESTS = ("model.config", "manifest.xml")
_XACRO = re.compile(r"xmlns:xacro\b|<xacro:")
_EXPRESSION = re.compile(r"\$\{|\$\((arg|env|optenv|eval)\s")


def description_file(path: Path, source: Source, reading: Reading) -> Path:
    """Return `path`, or if it is a model's folder or manifest, the file of the newest SDF version that it lists."""
    file = _chosen_file(path, source)
    folder = path if is_folder(path) else path.parent
    if file != path and not reading.allows(file, Source(str(folder / _MANIFESTS[0]))):
        raise InputError(f"cannot use the model in {folder}. {reading.why_refused(file)}", source)
    return file


def _chosen_file(path: Path, source: Source) -> Path:
    if is_folder(path):
        manifest = next((path / name for name in _MANIFESTS if is_file(path / name)), None)
    elif path.name in _MANIFESTS:
        manifest, path = path, path.parent
    else:
        return path
    listed = _listed(manifest, source) if manifest else []
    for name in (*listed, "model.sdf", "model.urdf"):
        if is_file(path / name):
            return path / name
    files = [entry.name for entry in listing(path) if entry.name.lower().endswith(folder_endings())]
    same = [name for name in files if name.lower() in {other.lower() for other in (*listed, "model.sdf")}]
    if same or (len(files) == 1 and not listed):
        return path / (same or files)[0]
    if listed:
        raise InputError(f"{manifest} names {listed[0]!r}, which is not in its folder. Correct the name.", source)
    choice = f"Name one of its files: {', '.join(files[:8])}." if files else f"Name an {readable_formats()} file."
    raise InputError(f"{path} is a folder, and no model.config in it names a model. {choice}", source)


def parse_document(text: str, name: str, reading: Reading) -> Element:
    """Return the root element of the text of the file `name`, expanded if it is written as xacro."""
    root = markup.parse(text, name)
    written_as_xacro = _XACRO.search(text) or ((root.tag == "robot" or ".xacro" in name) and _EXPRESSION.search(text))
    # Gazebo expands nothing that it fetches. A stranger's file could put the environment's secrets into a URL.
    if not written_as_xacro or is_downloaded(name):
        return root
    from bandstand.formats.xacro.expansion import expand

    return expand(root, reading)


def version_of(text: str) -> tuple[int, int] | None:
    """Return the major and minor numbers of a version such as ``1.9``, or None if the text is not one."""
    found = re.match(r"\s*(\d{1,3})\.(\d{1,3})", text)
    return (int(found[1]), int(found[2])) if found else None


def _listed(manifest: Path, source: Source) -> list[str]:
    """Return the files that a manifest names, newest first. Free text about the model is often broken XML."""
    text = markup.read_text(manifest, str(manifest), source)
    try:
        entries = markup.parse(text, str(manifest)).all("sdf", "urdf")
        versions = [(entry.attribute("version"), entry.text) for entry in entries]
    except InputError:
        versions = re.findall(r"""<sdf\s+version\s*=\s*["']([\d.]+)["']\s*>([^<]+)<""", text)
    versions.sort(key=lambda entry: version_of(entry[0]) or (0, 0), reverse=True)
    return [name.strip() for _, name in versions if name.strip()]
