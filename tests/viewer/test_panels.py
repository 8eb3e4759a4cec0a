"""The live page, worked through its socket."""

import io
import zipfile
from math import pi

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, plugin, rover, sdf, turntable, twist, world
from helpers.studio import camera, tripod
from PIL import Image
from pytest import approx

import bandstand
from bandstand import Pose

pytest.importorskip("viser")

DOWN = (0.0, 0.0, -1.0)
WALL = box("wall", "2.1 0 1 0 0 0", size="0.2 8 4", static=True)


def link_at(page, position):
    return any(np.allclose(node.get("position", 0), position, atol=1e-3) for node in page.nodes("/links/"))


def cloud(page, group="/clouds/"):
    return page.until(lambda: page.nodes(group))[0]["points"].reshape(-1, 3)


def test_time_is_paused_stepped_reset_and_paced(visit):
    sim, page = visit(world(box("crate", "0 0 20 0 0 0")))
    page.set("Time", "Step")
    assert (sim.steps, sim.runtime.control.paused) == (1, True)
    page.set("Time", "+1 s")
    page.until(lambda: "1.001 s" in page.html and "paused" in page.html)
    page.until(lambda: link_at(page, sim.link("crate::link").pose.xyz))
    page.set("Time", "Reset")
    page.until(lambda: link_at(page, (0, 0, 20)))
    page.set("Speed", "0.25×")
    page.press("Run")
    assert (sim.steps, sim.runtime.control.paused, sim.runtime.control.rate) == (0, False, 0.25)


def test_a_small_move_is_drawn_at_utm_coordinates(visit):
    sim, page = visit(world(box("crate", "500000 4000000 1 0 0 0"), ground=False))
    sim.model("crate").set_pose((500000.1, 4000000.2, 1))
    there = approx((500000.1, 4000000.2, 1), rel=0, abs=1e-6)
    page.until(lambda: any(node.get("position") == there for node in page.nodes("/links/")))


def test_a_robot_is_driven_and_stopped(visit):
    sim, page = visit(world(rover()))
    page.set("Forward, m/s", 0.3)
    sim.run(1)
    assert sim.model("rover").linear_velocity[0] == approx(0.3, rel=0.02)
    page.press("Stop")
    sim.run(1)
    assert sim.model("rover").linear_velocity[0] == approx(0, abs=1e-3)


def test_a_joint_follows_its_slider_until_it_is_released(visit):
    sim, page = visit(world(turntable()))
    page.set("pivot", 1.0)
    sim.run(1)
    assert sim.joint("table::pivot").position == approx(1.0, abs=1e-3)
    page.press("Release joints")
    sim.link("table::disc").apply_wrench(torque=(0, 0, 1))
    sim.run(1)
    page.until(lambda: page.control("pivot")["value"] == approx(1 + 1 / 0.5 / 2, abs=0.01))


def test_a_click_selects_the_nearest_model_and_then_its_link(visit):
    _, page = visit(world(box("low"), box("high", "0 0 1 0 0 0", static=True)))
    page.click((0.0, 0.0, 5.0), DOWN)
    page.until(lambda: "<td>Model</td><td>high</td>" in page.html)
    page.click((0.0, 0.0, 5.0), DOWN)
    page.until(lambda: "<td>Link</td><td>high::link</td>" in page.html)
    page.set("Visible", False)
    page.click((0.0, 0.0, 5.0), DOWN)
    page.until(lambda: "<td>Model</td><td>low</td>" in page.html and "1 kg" in page.html)


def test_the_tree_narrows_to_a_name_and_joints_and_sensors_are_inspected(visit):
    _, page = visit(world(rover(on_base=lidar()), box("crate", "3 0 0.1 0 0 0")))
    page.set("Find", "JOINT")
    page.until(lambda: 'data-name="crate"' not in page.html and 'data-name="rover::left_joint"' in page.html)
    page.set("Find", "rover::left_joint")
    page.until(lambda: "<td>Parent</td><td>rover::base</td>" in page.html)
    page.set("Find", "rover::base::sensor")
    page.until(lambda: "<td>Publishes</td><td>/scan" in page.html)


def test_a_model_is_pushed_dragged_pulled_and_deleted(visit):
    sim, page = visit(world(box("crate"), gravity=0, ground=False))
    crate = sim.model("crate")
    page.set("Find", "crate")
    page.fill("Force, N", (0.0, 20.0, 0.0))
    page.press("Push for 0.1 s")
    sim.run(0.5)
    assert crate.linear_velocity == approx((0, 20 * 0.1 / 1, 0), abs=0.03)

    page.do("TransformControlsUpdateMessage", name="/handles", wxyz=(1.0, 0.0, 0.0, 0.0), position=(1.0, 2.0, 3.0))
    page.do("TransformControlsDragEndMessage", name="/handles")
    assert crate.pose.xyz == approx((1, 2, 3))

    drag = {"name": page.nodes("/Solid")[0]["name"], "instance_index": None, "button": "left", "modifier": "cmd/ctrl"}
    drag |= {"start_position": (1.0, 2.0, 3.0), "end_position": (1.5, 2.0, 3.0)}
    page.do("SceneNodeDragMessage", phase="start", start_screen_pos=(0.0, 0.0), end_screen_pos=(0.0, 0.0), **drag)
    sim.run(0.05)
    assert crate.linear_velocity[0] > 0.1 and crate.linear_velocity[1:] == approx((0, 0), abs=1e-6)

    page.press("Delete model")
    assert not sim.models
    page.until(lambda: not page.nodes("/links/"))


def test_shapes_and_models_are_inserted_where_the_scene_was_clicked(visit, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/model.config").write_text("<model><name>bin</name><sdf version='1.9'>model.sdf</sdf></model>")
    (tmp_path / "bin/model.sdf").write_text(sdf(box("bin")))
    sim, page = visit(world(box("desk", "1 1 0.4 0 0 0", static=True)), load={"search": [tmp_path]})
    page.click((1.0, 1.0, 5.0), DOWN)
    page.fill("Shape", "sphere")
    page.press("Insert shape")
    assert sim.model("sphere").pose.xyz == approx((1, 1, 0.5 + 0.15))
    page.fill("At, m", (-2.0, 0.0, 0.1))
    page.fill("Name", "bin")
    page.press("Insert model")
    page.until(lambda: link_at(page, (-2, 0, 0.1)) and 'data-name="bin"' in page.html)


def test_what_is_refused_is_told_and_the_run_goes_on(visit):
    sim, page = visit(world(rover()))
    page.press("Add plot")
    assert "choose a topic" in page.until(lambda: page.notices)[0]
    sim.run(0.1)


def test_the_saved_world_starts_where_this_one_stands(visit, tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "red.png")
    sim, page = visit(world(rover(), turntable().replace("0 0 1 0 0 0", "3 0 1 0 0 1"), box("gone", "5 5 1 0 0 0")))
    sim.spawn(bandstand.build.model("sign", bandstand.build.box(1, 1, 1, texture=tmp_path / "red.png"), pose=(9, 0, 2)))
    sim.remove("gone")
    sim.joint("table::pivot").command(velocity=0.7)
    sim.publish("/cmd_vel", twist(0.3, 0.8))
    sim.run(1)
    page.press("Save the world as SDF")
    zipfile.ZipFile(io.BytesIO(page.until(lambda: page.files)["test.zip"])).extractall(tmp_path / "saved")
    with bandstand.load(tmp_path / "saved/test.sdf") as again:
        assert list(again.models) == list(sim.models) and not page.notices
        assert again.joint("table::pivot").position == approx(0.7, abs=0.01)
        for link in (link for model in sim.models.values() for link in model.links.values()):
            assert again.link(link.name).pose.matrix == approx(link.pose.matrix, abs=1e-5)


@pytest.mark.parametrize(
    ("mark", "count"), [("Collision shapes", 3), ("Frames", 4), ("Joint axes", 2), ("Inertia boxes", 3)]
)
def test_a_mark_is_drawn_on_each_link_that_has_it(visit, mark, count):
    _, page = visit(world(rover()))
    page.set(mark, True)
    page.until(lambda: len(page.nodes(mark)) == count)
    page.set(mark, False)
    page.until(lambda: not page.nodes(mark))


def test_contact_arrows_carry_the_weight(visit):
    sim, page = visit(world(box("crate")))
    sim.run(0.5)
    page.set("Contacts", True)
    arrows = page.until(lambda: [each for each in page.nodes("/contacts/") if "Arrow" in each["type"]])
    ends = arrows[0]["points"].reshape(-1, 2, 3)
    rises = ends[:, 1, 2] - ends[:, 0, 2]
    assert (rises > 0).all() and ((rises / 0.1) ** 2).sum() == approx(9.8, rel=0.01)


def test_lidar_points_lie_on_the_wall_for_each_robot_on_a_shared_topic(visit):
    eye = lidar(pose="0 0 0.5 0 0 0", far=3)
    _, page = visit(
        world(WALL, rover(on_base=eye, pose="0 2 0 0 0 1"), rover(name="b", on_base=eye, pose="1 -2 0 0 0 0"))
    )
    page.set("Lidar points", True)
    for node in page.until(lambda: len(page.nodes("/clouds/")) == 2 and page.nodes("/clouds/")):
        assert node["points"].reshape(-1, 3)[:, 0] == approx(2.0, abs=1e-3)


@pytest.mark.parametrize("kind", ["gz", "ros"])
def test_a_depth_cloud_lies_on_the_wall_and_its_picture_opens(visit, kind):
    beside = plugin("libgazebo_ros_camera.so", name="ros") if kind == "ros" else ""
    mounted = tripod(camera("depth", beside=beside), inside="<static>true</static><pose>0 0 1 0 0 0.3</pose>")
    _, page = visit(world(WALL, mounted, ground=False))
    page.set("Depth clouds", True)
    assert cloud(page)[:, 0] == approx(2.0, abs=1e-3)
    page.set(next(each["label"] for each in page.controls("Checkbox") if (each["hint"] or "").startswith("/")), True)
    picture = page.until(lambda: [each for each in page.controls("Image") if each["_data"]])[0]
    assert Image.open(io.BytesIO(picture["_data"])).size == (160, 120)


def test_a_path_follows_its_model(visit):
    sim, page = visit(world(rover()))
    page.set("Paths", True)
    sim.publish("/cmd_vel", twist(0.5))
    page.set("Time", "+1 s")
    assert cloud(page, "/paths/")[[0, -1], 0] == approx((0, sim.model("rover").pose.xyz[0]), abs=0.031)


def test_soft_bodies_and_edited_colours_are_drawn(visit):
    sim, page = visit(world(box("crate"), ground=False))
    before = page.nodes("/Solid")[0]["glb_data"]
    sim.visual("crate::link::shape").set(color=(1, 0, 0))
    cloth = sim.spawn(bandstand.SoftBody(size=(1, 1), count=(3, 3)).model("cloth", Pose((0, 0, 2))))
    sim.run(0.1)
    page.until(lambda: [each for each in page.nodes("/soft/") if each["vertices"] == approx(cloth.points.ravel())])
    page.until(lambda: [each for each in page.nodes("/Solid") if each["glb_data"] != before])


def test_a_plot_shows_a_field_over_simulated_time(visit):
    sim, page = visit(world(rover()))
    assert "<b>/cmd_vel</b>" in page.html and "to rover::drive" in page.html and "from rover::drive" in page.html
    page.set("Source", "/odom")
    page.set("Field", "twist.twist.angular.z")
    page.press("Add plot")
    sim.publish("/cmd_vel", twist(0, pi / 4))
    page.set("Time", "+1 s")
    times, values = page.until(lambda: [each["data"] for each in page.controls("Uplot") if each["visible"]])[0]
    assert (times[-1], values[-1]) == approx((1.0, pi / 4), rel=0.01)
    page.press("Remove")
    assert not sim.runtime.channels["/odom"].subscriptions


def test_a_plugin_adds_a_panel_of_its_own(visit):
    class Counter(bandstand.Plugin):
        def setup(self):
            self.state = {"count": 0, "gain": 1.0}

        def panel(self, panel):
            panel.reading("<Count>", lambda: self.state["count"])
            panel.button("Add", lambda: self.state.update(count=self.state["count"] + 41))
            panel.slider("Gain", 0, 10, lambda: self.state["gain"], lambda gain: self.state.update(gain=gain))

    sim, page = visit(world(box("crate")))
    counter = sim.add_plugin(Counter(), model="crate")
    page.press("Add")
    page.set("Gain", 2.5)
    assert counter.state == {"count": 41, "gain": 2.5}
    page.until(lambda: "<td>&lt;Count&gt;</td><td>41</td>" in page.html)
    sim.remove("crate")
    page.until(lambda: not page.control("Gain"))
