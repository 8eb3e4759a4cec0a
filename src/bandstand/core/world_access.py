"""The part of `Simulation` that finds what is in the world, and reads and sets what holds throughout it."""

from collections.abc import Iterable
from dataclasses import replace
from math import radians

import numpy as np

from bandstand.core.handles import appearance
from bandstand.core.handles.base import ByName
from bandstand.core.handles.body import Contact, contacts
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.handles.sensor import Sensor
from bandstand.core.live_world import LiveWorld
from bandstand.geometry.pose import Array
from bandstand.physics.editing import edited
from bandstand.physics.energy import totals
from bandstand.scene.layout import Layout
from bandstand.scene.world import Location
from bandstand.support.arguments import bounded, number, vector


class WorldAccess:
    """Gives handles by name, and has the world's gravity, location, light, energy and contacts."""

    _world: LiveWorld

    @property
    def models(self) -> dict[str, Model]:
        """The models at the top of the world, by name."""
        return ByName({model.name: self.model(model.name) for model in self._world.layout.world.models})

    def model(self, name: str) -> Model:
        """Find a model by its scoped `name`, such as ``bot`` or ``bot::gripper``."""
        return Model._find(self._world, name)

    def link(self, name: str) -> Link:
        """Find a link by its scoped `name`, such as ``bot::base_link``."""
        return Link._find(self._world, name)

    def joint(self, name: str) -> Joint:
        """Find a joint by its scoped `name`, such as ``bot::left_wheel_joint``."""
        return Joint._find(self._world, name)

    def sensor(self, name: str) -> Sensor:
        """Find a sensor by its scoped `name`, such as ``bot::base_scan::lidar``."""
        return Sensor._find(self._world, name)

    @property
    def lights(self) -> dict[str, appearance.Light]:
        """The lights of the world and of its links, by scoped name."""
        return appearance.Light._all(self._world)

    @property
    def visuals(self) -> dict[str, appearance.Visual]:
        """The visuals of all links, by scoped name."""
        return appearance.Visual._all(self._world)

    def light(self, name: str) -> appearance.Light:
        """Find a light by its `name`, which is scoped if it is on a link."""
        return appearance.Light._find(self._world, name)

    def visual(self, name: str) -> appearance.Visual:
        """Find a visual by its scoped `name`, such as ``bot::base_link::lid``."""
        return appearance.Visual._find(self._world, name)

    def set_scene(
        self,
        *,
        ambient: Iterable[float] | None = None,
        background: Iterable[float] | None = None,
        shadows: bool | None = None,
    ) -> None:
        """Change the ambient light, the sky's colour or the shadows that cameras see, until the next reset.

        Args:
            ambient: The red, green and blue, each from 0 to 1, of the light that falls evenly on everything.
            background: The colour where a camera sees nothing, in place of any sky.
            shadows: Whether lights that ask for shadows cast them.
        """
        appearance.set_ambience(self._world, ambient, background, shadows)

    def frame(self, name: str) -> Frame:
        """Find anything that has a pose by its scoped `name`: a ``<frame>``, link, sensor or model."""
        kinds = (Frame, Link, Sensor, Model)
        kind = next((kind for kind in kinds if name in kind._places(self._world.layout)), Link)
        return kind._find(self._world, name)

    @property
    def gravity(self) -> Array:
        """The acceleration of gravity in the world's frame, in m/s²."""
        return np.array(self._world.layout.world.gravity)

    def set_gravity(self, gravity: Iterable[float]) -> None:
        """Change `gravity` to three numbers in the world's frame, in m/s²."""
        self._world.retune(edited(self._world.layout, gravity=vector(gravity, "gravity")))

    def set_location(self, latitude: float, longitude: float, elevation: float = 0.0) -> None:
        """Say where on the Earth the world's origin is, for satellite receivers. Its heading stays.

        Args:
            latitude: In degrees north, from -90 to 90.
            longitude: In degrees east.
            elevation: In metres above the WGS 84 ellipsoid.
        """
        latitude = bounded(latitude, "a latitude, in degrees,", at_least=-90, at_most=90)
        world = self._world.layout.world
        location = replace(
            world.location or Location(),
            latitude=radians(latitude),
            longitude=radians(number(longitude, "a longitude")),
            elevation=number(elevation, "an elevation"),
        )
        self._world.retune(Layout(replace(world, location=location)))

    @property
    def energy(self) -> float:
        """The kinetic and potential energy of all that moves, in joules."""
        sums = totals(self._world.engine, self._world.layout, range(len(self._world.layout.links)))
        return sums.kinetic_energy + sums.potential_energy

    def contacts(self) -> list[Contact]:
        """Return every point at which a link touched another, or a soft body, in the last step."""
        return contacts(self._world, None)
