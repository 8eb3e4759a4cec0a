"""Reads grids of heights: images, and elevation models as GeoTIFF, USGS DEM, SRTM or Esri ASCII."""

import io
import re
import warnings
from math import cos, isqrt, radians
from typing import Any, NamedTuple

import numpy as np

from bandstand.geometry.files.reading import Unreadable, decode, numbers
from bandstand.geometry.pose import Array

MAX_SIDE = 4097

_METERS_PER_DEGREE = radians(6_371_000)
_FOOT = 0.3048
_IMAGE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "GIF", "TGA", "WEBP")
_BITS, _COMPRESSION = 258, 259
_PIXEL_SCALE, _TIE_POINT, _GEO_KEYS, _GDAL_NO_DATA = 33550, 33922, 34735, 42113
_FORTRAN_NUMBER = re.compile(r"[-+]?\d*\.\d+(?:E[-+]?\d+)?|[-+]?\d+")


class Raster(NamedTuple):
    """A grid of samples, which are either elevations or the levels of an image."""

    samples: Array
    """Rows run from the top, or north, down. Gaps are NaN."""
    is_elevation: bool = True
    extent: tuple[float, float] | None = None
    """East to west and north to south, in metres."""
    in_feet: bool = False


def read_raster(data: bytes, name: str) -> Raster:
    """Tell the format by content where it can be: GDAL writes GeoTIFF unless told otherwise, even into ``.dem``."""
    if name.lower().endswith(".hgt"):
        return _read_srtm(data, name)
    if re.match(r"\s*n(cols|rows)\s", decode(data[:64]), re.IGNORECASE):
        return _read_esri(decode(data))
    if re.fullmatch(rb"(?: {5}\d){3}", data[144:162]):
        return _read_usgs(data.decode("ascii", "replace"))  # Its fields are counted in bytes.
    return _read_image(data)


def check_samples(rows: float, columns: float) -> None:
    """Raise `Unreadable` if a grid is too small to be a surface, or too large to hold."""
    if not (rows >= 2 and columns >= 2 and rows * columns <= MAX_SIDE**2):
        raise Unreadable(f"has {columns:g} × {rows:g} samples. Resample it to from 2 × 2 to {MAX_SIDE} × {MAX_SIDE}.")


def _from_degrees(width: float, depth: float, north: float) -> tuple[float, float]:
    """Measure along the northern edge, as Gazebo does."""
    return width * _METERS_PER_DEGREE * cos(radians(north)), depth * _METERS_PER_DEGREE


def _read_image(data: bytes) -> Raster:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS) as image:
            check_samples(image.height, image.width)
            is_grey = image.mode in ("L", "F") or image.mode.startswith("I")
            tags: Any = getattr(image, "tag_v2", {})
            if data.startswith(b"MM") and tags.get(_COMPRESSION, 1) != 1 and tags.get(_BITS, (8,))[0] > 8:
                raise ValueError("Pillow swaps the bytes of a compressed big-endian TIFF once too often")
            samples = np.array(image if is_grey else image.convert("RGBA").getchannel("R"), float)
            if image.format == "TIFF" and is_grey:
                return _georeferenced(samples, tags)
            return Raster(np.nan_to_num(samples), is_elevation=False)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise Unreadable(
            "is damaged, too large, or no image or elevation model that can be read. Save it as a PNG, or convert it "
            "with `gdal_translate -ot Float32 FILE terrain.tif`."
        ) from error


def _georeferenced(samples: Array, tags: Any) -> Raster:
    if _GDAL_NO_DATA in tags:
        samples[samples == np.float32(tags[_GDAL_NO_DATA].strip("\0 "))] = np.nan
    if _PIXEL_SCALE not in tags:
        return Raster(samples)
    directory = tags.get(_GEO_KEYS, ())
    keys = dict(zip(directory[4::4], directory[7::4], strict=False))
    width, depth = samples.shape[1] * abs(tags[_PIXEL_SCALE][0]), samples.shape[0] * abs(tags[_PIXEL_SCALE][1])
    if keys.get(1024) == 2:  # the model is geographic, not projected
        return Raster(samples, extent=_from_degrees(width, depth, tags[_TIE_POINT][4]))
    meters = _FOOT if keys.get(3076) in (9002, 9003) else 1.0
    return Raster(samples, extent=(width * meters, depth * meters))


def _read_srtm(data: bytes, name: str) -> Raster:
    """A tile is one degree square, and named for its south-west corner."""
    side = isqrt(len(data) // 2)
    if 2 * side * side != len(data):
        raise Unreadable("is not a square of 16-bit elevations: it may be cut short. Download it again.")
    check_samples(side, side)
    samples = np.frombuffer(data, ">i2").reshape(side, side).astype(float)
    if not (corner := re.match(r"([NS])(\d\d)[EW]\d{3}", name.upper())):
        return Raster(samples)
    north = int(corner[2]) * (1 if corner[1] == "N" else -1) + 1
    return Raster(samples, extent=_from_degrees(side / (side - 1), side / (side - 1), north))


def _read_esri(text: str) -> Raster:
    """The format has no unit of length: cells count as metres."""
    header, end = {}, 0
    while entry := re.compile(r"\s*(?!nan)([a-z_]+)\s+(\S+)", re.IGNORECASE).match(text, end):
        header[entry[1].lower()], end = float(numbers(entry[2])[0]), entry.end()
    rows, columns = header.get("nrows", 0), header.get("ncols", 0)
    check_samples(rows, columns)
    samples = numbers(text[end:])
    if len(samples) != int(rows) * int(columns):
        raise Unreadable(
            f"says that it has {columns:g} × {rows:g} samples and holds {len(samples):,}. Export it again."
        )
    samples[samples == header.get("nodata_value")] = np.nan
    width, depth = (header.get(key, header.get("cellsize", 0)) for key in ("dx", "dy"))
    return Raster(samples.reshape(int(rows), -1), extent=(columns * width, rows * depth))


def _read_usgs(text: str) -> Raster:
    """After a header of fixed fields, each column is a profile: nine numbers, then elevations from south to north."""
    text = text.replace("D", "E").replace("e", "E")
    try:
        ground_unit, elevation_unit, columns = int(text[528:534]), int(text[534:540]), int(text[858:864])
        step_x, step_y, step_z = (float(text[start : start + 12]) for start in (816, 828, 840))
        check_samples(2, columns)
        first = re.compile(r"\s1\s+1\s+\d+\s+1\s*[-+]?\d*\.").search(text, 864)
        values = np.array(_FORTRAN_NUMBER.findall(text, first.start() if first else len(text)), float)
        profiles, at = [], 0
        for _ in range(columns):
            _, _, count, _, _, south, datum, _, _ = values[at : at + 9].tolist()
            elevations = values[at + 9 :][: int(count)]
            if len(elevations) != count:
                raise ValueError("the last profile is short")
            profiles.append((round(south / step_y), np.where(elevations > -32767, datum + elevations * step_z, np.nan)))
            at += 9 + int(count)
    except (ValueError, ArithmeticError):
        raise Unreadable("is a USGS DEM that is damaged or cut short. Download it again.") from None
    south, north = min(start for start, _ in profiles), max(start + len(column) for start, column in profiles)
    check_samples(float(north - south), columns)
    samples = np.full((north - south, columns), np.nan)
    for index, (start, column) in enumerate(profiles):
        samples[start - south :][: len(column), index] = column
    width, depth = columns * step_x, len(samples) * step_y
    meters = _FOOT if ground_unit == 1 else 1.0
    extent = (width * meters, depth * meters)
    if ground_unit == 3:  # seconds of arc
        extent = _from_degrees(width / 3600, depth / 3600, north * step_y / 3600)
    return Raster(samples[::-1], extent=extent, in_feet=elevation_unit == 1)
