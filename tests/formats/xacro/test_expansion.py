import io
import os

import pytest
import xacro as real_xacro
from formats.samples import INERTIAL, clean, model, package, refusal, with_finding, with_findings, write, xacro
from helpers.real_files import manifest
from xacro import substitution_args

from bandstand.formats import limits, markup
from bandstand.formats.context import Reading
from bandstand.formats.options import ReaderOptions
from bandstand.formats.search import Finder
from bandstand.formats.xacro.expansion import expand
from bandstand.support.errors import Findings, InputError


def expanded(text, name="<text>", search=(), args=None):
    reading = Reading.start(Findings(), ReaderOptions.from_keywords(search=search, args=args))
    return expand(markup.parse(text, str(name)), reading)


def flat(root):
    def attributes(element):
        return {key: value.split() for key, value in element.attributes.items() if not key.startswith("xmlns")}

    return [(each.tag, attributes(each), each.text.split(), len(each.children)) for each in root.walk()]


def value_of(expression):
    before = '<xacro:property name="form" value="{0.__class__}"/>'
    return expanded(xacro(f'{before}<a b="{expression}"/>')).children[0].attributes["b"]


SAMPLES = {
    "properties": """<xacro:property name="b" value="${a * 2}"/><xacro:property name="a" value="1.5"/>
        <xacro:property name="a" default="9"/><xacro:property name="s" value="'007'"/>
        <xacro:property name="a" value="${a + 1}" lazy_eval="false"/><x y="${b} ${s} $${b} $ 5$">${a}</x>""",
    "stray quote": """<xacro:macro name="m" params="a:='''"><x y="${a}"/></xacro:macro><xacro:m a="1"/>""",
    "defaults": """<xacro:property name="k" value="4"/>
        <xacro:macro name="m" params="a b:=2 c:='x y' d:=${k + 1} k:=^ z:=^|6 e=''  f:=$(arg n)">
        <x>${a} ${b} ${c} ${d} ${k} ${z} ${e} ${f}</x></xacro:macro>
        <xacro:arg name="n" default="true"/><xacro:m a="1"/><xacro:call macro="${'m'}" a="0" b="${[1, 2]}"/>""",
    "blocks": """<xacro:property name="p"><q r="${1 + 1}"/></xacro:property>
        <xacro:macro name="m" params="n *one **many"><xacro:insert_block name="many"/>
        <xacro:insert_block name="one"/></xacro:macro>
        <xacro:m n="3"><a b="$${n}"/><c><d/><xacro:insert_block name="p"/></c></xacro:m>""",
    "scopes": """<xacro:macro name="inner"><xacro:property name="up" value="${v}" scope="parent"/>
        <xacro:property name="top" value="${v + 1}" scope="global"/></xacro:macro>
        <xacro:macro name="outer" params="v"><xacro:inner/><a>${up}</a></xacro:macro><xacro:outer v="1"/>
        <b>${top}</b>""",
    "conditions": """<xacro:if value="${1 &lt; 2 and 'a' in 'abc'}"><a/></xacro:if><xacro:unless value="0.0"><b/>
        </xacro:unless>
        <c>1 <xacro:if value="True">2 </xacro:if><xacro:if value="1">3</xacro:if>4</c>""",
    "recursion": """<xacro:macro name="each" params="items"><xacro:if value="${items}">
        <a b="${items.pop(0)}"/><xacro:each items="${items}"/></xacro:if></xacro:macro>
        <xacro:each items="${[1, 2, 3]}"/>""",
    "dynamic tags": """<xacro:element xacro:name="${'a' + 'b'}" c="1"><xacro:attribute name="d" value="${pi}"/>
        </xacro:element>""",
    "python": """<xacro:property name="form" value="{:03d}"/>
        <a>${radians(90)} ${math.cos(0)} ${7 // 2} ${7 / 2} ${2 ** -1} ${-5 % 3} ${1 if 0 else 2} ${not 1}
        ${'%.2f_%s' % (1, 'x')} ${form.format(5)} ${' '.join([str(x * 2) for x in python.range(3) if x])}
        ${python.sum(map(float, '1 2'.split()))} ${dict(a=1)['a']} ${'abc'[::-1].upper()} ${round(1.26, 1)}
        ${python.isinstance(1.0, float)} ${xacro.tokenize('1, 2;3')} ${max([1, 3], key=lambda x: -x)}
        ${1 &lt; 2 &lt; 2}</a>""",
    "rarer python": """<xacro:property name="l" value="${[3, 1]}"/><xacro:arg name="n" default="2"/>
        <a>${l.sort()} ${l} ${list(map(str.strip, [' a']))} ${python.sum([[1], [2]], [])} ${str(python.type(1))}
        ${len(xacro.dotify(dict(items=1)).items())} $(eval f'{n:03d}{n!r}') $(eval {'a': n}['a'] in {1, 2})</a>""",
    "substitutions": """<xacro:arg name="n" default="2"/>
        <a>${$(arg n) * 2} $(optenv NO_SUCH_VARIABLE a b) $(eval n + 1) $(env PATH)</a>""",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_result_is_that_of_the_xacro_package(name):
    document = real_xacro.parse(io.StringIO(xacro(SAMPLES[name])))
    real_xacro.process_doc(document)
    assert flat(expanded(xacro(SAMPLES[name]))) == flat(markup.parse(document.toxml(), ""))


def test_real_robots_expand_as_with_the_xacro_package(corpus, monkeypatch):
    entries = [entry for entry in manifest(corpus).values() if entry.get("xacro")]
    for entry in entries:
        path, search = corpus / entry["path"], [corpus / each for each in entry["search"]]
        finder = Finder(search)
        monkeypatch.setattr(substitution_args, "_eval_find", lambda name, finder=finder: str(finder.package(name, ())))
        args = {key: substitution_args.resolve_args(value) for key, value in entry["args"].items()}
        theirs = markup.parse(real_xacro.process_file(str(path), mappings=args).toxml(), "")
        assert flat(expanded(path.read_text(), path, search, entry["args"])) == flat(theirs), entry["id"]
    assert len(entries) > 20


def test_packages_yaml_and_namespaces_work_without_ros(tmp_path):
    body = """<xacro:include filename="$(find kit)/parts/*.xacro" ns="parts"/>
        <xacro:include filename="no" optional="true"/>
        <xacro:property name="y" value="${xacro.load_yaml('../a.yaml')}"/>
        <xacro:parts.m v="${y.arm['turn'] * parts.k}"/>"""
    files = {
        "folder/urdf/r.urdf": xacro(body),
        "folder/package.xml": package("kit"),
        "folder/a.yaml": "arm: {turn: !degrees 180}",
        "folder/parts/m.xacro": xacro(
            '<xacro:property name="k" value="2"/><xacro:macro name="m" params="v"><a>${v / pi}</a></xacro:macro>'
        ),
    }
    path = write(tmp_path, files)
    assert expanded(path.read_text(), path).children[0].text == "2.0"


def test_lines_lead_through_includes_and_macros(tmp_path):
    link = f'<link name="l">{INERTIAL}\n<colision/>\n<origin xyz="${{size}}"/></link>'
    macro = f'\n\n<xacro:macro name="part" params="size">{link}</xacro:macro>'
    main = xacro('<xacro:include filename="part.xacro"/>\n<xacro:part size="1"/>')
    path = write(tmp_path, {"r.xacro": main, "part.xacro": xacro(macro.replace('<origin xyz="${size}"/>', ""))})
    read, finding = with_finding(path)
    assert read.links[0].source == (str(tmp_path / "part.xacro"), 3)
    assert (finding.file, finding.line) == (str(tmp_path / "part.xacro"), 4)
    write(tmp_path, {"part.xacro": xacro(macro.replace("{size}", "{sise}"))})
    error = refusal(path)
    assert error.source == (str(tmp_path / "part.xacro"), 5)
    assert "Did you mean 'size'?" in error.message


def test_sdf_may_be_xacro_and_an_unused_argument_is_reported():
    text = model('<xacro:arg name="height" default="1"/><pose>0 0 $(arg height) 0 0 0</pose>')
    assert clean(text, args={"height": "2"}).pose.xyz == (0, 0, 2)
    read, finding = with_finding(text, args={"hieght": "2"})
    assert (read.pose.xyz, "Did you mean 'height'?" in finding.message) == ((0, 0, 1), True)


def test_old_xacro_without_prefixes_or_order_still_works():
    body = '<part n="${later}"/><macro name="part" params="n"><link name="l${n}"/></macro>'
    body += '<property name="later" value="7"/>'
    assert expanded(xacro(body)).children[0].attributes == {"name": "l7"}


def test_a_loop_may_go_round_hundreds_of_times():
    body = '<xacro:if value="${n}"><a/><xacro:loop n="${n - 1}"/></xacro:if>'
    loop = f'<xacro:macro name="loop" params="n">{body}</xacro:macro><xacro:loop n="900"/>'
    assert len(expanded(xacro(loop)).children) == 900


def test_an_absent_package_matters_only_when_a_file_in_it_is_needed():
    visual = '<visual><geometry><mesh filename="file://$(find absent)/a.stl"/></geometry></visual>'
    assert "'absent'" in with_finding(xacro(f'<link name="l">{INERTIAL}{visual}</link>'))[1].message
    assert "--search" in refusal(xacro('<xacro:include filename="$(find absent)/a.xacro"/>')).message


def test_a_downloaded_file_is_not_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path))
    text = model("", attributes='name="$(env PATH)" xmlns:xacro="x"')
    assert clean(write(tmp_path, {"fuel/m.sdf": text})).name == "$(env PATH)"
    assert clean(write(tmp_path, {"m.sdf": text})).name == os.environ["PATH"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('<xacro:macro name="wheel"/>\n<xacro:weel/>', "Did you mean 'wheel'?"),
        ('<xacro:macro name="m" params="side"/>\n<xacro:m/>', "needs the parameter 'side'"),
        ('<xacro:macro name="m" params="side"/>\n<xacro:m sid="1"/>', "Did you mean 'side'?"),
        ('<xacro:macro name="m" params="*b"/>\n<xacro:m/>', "needs the block"),
        ('\n<xacro:insert_block name="b"/>', "no block 'b'"),
        ('\n<a b="$(arg kind)"/>', "--arg kind:=VALUE"),
        ('\n<a b="$(env NO_SUCH_VARIABLE)"/>', "optenv"),
        ('\n<a b="${1 / 0}"/>', "division by zero"),
        ('\n<a b="${1 +}"/>', "not a Python expression"),
        ('\n<a b="${1"/>', "never closed"),
        ('\n<xacro:if value="left"/>', "neither true nor false"),
        ('\n<xacro:property name="a" value="${a}"/><a b="${a}"/>', "defined by itself"),
        ("\n<a b=\"${xacro.fatal('no', 1)}\"/>", "no 1"),
        ('<xacro:macro name="m">\n<xacro:m/></xacro:macro><xacro:m/>', "limit of 1,000"),
    ],
)
def test_a_mistake_is_refused_with_its_line(body, words):
    error = refusal(xacro(body))
    assert (error.source.line, words in error.message) == (2, True), error


def test_a_cycle_of_includes_is_refused(tmp_path):
    assert "cycle" in refusal(write(tmp_path, {"a.xacro": xacro('<xacro:include filename="a.xacro"/>')})).message


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os')",
        "open('x')",
        "().__class__",
        "python.type(1).mro()",
        "python.type('X', (), dict())",
        "cos.__self__",
        "form.format(1)",
        "(x for x in [1]).gi_frame",
        "(x := 1)",
    ],
)
def test_an_expression_reaches_nothing_but_its_listed_functions(expression):
    with pytest.raises(InputError, match="cannot evaluate"):
        value_of(f"${{{expression}}}")


@pytest.mark.parametrize(
    "expression",
    [
        "9 ** 9 ** 9",
        "1 &lt;&lt; 10 ** 12",
        "'a' * 10 ** 12",
        "[[0] * 9999] * 9999",
        "range(10 ** 12)",
        "'%999999999d' % 1",
        "'a'.zfill(10 ** 12)",
        "('a' * 9999).replace('a', 'a' * 9999)",
        "factorial(10 ** 9)",
        "[0 for a in range(999) for b in range(999) for c in range(999) if False]",
        "(lambda f: f(f))(lambda f: f(f))",
    ],
)
def test_an_expression_cannot_run_long_or_fill_the_memory(expression, monkeypatch):
    monkeypatch.setattr(limits, "XACRO_STEPS", 200_000)
    with pytest.raises(InputError, match="cannot evaluate"):
        value_of(f"${{{expression}}}")


def test_macros_properties_and_yaml_that_multiply_are_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "XACRO_STEPS", 200_000)
    macros = "".join(f'<xacro:macro name="m{i}"><xacro:m{i + 1}/><xacro:m{i + 1}/></xacro:macro>' for i in range(50))
    assert "limit" in refusal(xacro(f'{macros}<xacro:macro name="m50"/><xacro:m0/>')).message
    doubling = "".join(f'<xacro:property name="p{i}" value="${{p{i + 1}}}${{p{i + 1}}}"/>' for i in range(40))
    assert "limit" in refusal(xacro(f'{doubling}<xacro:property name="p40" value="ab"/><a b="${{p0}}"/>')).message
    yaml = "\n".join(["a0: &a0 [1]", *(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in range(60))])
    path = write(tmp_path, {"r.xacro": xacro("<a>${load_yaml('a.yaml')}</a>"), "a.yaml": yaml})
    assert "limit" in refusal(path).message


def test_macros_that_multiply_are_refused_before_any_is_expanded():
    tower = "".join(f'<xacro:macro name="m{i + 1}">{f"<xacro:m{i}/>" * 10}</xacro:macro>' for i in range(9))
    first = """<xacro:macro name="m0"><a>${xacro.fatal('reached')}</a></xacro:macro>"""
    assert "macros that multiply" in refusal(xacro(f"{first}{tower}<xacro:m9/>")).message
    assert refusal(xacro(f"{first}{tower}<xacro:m3/>")).message == "reached"


def test_looking_in_a_large_table_does_not_use_up_the_steps():
    table = '<xacro:property name="table" value="${dict(python.zip(range(5000), range(5000)))}"/>'
    root = expanded(xacro(table + "<a>${7 in table} ${table.get(7)}</a>" * 200))
    assert {child.text for child in root.children} == {"True 7"}


def test_the_macros_of_an_include_that_is_skipped_are_skipped_with_it():
    include, call = '<xacro:include filename="$(find absent)/lidar.xacro"/>', '<link name="a"/><xacro:lidar/>'
    read, findings = with_findings(xacro(include + call), skip_missing=True)
    assert [link.name for link in read.links] == ["a"]
    assert "macro 'lidar' is left out" in findings[1].message
    assert "no macro 'lidar'" in refusal(xacro(call), skip_missing=True).message


def test_a_file_in_a_package_that_is_absent_is_reported_by_that_package():
    mesh = '<geometry><mesh filename="file://$(find absent)/a.stl"/></geometry>'
    assert "'package://absent/a.stl'" in refusal(xacro(f'<link name="a"><collision>{mesh}</collision></link>')).message


def test_relative_names_in_a_macro_count_from_the_file_that_calls_it(tmp_path):
    body = """<xacro:include filename="part.xacro"/>
        <b size="${xacro.load_yaml('sizes.yaml')['size']}" path="${xacro.abs_filename('x')}"/>"""
    for folder, size in ((tmp_path, 1), (tmp_path / "macros", 2)):
        folder.mkdir(exist_ok=True)
        (folder / "sizes.yaml").write_text(f"size: {size}")
        (folder / "part.xacro").write_text(xacro(f'<a size="{size}"/>'))
    (tmp_path / "macros/m.xacro").write_text(xacro(f'<xacro:macro name="m">{body}</xacro:macro>'))
    top = tmp_path / "top.xacro"
    top.write_text(xacro('<xacro:include filename="macros/m.xacro"/><xacro:m/>'))
    theirs = markup.parse(real_xacro.process_file(str(top)).toxml(), "real")
    assert flat(expanded(top.read_text(), top)) == flat(theirs)
    assert [each.attributes["size"] for each in theirs.children] == ["1", "1"]
