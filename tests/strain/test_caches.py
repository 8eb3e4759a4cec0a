"""Caches that are cold, read-only, full or damaged. `benchmarks/strain.py caches` does the same with a whole robot."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.straining import broken_files, damage, run_command

from bandstand.geometry.cache import cached
from bandstand.support.storage import taking_turns

KERNEL = """
import os, resource, sys
from bandstand.support.jit import lean_kernel

@lean_kernel
def double(value):
    return 2 * value

if "full" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
print(repr(double(eval(sys.argv[1]))), len(double.stats.cache_misses))
"""
AS_ROOT = os.name == "posix" and os.getuid() == 0
DROPPING_PRIVILEGES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if AS_ROOT else ()
"""Without its capabilities, even root heeds the permissions of files."""


@pytest.fixture
def double(tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)

    def run(*arguments, **options):
        environment = os.environ | {"BANDSTAND_CACHE": str(tmp_path / "cache")}
        ending = run_command(arguments, program=("-B", tmp_path / "doubling.py"), env=environment, **options)
        assert ending.status == 0, ending.said
        value, compiled = ending.printed.split()
        return value, compiled == "1", ending.said

    return run


def test_of_processes_that_start_at_once_one_compiles_each_signature(double):
    with ThreadPoolExecutor(4) as pool:
        values, compiled, _ = zip(*pool.map(double, ["1", "1.5", "1", "1.5"]), strict=True)
    assert (values, sum(compiled)) == (("2", "3.0", "2", "3.0"), 2)


def test_a_read_only_cache_is_used_and_what_it_lacks_is_compiled(double, tmp_path):
    double("1")
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "cache"], check=True)
    assert double("1", through=DROPPING_PRIVILEGES) == ("2", False, "")
    value, compiled, said = double("1.5", through=DROPPING_PRIVILEGES)
    assert (value, compiled) == ("3.0", True)
    assert "cannot be written (Permission denied)" in said


def test_a_full_disk_only_keeps_a_kernel_from_being_saved(double, tmp_path):
    value, _, said = double("1", "full")
    assert (value, "Set BANDSTAND_CACHE" in said) == ("2", True)
    assert broken_files(tmp_path / "cache") == []


def test_nobody_waits_for_a_process_that_was_killed_in_its_turn(tmp_path, monkeypatch):
    script = f"""
import os, pathlib
from bandstand.support.storage import taking_turns
with taking_turns(pathlib.Path({str(tmp_path / "entry")!r}), ""):
    os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    monkeypatch.setattr("bandstand.support.storage.say_once", pytest.fail)
    with taking_turns(tmp_path / "entry", "it waited"):
        pass


@pytest.mark.parametrize("kind_of_damage", range(4))
@pytest.mark.parametrize("waiting", ["", "Waiting."], ids=["meshes, hulls, patches and trees", "decompositions"])
def test_damaged_geometry_is_made_again_and_kept(tmp_path, monkeypatch, kind_of_damage, waiting):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path))
    made = []

    def get():
        return cached("kind", [b"key"], lambda: (made.append(1), [np.arange(100.0)]), waiting=waiting)[1][0].tolist()

    get()
    assert damage(tmp_path, kind_of_damage) == 1
    assert (get(), get(), len(made)) == (list(range(100)), list(range(100)), 2)
