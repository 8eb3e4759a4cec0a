"""Writes what was fitted: the changed model, an overlay where that does not suffice, and ranges to randomise in."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isclose
from pathlib import Path
from typing import Any

import yaml

from bandstand.core.simulation import Simulation
from bandstand.formats.overlay import overlay_text
from bandstand.geometry.pose import Pose
from bandstand.loading.parameters import Parameters
from bandstand.reality.calibration.checkpoint import Checkpoint
from bandstand.reality.calibration.model import CalibratedModel
from bandstand.reality.calibration.patching import patched, path_from
from bandstand.reality.calibration.result import Estimate
from bandstand.support.errors import InputError
from bandstand.support.storage import staged

RANGES, REPORT, RESULT = "ranges.yaml", "report.html", "result.json"


def names_for(file: str) -> tuple[str, str]:
    """Return the names of a model's changed copy and of its overlay."""
    name = Path(file.rpartition("://")[2]).name
    return f"{Path(name).stem}.calibrated{Path(name).suffix}", f"{name.partition('.')[0]}.overlay.xml"


def write_model(
    model: CalibratedModel, sim: Simulation, values: Mapping[str, Any], checkpoint: Checkpoint
) -> dict[str, Path]:
    """Write the changed copy, load it, and write an overlay too unless that gives just the model that was fitted."""
    sim.reset()
    old, parameters, options = sim.runtime.layout, Parameters(sim), model.options
    parameters.set(values)
    file, files = source_of(model, sim), {}
    copy, overlay = names_for(str(file or model.file))
    if file and (data := patched(file, old, sim.runtime.layout, checkpoint.folder)):
        files["corrected"] = files["model"] = checkpoint.write(copy, data)
    else:
        checkpoint.withdraw(copy)
    if files and _loads_alike(CalibratedModel(str(staged(files["model"])), options), sim, values):
        checkpoint.withdraw(overlay)
        return files
    text = overlay_text(
        model.file if "://" in model.file else path_from(checkpoint.folder, Path(model.file)),
        values,
        args=options["args"],
        search=[path_from(checkpoint.folder, folder) for folder in options["search"]],
        physics=({"step": options["step"]} if options["step"] else {}) | options["solver"],
    )
    files["corrected"] = files["overlay"] = checkpoint.write(overlay, text)
    return files


def source_of(model: CalibratedModel, sim: Simulation) -> Path | None:
    """Return the file that was read, which the name of a folder or a URI does not tell."""
    file = Path(model.file if Path(model.file).is_file() else sim.runtime.layout.world.source.file)
    return file if file.is_file() else None


def ranges_text(estimates: Mapping[str, Estimate]) -> str:
    """Return YAML that randomises each parameter within its interval."""
    ranges = {
        name: [float(f"{end:.7g}" if abs(end) < 1000 else f"{end:.4f}") for end in (each.low, each.high)]
        for name, each in estimates.items()
    }
    text = yaml.safe_dump(
        {"version": 1, "randomise": ranges}, default_flow_style=None, sort_keys=False, allow_unicode=True
    )
    return f"# The interval of each fitted value. A robot that wears, or another like it, varies by more.\n{text}"


def _loads_alike(model: CalibratedModel, fitted: Simulation, values: Mapping[str, Any]) -> bool:
    try:
        with model.load(step=None, solver={}) as sim:
            found, wanted = Parameters(sim), Parameters(fitted)
            named = all(_close([*found.values(name).values()], [*wanted.values(name).values()]) for name in values)
            # From its new folder, the copy may not be allowed the meshes that lie beside the original.
            whole = len(sim.findings) <= len(fitted.findings)
            return named and whole and _close(_mechanics(sim), _mechanics(fitted))
    except InputError:
        return False


def _mechanics(sim: Simulation) -> list[Any]:
    layout = sim.runtime.layout
    links = [
        (
            each.link.pose,
            each.link.inertial,
            [(one.surface, getattr(one.shape, "radius", 0)) for one in each.link.collisions],
        )
        for each in layout.links
    ]
    return [links, [each.joint.axes for each in layout.joints], layout.world.gravity, layout.world.physics]


def _close(one: Any, other: Any) -> bool:
    if isinstance(one, Pose):
        return _close((*one.xyz, *one.wxyz), (*other.xyz, *other.wxyz))
    if is_dataclass(one) and type(one) is type(other):
        return all(_close(getattr(one, each.name), getattr(other, each.name)) for each in fields(one) if each.compare)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_close, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return bool(one == other)
