"""Hyperband (Li et al. 2018): successive halving, run at several levels of boldness."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import ParameterSampler
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _num_samples

from tuneaudit.search.adaptive import AdaptiveSearch
from tuneaudit.search.aliases import Array, Data, Params, Results, Split
from tuneaudit.search.planning import brackets_of, resource_range
from tuneaudit.search.results import finalists


@dataclass(eq=False, repr=False, kw_only=True)
class HyperbandSearchCV(AdaptiveSearch):
    """Random search that gives most candidates few resources, and the promising ones more.

    Each bracket draws its own candidates, and keeps the best `1 / factor` of them each round.
    The winner is the best of those that reached `max_resources`.

    Parameters
    ----------
    estimator, param_distributions, cv, scoring, refit, error_score, return_train_score, \
random_state, n_jobs, pre_dispatch, verbose, early_stopping
        As for `RandomizedSearchCV`.
    factor : float, default=3
        By how much each round cuts the candidates and multiplies the resources.
    resource : str, default="n_samples"
        Training rows, or a whole-number parameter such as `n_estimators`.
    max_resources : int or "auto", default="auto"
        "auto" is all the rows.
    min_resources : int or "smallest", default="smallest"
        "smallest" is two rows for each fold and class, or 1 for a parameter.

    Attributes
    ----------
    brackets_ : tuple
        The candidates and resources of each round of each bracket.
    cv_results_ : dict
        Has the further columns `bracket`, `iter` and `n_resources`.
    """

    factor: float = 3
    resource: str = "n_samples"
    max_resources: int | str = "auto"
    min_resources: int | str = "smallest"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AdaptiveSearch._parameter_constraints,
        "factor": [Interval(Real, 1, None, closed="neither")],
        "resource": [str],
        "max_resources": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
        "min_resources": [Interval(Integral, 1, None, closed="left"), StrOptions({"smallest"})],
    }

    def _check_input_parameters(self, X: Data, y: Data, split_params: Params) -> None:
        if is_classifier(self.estimator) and y is not None:
            check_classification_targets(y)
        super()._check_input_parameters(X, y, split_params)
        folds = self._checked_cv_orig.get_n_splits()
        self.min_resources_, self.max_resources_ = resource_range(self, folds, X, y)
        self.brackets_ = brackets_of(self, self.min_resources_, self.max_resources_)

    def _run_search(self, evaluate_candidates: Callable[..., Results]) -> None:
        random = check_random_state(self.random_state)
        seed = random.randint(2**31 - 1)
        for bracket, rungs in enumerate(self.brackets_):
            drawn = ParameterSampler(
                self.param_distributions, rungs[0].candidates, random_state=random
            )
            alive = list(drawn)
            for turn, (count, resources) in enumerate(rungs):
                alive, cv = alive[:count], None
                if self.resource == "n_samples":
                    classifier = is_classifier(self.estimator)
                    cv = _Subsample(self._checked_cv_orig, resources, seed, stratify=classifier)
                else:
                    alive = [{**params, self.resource: resources} for params in alive]
                columns = {"bracket": bracket, "iter": turn, "n_resources": resources}
                more = {name: [value] * count for name, value in columns.items()}
                means = self._means(evaluate_candidates(alive, cv, more))[-count:]
                alive = [alive[at] for at in np.argsort(-means, kind="stable")]

    def _select_best_index(self, refit: Any, refit_metric: str, results: Results) -> int:
        if callable(refit):
            return int(super()._select_best_index(refit, refit_metric, results))
        last = finalists(results)
        return int(last[results[f"rank_test_{refit_metric}"][last].argmin()])


class _Subsample:
    """The folds with fewer training rows. All test rows stay, since they cost little to score."""

    def __init__(self, cv: Any, rows: int, seed: int, *, stratify: bool) -> None:
        self.cv, self.rows, self.seed, self.stratify = cv, rows, seed, stratify

    def split(self, X: Data, y: Data, **_: object) -> Iterator[Split]:
        count = _num_samples(X)
        by_class = self.stratify and np.ndim(y) == 1
        classes = np.unique(y, return_inverse=True)[1] if by_class else np.zeros(count, dtype=int)
        random = np.random.default_rng(self.seed)
        for train, test in self.cv.split():
            rows = random.permutation(np.arange(count)[train])
            size = max(1, round(len(rows) * self.rows / count))
            yield np.sort(rows[_interleaved(classes[rows])[:size]]), test


def _interleaved(classes: Array) -> Array:
    """An order in which every start holds each class in proportion, and at least once."""
    progress = np.empty(len(classes))
    for label in np.unique(classes):
        members = classes == label
        progress[members] = np.linspace(0, 1, np.count_nonzero(members), endpoint=False)
    return np.argsort(progress, kind="stable")
