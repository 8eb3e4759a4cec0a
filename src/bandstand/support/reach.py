"""Decides which files a model may name: those of its own project, and those on the search path.

A model may be a stranger's, and what it names ends up in converted models, recordings and pictures. A path is judged by
where it leads once its links are followed. docs/files.md gives the rules.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

PICTURES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".gif", ".dds", ".webp", ".ktx", ".ktx2")
TERRAINS = (".pgm", ".pbm", ".ppm", ".dem", ".hgt", ".asc")
MESHES = (".stl", ".stla", ".stlb", ".dae", ".obj", ".gltf", ".glb", ".fbx", ".ply", ".3ds", ".wrl", ".msh", ".bvh")
_MODEL_FILES = (*MESHES, *TERRAINS, ".mtl", ".material", ".sdf", ".world", ".urdf", ".xacro", ".gazebo", ".mjcf")
"""The endings of files that exist to be part of a model. A picture or a YAML file may be anything."""
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")

_MANIFESTS = ("package.xml", "model.config", "manifest.xml")
_FOR_MODELS = re.compile(
    r"(.*[-_ ])?(mesh(es)?|media|(model|material|texture|asset|world|urdf|xacro|sdf|mjcf|stl|dae|obj|visual|collision"
    r"|description|heightmap|skin|part)s?|geometry)",
    re.IGNORECASE,
)
"""The names of folders that hold the parts of models, such as ``meshes`` or ``arm_description``."""
_LEVELS = 3
"""How many folders above a model are looked in for those."""
_PERSONAL = ("downloads", "desktop", "documents", "pictures")


@dataclass(frozen=True, slots=True)
class Reach:
    """The files that one description, mesh or script may name."""

    homes: tuple[Path, ...] = ()
    """The folders of the files that do the naming. Each brings in the project that it is part of."""
    search: tuple[Path, ...] = ()
    """Folders that the user has named, all of whose files are allowed."""
    around: tuple[Path, ...] = ()
    """Folders of which only the subfolders for models are allowed, such as that of the world that a robot joins."""
    anywhere: bool = False
    """Whether the text is the user's own, which may name any file."""

    def allows(self, path: Path, named_in: Path | None = None) -> bool:
        """Tell whether `path` may be read. A file may also name its namesake beside it, as duck.obj does duck.png."""
        if self.anywhere:
            return True
        if "\0" in str(path):
            return False
        real = _real(path)
        return (
            any(_in_project(real, _real(home)) for home in self.homes)
            or any(real.is_relative_to(_real(folder)) for folder in self.search)
            or any(_in_folder_for_models(real, _real(folder), None) for folder in self.around)
            or (named_in is not None and _is_namesake(real, named_in))
            or any(_is_installed(folder) and _openly_in(real, folder) for folder in packages_around(real))
            or self._linked(Path(os.path.abspath(path)), real)  # noqa: PTH100 - keeps the links
        )

    def _linked(self, path: Path, real: Path) -> bool:
        """Whether a link is one that a user or a build has made, to a package that is kept elsewhere."""
        if path == real or _real(path) != real:
            return False
        for folder in packages_around(path):
            listed = folder.parent in self.search
            own = any(_real(home).is_relative_to(_real(folder)) for home in self.homes)
            if (listed or own or _is_installed(folder)) and in_package(path, folder):
                return True
        return False


NEARBY = Reach()
"""Adds nothing to the project that a mesh or a script is in."""


def in_package(path: Path, folder: Path) -> bool:
    """Tell whether a path leads into the package or model `folder`, or into what that is an installed copy of.

    ``colcon build --symlink-install`` fills ``share/NAME`` with links into the package's source and build folders.
    """
    real = _real(path)
    if _openly_in(real, _real(folder)):
        return True
    if not _is_installed(folder):
        return False
    builds = (each for each in real.parents if each.name == folder.name and each.parent.name == "build")
    sources = (each for each in packages_around(real) if _package_name(each) == _package_name(folder))
    return any(_openly_in(real, each) for each in (*builds, *sources))


def packages_around(path: Path) -> Iterator[Path]:
    """Yield the ROS packages and model folders that a path is or lies in, innermost first."""
    for folder in _upwards(path if os.path.isdir(path) else path.parent):  # noqa: PTH112 - never raises
        if any(os.path.isfile(folder / name) for name in _MANIFESTS):  # noqa: PTH113
            yield folder


def is_crowded(folder: Path) -> bool:
    """Whether a folder holds unrelated things, as the root, a home or the temporary folder does."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - unlike Path.home(), this cannot fail
    return folder == folder.parent or folder in (home, home.parent, Path(tempfile.gettempdir()), Path("/tmp"))


def is_part_of_model(path: Path) -> bool:
    """Tell whether a file is a mesh, a terrain or a picture, and so fit to be copied into an output."""
    real = _real(path)
    if (path if _store_owner(real) else real).suffix.lower() in (*MESHES, *TERRAINS, *PICTURES):
        return True
    try:
        with path.open("rb") as file:
            return file.read(4).startswith(_SIGNATURES)
    except OSError:
        return False


def out_of_reach(path: Path) -> str:
    """Return the sentences that say why a file that exists is not read, and how to allow it."""
    real = _real(path)
    folder = real if os.path.isdir(real) else real.parent  # noqa: PTH112
    return (
        f"{real} is outside the model's own package and the search path. "
        f"If you trust the model with that folder, add --search {folder}, or pass it in search=."
    )


def _in_project(real: Path, home: Path) -> bool:
    """Whether a file belongs with one in the folder `home`."""
    if _is_shared(home):
        beside = real.parent == home and real.suffix.lower() in _MODEL_FILES
        return beside or _in_folder_for_models(real, home, None)
    if _openly_in(real, home) or ((owner := _store_owner(real)) and home.is_relative_to(owner)):
        return True
    packages = list(packages_around(home))
    repository = (each for each in _upwards(home) if os.path.exists(each / ".git"))  # noqa: PTH110
    top = next((each for each in packages if _package_name(each)), packages[0] if packages else home)
    if _openly_in(real, top) or (_package_name(top) is None and _openly_in(real, next(repository, home))):
        return True
    # Models that are kept side by side share their textures.
    if packages and any(each.parent == packages[0].parent and _openly_in(real, each) for each in packages_around(real)):
        return not _is_shared(packages[0].parent)
    above = list(_upwards(top))[1 : _LEVELS + 1]
    return any(_in_folder_for_models(real, folder, home) for folder in above or top.parents[:1])


def _store_owner(real: Path) -> Path | None:
    """Return the folder whose files are links to this one, if git-annex or Hugging Face's cache keeps it for them."""
    if real.parent.name == "blobs" and real.parent.parent.name.startswith(("models--", "datasets--", "spaces--")):
        return real.parent.parent
    stores = (each for each in real.parents if each.parts[-3:] == (".git", "annex", "objects"))
    return next((each.parents[2] for each in stores if not _is_shared(each.parents[2])), None)


def _in_folder_for_models(real: Path, folder: Path, home: Path | None) -> bool:
    """Whether a file is in a subfolder such as ``meshes``. One that `home` is in may hold anything else besides."""
    if real == folder or not _openly_in(real, folder):
        return False
    subfolder, ending = folder / real.relative_to(folder).parts[0], real.suffix.lower()
    if subfolder.name == "config" and not _is_shared(folder):
        return ending in (".yaml", ".yml") and (home is None or home.parent == folder)
    if subfolder == real or not _FOR_MODELS.fullmatch(subfolder.name):
        return False
    if home and home.is_relative_to(subfolder):
        return ending in _MODEL_FILES
    return ending in (*_MODEL_FILES, *PICTURES, ".xml", ".bin", ".config") or os.path.isdir(real)  # noqa: PTH112


def _is_namesake(real: Path, named_in: Path) -> bool:
    return real.parent == _real(named_in.parent) and real.stem == named_in.stem and is_part_of_model(real)


def _openly_in(real: Path, folder: Path) -> bool:
    """Whether a file is below a folder, and not hidden there as ``.env`` and ``.git`` are."""
    depth = len(folder.parts)
    return real.parts[:depth] == folder.parts and not any(part.startswith(".") for part in real.parts[depth:])


def _upwards(folder: Path) -> Iterator[Path]:
    """Yield a folder and those above it, short of the first that is no part of any one project."""
    for each in (folder, *folder.parents):
        if _is_shared(each):
            return
        yield each


def _is_shared(folder: Path) -> bool:
    """Whether things from anywhere land in a folder, as they do in ``Downloads``."""
    parts = folder.parts
    if len(parts) < 2 or parts[-1].lower() in _PERSONAL or parts[-2] == "Users" or parts[1:-1] == ("home",):
        return True
    return folder in _personal_folders(os.path.expanduser("~"), tempfile.gettempdir())  # noqa: PTH111


@cache
def _personal_folders(home: str, temporary: str) -> frozenset[Path]:
    """Return where the home and temporary folders really are, and what the user's language calls ``Downloads``."""
    names = (platformdirs.user_downloads_dir(), platformdirs.user_desktop_dir(), platformdirs.user_documents_dir())
    folders = [Path(each) for each in (home, Path(home).parent, temporary, *names, "/tmp", "/var/tmp")]
    return frozenset((*folders, *map(_real, folders)))


def _is_installed(folder: Path) -> bool:
    """Whether a folder is where ROS installs a package, to which ``$(find NAME)`` leads."""
    return folder.parent.name == "share" and os.path.isfile(folder / "package.xml")  # noqa: PTH113


def _package_name(folder: Path) -> str | None:
    """Return the name in a folder's package.xml, or None if it has no such file."""
    if not os.path.isfile(manifest := folder / "package.xml"):  # noqa: PTH113
        return None
    try:
        with manifest.open("rb") as file:
            found = re.search(rb"<name>\s*([^<\s]+)", file.read(65536))
    except OSError:
        found = None
    return found[1].decode(errors="replace") if found else folder.name


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
