"""At UTM coordinates, 32 bits hold y to half a metre. All that reads a recording must do far better."""

import csv

import numpy as np
import pytest
from helpers.small_worlds import box, lidar, rover, twist
from pytest import approx

import bandstand
from bandstand import reality
from bandstand.cli.main import main
from bandstand.mapping import OccupancyGrid
from bandstand.plugins.mapper.plugin import Mapper
from bandstand.recording.reading import Recording
from bandstand.scene.triangles import triangles
from bandstand.support.errors import NOWHERE, Findings

EAST, NORTH = 500_000, 5_000_000
SURVEYED = np.array([(0.013, 0.127, 0), (1.013, 0.127, 0), (0.013, 1.371, 0)]) + np.array((EAST, NORTH, 0))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A rover that drives north at 0.2 m/s, towards a wall whose face is 2.125 m off. Also its true positions."""
    folder, places = tmp_path_factory.mktemp("utm"), {}
    (folder / "survey.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in SURVEYED) + "f 1 2 3")
    ground = "<collision name='c'><geometry><plane><normal>0 0 1</normal></plane></geometry></collision>"
    ground += "<visual name='v'><geometry><mesh><uri>survey.obj</uri></mesh></geometry></visual>"
    models = (
        f"<model name='ground'><static>true</static><link name='link'>{ground}</link></model>",
        rover(on_base=lidar(pose="0 0 0.3 0 0 0", far=3), pose=f"{EAST} {NORTH} 0 0 0 {np.pi / 2}"),
        box("wall", f"{EAST} {NORTH + 2.225} 1 0 0 0", size="2 0.2 2", static=True),
    )
    (folder / "utm.sdf").write_text(f"<sdf version='1.9'><world name='utm'>{''.join(models)}</world></sdf>")
    with bandstand.load(folder / "utm.sdf") as sim:
        bandstand.record(sim, folder / "run.mcap")
        sim.publish("/cmd_vel", twist(0.2))
        for _ in range(10):
            sim.run(0.1)
            places[round(sim.time, 3)] = sim.model("rover").pose.xyz
    assert places[1.0][1] - NORTH == approx(0.2, abs=0.01)
    return folder / "run.mcap", places


def test_a_table_and_a_log_have_every_bit_of_the_position(run, tmp_path):
    path, places = run
    bandstand.plot(path, "rover.position.y", tmp_path / "y.csv")
    with (tmp_path / "y.csv").open() as file:
        rows = {float(time): float(y) for time, y in list(csv.reader(file))[1:]}
    assert [rows[time] for time in places] == [y for _, y, _ in places.values()]
    assert reality.read_log(tmp_path / "y.csv").signal("rover.position.y").values[-1] == places[1.0][1]


def test_a_mesh_keeps_its_vertices_in_a_recording_and_in_a_converted_model(run, tmp_path):
    with Recording(run[0]) as recording:
        (visual,) = recording.scene_at(0).layout.links[0].link.visuals
    assert np.sort(triangles(visual.shape, NOWHERE, Findings())[0].vertices, 0) == approx(
        np.sort(SURVEYED, 0), abs=1e-6
    )
    files = bandstand.convert(run[0].with_name("utm.sdf"), tmp_path / "utm.xml").files
    assert f"{NORTH + 1.371}" in "".join(file.read_text() for file in files if file.suffix == ".obj")


def test_a_map_has_the_wall_where_it_is(run, tmp_path):
    assert main(["map", str(run[0]), "-o", str(tmp_path / "map.yaml")]) == 0
    assert OccupancyGrid.load(tmp_path / "map.yaml").occupied()[:, 1] - NORTH == approx(2.125, abs=1e-6)


def test_the_mapper_publishes_the_wall_where_it_is(run):
    with bandstand.load(run[0].with_name("utm.sdf")) as sim:
        sim.add_plugin(Mapper(resolution=0.05))
        sim.run(0.2)
        assert sim.read("/octomap_point_cloud_centers").xyz()[:, 1] - NORTH == approx(2.125, abs=1e-6)


def test_a_replay_draws_the_scan_on_the_wall(run):
    viser = pytest.importorskip("viser")
    from bandstand.viewer.replaying import ReplayScene
    from bandstand.viewer.serving import start_server, stop_server

    server = start_server("127.0.0.1", 0, "")
    try:
        with Recording(run[0]) as recording:
            replay = ReplayScene(recording, server)
            replay.show(1.0)
            replay.show_points(1.0, ["/scan"])
        nodes = server.scene._handle_from_node_name.values()
        (cloud,) = (node for node in nodes if isinstance(node, viser.PointCloudHandle))
        assert cloud.points[:, 1] + np.array([cloud.position[1]]) - NORTH == approx(2.125, abs=1e-3)
        assert replay.browser_scene.links["rover::base"].pose.xyz == approx(run[1][1.0], abs=1e-4, rel=0)
    finally:
        stop_server(server)
