"""Keeps count of the simulations that are open in this process, and frees those that were dropped without `close`.

A simulation and its plugins refer to each other, so only the cycle collector can free them. Python runs that by the
count of objects, and knows nothing of the hundreds of megabytes of addresses that each engine reserves.
"""

import gc
from weakref import WeakSet

from bandstand.core.live_world import LiveWorld
from bandstand.support.interruption import restore_handler

_SPARE = 3

_open: WeakSet[LiveWorld] = WeakSet()
_in_use = 0
"""How many were still open after the last collection, or the fewest that there have been since."""


def enter(world: LiveWorld) -> None:
    """Count a new world."""
    _open.add(world)


def leave(world: LiveWorld) -> None:
    """Forget a world that has closed. After the last, Ctrl-C is the program's own business again."""
    _open.discard(world)
    if not _open:
        restore_handler()


def free_dropped() -> None:
    """Collect garbage if the open worlds have grown by half, so that a program which keeps them all seldom does."""
    global _in_use
    _in_use = min(_in_use, len(_open))
    if len(_open) >= _in_use + max(_in_use // 2, _SPARE):
        gc.collect()
        _in_use = len(_open)
