"""Finds the parts of MuJoCo's state that belong to one actuator, sensor, equality, joint or tendon."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.mujoco.c_api import fields_of, live_view

_TIME = fields_of("mjData", "time")


def time_of(data: Any) -> Array:
    """Return the time of an mjData as an array of one number, which can be written."""
    return np.asarray(live_view(data, _TIME)["time"])


def state_of(model: Any, own: Any, data: Any, kind: str, index: int) -> Iterator[tuple[str, Array]]:
    """Yield one element's parts of the state, in the model's `own` mjData and in its scene's `data`, by name."""

    def run_from(array: Array, start: int, *starts: Any) -> Array:
        """Return the part of an array from a start, which is -1 for none, up to the next of all `starts`."""
        later = np.concatenate(starts)
        return array[start : later[later > start].min(initial=len(array))] if start >= 0 else array[:0]

    if kind == "equality":
        yield "active", own.eq_active[index : index + 1]
    elif kind in ("joint", "tendon"):
        starts = model.jnt_plasticadr, model.tendon_plasticadr
        yield "plastic", run_from(data.plastic, starts[kind == "tendon"][index], *starts)
    else:
        starts = model.actuator_historyadr, model.sensor_historyadr
        yield "history", run_from(data.history, starts[kind == "sensor"][index], *starts)
        if (plugin := getattr(model, f"{kind}_plugin")[index]) >= 0:
            yield "plugin", data.plugin_state[model.plugin_stateadr[plugin] :][: model.plugin_statenum[plugin]]
    if kind == "actuator":
        yield "ctrl", own.ctrl[model.actuator_ctrladr[index] :][: model.actuator_ctrlnum[index]]
        yield "act", data.act[model.actuator_actadr[index] :][: model.actuator_actnum[index]]
