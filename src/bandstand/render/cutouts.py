"""Lets the rays of shadows through the holes in a mesh's texture, as between the leaves on a tree's cards."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.material import Picture
from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C
from bandstand.render.draw_list import DrawList
from bandstand.render.material_columns import FIRST_TEXEL, LEVEL_SIZE
from bandstand.render.ray_scene import RayScene
from bandstand.render.simd import (
    Integers,
    Mask,
    bits,
    first_lane,
    from_bits,
    gather,
    lane,
    read,
)
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import Triple, cross, dot, matrix, minus, plus, triple, turned
from bandstand.support.jit import inlined

_S, _T, _LEVEL, _CUTOFF, _ROW_SIZE = 0, 3, 6, 7, 8
_WHOLE = np.iinfo(np.int32).min


class Holes(NamedTuple):
    """A texture that is a hole wherever its alpha is below a cutoff."""

    image: Picture
    level: int
    repeat: tuple[float, float]
    cutoff: float


class Cutouts(NamedTuple):
    """The texture coordinates of the casters that have holes."""

    offsets: NDArray[np.int32]
    """For each target, and one more for a miss: what turns a triangle's number into its row, unless it is whole."""
    triangles: NDArray[np.float32]
    """Each row has s and t at the corners, the texture's level and the cutoff."""


def cutouts_of(casters: RayScene, draw_list: DrawList, holes: dict[int, Holes]) -> Cutouts:
    """Return the tables for some casters, which are made of a draw list's visuals, given the holes in its submeshes."""
    placed = zip(draw_list.links, draw_list.visuals, draw_list.rows, strict=True)
    submeshes = {(link, visual.name, id(visual.shape)): rows for link, visual, rows in placed}
    offsets, tables = np.full(len(casters.rows) + 1, _WHOLE, np.int32), [np.empty((0, _ROW_SIZE), np.float32)]
    known: dict[Any, int] = {}
    for target, (link, visual, form) in enumerate(casters.rows if holes else ()):
        rows = [submeshes[link, visual.name, id(visual.shape)][part] for part in form.parts]
        if form.tree is None or not any(row in holes for row in rows):
            continue
        key = id(form.tree), *(holes.get(row) for row in rows)
        if key not in known:
            known[key] = sum(map(len, tables)) - casters.first_triangles[id(form.tree)]
            tables.append(np.concatenate([_rows(draw_list, row, holes.get(row)) for row in rows])[form.tree.faces])
        offsets[target] = known[key]
    return Cutouts(offsets, np.concatenate(tables))


def _rows(draw_list: DrawList, submesh: int, holes: Holes | None) -> NDArray[np.float32]:
    part = draw_list.parts[submesh]
    table = np.zeros((len(part.faces), _ROW_SIZE), np.float32)
    if holes and part.uv is not None:
        table[:, :_LEVEL] = (part.uv * holes.repeat)[part.faces].transpose(0, 2, 1).reshape(-1, _LEVEL)
        table[:, _LEVEL:] = holes.level, holes.cutoff
    return table


@inlined
def in_holes(casters: Any, holes: Any, origin: Triple, points: Triple, targets: Integers, triangles: Integers) -> Mask:
    """Tell which of eight hits, at `points` from an origin, fall into holes. `holes` is cutouts, levels and texels."""
    (cutouts, levels, texels), frames, corners = holes, casters[1], casters[3][2]
    left, passing = bits(gather(cutouts.offsets, targets) != _WHOLE), 0
    while left:
        ray = first_lane(left)
        left &= left - 1
        target, triangle = lane(targets, ray), lane(triangles, ray)
        point = plus(
            minus(origin, triple(frames, target, ORIGIN)),
            (lane(points[0], ray), lane(points[1], ray), lane(points[2], ray)),
        )
        point = turned(matrix(frames, target, 0), point)
        a, b, c = (
            minus(triple(corners, triangle, CORNER_A), point),
            minus(triple(corners, triangle, CORNER_B), point),
            minus(triple(corners, triangle, CORNER_C), point),
        )
        normal, row = cross(minus(b, a), minus(c, a)), triangle + read(cutouts.offsets, target)
        weights = turned((cross(b, c), cross(c, a), cross(a, b)), normal)
        s, t = dot(weights, triple(cutouts.triangles, row, _S)), dot(weights, triple(cutouts.triangles, row, _T))
        level, cutoff = (
            int(read(cutouts.triangles, _ROW_SIZE * row + _LEVEL)),
            read(cutouts.triangles, _ROW_SIZE * row + _CUTOFF),
        )
        size = read(levels, 2 * level + LEVEL_SIZE)
        x, y = _wrapped(s / dot(normal, normal), size & 0xFFFF), _wrapped(t / dot(normal, normal), size >> 16)
        texel = read(texels, read(levels, 2 * level + FIRST_TEXEL) + y * ((size & 0xFFFF) + 1) + x)
        passing |= int((texel >> 24 & 255) < 255 * cutoff) << ray
    return from_bits(passing)


@inlined
def _wrapped(coordinate: float, size: int) -> int:
    share = coordinate - np.floor(coordinate)
    return int(share * size) if share > 0 else 0
