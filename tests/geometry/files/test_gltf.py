import json
import struct

import pytest
from helpers.sample_meshes import GLTF_BUFFER, area_of, corners_of, data_uri, glb, gltf, opened
from numpy.testing import assert_allclose

from bandstand.support.errors import InputError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tile.gltf", json.dumps(gltf())),
        ("tile.gltf", json.dumps(gltf(buffers=[{"uri": "tile%20data.bin"}]))),
        ("tile.glb", glb()),
    ],
    ids=["embedded", "beside", "binary"],
)
def test_gltf_opens_wherever_its_buffer_is(tmp_path, name, content):
    (tmp_path / "tile data.bin").write_bytes(GLTF_BUFFER)
    (part,), findings = opened(tmp_path / name, content)
    assert (part.name, area_of([part]), part.material.diffuse, findings) == ("tile", 2, (0.2, 0.4, 0.6, 1), [])
    assert (part.uv * (2, 1)).tolist() == part.vertices[:, :2].tolist()


def test_nodes_nest_and_y_is_not_turned_up(tmp_path):
    nodes = [
        {"matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1], "children": [1]},
        {"translation": [1, 0, 0], "rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [3, 1, 1], "mesh": 0},
    ]
    corners = corners_of(opened(tmp_path / "tile.glb", glb(nodes=nodes))[0])
    assert_allclose((corners.min(axis=(0, 1)), corners.max(axis=(0, 1))), [(0, 0, 5), (1, 6, 5)], atol=1e-12)


def test_the_rotation_of_a_lone_root_is_dropped_from_gltf_but_not_glb_as_gz_common_does(tmp_path):
    nodes = [{"translation": [1, 0, 0], "rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [3, 1, 1], "mesh": 0}]
    text, (finding,) = opened(tmp_path / "tile.gltf", json.dumps(gltf(nodes=nodes)))
    binary, findings = opened(tmp_path / "tile.glb", glb(nodes=nodes))
    assert_allclose([corners_of(parts).max(axis=(0, 1)) for parts in (text, binary)], [(7, 1, 0), (1, 6, 0)])
    assert (finding.kind, findings) == ("ignored", [])


def test_a_physical_material_is_kept_with_its_maps(tmp_path):
    texture = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [4, 1]}}}
    physical = {"baseColorTexture": texture, "baseColorFactor": [1, 1, 1, 0.5], "roughnessFactor": 0.25}
    physical["metallicRoughnessTexture"] = texture | {"index": 1}
    material = {"pbrMetallicRoughness": physical, "alphaMode": "BLEND", "doubleSided": True}
    material["occlusionTexture"] = {"index": 1}
    images = [{"uri": data_uri(content)} for content in (b"an image", b"another")]
    content = glb(materials=[material], textures=[{"source": 0}, {"source": 1}], images=images)
    (part,), findings = opened(tmp_path / "tile.glb", content)
    found = part.material
    assert (found.texture, found.diffuse[3], found.double_sided, found.alpha_cutoff) == (b"an image", 0.5, True, None)
    assert (found.roughness, found.metalness) == (0.25, 1)  # glTF's default
    assert found.roughness_map == found.metalness_map == found.light_map == b"another"
    assert (part.uv[:, 0].max(), part.second_uv[:, 0].max(), found.light_map_uv_set, findings) == (4, 1, 1, [])


def test_sparse_values_replace_those_of_the_buffer(tmp_path):
    document = gltf()
    document["buffers"].append({"uri": data_uri(struct.pack("<I3f", 3, 0, 1, 9))})
    document["bufferViews"].append({"buffer": 1, "byteLength": 16})
    indices, values = {"bufferView": 2, "componentType": 5125}, {"bufferView": 2, "byteOffset": 4}
    document["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": values}
    assert opened(tmp_path / "tile.gltf", json.dumps(document))[0][0].vertices[3].tolist() == [0, 1, 9]


def counting(count):
    return glb(accessors=[each | {"count": count} for each in gltf()["accessors"]])


BROKEN = {
    "cut short": glb()[:-20],
    "is not JSON": json.dumps(gltf())[:100],
    "more values than its buffer": counting(99),
    "past the limit": counting(10**9),
    "without compression": glb(extensionsRequired=["KHR_draco_mesh_compression"]),
    "inside themselves": glb(nodes=[{"children": [0]}]),
    "entry 3 of its 1 meshes": glb(nodes=[{"mesh": 3}]),
    "'gone.bin', which is not found": json.dumps(gltf(buffers=[{"uri": "gone.bin"}])),
    "entry -1": glb(nodes=[{"mesh": -1}]),
    "not glTF 2": glb(asset={"version": "1.0"}),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_named(tmp_path, message):
    with pytest.raises(InputError, match=f"tile.glb.*{message}"):
        opened(tmp_path / "tile.glb", BROKEN[message])
