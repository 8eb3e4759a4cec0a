"""Lets these tests import `benchmarks.gazebo`, which is not installed with the package."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
