"""After Ctrl-C or a callback's exception, running on gives the bits and the messages of an unbroken run."""

import ctypes
import pickle
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import pytest
from helpers.small_worlds import box, lidar, rover, sdf, sensor, twist, world
from helpers.small_worlds import drive as diff_drive

import bandstand
from bandstand import messages
from bandstand.messages.conversion import to_plain
from bandstand.recording.reading import Recording
from bandstand.support import interruption
from bandstand.support.threads import interruptibly

ARM = [f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")]
ROUNDS = 4
FOLLOW = "/arm/joint_trajectory_controller/follow_joint_trajectory"


@pytest.fixture(autouse=True)
def _usual_handler():
    """A shell's background jobs ignore SIGINT."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.fixture
def sim():
    with bandstand.load(world(rover())) as sim:
        yield sim


@pytest.fixture
def _short_patience(monkeypatch):
    monkeypatch.setattr(interruption, "PATIENCE", 0.1)


def press():
    signal.raise_signal(signal.SIGINT)


class Counter(bandstand.Plugin):
    """Counts each of its calls, and publishes the count at once and with a delay."""

    needs_model = False

    def setup(self):
        self.state = {"before": 0, "timer": 0, "heard": 0}
        self.now, self.late = (self.advertise(topic, messages.Float64) for topic in ("/now", "/late"))
        self.subscribe("/late", messages.Float64, lambda _: self.count("heard"))
        self.every(200, self.tick)

    def count(self, what):
        self.state[what] += 1

    def tick(self):
        self.now.publish(messages.Float64(float(sum(self.state.values()))))
        self.count("timer")
        self.late.publish(messages.Float64(float(self.state["timer"])), delay=0.012)


class EveryStep(Counter):
    def before_step(self):
        self.count("before")


class Session:
    """A busy simulation, and a script for it of which each line can be taken up again."""

    def __init__(self, engine, path, plugin):
        sensors = sensor("imu", topic="imu", update_rate=250) + lidar(samples=30, topic="scan", update_rate=50)
        robot = rover(diff_drive(), on_base=sensors)
        self.sim = sim = bandstand.load(world(robot, box("wall", "1 0 0.1 0 0 0", static=True)), engine=engine)
        sim.spawn("bandstand://arm", name="arm", namespace="arm", fixed=True, pose=bandstand.Pose((0, 3, 0)))
        sim.sensor(next(name for name in sim.runtime.layout.sensors)).set_errors(stddev=0.01, latency=0.007)
        self.plugin, self.path = sim.add_plugin(plugin()), path
        self.heard = []
        for topic in ("/imu", "/scan", "/odom", "/now", "/late", "/arm/joint_states"):
            for listener in "ab":
                sim.subscribe(topic, partial(self.hear, topic, listener))
        bandstand.record(sim, path, force=True)
        sim.publish("/cmd_vel", twist(0.5, 1.0), rate=100)
        path = {"joint_names": ARM, "points": [{"time_from_start": 0.06, "positions": [0.02] * 6}]}
        self.goal = sim.send_goal(FOLLOW, {"trajectory": path}, on_feedback=partial(self.hear, FOLLOW, "a"))

    def hear(self, topic, listener, message):
        self.heard.append((topic, listener, self.sim.steps, to_plain(message)))

    def script(self):
        """Each line does nothing if a look at the simulation shows that it has been done."""
        sim, kept = self.sim, {}
        crate = sdf(box("crate", "0 -1 0.11 0 0 0", on_link=sensor("imu", topic="crate", update_rate=100)))
        return [
            lambda: sim.run(0.02 - sim.time),
            lambda: (sim.read("/scan"), sim.collect("/odom")),
            lambda: "crate" in sim.models or sim.spawn(crate),
            lambda: [sim.step(1) for _ in range(25 - sim.steps)],
            lambda: sim.model("crate").set_pose(bandstand.Pose((0, -2, 0.1))),
            lambda: kept.update(snapshot=sim.snapshot()),
            self.goal.wait,
            lambda: "crate" not in sim.models or sim.remove("crate"),
            lambda: sim.steps == 25 or sim.restore(kept["snapshot"]),
            lambda: sim.step(45 - sim.steps),
            lambda: sim.steps == 0 or sim.reset(),
            lambda: sim.step(20 - sim.steps),
        ]

    def outcome(self):
        sim = self.sim
        state = sim.steps, [each.tobytes() for each in sim.runtime.engine.link_poses()], self.plugin.state
        counts = {name: topic.count for name, topic in sim.topics.items()}
        sim.close()
        with Recording(self.path) as recording:
            recorded = [(each.topic, each.time, to_plain(each.message)) for each in recording.messages()]
        return state, counts, repr(self.heard), repr(recorded)


@contextmanager
def pressing_at(moment):
    """Send the real signal at a moment, counted in calls and returns. It yields a list that holds their count."""
    count = [0]

    def on_event(frame, event, _):
        count[0] += 1
        if count[0] == moment:
            sys.setprofile(None)
            press()

    sys.setprofile(on_event)
    try:
        yield count
    finally:
        sys.setprofile(None)


def test_ctrl_c_at_random_moments_changes_nothing(tmp_path, engine_name):
    plugin = Counter if engine_name == "mujoco" else EveryStep  # so that one takes its steps in batches
    for _ in range(2):  # the first time imports and compiles
        unbroken, lengths = Session(engine_name, tmp_path / "run.mcap", plugin), []
        for line in unbroken.script():
            with pressing_at(None) as count:
                line()
            lengths.append(count[0])
        expected = unbroken.outcome()
    presses = 0
    for seed in range(ROUNDS):
        session, draw = Session(engine_name, tmp_path / "run.mcap", plugin), random.Random(seed)
        for line, length in zip(session.script(), lengths, strict=True):
            for _ in range(3):
                try:
                    with pressing_at(moment := draw.randint(2, length // draw.choice((1, 1, 3)) + 2)) as count:
                        line()
                except KeyboardInterrupt:
                    presses += 1
                else:
                    assert count[0] < moment, "the signal was lost"
            line()
        assert session.outcome() == expected, f"seed {seed}"
    assert presses >= ROUNDS * len(lengths) / 2


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_callbacks_that_fail_at_random_change_nothing(tmp_path, error):
    outcomes, failures = [], []
    for share in (0.0, 0.2):
        session, draw, raised = Session("mujoco", tmp_path / "run.mcap", EveryStep), random.Random(1), 0

        def fail(*_, draw=draw, share=share):
            if draw.random() < share:
                raise error

        class Failing(bandstand.Plugin):
            needs_model = False
            before_step = after_step = restored = fail

        session.sim.add_plugin(Failing())
        for topic in ("/imu", "/now", "/late", "/cmd_vel"):
            session.sim.subscribe(topic, fail)
            session.sim.subscribe(topic, partial(session.hear, topic, "c"))
        session.goal._on_feedback = fail
        for line in session.script():
            while True:
                try:
                    line()
                    break
                except (error, bandstand.SimulationError):
                    raised += 1
        outcomes.append(session.outcome())
        failures.append(raised)
    assert failures[0] == 0
    assert failures[1] > 30
    assert outcomes[0] == outcomes[1]


def test_a_ball_is_where_the_clock_says_after_a_signal_from_another_thread(engine_name):
    with bandstand.load(world(box("ball"), gravity=0, ground=False), engine=engine_name) as sim:
        sim.model("ball").set_velocity((1, 0, 0))
        sim.step(1)
        timer = threading.Timer(0.05, interruption.interrupt_main_thread)
        with pytest.raises(KeyboardInterrupt):
            timer.start(), sim.run(1e6)
        assert sim.model("ball").pose.position[0] == pytest.approx(sim.time, abs=1e-6)


def test_the_second_subscriber_gets_the_message_at_which_the_first_raises(sim):
    sim.subscribe("/news", lambda _: 1 / 0)
    sim.subscribe("/news", lambda _: [][0])
    heard = sim.collect("/news")
    with pytest.raises(ZeroDivisionError) as caught:
        sim.publish("/news", "first", rate=10)
    assert (heard, sim.read("/news"), sim.topics["/news"].count) == (["first"], "first", 1)
    assert "IndexError" in caught.value.__notes__[0]
    with pytest.raises(ZeroDivisionError):
        sim.run(1)
    assert (heard, sim.time) == (["first"] * 2, 0.1)


def test_callbacks_that_answer_each_other_for_ever_still_raise(sim):
    sim.subscribe("/echo", lambda message: (sim.publish("/echo", message), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        sim.publish("/echo", 1)


class Touchy(bandstand.Plugin):
    needs_model, fails = False, False

    def world_changed(self):
        if self.fails:
            raise ValueError("no")

    close = start = world_changed


def test_a_plugin_that_fails_leaves_no_spawn_reset_removal_or_closing_half_done(sim):
    counter, touchy = sim.add_plugin(Counter()), sim.add_plugin(Touchy())
    touchy.fails = True
    sim.run(0.1)
    for action, models in [(lambda: sim.spawn(sdf(box("crate"))), {"rover"}), (lambda: sim.remove("rover"), set())]:
        with pytest.raises(bandstand.SimulationError, match="Touchy"):
            action()
        assert set(sim.models) - {"ground_plane"} == models
    with pytest.raises(bandstand.SimulationError, match="Touchy"):
        sim.reset()
    assert (sim.steps, counter.state["timer"]) == (0, 0)
    with pytest.raises(bandstand.SimulationError, match="Touchy"):
        sim.close()
    assert (sim.plugins, "closed" in repr(sim)) == ({}, True)


def spin(sim):
    while True:
        sim.time  # noqa: B018


@pytest.mark.usefixtures("_short_patience")
@pytest.mark.parametrize("in_a_plugin", [False, True])
@pytest.mark.parametrize("hang", [lambda _: time.sleep(1e5), spin, lambda _: threading.Event().wait()])
def test_one_ctrl_c_ends_a_callback_that_hangs(sim, hang, in_a_plugin):
    def stuck(*_):
        if sim.steps == 20:
            press()
            hang(sim)

    if in_a_plugin:
        sim.add_plugin(type("Stuck", (bandstand.Plugin,), {"after_step": stuck})())
    else:
        sim.subscribe("/odom", stuck)
    heard = sim.collect("/odom")
    with pytest.raises(KeyboardInterrupt):
        sim.run(1)
    assert (sim.steps, len(heard)) == (20, 1)
    sim.run(0.08)
    assert len(heard) == 5


@pytest.mark.usefixtures("_short_patience")
def test_ctrl_c_ends_a_long_run_that_another_thread_handed_in(sim):
    sim.subscribe("/odom", lambda _: sim.steps == 20 and press())
    work = sim.runtime.control.submit(lambda: sim.step(10**12))
    with pytest.raises(KeyboardInterrupt):
        sim.runtime.control.attend()
    assert isinstance(work.exception(0), bandstand.SimulationError)


def test_ctrl_c_ends_a_pause(sim):
    sim.runtime.control.paused = True
    sim.runtime.control.submit(press)
    with pytest.raises(KeyboardInterrupt):
        sim.run(1, rate=1)
    assert (sim.steps, sim.runtime.control.rate) == (0, None)


def test_a_measurement_that_ctrl_c_finds_in_a_long_wait_is_made_when_the_run_goes_on(sim):
    ready = threading.Event()

    class Slow(bandstand.Plugin):
        def setup(self):
            self.provide("/slow", messages.Float64, self.measure, rate=50)

        def measure(self):
            if not ready.is_set():
                press()
                interruptibly(ready.wait)
            return messages.Float64(self.sim.time)

    sim.add_plugin(Slow())
    heard = sim.collect("/slow")
    with pytest.raises(KeyboardInterrupt):
        sim.run(1)
    ready.set()
    sim.restore(pickle.loads(pickle.dumps(sim.snapshot())))
    sim.run(0.02)
    assert [each.data for each in heard] == [0.02, 0.04]


def test_a_simulation_on_another_thread_neither_holds_ctrl_c_up_nor_feels_it():
    inside, go_on = threading.Event(), threading.Event()

    def simulate():
        with bandstand.load(world(rover())) as sim:
            sim.subscribe("/odom", lambda _: (inside.set(), go_on.wait()))
            sim.run(0.1)
            return sim.time

    with ThreadPoolExecutor() as pool:
        run = pool.submit(simulate)
        inside.wait(60)
        with pytest.raises(KeyboardInterrupt):
            press()
        go_on.set()
        assert run.result() == 0.1


def test_a_handler_that_is_set_between_calls_as_in_a_notebook_is_called_between_steps(sim):
    calls, order = [], []
    sim.subscribe("/odom", lambda _: (press(), order.append(len(calls))))
    for _ in range(2):
        signal.signal(signal.SIGINT, lambda *_: calls.append(sim.steps))
        sim.run(0.02)
    assert (calls, order) == ([20, 40], [0, 1])
    press()
    assert calls == [20, 40, 40]


def test_an_ignored_signal_stays_ignored(sim):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sim.subscribe("/odom", lambda _: press())
    sim.run(0.1)
    assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN


def test_the_handler_is_given_back_when_the_last_simulation_closes(monkeypatch):
    monkeypatch.setattr("bandstand.core.open_worlds._open", set())
    with bandstand.load(world()) as sim:
        sim.step()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.skipif(sys.platform == "win32", reason="needs sigaction")
def test_a_handler_in_c_stays_in_front(sim):
    """rclpy sets one, of which Python's `signal` knows nothing."""
    calls = []
    handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(calls.append)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    ctypes.pythonapi.signal(int(signal.SIGINT), handler)
    sim.step()
    with suppress(KeyboardInterrupt):
        press()
    assert calls == [signal.SIGINT]
