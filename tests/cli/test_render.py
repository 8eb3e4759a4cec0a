import sys

import numpy as np
import pytest
from helpers.small_worlds import box, world
from helpers.studio import BLACK_SKY, centroid
from PIL import Image

from bandstand.cli.main import main


@pytest.fixture
def falling(tmp_path):
    (tmp_path / "fall.sdf").write_text(world(BLACK_SKY, box("box", "0 0 0 0 0 0"), ground=False))
    return ["render", str(tmp_path / "fall.sdf"), "--size", "121x91", "-o"]


def test_a_picture_is_saved_at_the_size_asked(falling, tmp_path):
    assert main([*falling, str(tmp_path / "out.png"), "--azimuth", "-90", "--for", "1s"]) == 0
    image = np.array(Image.open(tmp_path / "out.png"))
    assert image.shape == (91, 121, 3) and image[45, 60].any() and not image[0, 0].any()


def test_a_gif_shows_a_box_fall_in_real_time(falling, tmp_path):
    assert main([*falling, str(tmp_path / "out.gif"), "--pose", "-5,0,0,0,0,0", "--for", "0.5s", "--fps", "10"]) == 0
    with Image.open(tmp_path / "out.gif") as film:
        film.seek(5)
        assert (film.n_frames, film.info["duration"]) == (6, 100)
        drop = (centroid(np.array(film.convert("L")) > 0)[1] - 45) * 5 / (60.5 / np.tan(np.pi / 8))
    assert drop == pytest.approx(9.8 * 0.5**2 / 2, abs=0.03)


@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_a_video_has_a_frame_for_each_tick(falling, tmp_path, name):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    assert main([*falling, str(tmp_path / name), "--for", "0.5s"]) == 0
    facts, *frames = ffmpeg.read_frames(str(tmp_path / name))
    assert (facts["size"], facts["fps"], len(frames)) == ((122, 92), 20, 11)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["out.txt"], ".png"),
        (["out.mp4"], "bandstand[video]"),
        (["out.gif", "--fps", "0"], "frames a second"),
        (["out.gif", "--for", "100000s"], "memory"),
        (["out.png", "--pose", "1,2,3,4,5"], "--pose"),
        (["out.png", "--camera", "none"], "Leave out size"),
    ],
)
def test_a_wrong_request_is_explained_and_writes_nothing(falling, tmp_path, monkeypatch, capsys, arguments, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    assert main([*falling, *arguments]) == 2
    assert said in " ".join(capsys.readouterr().err.split())
    assert [file.name for file in tmp_path.iterdir()] == ["fall.sdf"]
