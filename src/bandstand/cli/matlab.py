"""``bandstand matlab``: prints where the client for MATLAB is."""

from pathlib import Path

from bandstand import bridges


def matlab() -> None:
    """Print the folder to give to addpath in MATLAB or Octave."""
    print(Path(bridges.__file__).with_name("matlab"))
