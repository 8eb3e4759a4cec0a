from helpers.small_worlds import box, plugin, sensor, world
from pytest import approx

from bandstand import load

PRESSURE = plugin("libPressurePlugin.so")


def test_a_box_that_lands_bears_its_weight_over_its_largest_face():
    feeling = sensor("contact", PRESSURE, update_rate=100)
    pad = box("pad", "0 0 0.15 0 0 0", size="0.5 0.4 0.1").replace("</link>", f"{feeling}</link>")
    sim = load(world(pad, gravity=-10))
    (topic,) = (name for name in sim.topics if name.endswith("/tactile"))
    heard = sim.collect(topic)
    sim.run(0.1)
    assert topic == f"/gazebo/test/{next(iter(sim.model('pad').sensors)).rpartition('::')[2]}/tactile" and not heard
    sim.run(0.9)
    assert heard[-1].collision_name == ["pad::link::shape"]
    assert heard[-1].pressure == approx([10 * sim.model("pad").mass / 0.2], rel=1e-3)


def test_outside_a_contact_sensor_it_is_a_finding():
    assert any("contact <sensor>" in each.message for each in load(world(box("pad", inside=PRESSURE))).findings)
