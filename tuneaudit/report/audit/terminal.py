"""The report in a terminal: one screen by default, and everything on request."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tuneaudit.report.audit import wording
from tuneaudit.report.audit.details import findings_in_full
from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.report.audit.model import AuditResults, Ground, LookHistory, SearchSummary, Trust
from tuneaudit.report.audit.overview import Evaluation, Overview, overview
from tuneaudit.report.excerpts import split_lines
from tuneaudit.report.full import STYLES, WIDTH
from tuneaudit.report.text import counted, printable
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.figures import number

_COLOURS = {
    Trust.INVALID: "red",
    Trust.DOUBTFUL: "yellow",
    Trust.UNVERIFIED: "yellow",
    Trust.SELECTION: "cyan",
    Trust.TRAINING: "cyan",
    Trust.TRACED: "cyan",
    Trust.SOUND: "green",
}
# What the first screen has room for. Its last line counts the rest.
_EVALUATIONS = 8
_METRICS = 2
_CAUSES = 4
_REASONS = 3
_LATEST_LOOKS = 8


def show(report: AuditResults, file: TextIO, *, verbose: bool) -> None:
    console = Console(file=file, highlight=False, force_jupyter=False)
    if not console.is_terminal:
        console.width = WIDTH
    first = overview(report)
    with console.capture() as drawn:
        console.print()
        title = f"tuneaudit: {report.title}" if report.title else "tuneaudit"
        console.rule(_text(title), align="left", style="dim")
        headline = _text(first.headline, f"bold {_COLOURS[first.trust]}")
        console.print(headline + _text(f" ({wording.totals(report)})", "dim"))
        for sentence, style in ((first.worst, ""), (first.advice, "bold")):
            if sentence:
                console.print(_text(sentence, style))
        (_everything if verbose else _first_screen)(report, first, console)
    # Tables pad every line, which shows in a log.
    text = "".join(line.rstrip() + "\n" for line in drawn.get().splitlines())
    file.write(text.encode(console.encoding, "backslashreplace").decode(console.encoding))


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def _grid(columns: int) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(columns):
        table.add_column(overflow="fold")
    return table


def _indented(text: Text) -> Padding:
    return Padding.indent(text, 2)


def _first_screen(report: AuditResults, first: Overview, console: Console) -> None:
    if first.shown:
        console.print()
        console.print(_score_lines(first.shown[:_EVALUATIONS], report.title, console.width))
    errors = [line for line in report.unobserved if "Internal error" in line]
    reasons = first.reasons
    if not first.shown:
        reasons = [f"Not observed: {line}" for line in report.unobserved]
    reasons = reasons[:_REASONS]
    for line in (*reasons, *(e for e in errors[:1] if e not in "".join(reasons)), *first.scope):
        console.print(_text(line, "dim"))
    notes = [item for item in report.findings if item.severity is Severity.NOTE]
    causes = wording.by_cause(report.findings) or [[note] for note in notes]
    if causes:
        console.print()
    for items in causes[:_CAUSES]:
        console.print(Group(*_cause_lines(items, report, console.width)))
    told = {item.finding for items in causes[:_CAUSES] for item in items}
    if folded := _folded(report, first, [f for f in report.findings if f.finding not in told]):
        console.print(_text(f"`--verbose` or `show(verbose=True)` adds {folded}.", "dim"))


def _folded(report: AuditResults, first: Overview, findings: list[AuditFinding]) -> str:
    parts = []
    if more := len(first.shown[_EVALUATIONS:]):
        parts.append(counted(more, "more score"))
    if findings:
        codes = ", ".join(Counter(item.code for item in findings))
        parts.append(f"{counted(len(findings), 'finding')} ({codes})")
    parts += first.folded_kinds
    if report.unobserved and first.shown:
        parts.append(counted(len(report.unobserved), "blind spot"))
    if not parts and (report.findings or report.searches):
        parts.append("the details")
    return ", ".join(parts)


def _score_lines(evaluations: Sequence[Evaluation], title: str, width: int) -> Table:
    """One line each. Where they are too wide, the model's variable gives way, then the rows."""
    for brevity in range(4):
        lines = [_score_cells(each, title, brevity) for each in evaluations]
        # A table gives an empty column one character.
        widths = [
            max(1, *(cell.cell_len for cell in column)) for column in zip(*lines, strict=True)
        ]
        spare = width - sum(widths) - 2 * (len(widths) - 1)
        if spare >= 0 or (brevity > 1 and widths[2] + spare >= 18):
            break
    table = _grid(len(widths))
    for cells in lines:
        cells[2].truncate(max(12, widths[2] + spare), overflow="ellipsis")
        table.add_row(*cells)
    return table


def _score_cells(evaluation: Evaluation, title: str, brevity: int) -> list[Text]:
    first, metrics = evaluation[0], 1 if brevity > 2 else _METRICS
    figures = list(
        dict.fromkeys(map(wording.figure, sorted(evaluation, key=lambda v: not v.price)))
    )
    more = f" +{len(figures) - metrics}" if figures[metrics:] else ""
    rows = wording.taken_on(first) if brevity < 2 else str(first.ground)
    return [
        _text(wording.TRUST[first.trust], f"bold {_COLOURS[first.trust]}"),
        _text(", ".join(figures[:metrics]), "bold") + _text(more, "dim"),
        _text(wording.model(first, short=brevity > 0)),
        _text(rows, "dim"),
        _text(wording.short_place(first.place, title), "dim"),
        _text(wording.faults(evaluation, most=2), _COLOURS[first.trust]),
    ]


def _cause_lines(
    items: list[AuditFinding], report: AuditResults, width: int
) -> Iterator[RenderableType]:
    worst, span = items[0], items[0].span
    codes = ", ".join(item.code for item in items)
    heading = _text(f"{worst.severity}[{codes}]", STYLES[worst.severity])
    yield heading + _text(f": {worst.message}")
    place = wording.short_place(span, report.title)
    if worst.finding.further_causes:
        place += f" and {worst.finding.further_causes} more"
    source = split_lines(report.text_of(span.filename, span.cell))[span.row - 1 : span.row]
    code = _text("".join(source).strip().expandtabs(1))
    code.truncate(max(20, width - cell_len(place) - 5), overflow="ellipsis")
    yield _indented(_text(f"{place} | ", "blue") + code)
    if worst.measured:
        yield _indented(_text(wording.short_price(worst.measured), "dim"))


def _everything(report: AuditResults, first: Overview, console: Console) -> None:
    for line in first.scope:
        console.print(_text(line, "dim"))
    for evaluation in (*first.shown, *first.folded):
        console.print()
        console.print(_evaluation_in_full(evaluation))
    if report.findings:
        colour = console.color_system is not None and not console.no_color
        console.print()
        console.print(Text.from_ansi(findings_in_full(report, colour=colour)), soft_wrap=True)
    for title, table in _sections(report):
        console.print()
        console.print(_text(title, "bold"))
        console.print(Padding.indent(table, 2))
    if any(search.estimate for search in report.searches):
        console.print()
        console.print(_text(wording.ESTIMATES, "dim"))


def _evaluation_in_full(evaluation: Evaluation) -> Table:
    first, table = evaluation[0], _grid(2)
    table.columns[0].width = max(map(len, wording.TRUST.values()))
    table.add_row(
        _text(wording.TRUST[first.trust], f"bold {_COLOURS[first.trust]}"),
        _text(f"{wording.model(first)} on {wording.taken_on(first)}, after {wording.after(first)}"),
    )
    for verdict in evaluation:
        baseline = verdict.baseline
        guessing = "" if baseline is None else f"; guessing scores {number(baseline)}"
        place = _text(f"  {wording.place(verdict.span)}", "dim")
        table.add_row("", _text(wording.figure(verdict), "bold") + _text(guessing) + place)
    codes = f"{', '.join(first.codes)}: " if first.codes else ""
    table.add_row("", _text(codes + first.reason, "dim"))
    return table


def _sections(report: AuditResults) -> Iterator[tuple[str, RenderableType]]:
    for runs in wording.by_place(report.searches):
        title = f"Search {wording.search_title(runs)} at {wording.place(runs[-1].span)}"
        yield title, _search(runs)
    for holdout in report.holdouts:
        if holdout.role is Ground.TEST and len(holdout.looks) > 1:
            yield f"Holdout {wording.holdout(holdout)}", _looks(holdout)
    silenced = [wording.silenced(item) for item in report.silenced]
    for title, lines in (("Not observed", report.unobserved), ("Silenced", silenced)):
        if lines:
            table = _grid(2)
            for line in lines:
                table.add_row("-", _text(line))
            yield title, table


def _search(runs: list[SearchSummary]) -> Table:
    table = _grid(2)
    for label, fact in wording.search_facts(runs).items():
        table.add_row(_text(label, "dim"), _text(fact))
    return table


def _looks(holdout: LookHistory) -> Table:
    table = _grid(4)
    numbered = wording.numbered(holdout)
    if skipped := len(numbered[:-_LATEST_LOOKS]):
        table.add_row("", _text(f"{skipped:,} more before these", "dim"))
    for position, look in numbered[-_LATEST_LOOKS:]:
        table.add_row(
            _text(str(position), "dim"),
            _text(look.model),
            _text(wording.look_scores(look)),
            _text(wording.look_place(look), "dim"),
        )
    return table
