"""Writes the files of ROS's map server: an image whose top row has the greatest y, and YAML that places it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bandstand.mapping import files
from bandstand.support.storage import together

_GREYS = np.array([254, 0, 205], np.uint8)
"""Free, occupied and unknown, as ROS saves them."""
YAML = (".yaml", ".yml")


def pixels(states: NDArray[np.int8]) -> NDArray[np.uint8]:
    """Return the grey image of a grid whose row 0 has the lowest y."""
    return _GREYS[states[::-1]]


@together()
def write(path: Path, states: NDArray[np.int8], resolution: float, origin: tuple[float, ...]) -> None:
    """Write the image and its YAML side by side. `path` names either one.

    `resolution` is the side of a cell in metres, and `origin` is the x, y and yaw of the first cell's outer corner.
    """
    import yaml

    image, text = (path.with_suffix(".pgm"), path) if path.suffix.lower() in YAML else (path, path.with_suffix(".yaml"))
    facts = {"image": image.name, "mode": "trinary", "resolution": resolution, "origin": [round(x, 9) for x in origin]}
    facts |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    files.write_image(image, pixels(states))
    files.write(text, yaml.safe_dump(facts, sort_keys=False, default_flow_style=None, allow_unicode=True).encode())
