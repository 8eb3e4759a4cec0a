import pytest
from helpers.small_worlds import lidar, rover, sdf, twist, world
from pytest import approx

import bandstand
from bandstand import InputError
from bandstand.messages import LaserScan, String, Twist, Vector3


@pytest.fixture
def sim():
    return bandstand.load(world(rover(on_base=lidar(pose="0 0 0.2 0 0 0"))))


def test_topics_say_what_they_carry(sim):
    scan, command = sim.topics["/scan"], sim.topics["/cmd_vel"]
    assert (scan.type, scan.rate, scan.publishers) == (LaserScan, 10, ("rover::base::sensor",))
    assert (command.type, command.subscribers) == (Twist, ("rover::drive",))


def test_a_sensor_is_measured_only_while_someone_listens(sim):
    sim.run(1)
    subscription = sim.subscribe("scan", lambda _: None)
    sim.run(1)
    subscription.close()
    sim.run(1)
    assert sim.topics["/scan"].count == 10


def test_read_measures_now_and_otherwise_gives_the_last_message(sim):
    assert sim.read("/cmd_vel") is None
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(0.123)
    assert sim.read("/scan").header.stamp.seconds == 0.123
    assert sim.read("/cmd_vel") == Twist(Vector3(x=0.2))


def test_a_message_is_copied_when_it_is_published(sim):
    message = Twist(Vector3(x=0.2))
    sim.publish("/cmd_vel", message, rate=10)
    message.linear.x = 9.0
    sim.run(1)
    assert sim.model("rover").linear_velocity[0] == approx(0.2, rel=0.01)


def test_a_repeat_lasts_until_the_next_publish(sim):
    heard = sim.collect("/cmd_vel")
    sim.publish("/cmd_vel", twist(0.2), rate=10)
    sim.run(0.3)
    sim.publish("/cmd_vel", twist(0))
    sim.run(1)
    assert [each.linear.x for each in heard] == [0.2, 0.2, 0.2, 0.2, 0]


def test_a_message_reaches_everyone_before_the_one_that_it_causes(sim):
    order = []
    sim.subscribe("/second", lambda _: order.append("second"))
    sim.subscribe("/first", lambda _: sim.publish("/second", String()))
    sim.subscribe("/first", lambda _: order.append("first"))
    sim.publish("/first", String())
    assert order == ["first", "second"]


@pytest.mark.parametrize("speed", [float("nan"), float("inf")])
def test_a_command_that_is_not_finite_is_refused_and_the_last_holds(sim, speed):
    sim.publish("/cmd_vel", twist(0.2))
    with pytest.raises(InputError, match=r"linear\.x is not a finite number"):
        sim.publish("/cmd_vel", twist(speed))
    sim.run(1)
    assert sim.model("rover").linear_velocity[0] == approx(0.2, rel=0.01)


def test_a_mistyped_topic_is_answered_with_the_nearest(sim):
    with pytest.warns(UserWarning, match="nobody listens on /cmd_vell. Did you mean '/cmd_vel'"):
        sim.publish("/cmd_vell", twist(0.2))
    with pytest.raises(InputError, match="Did you mean '/scan'"):
        sim.read("/scna")
    sim.collect("/scans")
    with pytest.warns(UserWarning, match="nothing publishes on /scans. Did you mean '/scan'"):
        sim.step()


@pytest.mark.filterwarnings("error")
def test_a_subscription_may_come_before_its_robot(sim):
    scans = sim.collect("/b/scan")
    sim.spawn(sdf(rover(on_base=lidar(), pose="2 0 0 0 0 0")), namespace="b")
    sim.run(0.5)
    assert len(scans) == 5


def test_a_message_class_finds_its_only_topic_or_checks_a_named_one(sim):
    scans, named = sim.collect(LaserScan), sim.collect("scan", LaserScan)
    sim.run(0.2)
    assert len(scans) == 2 and scans == named
    assert sim.read(LaserScan) == sim.read("/scan", LaserScan) == sim.read("/scan")


@pytest.mark.parametrize("call", ["read", "collect"])
def test_a_message_class_that_does_not_fit_is_refused(sim, call):
    sim.spawn(sdf(rover(on_base=lidar(), name="other")), namespace="other", pose=(2, 0, 0))
    for arguments, complaint in [
        ((LaserScan,), "2 topics carry LaserScan. Name one of /other/scan, /scan"),
        ((String,), "no topics carry String"),
        (("/scan", Twist), "/scan carries LaserScan, not Twist. Name one of /cmd_vel"),
        (("/scan", dict), "a class from bandstand.messages"),
    ]:
        with pytest.raises(InputError, match=complaint):
            getattr(sim, call)(*arguments)


def test_a_typed_read_never_gives_none_and_a_typed_list_holds_only_that_type(sim):
    with pytest.raises(InputError, match="no Twist on /cmd_vel now"):
        sim.read(Twist)
    notes = sim.collect("/notes", String)
    sim.publish("/notes", {"data": "hello"})
    assert notes == [String("hello")]


def test_a_mistyped_topic_is_warned_of_although_it_was_given_a_class(sim):
    sim.collect("/scna", LaserScan)
    with pytest.warns(UserWarning, match="Did you mean '/scan'"):
        sim.step()
