"""Helpers for viser's controls, and the windows of camera images, for the live page and the replay alike."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from viser import GuiApi, GuiDropdownHandle, GuiImageHandle, PanelHandle

from bandstand.viewer import markup, message_display

NOTHING = "–"
"""The one entry of a list that has none."""


def put(control: Any, value: object) -> None:
    """Set a control's value, which viser's annotations call read-only."""
    control.value = value


def offer(dropdown: GuiDropdownHandle[str], options: Sequence[str]) -> None:
    """Change a list's entries, and keep its choice if that is still among them."""
    if tuple(dropdown.options) != (entries := tuple(options) or (NOTHING,)):
        dropdown.options = entries
    dropdown.disabled = not options


def on_change(later: Callable[[Callable[[], object]], object], control: Any, action: Callable[[Any], object]) -> None:
    """Hand `later` an action on a control's value when a person changes it, and not when we do."""

    async def changed(event: Any) -> None:  # viser keeps the order of coroutines only
        if event.client_id is not None:
            value = control.value
            later(lambda: action(value))

    (control.on_click if hasattr(control, "on_click") else control.on_update)(changed)


class ImageWindows:
    """A floating window for each camera topic that is shown."""

    def __init__(self, gui: GuiApi) -> None:
        self._gui = gui
        self._windows: dict[str, tuple[PanelHandle, GuiImageHandle, int]] = {}
        """For each topic: its window, its image, and the number of its place on the page."""

    def show(self, images: Mapping[str, Any], offered: Collection[str]) -> None:
        """Show each topic's `Image`, if it has one yet, and close the windows of the others that are `offered`."""
        for topic in self._windows.keys() - images.keys():
            self._windows.pop(topic)[0].remove()
        for topic, image in images.items():
            if image and image.width and image.height:
                pixels = message_display.picture(image)
                if topic in self._windows:
                    self._windows[topic][1].image = pixels
                else:
                    self._open(topic, markup.ending(topic, offered), pixels)

    def _open(self, topic: str, title: str, pixels: message_display.Colors) -> None:
        window = self._gui.add_panel()
        with window.add_tab(title):
            image = self._gui.add_image(pixels, format="jpeg", jpeg_quality=80)
        place = min({*range(len(self._windows) + 1)} - {taken for *_, taken in self._windows.values()})
        window.float(x=12 + 262 * (place // 2), y=-12 - 270 * (place % 2), width=250)  # notices come at the top
        self._windows[topic] = (window, image, place)
