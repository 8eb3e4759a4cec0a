import hashlib
import signal
import subprocess
import sys
from collections import Counter
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from helpers.recorded_worlds import BOT, TURNING, WEDGE, record_sample, yard
from mcap.reader import NonSeekingReader, make_reader
from PIL import Image
from pytest import approx
from rosbags.highlevel import AnyReader

import bandstand
from bandstand.cli.main import main
from bandstand.messages import Float64
from bandstand.recording.reading import Recording
from bandstand.recording.writing import McapWriter
from bandstand.scene.triangles import bounds
from bandstand.support.errors import NOWHERE, Findings, InputError

FIRST_FORMAT = Path(__file__).with_name("format-1.mcap")
"""Made once by `record_sample`. It must always open, so it is never made again."""


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    path = record_sample(folder)
    (folder / "wedge.obj").unlink()
    (folder / "red.png").unlink()
    return path


@pytest.fixture
def sim(tmp_path):
    with yard(tmp_path) as sim:
        sim.spawn(BOT)
        yield sim


def counts_by_every_reader(path):
    with AnyReader([path]) as bag:
        theirs = Counter(each.topic for each, _, data in bag.messages() if bag.deserialize(data, each.msgtype))
    with path.open("rb") as file:
        assert Counter(channel.topic for _, channel, _ in make_reader(file).iter_messages()) == theirs
    streamed = NonSeekingReader(BytesIO(path.read_bytes()), validate_crcs=True).iter_messages()
    assert Counter(channel.topic for _, channel, _ in streamed) == theirs
    with Recording(path) as recording:
        assert Counter(entry.topic for entry in recording.messages()) == theirs
    return theirs


def test_rosbags_and_mcap_read_every_topic(sample):
    counts = counts_by_every_reader(sample)
    assert [counts[name] for name in ("/imu", "/odom", "/joint_states", "/cmd_vel")] == [90, 90, 18, 1]
    assert {"/clock", "/tf", "/tf_static"} < set(counts)
    with sample.open("rb") as file:
        reader = make_reader(file)
        assert reader.get_summary().statistics.message_count == counts.total()
        assert len(list(reader.iter_attachments())) == reader.get_summary().statistics.attachment_count > 0
        assert next(iter(reader.iter_metadata())).metadata["seed"] == "7"


@pytest.mark.parametrize("kept", [False, True])
def test_a_recording_replays_with_no_other_file(sample, kept):
    with Recording(FIRST_FORMAT if kept else sample) as recording:
        assert (recording.start, recording.end, recording.finished) == (0, approx(1.801), True)
        assert ["ball" in recording.scene_at(time).layout.models for time in (0.9, 1.2, 1.5)] == [False, True, False]
        assert recording.scene_at(0.5) is recording.scene_at(0.9)
        layout = recording.scene_at(1.2).layout
        assert recording.poses_at(1.2)[0][layout.link_index["ball::link"]] == approx((0, 2, 5 - 4.9 * 0.04), abs=2e-3)
        (wedge,) = layout.links[layout.link_index["wedge::link"]].link.visuals
        assert bounds(wedge.shape, NOWHERE, Findings())[1] == approx((2, 2, 2))
        assert Image.open(BytesIO(wedge.material.texture)).getpixel((0, 0)) == (255, 0, 0)
        assert recording.scene_at(1.5).looks["visual", "bot::base::v"].material.diffuse == (0, 1, 0, 1)
        assert not recording.scene_at(1.7).looks
        assert recording.latest("/imu", 0.91).angular_velocity.z == approx(0.5, abs=0.05)
        assert recording.latest("/imu", 0.91).header.stamp.seconds == approx(0.9)
        assert recording.jumps == [(approx(1.601), {"from": 1.6, "to": 0, "seed": 8})]
        assert recording.latest("/clock", 9).clock.seconds == approx(0.2)
        assert (recording.about["seed"], recording.about["step"]) == ("7", "0.001")
        hashes = {Path(name).name: digest for name, digest in recording.inputs.items()}
        assert hashes["wedge.obj"] == hashlib.sha256(WEDGE.encode()).hexdigest()


def test_it_holds_what_a_subscriber_hears_and_changes_no_result(sim, tmp_path):
    start = sim.snapshot()
    sim.publish("/cmd_vel", TURNING)
    sim.run(0.5)
    unrecorded = sim.model("bot").pose
    with bandstand.record(sim, tmp_path / "run.mcap", topics="imu"):
        sim.restore(start)
        heard = sim.collect("/imu")
        sim.publish("/cmd_vel", TURNING)
        sim.run(0.5)
    assert sim.model("bot").pose == unrecorded
    with Recording(tmp_path / "run.mcap") as recording:
        assert [entry.message for entry in recording.messages("/imu")] == heard
        assert "/odom" not in recording.topics
    counted = sim.topics["/tf"].count
    sim.run(0.1)
    assert sim.topics["/tf"].count == counted


def test_the_topics_of_a_removed_model_go_with_it(sim, tmp_path):
    bandstand.record(sim, tmp_path / "run.mcap")
    sim.remove("bot")
    assert not sim.topics


@pytest.mark.filterwarnings("ignore:nobody listens")
def test_a_users_own_topic_is_recorded_if_it_has_a_type(sim, tmp_path):
    with bandstand.record(sim, tmp_path / "run.mcap"):
        sim.publish("/mine", Float64(2.5))
        with pytest.warns(UserWarning, match="/loose is not recorded"):
            sim.publish("/loose", {"a": 1})
    with Recording(tmp_path / "run.mcap") as recording:
        assert recording.latest("/mine", 0) == Float64(2.5)


def test_a_mistyped_topic_is_answered(sim, tmp_path):
    with pytest.warns(UserWarning, match="Did you mean '/odom'"):
        bandstand.record(sim, tmp_path / "run.mcap", topics=["/odon"])


def test_a_file_is_replaced_only_with_force(tmp_path, capsys):
    path = tmp_path / "run.mcap"
    path.write_text("precious")
    (tmp_path / "bot.sdf").write_text(BOT)
    command = ["run", str(tmp_path / "bot.sdf"), "--for", "0.1", "--record", str(path), "--record-skip", "/o*"]
    assert (main(command), path.read_text(), "--force" in capsys.readouterr().err) == (2, "precious", True)
    assert main([*command, "--force"]) == 0
    counts = counts_by_every_reader(path)
    assert (counts["/imu"], counts["/odom"]) == (5, 0)


CHILD = """
import os, resource, signal, sys
import bandstand
sim = bandstand.load(sys.argv[1])
bandstand.record(sim, sys.argv[2])
sim.run(0.1)
if sys.argv[3] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[2]) + 30_000,) * 2)
try:
    sim.run(2.6 if sys.argv[3] == "killed" else 100)
except bandstand.SimulationError as error:
    print(error)
print(sim.time, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL and a limit on the size of files")
@pytest.mark.parametrize("fate", ["killed", "full"])
def test_every_reader_gets_all_but_the_last_second_after_a_fault(tmp_path, fate):
    path = tmp_path / "run.mcap"
    child = subprocess.run([sys.executable, "-c", CHILD, BOT, path, fate], capture_output=True, text=True)
    assert child.returncode == -signal.SIGKILL, child.stderr
    reached = float(child.stdout.split()[-1])
    assert 1 < reached < 100
    assert counts_by_every_reader(path)["/imu"] >= 50 * (reached - 1)
    assert ("The recording has stopped" in child.stdout) == (fate == "full")
    with Recording(path) as recording:
        assert not recording.finished
        assert len(recording.poses_at(recording.end)[0]) == len(recording.scene_at(recording.end).layout.links)


def test_the_file_opens_between_any_two_writes(tmp_path):
    path, states = tmp_path / "run.mcap", []

    class WatchedWriter(McapWriter):
        def _write(self, at, data):
            super()._write(at, data)
            states.append(path.read_bytes())

    writer = WatchedWriter(path)
    channel = writer.add_channel("/n", "std_msgs/msg/Float64", "float64 data\n", "")
    for time in range(3):
        writer.add_messages([(channel, time, b"\0\1\0\0" + np.float64(time).tobytes())])
    writer.close()
    counts = []
    for state in states:
        path.write_bytes(state)
        with Recording(path) as recording:
            counts.append(len(list(recording.messages())))
        assert len(list(make_reader(BytesIO(state)).iter_messages())) == counts[-1]
    assert counts == sorted(counts)
    assert set(counts) == {0, 1, 2, 3}


def test_a_copy_cut_short_or_damaged_gives_messages_or_a_clear_error(sample, tmp_path):
    whole, path, outcomes = sample.read_bytes(), tmp_path / "hurt.mcap", Counter()
    for at in range(0, len(whole), len(whole) // 40):
        for name, data in (("cut", whole[:at]), ("hurt", whole[:at] + b"\xff" * 4 + whole[at + 4 :])):
            path.write_bytes(data)
            try:
                with Recording(path) as recording:
                    outcomes[name] += bool(list(recording.messages("/clock")) and recording.poses_at(1))
            except InputError as error:
                outcomes["refused"] += "hurt.mcap" in str(error)
    assert outcomes["cut"] > 20
    assert outcomes["refused"] > 10


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    writer = McapWriter(tmp_path / "later.mcap")
    writer.add_metadata("bandstand", {"format": "3", "bandstand": "9.0"})
    writer.close()
    with pytest.raises(InputError, match="Upgrade"):
        Recording(tmp_path / "later.mcap")
