"""`NodeSettling`, on a wall clock that the test moves."""

from types import SimpleNamespace

import pytest

from bandstand.bridges.ros2 import node_settling
from bandstand.bridges.ros2.held_transport import Traffic


@pytest.mark.parametrize(("processes", "start"), [(1, 1.0), (2, 2.0 + 3.0)])
def test_several_processes_on_fast_dds_get_the_time_to_meet(monkeypatch, processes, start):
    """Fast DDS repeats an announcement after 3 s, and here the second node is first seen after 2 s."""
    now = 0.0
    monkeypatch.setattr(node_settling, "monotonic", lambda: now)
    monkeypatch.setattr(node_settling.NodeSettling, "_count_on_fast_dds", lambda _: processes)
    relay = SimpleNamespace(node_names=lambda: ["/early", "/late"] if now >= 2 else ["/early"])
    settling = node_settling.NodeSettling(Traffic(print, transports=[relay]), None, patience=30)
    settling.ready = lambda: True
    while not settling.is_over():
        now += 0.01
    assert start <= now < start + 0.4
