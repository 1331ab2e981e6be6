"""What is watched in any library: estimators by convention, and the library model's functions."""

from collections.abc import Iterable, Mapping
from functools import partial

from tuneaudit.libraries.table import Does, Entry, look_up, names_of, parse_entry
from tuneaudit.runtime.adapters import search_api
from tuneaudit.runtime.observe import functions, models, splits, workers
from tuneaudit.runtime.observe.targets import Nested, Target, Targets

_USES = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score_samples")
_ESTIMATOR: Targets = {
    **dict.fromkeys(
        ("fit", "partial_fit", "fit_transform", "fit_predict"), Target(models.fit, Nested.FIT)
    ),
    **dict.fromkeys(_USES, Target(models.predict)),
    **dict.fromkeys(("feature_importances_", "get_support"), Target(models.rank)),
    "transform": Target(models.transform),
    "score": Target(models.score),
    "fit_resample": Target(splits.sampler),
}
_SEARCH = {**_ESTIMATOR, "fit": Target(models.fit, Nested.SEARCH)}
_SPLITTER = {"split": Target(splits.splitter, Nested.SPLITTER, accepts=splits.is_generator)}
_FUNCTIONS = {
    Does.LEARN: functions.learn,
    Does.RESAMPLE: functions.resample,
    Does.SPLIT: functions.split,
    Does.METRIC: functions.metric,
}


def methods_of(kind: type) -> Targets:
    fitters = [base.__name__ for base in kind.__mro__ if "fit" in vars(base)]
    if fitters:
        return _SEARCH if "Search" in fitters[0] or "Halving" in fitters[0] else _ESTIMATOR
    return _SPLITTER if any("get_n_splits" in vars(base) for base in kind.__mro__) else {}


def _targets(entries: Iterable[tuple[str, Entry | None]]) -> Targets:
    return {
        ":".join(dotted.rsplit(".", 1)): Target(
            partial(_FUNCTIONS[entry.does], entry), direct=True, outermost=True
        )
        for dotted, entry in entries
        if entry and entry.does in _FUNCTIONS
    }


def taught(lines: Mapping[str, str]) -> Targets:
    """From the `functions` setting. Classes are known by their methods, and need no line."""
    return _targets((dotted, parse_entry(line)) for dotted, line in lines.items())


TARGETS: Targets = {
    **_targets((dotted, look_up(dotted)) for dotted in names_of(Does.LEARN)),
    **search_api.TARGETS,
    "multiprocessing.process:BaseProcess.start": Target(workers.process_started),
}
