"""Runs the installed ROS 1 under the stand-ins, with a master of its own on a free port of the loopback interface."""

import json
import os
import shutil
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers.stand_ins import launching

from bandstand.bridges.ros2.installation import interpreter_of
from bandstand.bridges.stand_ins.package_files import manifest

PROBE = Path(__file__).parents[1] / "bridges/ros1/probe.py"

needs_ros_1 = pytest.mark.skipif(not shutil.which("roslaunch"), reason="needs ROS 1: run .ci/setup/ros1.sh")

_XACRO = f"""#!{sys.executable}
import subprocess, sys, xacro, xacro.substitution_args
find = [{{python!r}}, "-c", "import rospkg, sys; print(end=rospkg.RosPack().get_path(sys.argv[1]))"]
xacro.substitution_args._eval_find = lambda package: subprocess.check_output([*find, package], text=True)
sys.argv = [word for word in sys.argv if word != "--inorder"]
xacro.main()
"""
"""Debian has no xacro, so this is PyPI's, made to find packages as ROS 1's does."""


def ros_python():
    return interpreter_of(Path(shutil.which("roslaunch")))


@contextmanager
def in_ros_1(folder, *package_folders, options=()):
    """Yield a `Launch`, in whose environment the packages in some folders are found."""
    (xacro := folder / "packages/xacro").mkdir(parents=True)
    (xacro / "package.xml").write_text(manifest("xacro"))
    (xacro / "xacro").write_text(_XACRO.format(python=ros_python()))
    (xacro / "xacro").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    variables = {
        **{"ROS_MASTER_URI": f"http://127.0.0.1:{port}", "ROS_IP": "127.0.0.1", "ROS_HOSTNAME": "127.0.0.1"},
        **{"ROS_VERSION": "1", "ROS_HOME": str(folder / "home"), "PYTHONUNBUFFERED": "1"},
        "ROS_PACKAGE_PATH": os.pathsep.join(map(str, (xacro.parent, *package_folders))),
    }
    with launching(folder, variables, options=options) as launch:
        yield launch


def roslaunch(launch, *words):
    """Start ``bandstand exec -- roslaunch``, which starts the master."""
    port = launch.variables["ROS_MASTER_URI"].rpartition(":")[2]
    return launch.start(sys.executable, "-m", "bandstand", "exec", "--", "roslaunch", "-p", port, *words)


def probe(launch, job, *arguments):
    """Run one job of a real rospy node, and return what it found."""
    started = launch.start(ros_python(), PROBE, job, *map(json.dumps, arguments))
    assert started.status() == 0, started.said
    return json.loads(started.said.splitlines()[-1])
