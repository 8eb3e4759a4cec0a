import subprocess
import sys
from importlib import import_module
from pkgutil import walk_packages

from helpers.small_worlds import lidar, rover, world

from bandstand import Plugin, plugins, sensors
from bandstand.core.spelling import library_name
from bandstand.loading.catalogue import PLUGINS, SENSORS
from bandstand.sensors.base import SensorPlugin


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
    assert {home: set(listed) for home, listed in PLUGINS.items()} == names


def test_it_lists_every_sensor_under_all_its_types():
    assert SENSORS == {home: kind.types for home, kind in stock_classes() if vars(kind).get("types")}  # noqa: SIM300


def test_a_run_imports_only_what_its_files_name():
    script = "import bandstand, sys; bandstand.load(sys.argv[1]).run(0.1); print(*sys.modules)"
    arguments = [sys.executable, "-c", script, world(rover(on_base=lidar()))]
    modules = set(subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split())
    assert {"bandstand.sensors.lidar", "bandstand.plugins.drives.differential"} <= modules
    assert not modules & {"bandstand.sensors.cameras", "bandstand.plugins.ros2_control", "bandstand.render.rays"}
