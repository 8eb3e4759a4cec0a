"""`bandstand.load`: reads a description, and builds a `Simulation` of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from bandstand.core.plugin import Plugin
from bandstand.core.plugin_manager import Member
from bandstand.core.simulation import Simulation
from bandstand.core.spawning import prepared, spawn_options
from bandstand.formats.options import ReaderOptions, Search
from bandstand.geometry.pose import PoseLike
from bandstand.loading.actors import with_actors_as_models
from bandstand.loading.engines import engine_named
from bandstand.loading.overlays import apply_overlays, physics_of
from bandstand.loading.registry import StockRegistry, amended
from bandstand.loading.scene_shadows import with_shadows_as_in_gazebo
from bandstand.loading.single_model import world_around
from bandstand.loading.solver import with_solver
from bandstand.loading.sources import Loadable, description_of
from bandstand.loading.user_code import UserPlugins, plugin_classes
from bandstand.scene.dialect import GAZEBO_NAMES
from bandstand.scene.mjcf_edits import check_keyframe, starting_in
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.consent import may_run_code
from bandstand.support.errors import Finding, Findings, InputError, suggest

_LOADS = WeakKeyDictionary[
    Simulation, tuple[Callable[..., Simulation], World | ModelDescription, tuple[Finding, ...]]
]()
"""What each simulation was made from."""


def load(
    source: Loadable,
    *,
    search: Search = (),
    args: Mapping[str, object] | None = None,
    seed: int = 0,
    engine: str = "mujoco",
    step: float | None = None,
    solver: Mapping[str, object] | None = None,
    plugins: Sequence[type[Plugin] | str | Path] = (),
    run_code: bool | None = None,
    trust_downloads: bool = False,
    any_path: bool | None = None,
    strict: bool = False,
    skip_missing: bool = False,
    download: bool = False,
    world: str | None = None,
    physics: str | None = None,
    gazebo: str | None = None,
    ground: bool = True,
    name: str | None = None,
    pose: PoseLike | None = None,
    namespace: str = "",
    fixed: bool = False,
    self_collide: bool = False,
    keyframe: str | None = None,
    joint_positions: Mapping[str, float] | None = None,
    controllers: str | Path | Sequence[str | Path] = (),
    activate: str | Sequence[str] | None = None,
) -> Simulation:
    """Read a world, a model or a robot, and return it at time zero with its sensors and plugins running.

    Args:
        source: An SDF, URDF, xacro, MJCF or overlay file, a model's folder or URI, XML text, or a description.
        search: Folders in which to look first for models and packages, also for later spawns. Files may name all
            that is in them.
        args: Values for xacro's arguments.
        seed: Decides all noise.
        engine: The physics engine.
        step: The length of a step in seconds, in place of the file's.
        solver: Settings in place of the file's, such as ``{"integrator": "rk4"}``.
        plugins: Your own classes, or files of them, for the files to name or for compiled plugins that they replace.
        run_code: Whether the ``.py`` files, FMUs and installed plugins that a file names run. False leaves each out,
            with a finding. By default one is an error, unless the environment has ``BANDSTAND_RUN_CODE=1``.
        trust_downloads: Run that code even for a model from Fuel, which you may not have read.
        any_path: Whether the description is your own, and may read and write wherever it likes. By default XML text
            may, and a file reads only its own package and the search path.
        strict: Refuse a file, here and in `Simulation.spawn`, that has any finding. One that arises later is raised
            at the end of that `run` or `step`, or else of the ``with`` block.
        skip_missing: Leave out includes and collision meshes that cannot be found, each with a finding.
        download: Fetch Fuel models that no folder or cache has.
        world: Which world, by name, in a file that has several.
        physics: Which ``<physics>`` profile, by name.
        gazebo: The Gazebo whose names and defaults hold: ``classic``, or a release from ``fortress`` to ``jetty``. By
            default, the files' plugins, sensors and version decide.
        ground: Whether a lone model gets a ground, onto which it is raised if it would start inside it.
        keyframe: The name of the MJCF keyframe in which it starts, and to which a reset returns.
        name, pose, namespace, fixed, self_collide, joint_positions, controllers, activate: For a lone model, as in
            `Simulation.spawn`.

    Returns:
        The simulation. Its `findings` are what the files ask for and do not get.

    Raises:
        InputError: If a file or an argument cannot be used. It names the cause, with the file and line.
    """
    findings, engine_type = Findings(), engine_named(engine)
    if gazebo is not None and gazebo not in GAZEBO_NAMES:
        raise InputError(f"there is no Gazebo named {gazebo!r}. {suggest(str(gazebo), GAZEBO_NAMES)}")
    options = spawn_options(namespace, controllers, activate)
    reader_options = ReaderOptions.from_keywords(
        search=search,
        args=args,
        skip_missing=skip_missing,
        download=download,
        world=world,
        physics=physics,
        any_path=any_path,
    )
    run_code = may_run_code(True if trust_downloads and run_code is None else run_code)
    description = description_of(source, findings, reader_options)
    if (file := Path(description.source.file)).is_file():
        reader_options = replace(reader_options, near=(file.absolute().parent,))
    loaded = description
    if isinstance(description, World):
        if name or pose is not None or namespace or fixed or self_collide or joint_positions:
            keywords = "a name, pose, namespace, fixed base, self-collision or joint positions"
            raise InputError(f"this is a world. Only a model takes {keywords}: spawn one in it.", description.source)
        if keyframe is not None:
            check_keyframe(description.models, keyframe)
            description = replace(description, models=tuple(starting_in(each, keyframe) for each in description.models))
        description = with_actors_as_models(replace(description, gazebo=gazebo or description.gazebo), findings)
        description = with_shadows_as_in_gazebo(description, findings)
        description = replace(description, models=tuple(amended(each, findings) for each in description.models))
        members = [Member(name=model.name, options=options) for model in description.models]
    else:
        empty = World(name="")
        loaded = model = prepared(
            amended(description, findings),
            empty,
            name=name,
            pose=pose,
            fixed=fixed,
            self_collide=self_collide,
            keyframe=keyframe,
            joint_positions=joint_positions,
        )
        description = replace(world_around(model, engine_type, findings, ground=ground), gazebo=gazebo or "")
        members = [Member(name=each.name) for each in description.models[:-1]]
        members.append(Member(name=model.name, options=options))
    own_step, own_solver = physics_of(loaded)
    code = UserPlugins(offered=plugin_classes(plugins), run=run_code, trust_downloads=trust_downloads)
    make = partial(
        Simulation,
        with_solver(description, own_step if step is None else step, {**own_solver, **(solver or {})}),
        [*members, Member(name="")],
        engine=engine_type,
        registry=StockRegistry(reader_options, code),
        seed=seed,
        strict=strict,
    )
    return _started(make, loaded, findings)


def load_again(sim: Simulation) -> Simulation:
    """Return what the `load` that gave `sim` would give again. It reads no file, and shares the description."""
    make, loaded, findings = _LOADS[sim]
    return _started(make, loaded, Findings(findings))


def _started(make: Callable[..., Simulation], loaded: World | ModelDescription, findings: Findings) -> Simulation:
    of_reading = tuple(findings)
    sim = make(findings=findings)
    try:
        apply_overlays(sim, loaded, findings, spawned=False)
    except BaseException:
        sim.close()
        raise
    _LOADS[sim] = make, loaded, of_reading
    return sim
