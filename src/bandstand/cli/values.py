"""Parses the values of command-line options: durations, placements, messages and assignments."""

import re
from typing import Any

from bandstand.geometry.pose import POSE_FORMS, POSE_LISTS, Pose
from bandstand.scene.values import parse_boolean, parse_duration, parse_number
from bandstand.support.errors import NOWHERE, InputError, suggest
from bandstand.support.phrases import counted

_FLOAT = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PLACEMENT_KEYS = (
    "name",
    "namespace",
    "keyframe",
    "fixed",
    "self_collide",
    "controllers",
    "activate",
    "attach",
    "roll",
    "pitch",
)


def duration(text: str, flag: str) -> float:
    """Read ``10s``, ``500ms``, ``2min`` or ``1h`` as seconds. A bare number is seconds."""
    return parse_duration(text, flag, NOWHERE)


def assignments(pairs: list[str], flag: str) -> dict[str, str]:
    """Read each ``NAME:=VALUE`` or ``NAME=VALUE`` as text. `flag` names the option in errors."""
    arguments = {}
    for pair in pairs:
        if not (match := re.fullmatch(r"([^:=]+):?=(.*)", pair, re.DOTALL)):
            raise InputError(f"{flag} needs NAME:=VALUE or NAME=VALUE, not {pair!r}.")
        arguments[match[1]] = match[2]
    return arguments


def pose(words: list[str], flag: str) -> Pose:
    """Read the numbers of a pose, in metres and radians. None at all is the origin. `flag` names the option."""
    numbers = [parse_number(word, f"each number in {flag}", NOWHERE) for word in words]
    if numbers and len(numbers) not in POSE_LISTS:
        raise InputError(f"a pose in {flag} is {POSE_FORMS}, and not {counted(len(numbers), 'number')}.")
    return Pose.of(numbers) if numbers else Pose()


def placement(text: str) -> tuple[str, dict[str, Any]]:
    """Read ``FILE@x,y,z,yaw,key=value…`` as a file and the keywords of `Simulation.spawn`."""
    file, parts = _file_and_parts(text)
    if not parts:
        return file, {}
    bare = [part for part in parts if "=" not in part]
    place = pose(bare, "--spawn")
    keywords: dict[str, Any] = {
        "args": assignments([part for part in parts if ":=" in part], "--spawn"),
        "joint_positions": {},
    }
    tilt = {}
    for key, _, value in (part.partition("=") for part in parts if "=" in part and ":=" not in part):
        if key in ("roll", "pitch"):
            tilt[key] = parse_number(value, f"{key} in --spawn", NOWHERE)
        elif key.endswith(".position"):
            keywords["joint_positions"][key.removesuffix(".position")] = parse_number(value, key, NOWHERE)
        elif key in ("fixed", "self_collide"):
            keywords[key] = parse_boolean(value, f"{key} in --spawn", NOWHERE)
        elif key in ("controllers", "activate", "attach"):
            keywords.setdefault(key, []).append(value)
        elif key in _PLACEMENT_KEYS:
            keywords[key] = value
        else:
            raise InputError(f"--spawn has no key {key!r}. {suggest(key, (*_PLACEMENT_KEYS, 'JOINT.position'))}")
    if tilt and len(bare) > 4:
        raise InputError(f"the numbers in --spawn give the whole orientation, so leave {next(iter(tilt))}= out.")
    if bare or tilt:
        keywords["pose"] = place @ Pose.from_xyz_rpy(**tilt) if tilt else place
    return file, keywords


def attachment(text: str) -> tuple[dict[str, Any], list[str]]:
    """Read ``FILE@LINK,x,y,z,roll,pitch,yaw,key=value…`` as the keywords of a `Tool`, and its controllers' files."""
    file, parts = _file_and_parts(text)
    keywords: dict[str, Any] = {"source": file, "args": assignments([p for p in parts if ":=" in p], "--attach")}
    bare = [part for part in parts if "=" not in part]
    if bare and not re.fullmatch(rf"[-+]?{_FLOAT}", bare[0]):
        keywords["to"] = bare.pop(0)
    keywords["pose"] = pose(bare, "--attach")
    controllers = []
    for key, _, value in (part.partition("=") for part in parts if "=" in part and ":=" not in part):
        if key == "controllers":
            controllers.append(value)
        elif key == "name":
            keywords[key] = value
        else:
            raise InputError(f"--attach has no key {key!r}. {suggest(key, ('name', 'controllers'))}")
    return keywords, controllers


def _file_and_parts(text: str) -> tuple[str, list[str]]:
    """Split at the last @, unless that is part of the file's path."""
    file, at, rest = text.rpartition("@")
    if not at or re.search(r"[/\\]|\.(sdf|urdf|xacro|xml)$", rest.partition("=")[0]):
        return text, []
    return file, [part.strip() for part in rest.split(",") if part.strip()]


def message(text: str) -> Any:
    """Read a message as ``ros2 topic pub`` takes it, or as ``gz topic -p`` does, without the outer braces."""
    from bandstand.support.yaml_tree import parse_yaml, yaml_1_1, yaml_1_2

    def scalar(word: str) -> Any:
        """Read a word as ROS's tools do, but take 1e-3 for a number too."""
        return yaml_1_2(word) if isinstance(value := yaml_1_1(word), str) else value

    spaced = text if re.search("[\"']", text) else re.sub(r"(?<=\w):(?=[-+.\d{\[])", ": ", text)
    problems = []
    for attempt in (spaced, f"{{{spaced}}}"):
        try:
            return parse_yaml(attempt, scalars=scalar).plain()
        except InputError as error:
            problems.append(error.message)
    raise InputError(f"--pub needs a message in YAML, such as '{{linear: {{x: 0.2}}}}', not {text!r}: {problems[0]}")


def changes(pairs: list[str], flag: str, *, several: bool = False) -> dict[str, Any]:
    """Read NAME=VALUE with the value in YAML or, with `several`, NAME=VALUE,VALUE as a list."""
    from bandstand.support.yaml_tree import parse_yaml

    found = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        if not (name.strip() and text.strip()):
            raise InputError(f"{flag} needs NAME=VALUE{',VALUE' if several else ''}, not {pair!r}.")
        try:
            found[name.strip().removesuffix(":")] = parse_yaml(f"[{text}]" if several else text).plain()
        except InputError as error:
            raise InputError(f"{flag} {name}: {error.message}") from None
    return found


def time_limit(text: str | None) -> float | None:
    """Read ``--timeout`` as seconds above zero, or as None if it is not given."""
    if text is not None and not duration(text, "--timeout"):
        raise InputError("--timeout must be above zero.")
    return None if text is None else duration(text, "--timeout")
