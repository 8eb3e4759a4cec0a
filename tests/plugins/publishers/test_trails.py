from helpers.small_worlds import box, plugin, tags, world
from pytest import approx

import bandstand


def test_a_trail_follows_a_point_on_a_falling_link():
    plot = plugin("libLinkPlot3DPlugin.so", frequency=10, plot=tags(link="link", pose="1 0 0 0 0 0"))
    sim = bandstand.load(world(box("box", "0 0 0 0 0 0", inside=plot), ground=False))
    trail = sim.collect("/model/box/trail/link")
    sim.run(1)
    assert len(trail) == 10
    assert (trail[-1].pose.position.x, trail[-1].pose.position.z) == approx((1, -4.9), rel=2e-3)
    assert ["not drawn" in each.message for each in sim.findings] == [True]


def test_a_plot_may_name_a_model_inside_its_own():
    plot = plugin("libLinkPlot3DPlugin.so", plot=tags(model="inner", link="link"))
    sim = bandstand.load(world(f"<model name='outer'>{box('inner', '2 0 1 0 0 0')}{plot}</model>"))
    assert sim.read("/model/outer/trail/inner/link").pose.position.x == approx(2)
