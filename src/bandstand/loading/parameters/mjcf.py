"""The parameters of MJCF's actuators and tendons."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil, inf
from typing import Any

from bandstand.core.overrides import Key
from bandstand.loading.parameters.base import PHYSICS, Draft, Lookup, Quantity
from bandstand.scene.mjcf import MjcfElement
from bandstand.support.errors import InputError

_FIXED_GAIN, _AFFINE_BIAS = 0, 1
"""MuJoCo's numbers for them. Such an actuator's force is gain × ctrl + b₀ − kp × length − kv × velocity."""

_LONGEST_DELAY = 10.0

Change = Callable[[MjcfElement, float], dict[str, Any]]


def of_element(model: str, record: int, index: int, element: MjcfElement) -> dict[str, Quantity]:
    """Return the quantities of an actuator or a tendon, which is at an `index` in one of a model's records."""
    key = Key("model", model, "mjcf")

    def read_now(read: Callable[[MjcfElement], float], lookup: Lookup) -> float:
        return float(read(lookup(key)[record].elements[index]))

    def quantity(name: str, read: Callable[[MjcfElement], float], change: Change, *, signed: bool = False) -> Quantity:
        def write(draft: Draft, value: float, _: object) -> None:
            if value < 0 and not signed:
                raise InputError(f"the {name} of {element.kind} {element.name!r} must be zero or more, not {value:g}.")
            records = list(draft(key))
            elements = list(records[record].elements)
            attributes = dict(elements[index].attributes) | change(elements[index], value)
            elements[index] = replace(elements[index], attributes=tuple(attributes.items()))
            records[record] = replace(records[record], elements=tuple(elements))
            draft.changes[key] = tuple(records)

        return Quantity(read=partial(read_now, read), write=write)

    def first_of(name: str, attribute: str, *, signed: bool = False) -> Quantity:
        return quantity(
            name, lambda it: it.get(attribute)[0], lambda it, value: _with(it, attribute, 0, value), signed=signed
        )

    if element.kind == "tendon":
        friction = quantity("friction", lambda it: it.get("frictionloss"), lambda _, value: {"frictionloss": value})
        springs = {"stiffness": first_of("stiffness", "stiffness"), "tendon_damping": first_of("damping", "damping")}
        return springs | {"tendon_friction": friction}
    quantities = {
        "gear": first_of("gear", "gear", signed=True),
        "max_force": quantity(
            "max_force", _max_force, lambda _, most: {"forcerange": (-most, most), "forcelimited": 1}
        ),
    }

    def write_delay(draft: Draft, delay: float, given: Any) -> None:
        """MuJoCo keeps a control for each step. Only a buffer that has to grow makes it compile the model again."""
        if delay > _LONGEST_DELAY:
            raise InputError(f"the ctrl_delay of {element.name!r} may be {_LONGEST_DELAY:g} s at most, not {delay:g}.")
        needed = ceil(delay / draft(PHYSICS).step) + 1 if delay else 0
        quantity("ctrl_delay", _delay, partial(_delayed, samples=needed)).write(draft, delay, given)

    quantities["ctrl_delay"] = Quantity(read=partial(read_now, _delay), write=write_delay, unit="s")
    if element.get("gaintype") == _FIXED_GAIN:
        quantities["gain"] = first_of("gain", "gainprm", signed=True)
    if element.get("biastype") == _AFFINE_BIAS:
        quantities["kp"] = quantity("kp", lambda it: -it.get("biasprm")[1], _servo_change(element, 1))
        quantities["kv"] = quantity("kv", lambda it: -it.get("biasprm")[2], _servo_change(element, 2))
    return quantities


def _with(element: MjcfElement, attribute: str, place: int, value: float) -> dict[str, Any]:
    values = element.get(attribute)
    return {attribute: (*values[:place], value, *values[place + 1 :])}


def _delay(element: MjcfElement) -> float:
    return float(element.get("delay"))


def _delayed(element: MjcfElement, delay: float, samples: int) -> dict[str, Any]:
    return {"delay": delay, "nsample": max(element.get("nsample"), samples)}


def _max_force(element: MjcfElement) -> float:
    return float(max(map(abs, element.get("forcerange")))) if element.get("forcelimited") else inf


def _servo_change(as_read: MjcfElement, place: int) -> Change:
    """A servo's gain keeps its ratio to the term that it works against, so that a control still means the same."""
    bias = as_read.get("biasprm")
    leading = as_read.get("gaintype") == _FIXED_GAIN and bias[place] and not (place == 2 and bias[1])

    def change(element: MjcfElement, value: float) -> dict[str, Any]:
        gain = _with(element, "gainprm", 0, -value * as_read.get("gainprm")[0] / bias[place]) if leading else {}
        return _with(element, "biasprm", place, -value) | gain

    return change
