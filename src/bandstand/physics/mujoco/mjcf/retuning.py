"""Changes the gains of MJCF's actuators and the springs of its tendons in a compiled model, without compiling again."""

from dataclasses import replace
from typing import Any

import numpy as np

from bandstand.physics.mujoco.mjcf.translation import Share
from bandstand.scene.layout import Layout
from bandstand.scene.mjcf import MjcfElement, MjcfModel

_TUNABLE = {
    "actuator": ("gainprm", "biasprm", "gear", "forcerange", "forcelimited", "delay"),
    "tendon": ("stiffness", "damping", "frictionloss"),
}


def can_retune(shares: list[Share], layout: Layout) -> bool:
    """Tell whether a layout's records differ from those of a compiled model in nothing but those numbers."""
    places = [(name, number) for name, placed in layout.models.items() for number in range(len(placed.model.mjcf))]
    if places != [(share.model, share.number) for share in shares]:
        return False
    pairs = ((share.record, layout.models[share.model].model.mjcf[share.number]) for share in shares)
    return all(old is new or _untuned(old) == _untuned(new) for old, new in pairs)


def retune(model: Any, shares: list[Share], layout: Layout) -> bool:
    """Write a layout's numbers into a model that `can_retune` to it. Return whether a gear changed."""
    geared = False
    for share in shares:
        old, share.record = share.record, layout.models[share.model].model.mjcf[share.number]
        for before, element in zip(old.elements, share.record.elements, strict=True) if old is not share.record else ():
            if before is element or element.kind not in _TUNABLE or (element.kind, element.name) not in share.made:
                continue
            index = share.made[element.kind, element.name].id
            if element.kind == "tendon":
                for name in _TUNABLE["tendon"]:
                    getattr(model, f"tendon_{name}")[index] = np.ravel(element.get(name))[0]
                continue
            for name in ("gainprm", "biasprm", "forcerange", "forcelimited", "delay"):
                getattr(model, f"actuator_{name}")[index] = element.get(name)
            model.actuator_gear[model.actuator_outadr[index]] = element.get("gear")
            geared |= before.get("gear") != element.get("gear")
    return geared


def _untuned(record: MjcfModel) -> MjcfModel:
    def plain(element: MjcfElement) -> MjcfElement:
        if not (tunable := _TUNABLE.get(element.kind)):
            return element
        return replace(element, attributes=tuple(each for each in element.attributes if each[0] not in tunable))

    return replace(record, elements=tuple(map(plain, record.elements)))
