"""Encodes masks as COCO annotations: an area, a bounding box and compressed run lengths."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def annotation(mask: NDArray[np.bool_]) -> dict[str, Any]:
    """Return the area, the box and the segmentation of a mask that is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)).tolist(), np.flatnonzero(mask.any(axis=0)).tolist()
    return {
        "area": int(mask.sum()),
        "bbox": [columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1],
        "segmentation": {"size": list(mask.shape), "counts": _compressed(_runs(mask))},
        "iscrowd": 0,
    }


def _runs(mask: NDArray[np.bool_]) -> list[int]:
    """Return the lengths of the runs down the columns, of which the first is outside the mask."""
    flat = mask.ravel(order="F")
    edges = np.flatnonzero(np.diff(flat, prepend=False))
    runs: list[int] = np.diff(edges, prepend=0, append=flat.size).tolist()
    return runs


def _compressed(runs: list[int]) -> str:
    """From the fourth on, a run is given against the one two before. Each is signed, five bits a letter, low first."""
    letters = []
    for index, run in enumerate(runs):
        number = run - runs[index - 2] if index > 2 else run
        while not -16 <= number < 16:
            letters.append(48 + 32 + number % 32)
            number //= 32
        letters.append(48 + number % 32)
    return bytes(letters).decode()
