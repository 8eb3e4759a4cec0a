"""``bandstand map``: makes an occupancy map from geometry, a run or a recording, and scores it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from bandstand.cli import output, values
from bandstand.cli.findings import showing_findings
from bandstand.cli.options import OUT, Flag, Json, ReadingOptions, Repeated, SimulationOptions
from bandstand.cli.publishing import Pub, keep_publishing, read_messages
from bandstand.cli.watching import watch
from bandstand.scene.values import parse_numbers
from bandstand.support.arguments import bounded
from bandstand.support.errors import NOWHERE, Findings, InputError, suggest
from bandstand.support.file_guard import check_outputs
from bandstand.support.storage import reserve_outputs, together

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation
    from bandstand.mapping import OccupancyGrid, OccupancyMap
    from bandstand.mapping.voxelisation import SolidMesh

    Survey = tuple[OccupancyMap | None, list[SolidMesh] | None, dict[str, Any]]
    """What the sensors saw, what is truly there, and the facts to print. Either of the first two may be unknown."""

Numbers = Annotated[str | None, Parameter(allow_leading_hyphen=True)]

_FLAT, _SOLID = (".yaml", ".yml", ".pgm"), (".bt", ".ot", ".ply")


@Parameter(name="*", group=Group("Mapping a run or a recording", sort_key=0))
@dataclass(kw_only=True)
class SensingOptions:
    topic: Repeated = field(default_factory=list)
    """A depth image, cloud or scan to map. May repeat. By default, one topic of every depth camera and lidar."""
    frame: str | None = None
    """Place scans by TF in this frame, such as odom, and not at their true poses."""
    max_range: float | None = None
    """Longer rays only clear space, this far."""
    set: Repeated = field(default_factory=list)
    """Any other number of the mapper's, as NAME=VALUE, such as ground_distance=0.04. May repeat."""

    def keywords(self) -> dict[str, Any]:
        """Return the options that were given, as settings of the mapper."""
        given: dict[str, Any] = {
            name: parse_numbers(text, 1, f"--set {name}", NOWHERE)[0]
            for name, text in values.assignments(self.set, "--set").items()
        }
        given |= {"topics": tuple(f"/{name.lstrip('/')}" for name in self.topic)} if self.topic else {}
        given |= {"poses": "tf", "frame_id": self.frame} if self.frame else {}
        return given | ({} if self.max_range is None else {"max_range": self.max_range})


def map(
    file: str,
    /,
    *,
    paths: Annotated[list[Path] | None, OUT] = None,
    resolution: float = 0.05,
    heights: Numbers = "0.05,0.5",
    region: Numbers = None,
    start: Numbers = None,
    inflate: float = 0.0,
    visuals: Flag = False,
    without: list[str] | None = None,
    duration: Annotated[str | None, Parameter(name="--for")] = None,
    pub: Pub = None,
    force: Flag = False,
    json: Json = False,
    sensing: SensingOptions | None = None,
    simulation: SimulationOptions | None = None,
    reading: ReadingOptions | None = None,
) -> None:
    """Make an occupancy map from a world's geometry, from a run or from a recording.

    Args:
        file: A world or a robot, or a recording in MCAP.
        paths: Where to save it: .yaml or .pgm in 2D; .bt, .ot or .ply in 3D. A .png shows the 3D map if one is saved,
            and otherwise the 2D one. May repeat. By default, map.yaml.
        resolution: The width of a cell, in metres.
        heights: LOW,HIGH in metres: the layer that a 2D map shows.
        region: x,y,z,x,y,z: two corners of what the true map covers. By default, all shapes but planes.
        start: x,y of a robot. In the true 2D map, what cannot be reached from there is unknown.
        inflate: Grow obstacles by this many metres.
        visuals: Map the geometry of visuals instead of collisions.
        without: A model to leave out. May repeat. By default, robots are, and actors from a map of geometry.
        duration: Simulate this long, and map what the sensors see.
        force: Replace files that exist.
    """
    from bandstand.mapping import arguments, ground_truth

    paths, given = paths or [Path("map.yaml")], (sensing or SensingOptions()).keywords()
    dimensions = _dimensions(paths, force)
    layer, corners = arguments.band(_numbers(heights, 2, "--heights")), _numbers(region, 6, "--region")
    box, place = corners and (corners[:3], corners[3:]), _numbers(start, 2, "--start")
    bounded(inflate, "--inflate", at_least=0)
    recorded = Path(file).suffix.lower() == ".mcap"
    seconds = None if duration is None else values.duration(duration, "--for")
    if recorded and (duration or pub):
        raise InputError("--for and --pub are for a world to run, and this is a recording. Leave them out.")
    if not recorded and seconds is None and (given or pub):
        raise InputError("without --for, the map is of the world's geometry and no sensor runs. Give it a time.")
    given["resolution"] = arguments.cell_size(resolution)

    if recorded:
        sensed, solids, facts = _from_recording(file, {**given, "robots": tuple(without or ())})
    else:
        with (simulation or SimulationOptions()).load(file, reading or ReadingOptions()) as sim:
            check_outputs()
            sensed, solids, facts = _from_world(sim, seconds, pub, given, without, visuals=visuals)

    def true(dimension: int) -> "OccupancyMap | OccupancyGrid":
        assert solids is not None
        within = box or (sensed.bounds if sensed else None)
        if dimension == 3:
            return ground_truth.map_of(solids, resolution, within)
        return ground_truth.grid_of(solids, resolution, layer, within, place)

    maps, scores = {}, {}
    for dimension in sorted(set(dimensions)):
        made = true(dimension) if sensed is None else sensed if dimension == 3 else sensed.project(layer)
        if sensed and solids is not None:
            try:
                scores[f"{dimension}d"] = asdict(ground_truth.score(made, true(dimension)))
            except InputError as error:
                output.warning(f"the map is not scored: {error}")
        maps[dimension] = made.inflated(inflate) if inflate else made
    with together():
        for path, dimension in zip(paths, dimensions, strict=True):
            maps[dimension].save(path)
    counts = {f"{dimension}d": len(made.occupied()) for dimension, made in maps.items()}
    facts |= {"files": [str(path) for path in paths], "resolution": resolution, "occupied": counts, "score": scores}
    (output.print_result if json else _show)(facts)


def _dimensions(paths: list[Path], force: bool) -> list[int]:
    """Return whether each file takes the 2D or the 3D map. Refuse those that cannot be written."""
    from bandstand.mapping import files

    suffixes = [files.suffix(path, (*_FLAT, *_SOLID, ".png"), "a map") for path in paths]
    flat = [(path, suffix) for path, suffix in zip(paths, suffixes, strict=True) if suffix in _FLAT]
    partners = dict.fromkeys(path.with_suffix(".yaml" if suffix == ".pgm" else ".pgm") for path, suffix in flat)
    reserve_outputs([*paths, *(each for each in partners if each not in paths)], force=force)
    in_space = any(suffix in _SOLID for suffix in suffixes)
    return [3 if suffix in _SOLID or (suffix == ".png" and in_space) else 2 for suffix in suffixes]


def _numbers(text: str | None, count: int, flag: str) -> tuple[float, ...] | None:
    return None if text is None else tuple(parse_numbers(text.replace(",", " "), count, flag, NOWHERE))


def _from_world(
    sim: "Simulation",
    seconds: float | None,
    pub: Pub,
    given: dict[str, Any],
    without: list[str] | None,
    *,
    visuals: bool,
) -> "Survey":
    from bandstand.tools.map.geometry import present_solids, robots

    names = without or robots(sim.runtime.layout)
    sensed = None
    facts: dict[str, Any] = {"source": "geometry"}
    with showing_findings(sim, live=False):
        if seconds is not None:
            names = without or [name for name in names if not sim.model(name).static]
            sensed, facts = _from_run(sim, seconds, pub, {**given, "robots": tuple(names)})
        surfaces: Any = "visuals" if visuals else "both" if sensed else "collisions"
        solids = None if "poses" in given else present_solids(sim, surfaces, names)
    return sensed, solids, {**facts, "without": names}


def _from_run(
    sim: "Simulation", seconds: float, pub: Pub, settings: dict[str, Any]
) -> "tuple[OccupancyMap, dict[str, Any]]":
    from bandstand.plugins.mapper.plugin import Mapper

    published = [name for name, info in sim.topics.items() if info.publishers]
    for topic in settings.get("topics", ()):
        if topic not in published:
            raise InputError(f"nothing publishes on {topic}. {suggest(topic, published)}")
    for name in settings["robots"]:
        sim.model(name)
    mapper = sim.add_plugin(Mapper(**settings), name="bandstand map")
    if not mapper.topics:
        raise InputError("the world has no depth camera or lidar. Add a robot with --spawn, or leave out --for.")
    keep_publishing(sim, read_messages(pub))
    watch(sim, seconds, None)
    if not mapper.map.revision:
        raise InputError(f"no scan could be mapped in {sim.time:g} s. Run for longer, and check any --frame.")
    return mapper.map, {"source": "run", "topics": mapper.topics, "scans": mapper.map.revision}


def _from_recording(file: str, given: dict[str, Any]) -> "Survey":
    from bandstand.formats.settings import settings_from
    from bandstand.plugins.mapper.settings import MapperSettings
    from bandstand.recording.reading import Recording
    from bandstand.tools.map.bags import BagSurvey

    findings = Findings()
    with Recording(file) as recording:
        check_outputs()
        survey = BagSurvey(recording, settings_from(MapperSettings, given, owner="the mapper"), findings)
        space = survey.make_map()
        solids = survey.true_solids() if survey.has_truth else None
    output.summarize_findings(list(findings))
    return space, solids, {"source": "recording", "topics": survey.topics, "scans": space.revision}


def _show(facts: dict[str, Any]) -> None:
    if "scans" in facts:
        output.results.print(f"Mapped {facts['scans']:,} scans from {', '.join(facts['topics'])}.")
    if facts.get("without"):
        output.results.print(f"Left out {', '.join(facts['without'])}.")
    for name, count in facts["occupied"].items():
        line = f"{name.upper()}: {count:,} occupied cells of {facts['resolution']:g} m."
        if score := facts["score"].get(name):
            line += (
                f" They cover {score['coverage']:.1%} of the true surface."
                f" {score['false_occupied']:,} cells are falsely occupied and {score['false_free']:,} falsely free."
            )
        output.results.print(line)
    output.results.print(f"Wrote {', '.join(facts['files'])}")
