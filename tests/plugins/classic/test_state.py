from math import pi, sqrt

import pytest
from helpers.small_worlds import box, plugin, rover, turntable, world
from pytest import approx

import bandstand
from bandstand.messages.cdr import decode, encode

STATE = plugin("libgazebo_ros_state.so")
QUARTER_TURN = {"w": sqrt(0.5), "z": sqrt(0.5)}


def space(*contents, state=STATE):
    return bandstand.load(world(state, *contents, gravity=0, ground=False))


def get(sim, name, frame=""):
    response = sim.call("/get_entity_state", {"name": name, "reference_frame": frame})
    assert response.success
    state = response.state
    return (*state.pose.position.xyz, *state.twist.linear.xyz, *state.twist.angular.xyz)


def put(sim, name, **state):
    return sim.call("/set_entity_state", {"state": {"name": name, **state}}).success


def test_states_are_published_at_their_rate_under_the_names_of_the_file():
    names = "<ros><namespace>/demo</namespace><remapping>model_states:=models</remapping></ros>"
    sim = bandstand.load(world(plugin("libgazebo_ros_state.so", names, update_rate=4), box("stone", "1 2 9 0 0 0")))
    models, links = sim.collect("/demo/models"), sim.collect("/demo/link_states")
    sim.run(1)
    assert not sim.findings
    assert len(models) == len(links) == 4
    assert (models[-1].name, links[-1].name) == (["ground_plane", "stone"], ["ground_plane::link", "stone::link"])
    assert models[-1].pose[1].position.xyz == approx((1, 2, 9 - 4.9), abs=0.005)
    assert links[-1].twist[1].linear.xyz == approx((0, 0, -9.8))
    assert decode(type(models[0]), encode(models[0])) == models[0]


def test_a_state_is_measured_in_any_frame_as_a_plain_difference():
    lamp = "<light name='lamp' type='point'><pose>1 0 3 0 0 0</pose></light>"
    sim = space(box("base", f"1 0 0 0 0 {pi / 2}"), box("far", "1 2 0 0 0 0"), lamp)
    sim.model("base").set_velocity((1, 0, 0), (0, 0, 5))
    sim.model("far").set_velocity((1, 3, 0))
    assert get(sim, "far", "base") == approx((2, 0, 0, 3, 0, 0, 0, 0, -5))
    assert get(sim, "far::link::shape", "link") == approx(get(sim, "far", "base"))  # the first that has that name
    assert get(sim, "lamp", "base::link")[:3] == approx((0, 0, 3))


def test_a_state_is_set_in_its_reference_frame_and_stops_the_joints():
    sim = space(box("base", f"1 0 5 0 0 {pi / 2}"), rover(""))
    sim.joint("rover::left_joint").set_position(1, velocity=4)
    assert put(sim, "rover", reference_frame="base", pose={"position": {"x": 2}}, twist={"linear": {"x": 3}})
    sim.run(1)
    assert get(sim, "rover") == approx((1, 5, 5, 0, 3, 0, 0, 0, 0), abs=1e-9)
    assert sim.joint("rover::left_joint").position == approx(1)


def test_a_free_link_moves_alone_and_a_base_takes_its_wheels():
    loose = "<link name='top'><pose>0 0 1 0 0 0</pose></link>"
    sim = space(box("boxes", "5 0 0 0 0 0", inside=loose), rover(""))
    assert put(sim, "boxes::top", reference_frame="boxes::top", twist={"angular": {"x": 2}})
    assert put(sim, "base", pose={"position": {"z": 2}, "orientation": QUARTER_TURN})
    assert get(sim, "boxes::top") == approx((5, 0, 1, 0, 0, 0, 2, 0, 0))
    assert get(sim, "boxes::link") == approx((5, 0, 0, 0, 0, 0, 0, 0, 0))
    assert get(sim, "rover::left")[:3] == approx((-0.15, 0, 2.05))


def test_a_light_and_a_static_model_are_placed_even_with_a_quaternion_of_zeros():
    sim = space("<light name='lamp' type='point'/>", box("wall", static=True))
    for name in ("lamp", "wall"):
        assert put(sim, name, pose={"position": {"y": 4}, "orientation": {"w": 0}})
        assert get(sim, name)[:3] == approx((0, 4, 0))


@pytest.mark.parametrize(
    ("name", "state", "reason"),
    [
        ("rovre", {}, "Did you mean 'rover'"),
        ("rover", {"reference_frame": "nowhere"}, "'nowhere' does not exist"),
        ("rover::left", {}, "left_joint"),
        ("wall", {"twist": {"linear": {"x": 1}}}, "static"),
        ("table", {"twist": {"linear": {"x": 1}}}, "held by a joint"),
        ("wall::link::shape", {}, "fixed to its link"),
        ("rover", {"pose": {"position": {"x": 1e9}}}, "within"),
    ],
)
def test_what_cannot_be_set_is_refused_and_nothing_moves(name, state, reason, caplog):
    sim = space(rover("", pose="0 3 0 0 0 0"), box("wall", static=True), turntable())
    before = sim.read("/link_states")
    assert not put(sim, name, **state)
    assert reason in caplog.text
    assert sim.read("/link_states") == before


def test_it_runs_only_once_and_only_in_the_world_itself():
    sim = space(box("box", inside=STATE), state=STATE * 2)
    in_model, second = sorted(each.message for each in sim.findings)
    assert "belongs in the <world>" in in_model
    assert "already offers /get_entity_state" in second
