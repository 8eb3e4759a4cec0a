"""A terminal in which Gazebo's tools reach a simulation of this process, which moves only when a test has it move."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory
from typing import NamedTuple

from helpers.waiting import until

import bandstand
from bandstand.bridges.relay.control_socket import address
from bandstand.bridges.stand_ins.control import ControlSocket
from bandstand.bridges.stand_ins.gz_tools.client import run_tool
from bandstand.bridges.stand_ins.gz_tools.server import GzTools

YARD = """<sdf version="1.9"><world name="yard">
<physics name="p" type="dart"><max_step_size>0.01</max_step_size></physics>
<light name="sun" type="directional"><pose>0 0 10 0 0 0</pose><direction>0 0 -1</direction></light>
<model name="floor"><static>true</static><link name="slab">
  <collision name="c"><geometry><plane><normal>0 0 1</normal><size>9 9</size></plane></geometry></collision>
</link></model>
<model name="cart"><pose>1 2 0.25 0 0 0.5</pose>
  <link name="body">
    <inertial><mass>2</mass><pose>0.1 0 0 0 0 0</pose><inertia><ixx>0.1</ixx><iyy>0.2</iyy><izz>0.25</izz></inertia>
    </inertial>
    <collision name="c"><geometry><box><size>1 1 0.5</size></box></geometry></collision>
    <visual name="v"><geometry><box><size>1 1 0.5</size></box></geometry></visual>
    <sensor name="imu" type="imu"><topic>imu</topic><update_rate>10</update_rate><pose>0 0 0.1 0 0 0</pose></sensor>
    <sensor name="touch" type="contact"><contact><collision>c</collision></contact></sensor>
  </link>
  <link name="arm"><pose>0 0 0.5 0 0 0</pose></link>
  <joint name="pivot" type="revolute"><parent>body</parent><child>arm</child><axis><xyz>0 0 1</xyz></axis></joint>
  <plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher"/>
  <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher"/>
  <plugin filename="gz-sim-joint-controller-system" name="gz::sim::systems::JointController">
    <joint_name>pivot</joint_name>
  </plugin>
</model></world></sdf>"""
"""The tests' expected texts are what Gazebo 10 prints for this world."""


class Printed(NamedTuple):
    status: int
    out: str
    err: str


class Terminal:
    def __init__(self, sim, threads):
        self.sim, self.routes, self._threads = sim, [], threads
        self.tools = GzTools(sim, lambda: self.routes, lambda: None)

    def __call__(self, line, steps=0):
        """Run a command line to its end, and take some steps between each two looks."""
        return self.wait(self.start(line), steps)

    def start(self, line):
        def run():
            said = []
            status = run_tool(shlex.split(line), lambda *each: said.append(each))
            out = "".join(text for level, text in said if level == "out")
            return Printed(status, out, "\n".join(text for level, text in said if level != "out"))

        return self._threads.submit(run)

    def wait(self, started, steps=0):
        def meanwhile():
            self.sim.runtime.control.attend(0.005)
            if steps:
                self.sim.runtime.take_steps(steps)

        until(started.done, meanwhile)
        return started.result()

    def call(self, service, kind, text, reply="Boolean"):
        name = service if service.startswith("/") else f"/world/{self.sim.runtime.layout.world.name}/{service}"
        types = f"--reqtype gz.msgs.{kind} --reptype gz.msgs.{reply}"
        return self(f"gz service -s {name} {types} --timeout 300 --req {shlex.quote(text)}")


@contextmanager
def terminal(monkeypatch, source=YARD):
    with TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:  # a socket's path must be short
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        with closing(ControlSocket(address())) as socket, bandstand.load(source) as sim:
            sim.runtime.control.paused = True
            socket.serve(sim, (opened := Terminal(sim, threads)).tools.programs)
            yield opened
