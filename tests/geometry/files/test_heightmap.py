import struct
import zlib

import numpy as np
import pytest
from helpers.sample_meshes import ESRI, HERE, usgs_dem
from numpy.testing import assert_allclose
from PIL import Image

from bandstand.geometry.mesh import area_vectors
from bandstand.scene.shapes import Heightmap
from bandstand.scene.triangles import bounds, heights, triangles
from bandstand.support.errors import Findings, InputError

PIXELS = np.array([[200, 100, 50], [50, 50, 50], [50, 50, 0]])


def grid(path, size=None, position=(0, 0, 0), findings=None):
    return heights(Heightmap(path, size, position), HERE, Findings() if findings is None else findings)


@pytest.mark.parametrize(
    "pixels", [PIXELS.astype("u1"), (PIXELS * 300).astype("u2"), np.dstack((PIXELS, 0 * PIXELS, PIXELS.T)).astype("u1")]
)
def test_the_top_of_an_image_is_north_and_its_brightest_pixel_is_as_high_as_the_size(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "hill.png")
    shape = Heightmap(tmp_path / "hill.png", (10, 20, 4), (1, 2, 3))
    assert_allclose(heights(shape, HERE, Findings()).heights, 3 + PIXELS[::-1] / 50)
    assert_allclose(bounds(shape, HERE, Findings()), [(-4, -8, 3), (6, 12, 7)])
    (mesh,) = triangles(shape, HERE, Findings())
    assert mesh.vertices[mesh.vertices[:, 2].argmax()].tolist() == [-4, 12, 7]
    assert area_vectors(mesh.vertices[mesh.faces])[:, 2].tolist() == [25] * 8


def test_an_elevation_model_keeps_its_lowest_elevation_and_scales_its_relief(tmp_path):
    (tmp_path / "hill.asc").write_text(ESRI)
    own, sized = grid(tmp_path / "hill.asc"), grid(tmp_path / "hill.asc", (6, 6, 2), (0, 0, -100))
    assert (own.upper, own.heights[-1].tolist()) == ((15, 15), [120, 110, 100])
    assert (sized.upper, sized.heights[-1].tolist()) == ((3, 3), [2, 1, 0])


@pytest.mark.parametrize(("model", "scale", "extent"), [(1, 30.0, (90, 60)), (2, 0.001, (166.8, 222.4))])
def test_a_geotiff_spans_its_own_ground_whatever_its_name(tmp_path, model, scale, extent):
    """At 60° north, a degree is 111.2 km northward and half of that eastward."""
    tags = {
        33550: (scale, scale, 0.0),
        33922: (0, 0, 0, 10, 60, 0),
        34735: (1, 1, 0, 1, 1024, 0, 1, model),
        42113: "-5",
    }
    Image.fromarray(np.array([[7, 8, 9], [-5, 3, 4]], "f4")).save(tmp_path / "hill.dem", "TIFF", tiffinfo=tags)
    found = grid(tmp_path / "hill.dem", findings=(findings := Findings()))
    assert found.heights.tolist() == [[3, 3, 4], [7, 8, 9]]
    assert_allclose(np.subtract(found.upper, found.lower), extent, rtol=1e-3)
    assert [finding.kind for finding in findings] == ["repaired"]


def test_a_tiff_that_pillow_would_misread_is_refused(tmp_path):
    """This is 2 × 2 big-endian 16-bit samples, deflated."""
    pixels = zlib.compress(np.arange(4).astype(">i2").tobytes())
    tags = {256: 2, 257: 2, 258: 16, 259: 8, 262: 1, 273: 122, 278: 2, 279: len(pixels), 339: 2}
    directory = b"".join(struct.pack(">HHIH2x", tag, 3, 1, value) for tag, value in tags.items())
    (tmp_path / "hill.tif").write_bytes(b"MM\0*" + struct.pack(">IH", 8, 9) + directory + bytes(4) + pixels)
    with Image.open(tmp_path / "hill.tif") as image:
        assert image.size == (2, 2)
    with pytest.raises(InputError, match="gdal_translate"):
        grid(tmp_path / "hill.tif")


def test_a_usgs_dem_is_read_by_columns_and_padded_to_a_square_when_sized(tmp_path):
    (tmp_path / "hill.dem").write_text(usgs_dem([(0, [10, 11, 12]), (1, [-32767, 14])]))
    own = grid(tmp_path / "hill.dem")
    assert (own.upper, own.heights.tolist()) == ((30, 45), [[10, 10], [11, 10], [12, 14]])
    assert grid(tmp_path / "hill.dem", (9, 9, 4)).heights[-1].tolist() == [12, 14, 10]


def test_an_srtm_tile_is_placed_by_its_name(tmp_path):
    (tmp_path / "N59E010.hgt").write_bytes(np.arange(121 * 121).astype(">i2").tobytes())
    found = grid(tmp_path / "N59E010.hgt")
    assert found.heights[-1, :2].tolist() == [0, 1]
    assert_allclose(found.upper, (27_800, 55_600), rtol=0.01)


def test_terrain_with_too_many_triangles_is_thinned_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("bandstand.scene.triangles.MAX_TRIANGLES", 50)
    Image.fromarray(np.tile(np.arange(9, dtype="u1"), (9, 1))).save(tmp_path / "ramp.png")
    (mesh,) = triangles(Heightmap(tmp_path / "ramp.png", (8, 8, 8)), HERE, findings := Findings())
    assert (len(mesh.faces), [finding.kind for finding in findings]) == (32, ["approximated"])
    assert_allclose(mesh.vertices[:, 2], mesh.vertices[:, 0] + 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("not terrain", "Save it as a PNG"),
        ("P5 9000 9000 255 ", "9000 × 9000 samples"),
        (ESRI[:-10], "3 × 3 samples and holds 7"),
        (ESRI.replace("cellsize 10\n", ""), "Give the <heightmap> a <size>"),
        (usgs_dem([(0, [1, 2]), (0, [3, 4])])[:2100], "cut short"),
    ],
    ids=range(5),
)
def test_bad_terrain_is_named(tmp_path, content, message):
    (tmp_path / "hill.dem").write_text(content)
    with pytest.raises(InputError, match=f"world.sdf:7: the heightmap .*hill.dem.*{message}"):
        grid(tmp_path / "hill.dem")
