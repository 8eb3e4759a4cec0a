"""Gathers what it takes to repeat a run: versions, settings, and the hashes of the files that it read."""

import os
import platform
from contextlib import suppress
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from bandstand.core.simulation import Simulation
from bandstand.scene.files import files_behind, named_files
from bandstand.support.storage import file_digest

_PACKAGES = ("mujoco-core", "dartpy", "numpy", "numba")


def about(sim: Simulation) -> dict[str, str]:
    """Return the versions, platform, engine, world, seed, step and present time of a simulation, as text."""
    facts = {
        "bandstand": import_module("bandstand").__version__,  # the package imports every layer
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "engine": type(sim.runtime.engine).__name__.removesuffix("Engine").lower(),
        "world": sim.runtime.layout.world.name,
        "seed": str(sim.seed),
        "step": repr(sim.step_size),
        "start": repr(sim.time),
    }
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            facts[package] = version(package)
    return facts


class InputFiles:
    """Finds the files behind a simulation: descriptions, meshes, textures, controllers' YAML and plugins."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._walked: dict[int, object] = {}

    def new(self, sim: Simulation) -> dict[str, str]:
        """Return the SHA-256 of each that has not been returned before, by its path from the working folder."""
        world, hashes = sim.runtime.layout.world, {}
        fresh = [each for each in world.models if id(each) not in self._walked]
        self._walked = {id(each): each for each in world.models}
        for name in named_files((world.source, world.plugins, *fresh, *sim.runtime.members)):
            if name not in self._seen and (digest := file_digest(Path(name))):
                hashes[_short(name)] = digest
            self._seen.add(name)
        return hashes


def described_files(sim: Simulation) -> list[Path]:
    """Return what a simulation's description names, and what its meshes name."""
    world = sim.runtime.layout.world
    return files_behind((world.source, world.plugins, *world.models, *sim.runtime.members))


def _short(name: str) -> str:
    with suppress(ValueError):  # on another drive
        name = os.path.relpath(name)
    return Path(name).as_posix()
