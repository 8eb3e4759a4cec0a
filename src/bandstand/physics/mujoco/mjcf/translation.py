"""The elements of MJCF files, added to the spec that `MujocoTranslation` builds from the links and joints."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from math import cos, sin
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.physics.kinematic_tree import Branch, Tree
from bandstand.physics.mujoco.geoms import primitive_attributes
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.mjcf import WORLD_BODY, Attributes, ElementKind, MjcfElement, MjcfModel
from bandstand.scene.model import Collision
from bandstand.support.errors import Findings

_ON_BODIES = ("geom", "site", "camera")
_RELATIONS = ("tendon", "equality", "pair", "exclude", "actuator", "sensor")
"""Each may name only those before it."""
_ASSETS = ("mesh", "hfield")
_RETUNED = ("mu", "mu2", "solref", "solimp")
"""What can be edited in a geom's surface and leave it under MuJoCo's rules."""


@dataclass(eq=False, slots=True)
class Share:
    """The record of one model in a layout, and the element of the spec that has been made for each of its own."""

    model: str
    number: int
    """The record's place among those of its model."""
    record: MjcfModel
    made: dict[tuple[ElementKind, str], Any] = field(default_factory=dict)

    @property
    def file(self) -> object:
        """What it has in common with the other models of its file, and with no others."""
        return self.record.world or (self.model, self.number)

    def start_of(self, joint: MjcfElement) -> float:
        """Return where the file starts a hinge or a slide: in the keyframe that was chosen, or else at its ``ref``."""
        key = self.record.keyframe(self.record.start)
        given = (each.values[0] for each in (key.values if key else ()) if each[:3] == ("qpos", "joint", joint.name))
        return next(given, float(joint.get("ref")))

    def named(self, kind: ElementKind) -> list[tuple[MjcfElement, Any]]:
        """Return its elements of one kind that are in the spec, each with what stands for it there."""
        own = (each for each in self.record.elements if each.kind == kind)
        return [(each, self.made[kind, each.name]) for each in own if (kind, each.name) in self.made]


Placed = tuple[Share, MjcfElement]


class MjcfTranslation:
    """Knows which parts of a layout came from MJCF, and adds to a spec what their files say beyond the layout.

    Attributes:
        shares: One for each record of each model.
        bodies: By link. The links between the joints of one body are not among them.
        joints: By joint.
        omitted: The joints that stand for equalities on other engines.
    """

    def __init__(self, layout: Layout, spec: Any) -> None:
        self._spec = spec
        spec.compiler.LRopt.mode = mujoco.mjtLRMode.mjLRMODE_NONE  # the muscles have their ranges
        self.shares = [
            Share(name, number, record)
            for name, placed in layout.models.items()
            for number, record in enumerate(placed.model.mjcf)
        ]
        self.bodies: dict[int, Placed] = {}
        self.joints: dict[int, Placed] = {}
        self.omitted: set[int] = set()
        self._free_joints: dict[int, Placed] = {}
        self._geoms: dict[tuple[int, str], Placed] = {}
        self._carried: dict[int, int] = {}
        """For a link between two joints, that of their body."""
        self._assets: dict[Attributes, Any] = {}
        self._names: set[tuple[str, str]] = set()
        for share in self.shares:
            for element in share.record.elements:
                self._place(layout, share, element)

    def _place(self, layout: Layout, share: Share, element: MjcfElement) -> None:
        link = layout.link_index.get(scoped(share.model, element.link))
        joint = layout.joint_index.get(scoped(share.model, element.part))
        if element.kind == "equality" and element.part:
            joint = layout.joint_index.get(element.part) if joint is None and share.record.world else joint
            self.omitted |= set() if joint is None else {joint}
        elif link is None:
            return
        elif element.kind == "body":
            self.bodies[link] = share, element
        elif element.kind == "geom" and element.part:
            self._geoms[link, element.part] = share, element
        elif element.kind == "joint" and not element.part:
            self._free_joints[link] = share, element
        elif element.kind == "joint" and joint is not None:
            self.joints[joint] = share, element
            if layout.joints[joint].child != link:
                self._carried[layout.joints[joint].child] = link

    def in_order(self, tree: Tree) -> list[Branch]:
        """Return a tree's branches with those of each file in the file's order, on which MuJoCo's contacts depend.

        A body that is static, hangs upside down or closes a loop keeps a body for each of its joints.
        """
        unusual = (each for each in tree.branches if each.reversed or each.stand_in or each.joint is None)
        odd = {self.link_of_body(each.link) for each in unusual}
        self._carried = {link: body for link, body in self._carried.items() if body not in odd}
        files = {file: rank for rank, file in enumerate(dict.fromkeys(share.file for share in self.shares), 1)}

        def place(branch: Branch) -> tuple[bool, int, int]:
            share, element = self.bodies.get(self.link_of_body(branch.link), (None, None))
            return branch.stand_in, files[share.file] if share else 0, element.order if element else 0

        ordered: dict[Branch, None] = {}
        for branch in sorted(tree.branches, key=place) if self.shares else ():
            ordered |= dict.fromkeys((*reversed(tree.ancestry(branch.parent)), branch))
        return list(ordered) or tree.branches

    def link_of_body(self, link: int) -> int:
        """Return the link whose body a link has. That is another only for one between two joints of a body."""
        return self._carried.get(link, link)

    def needs_body(self, link: int) -> bool:
        """Tell whether a link is one of a file's bodies other than the world's, which others may name."""
        return link in self.bodies and self.bodies[link][1].name != WORLD_BODY

    def geom_of(self, link: int, collision: Collision) -> Placed | None:
        """Return the geom that a collision is, unless it has been given what only Gazebo's surfaces have."""
        if (placed := self._geoms.get((link, collision.name))) is None:
            return None
        read: Collision = placed[1].as_read
        resized = type(collision.shape) is type(read.shape) and primitive_attributes(collision.shape)
        surface = replace(collision.surface, **{name: getattr(read.surface, name) for name in _RETUNED})
        alike = (resized or collision.shape == read.shape) and (collision.pose, surface) == (read.pose, read.surface)
        return placed if alike else None

    def fit_body(self, link: int, body: Any) -> None:
        """Give a body what its file says, if it has one."""
        if placed := self.bodies.get(link):
            if (placed[1].get("gravcomp") >= 0.5) == bool(body.gravcomp):  # or else the link's has been edited
                body.gravcomp = placed[1].get("gravcomp")
            placed[0].made["body", placed[1].name] = body

    def add_free_joint(self, link: int, body: Any) -> None:
        """Let a body float, on the free joint of its file if it has one."""
        if placed := self._free_joints.get(link):
            self._fill(body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE), *placed)
        else:
            body.add_freejoint()

    def fit_joint(self, index: int, body: Any, joint: Any) -> None:
        """Give a joint what its file says. The first of a body moves it to where it is with all at their ``ref``."""
        if not (placed := self.joints.get(index)):
            return
        share, element = placed
        described = joint.damping[0], joint.stiffness[0], joint.frictionloss
        set_attributes(joint, element.attributes)
        joint.damping[0], joint.stiffness[0], joint.frictionloss = described
        share.made["joint", element.name] = joint
        if joint.ref and len(body.joints) == 1:
            pose = Pose(body.pos, body.quat) @ joint_motion(joint.type, joint.pos, joint.axis, joint.ref)
            body.pos, body.quat = pose.xyz, pose.wxyz

    def add_geom(self, link: int, collision: Collision, body: Any, body_from_link: Pose) -> Any:
        """Add and return the geom of a collision, or return None if no file has one for it."""
        if not (placed := self.geom_of(link, collision)):
            return None
        geom = self._add_to_body(body, body_from_link, *placed)
        if collision.shape != placed[1].as_read.shape and (primitive := primitive_attributes(collision.shape)):
            geom.size = (*primitive["size"], 0.0, 0.0)[:3]
        return geom

    def add_rest(self, layout: Layout, link_bodies: dict[int, Any], findings: Findings) -> None:
        """Add all but the bodies, joints and collisions, which the spec has by now."""
        for index, (share, element) in self.bodies.items():
            share.made.setdefault(("body", element.name), link_bodies.get(index, self._spec.worldbody))
        for kind in (*_ON_BODIES, *_RELATIONS):
            waiting = [(share, each) for share in self.shares for each in share.record.elements if each.kind == kind]
            for share, element in sorted(waiting, key=lambda placed: self._file_order(*placed)):
                link = layout.link_index.get(scoped(share.model, element.link))
                if element.as_read or (kind in _ON_BODIES and link is None):
                    continue
                if missing := next((each for each in element.references if not self._has(share, *each[1:])), None):
                    message = f"the {kind} {element.name!r} is left out, since its {missing.kind} {missing.name!r} is."
                    findings.ignored(element.source, message)
                elif link is not None and kind in _ON_BODIES:
                    pose = IDENTITY if link in link_bodies else layout.links[link].pose
                    self._add_to_body(link_bodies.get(link, self._spec.worldbody), pose, share, element)
                else:
                    self._fill(getattr(self._spec, f"add_{kind}")(), share, element)

    def prepare_to_compile(self, colliding: Iterable[Any]) -> int:
        """Ready the spec for the engine, and return the enable flags that the compiled model is to have.

        A geom that collides only in pairs still meets what is not from its file, so it needs a mask to get its bounds.
        The compiler takes a trial step, in which sleep does not support all that a file may have.
        """
        flags = int(self._spec.option.enableflags)
        if self.shares:
            self._spec.option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
            for geom in colliding:
                geom.contype = geom.contype or 1
        return flags

    def numbers(self, kind: ElementKind) -> list[int]:
        """Return the numbers in the compiled model of all the files' elements of one kind."""
        return [made.id for share in self.shares for _, made in share.named(kind)]

    def report_steps(self, step: float, findings: Findings) -> None:
        """Add a finding for each model whose file states another step than the world's."""
        for record in (share.record for share in self.shares):
            own = dict(record.options)["timestep"]
            if record.step_source and not record.world and abs(own - step) > 1e-9:
                message = f"the model was tuned for a step of {own:g} s, and the world's is {step:g} s."
                advice = f" Pass step={own:g} to move it exactly as in MuJoCo."
                findings.approximated(record.step_source, message + advice, "behaviour" if step > own else "minor")

    def _file_order(self, share: Share, element: MjcfElement) -> tuple[int, int]:
        return next(rank for rank, each in enumerate(self.shares) if each.file == share.file), element.order

    def _has(self, share: Share, kind: ElementKind, name: str) -> bool:
        return kind in _ASSETS or self._find(share, kind, name) is not None

    def _find(self, share: Share, kind: ElementKind, name: str) -> Any:
        """Look in the model itself first, of which the world may have several copies."""
        if kind in _ASSETS:
            return self._asset(
                share, next(each for each in share.record.elements if (each.kind, each.name) == (kind, name))
            )
        for each in (share, *(other for other in self.shares if other.file == share.file)):
            if (kind, name) in each.made:
                return each.made[kind, name]
        return self._spec.worldbody if (kind, name) == ("body", WORLD_BODY) else None

    def _asset(self, share: Share, element: MjcfElement) -> Any:
        if element.attributes not in self._assets:
            self._assets[element.attributes] = asset = getattr(self._spec, f"add_{element.kind}")()
            self._fill(asset, share, element)
        return self._assets[element.attributes]

    def _add_to_body(self, body: Any, body_from_link: Pose, share: Share, element: MjcfElement) -> Any:
        made = getattr(body, f"add_{element.kind}")(**({"mass": 0.0} if element.kind == "geom" else {}))
        self._fill(made, share, element)
        if body_from_link != IDENTITY:
            pose = body_from_link @ Pose(made.pos, made.quat)
            made.pos, made.quat = pose.xyz, pose.wxyz
        return made

    def _fill(self, made: Any, share: Share, element: MjcfElement) -> None:
        wanted = scoped(share.model, element.name)
        names = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
        name = next(each for each in names if (element.kind, each) not in self._names)
        self._names.add((element.kind, name))
        made.name, share.made[element.kind, element.name] = name, made
        set_attributes(made, tuple(each for each in element.attributes if each[0] != "plugin"))
        for reference in (each for each in element.references if each.attribute):
            setattr(made, reference.attribute, self._find(share, reference.kind, reference.name).name)
        for kind, target, side_site, number, attributes in element.path:
            if kind == "pulley":
                made.wrap_pulley(number)
                continue
            side = self._find(share, "site", side_site).name if side_site else ""
            more = {"joint": (number,), "site": (), "geom": (side,)}[kind]
            set_attributes(getattr(made, f"wrap_{kind}")(self._find(share, kind, target).name, *more), attributes)
        if plugin := element.get("plugin"):
            self._spec.activate_plugin(plugin[0])
            instance = self._spec.add_plugin(name=f"{name}#{element.kind}", plugin_name=plugin[0], active=True)
            instance.config = dict(plugin[1])
            made.plugin = instance


def set_attributes(element: Any, attributes: Attributes) -> None:
    """Write plain values into an element of a spec, or into an ``MjOption``."""
    for name, value in attributes:
        if isinstance(value, bytes):
            setattr(element, name, np.frombuffer(value, "<f4").tolist())
        else:
            setattr(element, name, str(value) if isinstance(value, Path) else value)


def joint_motion(kind: Any, anchor: Any, axis: Any, position: float) -> Pose:
    """Return how a hinge or a slide at a `position` moves its body, in that body's frame."""
    if kind == mujoco.mjtJoint.mjJNT_SLIDE:
        return Pose(np.multiply(axis, position))
    turn = (cos(position / 2), *np.multiply(axis, sin(position / 2)))
    return Pose(anchor, turn) @ Pose(np.negative(anchor))
