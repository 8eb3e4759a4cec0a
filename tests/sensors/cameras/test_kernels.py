"""The cameras' kernels against plain NumPy."""

import numpy as np
from pytest import approx

from bandstand.sensors.cameras import kernels
from bandstand.sensors.noise.splitmix import splitmix64

RANDOM_PLACES = np.random.default_rng(0).uniform(0, (6, 4), (50, 2)).astype(np.float32)
PIXELS = np.arange(50, dtype=np.int32)[::-1].copy()


def test_the_random_bits_are_the_published_sequence_of_splitmix64():
    first_three = splitmix64(np.arange(1, 4, dtype=np.uint64)).tolist()
    assert first_three == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_colour_is_resampled_with_tent_weights():
    face, result = np.random.default_rng(1).integers(256, size=(5, 7, 3), dtype=np.uint8), np.zeros((50, 3), np.uint8)
    kernels.resample_color(face, RANDOM_PLACES, PIXELS, result)
    across = np.maximum(1 - np.abs(RANDOM_PLACES[:, :1] - np.arange(7)), 0)
    down = np.maximum(1 - np.abs(RANDOM_PLACES[:, 1:] - np.arange(5)), 0)
    assert result[PIXELS] == approx(np.einsum("pr,pc,rck->pk", down, across, face), abs=0.501)  # rounded to bytes


def test_resampled_depth_is_exact_on_a_plane_and_never_between_two_surfaces():
    def plane(column, row):
        return 1 / (0.5 + 0.01 * column - 0.02 * row)

    face, result = plane(*np.meshgrid(range(7), range(5))).astype(np.float32), np.zeros(50, np.float32)
    kernels.resample_depth(face, RANDOM_PLACES, np.full(50, 2, np.float32), PIXELS, result)
    assert result[PIXELS] == approx(2 * plane(*RANDOM_PLACES.T))
    face[:, :3], face[:, 3:] = 1, 5
    kernels.resample_depth(face, RANDOM_PLACES, np.ones(50, np.float32), PIXELS, result)
    assert result[PIXELS] == approx(np.where(RANDOM_PLACES[:, 0] < 2.5, 1, 5))
