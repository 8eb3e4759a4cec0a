"""Reads Biovision's BVH files of captured motion."""

from collections.abc import Iterator

import numpy as np

from bandstand.geometry.files.reading import MAX_COORDINATE, Unreadable, check_nodes, decode, numbers
from bandstand.geometry.pose import Array
from bandstand.geometry.pose_arrays import rigid_parts, turns
from bandstand.geometry.skeleton import NO_BONE, Clip, Rig, Skeleton

_CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in "xyz"]

_Lines = Iterator[tuple[int, list[str]]]


def read_bvh(data: bytes) -> Rig:
    """Return a file's skeleton and its motion, in the file's own units. Raises `Unreadable`."""
    text = decode(data).replace("{", " { ").replace("}", " } ")
    lines = ((number, words) for number, line in enumerate(text.split("\n"), 1) if (words := line.split()))
    if next(lines, (0, [""]))[1][0].upper() != "HIERARCHY":
        raise Unreadable("does not begin with HIERARCHY. Check that it is a BVH file.")
    skeleton, channels = _hierarchy(lines)
    interval, frames = _motion(lines, sum(map(len, channels)))
    transforms, columns = np.tile(skeleton.rest, (len(frames), 1, 1, 1)), iter(frames.T)
    for bone, own in enumerate(channels):
        for channel in own:
            if channel < 3:
                transforms[:, bone, channel, 3] = next(columns)
            else:
                transforms[:, bone] = transforms[:, bone] @ turns(np.eye(3)[channel - 3], np.radians(next(columns)))
    return Rig(skeleton, Clip(np.arange(len(frames), dtype=float) * interval, *rigid_parts(transforms)))


def _hierarchy(lines: _Lines) -> tuple[Skeleton, list[list[int]]]:
    """Read up to MOTION. Return the skeleton, and each bone's channels as indices of `_CHANNELS`."""
    names: list[str] = []
    parents: list[int] = []
    rest: list[Array] = []
    channels: list[list[int]] = []
    inside: list[int | None] = []  # None stands for an end site, which is no bone
    for line, words in lines:
        keyword, values = words[0].upper(), [word for word in words[1:] if word not in ("{", "}")]
        if keyword == "MOTION" and names and not inside:
            return Skeleton(tuple(names), tuple(parents), np.array(rest)), channels
        bone = inside[-1] if inside else None
        if (keyword == "ROOT" and not names) or (keyword == "JOINT" and bone is not None):
            check_nodes(len(names), len(inside))
            inside.append(len(names))
            names.append(" ".join(values))
            parents.append(NO_BONE if bone is None else bone)
            rest.append(np.eye(4))
            channels.append([])
        elif keyword == "END" and bone is not None:
            inside.append(None)
        elif keyword == "OFFSET" and inside:
            if bone is not None:
                rest[bone][:3, 3] = _row(values, 3, line)
        elif keyword == "CHANNELS" and bone is not None:
            if unknown := [each for each in values[1:] if each.lower() not in _CHANNELS]:
                raise Unreadable(f"has a channel {unknown[0][:40]!r}, which is no position or rotation.", line)
            channels[bone] = [_CHANNELS.index(each.lower()) for each in values[1:]]
        elif keyword not in ("{", "}") or not inside:
            raise Unreadable(f"has {words[0][:40]!r} out of place. Export it again, with one skeleton.", line)
        del inside[max(len(inside) - words.count("}"), 0) :]
    raise Unreadable("ends before its MOTION. Copy or export it again.")


def _motion(lines: _Lines, width: int) -> tuple[float, Array]:
    """Return the seconds from one frame to the next, and a row of all channels for each frame."""
    stated = []
    for name in ("Frames", "Frame Time"):
        line, words = next(lines, (0, []))
        label, _, value = " ".join(words).partition(":")
        if label.strip().lower() != name.lower() or not (number := _row(value.split(), 1, line)[0]) > 0:
            raise Unreadable(f"lacks '{name}:' with a number above zero. Export it again.", line)
        stated.append(float(number))
    frames = [_row(words, width, line) for _, (line, words) in zip(range(int(stated[0])), lines, strict=False)]
    if not frames or len(frames) < stated[0] - 1:  # some exporters count one too many
        raise Unreadable(f"has {len(frames):,} of its {stated[0]:,.0f} frames: it is cut short. Copy it again.")
    return stated[1], np.array(frames)


def _row(words: list[str], count: int, line: int) -> Array:
    values = numbers(" ".join(words), line)
    if len(values) != count or not (np.abs(values) < MAX_COORDINATE).all():
        raise Unreadable(f"has a line that is not {count} finite numbers. Export it again.", line)
    return values
