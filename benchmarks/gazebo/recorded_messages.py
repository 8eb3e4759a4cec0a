"""Reads the messages that `record_messages` kept, as the ROS messages that they stand for."""

import base64
import json
from pathlib import Path
from typing import Any

from bandstand.messages.gz.schema import Fields, fields_of, is_message, words_of
from bandstand.messages.gz.translation import to_ros

from .cases import HERE, STAGE

WORLDS = STAGE / "sensing"
NAMES = sorted(file.stem for file in WORLDS.glob("*.sdf"))
"""Each ends in the key of its Gazebo."""

_CLASSIC_PIXELS = {3: "RGB_INT8", 13: "R_FLOAT32"}
_CLASSIC_TYPES = {"GPS": "NavSat", "LaserScanStamped": "LaserScan", "WrenchStamped": "Wrench", "ImageStamped": "Image"}


def recording_of(name: str) -> Path:
    """Return the file of what was published in a world."""
    return HERE / "heard" / f"{name}.json"


def recorded_topics(name: str) -> dict[str, dict]:
    """Return a recording's entries by topic."""
    return json.loads(recording_of(name).read_text(encoding="utf-8"))["topics"]


def as_ros(entry: dict, kind: type, *, classic: bool) -> Any:
    """Return an entry's last message as the ROS class `kind`, with Gazebo's own frame."""
    gz_type, message = entry["type"], entry["last"]
    if classic and gz_type == "SonarStamped":
        sonar = message["sonar"]
        return kind(min_range=sonar["range_min"], max_range=sonar["range_max"], range=sonar["range"])
    if classic and gz_type == "Tactile":
        return kind(collision_name=message["collision_name"], pressure=message["pressure"])
    if classic and gz_type.endswith("Stamped"):  # Classic wraps a message to give it a time
        [message] = (part for key, part in message.items() if key != "time")
        message = message | {"pixel_format_type": _CLASSIC_PIXELS.get(message.get("pixel_format"))}
    gz_type = _CLASSIC_TYPES.get(gz_type, gz_type) if classic else gz_type
    return to_ros(gz_value(gz_type, message), gz_type, kind)


def gz_value(kind: str, plain: Any) -> Any:
    """Undo protobuf's JSON, which has text for bytes, enumerations, long integers and what is not finite."""
    if isinstance(plain, list):
        return [gz_value(kind, each) for each in plain]
    if is_message(kind):
        known = fields_of(kind)
        fields: Fields = {name: gz_value(known[name].type, each) for name, each in plain.items() if name in known}
        return fields
    if words := words_of(kind):
        return words.index(plain)
    convert = {"bytes": base64.b64decode, "double": float, "float": float, "string": str, "bool": bool}
    return convert.get(kind, int)(plain)
