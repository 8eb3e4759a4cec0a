"""Tracks an object through a camera of a running simulation."""

from collections.abc import Iterable
from typing import Self

from bandstand.core.handles.sensor import Sensor
from bandstand.core.simulation import Simulation
from bandstand.manipulation.tracking.markers import Marker
from bandstand.manipulation.tracking.tracker import Sighting, Tracker
from bandstand.manipulation.tracking.tracks import Track
from bandstand.messages import CameraInfo, Image
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.support.errors import InputError, suggest

_DEPTH_ENCODINGS = ("32FC1", "16UC1")
_SEEING = ("camera", "rgbd", "rgbd_camera", "depth", "depth_camera")


class LiveTrack(Track):
    """A track that fills as the simulation runs, in the world's frame, until it is stopped."""

    def __init__(self, sim: Simulation, markers: Marker | Iterable[Marker], camera: Sensor) -> None:
        super().__init__()
        self._sim, self._imager = sim, sim.runtime.plugin_of(camera).imagers[0]
        topics = {name: each.type for name, each in sim.topics.items() if camera.name in each.publishers}
        images = {name: sim.read(name) for name, kind in topics.items() if kind is Image}
        depths = [name for name, image in images.items() if image and image.encoding in _DEPTH_ENCODINGS]
        colors = [name for name, image in images.items() if image and name not in depths]
        infos = [name for name, kind in topics.items() if kind is CameraInfo]
        if not colors or not infos:
            raise InputError(f"the camera {camera.name!r} gives no colour image with a CameraInfo. Use an rgbd_camera.")
        self._tracker = Tracker(markers, sim.read(infos[0]))
        self._topics = [colors[0], *depths[:1]]
        self._latest: dict[bool, Image] = {}
        self._subscriptions = [sim.subscribe(topic, self._receive) for topic in self._topics]
        self._add([images[topic] for topic in self._topics])

    def look(self) -> Sighting:
        """Take a frame now, between the camera's own, and add and return its sighting."""
        images = [self._sim.read(topic) for topic in self._topics]
        if None in images:
            raise InputError(f"the camera gives no image on {self._topics[0]} now.")
        return self._add(images)

    def stop(self) -> None:
        """Take no more of the camera's frames. A ``with`` block does so at its end."""
        for subscription in self._subscriptions:
            subscription.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _receive(self, image: Image) -> None:
        self._latest[image.encoding in _DEPTH_ENCODINGS] = image
        images = [self._latest[is_depth] for is_depth in sorted(self._latest)]
        if len(images) == len(self._topics) and images[0].header.stamp == images[-1].header.stamp:
            self._latest.clear()
            self._add(images)

    def _add(self, images: list[Image]) -> Sighting:
        time = images[0].header.stamp.seconds
        sighting = self._tracker.locate(*images, time=time, camera_pose=self._imager.pose @ OPTICAL)
        if self.sightings and self.sightings[-1].time == time:
            self.sightings.pop()
        self.sightings.append(sighting)
        return sighting


def track(sim: Simulation, markers: Marker | Iterable[Marker], camera: str = "") -> LiveTrack:
    """Locate an object now, and in each frame that a camera takes from now on.

    Args:
        sim: The simulation.
        markers: Those on the object, as they were given to `add_markers`.
        camera: The name of a sensor or of its model. It can be left out where the simulation has one camera.

    Returns:
        A track in the world's frame, which grows until it is stopped.
    """
    cameras = {
        each.name: each for model in sim.models.values() for each in model.sensors.values() if each.type in _SEEING
    }
    chosen = [each for name, each in cameras.items() if not camera or f"::{camera}::" in f"::{name}::"]
    if len(chosen) > 1:
        raise InputError(f"say which camera is to track. {suggest('', [each.name for each in chosen])}")
    if not chosen:
        names = [name.partition("::")[0] for name in cameras] if "::" not in camera else cameras
        advice = suggest(camera, names) if cameras else "Spawn one, such as d435(position=…, target=…)."
        raise InputError(f"there is no camera{f' {camera!r}' if camera else ''} to track with. {advice}")
    return LiveTrack(sim, markers, chosen[0])
