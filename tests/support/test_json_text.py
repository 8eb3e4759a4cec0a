import json
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest

from bandstand.support.json_text import NOT_IN_JSON, to_json, unwrapped


@dataclass
class Fit:
    error: float
    samples: np.ndarray = field(metadata=NOT_IN_JSON)


def test_nan_and_infinity_become_null_wherever_they_are():
    value = {"a": (np.nan, np.float32("inf")), "b": np.array([[1.5, -np.inf]]), "c": Fit(np.nan, np.zeros(3))}
    assert to_json(value) == '{"a": [null, null], "b": [[1.5, null]], "c": {"error": null}}\n'


def test_numpy_scalars_paths_and_mappings_become_plain():
    value = [np.int64(3), np.bool_(True), np.float64(0.1), Path("run.mcap"), MappingProxyType({"k": 1})]
    assert to_json(value) == '[3, true, 0.1, "run.mcap", {"k": 1}]\n'


def test_a_file_of_our_own_can_keep_infinity():
    assert json.loads(json.dumps(np.array([np.inf]), default=unwrapped)) == [np.inf]


def test_what_has_no_plain_form_is_refused_by_its_type():
    with pytest.raises(TypeError, match="a set cannot be written as JSON"):
        to_json({"a": {1}})
