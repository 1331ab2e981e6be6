"""Which models met which holdouts."""

from collections.abc import Hashable, Iterable

from tuneaudit.report.audit.model import Ground, Look, LookHistory
from tuneaudit.workflow.events import Event, Fit, Learn, Resample, Score
from tuneaudit.workflow.rows import Role, Rows
from tuneaudit.workflow.searches import Search

HOLDOUT_GROUNDS = {Role.TEST: Ground.TEST, Role.VALIDATION: Ground.VALIDATION}


def rows_key(rows: Rows) -> Hashable:
    return rows.extent.digest or rows.extent


def subject(event: Event) -> str:
    """`forest (RandomForestClassifier)`, or as much of that as is known."""
    kind = event.kind if isinstance(event, Fit | Learn | Resample | Search) else ""
    return f"{event.name} ({kind})" if event.name and kind else event.name or kind


def holdouts(scores: Iterable[Score]) -> dict[Hashable, LookHistory]:
    """By `rows_key`. Several metrics of one model are one look, and a dummy takes none."""
    met: dict[Hashable, dict[Hashable, list[Score]]] = {}
    for score in scores:
        if score.rows.role in HOLDOUT_GROUNDS and not score.model.dummy:
            by_model = met.setdefault(rows_key(score.rows), {})
            by_model.setdefault(score.model.identity, []).append(score)
    return {key: _holdout(list(by_model.values())) for key, by_model in met.items()}


def _holdout(looks: list[list[Score]]) -> LookHistory:
    rows = looks[-1][-1].rows
    name = next((score.rows.name for look in looks for score in look if score.rows.name), "")
    return LookHistory(name, HOLDOUT_GROUNDS[rows.role], rows.extent.size, tuple(map(_look, looks)))


def _look(scores: list[Score]) -> Look:
    first = scores[0]
    values = {score.metric or "score": score.value for score in scores if score.value is not None}
    return Look(subject(first.model), values, first.site.span(), first.earlier)
