from math import exp, pi
from pathlib import Path

from helpers.small_worlds import box, plugin, tags, world
from pytest import approx

from bandstand import load

ELEVATOR = Path(__file__).parents[3] / "benchmarks/gazebo/stage/elevator_classic.sdf"


def test_classics_elevator_takes_no_call_until_its_door_has_closed():
    sim = load(ELEVATOR)
    lift, door = sim.joint("elevator::lift"), sim.joint("elevator::door")
    sim.run(1.5)
    sim.publish("/gazebo/default/elevator", {"data": "0"})
    sim.run(9)
    assert (lift.position, door.position) == approx((2.5 - 501 * 9.8 / 1e5, 1), abs=0.01)  # it sags by m g / p
    sim.run(6)
    assert door.position == approx(0, abs=0.05)


def test_rubble_starts_above_the_floor_with_no_piece_in_another():
    sim = load(
        world(
            plugin("libRubblePlugin.so", bottom_right="0 0 0", top_left="0.2 0.2 0.1", min_mass=1, max_mass=2, count=6)
        )
    )
    pieces = [sim.model(f"rubble_{index}") for index in range(6)]
    sim.step()
    assert all(1 <= each.mass <= 2 and 0 <= each.pose.xyz[0] <= 0.2 for each in pieces)
    assert all(each.depth < 1e-3 for each in sim.contacts())


def test_mud_slows_only_the_links_that_it_names():
    mud = plugin("libMudPlugin.so", contact_sensor_name="link/touch", damping=2, link_name="boot::link")
    pool = box("pool", "0 0 0 0 0 0", size="9 9 1", static=True, inside=mud).replace(
        "<surface>", "<surface><contact><collide_without_contact>1</collide_without_contact></contact>"
    )
    sim = load(world(pool, box("boot", "0 0 0.5 0 0 0"), box("ski", "0 2 0.5 0 0 0"), gravity=0, ground=False))
    for name in ("boot", "ski"):
        sim.model(name).set_velocity((1, 0, 0))
    sim.run(0.5)
    assert sim.model("boot").linear_velocity[0] == approx(exp(-2 * 0.5), abs=0.01)
    assert sim.model("ski").linear_velocity[0] == approx(1)


def test_mud_holds_a_wheel_at_its_lowest_line_as_classic_does():
    """A force at the rim gives ω / Δv = m r / I, which is 20 rad/m, before the turning is damped."""
    mud = plugin("libMudPlugin.so", contact_sensor_name="link/touch", damping=0.01, link_name="wheel::link")
    ghost = "<surface><contact><collide_without_contact>true</collide_without_contact></contact>"
    pool = box("pool", "0 0 -0.5 0 0 0", size="9 9 1", static=True, inside=mud).replace("<surface>", ghost)
    tyre = f"<cylinder>{tags(radius=0.2, length=0.1)}</cylinder>"
    wheel = box("wheel", f"0 0 0.05 {pi / 2} 0 0").replace("<box><size>0.2 0.2 0.2</size></box>", tyre)
    sim = load(world(pool, wheel, gravity=0, ground=False))
    sim.model("wheel").set_velocity((1, 0, 0))
    sim.run(0.03)
    link = sim.link("wheel::link")
    assert link.angular_velocity[1] / (1 - link.linear_velocity[0]) == approx(20, rel=0.03)


def test_mud_goes_on_when_something_in_it_is_removed():
    named = tags(link_name="boot::link") + tags(link_name="clog::link")
    mud = plugin("libMudPlugin.so", named, contact_sensor_name="link/touch", damping=2)
    ghost = "<surface><contact><collide_without_contact>1</collide_without_contact></contact>"
    pool = box("pool", "0 0 0 0 0 0", size="9 9 1", static=True, inside=mud).replace("<surface>", ghost)
    sim = load(world(pool, box("boot", "0 0 0.5 0 0 0"), box("clog", "0 2 0.5 0 0 0"), gravity=0, ground=False))
    sim.run(0.02)
    sim.remove("clog")
    sim.model("boot").set_velocity((1, 0, 0))
    sim.run(0.5)
    assert sim.model("boot").linear_velocity[0] == approx(exp(-2 * 0.5), abs=0.01)


def test_two_heaps_of_rubble_are_not_made_again_by_a_snapshot_of_other_models():
    heap = {"bottom_right": "0 0 0", "top_left": "9 9 0", "min_mass": 1, "max_mass": 2, "count": 2}
    sim = load(world(*(plugin("libRubblePlugin.so", name=name, **heap) for name in ("one", "other"))))
    sim.remove("rubble_1")
    before = sim.snapshot()
    sim.remove("rubble_2")
    sim.restore(before)
    assert [name for name in sim.models if "rubble" in name] == ["rubble_0", "rubble_2", "rubble_3"]


def test_a_transporters_box_may_be_given_by_any_two_opposite_corners():
    def pad(name, to, least, most):
        ends = f"<outgoing>{tags(min=least, max=most)}</outgoing><incoming><pose>5 0 0 0 0 0</pose></incoming>"
        return f"<pad name='{name}'>{tags(destination=to)}{ends}</pad>"

    pads = pad("here", "there", "1 -1 1", "-1 1 -1") + pad("there", "here", "8 8 8", "9 9 9")
    sim = load(world(plugin("libTransporterPlugin.so", pads), box("crate"), gravity=0, ground=False))
    sim.run(0.02)
    assert sim.model("crate").pose.xyz == approx((5, 0, 0))
