"""The pages in real Chromium. It draws in software, so there are few visits, and the windows are small."""

import io
import threading
from contextlib import contextmanager
from queue import Queue

import numpy as np
from helpers.small_worlds import rover, twist, world
from helpers.waiting import until
from PIL import Image
from pytest import approx

import bandstand
from bandstand.cli.main import main

PATIENCE = 180
TURTLEBOT = "turtlebot3_classic/turtlebot3_gazebo"
PAINT = "<material><diffuse>1 0 1 1</diffuse></material></visual>"


@contextmanager
def running(load):
    """Run a viewed simulation on a thread of its own. Yields its address, and a way to ask it something."""
    started = Queue()

    def run():
        try:
            with load() as sim:
                started.put((sim, bandstand.view(sim, port=0, paused=True)))
                sim.step(10**9)
        finally:
            started.put(None)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    sim, viewer = started.get()
    try:
        yield viewer, lambda question: sim.runtime.control.submit(lambda: question(sim)).result(PATIENCE)
    finally:
        sim.runtime.control.interrupted = True
        thread.join()


@contextmanager
def opened(browser, url):
    """A page that must throw nothing, and ask for nothing from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1100, "height": 620}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith((url, "data:", "blob:")) or faults.append(request.url))
    try:
        page.goto(url)
        yield page
    finally:
        page.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).dispatch_event("click")


def magenta(page):
    """Return the columns and rows of the screenshot's pixels that have the robot's paint."""
    red, green, blue = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int).transpose(2, 0, 1)
    return np.argwhere((red > green + 90) & (blue > green + 90))[:, ::-1]


def wait(page, condition):
    return until(condition, lambda: page.wait_for_timeout(100), PATIENCE)


def look_and_drive(browser, servers, load, robot):
    """Step, drive, pause, and find the robot where a camera straight above its start must see it."""
    with running(load) as (viewer, ask):
        start = ask(lambda sim: sim.model(robot).pose.position)
        camera = servers[-1].initial_camera
        camera.position, camera.look_at = start + np.array((0, -1e-3, 2.0)), start
        with opened(browser, viewer.url) as page:
            press(page, "Step")
            page.locator("#bs-time", has_text="0.001 s").wait_for()
            assert page.get_by_text("Share").count() == 0

            page.keyboard.press("i")
            page.keyboard.press("i")
            wait(page, lambda: ask(lambda sim: (command := sim.read("/cmd_vel")) and command.linear.x == 0.2))
            press(page, "+1 s")
            press(page, "+1 s")
            page.locator("#bs-time", has_text="2.001 s").wait_for()
            press(page, "Stop")
            press(page, "Run")
            wait(page, lambda: ask(lambda sim: sim.time > 2.5))
            press(page, "Pause")
            page.locator("#bs-pace", has_text="paused").wait_for()
            steps, moved = ask(lambda sim: (sim.steps, sim.model(robot).pose.position - start))
            assert moved[:2] == approx((0.4, 0), abs=0.04)

            canvas = page.locator("canvas").first.bounding_box()
            middle = np.array((canvas["x"] + canvas["width"] / 2, canvas["y"] + canvas["height"] / 2))
            pixels_a_metre = canvas["height"] / 2 / np.tan(camera.fov / 2) / 2.0
            expected = middle + moved[:2] * (1, -1) * pixels_a_metre

            def is_there():  # its paint is centred within 7 cm of its origin
                found = magenta(page)
                return len(found) > 500 and np.linalg.norm(found.mean(0) - expected) < 0.07 * pixels_a_metre

            wait(page, is_there)
            page.mouse.click(*(expected - (0.03 * pixels_a_metre, 0)))
            page.locator("td", has_text=robot).first.wait_for()
            page.locator("[data-name=ground_plane], [data-name=ground]").first.dispatch_event("click")
            page.locator("td", has_text="static").wait_for()
            assert ask(lambda sim: sim.steps) == steps


def test_a_turtlebot_is_stepped_driven_and_found_in_its_house(browser, servers, corpus):
    def load():
        sim = bandstand.load(corpus / TURTLEBOT / "worlds/turtlebot3_house.world", search=[corpus / "gazebo_models"])
        sim.spawn(corpus / TURTLEBOT / "models/turtlebot3_burger", name="burger", pose=bandstand.Pose((-2, 1, 0.01)))
        for name, visual in sim.visuals.items():
            if name.startswith("burger::"):
                visual.set(color=(1, 0, 1))
        return sim

    look_and_drive(browser, servers, load, "burger")


def test_a_small_rover_is_stepped_driven_and_found(browser, servers):
    look_and_drive(browser, servers, lambda: bandstand.load(world(rover().replace("</visual>", PAINT))), "rover")


def test_a_replay_as_html_plays_with_no_server(browser, tmp_path):
    with bandstand.load(world(rover().replace("</visual>", PAINT))) as sim:
        bandstand.record(sim, tmp_path / "run.mcap")
        sim.publish("/cmd_vel", twist(0, 1))
        sim.run(3)
    assert main(["replay", str(tmp_path / "run.mcap"), "-o", str(tmp_path / "run.html")]) == 0
    with opened(browser, (tmp_path / "run.html").as_uri()) as page:
        page.locator("button:has(.tabler-icon-player-pause-filled)").dispatch_event("click")
        time = page.locator(".mantine-NumberInput-input").first

        def centre_at(seconds, away_from=(0, 0)):
            time.fill(seconds, force=True)
            return wait(page, lambda: [at for at in _centre(magenta(page)) if np.linalg.norm(at - away_from) > 10])[0]

        start = centre_at("0.15")
        assert np.linalg.norm(centre_at("2.5", away_from=start) - start) < 200  # it turns on the spot


def _centre(pixels):
    return [pixels.mean(0)] if len(pixels) > 500 else []
