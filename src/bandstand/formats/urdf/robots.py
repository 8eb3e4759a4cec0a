"""Rewrites a URDF ``<robot>`` as the SDF ``<model>`` that it stands for. Each element keeps its file and line.

Unlike Gazebo, this keeps links on fixed joints apart, so that each can still be addressed.
"""

from dataclasses import dataclass
from math import inf

from bandstand.formats import tags, unread
from bandstand.formats.common_elements import SAFETY, color_parts, first_shape
from bandstand.formats.context import Reading
from bandstand.formats.element import EXTENSION_PREFIX, Element
from bandstand.formats.urdf.gazebo import apply_extensions, put
from bandstand.scene.model import WORLD
from bandstand.support.errors import Findings, InputError, suggest

_JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_SHAPES = {
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "capsule": {"radius": 1, "length": 1},
}


@dataclass(frozen=True, slots=True)
class _UrdfJoint:
    element: Element
    name: str
    parent: str
    child: str


def translate(robot: Element, reading: Reading) -> Element:
    """Return an ``<sdf>`` element, and report what URDF has that SDF does not get."""
    findings = reading.findings
    links = _by_name(robot.all("link"))
    if not links:
        remedy = "If it only defines macros, open the file that uses them."
        raise InputError(f"{robot} has no link. {remedy}", robot.source)
    connections = [_connection(joint, name, links) for name, joint in _by_name(robot.all("joint")).items()]
    above = _parents(connections)
    root = _root(links, above)
    sdf = Element("sdf", robot.source)
    model = sdf.add("model", robot.source, name=robot.string("@name", "robot"))
    _pose(model, robot)
    palette = _palette(robot)
    for name in sorted(links, key=lambda name: name != root):
        link = _link(model, links[name], name, palette, findings)
        if name in above:
            parent = above[name].parent
            _pose(link, above[name].element, relative_to="" if parent == WORLD else parent)
    for connection in connections:
        _joint(model, connection, findings)
    if softer := [each.element for each in connections if _has_narrower_soft_limits(each.element)]:
        which = str(softer[0]) + (f" and {len(softer) - 1} more stop" if softer[1:] else " stops")
        message = f"{which} at <limit>, as in Gazebo, and not at the narrower limits of <safety_controller>."
        findings.approximated(softer[0].where("safety_controller"), message, impact="none")
    for element in robot.children:
        if element.tag in ("ros2_control", "transmission") or element.tag.startswith(EXTENSION_PREFIX):
            _hand_over(element, model)
    apply_extensions(robot, model, findings)
    unread.report(robot, "robot", tags.URDF, findings)
    return sdf


def _by_name(elements: list[Element]) -> dict[str, Element]:
    named: dict[str, Element] = {}
    for element in elements:
        first = named.setdefault(element.required("@name"), element)
        if first is not element:
            other = f"The other is at {first.source.prefix().rstrip(': ')}."
            raise InputError(
                f"two {element.tag}s are named {element.attribute('name')!r}. {other} Rename one.", element.source
            )
    return named


def _connection(joint: Element, name: str, links: dict[str, Element]) -> _UrdfJoint:
    parent, child = (joint.required(f"{end}/@link") for end in ("parent", "child"))
    for end, link in (("parent", parent), ("child", child)):
        if link not in links and (end, link) != ("parent", WORLD):
            message = f"{joint} names the {end} link {link!r}, which does not exist. {suggest(link, links)}"
            raise InputError(message, joint.where(end))
    return _UrdfJoint(joint, name, parent, child)


def _parents(connections: list[_UrdfJoint]) -> dict[str, _UrdfJoint]:
    above: dict[str, _UrdfJoint] = {}
    for connection in connections:
        first = above.setdefault(connection.child, connection)
        if connection.child == WORLD:
            raise InputError(
                f"{connection.element} has the world as its child. Swap its ends.", connection.element.source
            )
        if first is not connection:
            fault = f"link {connection.child!r} is the child of both {first.name!r} and {connection.name!r}"
            raise InputError(
                f"{fault}, and URDF is a tree. Close a loop with a <joint> in <gazebo>.", connection.element.source
            )
    return above


def _root(links: dict[str, Element], above: dict[str, _UrdfJoint]) -> str:
    """Return the link that the model's frame moves with."""
    roots = [name for name in links if name not in above and name != WORLD]
    grounded = [name for name, connection in above.items() if connection.parent == WORLD]
    if len(roots) + bool(grounded) > 1:
        fault = f"no joint connects link {roots[-1]!r} to {(grounded or roots)[0]!r}, and a URDF robot is one tree"
        raise InputError(f"{fault}. Add a joint, or remove the link.", links[roots[-1]].source)
    return next(iter(roots + grounded), "")


def _hand_over(element: Element, target: Element) -> None:
    target.children.append(element.copy())
    element.settle()


def _pose(target: Element, owner: Element, relative_to: str = "") -> None:
    origin = owner.child("origin") or Element("origin", owner.source)
    position, angles = origin.vector("@xyz", (0.0, 0.0, 0.0)), origin.vector("@rpy", (0.0, 0.0, 0.0))
    quaternion = origin.numbers("@quat_xyzw", 4)
    text = _text(*position, *(quaternion or angles))
    target.add("pose", origin.source, text, relative_to=relative_to, rotation_format="quat_xyzw" if quaternion else "")


def _text(*numbers: float) -> str:
    return " ".join(map(repr, numbers))


def _link(model: Element, element: Element, name: str, palette: dict[str, Element], findings: Findings) -> Element:
    link = model.add("link", element.source, name=name)
    given = element.child("inertial") or Element("inertial", element.source)
    inertial = link.add("inertial", given.source)
    _pose(inertial, given)
    inertial.add("mass", given.source, _text(given.quantity("mass/@value", 0.0)))
    for key in ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"):
        put(inertial, f"inertia/{key}", _text(given.quantity(f"inertia/@{key}", 0.0)), given.source)
    for tag in ("collision", "visual"):
        for index, each in enumerate(element.all(tag)):
            # These are the names that Gazebo gives, by which a contact sensor picks a collision.
            part = link.add(tag, each.source, name=f"{each.string('@name', name)}_{tag}{f'_{index}' if index else ''}")
            _pose(part, each)
            _geometry(part, each, findings)
            if tag == "visual" and (material := each.child("material")):
                _material(part, material, palette, findings)
            for extension in _extensions(each):
                _hand_over(extension, part)
    for extension in _extensions(element):
        _hand_over(extension, link)
    return link


def _extensions(element: Element) -> list[Element]:
    return [child for child in element.children if child.tag.startswith(EXTENSION_PREFIX)]


def _geometry(part: Element, owner: Element, findings: Findings) -> None:
    given = owner.child("geometry")
    element = first_shape(given, (*_SHAPES, "mesh"), findings) if given else None
    if element is None:
        return
    tag = element.tag
    shape = part.add("geometry", element.source).add(tag, element.source)
    if tag == "mesh":
        shape.add("uri", element.source, element.string("@filename"))
        shape.add("scale", element.source, _text(*element.numbers("@scale", (3, 1)) or ()))
        return
    for key, count in _SHAPES[tag].items():
        element.required(f"@{key}")
        shape.add(key, element.source, _text(*element.numbers(f"@{key}", count) or ()))


def _palette(robot: Element) -> dict[str, Element]:
    """Return the materials by name. One that a visual defines can be used by others too."""
    inline = [
        material for link in robot.all("link") for visual in link.all("visual") for material in visual.all("material")
    ]
    palette: dict[str, Element] = {}
    for material in (*robot.all("material"), *inline):
        name, rgba, texture = (
            material.attribute("name"),
            material.lookup("color/@rgba"),
            material.lookup("texture/@filename"),
        )
        if name and (rgba or texture):
            palette.setdefault(name, material)
    return palette


def _material(visual: Element, element: Element, palette: dict[str, Element], findings: Findings) -> None:
    name = element.attribute("name")
    if not (element.lookup("color/@rgba") or element.lookup("texture/@filename")):
        if name.startswith("Gazebo/") and name not in palette:
            put(visual, "material/script/name", name, element.source)
        elif name and name not in palette:
            findings.ignored(
                element.source, f"no material {name!r} has a colour. {suggest(name, palette)}", impact="appearance"
            )
        element = palette.get(name, element)
    if rgba := color_parts(element, "color/@rgba", findings):
        for key in ("ambient", "diffuse"):
            put(visual, f"material/{key}", _text(*rgba), element.source)
    if texture := element.lookup("texture/@filename"):
        put(visual, "material/pbr/metal/albedo_map", *texture)


def _joint(model: Element, connection: _UrdfJoint, findings: Findings) -> None:
    element, source = connection.element, connection.element.source
    kind = element.required("@type")
    if kind not in _JOINT_TYPES:
        raise InputError(f"{element} has the unknown type {kind!r}. {suggest(kind, _JOINT_TYPES)}", source)
    joint = model.add("joint", source, name=connection.name, type=kind)
    joint.add("parent", source, connection.parent)
    joint.add("child", source, connection.child)
    for extension in _extensions(element):
        _hand_over(extension, joint)
    if kind in ("fixed", "floating"):
        for unused in element.all("axis", "limit", "dynamics", "mimic", "safety_controller"):
            unused.settle()
        return
    axis = joint.add("axis", source)
    axis.add("xyz", element.where("axis"), _text(*element.vector("axis/@xyz", (1.0, 0.0, 0.0))))
    for key in ("dynamics/damping", "dynamics/friction", "limit/effort", "limit/velocity"):
        tag, name = key.split("/")
        if (value := element.optional_number(f"{tag}/@{name}", infinite=tag == "limit")) is not None:
            put(axis, key, _text(value), element.where(tag))
    lower, upper = _range(element, kind, findings)
    put(axis, "limit/lower", _text(lower), element.where("limit"))
    put(axis, "limit/upper", _text(upper), element.where("limit"))
    if mimic := element.child("mimic"):
        follower = axis.add("mimic", mimic.source, joint=mimic.required("@joint"))
        follower.add("multiplier", mimic.source, _text(mimic.quantity("@multiplier", 1.0)))
        follower.add("offset", mimic.source, _text(mimic.quantity("@offset", 0.0)))
    if safety := element.child("safety_controller"):
        keys = ("soft_lower_limit", "soft_upper_limit", "k_position", "k_velocity")
        values = {key: safety.optional_number(f"@{key}", infinite=key.startswith("soft")) for key in keys}
        axis.add(SAFETY, safety.source, **{key: _text(value) for key, value in values.items() if value is not None})


def _has_narrower_soft_limits(joint: Element) -> bool:
    if joint.attribute("type") not in ("revolute", "prismatic"):
        return False
    lower, upper = (joint.number(f"limit/@{key}", 0.0, infinite=True) for key in ("lower", "upper"))
    soft_lower = joint.number("safety_controller/@soft_lower_limit", lower, infinite=True)
    return soft_lower > lower or joint.number("safety_controller/@soft_upper_limit", upper, infinite=True) < upper


def _range(element: Element, kind: str, findings: Findings) -> tuple[float, float]:
    lower, upper = (element.number(f"limit/@{key}", 0.0, infinite=True) for key in ("lower", "upper"))
    source = element.where("limit")
    if kind in ("continuous", "planar"):
        return -inf, inf
    if element.child("limit") is None:
        findings.repaired(source, f"{element} is {kind} and has no <limit>, so it moves without one. Add it.")
        return -inf, inf
    if lower > upper:
        findings.repaired(
            source, f"the lower limit of {element} is above its upper one. As in Gazebo, they are swapped."
        )
    return min(lower, upper), max(lower, upper)
