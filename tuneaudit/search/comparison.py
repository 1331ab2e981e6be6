"""Several searches or models on the same folds and metric, as one experiment."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.validation import indexable

from tuneaudit.report.text import counted
from tuneaudit.search.aliases import Array, Data, Model, Params, Split
from tuneaudit.search.base import SharedSearch
from tuneaudit.search.classic import COUNTERPARTS, GridSearchCV
from tuneaudit.search.display import Displayable, SummaryTable, describe, estimate_lines, spread
from tuneaudit.search.metrics import scoring_name
from tuneaudit.search.nested import chosen_scoring, splitter
from tuneaudit.search.results import candidates_tried, fold_scores
from tuneaudit.search.summary import CAVEAT
from tuneaudit.search.tie_breaking import TieBreaker
from tuneaudit.stats.budget import duration
from tuneaudit.stats.estimates import estimate
from tuneaudit.stats.evidence import Evidence, pool
from tuneaudit.stats.winners import tied_with
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.searches import Estimate


class ComparedModel(NamedTuple):
    """One line of the experiment log."""

    name: str
    params: Params
    scores: Array
    """Of the entry's winner, on each of the common folds."""
    candidates: int
    fits: int
    seconds: float
    search: SharedSearch
    """Fitted. A plain model is a search with one candidate."""

    def __repr__(self) -> str:
        return f"<{self.name!r}, scoring {number(self.score)}: {describe(self.params)}>"

    @property
    def score(self) -> float:
        return float(self.scores.mean())


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayable):
    metric: str
    entries: tuple[ComparedModel, ...]
    """Best first."""
    tied_: tuple[str, ...]
    """The entries that the folds cannot tell from the best."""
    best_estimator_: Model | None
    estimate_: Estimate | None
    no_estimate_: str
    n_fits_: int
    n_failed_: int
    search_time_: float
    fold_indices_: list[Split]

    @property
    def best_name_(self) -> str:
        return self.entries[0].name

    @property
    def best_params_(self) -> Params:
        return self.entries[0].params

    @property
    def best_score_(self) -> float:
        return self.entries[0].score

    def layout(self) -> SummaryTable:
        tried = counted(sum(entry.candidates for entry in self.entries), "candidate")
        title = (
            f"{tried} on the same {counted(len(self.fold_indices_), 'fold')}: "
            f"{self.n_fits_:,} fits in {duration(self.search_time_)}"
        )
        marks = {self.best_name_: "winner", **dict.fromkeys(self.tied_, "tied")}
        rows = [
            (
                marks.get(entry.name, ""),
                entry.name,
                number(entry.score),
                spread(entry.scores.std()),
                f"{entry.fits:,}",
                duration(entry.seconds),
                describe(entry.params),
            )
            for entry in self.entries
        ]
        lines = estimate_lines(self.metric, self.best_score_, self.estimate_, self.no_estimate_)
        columns = ("", "entry", self.metric, "fold sd", "fits", "time", "settings")
        failed = [f"{self.n_failed_:,} of the fits failed."] * bool(self.n_failed_)
        return SummaryTable(title, lines, columns, rows, [*failed, CAVEAT])


def compare(
    candidates: Mapping[str, Model] | Sequence[Model],
    X: Data,
    y: Data = None,
    *,
    cv: Any = 5,
    scoring: Any = None,
    groups: Data = None,
    n_jobs: int | None = None,
    refit: bool = True,
    baselines: bool = True,
    params: Params | None = None,
) -> Comparison:
    """Cross-validate searches and models on the same folds, and correct the best score.

    The optimism is taken over every candidate of every entry.

    Parameters
    ----------
    candidates : dict of name to search or model, or a list of them
        Searches may be ours or scikit-learn's. All are cloned, and their own `cv` is replaced.
    scoring : str or callable, optional
        By default, the metric that the searches agree on, or else the models' `score`.
    groups : array, optional
        If `cv` is a number, each group stays within one fold.
    refit : bool, default=True
        Whether to fit the winner on all of `X`, as `best_estimator_`.
    baselines : bool, default=True
        Whether to add a dummy, and each search's estimator untuned.
    params : dict, optional
        For every entry's `fit`.
    """
    started = perf_counter()
    searches = {name: _as_search(model) for name, model in _named(candidates).items()}
    first = next(iter(searches.values()))
    if len({(is_classifier(s), is_regressor(s)) for s in searches.values()}) > 1:
        raise ValueError("Classifiers and regressors cannot be compared on one metric.")
    scoring = _agreed(searches) if scoring is None else scoring
    if isinstance(scoring, dict | list | tuple | set):
        raise TypeError("compare takes one metric as scoring=.")
    X, y, groups = indexable(X, y, groups)
    splits = list(splitter(cv, first, y, groups).split(X, y, groups))
    extra = _baselines(searches) if baselines else {}
    runs: list[Model] = []

    def run(search: Model) -> Model:
        # A rule for choosing the entry's winner still holds, and costs that entry a refit.
        rule = search.refit if callable(search.refit) else False
        rule = replace(rule, metric=None) if isinstance(rule, TieBreaker) else rule
        search.set_params(cv=splits, scoring=scoring, refit=rule, n_jobs=n_jobs or search.n_jobs)
        runs.append(
            search.fit(X, y, **_fit_params(search.estimator, params), **_given(groups=groups))
        )
        return search

    entries, finals, carried = [], {}, {}
    for name, search in {**searches, **extra}.items():
        before = len(runs)
        try:
            final = run(search)
        except ValueError as error:
            if name in searches:
                error.add_note(f"This is the entry {name!r} of compare().")
                raise
            # An estimator may only make sense with the settings that its search gives it.
            warnings.warn(f"The baseline {name!r} is left out: {error}", FitFailedWarning, 2)
            continue
        if "iter" in search.history_:
            # Rounds of halving use parts of the folds, so the winner is scored on them in full.
            grid = {key: [value] for key, value in search.best_params_.items()}
            final = run(GridSearchCV(search.estimator, grid, early_stopping=search.early_stopping))
        if final is not search or search._is_steered():
            carried[name] = search.estimate_.optimism if search.estimate_ else 0.0
        scores = fold_scores(final.history_, "score")[final._winner]
        fits = sum(each.n_fits_ for each in runs[before:])
        seconds = sum(each.search_time_ for each in runs[before:])
        tried = candidates_tried(search.history_)
        entries.append(
            ComparedModel(name, search.best_params_, scores, tried, fits, seconds, search)
        )
        finals[name] = final
    entries.sort(key=lambda entry: np.nan_to_num(-entry.score, nan=np.inf))
    best, repeats = entries[0], runs[0]._repeats
    found = _estimate(finals, best.name, carried.get(best.name, 0.0))
    model = None
    if refit:
        model = finals[best.name]._unfitted_winner()
        model.fit(*((X,) if y is None else (X, y)), **_fit_params(model, params))
    tied = tied_with([entry.scores.tolist() for entry in entries], 0, repeats=repeats)
    return Comparison(
        metric=scoring_name(scoring, first.estimator),
        entries=tuple(entries),
        tied_=tuple(entries[at].name for at in tied),
        best_estimator_=model,
        estimate_=None if isinstance(found, str) else found,
        no_estimate_=found if isinstance(found, str) else "",
        n_fits_=sum(entry.fits for entry in entries) + refit,
        n_failed_=sum(each.n_failed_ for each in runs),
        search_time_=perf_counter() - started,
        fold_indices_=runs[0].fold_indices_,
    )


def _estimate(finals: Mapping[str, Model], best: str, carried: float) -> Estimate | str:
    """For the winner of the search named `best`, allowing for every candidate of them all."""
    parts: list[Evidence] = []
    for name, search in finals.items():
        if isinstance(search._evidence, str):
            return search._evidence
        if name == best:
            winner = sum(len(part.table) for part in parts) + search._winner
        parts.append(search._evidence)
    return estimate(pool(parts), winner, finals[best]._metric_name, carried=carried)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _fit_params(model: Model, params: Params | None) -> Params:
    """A dummy takes nothing but weights."""
    if isinstance(model, DummyClassifier | DummyRegressor):
        return _given(sample_weight=(params or {}).get("sample_weight"))
    return params or {}


def _named(candidates: Mapping[str, Model] | Sequence[Model]) -> dict[str, Model]:
    if hasattr(candidates, "fit") or not candidates:
        raise ValueError("compare takes a dict or a list of one or more searches or models.")
    if isinstance(candidates, Mapping):
        return {str(name): model for name, model in candidates.items()}
    return {f"{at}: {type(model).__name__}": model for at, model in enumerate(candidates, start=1)}


def _as_search(model: Model) -> Model:
    # The folds are replaced anyway, and a generator of them cannot be cloned.
    if kind := COUNTERPARTS.get(
        type(model), type(model) if isinstance(model, SharedSearch) else None
    ):
        return clone(kind(**{**model.get_params(deep=False), "cv": None}))
    return GridSearchCV(clone(model), {})


def _agreed(searches: Mapping[str, Model]) -> Any:
    asked = [scoring for s in searches.values() if (scoring := chosen_scoring(s)) is not None]
    if len(set(map(repr, asked))) > 1:
        raise ValueError(f"The searches use different metrics, {asked}. Pass one as scoring=.")
    return asked[0] if asked else None


def _baselines(searches: Mapping[str, Model]) -> dict[str, Model]:
    models = {
        f"{name}, untuned": GridSearchCV(search.estimator, {}, early_stopping=search.early_stopping)
        for name, search in searches.items()
        if getattr(search, "param_grid", None) != {}
    }
    first = next(iter(searches.values()))
    if is_classifier(first) or is_regressor(first):
        models["dummy"] = DummyClassifier() if is_classifier(first) else DummyRegressor()
    return {name: _as_search(model) for name, model in models.items() if name not in searches}
