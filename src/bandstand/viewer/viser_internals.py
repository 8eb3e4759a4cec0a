"""What the viewer needs of viser's internals: the page's own script, a narrow window's layout, and exact poses.

viser has no public way to do these, so this is written for the one minor version that the extra names.
"""

from importlib.resources import files
from typing import Any

from viser import ClientHandle, PanelHandle, SceneNodeHandle, ViserServer
from viser._messages import RunJavascriptMessage, SetOrientationMessage, SetPositionMessage

from bandstand.geometry.pose import Pose

_NARROWEST_SCENE = 450
"""In pixels."""


def add_script(server: ViserServer) -> None:
    """Have every browser run ``page.js``."""
    source = files("bandstand.viewer").joinpath("page.js").read_text(encoding="utf-8")
    server._websock_server.queue_message(RunJavascriptMessage(source))  # noqa: SLF001


def set_pose(node: SceneNodeHandle, pose: Pose) -> None:
    """Move a node. viser's own setters take three times as long, and drop a move of 40 m at UTM coordinates."""
    state = node._impl  # noqa: SLF001
    send = state.api._queue_scene_message  # noqa: SLF001
    if tuple(state.position.tolist()) != pose.xyz:
        state.position[:] = pose.xyz
        send(SetPositionMessage(state.name, pose.xyz))
    if tuple(state.wxyz.tolist()) != pose.wxyz:
        state.wxyz[:] = pose.wxyz
        send(SetOrientationMessage(state.name, pose.wxyz))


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
