"""Concave meshes for tests, made of rings of points."""

from math import pi
from pathlib import Path

import numpy as np

from bandstand.geometry.mesh import TriangleMesh
from bandstand.scene.shapes import HeldMesh


def held(vertices, faces):
    part = TriangleMesh(vertices=np.array(vertices, float), faces=np.array(faces, np.int32))
    return HeldMesh(Path("held.obj"), parts=(part,))


def turned(profile, sides=24):
    """A profile of (radius, z), swept round the z axis. With four sides, they are parallel to x and y."""
    angles = 2 * pi * (np.arange(sides) + 0.5) / sides
    stretch = 1 / np.cos(pi / sides)  # so that the flats, not the corners, are at the radius
    vertices = [(stretch * r * np.cos(a), stretch * r * np.sin(a), z) for r, z in profile for a in angles]
    faces = []
    for ring in range(len(profile) - 1):
        for side in range(sides):
            a, b = ring * sides + side, ring * sides + (side + 1) % sides
            faces += [(a, b, b + sides), (a, b + sides, a + sides)]
    return held(vertices, faces)


def cup(inner=0.04, wall=0.003, height=0.1, floor=0.005, sides=24):
    """It stands on z = 0."""
    outer = inner + wall
    return turned([(0, 0), (outer, 0), (outer, height), (inner, height), (inner, floor), (0, floor)], sides)


def sheet(size=2.0, cells=4):
    """An open, level square about the origin."""
    steps, row = np.linspace(-size / 2, size / 2, cells + 1), cells + 1
    corners = [i * row + j for i in range(cells) for j in range(cells)]
    faces = [face for c in corners for face in ((c, c + row, c + row + 1), (c, c + row + 1, c + 1))]
    return held([(x, y, 0) for x in steps for y in steps], faces)
