"""A pendulum to calibrate. Its logs come from its equation of motion, integrated here, and not from the simulator."""

from math import sin
from pathlib import Path

import numpy as np
import yaml

URDF = """<?xml version="1.0"?>
<robot name="pendulum">
  <link name="world"/>
  <link name="arm">
    <inertial>
      <origin xyz="0 0 -0.3"/>
      <mass value="1.0"/>  <!-- from the drawing -->
      <inertia ixx="0.01" ixy="0" ixz="0" iyy="0.01" iyz="0" izz="0.001"/>
    </inertial>
  </link>
  <joint name="pivot" type="continuous">
    <parent link="world"/>
    <child link="arm"/>
    <origin xyz="0 0 1"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.01"/>
  </joint>
</robot>
"""
TRUTH = {"pivot.damping": 0.08, "arm.mass": 1.2}
RATE, SECONDS, SUBSTEPS = 100, 5, 2


def swing(seed, *, damping=0.08, mass=1.2, length=0.3, armature=0.0, delay=0.0, drive=0.3, held=False, start=0.5):
    """Return times, torques, angles and speeds, by the classical Runge-Kutta method: good to 1e-8 rad."""
    generator = np.random.default_rng([seed, 1])
    waves = list(zip(generator.uniform(2, 8, 3).tolist(), generator.uniform(0, 6.28, 3).tolist(), strict=True))
    inertia, step = 0.01 + mass * length**2 + armature, 1 / RATE / SUBSTEPS

    def torque(time):
        return drive * sum(sin(rate * max(time, 0.0) + phase) for rate, phase in waves)

    def slope(time, angle, speed):
        applied = torque(rows[-1][0] if held else time - delay)
        return speed, (applied - damping * speed - mass * 9.8 * length * sin(angle)) / inertia

    rows, angle, speed = [], start, 0.0
    for count in range(RATE * SECONDS * SUBSTEPS + 1):
        time = count * step
        if count % SUBSTEPS == 0:
            rows.append((time, torque(time), angle, speed))
        slopes = [slope(time, angle, speed)]
        for share in (0.5, 0.5, 1.0):
            slopes.append(
                slope(time + share * step, angle + share * step * slopes[-1][0], speed + share * step * slopes[-1][1])
            )
        angle, speed = (
            now + step * (a + 2 * b + 2 * c + d) / 6 for now, a, b, c, d in zip((angle, speed), *slopes, strict=True)
        )
    return np.array(rows).T


class Lab:
    """A folder with the pendulum's file, into which logs and a calibration are written."""

    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / "pendulum.urdf").write_text(URDF)

    def log(self, name, *, seed=0, noise=0.005, memory=0.0, bias=0.0, **physics):
        """`memory` is the correlation of one sample's noise with the next's."""
        times, torques, angles, speeds = swing(seed, **physics)
        errors = np.random.default_rng([seed, 2]).normal(0, noise, (len(times), 2))
        for index in range(1, len(times)):
            errors[index] = memory * errors[index - 1] + np.sqrt(1 - memory**2) * errors[index]
        rows = np.column_stack((times, torques, angles + bias + errors[:, 0], speeds + 10 * errors[:, 1]))
        np.savetxt(self.folder / name, rows, "%.7f", ",", header="time,torque,angle,speed", comments="")

    def logs(self, **keys):
        for seed in range(2):
            self.log(f"run_{seed:02}.csv", seed=seed, **keys)
        return self

    def config(self, **changes):
        """A key that is given None is left out."""
        keys = {
            "version": 1,
            "model": "pendulum.urdf",
            "time": "time",
            "inputs": {"pivot.effort": "torque"},
            "outputs": {"pivot.position": "angle"},
            "parameters": {"pivot.damping": [0, 0.5], "arm.mass": [0.5, 2]},
            "fit": ["run_00.csv"],
            "validate": ["run_01.csv"],
        }
        keys = {key: value for key, value in (keys | changes).items() if value is not None}
        (self.folder / "fit.yaml").write_text(yaml.safe_dump(keys, sort_keys=False, default_flow_style=None))
        return self.folder / "fit.yaml"
