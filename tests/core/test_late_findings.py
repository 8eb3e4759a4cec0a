"""Findings that arise only once a simulation runs."""

import pytest

import bandstand
from bandstand import InputError, Pose

CRANE = """<sdf version="1.9"><world name="w">
<model name="hook"><static>%s</static><link name="link"><kinematic>%s</kinematic></link></model>
<model name="load"><link name="link"><pose>0 0 -1 0 0 0</pose></link></model>
<joint name="rope" type="ball"><parent>hook::link</parent><child>load::link</child><pose>0 0 1 0 0 0</pose></joint>
</world></sdf>"""


def hoist(sim):
    sim.model("hook").follow([0, 1], [Pose(), Pose((1, 0, 0))])


def test_a_joint_that_does_not_feel_its_carrier_is_a_finding():
    with bandstand.load(CRANE % (0, 1)) as kinematic, bandstand.load(CRANE % (1, 0)) as static:
        assert not static.findings
        hoist(static)
        for sim in (kinematic, static):
            assert [(each.line, "does not feel" in each.message) for each in sim.findings] == [(4, True)]


@pytest.mark.parametrize("go_on", [lambda sim: sim.run(0.01), lambda sim: sim.step(), lambda sim: sim.__exit__()])
def test_a_strict_simulation_raises_them_once(go_on):
    with bandstand.load(CRANE % (1, 0), strict=True) as sim:
        sim.step()
        hoist(sim)
        with pytest.raises(InputError, match="does not feel"):
            go_on(sim)
