"""The ``launch`` section of a scenario."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bandstand.bridges.ros1.installation import ros_1_python
from bandstand.experiments.scenarios.controllers.spec import Command, ControllerSpec, NodeTiming
from bandstand.formats.documents import EMPTY, Entry, parse
from bandstand.formats.documents.sections import one_of
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class LaunchSpec(NodeTiming):
    file: str | None = setting(None, doc="As 'ros2 launch' or 'roslaunch' takes it: PACKAGE FILE, or a path.")
    command: Command | None = setting(None, doc="In place of a file: any command that starts Gazebo and the nodes.")
    args: Mapping[str, str] = setting(EMPTY, doc="The launch arguments.")
    env: Mapping[str, str] = setting(EMPTY, doc="More environment variables.")
    robots: tuple[str, ...] = setting(
        (), doc="Models that must be there before time starts. By default, any that moves."
    )
    wait_for: tuple[str, ...] = setting((), doc="Topics that the nodes must use before time starts.")
    startup: float = setting(120.0, unit="s", above=0, doc="The wall time that all of that may take.")

    def __post_init__(self) -> None:
        one_of(self, {"file": (), "command": ()}, "a launch")
        if ":=" in (self.file or ""):
            raise InputError("put the launch's arguments under 'args', as in {file: FILE, args: {use_rviz: false}}.")

    def launcher(self) -> tuple[str, ...]:
        """Return the words that start `file` in this process's environment."""
        return (
            ("roslaunch",) if (self.file or "").strip().endswith(".launch") and ros_1_python() else ("ros2", "launch")
        )

    def target(self, folder: Path) -> list[str]:
        """Return the package and the file, or the path from the scenario's `folder`, that `file` names."""
        file = (self.file or "").strip()
        words = file.split(maxsplit=1)
        is_path = len(words) < 2 or "/" in words[0] or (folder / file).is_file()
        return [str(folder / Path(file).expanduser())] if is_path else words

    def process(self, folder: Path) -> ControllerSpec:
        """Return it as the command that starts a scenario's nodes."""
        source, arguments = self.where("file" if self.file else "command"), self.args.items()
        command = (*self.launcher(), *self.target(folder)) if self.command is None else self.command
        words = [f"{name}:={value}" for name, value in arguments]
        ControllerSpec(ros2=command, source=source)  # which refuses what cannot be split into words
        shared = ("env", "wait_for", "startup", "speed", "pace_nodes", "clock_rate", "patience", "answers")
        return ControllerSpec(
            ros2=(*(shlex.split(command) if isinstance(command, str) else command), *words),
            source=source,
            **{name: getattr(self, name) for name in shared},
        )

    def with_argument(self, name: str, entry: Entry) -> "LaunchSpec":
        """Return it with another value for one of its `args`.

        Some launch files need ``True`` and others ``true``, so a boolean is spelt as the value that it replaces.
        """
        if name not in self.args:
            raise entry.error(f"the launch has no {name!r} under 'args'. {suggest(name, self.args)}")
        value = parse(entry, str, f"the launch argument {name!r}")
        if isinstance(entry.value, bool):
            value = str(entry.value) if self.args[name].istitle() else str(entry.value).lower()
        return replace(self, args={**self.args, name: value})
