"""Small meshes in every format, whose right reading is known by construction."""

import base64
import json
import struct

import numpy as np

from bandstand.geometry.mesh import area_vectors, joined
from bandstand.geometry.primitives import box
from bandstand.scene.shapes import Mesh
from bandstand.scene.triangles import triangles
from bandstand.support.errors import Findings, Source

HERE = Source("world.sdf", 7)
TETRAHEDRON = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], float)[
    [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)],
]
"""The corners of its faces. Its volume is 1."""


def opened(path, content=None, **options):
    """Write a file, and return its parts and the findings."""
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    findings = Findings()
    return triangles(Mesh(path, **options), HERE, findings), list(findings)


def corners_of(parts):
    vertices, faces = joined(parts)
    return vertices[faces]


def volume_of(parts):
    return np.linalg.det(corners_of(parts)).sum() / 6


def area_of(parts):
    return np.linalg.norm(area_vectors(corners_of(parts)), axis=1).sum()


def cuboid(size, center=(0, 0, 0)):
    return corners_of([box(size)]) + center


def indexed(*corners):
    """Return triangles as vertices and faces, sharing nothing."""
    vertices = np.concatenate(corners).reshape(-1, 3)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def binary_stl(corners=TETRAHEDRON, header=b"", count=None):
    facets = b"".join(struct.pack("<12fH", 0, 0, 0, *np.ravel(facet), 0) for facet in corners)
    return header.ljust(80) + struct.pack("<I", len(corners) if count is None else count) + facets


def text_stl(corners=TETRAHEDRON, name="part"):
    loops = ("".join(f"  vertex {x} {y} {z}\n" for x, y, z in facet) for facet in corners)
    facets = "".join(f"facet normal 0 0 0\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


OBJ = """mtllib look.mtl
o tile
v 0 0 0
v 2 0 0
v 2 1 0
v 0 1 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
vn 0 0 1
usemtl paint
f 1/1/1 2/2/1 3/3/1 4/4/1
"""
MTL = "newmtl paint\nKa 0.1 0.1 0.1\nKd 0.2 0.4 0.6\nKs 0.5 0.5 0.5\nNs 20\nd 0.75\n"

QUAD = """<polylist count="1" material="symbol">
<input semantic="VERTEX" source="#vertices" offset="0"/><input semantic="NORMAL" source="#normals" offset="1"/>
<input semantic="TEXCOORD" source="#uv" offset="0" set="0"/><vcount>4</vcount><p>0 0 1 0 2 0 3 0</p></polylist>"""
INSTANCE = """<instance_geometry url="#tile"><bind_material><technique_common>
<instance_material symbol="symbol" target="#paint"/></technique_common></bind_material></instance_geometry>"""


def collada(
    *,
    asset="",
    nodes=f'<node name="tile">{INSTANCE}</node>',
    surface=QUAD,
    shader="<diffuse><color>0.2 0.4 0.6 1</color></diffuse>",
    image="wood.png",
    libraries="",
):
    """A rectangle from (0, 0) to (2, 1) that faces up."""

    def source(name, stride, values):
        accessor = f'<technique_common><accessor stride="{stride}"/></technique_common>'
        return f'<source id="{name}"><float_array>{values}</float_array>{accessor}</source>'

    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
<library_images><image id="image"><init_from>{image}</init_from></image></library_images>
<library_effects><effect id="effect"><profile_COMMON>
<newparam sid="surface"><surface type="2D"><init_from>image</init_from></surface></newparam>
<newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
<technique sid="common"><phong>{shader}</phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="tile"><mesh>
{source("positions", 3, "0 0 0 2 0 0 2 1 0 0 1 0")}
{source("normals", 3, "0 0 1")}
{source("uv", 2, "0 0 1 0 1 1 0 1")}
<vertices id="vertices"><input semantic="POSITION" source="#positions"/></vertices>
{surface}</mesh></geometry></library_geometries>{libraries}
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>
"""


GLTF_BUFFER = struct.pack("<20f6H", 0, 0, 0, 0, 1, 2, 0, 0, 1, 1, 2, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1, 2, 0, 2, 3)
"""The same rectangle, with positions and texture coordinates interleaved."""


def data_uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


def gltf(**changes):
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "tile", "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.2, 0.4, 0.6, 1]}}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 4, "type": "VEC2"},
            {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 80, "byteStride": 20},
            {"buffer": 0, "byteOffset": 80, "byteLength": 12},
        ],
        "buffers": [{"byteLength": 92, "uri": data_uri(GLTF_BUFFER)}],
    } | changes


def glb(**changes):
    text = json.dumps(gltf(buffers=[{"byteLength": 92}], **changes)).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 92, b"BIN\0") + GLTF_BUFFER
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


ESRI = (
    "ncols 3\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -1\n120 110 100\n100 100 100\n100 100 105\n"
)


def usgs_dem(columns, elevation_unit=2):
    """A DEM in UTM with 30 m cells. `columns` holds (first row from the south, elevations northward)."""

    def double(*values):
        return "".join(f"{value:24.15E}".replace("E", "D") for value in values)

    east, north = 600000 + 30 * (len(columns) - 1), 4200000 + 30 * (max(s + len(c) for s, c in columns) - 1)
    header = "sample".ljust(144) + f"{1:6}{1:6}{1:6}{10:6}" + double(*[0] * 15) + f"{2:6}{elevation_unit:6}{4:6}"
    header += double(600000, 4200000, 600000, north, east, north, east, 4200000, 0, 999, 0) + f"{0:6}"
    header += f"{30:12.6E}{30:12.6E}{1:12.6E}{1:6}{len(columns):6}"
    profiles = [
        f"{1:6}{index + 1:6}{len(column):6}{1:6}"
        + double(600000 + 30 * index, 4200000 + 30 * start, 0, 0, 999)
        + "".join(f"{value:6}" for value in column)
        for index, (start, column) in enumerate(columns)
    ]
    return "".join(record.ljust(1024) for record in (header, *profiles))
