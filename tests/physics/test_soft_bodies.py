"""Ropes, cloth and soft blocks."""

from dataclasses import replace

import numpy as np
import pytest
from physics.rigs import G, Rig, X, at, ball, body, cube, ground, joint, link
from pytest import approx

from bandstand.formats.reading import read
from bandstand.physics.commands import Position
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.physics.soft_bodies import SoftBody
from bandstand.scene.layout import Layout
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box
from bandstand.support.errors import Findings, InputError

SDF = """<sdf version="1.9" xmlns:bandstand="bandstand"><world name="w"><bandstand:solvr/>
<model name="rope"><pose>0 0 2 0 1.5707963267948966 0</pose><bandstand:soft_body>
  <size>1</size><count>11</count><mass>1.1</mass><stiffness>1000</stiffness><damping>50</damping><pinned>0</pinned>
  <stifness/>
</bandstand:soft_body></model></world></sdf>"""


def test_a_hanging_rope_stretches_by_the_weight_below_each_spring():
    rig = Rig(MujocoEngine, Layout(read(SDF, Findings())))
    rig.run(2.0)
    points = rig.engine.soft_points()["rope"]
    assert points[0] == approx((0, 0, 2.5))
    assert points[-1] == approx((0, 0, 1.5 - sum(range(11)) * 0.1 * G / 1000), abs=1e-5)
    assert "Did you mean 'stiffness'" in rig.messages()
    assert "Did you mean <bandstand:solver>" in rig.messages()


def test_a_rope_goes_with_the_link_that_holds_it():
    crane = ModelDescription(
        name="crane", links=(link("hook"),), joints=(joint("rail", "world", "hook", "prismatic", X),)
    )
    rope = SoftBody(size=(0.5,), count=(6,), pinned=(0,), pinned_to="crane::hook").model(
        "rope", at(z=-0.25, pitch=np.pi / 2)
    )
    rig = Rig(MujocoEngine, crane, rope)
    rig.command("rail", Position(1.0, max_velocity=2.0))
    rig.run(0.6)
    points = rig.engine.soft_points()["rope"]
    assert points[0] == approx((1, 0, 0), abs=1e-6)
    assert np.linalg.norm(np.diff(points, axis=0), axis=1) == approx(0.1, abs=1e-3)


def test_a_cloth_drapes_over_a_table_and_outlasts_a_rebuild_and_a_load():
    table = body("table", Box((0.3, 0.3, 0.5)), at(z=0.25), static=True)
    cloth = SoftBody(size=(0.6, 0.6), count=(7, 7), stiffness=500, damping=1).model("cloth", at(z=0.52))
    rig = Rig(MujocoEngine, table, cloth, step=0.002)
    rig.run(0.4)
    before = rig.engine.soft_points()["cloth"]
    assert before[24, 2] == approx(0.505, abs=0.01)
    assert before[:, 2].min() < 0.45
    rig.rebuild(ball(pose=at(x=5)), table, cloth, step=0.002)
    assert (rig.engine.soft_points()["cloth"] == before).all()
    saved = rig.engine.save()
    rig.run(0.1)
    after = rig.engine.soft_points()["cloth"]
    rig.engine.load(saved)
    rig.run(0.1)
    assert (rig.engine.soft_points()["cloth"] == after).all()


def test_a_soft_block_gives_in_proportion_to_its_load():
    def squeeze(mass):
        block = SoftBody(size=(0.1,) * 3, count=(3,) * 3, mass=0.03, stiffness=2000).model("block", at(z=0.055))
        rig = Rig(MujocoEngine, ground(), block, cube(pose=at(z=0.16), mass=mass), step=0.002)
        rig.run(0.8)
        return 0.1 - np.ptp(rig.engine.soft_points()["block"].reshape(9, 3, 3)[:, :, 2].mean(axis=0))

    # Nine columns of two springs, and diagonals that at most treble their stiffness.
    assert G / 9000 / 3 < squeeze(1.0) < G / 9000
    assert squeeze(2.0) == approx(2 * squeeze(1.0), rel=0.15)


@pytest.mark.parametrize(
    "change", [{"count": (1,)}, {"count": (10**6,)}, {"mass": -1.0}, {"pinned": (9,)}, {"size": (np.nan,)}]
)
def test_a_soft_body_that_cannot_be_is_refused(change):
    with pytest.raises(InputError, match=next(iter(change))):
        replace(SoftBody(size=(1.0,), count=(5,)), **change)
