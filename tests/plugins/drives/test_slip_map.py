import numpy as np
import pytest
from helpers.small_worlds import RADIUS, drive, plugin, rover, tags, twist, world
from PIL import Image
from pytest import approx

from bandstand import InputError, load


def site(folder, name="map.png"):
    wheel = tags(slip_compliance_lateral=0.1, slip_compliance_longitudinal=0.1, wheel_normal_force=10)
    wheels = "".join(f"<wheel link_name='{side}'>{wheel}</wheel>" for side in ("left", "right"))
    names = tags(wheel_link_name="left") + tags(wheel_link_name="right")
    lookup = plugin(
        "gz-sim-lookup-wheel-slip-system", names, "map", slip_map=name, size_x=4, size_y=2, friction_delta=0.1
    )
    folder.mkdir(exist_ok=True)
    (folder / "world.sdf").write_text(world(rover(drive() + plugin("gz-sim-wheel-slip-system", wheels) + lookup)))
    return folder / "world.sdf"


def test_each_wheel_takes_the_slip_and_friction_of_the_pixel_beneath_it(tmp_path):
    pixels = np.full((40, 20, 3), 128, np.uint8)
    pixels[:20] = (130, 0, 125)  # where y is above zero
    Image.fromarray(pixels).save(tmp_path / "map.png")
    sim = load(site(tmp_path))
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(0.5)
    left, right = (sim.link(f"rover::{side}").description.collisions[0].surface for side in ("left", "right"))
    scale = RADIUS * sim.joint("rover::left_joint").velocity / 10
    assert (left.mu, left.slip1, left.slip2) == approx((0.7, 0.2 * scale, 0), rel=0.03)
    assert (right.mu, right.slip1, right.slip2) == approx((1, 0.1 * scale, 0.1 * scale), rel=0.03)


def test_a_map_outside_the_files_folder_is_not_read(tmp_path):
    (tmp_path / "map.png").write_text("no picture")
    assert any("neither beside" in each.message for each in load(site(tmp_path / "site", "../map.png")).findings)
    with pytest.raises(InputError, match="no picture"):
        load(site(tmp_path))


def test_the_middle_grey_of_a_16_bit_map_changes_nothing(tmp_path):
    Image.fromarray(np.full((4, 4), 0x8080, np.uint16)).save(tmp_path / "map.png")
    sim = load(site(tmp_path))
    before = sim.link("rover::left").description.collisions[0].surface.mu
    sim.run(0.05)
    assert sim.link("rover::left").description.collisions[0].surface.mu == before
