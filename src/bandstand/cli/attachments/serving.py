"""The ``--serve`` options of ``bandstand run``, which let a lock-step client take the steps."""

import os
import time
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from bandstand.cli import output
from bandstand.cli.options import Flag
from bandstand.cli.watching import RunOutcome, catching_interrupt
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation


@Parameter(name="*", group=Group("Lock-step", sort_key=6))
@dataclass(kw_only=True)
class ServingOptions:
    serve: Flag = False
    """Let a client in Python, MATLAB or Simulink take the steps, on 127.0.0.1:14581."""
    serve_at: str | None = None
    """Serve on this PORT, HOST or HOST:PORT. Off loopback, clients need the token: BANDSTAND_TOKEN, or a new one."""

    @property
    def wanted(self) -> bool:
        """Whether the options ask for a server."""
        return self.serve or self.serve_at is not None

    def watch(self, sim: "Simulation", seconds: float | None, rate: float | None) -> RunOutcome:
        """Serve until Ctrl-C, in place of a run. A `rate` is the fastest that clients may go."""
        from bandstand.bridges.lockstep.server import LockstepServer
        from bandstand.bridges.lockstep.wire import TOKEN_VARIABLE, parse_address

        if seconds is not None:
            raise InputError("with --serve, the client decides how long to run. Leave out --for.")
        sim.runtime.control.rate = sim.runtime.control.rate if rate is None else rate
        given, began = os.environ.get(TOKEN_VARIABLE, ""), time.monotonic()
        with (
            closing(LockstepServer(sim, *parse_address(self.serve_at or ""), token=given)) as server,
            catching_interrupt(sim),
        ):
            if server.token != given:
                output.remarks.print(f"Clients need the token {server.token}")
            host = f"[{server.host}]" if ":" in server.host else server.host
            output.remarks.print(f"Serving on {host}:{server.port}. Time moves when a client steps. Ctrl-C to stop.")
            server.serve()
        return RunOutcome(server.session.steps_taken * sim.step_size, time.monotonic() - began, interrupted=False)
