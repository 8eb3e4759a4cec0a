import numpy as np
import pytest
from helpers.studio import block, camera, pixels, studio, wall
from pytest import approx

NOISE = "<noise><type>gaussian</type><mean>0.02</mean><stddev>0.05</stddev></noise>"
EDGE = block("half", "2 5 0 0 0 0", "0.001 10 10", "1 1 1 1")


def spread(image):
    """The deviation, in pixels, of the blur across a vertical edge."""
    slope = np.abs(np.diff(image[60, :, 0].astype(float)))
    return np.sqrt(np.cov(np.arange(len(slope)), aweights=slope, ddof=0))


@pytest.mark.parametrize("more", [{}, {"scale_error": 1e-9}], ids=["compiled", "general"])
def test_image_noise_is_white_and_gaussian_with_the_mean_and_deviation_asked(more):
    sim = studio(camera(inside=NOISE), wall(2))
    sim.sensor("rig::link::sensor").set_errors(more)
    images = sim.collect("/cam")
    sim.run(0.2)
    first, second = (each.to_array().ravel() / 255 - 0.5 for each in images)
    assert (first.mean(), first.std()) == approx((0.02, 0.05), abs=0.003)  # 0.5 itself is rounded by 0.002
    assert np.mean((first - first.mean()) ** 4) / first.var() ** 2 == approx(3, abs=0.1)
    for other in (second, np.roll(first, 1), np.roll(first, 3), np.roll(first, 480)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.02


def test_a_noisy_frame_follows_from_the_seed_and_the_time_whoever_listens():
    def frame(seed, *topics):
        sim = studio(camera("rgbd_camera", NOISE), wall(2), seed=seed)
        for topic in topics:
            sim.collect(topic)
        sim.run(0.5)
        return sim.read("/cam/points")

    assert frame(1) == frame(1, "/cam/image", "/cam/depth_image") != frame(2)


@pytest.mark.parametrize(("preset", "factor"), [("kinect", 1.425e-3), ("realsense_d435", 0.1 / 424 / 0.05)])
def test_depth_noise_grows_with_the_square_of_the_range(preset, factor):
    for distance in (1, 4):
        sim = studio(
            camera("depth_camera", beside=f"<bandstand:errors><preset>{preset}</preset></bandstand:errors>"),
            wall(distance),
        )
        depth = pixels(sim).astype(float)
        assert depth.std() == approx(np.hypot(factor * distance**2, 0.001 / 12**0.5), rel=0.02)
        assert depth.mean() == approx(distance, abs=0.002)


def test_a_kinect_is_blind_close_up_and_far_away():
    for distance, reading in ((0.3, -np.inf), (8, np.inf), (200, np.inf)):
        sim = studio(camera("depth_camera"), wall(distance))
        sim.sensor("rig::link::sensor").set_errors(preset="kinect")
        assert (pixels(sim) == reading).all()


def test_stereo_depth_comes_in_even_steps_of_disparity():
    sim = studio(camera("depth_camera"), block("slope", "4 0 0 0 0 0.7", "1 30 30"))
    sim.sensor("rig::link::sensor").set_errors(disparity_step=0.02)
    assert np.diff(np.unique(1 / pixels(sim))) == approx(0.02, rel=1e-3)


def test_an_offset_fault_shifts_depth():
    sim = studio(camera("depth_camera"), wall(2))
    sim.sensor("rig::link::sensor").add_fault("offset", channel="depth", value=0.25)
    assert pixels(sim) == approx(2.25)


def test_blur_spreads_an_edge_by_its_deviation():
    sim = studio(camera(), EDGE)
    sim.sensor("rig::link::sensor").set_errors(blur=3)
    assert spread(pixels(sim)) == approx(3, rel=0.05)


def test_turning_during_the_exposure_smears_an_edge():
    sim = studio(camera().replace("</image>", "<anti_aliasing>16</anti_aliasing></image>"), EDGE)
    sim.sensor("rig::link::sensor").set_errors(exposure=0.05)
    assert spread(pixels(sim)) == 0
    sim.model("rig").set_velocity((0, 0, 0), (0, 0, 2))
    assert spread(pixels(sim)) == approx(sim.read("/camera_info").k[0] * 2 * 0.05 / 12**0.5, rel=0.05)


def test_harder_compression_loses_more():
    sim = studio(camera(inside=NOISE), wall(2))
    truth, losses = pixels(sim).astype(float), []
    for quality in (0, 95, 30):
        sim.sensor("rig::link::sensor").set_errors(jpeg_quality=quality)
        losses.append(np.std(pixels(sim) - truth))
    assert 0 == losses[0] < losses[1] < losses[2] < 1.05 * truth.std()
