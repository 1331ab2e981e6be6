"""What the searches that are steered by their own scores have in common."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import check_cv

from tuneaudit.search.aliases import Array, Data, Model, Params, Results
from tuneaudit.search.base import SharedSearch
from tuneaudit.search.results import metrics_in


# scikit-learn reads parameters off the constructor's signature, which a dataclass can inherit.
@dataclass(eq=False, repr=False)
class AdaptiveSearch(SharedSearch):
    estimator: Model
    param_distributions: Params | Sequence[Params]
    _: KW_ONLY
    scoring: Any = None
    n_jobs: int | None = None
    refit: Any = True
    cv: Any = None
    verbose: int = 0
    pre_dispatch: int | str = "2*n_jobs"
    random_state: Any = None
    error_score: float | str = np.nan
    return_train_score: bool = False
    early_stopping: Any = False

    _tolerates_failed_rounds = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SharedSearch._parameter_constraints,
        "param_distributions": [dict, list],
        "random_state": ["random_state"],
    }

    def _check_input_parameters(self, X: Data, y: Data, split_params: Params) -> None:
        """Makes every round meet the same folds, even if the splitter shuffles without a seed."""
        self._checked_cv_orig = check_cv(list(self._checked_cv_orig.split(X, y, **split_params)))

    def _means(self, results: Results) -> Array:
        """The mean scores that steer the search, with failures last."""
        means: Array = results[f"mean_test_{self._target(metrics_in(results))}"]
        return np.where(np.isnan(means), -np.inf, means)
