"""A link feels a soft body that lies on it."""

import numpy as np
import pytest
from pytest import approx

import bandstand

WORLD = """<sdf version="1.9"><world name="w"><gravity>0 0 -10</gravity>
<model name="table"><static>true</static><link name="top">
  <collision name="board"><geometry><box><size>1 1 0.1</size></box></geometry></collision>
  <sensor name="skin" type="contact"><topic>skin</topic><contact><collision>board</collision></contact></sensor>
</link></model>
<model name="cloth"><pose>0 0 0.056 0 0 0</pose>
  <bandstand:soft_body><size>0.2 0.2</size><count>3 3</count><mass>0.3</mass></bandstand:soft_body>
</model></world></sdf>"""


@pytest.mark.parametrize("cone", ["elliptic", "pyramidal"])
def test_a_table_bears_the_weight_of_a_cloth(cone):
    with bandstand.load(WORLD, solver={"cone": cone}) as sim:
        sim.run(0.3)
        saved = sim.snapshot()
        sim.reset()
        assert not sim.contacts()
        sim.restore(saved)
        contacts = sim.link("table::top").contacts()
        assert {(each.link, each.collision, each.other) for each in contacts} == {("table::top", "board", "cloth")}
        assert np.sum([each.force for each in contacts], axis=0) == approx((0, 0, -3), abs=0.01)
        assert contacts[0].normal == approx((0, 0, -1), abs=1e-3)
        assert [each.collision2.name for each in sim.read("/skin").contacts] == ["cloth::soft_body"]
        sim.remove("cloth")
        assert not sim.contacts()
