"""Helpers for viser's controls, and the windows of camera images, for the live page and the replay alike."""

from collections.abc import Callable, Mapping, Sequence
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
        self._windows: dict[str, tuple[PanelHandle, GuiImageHandle]] = {}

    def show(self, images: Mapping[str, Any]) -> None:
        """Show each topic's `Image`, if it has one yet, and close the windows of all other topics."""
        for topic in self._windows.keys() - images.keys():
            self._windows.pop(topic)[0].remove()
        for topic, image in images.items():
            if image and image.width and image.height:
                pixels = message_display.picture(image)
                if topic in self._windows:
                    self._windows[topic][1].image = pixels
                else:
                    self._open(topic, pixels)

    def _open(self, topic: str, pixels: message_display.Colors) -> None:
        window = self._gui.add_panel()
        with window.add_tab(markup.ending(topic)):
            image = self._gui.add_image(pixels, format="jpeg", jpeg_quality=80)
        window.float(x=12, y=12 + 250 * (len(self._windows) % 3), width=250)
        self._windows[topic] = (window, image)
