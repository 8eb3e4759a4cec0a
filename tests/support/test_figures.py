import pytest
from lxml import etree
from PIL import Image

from bandstand.support.figures import inline_svg, page_figure, saved_figure, title_panel

NOT_MATHEMATICS = r"$\cost_$ <b>"


def draw(path):
    with saved_figure(path, (2, 1), NOT_MATHEMATICS) as figure:
        figure.subplots().plot([0, 1])
    return path


def test_the_ending_gives_the_format(tmp_path):
    with Image.open(draw(tmp_path / "a.png")) as picture:
        assert (picture.format, picture.size) == ("PNG", (240, 120))


def test_the_same_data_gives_the_same_svg(tmp_path):
    assert draw(tmp_path / "a.svg").read_bytes() == draw(tmp_path / "b.svg").read_bytes()


def test_a_figure_that_fails_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.png").write_text("old")
    with pytest.raises(ValueError, match="same first dimension"), saved_figure(path, (2, 1)) as figure:
        figure.subplots().plot([0, 1], [0])
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_figure_in_a_page_keeps_names_as_text():
    with page_figure((4, 2)) as figure:
        title_panel(figure.subplots(), NOT_MATHEMATICS)
        svg = inline_svg(figure)
    assert svg.startswith("<svg")
    assert NOT_MATHEMATICS in etree.fromstring(svg).itertext()
