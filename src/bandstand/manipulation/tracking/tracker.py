"""Estimates the pose of a marked object in one frame of a camera, simulated or real."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose
from bandstand.manipulation.tracking.backprojection import CameraModel, corner_rays, lift, perspective_fit, rigid_fit
from bandstand.manipulation.tracking.markers import Marker, checked, family, opencv
from bandstand.messages import CameraInfo, CompressedImage, Image
from bandstand.support import arguments as check
from bandstand.support.errors import InputError
from bandstand.support.storage import unreadable

Picture = np.ndarray | Image | CompressedImage | str | PathLike[str]

_WORST_FIT = 0.25
"""The corners may miss the object's layout by this share of a marker's side, as a root mean square."""


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """What one frame showed. It is true if the object was located."""

    time: float
    pose: Pose | None
    """That of the link that carries the markers."""
    markers: Mapping[int, Array] = field(default_factory=dict)
    """The centre of each marker that was located."""
    missing: tuple[int, ...] = ()
    """The markers that were out of sight. One that is seen is enough for a pose."""
    reason: str = ""
    """Why a marker or the pose is missing, as a sentence."""
    from_depth: bool = False
    """Whether depth gave the distance. If not, the markers' size in the image did."""

    def __bool__(self) -> bool:
        return self.pose is not None


class Tracker:
    """Finds one rigid object by its markers. Each frame is judged alone.

    Args:
        markers: Those on the object, posed in its frame.
        camera: A `CameraInfo`, or the 3×3 intrinsic matrix in pixels.
        distortion: OpenCV's coefficients k1, k2, p1, p2 and so on, to go with a matrix.
    """

    def __init__(
        self, markers: Marker | Iterable[Marker], camera: CameraInfo | ArrayLike, distortion: ArrayLike = ()
    ) -> None:
        self.markers = {each.id: each for each in checked(markers)}
        self._size = (camera.height, camera.width) if isinstance(camera, CameraInfo) else (0, 0)
        self._lens = _lens(camera, distortion)
        aruco, patterns = opencv().aruco, family(next(iter(self.markers.values())).dictionary)
        self._cells = patterns.markerSize + 2
        self._detectors = []
        for windows in ((15, 15), (3, 33)):  # one threshold finds most markers, at a third of the cost of four
            options = aruco.DetectorParameters()
            options.adaptiveThreshWinSizeMin, options.adaptiveThreshWinSizeMax = windows
            options.minMarkerDistanceRate = 0.05  # or a dark rim round the white margin hides the marker in it
            self._detectors.append(aruco.ArucoDetector(patterns, options))

    def locate(
        self,
        color: Picture,
        depth: Picture | None = None,
        *,
        time: float = 0.0,
        camera_pose: PoseLike = IDENTITY,
        depth_scale: float | None = None,
    ) -> Sighting:
        """Find the object. A marker that is out of sight is no error: the result says so.

        Args:
            color: Grey or RGB, as an array, a message or a file.
            depth: Along the optical axis, and aligned to `color` pixel for pixel.
            time: The frame's time in seconds, which the result carries.
            camera_pose: That of the optical frame. By default, results are in that frame itself.
            depth_scale: Metres in one unit of `depth`. By default, integers are millimetres and floats metres.

        Returns:
            The object's pose and its markers' centres, in metres in the frame that `camera_pose` is in.
        """
        grey, time = _grey(_pixels(color, "colour")), check.number(time, "the time of the frame")
        camera_pose = as_pose(camera_pose, "the camera's pose")
        if any(self._size) and grey.shape != self._size:
            raise InputError(f"the image has {_sides(grey.shape)} pixels, and its CameraInfo {_sides(self._size)}.")
        depths = None if depth is None else _pixels(depth, "depth")
        if depths is not None and depths.shape != grey.shape:
            raise InputError(
                f"the depth image is {_sides(depths.shape)}, and the colour image {_sides(grey.shape)}. "
                "Give one channel of depth, aligned to the colour."
            )
        corners, doubled = self._detect(grey)
        missing = tuple(each for each in self.markers if each not in corners)
        faults = [f"marker {each} is {'seen twice' if each in doubled else 'out of sight'}" for each in missing]
        if not corners:
            return Sighting(time, None, {}, missing, _sentence(faults))
        # Refine the corners to rays, and find where those meet each marker's plane in the depth image.
        rays = {each: corner_rays(grey, corners[each], self._cells, self._lens) for each in corners}
        lifted = {}
        if depths is not None:
            usual = 0.001 if depths.dtype.kind in "ui" else 1.0
            scale = usual if depth_scale is None else check.bounded(depth_scale, "depth_scale", above=0)
            found = {each: lift(depths, scale, corners[each], rays[each], self._lens) for each in corners}
            lifted = {each: points for each, points in found.items() if points is not None}
        # Fit one pose to all corners, and reject it if they do not have the markers' layout.
        pose, measured = self._fit(rays, lifted)
        centres = {each: camera_pose.apply(points.mean(axis=0)) for each, points in measured.items()}
        misses = np.concatenate([points - pose.apply(self.markers[each].corners) for each, points in measured.items()])
        miss = float(np.sqrt(np.mean(np.sum(misses**2, axis=1))))
        if not miss <= _WORST_FIT * max(self.markers[each].size for each in measured):
            advice = "the markers' sizes and poses" + (", and the unit of depth" if lifted else "")
            faults.append(f"the corners that are seen miss their layout by {1000 * miss:.0f} mm: check {advice}")
            return Sighting(time, None, centres, missing, _sentence(faults), bool(lifted))
        return Sighting(time, camera_pose @ pose, centres, missing, _sentence(faults), bool(lifted))

    def _detect(self, grey: np.ndarray) -> tuple[dict[int, Array], set[int]]:
        corners: dict[int, Array] = {}
        doubled = set()
        for detector in self._detectors:
            quads, ids, _ = detector.detectMarkers(grey)
            numbers = [] if ids is None else np.ravel(ids).tolist()
            doubled |= {each for each in numbers if numbers.count(each) > 1}
            found = {each: np.reshape(quad, (4, 2)).astype(float) for each, quad in zip(numbers, quads, strict=True)}
            corners = found | corners
            if self.markers.keys() <= corners.keys():
                break
        return {each: corners[each] for each in self.markers if each in corners and each not in doubled}, doubled

    def _fit(self, rays: dict[int, Array], lifted: dict[int, Array]) -> tuple[Pose, dict[int, Array]]:
        """Return the object's pose and each marker's corners. Those without depth are as deep as that pose has them."""
        layout = np.concatenate([self.markers[each].corners for each in lifted or rays])
        pose = (rigid_fit if lifted else perspective_fit)(layout, np.concatenate(list((lifted or rays).values())))
        return pose, {each: rays[each] * pose.apply(self.markers[each].corners)[:, 2:] for each in rays} | lifted


def _lens(camera: Any, distortion: Any) -> CameraModel:
    if isinstance(camera, CameraInfo):
        if camera.distortion_model not in ("", "plumb_bob", "rational_polynomial"):
            raise InputError(f"a lens of the model {camera.distortion_model!r} cannot track. Rectify its images first.")
        camera, distortion = camera.k, camera.d
    try:
        matrix, coefficients = np.array(camera, float).reshape(3, 3), np.array(distortion, float).ravel()
    except (TypeError, ValueError):
        matrix = coefficients = np.zeros((3, 3))
    if not (np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1]) > 0 and tuple(matrix[2]) == (0, 0, 1)):
        raise InputError("the camera must be a calibrated CameraInfo, or [[fx, 0, cx], [0, fy, cy], [0, 0, 1]].")
    if len(coefficients) not in (0, 4, 5, 8, 12, 14) or not np.isfinite(coefficients).all():
        raise InputError("the distortion must be OpenCV's 4, 5, 8, 12 or 14 coefficients: k1, k2, p1, p2, k3…")
    return CameraModel(matrix, coefficients)


def _pixels(picture: Picture, kind: str) -> np.ndarray:
    cv2 = opencv()
    if isinstance(picture, Image):
        return picture.to_array()
    if isinstance(picture, np.ndarray):
        return picture
    if isinstance(picture, CompressedImage):
        data = picture.data
    elif isinstance(picture, str | PathLike):
        try:
            data = np.fromfile(picture, np.uint8)
        except OSError as error:
            raise unreadable(picture, error) from None
    else:
        raise InputError(f"the {kind} image must be an array, a message or a file, not a {type(picture).__name__}.")
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    if pixels is None:
        name = "message" if isinstance(picture, CompressedImage) else picture
        raise InputError(f"the {kind} image {name} is no PNG, JPEG or TIFF.")
    return np.asarray(pixels)


def _grey(pixels: np.ndarray) -> np.ndarray:
    """Black and white markers look the same in RGB and in BGR."""
    cv2 = opencv()
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or not pixels.size:
        raise InputError(f"the colour image must be height × width, with 1, 3 or 4 channels, not {pixels.shape}.")
    if pixels.dtype != np.uint8:
        pixels = cv2.normalize(np.nan_to_num(pixels.astype(np.float32)), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    if pixels.shape[2:] in ((3,), (4,)):
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    return np.ascontiguousarray(pixels.reshape(pixels.shape[:2]))


def _sides(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, (*shape[1::-1], *shape[2:])))


def _sentence(faults: list[str]) -> str:
    return f"{', and '.join(faults)}." if faults else ""
