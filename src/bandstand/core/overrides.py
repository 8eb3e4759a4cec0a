"""Changes of parameters that last for one trial: a snapshot keeps them, and a reset undoes them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from bandstand.core.live_world import LiveWorld
from bandstand.core.plugin_manager import PluginManager
from bandstand.physics.editing import with_parts
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError
from bandstand.support.interruption import uninterrupted


class Key(NamedTuple):
    """What can be overridden: a field of a description, an axis's actuator, or a plugin's setting or error."""

    kind: Literal["link", "joint", "model", "world", "actuator", "setting", "error"]
    owner: str
    """A scoped name. The world's is empty."""
    field: Any
    """A name or, of an actuator, the number of its axis."""


class Overrides:
    """Sets parameters of a running world, and remembers what each was before."""

    def __init__(self, world: LiveWorld, plugins: PluginManager) -> None:
        self._world, self._plugins = world, plugins
        self._originals: dict[Key, Any] = {}
        self.index: Any = None
        """What the layer that names parameters keeps about this simulation."""
        self._way_back: tuple[Layout, Layout] | None = None
        """The layouts with and without the overrides, while nothing else has changed either."""

    def get(self, key: Key) -> Any:
        """Return the value that is in force."""
        kind, owner, field = key
        layout = self._world.layout
        if kind == "link":
            return getattr(layout.links[layout.link_index[owner]].link, field)
        if kind == "joint":
            return getattr(layout.joints[layout.joint_index[owner]].joint, field)
        if kind == "model":
            return getattr(layout.models[owner].model, field)
        if kind == "world":
            return getattr(layout.world, field)
        if kind == "actuator":
            return self._world.engine.actuator(layout.joint_index[owner], field)
        plugin: Any = self._plugins.plugins[owner]
        return getattr(plugin.settings, field) if kind == "setting" else plugin.errors[field]

    def original(self, key: Key) -> Any:
        """Return what a reset would leave."""
        return self._originals[key] if key in self._originals else self.get(key)

    @uninterrupted
    def apply(self, changes: Mapping[Key, Any]) -> None:
        """Make all of some changes or, if one is refused, none."""
        before, layout = {key: self.get(key) for key in changes}, self._world.layout
        try:
            self._write(changes)
        except InputError:
            self._write(before, layout)
            raise
        if not self._originals:
            self._way_back = (self._world.layout, layout)
        elif self._way_back and self._way_back[0] is layout:
            self._way_back = (self._world.layout, self._way_back[1])
        self._originals = before | self._originals

    def made_in(self, layout: Layout) -> tuple[Layout, list[Key]]:
        """Return a layout of the same parts with the changes that it can hold, and the keys of the others."""
        held = {key: self.get(key) for key in self._originals if key.kind in _DESCRIBED}
        return _changed(layout, _by_kind(held)), [key for key in self._originals if key not in held]

    @contextmanager
    def for_good(self) -> Iterator[None]:
        """Have the changes that are made meanwhile outlast a reset."""
        earlier, self._originals = self._originals, {}
        try:
            yield
        finally:
            self._originals = {key: kept for key, kept in earlier.items() if key not in self._originals}
            self._way_back = None

    def reset(self) -> None:
        """Go back to the originals."""
        if self._originals:
            self._world.engine.reset()  # to its plainest model, which it has already compiled for both layouts
            known = self._way_back[1] if self._way_back and self._way_back[0] is self._world.layout else None
            self._write(self._originals, known)
            self._originals, self._way_back = {}, None

    def forget(self, model: str) -> None:
        """Drop the originals of a model that has been removed."""
        self._originals = {key: kept for key, kept in self._originals.items() if key.owner.split("::")[0] != model}

    def save(self) -> object:
        """Return the originals, and the settings. A snapshot has the rest in its world, engine and plugins."""
        return self._originals, {key: self.get(key) for key in self._originals if key.kind == "setting"}

    def load(self, saved: Any) -> None:
        originals, settings = saved
        if originals or self._originals:
            running = self._plugins.plugins
            wanted = {key: value for key, value in self._originals.items() if key.kind == "setting"} | settings
            self._write({key: value for key, value in wanted.items() if key.owner in running})
            self._originals = {
                key: value
                for key, value in originals.items()
                if key.kind not in ("setting", "error") or key.owner in running
            }
            self._way_back = None

    def _write(self, values: Mapping[Key, Any], layout: Layout | None = None) -> None:
        """`layout`, if it is known, is the one that the values lead to."""
        world, plugins = self._world, self._plugins.plugins
        parts = _by_kind(values)
        if any(parts[kind] for kind in _DESCRIBED):
            world.retune(layout or _changed(world.layout, parts))
        for name, actuators in parts["actuator"].items():
            for axis, actuator in actuators.items():
                world.engine.set_actuator(world.layout.joint_index[name], actuator, axis)
        for name, settings in parts["setting"].items():
            if (changed := replace(plugins[name].settings, **settings)) != plugins[name].settings:
                self._plugins.reconfigure(name, changed)
        for name, errors in parts["error"].items():
            instrument: Any = plugins[name]
            instrument.set_errors(errors)


_DESCRIBED = ("link", "joint", "model", "world")
_KINDS = (*_DESCRIBED, "actuator", "setting", "error")


def _by_kind(values: Mapping[Key, Any]) -> dict[str, dict[str, dict[Any, Any]]]:
    parts: dict[str, dict[str, dict[Any, Any]]] = {kind: {} for kind in _KINDS}
    for (kind, owner, field), value in values.items():
        parts[kind].setdefault(owner, {})[field] = value
    return parts


def _changed(layout: Layout, parts: Mapping[str, Mapping[str, Any]]) -> Layout:
    links, joints = parts["link"], parts["joint"]
    return with_parts(
        layout,
        {name: replace(layout.links[layout.link_index[name]].link, **new) for name, new in links.items()},
        {name: replace(layout.joints[layout.joint_index[name]].joint, **new) for name, new in joints.items()},
        parts["model"],
        **parts["world"].get("", {}),
    )
