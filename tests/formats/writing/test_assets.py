import json
import shutil

import numpy as np
import pytest
from formats.writing.round_trips import write
from PIL import Image

from bandstand import build
from bandstand.formats.reading import read
from bandstand.scene.triangles import triangles
from bandstand.support.errors import NOWHERE, Findings

OBJ = "mtllib my look.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1\n"
COLLADA = """<?xml version="1.0" encoding="ISO-8859-1"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="é"><init_from>C:\\art\\PAINT.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="f"><surface type="2D"><init_from>é</init_from></surface></newparam>
<newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>
<technique sid="t"><lambert><diffuse><texture texture="s" texcoord="uv"/></diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="9">0 0 0 1 0 0 0 1 0</float_array>
<technique_common><accessor source="#a" count="3" stride="3"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#p" offset="0"/><p>0 1 2</p></triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="m" target="#m"/></technique_common></bind_material></instance_geometry></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>"""
GLTF = {
    "asset": {"version": "2.0"},
    "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
    "textures": [{"source": 0}],
    "images": [{"uri": "../materials/textures/paint.png"}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": kind} for kind in ("VEC3", "VEC2")],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"uri": "my%20data.bin", "byteLength": 36}],
}


@pytest.fixture
def meshes(tmp_path):
    folder, textures = tmp_path / "source" / "meshes", tmp_path / "source" / "materials" / "textures"
    folder.mkdir(parents=True)
    textures.mkdir(parents=True)
    Image.new("RGB", (2, 2), (1, 2, 3)).save(textures / "paint.png")
    (folder / "part.obj").write_text(OBJ)
    (folder / "my look.mtl").write_text("newmtl paint\nmap_Kd -s 1 1 1 ../materials/textures/paint.png\n")
    (folder / "part.dae").write_bytes(COLLADA.encode("latin-1"))
    (folder / "my data.bin").write_bytes(np.eye(3, dtype="<f4").tobytes())
    (folder / "part.gltf").write_text(text := json.dumps(GLTF))
    chunk = text.encode() + b" " * (-len(text) % 4)
    (folder / "part.glb").write_bytes(
        b"glTF" + np.array([2, 20 + len(chunk), len(chunk)], "<u4").tobytes() + b"JSON" + chunk
    )
    return folder


def statue(path):
    return build.model("statue", build.mesh(path, collides=False), static=True)


@pytest.mark.parametrize("name", ["part.obj", "part.dae", "part.gltf", "part.glb"])
@pytest.mark.parametrize("output", ["out.sdf", "out.urdf"])
def test_a_mesh_keeps_its_texture_when_the_source_is_gone_and_the_output_has_moved(tmp_path, meshes, name, output):
    assert write(statue(meshes / name), tmp_path / "first" / output) == []
    shutil.rmtree(tmp_path / "source")
    moved, findings = (tmp_path / "first").rename(tmp_path / "moved"), Findings()
    (part,) = triangles(read(moved / output, findings).links[0].visuals[0].shape, NOWHERE, findings)
    with Image.open(part.material.texture) as image:
        assert (image.getpixel((0, 0)), len(part.faces)) == ((1, 2, 3), 1)


def test_a_mesh_cannot_pull_along_a_file_that_is_no_image(tmp_path, meshes):
    (meshes / "notes.txt").write_text("private")
    (meshes / "my look.mtl").write_text("newmtl paint\nmap_Kd notes.txt\nmap_Ks absent.png\n")
    first, second = write(statue(meshes / "part.obj"), tmp_path / "out" / "m.sdf")
    assert ("is not an image" in first, "was not found" in second) == (True, True)
    assert {path.suffix for path in (tmp_path / "out" / "m_sdf_assets").iterdir()} == {".obj", ".mtl"}
