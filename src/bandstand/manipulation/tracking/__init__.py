"""Tracking as in a laboratory: ArUco markers on an object, found in colour images and lifted to 3D by depth."""

from bandstand.manipulation.tracking.cameras import d435
from bandstand.manipulation.tracking.frames import from_optical, from_unity, to_optical, to_unity
from bandstand.manipulation.tracking.live import LiveTrack, track
from bandstand.manipulation.tracking.markers import Marker, add_markers
from bandstand.manipulation.tracking.tracker import Sighting, Tracker
from bandstand.manipulation.tracking.tracks import Track

__all__ = [
    "LiveTrack",
    "Marker",
    "Sighting",
    "Track",
    "Tracker",
    "add_markers",
    "d435",
    "from_optical",
    "from_unity",
    "to_optical",
    "to_unity",
    "track",
]
