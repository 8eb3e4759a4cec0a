"""The viewer's list of topics, and its live plots of their numbers."""

from collections import deque
from html import escape
from math import isfinite
from typing import Any

import numpy as np
from viser import Icon

from bandstand.core.bus import TopicInfo
from bandstand.geometry.pose import Array
from bandstand.support.errors import InputError
from bandstand.viewer import markup, message_display
from bandstand.viewer.controls import NOTHING, offer
from bandstand.viewer.page import Page, Panel

_WINDOW = 20.0
"""The simulated seconds that a plot shows."""
_MOST_SAMPLES, _MOST_DRAWN = 20_000, 600


class TopicsPanel(Panel):
    """Lists each topic with its type, rate, publishers and subscribers."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._list = self.gui.add_html("")

    def rebuild(self) -> None:
        entries = "".join(_entry(name, about) for name, about in self.sim.topics.items())
        self._list.content = markup.block(entries) if entries else markup.note("There are no topics.")


def _entry(name: str, about: TopicInfo) -> str:
    kind = about.type.ros_type.replace("/msg/", "/") if about.type else "no type yet"
    lines = [kind + (f", {about.rate:g} Hz" if about.rate else "")]
    lines += [f"from {each}" for each in about.publishers] + [f"to {each}" for each in about.subscribers]
    return f"<p><b>{escape(name)}</b><br><small>{'<br>'.join(map(escape, lines))}</small></p>"


def _scalable(values: Array) -> Array:
    """Flatten a steady value that varies only in its last places. The chart would round its range away to nothing."""
    if np.ptp(values) < max(1e-5 * min(np.abs(values).max(), 1.0), 1e-9):
        return np.full(len(values), round(float(values[-1]), 9))
    return values.copy()


class _Plot:
    """The plot of one field. It hears every message, and draws the envelope of those of the last `_WINDOW`."""

    def __init__(self, page: Page, topic: str, field: str, title: str) -> None:
        self._sim, self._field = page.sim, field
        self.samples: deque[tuple[float, float]] = deque(maxlen=_MOST_SAMPLES)
        self._folder = page.gui.add_folder(title)
        with self._folder:
            self._waiting = page.gui.add_html(markup.note("Waiting for messages."))
            self._chart = page.gui.add_uplot(
                (np.arange(2.0), np.zeros(2)),
                ({"label": "s"}, {"label": "value", "stroke": "#1f6fb2", "width": 1.5}),
                scales={"x": {"time": False}},
                height=170,
                padding=(10, 12, 0, 0),
                visible=False,
            )
            self.remove = page.gui.add_button("Remove", color="gray")
        self.subscription = page.sim.subscribe(topic, self._hear)

    def draw(self) -> None:
        """Send the chart the samples so far. One that has been given no span of time stays blank for good."""
        self._forget_old_samples(self._sim.time)
        times, values = message_display.envelope(np.array(self.samples).reshape(-1, 2), _MOST_DRAWN).T
        if spans := len(times) > 1 and bool(times[-1] > times[0]):
            self._chart.data = (times.copy(), _scalable(values))
        self._chart.visible, self._waiting.visible = spans, not spans

    def close(self) -> None:
        """Stop listening, and take the chart off the page."""
        self.subscription.close()
        self._folder.remove()

    def _hear(self, message: Any) -> None:
        self._forget_old_samples(now := self._sim.time)
        if isfinite(value := message_display.number_at(message, self._field)):
            self.samples.append((now, value))

    def _forget_old_samples(self, now: float) -> None:
        while self.samples and self.samples[0][0] < now - _WINDOW:
            self.samples.popleft()


class PlotsPanel(Panel):
    """Lets someone choose a numeric field of a topic, and plots it over simulated time."""

    def __init__(self, page: Page, tab: Any) -> None:
        super().__init__(page)
        self._tab = tab
        self.plots: dict[str, _Plot] = {}
        self._fields: dict[str, str] = {}
        self._topic = self.gui.add_dropdown("Source", [NOTHING])
        self._field = self.gui.add_dropdown("Field", [NOTHING], disabled=True)
        self._index = self.gui.add_number("i", 0, min=0, step=1, visible=False)
        page.on_change(self._topic, lambda _: self._list_fields())
        page.on_change(self._field, lambda _: None)
        page.on_click(self.gui.add_button("Add plot", icon=Icon.CHART_LINE), self._add)

    def rebuild(self) -> None:
        """No topic comes first, since listing a topic's fields measures it."""
        offer(self._topic, [NOTHING, *(name for name, about in self.sim.topics.items() if about.type)])

    def refresh(self) -> None:
        self._index.visible = message_display.ANY_INDEX in self._field.value
        for plot in self.plots.values():
            plot.draw()

    def jumped(self) -> None:
        for plot in self.plots.values():
            plot.samples.clear()

    def close(self) -> None:
        for plot in self.plots.values():
            plot.subscription.close()

    def _list_fields(self) -> None:
        about = self.sim.topics.get(self._topic.value)
        sample = (self.sim.read(self._topic.value) or about.type()) if about and about.type else None
        paths = sorted(message_display.numeric_fields(sample), key=lambda path: ("header." in path, "covar" in path))
        self._fields = {_label(sample, path): path for path in paths}
        offer(self._field, list(self._fields))

    def _add(self) -> None:
        topic, label, index = self._topic.value, self._field.value, f"[{self._index.value}]"
        if label not in self._fields or topic not in self.sim.topics:
            raise InputError("choose a topic, and one of its fields, first.")
        if (title := f"{topic}.{label.replace(message_display.ANY_INDEX, index)}") not in self.plots:
            with self._tab:
                plot = _Plot(self.page, topic, self._fields[label].replace(message_display.ANY_INDEX, index), title)
            self.plots[title] = plot
            self.page.on_click(plot.remove, lambda: self._remove(title))

    def _remove(self, title: str) -> None:
        if title in self.plots:
            self.plots.pop(title).close()


def _label(message: Any, path: str) -> str:
    """Give an entry of a ``JointState`` its joint's name."""
    names, index = getattr(message, "name", None), path.rpartition("[")[2].removesuffix("]")
    return (
        f"{path} {names[int(index)]}" if isinstance(names, list) and index.isdigit() and names[int(index) :] else path
    )
