"""Classic's pressure plugin, which turns a contact sensor's boxes into pressure pads."""

from math import prod

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.messages import Pressures
from bandstand.plugins.classic.names import classic_topic
from bandstand.scene.shapes import Box
from bandstand.sensors.contact import ContactSensor, FeltCollisions


class Pressure(Plugin):
    """Publishes the normal force on each box of a contact sensor, over the area of that box's largest face.

    Its topic is `/gazebo/WORLD/SENSOR/tactile`, which is silent while no box is pressed.
    """

    spellings = (Spelling("Classic", "libPressurePlugin.so"),)

    def setup(self) -> None:
        sensor = self.sim.plugins.get(self.host)
        if not isinstance(sensor, ContactSensor):
            self.findings.ignored(self.source, f"{self.name} does not run: it belongs inside a contact <sensor>.")
            return
        self._skin = FeltCollisions(sensor, sensor.settings.collisions)
        self._areas = {
            f"{link.name}::{each.name}": prod(sorted(each.shape.size)[1:])
            for link, names in self._skin.parts.items()
            for each in link.description.collisions
            if each.name in names and isinstance(each.shape, Box)
        }
        if not self._areas:
            self.findings.ignored(self.source, f"{self.name} measures only boxes, and its sensor feels with none.")
        self.provide(classic_topic("~/{sensor}/tactile"), Pressures, self._measure, rate=sensor.settings.update_rate)

    def _measure(self) -> Pressures | None:
        forces = dict.fromkeys(self._areas, 0.0)
        for contact in self._skin.contacts():
            if (name := f"{contact.link}::{contact.collision}") in forces:
                forces[name] += float(contact.force @ contact.normal)
        pressed = {name: force / self._areas[name] for name, force in forces.items() if force > 0}
        return Pressures(self.header(), list(pressed), np.array([*pressed.values()])) if pressed else None
