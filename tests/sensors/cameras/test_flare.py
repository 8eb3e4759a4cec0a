"""Where a flare is, and when. `tests/parity` holds its pattern to frames of both Gazebos."""

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, tags
from helpers.studio import RED, block, camera, centroid, distortion, pixels, studio
from pytest import approx

from bandstand import Pose
from bandstand.experiments import Parameters

FLARE = plugin("gz-sim-lens-flare-system", scale=0.1)
FISHEYE = {"kind": "wideanglecamera", "inside": f"<lens>{tags(type='equidistant', cutoff_angle=3)}</lens>", "fov": 5}


def lamp(place):
    return f"<light name='lamp' type='point'><pose>{place} 0 0 0</pose></light>"


def brightest(image):
    return np.unravel_index(image[..., 2].argmax(), image.shape[:2])[::-1]


@pytest.mark.parametrize(
    ("optics", "place"), [({}, "4 1 0.5"), ({"inside": distortion(k1=-0.3)}, "4 2 1"), (FISHEYE, "-1 3 1")]
)
def test_it_is_centred_where_the_lens_shows_the_light(optics, place):
    marked = pixels(studio(camera(**optics), block("mark", f"{place} 0 0 0", "0.2 0.2 0.2", RED)))
    flared = pixels(studio(camera(beside=FLARE, **optics), lamp(place)))
    assert brightest(flared) == approx(centroid(marked[..., 0] > 128), abs=1)


def test_only_what_is_between_the_camera_and_the_light_hides_it():
    sim = studio(camera(beside=FLARE), lamp("104 0 0"), block("screen", "0 0 0 0 0 0", "0.1 1 1", "0 0 0 1"))
    sim.model("rig").set_pose(Pose((108, 0, 0), (0, 0, 0, 1)))
    for x, shines in ((102, True), (106, False)):
        sim.model("screen").set_pose(Pose((x, 0, 0)))
        assert (pixels(sim).max() > 200) == shines


def test_it_follows_a_light_on_a_link_and_goes_out_with_it():
    torch = box("torch", "4 0 0 0 0 0", static=True, parts=()).replace("</link>", f"{lamp('0 0 0')}</link>")
    sim = studio(camera(beside=FLARE), torch)
    sim.model("torch").set_pose(Pose((4, -1, 0)))
    assert brightest(pixels(sim)) == approx((79.5 + 80 / np.tan(1.047 / 2) / 4, 59.5), abs=1)
    sim.light("torch::link::lamp").set(on=False)
    assert not pixels(sim).any()


def test_it_stays_single_when_its_camera_is_set_up_again():
    sim = studio(camera(beside=FLARE), lamp("4 1 0"))
    before, (eye,) = pixels(sim), sim.model("rig").sensors.values()
    Parameters(sim).set({f"{eye.name}.update_rate": 5})
    assert np.array_equal(pixels(sim), before) and before.any()
    Parameters(sim).set({f"{eye.name}::plugin.scale": 0})
    sim.step()
    assert not pixels(sim).any()


def test_a_missing_light_or_camera_is_a_finding():
    sim = studio(camera(beside=plugin("libLensFlareSensorPlugin.so", light_name="lmap")), lamp("4 0 0"))
    assert any("Did you mean 'lamp'" in each.message for each in sim.findings)
    assert any("camera's <sensor>" in each.message for each in studio("", box("crate", inside=FLARE)).findings)
