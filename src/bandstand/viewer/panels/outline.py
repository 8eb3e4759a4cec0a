"""The viewer's tree of models with their links, joints and sensors, and its list of findings."""

from html import escape

from bandstand.scene.layout import Layout
from bandstand.support.finding_lines import folded, ranked
from bandstand.viewer import markup
from bandstand.viewer.controls import put
from bandstand.viewer.page import Page, Panel

_TYPE_CLICKED_NAME = """
const name = event.target.dataset.name;
if (name !== undefined) {
  event.preventDefault();
  let holder = this;
  while (!holder.querySelector('input, textarea')) holder = holder.parentElement;
  const input = holder.querySelector('input, textarea');
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(input), 'value').set.call(input, name);
  input.dispatchEvent(new Event('input', {bubbles: true}));
}"""
"""HTML in viser has no way of its own to the server, so a click on the tree types the name into the field above."""


class OutlinePanel(Panel):
    """The tree of the world, with a field that narrows it or selects a part by name."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._find = self.gui.add_text("Find", "", hint="Part of a name narrows the tree. A whole one selects it.")
        self._tree = self.gui.add_html("")
        self._filter = self._selected = ""
        page.on_change(self._find, self._look_for)

    def rebuild(self) -> None:
        self._tree.content = tree(self.page.layout, self._filter)

    def refresh(self) -> None:
        if self._selected != self.page.selected:
            self._selected = self.page.selected
            put(self._find, self._selected)
            if self._filter:
                self._filter = ""
                self.rebuild()

    def _look_for(self, text: str) -> None:
        layout = self.page.layout
        if any(text in names for names in (layout.models, layout.link_index, layout.joint_index, layout.sensors)):
            self.page.selected = self._selected = text
        else:
            self._filter = text
            self.rebuild()


class FindingsPanel(Panel):
    """Lists the simulation's findings, and what the viewer itself cannot draw."""

    period = 1.0

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._list = self.gui.add_html("")

    def refresh(self) -> None:
        self._list.content = markup.findings(
            folded(ranked(dict.fromkeys((*self.sim.findings, *self.page.browser_scene.findings))))
        )


def tree(layout: Layout, wanted: str = "") -> str:
    """Return the world as nested HTML, with only the names that hold some text."""
    children: dict[str, list[tuple[str, str]]] = {}
    for link in layout.links:
        children.setdefault(f"model {link.model}", []).append(("link", link.name))
    for joint in layout.joints:
        children.setdefault(f"model {joint.model}", []).append(("joint", joint.name))
    for sensor in layout.sensors.values():
        carrier = "link" if sensor.joint is None else "joint"
        children.setdefault(f"{carrier} {sensor.carrier}", []).append(("sensor", sensor.name))
    inner = {f"{name}::{each.name}": name for name, placed in layout.models.items() for each in placed.model.models}
    for name in layout.models:
        children.setdefault(f"model {inner.get(name, '')}", []).append(("model", name))

    def branch(kind: str, name: str, parent: str) -> str:
        below = "".join(branch(*child, name) for child in children.get(f"{kind} {name}", ()))
        if not below and wanted.casefold() not in name.casefold():
            return ""
        remark = layout.sensors[name].sensor.type if kind == "sensor" else "" if kind == "model" else kind
        label = f'<span data-name="{escape(name)}">{escape(name.removeprefix(f"{parent}::"))}</span>'
        label += f" <small>{escape(remark)}</small>"
        opened = " open" if wanted or kind != "model" else ""
        return f"<details{opened}><summary>{label}</summary>{below}</details>" if below else f"<div>{label}</div>"

    branches = "".join(branch(*child, "") for child in children.get("model ", ())) or "<small>No such name.</small>"
    return f'<div class="bs bs-tree" onclick="{escape(_TYPE_CLICKED_NAME)}">{branches}</div>'
