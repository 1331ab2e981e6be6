"""Finds the cross-validations and backtests that were written without a splitter."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce

from tuneaudit.runtime.interpret.journal import Journal
from tuneaudit.runtime.interpret.sweeps import settings_of
from tuneaudit.runtime.rowsets import joined_rows
from tuneaudit.workflow.events import Fit, Score, Split
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.rows import Extent, Role, Rows


def as_folds(scores: Sequence[Score], journal: Journal) -> dict[Score, Score]:
    """Each score whose rows take turns with others in a loop, recast as the score of a fold."""
    by_code: defaultdict[object, list[Score]] = defaultdict(list)
    for score in scores:
        if score.rows.role is not Role.FOLD and score.model.context.loops:
            by_code[score.model.site, score.model.context.calls, score.rows.name].append(score)
    folded = {}
    for group in filter(_rotates, by_code.values()):
        first = group[0]
        held = {score.rows.extent.digest: score.rows for score in group}.values()
        extent = reduce(joined_rows, held, first.model.rows).extent
        whole = Rows(extent, learned=first.rows.learned)
        loop = first.model.context.loops[-1]
        site = loop if isinstance(loop, Span) else first.site
        splits: dict[Hashable, Split] = {}
        for score in group:
            # Each model that is put through the folds has a mean of its own.
            # A search inside the loop may choose other settings for each fold.
            settings = () if score.model.tuned_by else settings_of(score, journal).items()
            key = score.model.kind, *(item for item in settings if item[0] != "step")
            if key not in splits:
                splits[key] = Split(site=site, rows=whole, context=first.context, folds=True)
            rows = replace(score.rows, role=Role.FOLD, split=splits[key])
            folded[score] = replace(score, rows=rows)
    return folded


def _rotates(group: list[Score]) -> bool:
    """Whether each model has one set of scored rows, and those sets move through one table."""
    scored: dict[Fit, Extent] = {}
    for score in group:
        if scored.setdefault(score.model, score.rows.extent).digest != score.rows.extent.digest:
            return False
    first = group[0]
    other = next(
        (
            s
            for s in group
            if s.rows.extent.digest != first.rows.extent.digest and not s.rows.meets(first.rows)
        ),
        None,
    )
    if other is None or first.model.rows.meets(first.rows):
        return False
    return other.model.rows.meets(first.rows) or other.model.rows.meets(first.model.rows)
