"""Gazebo Classic's own ``gz``, against a ``gzserver`` without ROS."""

from helpers.ros2_peers import own_domain
from helpers.small_worlds import box, sdf, world
from helpers.stand_ins import launching
from helpers.waiting import until
from pytest import approx


def test_models_are_spawned_moved_stepped_reset_and_deleted(tmp_path):
    (tmp_path / "empty.world").write_text(world(ground=False))
    (tmp_path / "box.sdf").write_text(sdf(box("box", "9 9 9 0 0 0")))
    with own_domain() as domain, launching(tmp_path, domain) as launch:

        def gz(line, status=0):
            started = launch.start("gz", *line.split())
            assert started.status() == status, started.said
            return started.said

        def pose():
            return [float(word) for word in gz("model -m stone -p").split()]

        server = launch.start("gzserver", "-u", tmp_path / "empty.world")
        until(lambda: "Paused" in server.said)
        gz(f"model -m stone -f {tmp_path}/box.sdf -z 5 -Y 1")
        gz("physics -g 0,-2,0 -u 0")
        gz("world -m 100")
        assert pose() == approx([0, -0.01, 5, 0, 0, 1], abs=2e-4)  # a t² / 2
        gz("model -m stone -x -1.5")
        assert pose() == [-1.5, 0, 0, 0, 0, 0]
        gz("world -o")
        assert pose() == [0, 0, 5, 0, 0, 1]
        assert "step stays" in gz("physics -s 0.5", 1)
        gz("model -m stone -d")
        assert "stone" in gz("model -m stone -d", 1)
        assert server.interrupt() == 0
