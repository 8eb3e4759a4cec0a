"""The plugins that run in a simulation: making them, and keeping their state."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from bandstand.core.live_world import LiveWorld
from bandstand.core.plugin import Blueprint, Plugin, SpawnOptions
from bandstand.core.plugin_errors import guarded
from bandstand.core.scheduler import Scheduler
from bandstand.core.spelling import Dialect
from bandstand.core.topic_names import TopicResolver
from bandstand.formats.settings import settings_from
from bandstand.physics.engine import StaticJointError
from bandstand.scene.layout import Layout, scoped
from bandstand.support.errors import NOWHERE, Findings, InputError
from bandstand.support.interruption import call_each, calls_back


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    """A model at the top of the world, with how it was asked to run. An empty name is the world itself."""

    name: str
    options: SpawnOptions = field(default_factory=SpawnOptions)
    added: str = ""
    """If given, this stands only for the plugin of that name, which was added to the model from Python."""


class Added(dict[Member, Blueprint]):
    """The plugins that were added from Python. They belong to one simulation, so a pickled snapshot leaves them out."""

    def __reduce__(self) -> Any:
        return (Added, ())


class PluginManager:
    """Makes, starts and stops the sensors and plugins of one simulation, and keeps their state.

    `blueprints_of` says which of them a member has, and `attach` gives a new one its simulation.
    """

    def __init__(
        self,
        world: LiveWorld,
        scheduler: Scheduler,
        blueprints_of: Callable[[Layout, Member, Findings], list[Blueprint]],
        attach: Callable[[Plugin, Blueprint, Findings], None],
    ) -> None:
        self._world, self._scheduler, self._blueprints_of, self._attach = world, scheduler, blueprints_of, attach
        self.plugins: dict[str, Plugin] = {}
        self.members: dict[Member, list[Plugin]] = {}
        self.added = Added()
        self.before_step: tuple[Callable[[], None], ...] = ()
        self._hooks: dict[str, Callable[[], None]] = {}
        self._first_states: dict[str, Any] = {}
        self._blueprints: dict[str, tuple[Blueprint, int]] = {}
        """With each, its place in the order of tasks."""
        world.on_change = self._tell_of_change

    def admit(self, member: Member, findings: Findings, *, only: str | None = None) -> None:
        """Set up and start a member's plugins, or only those of one sensor. If one fails, none stays."""
        layout = self._world.layout
        blueprints = [self.added[member]] if member.added else self._blueprints_of(layout, member, findings)
        plugins, known = self.members.get(member, []), member in self.members
        self.members[member], first = plugins, len(plugins)
        try:
            for blueprint in blueprints:
                if only in (None, blueprint.host):
                    self._blueprints[blueprint.name] = (blueprint, self._scheduler.reserve())
                    plugin = blueprint.make()
                    self._attach(plugin, blueprint, findings)
                    plugins.append(plugin)
                    self._set_up(plugin)
            for plugin in plugins[first:]:
                try:
                    _located(plugin, plugin.start)
                except StaticJointError:
                    if member.added:
                        raise
                    message = f"{plugin.name} does not run, as its joints cannot move. Remove <static> to drive them."
                    findings.ignored(plugin.source, message)
                    plugins.remove(plugin)
                    self._stop(plugin)
                plugin.findings = self._world.findings
        except BaseException:
            self.dismiss(member, keep=first if known else None)
            raise
        if any(plugin.host for plugin in plugins[first:]):
            self._tell_of_change()

    def reconfigure(self, name: str, settings: Any) -> None:
        """Set a plugin up again with other settings, and start it. It keeps its `tuning`, and its turn."""
        old, (blueprint, place) = self.plugins[name], self._blueprints[name]
        plugins = next(plugins for plugins in self.members.values() if old in plugins)
        old._detach()
        with self._scheduler.inserting(place):
            tuning, plugin = old.tuning, blueprint.make()
            plugins[plugins.index(old)] = self.plugins[name] = plugin
            self._attach(plugin, replace(blueprint, settings=settings), Findings())
            self._set_up(plugin)
        plugin.tuning, plugin.findings = tuning, self._world.findings
        _located(plugin, plugin.start)
        if plugin.host:
            self._tell_of_change()

    def _set_up(self, plugin: Plugin) -> None:
        self.plugins[plugin.name] = plugin
        _located(plugin, plugin.setup)
        self._first_states[plugin.name] = _state_of(plugin)
        if type(plugin).after_step is not Plugin.after_step:
            plugin.every(None, plugin.after_step)
        if type(plugin).before_step is not Plugin.before_step:
            self._hooks[plugin.name] = guarded(plugin, plugin.before_step)
            self.before_step = tuple(self._hooks.values())

    def add(self, plugin: Plugin, model: str, name: str | None) -> None:
        """Start a plugin that was made in Python, on the model with this scoped name, or with "" on the world."""
        full_name = scoped(model, name or type(plugin).__name__)
        if hasattr(plugin, "sim"):
            raise InputError(f"this {type(plugin).__name__} has already been added. Make another.")
        if full_name in self.plugins:
            raise InputError(f"there is already a plugin named {full_name!r}. Give this one another with name=.")
        settings: Any = settings_from(plugin.Settings, plugin._given, owner=f"plugin {full_name!r}")
        top = model.partition("::")[0]
        options = next(each.options for each in self.members if each.name == top and not each.added)
        words = {"world": self._world.layout.world.name, "model": model.rpartition("::")[2]}
        topics = TopicResolver(model_namespace=options.namespace if model else "", words=words)
        member = Member(name=top, added=full_name)
        self.added[member] = Blueprint(
            name=full_name, make=lambda: plugin, settings=settings, model=model, topics=topics, options=options
        )
        self.admit(member, self._world.findings)

    def dismiss(self, member: Member, *, keep: int | None = None) -> None:
        """Stop a member's plugins, or all but the first few."""
        plugins = self.members.get(member, [])
        if keep is None:
            self.members.pop(member, None)
            self.added.pop(member, None)
        while len(plugins) > (keep or 0):
            self._stop(plugins.pop())

    def _stop(self, plugin: Plugin) -> None:
        del self.plugins[plugin.name]
        self._first_states.pop(plugin.name, None)
        self._hooks.pop(plugin.name, None)
        self._blueprints.pop(plugin.name, None)
        self.before_step = tuple(self._hooks.values())
        plugin._detach()

    def dismiss_all(self, model: str | None = None) -> None:
        """Stop the plugins of one model at the top of the world, or with None all plugins."""
        for member in reversed([each for each in self.members if model in (None, each.name)]):
            self.dismiss(member)

    def dialect_of(self, name: str) -> Dialect:
        """Return the dialect of the plugin of this name, or bandstand's own if there is none."""
        return self._blueprints[name][0].dialect if name in self._blueprints else "bandstand"

    def members_after(self, members: Sequence[Member], added: Added) -> tuple[list[Member], Added]:
        """Return who runs once these members are restored. Plugins added since stay, if their models do."""
        own = Added(
            {member: each for member, each in added.items() if each.make().sim._world is self._world} | self.added
        )
        names = {member.name for member in members}
        kept = [member for member in members if not member.added or member in own]
        kept += [member for member in self.added if member not in kept and member.name in names]
        return kept, Added({member: own[member] for member in kept if member.added})

    def save(self) -> dict[str, Any]:
        return {name: (_state_of(plugin), plugin.tuning) for name, plugin in self.plugins.items()}

    def load(self, saved: dict[str, Any]) -> None:
        for name, plugin in self.plugins.items():
            state, plugin.tuning = saved.get(name) or (self._first_states[name], plugin.tuning)
            plugin.state = deepcopy(state)
        call_each([guarded(plugin, plugin.restored) for plugin in self.plugins.values()])

    def _tell_of_change(self) -> None:
        told = [plugin for plugin in self.plugins.values() if type(plugin).world_changed is not Plugin.world_changed]
        call_each([guarded(plugin, plugin.world_changed) for plugin in told])

    def reset(self) -> None:
        for name, plugin in self.plugins.items():
            plugin.state = deepcopy(self._first_states[name])
        call_each([guarded(plugin, plugin.start) for plugin in self.plugins.values()])


def _state_of(plugin: Plugin) -> Any:
    """Return a copy of a plugin's state. Handles in it stay the same handles."""
    try:
        return deepcopy(plugin.state)
    except TypeError as error:
        raise InputError(f"the state of plugin {plugin.name!r} must be plain data: {error}.", plugin.source) from None


@calls_back
def _located(plugin: Plugin, hook: Callable[[], None]) -> None:
    """Run a hook, and give a complaint about a name or value the place in the file that asked for it."""
    try:
        guarded(plugin, hook, may_refuse=True)()
    except InputError as error:
        if error.source != NOWHERE:
            raise
        kind = StaticJointError if isinstance(error, StaticJointError) else InputError
        raise kind(f"{plugin.name}: {error.message}", plugin.source) from None
