from lxml import html

from bandstand.support.html_report import bullets, element, note, page, table

NAME = "<i>a & b</i>"


def test_text_stays_text_in_every_part_of_a_page():
    parts = [NAME, note(NAME), bullets([NAME]), table([NAME, "n"], [[NAME, element("b", "1")]], beneath=[NAME])]
    root = html.fromstring(page(NAME, parts))
    assert not root.xpath("//i")
    assert root.body.text_content().count(NAME) == 7
    assert root.xpath("//title/text()") == [NAME]
    assert root.xpath("//td/b/text()") == ["1"]


def test_a_name_that_is_not_utf8_can_be_saved():
    assert b"<h1>caf?</h1>" in page(b"caf\xe9".decode(errors="surrogateescape"), []).encode()


def test_an_empty_list_leaves_no_box():
    assert bullets([], "warnings") == ""
