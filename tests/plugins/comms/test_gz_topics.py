"""The topics of networks, detectors and drive-to-pose, as `gz topic` sees them."""

from itertools import cycle

from helpers.gz_terminal import terminal
from helpers.small_worlds import box, plugin, world
from helpers.waiting import until
from pytest import approx

from bandstand import Pose

CUBE = "<geometry><box><size>2 2 2</size></box></geometry>"


def echo(gz, topic, act):
    """Return the first message on a topic, while `act` is done again and again."""
    listening = gz.start(f"gz topic -e -n 1 -t {topic}")
    until(listening.done, lambda: (act(), gz.sim.runtime.control.attend(0.005), gz.sim.runtime.take_steps(10)))
    return listening.result().out


def test_a_packet_is_sent_and_heard_with_its_power(monkeypatch):
    def station(name, x):
        endpoint = plugin("gz-sim-comms-endpoint-system", address=name, topic=f"{name}/rx")
        return box(name, f"{x} 0 0 0 0 0", static=True, inside=endpoint)

    radio = plugin("gz-sim-rf-comms-system", range_config="<sigma>0</sigma>")
    line = """gz topic -t /broker/msgs -m gz.msgs.Dataframe -p 'src_address: "a" dst_address: "b" data: "hi"'"""
    with terminal(monkeypatch, world(radio, station("a", 0), station("b", 10))) as gz:
        heard = echo(gz, "/b/rx", lambda: gz(line))
    assert all(each in heard for each in ('key: "rssi"', 'value: "-38.000000"', 'data: "hi"'))


def test_a_detection_is_a_pose_with_a_name_and_a_state(monkeypatch):
    cast = plugin("dummy", f"<performer name='p'><ref>visitor</ref>{CUBE}</performer>", "gz::sim")
    gate = box("gate", static=True, inside=plugin("gz-sim-performer-detector-system", CUBE, topic="/seen"))
    places = cycle((Pose(), Pose((9, 0, 0))))
    with terminal(monkeypatch, world(cast, gate, box("visitor", static=True))) as gz:
        seen = echo(gz, "/seen", lambda: gz.sim.model("visitor").set_pose(next(places)))
    assert all(each in seen for each in ('name: "visitor"', 'key: "state"', 'key: "count"'))


def test_a_goal_is_a_list_of_poses(monkeypatch):
    plugins = plugin("gz-sim-odometry-publisher-system", name="truth")
    plugins += plugin("gz-sim-drive-to-pose-controller-system")
    with terminal(monkeypatch, world(box("bot", inside=plugins))) as gz:
        commands = gz.sim.collect("/model/bot/cmd_vel")
        gz("gz topic -t /model/bot/cmd_pose -m gz.msgs.Pose_V -p 'pose {position {x: 2}}'")
        gz.sim.runtime.take_steps(50)
    assert commands[-1].linear.x == approx(2, abs=1e-3)


def test_addresses_and_performers_are_added_with_gazebos_own_types(monkeypatch):
    gate = box("gate", static=True, inside=plugin("gz-sim-performer-detector-system", CUBE, topic="/seen"))
    calls = (
        ("/world/test/level/set_performer", "StringMsg", 'data: "gate"'),
        ("/broker/bind", "StringMsg_V", 'data: ["a", "gate", "rx"]'),
    )
    with terminal(monkeypatch, world(plugin("gz-sim-perfect-comms-system"), gate)) as gz:
        for name, kind, request in calls:
            types = f"--reqtype gz.msgs.{kind} --reptype gz.msgs.Boolean"
            assert "data: true" in gz(f"gz service -s {name} {types} --timeout 2000 --req '{request}'").out
        assert "/rx" in gz.sim.topics
