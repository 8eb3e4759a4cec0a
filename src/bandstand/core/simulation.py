"""`Simulation`: a running world, as users' programs step it, read it and change it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from bandstand.core import open_worlds
from bandstand.core.actions import Actions
from bandstand.core.bus import Bus
from bandstand.core.bus_access import BusAccess
from bandstand.core.client import UserClient
from bandstand.core.handles import appearance
from bandstand.core.handles.controls import MjcfParts
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.handles.sensor import Sensor
from bandstand.core.live_world import LiveWorld
from bandstand.core.overrides import Overrides
from bandstand.core.plugin import Blueprint, Plugin
from bandstand.core.plugin_manager import Added, Member, PluginManager
from bandstand.core.run_control import RunControl
from bandstand.core.runtime import ModelFinder, Runtime
from bandstand.core.scheduler import Scheduler
from bandstand.core.services import Services
from bandstand.core.snapshot import Snapshot, Stateful
from bandstand.core.spawning import prepared, spawn_options, with_sensor, without
from bandstand.core.stepping import Stepper
from bandstand.core.world_access import WorldAccess
from bandstand.geometry.pose import PoseLike
from bandstand.physics.engine import Engine
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import ModelDescription, SensorDescription
from bandstand.scene.world import World
from bandstand.support.arguments import bounded, whole_number
from bandstand.support.errors import Finding, Findings, InputError
from bandstand.support.interruption import abandonable, call_each, raise_errors, this_thread, uninterrupted

P = TypeVar("P", bound=Plugin)


class Registry(ModelFinder, Protocol):
    """What the core leaves to the layers above it: reading files, and knowing sensors and plugins by name."""

    def read_model(
        self,
        source: Any,
        findings: Findings,
        *,
        args: Any,
        search: Any,
        any_path: bool | None,
        world: World | None = None,
        pose: PoseLike | None = None,
    ) -> ModelDescription:
        """Read what `Simulation.spawn` was given, for a world and a pose in it."""

    def blueprints(self, layout: Layout, member: Member, findings: Findings) -> list[Blueprint]:
        """Return the sensors and plugins that a member's description asks for."""

    def settle(self, sim: "Simulation", model: ModelDescription, findings: Findings) -> None:
        """Do for a model that has just been spawned what its description asks of a running simulation."""


class Simulation(WorldAccess, BusAccess, MjcfParts):
    """A world with its clock, bus, sensors and plugins. `bandstand.load` makes one.

    It belongs to one thread. Parts go by scoped names, such as ``bot::base_link``, and a wrong name is an `InputError`
    that lists the nearest right ones. As a context manager, it closes itself.
    """

    def __init__(
        self,
        world: World,
        members: Sequence[Member],
        *,
        engine: type[Engine],
        registry: Registry,
        findings: Findings,
        seed: int,
        strict: bool,
    ) -> None:
        self._registry = registry
        open_worlds.free_dropped()
        live = self._world = LiveWorld(Layout(world), engine, findings, whole_number(seed, "the seed"))
        open_worlds.enter(live)
        scheduler = Scheduler(lambda: live.engine.steps)
        bus = self._bus = Bus(scheduler, lambda: live.engine.steps, live.step_ns)
        client = self._client = UserClient(bus, live.step_ns)
        plugins = self._plugins = PluginManager(live, scheduler, registry.blueprints, self._attach)
        overrides, control = Overrides(live, plugins), RunControl(live)
        stepper = self._stepper = Stepper(live, scheduler, plugins, client, control)
        self._services, self._actions = Services(), Actions(stepper.advance, self.step_size)
        self._stateful: tuple[Stateful, ...] = (overrides, live, stepper, bus, client, self._actions, plugins)
        """All that a snapshot carries and a reset starts afresh, in the order in which they are restored."""
        self.runtime = Runtime(
            world=live,
            bus=bus,
            client=client,
            actions=self._actions,
            services=self._services,
            plugins=plugins,
            stepper=stepper,
            control=control,
            overrides=overrides,
            finder=registry,
            strict=strict,
        )
        try:
            for member in members:
                plugins.admit(member, findings)
            self.runtime.refuse_if_strict(findings)
        except BaseException:
            self.close()
            raise

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._world.time_ns / 1e9

    @property
    def steps(self) -> int:
        """How many steps have been taken."""
        return self._world.engine.steps

    @property
    def step_size(self) -> float:
        """The length of a step, in seconds."""
        return self._world.step_ns / 1e9

    @property
    def seed(self) -> int:
        """The whole number from which all its random numbers follow."""
        return self._world.seed

    @property
    def findings(self) -> list[Finding]:
        """Whatever the files ask for and do not get."""
        return list(self._world.findings)

    @property
    def plugins(self) -> dict[str, Plugin]:
        """The sensors and plugins that run, by scoped name."""
        return dict(self._plugins.plugins)

    def run(self, seconds: float, *, rate: float | None = None) -> None:
        """Run for a simulated time: as fast as possible, or at `rate` times real time.

        It stops on the nearest step. What that leaves over counts towards the next call, so short runs add up exactly.

        Args:
            seconds: How much simulated time to run for.
            rate: Simulated seconds for each second on the wall, or None for as fast as possible.

        Raises:
            SimulationError: The physics diverged, or a plugin failed.
            KeyboardInterrupt: Ctrl-C, once all that is due on the present step is done. The run can go on from there.
        """
        self._stepper.run(bounded(seconds, "the time to run", at_least=0), rate)
        self.runtime.refuse_new_findings()

    def step(self, count: int = 1) -> None:
        """Take `count` steps of the physics, each `step_size` long."""
        if type(count) is not int or count < 0:
            count = whole_number(count, "step counts steps, where run takes seconds, so its count", at_least=0)
        self._stepper.advance(count)
        self.runtime.refuse_new_findings()

    def spawn(
        self,
        source: str | Path | ModelDescription,
        *,
        name: str | None = None,
        pose: PoseLike | None = None,
        args: Mapping[str, str] | None = None,
        search: Sequence[str | Path] = (),
        namespace: str = "",
        fixed: bool = False,
        self_collide: bool = False,
        keyframe: str | None = None,
        joint_positions: Mapping[str, float] | None = None,
        controllers: str | Path | Sequence[str | Path] = (),
        activate: str | Sequence[str] | None = None,
        run_code: bool | None = None,
        any_path: bool | None = None,
    ) -> Model:
        """Add a model from a file, a ``model://`` URI, XML text or a description. If that fails, nothing changes.

        Args:
            source: The model, in any format that `bandstand.load` reads.
            name: Replaces the file's. Without it, a name that is taken gets a number.
            pose: Of the model in the world, in place of the file's, in any form that `Pose.of` takes.
            args: The values of xacro's arguments.
            search: Folders to look in, before those that were given to `load`.
            namespace: Every topic of the model goes beneath it.
            fixed: Joins its base to the world.
            self_collide: Lets its links hit each other.
            keyframe: The name of the MJCF keyframe in which it starts, and to which a reset returns it.
            joint_positions: Where its joints start, by name, in radians or metres.
            controllers: ros2_control's YAML files, where the model does not name them, or ``"auto"``.
            activate: The names of the controllers to start.
            run_code, any_path: As for `bandstand.load`, for this model alone. By default, what `load` was given.

        Returns:
            The handle of the new model.
        """
        findings, before = Findings(), self._world.layout
        model = self._registry.read_model(
            source, findings, args=args, search=search, any_path=any_path, world=before.world, pose=pose
        )
        model = prepared(
            model,
            before.world,
            name=name,
            pose=pose,
            fixed=fixed,
            self_collide=self_collide,
            keyframe=keyframe,
            joint_positions=joint_positions,
        )
        member = Member(name=model.name, options=spawn_options(namespace, controllers, activate, run_code))
        self._grow(replace(before.world, models=(*before.world.models, model)), member, findings)
        return self.model(model.name)

    def add_sensor(self, link: str | Link, sensor: SensorDescription) -> Sensor:
        """Attach a `sensor` from `bandstand.build.sensor` to a `link`, by handle or name, and return its handle."""
        name = self.link(_name(link)).name
        world = with_sensor(self._world.layout.world, name, sensor)
        self._grow(world, self._member(name.partition("::")[0]), Findings(), only=scoped(name, sensor.name))
        return self.sensor(scoped(name, sensor.name))

    @uninterrupted
    def add_plugin(self, plugin: P, *, model: str | Model | None = None, name: str | None = None) -> P:
        """Start a plugin of your own, on a model or else on the world. It runs until that is removed.

        Args:
            plugin: An instance of a subclass of `Plugin`, which has not been added before.
            model: The model that it belongs to, by handle or name.
            name: What `plugins` lists it under. The default is the name of its class.

        Returns:
            The same plugin, set up and started.
        """
        if not isinstance(plugin, Plugin):
            raise InputError(f"add_plugin takes an instance of a bandstand.Plugin, such as Mine(), not {plugin!r}.")
        self._plugins.add(plugin, self.model(_name(model)).name if model else "", name)
        return plugin

    @uninterrupted
    def remove(self, model: str | Model) -> None:
        """Take a `model`, given by handle or name, out of the world, with its sensors, plugins and topics.

        It also takes the name of a light that is on no link.
        """
        world = self._world.layout.world
        if model not in self._world.layout.models and any(light.name == model for light in world.lights):
            self.runtime.set_lights(light for light in world.lights if light.name != model)
            return
        name = self._member(self.model(_name(model)).name).name
        self._plugins.dismiss_all(name)
        self._world.change_to(Layout(without(self._world.layout.world, name)), Findings())
        appearance.forget(self._world, name)
        self.runtime.overrides.forget(name)

    @uninterrupted
    def snapshot(self) -> Snapshot:
        """Return all state. Restoring it and running on gives the same bits as never stopping."""
        self._stepper.refuse_from_callback("take a snapshot")
        self._stepper.take(0)
        return Snapshot(
            time=self.time,
            _engine_type=type(self._world.engine),
            _world=self._world.layout.world,
            _structure=self._world.structure,
            _members=tuple(self._plugins.members),
            _added=Added(self._plugins.added),
            _states=tuple(part.save() for part in self._stateful),
        )

    @uninterrupted
    def restore(self, snapshot: Snapshot) -> None:
        """Return to a `snapshot`, with the models that there were then. Your subscriptions stay."""
        self._stepper.refuse_from_callback("restore")
        live = self._world
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"restore needs what snapshot() returned, not {snapshot!r}.")
        if snapshot._world.physics.step != live.layout.world.physics.step or not (
            live.closed or snapshot._engine_type is type(live.engine)
        ):
            raise InputError("the snapshot is of a simulation with another engine or step. Load this one the same way.")
        members, added = self._plugins.members_after(snapshot._members, snapshot._added)
        if members != list(self._plugins.members) or snapshot._structure != live.structure:
            self._plugins.dismiss_all()
            live.change_to(Layout(snapshot._world), live.findings)
            live.structure, self._plugins.added = snapshot._structure, added
            call_each([partial(self._plugins.admit, member, live.findings) for member in members])
        if snapshot._world != live.layout.world:
            live.retune(Layout(snapshot._world))
        self._jump([partial(part.load, saved) for part, saved in zip(self._stateful, snapshot._states, strict=True)])

    @uninterrupted
    def reset(self, *, seed: int | None = None, keep_time: bool = False) -> None:
        """Go back to time zero, with every model where it began, spawned ones too, and no command in force.

        Args:
            seed: Replaces the seed of all random numbers. None keeps it.
            keep_time: Lets the clock run on from where it is.
        """
        self._stepper.refuse_from_callback("reset")
        if seed is not None:
            self._world.seed = whole_number(seed, "the seed")
        reset_world = partial(self._world.reset, self.steps if keep_time else 0)
        self._jump([reset_world if part is self._world else part.reset for part in self._stateful])

    def close(self) -> None:
        """Stop all plugins and free the engine. Closing twice is harmless."""
        try:
            self._close()
        finally:
            open_worlds.leave(self._world)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
        if not (exception and exception[0]):
            self.runtime.refuse_new_findings()

    def __repr__(self) -> str:
        state = "closed" if self._world.closed else f"at {self.time:g} s"
        return f"<Simulation of {self._world.layout.world.name!r}, {state}>"

    def _repr_html_(self) -> str | None:
        from bandstand.core.overview import overview

        return None if self._world.closed else overview(repr(self)[1:-1], self.models, self.topics)

    @uninterrupted
    def _close(self) -> None:
        call_each((self.runtime.control.close, self._plugins.dismiss_all, self._bus.close, self._world.close))

    def _member(self, name: str) -> Member:
        for member in self._plugins.members:
            if member.name == name and not member.added:
                return member
        raise InputError(f"{name!r} is part of another model. Only a whole model can be removed.")

    @uninterrupted
    @abandonable
    def _grow(self, world: World, member: Member, findings: Findings, *, only: str | None = None) -> None:
        """Change to a world with a new model or sensor, and start what is new. If that fails, change back."""
        live, had = self._world, self._plugins.members.get(member)
        before, kept = live.layout, None if had is None else len(had)
        errors = this_thread.postponed.errors
        earlier = len(errors)
        live.change_to(Layout(world), findings)
        try:
            self._plugins.admit(member, findings, only=only)
            if had is None:
                self._registry.settle(self, world.models[-1], findings)
            self.runtime.refuse_if_strict(findings)
            raise_errors(errors, earlier)
        except BaseException:
            self._plugins.dismiss(member, keep=kept)
            live.change_to(before, Findings())
            raise
        live.findings.extend(findings)

    def _jump(self, changes: Sequence[Callable[[], None]]) -> None:
        """Make a change to each stateful part. Watchers hear of it once the clock has jumped, before plugins act."""
        left = self.steps
        for part, change in zip(self._stateful, changes, strict=True):
            change()
            if part is self._client:
                call_each([partial(watcher, left) for watcher in self._world.jump_watchers])

    def _attach(self, plugin: Plugin, blueprint: Blueprint, findings: Findings) -> None:
        plugin._attach(self, blueprint, findings)


def _name(part: str | Frame) -> str:
    return part.name if isinstance(part, Frame) else part
