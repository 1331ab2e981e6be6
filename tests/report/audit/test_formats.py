import io
import json
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tuneaudit.report.audit import charts
from tuneaudit.report.audit.report import FindingsView

MARKUP = '<u id="x">a|b</u> [c](d) **e** [red]{{7*7}}```\x1b[2J'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_json_has_the_documented_keys_and_no_nan(busy_report):
    report = busy_report()
    document = json.loads(report.to_json())
    assert document == report.to_dict()
    assert document["format"] == 1
    assert document["unobserved"] == ["mine"]
    first = document["findings"][0]
    assert (first["code"], first["origin"], first["location"]["row"]) == ("TUN101", "runtime", 1)
    search = document["searches"][0]
    assert [search[key] for key in ("candidates", "folds", "fits", "failed")] == [6, 3, 19, 2]
    assert search["estimate"]["low"] < search["best_score"] == pytest.approx(2.35 / 3)
    assert search["results"][0]["mean"] is None
    assert [(h["rows"], h["looks"]) for h in document["holdouts"]] == [(25, 2)]


def test_the_page_loads_nothing_and_the_users_words_stay_text(busy_report):
    plain, marked = (Page(busy_report(text).to_html()) for text in ("mine", MARKUP))
    assert (marked.tags, marked.attributes) == (plain.tags, plain.attributes)
    assert '<u id="x">a|b</u>' in marked.text
    assert "svg" in plain.tags
    assert not {"script", "link", "img", "src", "href"} & (plain.tags | plain.attributes)


def test_the_users_words_stay_text_in_markdown(busy_report):
    render = MarkdownIt().enable("table").render
    plain, marked = (render(busy_report(text).to_markdown()) for text in ("mine", MARKUP))
    assert Page(marked).tags == Page(plain).tags
    assert Page(marked).text.count("[c](d) **e**") > 10


def test_the_terminal_gets_the_verdict_first_and_no_control_codes(busy_report):
    busy_report(MARKUP).show(shown := io.StringIO(), verbose=True)
    text = shown.getvalue()
    assert "\x1b" not in str(busy_report(MARKUP))
    assert "\x1b" not in text
    assert "[red]" in text
    assert text.index("be trusted") < text.index("fit_transform") < text.index("Not observed")


def test_a_notebook_gets_a_fragment(busy_report):
    report = busy_report()
    assert "html" not in Page(report._repr_html_()).tags
    cell = FindingsView.of(report.findings[:1], report.text_of)
    assert "X = mine.fit_transform(X)" in Page(cell._repr_html_()).text
    assert "TUN101" in repr(cell)


def test_saving_goes_by_the_name(busy_report, tmp_path):
    report = busy_report()
    for name, start in (("a.html", "<!doctype"), ("a.json", "{"), ("a.md", "# Audit")):
        report.save(tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
    with pytest.raises(ValueError, match=r"must end in \.html, \.json or \.md"):
        report.save(tmp_path / "a.pdf")
    assert len(list(tmp_path.iterdir())) == 3


def test_building_a_report_imports_no_renderer():
    program = (
        "import sys, tuneaudit.report.audit.build, tuneaudit.runtime.ledger;"
        "print({'rich', 'jinja2', 'libcst'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@given(st.lists(st.floats(-1e300, 1e300), min_size=1), st.booleans())
def test_a_scale_keeps_values_and_ticks_inside_the_plot(values, whole):
    scale = charts.linear(values, whole=whole)
    assert all(0 <= at <= 1 for at in [*map(scale.place, values), *(t.at for t in scale.ticks)])
