"""One run of a search: takes rounds of candidates, and gathers their results."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.model_selection._validation import _warn_or_raise_about_fit_failures

from tuneaudit.search.aliases import Array, Model, Params, Results, Split
from tuneaudit.search.engine import schedule
from tuneaudit.search.engine.families import families_of
from tuneaudit.search.engine.folds import FoldEvaluator
from tuneaudit.search.engine.job import FoldResult, Job, Scores
from tuneaudit.search.progress import Progress
from tuneaudit.search.units import runs_forward, units_of


@dataclass(frozen=True)
class Trial:
    """A candidate that has been through every fold."""

    params: Params
    columns: Params
    """Further columns of `cv_results_`, such as the round."""
    outcomes: tuple[FoldResult, ...]
    influence: Array | None
    """Of each unit, on the mean score."""
    shares: Array
    """For each fold, the share of its test rows in each unit."""


class SearchRun:
    def __init__(self, search: Model, job: Job, split_params: Params, progress: Progress) -> None:
        self.search, self.job, self.split_params = search, job, split_params
        self.progress = progress
        self.splits: list[Split] = []
        self._rounds: list[dict[int, Trial]] = []
        self._folds: list[FoldEvaluator] = []

    @property
    def trials(self) -> list[Trial]:
        return [done[number] for done in self._rounds for number in sorted(done)]

    def evaluate(
        self,
        candidate_params: Iterable[Params],
        cv: Any = None,
        more_results: dict[str, Sequence[Any]] | None = None,
        callback_ctx: object = None,
    ) -> Results:
        """scikit-learn's `evaluate_candidates`: returns the results of all the rounds so far."""
        candidates = list(candidate_params)
        folds = self._folds_of(cv)
        if self.search.verbose > 0:
            print(
                f"Fitting {len(folds)} folds for each of {len(candidates)} candidates, "
                f"totalling {len(folds) * len(candidates)} fits"
            )
        families = families_of(self.job, candidates, [fold.split for fold in folds])
        tests = [fold.split[1] for fold in folds]
        shares = np.array([self.job.units.add_up(test) / max(1, len(test)) for test in tests])
        done: dict[int, Trial] = {}
        self._rounds.append(done)
        partial: dict[int, dict[int, FoldResult]] = defaultdict(dict)
        search = self.search
        for at, outcome in schedule.outcomes(folds, families, search.n_jobs, search.pre_dispatch):
            number = outcome.candidate
            partial[number][at] = outcome
            self._announce(at, candidates[number], outcome)
            if len(partial[number]) == len(folds):
                columns = {name: values[number] for name, values in (more_results or {}).items()}
                outcomes = [outcome for _, outcome in sorted(partial.pop(number).items())]
                done[number] = _trial(candidates[number], columns, outcomes, shares)
        if not search._tolerates_failed_rounds:
            check_failures(done.values(), self.job.error_score)
        with warnings.catch_warnings():
            # Scores that are not finite are reported once, with the final results.
            warnings.simplefilter("ignore")
            return self.results()

    def results(self) -> Results:
        trials = self.trials
        outcomes = [outcome for trial in trials for outcome in trial.outcomes]
        names = next((o.test_scores for o in outcomes if isinstance(o.test_scores, dict)), None)

        def by_metric(scores: Scores) -> Scores:
            return (
                dict.fromkeys(names, scores) if names and not isinstance(scores, dict) else scores
            )

        rows = [
            {
                "fit_time": outcome.fit_time,
                "score_time": outcome.score_time,
                "test_scores": by_metric(outcome.test_scores),
                "train_scores": by_metric(outcome.train_scores),
            }
            for outcome in outcomes
        ]
        columns = {name: [trial.columns[name] for trial in trials] for name in trials[0].columns}
        candidates = [trial.params for trial in trials]
        results: Results = self.search._format_results(candidates, len(self.splits), rows, columns)
        return results

    def _folds_of(self, cv: Any) -> list[FoldEvaluator]:
        usual = self.search._checked_cv_orig
        if not self.splits:
            self.splits = self._split(usual)
            groups, rows = self.split_params.get("groups"), len(self.job.units.of_row)
            units = units_of(rows, groups, ordered=runs_forward(self.splits))
            self.job = replace(self.job, units=units)
            self._folds = [FoldEvaluator(self.job, split) for split in self.splits]
        if cv is None or cv is usual:
            return self._folds
        return [FoldEvaluator(self.job, split) for split in self._split(cv)]

    def _split(self, cv: Any) -> list[Split]:
        rows = np.arange(len(self.job.units.of_row))
        # Indexing turns lists, masks and negative positions into plain positions.
        splits = [
            (rows[np.asarray(train)], rows[np.asarray(test)])
            for train, test in cv.split(self.job.X, self.job.y, **self.split_params)
        ]
        if len(splits) != self.search.n_splits_:
            raise ValueError(
                "cv.split and cv.get_n_splits return inconsistent results. "
                f"Expected {self.search.n_splits_} splits, got {len(splits)}"
            )
        if not splits:
            raise ValueError("No fits were performed. Was the CV iterator empty?")
        return splits

    def _announce(self, fold: int, params: Params, outcome: FoldResult) -> None:
        self.progress.advance()
        if self.search.verbose > 1:
            settings = ", ".join(f"{name}={params[name]!r}" for name in sorted(params))
            scores = f" score={outcome.test_scores};" if self.search.verbose > 2 else ""
            seconds = outcome.fit_time + outcome.score_time
            print(f"[CV {fold + 1}/{len(self.splits)}] END {settings};{scores} time={seconds:.1f}s")


def _trial(params: Params, columns: Params, outcomes: list[FoldResult], shares: Array) -> Trial:
    parts = [outcome.influence for outcome in outcomes if outcome.influence is not None]
    influence = np.mean(parts, axis=0) if len(parts) == len(outcomes) else None
    light = tuple(outcome._replace(influence=None) for outcome in outcomes)
    return Trial(params, columns, light, influence, shares)


def check_failures(trials: Iterable[Trial], error_score: object) -> None:
    """Warns if some fits failed, and raises if all did."""
    errors = [{"fit_error": outcome.fit_error} for trial in trials for outcome in trial.outcomes]
    _warn_or_raise_about_fit_failures(errors, error_score)
