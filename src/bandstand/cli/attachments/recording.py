"""The ``--record`` options, which write a run to an MCAP file."""

import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from bandstand.cli.options import Flag, Repeated
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation


@Parameter(name="*", group=Group("Recording", sort_key=4))
@dataclass(kw_only=True)
class RecordingOptions:
    record: Path | None = None
    """Write the run to an MCAP file, for replay, plot, rosbag2 and Foxglove."""
    record_topic: Repeated = field(default_factory=list)
    """A topic to record, or a pattern with a star. May repeat. By default, all."""
    record_skip: Repeated = field(default_factory=list)
    """A topic or a pattern to leave out. May repeat."""
    record_rate: float | None = None
    """How often a simulated second poses, the joints' /tf and /clock are written. By default, 20."""
    force: Flag = False
    """Replace files that exist."""

    def attach(self, sim: "Simulation", file: str) -> None:
        """Start to record, if the options ask for it."""
        if self.record is None:
            if self.record_topic or self.record_skip or self.record_rate is not None:
                raise InputError("--record-topic, --record-skip and --record-rate go with --record FILE. Add that.")
            return
        from bandstand.recording.recorder import RATE, record

        record(
            sim,
            self.record,
            topics=self.record_topic or None,
            skip=self.record_skip,
            rate=RATE if self.record_rate is None else self.record_rate,
            notes={"command": shlex.join(["bandstand", *_without_secrets(sys.argv[1:])])},
            force=self.force,
        )


def _without_secrets(words: list[str]) -> list[str]:
    """Blank the value of any option with ``token`` in its name, since recordings get passed around."""
    kept, hide = [], False
    for word in words:
        option, equals, _ = word.partition("=")
        secret = option.startswith("--") and "token" in option
        kept.append("..." if hide else f"{option}=..." if secret and equals else word)
        hide = secret and not equals
    return kept
