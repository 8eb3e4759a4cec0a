import csv
from math import cos, sin

import pytest
from helpers.recorded_worlds import record_sample
from PIL import Image
from pytest import approx

from bandstand.cli.main import main
from bandstand.tools.plot.tables import cell


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return str(record_sample(tmp_path_factory.mktemp("sample")))


def table(run, folder, *arguments):
    assert main(["plot", run, *arguments, "-o", str(folder / "out.csv")]) == 0
    with (folder / "out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_fields_of_several_rates_share_rows_by_time(run, tmp_path):
    rows = table(
        run, tmp_path, "/imu.angular_velocity", "joint_states.velocity[right_joint]", "--from", "0.9", "--to", "1s"
    )
    assert [float(row["time"]) for row in rows] == [0.9, 0.92, 0.94, 0.96, 0.98, 1.0]
    assert float(rows[0]["/imu.angular_velocity.z"]) == approx(0.5, abs=0.05)
    speeds = [row["joint_states.velocity[right_joint]"] for row in rows]
    assert (float(speeds[0]), speeds[1]) == (approx((0.2 + 0.5 * 0.2) / 0.1, rel=0.01), "")


def test_a_model_has_its_true_pose_while_it_is_there(run, tmp_path):
    rows = table(run, tmp_path, "ball.position.z")
    assert (rows[0]["time"], rows[-1]["time"]) == ("1.05", "1.4")
    assert float(rows[-1]["ball.position.z"]) == approx(5 - 4.9 * 0.4**2, abs=0.005)


def test_a_path_follows_the_commanded_circle(run, tmp_path):
    last = table(run, tmp_path, "/odom", "/tf.transforms[base]", "--path", "--to", "1.6")[-1]
    assert (float(last["/odom.x"]), float(last["/odom.y"])) == approx((0.4 * sin(0.8), 0.4 * (1 - cos(0.8))), abs=0.01)
    assert last["/tf.transforms[base].x"] == last["/odom.x"]


def test_a_picture_has_lines_and_is_replaced_only_with_force(run, tmp_path):
    command = ["plot", run, "bot", "/odom", "--path", "-o", str(tmp_path / "out.png")]
    assert [main(command), main(command), main([*command, "--force"])] == [0, 2, 0]
    colors = {color for _, color in Image.open(tmp_path / "out.png").convert("RGB").getcolors(10**6)}
    assert {(31, 119, 180), (255, 127, 14)} < colors  # Matplotlib's first two


def test_a_drawing_names_its_fields(run, tmp_path):
    assert main(["plot", run, "/joint_states.position", "bot.orientation.yaw", "-o", str(tmp_path / "out.svg")]) == 0
    assert all(name in (tmp_path / "out.svg").read_text() for name in ("left_joint", "bot.orientation.yaw"))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["/imu.angular_velocty.z"], "Did you mean 'angular_velocity'"),
        (["/imo.x"], "Did you mean '/imu'"),
        (["/joint_states.position[7]"], "It has 2 items"),
        (["/joint_states.position[lft_joint]"], "Did you mean 'left_joint'"),
        (["/imu.header.frame_id"], "only text"),
        (["/imu", "--path"], "holds no position"),
        (["/imu.orientation.x", "--from", "60"], "runs from 0 to"),
        ([], "'/odom'"),
    ],
)
def test_a_wrong_field_is_answered_and_nothing_is_written(run, tmp_path, capsys, arguments, advice):
    assert main(["plot", run, *arguments, "-o", str(tmp_path / "out.png")]) == 2
    assert advice in " ".join(capsys.readouterr().err.split())
    assert not list(tmp_path.iterdir())


def test_no_cell_becomes_a_formula():
    texts = ("=1+1", "+a", "-a", "@a", " =a", "\t=a", "a;=b", "a-b")
    assert list(map(cell, texts)) == ["'=1+1", "'+a", "'-a", "'@a", " '=a", "\t'=a", "a;'=b", "a-b"]
    assert list(map(cell, (-1.5, True, float("-inf")))) == ["-1.5", "1", "'-inf"]
