import codecs

import pytest
from formats.samples import clean, model, refusal, with_finding

from bandstand.formats import limits, markup
from bandstand.support.errors import NOWHERE

PLAIN = """<?xml version="1.0"?>
<sdf version="1.6">
  <model name="café">
    <static>true</static>
    <link name="l"><pose>1 -2 3 0 0 0</pose></link>
  </model>
</sdf>
"""
SAVED = {
    "byte-order mark": codecs.BOM_UTF8 + PLAIN.encode(),
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 without a mark": PLAIN.encode("utf-16-be"),
    "UTF-16 that claims UTF-8": PLAIN.replace("?>", ' encoding="UTF-8"?>').encode("utf-16"),
    "UTF-8 that claims UTF-16": PLAIN.replace("?>", ' encoding="UTF-16"?>').encode(),
    "UTF-32": PLAIN.encode("utf-32"),
    "Latin-1": PLAIN.encode("latin-1"),
    "declared Latin-1": PLAIN.replace("?>", ' encoding="ISO-8859-1"?>').encode("latin-1"),
    "an unknown encoding": PLAIN.replace("?>", ' encoding="ansi-ish"?>').encode("latin-1"),
    "blanks first": f"  \t{PLAIN}".encode(),
    "a comment first": f"<!-- licence -->{PLAIN}".encode(),
    "dashes in a comment": PLAIN.replace("<static>", "<!-- a -- b ---><static>").encode(),
    "a bare ampersand": PLAIN.replace("</static>", "</static> R&D").encode(),
    "an unquoted value": PLAIN.replace('"l"', "l").encode(),
    "no space between attributes": PLAIN.replace('"café"', '"café"canonical_link="l"').encode(),
    "a second declaration": PLAIN.replace("<static>", '<?xml version="1.0"?><static>').encode(),
    "a document type": PLAIN.replace("<sdf", '<!DOCTYPE sdf SYSTEM "sdf.dtd"><sdf').encode(),
    "zeros at the end": PLAIN.encode() + b"\0\0",
    "1 for true": PLAIN.replace("true", "1").encode(),
    "True": PLAIN.replace("true", " True ").encode(),
    "odd white space": PLAIN.replace("1 -2 3 0", "\t+1.\xa0 \u22122\u200b 3e0\u2009.0").encode(),
    "CDATA": PLAIN.replace("true", "<![CDATA[true]]>").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, how):
    path = tmp_path / "my robots é" / "model.txt"
    path.parent.mkdir()
    path.write_bytes(SAVED[how])
    read = clean(path)
    assert (read.name, read.static, read.links[0].pose.xyz) == ("café", True, (1, -2, 3))
    assert read.links[0].source == (str(path), 5)
    assert markup.first_tag(markup.read_text(path, str(path), NOWHERE)) == "sdf"


def test_a_prefix_needs_no_declaration():
    _, finding = with_finding(model('<link name="l"><drake:visual>1</drake:visual></link>'))
    assert "<drake:visual> has no effect" in finding.message


def test_lines_are_counted_past_65535():
    assert clean(model("\n" * 70000 + '<link name="l"/>')).links[0].source.line == 70001


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('<sdf>\n<model name="m">\n<link name="l">\n</model>\n</sdf>', 4, "<link>, opened on line 3"),
        ('<sdf>\n<model name="m">\n<link name="l"/>', 3, "the file ends inside <model>"),
        ('<sdf>\n<model name="m"/>\n<!-- oops\n</sdf>', 3, "comment never ends"),
        ('<sdf/>\n<model name="m"/>', 2, "follows the end of <sdf>"),
        ('<sdf>\n<model name="a" name="b"/></sdf>', 2, "duplicate attribute"),
        ("<html/>", 1, "neither SDF's <sdf> nor URDF's <robot>"),
        ("<sdf><wrold/></sdf>", 1, "Did you mean 'world'?"),
    ],
)
def test_broken_xml_is_refused_with_its_line(text, line, words):
    error = refusal(text)
    assert (error.source.line, words in error.message) == (line, True), error


@pytest.mark.parametrize(
    ("data", "words"), [(b"", "empty"), (b"\x89PNG\r\n\x1a\n\0\0", "not XML"), (b"a: 1", "not XML")]
)
def test_a_file_that_is_not_xml_is_named(tmp_path, data, words):
    (tmp_path / "a.sdf").write_bytes(data)
    error = refusal(tmp_path / "a.sdf")
    assert words in error.message
    assert error.source.file == str(tmp_path / "a.sdf")


def test_entities_are_never_expanded_or_fetched(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    for definition in ('"aaaa"', f'SYSTEM "{(tmp_path / "secret").as_uri()}"'):
        assert "not expanded" in refusal(f"<!DOCTYPE sdf [<!ENTITY e {definition}>]>{model('&e;')}").message


def test_size_nesting_and_count_have_limits(tmp_path, monkeypatch):
    assert "limit of 100" in refusal(model("<a>" * 200 + "</a>" * 200)).message
    monkeypatch.setattr(limits, "ELEMENTS", 10)
    assert "limit of 10 elements" in refusal(model("<a/>" * 20)).message
    with (tmp_path / "large.sdf").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "limit of 64 MB" in refusal(tmp_path / "large.sdf").message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,5", "decimals with a point"),
        ("2 kg", "no unit"),
        ("nan", "must be a number"),
        ("1e999", "finite"),
        ("1e300", "limit"),
        ("${m}", "xacro"),
    ],
)
def test_a_number_that_is_not_one_names_its_cause(text, words):
    error = refusal(model(f'<link name="l"><inertial>\n<mass>{text}</mass></inertial></link>'))
    assert (error.source.line, "<mass>" in error.message, words in error.message) == (2, True, True)


@pytest.mark.parametrize(("code", "language"), [("<% a = 1 %>", "ERB"), ("{% set a = 1 %}", "Jinja")])
def test_a_template_is_named_for_what_it_is(code, language):
    error = refusal(f'<?xml version="1.0"?>\n{code}\n<sdf/>')
    assert (error.source.line, f"a template in {language}" in error.message) == (2, True)
