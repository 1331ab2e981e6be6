"""The fitted estimators of an audit, and the choices that gave them their settings."""

from dataclasses import dataclass, replace
from math import comb
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.interpret.journal import Journal
from tuneaudit.runtime.interpret.tables import TracedTable
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import EstimatorSpec, FitReference, Floats
from tuneaudit.runtime.rowsets import RowSet
from tuneaudit.workflow.events import Fit, Learn, Select, Step
from tuneaudit.workflow.rows import Rows


@dataclass(slots=True)
class FittedModel:
    """One fit of one estimator. Its `Learn` joins the log when it first transforms something."""

    spec: EstimatorSpec
    fit: Fit
    key: int | None = None
    """Of the table that it was fitted on."""
    epoch: int = 0
    learn: Learn | None = None

    def learned(self, journal: Journal) -> Learn | None:
        if self.learn is None and (step := self.spec.step):
            self.learn = journal.add(self.as_step(step, self.fit.name, self.spec.sees_target))
        return self.learn

    def as_step(self, step: Step, name: str, sees_target: bool) -> Learn:
        fit, extent = self.fit, self.fit.rows.extent
        # Its own copy, which grows if its result is found in rows that have other numbers.
        own = extent.copy() if type(extent) is RowSet else extent
        return Learn(
            site=fit.site,
            rows=replace(fit.rows, extent=own),
            name=name,
            context=fit.context,
            step=step,
            kind=fit.kind,
            sees_target=sees_target,
            transforms_new_rows=self.spec.transforms_new_rows,
            column=self.spec.column,
        )


class _Importances(NamedTuple):
    model: FittedModel
    weights: Floats


class FittedModels:
    def __init__(self) -> None:
        self._by_token: dict[int, FittedModel] = {}
        self._by_signature: dict[int, FittedModel | None] = {}
        self._winners: dict[str, list[Select]] = {}
        self._rankings: Recent[int, _Importances] = Recent(16)

    def put(self, token: int, model: FittedModel) -> FittedModel:
        self._by_token[token] = model
        return model

    def get(self, token: int | None) -> FittedModel | None:
        return None if token is None else self._by_token.get(token)

    def find(self, known: FitReference) -> FittedModel | None:
        if known.signature is None:
            return self.get(known.token)
        return self._by_signature.get(known.signature)

    def sign(self, token: int, signature: int) -> None:
        """Two fits on different rows can end in the same state. Then a copy could be either."""
        if model := self.get(token):
            earlier = self._by_signature.get(signature, model)
            alike = earlier is not None and earlier.fit.identity == model.fit.identity
            self._by_signature[signature] = model if alike else None

    def won(self, start: EstimatorSpec, winner: EstimatorSpec, selection: Select) -> None:
        """A model with the winner's settings is the winner, unless the search started from them."""
        if winner.settings and winner.settings != start.settings:
            self._winners.setdefault(winner.settings, []).append(selection)

    def tuned_by(self, spec: EstimatorSpec, previous: int | None, rows: Rows) -> tuple[Select, ...]:
        earlier = self.get(previous)
        if earlier and earlier.fit.tuned_by and earlier.spec.settings == spec.settings:
            return earlier.fit.tuned_by
        chosen = self._winners.get(spec.settings or "", ())
        return tuple(selection for selection in chosen if selection.rows.meets(rows))

    def ranked(self, model: FittedModel, weights: Floats) -> None:
        if model.key is not None:
            self._rankings.put(model.key, _Importances(model, weights))

    def choice_of_columns(self, wide: TracedTable, narrow: TracedTable) -> Learn | None:
        """A selection, if the columns kept are those that a model of the wide table ranked top."""
        ranking = self._rankings.get(wide.key)
        if not ranking or wide.column_hashes is None or narrow.column_hashes is None:
            return None
        model, weights = ranking.model, ranking.weights
        if weights.shape != wide.column_hashes.shape:
            return None
        readable, kept = wide.column_hashes != 0, np.isin(wide.column_hashes, narrow.column_hashes)
        chosen, dropped = weights[readable & kept], weights[readable & ~kept]
        ways = comb(len(chosen) + len(dropped), min(len(chosen), len(dropped), 8))
        # A selector's mask is asked for in order to be used. Importances are often just shown.
        by_chance = ways < (2 if np.isin(weights, (0, 1)).all() else 20)
        if by_chance or chosen.min() < dropped.max() or chosen.max() == dropped.min():
            return None
        return model.as_step(Step.SELECTION, "", sees_target=True)


def variant(spec: EstimatorSpec, table: TracedTable | None, epoch: int = 0) -> str | None:
    if spec.settings is None:
        return None
    text = spec.settings
    if table:
        text += f" on {table.width} features"
        if steps := sorted({learn.kind for learn in table.taints if learn.kind}):
            text += f" from {', '.join(steps)}"
    return f"{text}, step {epoch}" if epoch else text
