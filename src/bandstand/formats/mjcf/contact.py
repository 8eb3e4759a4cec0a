"""MuJoCo's rules for what collides and with how much friction, restated in the description's.

MuJoCo tests one geom's contype against the other's conaffinity and takes the larger friction. The description has one
mask for each collision and takes the smaller friction. Geoms are sorted into classes that behave alike, each class
gets the values that give the same contacts with the ground, and any pair of classes that then differs is reported.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations_with_replacement
from math import inf, sqrt
from typing import NamedTuple

import mujoco
import numpy as np

from bandstand.formats.mjcf.document import MjcfDocument
from bandstand.scene.dynamics import Surface
from bandstand.support.errors import Findings, Source

_MOST_CLASSES_COMPARED = 300
_SOLREF, _SOLIMP = (0.02, 1.0), (0.9, 0.95, 0.001, 0.5, 2.0)
"""MuJoCo's defaults. A geom that has them is left to the engine, as one from any other format is."""


class _ContactClass(NamedTuple):
    """What MuJoCo consults of a geom to decide whether it collides, and with what friction."""

    contype: int
    conaffinity: int
    priority: int
    dimensions: int
    friction: float
    static: bool

    def touches(self, other: "_ContactClass") -> bool:
        """Whether the masks let the two collide, and at least one can move."""
        matches = self.contype & other.conaffinity or other.contype & self.conaffinity
        return bool(matches) and not (self.static and other.static)

    @property
    def mask(self) -> int:
        """Its two masks as the single one that a description has."""
        return self.contype | self.conaffinity


class ContactRules:
    """Gives each geom the surface that comes nearest to how MuJoCo would make it collide."""

    def __init__(self, document: MjcfDocument, sources: Mapping[int, Source], findings: Findings) -> None:
        model = self._model = document.model
        self._sources, self._findings = sources, findings
        paired = {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}
        disabled = model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT
        self._classes: dict[int, _ContactClass] = {}
        for geom in range(0 if disabled else model.ngeom):
            masks = int(model.geom_contype[geom]), int(model.geom_conaffinity[geom])
            if any(masks) or geom in paired:
                contype, conaffinity = (
                    masks if any(masks) else (1, int(model.body_weldid[model.geom_bodyid[geom]] == 0))
                )
                self._classes[geom] = _ContactClass(
                    contype,
                    conaffinity,
                    int(model.geom_priority[geom]),
                    int(model.geom_condim[geom]),
                    float(model.geom_friction[geom, 0]),
                    is_static(model, model.geom_bodyid[geom]),
                )
        self._examples = {kind: geom for geom, kind in reversed(self._classes.items())}
        self._compared = list(self._examples)[:_MOST_CLASSES_COMPARED]
        self._frictions = {kind: self._friction_against_ground(kind) for kind in self._examples}
        self._masks_matter = len({kind.mask for kind in self._examples}) > 1
        self._report_differences()

    def surface(self, geom: int) -> Surface | None:
        """Return how a geom collides, or None if it does not."""
        kind = self._classes.get(geom)
        if kind is None:
            return None
        friction = self._frictions[kind]
        spin = float(self._model.geom_friction[geom, 1]) if kind.dimensions > 3 else 0.0
        solref, solimp = (tuple(values[geom].tolist()) for values in (self._model.geom_solref, self._model.geom_solimp))
        return Surface(
            solref=None if solref == _SOLREF or not (min(solref) > 0 or solref[0] < 0 >= solref[1]) else solref,
            solimp=None if solimp == _SOLIMP else tuple(np.clip(solimp, 0, (1, 1, inf, inf, inf)).tolist()),
            mu=friction,
            mu2=friction,
            # SDFormat's torsional friction is 3π/16 × coefficient × patch radius × normal force.
            torsional_patch_radius=spin / (3 * mujoco.mjPI / 16),
            collide_bitmask=kind.mask if self._masks_matter else Surface().collide_bitmask,
            source=self._sources[geom],
        )

    def touch_each_other(self, geoms: list[int]) -> bool:
        """Tell whether the masks let any of these geoms collide with another."""
        kinds = {self._classes[geom] for geom in geoms if geom in self._classes}
        return any(one.touches(other) for one in kinds for other in kinds)

    def _between(self, one: _ContactClass, other: _ContactClass) -> float:
        if one.priority != other.priority:
            one = other = max(one, other, key=lambda kind: kind.priority)
        if max(one.dimensions, other.dimensions) == 1:
            return 0.0
        rule = mujoco.mjtFricMix(self._model.opt.fricmix).name
        if rule.endswith("GEOMETRIC"):
            return sqrt(one.friction * other.friction)
        return (min if rule.endswith("MIN") else max)(one.friction, other.friction)

    def _friction_against_ground(self, kind: _ContactClass) -> float:
        opposite = [other for other in self._compared if other.static != kind.static and kind.touches(other)]
        return max((self._between(kind, other) for other in opposite), default=kind.friction)

    def _report_differences(self) -> None:
        for kind, geom in self._examples.items():
            if kind.dimensions == 6:
                self._findings.ignored(self._sources[geom], 'rolling friction is not modelled: condim="6" acts as "4".')
        pairs = list(combinations_with_replacement(self._compared, 2))
        for one, other in pairs:
            wanted, given = self._between(one, other), min(self._frictions[one], self._frictions[other])
            if one.touches(other) and abs(wanted - given) > 1e-9:
                self._findings.approximated(
                    self._sources[self._examples[one]],
                    f"between this geom and those like {self._where(other)}, friction is {given:g}, not {wanted:g}: "
                    "each surface has one friction, and the smaller counts. Other pairs may differ too.",
                )
                break
        roots: dict[_ContactClass, set[int]] = defaultdict(set)
        for geom, kind in self._classes.items():
            roots[kind].add(self._model.body_rootid[self._model.geom_bodyid[geom]])
        for one, other in pairs:
            between_models = len(roots[one] | roots[other]) > 1
            if between_models and one.mask & other.mask and not one.touches(other) and not one.static & other.static:
                self._findings.approximated(
                    self._sources[self._examples[one]],
                    f"this geom collides with those like {self._where(other)} in other models, though contype and "
                    "conaffinity keep them apart. Give them no bit in common.",
                )
                break

    def _where(self, kind: _ContactClass) -> str:
        geom = self._examples[kind]
        name = self._model.geom(geom).name
        return repr(name) if name else f"the one on line {self._sources[geom].line}"


def is_static(model: mujoco.MjModel, body: int) -> bool:
    """Tell whether no joint moves a body."""
    return bool(model.body_dofnum[model.body_weldid[body]] == 0)
