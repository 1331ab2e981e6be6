"""The report as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tuneaudit.report import full
from tuneaudit.report.audit import wording
from tuneaudit.report.audit.model import AuditResults, SearchSummary, Verdict
from tuneaudit.report.audit.overview import overview
from tuneaudit.report.text import counted, printable
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.figures import number

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
_BEST_CANDIDATES = 10
_HOLDOUTS = 10
_COLUMNS = ("Verdict", "Scores", "Guessing", "Model", "Taken on", "Where", "Why")


def render(report: AuditResults) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _text(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(words.split())))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(_text, header), ["---"] * len(header), *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}text\n{code}\n{fence}"


def _blocks(report: AuditResults) -> Iterator[str]:
    yield f"# Audit of {_text(report.title)}" if report.title else "# Audit"
    first = overview(report)
    yield f"**{first.headline}** ({_text(wording.totals(report))})"
    yield from (
        _text(sentence) for sentence in (first.worst, first.advice, *first.scope) if sentence
    )
    if first.shown:
        yield _table(_COLUMNS, map(_evaluation, first.shown))
    if report.findings:
        yield "## Findings"
    notes = ([item] for item in report.findings if item.severity is Severity.NOTE)
    for items in (*wording.by_cause(report.findings), *notes):
        item = items[0]
        yield f"### {item.code} {item.name} ({item.severity}, {wording.ORIGIN[item.origin]})"
        yield _fenced(full.render([each.finding for each in items], report.text_of).rstrip())
        yield from (_text(wording.price(each.measured)) for each in items if each.measured)
    if first.folded:
        yield "## Training and search scores"
        yield _table(_COLUMNS, map(_evaluation, first.folded))
    if report.holdouts:
        yield "## Looks at held-out rows"
    for holdout in report.holdouts[:_HOLDOUTS]:
        yield f"### {_text(wording.holdout(holdout))}"
        looks = (
            (str(n), look.model, wording.look_scores(look), wording.look_place(look))
            for n, look in wording.numbered(holdout)
        )
        yield _table(("Look", "Model", "Scores", "Where"), looks)
    if more := len(report.holdouts[_HOLDOUTS:]):
        yield f"The JSON report lists {counted(more, 'more holdout')}."
    if report.searches:
        yield "## Searches"
    if any(search.estimate for search in report.searches):
        yield wording.ESTIMATES
    for runs in wording.by_place(report.searches):
        yield from _search(runs)
    if report.unobserved:
        yield "## Not observed"
        yield "\n".join(f"- {_text(line)}" for line in report.unobserved)
    if report.silenced:
        yield "## Silenced findings"
        yield "\n".join(f"- {_text(wording.silenced(item))}" for item in report.silenced)
    if facts := wording.environment(report):
        yield "## Environment"
        yield "\n".join(f"- {label}: {_text(fact)}" for label, fact in facts.items())


def _evaluation(evaluation: Sequence[Verdict]) -> Sequence[str]:
    first = evaluation[0]
    return (
        wording.TRUST[first.trust],
        ", ".join(map(wording.figure, evaluation)),
        number(first.baseline),
        wording.model(first),
        wording.taken_on(first),
        wording.place(first.place),
        wording.faults(evaluation) if first.cause else first.reason,
    )


def _search(runs: list[SearchSummary]) -> Iterator[str]:
    search = runs[-1]
    yield f"### {_text(wording.search_title(runs))}, {_text(wording.place(search.span))}"
    yield "\n".join(f"- {key}: {_text(fact)}" for key, fact in wording.search_facts(runs).items())
    best = [search.results[index] for index in wording.ranked(search)[:_BEST_CANDIDATES]]
    if best:
        rows = ((number(c.mean), wording.settings(c.settings)) for c in best)
        yield _table((search.metric or "Score", "Best candidates"), rows)
