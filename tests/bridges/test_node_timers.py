"""What `reporting_timers` puts into a node's environment. The scenarios' tests run it with real nodes."""

import os
import subprocess
import sys

import pytest

from bandstand.bridges.idleness import ProcessWatch
from bandstand.bridges.node_timers import NodeTimers, reporting_timers

pytestmark = pytest.mark.skipif(not ProcessWatch.is_possible(), reason="needs Linux's /proc")


def output(folder, code):
    variables = {**os.environ, **reporting_timers({"PYTHONPATH": str(folder)})}
    done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine'); MARK = 7")
    assert output(tmp_path, "import sitecustomize; print(sitecustomize.MARK)") == "mine\n7\n"


def test_an_rclpy_that_is_laid_out_otherwise_is_left_alone(tmp_path):
    (tmp_path / "rclpy").mkdir()
    (tmp_path / "rclpy/__init__.py").write_text("MARK = 7")
    assert output(tmp_path, "import rclpy; print(rclpy.MARK)") == "7\n"


def test_a_listener_that_reports_nothing_needs_every_tick():
    assert NodeTimers().next_deadline({os.getpid()}, listeners=1) == 0
