"""Compares the messages of sensors and publishers with those recorded in Gazebo. See docs/parity.md.

It ends with status 1 if anything differs that gazebo/message_departures.py does not explain.
"""

import argparse
import json
import sys
from collections import Counter

from gazebo import record_messages
from gazebo.message_comparison import differences
from gazebo.message_departures import reason_for
from gazebo.peers import NAMES as PEER_NAMES
from gazebo.peers import confined, installed
from gazebo.recorded_messages import NAMES, WORLDS, recorded_topics, recording_of
from worlds import print_table

from bandstand.support.storage import replacing

MOST_WALL_SECONDS = 600


def record(name: str) -> None:
    """Write the recording of a world, with a line for each topic."""
    if (peer := name.rpartition("_")[2]) not in installed():
        sys.exit(f"GAZEBO_PEERS does not hold {PEER_NAMES[peer]}. Run benchmarks/gazebo/install.")
    job = record_messages.record_gz if peer == "gz" else record_messages.record_classic
    result = confined(job, WORLDS / f"{name}.sdf", log=f"messages-{name}", limit=MOST_WALL_SECONDS)
    if "error" in result:
        sys.exit(f"{name}: {result['error']}")
    lines = (f'"{topic}":{json.dumps(entry, separators=(",", ":"))}' for topic, entry in result["topics"].items())
    with replacing(recording_of(name)) as scratch:
        scratch.write_text(f'{{"simulator":"{result["simulator"]}","topics":{{\n' + ",\n".join(lines) + "\n}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=NAMES, metavar="WORLD", help=f"of {', '.join(NAMES)}")
    parser.add_argument("--record", action="store_true", help="first record them in their Gazebos, as root")
    arguments = parser.parse_args()
    if unknown := set(arguments.worlds).difference(NAMES):
        parser.error(f"there is no world {min(unknown)}. Choose from {', '.join(NAMES)}.")
    rows, reasons, unexplained = [], Counter(), []
    for name in arguments.worlds:
        if arguments.record:
            record(name)
        found, count = list(differences(name)), len(recorded_topics(name))
        rows.append([name, str(count), str(count - len({each.topic for each in found}))])
        reasons.update(reason for reason, _ in {(reason_for(name, each), each.topic) for each in found} if reason)
        unexplained += [each for each in found if not reason_for(name, each)]
    print_table(["World", "Topics", "Alike in every field"], rows)
    print_table(["Departure", "Topics"], [[reason, str(count)] for reason, count in sorted(reasons.items())])
    for each in unexplained:
        print(f"{each.topic} {each.field}: Gazebo has {each.gazebo}, and we have {each.ours}")
    print(f"\nNot explained: {len(unexplained)}.")
    sys.exit(bool(unexplained))


if __name__ == "__main__":
    main()
