"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.processes import alive
from helpers.scenario_files import PUCK, rows, write
from helpers.waiting import until

from bandstand import InputError
from bandstand.experiments import sweep
from bandstand.experiments.running import Pool
from bandstand.experiments.running import cluster as cluster_module
from bandstand.experiments.running.children import Child

pytest.importorskip("distributed")

ON_LOOPBACK = """
import distributed.utils
distributed.utils._get_ip = lambda *_, **__: "127.0.0.1"  # it would aim a socket at a public address
here = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
"""
SCHEDULER = """
import asyncio, sys
from distributed import Scheduler

async def serve():
    async with Scheduler(port=0, scheduler_file=sys.argv[1], **here) as it:
        await it.finished()

asyncio.run(serve())
"""
WORKER = """
import asyncio, sys
from distributed import Worker

async def serve():
    async with Worker(sys.argv[1], nthreads=1, **here) as it:
        print(flush=True)
        await it.finished()

asyncio.run(serve())
"""


@pytest.fixture(autouse=True)
def the_client_needs_no_address_of_its_own(monkeypatch):
    monkeypatch.setattr("distributed.utils._get_ip", lambda *_, **__: pytest.fail("it looked for a route"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Yield the scheduler's address, the workers' processes, and their cache."""
    folder, children = tmp_path_factory.mktemp("cluster"), []
    (cache := folder / "cache").mkdir()
    from bandstand.support.storage import cache_folder

    for kept in cache_folder().glob("*"):  # compiled kernels
        if kept.name != "shipped":
            (cache / kept.name).symlink_to(kept)
    variables = os.environ | {"BANDSTAND_CACHE": str(cache), "DASK_TEMPORARY_DIRECTORY": str(folder)}

    def start(code, argument):
        children.append(
            Child(
                [sys.executable, "-c", ON_LOOPBACK + code, argument], cwd=folder, env=variables, stdout=subprocess.PIPE
            )
        )

    try:
        start(SCHEDULER, file := folder / "scheduler.json")
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        start(WORKER, address)
        start(WORKER, address)
        assert all(child.process.stdout.readline() for child in children[1:])
        yield address, [child.process for child in children[1:]], cache
    finally:
        for child in children:
            child.end()
            child.process.stdout.close()


ROBOT = """<robot name="brick" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find bricks)/sizes.xacro"/>
  <link name="body">
    <inertial><mass value="${mass}"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="package://bricks/tip.obj"/></geometry></collision>
  </link>
</robot>"""
SIZES = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="mass" value="3"/></robot>'
TIP = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def test_workers_that_lack_the_files_are_sent_them(cluster, tmp_path, monkeypatch):
    address, _, cache = cluster
    write(
        tmp_path / "workspace/parts",
        "",
        package_xml="<package><name>bricks</name></package>",
        sizes_xacro=SIZES,
        tip_obj=TIP,
    )
    write(
        tmp_path / "store/puck", "", model_config="<model><name>puck</name><sdf>model.sdf</sdf></model>", model_sdf=PUCK
    )
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "store"))
    text = """
    search: ../workspace
    robots: [{file: brick.urdf.xacro, pose: [0, 0, 0.1]}, {file: "model://puck", pose: [3, 0, 1]}]
    duration: 0.3s
    controller: code.py:steer
    randomise: {puck.position.z: [0.2, 1]}
    measure: {mass: brick.mass, z: puck.position.z}
    """
    code = "import helper\ndef steer(sim):\n    assert sim.model('puck').pose.xyz[2] > helper.LOW\n"
    path = write(tmp_path / "tests", "", text, code_py=code, helper_py="LOW = 0.2", **{"brick.urdf_xacro": ROBOT})
    sweep(path, tmp_path / "local", trials=8, workers=0)
    assert {row["status"] for row in rows(tmp_path / "local")} == {"passed", "error"}
    stream = cluster_module.Cluster.stream

    def once_the_files_are_gone(self, tasks):
        assert self._archive
        for name in ("workspace", "store", "tests"):
            shutil.rmtree(tmp_path / name)
        return stream(self, tasks)

    monkeypatch.setattr(cluster_module.Cluster, "stream", once_the_files_are_gone)
    sweep(path, tmp_path / "remote", trials=8, cluster=address)
    assert rows(tmp_path / "remote") == rows(tmp_path / "local")
    assert len(list((cache / "shipped").iterdir())) == 1


WAITING = """
import os, time
from pathlib import Path

def steer(sim):
    here = Path(__file__).parent
    if sim.time == 0 and (here / "armed").exists() and sim.link("puck::body").mass > 2.5:
        try:
            (here / "armed").rename(here / "fired")
        except FileNotFoundError:
            return
        (here / "new").write_text(f"{os.getppid()} {os.getpid()}")
        (here / "new").rename(here / "pids")
        time.sleep(1000)
"""
PUSHED = """
robots: {file: puck.sdf, pose: [0, 0, 0.2]}
duration: 0.5s
commands: {push: puck, force: [8, 0, 0]}
controller: code.py:steer
randomise: {body.mass: [1, 3]}
expect: {reaches: {place: [0.5, 0]}}
"""


def test_the_rows_are_the_local_pools_also_when_a_worker_is_killed_midway(cluster, tmp_path):
    address, workers, _ = cluster
    path = write(tmp_path, "", PUSHED, code_py=WAITING)
    sweep(path, tmp_path / "local", trials=30, workers=0)
    (tmp_path / "armed").touch()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(sweep, path, tmp_path / "remote", trials=30, cluster=address)
        until(lambda: (tmp_path / "pids").exists() or running.done(), seconds=600)
        parent, child = map(int, (tmp_path / "pids").read_text().split())
        (victim,) = (worker for worker in workers if worker.pid == parent)
        victim.kill()
        running.result(600)
    assert (tmp_path / "remote/results.csv").read_bytes() == (tmp_path / "local/results.csv").read_bytes()
    until(lambda: not alive(child), seconds=60)


def test_a_trial_that_hangs_or_dies_is_one_outcome_there_too(cluster):
    def work(_, how):
        while how == "hang":
            pass
        return os._exit(3) if how == "die" else os.getpid()

    with Pool(work, cluster=cluster[0], timeout=3) as pool:
        outcomes = pool.map(["hang", "die", "live"])
    assert [each.failure for each in outcomes] == ["hung", "crashed", None]
    assert not alive(outcomes[2].value)


def test_a_scheduler_that_is_not_there_is_bad_input(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            Pool(print, cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
