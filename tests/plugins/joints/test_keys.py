from helpers.small_worlds import plugin, turntable, world
from pytest import approx

from bandstand import load

BINDINGS = """
<map key='1' joint='table::pivot' type='force' scale='100'/>
<map key='2' joint='pivot' type='velocity' scale='-2' kp='20'/>
<map key='3' joint='pivot' type='position' scale='0.3' kp='200' kd='20'/>
"""


def press(key):
    sim = load(world(turntable(plugin("libKeysToJointsPlugin.so", BINDINGS))))
    sim.publish("/gazebo/test/keyboard/keypress", {"data": key})
    sim.run(1)
    return sim.joint("table::pivot")


def test_a_force_lasts_one_step():
    assert press(1).velocity == approx(100 * 0.001 / 0.5)


def test_a_velocity_and_a_position_are_held():
    assert press(2).velocity == approx(-2, abs=1e-3)
    assert press(3).position == approx(0.3, abs=1e-3)


def test_a_snapshot_keeps_what_the_derivative_term_remembers():
    sim = load(world(turntable(plugin("libKeysToJointsPlugin.so", BINDINGS))))
    sim.publish("/gazebo/test/keyboard/keypress", {"data": 3})
    sim.run(0.02)
    snapshot, ends = sim.snapshot(), []
    for _ in range(2):
        sim.run(0.02)
        sim.publish("/gazebo/test/keyboard/keypress", {"data": 3})
        sim.run(0.02)
        ends.append(sim.joint("table::pivot").position)
        sim.restore(snapshot)
    assert ends[0] == ends[1] > 0.3
