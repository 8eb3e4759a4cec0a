from math import pi

import numpy as np
import pytest
from helpers.sample_meshes import HERE, binary_stl, corners_of, cuboid
from numpy.testing import assert_allclose

from bandstand.geometry.pose import Pose
from bandstand.scene.mass import inertial_of
from bandstand.scene.shapes import Box, Capsule, Cone, Cylinder, Ellipsoid, Mesh, Plane, Polyline, Sphere
from bandstand.scene.triangles import triangles
from bandstand.support.errors import Findings, InputError


@pytest.fixture
def weigh(tmp_path):
    def weigh(*corners):
        (tmp_path / "part.stl").write_bytes(binary_stl(np.concatenate(corners)))
        inertial = inertial_of(Mesh(tmp_path / "part.stl"), 2, HERE, findings := Findings())
        return inertial, [finding.kind for finding in findings]

    return weigh


@pytest.mark.parametrize(
    ("shape", "mass", "moments_per_mass"),
    [
        (Box((1, 2, 3)), 12, (13 / 12, 10 / 12, 5 / 12)),
        (Polyline((((0, 0), (1, 0), (1, 2), (0, 2)),), 3), 12, (13 / 12, 10 / 12, 5 / 12)),
        (Sphere(3), 72 * pi, (3.6, 3.6, 3.6)),
        (Capsule(3, 0), 72 * pi, (3.6, 3.6, 3.6)),
        (Cylinder(2, 6), 48 * pi, (4, 4, 2)),
    ],
)
def test_solids_have_their_textbook_inertia(shape, mass, moments_per_mass):
    inertial = inertial_of(shape, 2, HERE, Findings())
    assert inertial.mass == pytest.approx(mass)
    assert_allclose(inertial.tensor, mass * np.diag(moments_per_mass), atol=1e-9)


@pytest.mark.parametrize("shape", [Capsule(1, 2), Cone(1, 3), Ellipsoid((1, 2, 3))], ids=repr)
def test_closed_forms_agree_with_the_integral_over_triangles(weigh, shape):
    exact = inertial_of(shape, 2, HERE, Findings())
    summed, kinds = weigh(corners_of(triangles(shape, HERE, Findings())))
    assert_allclose((summed.mass, *summed.moments), (exact.mass, *exact.moments), rtol=0.015)  # flat sides
    assert_allclose(summed.center, exact.center, atol=1e-6)
    assert kinds == []


@pytest.mark.parametrize("flipped", [slice(0), slice(None), slice(None, None, 3)], ids=["outward", "inward", "mixed"])
def test_a_mesh_off_centre_has_the_inertia_of_its_solid_however_it_is_wound(weigh, flipped):
    pose = Pose.from_xyz_rpy(10, 2, 3, 0.3, 0.2, 0.1)
    corners = pose.apply(cuboid((1, 2, 3)))
    corners[flipped] = corners[flipped, ::-1]
    expected, (inertial, _) = inertial_of(Box((1, 2, 3)), 2, HERE, Findings()).transformed(pose), weigh(corners)
    assert_allclose(inertial.tensor, expected.tensor, atol=1e-4)  # STL has seven digits
    assert_allclose(inertial.center, expected.center, atol=1e-5)


def test_a_cavity_weighs_nothing(weigh):
    assert weigh(cuboid((2, 2, 2)), cuboid((1, 1, 1))[:, ::-1])[0].mass == pytest.approx(14)


def test_an_open_mesh_weighs_as_its_hull_and_says_so(weigh):
    inertial, kinds = weigh(cuboid((1, 2, 3))[2:])
    assert (inertial.mass, kinds) == (pytest.approx(12), ["approximated"])


def test_flat_things_have_no_mass(weigh):
    with pytest.raises(InputError, match=r"part.stl is flat"):
        weigh(cuboid((1, 2, 3))[:2])
    assert inertial_of(Plane(), 2, HERE, findings := Findings()).mass == 0
    assert [finding.kind for finding in findings] == ["ignored"]
