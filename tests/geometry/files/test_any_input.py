import io
import json
import re
from contextlib import suppress

import numpy as np
import pytest
from helpers.sample_meshes import ESRI, HERE, MTL, OBJ, binary_stl, collada, glb, gltf, opened, text_stl, usgs_dem
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from bandstand.formats.materials import script_material
from bandstand.geometry.files import read_mesh
from bandstand.geometry.files.heightmap import read_heightmap
from bandstand.geometry.files.reading import MAX_BYTES
from bandstand.support.errors import Findings, InputError


def image(kind, dtype):
    file = io.BytesIO()
    Image.fromarray(np.eye(3, dtype=dtype)).save(file, kind, tiffinfo={33550: (1.0, 1.0, 0.0), 42113: "-5"})
    return file.getvalue()


SAMPLES = {
    "binary.stl": binary_stl(),
    "text.stl": text_stl().encode(),
    "tile.obj": OBJ.encode(),
    "look.mtl": (MTL + "map_Kd -s 1 2 wood.png\n").encode(),
    "tile.dae": collada(asset='<unit meter="2"/>', shader='<diffuse><texture texture="sampler"/></diffuse>').encode(),
    "tile.gltf": json.dumps(gltf()).encode(),
    "tile.glb": glb(),
    "hill.png": image("PNG", "u1"),
    "hill.tif": image("TIFF", "f4"),
    "hill.asc": ESRI.encode(),
    "hill.dem": usgs_dem([(0, [1, 2]), (0, [3, 4])]).encode(),
    "look.material": b'import * from "look.material"\nmaterial A : B { set $c "1 0 0"\n technique { pass { diffuse $c\n'
    b"specular 1 1 1 5\n texture_unit { texture a.png\n scale 1 2 } } } }\nmaterial B : Gazebo/Red { }",
}
WORDS = [
    b"",
    b"0",
    b"-1",
    b"7",
    b"0.5",
    b"1e308",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"\0",
    b"\xff",
]


def mutated(data, edits):
    """Replace words and marks of a file with awkward ones, or with others of its own."""
    tokens = re.findall(rb"[\w.]+| +|.", data, re.DOTALL)
    for where, what in edits:
        tokens[where % len(tokens)] = WORDS[what // 2 % len(WORDS)] if what % 2 else tokens[what % len(tokens)]
    return b"".join(tokens)


def read_or_refuse(path):
    """Whatever is accepted must be fit to use."""
    with suppress(InputError):
        if path.suffix == ".material":
            hash(script_material("A", [path], HERE, Findings()))
        elif path.stem == "hill":
            assert np.isfinite(read_heightmap(path, None, (0, 0, 0), HERE, Findings()).heights).all()
        else:
            for part in read_mesh(path.with_name("tile.obj") if path.suffix == ".mtl" else path, HERE).parts:
                assert all(np.isfinite(array).all() for array in part.arrays)
                assert 0 <= part.faces.min() <= part.faces.max() < len(part.vertices)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 9999)), min_size=1, max_size=3))
def test_no_damage_gives_a_traceback(tmp_path_factory, name, edits):
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "tile.obj").write_text(OBJ)
    (folder / name).write_bytes(mutated(SAMPLES[name], edits))
    read_or_refuse(folder / name)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.stl").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit of 256 MiB"):
        opened(tmp_path / "huge.stl")


@pytest.mark.parametrize(
    ("name", "message"), [("gone.stl", "cannot be opened"), ("a.fbx", "Convert it"), ("d.stl", "not a file")]
)
def test_what_is_no_mesh_is_named(tmp_path, name, message):
    (tmp_path / "d.stl").mkdir()
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        opened(tmp_path / name)
