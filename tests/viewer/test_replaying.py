import threading

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, rover, sdf, twist, world
from helpers.studio import camera
from helpers.visitor import Visitor
from pytest import approx

import bandstand
from bandstand.cli.main import main
from bandstand.physics.soft_bodies import SoftBody
from bandstand.recording.reading import Recording
from bandstand.viewer.replaying import Player, ReplayScene
from bandstand.viewer.serving import start_server, stop_server


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A rover that turns before a wall, and a crate that comes at 1 s. Also where the rover was at 1.5 s."""
    path = tmp_path_factory.mktemp("replay") / "run.mcap"
    robot = rover(on_base=lidar(pose="0 0 0.5 0 0 0", far=3) + camera())
    with bandstand.load(world(robot, box("wall", "2.1 0 1 0 0 0", size="0.2 8 2", static=True))) as sim:
        bandstand.record(sim, path, topics=["/scan", "/cam"], rate=20)
        sim.publish("/cmd_vel", twist(0.3, 1))
        sim.run(1)
        sim.spawn(sdf(box("crate", "-5 0 0.1 0 0 0", static=True)))
        sim.run(0.5)
        place = sim.model("rover").pose.xyz
        sim.run(0.5)
    return path, place


@pytest.fixture
def page(run):
    server = start_server("127.0.0.1", 0, "run")
    with Recording(run[0]) as recording:
        player = Player(recording, server)
        thread = threading.Thread(target=player.serve)
        thread.start()
        visitor = Visitor(f"http://127.0.0.1:{server.get_port()}")
        yield visitor
        visitor.vanish()
        player.stopped = True
        thread.join()
    stop_server(server)


def link_at(page, position):
    return any(np.allclose(node.get("position", 0), position, atol=1e-4) for node in page.nodes("/links/"))


def test_the_slider_shows_any_moment_with_the_models_of_that_time(run, page):
    page.set("Time, s", 1.5)
    page.until(lambda: link_at(page, run[1]) and link_at(page, (-5, 0, 0.1)))
    page.set("Go to", "Next")
    page.until(lambda: "1.550 s" in page.html)
    page.set("Go to", "Start")
    page.until(lambda: not link_at(page, (-5, 0, 0.1)))


def test_a_scan_stays_where_it_was_taken_and_images_are_shown(page):
    page.set("Time, s", 1.57)
    points = page.until(lambda: page.nodes("/clouds/"))[0]["points"].reshape(-1, 3)
    assert points[:, 0] == approx(2.0, abs=1e-3)
    page.set("/cam", True)
    page.until(lambda: page.controls("Image"))


def test_it_plays_to_the_end_and_stops(page):
    page.set("Speed", "10×")
    page.press("Play")
    page.until(lambda: ">2.000 s" in page.html and page.control("Play"))


def test_a_soft_body_is_replayed(tmp_path):
    cloth = SoftBody(size=(1, 1), count=(3, 3), pinned=(0, 2)).model("cloth", bandstand.Pose((0, 0, 2)))
    with bandstand.load(world()) as sim:
        bandstand.record(sim, tmp_path / "run.mcap")
        sim.run(0.1)
        sim.spawn(cloth)
        sim.run(0.2)
        points = sim.model("cloth").points
    server = start_server("127.0.0.1", 0, "run")
    with Recording(tmp_path / "run.mcap") as recording:
        assert not recording.soft_points_at(0.05)
        ReplayScene(recording, server).show(0.3)
    visitor = Visitor(f"http://127.0.0.1:{server.get_port()}")
    try:
        assert visitor.until(lambda: visitor.nodes("/soft/"))[0]["vertices"] == approx(points.ravel(), abs=1e-6)
    finally:
        visitor.vanish()
        stop_server(server)


def test_html_replaces_no_file_without_force(run, tmp_path, capsys):
    out = tmp_path / "run.html"
    out.write_text("mine")
    assert main(["replay", str(run[0]), "-o", str(out)]) == 2
    assert "--force" in capsys.readouterr().err and out.read_text() == "mine"
    assert main(["replay", str(run[0]), "-o", str(out), "--force"]) == 0
    assert capsys.readouterr().out.startswith("Wrote") and "__VISER_EMBED_DATA__" in out.read_text()


@pytest.mark.parametrize("content", [None, b"", b"<sdf/>"])
def test_what_is_no_recording_is_refused_by_name(tmp_path, capsys, content):
    if content is not None:
        (tmp_path / "run.mcap").write_bytes(content)
    assert main(["replay", str(tmp_path / "run.mcap")]) == 2
    assert "run.mcap" in capsys.readouterr().err
