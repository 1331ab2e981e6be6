"""One run of a search: takes rounds of candidates, and gathers their results."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sklearn
from sklearn.base import is_classifier
from sklearn.model_selection._validation import _warn_or_raise_about_fit_failures

from tuneaudit.search.aliases import Model, Params, Results, Split
from tuneaudit.search.contributions import Contributions, ScoredRows
from tuneaudit.search.early_stopping import early_stopping_of
from tuneaudit.search.engine import schedule
from tuneaudit.search.engine.families import families_of
from tuneaudit.search.engine.folds import FoldEvaluator
from tuneaudit.search.engine.job import FitResult, FoldRows, Job, Scores
from tuneaudit.search.engine.verbose import fit_lines
from tuneaudit.search.metrics import own_metric
from tuneaudit.search.progress import Progress
from tuneaudit.search.units import is_forward, runs_forward, units_of

# Programs match on scikit-learn's messages, and it reworded one in 1.9.
_RETURN = "returned" if sklearn.__version__.startswith(("1.6.", "1.7.", "1.8.")) else "return"
_NO_FITS = "No fits were performed. Was the CV iterator empty? Were there no candidates?"


@dataclass(frozen=True)
class Trial:
    """A candidate that has been through every fold."""

    params: Params
    columns: Params
    """Further columns of `cv_results_`, such as the round."""
    fits: tuple[FitResult, ...]
    scored: ScoredRows
    contributions: Contributions | None


class SearchRun:
    def __init__(self, search: Model, job: Job, split_params: Params, progress: Progress) -> None:
        self.search, self.job, self.split_params = search, job, split_params
        self.progress = progress
        self.splits: list[Split] = []
        self._rounds: list[dict[int, Trial]] = []
        self._usual: tuple[list[FoldEvaluator], ScoredRows] | None = None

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
        if not candidates:
            raise ValueError(_NO_FITS)
        folds, scored = self._folds_of(cv)
        if self.search.verbose > 0:
            print(
                f"Fitting {len(folds)} folds for each of {len(candidates)} candidates, "
                f"totalling {len(folds) * len(candidates)} fits"
            )
        families = families_of(self.job, candidates, [fold.rows for fold in folds])
        done: dict[int, Trial] = {}
        self._rounds.append(done)
        partial: dict[int, dict[int, FitResult]] = defaultdict(dict)
        search = self.search
        for at, fit in schedule.fit_results(folds, families, search.n_jobs, search.pre_dispatch):
            number = fit.candidate
            partial[number][at] = fit
            self._announce(at, candidates, fit)
            if len(partial[number]) == len(folds):
                columns = {name: values[number] for name, values in (more_results or {}).items()}
                fits = [fit for _, fit in sorted(partial.pop(number).items())]
                done[number] = self._trial(candidates[number], columns, fits, scored)
        if not search._tolerates_failed_rounds:
            check_failures(done.values(), self.job.error_score)
        with warnings.catch_warnings():
            # Scores that are not finite are reported once, with the final results.
            warnings.simplefilter("ignore")
            return self.results()

    def results(self) -> Results:
        trials = self.trials
        fits = [fit for trial in trials for fit in trial.fits]
        names = next((o.test_scores for o in fits if isinstance(o.test_scores, dict)), None)

        def by_metric(scores: Scores) -> Scores:
            return (
                dict.fromkeys(names, scores) if names and not isinstance(scores, dict) else scores
            )

        rows = [
            {
                "fit_time": fit.fit_time,
                "score_time": fit.score_time,
                "test_scores": by_metric(fit.test_scores),
                "train_scores": by_metric(fit.train_scores),
            }
            for fit in fits
        ]
        columns = {name: [trial.columns[name] for trial in trials] for name in trials[0].columns}
        candidates = [trial.params for trial in trials]
        results: Results = self.search._format_results(candidates, len(self.splits), rows, columns)
        return results

    def _folds_of(self, cv: Any) -> tuple[list[FoldEvaluator], ScoredRows]:
        usual = self.search._checked_cv_orig
        if self._usual is None:
            self.splits = self._split(usual)
            groups, rows = self.split_params.get("groups"), len(self.job.units.of_row)
            units = units_of(rows, groups, ordered=runs_forward(self.splits))
            self.job = replace(self.job, units=units)
            self._usual = self._evaluators(self.splits)
        return self._usual if cv is None or cv is usual else self._evaluators(self._split(cv))

    def _evaluators(self, splits: list[Split]) -> tuple[list[FoldEvaluator], ScoredRows]:
        job = self.job
        scored = ScoredRows(splits, job.y, job.units)
        metric = job.metrics and (job.metrics[job.target] or own_metric(job.estimator))
        job = replace(job, pooled=scored.are_small_for(metric.name) if metric else False)
        ordered = all(map(is_forward, splits))
        return [
            FoldEvaluator(job, self._rows_of(split, ordered=ordered)) for split in splits
        ], scored

    def _rows_of(self, split: Split, *, ordered: bool) -> FoldRows:
        if (stopping := early_stopping_of(self.search.early_stopping)) is None:
            return {"train": split[0], "test": split[1]}
        job, groups = self.job, self.split_params.get("groups")
        train, held = stopping.cut(
            split, job.X, job.y, groups, classifier=is_classifier(self.search), ordered=ordered
        )
        return {"train": train, "validation": held, "test": split[1]}

    def _split(self, cv: Any) -> list[Split]:
        rows = np.arange(len(self.job.units.of_row))
        # Indexing turns lists, masks and negative positions into plain positions.
        splits = [
            (rows[np.asarray(train)], rows[np.asarray(test)])
            for train, test in cv.split(self.job.X, self.job.y, **self.split_params)
        ]
        if len(splits) != self.search.n_splits_:
            raise ValueError(
                f"cv.split and cv.get_n_splits {_RETURN} inconsistent results. "
                f"Expected {self.search.n_splits_} splits, got {len(splits)}"
            )
        if not splits:
            raise ValueError(_NO_FITS)
        return splits

    def _announce(self, fold: int, candidates: Sequence[Params], result: FitResult) -> None:
        self.progress.advance()
        if self.search.verbose > 1:
            lines = fit_lines(
                self.search.verbose,
                result,
                candidates[result.candidate],
                fold=fold,
                folds=len(self.splits),
                candidates=len(candidates),
                train_scores=self.job.train_scores,
            )
            print(*lines, sep="\n")

    def _trial(
        self, params: Params, columns: Params, results: list[FitResult], scored: ScoredRows
    ) -> Trial:
        contributions = None
        if all(result.part is not None for result in results):
            named = [result.test_scores for result in results]
            scores = np.array([s[self.job.target] if isinstance(s, dict) else s for s in named])
            contributions = scored.contributions(scores, [result.part for result in results])
        if self.job.patience is not None:
            rounds = [result.stopped.rounds if result.stopped else np.nan for result in results]
            columns = {**columns, "mean_rounds": float(np.mean(rounds))}
        light = tuple(result._replace(part=None) for result in results)
        return Trial(params, columns, light, scored, contributions)


def check_failures(trials: Iterable[Trial], error_score: object) -> None:
    """Warns if some fits failed, and raises if all did."""
    errors = [{"fit_error": fit.fit_error} for trial in trials for fit in trial.fits]
    _warn_or_raise_about_fit_failures(errors, error_score)
