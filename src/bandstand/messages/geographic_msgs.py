"""Places on the WGS 84 ellipsoid."""

from dataclasses import field

from bandstand.messages.base import Message, message
from bandstand.messages.geometry_msgs import Quaternion


@message
class GeoPoint(Message):
    """Degrees north, degrees east, and metres above the ellipsoid."""

    latitude: float = 0.0
    longitude: float = 0.0
    altitude: float = 0.0


@message
class GeoPose(Message):
    """A place, with an orientation against east, north and up."""

    position: GeoPoint = field(default_factory=GeoPoint)
    orientation: Quaternion = field(default_factory=Quaternion)
