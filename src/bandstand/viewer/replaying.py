"""Replays a recording in the browser: served with a time slider, or written as one file of HTML."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from time import monotonic
from typing import Any

import numpy as np
from viser import Icon, ViserServer

from bandstand.recording.reading import Recording
from bandstand.support.errors import Error, Finding, Findings, InputError
from bandstand.support.file_guard import guarding_files, note_inputs
from bandstand.support.phrases import first_few
from bandstand.support.storage import replacing, reserve_outputs
from bandstand.viewer import markup, message_display
from bandstand.viewer.controls import ImageWindows, on_change, put
from bandstand.viewer.markers import MarkerGroup
from bandstand.viewer.recorded_scans import RecordedScans
from bandstand.viewer.scene import BrowserScene, add_layer_controls
from bandstand.viewer.serving import LOOPBACK, start_server, stop_server
from bandstand.viewer.soft_bodies import draw_soft_bodies
from bandstand.viewer.viser_internals import add_script

_FRAME = 1 / 30
_SPEEDS = ("0.1×", "0.25×", "0.5×", "1×", "2×", "5×", "10×", "50×")
MOST_FRAMES = 6000
"""Of an HTML file. A longer recording has fewer than 30 a second."""
_MOST_SCANS = 600


class ReplayScene:
    """Draws the scene of any moment of a recording. Times are seconds on the recording's time line."""

    def __init__(self, recording: Recording, server: ViserServer) -> None:
        self._recording, self._markers = recording, MarkerGroup(server.scene, "clouds")
        self.browser_scene = BrowserScene(server)
        self._scene: Any = None
        self._soft, self._soft_shown = MarkerGroup(server.scene, "soft"), -1
        self.scans = RecordedScans(recording)
        self.scans.check()
        self.show(recording.start)
        self.browser_scene.frame_all()

    @property
    def findings(self) -> list[Finding]:
        """What could not be drawn of the moments that have been shown so far."""
        return [*self.scans.findings, *self.browser_scene.findings]

    def show(self, time: float) -> None:
        """Draw the scene as it was at a time."""
        if (scene := self._recording.scene_at(time)) is not self._scene:
            self._scene = scene
            self.browser_scene.show(scene.layout, scene.looks)
        self.browser_scene.move(*self._recording.poses_at(time))
        if (moment := bisect_right(self._recording.pose_times, time + 5e-10)) != self._soft_shown:
            self._soft_shown = moment
            draw_soft_bodies(self._soft, self._recording.soft_points_at(time))

    def show_points(self, time: float, topics: list[str]) -> None:
        """Draw each topic's last points from where its lidar was then."""
        with self._markers.frame():
            for topic in topics:
                for lidar, points in self.scans.points(topic, time):
                    self._markers.points(f"{lidar} {topic}", points, (255, 30, 30), 0.045)


class Player:
    """The page of a replay. All its work is done on the thread that calls `serve`."""

    def __init__(self, recording: Recording, server: ViserServer) -> None:
        self._recording, self._server, gui = recording, server, server.gui
        self._inbox: Queue[Callable[[], object]] = Queue()
        self._replay = ReplayScene(recording, server)
        self.time, self.playing, self.stopped = recording.start, False, False
        when_changed = partial(on_change, self._inbox.put)
        add_script(server)
        gui.add_html(markup.STYLE)
        self._readout = gui.add_html("")
        self._slider = gui.add_slider(
            "Time, s", recording.start, max(recording.end, recording.start + 0.001), 0.001, recording.start, marks=()
        )
        self._play = gui.add_button("Play", icon=Icon.PLAYER_PLAY, hint="Space")
        jumps = gui.add_button_group("Go to", ("Start", "Previous", "Next", "End"))
        self._speed = gui.add_dropdown("Speed", _SPEEDS, initial_value="1×")
        with gui.add_folder("Show"):
            add_layer_controls(self._replay.browser_scene, gui, when_changed)
            self._lidars = gui.add_checkbox("Lidar points", True, visible=bool(self._replay.scans.topics))
            images = [topic for topic, kind in recording.topics.items() if kind == message_display.IMAGE]
            self._cameras = {
                topic: gui.add_checkbox(markup.ending(topic, images), False, hint=topic) for topic in images
            }
        with gui.add_folder("About", expand_by_default=False):
            gui.add_html(markup.table((*recording.about.items(), *recording.topics.items())))
        self._windows = ImageWindows(gui)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(380)
        when_changed(self._slider, self._seek)
        when_changed(jumps, self._jump)
        for switch in (self._lidars, *self._cameras.values()):
            when_changed(switch, lambda _: None)
        for connect in (self._play.on_click, gui.add_command("Play or pause", hotkey="space").on_trigger):
            connect(lambda _: self._inbox.put(self._toggle))
        self._draw()

    @property
    def findings(self) -> list[Finding]:
        """What the viewer could not draw of the scenes that it has shown so far."""
        return self._replay.findings

    def serve(self) -> None:
        """Answer the page until Ctrl-C, or until `stopped` is set."""
        then = monotonic()
        with suppress(KeyboardInterrupt):
            while not self.stopped:
                work = []
                with suppress(Empty):
                    work.append(self._inbox.get(timeout=_FRAME))
                    while True:
                        work.append(self._inbox.get_nowait())
                elapsed, then, was_playing = monotonic() - then, monotonic(), self.playing
                if was_playing:
                    self._seek(self.time + elapsed * float(self._speed.value.removesuffix("×")))
                    self.playing = self.time < self._recording.end
                for action in work:
                    action()
                if work or was_playing:
                    self._draw_or_tell()

    def _seek(self, time: float) -> None:
        self.time = min(max(time, self._recording.start), self._recording.end)

    def _jump(self, where: str) -> None:
        times, self.playing = self._recording.pose_times, False
        earlier, later = np.searchsorted(times, (self.time - 1e-9, self.time + 1e-9))
        index = {"Start": 0, "Previous": max(earlier - 1, 0), "Next": min(later, len(times) - 1), "End": -1}[where]
        self._seek(times[index])

    def _toggle(self) -> None:
        self.playing = not self.playing
        if self.playing and self.time >= self._recording.end:
            self.time = self._recording.start

    def _draw_or_tell(self) -> None:
        try:
            self._draw()
        except Error as error:
            self.playing = False
            for client in self._server.get_clients().values():
                client.add_notification("Cannot show this moment", str(error), auto_close_seconds=10, color="red")

    def _draw(self) -> None:
        self._replay.show(self.time)
        self._replay.show_points(self.time, self._replay.scans.topics if self._lidars.value else [])
        wanted = (topic for topic, switch in self._cameras.items() if switch.value)
        self._windows.show({topic: self._recording.latest(topic, self.time) for topic in wanted}, self._cameras)
        put(self._slider, round(self.time, 3))
        self._readout.content = markup.clock(self.time, f"of {self._recording.end:.3f} s")
        if self._play.label != (label := "Pause" if self.playing else "Play"):
            self._play.label, self._play.icon = label, Icon.PLAYER_PAUSE if self.playing else Icon.PLAYER_PLAY


@guarding_files()
def write_html(recording: Recording, path: Path, *, force: bool) -> list[Finding]:
    """Write a page that plays the scene and its laser scans by itself, and return what it cannot draw."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a replay is written as HTML, so end the name {path.name!r} in .html.")
    note_inputs([recording.path])
    reserve_outputs([path], force=force)
    server = start_server(LOOPBACK, 0, "")
    try:
        replay, serializer = ReplayScene(recording, server), server.get_scene_serializer()
        scans = [topic for topic in replay.scans.topics if recording.topics[topic].endswith("LaserScan")]
        seconds = recording.end - recording.start
        frames = min(max(round(seconds / _FRAME), 1), MOST_FRAMES)
        for frame, time in enumerate(np.linspace(recording.start, recording.end, frames + 1)):
            replay.show(time)
            if frame % max(3, -(-frames // _MOST_SCANS)) == 0:
                replay.show_points(time, scans)
            serializer.insert_sleep(max(seconds / frames, _FRAME) if frame < frames or not seconds else 0.0)
        text = serializer.as_html()
    finally:
        stop_server(server)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    findings = Findings(replay.findings)
    if clouds := replay.scans.more_than(scans):
        left_out = f"the page holds only laser scans, and not the points on {first_few(clouds, 3)}."
        findings.ignored(recording.source, f"{left_out} Replay without --out to see a lidar's.")
    return list(findings)
