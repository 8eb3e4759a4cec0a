import csv
import sys
from math import degrees, pi

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import bandstand
from bandstand import InputError, Pose, build

cv2 = pytest.importorskip("cv2")

from bandstand.manipulation.tracking import Marker, Track, Tracker, add_markers, d435, track  # noqa: E402

MARKERS = [Marker(number, 0.036, (x, -0.01, 0, pi / 2, 0, 0)) for number, x in enumerate((-0.085, 0.085))]
START = Pose((0, 0, 0.3))
MATRIX = np.array([(900.0, 0, 330), (0, 905, 235), (0, 0, 1)])


def laboratory(seed=0):
    bar = build.model("bar", build.box(0.225, 0.02, 0.05, color="silver"), pose=START, static=True)
    camera = d435(position=(0.1, -0.5, 0.4), target=START.xyz)
    return bandstand.load(build.world("lab", add_markers(bar, MARKERS), camera), seed=seed)


def errors(found, true):
    """Millimetres and degrees."""
    difference = true.inverse() @ found
    return 1000 * np.linalg.norm(difference.position), degrees(np.linalg.norm(difference.rpy))


def photograph(marker, pose, distortion=()):
    """Colour and depth in millimetres of a printed marker, made by OpenCV alone."""
    pixels = np.mgrid[0:480:0.5, 0:640:0.5][::-1].reshape(2, -1).T - 0.25
    rays = cv2.undistortPoints(pixels[:, None], MATRIX, np.array(distortion or (0.0,) * 4)).reshape(-1, 2)
    rays = np.column_stack([rays, np.ones(len(rays))])
    depth = (pose.position @ pose.rotation[:, 2]) / (rays @ pose.rotation[:, 2])
    on_paper = pose.inverse().apply(rays * depth[:, None])[:, :2] * (1, -1) / marker.size * 600 + 299.5
    paper = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50).generateImageMarker(marker.id, 600)
    fine = cv2.remap(paper, on_paper.reshape(960, 1280, 2).astype("f4"), None, cv2.INTER_LINEAR, borderValue=255)
    grey = cv2.GaussianBlur(cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA), (0, 0), 1.0) // 2 + 40
    return grey, np.rint(1000 * cv2.resize(depth.reshape(960, 1280), (640, 480))).astype(np.uint16)


@pytest.fixture(scope="module")
def photo():
    marker, pose = Marker(7, 0.06), Pose.from_xyz_rpy(0.08, -0.04, 0.55, pi - 0.4, 0.3, 0.7)
    return marker, pose, *photograph(marker, pose, (-0.2, 0.1, 0.001, 0.002))


def test_a_bar_is_located_at_each_frame_wherever_it_is_put():
    sim, random = laboratory(), np.random.default_rng(0)
    path = track(sim, MARKERS)
    for _ in range(8):
        pose = START @ Pose.from_xyz_rpy(*random.uniform(-0.04, 0.04, 3), *random.uniform(-0.4, 0.4, 3))
        sim.model("bar").set_pose(pose)
        sim.run(0.25)
        millimetres, angle = errors(path.poses[-1], pose)
        # A pixel is 0.8 mm. Depth noise of 1.2 mm on 2×1500 pixels that spread by 9 mm tilts the bar by 0.14°.
        assert millimetres < 0.4 and angle < 0.6
        assert path.sightings[-1].markers[1] == approx(pose.apply((0.085, -0.01, 0)), abs=4e-4)
    assert path.times == approx(np.arange(9) / 4)
    assert all(each.from_depth for each in path.sightings) and not sim.findings


def test_the_change_is_in_the_objects_own_axes_and_stopping_ends_it():
    sim, first, move = laboratory(), START @ Pose.from_xyz_rpy(yaw=0.4), Pose.from_xyz_rpy(0.01, 0, 0.03, pitch=0.5)
    sim.model("bar").set_pose(first)
    with track(sim, MARKERS, "camera") as path:
        sim.run(0.6)
        sim.model("bar").set_pose(first @ move)
        assert path.look().time == approx(0.6)
        sim.run(0.5)
    sim.run(0.5)
    assert len(path.sightings) == 6
    assert np.less(errors(path.change(frames=3), move), 0.5).all()


def test_a_camera_that_moves_sees_a_still_bar_stay_still():
    sim = laboratory()
    path = track(sim, MARKERS)
    sim.model("camera").set_pose(Pose.from_xyz_rpy(-0.2, -0.4, 0.3, roll=1.0, yaw=1.1))
    sim.run(0.25)
    assert len(path.poses) == 2 and np.less(errors(path.change(), Pose()), 0.6).all()


def test_noise_follows_the_seed():
    poses = [track(laboratory(seed), MARKERS).poses for seed in (1, 1, 2)]
    assert poses[0] == poses[1] != poses[2]


def test_markers_out_of_sight_are_named_and_leave_empty_cells(tmp_path):
    sim = laboratory()
    path = track(sim, MARKERS)
    sim.spawn(build.model("hand", build.box(0.06, 0.01, 0.08), static=True), pose=Pose((0.085, -0.03, 0.3)))
    sim.run(0.25)
    sim.model("bar").set_pose(START @ Pose.from_xyz_rpy(yaw=pi))
    sim.run(0.25)
    _, half, hidden = path.sightings
    assert (half.missing, half.reason) == ((1,), "marker 1 is out of sight.")
    assert errors(half.pose, START)[0] < 2  # one marker's tilt of 0.2° or so, 85 mm from the centre
    assert not hidden and hidden.missing == (0, 1)
    with pytest.raises(InputError, match=r"none of 1 frames.*marker 0 is out of sight"):
        Track([hidden]).change()
    with pytest.raises(InputError, match="not located in the last 1 of 3 frames"):
        path.change()
    assert errors(Track(filter(None, path.sightings)).change(), Pose())[0] < 2

    path.save(tmp_path / "path.csv", axes="unity")
    path.save(tmp_path / "path.png")
    with (tmp_path / "path.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(rows[0][f"marker_1_{axis}"]) for axis in "xyz"] == approx([0.01, 0.3, 0.085], abs=4e-4)
    assert rows[1]["x"] and not rows[1]["marker_1_x"] and not rows[2]["x"]
    assert np.ptp(Image.open(tmp_path / "path.png")) > 0


@pytest.mark.parametrize("with_depth", [True, False])
def test_files_from_a_blurred_and_distorting_camera_are_tracked(tmp_path, photo, with_depth):
    marker, pose, grey, depth = photo
    depth = np.where(np.random.default_rng(0).random(depth.shape) < 0.3, 0, depth)  # holes
    depth[::7, ::5] = 2000  # and stray readings
    Image.fromarray(grey).convert("RGB").save(tmp_path / "colour é.jpg", quality=90)
    Image.fromarray(depth).save(tmp_path / "depth.png")
    tracker = Tracker(marker, MATRIX, (-0.2, 0.1, 0.001, 0.002))
    seen = tracker.locate(tmp_path / "colour é.jpg", tmp_path / "depth.png" if with_depth else None)
    millimetres, angle = errors(seen.pose, pose)
    assert seen.from_depth == with_depth
    assert millimetres < (0.2 if with_depth else 1.2) and angle < 0.3  # a fifth of a pixel in 100 is 1.1 mm of distance


def test_depth_in_the_wrong_unit_gives_no_pose_and_says_why(photo):
    marker, _, grey, depth = photo
    seen = Tracker(marker, MATRIX).locate(grey, depth.astype(float))
    assert not seen and "unit of depth" in seen.reason
    assert Tracker(marker, MATRIX).locate(grey, depth.astype(float), depth_scale=0.001)


def test_a_marker_that_is_seen_twice_is_not_guessed_at(photo):
    marker, _, grey, _ = photo
    assert Tracker(marker, MATRIX).locate(np.hstack([grey, grey])).reason == "marker 7 is seen twice."


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Marker(50, 0.04), "from 0 to 49"),
        (lambda: Marker(0, 40), "in metres"),
        (lambda: Marker(0, 0.04, dictionary="4x4_5"), "Did you mean '4X4_50'"),
        (lambda: Tracker([MARKERS[0]] * 2, MATRIX), "two markers have the id 0"),
        (lambda: Tracker(MARKERS, np.zeros(9)), "calibrated"),
        (lambda: Tracker(MARKERS, MATRIX).locate(np.zeros((48, 64)), np.zeros((24, 32))), "32×24.*aligned"),
        (lambda: Tracker(MARKERS, MATRIX).locate("absent.png"), "cannot read absent.png"),
        (lambda: Tracker(MARKERS, MATRIX).locate(__file__), "no PNG"),
        (lambda: add_markers(build.model("box", build.box(1, 1, 1)), MARKERS, link="lnk"), "Did you mean 'link'"),
        (lambda: track(laboratory(), MARKERS, "camra"), "Did you mean 'camera'"),
        (lambda: Track().save("path.txt"), "End it in .csv"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_without_opencv_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(InputError, match=r"bandstand\[tracking\]"):
        Marker(0, 0.04)
