"""The settings of a suction cup, which its plugin and the manipulation skills both read."""

from dataclasses import dataclass
from math import pi

from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose

ATMOSPHERE = 101_325.0


@dataclass(frozen=True, kw_only=True)
class SuctionSettings:
    link: str = setting(doc="The link whose collision is the cup.")
    face: Pose = setting(IDENTITY, doc="The middle of the cup's lip, in the link's frame. Its z points outwards.")
    diameter: float = setting(0.04, unit="m", above=0, doc="Of the lip.")
    vacuum: float = setting(60_000.0, unit="Pa", above=0, at_most=ATMOSPHERE, doc="Below the air's pressure.")
    lip: float = setting(0.002, unit="m", above=0, doc="The widest gap that the lip seals.")
    action: str = setting("suction/gripper_cmd", doc="A `GripperCommand`. Position 0 sucks, and more lets go.")

    @property
    def force(self) -> float:
        """The greatest pull, in newtons."""
        return self.vacuum * pi * self.diameter**2 / 4
