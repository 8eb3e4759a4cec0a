from math import pi
from pathlib import Path

import pytest
from helpers.small_worlds import box, plugin, sdf, sensor, tags, world
from pytest import approx

from bandstand import InputError, Pose, load
from bandstand.messages.gz.translation import to_gz

ELEVATOR = Path(__file__).parents[3] / "benchmarks/gazebo/stage/elevator.sdf"
CUBE = "<geometry><box><size>2 2 2</size></box></geometry>"


def carrier(crumb=None, inside="", **values):
    crumb = crumb or box("crumb", "-1 0 0 0 0 0")
    dropping = plugin("gz-sim-breadcrumbs-system", f"<breadcrumb>{sdf(crumb)}</breadcrumb>{inside}", **values)
    return box("carrier", f"0 0 10 0 0 {pi / 2}", static=True, inside=dropping)


def test_an_elevator_keeps_its_door_open_while_the_doorway_is_blocked():
    sim = load(ELEVATOR)
    door = sim.joint("elevator::door_1")
    sim.publish("/model/elevator/cmd", {"data": 1})
    sim.publish("/model/elevator/door_1/lidar", {"range_max": 1, "ranges": [0.4]})
    sim.run(6)
    assert (sim.read("/model/elevator/state").data, door.position) == (1, approx(0.8, abs=0.02))
    sim.publish("/model/elevator/door_1/lidar", {"range_max": 1, "ranges": [1]})
    sim.run(0.9)
    assert door.position == approx(0.8, abs=0.02)
    sim.run(2)
    assert door.position == approx(0, abs=0.02)


def test_an_elevator_refuses_a_floor_that_it_lacks():
    with pytest.raises(InputError, match="no floor 3"):
        load(ELEVATOR).publish("/model/elevator/cmd", {"data": 3})


def test_breadcrumbs_run_out_are_fixed_in_time_and_go_at_a_reset():
    sim = load(world(carrier(max_deployments=1, disable_physics_time=0.5), ground=False))
    topic = "/model/carrier/breadcrumbs/crumb/deploy"
    remaining = sim.collect(f"{topic}/remaining")
    for _ in range(2):
        sim.publish(topic, {})
        sim.run(0.5)
    assert ([each.data for each in remaining], list(sim.models)) == ([0, 0], ["carrier", "crumb_0"])
    assert sim.model("crumb_0").pose.xyz == approx((0, -1, 10 - 4.9 * 0.5**2), abs=0.02)
    sim.reset()
    first = sim.snapshot()
    assert list(sim.models) == ["carrier"]  # before any step in which one could be in the way
    sim.restore(first)
    sim.publish(topic, {})
    sim.reset()
    sim.step()
    assert list(sim.models) == ["carrier"]
    sim.spawn(sdf(box("crumb_0")))  # the user's own, which only shares the name
    sim.run(0.02)
    assert "crumb_0" in sim.models


def test_a_breadcrumb_reads_beside_its_file_and_nowhere_else(tmp_path):
    for folder in ("site/beacon", "private"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "model.sdf").write_text(sdf(box("beacon")))

    def drop(uri):
        file = tmp_path / "site/world.sdf"
        file.write_text(
            world(carrier(f"<model name='crumb'><include>{tags(uri=uri)}</include></model>", topic="/drop"))
        )
        sim = load(file)
        sim.publish("/drop", {})
        return list(sim.model("crumb_0").links)

    assert drop("model://beacon") == ["beacon::link"]
    with pytest.raises(InputError, match="private"):
        drop(tmp_path / "private/model.sdf")


def test_a_detector_tells_when_a_performers_box_meets_its_region():
    cast = plugin("dummy", f"<performer name='p'><ref>visitor</ref>{CUBE}</performer><level name='l'/>", "gz::sim")
    detector = plugin("gz-sim-performer-detector-system", CUBE, topic="/seen", header_data=tags(key="room", value="A"))
    models = box("gate", "5 0 0 0 0 0", static=True, inside=detector), box("visitor", static=True)
    sim = load(world(cast, *models, box("extra", "5 0 0 0 0 0", static=True)))
    seen = sim.collect("/seen")
    for x in (2.9, 3.1, 6.9, 7.1):
        sim.model("visitor").set_pose(Pose((x, 0, 0)))
        sim.run(0.02)
    assert [(each.name, each.inside, each.count) for each in seen] == [("visitor", True, 1), ("visitor", False, 0)]
    fields = to_gz(seen[0], "Pose")
    assert (fields["name"], fields["position"]["x"]) == ("visitor", approx(-1.9))
    notes = {each["key"]: each["value"] for each in fields["header"]["data"]}
    assert notes == {"frame_id": ["gate"], "state": ["1"], "count": ["1"], "room": ["A"]}
    assert not list(sim.findings)


def test_contain_follows_a_box_that_a_link_carries():
    where = f"<pose frame='tray::link'>2 0 0 0 0 0</pose>{CUBE}"
    watching = plugin("libContainPlugin.so", where, entity="cup", namespace="tray")
    sim = load(world(watching, box("tray", static=True), box("cup", "0 2 0 0 0 0", static=True)))
    told = sim.collect("/tray/contain")
    sim.run(0.05)
    sim.model("tray").set_pose(Pose.from_xyz_rpy(yaw=pi / 2))
    sim.run(0.05)
    assert [sim.call("/tray/enable", {"data": False}).success for _ in range(2)] == [True, False]
    sim.remove("cup")
    sim.run(0.05)
    assert [each.data for each in told] == [False, True]


def test_an_led_shows_each_block_in_turn():
    blocks = tags(block=tags(duration=0.1, interval=0.1, color="1 0 0")) + tags(block=tags(duration=0.1, color="0 0 1"))
    led = plugin("libLedPlugin.so", light=tags(id="link/shape") + blocks)
    sim = load(world(box("lamp", on_link="<light name='shape' type='point'/>", inside=led)))
    light, visual, seen = sim.light("lamp::link::shape"), sim.visual("lamp::link::shape"), []
    sim.run(0.05)
    for _ in range(4):
        seen.append((light.on and light.color[:3], visual.emissive[:3]))
        sim.run(0.1)
    red, blue = (1, 0, 0), (0, 0, 1)
    assert seen == [(red, red), (False, (0, 0, 0)), (blue, blue), (red, red)]


@pytest.mark.parametrize(("name", "impact"), [("LogRecord", "none"), ("LogPlayback", "behaviour")])
def test_gazebos_log_has_no_impact_unless_it_is_played_back(name, impact):
    sim = load(world(plugin("gz-sim-log-system", name=f"gz::sim::systems::{name}")))
    assert [each.impact for each in sim.findings] == [impact]


def test_a_service_makes_a_performer_with_a_box_of_two_metres_which_outlasts_a_detector():
    def gate(name):
        return box(
            name, "5 0 0 0 0 0", static=True, inside=plugin("gz-sim-performer-detector-system", CUBE, topic=name)
        )

    sim, service = load(world(gate("a"), gate("b"), box("visitor", static=True))), "/world/test/level/set_performer"
    seen = sim.collect("/b")
    assert sim.call(service, {"data": "visitor"}).success
    sim.remove("a")
    for x, count in ((2.9, 0), (3.1, 1)):
        sim.model("visitor").set_pose(Pose((x, 0, 0)))
        sim.run(0.02)
        assert len(seen) == count
    with pytest.raises(InputError, match="Did you mean 'visitor'"):
        sim.call(service, {"data": "vistor"})


def test_a_visual_fades_to_its_second_colour_and_back():
    blink = plugin("libBlinkVisualPlugin.so", color_a="1 0 0 1", color_b="0 0 1 0.5", period=2)
    sim = load(world(box("sign", static=True, parts=("visual",)).replace("</visual>", f"{blink}</visual>")))
    (visual,) = (each for name, each in sim.visuals.items() if name.startswith("sign"))
    for share in (0, 0.5, 1, 0.5, 0):
        assert (*visual.color[:3], visual.transparency) == approx((1 - share, 0, share, share / 2))
        sim.run(0.5)


def test_a_light_of_the_world_rides_on_a_link_also_after_a_reset():
    riders = f"<light>{tags(light_name='lamp', pose='1 0 0 0 0 0')}</light><light>{tags(light_name='lmap')}</light>"
    attach = plugin("libAttachLightPlugin.so", f"<link>{tags(link_name='cart::link')}{riders}</link>")
    cart = box("cart", f"0 0 10 0 0 {pi / 2}", inside=attach)
    sim = load(world("<light name='lamp' type='point'/>", cart, gravity=-10, ground=False))
    assert any("'lmap'" in each.message for each in sim.findings)
    for _ in range(2):
        assert sim.light("lamp").pose.xyz == approx((0, 1, 10))
        sim.run(1)
        assert sim.light("lamp").pose.xyz == approx((0, 1, 5), abs=0.01)
        sim.reset()


def test_a_riding_light_is_in_its_place_for_each_frame_of_a_camera():
    rider = f"<link>{tags(link_name='link')}<light>{tags(light_name='lamp')}</light></link>"
    cart = box("cart", inside=plugin("libAttachLightPlugin.so", rider))
    sim = load(world("<light name='lamp' type='point'/>", cart, gravity=0, ground=False))
    sim.spawn(sdf(box("post", "0 5 0 0 0 0", static=True, on_link=sensor("camera", update_rate=30))))
    sim.model("cart").set_velocity((10, 0, 0))
    sim.run(0.034)
    assert sim.light("lamp").pose.xyz[0] == approx(0.34)
