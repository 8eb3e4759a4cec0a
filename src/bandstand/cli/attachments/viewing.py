"""The ``--view`` options, which show a run in the browser."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from bandstand.cli import output
from bandstand.cli.options import Flag
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation


@Parameter(name="*", group=Group("Viewing", sort_key=3))
@dataclass(kw_only=True)
class ViewingOptions:
    view: Flag = False
    """Show the run in the browser, at real time unless --rate says otherwise."""
    view_paused: Flag = False
    """Wait for the page's Run button."""
    view_port: int | None = None
    """The page's port. By default, the first that is free from 8080."""
    view_host: str | None = None
    """The page's address, by default 127.0.0.1. Whoever can reach it can steer the simulation."""

    def attach(self, sim: "Simulation", file: str) -> None:
        """Start the viewer and print its address, if the options ask for it."""
        if not self.view:
            if self != ViewingOptions():
                raise InputError("--view-paused, --view-port and --view-host go with --view. Add that.")
            return
        from bandstand.viewer.serving import LOOPBACK
        from bandstand.viewer.viewing import view

        host = LOOPBACK if self.view_host is None else self.view_host
        viewer = view(sim, paused=self.view_paused, host=host, port=self.view_port)
        output.remarks.print(f"Watch it at {viewer.url}", markup=False)
