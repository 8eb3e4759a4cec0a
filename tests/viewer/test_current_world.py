"""A saved world starts where the running one is."""

from pytest import approx

import bandstand
from bandstand import build
from bandstand.support.errors import Findings
from bandstand.viewer.saving import saved


def test_ball_joints_lights_and_colours_are_saved_as_they_now_are():
    places = {"upper": (0.3, 0, 2), "lower": (0.3, 0.3, 2), "hand": (0.6, 0.3, 2)}
    links = [build.link(name, build.sphere(0.05, color="red"), pose=place) for name, place in places.items()]
    joints = [
        build.joint("shoulder", "continuous", "world", "upper", pose=(-0.3, 0, 0), axis=(0, 1, 0)),
        build.joint("elbow", "ball", "upper", "lower", pose=(0, -0.3, 0)),
        build.joint("wrist", "ball", "lower", "hand", pose=(-0.3, 0, 0)),
    ]
    sim = bandstand.load(build.world("w", build.model("arm", links, joints), build.light("lamp", "point")))
    sim.run(0.4)
    sim.light("lamp").set(intensity=0.25)
    sim.visual("arm::hand::sphere_visual").set(color=(0, 0, 1))
    again = bandstand.load(saved(sim, Findings())[1].decode())
    for name in places:
        assert again.link(f"arm::{name}").pose.xyz == approx(sim.link(f"arm::{name}").pose.xyz, abs=1e-6)
    assert again.light("lamp").intensity == 0.25
    assert again.visual("arm::hand::sphere_visual").color[:3] == (0, 0, 1)
