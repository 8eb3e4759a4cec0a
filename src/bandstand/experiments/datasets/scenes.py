"""Randomises a simulation scene by scene, and renders each with its annotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import pi, radians
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.core.handles.appearance import current
from bandstand.core.randomness import generator
from bandstand.core.simulation import Simulation
from bandstand.experiments.datasets.categories import categories_of
from bandstand.experiments.datasets.coco import annotation
from bandstand.experiments.randomisation import Randomisation
from bandstand.geometry.pose import Pose
from bandstand.render.pinhole import Pinhole
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.shapes import Heightmap, Mesh, Plane
from bandstand.support.errors import InputError, suggest
from bandstand.tools.picture.views import camera_named, lit_renderer

_FIELD_OF_VIEW = radians(60)
_ELEVATIONS, _DISTANCES, _AIM = (radians(10), radians(65)), (1.1, 2.5), 0.15
"""A free camera's angle above the level, its distance against that at which its object fills it, and its stray."""
_TRIES, _ENOUGH = 12, 0.02
"""How many viewpoints are tried for one in which the object has this share of the pixels."""
_CAMERA_FROM_OPTICAL = Pose.from_xyz_rpy(roll=-pi / 2, yaw=-pi / 2)


@dataclass(frozen=True, slots=True, kw_only=True)
class DatasetOptions:
    randomisation: Randomisation | None
    objects: Sequence[str]
    camera: str | None
    size: tuple[int, int] | None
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
        self.objects = _objects(sim, options.objects)
        self._category = categories_of(sim.runtime.layout, self.objects)
        self.categories = sorted(set(self._category.values()))
        if options.camera is not None and options.size:
            raise InputError("a camera has its own size. Leave the size out.")
        if options.camera is not None:
            camera_named(sim, options.camera)
        self._pinhole = Pinhole.from_fov(*(options.size or (640, 480)), _FIELD_OF_VIEW)
        given = options.randomisation
        self._randomisation = Randomisation(_usual_randomisation(sim)) if given is None else given
        self._randomisation.check(sim)
        lit_renderer(sim, "visuals").renderer.prepare_color()  # so that broken meshes and textures are findings by now

    def close(self) -> None:
        """Close the simulation."""
        self.sim.close()

    def scene(self, index: int) -> DatasetSample:
        """Reset, randomise, let things settle, and render the scene of an index."""
        sim, options = self.sim, self._options
        random = generator(options.seed, "dataset", index)
        sim.reset(seed=int(random.integers(2**63)))
        self._randomisation.apply(sim)
        sim.run(options.settle)
        shared, numbers = lit_renderer(sim, "visuals"), {name: number for number, name in enumerate(self.objects, 1)}
        owners = np.array([*(numbers.get(each.name.partition("::")[0], 0) for each in shared.visuals), 0], np.uint16)
        if options.camera is None:
            pinhole, pose = self._pinhole, self._viewpoint(shared.renderer, owners, random)
            images: Any = shared.renderer.render(pose, pinhole, color=True, depth=True, visuals=True, supersampling=2)
            lens = {}
        else:
            imager = camera_named(sim, options.camera).imagers[0]
            pinhole, pose, images = (
                imager.lens.pinhole,
                imager.pose,
                (imager.color(), imager.layer("depth"), imager.layer("visuals")),
            )
            lens = {"distortion_model": imager.lens.model, "distortion": imager.lens.coefficients.tolist()}
        color, depth, visuals = images
        instances, world_from_optical = owners[visuals], pose @ _CAMERA_FROM_OPTICAL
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

    def _viewpoint(self, renderer: Any, owners: NDArray[np.uint16], random: np.random.Generator) -> Pose:
        """Look at one of the objects, from somewhere that no wall hides it."""
        number, camera = int(random.integers(len(self.objects))), self._pinhole
        links = self.sim.runtime.layout.models[self.objects[number]].links
        glance = Pinhole.from_fov(64, max(round(64 * camera.height / camera.width), 1), _FIELD_OF_VIEW)
        centre, tried = renderer.centre(links), []
        for _ in range(_TRIES):
            tight = renderer.framing(
                camera, links, azimuth=random.uniform(-pi, pi), elevation=random.uniform(*_ELEVATIONS)
            )
            back = np.linalg.norm(tight.position - centre) * (random.uniform(*_DISTANCES) - 1)
            pose = tight @ Pose.from_xyz_rpy(-back, 0, 0, *random.uniform(-_AIM, _AIM, 3))
            share = np.mean(owners[renderer.render(pose, glance, visuals=True).visuals] == number + 1)
            tried.append((share, pose))
            if share >= _ENOUGH:
                break
        best: Pose = max(tried, key=lambda each: each[0])[1]
        return best


def _objects(sim: Simulation, patterns: Sequence[str]) -> list[str]:
    """Return the models to annotate. By default, all that can be seen but the ground."""
    layout = sim.runtime.layout
    shapes = {
        name: [visual.shape for index in layout.models[name].links for visual in layout.links[index].link.visuals]
        for name in sim.models
    }
    visible = [name for name, own in shapes.items() if own]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in visible):
            raise InputError(f"no model with a visual matches {pattern!r}. {suggest(pattern, visible)}")
    if patterns:
        return [name for name in visible if any(fnmatchcase(name, pattern) for pattern in patterns)]
    if chosen := [name for name in visible if not all(isinstance(each, Plane | Heightmap) for each in shapes[name])]:
        return chosen
    raise InputError("the world has nothing to see but its ground. Add a model with a visual.", layout.world.source)


def _usual_randomisation(sim: Simulation) -> dict[str, Any]:
    """Vary the light, paint and pattern what is no mesh, and nudge and turn the models that are free to move."""
    layout = sim.runtime.layout
    spec: dict[str, Any] = {"scene.ambient": {"scale": [0.6, 1.4]}, "scene.background": [0.1, 1]}
    if sim.lights:
        spec["light:*.intensity"], spec["light:*.color"] = {"scale": [0.6, 1.3]}, {"add": [-0.15, 0.1]}
        spec["light:*.direction"] = {"add": [[-0.5, -0.5, -0.01], [0.5, 0.5, -0.01]]}
    for name, visual in sim.visuals.items():
        if not isinstance(current(visual).shape, Mesh | Heightmap):
            spec[f"visual:{name}.color"], spec[f"visual:{name}.texture"] = [0.2, 1], "patterns"
    held = {end for placed in layout.joints for end in (placed.parent, placed.child) if not placed.model}
    held |= {placed.child for placed in layout.joints if placed.parent == WORLD_INDEX}
    for name in sim.models:
        links = layout.models[name].links
        if links and not any(index in held or layout.links[index].static for index in links):
            spec[f"model:{name}.position"] = {"add": [[-0.1, -0.1, 0], [0.1, 0.1, 0]]}
            spec[f"model:{name}.rpy.yaw"] = [-pi, pi]
    return spec


def _plain(pose: Pose) -> dict[str, list[float]]:
    return {"position": list(pose.xyz), "quaternion": list(pose.wxyz)}
