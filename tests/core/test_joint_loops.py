import numpy as np
import pytest
from helpers.small_worlds import inertial, sdf, tags
from pytest import approx

import bandstand
from bandstand import Gains, InputError, Profile


@pytest.fixture
def discs(engine_name):
    """Three discs of 0.5 kg m², each on a vertical hinge of its own."""
    parts = (
        f"<link name='disc{index}'>{inertial(1, 0.5)}</link><joint name='hinge{index}' type='revolute'>"
        f"{tags(parent='world', child=f'disc{index}')}<axis><xyz>0 0 1</xyz></axis></joint>"
        for index in range(3)
    )
    return bandstand.load(sdf(f"<model name='discs'>{''.join(parts)}</model>"), engine=engine_name)


P, D = np.array([10.0, 20, 40]), np.array([3.0, 4, 5])
COMMAND = {"position": np.array([1.0, -1, 0]), "velocity": np.array([0.5, 0, -1]), "effort": np.array([0.0, 2, 3])}


@pytest.mark.parametrize("gains", [Gains(p=P, d=D), [Gains(p=p, d=d) for p, d in zip(P, D, strict=True)]])
def test_a_group_comes_to_rest_where_position_velocity_and_effort_balance(discs, gains):
    group = discs.model("discs").joint_group()
    group.command(gains=gains, **COMMAND)
    discs.run(6)
    assert group.positions == approx(COMMAND["position"] + (D * COMMAND["velocity"] + COMMAND["effort"]) / P, abs=1e-6)


def test_a_group_moves_as_its_joints_do_with_the_same_commands(discs):
    group, gains = discs.model("discs").joint_group(), Gains(p=9, i=2, d=1, offset=0.5, effort_max=4)
    group.command(gains=gains, **COMMAND)
    discs.run(0.3)
    together = group.positions
    discs.reset()
    for index, name in enumerate(group.names):
        discs.joint(name).command(gains=gains, **{part: values[index] for part, values in COMMAND.items()})
    discs.run(0.3)
    assert together.all() and np.array_equal(group.positions, together)


def test_a_loop_on_velocity_takes_an_effort_too(discs):
    group = discs.model("discs").joint_group()
    group.command(velocity=COMMAND["velocity"], effort=COMMAND["effort"], gains=Gains(p=P))
    discs.run(1)
    assert group.velocities == approx(COMMAND["velocity"] + COMMAND["effort"] / P, abs=1e-6)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (COMMAND, "or else gains="),
        ({"effort": [1, 2, 3], "gains": Gains(p=1)}, "a position= or a velocity="),
        ({"position": [1, 2, 3], "gains": (40, 1)}, "takes a bandstand.Gains"),
        ({"position": [1, 2, 3], "gains": [Gains(p=1)] * 2}, "3 joints need as many gains"),
        ({"position": [1, 2, 3], "gains": Gains(p=[1, 2])}, "one number for all or 3"),
        ({"position": [1, 2, 3], "velocity": [1], "gains": Gains(p=1)}, "as many velocities"),
        ({"position": [1, np.nan, 3], "gains": Gains(p=1)}, "'discs::hinge1' cannot take"),
        ({"position": [1, 2, 3], "gains": Gains(p=1, effort_min=1, effort_max=0)}, "no least value above"),
    ],
)
def test_a_bad_command_is_refused_and_moves_nothing(discs, command, words):
    group = discs.model("discs").joint_group()
    with pytest.raises(InputError, match=words):
        group.command(**command)
    discs.step(5)
    assert not group.positions.any()


def test_a_profile_takes_no_velocity_beside_it(discs):
    with pytest.raises(InputError, match="its own velocity"):
        discs.joint("discs::hinge0").command(position=Profile((0,), ((0, 1),)), velocity=1, gains=Gains(p=1))
