"""The pages in real Chromium. It draws in software, so there are few visits, and the windows are small."""

import io
import threading
from contextlib import contextmanager
from queue import Queue

import numpy as np
from helpers.small_worlds import box, rover, twist, world
from helpers.studio import camera, tripod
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
def opened(browser, url, width=1100):
    """A page that must throw nothing, and ask for nothing from elsewhere."""
    page, faults = browser.new_page(viewport={"width": width, "height": 620}), []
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


def pixels(part):
    """Return the red, green and blue planes of a page's or an element's screenshot."""
    return np.asarray(Image.open(io.BytesIO(part.screenshot())).convert("RGB"), int).transpose(2, 0, 1)


def tab(page, name):
    page.get_by_role("tab", name=name).or_(page.locator("[data-dock-tab]", has_text=name)).first.click(force=True)


def choose(page, label, entry):
    page.get_by_label(label, exact=True).first.click()
    page.get_by_role("option", name=entry, exact=True).click(force=True)


def tick(page, label):
    """Click as a person does, which leaves the focus on the box."""
    page.get_by_label(label, exact=True).click()


def magenta(page):
    """Return the columns and rows of the screenshot's pixels that have the robot's paint."""
    red, green, blue = pixels(page)
    return np.argwhere((red > green + 90) & (blue > green + 90))[:, ::-1]


def wait(page, condition):
    return until(condition, lambda: page.wait_for_timeout(100), PATIENCE)


def look_and_drive(browser, servers, load, robot):
    """Step, drive, pause, and find the robot where a camera straight above its start must see it."""
    with running(load) as (viewer, ask):
        start = ask(lambda sim: sim.model(robot).pose.position)
        eye = servers[-1].initial_camera
        eye.position, eye.look_at = start + np.array((0, -1e-3, 2.0)), start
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
            pixels_a_metre = canvas["height"] / 2 / np.tan(eye.fov / 2) / 2.0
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


def test_in_a_narrow_window_a_hidden_rover_is_found_followed_and_plotted(browser):
    wall = box("wall", "0 -0.45 1 0 0 0", size="8 0.1 2", static=True)
    with (
        running(lambda: bandstand.load(world(wall, rover().replace("</visual>", PAINT)))) as (viewer, ask),
        opened(browser, viewer.url, width=800) as page,
    ):
        page.locator("#bs-time").wait_for()
        scene = page.locator("canvas").first
        wait(page, lambda: scene.bounding_box()["width"] == approx(450, abs=20))
        middle = np.array((scene.bounding_box()["width"] / 2, 310))

        def is_in_the_middle():
            return len(found := magenta(page)) > 2000 and np.linalg.norm(found.mean(0) - middle) < 25

        page.locator("[data-name=rover]").dispatch_event("click")
        tick(page, "Follow")
        page.keyboard.press("f")  # keys work though a box has just been ticked
        wait(page, is_in_the_middle)

        tab(page, "Plot")
        choose(page, "Source", "/odom")
        choose(page, "Field", "twist.twist.linear.x")
        press(page, "Add plot")
        page.get_by_text("Waiting for messages.").wait_for(state="attached")

        def has_a_curve():
            red, _, blue = pixels(page.locator(".uplot canvas"))
            return (blue > red + 80).any(0).mean() > 0.5

        for _ in range(2):
            page.keyboard.press("i")
            page.keyboard.press("i")
            wait(page, lambda: ask(lambda sim: (command := sim.read("/cmd_vel")) and command.linear.x == 0.2))
            ask(lambda sim: sim.runtime.take_steps(6000))
            page.locator("#bs-time", has_text="6.000 s").wait_for()
            wait(page, has_a_curve)
            wait(page, is_in_the_middle)
            press(page, "Reset")
            page.locator("#bs-time", has_text="0.000 s").wait_for()


def test_the_worlds_lights_and_shadows_are_drawn_and_camera_windows_keep_apart(browser, servers):
    sun = "<light name='sun' type='directional'><cast_shadows>1</cast_shadows><diffuse>1 0 1 1</diffuse>"
    sun += "<direction>1 0 -1</direction></light><scene><ambient>0.1 0.1 0.1 1</ambient></scene>"
    floor, post = box("floor", size="9 9 0.2", static=True), box("post", "0 0 1 0 0 0", size="1 1 2", static=True)
    cameras = tripod(
        *(camera(topic=each).replace("'sensor'", repr(each)) for each in "ab"), inside="<static>true</static>"
    )
    with running(lambda: bandstand.load(world(sun, floor, post, cameras, ground=False))) as (viewer, _):
        servers[-1].initial_camera.position, servers[-1].initial_camera.look_at = (1, -0.01, 6), (1, 0, 0)
        with opened(browser, viewer.url, width=800) as page:
            tab(page, "Show")

            def lit_below_the_notices():
                return int((magenta(page)[:, 1] >= 200).sum())

            lit = wait(page, lambda: (count := lit_below_the_notices()) > 0.95 * 446 * 420 and count)
            tick(page, "Shadows")
            metre = 310 / np.tan(0.85 / 2) / 5.8  # in pixels. The shadow is 1.8 m long, and at least 1 m wide.
            wait(page, lambda: 1.3 < (lit - lit_below_the_notices()) / metre**2 < 2.5)
            tick(page, "Shadows")
            tick(page, "World's lights")
            wait(page, lambda: len(magenta(page)) == 0)

            images = page.locator("img[style*=max-width]")
            for label, count in (("/a", 1), ("/b", 2), ("/a", 1), ("/a", 2)):
                tick(page, label)
                wait(page, lambda count=count: images.count() == count)
            one, other = (each.bounding_box() for each in images.all())
            assert abs(one["y"] - other["y"]) >= one["height"] > 100


def test_an_arm_that_has_a_controller_is_posed_by_its_slider_and_its_hand_and_saved(browser, servers, tmp_path):
    def load():
        sim = bandstand.load("bandstand://arm")
        for name, visual in sim.visuals.items():
            if "wrist_2" in name:
                visual.set(color=(1, 0, 1))
        return sim

    with running(load) as (viewer, ask):
        servers[-1].initial_camera.position, servers[-1].initial_camera.look_at = (0, -1e-3, 3), (0, 0, 0)
        with opened(browser, viewer.url, width=800) as page:

            def pixel_of(link):
                x, y, z = ask(lambda sim: sim.link(f"arm::{link}").pose.xyz)
                return np.array((223, 310)) + np.array((x, -y)) * 310 / np.tan(0.85 / 2) / (3 - z)

            def is_drawn_there():
                found = magenta(page)
                return len(found) > 50 and np.linalg.norm(np.median(found, axis=0) - pixel_of("wrist_2_link")) < 25

            field = page.get_by_role("slider").first.locator("xpath=following::input[not(@type='hidden')][1]")
            field.fill("-2")
            field.press("Enter")
            wait(page, lambda: ask(lambda sim: sim.joint("arm::shoulder_pan_joint").position) == approx(-2))
            wait(page, is_drawn_there)

            page.locator("[data-name=arm]").dispatch_event("click")
            tick(page, "Drag the hand")

            def red_arrow():
                red, green, blue = pixels(page)[:, :, :446]
                return np.argwhere((red > 220) & (green < 90) & (blue > green + 30) & (blue < 150))[:, ::-1].tolist()

            start = pixel_of("wrist_3_link")
            points = np.array(wait(page, red_arrow))
            tip = points[np.argmax(np.linalg.norm(points - start, axis=1))]
            along = (tip - start) / np.linalg.norm(tip - start)
            page.mouse.move(*(tip - 12 * along))
            page.mouse.down()
            page.mouse.move(*(tip + 18 * along), steps=2)
            page.mouse.up()
            wait(page, lambda: pixel_of("wrist_3_link") == approx(start + 30 * along, abs=4))
            wait(page, is_drawn_there)

            tab(page, "Edit")
            with page.expect_download() as download:
                press(page, "Save the world as SDF")
            download.value.save_as(tmp_path / "posed.sdf")
            with bandstand.load(tmp_path / "posed.sdf") as again:
                assert again.link("arm::wrist_3_link").pose.xyz == approx(
                    ask(lambda sim: sim.link("arm::wrist_3_link").pose.xyz), abs=1e-6
                )
