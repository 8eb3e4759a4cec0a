from math import pi, sin, tan

import numpy as np
import pytest
from helpers.studio import RED, block, camera, centroid, distortion, lens, pixels, studio
from pytest import approx

from bandstand import Pose

cv2 = pytest.importorskip("cv2")


def checkerboard():
    """10 by 7 squares of 10 cm that face −x, with a white border."""

    def tile(name, x, y, z, width, height, shade):
        shape = (
            f"<pose>{x} {y} {z} 0 {-pi / 2} 0</pose><geometry><plane><size>{height} {width}</size></plane></geometry>"
        )
        return (
            f"<visual name='{name}'>{shape}<material><ambient>{shade} {shade} {shade} 1</ambient></material></visual>"
        )

    dark = [(i, j) for i in range(10) for j in range(7) if (i + j) % 2]
    squares = "".join(tile(f"s{i}_{j}", 0, 0.1 * i - 0.45, 0.1 * j - 0.3, 0.1, 0.1, 0.05) for i, j in dark)
    link = f"<link name='link'>{tile('paper', 1e-4, 0, 0, 1.2, 0.9, 0.95)}{squares}</link>"
    return f"<model name='board'><static>true</static>{link}</model>"


def test_opencv_recovers_the_intrinsics_and_the_distortion_from_checkerboards():
    optics = lens(fx=520, fy=505, cx=328.2, cy=233.7) + distortion(k1=-0.25, k2=0.08, p1=0.004, p2=-0.003)
    smooth = camera(inside=optics, width=640, height=480, form="L8").replace(
        "</image>", "<anti_aliasing>9</anti_aliasing></image>"
    )
    sim, random, seen = studio(smooth, checkerboard()), np.random.default_rng(0), []
    for _ in range(24):
        tilt = Pose.from_xyz_rpy(0, 0, 0, *random.uniform(-0.5, 0.5, 3))
        aim = Pose.from_xyz_rpy(-random.uniform(1.3, 1.9), 0, 0, 0, *random.uniform(-1, 1, 2) * (0.17, 0.28))
        sim.model("rig").set_pose(tilt @ aim)
        found, corners = cv2.findChessboardCorners(image := pixels(sim), (9, 6))
        if found:
            seen.append(cv2.cornerSubPix(image, corners, (5, 5), (-1, -1), (cv2.TERM_CRITERIA_COUNT, 30, 0)))
    board = np.array([(0.1 * i, 0.1 * j, 0) for j in range(6) for i in range(9)], np.float32)
    error, matrix, bends, *_ = cv2.calibrateCamera(
        [board] * len(seen), seen, (640, 480), None, None, flags=cv2.CALIB_FIX_K3
    )
    assert len(seen) >= 15 and error < 0.1
    assert matrix.ravel() == approx([520, 0, 328.2, 0, 505, 233.7, 0, 0, 1], abs=0.4)  # tells half a pixel's offset
    assert bends.ravel() == approx([-0.25, 0.08, 0.004, -0.003, 0], rel=0.05)
    assert sim.read("/camera_info").d == approx([-0.25, 0.08, 0.004, -0.003, 0])


@pytest.mark.parametrize(
    ("kind", "fov", "radius"),
    [
        ("equidistant", 5.0, lambda angle: angle),
        ("stereographic", 4.0, lambda angle: tan(angle / 2)),
        ("equisolid_angle", 4.5, lambda angle: sin(angle / 2)),
        ("orthographic", 2.8, sin),
        ("gnomonical", 2.0, tan),
    ],
)
def test_a_fisheye_follows_its_projection_even_behind_itself(kind, fov, radius):
    angle = 0.85 * fov / 2
    mark = block("mark", f"{2 * np.cos(angle)} {2 * sin(angle)} 0 0 0 {angle}", "0.001 0.08 0.08", RED)
    optics = f"<lens><type>{kind}</type><cutoff_angle>3</cutoff_angle></lens>"
    sim = studio(camera("wideanglecamera", optics, fov=fov, width=400, height=400), mark)
    assert centroid(pixels(sim)[..., 0] > 127) == approx(
        (199.5 - 200 * radius(angle) / radius(fov / 2), 199.5), abs=0.6
    )


def test_opencvs_fisheye_model_with_the_camera_info_finds_a_mark():
    sim = studio(
        camera("wideanglecamera", fov=3, width=400, height=300), block("mark", "1 1.5 1 0 0 0", "0.1 0.1 0.1", RED)
    )
    info, still = sim.read("/camera_info"), np.zeros(3)
    expected, _ = cv2.fisheye.projectPoints(np.array([[[-1.5, -1, 1]]]), still, still, info.k.reshape(3, 3), info.d)
    assert centroid(pixels(sim)[..., 0] > 127) == approx(expected.ravel(), abs=0.6)


def test_a_fisheye_is_black_beyond_its_cutoff():
    optics = "<lens><type>equidistant</type><cutoff_angle>0.5</cutoff_angle></lens>"
    sim = studio(camera("wideanglecamera", optics, fov=2), block("wall", "2 0 0 0 0 0", "1 50 50", RED))
    assert (pixels(sim)[..., 0] > 0).sum() == approx(pi * 40**2, rel=0.01)
