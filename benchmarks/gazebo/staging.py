"""Writes the world file that a Gazebo is given for a parity case.

bandstand reads a case's files as they are. Gazebo needs xacro expanded, packages resolved and robots included, and runs
here without visuals, Fuel's models or the systems that render. None of this goes through bandstand's own readers.
"""

import re
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from .cases import Case, Roots, locate
from .loose_xml import child_of, parse_loosely, write_tree

NOT_PHYSICS = re.compile(
    "sensors-system|scene-broadcaster|user-commands|log-system|recorder|exporter|lens-flare|free-space|particle"
    "|python-system|ros2?_control|gazebo_ros"
)


def stage(case: Case, roots: Roots, folder: Path) -> Path:
    """Write a case's world and models into an empty folder, and return the world's file."""
    search = [locate(path, roots) for path in case.search]
    tree = _parse(case.edited(locate(case.world, roots).read_text(errors="replace"), "gazebo"))
    world = tree.find("world")
    if case.peer == "gz":
        child_of(child_of(world, "physics", name="default", type="ode"), "real_time_factor").text = "0"  # unpaced
    for robot in case.spawn:
        model = _parse(case.edited(_expanded(locate(robot["file"], roots), robot.get("args", {}), search), "gazebo"))
        if case.peer == "gz":
            _copy_included(model, search, folder)
        name, file = robot["name"], "model.urdf" if model.tag == "robot" else "model.sdf"
        (folder / name).mkdir()
        write_tree(model, folder / name / file)
        config = f'<model><name>{name}</name><sdf version="1.6">{file}</sdf></model>'
        (folder / name / "model.config").write_text(config)
        include = ET.SubElement(world, "include")
        for tag, value in ("uri", folder / name), ("name", name), ("pose", " ".join(map(str, robot["pose"]))):
            ET.SubElement(include, tag).text = str(value)
    write_tree(tree, folder / "world.sdf")
    return folder / "world.sdf"


def _expanded(file: Path, args: dict[str, str], search: Sequence[Path]) -> str:
    text = file.read_text()
    if "xacro" in text:
        import xacro.substitution_args

        def find(name: str) -> str:
            return _package(name, search)

        # xacro has no public way to find packages without ROS.
        with (
            mock.patch("xacro.substitution_args._eval_find", find),
            mock.patch.dict("xacro.substitution_args._eval_dict", find=find),
        ):
            text = xacro.process_file(str(file), mappings=dict(args)).toxml()
    return re.sub(r"package://([\w-]+)", lambda match: f"file://{_package(match[1], search)}", text)


def _package(name: str, search: Sequence[Path]) -> str:
    """Find a ROS package by its manifest or its folder's name. One that only visuals use may be absent."""
    for folder in search:
        for manifest in folder.rglob("package.xml"):
            if re.search(rf"<name>\s*{name}\s*</name>", manifest.read_text()):
                return str(manifest.parent)
        for candidate in [folder, *folder.glob(name), *folder.glob(f"*/{name}")]:
            if candidate.name == name:
                return str(candidate)
    return f"/missing/{name}"


def _copy_included(tree: ET.Element, search: Sequence[Path], folder: Path) -> None:
    """Copy included models without their visuals, since gz-sim refuses one whose visual meshes are missing."""
    for uri in tree.iterfind(".//include/uri"):
        name = uri.text.strip().removeprefix("model://")
        source = next((each / name for each in search if (each / name / "model.sdf").exists()), None)
        if source and not (folder / name).exists():
            (folder / name).mkdir()
            for file in source.iterdir():
                if file.name != "model.sdf":
                    (folder / name / file.name).symlink_to(file)
            included = _parse((source / "model.sdf").read_text())
            write_tree(included, folder / name / "model.sdf")
            _copy_included(included, search, folder)


def _parse(text: str) -> ET.Element:
    """Read XML, and keep only what bears on physics."""
    tree = parse_loosely(text)
    for parent in list(tree.iter()):
        parent[:] = [child for child in parent if not _is_left_out(child, parent)]
    return tree


def _is_left_out(element: ET.Element, parent: ET.Element) -> bool:
    if element.tag == "include":
        return element.findtext("uri", "").strip().startswith("http")
    if element.tag == "plugin":
        return bool(NOT_PHYSICS.search(element.get("filename", "")))
    glows = any(light.get("name") == element.get("name") for light in parent.iterfind("light"))
    return (parent.tag, element.tag) == ("link", "visual") and not glows
