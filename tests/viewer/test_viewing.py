import asyncio
import json
import socket
import subprocess
import sys

import pytest
from helpers.small_worlds import box, lidar, plugin, rover, twist, world
from helpers.studio import camera
from helpers.visitor import ConnectionClosed, Visitor, open_socket
from helpers.waiting import until

import bandstand
from bandstand.cli.main import main
from bandstand.viewer.scene import MARKS
from bandstand.viewer.serving import is_own_page

NOISE = "<noise><type>gaussian</type><stddev>0.01</stddev></noise>"
BUSY = world(
    rover(on_base=lidar(pose="0 0 0.15 0 0 0", noise=NOISE) + camera("rgbd_camera")), box("crate", "0.4 0 0.3 0 0.3 0")
)


def outcome(sim):
    scans = sim.collect("/scan")
    sim.publish("/cmd_vel", twist(0.4, 0.2))
    for _ in range(10):
        sim.run(0.15)
        for live in sim.runtime.control.companions:
            live.page.actions += 1  # has every panel look now, whatever the wall clock says
            live.between_steps()
    return [model.pose for model in sim.models.values()], [scan.ranges.tobytes() for scan in scans]


def test_looking_at_everything_changes_no_bit(visit):
    sim, page = visit(BUSY)
    for switch in (*MARKS, "Contacts", "Paths", "Lidar points", "Depth clouds", "cam/image", "Drag handles", "Follow"):
        page.set(switch, True)
    page.set("Find", "rover")
    page.set("Source", "/odom")
    page.press("Add plot")
    with bandstand.load(BUSY) as unseen:
        assert outcome(sim) == outcome(unseen)


def test_a_browser_that_reads_nothing_or_vanishes_holds_nothing_up(servers):
    with bandstand.load(BUSY) as sim, bandstand.load(BUSY) as unseen:
        viewer = bandstand.view(sim, port=0, rate=None)
        stuck, gone = Visitor(viewer.url, reads=False), Visitor(viewer.url, sim)
        gone.set("Depth clouds", True)
        gone.vanish()
        servers[-1].scene.add_glb("/more than a socket holds", bytes(30_000_000))
        assert outcome(sim) == outcome(unseen)
        stuck.vanish()


def test_names_from_files_stay_text(visit):
    name = "&lt;img src=x onerror=&quot;alert(1)&quot;&gt;"
    _, page = visit(world(box(name, inside=plugin(f"lib{name}.so"))))
    page.set("Find", '<img src=x onerror="alert(1)">')
    page.until(lambda: f"<td>{name}</td>" in page.html and f"lib{name}.so" in page.html)
    assert "<img" not in page.html


def test_it_listens_on_loopback_paces_the_run_and_gives_all_back():
    with bandstand.load(world()) as sim:
        with bandstand.view(sim, port=0, paused=True) as viewer:
            assert viewer.url.startswith("http://127.0.0.1:") and viewer.url in viewer._repr_html_()
            assert (sim.runtime.control.rate, sim.runtime.control.paused) == (1, True)
        assert (sim.runtime.control.rate, sim.runtime.control.paused, sim.runtime.control.companions) == (
            None,
            False,
            [],
        )
        port = int(viewer.url.rpartition(":")[2])
        assert bandstand.view(sim, port=port).url == viewer.url
    socket.create_server(("127.0.0.1", port)).close()


def test_a_request_to_share_the_page_is_not_heard(visit, monkeypatch):
    asked = []
    monkeypatch.setattr("viser.ViserServer.request_share_url", lambda *_: asked.append(True))
    _, page = visit(world())
    page.send("ShareUrlRequest")
    page.set("Time", "Step")
    assert not asked


def test_another_site_in_the_same_browser_is_turned_away():
    with bandstand.load(world()) as sim:
        url = bandstand.view(sim, port=0).url
        with open_socket(url, origin="http://site.invalid") as other, pytest.raises(ConnectionClosed):
            other.recv()
        with open_socket(url, origin=url) as own:
            assert own.recv()
    assert is_own_page({"Origin": "http://localhost:9000", "Host": "localhost:9000"}, "127.0.0.1")  # a tunnel
    assert not is_own_page({"Origin": "http://site.invalid:8080", "Host": "site.invalid:8080"}, "127.0.0.1")
    assert is_own_page({"Origin": "http://robot.invalid:8080", "Host": "robot.invalid:8080"}, "0.0.0.0")


def test_a_notebook_answers_the_page_between_cells():
    async def notebook():
        with bandstand.load(world()) as sim:
            page = await asyncio.to_thread(Visitor, bandstand.view(sim, port=0).url)
            await asyncio.to_thread(page.set, "Time", "+0.1 s")
            await asyncio.to_thread(until, lambda: "0.100 s" in page.html)
            page.vanish()
            return sim.steps

    assert asyncio.run(notebook()) == 100


@pytest.mark.parametrize(
    ("options", "words"),
    [({"port": 70000}, "0 to 65535"), ({"host": ""}, "must be an address"), ({"port": 0, "rate": 0}, "more than 0")],
)
def test_a_wrong_option_is_refused_and_leaves_nothing(options, words):
    with bandstand.load(world()) as sim:
        with pytest.raises(bandstand.InputError, match=words):
            bandstand.view(sim, **options)
        assert not sim.runtime.control.companions


@pytest.fixture
def file(tmp_path):
    (tmp_path / "world.sdf").write_text(world(box("crate")))
    return str(tmp_path / "world.sdf")


def test_a_port_in_use_is_a_clear_message(file, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["run", file, "--view", "--view-port", str(port)]) == 2
    assert f"port {port} is in use" in capsys.readouterr().err


def test_without_the_extra_it_says_how_to_install_it(file, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    assert main(["run", file, "--view"]) == 2
    assert "bandstand[viewer] with: " in capsys.readouterr().err


def test_the_command_runs_at_real_time_and_keeps_its_output_clean(file):
    command = [sys.executable, "-m", "bandstand", "run", file, "--view", "--view-port", "0", "--for", "0.5", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["real_time_factor"] <= 1.01
    assert "Watch it at http://127.0.0.1:" in done.stderr
