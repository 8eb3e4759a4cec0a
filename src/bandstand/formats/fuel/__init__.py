"""Models and worlds from a Fuel server: found in Gazebo's caches or ours, and downloaded only when asked."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from bandstand.formats.fuel.address import MAIN_HOSTS, Resource, parse_url
from bandstand.support.errors import InputError, Source
from bandstand.support.storage import cache_folder


def is_fuel_url(url: str) -> bool:
    """Whether a URL has the form of a model, a world or one of their files on a Fuel server."""
    return parse_url(url) is not None


def fetch(url: str, *, download: bool, source: Source) -> Path | None:
    """Return the folder of a model or world, or the file in it that a Fuel URL names.

    None means that this is no Fuel URL, or that no cache has it and `download` is off. A failed download is an error.
    """
    resource = parse_url(url)
    if resource is None:
        return None
    folders = _cached(resource)
    for folder in folders:
        with suppress(OSError):
            if (path := folder.joinpath(*resource.file)).exists():
                return path
    if not download:
        return None
    from bandstand.formats.fuel.download import download_archive

    if not any(map(is_downloaded, folders)):
        folders = [download_archive(resource.archive_url, resource.version, _home(resource), source)]
    if not (path := folders[0].joinpath(*resource.file)).exists():
        raise InputError(f"{resource.name!r} on Fuel has no file {'/'.join(resource.file)!r}. Check {url}.", source)
    return path


def is_downloaded(path: Path | str) -> bool:
    """Whether a path lies in our download cache, and so came from a stranger."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(cache_folder("fuel")))


def cache_folders() -> list[Path]:
    """Return the folders that may hold downloads: bandstand's own, and then Gazebo's."""
    return [cache_folder("fuel"), *_gazebo_caches()]


def _home(resource: Resource) -> Path:
    """Return the folder in our cache that holds a folder for each version."""
    host = MAIN_HOSTS[0] if resource.host in MAIN_HOSTS else resource.host.replace(":", "_")
    return cache_folder("fuel", "v1", host, resource.owner.lower(), resource.kind, resource.name.lower())


def _gazebo_caches() -> list[Path]:
    named = [Path(path) for name in ("GZ_FUEL_CACHE_PATH", "IGN_FUEL_CACHE_PATH") if (path := os.environ.get(name))]
    with suppress(RuntimeError):  # no home folder
        named += [Path.home() / ".gz" / "fuel", Path.home() / ".ignition" / "fuel"]
    return named


def _cached(resource: Resource) -> list[Path]:
    """Return the cached copies that will do, latest first. Gazebo's releases spell their folders in different ways."""
    hosts = MAIN_HOSTS if resource.host in MAIN_HOSTS else (resource.host, resource.host.replace(":", ""))
    homes = [_home(resource)]
    for cache in _gazebo_caches():
        for host in hosts:
            for owner in _named(cache / host, resource.owner):
                homes += _named(owner / resource.kind, resource.name)
    copies = [
        folder
        for home in homes
        for folder in _entries(home)
        if folder.name.isdecimal() and resource.version in ("tip", folder.name) and _entries(folder)
    ]
    return sorted(copies, key=lambda folder: -int(folder.name))


def _named(folder: Path, name: str) -> list[Path]:
    return [entry for entry in _entries(folder) if unquote(entry.name).lower() == name.lower()]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []
