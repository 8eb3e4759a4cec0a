"""Make worlds and robots in Python, without XML.

Shapes make links, links and joints make models, and models make worlds::

    ball = build.model("ball", build.link("body", build.sphere(0.1, density=500)), pose=(0, 0, 1))
    sim = bandstand.load(build.world("drop", ball))

What these functions return never changes, so it can be used many times. Units are SI and angles are in radians.
"""

from bandstand.formats.building.attachments import attach
from bandstand.formats.building.floor_plans import floor_plan
from bandstand.formats.building.links import frame, joint, light, link
from bandstand.formats.building.models import extend, include, model, place, world
from bandstand.formats.building.parts import (
    Part,
    box,
    capsule,
    cone,
    cylinder,
    ellipsoid,
    extrusion,
    mesh,
    sphere,
    terrain,
)
from bandstand.formats.building.requests import plugin, sensor
from bandstand.formats.building.walls import door, walls, window
from bandstand.scene.model import ModelDescription as Model
from bandstand.scene.world import World

__all__ = [
    "Model",
    "Part",
    "World",
    "attach",
    "box",
    "capsule",
    "cone",
    "cylinder",
    "door",
    "ellipsoid",
    "extend",
    "extrusion",
    "floor_plan",
    "frame",
    "include",
    "joint",
    "light",
    "link",
    "mesh",
    "model",
    "place",
    "plugin",
    "sensor",
    "sphere",
    "terrain",
    "walls",
    "window",
    "world",
]
