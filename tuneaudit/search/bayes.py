"""Bayesian optimisation, with optuna proposing the candidates."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from tuneaudit.search.adaptive import AdaptiveSearch
from tuneaudit.search.aliases import Data, Params, Results
from tuneaudit.search.planning import grids_of, space_size
from tuneaudit.search.steps import identity
from tuneaudit.search.studies import is_steered
from tuneaudit.stats.budget import random_candidates

_PATIENCE = 2000
"""After this many repeated proposals in a row, the space is taken to be used up."""


@dataclass(eq=False, repr=False, kw_only=True)
class BayesSearchCV(AdaptiveSearch):
    """A search that chooses each candidate in the light of the scores so far.

    Parameters
    ----------
    estimator, scoring, n_jobs, refit, cv, verbose, pre_dispatch, random_state, error_score, \
return_train_score, early_stopping
        As for `RandomizedSearchCV`. `n_jobs` spreads the folds, and does not change the result.
    param_distributions : dict or list of dicts
        Each value is a list, a scipy distribution or an optuna distribution.
    n_iter : int, default=50
        How many different candidates to try. A repeated proposal is not fitted again.
    sampler : optuna sampler, default=None
        None is TPE, seeded by `random_state`.

    Attributes
    ----------
    study_ : optuna.Study
        A list of numbers appears in it as a rank, and a scipy distribution as a quantile.
    """

    n_iter: int = 50
    sampler: Any = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AdaptiveSearch._parameter_constraints,
        "n_iter": [Interval(Integral, 1, None, closed="left")],
        "sampler": "no_validation",
    }

    def _is_steered(self) -> bool:
        return is_steered(self.study_)

    def _check_input_parameters(self, X: Data, y: Data, split_params: Params) -> None:
        if find_spec("optuna") is None:
            raise ModuleNotFoundError(
                "BayesSearchCV needs optuna: pip install optuna", name="optuna"
            )
        super()._check_input_parameters(X, y, split_params)

    def _run_search(self, evaluate_candidates: Callable[..., Results]) -> None:
        with warnings.catch_warnings():
            # In a notebook without widgets, about a progress bar that this search never shows.
            warnings.filterwarnings("ignore", "IProgress not found")
            import optuna

        seed = check_random_state(self.random_state).randint(2**31 - 1)
        guided = deepcopy(self.sampler) or optuna.samplers.TPESampler(seed=seed)
        blind = optuna.samplers.RandomSampler(seed=seed + 1)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.study_ = study = optuna.create_study(direction="maximize", sampler=guided)
        optuna.logging.set_verbosity(verbosity)
        grids = [{name: _axis(values) for name, values in grid.items()} for grid in grids_of(self)]
        wanted = random_candidates(self.n_iter, space_size(self))
        scores: dict[Hashable, float] = {}
        repeats = 0
        while len(scores) < wanted and repeats < _PATIENCE:
            # A sampler that has settled on a point would propose it for ever.
            study.sampler = blind if repeats else guided
            trial = study.ask()
            params = _propose(trial, grids)
            if (key := identity(params)) not in scores:
                scores[key], repeats = float(self._means(evaluate_candidates([params]))[-1]), 0
            else:
                repeats += 1
            if repeats > 1:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
            else:
                study.tell(trial, scores[key])
        study.sampler = guided


Suggester = Callable[[Any, str], object]
"""Draws one parameter's value for a trial, under the given name."""


def _propose(trial: Any, grids: Sequence[dict[str, Suggester]]) -> Params:
    at = trial.suggest_categorical("grid", range(len(grids))) if len(grids) > 1 else 0
    label = f"{at}:" if len(grids) > 1 else ""
    return {name: draw(trial, label + name) for name, draw in sorted(grids[at].items())}


def _axis(values: Any) -> Suggester:
    from optuna.distributions import BaseDistribution

    if isinstance(values, BaseDistribution):
        return lambda trial, name: trial._suggest(name, values)
    if hasattr(values, "ppf"):
        # Searching over quantiles keeps the distribution as the prior, whatever its shape.
        kind = int if hasattr(values, "pmf") else float
        return lambda trial, name: kind(values.ppf(trial.suggest_float(name, 1e-9, 1 - 1e-9)))
    if hasattr(values, "rvs"):
        raise TypeError(f"BayesSearchCV needs a distribution with a `ppf` method, not {values!r}.")
    match values:
        case tuple([Real(), Real()] | [Real(), Real(), str()]):
            raise TypeError(
                f"{values!r} could be a range or a choice of values. Give a list for a choice, "
                "or a distribution such as scipy.stats.loguniform(low, high) for a range."
            )
    listed = list(values)
    if all(isinstance(value, Real) for value in listed):
        listed.sort()
        return lambda trial, name: listed[trial.suggest_int(name, 0, len(listed) - 1)]
    return lambda trial, name: listed[trial.suggest_categorical(name, range(len(listed)))]
