import pytest
import yaml

from bandstand.support.errors import Findings, InputError
from bandstand.support.yaml_tree import parse_yaml, yaml_1_1

AS_PYYAML_READS_IT = """
words: [no, On, ~, null, y, 010, 0x1F, 1_000, 1:30, 1e-3, 1.0e-3, -.inf, 2020-01-02, "7", !!str 8, !!float 9, !!int "3"]
1: an integer key
off: a boolean key
block: |
  two
  lines
a: &a {x: 1, y: 1, inner: {p: 1}}
b: &b {x: 2, z: 2}
merged: {<<: [*a, *b], y: 3, inner: {q: 1}}
"""


def test_yaml_1_1_is_read_as_pyyaml_reads_it():
    ours = parse_yaml(AS_PYYAML_READS_IT, scalars=yaml_1_1, typed_keys=True).plain()
    assert repr(ours) == repr(yaml.safe_load(AS_PYYAML_READS_IT))  # which also tells 9 from 9.0, and holds the order


def test_what_only_looks_like_a_date_or_a_number_stays_a_word():
    assert parse_yaml("[2020-13-45, =, 0x_]", scalars=yaml_1_1).plain() == ["2020-13-45", "=", "0x_"]


def test_a_tag_is_kept_only_where_the_caller_allows_it():
    entry = parse_yaml("\nreach: !degrees 90", "f", tags=["!degrees"]).value["reach"]
    assert (entry.value, entry.tag, entry.source) == ("90", "!degrees", ("f", 2))
    with pytest.raises(InputError, match="f:2: the tag '!degrees' is not allowed"):
        parse_yaml("\nreach: !degrees 90", "f")


TWICE = "node:\n  a: 1\n  b: 1\nnode:\n  b: 2\n"


def test_a_key_given_twice_is_an_error_unless_it_can_be_reported():
    with pytest.raises(InputError, match="f:4: 'node' is given twice, first on line 1"):
        parse_yaml(TWICE, "f")
    findings = Findings()
    assert parse_yaml(TWICE, "f", findings=findings).plain() == yaml.safe_load(TWICE)
    assert list(map(str, findings)) == [
        "f:1: ignored: 'node' is given again on line 4, and that one counts. Remove one."
    ]


def test_joined_mappings_report_only_the_value_that_is_lost():
    findings = Findings()
    text = TWICE + "base: &base {c: {d: 1, e: 1}}\nother: {<<: *base, c: {d: 2}}"
    read = parse_yaml(text, "f", findings=findings, join_mappings=True).plain()
    assert (read["node"], read["other"]) == ({"a": 1, "b": 2}, {"c": {"d": 2, "e": 1}})
    assert [(each.line, each.message[:28]) for each in findings] == [(3, "'b' is given again on line 5")]


def test_merge_keys_cannot_multiply_a_file_without_bound():
    text = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(15))
    with pytest.raises(InputError, match="limit of 200,000 values"):
        parse_yaml(text)


def test_an_escape_that_names_no_character_is_refused():
    with pytest.raises(InputError, match="f: broken YAML"):
        parse_yaml(r'a: "\UFFFFFFFF"', "f")
