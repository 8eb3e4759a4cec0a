"""What of MJCF the description holds. Whatever else a file says becomes a finding at its line."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import mujoco

from bandstand.scene.node import Node
from bandstand.support.errors import Findings, suggest

SOLVER_NUMBERS = ("iterations", "tolerance", "impratio", "noslip_iterations", "density", "viscosity")
WORLD_OPTIONS = ("timestep", "magnetic", "integrator", "solver", "cone", *SOLVER_NUMBERS)

_PLACE = "name class pos quat axisangle xyaxes zaxis euler"
_HELD = {
    "option": f"gravity fricmix {' '.join(WORLD_OPTIONS)}",
    "flag": "gravity contact",
    "body": f"{_PLACE} childclass mocap gravcomp fuse simple sleep",
    "joint": "name class type group pos axis springdamper limited range stiffness ref springref damping frictionloss "
    "actuatorfrclimited actuatorfrcrange",
    "geom": f"{_PLACE} type contype conaffinity condim group priority size material friction mass density shellinertia "
    "fromto hfield mesh fitscale rgba castshadow solref solimp",
    "camera": f"{_PLACE} fovy resolution ipd focal focalpixel sensorsize",
    "light": "name class directional type castshadow active pos dir range attenuation cutoff exponent diffuse specular",
    "material": "name class texture texrepeat texuniform emission specular shininess rgba",
}
"""The attributes that are read, for each element of which some are not."""

_DEFAULTS = {
    "armature": "0",
    "margin": "0",
    "gap": "0",
    "adhesion": "0",
    "reflectance": "0",
    "wind": "0 0 0",
    "ambient": "0 0 0",
    "solmix": "1",
    "mode": "fixed",
    "projection": "perspective",
    "fluidshape": "none",
    "actuatorgravcomp": "false",
    **dict.fromkeys(("solreflimit", "solreffriction"), "0.02 1"),
    **dict.fromkeys(("solimplimit", "solimpfriction"), "0.9 0.95 0.001 0.5 2"),
}
_ADVICE = {
    "joint": "Run the file in MuJoCo itself if its joints depend on that.",
    "geom": "A contact has friction, solref and solimp.",
    "option": "bandstand chooses the rest of the solver's settings.",
    "flag": "bandstand chooses the solver's settings.",
    "camera": "The camera is a pinhole, fixed to its body.",
    "light": "The light is fixed to its body, and has a diffuse and a specular colour.",
    "material": "A material has colours and one texture.",
}
_UNREAD = {
    "tendon": "tendons are not simulated. Couple joints with <equality><joint> instead.",
    "deformable": "deformable bodies and skins are not simulated. Model them as rigid bodies.",
    "flexcomp": "deformable bodies are not simulated. Model this as rigid bodies.",
    "skin": "skins are not drawn. Give the bodies visible geoms.",
    "keyframe": "keyframes are not kept. Pass joint_positions= to start from one.",
    "plugin": "MuJoCo's plugins are not run.",
    "actuator": "actuators are kept only as the effort limits of their joints. Command the joints instead.",
    "pair": "the geoms of a <pair> collide as their own attributes say, not as it does.",
    "custom": "custom data is not kept.",
    "visual": "the settings of MuJoCo's viewer are not kept.",
}
_SECTIONS = ("tendon", "deformable", "keyframe", "actuator", "custom", "visual")
_WITHOUT_BODIES = ("sensor", "equality", "extension")


def report_unheld(node: Node, findings: Findings, parent: str = "") -> None:
    """Report the elements and attributes that have no place in the description."""
    if node.tag in _UNREAD:
        if (node.children and parent == "mujoco") if node.tag in _SECTIONS else parent != "default":
            findings.ignored(node.source, _UNREAD[node.tag], "appearance" if node.tag == "visual" else "behaviour")
        return
    if node.tag in _HELD:
        held = _HELD[node.tag].split()
        lost = [key for key, value in node.attributes.items() if key not in held and not _is_default(key, value)]
        lost += [f"nonlinear {key}" for key in ("damping", "stiffness") if any(_floats(node, key)[1:])]
        if lost:
            verb = "has" if len(lost) == 1 else "have"
            advice = _ADVICE.get(node.tag, "")
            findings.ignored(node.source, f"{', '.join(lost)} of <{node.tag}> {verb} no effect. {advice}".strip())
    if node.tag not in _WITHOUT_BODIES:
        for child in node.children:
            report_unheld(child, findings, node.tag)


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
