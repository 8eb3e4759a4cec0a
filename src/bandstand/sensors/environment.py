"""A table of quantities over space and time, such as humidity or a current, and the sensor that reads it."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import Literal

import numpy as np

from bandstand.core.own_files import find_own_file
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Vector, conjugate, rotate
from bandstand.messages import Float64, Vector3
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.support.errors import InputError, Source, suggest
from bandstand.support.text import decode

_MOST_EMPTY = 100
"""A table is no grid if its times and coordinates make more than this many points for each of its rows."""


@dataclass(frozen=True, kw_only=True)
class EnvironmentSettings:
    data: str = setting(doc="A CSV file beside this one or on the search path, with a row for each point of a grid.")
    time: str = setting("t", tag="dimensions/time", doc="The column of times, in seconds.")
    x: str = setting("x", tag="dimensions/space/x", doc="The column of the world's x, in metres.")
    y: str = setting("y", tag="dimensions/space/y", doc="Likewise.")
    z: str = setting("z", tag="dimensions/space/z", doc="Likewise.")
    ignore_time: bool = setting(False, tag="dimensions/ignore_time", doc="Whether the first time's values always hold.")
    reference: str = setting("global", tag="dimensions/space/@reference", doc="Any but `global` is a finding.")


class EnvironmentTable(Plugin):
    """Loads the quantities that environmental sensors measure. Each further column of its file is one."""

    Settings = EnvironmentSettings
    spellings = (Spelling("gz-sim", "gz-sim-environment-preload-system", name="EnvironmentPreload"),)
    needs_model = False
    settings: EnvironmentSettings

    def setup(self) -> None:
        settings = self.settings
        self.quantities: dict[str, Array] = {}
        """By name, the values over time, x, y and z."""
        if settings.reference != "global":
            message = f"{self.name} has no effect: give its points in the world's frame, not as {settings.reference!r}."
            self.findings.ignored(self.source, message)
        elif path := find_own_file(self, settings.data):
            self._fill(_read_columns(path), Source(str(path)))

    def _fill(self, columns: dict[str, Array], source: Source) -> None:
        dimensions = self.settings.time, self.settings.x, self.settings.y, self.settings.z
        for name in dimensions:
            if name not in columns:
                raise InputError(f"the table has no column {name!r} of numbers. {suggest(name, columns)}", source)
            if np.isnan(columns[name]).any():
                raise InputError(f"column {name!r} has a blank. Each line needs its time and place.", source)
        self._axes, places = zip(*(np.unique(columns[name], return_inverse=True) for name in dimensions), strict=True)
        shape = [len(axis) for axis in self._axes]
        if prod(shape) > _MOST_EMPTY * len(places[0]):
            raise InputError("the table's points do not lie on a grid. Resample them on one.", source)
        for name in (name for name in columns if name not in dimensions):
            self.quantities[name] = np.full(shape, np.nan)
            self.quantities[name][places] = columns[name]

    def value(self, quantity: str, position: Vector) -> float:
        """Interpolate a quantity linearly, now and at a point in the world. Outside the table it is NaN."""
        values, time = self.quantities[quantity], self._axes[0][0] if self.settings.ignore_time else self.sim.time
        for axis, at in zip(self._axes, (time, *position), strict=True):
            if not axis[0] - 1e-6 <= at <= axis[-1] + 1e-6:
                return np.nan
            index, share = divmod(np.interp(at, axis, np.arange(len(axis))), 1)
            values = values[int(index)] * (1 - share) + (values[int(index) + 1] * share if share else 0.0)
        return float(values)


def environment_at(plugin: Plugin, quantity: str, position: Vector) -> float:
    """Return a quantity at a point in the world, or NaN outside its table. One that no table has is a finding."""
    tables = [each for each in plugin.sim.plugins.values() if isinstance(each, EnvironmentTable)]
    if table := next((each for each in tables if quantity in each.quantities), None):
        return table.value(quantity, position)
    hint = suggest(quantity, [name for each in tables for name in each.quantities])
    message = f"{plugin.name} gets nothing: no gz-sim-environment-preload-system has loaded {quantity!r}. {hint}"
    plugin.findings.ignored(plugin.source, message)
    return np.nan


def vector_at(plugin: Plugin, quantities: Sequence[str], position: Vector) -> Array:
    """Return three quantities as `environment_at` does, with zero for each whose name is empty."""
    return np.array([environment_at(plugin, each, position) if each else 0.0 for each in quantities])


def _read_columns(path: Path) -> dict[str, Array]:
    """Return the columns that have a name and any number. A blank cell is NaN."""
    try:
        lines = decode(path.read_bytes()).splitlines()
        separator = max(",;\t", key=next(filter(str.strip, lines), "").count)
        rows = [
            (line, row) for line, row in enumerate(csv.reader(lines, delimiter=separator), 1) if "".join(row).strip()
        ]
    except (OSError, csv.Error) as error:
        raise InputError(f"cannot read the table: {error}.", Source(str(path))) from None
    if len(rows) < 2:
        raise InputError("the table needs a line of names, and then lines of numbers.", Source(str(path)))
    (_, names), *rows = rows
    for line, row in rows:
        if len(row) > len(names) and "".join(row[len(names) :]).strip():
            message = (
                f"this line has {len(row)} cells, and the first names {len(names)}. Begin with the columns' names."
            )
            raise InputError(message, Source(str(path), line))
    columns = {}
    for index, name in enumerate(map(str.strip, names)):
        cells = [row[index].strip() if index < len(row) else "" for _, row in rows]
        numbers = np.array([_number(cell, decimal_comma=separator != ",") for cell in cells])
        if name and np.isfinite(numbers).any():
            if wrong := np.flatnonzero(np.isinf(numbers)).tolist():
                message = f"column {name!r} needs finite numbers or blanks, not {cells[wrong[0]]!r}."
                raise InputError(message, Source(str(path), rows[wrong[0]][0]))
            columns[name] = numbers
    return columns


def _number(cell: str, *, decimal_comma: bool) -> float:
    """Return a cell's number, NaN for a blank, or infinity for anything else."""
    try:
        return float(cell.replace(",", ".") if decimal_comma else cell) if cell else np.nan
    except ValueError:
        return np.inf


@dataclass(frozen=True, kw_only=True)
class EnvironmentalSensorSettings(SensorSettings):
    kind: str = setting("", tag="@gz:type", doc="`environmental_sensor/QUANTITY`.")
    output_format: Literal["scalar", "vector3"] = setting("scalar", doc="For a `Float64` or a `Vector3`.")
    environment_variable: str = setting("", doc="The quantity of a scalar, in place of that in the type.")
    environment_variable_x: str = setting("", doc="The quantity of a vector's x. Without one, that is zero.")
    environment_variable_y: str = setting("", doc="Likewise.")
    environment_variable_z: str = setting("", doc="Likewise.")
    transform_type: Literal["GLOBAL", "LOCAL", "ADD_VELOCITY_GLOBAL", "ADD_VELOCITY_LOCAL"] = setting(
        "GLOBAL", doc="Whether a vector is in the world's axes or the sensor's, and whether its velocity is taken off."
    )


class EnvironmentalSensor(SensorPlugin):
    """A quantity of the world's environment table, where the sensor is. Outside the table it sends nothing."""

    types = ("environmental_sensor",)
    default_topic = "environmental_sensor"
    Settings = EnvironmentalSensorSettings

    def setup(self) -> None:
        settings, named = self.settings, self.settings.kind.partition("/")[2]
        parts = [getattr(settings, f"environment_variable_{axis}") for axis in "xyz"]
        scalar = partial(self._scalar, settings.environment_variable or named)
        kind, measure = (
            (Float64, scalar) if settings.output_format == "scalar" else (Vector3, partial(self._vector, parts))
        )
        for outlet in self.outlets:
            self.output(outlet, kind, measure, settings.topic or f"{outlet.settings.topic}/{named}")

    def _scalar(self, quantity: str) -> Float64 | None:
        return None if np.isnan(value := environment_at(self, quantity, self.frame.pose.xyz)) else Float64(value)

    def _vector(self, quantities: list[str]) -> Vector3 | None:
        vector, transform = vector_at(self, quantities, self.frame.pose.xyz), self.settings.transform_type
        if np.isnan(vector).any():
            return None
        x, y, z = (vector - self.frame.linear_velocity * transform.startswith("ADD_VELOCITY")).tolist()
        return Vector3(
            *(rotate(conjugate(self.frame.pose.wxyz), (x, y, z)) if transform.endswith("LOCAL") else (x, y, z))
        )
