"""The parity cases of `cases.json`, the folders that they need, and Gazebo's recordings of them."""

import fnmatch
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Self

HERE = Path(__file__).resolve().parent
CASES, RECORDED, STAGE = HERE / "cases.json", HERE / "recorded", HERE / "stage"

Roots = Mapping[str, Path]
"""The folders by whose names the paths of a case begin. `stage` is always known."""
Poses = dict[str, dict[str, dict[str, list[float]]]]
"""By time, by `models` or `links`, and by scoped name: x, y, z and the quaternion's w, x, y, z in the world.

A time may also have what was `heard` on each topic since the last, and the colours of `lights` and of `glows`.
"""
Event = tuple[float, dict | None]
"""A time and a command, or None to take the poses."""


@dataclass(frozen=True)
class Case:
    """A world, the robots in it, and what they are told."""

    id: str
    peer: str
    """`gz` or `classic`."""
    world: str
    times: Sequence[float]
    """The simulated seconds at which poses are taken."""
    search: Sequence[str] = ()
    """Folders for model:// and package://."""
    spawn: Sequence[dict] = ()
    """Each has a `file`, a `name`, a `pose` of six numbers, and perhaps xacro's `args`."""
    commands: Sequence[dict] = ()
    """Each has a time `t`, and one of these:

    - a `topic`, `type` and `message`, which in Classic may come again `every` so many seconds
    - a `joint`, and its `velocity` or `effort`
    - a `service`, and the `data` of its Boolean
    - a topic to `listen` to from then on, and its `type`
    - a `light` of Classic's world, whose pose is taken among the links' from then on
    - `lockstep`, by which Classic's topics and its contact and force sensors keep up with every step

    `only` keeps one to `gazebo` or to `bandstand`. `gazebo_message` replaces the message in gz-sim, and `max_effort`
    limits Classic's motor.
    """
    edits: Sequence[dict] = ()
    """For an experiment. Each has `old` text in the files of the world and robots, the `new`, and perhaps an `only`."""
    spinning: Sequence[str] = ()
    """Parts of the names of links whose turn is not compared, besides wheels, rotors and casters."""
    record: bool = True
    """False for a case that is only timed."""
    expected: str = "agree"
    """The verdict that it must reach."""
    cause: str = ""
    """Why it does not agree: a kind, and perhaps a colon and more. These are model-labelled."""

    @classmethod
    def matching(cls, patterns: Sequence[str] = ("*",), file: Path = CASES) -> list[Self]:
        """Return the cases whose ids match any of the wildcards."""
        cases = (cls(**entry) for entry in json.loads(file.read_text(encoding="utf-8")))
        return [case for case in cases if any(fnmatch.fnmatchcase(case.id, pattern) for pattern in patterns)]

    @property
    def paths(self) -> list[str]:
        """Every file and folder that it names."""
        return [self.world, *self.search, *(robot["file"] for robot in self.spawn)]

    @property
    def recording(self) -> Path:
        """The file of what its Gazebo did."""
        return RECORDED / f"{self.id}.json"

    @property
    def twin(self) -> str | None:
        """The id that the same robot and manoeuvre would have in the other Gazebo."""
        prefix, other = f"robot-{self.peer}-", "robot-classic-" if self.peer == "gz" else "robot-gz-"
        return other + self.id.removeprefix(prefix) if self.id.startswith(prefix) else None

    def lacks(self, roots: Roots) -> list[str]:
        """Return the names of the roots that are not given, or do not hold what it needs."""
        wanting = (path for path in self.paths if not (found := locate(path, roots)) or not found.exists())
        return sorted({path.partition("/")[0] for path in wanting})

    def timeline(self, side: str) -> Iterator[Event]:
        """Yield its events for `gazebo` or `bandstand`. At one time, the poses come before the commands."""
        commands = [
            (command["t"] + count * command.get("every", 0), command)
            for command in self.commands
            if command.get("only", side) == side
            for count in range(ceil((self.times[-1] - command["t"]) / command["every"]) if "every" in command else 1)
        ]
        yield from sorted([*((time, None) for time in self.times), *commands], key=lambda event: event[0])

    def edited(self, text: str, side: str) -> str:
        """Return the text of one of its files as `gazebo` or `bandstand` gets it."""
        for edit in self.edits:
            if edit.get("only", side) == side:
                text = text.replace(edit["old"], edit["new"])
        return text


def locate(path: str, roots: Roots) -> Path | None:
    """Return where a path of a case is, or None if its root is not given."""
    root, _, rest = path.partition("/")
    folder = {"stage": STAGE, **roots}.get(root)
    return folder and folder / rest


def recorded_poses(id: str | None) -> Poses | None:
    """Return what Gazebo did in the case with this id, if it has been recorded."""
    file = RECORDED / f"{id}.json"
    return json.loads(file.read_text(encoding="utf-8"))["poses"] if id and file.exists() else None


def with_expectations(text: str, verdicts: Mapping[str, str]) -> str:
    """Return the text of `cases.json` with these verdicts expected, by id. A case that agrees loses its cause."""
    entries = json.loads(text)
    for entry in entries:
        if entry["id"] in verdicts:
            entry["expected"] = verdicts[entry["id"]]
            if entry["expected"] == "agree":
                entry.pop("cause", None)
    return "[\n" + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries) + "\n]\n"


def rounded(pose: Iterable[float]) -> list[float]:
    """Round a pose to 10 µm for a recording, with no negative zero."""
    return [round(number, 5) + 0.0 for number in pose]
