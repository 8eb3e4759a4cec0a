"""The tactile sensor: a pad that feels pressure, shear and slip."""

from collections import deque
from dataclasses import dataclass
from math import hypot, prod

import numpy as np

from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Pose, Vector, rotate
from bandstand.messages import Point, Vector3
from bandstand.messages.bandstand_msgs.sensing import Tactile
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.contact import FeltCollisions


@dataclass(frozen=True, kw_only=True)
class TactileSettings(SensorSettings):
    size: tuple[float, float] = setting((0.02, 0.02), tag="tactile/size", unit="m", above=0, doc="Along x and y.")
    columns: int = setting(1, tag="tactile/columns", at_least=1, at_most=1024, doc="Cells along x.")
    rows: int = setting(1, tag="tactile/rows", at_least=1, at_most=1024, doc="Cells along y.")
    margin: float = setting(
        0.002, tag="tactile/margin", unit="m", at_least=0, doc="How far off the pad, in any direction, it still feels."
    )
    slip_threshold: float = setting(
        0.002, tag="tactile/slip_threshold", unit="m/s", above=0, doc="The speed that counts as slipping."
    )
    window: float = setting(
        0.0, tag="tactile/window", unit="s", at_least=0, at_most=1, doc="Over which it averages. Zero is one step."
    )
    collisions: tuple[str, ...] = setting((), tag="tactile/collision", doc="By default, all of its link's.")


class TactilePad(SensorPlugin):
    """A rectangle in its xy plane that faces +z. Each contact point's load is shared among the four nearest cells.

    With a window it reports the mean over that, and so misses no brief tap. That costs on every step.
    """

    types = ("tactile",)
    default_topic = "tactile"
    channels = ("pressure", "shear.x", "shear.y", "slip.x", "slip.y")
    message_type = Tactile
    Settings = TactileSettings
    settings: TactileSettings

    def setup(self) -> None:
        self._skin = FeltCollisions(self, self.settings.collisions)
        if (steps := round(self.settings.window / self.sim.step_size)) > 1:
            self.state = deque(maxlen=steps)
            self.every(None, lambda: self.state.append(self._touches()))
        super().setup()

    def measure(self, frame_id: str) -> Tactile:
        settings, steps = self.settings, self.state or [self._touches()]
        touches = np.array([touch for step in steps for touch in step]).reshape(-1, 7)
        places, loads, shears, slips = touches[:, :2], touches[:, 2], touches[:, 3:5], touches[:, 5:]
        across, along = (places / settings.size + 0.5).T
        cells = (_shares(along, settings.rows) * loads) @ _shares(across, settings.columns).T
        to_stress, weights = 1 / (len(steps) * prod(settings.size)), loads / (loads.sum() or 1)
        pressures = self.spoil_array(cells.ravel() * cells.size * to_stress, "pressure")
        slip = self.spoil(*(weights @ slips).tolist(), channel="slip")
        return Tactile(
            header=self.header(frame_id),
            pressure=float(pressures.mean()),
            shear=Vector3(*self.spoil(*(shears.sum(axis=0) * to_stress).tolist(), channel="shear")),
            center_of_pressure=Point(*(weights @ places).tolist()),
            slip=Vector3(*slip),
            slipping=len(touches) > 0 and hypot(*slip) > settings.slip_threshold,
            rows=settings.rows,
            columns=settings.columns,
            pressures=pressures,
        )

    def _touches(self) -> list[tuple[float, ...]]:
        """Return the last step's contacts in the pad's frame: x and y, the load, the shear force and the slip."""
        if not (contacts := self._skin.contacts()):
            return []
        pad_from_world, (width, length), margin = self.frame.pose.inverse(), self.settings.size, self.settings.margin
        touches: list[tuple[float, ...]] = []
        for contact in contacts:
            point = Pose(contact.position.tolist())
            x, y, z = (pad_from_world @ point).xyz
            along_x, along_y, outwards = rotate(pad_from_world.wxyz, tuple(contact.force.tolist()))
            if outwards < 0 and max(abs(x) - width / 2, abs(y) - length / 2, abs(z) - contact.depth) <= margin:
                own = self._velocity(contact.link, point)
                is_link = contact.other in self.sim.runtime.layout.link_index
                other = self._velocity(contact.other, point) if is_link else own  # a soft body shows no slip
                slip = rotate(pad_from_world.wxyz, (other[0] - own[0], other[1] - own[1], other[2] - own[2]))
                touches.append((x, y, -outwards, along_x, along_y, *slip[:2]))
        return touches

    def _velocity(self, name: str, world_from_point: Pose) -> Vector:
        link = self.sim.link(name)
        return link.motion(link.pose.inverse() @ world_from_point).linear_velocity


def _shares(places: Array, count: int) -> Array:
    """Share loads between the two nearest of some cells in a line, as cells × loads. Places run from 0 to 1."""
    shares: Array = np.maximum(1 - np.abs(np.arange(count)[:, None] - np.clip(places * count - 0.5, 0, count - 1)), 0)
    return shares
