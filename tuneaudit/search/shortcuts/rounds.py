"""Trains a LightGBM or XGBoost model once. Its first n rounds are the model of n rounds."""

from collections.abc import Callable, Collection, Iterator, Sequence
from numbers import Integral
from time import perf_counter

from tuneaudit.search.aliases import Data, Model
from tuneaudit.search.boosters import LIGHTGBM_PATIENCE, LIGHTGBM_ROUNDS, library_of
from tuneaudit.search.steps import CandidateStep

VARIED = "n_estimators"
# Any other fit parameter may stop the training early, or carry on from an earlier model.
_PLAIN_FIT = {"sample_weight", "categorical_feature", "feature_name", "verbose"}
_UNSET = (
    *(set(LIGHTGBM_ROUNDS) - {VARIED}),
    *LIGHTGBM_PATIENCE,
    *("callbacks", "rate_drop", "one_drop", "process_type"),
)
_KIND = ("boosting_type", "boosting", "boost", "booster")


def applies(step: CandidateStep, fit_params: Collection[str]) -> bool:
    if library_of(type(step.source)) not in ("lightgbm", "xgboost"):
        return False
    settings = {**step.source.get_params(), **step.settings}
    rounds = settings.get(VARIED)
    return (
        isinstance(rounds, Integral)
        and int(rounds) > 0
        # DART reweights earlier trees, and a linear booster has no rounds to leave out.
        and all(settings.get(name) in (None, "gbdt", "goss", "gbtree") for name in _KIND)
        and all(settings.get(name) is None for name in _UNSET)
        and not callable(settings.get("objective"))
        and all(name.rpartition("__")[2] in _PLAIN_FIT for name in fit_params)
    )


def fit_all(
    steps: Sequence[CandidateStep],
    fit: Callable[[Model], Model],
    training: Callable[[], tuple[Data, Data]],
) -> Iterator[tuple[Model, float]]:
    """Each step fitted, with the seconds it would have taken alone. The largest comes first.

    They are one model, so each must be scored before the next is asked for.
    """
    sizes, started = [int(step.setting(VARIED)) for step in steps], perf_counter()
    model = fit(steps[0].build())
    seconds = perf_counter() - started
    yield model, seconds
    is_lightgbm = library_of(type(model)) == "lightgbm"
    # LightGBM drops a round that finds no split, and then its trees do not number its rounds.
    if is_lightgbm and model.booster_.current_iteration() < sizes[0]:
        return
    for size in sizes[1:]:
        if is_lightgbm:
            model.booster_.best_iteration = size
        else:
            model.get_booster().best_iteration = size - 1
        yield model, seconds * size / sizes[0]
