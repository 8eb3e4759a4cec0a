"""`Runtime`: the interface through which bridges, the viewer, the recorder, experiments and commands use a simulation.

It is ``sim.runtime``. It is declared for bandstand's own packages, and is not promised to users' programs.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from bandstand.core.actions import Actions, ActionServer
from bandstand.core.bus import Bus, Channel
from bandstand.core.client import UserClient
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.sensor import Sensor
from bandstand.core.live_world import F, LiveWorld, Looks
from bandstand.core.overrides import Overrides
from bandstand.core.plugin_manager import Member, PluginManager
from bandstand.core.run_control import RunControl, Stop
from bandstand.core.services import Services
from bandstand.core.spelling import Dialect
from bandstand.core.stepping import Stepper
from bandstand.formats.options import ReaderOptions
from bandstand.physics.engine import Engine
from bandstand.scene.layout import Layout, PlacedFrame
from bandstand.scene.model import LightDescription, ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError, SimulationError, that_matter
from bandstand.support.finding_lines import folded
from bandstand.support.interruption import uninterrupted


class ModelFinder(Protocol):
    """Knows where the models are that someone other than the user may spawn."""

    @property
    def options(self) -> ReaderOptions:
        """Those with which the world was read."""

    def read_model(
        self, source: Path, findings: Findings, *, args: None, search: Sequence[Path], any_path: bool | None
    ) -> ModelDescription:
        """Read a model as `Simulation.spawn` would, without adding it to the world."""

    def search_path(self) -> tuple[Path, ...]:
        """Return the folders from which a client may spawn."""

    def models_on_search_path(self) -> dict[str, Path]:
        """Return the folder of each model there, by its name."""


class Runtime:
    """The layout, the channels, and the pacing and pausing of one simulation.

    Only ``control.submit`` and ``control.interrupted`` may be used from another thread than the simulation's.

    Attributes:
        bus: The topics, with taps and watchers for those who follow all of them.
        scheduler: Runs tasks on given steps, in simulated time.
        control: The pace, the pause, the companions, and the queue of work from other threads.
        overrides: The changes of parameters that a reset undoes.
        finder: Where clients and the viewer may spawn from.
        failure: The first divergence or failure of a plugin that a client was told of, or that the run outlived.
            A reset does not clear it, so whoever ends the run can still say that it failed.
    """

    def __init__(
        self,
        *,
        world: LiveWorld,
        bus: Bus,
        client: UserClient,
        actions: Actions,
        services: Services,
        plugins: PluginManager,
        stepper: Stepper,
        control: RunControl,
        overrides: Overrides,
        finder: ModelFinder,
        strict: bool,
    ) -> None:
        self._world, self._client, self._actions, self._plugins = world, client, actions, plugins
        self._stepper, self._services, self._strict = stepper, services, strict
        self.bus, self.scheduler, self.control = bus, bus.scheduler, control
        self.overrides, self.finder = overrides, finder
        self._findings_refused = 0
        self.failure: SimulationError | None = None

    # What is in the world

    @property
    def layout(self) -> Layout:
        """The links and joints, numbered. Any change of a part or a parameter makes a new one."""
        return self._world.layout

    @property
    def structure(self) -> World:
        """The description as it was when its parts last changed. Edits of parameters leave it the same object."""
        return self._world.structure

    @property
    def engine(self) -> Engine:
        """The physics engine, which knows links and joints by their numbers in `layout`."""
        return self._world.engine

    @property
    def members(self) -> list[Member]:
        """The models at the top of the world, each with how it was asked to run."""
        return list(self._plugins.members)

    @property
    def looks(self) -> Looks:
        """The edits of lights and visuals since the last reset, by kind and scoped name."""
        return self._world.looks

    @looks.setter
    def looks(self, looks: Looks) -> None:
        self._world.looks = looks
        self._world.edits += 1

    @uninterrupted
    def set_lights(self, lights: Iterable[LightDescription]) -> None:
        """Replace the lights that are on no link. The edits of those that go are dropped."""
        before, kept = self.layout.world, tuple(lights)
        gone = {("light", light.name) for light in before.lights} - {("light", light.name) for light in kept}
        self._world.change_to(Layout(replace(before, lights=kept)), Findings())
        self.looks = {key: edit for key, edit in self.looks.items() if key not in gone}

    def follower(self, key: Hashable, make: Callable[[Layout, Findings], F]) -> F:
        """Return the one ray caster or renderer for `key`, made by `make` if need be, with its links where they are."""
        return self._world.follower(key, make)

    def index_of(self, part: Link | Joint) -> int:
        """Return the number that a link or a joint has in `layout`."""
        part._layout()
        return int(part._place)

    def placement_of(self, frame: Frame) -> PlacedFrame:
        """Return the number of the link that a frame moves with, and the frame's pose in that link."""
        return frame._frame()

    def plugin_of(self, sensor: Sensor) -> Any:
        """Return the plugin that measures for a sensor. One whose type is not simulated is an `InputError`."""
        return sensor._running()

    def dialect_of(self, plugin: str) -> Dialect:
        """Return the dialect whose topics the plugin of this name has. Anything else is bandstand's own."""
        return self._plugins.dialect_of(plugin)

    def claimant(self, joint: str) -> Any:
        """Return the plugin that has claimed the joint with this scoped name, or None."""
        claim = self._world.claims.get(joint)
        return claim and claim[0]

    def holder_of(self, joint: str) -> Callable[[], str | None] | None:
        """Return what tells which controller commands a claimed joint at any time, or None if it is not claimed."""
        claim = self._world.claims.get(joint)
        return claim[1] if claim else None

    @property
    def findings(self) -> Findings:
        """What the files ask for and do not get. What is added here appears in `Simulation.findings`."""
        return self._world.findings

    def refuse_if_strict(self, findings: Findings) -> None:
        """Raise an `InputError` that lists `findings`, if any has an impact and the simulation is strict."""
        if self._strict and (refused := that_matter(findings)):
            listed = "".join(f"\n  {finding}" for finding in folded(refused))
            raise InputError(f"strict mode refuses a file that does not get all it asks for:{listed}")

    def refuse_new_findings(self) -> None:
        """Do that for the findings that have arisen since the last call, as when a camera first looked."""
        if self._strict and (known := self._findings_refused) < len(self.findings):
            self._findings_refused = len(self.findings)
            self.refuse_if_strict(Findings(list(self.findings)[known:]))

    # The clock

    @property
    def step_ns(self) -> int:
        """The length of a step, in nanoseconds."""
        return self._world.step_ns

    @property
    def time_ns(self) -> int:
        """Simulated nanoseconds since the start."""
        return self._world.time_ns

    @property
    def moment(self) -> tuple[int, int]:
        """A value that differs whenever anything may have moved or changed, by a step or by an edit."""
        return self._world.moment

    @property
    def jump_watchers(self) -> list[Callable[[int], object]]:
        """Each is called after a reset or a restore, with the step from which the clock jumped."""
        return self._world.jump_watchers

    def advance(self, steps: int, stop: Stop = None) -> None:
        """Take steps with the pace, pause and companions that are in force, or fewer once `stop` returns true."""
        self._stepper.advance(steps, stop)

    def take_steps(self, steps: int, stop: Stop = None) -> None:
        """Take steps at once, even in a pause, or fewer once `stop` returns true."""
        try:
            self._stepper.take(steps, stop)
        except SimulationError as error:
            self.note_failure(error)
            raise

    def note_failure(self, error: SimulationError) -> None:
        """Keep an error as `failure`, unless there was an earlier one. The copy holds no frames of the stack."""
        self.failure = self.failure or copy(error)

    def stepper_for(self, steps: int) -> Callable[[int], None]:
        """Return the quickest function that may take the next `steps` steps, some at a time."""
        return self._stepper.in_parts(steps)

    def steps_alone(self) -> int:
        """Return how many steps the engine may be given directly. After the last, ``advance(0)`` runs what is due."""
        return 0 if self._client.unchecked else self._stepper.steps_alone()

    def duties(self) -> list[Sized]:
        """Return collections that are all empty only while the engine may take any number of unpaced steps alone.

        They stay the same objects, so they are far quicker to check for hundreds of simulations than `steps_alone`.
        """
        return self._stepper.duties()

    # The channels

    @property
    def channels(self) -> Mapping[str, Channel]:
        """The topics that have a publisher or a subscriber, by name."""
        return self.bus.channels

    @property
    def action_servers(self) -> Mapping[str, ActionServer]:
        """The actions that plugins serve, by name."""
        return self._actions.servers

    def service_owner(self, service: str) -> str:
        """Return the name of the plugin that offers a service."""
        return self._services.owner(service)

    def deliver(self, channel: Channel, message: Any) -> None:
        """Send a message that came from outside. One that a plugin must not act on is an `InputError`."""
        self.bus.send(channel, self._client.checked(channel.name, message))

    def stop_repeating(self, topic: str) -> None:
        """End the repetition that ``Simulation.publish(rate=…)`` began on a topic, without sending anything."""
        self._client.stop_repeating(topic)
