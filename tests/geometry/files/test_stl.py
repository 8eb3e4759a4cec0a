import numpy as np
import pytest
from helpers.sample_meshes import TETRAHEDRON, binary_stl, corners_of, opened, text_stl

from bandstand.support.errors import InputError

ORDINARY = {
    "binary": binary_stl(),
    "binary that starts like text": binary_stl(header=b"solid part\nfacet"),
    "binary with padding": binary_stl() + bytes(100),
    "text": text_stl(),
    "capitals and CRLF": text_stl().upper().replace("\n", "\r\n"),
    "byte-order mark": text_stl().encode("utf-8-sig"),
    "UTF-16": text_stl().encode("utf-16"),
    "Latin-1": text_stl(name="pièce").encode("latin-1"),
    "one line": text_stl().replace("\n", " "),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_stl_opens_as_people_save_it(tmp_path, kind):
    parts, findings = opened(tmp_path / "Part.STL", ORDINARY[kind])
    assert corners_of(parts).tolist() == TETRAHEDRON.tolist()
    assert (len(parts[0].vertices), findings) == (4, [])


def test_each_solid_is_a_submesh(tmp_path):
    parts, _ = opened(tmp_path / "two.stl", text_stl(name="a") + text_stl(TETRAHEDRON + 5, "b"), submesh="b")
    assert corners_of(parts).min() == 5


def test_a_name_saved_on_windows_is_the_name_that_the_world_asks_for(tmp_path):
    name = "cœur–5€"  # Windows-1252 has these three signs where Latin-1 has control characters.
    (part,), _ = opened(tmp_path / "part.stl", text_stl(name=name).encode("cp1252"), submesh=name)
    assert part.name == name


def test_a_header_that_counts_too_few_is_repaired(tmp_path):
    parts, (finding,) = opened(tmp_path / "part.stl", binary_stl(count=0))
    assert (len(parts[0].faces), finding.kind) == (4, "repaired")


BROKEN = {
    "4 triangles and holds 3": binary_stl()[:-10],
    "4,294,967,295 triangles": binary_stl(count=2**32 - 1),
    "cut short": text_stl()[:200],
    "three vertices": text_stl().replace("  vertex 0.0 0.0 0.0\n", "", 1),
    "decimal points, not commas": text_stl().replace(".", ","),
    "not a number": binary_stl(TETRAHEDRON * np.nan),
    "no triangles": "solid empty\nendsolid empty\n",
    "only 3 bytes": b"abc",
    "is empty": b"",
    "git lfs pull": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_stl_is_named_with_the_place_that_asks_for_it(tmp_path, message):
    with pytest.raises(InputError, match=rf"world.sdf:7: the mesh .*part.stl.*{message}"):
        opened(tmp_path / "part.stl", BROKEN[message])
