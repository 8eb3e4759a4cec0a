from dataclasses import replace
from math import nan, pi

import pytest
from pytest import approx

from bandstand.render.pinhole import Pinhole
from bandstand.support.errors import InputError

CAMERA = Pinhole.from_fov(640, 480, 1.047)


def test_a_field_of_view_spans_the_image_from_edge_to_edge():
    assert (CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy) == approx((554.4, 554.4, 319.5, 239.5), abs=0.05)


def test_the_finer_cameras_pixels_surround_the_coarse_ones_centres():
    camera = Pinhole(width=4, height=3, fx=5, fy=6, cx=1.2, cy=0.4, skew=0.3)
    assert camera.finer(2).rays().reshape(3, 2, 4, 2, 3).mean((1, 3)) == approx(camera.rays())


@pytest.mark.parametrize(
    "wrong", [{"width": 0}, {"height": 10**6}, {"width": 2.5}, {"fx": 0}, {"cy": nan}, {"near": 0}, {"far": 0.001}]
)
def test_an_absurd_setting_is_refused_by_name(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        replace(CAMERA, **wrong)


def test_too_many_pixels_and_too_wide_a_view_are_refused():
    with pytest.raises(InputError, match="16000×16000"):
        Pinhole.from_fov(16000, 16000, 1)
    with pytest.raises(InputError, match="field of view"):
        Pinhole.from_fov(640, 480, pi)
