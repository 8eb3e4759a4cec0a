import pytest
import yaml

from bandstand.reality import calibrate
from bandstand.support.errors import InputError

pytest.importorskip("ompl")


def config(tmp_path, **keys):
    keys = {"grasp": "bundled", "parameters": {"object.friction": [0.02, 1]}, "fit": ["centre"], **keys}
    (tmp_path / "fit.yaml").write_text(yaml.safe_dump(keys))
    return tmp_path / "fit.yaml"


def test_a_bar_too_slippery_to_hold_is_given_friction_enough(tmp_path):
    file = config(tmp_path, set={"object.friction": 0.02}, validate=["left"], evaluations=10)
    found = calibrate(file, workers=1)
    assert found.fit.before == found.validation.before == 1  # a drop scores nothing
    assert found.fit.after < 0.2
    assert yaml.safe_load(found.files["parameters"].read_text())["parameters"]["object.friction"] > 0.05


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"validate": ["centre"]}, "both fitting and validation"),
        ({"fit": ["shale"]}, "'shake'"),
        ({"window": 1}, "no meaning"),
    ],
)
def test_mistakes_are_named(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        calibrate(config(tmp_path, **keys))
