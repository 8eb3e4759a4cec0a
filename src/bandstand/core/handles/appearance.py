"""Handles on lights and visuals, which change what cameras see as a world runs.

Edits live in `LiveWorld.looks`, by kind and scoped name. Snapshots keep them, and a reset undoes them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from bandstand.core.handles.base import Handle
from bandstand.core.live_world import LiveWorld, Looks
from bandstand.geometry.material import Color, Material
from bandstand.geometry.pose import Pose, PoseLike, Vector, as_pose
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import VisualDescription
from bandstand.scene.triangles import triangles
from bandstand.scene.world import Ambience
from bandstand.support.arguments import bounded, vector, whole_number
from bandstand.support.arguments import direction as unit_vector
from bandstand.support.errors import Findings, InputError

MOST_LABELS = 255


class HeatSignature(NamedTuple):
    """A texture whose black and white stand for two temperatures, in kelvin."""

    texture: Path
    coldest: float
    hottest: float


_PARTS: WeakKeyDictionary[Layout, dict[str, dict[str, Any]]] = WeakKeyDictionary()


def _parts(layout: Layout) -> dict[str, dict[str, Any]]:
    """Return a layout's lights and visuals as they are described, by scoped name."""
    if layout not in _PARTS:
        lights = {light.name: light for light in layout.world.lights}
        lights |= {scoped(each.name, light.name): light for each in layout.links for light in each.link.lights}
        visuals = {scoped(each.name, visual.name): visual for each in layout.links for visual in each.link.visuals}
        _PARTS[layout] = {"light": lights, "visual": visuals}
    return _PARTS[layout]


class _Look(Handle):
    @classmethod
    def _all(cls, world: LiveWorld) -> dict[str, Any]:
        return {name: cls._find(world, name) for name in cls._places(world.layout)}

    def _now(self) -> Any:
        self._layout()
        return self._world.looks.get((self._kind, self._name), self._place)

    def _keep(self, kind: str, value: Any) -> None:
        self._layout()
        self._world.looks[kind, self._name] = value
        self._world.edits += 1


class Light(_Look):
    """A light. One on a link has a scoped name, and moves with it."""

    _kind = "light"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return _parts(layout)["light"]

    @property
    def on(self) -> bool:
        """Whether it shines."""
        return bool(self._now().on)

    @property
    def color(self) -> Color:
        """Its red, green, blue and opacity, each from 0 to 1."""
        color: Color = self._now().diffuse
        return color

    @property
    def intensity(self) -> float:
        """What its colour is multiplied by."""
        return float(self._now().intensity)

    @property
    def direction(self) -> Vector:
        """Where a spot or directional light shines, in its own frame."""
        direction: Vector = self._now().direction
        return direction

    @property
    def pose(self) -> Pose:
        """Its frame in its link, or in the world if it is on none."""
        pose: Pose = self._now().pose
        return pose

    @property
    def attenuation(self) -> Vector:
        """The constant, linear and quadratic terms by which it fades with the distance in metres."""
        attenuation: Vector = self._now().attenuation
        return attenuation

    def set(
        self,
        *,
        on: bool | None = None,
        color: Iterable[float] | None = None,
        intensity: float | None = None,
        direction: Iterable[float] | None = None,
        pose: PoseLike | None = None,
        cast_shadows: bool | None = None,
        attenuation: Iterable[float] | None = None,
    ) -> None:
        """Change what is given, until the next reset.

        Args:
            on: Whether it shines.
            color: Red, green and blue, each from 0 to 1.
            intensity: What the colour is multiplied by.
            direction: Where a spot or directional light shines, in its own frame.
            pose: In its link, or in the world if it is on none.
            cast_shadows: Whether it casts shadows.
            attenuation: The constant, linear and quadratic terms by which it fades with the distance in metres.
        """
        if attenuation is not None:
            what = "a light's attenuation"
            attenuation = tuple(bounded(term, what, at_least=0) for term in vector(attenuation, what))
        changes = {
            "on": None if on is None else bool(on),
            "diffuse": _color(color, "a light's color"),
            "intensity": _within(intensity, "a light's intensity", inf),
            "direction": None if direction is None else unit_vector(direction, "a light's direction"),
            "pose": None if pose is None else as_pose(pose, "a light's pose"),
            "cast_shadows": None if cast_shadows is None else bool(cast_shadows),
            "attenuation": attenuation,
        }
        self._keep(self._kind, _changed(self._now(), changes))


class Visual(_Look):
    """A visual, by its link's scoped name and its own: ``bot::base_link::lid``."""

    _kind = "visual"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return _parts(layout)["visual"]

    @property
    def color(self) -> Color:
        """Its diffuse red, green, blue and opacity, each from 0 to 1."""
        return self._material().diffuse

    @property
    def emissive(self) -> Color:
        """The colour in which it glows, whatever light falls on it."""
        return self._material().emissive

    @property
    def roughness(self) -> float:
        """From 0, which is polished, to 1."""
        return self._material().roughness

    @property
    def metalness(self) -> float:
        """0 for paint or plastic, and 1 for bare metal."""
        return self._material().metalness

    @property
    def transparency(self) -> float:
        """From 0, which is opaque, to 1."""
        return float(self._now().transparency)

    @property
    def label(self) -> int:
        """Its class for segmentation and bounding-box cameras. Zero is the background."""
        return int(self._world.looks.get(("label", self._name), 0))

    @property
    def temperature(self) -> float | None:
        """What thermal cameras see, in kelvin. None if it has the air's, or a heat signature."""
        heat = self._world.looks.get(("heat", self._name))
        return heat if isinstance(heat, float) else None

    def set(
        self,
        *,
        color: Iterable[float] | None = None,
        emissive: Iterable[float] | None = None,
        texture: str | Path | bytes | None = None,
        roughness: float | None = None,
        metalness: float | None = None,
        transparency: float | None = None,
        label: int | None = None,
        temperature: float | None = None,
    ) -> None:
        """Change what is given, until the next reset. A mesh with several materials is given its first.

        Args:
            color: Red, green and blue, each from 0 to 1. It multiplies the texture.
            emissive: The colour in which it glows.
            texture: An image file or its bytes, or "" for none.
            roughness: From 0, which is polished, to 1. Classic's look shows it only in photographs.
            metalness: 0 for paint or plastic, and 1 for bare metal. The same holds for it.
            transparency: From 0, which is opaque, to 1.
            label: Its class for segmentation and bounding-box cameras, from 0 to 255.
            temperature: What thermal cameras see, in kelvin.
        """
        if texture and not (
            isinstance(texture, bytes) or (isinstance(texture, str | Path) and Path(texture).is_file())
        ):
            raise InputError(f"the texture {str(texture)!r} is not a file.")
        label = None if label is None else whole_number(label, "a label", at_least=0, at_most=MOST_LABELS)
        paint, material = _color(color, "a visual's color"), None
        finish = {"roughness": _within(roughness, "a roughness", 1), "metalness": _within(metalness, "a metalness", 1)}
        if paint or any(each is not None for each in (emissive, texture, roughness, metalness)):
            changes = {"ambient": paint, "diffuse": paint, "emissive": _color(emissive, "a visual's emissive color")}
            material = _changed(self._material(), changes | finish)
            if roughness is not None or metalness is not None:  # a black specular colour would hide the finish
                material = replace(material, specular_weight=material.specular_weight or 1.0)
            if texture is not None:
                image = texture if isinstance(texture, bytes) else Path(texture).absolute()
                material = replace(material, texture=image if texture else None)
        style = {"material": material, "transparency": _within(transparency, "a visual's transparency", 1)}
        heat = _within(temperature, "a temperature, in kelvin,", inf)
        if material or transparency is not None:
            self._keep(self._kind, _changed(self._now(), style))
        if label is not None:
            self._keep("label", label)
        if heat is not None:
            self._keep("heat", heat)

    def _material(self) -> Material:
        visual: VisualDescription = self._now()
        if visual.material:
            return visual.material
        return triangles(visual.shape, visual.source, Findings())[0].material or Material()


def current(look: Light | Visual) -> Any:
    """Return the description of a light or a visual, with the edits that are in force."""
    return look._now()


def material_of(visual: Visual) -> Material:
    """Return the material that a visual now has: its own, or else the first of its mesh."""
    return visual._material()


def set_heat(visual: Visual, heat: float | HeatSignature) -> None:
    """Give a visual one temperature, in kelvin, or a texture of them."""
    visual._keep("heat", heat)


def ambience(layout: Layout, looks: Looks) -> Ambience:
    """Return the ambient light, the sky and the fog as they now are."""
    now: Ambience = looks.get(("ambience", ""), layout.world.ambience)
    return now


def set_ambience(
    world: LiveWorld, ambient: Iterable[float] | None, background: Iterable[float] | None, shadows: bool | None
) -> None:
    """Change the parts of the ambience that are not None."""
    changes = {
        "ambient": _color(ambient, "the ambient light"),
        "background": _color(background, "the background"),
        "sky": None if background is None else False,
        "shadows": None if shadows is None else bool(shadows),
    }
    world.looks["ambience", ""] = _changed(ambience(world.layout, world.looks), changes)
    world.edits += 1


def forget(world: LiveWorld, model: str) -> None:
    """Drop the edits of a model that has been removed, so that another of its name starts as described."""
    world.looks = {key: edit for key, edit in world.looks.items() if not key[1].startswith(f"{model}::")}


def _changed(record: Any, changes: Mapping[str, Any]) -> Any:
    return replace(record, **{name: value for name, value in changes.items() if value is not None})


def _color(values: Any, what: str) -> Color | None:
    if values is None:
        return None
    try:
        red, green, blue, opacity = map(float, (*values, 1) if len(values) == 3 else values)
        if not isinstance(values, str) and all(0 <= part <= 1 for part in (red, green, blue, opacity)):
            return (red, green, blue, opacity)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be red, green, blue and perhaps opacity, each from 0 to 1, not {values!r}.")


def _within(value: Any, what: str, most: float) -> float | None:
    return None if value is None else bounded(value, what, at_least=0, at_most=most)
