"""The base of everything that acts or measures in a simulation: sensors, drives, controllers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bandstand.core.actions import ActionServer
from bandstand.core.bus import Callback, Measure, Publisher
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.handles.sensor import Sensor
from bandstand.core.plugin_errors import guarded
from bandstand.core.randomness import generator
from bandstand.core.scheduler import Cadence, Phase
from bandstand.core.spelling import Dialect, Spelling
from bandstand.core.topic_names import TopicResolver
from bandstand.geometry.pose import Array
from bandstand.messages import Header, Message, Time
from bandstand.messages.base import Action, Service
from bandstand.physics.effects import Effect, Kernel
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.arguments import bounded
from bandstand.support.errors import NOWHERE, Findings, InputError, Source
from bandstand.support.interruption import call_each

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation

ON_REQUEST = "on_request"
"""The value of ``activate=`` with which the controller manager does only what its clients ask, as in Gazebo."""


@dataclass(frozen=True)
class NoSettings:
    """Of a plugin that takes no parameters."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SpawnOptions:
    """How a model was asked to run."""

    namespace: str = ""
    controllers: tuple[Path, ...] = ()
    """Controller settings that its own file does not name."""
    plain_controllers: bool = False
    """Whether an arm or a gripper that has no controller gets one."""
    activate: tuple[str, ...] | None = None
    """The controllers to start. None leaves the choice to the controller manager."""
    run_code: bool | None = None
    """Whether the code that its file names runs. None leaves that to the options of `load`."""

    @property
    def on_request(self) -> bool:
        """Whether no controller is loaded until a client asks for it."""
        return self.activate == (ON_REQUEST,)


@dataclass(frozen=True, slots=True, kw_only=True)
class Blueprint:
    """All that is needed to make one plugin. Making a blueprint runs none of the plugin's code."""

    name: str
    """Unique in the simulation. It keys the plugin's state and its random numbers."""
    make: Callable[[], "Plugin"]
    settings: Any
    model: str = ""
    """The scoped name of its model, or empty for a plugin of the world."""
    host: str = ""
    """The scoped name of the sensor or visual that holds it, if one does."""
    topics: TopicResolver = field(default_factory=TopicResolver)
    options: SpawnOptions = field(default_factory=SpawnOptions)
    source: Source = NOWHERE
    dialect: Dialect = "bandstand"
    """Whose topics it has: those of ROS, or those of one Gazebo's own transport."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Further attributes for the plugin, such as a sensor's outlets."""


class Plugin:
    """The base of a behaviour. Subclasses connect themselves in `setup`, and keep all that changes in `state`.

    Topic names are resolved as in ROS, beneath the namespace of the plugin's model.

    Args:
        **settings: Values for the fields of its `Settings`, for `Simulation.add_plugin`.
    """

    Settings: ClassVar[type] = NoSettings
    """A class of annotated fields, which is filled from the ``<plugin>`` element. `setting` adds units and bounds."""
    replaces: ClassVar[str | tuple[str, ...]] = ()
    """The compiled plugins, by file name, for which it stands in."""
    spellings: ClassVar[tuple[Spelling, ...]] = ()
    needs_model: ClassVar[bool] = True
    """False for a plugin that may stand in the ``<world>`` itself."""

    name: str
    sim: "Simulation"
    model: Model
    """The model that it belongs to. A plugin of the world has none."""
    host: str
    """The scoped name of the sensor or visual that holds it, if one does."""
    settings: Any
    options: SpawnOptions
    source: Source
    findings: Findings
    topic_resolver: TopicResolver
    state: Any = None
    """Snapshots keep a deep copy of this, and `reset` brings back what it was after `setup`."""

    tuning: Any = None
    """Parameters edited while running. Replace it whole, never in place. Snapshots keep it, and `reset` leaves it."""

    _given: Mapping[str, Any] = MappingProxyType({})
    _undo: list[Callable[[], object]]

    def __init__(self, **settings: Any) -> None:
        """Keep settings for `Simulation.add_plugin`. All other work belongs in `setup`."""
        self._given = settings

    def __init_subclass__(cls) -> None:
        if "__dataclass_fields__" not in vars(cls.Settings):
            cls.Settings = dataclass(frozen=True, kw_only=True)(cls.Settings)

    @classmethod
    def replaced_names(cls) -> tuple[str, ...]:
        """Return `replaces` as a tuple."""
        return (cls.replaces,) if isinstance(cls.replaces, str) else cls.replaces

    @classmethod
    def implied(cls, model: ModelDescription, options: SpawnOptions) -> bool:
        """Whether a stock plugin runs on a model, with default settings, although no ``<plugin>`` names it."""
        return False

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        """Let a stock plugin change any model before the engine sees it, as its parameters may ask."""
        return model

    def before_setup(self) -> None:
        """Runs before `setup`, for a stock base class, whose subclasses then need not call ``super().setup()``."""

    def setup(self) -> None:
        """Find joints and links, connect to topics, and set the first `state`. Runs once."""

    def start(self) -> None:
        """Give the first commands. Runs after `setup`, and again at each reset."""

    def before_step(self) -> None:
        """Runs before each step, if a subclass has it. That puts Python on every step, so prefer `every`."""

    def after_step(self) -> None:
        """Runs after each step, if a subclass has it."""

    def restored(self) -> None:
        """Runs after a snapshot has replaced `state`, for a plugin that keeps things derived from it."""

    def world_changed(self) -> None:
        """Runs after a model is added or removed, new sensors start, or gravity, a mass or a surface changes."""

    def close(self) -> None:
        """Let go of what is held outside the simulation. Runs when the model is removed or the simulation closed."""

    def add_cleanup(self, action: Callable[[], object]) -> None:
        """Have a function called when the plugin stops, before `close`. The last to be added runs first."""
        self._undo.append(action)

    @contextmanager
    def revocable(self) -> Iterator[Callable[[], None]]:
        """Give a function that closes the topics, services, actions and timers that are opened within the block.

        They close by themselves if the block raises, or else when the plugin stops.
        """
        outer, own = self._undo, list[Callable[[], object]]()

        def revoke() -> None:
            while own:
                own.pop()()
            if revoke in outer:
                outer.remove(revoke)

        self._undo = own
        try:
            yield revoke
        except BaseException:
            revoke()
            raise
        else:
            outer.append(revoke)
        finally:
            self._undo = outer

    def every(self, rate: float | None, action: Callable[[], object]) -> None:
        """Call a function at a rate, before sensors measure.

        Args:
            rate: How many times a simulated second. None is after every step.
            action: Takes no arguments.
        """
        scheduler = self.sim.runtime.scheduler
        task = scheduler.task(guarded(self, action), self.cadence_of(rate), Phase.UPDATE)
        scheduler.start(task)
        self._undo.append(lambda: scheduler.stop(task))

    def subscribe(self, topic: str, kind: type[Message] | None, callback: Callback) -> None:
        """Call a function with each message on a topic.

        Args:
            topic: Its name.
            kind: The class of its messages. None takes whatever the topic carries.
            callback: Takes one message, which it shares with other subscribers and must not change.
        """
        bus = self.sim._bus
        channel = bus.channel(self.resolve(topic), kind, self.source)
        self._undo.append(bus.subscribe(channel, guarded(self, callback), self.name).close)

    def advertise(self, topic: str, kind: type[Message]) -> Publisher:
        """Return a publisher on `topic`, whose ``publish`` sends a message of the class `kind` at any time."""
        bus = self.sim._bus
        publisher = bus.advertise(bus.channel(self.resolve(topic), kind, self.source), self.name)
        self._undo.append(publisher.close)
        return publisher

    def provide(
        self,
        topic: str,
        kind: type[Message],
        measure: Measure,
        *,
        rate: float | None,
        sample: Callable[[], object] | None = None,
    ) -> Publisher:
        """Publish what `measure` returns at a rate, but only while someone listens. `Simulation.read` calls it too.

        Args:
            topic: Its name.
            kind: The class of its messages.
            measure: Returns a message, or None for none. It must change nothing.
            rate: How many times a simulated second. None is after every step.
            sample: Runs at the rate in place of `measure`, and publishes for itself, to drop or delay messages.

        Returns:
            The publisher, for `sample` to use.
        """
        bus = self.sim._bus
        channel = bus.channel(self.resolve(topic), kind, self.source)
        publisher = bus.provide(
            channel, self.name, guarded(self, measure), self.cadence_of(rate), sample and guarded(self, sample)
        )
        self._undo.append(publisher.close)
        return publisher

    def serve(self, service: str, kind: type[Service], handler: Callable[[Any], Message]) -> None:
        """Offer a service.

        Args:
            service: Its name.
            kind: Its class, such as ``messages.Trigger``.
            handler: Takes a request, and returns the response.
        """
        answer = guarded(self, handler, may_refuse=True)
        self._undo.append(self.sim._services.offer(self.resolve(service), kind, answer, self.name, self.source))

    def serve_action(
        self, action: str, kind: type[Action], accept: Callable[[int, Any], object], cancel: Callable[[int], object]
    ) -> ActionServer:
        """Offer an action. Each of its goals is known by a number, which can be kept in `state`.

        Args:
            action: Its name.
            kind: Its class, such as ``messages.FollowJointTrajectory``.
            accept: Takes the number and the goal, and rejects it by raising an `InputError`.
            cancel: Takes the number of a goal that its sender has given up.

        Returns:
            The server, with ``feedback(number, message)`` and ``finish(number, status, result)``.
        """
        server = self.sim._actions.offer(
            self.resolve(action),
            kind,
            guarded(self, accept, may_refuse=True),
            guarded(self, cancel),
            self.source,
        )
        self._undo.append(server.close)
        return server

    def claim(self, joint: Joint, holder: Callable[[], str | None]) -> None:
        """Refuse others' commands to a joint. Pass ``master=self`` with your own.

        Args:
            joint: The joint to claim.
            holder: Returns the name to give in the refusal, or None while the joint is free.
        """
        claims = self.sim._world.claims
        if joint.name in claims and claims[joint.name][0] is not self:
            raise InputError(f"joint {joint.name!r} already belongs to {claims[joint.name][0].name}.")
        claims[joint.name] = (self, holder)
        self._undo.append(lambda: claims.pop(joint.name, None))

    def measure_for(self, sensor: Sensor) -> None:
        """Be the plugin behind a sensor's handle, to which its errors and faults are passed on."""
        instruments = self.sim._world.instruments
        instruments[sensor.name] = self
        self._undo.append(lambda: instruments.pop(sensor.name, None))

    def set_effect(
        self,
        name: str,
        kernel: Kernel | None,
        *,
        links: Sequence[Link] = (),
        joints: Sequence[Joint | tuple[Joint, int]] = (),
        values: Sequence[float] | Array = (),
        **options: Any,
    ) -> None:
        """Have the engine run a compiled kernel on every step, or with None stop. A reset stops it: set it in `start`.

        `bandstand.physics.effects` says how it is called, and lists the options. A joint stands for its first axis,
        unless it comes in a pair with the number of another.
        """
        pairs = (each if isinstance(each, tuple) else (each, 0) for each in joints)
        indices, axes = tuple(link._place for link in links), tuple((joint._place, axis) for joint, axis in pairs)
        effect = kernel and Effect(kernel=kernel, links=indices, axes=axes, values=np.array(values, float), **options)
        self.sim._world.engine.set_effect(f"{self.name} {name}", effect)
        self.sim._world.edits += 1
        if name not in self._effects:
            self._effects.add(name)
            self._undo.append(lambda: self.sim._world.engine.set_effect(f"{self.name} {name}", None))

    def effect_values(self, name: str) -> Array:
        """Return an effect's values, to read or write at once. Snapshots keep them. Do not keep the array."""
        return self.sim._world.engine.effect_values(f"{self.name} {name}")

    @property
    def world(self) -> World:
        """The description of the world, with the models that are now in it."""
        return self.sim._world.layout.world

    def resolve(self, topic: str) -> str:
        """Return the full name that a `topic` of this plugin has on the bus."""
        return self.topic_resolver.resolve(topic)

    def expand(self, name: str) -> str:
        """Fill in ``{world}``, ``{model}`` and ``{link}`` in a name. Topics get this by themselves."""
        return self.topic_resolver.fill(name)

    def header(self, frame_id: str = "") -> Header:
        """Return a header with the present simulated time and this `frame_id`."""
        return Header(Time(*divmod(self.sim._world.time_ns, 1_000_000_000)), frame_id)

    def random(self, stream: str = "", index: int = 0) -> np.random.Generator:
        """Return random numbers that follow from the seed, this plugin's name, `stream` and `index` alone.

        Args:
            stream: Keeps one use of random numbers apart from another.
            index: The number of the sample. The same one always gives the same numbers.
        """
        return generator(self.sim.seed, f"{self.name}\0{stream}", index)

    def cadence_of(self, rate: float | None) -> Cadence:
        """Return the steps on which something at a rate happens. ``index(sim.steps)`` numbers its samples."""
        step_ns = self.sim._world.step_ns
        hertz = 0.0 if rate is None else bounded(rate, "a rate, in hertz,", at_least=0)
        if hertz * step_ns > 1.000001e9:
            most = 1e9 / step_ns
            message = f"{self.name} asks for {hertz:g} Hz and gets {most:g}, once a step. A shorter step allows more."
            self.findings.approximated(self.source, message)
        return Cadence(rate, step_ns)  # as given, since 1000/3 rounded to a float comes a step late

    def _attach(self, sim: "Simulation", blueprint: Blueprint, findings: Findings) -> None:
        self.name, self.sim, self.findings = blueprint.name, sim, findings
        self.settings, self.source = blueprint.settings, blueprint.source
        self.host, self.options, self.topic_resolver = blueprint.host, blueprint.options, blueprint.topics
        self._undo = []
        self._effects: set[str] = set()
        if blueprint.model:
            self.model = sim.model(blueprint.model)
        vars(self).update(blueprint.extras)
        self.before_setup()

    def _detach(self) -> None:
        while self._undo:
            call_each([self._undo.pop()])
        call_each([guarded(self, self.close)])
