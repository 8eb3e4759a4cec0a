"""`benchmarks/strain.py` does the same for 1,000 rounds, and for a simulated day."""

import json
import os
import sys

from helpers.straining import Usage, run_command

ROUNDS = 40
MEASURING = f"""
from functools import partial
from helpers.straining import *

with bandstand.load(bundled.ROOM) as sim:
    gains = dict(spawning=growth(partial(spawn_and_remove, sim), {ROUNDS}, warm_up=15))
with new_folder() as folder:
    gains.update(loading=growth(partial(load_and_close, folder), {ROUNDS}, warm_up=15))
with bandstand.load(bundled.ROVER) as sim:
    drive(sim, ["/scan", "/imu", "/odom", "/tf", "/joint_states"])
    gains.update(running=growth(lambda _: sim.run(1), {ROUNDS}, warm_up=5))
print(json.dumps(gains))
"""


def test_spawning_loading_and_running_keep_no_memory_thread_or_file():
    """It is measured in a process of its own. A second of the rover's topics is 260 messages."""
    ending = run_command([], program=("-c", MEASURING), env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
    assert ending.status == 0, ending.said
    for what, gain in json.loads(ending.printed).items():
        megabytes, objects, threads, files = Usage(*gain)
        assert (threads, files) == (0, 0), what
        assert objects < 25 * ROUNDS, what  # the interpreter's own caches are still filling
        assert megabytes < 0.2 * ROUNDS, what
