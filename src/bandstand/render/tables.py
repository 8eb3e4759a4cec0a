"""The tables and buffers that the rasteriser's kernels are given, and the names of their columns.

An image is made in tiles of its whole width and `TILE` rows, each by one thread and with no regard to the others. A
tile is a few bands of eight rows, and the eight pixels of one column of a band are a cell. A cell that one triangle
covers holds only that triangle and its plane. Any other is split: it gets a slot, with a value for each sample.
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
SPLIT = -2
"""The owner of a cell that has a slot."""

SAMPLES = 4
_OFFSETS = np.array([(0, 0), (-0.125, -0.375), (0.375, -0.125), (-0.375, 0.125), (0.125, 0.375)], np.float32)
"""A pixel's centre, and then the rotated grid on which graphics cards take four samples."""
SAMPLE_REACH = 0.375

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

# The columns of `ShadingTables.attributes`: the normals at a triangle's corners, then their s and their t in each set.
CORNER_NORMALS, CORNER_S, CORNER_T, CORNER_SECOND_S, ATTRIBUTES_SIZE = 0, 9, 12, 15, 21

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
        ("waning", np.float32),  # the share that it loses for each metre, besides its attenuation
        ("in_shadow", np.float32),  # the share that is left in its shadows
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
    samples: int
    """1 or `SAMPLES` for each pixel."""
    reach: float
    """How far they lie from its centre along either axis, in pixels."""
    stride: int
    """Inside a triangle, light may be worked out for every so many columns, and interpolated between them."""
    grain: float
    """The angle that a texel of a shadow should cover, in radians."""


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


class Haze(NamedTuple):
    """The fog, as kernels read it."""

    kind: int
    color: Triple
    start: float
    rate: float


class ShadingTables(NamedTuple):
    """The materials, textures, lights and fog, which only colour images need."""

    materials: NDArray[np.float32]
    """A row of `material_columns` for each submesh, and a last one for the sky."""
    attributes: NDArray[np.float32]
    """A row for each triangle."""
    levels: NDArray[np.int32]
    """A row for each level of each mip-map."""
    texels: NDArray[np.int32]
    lights: NDArray[Any]
    light_frames: NDArray[np.float64]
    """Each light shines along its frame's first axis."""
    haze: Haze
    physical: bool
    """Whether the look is gz-sim's, in linear light."""


class Canvas(NamedTuple):
    """What one thread has drawn on its tile, and its scratch space. Every array is flat."""

    owners: NDArray[np.int32]
    """Each cell's submesh, or `NOTHING` or `SPLIT`."""
    contents: NDArray[np.int32]
    """Each cell's triangle, or where its slot starts."""
    planes: NDArray[np.float32]
    """See `planes_at`."""
    values: NDArray[np.float32]
    """The slots' floats."""
    marks: NDArray[np.int32]
    """The slots' integers, at the same places."""
    pixels: NDArray[np.int32]
    """The results, cell by cell: a byte each of red, green and blue, or else a visual."""
    stack: NDArray[np.int32]
    scratch: NDArray[np.float32]
    notes: NDArray[np.int32]


class Fragments(NamedTuple):
    """One thread's lists of what is to be shaded on its tile."""

    records: NDArray[np.int32]
    """`FRAGMENT_SIZE` numbers for each."""
    latest: NDArray[np.int32]
    """Where each submesh's last one starts, after the sky's, or −1."""


FRAGMENT_SIZE = 5

# A cell's plane of nearness, which is 1 / z, is `ACROSS` × u + `DOWN` × v + `BASE`. `FARTHEST` is its least nearness.
ACROSS, DOWN, BASE, FARTHEST, CELL_SIZE = range(0, 5 * WIDTH, WIDTH)

_PER_SLOT = SAMPLES * WIDTH
NEARNESS, THROUGH, SUMS, CEILING, SLOT_SIZE = range(0, 5 * _PER_SLOT, _PER_SLOT)
"""A slot's values. For each sample: its nearness, how much still shows through what is painted, and the nearness that a
translucent surface must stay below to lie behind that. For each pixel: the sums of its red, green and blue."""
SEEN_SUBMESH, SEEN_TRIANGLE = 0, _PER_SLOT
"""A slot's marks, for each sample."""

BATCH = 32
"""This many cells of one submesh are lit at a time, each stage in a short loop that fills planes for the next."""
MAX_STRIDE = 8
PLANE = (BATCH + 2) * WIDTH  # planes a power of two apart would compete for the same lines of the cache
REMEMBERED = 256
"""How many triangles' gradients are kept while shading."""
GRADIENTS_SIZE = 33

# Where each plane starts in `Canvas.scratch`. Vectors have the world's axes, and positions are measured from the eye.
# `FACET` is the triangle's own normal. Each of `COORDINATES` is s, t, and the halvings of its map that fit a pixel.
POSITION, NORMAL, FACET, LIT, GLOSS, TOWARDS, TANGENT, BITANGENT, OUTWARDS, HEAD_ON = range(0, 30 * PLANE, 3 * PLANE)
COORDINATES, SECOND_COORDINATES, THIRD_COORDINATES = range(30 * PLANE, 39 * PLANE, 3 * PLANE)
PIXEL_U, PIXEL_V, DEPTH, STRENGTH, ROUGH, METAL, GRADIENTS = range(39 * PLANE, 46 * PLANE, PLANE)
SCRATCH_SIZE = GRADIENTS + REMEMBERED * GRADIENTS_SIZE

# And in `Canvas.notes`. For each cell of a batch, `TARGETS` has its number, `SPANS` how many cells it colours from
# there on, and `COVERED` a bit for each of its samples if it is split. `KEYS` has two numbers for each remembered
# triangle, and `TEXELS` a long plane for each map.
SLOTS_TAKEN, TARGETS, SPANS, COVERED, TRIANGLES = 0, BATCH, 2 * BATCH, 3 * BATCH, 4 * BATCH
KEYS = TRIANGLES + PLANE
TEXELS = KEYS + 2 * REMEMBERED
TEXEL_PLANE = MAX_STRIDE * PLANE
NOTES_SIZE = TEXELS + 8 * TEXEL_PLANE


@inlined
def cell_at(view: View, row: int, column: int) -> int:
    """Return the number, in its tile, of the cell that holds a pixel."""
    return ((row & (TILE - 1)) >> 3) * view.width + column


@inlined
def planes_at(cell: int) -> int:
    """Return where a cell's plane starts. Those of eight cells lie together, to be loaded as lanes."""
    return (cell >> 3) * CELL_SIZE + (cell & 7)


@inlined
def sample_offset(view: View, sample: int) -> tuple[float, float]:
    """Return how far to the right of a pixel's centre a sample lies, and how far below."""
    row = np.uint64(sample + (view.samples > 1))
    return _OFFSETS[row, 0], _OFFSETS[row, 1]
