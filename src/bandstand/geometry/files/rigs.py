"""Reads files of skeletal animation, and caches the result."""

from pathlib import Path

import numpy as np

from bandstand.geometry.cache import Entry, cached
from bandstand.geometry.files.reading import Unreadable, read_file
from bandstand.geometry.memo import Memo, Watch
from bandstand.geometry.skeleton import Binding, Clip, Rig, Skeleton
from bandstand.support.errors import InputError, Source

_VERSION = b"1"
"""Raise it when a reader's result changes, or the order of a mesh's parts and vertices."""

_RIGS: Memo[Rig] = Memo(128 * 2**20, lambda rig: sum(array.nbytes for array in _packed(rig)[1]))


def is_capture(path: Path) -> bool:
    """Tell whether a file is BVH, whose bones have other frames than a skin's."""
    return path.suffix.lower() == ".bvh"


def read_rig(path: Path, source: Source, *, skin: bool = False) -> Rig:
    """Read the skeleton and the clip of a COLLADA or BVH file, which `source` names, and with `skin` its weights."""

    def read(watch: Watch) -> Rig:
        watch(path)
        if not is_capture(path) and path.suffix.lower() != ".dae":
            raise Unreadable("is neither COLLADA (.dae) nor BVH. Export it as one of those.")
        data = read_file(path)
        key = _VERSION, bytes([is_capture(path), skin]), data
        return _unpacked(cached("rigs", key, lambda: _packed(_parsed(data, is_capture(path), skin))))

    try:
        return _RIGS.get((path, skin), read)
    except Unreadable as error:
        raise InputError(error.about(path), source) from None


def _parsed(data: bytes, capture: bool, skin: bool) -> Rig:
    from bandstand.geometry.files.collada_rig import read_collada_rig
    from bandstand.geometry.files.motion_capture import read_bvh

    with np.errstate(all="ignore"):
        return read_bvh(data) if capture else read_collada_rig(data, skin=skin)


def _packed(rig: Rig) -> Entry:
    skeleton, clip, bindings = rig
    keys = [clip.times, clip.positions, clip.quaternions] if clip else []
    arrays = [skeleton.rest, *keys, *(array for binding in bindings for array in binding)]
    return (skeleton.names, skeleton.parents, clip is not None, len(bindings)), arrays


def _unpacked(entry: Entry) -> Rig:
    (names, parents, has_clip, parts), arrays = entry[0], iter(entry[1])
    skeleton = Skeleton(tuple(names), tuple(parents), next(arrays))
    clip = Clip(next(arrays), next(arrays), next(arrays)) if has_clip else None
    return Rig(skeleton, clip, tuple(Binding(next(arrays), next(arrays), next(arrays)) for _ in range(parts)))
