import logging
from pathlib import Path

from bandstand.support.errors import Finding, Findings, Source
from bandstand.support.finding_lines import finding_lines, folded, log_findings

FAR = "/opt/ros/jazzy/share/some_arm_description/urdf/parts"


def massless(link, line, file="arm.urdf", mass=1.5):
    return Finding("repaired", file, line, f"link {link!r} has no mass. It is given {mass:g} kg.")


def test_repeats_fold_into_one_line_that_names_each_part_and_place():
    found = [massless("base", 3), massless("wrist_2", 9, mass=2e-5), massless("finger", 4, "hand.urdf")]
    assert finding_lines(found) == [
        "arm.urdf:3: repaired: link 'base' has no mass. It is given 1.5 kg. "
        "[2 more like it: 'wrist_2' (line 9), 'finger' (hand.urdf:4)]"
    ]


def test_seventeen_meshes_take_one_line_with_one_short_path():
    found = [
        Finding("approximated", f"{FAR}/arm.urdf", 10 * line, f"this mesh of {1000 * line:,} triangles is simplified.")
        for line in range(1, 18)
    ]
    (line,) = finding_lines(found)
    assert line.startswith(".../parts/arm.urdf:10: approximated: this mesh of 1,000 triangles")
    assert line.endswith(f"[16 more like it: lines {', '.join(map(str, range(20, 180, 10)))}]")


def test_parts_that_one_macro_makes_share_its_line():
    (line,) = finding_lines(massless(name, 18) for name in ("front", "left", "right"))
    assert line.endswith("[2 more like it: 'left', 'right' (line 18)]")


def test_other_tags_and_other_advice_are_not_repeats():
    messages = [
        "plugin 'a' has no parameter <range/min>. It has no effect.",
        "plugin 'a' has no parameter <range/max>. It has no effect.",
        "'base' has no parameter 'rat'. Did you mean 'rate'?",
        "'base' has no parameter 'jont'. Did you mean 'joint'?",
        "the drive's wheelbase is wrong, as is the wheel's size.",
        "the drive's separation is wrong, as is the wheel's size.",
    ]
    found = [Finding("ignored", "a.sdf", 1, message) for message in messages]
    assert folded(found) == found


def test_short_paths_tell_files_of_one_name_apart():
    found = [massless("link", 5, f"{FAR}/{maker}/arm/model.sdf") for maker in ("one", "two")]
    (line,) = finding_lines(found)
    assert line.startswith(".../one/arm/model.sdf:5: ")
    assert line.endswith(".../two/arm/model.sdf:5]")


def test_a_file_beneath_the_working_folder_is_named_from_there():
    assert finding_lines([massless("a", 2, str(Path.cwd() / "arm.urdf"))])[0].startswith("arm.urdf:2: ")


def test_what_changes_behaviour_leads_and_what_changes_nothing_is_only_counted():
    found = [
        Finding("ignored", "", 0, "tuning", "none"),
        Finding("approximated", "", 0, "tyre", "minor"),
        Finding("ignored", "", 0, "texture", "appearance"),
        Finding("approximated", "", 0, "axis"),
        Finding("ignored", "", 0, "plugin"),
    ]
    *lines, rest = finding_lines(found)
    assert [line.split()[-1] for line in lines] == ["plugin", "axis", "texture", "tyre"]
    assert rest.startswith("Not shown: 1 setting that Gazebo ignores too")
    assert "check --full" in rest
    assert finding_lines(found, lead="appearance")[0] == "ignored: texture"


def test_what_is_cut_is_counted_unless_all_is_asked_for():
    found = [Finding("ignored", "a.sdf", 1, f"<{tag}> has no effect.") for tag in "abcdefghijk"]
    assert finding_lines(found)[8:] == ["Not shown: 3 more findings. 'bandstand check --full' lists all."]
    assert finding_lines(found, whole=True) == list(map(str, found))
    links = [massless(f"link{line}", line) for line in range(1, 501)]
    assert "[499 more like it: 'link2' (line 2)" in finding_lines(links)[0]
    assert finding_lines(links)[0].endswith("(line 31), ...]")
    assert finding_lines(links, whole=True)[0].endswith("'link500' (line 500)]")


def test_the_log_gets_one_warning_or_none(caplog):
    log_findings([])
    log_findings([massless("a", 1), Finding("ignored", "", 0, "plugin")])
    assert caplog.record_tuples == [("bandstand", logging.WARNING, f"ignored: plugin\n{massless('a', 1)}")]


def test_a_finding_is_shown_once_but_a_listener_hears_its_repeat():
    findings = Findings()
    findings.ignored(Source(), "first")
    assert [each.message for each in findings.take_unshown()] == ["first"]
    with findings.listening() as heard:
        findings.ignored(Source(), "first")
        findings.ignored(Source(), "second")
    findings.ignored(Source(), "third")
    assert [each.message for each in heard] == ["first", "second"]
    assert [each.message for each in findings.take_unshown()] == ["second", "third"]
