"""The ``.msg`` and ``.srv`` files of the message packages that bandstand supplies to a ROS 1 that lacks them.

They are in ``interfaces/PACKAGE.txt``, apart from ROS 2's, since a type's MD5 sum depends on every word of its own.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from bandstand.messages.definitions import interfaces_in

_FOLDER = Path(__file__).with_name("interfaces")
_CARRIERS = {"Goal": "GoalID goal_id", "Result": "GoalStatus status", "Feedback": "GoalStatus status"}
"""The parts of an action, each with what actionlib sends beside it."""


def supplied_packages() -> list[str]:
    """Return the names of the packages."""
    return sorted(file.stem for file in _FOLDER.glob("*.txt"))


def type_files(package: str) -> Iterator[tuple[str, str]]:
    """Yield the path within a package, and the text, of each of its types. An action is seven messages."""
    for folder, name, text in interfaces_in(_FOLDER / f"{package}.txt"):
        if folder != "action":
            yield f"{folder}/{name}.{folder}", f"{text.strip()}\n"
            continue
        for (part, beside), fields in zip(_CARRIERS.items(), re.split(r"^---$", text, flags=re.MULTILINE), strict=True):
            yield f"msg/{name}{part}.msg", f"{fields.strip()}\n"
            yield (
                f"msg/{name}Action{part}.msg",
                f"Header header\nactionlib_msgs/{beside}\n{name}{part} {part.lower()}\n",
            )
        yield f"msg/{name}Action.msg", "".join(f"{name}Action{part} action_{part.lower()}\n" for part in _CARRIERS)
