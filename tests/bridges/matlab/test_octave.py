"""The MATLAB files, in real Octave."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers.serving import served, server_process
from helpers.small_worlds import box, lidar, rover, sdf, turntable, world
from pytest import approx

import bandstand
from bandstand.cli.main import main
from bandstand.messages import Image

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def octave(capsys, tmp_path):
    """Runs a script, and returns the numbers that it leaves in `result`."""
    if not shutil.which("octave-cli"):
        pytest.skip("needs GNU Octave with instrument-control: run .ci/setup/octave.sh")
    main(["matlab"])
    folders = (capsys.readouterr().out.strip(), Path(__file__).parent, EXAMPLES / "matlab")

    def run(script):
        ending = "file = fopen('result', 'w'); fwrite(file, result, 'double'); fclose(file);"
        (tmp_path / "script.m").write_text(f"result = [];\n{script}\n{ending}", encoding="utf-8")
        command = ["octave-cli", "--norc", "--no-history", "--path", os.pathsep.join(map(str, folders)), "script.m"]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        if "instrument-control is not installed" in finished.stderr:
            pytest.skip("needs Octave's instrument-control package: run .ci/setup/octave.sh")
        assert finished.returncode == 0, finished.stderr
        return np.fromfile(tmp_path / "result")

    return run


def test_the_arm_follows_its_sines_as_it_does_in_one_process(octave, corpus):
    example = runpy.run_path(EXAMPLES / "arm_tracking.py")
    expected = example["track"](*example["open_arm"](step=0.01), feed_forward=True)
    with server_process(example["ROBOT"], "--step", "10ms", "--activate", "joint_state_broadcaster") as (_, port):
        positions = octave(f"[~, ~, result] = arm_tracking({port});").reshape(5, -1).T
    assert positions.shape == (500, 5)
    assert np.ptp(positions[:, 0]) == approx(1.6, abs=0.01)
    assert np.abs(positions - expected.positions).max() < 1e-9


def test_readings_of_every_kind_arrive_with_all_their_bits(octave):
    class Eye(bandstand.Plugin):
        def setup(self):
            pixels = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
            self.provide("image", Image, lambda: Image.from_array(self.header(), pixels, "rgb8"), rate=1)

    scene = world(rover(on_base=lidar(pose="0 0 0.1 0 0 0")), box("wall", "2 0.4 0.5 0 0 0", size="1 1 1"))
    with bandstand.load(scene) as sim:
        sim.add_plugin(Eye())
        sim.publish("/cmd_vel", {"linear": {"x": 1 / 7}})
        sim.step(250)
        expected = [sim.joint("rover::left_joint").position, *sim.model("rover").pose.xyz, *sim.read("/scan").ranges]
        expected += list(sim.read("/image").to_array().ravel(order="F"))
    with served(scene, prepare=lambda sim: sim.add_plugin(Eye())) as port:
        result = octave(f"""
            sim = bandstand.Client([], {port});
            names = {{'rover::left_joint.position', 'rover.position', '/scan', '/image.pixels', '/scan.ranges[999]'}};
            twist = struct('linear', struct('x', 1 / 7));
            [values, collected] = sim.step(250, 'command', {{'/cmd_vel', twist}}, 'read', names, 'collect', '/scan');
            assert(size(values{{4}}), [4 6 3]);
            assert(isempty(values{{5}}) && isempty(sim.read('/scan.ranges[999]')));
            assert(values{{3}}.ros_type, 'sensor_msgs/msg/LaserScan');
            assert(cellfun(@(scan) scan.header.stamp.nanosec, collected{{1}}(:)'), [1e8 2e8]);
            assert([sim.Time, sim.Steps, sim.StepSize, sim.read('/image.width')], [0.25, 250, 0.001, 6]);
            result = [values{{1}}; values{{2}}; double(values{{3}}.ranges); double(values{{4}}(:))];
            [~, collected] = sim.step(1, 'collect', {{'/scan', '/odom'}});
            assert(cellfun('isempty', collected), [true true]);
        """)
    assert result.tolist() == expected


def test_it_spawns_pushes_restores_and_reports_errors(octave):
    model = sdf(box("crate")).replace("'", '"')
    with served(world(turntable(), gravity=0, ground=False), token="open sesame") as port:
        result = octave(f"""
            try, bandstand.Client([], {port}, 'wrong'); catch failure, end
            assert(failure.identifier, 'bandstand:token');
            sim = bandstand.Client('localhost', {port}, 'open sesame');
            name = sim.spawn('{model}', 'name', 'Kiste "ü"', 'pose', [5 0 0]);
            assert(sim.describe().models, {{'table'; 'Kiste "ü"'}});
            sim.set([name '.linear_velocity'], [0 1 0]);
            start = sim.snapshot();
            sim.step(1000);
            sim.restore(start);
            sim.applyWrench([name '::link'], [2 0 0], [0 0 0], 'duration', 0.1);
            values = sim.step(200, 'command', {{'table::pivot.effort', 1}}, 'duration', 0.1, ...
                              'read', {{[name '.linear_velocity'], 'table::pivot.velocity'}});
            result = [values{{1}}; values{{2}}; sim.dynamics('table::pivot', 'accelerations', 3).efforts];
            try, sim.step(1, 'command', {{'table::pivot.effort', Inf}}); catch failure, end
            assert(failure.identifier, 'bandstand:input');
            assert(sim.Steps, 200);
            sim.forget(); sim.remove(name); sim.reset(); sim.close();
            assert(bandstand.Client([], {port}, 'open sesame').Time, 0);
        """)
    assert result == approx([0.2, 1, 0, 0.2, 1.5], abs=1e-6)


def test_the_block_gives_the_readings_of_each_sample_before_it_takes_its_commands(octave):
    with served(world(turntable())) as port:
        result = octave(f"""
            block = bandstand.Block('Port', {port}, 'Commands', 'table::pivot.effort', 'Width', 5, ...
                                    'Readings', 'time, table::pivot.velocity, table::disc.position');
            result = block.simulate(20, @(readings) 5 * (1 - readings(2)));
        """).reshape(20, 5)
    assert result[:, 0] == approx(np.arange(20) * 0.01)
    assert result[:, 1] == approx(1 - (1 - 5 * 0.01 / 0.5) ** np.arange(20))
    assert result[-1, 2:] == approx([0, 0, 1])
