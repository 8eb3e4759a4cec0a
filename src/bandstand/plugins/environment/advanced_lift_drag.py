"""The advanced lift and drag plugin, which flies a whole aeroplane by its stability derivatives."""

from dataclasses import dataclass
from math import degrees, exp, pi, sqrt
from typing import ClassVar

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Vector
from bandstand.plugins.environment.wind import InWind
from bandstand.scene.node import Node
from bandstand.scene.values import parse_number
from bandstand.support.errors import InputError

_UNREAD = NoEffect("gz-sim does not use it.")


@dataclass(frozen=True, kw_only=True)
class ControlSurface:
    """A ``<control_surface>`` element. Its derivatives are for each degree of its joint."""

    name: str = setting(doc="Its joint.")
    direction: float = setting(1.0, doc="What the joint's angle is multiplied by.")
    drag: float = setting(0.0, tag="CD_ctrl", unit="1/degree", doc="For drag.")
    side: float = setting(0.0, tag="CY_ctrl", unit="1/degree", doc="For side force.")
    lift: float = setting(0.0, tag="CL_ctrl", unit="1/degree", doc="For lift.")
    roll: float = setting(0.0, tag="Cell_ctrl", unit="1/degree", doc="For the rolling moment.")
    pitch: float = setting(0.0, tag="Cem_ctrl", unit="1/degree", doc="For the pitching moment.")
    yaw: float = setting(0.0, tag="Cen_ctrl", unit="1/degree", doc="For the yawing moment.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {"index": _UNREAD}


@dataclass(frozen=True, kw_only=True)
class AdvancedLiftDragSettings:
    link_name: str = setting(doc="The link that it pushes.")
    area: float = setting(1.0, unit="m²", above=0, doc="Of the wing.")
    aspect_ratio: float = setting(tag="AR", above=0, doc="The wing's span squared, over its area.")
    efficiency: float = setting(tag="eff", above=0, doc="Oswald's factor, for the drag that lift induces.")
    chord: float = setting(0.0, tag="mac", unit="m", at_least=0, doc="The mean chord. Zero is the area over the span.")
    air_density: float = setting(1.2041, unit="kg/m³", at_least=0, doc="Of the air.")
    cp: Vector = setting((0.0, 0.0, 0.0), unit="m", doc="Where the forces act, in the link's frame.")
    forward: Vector = setting((1.0, 0.0, 0.0), doc="The way it flies, in the link's frame.")
    upward: Vector = setting((0.0, 0.0, 1.0), doc="The way it lifts, in the link's frame.")
    alpha_stall: float = setting(pi / 2, unit="rad", at_least=0, doc="The angle of attack at which it stalls.")
    lift: float = setting(0.0, tag="CL0", doc="The lift coefficient at no angle of attack.")
    drag: float = setting(0.0, tag="CD0", doc="The drag coefficient at no lift.")
    pitch: float = setting(0.0, tag="Cem0", doc="The pitching moment's coefficient at no angle of attack.")
    stalled_pitch: float = setting(0.0, tag="Cema_stall", unit="1/rad", doc="That coefficient's slope in a stall.")
    forces: tuple[Node, ...] = setting(
        (),
        tag="C[YL][abpqr]",
        doc="Derivatives of side force and lift, by attack, sideslip, and the rates of roll, pitch and yaw.",
    )
    drags: tuple[Node, ...] = setting((), tag="CD[pqr]", doc="Those of drag.")
    rolls: tuple[Node, ...] = setting((), tag="Cell[abpqr]", doc="Those of the rolling moment.")
    turns: tuple[Node, ...] = setting((), tag="Ce[mn][abpqr]", doc="Those of the pitching and yawing moments.")
    num_ctrl_surfaces: int = setting(0, at_least=0, doc="How many of the control surfaces count.")
    control_surface: tuple[ControlSurface, ...] = setting((), doc="A flap, aileron, elevator or rudder. It may repeat.")
    extra_parameters: ClassVar[dict[str, Meaning]] = dict.fromkeys(
        ("a0", "CLa_stall", "CDa_stall", "radial_symmetry", "control_joint_rad_to_cl"), _UNREAD
    )


class AdvancedLiftDrag(InWind):
    """A whole aeroplane's forces and moments, from derivatives such as AVL gives, in axes forward, right and down."""

    Settings = AdvancedLiftDragSettings
    spellings = (Spelling("gz-sim", "gz-sim-advanced-lift-drag-system", name="AdvancedLiftDrag"),)
    settings: AdvancedLiftDragSettings

    def setup(self) -> None:
        settings, count = self.settings, self.settings.num_ctrl_surfaces
        self._link = self.model.link(settings.link_name)
        if not np.cross(settings.forward, settings.upward).any():
            raise InputError("<forward> and <upward> must be two directions, neither zero nor along one line.")
        if count > (given := len(settings.control_surface)):
            raise InputError(f"<num_ctrl_surfaces> is {count}, and there are {given} of <control_surface>.")
        if count < given:
            message = f"{self.name} has {given} control surfaces, and <num_ctrl_surfaces> lets only {count} count."
            self.findings.ignored(self.source, message)
        self._joints = [self.model.joint(surface.name) for surface in settings.control_surface[:count]]
        nodes = (*settings.forces, *settings.drags, *settings.rolls, *settings.turns)
        self._derivatives = {
            node.tag: parse_number(node.text.strip() or "0", f"<{node.tag}>", node.source) for node in reversed(nodes)
        }
        if settings.pitch or settings.stalled_pitch or self._derivatives.get("Cema"):
            message = f"{self.name} pitches by its <Cem0>, <Cema> and <Cema_stall>, which gz-sim reads and then drops."
            self.findings.approximated(self.source, f"{message} Set them to 0 to fly as it does there.")

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.airframe_kernels import Airframe, Coefficients, fly_airframe

        def slopes(variable: str) -> Coefficients:
            names = ("CD", "CY", "CL", "Cell", "Cem", "Cen")
            drag, side, lift, roll, pitch, yaw = (self._derivatives.get(name + variable, 0.0) for name in names)
            return Coefficients((drag, side, lift), (roll, pitch, yaw))

        wing, ratio = self.settings, self.settings.aspect_ratio
        span = sqrt(wing.area * ratio)
        plane = Airframe(
            wind=self.wind_model(),
            centre_of_pressure=wing.cp,
            forward=tuple(np.divide(wing.forward, np.linalg.norm(wing.forward))),
            down=tuple(np.divide(wing.upward, -np.linalg.norm(wing.upward))),
            half_density_area=wing.air_density * wing.area / 2,
            span=span,
            chord=wing.chord or wing.area / span,
            stall_angle=wing.alpha_stall,
            induced_drag=1 / (pi * ratio * wing.efficiency),
            plate_drag=2 / (1 + exp(-0.224 - 0.115 * max(ratio, 1 / ratio))),  # gz-sim's fit to measured plates
            stalled_pitch=wing.stalled_pitch,
            at_rest=Coefficients((wing.drag, 0.0, wing.lift), (0.0, wing.pitch, 0.0)),
            attack=slopes("a"),
            sideslip=slopes("b"),
            roll_rate=slopes("p"),
            pitch_rate=slopes("q"),
            yaw_rate=slopes("r"),
        )
        surfaces = [
            np.multiply((each.drag, each.side, each.lift, each.roll, each.pitch, each.yaw), degrees(each.direction))
            for each in wing.control_surface[: len(self._joints)]
        ]
        self.set_effect("air", fly_airframe, links=[self._link], joints=self._joints, values=packed(plane, surfaces))
