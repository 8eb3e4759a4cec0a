import pickle
from math import inf, nan

import numpy as np
import pytest
from pytest import approx

from bandstand import InputError
from bandstand.mapping import OccupancyMap

ORIGIN = (0.05, 0.05, 0.05)


def with_wall(**parameters):
    """A wall in the cells from x = 1 to 1.1, seen from the origin's cell."""
    y, z = np.mgrid[-0.45:0.5:0.1, -0.45:0.5:0.1]
    space = OccupancyMap(0.1, **parameters)
    space.insert(np.stack((np.full_like(y, 1.05), y, z), axis=-1), ORIGIN)
    return space


def test_a_ray_clears_the_cells_before_its_point():
    space = with_wall()
    assert space.state([(0.5, 0.05, 0.05), (1.05, 0.05, 0.05), (1.2, 0, 0), (nan, 0, 0)]).tolist() == [0, 1, -1, -1]
    assert space.probability([(0.5, 0.05, 0.05), (1.05, 0.05, 0.05), (5, 5, 5)]) == approx([0.4, 0.7, 0.5])
    assert np.array(space.bounds) == approx(np.array([(0, -0.5, -0.5), (1.1, 0.5, 0.5)]))


def test_an_obstacle_that_leaves_is_cleared_in_nine_scans_however_long_it_stood():
    space, spot = OccupancyMap(0.1), (1.05, 0.05, 0.05)
    for _ in range(50):
        space.insert([spot], ORIGIN)
    assert space.probability(spot) == approx(0.971)
    states = []
    for _ in range(9):  # logit(0.971) / -logit(0.4) is 8.7
        space.insert([(2.05, 0.05, 0.05)], ORIGIN)
        states.append(space.state(spot))
    assert states == [1] * 8 + [0]


def test_rays_beyond_the_range_and_misses_only_clear():
    space = OccupancyMap(0.1)
    space.insert([(1e30, 0, 0), (0.05, 5000, 0.05), (0.05, 0.05, 1.05)], ORIGIN, 2, hits=[True, True, False])
    assert len(space.occupied()) == 0
    assert space.state([(1.9, 0.05, 0.05), (0.05, 1.9, 0.05), (0.05, 0.05, 0.95)]).tolist() == [0, 0, 0]
    assert space.state([(2.2, 0.05, 0.05), (0.05, 0.05, 1.05)]).tolist() == [-1, -1]


@pytest.mark.parametrize("points", [[], np.empty((0, 3)), [(nan, 0, 0), (inf, 1, 1)]])
def test_empty_clouds_and_points_that_are_not_finite_add_nothing(points):
    space = OccupancyMap(0.1)
    space.insert(points, ORIGIN)
    assert space.bounds is None
    assert space.distance(ORIGIN) == inf
    assert np.isnan(space.nearest(ORIGIN)).all()


def test_it_is_as_fine_at_the_coordinates_of_a_national_grid():
    far, space = np.array([500_000, 5_400_000, 0]), OccupancyMap(0.02)
    space.insert([np.add(far, (1.01, 0.01, 0.01))], far + 0.01)
    assert space.occupied() - far == approx(np.array([(1.01, 0.01, 0.01)]), abs=1e-6)
    assert len(space.free()) == 50


def test_what_would_exhaust_memory_is_refused_and_changes_nothing():
    space = with_wall(max_bytes=2**21)
    with pytest.raises(InputError, match="16,384 cells"):
        space.insert([(5000, 0, 0)], ORIGIN)
    with pytest.raises(InputError, match="limit of 2 MiB"):
        space.insert([(900, 0, 0), (0, 900, 0)], ORIGIN)
    with pytest.raises(InputError, match=r"at least 0\.0001"):
        OccupancyMap(1e-6)
    space.insert([], ORIGIN)
    assert np.array_equal(space.free(), with_wall().free())
    assert space.probability((0.5, 0.05, 0.05)) == approx(0.4)


def test_memory_does_not_grow_with_the_number_of_scans():
    space = with_wall()
    before = space.nbytes
    for _ in range(100):
        space.insert(space.occupied(), ORIGIN)
    assert space.nbytes == before


@pytest.mark.parametrize(
    "call",
    [
        lambda space: space.insert([(1, 2)], ORIGIN),
        lambda space: space.insert("cloud", ORIGIN),
        lambda space: space.insert([(1, 2, 3)], (nan, 0, 0)),
        lambda space: space.insert([(1, 2, 3)], ORIGIN, -1),
        lambda space: space.insert([(1, 2, 3)], ORIGIN, hits=[]),
        lambda space: space.cast(ORIGIN, (0, 0, 0), 1),
        lambda space: space.box_state((1, 1, 1), (0, 0, 0)),
        lambda space: space.distance_field((0, 0, 0), (1e3, 1e3, 1e3), 1),
        lambda space: space.inflated(1e3),
        lambda space: space.save("map.txt"),
        lambda space: OccupancyMap(0.1, hit=0.2),
    ],
)
def test_wrong_arguments_are_refused(call):
    with pytest.raises(InputError):
        call(with_wall())


def test_boxes_rays_and_distances():
    space = with_wall()
    assert space.box_state((0.8, -0.1, -0.1), (1.0, 0.1, 0.1)) == 0
    assert space.box_state((0.8, -0.1, -0.1), (1.01, 0.1, 0.1)) == 1
    assert space.box_state((-1e6, -1e6, -1e6), (1, 1e6, 1e6)) == -1
    assert space.cast(ORIGIN, [(2, 0, 0), (4, 1, 0), (-1, 0, 0)], 5) == approx([0.95, 0.95 * 17**0.5 / 4, inf])
    assert space.cast(ORIGIN, (-1, 0, 0), 5, unknown_stops=True) == approx(0.05)
    assert space.cast(ORIGIN, (1, 0, 0), 0.9) == inf
    assert space.distance([ORIGIN, (1.05, 0.75, 0.85)]) == approx([1, 0.5])
    assert space.nearest((3, 0.04, 0.06)) == approx((1.05, 0.05, 0.05))
    assert space.distance_field((0, 0, 0), (0.8, 0.1, 0.1), 0.75).ravel() == approx(
        [0.75] * 3 + [0.7, 0.6, 0.5, 0.4, 0.3]
    )


def test_inflation_grows_a_cell_into_a_ball_and_leaves_the_original():
    space = OccupancyMap(0.1)
    space.insert([ORIGIN], (1, 0, 0))
    assert len(space.inflated(0.2).occupied()) == 33  # the lattice points within 2 of zero
    assert len(space.occupied()) == 1


def test_a_copy_goes_its_own_way():
    space = with_wall()
    for other in (space.copy(), pickle.loads(pickle.dumps(space))):
        other.insert([(0.05, 3.05, 0.05)], ORIGIN)
        assert (len(other.occupied()), len(space.occupied())) == (101, 100)


@pytest.mark.parametrize("origin", [(0, 0, 0), (-0.3, 0.7, 0.1), (500_000.1, 5_000_000.3, 0)])
def test_an_array_of_voxels_comes_back_with_unknown_cells_round_it(origin):
    solid = np.random.default_rng(0).random((20, 3, 5)) < 0.5
    space = OccupancyMap.from_array(solid, 0.1, origin)
    states = space.state_field(np.subtract(origin, 0.05), np.add(origin, (2.05, 0.35, 0.55)))
    assert np.array_equal(states, np.pad(solid.astype(int), 1, constant_values=-1))
    with pytest.raises(InputError, match="3D array of booleans"):
        OccupancyMap.from_array(solid[0], 0.1)
