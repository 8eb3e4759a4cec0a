import gzip
from math import pi, radians

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from bandstand import InputError
from bandstand.reality import read_log, read_runs
from bandstand.reality.logs import tables, text
from bandstand.support.errors import Findings

PLAIN = "time,angle,torque\n0,0.5,1200.5\n0.1,-0.25,2\n0.3,1,3\n"
SPELLINGS = {
    "byte-order mark and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": PLAIN.replace("\n", "\r"),
    "UTF-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": PLAIN.encode("utf-16-le"),
    "gzip": gzip.compress(PLAIN.encode()),
    "zeros after a power cut": PLAIN + "\0" * 40,
    "bars": PLAIN.replace(",", " | "),
    "comma and tab": PLAIN.replace(",", ",\t"),
    "aligned by spaces": "  time (s)   angle  torque\n 0   0.5 1200.5\n 0.1 -0.25  2\n0.3 1 3\n",
    "spaces and decimal commas": "time angle torque\n0 0,5 1200,5\n0,1 -0,25 2\n0,3 1 3\n",
    "commented header": "# made by a logger, v2\n# time angle torque\n0 0.5 1200.5\n# paused\n0.1 -0.25 2\n0.3 1 3\n",
    "German spreadsheet": "Tür 3;;\n\nZeit;Angle;Torque\ns;rad;Nm\n0;0,5;1.200,5\n;;\n0,1;-0,25;2\n0,3;1;3\n".encode(
        "cp1252"
    ),
    "French thousands": "time;angle;torque\n0;0,5;1\u202f200,5\n0,1;\u22120,25;2\n0,3;1;3\n",
    "quoted decimal commas": 'time,angle,torque\n0,"0,5","1200,5"\n"0,1","-0,25",2\n"0,3",1,3\n',
    "quoted thousands": PLAIN.replace("1200.5", '"1,200.5"'),
    "accountants": PLAIN.replace("-0.25", "(0.25)"),
    "sep line": "sep=~\n" + PLAIN.replace(",", "~"),
    "details above": "Robot,UR10\nRate,100\nSaved,2024-01-31,12:00:00\n\n" + PLAIN,
    "tables above": "Name,a,b\nId,1,1\nDay,Room,Rig\n3,1,2\n4,1,2\n5,1,2\n6,1,2\n" + PLAIN,
    "channels by number": "time,angle,torque,3\n0,0.5,1200.5,1\n0.1,-0.25,2,1\n0.3,1,3,1\n",
    "labels like summaries": "mode,time,angle,torque\nmax,0,0.5,1200.5\nmin,0.1,-0.25,2\nsum,0.3,1,3\n",
    "several times": "cycle_time,sim_time,angle,torque\n1,0,0.5,1200.5\n1,0.1,-0.25,2\n1,0.3,1,3\n",
    "title with numbers": "Run 7; 10 Hz\n" + PLAIN,
    "notes and totals": PLAIN.replace("0.3,", "motor restarted\ntime,angle,torque\n0.3,") + "Total,1.25,1205.5\n",
    "a column of notes": 'note,time,angle,torque\n"a;\nb",0,0.5,1200.5\nc;d,0.1,-0.25,2\n;,0.3,1,3\n',
    "index and trailing separator": ",time,angle,torque,\n0,0,0.5,1200.5,\n1,0.1,-0.25,2,\n2,0.3,1,3,\n",
    "last row cut short": PLAIN + "0.4,1",
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "log.csv"

    return save


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(saved, spelling):
    angle, torque = read_log(saved(SPELLINGS[spelling])).signals(["angle", "torque"])
    assert angle.times.tolist() == [0, 0.1, 0.3]
    assert (angle.values.tolist(), torque.values.tolist()) == ([0.5, -0.25, 1], [1200.5, 2, 3])


NOON = 1706702400  # 2024-01-31 12:00 UTC


@pytest.mark.parametrize(
    ("head", "first", "second", "start"),
    [
        ("time (ms)", "500", "2000", 0.5),
        ("t_us", "500000", "2000000", 0.5),
        ("millis", "500", "2000", 0.5),
        ("TimeUS", "500000", "2000000", 0.5),
        ("timestamp", f"{NOON}000", f"{NOON + 1}500", NOON),
        ("#timestamp [ns]", f"{NOON}000000000", f"{NOON + 1}500000000", NOON),
        ("when", "2024-01-31T12:00:00Z", "2024-01-31T13:00:01.5+01:00", NOON),
        ("time", "20240131T120000", "20240131T120001.5", NOON),
        ("time", "31.01.2024 12:00:00", "31.01.2024 12:00:01,5", NOON),
        ("time", "1/31/2024 11:59:59 PM", "2/1/2024 12:00:00.5 AM", NOON + 43199),
        ("time", "01/02/2024 23:59:59", "02/02/2024 00:00:00.5", NOON + 86400 + 43199),
        ("time", "Jan 31, 2024 12:00", "Jan 31, 2024 12:00:01.500", NOON),
        ("Date;Time", "2024-01-31;12:00:00", "2024-01-31;12:00:01.5", NOON),
        ("time", "23:59:59", "00:00:00.500", 86399),
        ("time", "59:59.0", "1:00:00:500", 3599),
        ("time", "0 days 00:00:02", "0 days 00:00:03.500000", 2),
        ("stamp.sec;stamp.nanosec", "7;0", "8;500000000", 7),
    ],
)
def test_time_stamps_become_seconds(saved, head, first, second, start):
    log = read_log(saved(f"{head};a\n{first};1\n{second};2\n"))
    assert (log.signal("a").times - start).tolist() == approx([0, 1.5], abs=1e-6)
    assert log.names == ["a"]


def test_rostopics_time_is_in_nanoseconds(saved):
    assert read_log(saved("%time,field.data\n500000000,1\n")).start == 0.5


@pytest.mark.parametrize(
    ("head", "si", "value"),
    [
        ("a (deg)", "rad", radians(3)),
        ("a [°/s]", "rad/s", radians(3)),
        ("a_rpm", "rad/s", pi / 10),
        ("a [mm s^-2]", "m/s²", 0.003),
        ("a (g)", "m/s²", 3 * 9.80665),
        ("a (kgf·cm)", "N·m", 0.03 * 9.80665),
        ("a (mNm)", "N·m", 0.003),
        ("a (km/h)", "m/s", 3 / 3.6),
        ("a (°C)", "K", 276.15),
        ("a (µT)", "T", 3e-6),
    ],
)
def test_a_unit_in_the_head_is_converted(saved, head, si, value):
    signal = read_log(saved(f"time,{head}\n0,3\n")).signal("a")
    assert (signal.unit, signal.values[0]) == (si, approx(value))


@pytest.mark.parametrize(
    ("head", "si", "value"),
    [
        ("weight (g)", "kg", 0.5),
        ("Mass [mg]", "kg", 5e-4),
        ("inertia (g cm^2)", "kg·m²", 5e-5),
        ("thrust (g)", "N", 0.5 * 9.80665),
        ("Fz (kg)", "N", 500 * 9.80665),
        ("G-Force (g)", "m/s²", 500 * 9.80665),
        ("AccelX (mg)", "m/s²", 0.5 * 9.80665),
        ("acc_z (G)", "m/s²", 500 * 9.80665),
        ("mag_x (mG)", "T", 5e-5),
        ("torque (kg.cm)", "N·m", 5 * 9.80665),
        ("torque (nm)", "N·m", 500),
        ("speed_ms", "m/s", 500),
        ("speed_loop_time_ms", "s", 0.5),
        ("v (ms⁻¹)", "m/s", 500),
        ("b (ms^-2)", "m/s²", 500),
        ("w (degs-1)", "rad/s", radians(500)),
        ("gap (in)", "m", 12.7),
        ("duration (min)", "s", 30000),
    ],
)
def test_a_unit_with_several_meanings_has_the_one_that_suits_the_name(saved, head, si, value):
    signal = read_log(saved(f"time,{head}\n0,500\n")).signal(head)
    assert (signal.unit, signal.values[0]) == (si, approx(value))


@pytest.mark.parametrize(
    "head", ["load (g)", "cell_x (g)", "range (min)", "yaw (psi)", "voltage (in)", "temp (deg)", "motor (rps)"]
)
def test_one_that_the_name_does_not_settle_is_a_question(saved, head):
    path = saved(f"time,{head},other\n0,500,1\n")
    assert read_log(path).signal("other").values[0] == 1
    with pytest.raises(InputError, match="Give its unit"):
        read_log(path).signal(head)
    assert read_log(path, units={head: "1"}).signal(head).values[0] == 500


def test_a_row_of_units_and_a_given_unit_are_settled_too(saved):
    log = read_log(saved("tick,weight,mass,b\nmin,g,,\n1,500,500,1\n"), time="tick", units={"mass": "g", "b": "g"})
    assert [each.values[0] for each in log.signals(["weight", "mass", "b"])] == [0.5, 0.5, 9.80665]
    assert log.start == 60


def test_a_given_unit_overrides_the_files_and_an_unknown_one_is_reported(saved):
    log = read_log(saved("t,a,b,q[1]\n[s],[deg],[furlongs],\n2,3,4,5\n"), units={"a": "mm", "t": "min"})
    assert [each.values[0] for each in log.signals(["a", "b", "q[1]"])] == [0.003, 4, 5]
    assert log.start == 120
    assert ["furlongs" in each.message for each in log.findings] == [True]


def test_names_that_repeat_take_their_groups(saved):
    assert read_log(saved(",Position,,Speed,\ntime,X,Y,X,Y\n0,1,2,3,4\n")).names == [
        *("Position.X", "Position.Y", "Speed.X", "Speed.Y")
    ]


def test_each_signal_keeps_its_own_times_and_what_is_left_out_is_reported(saved):
    log = read_log(saved("time,a,b\n0,1,\n1,,5\n2,#DIV/0!,6\n3,2,\n3,4,\n"))
    a, b = log.signals("ab")
    assert (a.times.tolist(), a.values.tolist(), b.times.tolist()) == ([0, 3], [1, 4], [1, 2])
    assert [(each.line, each.kind) for each in log.findings] == [(4, "ignored"), (0, "repaired")]
    assert (a.at([1.5, 9]).tolist(), a.at([-1, 2.9, 3], hold=True).tolist()) == ([2.5, 4], [1, 1, 4])


def test_gaps_are_found(saved):
    signal = read_log(saved("t,a\n" + "".join(f"{time},1\n" for time in (0, 1, 2.1, 3, 20, 21)))).signal("a")
    assert signal.gaps() == [(3, 20)]
    assert signal.covers(np.array([-1, 0, 3, 10, 20, 21, 22])).tolist() == [0, 1, 1, 0, 1, 1, 0]


def test_runs_are_parted_and_a_rate_stands_in_for_time(saved):
    runs = read_runs(saved("run,a\nx,1\n,2\ny,3\ny,4\ny,5\n"), "run", rate=4)
    assert {name: each.signal("a").times.tolist() for name, each in runs.items()} == {
        "x": [0, 0.25],
        "y": [0, 0.25, 0.5],
    }


def test_without_a_header_the_columns_are_numbered(saved):
    assert read_log(saved("0 5\n1 6\n"), time="1").signal("2").values.tolist() == [5, 6]


def test_points_that_could_part_thousands_are_read_as_decimal_and_reported(saved):
    log = read_log(saved("time\ta (mm)\ns\t-\n0\t1.500\n"))
    assert log.signal("a").values[0] == 0.0015
    assert [(each.line, "ambiguous" in each.message) for each in log.findings] == [(3, True)]


def test_the_decimal_mark_can_be_given(saved):
    path = saved("time;a\n0;1,234\n")
    assert [read_log(path, decimal=mark).signal("a").values[0] for mark in ",."] == [1.234, 1234]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("time,angel\n0,1\n", {}, r"csv:1: there is no column 'angle'. Did you mean 'angel'\?"),
        ("time,angle\n0,1\n\n2,1\n1,1\n", {}, "csv:5: time runs backwards here, by 1 s"),
        ("time;angle\n0;12\n1;1,234\n", {}, "csv:3: '1,234' in the column 'angle' is ambiguous"),
        ("time;angle\n0,5;1.234\n", {}, "'1.234' in the column 'angle' is ambiguous"),
        ("time;angle\n0;1.234\n", {}, "csv:2: '1.234' in the column 'angle' is ambiguous"),
        ("time,angle (deg)\ns,rad\n0,1\n", {}, "has the unit 'rad' below it"),
        ("time,angle\n0,1\n1,\0\0\n2,1\n", {}, "csv:3: .* is not a number"),
        ("time;angle\n0;0.5\n1;0,5\n", {}, "csv:3: .*ambiguous.*mixes"),
        ("time,angle\n0,0,0,5\n0,1,0,6\n", {}, "csv:2: this row has 4 cells.*ambiguous"),
        ("time,angle\n0,about 1\n1,2\n", {}, "csv:2: 'about 1' in the column 'angle' is not a number"),
        ("time,angle\n0,0.5\n", {"decimal": ","}, "not a number with a decimal comma"),
        ("time,angle\n2024-13-45 10:00,1\n", {}, "csv:2: cannot read the date"),
        ("time,angle\n0,1\n0,2\n0,3\n", {}, "too coarse"),
        ("time,angle\n0,1\n2,1e200\n", {}, r"1e\+200 at 2 s.*diverge"),
        ("time,angle,angle\n0,1,2\n", {}, "columns 2 and 3"),
        ("step,angle\n0,1\n", {}, "no column is called time"),
        ("time (m),angle\n0,1\n", {}, "is in m, and so cannot be the time"),
        ('time,angle\n0,"1\n' + "1,2\n" * 30, {}, "csv:2: .*not closed"),
        ('time,angle,note\n0,1,a\n1,1,"b\n2,1,c\n', {}, "csv:3: .*not closed"),
        (PLAIN, {"units": {"angle": "degre"}}, "Did you mean .*'degree'"),
        (PLAIN, {"rate": 0}, "above 0 Hz"),
        ("time,angle\n", {}, "no rows of numbers"),
        ("", {}, "is empty"),
        (b"PK\x03\x04", {}, "Save the sheet as CSV"),
        (b"\x89PNG\0\1\2", {}, "neither a table"),
    ],
)
def test_bad_input_names_its_cause(saved, content, options, message):
    with pytest.raises(InputError, match=message):
        read_log(saved(content), **options).signal("angle")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_quick_split_of_a_plain_table_equals_the_careful_one(saved, monkeypatch, ending):
    monkeypatch.setattr(tables, "_BLOCK", 2)
    content = f"Title{ending}{ending}t;a;b{ending}" + "".join(
        f"{row};-{row},5;{row % 3 or ''}{ending}" for row in range(99)
    )
    with monkeypatch.context() as patch:
        patch.setattr(tables, "_split_rows", None)
        quick = tables.read_table(saved(content), None, Findings())
    careful = tables.read_table(saved(content + "# end"), None, Findings())
    assert quick.packed == careful.packed and quick.lines.tolist() == careful.lines.tolist() == list(range(4, 103))


def test_too_much_text_is_refused_though_it_is_packed(saved, monkeypatch):
    monkeypatch.setattr(text, "LARGEST", 1000)
    with pytest.raises(InputError, match="Split it"):
        read_log(saved(gzip.compress(PLAIN.encode() * 100)))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.integers(0, len(PLAIN)), st.sampled_from([*',;\n"#.-e:( \t%', "1e999", "²", "(s)"])), max_size=6
    )
)
def test_a_damaged_table_gives_usable_signals_or_a_message(tmp_path_factory, edits):
    content, path = PLAIN, tmp_path_factory.getbasetemp() / "damaged.csv"
    for at, inserted in edits:
        content = content[:at] + inserted + content[at + at % 2 :]
    path.write_text(content, encoding="utf-8")
    try:
        log = read_log(path)
        signals = log.signals(log.names)
    except InputError as error:
        assert error.source.file == str(path)
    else:
        assert all(np.isfinite(each.values).all() and (np.diff(each.times) > 0).all() for each in signals)


def test_the_real_logs_read_as_numpy_reads_them(shared):
    path = shared / "real/double_pendulum/run_00.csv"
    log, table = read_log(path), np.loadtxt(path, delimiter=",", skiprows=1)
    assert np.array_equal([each.values for each in log.signals(log.names)], table.T[1:])
    assert len(read_runs(shared / "real/cube_toss/tosses_000-109.csv", "toss", rate=148)) == 110


def test_a_video_is_not_taken_for_a_table(tmp_path):
    (file := tmp_path / "run.mp4").write_bytes(b"\0\0\0 ftypisom" + bytes(range(32, 256)) * 9)
    with pytest.raises(InputError, match="neither a table"):
        read_log(file)


def test_a_log_tells_of_its_columns_of_words_and_of_rows_without_a_value(tmp_path):
    (file := tmp_path / "run.csv").write_text("time,x,mode\n0,1,idle\n1,2,run\n2,,run\n")
    log = read_log(file)
    assert log.fields == {"x": True, "mode": False}
    assert (log.signal("x").times[-1], log.last_time("x")) == (1, 2)
