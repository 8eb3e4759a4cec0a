"""Runs one of `programs` on any Python, without putting the rest of bandstand on its path.

start.py PROGRAM ARGUMENTS…
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["bandstand_relay"] = ModuleType("bandstand_relay")
    package.__path__ = [str(Path(__file__).parent)]
    del sys.path[0]  # this folder, whose modules would hide others of the same names
    import_module("bandstand_relay.real_time").keep_real_time()
    sys.exit(import_module("bandstand_relay.programs").main(sys.argv[1], sys.argv[2:]))
