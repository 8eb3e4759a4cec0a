"""Writes pictures, GIFs and videos, each whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bandstand.core.plugin import Plugin
from bandstand.core.simulation import Simulation
from bandstand.support.errors import Error, InputError
from bandstand.support.extras import missing
from bandstand.support.storage import replacing
from bandstand.tools.picture.views import Picture

_STILLS = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_CODECS = {".mp4": "libx264", ".mov": "libx264", ".mkv": "libx264", ".webm": "libvpx-vp9"}
_GIF = ".gif"
_MOST_GIF_PIXELS = 500_000_000
"""Pillow holds all of a GIF's frames in memory, at a byte a pixel."""
_MOST_FRAME_RATE = {_GIF: 50, **dict.fromkeys(_CODECS, 240)}

AddFrame = Callable[[Picture], None]


def is_film(path: Path, frame_rate: float) -> bool:
    """Tell from a name whether it is to hold a film or one picture, and refuse what cannot be written."""
    suffix = path.suffix.lower()
    if suffix in _STILLS:
        return False
    if suffix not in _MOST_FRAME_RATE:
        kinds = ", ".join((*_STILLS[:2], _GIF, *_CODECS))
        raise InputError(f"cannot tell what kind of picture {path} should be. End its name in one of {kinds}.")
    most = _MOST_FRAME_RATE[suffix]
    if not 0.1 <= frame_rate <= most:
        raise InputError(f"a {suffix} file takes from 0.1 to {most} frames a second, not {frame_rate:g}.")
    if suffix != _GIF:
        _ffmpeg()
    return True


def save_picture(picture: Picture, path: Path) -> None:
    """Write RGB pixels in the format that the name's ending gives."""
    with replacing(path) as scratch:
        Image.fromarray(picture).save(scratch, quality=92)


class _Filming(Plugin):
    needs_model = False

    def __init__(self, frame_rate: float, take: Callable[[], None]) -> None:
        super().__init__()
        self._frame_rate, self._take = frame_rate, take

    def setup(self) -> None:
        self.every(self._frame_rate, self._take)


@contextmanager
def filming(
    sim: Simulation, take: Callable[[], Picture], path: Path, *, frame_rate: float, seconds: float
) -> Iterator[None]:
    """Film a simulation for as long as the block runs it, which is at most `seconds`. The film plays in real time."""
    if frame_rate * sim.step_size > 1.000001:
        raise InputError(f"steps of {sim.step_size:g} s allow at most {1 / sim.step_size:g} frames a second.")
    first = take()
    if path.suffix.lower() == _GIF and (seconds * frame_rate + 1) * first.size / 3 > _MOST_GIF_PIXELS:
        raise InputError(
            f"a GIF of {seconds * frame_rate:,.0f} frames of {first.shape[1]}×{len(first)} would not fit in memory. "
            "Make it shorter or smaller, or save an .mp4."
        )
    writer = _gif if path.suffix.lower() == _GIF else _video
    with replacing(path) as scratch:
        scratch.touch()  # fails now, rather than after the run
        with writer(scratch, first, frame_rate) as add:
            add(first)
            sim.add_plugin(_Filming(frame_rate, lambda: add(take())), name="filming")
            yield


@contextmanager
def _gif(path: Path, first: Picture, frame_rate: float) -> Iterator[AddFrame]:
    frames: list[Image.Image] = []
    yield lambda picture: frames.append(Image.fromarray(picture).quantize(method=Image.Quantize.MAXCOVERAGE))
    # A GIF counts hundredths of a second, so the frames' times are rounded, and not their lengths.
    lengths = 10 * np.diff(np.rint(100 * np.arange(len(frames) + 1) / frame_rate)).astype(int)
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=lengths.tolist(), loop=0)


@contextmanager
def _video(path: Path, first: Picture, frame_rate: float) -> Iterator[AddFrame]:
    """The codecs need even sides, so an odd one gets its last row or column twice."""
    padding = ((0, len(first) % 2), (0, first.shape[1] % 2), (0, 0))
    height, width, _ = np.pad(first, padding).shape
    options = {"fps": frame_rate, "codec": _CODECS[path.suffix.lower()], "quality": None, "macro_block_size": 2}
    quality = ["-crf", "20", "-b:v", "0"]
    frames = _ffmpeg().write_frames(str(path.absolute()), (width, height), output_params=quality, **options)
    with closing(frames):
        frames.send(None)
        yield lambda picture: frames.send(np.pad(picture, padding, "edge"))
    if not path.stat().st_size:
        raise Error("FFmpeg wrote no video. Its own message, above, says why.")


def _ffmpeg() -> Any:
    try:
        return import_module("imageio_ffmpeg")
    except ImportError:
        raise missing("video", "a video needs FFmpeg, though a .gif does not") from None
