"""Finds worlds and models where Gazebo would: on its paths, in packages' exports, and among its stock worlds."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bandstand.bridges.relay.awaited_files import await_file
from bandstand.bridges.relay.control_socket import to_terminal
from bandstand.bridges.ros1.installation import package_path
from bandstand.bridges.ros2.installation import ament_prefixes
from bandstand.formats.packages import is_file, listing, read_package, survey
from bandstand.formats.search import GAZEBO_PATHS
from bandstand.scene.dialect import Gazebo
from bandstand.support.errors import InputError, suggest
from bandstand.support.phrases import first_few

STOCK = Path(__file__).with_name("worlds")

_STOCK_FOLDER = re.compile(r"\.|(.*/gazebo-\d+/)?worlds")
_DEFAULT_WORLDS = {"gz-sim": "default.sdf", "Classic": "empty.world"}
_INSTALLED = {
    "gz-sim": (
        "share/gz/gz-sim*/worlds",
        "opt/gz_sim_vendor/share/gz/gz-sim*/worlds",
        "share/ignition/*gazebo*/worlds",
    ),
    "Classic": ("share/gazebo-*", "share/gazebo-*/worlds"),
}
"""Where a real Gazebo keeps its example worlds, beneath its prefix."""


def add_exported_paths() -> None:
    """Put the folders that any installed package exports for Gazebo on the search path, as its launch files do."""
    shares = (
        prefix / "share" / entry.name
        for prefix in ament_prefixes()
        for entry in listing(prefix / "share/ament_index/resource_index/packages")
    )
    packages = [read_package(share) for share in shares if _mentions_gazebo(share / "package.xml")]
    packages += [package for folder in package_path() for package in survey(folder).packages]
    exported = dict.fromkeys(str(folder) for package in packages if package for folder in package.exports)
    os.environ["GAZEBO_RESOURCE_PATH"] = os.pathsep.join((*exported, os.environ.get("GAZEBO_RESOURCE_PATH", "")))


def find_world(name: str, gazebo: Gazebo) -> str:
    """Return what `bandstand.load` takes for the world that a command line names, or for the default one."""
    name = name or _DEFAULT_WORLDS[gazebo]
    # Classic's own are named as worlds/empty.world, and launch files name them in the system's folder too.
    stock = STOCK / Path(name).name if _STOCK_FOLDER.fullmatch(str(Path(name).parent)) else None
    if not stock:
        await_file(name, to_terminal)
    if found := find_resource(name, Path()):
        return found
    prefixes = (*ament_prefixes(), Path("/usr/local"), Path("/usr"))
    examples = (
        folder / name for prefix in prefixes for pattern in _INSTALLED[gazebo] for folder in prefix.glob(pattern)
    )
    if path := next(filter(is_file, examples), stock if stock and is_file(stock) else None):
        return str(path)
    folders = [Path.cwd(), *_search_path()]
    known = [entry.name for folder in (Path(name).parent, *folders, STOCK) for entry in listing(folder, 2000)]
    others = suggest(Path(name).name, [each for each in known if each.endswith((".sdf", ".world"))])
    looked = "" if Path(name).is_absolute() else f" Looked in {first_few(folders, 8)}."
    raise InputError(f"cannot find the world {name}.{looked} {others}")


def find_resource(name: str, folder: Path) -> str | None:
    """Return a file or a model's folder, from a working `folder` or on Gazebo's paths. Text and URIs are kept."""
    if name.lstrip("\ufeff \t\r\n").startswith("<") or "://" in name:
        return name
    candidates = (base / os.path.expanduser(name) for base in (folder, *_search_path()))  # noqa: PTH111
    return next((str(path) for path in candidates if os.path.exists(path)), None)  # noqa: PTH110


def _search_path() -> Iterator[Path]:
    return (Path(each) for name in GAZEBO_PATHS for each in os.environ.get(name, "").split(os.pathsep) if each)


def _mentions_gazebo(manifest: Path) -> bool:
    """An installation has hundreds of packages, of which few are worth parsing."""
    try:
        return b"gazebo_m" in manifest.read_bytes()
    except OSError:
        return False
