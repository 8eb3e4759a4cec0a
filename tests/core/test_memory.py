"""Memory comes back at `close`, `remove` and each recompile, with no help from the cycle collector."""

import gc
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import pytest
from helpers.small_worlds import box, sdf, world

import bandstand
from bandstand.sensors.cameras.shared_renderer import renderer_of
from bandstand.sensors.ray_casting import ray_caster

CRATE = sdf(box("crate", "2 0 0.1 0 0 0"))


@pytest.fixture(autouse=True)
def _no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def sim(engine_name):
    with bandstand.load("bandstand://rover", engine=engine_name) as sim:
        yield sim


def large_parts(sim):
    """Return weak references to the engine's model, the renderer and the ray scene, after a use of each."""
    sim.run(0.01)
    sim.read("/scan"), sim.read("/camera/image"), sim.contacts()
    group = sim.model("rover").joint_group()
    group.mass_matrix(group.positions)
    engine = sim.runtime.engine
    model = getattr(engine, "_compiled", None) or engine._dart
    return [weakref.ref(each) for each in (model, renderer_of(sim).renderer, ray_caster(sim, "visuals"))]


def test_a_spawn_a_removal_and_closing_each_free_what_they_replace(sim):
    for change in (lambda: sim.spawn(CRATE), lambda: sim.remove("crate"), sim.close):
        parts = large_parts(sim)
        change()
        assert [part() for part in parts] == [None] * 3


@pytest.mark.parametrize("removed", [False, True])
def test_the_last_image_goes_with_its_camera(sim, removed):
    images = []
    subscription = sim.subscribe("/camera/image", lambda image: images.append(weakref.ref(image.data)))
    sim.run(0.2)
    if removed:
        subscription.close()
    sim.remove("rover") if removed else sim.close()
    assert images
    assert [image() for image in images] == [None] * len(images)


def test_an_error_that_was_caught_keeps_no_engine(sim):
    engine = weakref.ref(sim.runtime.engine)
    sim.subscribe("/imu", lambda _: 1 / 0)
    try:
        sim.run(1)
    except ZeroDivisionError:
        sim.close()
    assert engine() is None


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_closing_leaves_no_file_open_and_no_thread(tmp_path):
    def held_after_a_run():
        with bandstand.load("bandstand://rover") as sim:
            bandstand.record(sim, tmp_path / "run.mcap", force=True, skip="/camera/*")
            sim.run(0.1)
        own = [each for each in threading.enumerate() if "bandstand-helper" not in each.name]  # the process's one pool
        return len(list(Path("/proc/self/fd").iterdir())), len(own)

    first = held_after_a_run()
    assert all(later <= earlier for later, earlier in zip(held_after_a_run(), first, strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on addresses")
def test_loops_of_spawns_and_loads_fit_in_four_gigabytes_of_addresses():
    """Each model reserves over 300 MB, so twenty that stayed would not fit."""
    script = f"""
import gc, os, resource
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # libraries reserve addresses for each core
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
import bandstand
gc.disable()
sim = bandstand.load({world()!r})
for _ in range(20):
    sim.spawn({CRATE!r}), sim.step(), sim.remove("crate")
for number in range(20):
    sim.spawn({CRATE!r}, pose=bandstand.Pose((0, number, 0.1)))
sim.close()
for _ in range(20):
    with bandstand.load("bandstand://rover") as sim:
        sim.step()
for _ in range(20):
    bandstand.load("bandstand://rover").step()
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
