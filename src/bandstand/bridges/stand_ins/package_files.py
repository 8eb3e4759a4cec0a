"""The texts of the scripts and manifests in the stand-ins' generated packages."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

START = Path(__file__).parents[1] / "relay/start.py"


def simulator_words(program: str) -> list[str]:
    """Return the command that stands in for one of Gazebo's own programs."""
    return [sys.executable, "-P", "-m", "bandstand.cli.stand_in", program]


def script(words: Sequence[str]) -> str:
    """Return a shell script that becomes a command, with its own arguments after `words`."""
    return f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'


def manifest(package: str) -> str:
    """Return a ``package.xml``."""
    return (
        f"<package format='3'><name>{package}</name><version>0.0.0</version>"
        "<description>bandstand's stand-in.</description><license>See bandstand's.</license>"
        "<maintainer email='nobody@example.org'>bandstand</maintainer></package>\n"
    )
