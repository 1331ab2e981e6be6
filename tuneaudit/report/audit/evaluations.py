"""Groups a run's scores into evaluations: one model's predictions on one set of rows."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator

from tuneaudit.report.audit.looks import rows_key
from tuneaudit.workflow.events import Event, Score
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role
from tuneaudit.workflow.searches import Search

Series = list[Score]
"""What one call computed for one metric, each time that it ran."""


def scores_in(search: Search) -> tuple[Score, ...]:
    return search.selection.scores if search.selection else ()


def evaluations(workflow: Workflow, hidden: Container[Event]) -> list[list[Series]]:
    """The scores that the program could show, by evaluation and then by metric.

    The passes of a loop are one evaluation, as are the folds of a cross-validation.
    """
    merged: dict[Hashable, list[Series]] = {}
    repeats: Counter[Hashable] = Counter()
    for series in _series(workflow, hidden):
        key: Hashable = frozenset(map(_predictions, series))
        if series[0].model.site == series[0].site and series[0].rows.role is Role.FOLD:
            # Whoever cross-validates for the same metric again has changed something.
            repeats[key, series[0].metric] += 1
            key = key, repeats[key, series[0].metric]
        merged.setdefault(key, []).append(series)
    return [_with_values(each) for each in merged.values()]


def reported_searches(workflow: Workflow) -> list[list[Search]]:
    """The runs of each search whose best score the program could show."""
    internal = {score for search in workflow.of(Search) for score in scores_in(search)}
    # Nobody sees the best scores inside `cross_val_score(search)`.
    outer = {s.site for s in workflow.of(Score) if s.rows.role is Role.FOLD and s not in internal}
    runs: dict[object, list[Search]] = {}
    for search in workflow.of(Search):
        if search.site not in outer and search.winner is not None:
            runs.setdefault((search.site, search.context.calls, search.metric), []).append(search)
    return list(runs.values())


def passes(series: Series) -> list[list[Score]]:
    """The folds of each cross-validation together, and every other score alone."""
    grouped: dict[Hashable, list[Score]] = {}
    for score in series:
        key = score.rows.split if score.rows.role is Role.FOLD else score
        grouped.setdefault(key, []).append(score)
    return list(grouped.values())


def _series(workflow: Workflow, hidden: Container[Event]) -> Iterator[Series]:
    internal = {score for search in workflow.of(Search) for score in scores_in(search)}
    by_code: dict[object, Series] = {}
    for score in workflow.of(Score):
        if score not in internal and not score.earlier and score not in hidden:
            model, rows = score.model, score.rows
            key = score.site, score.context.calls, score.metric, model.kind, model.site
            by_code.setdefault((key, rows.role, rows.name), []).append(score)
    return iter(by_code.values())


def _predictions(score: Score) -> Hashable:
    """Equal for scores of the same predictions. Each cross-validation fits its folds anew."""
    model, rows = score.model, score.rows
    steps = frozenset(step for step in rows.learned if step.kind)
    if rows.role is Role.FOLD:
        return model.identity, model.name, rows_key(rows), rows.name, steps
    return model, rows_key(rows), steps


def _with_values(evaluation: list[Series]) -> list[Series]:
    """A confusion matrix has no value, so it comes after the metrics that have one."""
    return sorted(evaluation, key=lambda series: series[-1].value is None)
