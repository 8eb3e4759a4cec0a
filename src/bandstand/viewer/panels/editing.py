"""The viewer's panels for inserting shapes and models and saving the world, and its Undo and Redo."""

from functools import partial
from typing import Any

from viser import Icon

from bandstand import build
from bandstand.geometry.pose import Pose
from bandstand.support.errors import Findings
from bandstand.viewer import edits, markup
from bandstand.viewer.controls import NOTHING, offer, put
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.saving import saved

_SHAPES = {
    "box": lambda size, **more: build.box(size, size, size, color=(0.85, 0.55, 0.25), **more),
    "sphere": lambda size, **more: build.sphere(size / 2, color=(0.25, 0.55, 0.85), **more),
    "cylinder": lambda size, **more: build.cylinder(size / 2, size, color=(0.35, 0.7, 0.4), **more),
    "capsule": lambda size, **more: build.capsule(size / 4, size / 2, color=(0.7, 0.4, 0.75), **more),
}
"""Each is as high as its size."""


class EditingPanel(Panel):
    """Spawns a shape or a model where someone last clicked, and offers the world as a download."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        gui, self._clicked = self.gui, page.clicked
        gui.add_html(markup.note("Click in the scene to choose the place."))
        self._place = gui.add_vector3("At, m", (0.0, 0.0, 0.0), step=0.01)
        self._fixed = gui.add_checkbox("Fixed", False, hint="Join it to the world")
        with gui.add_folder("A shape"):
            self._shape = gui.add_dropdown("Shape", list(_SHAPES))
            self._size = gui.add_number("Size, m", 0.3, min=0.01, max=100.0, step=0.01)
            self._mass = gui.add_number("Mass, kg", 1.0, min=0.001, max=1e5, step=0.001)
            page.on_click(gui.add_button("Insert shape", icon=Icon.CUBE), self._insert_shape)
        with gui.add_folder("A model from the search path"):
            self._models = self.sim.runtime.finder.models_on_search_path()
            self._model = gui.add_dropdown("Name", [NOTHING])
            offer(self._model, sorted(self._models, key=str.casefold))
            page.on_click(gui.add_button("Insert model", icon=Icon.PLUS, disabled=not self._models), self._insert_model)
            gui.add_html(markup.note("None was found. Add a folder with --search."), visible=not self._models)
        save = gui.add_button("Save the world as SDF", icon=Icon.DOWNLOAD, color="gray")
        save.on_click(lambda event: page.later(lambda: self._save(event.client)))

    def refresh(self) -> None:
        if self._clicked is not self.page.clicked:
            self._clicked = self.page.clicked
            put(self._place, self._clicked.round(3))

    def _insert_shape(self) -> None:
        kind, size = self._shape.value, self._size.value
        self._spawn(build.model(kind, _SHAPES[kind](size, mass=self._mass.value), static=self._fixed.value), size / 2)

    def _insert_model(self) -> None:
        self._spawn(self._models[self._model.value], 0.0, fixed=self._fixed.value)

    def _spawn(self, source: Any, lift: float, *, fixed: bool = False) -> None:
        x, y, z = self._place.value
        self.page.selected = self.sim.spawn(source, pose=Pose((x, y, z + lift)), fixed=fixed).name
        self.page.history.record(f"insert {self.page.selected}", partial(edits.delete, self.sim, self.page.selected))

    def _save(self, client: Any) -> None:
        findings = Findings()
        client.send_file_download(*saved(self.sim, findings), save_immediately=True)
        if len(findings):
            self.page.tell("Saved, but not exactly", " ".join(each.message for each in list(findings)[:5]), "yellow")


class HistoryPanel(Panel):
    """Undo and Redo, which appear with the first edit."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        history = page.history
        self._buttons = self.gui.add_button_group("Edits", ("Undo", "Redo"), visible=False)
        page.on_change(self._buttons, lambda choice: history.undo() if choice == "Undo" else history.redo())
        page.on_key("Undo", "Z", history.undo, "cmd/ctrl")
        page.on_key("Redo", "Z", history.redo, "cmd/ctrl+shift")

    def refresh(self) -> None:
        stacks = {"Undo (Ctrl+Z)": self.page.history.done, "Redo (Ctrl+Shift+Z)": self.page.history.undone}
        self._buttons.hint = " ".join(f"{verb}: {stack[-1].label}." for verb, stack in stacks.items() if stack)
        self._buttons.visible = any(stacks.values())
