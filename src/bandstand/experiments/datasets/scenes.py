"""Randomises a simulation scene by scene, and renders each with its annotations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.core.animator import animators
from bandstand.core.randomness import generator
from bandstand.core.simulation import Simulation
from bandstand.experiments.datasets.categories import Named, categories_of, renamed
from bandstand.experiments.datasets.coco import annotation
from bandstand.experiments.datasets.variations import ready_made
from bandstand.experiments.datasets.viewpoints import FIELD_OF_VIEW, ViewpointFinder
from bandstand.experiments.randomisation import Randomisation
from bandstand.geometry.pose import Pose
from bandstand.loading.parameters import Parameters
from bandstand.physics.soft_bodies import soft_bodies
from bandstand.plugins.environment.actor_script import Script
from bandstand.render.photo.settings import Photo
from bandstand.render.pinhole import Pinhole
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.shapes import Heightmap, Plane
from bandstand.sensors.cameras.imager import as_rgb
from bandstand.sensors.cameras.shared_renderer import SharedRenderer
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.sensors.ray_casting import ray_caster
from bandstand.support.errors import Findings, InputError, SimulationError, suggest
from bandstand.tools.picture.views import camera_named, lit_renderer, taker


@dataclass(frozen=True, slots=True, kw_only=True)
class DatasetOptions:
    """What `write_dataset` was asked for, once that is checked."""

    randomisation: Randomisation | None
    vary: tuple[str, ...]
    objects: Sequence[str]
    categories: Named
    camera: str | None
    size: tuple[int, int] | None
    region: tuple[float, ...] | None
    indoors: bool | None
    photo: Photo | None
    environments: tuple[Path, ...]
    """Those from which each photograph draws one."""
    settle: float
    seed: int


@dataclass(frozen=True, slots=True)
class DatasetSample:
    """One scene: RGB, depth in metres, each pixel's object number, and its COCO records."""

    color: NDArray[np.uint8]
    depth: NDArray[np.float32]
    instances: NDArray[np.uint16]
    image: dict[str, Any]
    annotations: list[dict[str, Any]]


class SceneGenerator:
    """Makes the scenes of a data set from one simulation. Each follows from the seed and its index alone."""

    def __init__(self, sim: Simulation, options: DatasetOptions) -> None:
        self.sim, self._options = sim, options
        visible = _visible(sim)
        found = categories_of(sim.runtime.layout, list(visible))
        chosen, named = _objects(visible, options.objects), renamed(found, options.categories)
        self.objects = [name for name in visible if name in chosen or name in named]
        if not self.objects:
            problem = "the world has nothing to see but its ground. Add a model with a visual."
            raise InputError(problem, sim.runtime.layout.world.source)
        self._category = categories_of(sim.runtime.layout, self.objects) | named
        self.categories = list(dict.fromkeys([*dict(options.categories), *sorted(self._category.values())]))
        """Those that the user named come first, in that order."""
        if options.camera is not None:
            free = {"size": options.size, "region": options.region, "indoors": options.indoors}
            if extra := [name for name, value in free.items() if value is not None]:
                raise InputError(f"a camera has its own size and place. Leave out {' and '.join(extra)}.")
            camera_named(sim, options.camera)
        self._pinhole = Pinhole.from_fov(*(options.size or (640, 480)), FIELD_OF_VIEW)
        self._randomisations = [each for each in (ready_made(sim, options.vary), options.randomisation) if each]
        for randomisation in self._randomisations:
            randomisation.check(sim)
        self._shared().renderer.prepare_color()  # so that broken meshes and textures are findings by now

    def check_bounds(self) -> None:
        """Refuse a region, or a demand for walls, that leaves the camera no place in the world as it is described."""
        if self._options.region or self._options.indoors:
            shared = self._shared()
            try:
                self._viewpoint(shared, self._owners(shared), 0)
            except SimulationError as error:
                raise InputError(f"{error} Widen its bounds.") from None

    def close(self) -> None:
        """Close the simulation."""
        self.sim.close()

    def scene(self, index: int) -> DatasetSample:
        """Reset, randomise, let things settle, and render the scene of an index."""
        sim, options = self.sim, self._options
        random = generator(options.seed, "dataset", index)
        sim.reset(seed=int(random.integers(2**63)))
        drawn = [each.draw(sim, sim.seed) for each in self._randomisations]
        Parameters(sim).set({name: value for values in drawn for name, value in values.items()})
        if "poses" in options.vary:
            for name, script in animators(sim.plugins.values()).items():
                if isinstance(script, Script) and script.settings.auto_start:
                    script.play(generator(sim.seed, f"script\0{name}").uniform(0, script.duration))
        sim.run(options.settle)
        photo = options.photo
        if photo and options.environments:
            photo = replace(photo, environment=options.environments[random.integers(len(options.environments))])
        shared = self._shared()
        owners, drawer, lens = self._owners(shared), taker(shared, photo, sim.seed), {}
        if options.camera is None:
            pinhole, pose = self._pinhole, self._viewpoint(shared, owners, index)
            color, depth, visuals = drawer.render(pose, pinhole, color=True, depth=True, visuals=True)
        else:
            imager = camera_named(sim, options.camera).imagers[0]
            pinhole, pose = imager.lens.pinhole, imager.pose
            if photo:
                taken: Any = imager.render(drawer, pose, color=True, depth=True, visuals=True)
                color, depth, visuals = as_rgb(imager.spoiled(taken.color)), taken.depth, taken.visuals
            else:
                color, depth, visuals = imager.color(), imager.layer("depth"), imager.layer("visuals")
            lens = {"distortion_model": imager.lens.model, "distortion": imager.lens.coefficients.tolist()}
        instances, world_from_optical = owners.take(visuals), pose @ OPTICAL
        matrix = [[pinhole.fx, pinhole.skew, pinhole.cx], [0, pinhole.fy, pinhole.cy], [0, 0, 1]]
        image = {
            "width": pinhole.width,
            "height": pinhole.height,
            "camera": {"matrix": matrix, **lens, "world_from_camera": _plain(world_from_optical)},
        }
        seen = np.flatnonzero(np.bincount(instances.ravel())[1:]).tolist()
        annotations = [
            {
                "category_id": self.categories.index(self._category[name := self.objects[number]]) + 1,
                **annotation(instances == number + 1),
                "model": name,
                "instance": number + 1,
                "camera_from_model": _plain(world_from_optical.inverse() @ sim.model(name).pose),
            }
            for number in seen
        ]
        return DatasetSample(color, depth, instances, image, annotations)

    def _shared(self) -> SharedRenderer:
        return lit_renderer(self.sim, "visuals", self._options.photo, lamp=self._options.camera is None)

    def _owners(self, shared: SharedRenderer) -> NDArray[np.uint16]:
        """Return the number of each visual's object, or zero, and last a zero for no visual."""
        numbers = {name: number for number, name in enumerate(self.objects, 1)}
        return np.array([*(numbers.get(each.name.partition("::")[0], 0) for each in shared.visuals), 0], np.uint16)

    def _viewpoint(self, shared: SharedRenderer, owners: NDArray[np.uint16], index: int) -> Pose:
        options, models = self._options, self.sim.runtime.layout.models
        caster = ray_caster(self.sim, "visuals")
        finder = ViewpointFinder(shared.renderer, caster, self._pinhole, owners, options.region, options.indoors)
        links = [list(models[name].links) or [WORLD_INDEX] for name in self.objects]  # a soft body has none
        return finder.find(links, generator(options.seed, "viewpoint", index))


def _visible(sim: Simulation) -> dict[str, bool]:
    """Return the models that can be seen, and for each whether it is only ground."""
    layout = sim.runtime.layout
    soft = {name.partition("::")[0] for name in soft_bodies(layout, Findings())}
    shapes = {
        name: [visual.shape for index in layout.models[name].links for visual in layout.links[index].link.visuals]
        for name in sim.models
    }
    return {
        name: name not in soft and all(isinstance(each, Plane | Heightmap) for each in own)
        for name, own in shapes.items()
        if own or name in soft
    }


def _objects(visible: dict[str, bool], patterns: Sequence[str]) -> set[str]:
    """Return the models that some patterns match. With none, all but the ground."""
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in visible):
            raise InputError(f"no model with a visual matches {pattern!r}. {suggest(pattern, visible)}")
    if patterns:
        return {name for name in visible if any(fnmatchcase(name, pattern) for pattern in patterns)}
    return {name for name, is_ground in visible.items() if not is_ground}


def _plain(pose: Pose) -> dict[str, list[float]]:
    return {"position": list(pose.xyz), "quaternion": list(pose.wxyz)}
