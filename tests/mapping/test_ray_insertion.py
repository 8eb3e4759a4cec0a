import numpy as np
import pytest

from bandstand.mapping import OccupancyMap, ray_insertion


@pytest.mark.parametrize("origin", [(0.025, 0.025, 0.025), (-3.31, 0.4, 1.0), (5000.2, -7000.7, 3.0)])
@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_dense_box_marks_the_cells_that_single_rays_do(monkeypatch, origin, threads):
    """From a cell's centre, many rays pass exactly through corners."""
    random = np.random.default_rng(0)
    offsets = np.vstack((random.uniform(-2, 2, (5000, 3)), np.eye(3), np.zeros((1, 3))))
    hits = random.random(len(offsets)) < 0.7
    monkeypatch.setenv("BANDSTAND_THREADS", threads)
    monkeypatch.setattr(ray_insertion, "_CROSSINGS_A_PART", 20_000)
    found = []
    for cells_a_crossing in (0, np.inf):
        monkeypatch.setattr(ray_insertion, "_CELLS_A_CROSSING", cells_a_crossing)
        space = OccupancyMap(0.05)
        space.insert(offsets + origin, origin, 2.5, hits=hits)
        found.append([np.unique(cells, axis=0) for cells in (space.free(), space.occupied())])
    for by_rays, by_box in zip(*found, strict=True):
        assert len(by_rays) > 1000
        assert np.array_equal(by_rays, by_box)
