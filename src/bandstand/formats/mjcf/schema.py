"""What of MJCF the description holds. Whatever else a file says becomes a finding at its line."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import mujoco

from bandstand.scene.node import Node
from bandstand.support.errors import Findings, Impact, suggest

SOLVER_NUMBERS = ("iterations", "tolerance", "impratio", "noslip_iterations", "density", "viscosity")

_PLACE = "name class pos quat axisangle xyaxes zaxis euler"
_HELD = {
    "camera": f"{_PLACE} fovy resolution ipd focal focalpixel sensorsize",
    "light": "name class directional type castshadow active pos dir range attenuation cutoff exponent diffuse specular",
    "material": "name class texture texrepeat texuniform emission specular shininess rgba",
}
"""The attributes that are read, for each element of which some are not."""
_HELD_BY_LINKS = {
    "option": f"gravity fricmix timestep magnetic integrator solver cone {' '.join(SOLVER_NUMBERS)}",
    "flag": "gravity contact",
    "joint": "name class type group pos axis springdamper limited range stiffness ref springref damping frictionloss "
    "actuatorfrclimited actuatorfrcrange",
    "geom": f"{_PLACE} type contype conaffinity condim group priority size material friction mass density shellinertia "
    "fromto hfield mesh fitscale rgba castshadow solref solimp",
}
"""Likewise, those that reach the links, the joints and the world's settings. The MuJoCo engine has the rest too."""

_DEFAULTS = {
    "armature": "0",
    "margin": "0",
    "gap": "0",
    "adhesion": "0",
    "reflectance": "0",
    "wind": "0 0 0",
    "ambient": "0 0 0",
    "mode": "fixed",
    "projection": "perspective",
    "fluidshape": "none",
    "actuatorgravcomp": "false",
    **dict.fromkeys(("solreflimit", "solreffriction"), "0.02 1"),
    **dict.fromkeys(("solimplimit", "solimpfriction"), "0.9 0.95 0.001 0.5 2"),
}
_ADVICE = {
    "camera": "The camera is a pinhole, fixed to its body.",
    "light": "The light is fixed to its body, and has a diffuse and a specular colour.",
    "material": "A material has colours and one texture.",
}
_UNREAD: dict[str, tuple[str, Impact]] = {
    "deformable": ("deformable bodies and skins are not simulated. Model them as rigid bodies.", "behaviour"),
    "flexcomp": ("deformable bodies are not simulated. Model this as rigid bodies.", "behaviour"),
    "skin": ("skins are not drawn. Give the bodies visible geoms.", "appearance"),
    "plugin": ("MuJoCo's plugins run only as actuators, sensors and shapes.", "behaviour"),
    "custom": ("custom data is not kept.", "none"),
    "visual": ("the settings of MuJoCo's viewer are not kept.", "appearance"),
}
_BEYOND_LINKS = {
    "tendon": "there are no tendons. Couple joints with <equality><joint> instead.",
    "keyframe": "keyframes are not kept. Pass joint_positions= to start from one.",
    "actuator": "actuators are kept only as the effort limits of their joints. Command the joints instead.",
    "pair": "the geoms of a <pair> collide as their own attributes say, not as it does.",
}
_SECTIONS = ("tendon", "deformable", "keyframe", "actuator", "custom", "visual")
_WITHOUT_BODIES = ("sensor", "equality", "extension", "tendon", "actuator", "geom", "mesh")


def report_unheld(root: Node, findings: Findings) -> None:
    """Report the elements and attributes that have no place in the description."""
    for node, used in _in_use(root):
        if node.tag in _UNREAD and used:
            findings.ignored(node.source, *_UNREAD[node.tag])
        elif node.tag == "flag" and node.attributes.get("sleep") == "enable":
            findings.ignored(node.source, "bodies never fall asleep, so those at rest still take time.", "minor")
        _report_attributes(node, _HELD, findings, "behaviour" if node.tag == "camera" else "appearance")


def report_beyond_links(root: Node, findings: Findings) -> None:
    """Report the elements and attributes that only the MuJoCo engine and MJCF can hold."""
    for node, used in _in_use(root):
        if node.tag in _BEYOND_LINKS and used:
            findings.ignored(node.source, _BEYOND_LINKS[node.tag])
        elif node.tag == "geom" and node.attributes.get("type") == "sdf":
            findings.approximated(node.source, "a signed distance field collides as the triangles of its surface.")
        _report_attributes(node, _HELD_BY_LINKS, findings, "behaviour")


def _in_use(node: Node, parent: str = "") -> Iterator[tuple[Node, bool]]:
    """Yield the elements that matter, each with whether it is more than a default or an empty section."""
    yield node, bool(node.children and parent == "mujoco") if node.tag in _SECTIONS else parent != "default"
    if node.tag not in (*_WITHOUT_BODIES, *_UNREAD):
        for child in node.children:
            yield from _in_use(child, node.tag)


def _report_attributes(node: Node, held: dict[str, str], findings: Findings, impact: Impact) -> None:
    if node.tag not in held:
        return
    kept = held[node.tag].split()
    lost = [key for key, value in node.attributes.items() if key not in kept and not _is_default(key, value)]
    lost += [f"nonlinear {key}" for key in ("damping", "stiffness") if any(_floats(node, key)[1:])]
    if lost:
        verb, advice = "has" if len(lost) == 1 else "have", _ADVICE.get(node.tag, "")
        findings.ignored(node.source, f"{', '.join(lost)} of <{node.tag}> {verb} no effect. {advice}".strip(), impact)


def explain(reason: str, node: Node, roots: Iterable[Node]) -> str:
    """Turn MuJoCo's reason for refusing an element into a message with a remedy."""
    quoted = re.findall(r"'([^']*)'", reason)
    word = quoted[0] if quoted else ""
    if reason.startswith("unrecognized attribute"):
        return f"<{node.tag}> has no attribute {word!r}. {suggest(word, _vocabulary().get(node.tag, ()))}"
    if reason.startswith("unrecognized element"):
        if node.tag in _vocabulary():
            return f"<{node.tag}> cannot stand here. Move it to the section in which MJCF has it."
        return f"MJCF has no element <{node.tag}>. {suggest(node.tag, _vocabulary())}"
    if reason.startswith("bad format") and word in node.attributes:
        value = node.attributes[word]
        remedy = "Write decimals with a point, and spaces between numbers" if "," in value else "Write numbers alone"
        return f"{word}={value[:60]!r} of <{node.tag}> cannot be read. {remedy}, as in 0.5 1e-3."
    if word and re.search("not found|unknown|unrecognized", reason):
        names = {one.attributes.get("name", "") for root in roots for one in _walk(root)} - {"", word}
        return f"MuJoCo refuses <{node.tag}>: {reason}. {suggest(word, sorted(names))}"
    return f"MuJoCo refuses <{node.tag}>: {reason}. Correct it as MuJoCo's XML reference describes."


@cache
def _vocabulary() -> dict[str, list[str]]:
    """Return the attributes of each element, from the outline that MuJoCo prints: ``geom (*) name class …``."""
    attributes: dict[str, list[str]] = {}
    outline = mujoco.mj_printSchema(False, False).replace("(world)", "")
    for tag, listed in re.findall(r"(\w+) \(.\)((?:\s+\w+\b(?! \())*)", outline):
        attributes[tag] = list(dict.fromkeys(attributes.get(tag, []) + listed.split()))
    return attributes | {"worldbody": []}


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _walk(child)


def _floats(node: Node, key: str) -> list[float]:
    return _parsed(node.attributes.get(key, "")) or []


def _parsed(text: str) -> list[float] | None:
    try:
        return [float(word) for word in text.split()]
    except ValueError:
        return None


def _is_default(key: str, value: str) -> bool:
    given, default = _parsed(value), _parsed(_DEFAULTS.get(key, "none"))
    if given is None or default is None:
        return value == _DEFAULTS.get(key)
    return given == default[: len(given)]
