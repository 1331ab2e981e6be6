"""Interprets predictions and scores."""

from dataclasses import replace

from tuneaudit.runtime.interpret import roles
from tuneaudit.runtime.interpret.data import DataFlow
from tuneaudit.runtime.interpret.journal import ScoreFacts
from tuneaudit.runtime.interpret.predictions import Prediction, Predictions
from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.interpret.tables import TableLink
from tuneaudit.runtime.records import (
    Compared,
    Fingerprint,
    FitReference,
    MetricValue,
    Predicted,
    Scored,
    Stopped,
)
from tuneaudit.runtime.rowsets import NO_ROWS
from tuneaudit.workflow.events import Apply, Choice, Fit, Learn, Score, Select, Step
from tuneaudit.workflow.rows import Role, Rows

_UNSEEN_MODEL = (
    "The model scored at {at} was fitted out of sight, so its training rows are unknown."
)
_UNSEEN_PREDICTIONS = "The predictions scored at {at} could not be traced to a model."
_LINKS = {
    TableLink.UNKNOWN: "The rows scored at {at} were not seen being split off, so what was done to "
    "them and to the training rows before then is unchecked.",
    TableLink.LABELS: "The rows scored at {at} are known by their labels alone: their values were "
    "changed by code that the tracer does not follow.",
}


class Scoring:
    def __init__(self, data: DataFlow, predictions: Predictions) -> None:
        self.provenance, self.predictions = data.provenance, predictions
        self.journal, self.models = data.journal, data.models
        self._unseen_fits: dict[FitReference, Fit] = {}

    def predicted(self, record: Predicted, call: CallContext) -> None:
        rows, model = (
            self.provenance.resolve(record.X).rows(call.data),
            self._model(record.by, call),
        )
        apply = Apply(
            site=call.site, rows=rows, name=call.estimator_name, context=call.context, model=model
        )
        prediction = Prediction(self.journal.add(apply), record.X._replace(hashes=None), call.role)
        self.predictions.add(prediction, record.predicted)

    def scored(self, record: Scored, call: CallContext) -> None:
        model = self._model(record.by, call)
        rows = self.provenance.resolve(record.X, record.y).rows(call.data)
        rows = self._held(rows, record.X, model, record.y, call.role, call)
        self._score(call, rows, call.estimator_name, model, record.outcome, ScoreFacts(record.y))

    def compared(self, record: Compared, call: CallContext) -> None:
        labels = record.y.sample_hash
        if match := self.predictions.find(record.predicted, record.y):
            apply, X, named = match.prediction
            rows = apply.rows
            if X and rows.split is None and self.provenance.store.get(X.key):
                rows = self.provenance.resolve(X, labels).rows(rows.name)  # Now with their labels.
            rows = self._held(rows, X, apply.model, labels, named or call.role, call)
            facts = ScoreFacts(labels, match.threshold)
            self._score(call, rows, apply.name, apply.model, record.outcome, facts)
        elif applies := self.predictions.out_of_fold(record.y.size):
            for apply in applies:  # Each fold is given the pooled score.
                self._score(call, apply.rows, apply.name, apply.model, record.outcome, ScoreFacts())
        else:
            self.journal.note(call.site, _UNSEEN_PREDICTIONS)

    def stopped(self, record: Stopped, call: CallContext) -> None:
        model, rows = (
            self.models.get(record.token),
            self.provenance.resolve(record.X, record.y).rows(),
        )
        if model and not rows.within(model.fit.rows):
            if rows.role is Role.UNKNOWN:
                rows = replace(rows, role=call.role or Role.VALIDATION)
            site, context = call.site, call.context
            self.journal.add(Select(site=site, rows=rows, context=context, choice=Choice.STOPPING))

    def _model(self, known: FitReference, call: CallContext) -> Fit:
        if model := self.models.find(known):
            return model.fit
        if known not in self._unseen_fits:
            self._unseen_fits[known] = Fit(
                site=call.site, rows=NO_ROWS, name=call.estimator_name, kind=known.kind
            )
        return self._unseen_fits[known]

    def _held(
        self,
        rows: Rows,
        X: Fingerprint | None,
        model: Fit,
        labels: int | None,
        named: Role | None,
        call: CallContext,
    ) -> Rows:
        """The rows, with the role that scoring this model on them gives them."""
        role, split = rows.role, rows.split
        if role is Role.UNKNOWN:
            facts = self.journal.fit_facts.get(model)
            if not (facts and facts.labels == labels and named is None):
                role = roles.when_scored(rows, model.rows, named)
            if role is not Role.UNKNOWN and split is None and X:
                split = self.provenance.fold_of_size(X.size)
                role = Role.FOLD if split else role
        elif role is Role.TEST and named is Role.VALIDATION:
            role = named
        table = self.provenance.store.get(X.key) if X and role is not Role.UNKNOWN else None
        if table and table.link in _LINKS:
            self.journal.note(call.site, _LINKS[table.link])
            # They may have been rescaled by hand, so no rule may take them for raw.
            unseen = Learn(site=call.site, rows=NO_ROWS, step=Step.STATISTIC)
            rows = replace(rows, learned=rows.learned | {unseen})
        return rows if role is rows.role else replace(rows, role=role, split=split)

    def _score(
        self,
        call: CallContext,
        rows: Rows,
        name: str,
        model: Fit,
        outcome: MetricValue,
        facts: ScoreFacts,
    ) -> None:
        if model.rows is NO_ROWS:
            self.journal.note(call.site, _UNSEEN_MODEL)
        score = Score(
            site=call.site,
            rows=rows,
            name=name,
            context=call.context,
            model=model,
            metric=outcome.metric,
            value=outcome.value,
            baseline=outcome.baseline,
        )
        self.journal.score_facts[self.journal.add(score)] = facts
