"""The Earth's magnetic field."""

import pytest
from pytest import approx

from bandstand.scene.geomagnetism import earth_field


@pytest.mark.parametrize(
    ("place", "nanotesla"),
    [
        ((47.4, 8.5, 400), (21513.6, 1028.1, 42983.1)),
        ((-30, 150, 0), (26478.0, 5086.1, -48039.1)),
        ((80, -100, 10_000), (1479.7, -944.0, 56642.0)),
        ((-65, -60, 0), (19585.9, 4594.0, -31363.6)),
        ((0, -179, 100_000), (31826.3, 5441.8, -2863.4)),
    ],
)
def test_it_is_what_pyigrf14_gives_for_2020(place, nanotesla):
    assert [1e9 * part for part in earth_field(*place)] == approx(nanotesla, abs=0.1)
