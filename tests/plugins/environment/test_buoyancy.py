from math import cos, pi, sin, tan

import pytest
from helpers.small_worlds import box, inertial, plugin, sdf, solid, tags, world
from pytest import approx

import bandstand

BUOYANCY = "gz-sim-buoyancy-system"
SEA = plugin(BUOYANCY, graded_buoyancy=tags(default_density=1000, density_change=tags(above_depth=0, density=0)))
CUBE = "<box><size>0.2 0.2 0.2</size></box>"


def body(geometry, pose="0 0 0 0 0 0", offset="0 0 0 0 0 0", inside=""):
    link = f"<link name='link'>{inertial(1, 1)}{solid(geometry, pose=offset)}</link>"
    return f"<model name='body'><pose>{pose}</pose>{link}{inside}</model>"


def afloat(*contents):
    return bandstand.load(world(*contents, ground=False))


def displaced(sim, name="body"):
    """The mass that a body of 1 kg and 1 kg m² displaces, and the torque on it over g, from one step."""
    model = sim.model(name)
    model.set_velocity((0, 0, 0), (0, 0, 0))
    sim.step()
    return model.linear_velocity[2] / 0.001 / 9.8 + 1, model.angular_velocity / 0.001 / 9.8


def test_a_uniform_fluid_lifts_at_the_centre_of_volume():
    mass, torque = displaced(afloat(body(CUBE, offset="0.5 0 0 0 0 0"), plugin(BUOYANCY, uniform_fluid_density=500)))
    assert (mass, *torque) == approx((4, 0, -2, 0))


def test_classics_plugin_takes_collisions_or_a_given_volume():
    assert displaced(afloat(body(CUBE, inside=plugin("libBuoyancyPlugin.so"))))[0] == approx(0.008 * 999.1026)
    given = f"<link name='link'>{tags(volume=0.003, center_of_volume='0 1 0')}</link>"
    mass, torque = displaced(afloat(body(CUBE, inside=plugin("libBuoyancyPlugin.so", given, fluid_density=1000))))
    assert (mass, *torque) == approx((3, 3, 0, 0))


@pytest.mark.parametrize(
    ("geometry", "pose", "volume"),
    [
        (CUBE, "0 0 0.05 0 0 0", 0.002),
        (CUBE, "0 0 0 0.3 0.5 0.7", 0.004),
        (CUBE, "0 0 1 0 0 0", 0),
        (CUBE, "0 0 -1 0 0 0", 0.008),
        ("<sphere><radius>0.1</radius></sphere>", "0 0 0.05 0 0 0", pi * 0.05**2 * (0.3 - 0.05) / 3),
        (f"<cylinder>{tags(radius=0.1, length=1)}</cylinder>", "0 0 0 1.5708 0 0", pi * 0.01 / 2),
        (f"<cone>{tags(radius=0.1, length=1)}</cone>", "0 0 0 0 0 0", pi * 0.01 / 3 * 7 / 8),
    ],
)
def test_only_what_is_under_the_surface_displaces(geometry, pose, volume):
    assert displaced(afloat(body(geometry, pose), SEA))[0] == approx(1000 * volume, rel=2e-3, abs=1e-9)


def test_a_heeled_raft_rights_itself_by_the_wall_sided_formula():
    heel, draught = 0.1, 0.1
    mass, torque = displaced(afloat(body("<box><size>2 1 0.2</size></box>", f"0 0 0 {heel} 0 0"), SEA))
    radius = 1**2 / (12 * draught)
    lever = sin(heel) * (radius - draught / 2 + radius * tan(heel) ** 2 / 2)
    assert (mass, torque[0]) == approx((200, -200 * lever))


def test_half_a_ball_is_lifted_below_its_centre_whichever_way_it_is_turned():
    ball = body("<sphere><radius>0.1</radius></sphere>", f"0 0 {sin(0.5)} 0 0.5 0", offset="1 0 0 0 0 0")
    mass, torque = displaced(afloat(ball, SEA))
    assert (mass, torque[1]) == approx((2 / 3 * pi, -2 / 3 * pi * cos(0.5)))


def test_layers_add_up_in_any_order():
    layers = "".join(tags(density_change=tags(above_depth=z, density=rho)) for z, rho in ((0.05, 1), (-0.05, 800)))
    sim = afloat(body(CUBE), plugin(BUOYANCY, graded_buoyancy=layers))
    assert displaced(sim)[0] == approx(0.04 * (0.05 * 1000 + 0.1 * 800 + 0.05 * 1))


def test_a_cork_bobs_with_the_period_of_its_waterplane():
    sim = afloat(box("cork", "0 0 0.08 0 0 0"), SEA)
    sim.run(pi / (1000 * 9.8 * 0.04) ** 0.5)
    assert sim.model("cork").pose.xyz[2] == approx(0.07, abs=1e-5)  # it would rest at 0.075


def test_a_mesh_displaces_what_it_encloses(tmp_path):
    (tmp_path / "corner.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    mesh = f"<mesh><uri>{tmp_path / 'corner.obj'}</uri></mesh>"
    assert displaced(afloat(body(mesh), plugin(BUOYANCY)))[0] == approx(1000 / 6)
    assert displaced(afloat(body(mesh, "0 0 -0.5 0 0 0"), SEA))[0] == approx(1000 / 6 * 7 / 8)


def test_it_follows_spawning_removal_and_gravity_and_floats_only_what_is_enabled():
    sim = afloat(box("stone", "3 0 0 0 0 0"), plugin(BUOYANCY, enable="body"))
    assert ["'body'" in each.message for each in sim.findings] == [True]
    sim.spawn(sdf(body(CUBE)))
    assert displaced(sim, "stone")[0] == approx(0, abs=1e-9)
    sim.remove("stone")
    assert displaced(sim)[0] == approx(8)
    sim.set_gravity((0, 0, -4.9))
    assert displaced(sim)[0] - 1 == approx(7 / 2)
