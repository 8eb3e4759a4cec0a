"""Counts the projects that name each Gazebo plugin and each type of controller, and says which of those run here.

python benchmarks/plugin_tally.py FOLDER ...      each FOLDER is one robot's project

It searches the text of descriptions and YAML files, without comments, so every option of a xacro file counts.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from worlds import print_table

from bandstand.loading.catalogue import PLUGINS, sensor_class, sensor_types
from bandstand.plugins.always_on import ALWAYS_ON, WINDOW_AND_LOGS
from bandstand.plugins.ros2_control.controller_types import TYPES
from bandstand.scene.dialect import library_name

DESCRIPTIONS = (".xacro", ".urdf", ".sdf", ".gazebo", ".world", ".model", ".xml")
_LEFT_OUT = re.compile(r"<!--.*?-->|<gui[\s>].*?</gui>", re.DOTALL)
_PLUGIN = re.compile(r"""<plugin\b[^>]*?\bfilename\s*=\s*["']([^"'$]+)["']""")
_CONTROLLER = re.compile(r"""^\s*type\s*:\s*["']?(\w+/\w*(?:Controller|Broadcaster|Filter)\w*)""", re.MULTILINE)


def named_in(project: Path) -> Iterator[str]:
    """Yield the library of each plugin, and the type of each controller, in a project's files."""
    for file in filter(Path.is_file, project.rglob("*")):
        if file.suffix in DESCRIPTIONS:
            yield from map(library_name, _PLUGIN.findall(_LEFT_OUT.sub("", file.read_text("utf-8", "replace"))))
        elif file.suffix in (".yaml", ".yml"):
            types = _CONTROLLER.findall(file.read_text("utf-8", "replace"))
            yield from (
                name for name in types if not re.search("filters/|_msgs/|moveit", name)
            )  # they are no controllers


def built_in() -> set[str]:
    """Return the libraries and the types of controller that run here, or that are not needed."""
    in_sensors = (spelling.filename for name in sensor_types() for spelling in sensor_class(name).spellings)
    libraries = (*(name for names in PLUGINS.values() for name in names), *in_sensors, *ALWAYS_ON, *WINDOW_AND_LOGS)
    return {*map(library_name, libraries), *TYPES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, metavar="FOLDER")
    users: dict[str, set[str]] = defaultdict(set)
    for project in parser.parse_args().projects:
        for name in named_in(project):
            users[name].add(project.name)
    known, ranked = built_in(), sorted(users, key=lambda name: (-len(users[name]), name))
    rows = [[name, str(len(users[name])), "" if name in known else ", ".join(sorted(users[name]))] for name in ranked]
    print_table(["Plugin or controller", "Projects", "Does not run, in"], rows)
    print(f"{len(set().union(*users.values()))} projects name {len(users)} plugins and controllers.")
    for least, most, words in (3, float("inf"), "three or more"), (2, 2, "two"), (1, 1, "one"):
        names = {name for name in users if least <= len(users[name]) <= most}
        print(f"Of the {len(names)} that are in {words}, {len(names & known)} run.")


if __name__ == "__main__":
    main()
