from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from bandstand.geometry.hull_splitting import split_hull


def box(lower, upper):
    hull = ConvexHull(list(product(*zip(lower, upper, strict=True))))
    return hull.points[hull.simplices]


def covered(points, parts):
    faces = (ConvexHull(part).equations for part in parts)
    return np.any([(points @ each[:, :3].T + each[:, 3] < 1e-9).all(axis=1) for each in faces], axis=0)


def test_the_parts_of_a_bracket_hold_all_its_surface_and_leave_its_corner_free():
    triangles = np.vstack((box((0, 0, 0), (0.06, 0.02, 0.013)), box((0, 0, 0), (0.007, 0.02, 0.09))))
    parts = split_hull(triangles)
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), 50)
    assert covered((weights @ triangles).reshape(-1, 3), parts).all()
    assert not covered(np.array([(0.02, 0.01, 0.03), (0.012, 0.01, 0.06)]), parts).any()


def test_a_convex_mesh_stays_whole():
    assert len(split_hull(box((0, 0, 0), (1, 2, 3)))) == 1
