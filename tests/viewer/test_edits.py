"""Changing a running world from the page, and taking it back."""

import io
import zipfile

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, rover, twist, world
from PIL import Image
from pytest import approx

import bandstand
from bandstand import Pose, build
from bandstand.support.errors import InputError

pytest.importorskip("viser")

DOWN = (0.0, 0.0, -1.0)
TRAJECTORIES = "joint_\u200btrajectory_\u200bcontroller"


def drag(page, handles, position, wxyz=(1.0, 0.0, 0.0, 0.0)):
    page.do("TransformControlsUpdateMessage", name=handles, wxyz=wxyz, position=position)
    page.do("TransformControlsDragEndMessage", name=handles)


def saved(page, tmp_path, button="Save the world as SDF"):
    page.press(button)
    name, content = page.until(lambda: page.files).popitem()
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


def active(sim):
    listed = sim.call("/controller_manager/list_controllers").controller
    return {each.name for each in listed if each.state == "active"} - {"joint_state_broadcaster"}


def test_inserting_moving_and_deleting_are_undone_and_redone_in_turn(visit):
    sim, page = visit(world())
    sim.spawn("bandstand://rover", pose=(3, 0, 0), namespace="one")
    page.press("Insert shape")
    drag(page, "/handles", (1.0, 2.0, 3.0))
    page.set("Find", "rover")
    page.press("Delete model")
    page.set("Edits", "Undo")
    assert sim.model("rover").pose.xyz == approx((3, 0, 0))
    page.set("Edits", "Undo")
    assert sim.model("box").pose.xyz == approx((0, 0, 0.15))
    page.set("Edits", "Undo")
    assert "box" not in sim.models
    page.set("Edits", "Redo")
    page.set("Edits", "Redo")
    assert sim.model("box").pose.xyz == approx((1, 2, 3))
    sim.publish("/one/cmd_vel", twist(0.3))
    sim.run(1)
    assert sim.model("rover").linear_velocity[0] == approx(0.3, rel=0.03)
    sim.remove("box")
    page.set("Edits", "Undo")
    assert "box" in page.until(lambda: page.notices)[0]


def test_mass_and_friction_change_how_a_crate_is_pushed_and_outlast_a_reset(visit):
    sim, page = visit(world(box("crate")))

    def speed_after_a_push():
        sim.reset()
        sim.link("crate::link").apply_wrench((8, 0, 0))
        sim.run(0.5)
        return sim.model("crate").linear_velocity[0]

    page.set("Find", "crate")
    page.until(lambda: page.control("Friction"))
    page.fill("Its mass, kg", 2.0)
    page.fill("Friction", 0.1)
    page.press("Apply")
    assert speed_after_a_push() == approx((8 / 2 - 0.1 * 9.8) * 0.5, rel=0.02)
    page.set("Edits", "Undo")
    page.set("Edits", "Undo")
    assert speed_after_a_push() == approx(0, abs=1e-3)  # friction of 1 holds 9.8 N
    page.until(lambda: page.control("Its mass, kg")["value"] == 1)
    page.fill("Its mass, kg", -1.0)
    page.press("Apply")
    assert "mass" in page.until(lambda: page.notices)[0] and sim.model("crate").mass == approx(1)


def test_a_sensors_new_rate_is_kept_and_saved(visit, tmp_path):
    sim, page = visit(world(rover(on_base=lidar())))
    scans = sim.collect("/scan")
    page.set("Find", "rover")
    page.until(lambda: page.control("sensor, Hz"))
    page.fill("sensor, Hz", 25.0)
    page.press("Apply")
    sim.run(1)
    assert len(scans) == approx(25, abs=1)
    with bandstand.load(saved(page, tmp_path)) as again:
        assert again.topics["/scan"].rate == 25
    page.set("Edits", "Undo")
    assert sim.topics["/scan"].rate == 10


def test_a_slider_takes_an_arm_from_its_controller_until_it_is_released(visit, tmp_path):
    sim, page = visit("bandstand://arm")
    page.set("shoulder_pan_joint", 0.8)
    sim.run(0.6)
    assert sim.joint("arm::shoulder_pan_joint").position == approx(0.8, abs=1e-3) and not active(sim)
    page.press("Release joints")
    sim.run(0.3)
    assert sim.joint("arm::shoulder_pan_joint").position == approx(0.8, abs=1e-3) and active(sim)
    with bandstand.load(saved(page, tmp_path)) as again:
        again.run(0.1)
        assert again.link("arm::wrist_3_link").pose.xyz == approx(sim.link("arm::wrist_3_link").pose.xyz, abs=1e-3)
        assert active(again)

    page.set("Find", "arm")
    page.press("Delete model")
    page.set("Edits", "Undo")
    sim.run(0.3)
    assert sim.joint("arm::shoulder_pan_joint").position == approx(0.8, abs=1e-3) and active(sim)


def test_ticking_a_controller_stops_the_one_that_had_its_joints(visit, tmp_path):
    (tmp_path / "more.yaml").write_text(
        "controller_manager: {ros__parameters: {direct: {type: position_controllers/JointGroupPositionController}}}\n"
        "direct: {ros__parameters: {joints: [elbow_joint]}}\n"
    )
    sim, page = visit("bandstand://arm", load={"controllers": tmp_path / "more.yaml"})
    page.set("direct", True)
    assert active(sim) == {"direct"}
    page.until(lambda: page.control(TRAJECTORIES)["value"] is False)
    page.set("elbow_joint", 0.5)
    page.set(TRAJECTORIES, True)
    page.press("Release joints")
    assert active(sim) == {"joint_trajectory_controller"}
    page.set(TRAJECTORIES, False)
    assert not active(sim)


def test_an_arm_follows_its_hand_as_far_as_it_can_reach(visit):
    sim, page = visit("bandstand://arm")
    hand = sim.link("arm::wrist_3_link")
    goal = Pose(hand.pose.position + np.array((-0.1, 0.15, -0.1)), hand.pose.wxyz)
    page.set("Find", "arm")
    page.set("Drag the hand", True)
    drag(page, "/arm_hand", goal.xyz, goal.wxyz)
    sim.run(1)
    assert hand.pose.matrix == approx(goal.matrix, abs=2e-3)
    drag(page, "/arm_hand", (goal.xyz[0], 3.0, goal.xyz[2]), goal.wxyz)
    sim.run(1.5)
    assert hand.pose.xyz[1] > goal.xyz[1] + 0.2
    page.until(lambda: page.nodes("/arm_hand")[0].get("position") == approx(hand.pose.xyz, abs=2e-3))


def test_a_room_is_drawn_with_a_door_and_a_window_and_saved(visit, tmp_path):
    sim, page = visit(world())

    def draw(tool, *points):
        page.set("Clicks draw", tool)
        for x, y in points:
            page.click((x, y, 9.0), DOWN)

    def range_ahead(sim, x, y, z, yaw):
        probe = f"<model name='p'><static>1</static><link name='l'>{lidar(samples=4)}</link></model>"
        sim.spawn(f"<sdf version='1.9'>{probe}</sdf>", pose=(x, y, z, 0, 0, yaw))
        ahead = sim.read("/scan").ranges[0]
        sim.remove("p")
        return ahead

    draw("Wall", (0.01, -0.02), (4.02, 0.1), (3.9, 3.01), (0.0, 3.1), (0.1, 0.1))  # by an unsteady hand
    draw("Door", (4.1, 1.5))
    draw("Window", (2.0, 3.0), (2.0, 0.0))
    draw("Erase", (2.1, 0.0), (0.0, 1.0))
    page.set("Edits", "Undo")
    with bandstand.load(world()) as again:
        again.spawn(saved(page, tmp_path, "Save the building as SDF"))
        for each in (sim, again):
            ranges = [range_ahead(each, 2, 1.5, z, quarter * np.pi / 2) for z in (0.5, 1.5) for quarter in range(4)]
            side, end = 1.5 - 0.075, 2 - 0.075
            assert ranges == approx([np.inf, side, end, side, np.inf, np.inf, end, side], abs=1e-3)
    assert not page.notices


def test_sliders_forget_a_command_that_a_reset_at_time_zero_has_ended(visit):
    _, page = visit(world(rover()), paused=True)
    page.set("Forward, m/s", 0.3)
    page.set("Time", "Reset")
    page.until(lambda: page.control("Forward, m/s")["value"] == 0)


def test_covariances_come_after_the_fields_that_people_plot(visit):
    _, page = visit(world(rover()))
    page.set("Source", "/odom")
    page.until(lambda: "twist.twist.angular.z" in page.control("Field")["options"][:13])


def test_the_demo_is_saved_without_a_warning_and_keeps_its_sensors_names(visit, tmp_path):
    sim, page = visit("bandstand://room")
    sim.spawn("bandstand://rover")
    with bandstand.load(saved(page, tmp_path)) as again:
        assert list(again.model("rover").sensors) == list(sim.model("rover").sensors) and not page.notices


def test_a_saved_archive_is_loaded_as_it_is(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path / "cache"))
    Image.new("RGB", (4, 4), "red").save(tmp_path / "red.png")
    _, page = visit(build.world("w", build.model("sign", build.box(1, 1, 1, texture=tmp_path / "red.png"))))
    archive = saved(page, tmp_path)
    (tmp_path / "red.png").unlink()
    with bandstand.load(archive) as again:
        assert archive.suffix == ".zip" and "sign" in again.models and not again.findings
    with zipfile.ZipFile(content := io.BytesIO(), "w") as other:
        other.writestr("../out.sdf", world())
    for bad, problem in ((content.getvalue(), "outside its folder"), (b"PK", "not a whole zip")):
        archive.write_bytes(bad)
        with pytest.raises(InputError, match=problem):
            bandstand.load(archive)
