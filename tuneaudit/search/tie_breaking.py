"""Values for `refit=` that choose among the candidates tied with the best."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from tuneaudit.search.aliases import Array, Params, Results
from tuneaudit.search.results import finalists, fold_scores, metrics_in
from tuneaudit.stats.winners import tied_with

# Which way a model gets simpler: 1 if by lowering the parameter, -1 if by raising it.
_SIMPLER = {
    **dict.fromkeys(["C", "degree", "k", "max_depth", "max_leaf_nodes", "num_leaves"], 1),
    **dict.fromkeys(["n_components", "n_estimators", "n_features_to_select", "percentile"], 1),
    **dict.fromkeys(["alpha", "ccp_alpha", "l2_regularization", "reg_alpha", "reg_lambda"], -1),
    **dict.fromkeys(["min_child_weight", "min_samples_leaf", "min_samples_split"], -1),
    **dict.fromkeys(["min_impurity_decrease", "n_neighbors"], -1),
}


@dataclass(frozen=True, kw_only=True)
class TieBreaker(ABC):
    metric: str | None = None

    @abstractmethod
    def costs(self, results: Results, tied: list[int]) -> list[Any]: ...

    def check(self, searched: list[str]) -> None:  # noqa: B027
        """Raises if the rule cannot choose among candidates with these parameters."""

    def metric_among(self, names: list[str]) -> str:
        metric = self.metric or names[0]
        if metric not in names or (self.metric is None and len(names) > 1):
            raise ValueError(f"Give refit= a metric to judge ties by: metric= one of {names}.")
        return metric

    def __call__(self, results: Results, *, repeats: int = 1) -> int:
        names = metrics_in(results)
        metric = names[0] if len(names) == 1 else self.metric_among(names)
        last = finalists(results)
        table = fold_scores(results, metric)[last]
        best = int(np.nan_to_num(table.mean(axis=1), nan=-inf).argmax())
        tied = [int(last[at]) for at in (best, *tied_with(table.tolist(), best, repeats=repeats))]
        costs = self.costs(results, tied)
        # `tied` runs from the best score down, so equal costs go to the better score.
        return tied[costs.index(min(costs))]


@dataclass(frozen=True, kw_only=True)
class _Fastest(TieBreaker):
    def costs(self, results: Results, tied: list[int]) -> list[Any]:
        seconds: Array = results["mean_fit_time"] + results["mean_score_time"]
        return list(seconds[tied])


@dataclass(frozen=True, kw_only=True)
class _Simplest(TieBreaker):
    names: tuple[str, ...]
    key: Callable[[Params], Any] | None

    def costs(self, results: Results, tied: list[int]) -> list[Any]:
        chosen = [results["params"][at] for at in tied]
        if self.key:
            return list(map(self.key, chosen))
        searched = sorted({name for params in results["params"] for name in params})
        ranks = [
            _ranks([sign * _size(params, name) for params in chosen])
            for name, sign in self._directions(searched)
        ]
        # Named parameters count in their order. Otherwise none is known to matter most.
        return list(zip(*ranks, strict=True)) if self.names else list(np.sum(ranks, axis=0))

    def check(self, searched: list[str]) -> None:
        if not self.key:
            self._directions(searched)

    def _directions(self, searched: list[str]) -> list[tuple[str, int]]:
        if not self.names:
            known = [(n, sign) for n in searched if (sign := _SIMPLER.get(n.rpartition("__")[2]))]
            if not known:
                raise ValueError(f"Tell simplest() which of {searched} make a model complex.")
            return known
        directions = [(name.lstrip("-"), -1 if name[:1] == "-" else 1) for name in self.names]
        if unknown := [name for name, _ in directions if name not in searched]:
            raise ValueError(f"simplest() names {unknown}, but the search varies {searched}.")
        return directions


def _size(params: Params, name: str) -> float:
    """None and "all" set no limit, so they are larger than any number."""
    value = params.get(name)
    return float(value) if isinstance(value, Real) else inf


def _ranks(values: list[float]) -> list[int]:
    return [int(rank) for rank in np.unique(values, return_inverse=True)[1]]


def simplest(
    *names: str, key: Callable[[Params], Any] | None = None, metric: str | None = None
) -> TieBreaker:
    """For `refit=`: the simplest of the candidates that the folds cannot tell from the best.

    `names` are parameters for which less is simpler, most important first; write `"-alpha"`
    where more is simpler. Or `key` maps a candidate's parameters to its complexity. With
    neither, well-known parameters such as `C`, `alpha` and `max_depth` decide. `metric` is
    needed when the search has several.
    """
    return _Simplest(names=names, key=key, metric=metric)


def fastest(*, metric: str | None = None) -> TieBreaker:
    """For `refit=`: the quickest to fit and score of the candidates tied with the best."""
    return _Fastest(metric=metric)
