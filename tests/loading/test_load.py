import pytest
from helpers.small_worlds import box, drive, plugin, rover, sdf, sensor, world
from pytest import approx

import bandstand
from bandstand import InputError, Pose


def messages(sim):
    return [each.message for each in sim.findings if each.kind == "ignored"]


def test_a_lone_model_is_raised_onto_the_ground():
    sim = bandstand.load(sdf(box("box", "0 0 0 0.785398163 0 0")))
    assert list(sim.models) == ["ground_plane", "box"]
    assert sim.model("box").pose.position[2] == approx(0.1 * 2**0.5)


def test_a_lone_model_takes_the_keywords_of_spawn_and_is_never_lowered():
    sim = bandstand.load(sdf(rover()), name="bot", pose=Pose.from_xyz_rpy(1, 2, 3), namespace="a")
    assert sim.model("bot").pose.position == approx([1, 2, 3])
    assert "/a/cmd_vel" in sim.topics


def test_without_a_ground_it_stands_alone_at_its_own_pose_and_falls():
    sim = bandstand.load(sdf(box("box", "0 0 0 0 0 0")), ground=False)
    assert (list(sim.models), sim.model("box").pose) == (["box"], Pose())
    sim.run(1)
    assert sim.model("box").linear_velocity == approx([0, 0, -9.8])


def test_unknown_plugins_sensors_and_parameters_are_findings_and_the_run_goes_on():
    plugins = drive(odom_publisher_frequency=30) + plugin("libmine.so") + plugin("gz-sim-diff-drive-sytem")
    sim = bandstand.load(world(rover(plugins, on_base=sensor("sniffer")), plugin("gz-sim-physics-system")))
    sim.run(0.1)
    sniffer, parameter, mine, misspelt = messages(sim)
    assert "'sniffer', which is not simulated" in sniffer
    assert "Did you mean <odom_publish_frequency>?" in parameter
    assert "'libmine.so' does not run" in mine
    assert "Did you mean 'gz-sim-diff-drive-system'?" in misspelt


def test_a_plugin_in_the_wrong_place_is_told_where_it_belongs():
    sim = bandstand.load(world(drive(), box("box", inside=plugin("libgazebo_ros_laser.so"))))
    assert ["inside a <sensor>" in messages(sim)[0], "inside a <model>" in messages(sim)[1]] == [True, True]


def test_strict_turns_findings_into_errors_also_in_a_spawn():
    odd = box("odd", inside=plugin("libmine.so"))
    with pytest.raises(InputError, match="libmine"):
        bandstand.load(world(odd), strict=True)
    sim = bandstand.load(world(), strict=True)
    with pytest.raises(InputError, match="libmine"):
        sim.spawn(sdf(odd))
    assert list(sim.models) == ["ground_plane"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"engine": "mujocco"}, "Did you mean 'mujoco'"),
        ({"step": 0}, "the step must be"),
        ({"seed": 0.5}, "whole number"),
        ({"name": "a"}, "this is a world"),
    ],
)
def test_a_wrong_option_is_named(options, complaint):
    with pytest.raises(InputError, match=complaint):
        bandstand.load(world(), **options)


def test_solver_settings_replace_the_files():
    sim = bandstand.load(sdf(box("box")), ground=False, step=0.1, solver={"integrator": "rk4", "iterations": "20"})
    sim.run(1)
    assert sim.model("box").pose.position[2] == approx(0.1 - 4.9)  # Euler would be half a step, 0.49 m, further
    for wrong, complaint in (({"integrater": "rk4"}, "Did you mean 'integrator'"), ({"cone": "round"}, "'elliptic'")):
        with pytest.raises(InputError, match=complaint):
            bandstand.load(world(), solver=wrong)


def test_a_part_of_a_description_is_refused_by_its_kind():
    with pytest.raises(InputError, match=r"a world or a model from bandstand.build, not a link\.$"):
        bandstand.load(bandstand.build.link("arm", bandstand.build.box(1, 1, 1)))
