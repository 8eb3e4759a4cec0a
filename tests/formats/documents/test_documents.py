import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from math import pi
from pathlib import Path
from typing import Any, Literal

import jsonschema
import pytest
import yaml
from pytest import approx

from bandstand import InputError, Pose, setting
from bandstand.formats.documents import EMPTY, Entry, Section, parse, read_document, read_entry, schema_of


@dataclass(frozen=True, kw_only=True)
class Part(Section):
    name: str
    mass: float = setting(1.0, unit="kg", above=0)

    def __post_init__(self):
        if self.name == "nobody":
            raise InputError("a part needs a real name.")


@dataclass(frozen=True, kw_only=True)
class Kit(Section):
    file: Path | None = None
    wait: float = setting(1.0, unit="s", tag="for")
    count: int = setting(1, at_least=1)
    loose: bool = False
    mode: Literal["fast", "slow"] = "fast"
    pose: Pose | None = None
    size: float | tuple[float, float, float] = 1.0
    parts: tuple[Part, ...] = ()
    labels: Mapping[str, str] = EMPTY
    extra: Any = None


GOOD = """\
version: 1
file: meshes/a.stl
for: 500ms
loose: true
pose: [1, 2, 3, 90deg]
size: [1e-3, 2, 3]
parts:
  - &first {name: wheel, mass: 2 kg}
  - <<: *first
    name: axle
labels: {code: 007}
extra: {country: no, small: 1e-3}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "kit.yaml").write_bytes(text.encode(encoding))
        return read_document(tmp_path / "kit.yaml", Kit, what="a kit")

    return read


def test_each_annotation_is_read_and_keeps_its_line(read, tmp_path):
    kit = read(GOOD)
    assert (kit.file, kit.wait, kit.loose, kit.size) == (tmp_path / "meshes/a.stl", 0.5, True, (0.001, 2, 3))
    assert kit.pose.rpy[2] == approx(pi / 2)
    assert kit.parts == (Part(name="wheel", mass=2), Part(name="axle", mass=2))
    assert (kit.labels, kit.extra) == ({"code": "007"}, {"country": "no", "small": 0.001})
    assert (kit.where("wait").line, kit.parts[1].where("name").line) == (3, 10)
    assert pickle.loads(pickle.dumps(kit)) == kit


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_read_alike(read, encoding):
    assert read(f"---\n# café\n{GOOD}---\n".replace("\n", "\t\r\n"), encoding) == read(GOOD)


BOMB = "extra:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
CHAIN = "extra:\n  a0: &a0 []\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("count: 1\nlose: true", r":2: a kit has no key 'lose'. Did you mean 'loose'"),
        ("count: 1\ncount: 2", r":2: 'count' is given twice, first on line 1"),
        ("version: 2\nnovel: 1", r":1: this is version 2 of a kit"),
        ("parts:\n- name: a\n- mass: 2", r":3: an item of 'parts' needs 'name'"),
        ("parts:\n- name: a\n  mass: -1", r":3: 'mass' must be above 0 kg"),
        ("\nparts:\n- name: nobody", r":3: a part needs a real name"),
        ("parts: {name:a}", r"space after the colon"),
        ("mode: fats", r"Did you mean 'fast'"),
        ("count: 1.5", "whole number"),
        ("size: .nan", "must be a number"),
        ("size: .inf", "must be finite"),
        ("size: true", "must be a number"),
        ("size: [1, 2]", "a list of 3"),
        ("for: soon", "needs a time"),
        ("extra: !!python/object/apply:os.getcwd []", "only plain data"),
        ("extra: &a [*a]", "names no anchor"),
        ("labels:\n  *::wheel: 1", ":2: .*in quotes"),
        ("labels:\n\ta: 1", ":2: .*tab"),
        ("count: 1\n---\ncount: 2", "second YAML document"),
        ("", "holds nothing"),
        ("count: \0", "control character"),
        pytest.param("extra: " + "[" * 5000, "deeper than the limit", id="deep"),
        pytest.param(CHAIN, "deeper than the limit", id="chain"),
        pytest.param(BOMB, "limit of 200,000 values", id="bomb"),
        pytest.param("#" * 2_000_000, "limit of 1 MiB", id="large"),
    ],
)
def test_bad_files_are_refused_with_their_line(read, text, expected):
    with pytest.raises(InputError, match=expected):
        read(text)


def test_a_missing_file_is_answered_with_its_neighbour(read, tmp_path):
    read(GOOD)
    with pytest.raises(InputError, match=r"Did you mean .*kit\.yaml"):
        read_entry(tmp_path / "kitt.yaml")


def test_python_data_gets_the_same_checks():
    pose = Pose((1, 2, 3))
    assert parse(Entry.of({"pose": pose, "parts": Part(name="a")}), Kit) == Kit(pose=pose, parts=(Part(name="a"),))
    with pytest.raises(InputError, match="at least 1"):
        parse(Entry.of({"count": 0}), Kit)


def test_the_schema_accepts_and_refuses_what_the_reader_does():
    schema = schema_of(Kit, title="Kit")
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    validator.validate(yaml.safe_load(GOOD))
    for bad in ({"lose": True}, {"count": 0}, {"version": 2}, {"parts": [{}]}, {"for": "soon"}, {"pose": [1]}):
        assert not validator.is_valid(bad), bad
