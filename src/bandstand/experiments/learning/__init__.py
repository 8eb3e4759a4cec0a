"""Gymnasium environments over any world: one at a time, or hundreds of copies in one compiled call.

| Module | Its job |
|---|---|
| `environment`, `batch`, `stable_baselines` | The interfaces of Gymnasium and of stable-baselines3. |
| `episodes`, `task` | What they share: resets, steps, rewards and endings. One environment is a batch of one. |
| `actions`, `observations` | The two spaces, from the names of signals. |
| `copies` | What a batch's rewards see. |
| `reader`, `height_scan`, `wildcards` | Reads the same signals of every copy. |
| `batch_stepper` | Steps the copies together, and runs the Python that falls due in each. |
"""

from importlib.util import find_spec

from bandstand.support.extras import missing

if not find_spec("gymnasium"):
    raise missing("learning", "learning needs Gymnasium")
