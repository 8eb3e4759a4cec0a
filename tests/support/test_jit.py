import os
import struct
import subprocess
import sys
from types import ModuleType

import pytest

from bandstand.support import jit

KERNELS = """
import sys
import numpy as np
from bandstand.support.jit import kernel, lean_kernel
from halves import half

@{decorator}
def total(values):
    return half(values[0] + values[1])

print(total(np.array([2.0, 4.0])), "scipy.linalg" in sys.modules)
"""
HALVES = """
from bandstand.support.jit import inlined

@inlined
def half(value):
    return value / {divisor}
"""


def run(folder, cache, decorator="lean_kernel", divisor=2):
    """Return what a new process computes, whether it compiled, and whether it imported SciPy's linear algebra."""
    (folder / "kernels.py").write_text(KERNELS.format(decorator=decorator))
    (folder / "halves.py").write_text(HALVES.format(divisor=divisor))
    os.utime(folder / "kernels.py", (0, 0))
    command, environment = [sys.executable, "-B", folder / "kernels.py"], os.environ | {"BANDSTAND_CACHE": str(cache)}
    before = {path: path.stat().st_mtime_ns for path in cache.rglob("*.kernel")}
    result, heavy = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.split()
    return float(result), before != {path: path.stat().st_mtime_ns for path in cache.rglob("*.kernel")}, heavy == "True"


def test_a_kernel_is_compiled_again_only_when_a_file_that_it_calls_changes(tmp_path):
    assert run(tmp_path, tmp_path / "cache")[:2] == (3, True)
    assert run(tmp_path, tmp_path / "cache") == (3, False, False)
    assert run(tmp_path, tmp_path / "cache", divisor=3)[:2] == (2, True)


@pytest.mark.parametrize(
    ("damage", "decorator"),
    [
        (lambda data: data[:100], "kernel"),
        (lambda data: b"", "lean_kernel"),
        (lambda data: data.replace(struct.pack("<d", 0.5), struct.pack("<d", 0.75)), "lean_kernel"),
    ],
    ids=["cut", "empty", "another constant in the machine code"],
)
def test_a_damaged_cache_is_replaced(tmp_path, damage, decorator):
    run(tmp_path, tmp_path / "cache", decorator)
    [path] = (tmp_path / "cache").rglob("*.kernel")
    path.write_bytes(damage(path.read_bytes()))
    assert run(tmp_path, tmp_path / "cache", decorator)[:2] == (3, True)


def test_the_same_sources_in_another_folder_share_the_cache(tmp_path):
    for name, compiles in (("first", True), ("second", False)):
        (tmp_path / name).mkdir()
        assert run(tmp_path / name, tmp_path / "cache")[:2] == (3, compiles)


def test_a_cache_that_cannot_be_made_does_not_stop_a_run(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path, tmp_path / "file" / "cache")[0] == 3


@pytest.mark.parametrize("home", ["robot.arm.sizes", "robot.base.sizes", "other"])
def test_a_cache_depends_on_the_constants_that_a_kernel_imports(monkeypatch, home):
    sources = {"robot.arm.kernels": f"from {home} import WIDTH".encode(), home: b"WIDTH = 8"}
    monkeypatch.setattr(jit, "_source", sources.get)
    for name in sources:
        monkeypatch.setitem(sys.modules, name, ModuleType(name))
    before = jit._cache_for.__wrapped__("robot.arm.kernels")
    sources[home] = b"WIDTH = 16"
    assert jit._cache_for.__wrapped__("robot.arm.kernels") != before
