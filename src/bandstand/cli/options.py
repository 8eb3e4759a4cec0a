"""Options that several commands share, so that they are spelt and behave alike."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter, validators

from bandstand.cli import values
from bandstand.formats.file_formats import readable_formats

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation

File = Annotated[str, Parameter(help=f"An {readable_formats()} file, a model's folder, or a model:// URI.")]
Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.", show_default=False)]
Flag = Annotated[bool, Parameter(show_default=False)]
Repeated = Annotated[list[str], Parameter(show_default=False)]
Workers = Annotated[int | None, Parameter(help="How many processes. By default one for each core; with 0, this one.")]
RunCode = Annotated[
    bool, Parameter(help="Run the Python files and FMUs that a world or a model names.", show_default=False)
]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0))]

OUT = Parameter(name=("--out", "--output", "-o"))
"""How every command is told where to write."""


@Parameter(name="*", group=Group("Reading files", sort_key=2))
@dataclass(kw_only=True)
class ReadingOptions:
    """The flags that say how files are found and read."""

    search: Repeated = field(default_factory=list)
    """A folder in which to look for models and packages. May repeat."""
    arg: Repeated = field(default_factory=list)
    """A xacro argument, as NAME:=VALUE. May repeat."""
    skip_missing: Flag = False
    """Leave out includes and collision meshes that cannot be found."""
    download: Flag = False
    """Fetch Fuel models that no folder or cache has."""
    world: str | None = None
    """Which world, by name, in a file that has several."""
    physics: str | None = None
    """Which physics profile, by name."""
    any_path: Flag = False
    """Let files that you trust read and write wherever they like, and not only in their package and the search path."""

    def keywords(self) -> dict[str, Any]:
        """Return them as `bandstand.load` takes them."""
        return {
            "search": self.search,
            "args": values.assignments(self.arg, "--arg"),
            "skip_missing": self.skip_missing,
            "download": self.download,
            "world": self.world,
            "physics": self.physics,
            "any_path": self.any_path or None,
        }


@Parameter(name="*", group=Group("Simulating", sort_key=1))
@dataclass(kw_only=True)
class SimulationOptions:
    """The flags that say how a file is simulated, and what is added to it."""

    spawn: Repeated = field(default_factory=list)
    """A model to add, as FILE@x,y,z,yaw. May repeat. Keys may follow: name=, namespace=, fixed=, roll= and more."""
    attach: Repeated = field(default_factory=list)
    """A gripper or a camera for a lone robot's flange, as FILE or FILE@LINK,x,y,z,roll,pitch,yaw. May repeat."""
    step: str | None = None
    """The length of a step, such as 1ms, in place of the file's."""
    seed: Seed = 0
    """Decides all noise."""
    engine: str = "mujoco"
    """The physics engine."""
    gazebo: str | None = None
    """The Gazebo whose names and defaults hold: classic, or a release such as harmonic. By default the files decide."""
    solver: Repeated = field(default_factory=list)
    """A solver setting as NAME=VALUE, such as integrator=rk4. May repeat."""
    plugin: Repeated = field(default_factory=list)
    """A Python file of plugins, to stand in for compiled ones or else to run on the world. May repeat."""
    run_code: RunCode = False
    trust_downloads: Flag = False
    """Run that code even for a model from Fuel."""
    controllers: Repeated = field(default_factory=list)
    """ros2_control's YAML, for a robot whose file does not name it, or auto for an arm without any. May repeat."""
    activate: Repeated = field(default_factory=list)
    """A controller to start, in place of the usual choice, or on_request to leave all to spawners. May repeat."""
    self_collide: Flag = False
    """Let a lone robot's links hit each other."""
    fixed: Flag = False
    """Join a lone robot's base to the world."""
    keyframe: str | None = None
    """The MJCF keyframe in which the file's models start."""
    strict: Flag = False
    """Refuse files that have any finding to show."""

    def load(self, file: str, reading: ReadingOptions, *, unasked: bool = True) -> "Simulation":
        """Load a file as the flags ask, with its tools attached, its models spawned and the user's plugins started.

        Controllers that no flag names start only if they may do so `unasked`.
        """
        from bandstand.core.plugin import ON_REQUEST
        from bandstand.loading.load import load
        from bandstand.loading.sources import ArmWithTools, Tool
        from bandstand.loading.user_code import plugin_classes, start_unnamed

        step = None if self.step is None else values.duration(self.step, "--step")
        placements, keywords = [values.placement(text) for text in self.spawn], reading.keywords()
        plugins = plugin_classes(self.plugin)
        control: dict[str, Any] = {
            "controllers": self.controllers,
            "activate": self.activate or (None if unasked else ON_REQUEST),
        }
        tools = [values.attachment(text) for text in self.attach]
        own = {"controllers": []} if placements else dict(control)
        own["controllers"] = [*own["controllers"], *(each for _, files in tools for each in files)]
        sim = load(
            ArmWithTools(file, tuple(Tool(**tool) for tool, _ in tools)) if tools else file,
            seed=self.seed,
            engine=self.engine,
            gazebo=self.gazebo,
            step=step,
            solver=values.assignments(self.solver, "--solver"),
            plugins=plugins,
            run_code=self.run_code or None,
            trust_downloads=self.trust_downloads,
            fixed=self.fixed,
            self_collide=self.self_collide,
            keyframe=self.keyframe,
            strict=self.strict,
            **own,
            **keywords,
        )
        try:
            for source, options in placements:
                carried = tuple(Tool(source=each) for each in options.pop("attach", ()))
                options["args"] = {**keywords["args"], **options.get("args", {})}
                model: Any = ArmWithTools(source, carried) if carried else source
                sim.spawn(model, **{**control, **options})
            start_unnamed(sim, plugins)
        except BaseException:
            sim.close()
            raise
        return sim
