import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bandstand.formats.inertia import repair_inertias
from bandstand.geometry.inertia import Inertial
from bandstand.scene.model import Axis, Collision, JointDescription, LinkDescription, ModelDescription
from bandstand.scene.shapes import Box
from bandstand.support.errors import Findings

SOUND = Inertial(mass=2.0, moments=(1.0, 1.0, 1.0))
BRICK = (Collision(name="c", shape=Box((0.1, 0.2, 0.3))),)


def repaired(inertial, joint="revolute", collisions=(), static=False):
    """Return what becomes of the inertial of a link that is joined to a sound one."""
    links = (
        LinkDescription(name="base", inertial=SOUND),
        LinkDescription(name="tip", inertial=inertial, collisions=collisions),
    )
    joints = (JointDescription(name="j", type=joint, parent="base", child="tip", axes=(Axis(),) * (joint != "fixed")),)
    findings = Findings()
    model = repair_inertias(ModelDescription(name="m", links=links, joints=joints, static=static), findings)
    assert model.links[0].inertial == SOUND
    return model.links[1].inertial, [finding.kind for finding in findings]


def test_a_flat_plate_is_possible_and_stays_as_it_is():
    plate = Inertial(mass=1.0, moments=(1.0, 2.0, 3.0))
    assert repaired(plate) == (plate, [])


def test_moments_that_no_body_has_move_to_the_nearest_that_one_has():
    inertial, kinds = repaired(Inertial(mass=1.0, center=(1, 2, 3), moments=(1.0, 5.0, 1.0)))
    assert inertial.moments == approx((2, 4, 2))  # the foot of the perpendicular on the plane x + z = y
    assert (inertial.mass, inertial.center, kinds) == (1.0, (1, 2, 3), ["repaired"])


@pytest.mark.parametrize(("moments", "expected"), [((0, 0, 2), (1, 1, 2)), ((3, 0, 2), (3, 1, 2))])
def test_moments_left_at_zero_are_filled_in_and_the_others_kept(moments, expected):
    inertial, kinds = repaired(Inertial(mass=1.0, moments=moments))
    assert (inertial.moments, kinds) == (approx(expected), ["repaired"])


def test_a_fault_from_rounding_is_mended_without_a_word():
    inertial, kinds = repaired(Inertial(mass=1.0, moments=(0.333333, 0.333333, 0.666667)))
    assert kinds == []
    assert inertial.moments[0] + inertial.moments[1] >= inertial.moments[2]


def test_a_mass_without_inertia_gets_that_of_its_shape():
    inertial, kinds = repaired(Inertial(mass=12.0), collisions=BRICK)
    assert (inertial.mass, inertial.moments, kinds) == (12.0, approx((0.13, 0.10, 0.05)), ["repaired"])


def test_a_moving_link_without_mass_weighs_as_its_shape_in_water():
    inertial, kinds = repaired(Inertial(), collisions=BRICK)
    assert (inertial.mass, kinds) == (approx(6.0), ["repaired"])


def test_a_bare_pivot_gets_a_thousandth_of_its_neighbours_mass():
    assert repaired(Inertial())[0].mass == approx(0.002)


@pytest.mark.parametrize("options", [{"joint": "fixed"}, {"static": True}])
def test_a_link_that_cannot_move_by_itself_needs_no_mass(options):
    assert repaired(Inertial(), collisions=BRICK, **options) == (Inertial(), [])


numbers = st.floats(-1e3, 1e3) | st.sampled_from([0.0, 1e-30, 1e-13, 1.0])


@given(numbers, st.tuples(numbers, numbers, numbers), st.tuples(numbers, numbers, numbers))
def test_any_inertial_becomes_possible_and_is_then_left_alone(mass, moments, products):
    inertial, _ = repaired(Inertial(mass=mass, moments=moments, products=products))
    least, middle, greatest = np.linalg.eigvalsh(inertial.tensor)
    assert inertial.mass > 0 and least > 1e-15 and least + middle >= greatest
    assert inertial.mass == mass or mass < 1e-9
    assert repaired(inertial)[1] == []


@pytest.mark.parametrize(("centre", "moment"), [((1, 0, 0), 0.4 * 2 * 0.001**2), ((0, 0, 1), 2 * 0.13 / 12)])
def test_a_mass_with_no_inertia_stays_a_point_only_if_it_swings_on_its_hinge(centre, moment):
    inertial, kinds = repaired(Inertial(mass=2.0, center=centre), collisions=BRICK)
    assert (inertial.moments[0], kinds) == (approx(moment), ["repaired"])
