import pickle

import numpy as np
import pytest
from helpers.small_worlds import box, rover, world
from pytest import approx
from scipy import stats

import bandstand
from bandstand.experiments import Parameters, Randomisation
from bandstand.formats.documents import read_entry
from bandstand.support.errors import InputError


@pytest.fixture(scope="module")
def sim():
    return bandstand.load(world(rover(), box("crate", "1 0 0.1 0 0 0")))


@pytest.mark.parametrize(
    ("rule", "law"),
    [
        ([1, 3], stats.uniform(1, 2)),
        ({"log_uniform": [0.1, 10]}, stats.loguniform(0.1, 10)),
        ({"normal": [5, 0.5]}, stats.norm(5, 0.5)),
        ({"normal": [5, 1], "clip": [4, 5.5]}, stats.truncnorm(-1, 0.5, 5, 1)),
        ({"scale": [0.5, 2]}, stats.uniform(1.5, 4.5)),
        ({"add": {"normal": [0, 0.1]}}, stats.norm(3, 0.1)),
    ],
)
def test_draws_follow_their_distribution(sim, rule, law):
    randomisation = Randomisation({"base.mass": rule})
    masses = [randomisation.draw(sim, seed)["rover::base.mass"] for seed in range(400)]
    assert stats.kstest(masses, law.cdf).pvalue > 0.001


def test_a_seed_decides_a_draw_whatever_else_is_drawn(sim):
    alone, among = Randomisation({"*t.mass": [1, 2]}), Randomisation({"gravity.z": [-10, -9], "*t.mass": [1, 2]})
    assert alone.draw(sim, 3).items() < pickle.loads(pickle.dumps(among)).draw(sim, 3).items()
    assert alone.draw(sim, 3) != alone.draw(sim, 4)


def test_each_match_has_its_own_draw_unless_they_go_together(sim):
    assert len(set(Randomisation({"*t.mass": [1, 2]}).draw(sim, 0).values())) == 2
    assert len(set(Randomisation({"*t.mass": {"uniform": [1, 2], "together": True}}).draw(sim, 0).values())) == 1


def test_scaling_a_models_friction_leaves_its_caster_slippery(sim):
    drawn = Randomisation({"rover.friction": {"scale": [0.5, 0.9]}}).draw(sim, 0)
    assert drawn.pop("rover::base::caster.friction") == 0
    assert len(drawn) == 3 and len(set(drawn.values())) == 1


def test_a_vector_is_scaled_as_one_and_otherwise_drawn_by_component(sim):
    spec = {
        "base.inertia": {"scale": [2, 3]},
        "crate.position": {"add": [[-1, -1, 0], [1, 1, 0]]},
        "crate.color": [0, 1],
    }
    drawn = Randomisation(spec).draw(sim, 0)
    assert drawn["rover::base.inertia.ixx"] == drawn["rover::base.inertia.izz"] > 0.04
    assert drawn["crate.position.z"] == approx(0.1) and drawn["crate.position.x"] - 1 != drawn["crate.position.y"]
    assert len({drawn[f"crate::link.color.{part}"] for part in "rgb"}) == 3


def test_trials_do_not_compound():
    sim, randomisation = bandstand.load(world(box("crate"))), Randomisation({"crate.mass": {"scale": 2}})
    for _ in range(2):
        assert randomisation.apply(sim) == {"crate.mass": 2} and sim.model("crate").mass == 2
    sim.reset()
    assert sim.model("crate").mass == 1


def test_a_file_gives_units_and_textures_beside_it(sim, tmp_path):
    from PIL import Image

    for name in "ab":
        Image.new("RGB", (2, 2)).save(tmp_path / f"{name}.png")
    lines = "left_joint.delay: 20ms\ncrate.rpy.yaw: [90deg, 90deg]\ncrate.texture: '*.png'\nleft.texture: patterns\n"
    (tmp_path / "r.yaml").write_text(lines)
    randomisation = Randomisation.from_entry(read_entry(tmp_path / "r.yaml"))
    drawn = randomisation.apply(sim, 1)
    assert Parameters(sim).get("left_joint.delay") == 0.02 and sim.model("crate").pose.rpy[2] == approx(np.pi / 2)
    assert randomisation.files == [tmp_path / "a.png", tmp_path / "b.png"]
    assert Parameters(sim).values("*.texture").items() > {pair for pair in drawn.items() if "texture" in pair[0]}
    sim.reset()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("crate.mas: [1, 2]", "Did you mean 'crate.mass'"),
        ("crate.mass: {unifrom: [1, 2]}", "Did you mean 'uniform'"),
        ("crate.mass: [2, 1]", "first is above"),
        ("crate.mass: [-1, 1]", "above zero"),
        ("crate.mass: [1, 2, 3]", "one number"),
        ("crate.mass: {normal: [1, -1]}", "cannot be negative"),
        ("crate.mass: {log_uniform: [0, 1]}", "above zero"),
        ("crate.mass: {choice: []}", "empty"),
        ("crate.mass: {scale: [1, 2], normal: [0, 1]}", "inside"),
        ("crate.mass: heavy", "must be a number"),
        ("crate.mass: [1, .inf]", "finite"),
        ("crate.kp: {scale: [1, 2]}", "no finite value"),
        ("crate.texture: wood.png", "no such file"),
        ("crate.texture: [0, 1]", "choice of files"),
    ],
)
def test_a_mistake_is_refused_with_its_line(sim, tmp_path, line, words):
    (tmp_path / "r.yaml").write_text(f"gravity.z: -9\n{line}\n")
    with pytest.raises(InputError, match=f"r.yaml:2: .*{words}"):
        Randomisation.from_entry(read_entry(tmp_path / "r.yaml")).check(sim)
