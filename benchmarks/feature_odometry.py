"""Runs the same feature odometry on our pictures of a walk through the AWS warehouse and on Gazebo Classic's.

    python benchmarks/feature_odometry.py FOLDER

FOLDER keeps Classic's pictures, as for pictures.py. Features are matched from each picture to the next, and the step is
found by PnP with RANSAC from the true depth. It needs OpenCV.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from gazebo.cases import locate
from gazebo.likeness import our_pictures
from gazebo.views import FIELD_OF_VIEW, WALK, folders
from pictures import gazebos_pictures, roots
from worlds import print_table

import bandstand
from bandstand.geometry.pose import Pose
from bandstand.render.pinhole import Pinhole
from bandstand.render.renderer import Renderer
from bandstand.support.errors import Findings

CAMERA = Pinhole.from_fov(*WALK.size, FIELD_OF_VIEW, near=0.1, far=100)
INTRINSICS = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1]])
CAMERA_FROM_OPTICAL = Pose.from_matrix(np.array(((0, 0, 1), (-1, 0, 0), (0, -1, 0))))
DETECTORS = {"ORB": (lambda: cv2.ORB_create(1500), cv2.NORM_HAMMING), "SIFT": (cv2.SIFT_create, cv2.NORM_L2)}


def steps(pictures: list[np.ndarray], depths: list[np.ndarray], detector: str) -> tuple[list[Pose], float]:
    """Return each optical frame in the one before it, and the mean number of inliers."""
    create, norm = DETECTORS[detector]
    features = [create().detectAndCompute(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), None) for each in pictures]
    found, counts = [], []
    for (before, described), (after, now_described), depth in zip(features, features[1:], depths, strict=False):
        matches = cv2.BFMatcher(norm, crossCheck=True).match(described, now_described)
        seen, again = np.array([(before[each.queryIdx].pt, after[each.trainIdx].pt) for each in matches]).swapaxes(0, 1)
        z = depth[tuple(np.rint(seen[:, ::-1]).astype(int).T)]
        known = np.isfinite(z)
        points = np.column_stack((seen, np.ones(len(seen))))[known] @ np.linalg.inv(INTRINSICS).T * z[known, None]
        cv2.setRNGSeed(0)
        _, turn, shift, inliers = cv2.solvePnPRansac(
            points, again[known], INTRINSICS, None, iterationsCount=500, reprojectionError=2.0
        )
        found.append(Pose(shift.ravel(), Pose.from_matrix(cv2.Rodrigues(turn)[0]).wxyz).inverse())
        counts.append(len(inliers))
    return found, float(np.mean(counts))


def errors(found: list[Pose], truth: list[Pose]) -> list[str]:
    """Return the root mean squares of each step's error in mm and mrad, and of the path's in mm."""
    estimate, of_steps, of_path = truth[0], [], []
    for step, before, after in zip(found, truth, truth[1:], strict=False):
        estimate, error = estimate @ step, (before.inverse() @ after).inverse() @ step
        of_steps.append((np.linalg.norm(error.position), 2 * np.linalg.norm(error.wxyz[1:])))
        of_path.append(np.linalg.norm(estimate.position - after.position))
    return [f"{1000 * np.sqrt(np.mean(np.square(each))):.2f}" for each in (*np.transpose(of_steps), of_path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    sim = bandstand.load(locate(WALK.world, roots()), search=folders(WALK, roots()))
    renderer, poses = (
        Renderer(sim.runtime.layout, Findings()),
        [Pose.from_xyz_rpy(*each) for each in WALK.views.values()],
    )
    depths = [renderer.render(pose, CAMERA, depth=True).depth for pose in poses]
    sources = {"Classic": gazebos_pictures("walk", WALK, folder), "bandstand": our_pictures(WALK, roots())}
    rows = []
    for detector in DETECTORS:
        for name, pictures in sources.items():
            found, inliers = steps(list(pictures.values()), depths, detector)
            rows.append(
                [detector, name, f"{inliers:.0f}", *errors(found, [pose @ CAMERA_FROM_OPTICAL for pose in poses])]
            )
    print_table(["Features", "Pictures", "Inliers", "Step, mm", "Step, mrad", "Path, mm"], rows)


if __name__ == "__main__":
    main()
