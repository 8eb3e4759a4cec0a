"""The reader of MJCF. Each body below the world becomes a model, and each body a link."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import mujoco
import numpy as np

from bandstand.formats import markup
from bandstand.formats.context import Reading
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.mjcf.contact import ContactRules, is_static
from bandstand.formats.mjcf.devices import lights_by_body, sensors_by_body
from bandstand.formats.mjcf.document import MjcfDocument
from bandstand.formats.mjcf.elements import Elements, Key
from bandstand.formats.mjcf.joints import Axes, motion
from bandstand.formats.mjcf.schema import SOLVER_NUMBERS, report_beyond_links, report_unheld
from bandstand.formats.mjcf.shapes import Shapes, vector
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.dynamics import FrictionCone, Integrator, Physics, Solver
from bandstand.scene.layout import scoped
from bandstand.scene.mjcf import MjcfElement, MjcfModel
from bandstand.scene.model import (
    WORLD,
    Collision,
    FrameDescription,
    JointDescription,
    LinkDescription,
    ModelDescription,
    VisualDescription,
)
from bandstand.scene.shapes import Mesh
from bandstand.scene.world import Ambience, World
from bandstand.support.errors import Findings, InputError

_CARRIER_SHARE = 1e-4
"""How much of a body's mass each link has that stands between two of its joints. The MuJoCo engine needs none."""
_LEAST = 1e-14
"""MuJoCo refuses a mass or a moment of inertia much below this."""
_LAST_SHOWN_GROUP = 2
_ORDINARY_GRAVITY = ((0.0, 0.0, -9.81), (0.0, 0.0, -9.8))


def read_mjcf(text: str, name: str, reading: Reading) -> World | ModelDescription:
    """Read the text of the MJCF file `name`, with all that it includes.

    The result is a model if the file holds one robot with no floor, under ordinary gravity, and otherwise a world.
    """
    root = markup.parse(text, name).node()
    document = MjcfDocument(root, reading)
    for one in document.roots:
        report_unheld(one, reading.findings)
    try:
        return _MjcfReader(document, reading).description()
    except InputError as error:
        raise InputError(error.message, error.source if error.source.file else root.source) from None


class _MjcfReader:
    """Turns the model that MuJoCo has compiled into a description."""

    def __init__(self, document: MjcfDocument, reading: Reading) -> None:
        spec, model, findings = document.spec, document.model, reading.findings
        self._document, self._findings, self._options = document, findings, reading.options
        self._model, self._elements = model, Elements(document)
        self._losses = losses = Findings()
        """What links and joints cannot hold, and the MuJoCo engine has from the elements."""
        for root in document.roots:
            report_beyond_links(root, losses)
        self._parts: dict[Key, str] = {}
        self._collisions: dict[int, Collision] = {}
        self._bodies = sorted(spec.bodies, key=lambda body: body.id)
        self._names = UniqueNames([WORLD])
        self._link_names = [
            self._claim(body.name or "body") if body.id else self._claim("worldbody") for body in self._bodies
        ]
        joints = sorted(spec.joints, key=lambda joint: joint.id)
        self._joint_names = {
            joint.id: _plain(joint.name or f"{self._link_names[model.jnt_bodyid[joint.id]]}_joint") for joint in joints
        }
        self._all_joint_names = UniqueNames()
        self._joint_names = {index: self._all_joint_names.claim(name) for index, name in self._joint_names.items()}
        self._geom_specs = {geom.id: geom for geom in spec.geoms}
        self._geom_sources = {geom.id: document.node(geom).source for geom in spec.geoms}
        self._shapes = Shapes(document, findings)
        self._contacts = ContactRules(document, self._geom_sources, losses)
        self._axes = Axes(document, self._joint_names, losses)
        self._sensors, self._lights = sensors_by_body(document, losses), lights_by_body(document)
        self._poses = _poses_at_zero(model)
        self._loops = self._read_loops()

    def description(self) -> World | ModelDescription:
        """Return a model for one robot with no floor under ordinary gravity, and otherwise a world."""
        model, source = self._model, self._document.source
        trees: dict[int, list[int]] = defaultdict(list)
        for body in range(1, model.nbody):
            trees[int(model.body_rootid[body])].append(body)
        name = _plain(self._document.roots[-1].attributes.get("model") or Path(source.file).stem or "model")
        weightless = model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY
        gravity = (0.0, 0.0, 0.0) if weightless else vector(model.opt.gravity)
        models = [self._tree(bodies) for bodies in trees.values()]
        self._report_excludes_between_models()
        if len(models) == 1 and not model.body_geomnum[0] and gravity in _ORDINARY_GRAVITY:
            return self._lone_model(replace(models[0], name=name))
        roots = list(trees)
        if model.body_geomnum[0] or self._sensors.get(0) or self._bodies[0].sites:
            models, roots = [self._tree([0]), *models], [0, *roots]
        elements = self._elements_by_root()
        for root in [root for root in elements if root not in roots and roots]:
            elements[roots[0]] += (each for each in elements[root] if not each.link)
        models = [self._with_record(each, elements[root], name) for each, root in zip(models, roots, strict=True)]
        return World(
            name=name,
            source=source,
            models=tuple(models),
            joints=tuple(self._scoped_joint(*loop) for loop in self._loops.pop(None, ())),
            lights=tuple(self._lights.get(0, ())),
            physics=self._physics(),
            gravity=gravity,
            ambience=self._ambience(),
            magnetic_field=vector(model.opt.magnetic),
        )

    def _lone_model(self, robot: ModelDescription) -> ModelDescription:
        """What the robot holds on to in the world becomes a link of its own, so that it goes where the robot does."""
        anchored = self._elements.holds_on_to_world()
        self._report_world_of_lone_model(anchored)
        if anchored:
            world = self._tree([0])
            link = replace(world.links[0], pose=robot.pose.inverse())
            name = self._all_joint_names.claim(f"{link.name}_joint")
            joint = JointDescription(name=name, source=link.source, type="fixed", parent=WORLD, child=link.name)
            robot = replace(
                robot, links=(*robot.links, link), joints=(*robot.joints, joint), frames=robot.frames + world.frames
            )
        elements = [each for own in self._elements_by_root().values() for each in own]
        kept = [each for each in elements if anchored or each.link != self._link_names[0]]
        return self._with_record(robot, kept, "")

    def _elements_by_root(self) -> dict[int | None, list[MjcfElement]]:
        absent = (geom for geom in self._geom_specs if self._shapes.absence(geom))
        return self._elements.by_root(self._link_names, self._parts, self._collisions, absent)

    def _with_record(self, model: ModelDescription, elements: list[MjcfElement], world: str) -> ModelDescription:
        steps = [option.source for option in self._document.all("option") if "timestep" in option.attributes]
        record = MjcfModel(
            world=world,
            pose=model.pose,
            options=self._elements.options(),
            elements=tuple(elements),
            keyframes=self._elements.keyframes(elements),
            step_source=steps[-1] if steps else None,
            losses=tuple(self._losses),
        )
        return replace(model, mjcf=(record,))

    def _claim(self, name: str) -> str:
        return self._names.claim(_plain(name))

    def _physics(self) -> Physics:
        """Return the settings that the file states, which also hold for whatever is spawned into its world."""
        sections = self._document.all("option")
        stated = {key: value for section in sections for key, value in section.attributes.items()}
        settings: dict[str, Any] = {key: getattr(self._model.opt, key) for key in SOLVER_NUMBERS if key in stated}
        for key, choices in (("integrator", Integrator), ("solver", Solver), ("cone", FrictionCone)):
            if stated.get(key, "").lower() in get_args(choices):
                settings[key] = stated[key].lower()
            elif key in stated:
                self._losses.ignored(sections[-1].source, f"the {key} {stated[key]!r} is not used.")
        source = sections[-1].source if sections else self._document.source
        return Physics(step=float(self._model.opt.timestep), source=source, **settings)

    def _report_world_of_lone_model(self, anchored: bool) -> None:
        remedy = "A file with one robot and no floor is read as a model. Add a floor to have it read as a world."
        for option in self._document.all("option"):
            if keys := [key for key in option.attributes if key in ("integrator", "solver", "cone", *SOLVER_NUMBERS)]:
                self._losses.ignored(option.source, f"the world sets {', '.join(keys)}.")
        for light in self._lights.get(0, ()):
            self._findings.ignored(light.source, f"{light.name!r} belongs to the world. {remedy}", "appearance")
        for sensor in () if anchored else self._sensors.get(0, ()):
            self._findings.ignored(sensor.source, f"{sensor.name!r} belongs to the world. {remedy}")
        for site in () if anchored else self._bodies[0].sites:
            self._findings.ignored(self._document.node(site).source, f"this site belongs to the world. {remedy}")

    def _ambience(self) -> Ambience:
        skies = np.flatnonzero(self._model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX)
        return Ambience(background=self._shapes.mean_color(int(skies[0]))) if len(skies) else Ambience()

    def _tree(self, bodies: list[int]) -> ModelDescription:
        model, root = self._model, bodies[0]
        static = all(is_static(model, body) for body in bodies)
        colliding = set() if static else self._self_colliding(bodies)
        links, joints = [], []
        for body in bodies:
            link = self._link(body, self._poses[root].inverse() @ self._poses[body], body in colliding)
            chain, connections = ([link], []) if static else self._attach(body, link)
            links += chain
            joints += connections
        frames = (
            FrameDescription(
                name=self._claim(site.name),
                source=self._document.node(site).source,
                link=self._link_names[body],
                pose=Pose(model.site_pos[site.id], model.site_quat[site.id]),
            )
            for body in bodies
            for site in self._bodies[body].sites
            if site.name
        )
        return ModelDescription(
            name=self._link_names[root],
            source=links[0].source,
            pose=self._poses[root],
            links=tuple(links),
            joints=(*joints, *(joint for joint, _, _ in self._loops.get(root, ()))),
            frames=tuple(frames),
            static=static,
        )

    def _report_excludes_between_models(self) -> None:
        model = self._model
        for exclude in self._document.spec.excludes:
            one, other = (model.body(name).id for name in (exclude.bodyname1, exclude.bodyname2))
            apart, moving = model.body_rootid[one] != model.body_rootid[other], model.body_weldid[[one, other]].any()
            if apart and moving and self._contacts.touch_each_other([*self._geoms(one), *self._geoms(other)]):
                self._losses.ignored(
                    self._document.node(exclude).source,
                    f"{self._link_names[one]} and {self._link_names[other]} collide despite this <exclude>, since "
                    "they are in different models. Keep them apart with contype and conaffinity.",
                )

    def _self_colliding(self, bodies: list[int]) -> set[int]:
        """The description switches collisions within a model on for a whole link, not for a pair of links."""
        model = self._model
        if not self._contacts.touch_each_other([geom for body in bodies for geom in self._geoms(body)]):
            return set()
        pairs = [(model.body(one.bodyname1).id, model.body(one.bodyname2).id) for one in self._document.spec.excludes]
        pairs += [(body, model.body_parentid[body]) for body in bodies if model.body_jntnum[body] > 1]
        welded = {model.body_weldid[body] for pair in pairs if set(pair) <= set(bodies) for body in pair}
        apart = [body for body in bodies if model.body_weldid[body] in welded]
        if len(apart) > 2:
            self._losses.approximated(
                self._document.node(self._bodies[apart[0]]).source,
                f"{', '.join(self._link_names[body] for body in apart)} pass through each other, since each is in an "
                "<exclude> or next to a body with several joints. Collisions cannot be switched off pair by pair.",
            )
        return set(bodies) - set(apart)

    def _geoms(self, body: int) -> range:
        first = int(self._model.body_geomadr[body])
        return range(first, first + self._model.body_geomnum[body])

    def _link(self, body: int, pose: Pose, self_collide: bool) -> LinkDescription:
        model, source = self._model, self._document.node(self._bodies[body]).source
        principal = Inertial(mass=float(model.body_mass[body]), moments=vector(model.body_inertia[body]))
        compensation = float(model.body_gravcomp[body])
        if compensation not in (0, 1):
            self._losses.approximated(source, "gravity acts on a link fully or not at all: gravcomp is 0 or 1.")
        collisions, visuals = self._geometry(body)
        return LinkDescription(
            name=self._link_names[body],
            source=source,
            pose=pose,
            inertial=principal.transformed(Pose(model.body_ipos[body], model.body_iquat[body])),
            collisions=collisions,
            visuals=visuals,
            sensors=tuple(self._sensors.get(body, ())),
            lights=tuple(self._lights.get(body, ())) if body else (),
            gravity=compensation < 0.5,
            self_collide=self_collide,
        )

    def _geometry(self, body: int) -> tuple[tuple[Collision, ...], tuple[VisualDescription, ...]]:
        collisions, visuals, names = [], [], UniqueNames()
        for geom in self._geoms(body):
            source, surface = self._geom_sources[geom], self._contacts.surface(geom)
            if absence := self._shapes.absence(geom):
                if surface is not None and not self._options.skip_missing:
                    raise InputError(f"the geom's mesh is missing: {absence}", source)
                self._findings.ignored(source, f"the geom is left out, and adds no mass: {absence}")
                continue
            name = names.claim(_plain(self._model.geom(geom).name or "geom"))
            (shape, pose), material = self._shapes.shape(geom), self._shapes.material(geom)
            if surface is not None:
                convex = isinstance(shape, Mesh) and self._model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH
                solid = replace(shape, optimization="convex_hull") if isinstance(shape, Mesh) and convex else shape
                collisions.append(Collision(name=name, source=source, shape=solid, pose=pose, surface=surface))
                self._collisions[geom] = collisions[-1]
            if self._model.geom_group[geom] <= _LAST_SHOWN_GROUP and material.diffuse[3] > 0:
                label, shadows = names.claim(f"{name}_visual"), bool(self._geom_specs[geom].castshadow)
                visuals.append(
                    VisualDescription(
                        name=label, source=source, shape=shape, pose=pose, material=material, cast_shadows=shadows
                    )
                )
        return tuple(collisions), tuple(visuals)

    def _attach(self, body: int, link: LinkDescription) -> tuple[list[LinkDescription], list[JointDescription]]:
        """Join a body to its parent, through one light link for each of its joints but the last."""
        above = int(self._model.body_parentid[body])
        parent = self._link_names[above] if above else WORLD
        specs = sorted(self._bodies[body].joints, key=lambda joint: joint.id)
        if not specs:
            name = self._all_joint_names.claim(f"{link.name}_joint")
            return [link], [
                JointDescription(name=name, source=link.source, type="fixed", parent=parent, child=link.name)
            ]
        share, poses = _share(link.inertial, _CARRIER_SHARE), [link.pose]
        for spec in reversed(specs[1:]):
            poses.insert(0, poses[0] @ motion(self._model, spec.id))
        carriers = [
            LinkDescription(
                name=self._claim(f"{self._joint_names[spec.id]}_carrier"),
                source=link.source,
                pose=pose,
                inertial=share,
                gravity=link.gravity,
            )
            for spec, pose in zip(specs[:-1], poses, strict=False)
        ]
        if carriers:
            self._losses.approximated(
                link.source,
                f"body {link.name!r} has {len(specs)} joints, so a link with {_CARRIER_SHARE:.2%} of its mass stands "
                "between each two.",
            )
        if not link.inertial.mass:
            link = replace(link, inertial=share)
        joints = []
        for spec, child in zip(specs, (*carriers, link), strict=True):
            kind, axes = self._axes.of(spec)
            if kind != "floating":
                name, source = self._joint_names[spec.id], self._document.node(spec).source
                pose, self._parts["joint", spec.id] = Pose(self._model.jnt_pos[spec.id]), name
                joints.append(
                    JointDescription(
                        name=name, source=source, type=kind, parent=parent, child=child.name, pose=pose, axes=axes
                    )
                )
            parent = child.name
        return [link, *carriers], joints

    def _read_loops(self) -> dict[int | None, list[tuple[JointDescription, int, int]]]:
        """Return the joints that equalities make, with their bodies, by the root of their model or None for none."""
        model = self._model
        loops: dict[int | None, list[tuple[JointDescription, int, int]]] = defaultdict(list)
        for equality in self._document.spec.equalities:
            node, data = self._document.node(equality), model.eq_data[equality.id]
            welds = equality.type == mujoco.mjtEq.mjEQ_WELD
            if not equality.active or not (welds or equality.type == mujoco.mjtEq.mjEQ_CONNECT):
                if not equality.active or equality.type != mujoco.mjtEq.mjEQ_JOINT:
                    self._losses.ignored(node.source, "only active connect, weld and joint equalities are kept.")
                continue
            child, parent, anchor = int(model.eq_obj1id[equality.id]), int(model.eq_obj2id[equality.id]), Pose(data[:3])
            if by_sites := equality.objtype == mujoco.mjtObj.mjOBJ_SITE:
                anchor = Pose(model.site_pos[child])
                child, parent = int(model.site_bodyid[child]), int(model.site_bodyid[parent])
            if is_static(model, child) and is_static(model, parent):
                continue
            if is_static(model, child):
                anchor, child, parent = self._poses[parent].inverse() @ self._poses[child] @ anchor, parent, child
            if by_sites or "relpose" in node.attributes or model.qpos0[model.jnt_qposadr[model.jnt_type > 1]].any():
                self._losses.approximated(node.source, "the two bodies are joined as they lie with all joints at 0.")
            joint = JointDescription(
                name=self._all_joint_names.claim(_plain(equality.name or node.tag)),
                source=node.source,
                type="fixed" if welds else "ball",
                parent=self._link_names[parent] if parent else WORLD,
                child=self._link_names[child],
                pose=IDENTITY if welds else Pose(anchor.xyz),
            )
            root, self._parts["equality", equality.id] = int(model.body_rootid[child]), joint.name
            loops[root if model.body_rootid[parent] in (0, root) else None].append((joint, parent, child))
        return loops

    def _scoped_joint(self, joint: JointDescription, parent: int, child: int) -> JointDescription:
        parent_model, child_model = (self._link_names[self._model.body_rootid[body]] for body in (parent, child))
        return replace(joint, parent=scoped(parent_model, joint.parent), child=scoped(child_model, joint.child))


def _poses_at_zero(model: mujoco.MjModel) -> list[Pose]:
    """Return each body's pose in the world with every hinge and slide at zero, which is not at its ``ref``."""
    data = mujoco.MjData(model)
    scalar = np.isin(model.jnt_type, (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE)))
    data.qpos[model.jnt_qposadr[scalar]] = 0
    mujoco.mj_kinematics(model, data)
    return [Pose(position, quaternion) for position, quaternion in zip(data.xpos, data.xquat, strict=True)]


def _share(body: Inertial, share: float) -> Inertial:
    return Inertial.from_tensor(max(share * body.mass, _LEAST), body.center, share * body.tensor + _LEAST * np.eye(3))


def _plain(name: str) -> str:
    return name.replace("::", "__")
