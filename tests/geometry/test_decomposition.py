import shutil
from importlib import metadata

import numpy as np
import pytest
from helpers.sample_meshes import HERE, corners_of, cuboid, indexed
from scipy.spatial import Delaunay

from bandstand.geometry.decomposition import convex_parts
from bandstand.geometry.polygons import prism
from bandstand.support.errors import InputError


def test_a_trough_keeps_its_hollow_and_is_cut_the_same_way_every_time(cache):
    pytest.importorskip("coacd")
    outline = [(0, 0), (0.1, 0), (0.1, 0.1), (0.08, 0.1), (0.08, 0.02), (0.02, 0.02), (0.02, 0.1), (0, 0.1)]
    mesh = indexed(corners_of([prism([outline], 0.1)]))
    parts = convex_parts(*mesh)
    points = [(0.05, 0.04, 0.05), (0.05, 0.011, 0.051), (0.011, 0.07, 0.051), (0.091, 0.07, 0.051)]
    assert np.any([Delaunay(part).find_simplex(points) >= 0 for part in parts], axis=0).tolist() == [False, *[True] * 3]
    shutil.rmtree(cache)
    assert [part.tolist() for part in convex_parts(*mesh)] == [part.tolist() for part in parts]


def test_a_convex_mesh_stays_whole():
    pytest.importorskip("coacd")
    assert [len(part) for part in convex_parts(*indexed(cuboid((1, 2, 3))))] == [8]


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    with pytest.raises(InputError, match=r"world.sdf:7: .*bandstand\[decomposition\] with: .*pip install"):
        convex_parts(*indexed(cuboid((1, 1, 1))), HERE)
