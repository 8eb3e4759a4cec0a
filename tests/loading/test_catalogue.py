import subprocess
import sys
from importlib import import_module
from pkgutil import walk_packages

import pytest
from helpers.small_worlds import box, lidar, plugin, rover, sensor, world

from bandstand import Plugin, check, load, plugins, sensors
from bandstand.loading.catalogue import PLUGINS, SENSORS
from bandstand.scene.dialect import library_name
from bandstand.sensors.base import SensorPlugin

KITE = """
from bandstand.core.spelling import Spelling
from bandstand.plugins.environment.wind import InWind

class Kite(InWind):
    class Settings:
        string_length: float = 10.0

    spellings = (Spelling("gz-sim", "gz-sim-kite-system", name="Kite"),)
"""
TAPE_MEASURE = """
from bandstand.messages import Float64
from bandstand.sensors.base import SensorPlugin

class TapeMeasure(SensorPlugin):
    types = ("tape_measure",)
    default_topic = "tape"
    message_type = Float64

    def measure(self, frame_id):
        return Float64(self.frame.pose.xyz[2])
"""


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    """Put a module named ``toy`` into a package for the length of a test."""

    def add(package, code):
        (tmp_path / "toy.py").write_text(code)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])

    yield add
    for package in (plugins, sensors):
        sys.modules.pop(f"{package.__name__}.toy", None)
        vars(package).pop("toy", None)


def stock_classes():
    found = (each for package in (plugins, sensors) for each in walk_packages(package.__path__, f"{package.__name__}."))
    for module in (import_module(each.name) for each in found):
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, Plugin) and kind.__module__ == module.__name__:
                yield f"{module.__name__.removeprefix('bandstand.')}:{kind.__name__}", kind


def test_it_lists_every_stock_plugin_under_all_its_names():
    names = {
        home: {name for each in kind.spellings for name in (library_name(each.filename), each.name) if name}
        for home, kind in stock_classes()
        if kind.spellings and not issubclass(kind, SensorPlugin)
    }
    rows = [f"{home!r}: {tuple(sorted(own))}," for home, own in names.items() if set(PLUGINS.get(home, ())) != own]
    assert {home: set(listed) for home, listed in PLUGINS.items()} == names, f"PLUGINS needs {' '.join(rows)}"


def test_it_lists_every_sensor_under_all_its_types():
    types = {home: kind.types for home, kind in stock_classes() if vars(kind).get("types")}
    rows = [f"{home!r}: {own}," for home, own in types.items() if SENSORS.get(home) != own]
    assert types == SENSORS, f"SENSORS needs {' '.join(rows)}"


def test_a_plugin_is_one_file_and_one_row(add_module, monkeypatch):
    add_module(plugins, KITE)
    monkeypatch.setitem(PLUGINS, "plugins.toy:Kite", ("gz-sim-kite-system", "Kite"))
    kite = box("b", inside=plugin("libignition-gazebo-kite-system.so", string_length=30))
    windy = world("<wind><linear_velocity>3 0 0</linear_velocity></wind>", kite)
    with load(windy) as sim:
        (running,) = sim.plugins.values()
        assert (type(running).__name__, running.settings.string_length) == ("Kite", 30)
    assert check(windy) == []  # not even that nothing feels the wind


def test_a_sensor_is_one_file_and_one_row(add_module, monkeypatch):
    add_module(sensors, TAPE_MEASURE)
    monkeypatch.setitem(SENSORS, "sensors.toy:TapeMeasure", ("tape_measure",))
    text = world(box("b", "0 0 2 0 0 0", static=True, on_link=sensor("tape_measure", topic="/tape", update_rate=10)))
    with load(text) as sim:
        heard = []
        sim.subscribe("/tape", heard.append)
        sim.run(0.25)
    assert {each.data for each in heard} == {2}
    assert check(text) == []


def test_a_sensors_plugin_elsewhere_is_told_where_it_belongs():
    (finding,) = check(world(box("b", inside=plugin("libgazebo_ros_imu_sensor.so"))))
    assert "belongs inside a <sensor> of type 'imu'" in finding.message


def test_a_run_imports_only_what_its_files_name():
    script = "import bandstand, sys; bandstand.load(sys.argv[1]).run(0.1); print(*sys.modules)"
    arguments = [sys.executable, "-c", script, world(rover(on_base=lidar()), plugin("libsomebody_elses.so"))]
    modules = set(subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split())
    assert {"bandstand.sensors.lidar", "bandstand.plugins.drives.differential"} <= modules
    assert not modules & {"bandstand.sensors.cameras", "bandstand.plugins.ros2_control", "bandstand.render.rays"}
