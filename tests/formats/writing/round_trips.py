"""Write a description, read it back, and say what changed."""

from dataclasses import fields, is_dataclass
from math import isclose
from pathlib import Path

import numpy as np

from bandstand.formats.export.bundle import Bundle
from bandstand.formats.reading import read
from bandstand.formats.writing.sdf import sdf_text
from bandstand.formats.writing.urdf import urdf_text
from bandstand.geometry.pose import Pose
from bandstand.support.errors import Findings


def write(description, path):
    """Return the messages of the findings."""
    bundle, findings = Bundle(path), Findings()
    bundle.save((urdf_text if path.suffix == ".urdf" else sdf_text)(description, bundle, findings), force=False)
    return [finding.message for finding in findings]


def round_trip(description, path):
    messages = write(description, path)
    return read(path, Findings()), messages


def differences(before, after, path=""):
    """Yield the path of each field that differs.

    Files may move, and a material's name means nothing. The root of some parameters only repeats its owner's names.
    """
    if isinstance(before, Pose):
        same = np.allclose(before.matrix, after.matrix, rtol=0, atol=1e-8)
    elif is_dataclass(before) and type(before) is type(after):
        for field in fields(before):
            if field.compare and not f"{path}.{field.name}".endswith(
                ("material.name", "parameters.text", "parameters.attributes")
            ):
                yield from differences(getattr(before, field.name), getattr(after, field.name), f"{path}.{field.name}")
        return
    elif isinstance(before, tuple) and isinstance(after, tuple) and len(before) == len(after):
        for pair in zip(before, after, strict=True):
            yield from differences(*pair, path)
        return
    elif isinstance(before, float) and isinstance(after, float):
        same = isclose(before, after, rel_tol=1e-9, abs_tol=1e-11)
    else:
        same = before == after or (isinstance(before, Path | bytes) and isinstance(after, Path))
    if not same:
        yield path
