from io import BytesIO
from math import pi

import numpy as np
from helpers.small_worlds import box, world
from lxml import html
from PIL import Image

import bandstand
from bandstand.experiments import Result, Verdict
from bandstand.support.notebook import short_table
from bandstand.support.pictures import ShownPixels

NAME = "<img src=x> & $1 or $2"


def cells(thing):
    page = html.fromstring(thing._repr_html_())
    assert not page.xpath("//img")
    assert all(text == "$" or "$" not in text for text in page.itertext())
    return [each.text_content() for each in page.iter("td", "li")]


def test_a_result_shows_each_verdict_and_keeps_its_words_as_text():
    verdict = Verdict(name=NAME, line=1, passed=False, expected="a<b", happened="b<a", time=0.25, value=1, margin=-1)
    result = Result(status="failed", seed=3, message=NAME, verdicts=(verdict,), measures={NAME: 1 / 3})
    assert cells(result) == [NAME, NAME, "NOT MET", "a<b", "b<a", "0.25", NAME, "0.33333"]


def test_a_simulation_lists_its_models_until_it_is_closed():
    with bandstand.load(world(ground=False)) as sim:
        sim.spawn(f'<sdf version="1.9">{box("crate")}</sdf>', name=NAME, pose=(1, 2, 3))
        assert cells(sim)[:5] == [NAME, "1.000", "2.000", "3.000", "0"]
    assert sim._repr_html_() is None


def test_a_pose_shows_its_angles_in_degrees_too():
    shown = cells(bandstand.Pose.from_xyz_rpy(1, -1e-9, 0, yaw=pi / 2))
    assert (shown[:2], shown[5]) == (["1.0000", "0.0000"], "1.5708 (90°)")


def test_a_long_table_says_how_much_it_leaves_out():
    assert "and 60 more" in short_table(("n",), ((number,) for number in range(100)))


def test_a_picture_and_its_crops_show_themselves_and_otherwise_are_plain_arrays():
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3).view(ShownPixels)
    assert np.array(Image.open(BytesIO(pixels[:, 1:]._repr_png_()))).tolist() == pixels[:, 1:].tolist()
    assert pixels[..., 0]._repr_png_() is None
    assert (type(pixels.max()), type(pixels / 2)) == (np.uint8, np.ndarray)
