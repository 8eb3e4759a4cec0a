"""Each Gazebo's look, held to its own pictures of our stages."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.gazebo.likeness import color_error, our_pictures, similarity
from benchmarks.gazebo.views import SEEN, STAGES


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_looks_as_it_does_in_its_gazebo(name):
    """The Classic that took these pictures draws no shadows on software GL."""
    for view, ours in our_pictures(STAGES[name], {}, shadows=None if STAGES[name].peer == "gz" else False).items():
        theirs = np.asarray(Image.open(SEEN / f"{name}-{view}.png"))
        assert color_error(ours, theirs) < 3
        assert similarity(ours, theirs) > 0.94
        if view == "above":  # No swatch is wrong as a whole: each fills some blocks of 16×16, which are not all edge.
            blocks = np.abs(ours.astype(int) - theirs).max(axis=2).reshape(15, 16, 20, 16)
            assert np.percentile(blocks, 25, axis=(1, 3)).max() < 12
