"""Moving meshes that have hollows: the records of their hulls, and the convex parts of their true surfaces.

Such a mesh is one geom, its hull, which gives the right contacts with floors and with most else. Its parts are only
compiled once `hollow_kernels` has met a contact that the hull may have wrong. They are geoms of the world's body, which
cost nothing in a step, and which a kernel puts in place for one test at a time. So all copies of a mesh share them.
"""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numba
import numpy as np

from bandstand.physics.mujoco.contact_reduction import choose_contacts
from bandstand.physics.mujoco.hollow_kernels import open_hollows
from bandstand.physics.mujoco.kernel_records import HOLLOW, MOST_PART_PAIRS
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.physics.native import address_of, entry_point, reserved
from bandstand.scene.shapes import Shape


class Hollows:
    """Adds the parts of the `opened` shapes to a spec, and after it is compiled tells the kernels of every hollow."""

    def __init__(self, translation: MujocoTranslation, opened: Collection[Shape]) -> None:
        self._placed = [placed for placed in translation.geoms if placed.hollow]
        hollows = {placed.hollow.shape: placed.hollow for placed in self._placed if placed.hollow}
        copies = Counter(placed.hollow.shape for placed in self._placed if placed.hollow)
        # Two copies that touch each other need a set of parts each.
        self._parts = {
            shape: [translation.add_parts(hollow) for _ in range(min(copies[shape], 2))]
            for shape, hollow in hollows.items()
            if shape in opened
        }
        self._records = np.zeros(len(self._placed), HOLLOW)
        self._arrays: list[Any] = []

    def shape_of(self, geom: int) -> Shape:
        """Return the shape whose hull a geom is."""
        return next(placed.hollow.shape for placed in self._placed if placed.hollow and placed.geom.id == geom)

    def fill(self, geoms: Any, context: Any) -> None:
        """Point the `GEOM` records and the `CONTEXT` of the compiled model to the hollows."""
        for index, placed in enumerate(self._placed):
            assert placed.hollow
            record, hull, pose = self._records[index], placed.hollow.hull, placed.hollow.body_from_shape
            for name in ("triangles", "small_boxes", "large_boxes"):
                self._arrays.append(np.ascontiguousarray(getattr(hull, name), np.float32))
                record[name] = address_of(self._arrays[-1])
            record["large_count"] = len(hull.large_boxes)
            record["position"], record["quaternion"], record["part_count"] = pose.xyz, pose.wxyz, -1
            if sets := self._parts.get(placed.hollow.shape):
                record["part_count"] = len(sets[0])
                record["first_part"], record["first_spare"] = (sets[at][0].id if sets[at] else 0 for at in (0, -1))
            geoms["hollow"][placed.geom.id] = address_of(self._records[index:])
        geoms["link"][[part.id for sets in self._parts.values() for parts in sets for part in parts]] = -1
        if self._placed:
            pairs, near = reserved(2 * MOST_PART_PAIRS, np.int32), np.empty(len(geoms), np.int32)
            self._arrays += (pairs, near)
            context["part_pairs"], context["near_parts"] = address_of(pairs), address_of(near)
            context["open_hollows"] = entry_point(open_hollows, (numba.int64,) * 4)
            context["choose_contacts"] = entry_point(choose_contacts, (numba.int64,) * 3)
