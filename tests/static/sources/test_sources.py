"""Parsing, positions and import resolution, without the interpreter."""

import subprocess
import sys
from pathlib import Path

import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

from tuneaudit.static.sources.outline import outline
from tuneaudit.static.sources.parsing import parse, parse_snippet
from tuneaudit.static.sources.project import Project
from tuneaudit.static.sources.reading import Cell, Source

AWKWARD = '''\
# header

x = f(1)
x = f(1)
x = f(1)
größe = (g("é") + f(1))
@decorated
def main(a, b=f(1)):
\tif a:
\t\treturn f(
\t\t\t1,
\t\t)
\ttext = """f(1)
    more"""; y = [f(1) for _ in a]
f(
\t1,
)
x = f(1)'''


def source(code, cell=1):
    return Source(Path("n.ipynb"), (Cell(cell, code),))


def nodes(unit):
    for statement in unit.body:
        pending = [statement]
        while pending:
            node = pending.pop()
            pending += node.children
            yield node, statement


def calls(code, cell=1):
    """The user's text at the place of each call."""
    file = parse(source(code, cell))
    assert not file.problems
    spans = [
        unit.site(node, statement).span()
        for unit in file.units
        for node, statement in nodes(unit)
        if isinstance(node, cst.Call) and "get_ipython" not in unit.module.code_for_node(node)
    ]
    return [code.split("\n")[s.row - 1][s.column - 1 : s.end_column - 1] for s in sorted(spans)]


def test_positions_are_those_of_libcsts_provider():
    [unit] = parse(source(AWKWARD)).units
    expected = MetadataWrapper(unit.module, unsafe_skip_copy=True).resolve(PositionProvider)
    kinds = (cst.BaseExpression, cst.BaseSmallStatement, cst.Arg)
    sites = [pair for pair in nodes(unit) if isinstance(pair[0], kinds)]
    assert len(sites) > 50
    for node, statement in reversed(sites):
        start, end = expected[node].start, expected[node].end
        span = unit.site(node, statement).span()
        assert span[2:] == (start.line, start.column + 1, end.line, end.column + 1)


def test_a_compound_statement_stands_for_its_header():
    [unit] = parse(source("for a in (\n    1,\n):  # why\n    pass\n")).units
    assert unit.site(unit.body[0], unit.body[0]).span()[2:] == (1, 1, 3, 3)


def test_sites_compare_by_node():
    [unit] = parse(source("a\na\n")).units
    first, second = unit.body
    assert len({unit.site(first, first), unit.site(first, first), unit.site(second, second)}) == 2


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("%%time\nfit(x)", ["fit(x)"]),
        ("#@title Train\n%%capture out\nfit(x)", ["fit(x)"]),
        ("%time fit(x)", ["fit(x)"]),
        ("for a in b:\n    %timeit -n 3 -r1 m = fit(x)", ["fit(x)"]),
        ("m = %time fit(x)", ["fit(x)"]),
        ("%time for a in b: fit(x)", ["fit(x)"]),
        ("time fit(x)", ["fit(x)"]),
        ("!pip install 'a\\\n  b\nfit(x)", ["fit(x)"]),
        ("if a:\n    !ls (\nfit(x)", ["fit(x)"]),
        ("names = !ls\nfit(x)", ["fit(x)"]),
        ("pip install -q xgboost==2.0\ncd ..\nmatplotlib inline\nfit(x)", ["fit(x)"]),
        ("model.fit?\n??model\nfit(x)", ["fit(x)"]),
        ("%matplotlib inline\ny = (a\n% fit(x))", ["fit(x)"]),
        ("%matplotlib inline\ns = '''\n%%bash\n'''\nfit(x)", ["fit(x)"]),
        ("%matplotlib inline\ntime = a != fit(x)", ["fit(x)"]),
        ("  a = 1\n  fit(x)", ["fit(x)"]),
        ("if a:\n        b = 1\n\tfit(x)", ["fit(x)"]),
        ("%%bash\nfit(x) | sort", []),
        ("%%writefile other.py\nfit(x)", []),
        ("%who fit(x)", []),
    ],
)
def test_code_among_magics_keeps_its_place(code, expected):
    assert calls(code) == expected


def test_python_2_print_is_a_call():
    assert "fit(x)" in calls('print "score", fit(x)  # old\n', None)


def test_run_becomes_a_call():
    [unit] = parse(source("%run -i ./other.ipynb")).units
    assert unit.code == 'get_ipython().run_line_magic("run", "./other.ipynb")\n'


def test_a_snippet_has_the_same_guards():
    assert len(parse_snippet("!ls\na = 1\nb = 2")) == 2
    assert parse_snippet("a = (") is None
    assert parse_snippet("a = " + "[" * 5000 + "]" * 5000) is None


def test_lean_nodes_give_the_same_tree():
    program = (
        "import sys; from tuneaudit.static.sources.lean import import_libcst; import_libcst()\n"
        "import libcst; assert not hasattr(libcst.Name, '__post_init__')\n"
        f"print(ascii(libcst.parse_module({AWKWARD!a})))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.strip() == ascii(cst.parse_module(AWKWARD))


def test_an_outline_lists_every_module_that_may_be_imported():
    code = "import a.b as c, d\nfrom . import e\nfrom ..f import (\n g,  # why\n h as i)\n%run j.py"
    shape = outline(source(code), ())
    names = {"." * level + module for module, level in shape.imports}
    assert names == {"a.b", "d", ".", ".e", "..f", "..f.g", "..f.h"}
    assert shape.runs == ("j.py",)


@pytest.mark.parametrize(
    ("importer", "module", "level", "expected"),
    [
        ("scripts/train.py", "helpers", 0, "scripts/helpers.py"),
        ("scripts/train.py", "pkg", 0, "src/pkg/__init__.py"),
        ("scripts/train.py", "pkg.data", 0, "src/pkg/data.py"),
        ("scripts/train.py", "src.pkg.data", 0, "src/pkg/data.py"),
        ("scripts/train.py", "loose", 0, "loose"),
        ("scripts/train.py", "loose.part", 0, "loose/part.py"),
        ("src/pkg/sub/deep.py", "data", 2, "src/pkg/data.py"),
        ("src/pkg/data.py", "", 1, "src/pkg/__init__.py"),
        ("scripts/train.py", "pkg.missing", 0, None),
        ("scripts/train.py", "numpy", 0, None),
        ("scripts/train.py", "random", 0, None),
        ("scripts/train.py", "keras", 0, None),
        ("scripts/xgboost.py", "xgboost", 0, None),
        ("scripts/train.py", "a", 99, None),
    ],
)
def test_imports_resolve_to_first_party_files(checkout, importer, module, level, expected):
    for name in ("scripts/helpers.py", "scripts/random.py", "scripts/xgboost.py", "keras/a.h5"):
        checkout.write(name, "")
    for name in ("src/pkg/__init__.py", "src/pkg/data.py", "src/pkg/sub/deep.py", "loose/part.py"):
        checkout.write(name, "")
    found = Project().resolve(checkout.root / importer, module, level)
    assert found == (expected and checkout.root / expected)


def test_a_possible_writer_saves_and_names_the_file(checkout):
    reader = checkout.write("train/fit.py", "fit(load('clean.csv'))")
    writer = checkout.notebook("prepare.ipynb", "name = 'clean.csv'", "table.to_csv(name)")
    checkout.write("other_reader.py", "pd.read_csv('clean.csv').to_csv('more.csv')")
    checkout.notebook("notes.ipynb", {"cell_type": "markdown", "source": "save('clean.csv')"})
    assert Project().possible_writers(reader, "clean.csv") == [writer]
