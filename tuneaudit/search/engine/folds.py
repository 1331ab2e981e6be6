"""Fits and scores families of candidates on one fold."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from traceback import format_exc

from tuneaudit.search import boosters
from tuneaudit.search.aliases import Data, Model
from tuneaudit.search.engine.families import Family
from tuneaudit.search.engine.job import FitResult, FoldRows, Job
from tuneaudit.search.engine.scoring import score
from tuneaudit.search.engine.stages import NotShareableError, RawFold, TransformedFold
from tuneaudit.search.shortcuts import depths
from tuneaudit.search.shortcuts.bins import LatestBins
from tuneaudit.search.steps import CandidateStep, steps_of


class FoldEvaluator:
    """Keeps the preprocessing of the latest family, for the next one to start from."""

    def __init__(self, job: Job, rows: FoldRows) -> None:
        self.job, self.rows = job, rows
        self.kept: list[TransformedFold] = []
        self._unlimited: dict[Hashable, tuple[int, FitResult]] = {}
        """The depth and result of trees that stopped short of their limit."""
        self._unshareable: set[Hashable] = set()
        self._bins = LatestBins()

    def evaluate(self, family: Family) -> Iterator[FitResult]:
        waiting = {}
        for number, step in family.members:
            known = depths.applies(step) and self._unlimited.get(_any_depth(family, step))
            if known and known[0] < depths.limit(step):
                yield known[1]._replace(candidate=number)
            else:
                waiting[number] = step
        if waiting and family.path not in self._unshareable:
            try:
                for result in self._fit_and_score(replace(family, members=list(waiting.items()))):
                    del waiting[result.candidate]
                    yield result
            except NotShareableError:
                self._unshareable.add(family.path)
                self.kept.clear()
        for number in waiting:
            yield self.evaluate_alone(family, number)

    def evaluate_alone(self, family: Family, number: int) -> FitResult:
        """Fits and scores one member as a whole estimator, as scikit-learn would."""
        (whole,) = steps_of(self.job.estimator, family.params[number], unpack=False)
        alone = Family((), (), family.pairwise, None, number, [(number, whole)])
        return next(FoldEvaluator(self.job, self.rows)._fit_and_score(alone))

    def _fit_and_score(self, family: Family) -> Iterator[FitResult]:
        raw, started = RawFold(self.job, self.rows, family.pairwise), perf_counter()
        try:
            stage = self._preprocess(raw, family)
        except NotShareableError:
            raise
        except Exception:
            yield from [self._failed(number, started) for number, _ in family.members]
            return
        name, stopped = family.members[0][1].name, None

        def fit(model: Model) -> Model:
            nonlocal stopped
            (X, y), params = stage.training(), raw.fit_params(name)
            with self._bins.serving(model, stage.token):
                if (patience := self.job.patience) is None:
                    # A pipeline always passes `y` on, and a search only if there is one.
                    model.fit(*((X, y) if name or y is not None else (X,)), **params)
                else:
                    of_held = raw.fit_params(name, "validation")
                    held = stage.features("validation"), raw.labels("validation"), of_held
                    stopped = boosters.fit_stopping_early(model, X, y, params, held, patience)
            return model

        shared = _shared_fits(family, stage, fit)
        for number, step in family.members:
            started = perf_counter()
            try:
                model, seconds = next(shared, None) or (fit(step.build()), perf_counter() - started)
            except Exception:
                yield self._failed(number, started)
                continue
            started = perf_counter()
            test, part = score(raw, stage, name, model, "test")
            scoring = perf_counter() - started
            train = score(raw, stage, name, model, "train")[0] if self.job.train_scores else test
            stage.check_unchanged()
            # A candidate's time includes its preprocessing, whoever paid for it.
            fitting = stage.seconds + seconds
            result = FitResult(number, test, train, fitting, scoring, None, part, stopped)
            reusable = self.job.metrics is not None and depths.applies(step)
            if reusable and (depth := depths.reached(model)) < depths.limit(step):
                self._unlimited[_any_depth(family, step)] = depth, result
            # Or it would stay in memory while the next one is fitted.
            del model
            yield result

    def _preprocess(self, raw: RawFold, family: Family) -> RawFold | TransformedFold:
        self.kept = [kept for kept in self.kept if kept.path == family.path[: len(kept.path)]]
        stage = self.kept[-1] if self.kept else raw
        for length in (*family.branch_points, len(family.path)):
            if length > len(stage.path):
                stage = TransformedFold(raw, stage, family.prefix[len(stage.path) : length])
                if length in family.branch_points:
                    self.kept.append(stage)
        return stage

    def _failed(self, number: int, started: float) -> FitResult:
        """To be called while handling the error."""
        if (value := self.job.error_score) == "raise":
            raise
        return FitResult(number, value, value, perf_counter() - started, fit_error=format_exc())


def _any_depth(family: Family, step: CandidateStep) -> Hashable:
    return family.path, step.key_without("max_depth")


def _shared_fits(
    family: Family, stage: RawFold | TransformedFold, fit: Callable[[Model], Model]
) -> Iterator[tuple[Model, float]]:
    """Stops at the first failure, so that the rest succeed or fail each on their own."""
    if family.shortcut:
        steps = [step for _, step in family.members]
        with suppress(Exception):
            yield from family.shortcut(steps, fit, stage.training)


def evaluate_all(
    job: Job, X: Data, y: Data, rows: FoldRows, families: Sequence[Family]
) -> list[FitResult]:
    """One task for a worker. The data comes apart from `job`, so that dask sends it only once."""
    fold = FoldEvaluator(replace(job, X=X, y=y), rows)
    return [result for family in families for result in fold.evaluate(family)]
