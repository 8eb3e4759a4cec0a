import numpy as np
from pytest import approx

from bandstand.messages import Header, Image, JointState, LaserScan
from bandstand.viewer import message_display


def test_a_scan_becomes_points_without_its_misses():
    scan = LaserScan(angle_increment=np.pi / 2, ranges=np.array([1, 2, np.inf, np.nan], np.float32))
    assert message_display.points(scan)[0] == approx(np.array([[1, 0, 0], [0, 2, 0]]))


def test_every_number_of_a_message_has_a_path():
    state, scan = JointState(name=["a", "b"], position=np.array([0.5, 1.5])), LaserScan(ranges=np.arange(360.0))
    assert {"position[1]", "effort[i]", "header.stamp.sec"} <= set(message_display.numeric_fields(state))
    assert "ranges[i]" in message_display.numeric_fields(scan)
    assert (message_display.number_at(state, "position[1]"), message_display.number_at(scan, "ranges[90]")) == (1.5, 90)
    assert np.isnan(message_display.number_at(state, "effort[0]"))


def test_a_thinned_plot_keeps_its_spikes():
    samples = np.stack((np.arange(10_007.0), np.zeros(10_007)), axis=1)
    samples[[1234, -1], 1] = 5, -7
    thinned = message_display.envelope(samples, 600)
    assert len(thinned) <= 600 and (np.diff(thinned[:, 0]) > 0).all() and {5, -7} <= set(thinned[:, 1])


def test_pictures_are_rgb_whatever_the_encoding():
    blue_first = Image.from_array(Header(), np.array([[[255, 0, 10]]], np.uint8), "bgr8")
    assert message_display.picture(blue_first).tolist() == [[[10, 0, 255]]]
    near, far, miss = message_display.picture(
        Image.from_array(Header(), np.array([[1, 2, np.inf]], np.float32), "32FC1")
    )[0]
    assert not miss.any() and 0 < near.sum() < far.sum()
