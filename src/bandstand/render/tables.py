"""The tables and buffers that the rasteriser's kernels are given, and the names of their columns.

An image is made in tiles of its whole width and `TILE` rows, each by one thread and with no regard to the others. A
tile is a few bands of eight rows, and a band is stored column by column, so that a kernel works on the eight pixels of
a column at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.render.simd import WIDTH
from bandstand.render.tracing import TARGET
from bandstand.render.vectors import Triple
from bandstand.support.jit import inlined

TILE = 32
NOTHING = -1
"""The submesh, or the visual, at a pixel that sees none."""

SUBMESH = np.dtype(
    [*((name, TARGET[name]) for name in TARGET.names or ()), ("translucent", np.bool_)],
    align=True,
)
"""The triangles of one visual that have one material. Its `kind` is a solid's only if it stands for a round one."""

# The columns of `DrawScene.projections`, which tell how the camera sees each submesh.
PIXEL_FROM_SHAPE = 0
"""A matrix that turns an offset from the eye into (u z, v z, z)."""
RAYS = 9
"""Three vectors. The ray through a pixel, of length 1 in z, is u × the first + v × the second + the third."""
EYE = 18
PROJECTION_SIZE = 21

# The columns of `ShadingTables.materials`, which hold each submesh's material.
GLOW = 0
"""The colour with no light on it."""
DIFFUSE = 3
SPECULAR = 6
OPACITY = 9
SHININESS = 10
"""Negative if there is no specular colour."""
REPEAT = 11
TEXTURE_SIZE = 13
FIRST_LEVEL = 15
"""A row of `ShadingTables.levels`. Row 0 is a white texel, and stands for no texture."""
LAST_LEVEL = 16
MATERIAL_SIZE = 17

# The columns of `ShadingTables.attributes`: the normals at a triangle's corners, then their s and their t.
CORNER_NORMALS, CORNER_S, CORNER_T, ATTRIBUTES_SIZE = 0, 9, 12, 15

# The columns of `ShadingTables.levels`: a mip-map level's first texel, and its width + 65536 × its height.
FIRST_TEXEL, LEVEL_SIZE = 0, 1

# The parts of a window, which is a rectangle of pixels: its first and last column, and its first and last row.
LEFT, RIGHT, TOP, BOTTOM = range(4)

DIRECTIONAL, POINT, SPOT = range(3)
LIGHT = np.dtype(
    [
        ("kind", np.int32),
        ("shadows", np.bool_),
        *((name, np.float32) for name in ("red", "green", "blue", "gloss_red", "gloss_green", "gloss_blue")),
        *((name, np.float32) for name in ("range", "constant", "linear", "quadratic")),
        *((name, np.float32) for name in ("outer_cosine", "sharpness", "falloff")),
    ],
    align=True,
)

CLEAR, LINEAR_FOG, EXPONENTIAL_FOG, SQUARED_FOG = range(4)


class View(NamedTuple):
    """A camera in the world. Its image is rounded up to whole squares of eight pixels."""

    width: int
    height: int
    near: float
    far: float
    mask: int
    eye: Triple
    pixel_from_world: tuple[Triple, Triple, Triple]
    rays: tuple[Triple, Triple, Triple]


class DrawScene(NamedTuple):
    """The submeshes, and the tables of their joined trees."""

    submeshes: NDArray[Any]
    frames: NDArray[np.float64]
    boxes: NDArray[np.float32]
    branches: NDArray[np.int32]
    corners: NDArray[np.float32]
    projections: NDArray[np.float32]
    windows: NDArray[np.int32]
    """The window in which each submesh may be seen."""


class SkyAndFog(NamedTuple):
    """The sky's colours, and the fog."""

    horizon: Triple
    zenith: Triple
    fog: int
    fog_color: Triple
    fog_start: float
    fog_rate: float


class ShadingTables(NamedTuple):
    """The materials, textures, lights and fog, which only colour images need."""

    materials: NDArray[np.float32]
    attributes: NDArray[np.float32]
    """A row for each triangle."""
    levels: NDArray[np.int32]
    """A row for each level of each mip-map."""
    texels: NDArray[np.int32]
    lights: NDArray[Any]
    light_frames: NDArray[np.float64]
    """Each light shines along its frame's first axis."""
    sky: SkyAndFog


class Canvas(NamedTuple):
    """One thread's tile, and its scratch space. Every array is flat."""

    nearness: NDArray[np.float32]
    """1 / z."""
    submeshes: NDArray[np.int32]
    triangles: NDArray[np.int32]
    ceilings: NDArray[np.float32]
    """The nearness that a translucent surface must stay below, as it is behind those already painted."""
    colors: NDArray[np.int32]
    """A byte each of red, green and blue, and one for how much still shows through."""
    stack: NDArray[np.int32]
    scratch: NDArray[np.float32]
    notes: NDArray[np.int32]


BATCH = 32
"""Columns are shaded this many at a time, each stage in a short loop of its own that fills planes for the next."""
PLANE = (BATCH + 2) * WIDTH  # planes a power of two apart would compete for the same lines of the cache
REMEMBERED = 256
"""How many triangles' gradients are kept while shading."""

# A triangle's gradients: planes over the image, of three numbers each, for quantities that are divided by z.
NORMAL_X, NORMAL_Y, NORMAL_Z, S_OVER_Z, T_OVER_Z, ONE_OVER_Z, GRADIENTS_SIZE = range(0, 21, 3)

# Where each plane starts in `Canvas.scratch`. Vectors have the world's axes, and positions are measured from the eye.
POSITION, NORMAL, LIT, GLOSS = (3 * PLANE * index for index in range(4))
TEXTURE_U, TEXTURE_V, EXPONENT, UNSHADOWED, GRADIENTS = (PLANE * index for index in range(12, 17))
SCRATCH_SIZE = GRADIENTS + REMEMBERED * GRADIENTS_SIZE

# And in `Canvas.notes`. `TEXEL` has two more planes to work in, and `PAIRS` four texels for each pixel. `COLUMNS` has
# one number for each column, and `KEYS` two for each remembered triangle.
LEVEL, TEXEL, PAIRS, COLUMNS, KEYS = (PLANE * index for index in (0, 1, 4, 8, 9))
NOTES_SIZE = KEYS + 2 * REMEMBERED


@inlined
def column_at(view: View, row: int, column: int) -> int:
    """Return where on the canvas a column starts, for the band that holds an image's row."""
    return (row & (TILE - WIDTH)) * view.width + WIDTH * column
