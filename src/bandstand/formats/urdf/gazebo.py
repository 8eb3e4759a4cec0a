"""Applies the ``<gazebo>`` elements of a URDF file to the SDF that it is rewritten as, by Gazebo's rules.

A few tags are short for something deep in a link or joint. All others are SDF, and are copied in as they are.
"""

import re

from bandstand.formats import tags
from bandstand.formats.common_elements import MERGED_INTO
from bandstand.formats.element import EXTENSION_PREFIX, Element
from bandstand.scene.values import parse_boolean
from bandstand.support.errors import Findings, Source, suggest

_COLLISION = {
    "mu1": "surface/friction/ode/mu",
    "mu2": "surface/friction/ode/mu2",
    "fdir1": "surface/friction/ode/fdir1",
    "kp": "surface/contact/ode/kp",
    "kd": "surface/contact/ode/kd",
    "maxVel": "surface/contact/ode/max_vel",
    "minDepth": "surface/contact/ode/min_depth",
    "laserRetro": "laser_retro",
}
_JOINT = {"springStiffness": "axis/dynamics/spring_stiffness", "springReference": "axis/dynamics/spring_reference"}
_WHOLE_BODY = ("gravity", "self_collide", "velocity_decay", "kinematic", "enable_wind")
_REPEATED = ("plugin", "sensor", "light", "battery", "link", "joint", "frame", "model", "include", "uri")
_LUMPED = re.compile(r".*_fixed_joint_lump__(.*_collision)(?:_\d+)?")


def put(element: Element, path: str, text: str, source: Source) -> None:
    """Set the text at `path`, making whatever elements it takes."""
    for tag in path.split("/"):
        element = _first(element, tag) or element.add(tag, source)
    element.text, element.source = text, source


def apply_extensions(robot: Element, model: Element, findings: Findings) -> None:
    """Move what each ``<gazebo>`` of `robot` says onto the SDF `model`, or onto the link or joint that it refers to."""
    links, joints = (
        {each.attributes["name"]: each for each in model.children if each.tag == tag} for tag in ("link", "joint")
    )
    preserved = set()
    for extension in robot.all("gazebo"):
        name = extension.attribute("reference")
        link, joint = links.get(name), joints.get(name)
        if not name:
            _extend_model(model, extension)
        elif link is None and joint is None:
            message = f"<gazebo> refers to {name!r}, which is no link or joint. {suggest(name, [*links, *joints])}"
            findings.ignored(extension.source, message)
            extension.settle()
        if joint:
            _extend_joint(joint, extension, shared=link is not None)
            keeps = [_truth(each) for each in extension.all("preserveFixedJoint", "disableFixedJointLumping")]
            preserved |= {name} if any(keeps) else set()
        if link:
            _extend_link(link, extension)
    welds = [joint for name, joint in joints.items() if joint.attributes["type"] == "fixed" and name not in preserved]
    _share_within_bodies(links, welds)
    _rename_lumped_collisions(links)


def _first(element: Element, tag: str) -> Element | None:
    """Look without reading: what is built here is still to be read as SDF."""
    return next((child for child in element.children if child.tag == tag), None)


def _value(element: Element) -> str:
    return element.attribute("value") or element.text


def _truth(element: Element) -> bool:
    word = _value(element)
    return parse_boolean({"yes": "1", "no": "0"}.get(word.lower(), word), f"<{element.tag}>", element.source)


def _merge(target: Element, addition: Element) -> None:
    """Copy `addition` into `target`. It adds to an element of the same tag, and overrides its values."""
    present = None if addition.tag in _REPEATED or ":" in addition.tag else _first(target, addition.tag)
    if present is None:
        target.children.append(addition.copy())
    elif addition.children:
        for child in addition.children:
            _merge(present, child)
    elif addition.text:
        present.text, present.attributes, present.source = addition.text, dict(addition.attributes), addition.source


def _copy_sdf(extension: Element, target: Element, section: str, *, keep: tuple[str, ...] = ()) -> None:
    """Copy in the children that SDF allows in `target`. The rest stay behind, to be reported."""
    allowed = {key.split("/")[0] for key in tags.SDF[section]}
    for child in extension.children:
        ours = child.tag.startswith(EXTENSION_PREFIX)
        if (ours or child.tag in allowed) and child.tag not in keep and not child.use:
            _merge(target, child)
            child.settle()


def _extend_model(model: Element, extension: Element) -> None:
    for static in extension.all("static"):
        put(model, "static", str(_truth(static)), static.source)
    _copy_sdf(extension, model, "model")


def _extend_joint(joint: Element, extension: Element, *, shared: bool) -> None:
    """`shared` says that a link has the same name. Then the joint takes only what no link could."""
    for element in extension.all(*_JOINT):
        put(joint, _JOINT[element.tag], _value(element), element.source)
    for sensor in extension.children if shared else ():
        if sensor.tag == "sensor" and sensor.attributes.get("type") == "force_torque":
            _merge(joint, sensor)
            sensor.settle()
    _copy_sdf(extension, joint, "joint", keep=("sensor", "pose") if shared else ())


def _extend_link(link: Element, extension: Element) -> None:
    collisions, visuals = ([part for part in link.children if part.tag == tag] for tag in ("collision", "visual"))
    for element in extension.all("collision", "visual"):
        element.settle()
        parts = collisions if element.tag == "collision" else visuals
        if not parts and _first(element, "geometry"):
            link.children.append(element.copy())
        for part in parts:
            if _first(element, "material"):
                part.children = [child for child in part.children if child.tag != "material"]
            for child in element.children:
                _merge(part, child)
    for element in extension.all(*_COLLISION):
        value = _value(element)
        for collision in collisions:
            put(collision, _COLLISION[element.tag], value, element.source)
    for element in extension.all("material"):
        value = _value(element)
        element.settle()
        for visual in visuals if value or element.children else ():
            visual.children = [child for child in visual.children if child.tag != "material"]
            if value:
                put(visual, "material/script/name", value, element.source)
            else:
                _merge(visual, element)
    for element in extension.all("turnGravityOff"):
        put(link, "gravity", str(not _truth(element)), element.source)
    for element in extension.all("selfCollide"):
        put(link, "self_collide", str(_truth(element)), element.source)
    for element in extension.all("dampingFactor"):
        for key in ("linear", "angular"):
            put(link, f"velocity_decay/{key}", _value(element), element.source)
    # Gazebo takes the pose of a link from its joint, whatever an extension says.
    _copy_sdf(extension, link, "link", keep=("pose",))


def _share_within_bodies(links: dict[str, Element], welds: list[Element]) -> None:
    """Gazebo makes one link of those on fixed joints, so what is said of one holds for all, under one name."""
    above = {joint.children[1].text: joint.children[0].text for joint in welds if joint.children[0].text != "world"}
    tops: dict[str, str] = {}
    for name in links:
        path = {name: None}
        while name not in tops and name in above and above[name] not in path:
            name = above[name]
            path[name] = None
        tops.update(dict.fromkeys(path, tops.get(name, name)))
    said = {
        (tops[name], child.tag): child
        for name, link in links.items()
        for child in link.children
        if child.tag in _WHOLE_BODY
    }
    for name, link in links.items():
        if tops[name] != name:
            link.attributes[MERGED_INTO] = tops[name]
        for tag in _WHOLE_BODY:
            if (tops[name], tag) in said and not _first(link, tag):
                link.children.append(said[tops[name], tag].copy())


def _rename_lumped_collisions(links: dict[str, Element]) -> None:
    """A contact sensor names a collision as Gazebo does once it has merged links. Here the link keeps its own."""
    for link in links.values():
        names = [part.attributes.get("name", "") for part in link.children if part.tag == "collision"]
        for sensor in (child for child in link.children if child.tag == "sensor"):
            for element in sensor.walk():
                if element.tag == "collision" and (found := _LUMPED.fullmatch(element.text)):
                    own = [name for name in names if name.startswith(found[1])]
                    exact = [name for name in own if element.text.endswith(f"__{name}")]
                    element.text = next(iter(exact + own), found[1])
