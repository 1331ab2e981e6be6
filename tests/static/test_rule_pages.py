"""The examples on the pages of the rules that are seen in source."""

import re
import runpy
from pathlib import Path

import pytest

RUNTIME_ONLY = {"TUN111", "TUN112", "TUN206", "TUN306", "TUN307", "TUN308"}
PAGES = [
    page
    for page in sorted((Path(__file__).parents[2] / "rules").glob("TUN[123]*.md"))
    if page.stem not in RUNTIME_ONLY
]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[:2]


@each_page
def test_the_bad_example_has_this_fault_alone(page, codes):
    bad, _ = examples(page)
    assert page.stem in codes(bad, notes=True)
    assert set(codes(bad)) <= {page.stem}


@each_page
def test_the_good_example_is_clean(page, codes):
    _, good = examples(page)
    assert page.stem not in codes(good, notes=True)
    assert codes(good) == []


@each_page
@pytest.mark.filterwarnings("ignore")
def test_the_examples_run(page, tmp_path, capsys):
    for example in examples(page):
        script = tmp_path / "example.py"
        script.write_text(example, encoding="utf-8")
        runpy.run_path(str(script))
        assert capsys.readouterr().out
