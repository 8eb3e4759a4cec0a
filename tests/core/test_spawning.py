import pytest
from helpers.small_worlds import box, drive, plugin, rover, sdf, turntable, twist, world
from pytest import approx

import bandstand
from bandstand import InputError, Pose


def test_a_spawn_and_a_removal_leave_the_others_moving():
    sim = bandstand.load(world(box("first", "5 0 0.1 0 0 0"), rover()))
    robot, wheel = sim.model("rover"), sim.joint("rover::left_joint")
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(1)
    start = robot.pose.position[0]
    dropped = sim.spawn(sdf(box("second")), pose=Pose.from_xyz_rpy(0, 3, 10))
    sim.run(0.5)
    sim.remove("first")
    sim.run(0.5)
    assert list(sim.models) == ["ground_plane", "rover", "second"]
    assert robot.pose.position[0] - start == approx(0.2, rel=0.01)
    assert wheel.velocity == approx(4, rel=1e-3)
    assert dropped.pose.position == approx([0, 3, 10 - 4.9], abs=0.01)


def test_a_removed_model_takes_its_topics_and_its_handles_say_so():
    sim = bandstand.load(world(rover()))
    link = sim.link("rover::base")
    sim.remove("rover")
    assert sim.topics == {}
    with pytest.raises(InputError, match="link 'rover::base' has been removed"):
        _ = link.pose


def test_namespaces_keep_even_absolute_topics_apart():
    sim, robot = bandstand.load(world()), sdf(rover(drive(topic="/cmd_vel")))
    first = sim.spawn(robot, namespace="a")
    second = sim.spawn(robot, namespace="b", pose=Pose.from_xyz_rpy(0, 2))
    sim.publish("/b/cmd_vel", twist(0.2))
    sim.run(1)
    assert (first.name, second.name) == ("rover", "rover_1")
    assert (first.pose.position[0], second.pose.position[0]) == approx((0, 0.2), abs=0.01)


def test_a_callback_may_spawn_and_remove():
    sim = bandstand.load(world(rover()))

    def swap(_):
        sim.remove("rover")
        sim.spawn(sdf(box("box")))

    sim.subscribe("/odom", swap)
    sim.run(0.1)
    assert (list(sim.models), sim.time) == (["ground_plane", "box"], 0.1)


def test_a_spawn_that_fails_changes_nothing():
    sim = bandstand.load(world(box("box", "0 0 5 0 0 0")))
    sim.run(0.3)
    before = (sim.model("box").pose, sim.findings, sim.topics)
    broken = drive() + plugin("gz-sim-joint-state-publisher-system", joint_name="left_jiont")
    with pytest.raises(InputError, match=r"no joint 'left_jiont'. Did you mean 'left_joint'"):
        sim.spawn(sdf(rover(broken)))
    assert (sim.model("box").pose, sim.findings, sim.topics) == before
    assert (list(sim.models), sim.plugins) == (["ground_plane", "box"], {})


def test_a_fixed_model_hangs_where_it_is_put():
    sim = bandstand.load(world())
    model = sim.spawn(sdf(box("box")), pose=Pose.from_xyz_rpy(1, 2, 3), fixed=True)
    sim.run(0.5)
    assert model.pose.position == approx([1, 2, 3])


def test_joints_start_and_restart_where_they_are_told():
    sim = bandstand.load(world())
    pivot = sim.spawn(sdf(turntable()), joint_positions={"pivot": 0.7}).joint("pivot")
    assert (pivot.position, pivot.child.pose.rpy[2]) == approx((0.7, 0.7))
    pivot.set_position(0)
    sim.reset()
    assert pivot.position == approx(0.7)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"name": "ground_plane"}, "already a model named"),
        ({"name": "a::b"}, "cannot be named"),
        ({"pose": (1,)}, "pose=.* must be a list of 2 or 3 or 4 or 6 or 7"),
        ({"joint_positions": {"pivto": 1}}, "Did you mean 'pivot'"),
        ({"joint_positions": {"pivot": 2}}, "goes from -1 to 1"),
    ],
)
def test_a_wrong_option_is_named(options, complaint):
    table = sdf(turntable(axis="<limit><lower>-1</lower><upper>1</upper></limit>"))
    with pytest.raises(InputError, match=complaint):
        bandstand.load(world()).spawn(table, **options)


def test_a_closed_simulation_says_so():
    with bandstand.load(world(rover())) as sim:
        robot = sim.model("rover")
    sim.close()
    for use in (sim.step, lambda: robot.pose, sim.snapshot):
        with pytest.raises(InputError, match="closed"):
            use()
