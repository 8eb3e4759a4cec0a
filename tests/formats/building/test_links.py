from math import inf, nan, pi

import numpy as np
import pytest
from pytest import approx

from bandstand import build
from bandstand.support.errors import InputError

BALL = build.sphere(0.1)
TETRAHEDRON = "v 0 0 0\nv 100 0 0\nv 0 100 0\nv 0 0 100\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def test_a_box_gets_the_mass_and_inertia_of_its_density():
    body = build.link("block", build.box(0.1, 0.2, 0.3, density=500)).inertial
    assert body.mass == approx(3.0)
    assert body.moments == approx((3 * 0.13 / 12, 3 * 0.10 / 12, 3 * 0.05 / 12))


def test_shapes_add_up_by_the_parallel_axis_theorem():
    ends = build.sphere(0.1, mass=1, pose=(-3, 0, 0)), build.sphere(0.1, mass=3, pose=(1, 0, 0))
    body = build.link("dumbbell", ends).inertial
    own = 0.4 * 4 * 0.1**2
    assert (body.mass, *body.center) == approx((4, 0, 0, 0))
    assert body.moments == approx((own, own + 9 + 3, own + 9 + 3))


def test_a_turned_shape_turns_its_inertia():
    body = build.link("rod", build.cylinder(0.1, 2, mass=1, pose=(0, 0, 0, 0, pi / 2, 0))).inertial
    assert body.moments[0] == approx(0.1**2 / 2)


def test_a_links_mass_scales_what_its_shapes_give():
    body = build.link("ball", BALL, mass=2).inertial
    assert (body.mass, body.moments[0]) == approx((2, 0.4 * 2 * 0.1**2))


def test_stated_mass_properties_are_kept():
    body = build.link("part", BALL, mass=2, center_of_mass=(0, 0, 1), inertia=(2, 3, 4, 0.1, 0.2, 0.3)).inertial
    assert (body.mass, body.center, body.moments, body.products) == (2, (0, 0, 1), (2, 3, 4), (0.1, 0.2, 0.3))


def test_a_mesh_in_millimetres_weighs_what_it_encloses(tmp_path):
    (tmp_path / "part.obj").write_text(TETRAHEDRON)
    body = build.link("part", build.mesh(tmp_path / "part.obj", scale=0.001, density=6000)).inertial
    assert (body.mass, *body.center) == approx((1, 0.025, 0.025, 0.025))


def test_an_open_mesh_warns_that_its_hull_is_used(tmp_path):
    (tmp_path / "open.obj").write_text(TETRAHEDRON.replace("f 2 3 4\n", ""))
    with pytest.warns(UserWarning, match="not closed"):
        build.link("part", build.mesh(tmp_path / "open.obj"))


def test_a_hole_takes_mass_from_an_extrusion():
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    assert build.link("tube", build.extrusion(square, 1, holes=[square / 2], density=1)).inertial.mass == approx(3)


def test_decoration_is_seen_and_neither_weighs_nor_collides():
    link = build.link("body", BALL, build.box(1, 1, 1, collides=False, color="#ff000080"))
    assert link.inertial == build.link("body", BALL).inertial
    assert (len(link.collisions), len(link.visuals)) == (1, 2)
    assert link.visuals[1].material.diffuse == approx((1, 0, 0, 128 / 255))


def test_shapes_of_one_kind_get_names_of_their_own():
    assert [part.name for part in build.link("body", [BALL] * 3).collisions] == ["sphere", "sphere_2", "sphere_3"]


def test_a_joint_takes_links_or_names_and_normalises_its_axis():
    joint = build.joint("slide", "prismatic", "world", build.link("cart", BALL), axis=(3, 0, 4), limits=(-1, inf))
    assert (joint.parent, joint.child, joint.axes[0].direction) == ("world", "cart", (0.6, 0, 0.8))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: build.box(1, -1, 1), "box's y must be more than 0"),
        (lambda: build.sphere(nan), "sphere's radius must be a finite number"),
        (lambda: build.sphere("1"), "sphere's radius must be a finite number"),
        (lambda: build.sphere(1, colour="red"), "Did you mean 'color'"),
        (lambda: build.sphere(1, color="tomatoe"), "Did you mean 'tomato'"),
        (lambda: build.sphere(1, color=(255, 0, 0)), "from 0 to 1"),
        (lambda: build.sphere(1, mass=1, density=1), "both a mass and a density"),
        (lambda: build.sphere(1, pose=(1,)), "sphere's pose .* must be a list of 2 or 3 or 4 or 6 or 7 finite numbers"),
        (lambda: build.sphere(1, visible="no"), "visible must be True or False"),
        (lambda: build.mesh("absent.stl"), "Looked for .*absent.stl"),
        (lambda: build.extrusion([(0, 0), (1, 1)], 1), "three or more"),
        (lambda: build.link(BALL), "the link's name"),
        (lambda: build.link("a::b"), "cannot hold '::'"),
        (lambda: build.link("world"), "reserved"),
        (lambda: build.link("a", build.link("b")), "link 'a' cannot hold a link"),
        (lambda: build.link("a", mass=1), "both a mass and an inertia"),
        (lambda: build.link("a", BALL, inertia=(1, 1, 3)), "no body has the inertia of link 'a'"),
        (lambda: build.joint("j", "revolut", "a", "b"), "Did you mean 'revolute'"),
        (lambda: build.joint("j", "revolute", "a", "a"), "to itself"),
        (lambda: build.joint("j", "revolute", "a", "world"), "Make it the parent"),
        (lambda: build.joint("j", "revolute", "a", "b", limits=(1, -1)), "limits of joint 'j'"),
        (lambda: build.joint("j", "revolute", "a", "b", axis=(0, 0, 0)), "axis of joint 'j'"),
        (lambda: build.joint("j", "revolute", "a", "b", multiplier=2), "no joint to follow"),
        (lambda: build.joint("j", "continuous", "a", "b", limits=(0, 1)), "takes no limits"),
        (lambda: build.joint("j", "fixed", "a", "b", damping=1), "is fixed"),
        (lambda: build.light("lamp", "spott"), "Did you mean 'spot'"),
    ],
)
def test_wrong_input_is_refused_by_name(make, message):
    with pytest.raises(InputError, match=message):
        make()
