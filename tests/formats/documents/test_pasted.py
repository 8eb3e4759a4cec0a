import pytest

from bandstand import InputError
from bandstand.experiments.scenarios.spec import read_scenario
from bandstand.support.yaml_tree import parse_yaml


def test_no_break_spaces_from_a_web_page_lay_a_file_out_as_spaces_do():
    text = "a: 1  # note\nb:\n  - [2, 3] \n  - c: d\n".replace(" ", "\xa0")
    assert parse_yaml(text + "e: f\xa0g").plain() == {"a": 1, "b": [[2, 3], {"c": "d"}], "e": "f\xa0g"}


def test_a_key_that_is_indented_too_little_is_told_where_it_may_belong(tmp_path):
    (file := tmp_path / "a.yaml").write_text("duration: 1s\nexpect:\n  - reaches:\n    place: [1, 0]\n")
    with pytest.raises(InputError, match=r"a.yaml:4: .*belongs to 'reaches', indent it further"):
        read_scenario(file)
