"""Reads the parameters of ROS 1's ``octomap_server`` as the mapper's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.plugins.mapper.settings import MapperSettings
from bandstand.plugins.ros2_control.parameter_server import parameters_in
from bandstand.support.errors import Findings

_OFF = ("false", "0")


@dataclass(frozen=True, kw_only=True)
class OctomapParameters:
    """The node's private parameters, with its defaults."""

    frame_id: str = setting("map")
    resolution: float = setting(0.05, unit="m", above=0)
    min_range: float = setting(-1.0, tag="sensor_model.min_range", unit="m")
    max_range: float = setting(-1.0, tag="sensor_model.max_range", unit="m")
    hit: float = setting(0.7, tag="sensor_model.hit")
    miss: float = setting(0.4, tag="sensor_model.miss")
    least: float = setting(0.12, tag="sensor_model.min")
    greatest: float = setting(0.97, tag="sensor_model.max")
    pointcloud_min_x: float = setting(-inf, unit="m")
    pointcloud_min_y: float = setting(-inf, unit="m")
    pointcloud_min_z: float = setting(-inf, unit="m")
    pointcloud_max_x: float = setting(inf, unit="m")
    pointcloud_max_y: float = setting(inf, unit="m")
    pointcloud_max_z: float = setting(inf, unit="m")
    occupancy_min_z: float = setting(-inf, unit="m")
    occupancy_max_z: float = setting(inf, unit="m")
    filter_ground: bool = setting(False)
    ground_distance: float = setting(0.04, tag="ground_filter.distance", unit="m", above=0)
    latch: bool = setting(True)
    map_file: str = setting("")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "base_frame_id": NoEffect("The ground is sought in the map's frame."),
        "ground_filter.angle": NoEffect("It is the default.", only=("0.15",)),
        **dict.fromkeys(("compress_map", "incremental_2D_projection"), NoEffect("The map is the same either way.")),
        "height_map": NoEffect("Cells are coloured by their height.", only=("true",)),
        **dict.fromkeys(("filter_speckles", "colored_map", "publish_free_space"), NoEffect("It is off.", only=_OFF)),
    }

    @classmethod
    def read(cls, node: str, tree: Any, findings: Findings) -> "OctomapParameters":
        """Read the `tree` that the parameter server has under a `node`'s name."""
        return parameters_in(node, node, tree).read(cls, findings)

    @property
    def box(self) -> tuple[tuple[float, ...], ...]:
        """The lower and the upper corner, in the map's frame, outside which points are dropped."""
        return tuple(tuple(getattr(self, f"pointcloud_{end}_{axis}") for axis in "xyz") for end in ("min", "max"))

    def settings(self) -> MapperSettings:
        """Return the same for the mapper. A range below zero is no limit."""
        return MapperSettings(
            resolution=self.resolution,
            frame_id=self.frame_id.lstrip("/"),
            min_range=max(self.min_range, 0.0),
            max_range=self.max_range if self.max_range > 0 else inf,
            ground_distance=self.ground_distance * self.filter_ground,
            hit=self.hit,
            miss=self.miss,
            clamp=(self.least, self.greatest),
            grid_heights=(self.occupancy_min_z, self.occupancy_max_z),
        )
