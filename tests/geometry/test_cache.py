import subprocess
import sys

import numpy as np
import pytest
from helpers.sample_meshes import collada

from bandstand.geometry.cache import cached
from bandstand.geometry.memo import Memo


def recall(calls, key=(b"key",)):
    def make():
        calls.append(key)
        return {"answer": 42}, [np.arange(6, dtype=np.int32).reshape(2, 3), np.empty((0, 3))]

    header, (full, empty) = cached("things", key, make)
    assert (header, full.tolist(), full.dtype, empty.shape) == ({"answer": 42}, [[0, 1, 2], [3, 4, 5]], "i4", (0, 3))


def test_a_result_is_made_once_for_each_key():
    calls = []
    for key in [(b"a", b"bc"), (b"ab", b"c"), (b"a", b"bc")]:
        recall(calls, key)
    assert len(calls) == 2


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-4], lambda data: data[:-1] + b"\x7f"])
def test_a_damaged_entry_is_made_again(cache, damage):
    calls = []
    recall(calls)
    (entry,) = (cache / "things").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    recall(calls)
    recall(calls)
    assert len(calls) == 2


def test_a_cache_that_cannot_be_written_costs_only_time(cache):
    cache.write_text("a file where the folder should be")
    calls = []
    recall(calls)
    recall(calls)
    assert len(calls) == 2


def test_a_warm_load_imports_no_heavy_library(tmp_path):
    (tmp_path / "tile.dae").write_text(collada())
    script = """
import pathlib, sys
from bandstand.support.errors import NOWHERE, Findings
from bandstand.geometry.patches import convex_patches
from bandstand.scene.shapes import Mesh
from bandstand.scene.triangles import surface
solids = convex_patches(*surface(Mesh(pathlib.Path(sys.argv[1])), NOWHERE, Findings()))
print(len(solids), *sorted({"trimesh", "collada", "scipy", "lxml", "PIL", "numba"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path / "tile.dae"]
    assert [subprocess.check_output(command, text=True).strip() for _ in range(2)] == ["1 lxml scipy", "1"]


def test_memory_is_bounded_by_forgetting_what_was_used_longest_ago():
    memo, made = Memo(2_500_000, lambda value: 1_000_000), []
    for key in "abacab":
        memo.get(key, lambda watch, key=key: made.append(key))
    assert made == list("abcb")
