from itertools import product
from math import pi

import pytest
from helpers.small_worlds import box, plugin, tags, world
from pytest import approx

from bandstand import InputError, Pose, load

GRID = product((0, 1), (-2, 0, 2), (-1, 1), (0, 4))
TABLE = "t, x, y, z, heat\r\n" + "".join(f"{t},{x},{y},{z},{10 * t + x + 2 * y + 3 * z}\r\n" for t, x, y, z in GRID)


def probe(folder, table=TABLE, **values):
    (folder / "air.csv").write_text(table, encoding="utf-8-sig")
    sensor = f"<sensor name='s' type='custom' gz:type='environmental_sensor/heat'>{tags(topic='s', **values)}</sensor>"
    models = box("probe", f"1 0.5 1 0 0 {pi / 2}", on_link=sensor)
    (folder / "world.sdf").write_text(
        world(plugin("gz-sim-environment-preload-system", data="air.csv"), models, gravity=0)
    )
    return load(folder / "world.sdf")


def test_a_linear_field_is_exact_inside_the_table_and_silent_outside_it(tmp_path):
    sim = probe(tmp_path)
    sim.run(0.25)
    assert sim.read("/s").data == approx(2.5 + 1 + 1 + 3)
    heard = sim.collect("/s")
    sim.model("probe").set_pose(Pose((3, 0, 1)))
    sim.run(0.01)
    assert heard == []


def test_a_current_is_felt_in_the_sensors_axes_less_its_own_velocity(tmp_path):
    sim = probe(tmp_path, output_format="vector3", environment_variable_x="heat", transform_type="ADD_VELOCITY_LOCAL")
    sim.model("probe").set_velocity((2, 0, 0))
    assert sim.read("/s").xyz == approx((0, -3, 0))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("", "line of names"),
        ("t,x\n1,a", "numbers"),
        ("t,x\n1,2", "'y'"),
        (f"{TABLE}0,0,0,0,hot", "csv:26: .*'hot'"),
        (f"{TABLE}0,0,0,0,inf", "finite"),
        (f"{TABLE}0,,0,0,1", "'x' has a blank"),
        (f"Title\n{TABLE}", "csv:2: .* 5 cells"),
    ],
)
def test_a_broken_table_is_refused(tmp_path, table, words):
    with pytest.raises(InputError, match=words):
        probe(tmp_path, table)


@pytest.mark.parametrize(
    "table",
    [
        TABLE.replace(",", ";").replace(";4;", ";4,0;"),
        TABLE.replace(",", "\t"),
        TABLE.replace("\r", ",\r"),
        TABLE.replace("\r", ",note\r"),
    ],
    ids=["semicolons and decimal commas", "tabs", "a separator at each end", "a column of text"],
)
def test_a_table_from_a_spreadsheet_reads_the_same(tmp_path, table):
    assert probe(tmp_path, table).read("/s").data == approx(1 + 1 + 3)
