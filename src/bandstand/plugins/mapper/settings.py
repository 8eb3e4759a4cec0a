"""The settings of the mapper, which `bandstand map` shares."""

from dataclasses import dataclass, fields
from math import inf
from typing import TYPE_CHECKING, Literal

from bandstand.formats.settings import setting
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.mapping.filters import Filters
    from bandstand.mapping.occupancy import OccupancyMap


@dataclass(frozen=True, kw_only=True)
class MapperSettings:
    resolution: float = setting(0.05, unit="m", above=0, doc="The width of a cell.")
    topics: tuple[str, ...] = setting(
        (), tag="topic", doc="Depth images, clouds and scans. By default, every depth camera and lidar of its owner."
    )
    poses: Literal["true", "tf"] = setting("true", doc="Where scans are put: at their true poses, or by `/tf`.")
    frame_id: str = setting("", doc="The map's frame. By default `world`, or with TF `odom`.")
    min_range: float = setting(0.0, unit="m", at_least=0, doc="Nearer points are dropped.")
    max_range: float = setting(
        inf, unit="m", above=0, doc="Longer rays only clear, this far. By default, the sensor's."
    )
    min_height: float = setting(-inf, unit="m", doc="Lower points only clear the space before them.")
    max_height: float = setting(inf, unit="m", doc="So do higher ones.")
    ground_distance: float = setting(0.0, unit="m", at_least=0, doc="So do those this near the ground, if not zero.")
    voxel_size: float = setting(0.0, unit="m", at_least=0, doc="If not zero, one point is kept of each such cube.")
    max_rate: float = setting(0.0, unit="Hz", at_least=0, doc="If not zero, the most scans a second from each topic.")
    robots: tuple[str, ...] = setting((), tag="robot", doc="Models to keep out of the map, besides its own.")
    padding: float = setting(0.05, unit="m", at_least=0, at_most=2, doc="How far round their links is kept out.")
    hit: float = setting(0.7, doc="The probability that a scan gives to a cell in which a ray ends.")
    miss: float = setting(0.4, doc="And to one that a ray crosses.")
    clamp: tuple[float, float] = setting((0.1192, 0.971), doc="The least and the greatest probability of a cell.")
    max_bytes: float = setting(2.0**30, above=0, doc="The most memory that the map may take.")
    grid_heights: tuple[float, float] = setting((0.05, 2.0), unit="m", doc="The layer that `projected_map` shows.")
    publish_rate: float = setting(1.0, unit="Hz", above=0, doc="Of the map's topics.")

    def empty_map(self) -> "OccupancyMap":
        """Return a new map with this resolution and sensor model."""
        from bandstand.mapping.occupancy import OccupancyMap

        return OccupancyMap(self.resolution, hit=self.hit, miss=self.miss, clamp=self.clamp, max_bytes=self.max_bytes)

    def filters(self) -> "Filters":
        """Return the filters for scans, or refuse a range whose ends are the wrong way round."""
        from bandstand.mapping.filters import Filters

        ranges = {"range": (self.min_range, self.max_range), "height": (self.min_height, self.max_height)}
        for name, (least, most) in {**ranges, "of grid_heights": self.grid_heights}.items():
            if least >= most:
                raise InputError(f"the least {name}, {least:g} m, must be below the greatest, {most:g} m.")
        return Filters(**{each.name: getattr(self, each.name) for each in fields(Filters)})
