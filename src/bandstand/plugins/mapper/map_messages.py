"""An occupancy map as the messages that ``octomap_server`` publishes."""

from dataclasses import replace

from bandstand.mapping.files import coordinate_type
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.messages import Header, OccupancyGrid, Octomap, PointCloud2


def octomap(space: OccupancyMap, header: Header, *, binary: bool) -> Octomap:
    """Return the tree: only of free and occupied cells if `binary`, and otherwise with their probabilities."""
    return replace(space.to_message(binary=binary), header=header)


def centres(space: OccupancyMap, header: Header) -> PointCloud2:
    """Return the centres of the occupied cells."""
    kind = coordinate_type(occupied := space.occupied(), space.resolution)
    points = occupied.astype(kind).view([(axis, kind) for axis in "xyz"])
    return PointCloud2.from_array(header, points.reshape(1, -1), is_dense=True)


def grid(space: OccupancyMap, header: Header, heights: tuple[float, float]) -> OccupancyGrid:
    """Return the layer between two `heights`, in metres, as seen from above."""
    message = space.project(heights).binary().to_message()
    message.header, message.info.map_load_time = header, header.stamp
    return message
