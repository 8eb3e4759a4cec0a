import os
import tempfile
from pathlib import Path

import pytest

from bandstand.tools.doctor import processes


@pytest.fixture(autouse=True)
def proc(tmp_path, monkeypatch):
    """A terminal without ROS, whose doctor finds only the test's own sockets, and the processes in this folder."""
    for name in list(os.environ):
        if name.startswith(("ROS_", "RMW_", "AMENT", "GZ_", "IGN_", "GAZEBO", "CYCLONE", "FAST", "BANDSTAND_STAND")):
            monkeypatch.delenv(name)
    (folder := tmp_path / "proc").mkdir()
    monkeypatch.setattr(processes, "PROC", folder)
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # a socket's path has about 100 letters at most
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(Path(short)))
        yield folder
