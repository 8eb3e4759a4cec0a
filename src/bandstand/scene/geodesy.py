"""Between a world's metres and latitude, longitude and height on the WGS 84 ellipsoid."""

from math import atan2, cos, degrees, hypot, sin, sqrt

from bandstand.geometry.pose import Vector
from bandstand.scene.world import Location

_EQUATORIAL = 6_378_137.0
_FLATTENING = 1 / 298.257223563
_POLAR = _EQUATORIAL * (1 - _FLATTENING)
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)


def in_meridian(latitude: float, height: float) -> tuple[float, float]:
    """Return the metres from the Earth's axis and from its equator's plane, at radians north and metres up."""
    radius = _EQUATORIAL / sqrt(1 - _ECCENTRICITY_SQUARED * sin(latitude) ** 2)
    return (radius + height) * cos(latitude), (radius * (1 - _ECCENTRICITY_SQUARED) + height) * sin(latitude)


def geodetic(origin: Location, east: float, north: float, up: float) -> Vector:
    """Return degrees north, degrees east and metres up for a point in the plane that touches the Earth at `origin`.

    It uses Bowring's formula, which is good to under a millimetre within the atmosphere.
    """
    sine, cosine = sin(origin.latitude), cos(origin.latitude)
    outwards, z = in_meridian(origin.latitude, origin.elevation + up)
    outwards, z = outwards - north * sine, z + north * cosine
    from_axis = hypot(outwards, east)
    reduced = atan2(z * _EQUATORIAL, from_axis * _POLAR)
    latitude = atan2(
        z + _ECCENTRICITY_SQUARED / (1 - _ECCENTRICITY_SQUARED) * _POLAR * sin(reduced) ** 3,
        from_axis - _ECCENTRICITY_SQUARED * _EQUATORIAL * cos(reduced) ** 3,
    )
    surface = _EQUATORIAL * sqrt(1 - _ECCENTRICITY_SQUARED * sin(latitude) ** 2)
    longitude = (degrees(origin.longitude + atan2(east, outwards)) + 180) % 360 - 180
    return degrees(latitude), longitude, from_axis * cos(latitude) + z * sin(latitude) - surface


def east_north_up(origin: Location, place: Location) -> Vector:
    """Return the metres from `origin` to a place, in the plane that touches the Earth there. It undoes `geodetic`."""

    def from_centre(point: Location) -> Vector:
        """Its x axis is on the origin's meridian."""
        (from_axis, z), round_it = in_meridian(point.latitude, point.elevation), point.longitude - origin.longitude
        return from_axis * cos(round_it), from_axis * sin(round_it), z

    outwards, east, z = (a - b for a, b in zip(from_centre(place), from_centre(origin), strict=True))
    sine, cosine = sin(origin.latitude), cos(origin.latitude)
    return east, z * cosine - outwards * sine, outwards * cosine + z * sine
