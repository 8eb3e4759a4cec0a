from math import pi

import numpy as np
import pytest
from helpers.small_worlds import world
from pytest import approx

import bandstand
from bandstand import InputError, Pose, messages
from bandstand.core.signals import Signals
from bandstand.reality import read_log
from bandstand.recording.reading import Recording
from bandstand.tools.plot.fields import read_series

SENT = {
    "/arm.v2/joints": messages.JointState(name=["shoulder", "upper.elbow"], position=np.array([0.25, -0.5])),
    "/tf": messages.TFMessage([messages.TransformStamped(child_frame_id=name) for name in ("base", "tool")]),
    "/goal": messages.Pose.from_pose(Pose.from_xyz_rpy(1, 2, 3, 0.1, -0.2, 3.0)),
    "/image": messages.Image(height=2, width=1, encoding="rgb8", step=3, data=np.arange(6, dtype=np.uint8)),
}
SENT["/tf"].transforms[1].transform.translation.x = 0.75


class Sender(bandstand.Plugin):
    needs_model = False

    def setup(self):
        publishers = {topic: self.advertise(topic, type(message)) for topic, message in SENT.items()}
        self.every(100, lambda: [publishers[topic].publish(message) for topic, message in SENT.items()])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("paths") / "run.mcap"
    with bandstand.load(world()) as sim:
        sim.add_plugin(Sender())
        recorder = bandstand.record(sim, path)
        sim.run(0.05)
        recorder.close()
        with Recording(path) as recording:
            yield Signals(sim), recording


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("/goal.position.y", 2),
        ("/arm.v2/joints.position[0]", 0.25),
        ("/arm.v2/joints.position[-1]", -0.5),
        ("/arm.v2/joints.position[upper.elbow]", -0.5),
        ("/tf.transforms[1].transform.translation.x", 0.75),
        ("/tf.transforms[tool].transform.translation.x", 0.75),
        ("/goal.orientation.roll", 0.1),
        ("/goal.orientation.pitch", -0.2),
        ("/goal.orientation.yaw", 3.0),
        ("/image.pixels[1][0][2]", 5),
    ],
)
def test_a_path_means_the_same_live_in_a_plot_and_in_a_log(run, name, value):
    signals, recording = run
    (series,) = read_series(recording, [name])
    found = [signals.reader(name)(), series.values[-1], read_log(recording.path).signal(name).values[-1]]
    assert found == approx([value] * 3)


def test_pixels_are_rows_columns_and_channels(run):
    signals, recording = run
    assert signals.reader("/image.pixels")().tolist() == [[[0, 1, 2]], [[3, 4, 5]]]
    assert [each.values[0] for each in read_series(recording, ["/image.pixels"])] == list(range(6))


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("/goal.position[", "cannot understand"),
        ("/goal.positon", "Did you mean 'position'"),
        ("/goal.position.yaw", "a Point has no field 'yaw'"),
        ("/goal.position.x.y", "Leave that off"),
        ("/goal.orientation.yaw[0]", "no list"),
        ("/goal.position[elbow]", "no list"),
        ("/tf.transforms.header", "Choose an item first"),
    ],
)
def test_a_wrong_path_gets_the_same_answer_live_and_in_a_plot(run, name, complaint):
    signals, recording = run
    with pytest.raises(InputError, match=complaint):
        signals.find(name)
    with pytest.raises(InputError, match=complaint):
        read_series(recording, [name])


@pytest.mark.parametrize("item", ["2", "-3", "wrist"])
def test_an_item_that_the_message_lacks_has_no_value(run, item):
    assert run[0].reader(f"/arm.v2/joints.position[{item}]")() is None


@pytest.mark.parametrize(
    "name", ["/arm.v2/joints.position[shoulder]", "/arm.v2/joints.position[-1]", "/goal.orientation.yaw"]
)
def test_a_path_that_depends_on_a_message_cannot_be_commanded(run, name):
    with pytest.raises(InputError, match="can be read, but not commanded"):
        run[0].commands({name: pi})
