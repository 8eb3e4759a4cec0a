"""Places a data set's free camera: near an object, in sight of it, and within the bounds that were asked for."""

from collections.abc import Iterator, Sequence
from math import atan2, hypot, inf, pi, radians, tau
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Pose
from bandstand.render.pinhole import Pinhole
from bandstand.support.arguments import number
from bandstand.support.errors import InputError, SimulationError

if TYPE_CHECKING:
    from bandstand.render.rays import RayCaster
    from bandstand.render.renderer import Renderer

FIELD_OF_VIEW = radians(60)
_ELEVATIONS, _DISTANCES, _AIM = (radians(10), radians(65)), (1.1, 2.5), 0.15
"""A camera's angle above the level, its distance against that at which its object fills it, and its stray."""
_GLANCES, _ENOUGH = 12, 0.02
"""How many viewpoints are looked through for one in which the object has this share of the pixels."""
_ORBITS, _PLACES = 60, 60
"""How many places are tried round an object, each nearer than the last, and then how many anywhere in the region."""
_BLANK = 0.9
"""A view in which one visual has more than this share of the pixels, as a wall may, is a last resort."""
_OBJECTS = 8
_HEIGHTS = (0.3, 2.0)
"""Those of a region that gives only its floor, in metres."""
_AROUND = np.array([(np.cos(turn), np.sin(turn), 0) for turn in np.arange(32) * tau / 32 + 0.05] + [(0, 0, 1)], "f")
_WALLED, _WALLED_UNDER_A_ROOF = 0.85, 0.6
"""The share of the level directions that must end in something, for a place to be indoors."""
_CLEARANCE = 0.15


def region_from(numbers: Sequence[float]) -> tuple[float, ...]:
    """Return the low and the high corner of a region, given two opposite corners as x, y, z or as x, y."""
    if isinstance(numbers, str) or np.size(np.array(numbers, object)) not in (4, 6):
        raise InputError(f"a region is two opposite corners, as x, y, z, x, y, z or as x, y, x, y, not {numbers!r}.")
    corners = np.reshape([number(each, "a region's corner") for each in np.ravel(np.array(numbers, object))], (2, -1))
    corners = np.column_stack((corners, _HEIGHTS))[:, :3]
    return tuple(np.sort(corners, axis=0).ravel().tolist())


class ViewpointFinder:
    """Draws viewpoints in one scene.

    Args:
        renderer: With everything where it is.
        caster: The same, for visuals.
        camera: The one that will look.
        owners: The number of the object that each visual belongs to, from 1, and last a zero for no visual.
        region: The low and the high corner of where the camera may be, or None.
        indoors: Whether it must have walls round it. With None, it has if its object has and there is room.
    """

    def __init__(
        self,
        renderer: "Renderer",
        caster: "RayCaster",
        camera: Pinhole,
        owners: NDArray[np.uint16],
        region: tuple[float, ...] | None,
        indoors: bool | None,
    ) -> None:
        self._renderer, self._caster, self._camera, self._owners = renderer, caster, camera, owners
        self._region, self._indoors = None if region is None else np.reshape(region, (2, 3)), indoors
        self._glance = Pinhole.from_fov(64, max(round(64 * camera.height / camera.width), 1), FIELD_OF_VIEW)

    def find(self, objects: Sequence[Sequence[int]], random: np.random.Generator) -> Pose:
        """Return a pose that looks at one of some objects, each given as its links. One that is hidden gives way."""
        chosen, fallback = random.permutation(len(objects))[:_OBJECTS].tolist(), None
        centres = [self._renderer.centre(objects[index]) for index in chosen]
        usual_height = np.median([centre[2] for centre in centres])
        # A floor or a roof has no walls round its own middle, but has at the height of the other objects.
        probes = [(centre, np.append(centre[:2], usual_height)) for centre in centres]
        for demanded in (None, False) if self._indoors is None else (self._indoors,):
            for index, centre, places in zip(chosen, centres, probes, strict=True):
                indoors = any(map(self._is_indoors, places)) if demanded is None else demanded
                share, pose = self._best(index + 1, self._allowed(objects[index], centre, indoors, random))
                if pose and share > 0:
                    return pose
                fallback = fallback or pose
        if fallback is None:
            bounds = [*(["in the region"] * (self._region is not None)), *(["indoors"] * bool(self._indoors))]
            raise SimulationError(
                f"the camera has no place {' and '.join(bounds) or 'at all'} from which to see an object."
            )
        return fallback

    def _best(self, owner: int, poses: Iterator[Pose]) -> tuple[float, Pose | None]:
        """Return the pose in which an object has the greatest share of the pixels, or the first that will do."""
        most, best = -inf, None
        for _, pose in zip(range(_GLANCES), poses, strict=False):
            seen = self._renderer.render(pose, self._glance, visuals=True).visuals
            assert seen is not None
            share = float(np.mean(self._owners[seen] == owner))
            if np.bincount(seen[seen >= 0], minlength=1).max() > _BLANK * seen.size:
                share *= _ENOUGH / 2
            if share > most:
                most, best = share, pose
            if share >= _ENOUGH:
                break
        return most, best

    def _allowed(
        self, links: Sequence[int], centre: Array, indoors: bool, random: np.random.Generator
    ) -> Iterator[Pose]:
        """Yield poses within the bounds that face an object. Those that something may hide it from come last."""
        hidden = []
        for place in self._places(links, centre, random):
            if self._region is not None and not ((self._region[0] <= place) & (place <= self._region[1])).all():
                continue
            x, y, z = offset = centre - place
            if (distance := float(np.linalg.norm(offset))) < 1e-6 or (indoors and not self._is_indoors(place)):
                continue
            if self._caster.cast(Pose(place), _AROUND, 0.0, min(_CLEARANCE, distance / 4)).min() < inf:
                continue
            facing = Pose(place) @ Pose.from_xyz_rpy(pitch=atan2(-z, hypot(x, y)), yaw=atan2(y, x))
            pose = facing @ Pose.from_xyz_rpy(0, 0, 0, *random.uniform(-_AIM, _AIM, 3))
            # From inside a solid or behind a one-sided wall a camera sees straight through, but the object does not.
            met = self._caster.hits(Pose(centre), (-offset / distance).astype(np.float32)[None], 0.0, distance)
            if np.isinf(met.distances[0]) or met.links[0] in links:
                yield pose
            else:
                hidden.append(pose)
        yield from hidden

    def _places(self, links: Sequence[int], centre: Array, random: np.random.Generator) -> Iterator[Array]:
        for attempt in range(_ORBITS):
            nearer = 0.1 ** (attempt / _ORBITS)
            azimuth, elevation = random.uniform(-pi, pi), random.uniform(*_ELEVATIONS) * nearer**0.5
            tight = self._renderer.framing(self._camera, links, azimuth=azimuth, elevation=elevation)
            yield centre + (tight.position - centre) * random.uniform(*_DISTANCES) * nearer
            if self._region is not None and attempt >= _ORBITS // 4:  # rather from afar than from too near
                break
        if self._region is not None:
            yield from random.uniform(self._region[0], self._region[1], (_PLACES, 3))

    def _is_indoors(self, place: Array) -> bool:
        *walls, roof = np.isfinite(self._caster.cast(Pose(place), _AROUND, 0.0, inf)).tolist()
        return bool(np.mean(walls) >= (_WALLED_UNDER_A_ROOF if roof else _WALLED))
