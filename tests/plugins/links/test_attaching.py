import pickle
from math import cos, exp, sin

import pytest
from helpers.small_worlds import box, inertial, plugin, sdf, solid, tags, world
from pytest import approx

import bandstand
from bandstand import InputError

PAIR = {"model_name_1": "hook", "link_name_1": "link", "model_name_2": "load", "link_name_2": "link"}
IFRA_PAIR = {"model1_name": "hook", "link1_name": "link", "model2_name": "load", "link2_name": "link"}


def hanging(library):
    boxes = box("hook", "0 0 9 0 0 0", static=True), box("load", "0 0 8 0 0 0"), box("spare", "1 0 8 0 0 0")
    return bandstand.load(world(*boxes, plugin(library), gravity=-10))


def height(sim, name):
    return sim.model(name).pose.xyz[2]


def test_ros_1s_attacher_holds_any_number_of_links_until_each_is_detached(caplog):
    sim = hanging("libgazebo_ros_link_attacher.so")
    assert not sim.call("/link_attacher_node/detach", PAIR).ok
    assert not sim.call("/link_attacher_node/attach", PAIR | {"model_name_2": "laod"}).ok
    assert "Did you mean 'load'" in caplog.text
    assert all(sim.call("/link_attacher_node/attach", PAIR | {"model_name_2": each}).ok for each in ("load", "spare"))
    sim.run(0.5)
    assert all(sim.call("/link_attacher_node/detach", PAIR).ok for _ in range(2))
    sim.run(0.5)
    assert [height(sim, "load"), height(sim, "spare")] == approx([8 - 1.25, 8], abs=0.005)
    sim.reset()
    sim.run(0.5)
    assert height(sim, "spare") == approx(8 - 1.25, abs=0.005)


def test_ifras_attacher_holds_one_pair_and_forgets_one_that_is_removed():
    sim, spare = hanging("libgazebo_link_attacher.so"), IFRA_PAIR | {"model2_name": "spare"}
    assert sim.call("/ATTACHLINK", IFRA_PAIR).message == "ATTACHED: {MODEL , LINK} -> {hook , link} -- {load , link}."
    refusal = sim.call("/ATTACHLINK", spare)
    assert not refusal.success and "one pair at a time" in refusal.message
    sim.run(0.5)
    assert [height(sim, "load"), height(sim, "spare")] == approx([8, 8 - 1.25], abs=0.005)
    sim.remove("load")
    assert sim.call("/ATTACHLINK", spare).success and sim.call("/DETACHLINK", spare).success


def slippery_gripper(**values):
    """Two fingers without friction, on a palm that lifts, beside a cube on the ground."""

    def part(name, parent, axis, y=0.0, shape=""):
        link = f"<link name='{name}'><pose>0 {y} 0.1 0 0 0</pose>{inertial(1, 0.01)}{shape}</link>"
        ends = tags(parent=parent, child=name)
        return f"{link}<joint name='{name}_slide' type='prismatic'>{ends}<axis><xyz>{axis}</xyz></axis></joint>"

    pad = solid("<box><size>0.1 0.02 0.1</size></box>", mu=0)
    parts = (
        part("palm", "world", "0 0 1") + part("a", "palm", "0 -1 0", 0.12, pad) + part("b", "palm", "0 1 0", -0.12, pad)
    )
    arm = f"<arm>{tags(arm_name='hand', palm_link='palm', gripper_link='a')}{tags(gripper_link='b')}</arm>"
    fix = plugin("libgazebo_grasp_fix.so", arm, update_rate=10, **values)
    return bandstand.load(world(f"<model name='gripper'>{parts}{fix}</model>", box("cube", mu=0)))


def move(sim, seconds, **positions):
    for name, position in positions.items():
        sim.joint(f"gripper::{name}_slide").command(position=position, max_velocity=1, max_effort=50)
    sim.run(seconds)


def test_grasp_fix_welds_after_enough_opposed_checks_and_lets_go_once_the_fingers_leave():
    sim = slippery_gripper(grip_count_threshold=3, max_grip_count=6)
    events = sim.collect("/gazebo/test/grasp_events")
    move(sim, 0.35, palm=0, a=0.05, b=0.05)
    assert not events
    sim.run(0.1)
    assert [(each.arm, each.object, each.attached) for each in events] == [("hand", "cube::link::shape", True)]
    move(sim, 1, palm=0.5)
    assert height(sim, "cube") == approx(0.6, abs=0.002)
    for name in "ab":  # no longer squeezed, it is held as long as no finger moves
        sim.joint(f"gripper::{name}_slide").command(position=0.009)
    sim.run(1)
    assert len(events) == 1
    move(sim, 1, a=0, b=0)
    assert not events[1].attached and height(sim, "cube") == approx(0.1, abs=0.002)


def test_grasp_fix_leaves_what_one_finger_pushes_and_reports_a_count_that_is_never_reached():
    sim = slippery_gripper(grip_count_threshold=1)
    events = sim.collect("/gazebo/test/grasp_events")
    sim.joint("gripper::a_slide").command(effort=0.5)
    move(sim, 1, palm=0, b=-1)
    assert sim.model("cube").pose.xyz[1] < -0.05 and not events
    assert any("never grasps" in each.message for each in slippery_gripper(grip_count_threshold=10).findings)


def placed(parent, child, x, **rotation):
    transform = {"translation": {"x": x}, "rotation": rotation or {"w": 1}}
    return {"transforms": [{"header": {"frame_id": parent}, "child_frame_id": child, "transform": transform}]}


def test_the_hand_of_god_closes_in_on_a_frame_with_critical_damping():
    hand = plugin("libgazebo_ros_hand_of_god.so", linkName="link", kl=100, ka=1)
    sim = bandstand.load(world(box("box", "0 0 0 0 0 0", inside=hand), ground=False))
    sim.publish("/tf_static", placed("world", "table", 0.4))
    for _ in range(2):
        sim.publish("/tf", placed("table", "hog_desired", 0.6, z=-sin(1), w=-cos(1)))
        sim.run(0.2)
        assert sim.model("box").pose.xyz == approx((1 - 3 * exp(-2), 0, 0), abs=0.005)
        sim.run(4)
        (actual,) = sim.read("/tf").transforms
        assert (actual.child_frame_id, actual.transform.translation.x) == ("hog_actual", approx(1))
        assert sim.model("box").pose.rpy == approx([0, 0, 2], abs=1e-3)
        sim.reset()


def harnessed(library, inside="", child="link"):
    rope = f"<joint name='rope' type='prismatic'>{tags(parent='world', child=child)}</joint>"
    loops = "".join(f"<{name}>{tags(p=100, cmd_min=-1e3, cmd_max=1e3)}</{name}>" for name in ("pos_pid", "vel_pid"))
    return box("box", "0 0 9 0 0 0", inside=plugin(library, f"{rope}<winch>{loops}</winch>{inside}"))


@pytest.mark.parametrize(
    ("inside", "beneath", "detach"),
    [("<ros><namespace>a</namespace></ros>", "/a", {}), ("<robotNamespace>a</robotNamespace>", "", {"data": True})],
)
def test_the_harness_of_each_ros_winches_as_its_gain_allows_and_lets_go(inside, beneath, detach):
    sim = bandstand.load(world(gravity=-10))
    model = sim.spawn(sdf(harnessed("libgazebo_ros_harness.so", inside)))
    for _ in range(2):
        sim.publish(f"{beneath}/box/harness/velocity", {"data": 0.5})
        sim.run(0.5)
        assert model.linear_velocity[2] == approx(0.5 - 10 / 100, abs=1e-3)
        sim.publish(f"{beneath}/box/harness/detach", detach)
        sim.run(0.5)
        assert model.linear_velocity[2] == approx(0.4 - 5, abs=1e-3)
        sim.reset()


def test_a_damped_harness_rises_as_fast_on_every_engine(engine_name):
    damped = "</child><axis><dynamics><damping>50</damping></dynamics></axis>"
    model = harnessed("libHarnessPlugin.so").replace("</child>", damped)
    sim = bandstand.load(world(model, gravity=-10), engine=engine_name)
    sim.publish("/gazebo/test/box/harness/velocity", {"data": "1"})
    sim.run(0.5)
    assert sim.model("box").linear_velocity[2] == approx((100 - 10) / (100 + 50), abs=1e-3)


def test_a_harness_on_a_link_that_is_not_there_is_refused_with_its_line():
    with pytest.raises(InputError, match="Did you mean 'link'"):
        bandstand.load(world(harnessed("libHarnessPlugin.so", child="lnik")))


@pytest.mark.parametrize("ending", ["open", "reset", "remove", "restore"])
def test_what_the_grasp_fix_holds_can_pass_through_the_ground_until_it_is_free(ending):
    sim = slippery_gripper(grip_count_threshold=1, max_grip_count=2, disable_collisions_on_attach="true")
    before = pickle.loads(pickle.dumps(sim.snapshot()))
    move(sim, 0.3, palm=0, a=0.012, b=0.012)
    assert not sim.model("cube").contacts() and height(sim, "cube") == approx(0.1, abs=0.002)
    {
        "open": lambda: move(sim, 0.3, palm=0.2, a=-0.1, b=-0.1),
        "reset": sim.reset,
        "remove": lambda: sim.remove("gripper"),
        "restore": lambda: sim.restore(before),
    }[ending]()
    sim.run(0.5)
    assert sim.model("cube").contacts() and height(sim, "cube") == approx(0.1, abs=0.002)


def test_a_simulation_closes_while_the_grasp_fix_holds_what_does_not_collide():
    with slippery_gripper(grip_count_threshold=1, disable_collisions_on_attach="true") as sim:
        events = sim.collect("/gazebo/test/grasp_events")
        move(sim, 0.3, palm=0, a=0.012, b=0.012)
    assert [each.attached for each in events] == [True]
