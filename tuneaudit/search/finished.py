"""A summary and an estimate for a search that has already been run by another library."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import LeaveOneOut
from sklearn.utils.validation import _num_samples

from tuneaudit.search import studies
from tuneaudit.search.aliases import Data, Indices, Model, Results
from tuneaudit.search.base import SharedSearch
from tuneaudit.search.evidence import estimate_winner
from tuneaudit.search.metrics import scoring_name
from tuneaudit.search.planning import space_size
from tuneaudit.search.results import candidates_tried, finalists, fold_scores, metrics_in
from tuneaudit.search.summary import Summary, rank
from tuneaudit.search.units import group_codes
from tuneaudit.stats.budget import repeats_of_splitter
from tuneaudit.stats.estimates import as_loss, fold_evidence, negated
from tuneaudit.stats.evidence import Evidence
from tuneaudit.stats.metrics import depends_on_classes
from tuneaudit.workflow.searches import Estimate


@dataclass
class _Finished:
    """What could be read of a search."""

    kind: str
    results: Results
    column: str
    """The metric, as the keys of `results` name it."""
    metric: str
    winner: int | None = None
    """None if it is the best of the finalists."""
    maximise: bool = True
    steered: bool = False
    space: int | None = None
    refit_time: float | None = None
    unfinished: int = 0
    missing: str = ""
    """Why there are no fold scores."""


def summarize(
    source: Any, y: Data = None, *, metric: str | None = None, cv: Any = None, top: int = 5
) -> Summary:
    """The summary and estimate of a search that has already run. Nothing is fitted.

    Parameters
    ----------
    source : a fitted search, its `cv_results_` as a dict or a frame, or an optuna study
        A study needs the fold scores of each trial, as a user attribute of any name.
    y : array, optional
        The labels that the search was fitted on. They show whether folds are too small or a
        class is rare, which the scores alone may hide.
    metric : str, optional
        Which of several metrics to judge by. Or scikit-learn's name for a metric that `source`
        does not name, so that the interval keeps to its range.
    cv : splitter, optional
        Needed only if the folds were repeated or shuffled, and `source` is not a search.
    top : int, default=5
        How many candidates to list.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.svm import SVC
    >>> search = GridSearchCV(SVC(), {"C": [0.1, 1, 10]}).fit(*load_iris(return_X_y=True))
    >>> summarize(search).estimate.method
    'BBC-F'
    """
    if isinstance(source, SharedSearch) and metric in (None, getattr(source, "_metric", None)):
        return source.summary(top)
    if studies.is_study(source):
        work = _from_study(source, metric)
    elif hasattr(source, "fit"):
        work, cv = _from_search(source, metric), cv or getattr(source, "cv", None)
    elif hasattr(source, "keys"):
        work = _from_table(source, metric)
    else:
        raise TypeError(
            "summarize takes a fitted search, its cv_results_ or an optuna study, "
            f"not {type(source).__name__}."
        )
    results, table = work.results, fold_scores(work.results, work.column)
    gains, last = table if work.maximise else -table, finalists(results)
    best = int(last[np.nan_to_num(gains[last].mean(axis=1), nan=-np.inf).argmax()])
    winner, folds = best if work.winner is None else work.winner, table.shape[1]
    rows = folds if isinstance(cv, LeaveOneOut) else None if y is None else _num_samples(y)
    repeats = repeats_of_splitter(cv, folds, rows)
    counts = []
    if y is not None and np.ndim(y) == 1 and depends_on_classes(work.metric):
        counts = np.bincount(group_codes(y)).tolist()
    name = work.metric if work.maximise else negated(work.metric)

    def evidence_of(chosen: Indices) -> Evidence | str:
        return fold_evidence(gains[chosen], name, repeats=repeats, rows=rows, class_counts=counts)

    found = work.missing or estimate_winner(
        results, winner, evidence_of, name, adaptive=work.steered
    )
    if isinstance(found, Estimate) and not work.maximise:
        found = as_loss(found)
    seconds = sum(np.nansum(results.get(f"mean_{part}_time", 0)) for part in ("fit", "score"))
    return Summary(
        *rank(results, work.column, winner, top, repeats=repeats, maximise=work.maximise),
        kind=work.kind,
        metric=work.metric,
        candidates=candidates_tried(results) + work.unfinished,
        space=work.space,
        folds=0 if work.missing else folds,
        fits=table.size + (work.refit_time is not None),
        failed=int(np.isnan(table).sum()),
        seconds=float(seconds * folds + (work.refit_time or 0)),
        adaptive=work.steered or "iter" in results,
        estimate=None if isinstance(found, str) else found,
        no_estimate=found if isinstance(found, str) else "",
        maximise=work.maximise,
    )


def _from_study(study: Any, metric: str | None) -> _Finished:
    results, missing = studies.results_of(study)
    return _Finished(
        "optuna study",
        results,
        "score",
        metric or (study.metric_names or ["score"])[0],
        maximise=study.direction.name == "MAXIMIZE",
        steered=studies.is_steered(study),
        unfinished=len(study.get_trials(deepcopy=False)) - len(results["params"]),
        missing=missing,
    )


def _from_search(search: Model, metric: str | None) -> _Finished:
    if studies.is_study(study := getattr(search, "study_", None)) and not hasattr(
        search, "history_"
    ):
        return _from_study(study, metric or scoring_name(search.scoring, search.estimator))
    if not hasattr(search, "cv_results_"):
        raise NotFittedError(
            f"This {type(search).__name__} has no cv_results_. Fit a search first."
        )
    # From scikit-learn 1.10, a halving search's `cv_results_` holds only its last round.
    table = getattr(search, "all_cv_results_", search.cv_results_)
    refit = getattr(search, "refit", None)
    work = _from_table(table, metric or (refit if isinstance(refit, str) else None))
    if work.column == "score" and metric is None:
        work.metric = scoring_name(search.scoring, search.estimator)
    if metric in (None, refit) or work.column == "score":
        chosen = getattr(search, "best_params_", None)
        work.winner = next((at for at, each in enumerate(table["params"]) if each is chosen), None)
        if work.winner not in finalists(work.results):
            work.winner = None
    work.kind, work.refit_time = type(search).__name__, getattr(search, "refit_time_", None)
    work.steered = hasattr(search, "optimizer_results_") or hasattr(search, "study_")
    with suppress(TypeError):  # It names its space in some other way.
        work.space = space_size(search)
    return work


def _from_table(table: Any, metric: str | None) -> _Finished:
    # Ties go to the candidate that was tried first, however a frame has been sorted since.
    table = table.sort_index() if hasattr(table, "sort_index") else table
    results = {
        str(key): np.asarray(table[key]) for key in table if not str(key).startswith("param")
    }
    names = metrics_in(results)
    if not names:
        raise ValueError("This is not a cv_results_: it has no column such as mean_test_score.")
    if metric not in names and (len(names) > 1 or (metric and names != ["score"])):
        raise ValueError(f"Say which metric to judge by: metric= one of {names}.")
    column = metric if metric is not None and metric in names else names[0]
    count = len(results[f"mean_test_{column}"])
    params = list(table["params"]) if "params" in table else []
    if not params or not isinstance(params[0], dict):
        # In a file, the dicts have become text.
        columns = {key[6:]: list(table[key]) for key in table if str(key).startswith("param_")}
        params = [{name: values[at] for name, values in columns.items()} for at in range(count)]
    work = _Finished("cv_results_", {**results, "params": params}, column, metric or column)
    if f"split0_test_{column}" not in results:
        work.results[f"split0_test_{column}"] = results[f"mean_test_{column}"]
        work.missing = f"the table lacks the fold scores. Keep its columns split0_test_{column} on"
    return work
