"""The viewer's panel for changing the selection's mass, friction and sensor rates."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from viser import GuiNumberHandle

from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.handles.sensor import Sensor
from bandstand.support.errors import InputError
from bandstand.viewer import edits
from bandstand.viewer.controls import put
from bandstand.viewer.history import Change
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.panels.inspector import links_of, selection


class _Property(NamedTuple):
    """A number of the selection, as it is shown, and the edit that sets it."""

    label: str
    what: str
    hint: str
    value: float
    edit: Callable[[float], Change]


class PropertiesPanel(Panel):
    """A field for each number of the selection that can be changed. Nothing changes until Apply is pressed."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._folder = self.gui.add_folder("Properties", visible=False)
        with self._folder:
            apply = self.gui.add_button("Apply", order=1e9)
        self._fields: list[tuple[_Property, GuiNumberHandle[float]]] = []
        self._shown: tuple[str, object] = ("", None)
        page.on_click(apply, self._apply)

    def rebuild(self) -> None:
        self._shown = (self._shown[0], None)

    def refresh(self) -> None:
        if self._shown[0] == self.page.selected and self._shown[1] is self.page.layout:
            return
        self._shown, properties = (self.page.selected, self.page.layout), self._properties()
        if [each.what for each in properties] != [each.what for each, _ in self._fields]:
            while self._fields:
                self._fields.pop()[1].remove()
            with self._folder:
                for each in properties:
                    self._fields.append((each, self.gui.add_number(each.label, each.value, step=1e-3, hint=each.hint)))
        for index, (now, (before, field)) in enumerate(zip(properties, self._fields, strict=True)):
            if now.value != before.value:
                put(field, now.value)
            self._fields[index] = (now, field)
        self._folder.visible = bool(properties)

    def _properties(self) -> list[_Property]:
        part, sim, found = selection(self.page), self.sim, []
        sensors = [part] if isinstance(part, Sensor) else []
        if isinstance(part, Model | Link):
            links = links_of(part)
            if not part.static:
                hint, edit = "Every link's mass and inertia scale with it", partial(edits.set_mass, sim, links)
                found.append(_Property("Its mass, kg", f"the mass of {part.name}", hint, float(part.mass), edit))
            if frictions := [each.surface.mu for link in links for each in link.description.collisions]:
                hint = "The greatest of its collisions'. A new one goes to them all."
                edit = partial(edits.set_friction, sim, links)
                found.append(
                    _Property("Friction", f"the friction of {part.name}", hint, min(max(frictions), 1e9), edit)
                )
            sensors = [sim.sensor(name) for name in self.page.layout.sensors if name.startswith(f"{part.name}::")]
        for sensor in sensors:
            with suppress(InputError):  # its type is not simulated
                rate, label = sim.runtime.plugin_of(sensor).settings.update_rate, sensor.name.rpartition("::")[2]
                hint, edit = f"Of {sensor.name}. Zero is every step.", partial(edits.set_rate, sim, sensor)
                found.append(_Property(f"{label}, Hz", f"the rate of {sensor.name}", hint, rate, edit))
        return [each._replace(value=round(float(each.value), 3)) for each in found]

    def _apply(self) -> None:
        for each, field in self._fields:
            if field.value != each.value:
                self.page.history.record(f"change {each.what}", each.edit(field.value))
