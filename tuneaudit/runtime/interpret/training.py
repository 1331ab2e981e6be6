"""Interprets fits, cross-validations and searches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tuneaudit.runtime.interpret.data import DataFlow
from tuneaudit.runtime.interpret.journal import FitFacts
from tuneaudit.runtime.interpret.models import FittedModel, variant
from tuneaudit.runtime.interpret.predictions import Prediction
from tuneaudit.runtime.interpret.scoring import Scoring
from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.interpret.tables import TableLink, TracedTable
from tuneaudit.runtime.records import (
    EstimatorSpec,
    Fitted,
    FoldResult,
    Searched,
    SplitInput,
    TargetLeak,
    Validated,
)
from tuneaudit.runtime.rowsets import NO_ROWS, GroupedRows, joined_rows
from tuneaudit.workflow.events import (
    Apply,
    Choice,
    Fit,
    Learn,
    Score,
    Select,
    Split,
    Step,
    tuned_variant,
)
from tuneaudit.workflow.rows import Role, Rows
from tuneaudit.workflow.searches import Search


def _count(searches: Iterable[Search]) -> int:
    """A fit that holds searches is their fits."""
    return sum(search.fits or 0 for search in searches) or 1


class Training:
    def __init__(self, data: DataFlow, scoring: Scoring) -> None:
        self.data, self.scoring = data, scoring
        self.journal, self.models = data.journal, data.models
        self._encodings: dict[Learn, Learn] = {}

    def fitted(self, record: Fitted, call: CallContext) -> None:
        if record.spec.function:
            call = call._replace(
                estimator_name="",
                data=call.first if record.spec.step is Step.TRANSFORMER else call.subject,
            )
        table = self.data.resolve(record.X, record.y) if record.X else None
        rows, spec, epoch = table.rows(call.data) if table else NO_ROWS, record.spec, 0
        if record.continues:
            earlier = self.models.get(record.previous)
            epoch = earlier.epoch + 1 if earlier else 1
            rows = joined_rows(earlier.fit.rows, rows) if earlier else rows
        if table and record.groups is not None:
            ids = table.ids_at(slice(None))
            rows = replace(rows, extent=GroupedRows(table.extent, ids, record.groups))
        rows = self._with_encoded_target(rows, record.target_leak.target)
        chosen = self._searches(record.searches, call, rows)
        if base := record.adjusts and self.models.find(record.adjusts):
            rows, chosen = self._adjusted(base.fit, rows, call)
        chosen += self.models.tuned_by(spec, record.previous, rows)
        fit = _fit(call, spec, rows, variant(spec, table, epoch), chosen, record.target_leak)
        key = table.key if table else None
        model = self.models.put(record.token, FittedModel(spec, fit, key, epoch))
        if spec.predicts:
            features = None if record.continues else key
            # The epochs of a network are one fit.
            fits = 0 if record.where.network and epoch > 1 else _count(record.searches)
            by_labels = table is not None and table.link is TableLink.LABELS
            facts = FitFacts(spec, record.where.trial, features, record.y, epoch, fits, by_labels)
            self._log(fit, facts)
        else:
            model.learned(self.journal)

    def _with_encoded_target(self, rows: Rows, target: str) -> Rows:
        """Only a fit tells that the column of an earlier group statistic is the target."""
        steps = [s for s in rows.learned if target and s.column == target]
        steps = [s for s in steps if isinstance(s.rows.extent, GroupedRows)]
        for step in steps:
            if step not in self._encodings:
                self._encodings[step] = self.journal.add(replace(step, sees_target=True))
        encodings = map(self._encodings.__getitem__, steps)
        return (
            replace(rows, learned=rows.learned.difference(steps).union(encodings))
            if steps
            else rows
        )

    def _adjusted(
        self, base: Fit, rows: Rows, call: CallContext
    ) -> tuple[Rows, tuple[Select, ...]]:
        """Calibrating a fitted model is a choice made on `rows`, unless they are the test set."""
        if call.role is Role.TEST or rows.meets(base.rows):
            return joined_rows(base.rows, rows), base.tuned_by
        rows = replace(rows, role=Role.VALIDATION)
        choice = Select(site=call.site, rows=rows, context=call.context, choice=Choice.PICK)
        return base.rows, (*base.tuned_by, self.journal.add(choice))

    def validated(self, record: Validated, call: CallContext) -> None:
        table, whole = self._parent(record.parent, call)
        split = self.data.split(record.cut, call, table, call.data, record.folds)
        target_leak = record.parent.target_leak if record.parent else None
        tuned_by = self.models.tuned_by(record.spec, record.previous, whole)
        described, key = variant(record.spec, table), table.key if table else None
        if record.metric is None:
            self.journal.curves.add(call.site)
        for fold in record.folds:
            train, test = _sides(table, whole, fold, split)
            chosen = self._searches(fold.searches, call, train) + tuned_by
            fit = _fit(call, record.spec, train, described, chosen, target_leak)
            self._log(
                fit, FitFacts(record.spec, record.where.trial, key, fits=_count(fold.searches))
            )
            if fold.token:
                self.models.put(fold.token, FittedModel(record.spec, fit))
            if fold.failed:
                continue
            if record.metric is None or record.predicts:
                apply = Apply(
                    site=call.site, rows=test, name=fit.name, context=call.context, model=fit
                )
                self.journal.add(apply)
                if record.predicts:
                    self.scoring.await_score(Prediction(apply, call, record.where))
            for name, value in fold.scores.items() if record.metric else ():
                metric = name if name not in ("", "score") else record.metric or ""
                baseline = fold.baseline if metric == record.metric else None
                self._score(call, fit, test, metric, value, baseline)

    def searched(self, record: Searched, call: CallContext) -> None:
        table, whole = self._parent(record.parent, call)
        split = self.data.split(record.cut, call, table, call.data)
        target_leak = record.parent.target_leak if record.parent else None
        scores, inner = [], [search for fold in record.folds for search in fold.searches]
        # With one candidate nothing is chosen, so its fold scores are ordinary scores.
        only = (
            record.search.results[0].scores
            if record.search.candidates == 1 and record.search.results
            else ()
        )
        values = only if len(only) == len(record.folds) else [None] * len(record.folds)
        for fold, value in zip(record.folds, values, strict=True):
            train, test = _sides(table, whole, fold, split)
            chosen = self._searches(fold.searches, call, train)
            fit = self.journal.add(_fit(call, record.start, train, None, chosen, target_leak))
            scores.append(self._score(call, fit, test, record.search.metric, value, fold.baseline))
        chosen = self._searches([record.search], call, whole, scores)
        chosen += self._searches(record.searches, call, whole)
        inner += record.searches
        count = (record.search.fits or 0) + sum(search.fits or 0 for search in inner) - len(inner)
        self.journal.fits += count
        if (winner := record.winner) is not None:
            fit = _fit(call, winner, whole, variant(winner, table), chosen, target_leak)
            self.journal.add(fit)
            labels = record.parent.y if record.parent else None
            self.journal.fit_facts[fit] = FitFacts(
                winner, record.where.trial, None, labels, 0, count
            )
            self.models.put(record.token, FittedModel(winner, fit, table.key if table else None))
            for selection in chosen:
                self.models.won(record.start, winner, selection)

    def _parent(
        self, parent: SplitInput | None, call: CallContext
    ) -> tuple[TracedTable | None, Rows]:
        if parent is None:
            return None, NO_ROWS
        table = self.data.parent(parent, call)
        rows = table.rows(call.data)
        if extra := self.data.target_taints(parent, table):
            rows = replace(rows, learned=rows.learned.union(extra))
        return table, rows

    def _searches(
        self,
        searches: Sequence[Search],
        call: CallContext,
        rows: Rows,
        scores: Sequence[Score] = (),
    ) -> tuple[Select, ...]:
        chosen = []
        for search in searches:
            selection = None
            if search.candidates != 1:
                selection = Select(
                    site=call.site,
                    rows=rows,
                    name=call.estimator_name,
                    context=call.context,
                    choice=Choice.SEARCH,
                    scores=tuple(scores),
                    cross_validated=True,
                )
                chosen.append(self.journal.add(selection))
            placed = replace(search, site=call.site, rows=rows, name=call.estimator_name)
            self.journal.add(replace(placed, context=call.context, selection=selection))
        return tuple(chosen)

    def _log(self, fit: Fit, facts: FitFacts) -> None:
        self.journal.add(fit)
        self.journal.fit_facts[fit] = facts
        self.journal.fits += facts.fits

    def _score(
        self,
        call: CallContext,
        fit: Fit,
        rows: Rows,
        metric: str,
        value: float | None,
        baseline: float | None,
    ) -> Score:
        score = Score(
            site=call.site,
            rows=rows,
            name=fit.name,
            context=call.context,
            model=fit,
            metric=metric,
            value=value,
            baseline=baseline,
            blind_spots=self.journal.blind_spots_of(rows),
        )
        return self.journal.add(score)


def _fit(
    call: CallContext,
    spec: EstimatorSpec,
    rows: Rows,
    described: str | None,
    chosen: tuple[Select, ...],
    target_leak: TargetLeak | None = None,
) -> Fit:
    # A pipeline may drop the column before its model sees it.
    features, target = target_leak or TargetLeak()
    features = () if spec.picks_columns else features
    return Fit(
        site=call.site,
        rows=rows,
        name=call.estimator_name,
        context=call.context,
        kind=spec.kind,
        # A search after a test score is a second try, even if it ends where it began.
        variant=tuned_variant(described) if described and chosen else described,
        dummy=spec.dummy,
        tuned_by=chosen,
        leaking_features=features,
        target=target,
    )


def _sides(
    table: TracedTable | None, whole: Rows, fold: FoldResult, split: Split
) -> tuple[Rows, Rows]:
    train, test = (table.part(bits) if table else whole.extent for bits in (fold.train, fold.test))
    return (
        replace(whole, extent=train, role=Role.UNKNOWN, split=split),
        replace(whole, extent=test, role=Role.FOLD, split=split),
    )
