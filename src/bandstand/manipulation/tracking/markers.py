"""ArUco markers: their patterns, and adding them to a model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np

from bandstand.formats.building import arguments as given
from bandstand.geometry.material import Material
from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose
from bandstand.scene.model import ModelDescription, VisualDescription
from bandstand.scene.shapes import Plane
from bandstand.support import arguments as check
from bandstand.support.errors import InputError, suggest
from bandstand.support.extras import missing

_PIXELS_A_CELL = 32
_PAPER = 5e-5
"""How far a marker is drawn above its surface, in metres."""


def opencv() -> Any:
    """Return the module ``cv2``, or raise an error that says how to install it."""
    try:
        import cv2
    except ImportError:
        raise missing("tracking", "tracking needs OpenCV") from None
    return cv2


def family(dictionary: str) -> Any:
    """Return one of OpenCV's dictionaries by its name, with or without ``DICT_``."""
    aruco = opencv().aruco
    names = [name.removeprefix("DICT_") for name in dir(aruco) if name.startswith("DICT_") and name.isupper()]
    if (name := str(dictionary).upper().removeprefix("DICT_")) not in names:
        raise InputError(f"OpenCV has no dictionary of markers called {dictionary!r}. {suggest(name, names)}")
    return aruco.getPredefinedDictionary(getattr(aruco, f"DICT_{name}"))


@dataclass(frozen=True, slots=True, init=False)
class Marker:
    """A square ArUco marker on a link.

    Its frame is OpenCV's: at its centre, with x to the right, y up and z out of its face.

    Args:
        id: Its number in the dictionary.
        size: The side of the black square, in metres.
        pose: In the link's frame: a `Pose`, or any form that `Pose.of` takes, in metres and radians.
        dictionary: The name of one of OpenCV's dictionaries, with or without ``DICT_``.
    """

    id: int
    size: float
    """The side of the black square, in metres. A white margin of one cell lies round it."""
    pose: Pose
    """In the frame of the link that carries it."""
    dictionary: str

    def __init__(self, id: int, size: float, pose: PoseLike = IDENTITY, dictionary: str = "4X4_50") -> None:
        count = len(family(dictionary).bytesList)
        if not 0 <= (id := check.whole_number(id, "a marker's id")) < count:
            raise InputError(f"the ids of the dictionary {dictionary} run from 0 to {count - 1}, and not to {id!r}.")
        object.__setattr__(self, "id", id)
        object.__setattr__(
            self, "size", check.bounded(size, f"the size of marker {id}, in metres,", above=0, at_most=5)
        )
        object.__setattr__(self, "pose", as_pose(pose, f"the pose of marker {id}"))
        object.__setattr__(self, "dictionary", dictionary.upper().removeprefix("DICT_"))

    @property
    def corners(self) -> Array:
        """Its corners, 4×3, in metres in the frame of its link, clockwise from the top left."""
        return self.pose.apply(np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)]) * self.size / 2)

    def image(self) -> np.ndarray:
        """Return it as grey pixels with its margin, to be printed."""
        patterns = family(self.dictionary)
        black = patterns.generateImageMarker(self.id, (patterns.markerSize + 2) * _PIXELS_A_CELL)
        return np.pad(np.asarray(black, np.uint8), _PIXELS_A_CELL, constant_values=255)


def checked(markers: Marker | Iterable[Marker]) -> list[Marker]:
    """Return one object's markers as a list. They must have ids of their own, from one dictionary."""
    listed = list(markers) if isinstance(markers, Iterable) else [markers]
    if not listed or not all(isinstance(each, Marker) for each in listed):
        raise InputError("give one Marker or more, such as Marker(0, size=0.04).")
    ids = [each.id for each in listed]
    if twice := [each for each in ids if ids.count(each) > 1]:
        raise InputError(f"two markers have the id {twice[0]}. Give each its own.")
    if len({each.dictionary for each in listed}) > 1:
        raise InputError("the markers of one object must come from one dictionary.")
    return listed


def add_markers(model: ModelDescription, markers: Marker | Iterable[Marker], *, link: str = "") -> ModelDescription:
    """Return a copy of a model with markers on a link, by default its first. They weigh nothing and do not collide.

    Args:
        model: What `bandstand.build.model` makes, or `bandstand.build.include` reads from a file.
        markers: One or several, posed in the link's frame.
        link: The link's name, which is scoped for a link of a model inside this one.
    """
    if not isinstance(model, ModelDescription):
        raise InputError("markers go on a model, as bandstand.build.model and bandstand.build.include make.")
    names, link = [each.name for each in model.links], link or model.canonical_link
    inner, _, rest = link.partition("::")
    if rest and inner in [each.name for each in model.models]:
        nested = (add_markers(each, markers, link=rest) if each.name == inner else each for each in model.models)
        return replace(model, models=tuple(nested))
    if not names or (link := link or names[0]) not in names:
        raise InputError(f"the model {model.name!r} has no link {link!r}. {suggest(link, names)}")
    carrier = model.links[names.index(link)]
    visuals = (*carrier.visuals, *map(_visual, checked(markers)))
    given.require_distinct([each.name for each in visuals], f"link {link!r}", "visuals")
    links = (replace(each, visuals=visuals) if each is carrier else each for each in model.links)
    return replace(model, links=tuple(links))


def _visual(marker: Marker) -> VisualDescription:
    from PIL import Image

    pixels, file = marker.image(), BytesIO()
    Image.fromarray(pixels).convert("RGB").save(file, "PNG")
    side = marker.size * len(pixels) / (len(pixels) - 2 * _PIXELS_A_CELL)
    return VisualDescription(
        name=f"marker_{marker.id}",
        shape=Plane(size=(side, side)),
        pose=marker.pose @ Pose((0, 0, _PAPER)),
        material=Material(texture=file.getvalue()),
        cast_shadows=False,
    )
