"""The plugin that starts a model in motion."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector


@dataclass(frozen=True, kw_only=True)
class InitialVelocitySettings:
    linear: Vector = setting((0.0, 0.0, 0.0), unit="m/s", doc="Of its centre of mass, in the world's axes.")
    angular: Vector = setting((0.0, 0.0, 0.0), unit="rad/s", doc="In the world's axes.")


class InitialVelocity(Plugin):
    """Throws a model at the start, and at each reset."""

    Settings = InitialVelocitySettings
    spellings = (Spelling("Classic", "libInitialVelocityPlugin.so"),)
    settings: InitialVelocitySettings

    def start(self) -> None:
        model, angular = self.model, self.settings.angular
        if model.static:
            self.findings.ignored(self.source, f"{self.name} cannot move a static model. Remove <static>.")
        else:
            arm = model.pose.position - model.center_of_mass
            model.set_velocity(self.settings.linear + np.cross(angular, arm), angular)
