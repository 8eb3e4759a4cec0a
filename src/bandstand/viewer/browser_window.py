"""Fits viser's page to a person at a browser: the page's own script, and the layout of a narrow window.

viser has no public way to do either, so this is written for the one minor version that the extra names.
"""

from importlib.resources import files
from typing import Any

from viser import ClientHandle, PanelHandle, ViserServer
from viser._messages import RunJavascriptMessage

_NARROWEST_SCENE = 450
"""In pixels."""


def add_script(server: ViserServer) -> None:
    """Have every browser run ``page.js``."""
    source = files("bandstand.viewer").joinpath("page.js").read_text(encoding="utf-8")
    server._websock_server.queue_message(RunJavascriptMessage(source))  # noqa: SLF001


def stack_when_narrow(server: ViserServer, side: PanelHandle) -> None:
    """Move a panel beneath the main one, once, in each browser where the two leave the scene too little room."""

    @server.on_client_connect
    async def _(client: ClientHandle) -> None:
        stacked = False

        @client.camera.on_update
        async def measure(camera: Any) -> None:
            nonlocal stacked
            if not stacked and camera.image_width < _NARROWEST_SCENE:
                stacked = True
                # A panel's own handle would move it in every browser, so aim one of this browser's at it.
                own = client.gui.main_panel
                own._placement_uuid = side._placement_uuid  # noqa: SLF001
                own.dock_below(client.gui.main_panel)

        await measure(client.camera)
