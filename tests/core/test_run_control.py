import signal
import time
from concurrent.futures import CancelledError
from threading import Thread, Timer, get_ident

import pytest
from helpers.small_worlds import box, world

import bandstand


class Bystander:
    closed = False

    def between_steps(self):
        pass

    def close(self):
        self.closed = True


@pytest.fixture
def sim():
    sim = bandstand.load(world(box("box", "0 0 1 0.3 0.2 0")))
    sim.runtime.control.attach(Bystander())
    return sim


def test_a_paused_run_waits_for_another_thread_and_gives_the_same_bits(sim):
    remote, plain, times = sim.runtime.control, bandstand.load(world(box("box", "0 0 1 0.3 0.2 0"))), []

    def steer():
        remote.submit(lambda: sim.step(5)).result()
        times.append(remote.submit(lambda: sim.time).result())
        remote.paused = False

    remote.paused = True
    Thread(target=steer).start()
    sim.run(1)
    plain.run(1.005)
    assert (times, sim.model("box").pose) == ([0.005], plain.model("box").pose)


def test_work_may_step_while_paused_and_no_run_is_going(sim):
    sim.runtime.control.paused = True
    sim.runtime.control.submit(lambda: sim.step(3))
    sim.runtime.control.attend()
    assert sim.steps == 3


def test_closing_closes_companions_and_cancels_waiting_work(sim):
    (companion,), waiting = sim.runtime.control.companions, sim.runtime.control.submit(sim.step)
    sim.close()
    assert companion.closed
    with pytest.raises(CancelledError):
        waiting.result()


def test_a_wait_ends_though_a_signals_handler_outlasts_it(sim):
    """Otherwise Ctrl-C could leave a paced run waiting for work that never comes."""
    earlier, ran = signal.signal(signal.SIGUSR1, lambda *_: time.sleep(0.3)), []
    signalling = Timer(0.05, signal.pthread_kill, (get_ident(), signal.SIGUSR1))
    rescue = Timer(20, sim.runtime.control.submit, (lambda: ran.append("the rescue"),))
    try:
        signalling.start()
        rescue.start()
        sim.runtime.control.attend(0.2)
    finally:
        rescue.cancel()
        signalling.join()
        signal.signal(signal.SIGUSR1, earlier)
    assert not ran
