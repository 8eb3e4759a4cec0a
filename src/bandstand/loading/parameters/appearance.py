"""The parameters of lights, colours and textures."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from bandstand.core.handles.appearance import ambience, current, material_of
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.loading.parameters.base import XYZ, Draft, Quantity
from bandstand.loading.parameters.patterns import PATTERNS, is_pattern, pattern_image

_COLOR: dict[str, Any] = {"components": ("r", "g", "b"), "bounds": (0.0, 1.0)}


def of_light(sim: Simulation, name: str) -> dict[str, Quantity]:
    """Return the quantities of a light, by their names."""
    light = sim.light(name)

    def plain(keyword: str, **facts: Any) -> Quantity:
        return _quantity(lambda: getattr(light, keyword), lambda value: light.set(**{keyword: value}), **facts)

    return {
        "color": _quantity(lambda: light.color[:3], lambda color: light.set(color=color), **_COLOR),
        "intensity": plain("intensity", bounds=(0.0, inf)),
        "direction": plain("direction", components=XYZ),
        "on": plain("on", type=bool),
        "position": _quantity(
            lambda: current(light).pose.xyz,
            lambda position: light.set(pose=Pose(position, current(light).pose.wxyz)),
            components=XYZ,
            unit="m",
        ),
    }


def of_visual(sim: Simulation, name: str) -> dict[str, Quantity]:
    """Return a visual's colour, emissive colour, finish, transparency and texture."""
    visual = sim.visual(name)

    def share(keyword: str) -> Quantity:
        return _quantity(
            lambda: getattr(visual, keyword), lambda value: visual.set(**{keyword: value}), bounds=(0.0, 1.0)
        )

    return {
        "color": _quantity(
            lambda: visual.color[:3], lambda color: visual.set(color=(*color, visual.color[3])), **_COLOR
        ),
        "emissive": _quantity(lambda: visual.emissive[:3], lambda color: visual.set(emissive=color), **_COLOR),
        **{keyword: share(keyword) for keyword in ("roughness", "metalness", "transparency")},
        "texture": _quantity(
            lambda: _name_of(material_of(visual).texture),
            lambda name: visual.set(texture=pattern_image(name) if is_pattern(name) else name),
            type=str,
        ),
    }


def of_scene(sim: Simulation) -> dict[str, Quantity]:
    """Return the scene's ambient light, background and shadows."""

    def plain(keyword: str, **facts: Any) -> Quantity:
        def read() -> Any:
            value = getattr(ambience(sim.runtime.layout, sim.runtime.looks), keyword)
            return value[:3] if isinstance(value, tuple) else value

        return _quantity(read, lambda value: sim.set_scene(**{keyword: value}), **facts)

    return {
        "ambient": plain("ambient", **_COLOR),
        "background": plain("background", **_COLOR),
        "shadows": plain("shadows", type=bool),
    }


def _name_of(texture: object) -> str | None:
    """A texture that is inside a mesh's file has none."""
    if isinstance(texture, bytes):
        return next((name for name in PATTERNS if pattern_image(name) == texture), None)
    return str(texture or "")


def _quantity(read: Callable[[], Any], change: Callable[[Any], object], **facts: Any) -> Quantity:
    def write(draft: Draft, value: Any, _: object) -> None:
        draft.looks.append(partial(change, value))

    return Quantity(read=lambda _: read(), write=write, **facts)
