"""The path of a tracked object, and its export as a table or a plot."""

import csv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.tracking.frames import to_optical, to_unity
from bandstand.manipulation.tracking.tracker import Sighting
from bandstand.support.arguments import whole_number
from bandstand.support.errors import InputError, suggest
from bandstand.support.figures import FIGURE_ENDINGS, saved_figure
from bandstand.support.storage import replacing, require_ending

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AXES: dict[str, Callable[[Pose], Pose]] = {"ros": lambda pose: pose, "optical": to_optical, "unity": to_unity}


class Track:
    """The sightings of one object, in order of time."""

    sightings: list[Sighting]

    def __init__(self, sightings: Iterable[Sighting] = ()) -> None:
        self.sightings = list(sightings)

    @property
    def times(self) -> Array:
        """The times, in seconds, of the frames in which the object was located."""
        return np.array([each.time for each in self.sightings if each])

    @property
    def poses(self) -> list[Pose]:
        """The object's pose at each of `times`."""
        return [each.pose for each in self.sightings if each.pose is not None]

    def change(self, frames: int = 1) -> Pose:
        """Return the last pose that was seen in the frame of the first. Each end is the mean of so many `frames`.

        Raises:
            InputError: The object was out of sight for over a tenth of the frames at either end.
        """
        frames = whole_number(frames, "the frames at each end", at_least=1)
        poses = self._located()
        located = np.flatnonzero([bool(each) for each in self.sightings])
        count, before, after = len(self.sightings), located[0], len(self.sightings) - 1 - located[-1]
        if max(before, after) > count / 10:
            end, unseen = ("last", self.sightings[-1]) if after >= before else ("first", self.sightings[0])
            raise InputError(
                f"the object was not located in the {end} {max(before, after)} of {count} frames, so its change is not "
                f"known: {unseen.reason} For the part that was seen, use Track(filter(None, track.sightings))."
            )
        frames = max(min(frames, len(poses) // 2), 1)
        return _mean(poses[:frames]).inverse() @ _mean(poses[-frames:])

    def save(self, path: str | Path, *, axes: str = "ros") -> None:
        """Write a row for each frame as ``.csv``, or draw the paths in 3D as ``.png`` or ``.svg``.

        Args:
            path: The file, whose ending chooses the format.
            axes: Those of a table: ``ros`` as tracked, or converted from those to ``unity`` or ``optical``.
        """
        path = Path(path)
        require_ending(path, (".csv", *FIGURE_ENDINGS))
        if axes not in _AXES:
            raise InputError(f"there are no axes called {axes!r}. {suggest(axes, _AXES)}")
        ids = sorted({number for each in self.sightings for number in (*each.markers, *each.missing)})
        if path.suffix.lower() == ".csv":
            with replacing(path) as scratch:
                self._write(scratch, ids, _AXES[axes])
        else:
            self._located()
            with saved_figure(path, (7, 6)) as figure:
                self._draw(figure, ids)

    def _located(self) -> list[Pose]:
        if not self.sightings:
            raise InputError("no frame has been tracked yet.")
        if not (poses := self.poses):
            count, reason = len(self.sightings), self.sightings[-1].reason
            raise InputError(f"the object was located in none of {count} frames. In the last, {reason}")
        return poses

    def _write(self, file: Path, ids: Sequence[int], convert: Callable[[Pose], Pose]) -> None:
        with file.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream)
            names = ["time", "x", "y", "z", "qw", "qx", "qy", "qz"]
            writer.writerow([*names, *(f"marker_{number}_{axis}" for number in ids for axis in "xyz")])
            for each in self.sightings:
                pose = each.pose and convert(each.pose)
                row = [each.time, *((*pose.xyz, *pose.wxyz) if pose else [""] * 7)]
                for number in ids:
                    row += convert(Pose(each.markers[number])).xyz if number in each.markers else [""] * 3
                writer.writerow(row)

    def _draw(self, figure: "Figure", ids: Sequence[int]) -> None:
        """A ring marks where each path starts. A frame in which it was not seen breaks its line."""
        unseen = np.full(3, np.nan)
        paths = {"object": np.array([each.pose.position if each.pose else unseen for each in self.sightings])}
        for number in ids:
            paths[f"marker {number}"] = np.array([each.markers.get(number, unseen) for each in self.sightings])
        axes = figure.add_subplot(projection="3d")
        for name, points in paths.items():
            (line,) = axes.plot(*points.T, ".-", linewidth=1.2, markersize=4, label=name)
            axes.plot(*points[np.isfinite(points[:, 0])][:1].T, "o", color=line.get_color(), mfc="none", markersize=11)
        everything = np.concatenate(list(paths.values()))
        low, high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
        half = max(float((high - low).max()) * 0.55, 0.005)
        for name, middle in zip("xyz", (low + high) / 2, strict=True):
            axes.set(**{f"{name}lim": (middle - half, middle + half), f"{name}label": f"{name} (m)"})
        axes.set_box_aspect((1, 1, 1), zoom=0.9)
        axes.locator_params(nbins=5)
        axes.set_title(f"Located in {len(self.poses)} of {len(self.sightings)} frames")
        axes.legend(frameon=False)


def _mean(poses: Sequence[Pose]) -> Pose:
    """For nearby rotations, the mean of their quaternions on one side of the sphere."""
    quaternions = np.array([each.wxyz for each in poses])
    quaternions *= np.where(quaternions @ quaternions[0] < 0, -1, 1)[:, None]
    return Pose(np.mean([each.xyz for each in poses], axis=0), quaternions.mean(axis=0))
