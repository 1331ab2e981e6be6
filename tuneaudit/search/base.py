"""What the six searches have in common."""

from collections.abc import Sequence
from copy import copy
from functools import cache
from inspect import signature
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import _fit_context, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import _routing_enabled
from sklearn.utils.validation import _check_method_params, _num_samples, indexable

from tuneaudit.search.aliases import Data, Indices, Model, Params, Results, Split
from tuneaudit.search.boosters import EVALUATION_ARGUMENTS, refit_settings
from tuneaudit.search.display import without_secrets
from tuneaudit.search.early_stopping import early_stopping_of
from tuneaudit.search.engine.job import Job
from tuneaudit.search.engine.run import SearchRun, Trial, check_failures
from tuneaudit.search.evidence import estimate_winner, gather
from tuneaudit.search.metrics import metric_for, metric_of, only_predicts, scoring_name
from tuneaudit.search.planning import grids_of, rounds_of, space_size
from tuneaudit.search.progress import Progress
from tuneaudit.search.results import candidates_tried, finalists, fold_scores, metrics_in
from tuneaudit.search.steps import is_plain_pipeline
from tuneaudit.search.summary import Summary, rank
from tuneaudit.search.tie_breaking import TieBreaker
from tuneaudit.search.units import repeats_of, units_of
from tuneaudit.stats.budget import evaluations, fit_count
from tuneaudit.stats.estimates import fold_evidence
from tuneaudit.stats.evidence import Evidence
from tuneaudit.workflow.searches import Estimate

_RESULTS = {
    "cv_results_",
    *(f"best_{name}_" for name in ("estimator", "index", "params", "score", "rounds")),
}
"""Dropped when a fit starts, so that one cut short cannot leave an earlier fit's winner behind."""


class SharedSearch(BaseSearchCV):
    """A scikit-learn search whose candidates share work, and whose winning score is corrected.

    A subclass proposes candidates in `_run_search`, as it would for scikit-learn.

    Parameters
    ----------
    early_stopping : bool, int or EarlyStopping, default=False
        Stops a booster on validation rows cut from each fold's training rows. A number is the
        patience. The refit trains on all rows, for `best_rounds_`.

    Attributes
    ----------
    best_rounds_ : int
        Under early stopping, the mean of the rounds at which the winner's folds stopped.
    estimate_ : Estimate or None
        The winner's score without the optimism of selection, and a 95% interval.
    no_estimate_ : str
        Why `estimate_` is None, or empty.
    n_fits_, n_failed_ : int
        Candidates times folds plus the refit, however the work was shared; and the failed fits.
    history_ : dict
        `cv_results_` for every round.
    fold_indices_ : list of (train, test)
        Row positions. They are left out of a pickle.
    search_time_ : float
        Seconds, with the refit.
    interrupted_ : bool
        Whether the results are those finished before a KeyboardInterrupt. There is then no refit.
    """

    _tolerates_failed_rounds = False
    """Whether a round in which every fit fails is only bad luck."""

    early_stopping: Any = False
    estimate_: Estimate | None
    fold_indices_: list[Split]

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Data, y: Data = None, **params: Any) -> Self:
        """Cross-validate the candidates, and refit the winner on all of `X`.

        `groups` goes to the splitter, and other `params` to the estimator's `fit`.
        """
        started = perf_counter()
        space_size(self)
        for stale in _RESULTS & vars(self).keys():
            delattr(self, stale)
        self.interrupted_, self.fold_indices_, self._repeats = False, [], 1
        self._stopping_settings: Params = {}
        self._ran_out = False
        try:
            if getattr(self, "_skl_callbacks", None):
                if early_stopping_of(self.early_stopping):
                    raise ValueError("early_stopping cannot be used with scikit-learn's callbacks.")
                # Callbacks expect to see every fit of every candidate, so nothing can be shared.
                BaseSearchCV.fit.__wrapped__(self, X, y, **params)
                self._conclude(self.cv_results_, (), _num_samples(X))
            else:
                X, y = indexable(X, y)
                self._fit(X, y, params)
        finally:
            self.search_time_ = perf_counter() - started
        return self

    def _fit(self, X: Data, y: Data, params: Params) -> None:
        scorer, _ = self._get_scorers()
        if _num_samples(X) == 1:
            raise ValueError("A search needs rows to train on and rows to score, but n_samples=1.")
        self.scorer_ = scorer._scorers if isinstance(scorer, _MultimetricScorer) else scorer
        if isinstance(self.refit, TieBreaker):
            # A slip should stop the search now, not after its last fit.
            self.refit.check(sorted({name for grid in grids_of(self) for name in grid}))
            if isinstance(self.scorer_, dict):
                self.refit.metric_among(list(self.scorer_))
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        split_params = routed.splitter.split
        self._checked_cv_orig = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        self._check_input_parameters(X=X, y=y, split_params=split_params)
        self.n_splits_ = self._checked_cv_orig.get_n_splits(X, y, **split_params)
        job = self._job(X, y, scorer, routed.estimator.fit, routed.scorer.score)

        def total() -> int:
            return int(evaluations(rounds_of(self, self.n_splits_, X, y)[0]) * self.n_splits_)

        with Progress("fits", total, wanted=not self.verbose) as progress:
            run = SearchRun(self, job, split_params, progress)
            try:
                if "callback_ctx" in signature(self._run_search).parameters:
                    context = self._init_callback_context(max_subtasks=1)
                    self._run_search(run.evaluate, callback_ctx=context)
                else:
                    self._run_search(run.evaluate)
                if self._tolerates_failed_rounds:
                    check_failures(run.trials, self.error_score)
                self._keep(run)
                if self.refit:
                    self._refit(job)
            except KeyboardInterrupt as interrupt:
                if run.trials:
                    self.interrupted_ = True
                    self._keep(run)
                    interrupt.add_note(
                        f"The search keeps the {len(run.trials)} candidates it finished: "
                        "see its cv_results_, best_params_ and summary()."
                    )
                raise

    def _check_input_parameters(self, X: Data, y: Data, split_params: Params) -> None:
        """A subclass's chance to see the data before the search starts."""

    def _job(self, X: Data, y: Data, scorer: Any, fit_params: Params, score_params: Params) -> Job:
        scorers = self.scorer_ if isinstance(self.scorer_, dict) else {"score": scorer}
        transparent = all(map(only_predicts, scorers.values())) and (
            # Routing decides which scorer gets what, so that is left to scikit-learn.
            not score_params
            or (score_params.keys() == {"sample_weight"} and not _routing_enabled())
        )
        stopping = early_stopping_of(self.early_stopping)
        given = [name for name in fit_params if name.rpartition("__")[2] in EVALUATION_ARGUMENTS]
        if stopping and given:
            raise ValueError(f"early_stopping cuts its own validation rows: leave out {given[0]}.")
        return Job(
            estimator=clone(self.estimator),
            X=X,
            y=y,
            fit_params=dict(fit_params),
            scorer=scorer,
            score_params=dict(score_params),
            metrics={name: metric_of(s) for name, s in scorers.items()} if transparent else None,
            target=self._target(list(scorers)),
            error_score=self.error_score,
            train_scores=self.return_train_score,
            units=units_of(_num_samples(X)),
            patience=stopping.patience if stopping else None,
        )

    def _target(self, metrics: Sequence[str]) -> str:
        """The metric that picks the winner."""
        named = self.refit.metric if isinstance(self.refit, TieBreaker) else self.refit
        return named if isinstance(named, str) and named in metrics else metrics[0]

    def _keep(self, run: SearchRun) -> None:
        self.cv_results_ = results = run.results()
        self.fold_indices_, self._repeats = run.splits, repeats_of(run.splits)
        trials = run.trials
        named = [o.test_scores for t in trials for o in t.fits if isinstance(o.test_scores, dict)]
        self.multimetric_ = bool(named)
        if named:
            self._check_refit_for_multimetric(named[0])
        if self.refit or not named:
            metric = self.refit if named else "score"
            if isinstance(self.refit, TieBreaker):
                self.best_index_ = self.refit(results, repeats=self._repeats)
                metric = self._target(list(named[0])) if named else metric
            else:
                self.best_index_ = self._select_best_index(self.refit, metric, results)
            if isinstance(self.refit, TieBreaker) or not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
            self.best_params_ = results["params"][self.best_index_]
            if stops := [fit.stopped for fit in trials[self.best_index_].fits if fit.stopped]:
                self.best_rounds_, self._stopping_settings = refit_settings(stops)
                self._ran_out = 2 * sum(stop.ran_out for stop in stops) > len(stops)
        self._conclude(results, trials, len(run.job.units.of_row))

    def _unfitted_winner(self) -> Model:
        model = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        booster = model.steps[-1][1] if is_plain_pipeline(model) else model
        if self._stopping_settings:
            booster.set_params(**self._stopping_settings)
        return model

    def _refit(self, job: Job) -> None:
        model = self._unfitted_winner()
        started = perf_counter()
        model.fit(*((job.X,) if job.y is None else (job.X, job.y)), **job.fit_params)
        self.best_estimator_, self.refit_time_ = model, perf_counter() - started
        if hasattr(model, "feature_names_in_"):
            self.feature_names_in_ = model.feature_names_in_

    def _conclude(self, results: Results, trials: Sequence[Trial], rows: int) -> None:
        """Counts the fits and estimates the winner's score."""
        self.history_, self._metric = results, self._target(metrics_in(results))
        self._winner: int | None = getattr(self, "best_index_", None)
        table = fold_scores(results, self._metric)
        refitted = bool(self.refit) and not self.interrupted_
        self.n_fits_ = fit_count(*table.shape, refit=refitted)
        errors = [fit.fit_error for trial in trials for fit in trial.fits]
        self.n_failed_ = int(sum(map(bool, errors)) if trials else np.isnan(table).sum())
        scorer = self.scorer_[self._metric] if isinstance(self.scorer_, dict) else self.scorer_
        metric = metric_for(scorer, self.estimator)
        self._metric_name = name = metric.name if metric else ""

        def evidence_of(chosen: Indices) -> Evidence | str:
            if not trials:
                return fold_evidence(table[chosen], name, rows=rows)
            known = [trials[at].contributions for at in chosen]
            return gather(table[chosen], known, trials[chosen[0]].scored, name)

        self._evidence = evidence_of(finalists(results))
        found: Estimate | str = "there are several metrics, and `refit` names none of them"
        if self._winner is not None:
            steered = self._is_steered()
            found = estimate_winner(results, self._winner, evidence_of, name, adaptive=steered)
        self.estimate_, self.no_estimate_ = (None, found) if isinstance(found, str) else (found, "")

    def _is_steered(self) -> bool:
        """Whether earlier scores chose the later candidates."""
        return False

    def score(self, X: Data, y: Data = None, **params: Any) -> Any:
        """The refitted winner's score, by the metric that picked it."""
        judge = self
        if isinstance(self.refit, TieBreaker) and getattr(self, "multimetric_", False):
            # scikit-learn looks the metric up under `refit`.
            judge = copy(self).set_params(refit=self._metric)
        return BaseSearchCV.score(judge, X, y, **params)

    def summary(self, top: int = 5) -> Summary:
        """What was tried and what it shows, with the `top` candidates. Print it or display it."""
        if not hasattr(self, "cv_results_"):
            raise NotFittedError("This search has no results yet. Call fit, or see plan(search).")
        results = self.history_
        return Summary(
            *rank(results, self._metric, self._winner, top, repeats=self._repeats),
            kind=type(self).__name__,
            metric=scoring_name(
                self._metric if self.multimetric_ else self.scoring, self.estimator
            ),
            candidates=candidates_tried(results),
            space=space_size(self),
            folds=self.n_splits_,
            fits=self.n_fits_,
            failed=self.n_failed_,
            seconds=self.search_time_,
            adaptive="iter" in results or self._is_steered(),
            estimate=self.estimate_,
            no_estimate=self.no_estimate_,
            interrupted=self.interrupted_,
            rounds=getattr(self, "best_rounds_", None),
            ran_out=self._ran_out,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cv_results_") and not self.interrupted_

    def __getstate__(self) -> dict[str, Any]:
        # These grow with the data, and a saved model has no use for them.
        bulky = ("fold_indices_", "_evidence", "_checked_cv_orig")
        return {key: value for key, value in super().__getstate__().items() if key not in bulky}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        kind: type = type(self)
        shown = object.__new__(_with_plain_repr(kind))
        vars(shown).update(vars(without_secrets(self)))
        return str(shown.__repr__(N_CHAR_MAX))

    @property
    def _repr_html_(self) -> Any:
        return BaseSearchCV._repr_html_.fget(without_secrets(self))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle: dict[str, str] = BaseSearchCV._repr_mimebundle_(without_secrets(self), **kwargs)
        if hasattr(self, "cv_results_"):
            summary = self.summary()
            bundle["text/plain"] += f"\n\n{summary}"
            bundle["text/html"] = summary._repr_html_() + bundle.get("text/html", "")
        return bundle


@cache
def _with_plain_repr(kind: type) -> Any:
    """scikit-learn wraps the lines of a repr only for classes that keep its `__repr__`."""
    return type(kind.__name__, (kind,), {"__repr__": BaseSearchCV.__repr__})
