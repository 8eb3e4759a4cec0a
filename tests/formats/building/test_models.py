import pytest

from bandstand import build
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError

BALL = build.sphere(0.1)
A, B = build.link("a", BALL), build.link("b", BALL)
CRATE = build.model("crate", build.box(1, 1, 1))


def test_one_model_can_be_placed_many_times():
    copies = (build.place(CRATE, name=f"crate_{i}", pose=(i, 0, 0)) for i in range(3))
    layout = Layout(build.world("yard", copies, ground=False))
    assert [(link.name, link.pose.xyz[0]) for link in layout.links] == [(f"crate_{i}::link", i) for i in range(3)]


def test_a_joint_can_name_a_link_of_an_inner_model():
    truck = build.extend(build.model("truck", A), CRATE, build.joint("strap", "fixed", A, "crate::link"))
    layout = Layout(build.world("yard", truck))
    assert layout.links[layout.joints[0].child].name == "truck::crate::link"


def test_a_link_without_mass_may_be_fixed_to_one_that_has_some():
    model = build.model("robot", build.link("footprint"), A, build.joint("base", "fixed", "footprint", A))
    assert model.links[0].inertial.mass == 0


def test_a_file_can_be_included_and_its_findings_are_warnings(tmp_path):
    (tmp_path / "thing.sdf").write_text(
        '<sdf version="1.9"><model name="thing"><link name="link"><gravty>0</gravty></link></model></sdf>'
    )
    with pytest.warns(UserWarning, match="gravty"):
        model = build.include(tmp_path / "thing.sdf", name="mine", pose=(0, 0, 2))
    assert (model.name, model.pose.xyz) == ("mine", (0, 0, 2))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: build.model("m"), "model 'm' is empty"),
        (lambda: build.model("m", A, A), "two things named 'a'"),
        (lambda: build.model("m", A, B, build.joint("a", "fixed", A, B)), "two things named 'a'"),
        (lambda: build.model("m", A, B, build.joint("j", "fixed", A, "bb")), "Did you mean 'b'"),
        (lambda: build.model("m", A, B, build.joint("j", "revolute", A, B, mimic="k")), "mimics 'k'"),
        (lambda: build.model("m", build.link("empty")), "'m::empty' can move and has no mass"),
        (lambda: build.place(build.model("m", build.link("empty"), static=True), static=False), "has no mass"),
        (lambda: build.model("m", build.sensor("eye", "camera")), "cannot hold a sensor"),
        (lambda: build.world("w", CRATE, CRATE), "two things named 'crate'"),
        (lambda: build.world("w", A), "cannot hold a link"),
        (lambda: build.world("w", step=0), "step of world 'w'"),
        (lambda: build.place(A), "takes a model"),
    ],
)
def test_a_wrong_whole_is_refused_by_name(make, message):
    with pytest.raises(InputError, match=message):
        make()
