"""Domain randomisation: draws parameters afresh for each trial, from its seed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from bandstand.core.randomness import generator
from bandstand.core.simulation import Simulation
from bandstand.experiments.distributions import KINDS, Choice, Distribution, distribution_from
from bandstand.formats.documents import Entry, parse
from bandstand.loading.parameters import Parameter, Parameters
from bandstand.support.errors import NOWHERE, InputError, Source


@dataclass(frozen=True, slots=True)
class _Rule:
    pattern: str
    distribution: Distribution
    effect: Literal["value", "scale", "add"]
    together: bool
    source: Source = field(repr=False)


class Randomisation:
    """Says how parameters vary, as in ``{"*_wheel.mass": {"scale": [0.8, 1.2]}, "pivot.damping": [0, 0.1]}``.

    A draw follows from the seed, the pattern and the name of what it matched, so adding a line changes no other's.

    Args:
        spec: A distribution for each parameter's name or pattern, in the parameter's own unit.
        sources: Each pattern's place in a file, for errors.
    """

    def __init__(self, spec: Mapping[str, Any] | None = None, sources: Mapping[str, Source] | None = None) -> None:
        if not isinstance(spec, Mapping | None):
            raise InputError(f"a randomisation is a dictionary of names and distributions, not {str(spec)[:60]!r}.")
        self._rules = tuple(
            _rule(pattern, Entry.of(value, (sources or {}).get(pattern, NOWHERE)))
            for pattern, value in (spec or {}).items()
        )

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        """Read the ``randomise`` section of a file."""
        if not isinstance(entry.value, dict | None):
            raise entry.error(
                f"'randomise' needs names with distributions, as in 'box.mass: [1, 2]', not {entry.shown()}."
            )
        return cls(entry.value)

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """Return the JSON Schema of that section."""
        plain = {"type": ["number", "string", "boolean", "array"]}
        pair = {"type": "array", "minItems": 2, "maxItems": 2}
        kinds = {**dict.fromkeys((*KINDS, "clip"), pair), "choice": plain}
        inner = {"anyOf": [plain, {"type": "object", "properties": kinds, "additionalProperties": False}]}
        keys = {**kinds, "scale": inner, "add": inner, "together": {"type": "boolean"}}
        rule = {"anyOf": [plain, {"type": "object", "properties": keys, "additionalProperties": False}]}
        return {"type": ["object", "null"], "additionalProperties": rule}

    @property
    def files(self) -> list[Path]:
        """The textures from which it chooses."""
        choices = (rule.distribution for rule in self._rules if isinstance(rule.distribution, Choice))
        return list(dict.fromkeys(each for choice in choices for each in choice.options if isinstance(each, Path)))

    def __repr__(self) -> str:
        return f"Randomisation({list(self._rules)})"

    def __len__(self) -> int:
        return len(self._rules)

    def check(self, sim: Simulation) -> None:
        """Refuse a pattern that matches nothing in `sim`, or a bound that its parameter cannot have.

        The refusal is an `InputError`. Nothing is changed.
        """
        parameters = Parameters(sim)
        for rule in self._rules:
            found = parameters.find(rule.pattern, rule.source)
            for extreme in rule.distribution.extremes():
                try:
                    parameters.check(dict(pair for each in found for pair in _values(parameters, rule, each, extreme)))
                except InputError as error:
                    raise InputError(error.message, rule.source) from None

    def draw(self, sim: Simulation, seed: int) -> dict[str, Any]:
        """Return a trial's values, without setting them.

        Args:
            sim: The simulation in which the patterns are matched, and whose nominal values are scaled or added to.
            seed: The same seed gives the same values.

        Returns:
            Each value by its parameter's full name, and a vector's by component, as `Parameters.set` takes them.
        """
        parameters, values = Parameters(sim), dict[str, Any]()
        for rule in self._rules:
            drawn: dict[tuple[str, int], Any] = {}
            for parameter in parameters.find(rule.pattern, rule.source):
                _check_shape(rule, parameter, rule.distribution.extremes()[0])
                key = ("" if rule.together else parameter.matched, len(parameter.components))
                if key not in drawn:
                    random = generator(seed, f"randomise\0{rule.pattern}\0{key[0]}")
                    drawn[key] = rule.distribution.draw(random, 0 if rule.effect == "scale" else key[1])
                values.update(_values(parameters, rule, parameter, drawn[key]))
        return values

    def apply(self, sim: Simulation, seed: int | None = None) -> dict[str, Any]:
        """Draw values and set them. It belongs just after a reset, which undoes it.

        Args:
            sim: The simulation to change.
            seed: Decides the values. By default, the simulation's own.

        Returns:
            What was set, as `draw` returns it.
        """
        values = self.draw(sim, sim.seed if seed is None else seed)
        Parameters(sim).set(values)
        return values


def _rule(pattern: str, entry: Entry) -> _Rule:
    what, together, effect = repr(pattern), False, "value"
    source, keys = entry.source, dict(entry.value) if isinstance(entry.value, dict) else None
    if keys is not None:
        together = "together" in keys and parse(keys.pop("together"), bool, "'together'")
        entry = replace(entry, value=keys)
        for word in ("scale", "add"):
            if word in keys:
                if len(keys) > 1:
                    other = next(key for key in keys if key != word)
                    raise entry.error(
                        f"{what} has {other!r} beside {word!r}. Put one distribution inside, as in "
                        f"{{{word}: {{normal: [1, 0.1]}}}}."
                    )
                effect, entry = word, keys[word]
    chosen: Any = effect
    return _Rule(pattern, distribution_from(entry, what), chosen, together, source)


def _check_shape(rule: _Rule, parameter: Parameter, drawn: Any) -> None:
    count, is_file = len(parameter.components), isinstance(drawn, str | Path)
    if is_file != (parameter.type is str) or (is_file and rule.effect != "value"):
        wanted = "a choice of files, or 'patterns'" if parameter.type is str else "numbers"
        raise InputError(f"{parameter.name} takes {wanted}.", rule.source)
    if not is_file and np.shape(drawn) not in ((), (count,)):
        has = f"the components {', '.join(parameter.components)}" if count else "one number, drawn from [low, high]"
        raise InputError(f"{parameter.name} has {has}, and is given {np.size(drawn)} numbers.", rule.source)


def _values(parameters: Parameters, rule: _Rule, parameter: Parameter, drawn: Any) -> Iterator[tuple[str, Any]]:
    _check_shape(rule, parameter, drawn)
    if parameter.type is str:
        yield parameter.name, str(drawn)
        return
    if rule.effect != "value":
        nominal = parameters.nominal(parameter)
        if nominal is None or not np.isfinite(nominal).all():
            raise InputError(
                f"{parameter.name} has no finite value to {rule.effect}. Give its range outright.", rule.source
            )
        drawn = np.multiply(nominal, drawn) if rule.effect == "scale" else np.add(nominal, drawn)
    if parameter.bounds:
        drawn = np.clip(drawn, *parameter.bounds)
    if parameter.components:
        names = (f"{parameter.name}.{component}" for component in parameter.components)
        yield from zip(names, np.broadcast_to(drawn, len(parameter.components)).tolist(), strict=True)
    else:
        yield parameter.name, float(drawn) if parameter.type is float else parameter.type(round(float(drawn)))
