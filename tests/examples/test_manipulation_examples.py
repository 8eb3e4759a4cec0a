"""The examples of manipulation do what they say."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.arms import G, turn_between
from pytest import approx

import bandstand
from bandstand import Pose
from bandstand.manipulation import ManipulationError


def example(name):
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / f"examples/manipulation/{name}.py")))


def watch(sim, look, rate=None):
    """Return a list that fills with what a function returns, by default after every step."""
    seen = []

    class Watch(bandstand.Plugin):
        needs_model = False

        def setup(self):
            self.every(rate, lambda: seen.append(look()))

    sim.add_plugin(Watch())
    return seen


def test_the_manuals_page_runs(monkeypatch, capsys):
    monkeypatch.chdir(Path(__file__).parents[2])
    exec("".join(re.findall(r"```python\n(.*?)```", Path("docs/manipulation.md").read_text(), re.DOTALL)), {})
    assert "goal_in_collision" in capsys.readouterr().out


def test_the_cube_is_taken_over_the_wall(capsys):
    example("pick_and_place").main(ros2=False)
    assert list(map(float, capsys.readouterr().out.split()[-3:])) == approx((0.7, -0.5, 0.025), abs=5e-4)


def test_a_bottle_between_shelves_is_taken_from_the_side():
    pantry = example("side_grasp")
    sim, arm = pantry.start()
    with pytest.raises(ManipulationError, match="shelves::link"):
        arm.pick("bottle")
    pantry.take_down(arm)
    arm.wait(0.5)
    assert sim.model("bottle").pose.position == approx(pantry.DESTINATION, abs=2e-3)
    assert sim.model("bottle").pose.rotation[2, 2] == approx(1, abs=1e-4)


def test_three_fingers_hold_a_spool_by_its_shape_where_friction_cannot():
    bench = example("three_fingers")
    assert 3 * bench.FRICTION * bench.FORCE < bench.MASS * G / 3
    sim, arm = bench.start()
    bench.lift(arm)
    assert arm.held == "spool"
    assert sim.model("spool").pose.xyz[2] - bench.HEIGHT / 2 == approx(bench.LIFT, abs=0.01)  # the hooks start lower
    assert {each.other for each in sim.model("spool").contacts()} == {f"arm::finger_{n}" for n in range(3)}
    sim, arm = bench.start(concave=False)
    bench.lift(arm)
    assert arm.drop.object == "spool" and sim.model("spool").pose.xyz[2] < bench.HEIGHT


def test_a_held_rod_sends_a_loose_block_sliding():
    rink = example("strike")
    sim, arm = rink.start()
    rod, block = sim.model("rod"), sim.model("block")
    with pytest.raises(ManipulationError) as caught:
        arm.move_straight(by=rink.STROKE)
    assert caught.value.pair == ("rod::link", "block::link")
    in_hand = arm.pose.inverse() @ rod.pose
    seen = watch(sim, lambda: (rod.linear_velocity[1], block.linear_velocity[1], block.pose.xyz[1]))
    rink.strike(arm)
    rods, speeds, places = np.transpose(seen)
    fastest = speeds.argmax()
    assert speeds[fastest] == approx(rods.max(), rel=0.1)  # nothing here bounces, and the arm does not yield
    assert places[-1] - places[fastest] == approx(speeds[fastest] ** 2 / (2 * rink.FRICTION * G), rel=0.05)
    assert arm.held == "rod" and turn_between(in_hand, arm.pose.inverse() @ rod.pose) < 0.01


def test_a_carton_goes_into_a_narrow_bin_and_touches_only_its_floor():
    packing = example("narrow_bin")
    sim, arm = packing.start()
    with pytest.raises(ManipulationError) as caught:
        arm.place(packing.IN_THE_BIN @ Pose.from_xyz_rpy(yaw=np.pi / 2))
    assert caught.value.pair == ("carton::link", "bin::link")
    seen = watch(sim, lambda: {(each.other, round(abs(each.normal[2]))) for each in sim.model("bin").contacts()}, 500)
    arm.place(packing.IN_THE_BIN)
    assert set().union(*seen) == {("carton::link", 1)}
    assert sim.model("carton").pose.position == approx(packing.IN_THE_BIN.position, abs=3e-4)


def test_the_c_arm_goes_round_the_nurse_by_replanning():
    room = example("operating_room")
    sim, arm = room.start()
    arc, nurse = sim.link("c_arm::arc"), sim.model("nurse")

    def gap(place):
        """Seen from above: from the nurse's axis to the rectangle under the C, less the nurse's half width."""
        offset = np.abs(nurse.pose.position[:2] - place - (0, -0.46))
        return np.linalg.norm(np.maximum(offset - (0.18, 0.52), 0)) - 0.26

    seen = watch(sim, lambda: (gap(arc.pose.position[:2]), gap(np.array((-1.8 + 0.5 * sim.time, 0.8)))), 20)
    paths = arm.move_to(room.AT_THE_TABLE, replan=30)
    assert arm.positions == approx(list(room.AT_THE_TABLE.values()), abs=1e-3)
    kept, unheeding = np.min(seen, axis=0)
    assert unheeding < 0 < 0.15 < kept
    assert len(paths) > 1 and np.ptp(paths[0].positions[:, 1]) < 1e-6 and paths[-1].positions[:, 1].max() > 0.3
