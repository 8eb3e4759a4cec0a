import numpy as np
import pytest
from helpers.small_worlds import box, world
from helpers.studio import BLACK_SKY, GREEN, RED, block, camera, pixels, studio

import bandstand
from bandstand import picture

TWO = (block("near", "3 0 0 0 0 0", "1 1 1", RED), block("far", "30 9 0 0 0 0", "2 2 2", GREEN))


def test_all_of_a_world_just_fills_the_picture():
    image = picture(studio("", *TWO), size=(200, 150))
    rows, columns = np.nonzero(image.any(axis=2))
    assert image[..., 0].any() and image[..., 1].any()
    assert 0 < rows.min() < rows.max() < 149 and 0 < columns.min() < 10 and 190 < columns.max() < 199


def test_a_model_can_be_framed_alone():
    image = picture(studio("", *TWO), model="near", size=(200, 150))
    assert (image[..., 0] > 0).mean() > 0.25 and not image[..., 1].any()


def test_a_named_camera_gives_its_own_image():
    sim = studio(camera(), *TWO)
    assert np.array_equal(picture(sim, camera="sensor"), pixels(sim))


def test_collisions_are_drawn_on_request():
    sim = bandstand.load(world(BLACK_SKY, box("ghost", parts=("collision",)), ground=False))
    assert not picture(sim, size=(40, 30)).any() and picture(sim, size=(40, 30), collisions=True).any()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"camera": "rig::link::sensr"}, "Did you mean 'rig::link::sensor'"),
        ({"camera": "sensor", "size": (4, 3)}, "Leave out size"),
        ({"model": "rig"}, "no visuals"),
        ({"size": (0, 3)}, "width"),
        ({"size": 640}, "size"),
        ({"elevation": 35}, "elevation"),
    ],
)
def test_a_wrong_view_is_refused(options, said):
    with pytest.raises(bandstand.InputError, match=said):
        picture(studio(camera(), *TWO), **options)
