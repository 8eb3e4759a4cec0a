"""The random numbers of kernels, which follow from a counter alone and so need no state."""

from typing import Any

import numpy as np

from bandstand.support.jit import inlined


@inlined
def splitmix64(counter: Any) -> Any:
    """Return the 64 bits at a place in the sequence of SplitMix64 with the seed zero. The first place is 1."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
