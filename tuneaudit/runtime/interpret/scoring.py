"""Interprets predictions and scores."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce

from tuneaudit.runtime.interpret import columns, roles
from tuneaudit.runtime.interpret.data import DataFlow
from tuneaudit.runtime.interpret.journal import ByHand, FitFacts, ScoreFacts, describe_site
from tuneaudit.runtime.interpret.predictions import Match, Prediction, Predictions, Relation
from tuneaudit.runtime.interpret.source import CallContext, Sources
from tuneaudit.runtime.interpret.tables import TableLink, TracedTable
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    Checkpointed,
    Compared,
    EstimatorSpec,
    Fingerprint,
    FitReference,
    Inspected,
    MetricValue,
    Predicted,
    Scored,
    Stopped,
)
from tuneaudit.runtime.rowsets import NO_ROWS, joined_rows
from tuneaudit.workflow.declarations import Header
from tuneaudit.workflow.events import Apply, Choice, Event, Fit, Learn, Score, Select, Step
from tuneaudit.workflow.inspections import Inspection
from tuneaudit.workflow.rows import Role, Rows

_UNSEEN_MODEL = "The model used at {} was fitted out of sight, so its training rows are unknown."
_UNREAD_ROWS = "The rows that the model was fitted on at {} could not be read."
_UNSEEN_PREDICTIONS = "The predictions scored at {at} could not be traced to a model."
_MOST_ROW_KEYS = 64


class Scoring:
    def __init__(self, data: DataFlow, sources: Sources) -> None:
        self.data, self.predictions, self.sources = data, Predictions(), sources
        self.provenance, self.journal, self.models = data.provenance, data.journal, data.models
        self._unseen_fits: dict[FitReference, Fit] = {}
        self._blends: Recent[tuple[Fit, ...], Fit] = Recent(16)
        self._evaluations: Recent[Fit, list[Prediction]] = Recent(8)
        """Of the latest states of networks."""
        self._checkpoints: Recent[Fit, Select] = Recent(64)
        """The choice that putting a network's saved weights back would amount to."""

    def predicted(self, record: Predicted, call: CallContext) -> None:
        table, model = self.data.resolve(record.X), self._model(record.by, call)
        self.data.confirm_markers(table, model)
        apply = Apply(
            site=call.site,
            rows=table.rows(call.data),
            name=call.estimator_name,
            context=call.context,
            model=model,
        )
        X = record.X if record.X.hashes is None else record.X._replace(hashes=None)
        prediction = Prediction(self.journal.add(apply), call, record.where, X, record.predicted)
        self.await_score(prediction)
        if record.where.network:
            self._evaluations.put(model, self._evaluations.get(model, [])).append(prediction)

    def await_score(self, prediction: Prediction) -> None:
        self.predictions.add(prediction)
        self.journal.unscored[prediction.apply] = partial(self._by_hand, prediction)

    def scored(self, record: Scored, call: CallContext) -> None:
        model, table = self._model(record.by, call), self.data.resolve(record.X, record.y)
        self.data.confirm_markers(table, model)
        rows = self._held(table.rows(call.data), record.X, model, record.y, call.role)
        facts = self._facts(rows, record.X, record.y, record.outcome)
        self._add(self._score(call, rows, call.estimator_name, model, record.outcome), facts)

    def compared(self, record: Compared, call: CallContext) -> None:
        match = self.predictions.find(
            record.predicted, record.y, lambda made: self.sources.reaches(made.where, call)
        )
        if match is None:
            self.journal.note(call.site, _UNSEEN_PREDICTIONS)
        elif match.relation is Relation.POOLED:
            self._pooled(match.predictions, record, call)
        # Segments and resamples of scored predictions are no further look at their rows.
        elif match.relation is Relation.SAME or (
            match.predictions[0].apply in self.journal.unscored and not call.context.loops
        ):
            self._same_rows(match, record, call)

    def _same_rows(self, match: Match, record: Compared, call: CallContext) -> None:
        last, labels = match.predictions[-1], record.y
        rows, model, name = last.apply.rows, last.apply.model, last.apply.name
        if last.X and rows.split is None and self.provenance.store.get(last.X.key):
            rows = self.data.resolve(last.X, labels).rows(rows.name)  # Now with their labels.
        if len(match.predictions) > 1:
            model = self._blend(tuple(p.apply.model for p in match.predictions))
            learned = rows.learned.union(*(p.apply.rows.learned for p in match.predictions))
            rows, name = replace(rows, learned=learned), model.name
        rows = self._held(rows, last.X, model, labels, last.call.role or call.role)
        facts = self._facts(rows, last.X, labels, record.outcome, match.variant)
        self._add(self._score(call, rows, name, model, record.outcome), facts, match.predictions)

    def _pooled(self, run: Sequence[Prediction], record: Compared, call: CallContext) -> None:
        """Each fold is given the pooled score. The batches of one model are one set of rows."""
        parts = [(p.apply, p.apply.rows, p.X) for p in run]
        if all(p.apply.model is run[0].apply.model for p in run):
            parts = [(run[0].apply, reduce(joined_rows, (p.apply.rows for p in run)), None)]
        for apply, rows, X in parts:
            rows = self._held(rows, X, apply.model, None, run[0].call.role or call.role)
            score = self._score(call, rows, apply.name, apply.model, record.outcome)
            self._add(score, ScoreFacts())
        for prediction in run:
            self.journal.unscored.pop(prediction.apply, None)

    def _blend(self, members: tuple[Fit, ...]) -> Fit:
        """Stands for models whose predictions are averaged. It is not a further fit."""
        if members not in self._blends:
            last, kinds = members[-1], dict.fromkeys(member.kind for member in members)
            unread = next((member for member in members if member.rows is NO_ROWS), None)
            blend = replace(
                unread or last,
                rows=NO_ROWS if unread else reduce(joined_rows, (m.rows for m in members)),
                name="",
                members=members,
                kind=f"blend of {' and '.join(kinds)}",
                variant=" + ".join(sorted({str(member.variant) for member in members})),
                tuned_by=tuple({choice: None for m in members for choice in m.tuned_by}),
            )
            self.journal.fit_facts[blend] = FitFacts(
                EstimatorSpec(blend.kind), None, labels=id(blend), fits=0
            )
            self._blends.put(members, blend)
        return self._blends[members]

    def _by_hand(self, prediction: Prediction) -> ByHand | None:
        """A score without a value, if the source holds these predictions against something."""
        comparison = self.sources.comparison(prediction.where, prediction.apply.model.target)
        if comparison is None:
            return None
        apply, call = prediction.apply, prediction.call
        rows = self._held(apply.rows, prediction.X, apply.model, None, call.role)
        if not rows.held_out:
            return None
        call = call._replace(site=comparison.site, context=comparison.context)
        score = self._score(call, rows, apply.name, apply.model, MetricValue("", None))
        return ByHand(score, self._facts(rows, prediction.X, None, None), comparison.later)

    def inspected(self, record: Inspected, call: CallContext, earlier: Sequence[Event]) -> None:
        """`earlier` are the events of the record before this one."""
        if record.columns:
            self.journal.headers[:] = [Header(call.site, record.columns)]
        uses = [(e.model, e.rows) for e in earlier if isinstance(e, Score | Apply)]
        if record.scored:
            by, X = record.scored
            uses = [(self._model(by, call), self.data.resolve(X).rows())]
        for model, rows in dict(uses).items():
            seen, target = record.observations, record.target
            self.journal.add(
                Inspection(
                    site=call.site,
                    rows=rows,
                    model=model,
                    observations=seen,
                    target=target,
                    complete=record.complete,
                )
            )

    def stopped(self, record: Stopped, call: CallContext) -> None:
        model, rows = self.models.get(record.token), self.data.resolve(record.X, record.y).rows()
        if model and not rows.within(model.fit.rows):
            if rows.role is Role.UNKNOWN:
                rows = replace(rows, role=call.role or Role.VALIDATION)
            site, context = call.site, call.context
            self.journal.add(Select(site=site, rows=rows, context=context, choice=Choice.STOPPING))

    def checkpointed(self, record: Checkpointed, call: CallContext) -> None:
        """Weights that were saved under a condition just after an evaluation, and are put back."""
        model = self.models.find(record.by)
        if model is None:
            return
        if record.restored:
            if selection := self._checkpoints.pop(model.fit, None):
                self.journal.add(selection)
        elif call.conditional:
            looks = self._evaluations.get(model.fit, ())
            rows = (self._held(p.apply.rows, p.X, model.fit, None, p.call.role) for p in looks)
            held = sorted((r for r in rows if r.held_out), key=lambda r: r.role is Role.TEST)
            if held:
                selection = Select(
                    site=call.site, rows=held[0], context=call.context, choice=Choice.STOPPING
                )
                self._checkpoints.put(model.fit, selection)

    def _model(self, known: FitReference, call: CallContext) -> Fit:
        if model := self.models.find(known):
            return model.fit
        if known not in self._unseen_fits:
            self._unseen_fits[known] = Fit(
                site=call.site, rows=NO_ROWS, name=call.estimator_name, kind=known.kind
            )
        return self._unseen_fits[known]

    def _table(self, X: Fingerprint | None) -> TracedTable | None:
        return self.provenance.store.get(X.key) if X else None

    def _held(
        self, rows: Rows, X: Fingerprint | None, model: Fit, labels: int | None, named: Role | None
    ) -> Rows:
        """The rows, with the role that scoring this model on them gives them."""
        role, split = rows.role, rows.split
        if role is Role.UNKNOWN:
            facts = self.journal.fit_facts.get(model)
            if not (facts and labels is not None and facts.labels == labels and named is None):
                role = roles.when_scored(rows, model.rows, named)
            if role is not Role.UNKNOWN and split is None and X:
                split = self.provenance.fold_of_size(X.size)
                role = Role.FOLD if split else role
        elif role is Role.TEST and named is Role.VALIDATION:
            role = named
        table = self._table(X) if role is not Role.UNKNOWN else None
        if table and table.link in (TableLink.UNKNOWN, TableLink.LABELS):
            # They may have been rescaled by hand, so no rule may take them for raw.
            unseen = Learn(site=model.site, rows=NO_ROWS, step=Step.STATISTIC)
            rows = replace(rows, learned=rows.learned | {unseen})
        return rows if role is rows.role else replace(rows, role=role, split=split)

    def _facts(
        self,
        rows: Rows,
        X: Fingerprint | None,
        labels: int | None,
        outcome: MetricValue | None,
        variant: int | None = None,
    ) -> ScoreFacts:
        if rows.role not in (Role.TEST, Role.VALIDATION) or X is None:
            return ScoreFacts(labels, variant)
        keys = {labels} if labels is not None and outcome and outcome.varied_labels else set()
        for hashes in (X.column_hashes, self.provenance.columns_as_split(rows)):
            keys |= columns.distinctive(None if hashes is None else hashes[:_MOST_ROW_KEYS])
        return ScoreFacts(labels, variant, frozenset(keys))

    def _score(
        self, call: CallContext, rows: Rows, name: str, model: Fit, outcome: MetricValue
    ) -> Score:
        blind_spots = self.journal.blind_spots_of(rows, model.rows)
        if model.rows is NO_ROWS:
            text = _UNSEEN_MODEL if model in self._unseen_fits.values() else _UNREAD_ROWS
            blind_spots += (text.format(describe_site(model.site.span())),)
        return Score(
            site=call.site,
            rows=rows,
            name=name,
            context=call.context,
            model=model,
            metric=outcome.metric,
            value=outcome.value,
            baseline=outcome.baseline,
            blind_spots=blind_spots,
        )

    def _add(self, score: Score, facts: ScoreFacts, used: Iterable[Prediction] = ()) -> None:
        self.journal.score_facts[self.journal.add(score)] = facts
        for prediction in used:
            self.journal.unscored.pop(prediction.apply, None)
