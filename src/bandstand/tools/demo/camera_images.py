"""Saves the colour and depth images that the demo's camera took, as one picture."""

from pathlib import Path

import numpy as np

from bandstand.support.pictures import false_color
from bandstand.tools.demo.tour import Tour
from bandstand.tools.picture.files import save_picture

_GAP = 3
"""The white round each image, in pixels."""
_PADDING = ((0, 0), (0, 0), (_GAP, _GAP), (_GAP, _GAP), (0, 0))


def save_camera_images(tour: Tour, path: Path) -> None:
    """Save the images side by side, with the depth beneath the colour: near is yellow and far is blue."""
    colors, depths = zip(*(tour.camera_images or [tour.read_camera()]), strict=True)
    rows = np.pad((colors, false_color(np.array(depths), reverse=True)), _PADDING, constant_values=255)
    save_picture(np.vstack([np.hstack(row) for row in rows])[_GAP:-_GAP, _GAP:-_GAP], path)
