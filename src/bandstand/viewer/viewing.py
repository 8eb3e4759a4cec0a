"""`bandstand.view`, which shows a running simulation in the browser, and the `Viewer` that it returns."""

import asyncio
import atexit
from contextlib import suppress
from html import escape
from typing import Self

from bandstand.core.simulation import Simulation
from bandstand.support.errors import InputError
from bandstand.viewer.serving import LOOPBACK, address, start_server, stop_server

_IDLE_PERIOD = 0.03


class Viewer:
    """A web page that shows a simulation, until either is closed.

    `bandstand.view` makes one. In a ``with`` block it closes at the end, and in a notebook it shows as the page itself.
    """

    def __init__(self, sim: Simulation, host: str, port: int | None) -> None:
        self._sim, self._closed = sim, False
        self._server = start_server(host, port, sim.runtime.layout.world.name or "bandstand")
        try:
            from bandstand.viewer.live import LivePage

            self._live = LivePage(sim, self._server, self.close)
        except BaseException:
            stop_server(self._server)
            raise
        self._earlier_rate = sim.runtime.control.rate
        sim.runtime.control.attach(self._live)
        atexit.register(self.close)
        with suppress(RuntimeError):  # only a notebook has a loop
            asyncio.get_running_loop().call_soon(self._attend_while_idle)

    @property
    def url(self) -> str:
        """The address to open in a browser, such as ``http://127.0.0.1:8080``."""
        return address(self._server)

    def wait(self) -> None:
        """Keep the page answering, without running the simulation, until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while not self._closed:
                self._sim.runtime.control.attend(_IDLE_PERIOD)

    def close(self) -> None:
        """Stop serving, and take back the viewer's pause and pace. Closing twice is harmless."""
        if not self._closed:
            self._closed, control = True, self._sim.runtime.control
            atexit.unregister(self.close)
            control.detach(self._live)
            control.paused, control.rate = False, self._earlier_rate
            self._live.close_panels()
            stop_server(self._server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Viewer, {'closed' if self._closed else f'at {self.url}'}>"

    def _repr_html_(self) -> str:
        return f'<iframe src="{escape(self.url)}" width="100%" height="640" style="border: 0"></iframe>'

    def _attend_while_idle(self) -> None:
        """A notebook's loop runs on the simulation's own thread, between cells."""
        if not self._closed:
            asyncio.get_running_loop().call_later(_IDLE_PERIOD, self._attend_while_idle)
            self._sim.runtime.control.attend()


def view(
    sim: Simulation, *, rate: float | None = 1.0, paused: bool = False, host: str = LOOPBACK, port: int | None = None
) -> Viewer:
    """Show a simulation in the browser, at the result's `url`. The page is live whenever the simulation runs.

    Args:
        sim: What `load` returned.
        rate: The pace of every run from now on, in simulated seconds a wall second. None is as fast as possible.
        paused: Hold the next run until someone presses Run.
        host: The address to listen on. Whoever can reach it can steer the simulation.
        port: By default, the first that is free from 8080. With 0, any.

    Returns:
        The viewer, which serves the page until it or the simulation is closed.

    Raises:
        InputError: The ``viewer`` extra is not installed, the port is in use, or the host is not this machine.
    """
    if not isinstance(sim, Simulation):
        raise InputError(f"view needs the simulation that bandstand.load returned, not {sim!r}.")
    _ = sim.time  # refuses one that is closed
    viewer = Viewer(sim, host, port)
    try:
        sim.runtime.control.rate, sim.runtime.control.paused = rate, paused
    except BaseException:
        viewer.close()
        raise
    return viewer
