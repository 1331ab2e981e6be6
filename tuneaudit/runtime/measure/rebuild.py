"""Makes tables again, with every step fitted on the training rows alone."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

from tuneaudit.libraries.table import look_up
from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.lineage import Assembly, ReplayTable, StepOutput
from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.measure.tape import live, restore_random_state, unfitted_copy
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.records import Fitted, LiveObjects, Positions, Resampled
from tuneaudit.workflow.events import Step


class RefittedSteps:
    """The user's steps, as one split or fold fits them. `train` comes first."""

    def __init__(self) -> None:
        self._fitted: dict[int, tuple[Fitted, Any]] = {}

    def train(self, table: ReplayTable, rows: "Positions | None", y: Any) -> tuple[Any, Any]:
        """The features and labels to train on. `y` is for these rows, and a sampler extends it."""
        match table:
            case StepOutput(step=Resampled() as draw, source=source):
                X, y = self.train(source, rows, y)
                resampled: tuple[Any, Any] = unfitted_copy(live(draw)).fit_resample(X, y)
                return resampled
            case StepOutput(step=Fitted() as step, source=source):
                X, y = self.train(source, rows, y)
                return self._fit(step, source, rows, X, y), y
            case Assembly(parts=parts):
                made = [self.train(part.source, _through(part.rows, rows), y) for part in parts]
                return _assemble(table, rows, [X for X, _ in made]), made[0][1]
        return tables.take(table.value, rows), y

    def apply(self, table: ReplayTable, rows: "Positions | None") -> Any:
        match table:
            case StepOutput(step=Resampled(), source=source):
                return self.apply(source, rows)
            case StepOutput(step=Fitted() as step, source=source):
                return self._counterpart(step).transform(self.apply(source, rows))
            case Assembly(parts=parts):
                made = [self.apply(part.source, _through(part.rows, rows)) for part in parts]
                return _assemble(table, rows, made)
        return tables.take(table.value, rows)

    def _fit(
        self, step: Fitted, source: ReplayTable, rows: "Positions | None", X: Any, y: Any
    ) -> Any:
        if step.token in self._fitted:
            return self._fitted[step.token][1].transform(X)
        call = live(step)
        # A function's data is among its options, under whatever name it has there.
        options = () if step.spec.function else call.options.values()
        if any(length(option) == length(call.X) for option in options):
            raise CannotReplay(f"`{step.spec.kind}` was given weights or groups for all rows")
        estimator = _unfitted(step)
        self._fitted[step.token] = step, estimator
        given = (X,) if call.y is None else (X, _labels(call, source, rows, y))
        if step.spec.step is Step.HARMLESS and tables.same(call.X, source.value):
            # A look-up is no leak, and one that missed a rare category would fail.
            everything = self.apply(source, None)
            return estimator.fit(everything).transform(X)
        # A target encoder's `fit_transform` is not its `fit` and then its `transform`.
        if call.method == "fit_transform":
            return estimator.fit_transform(*given)
        estimator.fit(*given)
        return estimator.transform(X)

    def _counterpart(self, step: Fitted) -> Any:
        """The step as fitted on the training side, even if the program fitted it again."""
        if step.token in self._fitted:
            return self._fitted[step.token][1]
        twins = [
            estimator
            for other, estimator in self._fitted.values()
            if other.spec.kind == step.spec.kind and _inputs(other) == _inputs(step)
        ]
        if len(twins) != 1:
            raise CannotReplay(f"no one `{step.spec.kind}` of the training side matches the refit")
        return twins[0]


def _inputs(step: Fitted) -> object:
    X = live(step).X
    return list(X.columns) if hasattr(X, "columns") else tables.width(X)


def _unfitted(step: Fitted) -> Any:
    """A copy of the estimator or, for a function, the equivalent that the library model names."""
    call = live(step)
    if not step.spec.function:
        return unfitted_copy(call)
    entry = look_up(f"{call.estimator.__module__}.{step.spec.kind}")
    if entry is None or entry.equivalent is None:
        raise CannotReplay(f"no estimator is known to do what `{step.spec.kind}` does")
    if entry.learns_nothing(entry.bind((), call.options)):
        raise CannotReplay(f"`{step.spec.kind}` works across each row")
    restore_random_state(call)
    estimator = resolve_name(entry.equivalent.dotted)(**dict(entry.equivalent.settings))
    shared = estimator.get_params().keys() & call.options.keys()
    return estimator.set_params(**{name: call.options[name] for name in shared})


def _labels(call: LiveObjects, source: ReplayTable, rows: "Positions | None", y: Any) -> Any:
    """The model's labels, unless the step had others, as when the target was logged in between."""
    aligned = source.labels is None and tables.same(call.X, source.value)
    if aligned and not set(tables.row_keys(y)) <= set(tables.row_keys(call.y)):
        return tables.take(call.y, rows)
    return y


def _through(taken: "Positions | None", rows: "Positions | None") -> "Positions | None":
    """Where `rows` of a table lie in the source that it was `taken` from."""
    if taken is None or rows is None:
        return rows if taken is None else taken
    return taken[rows]


def _assemble(table: Assembly, rows: "Positions | None", made: list[Any]) -> Any:
    if table.parts[0].columns is None:
        return tables.shaped_like(table.value, made[0])
    if table.labels is not None:  # Every column is about to be overwritten.
        rows = np.zeros(length(made[0]), int)
    result = tables.take(table.value, rows).copy()
    for part, data in zip(table.parts, made, strict=True):
        assert part.columns is not None
        if tables.width(data) != tables.width(part.source.value):
            raise CannotReplay("a step makes other columns when it learns from the training rows")
        tables.put(result, list(part.columns), data, list(part.columns.values()))
    return result
