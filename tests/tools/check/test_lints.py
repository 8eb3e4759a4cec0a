"""Each lint fires on the mistake that it is for, and on nothing in a sound model."""

from dataclasses import replace
from math import pi

import pytest
from PIL import Image

from bandstand import build
from bandstand.tools.check.checker import check

CUBE = build.box(0.1, 0.1, 0.1)
BASE = build.link("base", CUBE)


def suspicions(source):
    return [finding.message for finding in check(source) if finding.kind == "suspicious"]


def only(source):
    (message,) = suspicions(source)
    return message


def cube_file(folder, side):
    corners = "".join(f"v {x} {y} {z}\n" for x in (0, side) for y in (0, side) for z in (0, side))
    (folder / "cube.obj").write_text(corners + "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n")
    return folder / "cube.obj"


def hinged(**options):
    arm = build.link("arm", CUBE, pose=(0, 0, 0.2))
    return build.model("robot", BASE, arm, build.joint("elbow", "revolute", BASE, arm, **options))


def test_sound_models_have_no_suspicion():
    things = {
        "lead": build.box(0.1, 0.1, 0.1, density=11300),
        "foam": build.box(1, 1, 1, density=15),
        "rod": build.cylinder(0.002, 1, pose=(0, 0, 0, pi / 2, 0, 0)),
        "sheet": build.box(1, 1, 0.0005, density=7800),
    }
    models = [build.model(name, part, pose=(3 * i, 3, 0.5)) for i, (name, part) in enumerate(things.items())]
    assert (
        suspicions(build.world("yard", models, build.place(hinged(limits=(-2 * pi, 2 * pi)), pose=(0, 0, 0.049)))) == []
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mass": 1000}, "kilograms, not grams"),
        ({"mass": 1e-5}, "lighter than air"),
        ({"inertia": (1, 1, 1)}, "inertia of 1 kg m², where a solid box of its mass and size has 0.0017"),
        ({"inertia": (1e-9, 1e-9, 1e-9)}, "spin at a touch"),
        ({"center_of_mass": (0, 0, 2)}, "centre of mass 1.95 m outside"),
    ],
)
def test_mass_properties_that_no_such_body_has(options, expected):
    assert expected in only(build.model("block", build.link("link", CUBE, **options)))


def test_links_on_fixed_joints_are_judged_together():
    mount = build.link("mount", build.box(0.05, 0.05, 0.05), mass=1e-6, inertia=(1e-6, 1e-6, 1e-6))
    assert suspicions(build.model("robot", BASE, mount, build.joint("bolt", "fixed", BASE, mount))) == []


def test_a_static_model_may_have_any_mass():
    assert suspicions(build.model("wall", build.box(9, 9, 9, mass=1), static=True)) == []


def test_a_marker_link_that_sdf_gives_a_kilogram():
    marker = build.link("imu_link", mass=1, inertia=(1, 1, 1))
    assert "'imu_link' has no shape" in only(
        build.model("robot", BASE, marker, build.joint("j", "fixed", BASE, marker))
    )


@pytest.mark.parametrize(
    ("side", "unit"), [(100, "millimetres, give it the scale 0.001 "), (10, "centimetres"), (4, "inches")]
)
def test_a_visual_in_another_unit_than_the_collision(tmp_path, side, unit):
    assert unit in only(build.model("part", CUBE, build.mesh(cube_file(tmp_path, side), collides=False)))


def test_a_collision_mesh_far_larger_than_its_inertia(tmp_path):
    link = replace(build.link("link", build.mesh(cube_file(tmp_path, 100), visible=False)), inertial=BASE.inertial)
    assert "is 100 m long, and the link's inertia" in only(build.model("part", link))


def test_a_mesh_that_was_scaled_twice(tmp_path):
    mesh = build.mesh(cube_file(tmp_path, 0.1), scale=0.001, collides=False)
    assert "0.1 mm long" in only(build.model("part", CUBE, mesh))


def test_a_building_is_not_in_the_wrong_unit(tmp_path):
    assert suspicions(build.model("hall", build.mesh(cube_file(tmp_path, 100)), static=True)) == []


def test_broken_visual_meshes_and_textures_are_opened(tmp_path):
    (tmp_path / "cut.stl").write_bytes(bytes(80) + (500).to_bytes(4, "little") + bytes(70))
    Image.effect_noise((64, 64), 50).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:200])
    parts = build.mesh(tmp_path / "cut.stl", collides=False), build.box(1, 1, 1, texture=tmp_path / "cut.png")
    mesh, texture = check(build.model("thing", parts))
    assert (mesh.kind, "cut.stl" in mesh.message, "cut.png is not drawn" in texture.message) == ("ignored", True, True)


def test_a_model_inside_another_or_in_the_ground():
    crate = build.model("crate", build.box(1, 1, 1))
    assert "'crate::link' starts 20 cm inside 'ground_plane::link'" in only(
        build.world("w", build.place(crate, pose=(0, 0, 0.3)))
    )
    pair = build.place(crate, pose=(0, 0, 0.5)), build.place(crate, name="other", pose=(0.9, 0, 0.5))
    assert "'other::link' starts 10 cm inside 'crate::link'" in only(build.world("w", pair))


@pytest.mark.parametrize("self_collide", [True, False])
def test_links_of_one_model_overlap_only_if_they_collide(self_collide):
    fingers = [
        build.link(name, CUBE, pose=(x, 0, 0.2), self_collide=self_collide) for name, x in (("a", 0), ("b", 0.09))
    ]
    joints = [build.joint(f"to_{finger.name}", "revolute", BASE, finger) for finger in fingers]
    found = suspicions(build.model("hand", BASE, fingers, joints))
    assert [("starts 1 cm inside" in message) for message in found] == [True] * self_collide


def test_limits_in_degrees_and_a_start_outside_them():
    assert "write -1.5708 and 1.5708" in only(hinged(limits=(-90, 90)))
    assert "outside its limits of 0.5 to 1" in only(hinged(limits=(0.5, 1)))


@pytest.mark.parametrize("angles", [(90, 0, 0), (0, -90, 0), (0, 0, 180), (0, 45, 0)])
def test_angles_in_degrees(angles):
    assert f"turned by {max(map(abs, angles))} radians" in only(
        build.model("m", build.sphere(0.1), pose=(0, 0, 0, *angles))
    )


def test_a_link_that_no_joint_holds():
    assert "no joint holds link 'wheel'" in only(build.extend(hinged(), build.link("wheel", CUBE, pose=(1, 0, 0))))


def test_a_model_that_falls_through_the_ground():
    assert "falls through" in only(build.world("w", build.model("ghost", build.sphere(0.1, collides=False, mass=1))))


def test_a_model_that_was_pasted_twice():
    wall = build.model("wall", CUBE, static=True)
    assert "'wall_2' is a copy of 'wall'" in only(build.world("w", wall, build.place(wall, name="wall_2")))
