import pytest

from bandstand.support.text import decode

# Short texts with one or two signs, which are what a statistical detector misreads.
TEXTS = [
    "# 90°\na: 1\n",
    "newmtl Grün\nmap_Kd Tür.png\n",
    "t;I (µA);a (m/s²)\n0;1;2\n",
    "<!-- Größe: “5 €” -->\n<a/>",
    pytest.param("v 1 2 3\n" * 50_000 + "usemtl pièce\n", id="far from the start"),
]
UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("text", TEXTS)
def test_text_comes_back_as_it_was_typed(text):
    for encoding in UNICODE:
        assert decode(text.encode(encoding)) == decode(f"\ufeff{text}".encode(encoding)) == text, encoding
    assert decode(text.encode("cp1252")) == text


def xml(declared, name):
    return f'<?xml version="1.0" encoding="{declared}"?><robot name="{name}"/>'


@pytest.mark.parametrize(
    ("encoding", "name"), [("Shift_JIS", "表示"), ("GB2312", "模型"), ("windows-1251", "Рука"), ("ISO-8859-2", "Łódź")]
)
def test_xml_may_declare_its_encoding(encoding, name):
    assert decode(xml(encoding, name).encode(encoding)) == xml(encoding, name)
    assert decode(xml(encoding, name).encode("utf-8")) == xml(encoding, name)  # saved again by an editor


@pytest.mark.parametrize("claim", ["UTF-8", "utf8", "UTF-16", "ISO-8859-1", "US-ASCII", "ansi", "hex", "idna", "cp037"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_declaration_that_an_editor_left_behind_does_no_harm(claim, encoding):
    assert decode(xml(claim, "café").encode(encoding)) == xml(claim, "café")


def test_damage_costs_only_the_damaged_character():
    assert decode("a°b".encode("utf-16")[:-1]) == "a°\ufffd"
    assert decode("t (°)\n1".encode() + b"\x81\n2") == "t (°)\n1\ufffd\n2"
    assert decode(b"") == ""
