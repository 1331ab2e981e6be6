"""What an estimator is, read from its class and parameters."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from tuneaudit.libraries.objects import FROZEN, PARTS
from tuneaudit.libraries.table import Does, Entry, look_up
from tuneaudit.runtime.observe.frames import is_users
from tuneaudit.runtime.observe.trampoline import PREFIX
from tuneaudit.runtime.recent import Memo, Recent
from tuneaudit.runtime.records import EstimatorSpec
from tuneaudit.stats import metrics
from tuneaudit.workflow.events import Step
from tuneaudit.workflow.searches import Setting
from tuneaudit.workflow.secrets import mask_setting

_NO_EFFECT = frozenset({"n_jobs", "verbose", "verbosity", "memory", "pre_dispatch"})
_PLAIN = (str, int, float, bool, type(None))
_REQUIRED = inspect.Parameter.empty
_ARE_PLAIN = frozenset(_PLAIN).issuperset
_USUAL_GET_PARAMS = "BaseEstimator.get_params"
_by_values: Recent[tuple[object, ...], EstimatorSpec] = Recent(256)
_described: Recent[tuple[type, str | None], EstimatorSpec] = Recent(256)


@Memo
def ancestry(kind: type) -> frozenset[str]:
    return frozenset(base.__name__ for base in kind.__mro__)


def is_search(estimator: object) -> bool:
    return "BaseSearchCV" in ancestry(type(estimator))


@Memo
def entry_of(kind: type) -> Entry:
    """The table's line for the class or its nearest base. A user's class is judged by its acts."""
    for base in kind.__mro__:
        known = look_up(f"{base.__module__}.{base.__name__}")
        if known and known.does is not Does.OBJECT and not _written_by_user(base):
            return known
    return Entry(Does.OBJECT)


@Memo
def _written_by_user(kind: type) -> bool:
    methods = (m for m in vars(kind).values() if inspect.isfunction(m))
    files = (inspect.unwrap(m).__code__.co_filename for m in methods)
    return any(is_users[file.removeprefix(PREFIX)] for file in files)


@Memo
def _defaults(kind: Any) -> Mapping[str, object]:
    listed = inspect.signature(kind.__init__).parameters.values()
    named = (
        p for p in listed if p.name != "self" and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    )
    return {p.name: p.default for p in sorted(named, key=lambda p: p.name)}


def parameters(estimator: Any) -> Mapping[str, Any] | None:
    method = getattr(type(estimator), "get_params", None)
    if method is None:
        return None
    if method.__qualname__ == _USUAL_GET_PARAMS:  # It reads the signature at each call.
        return {name: getattr(estimator, name, None) for name in _defaults(type(estimator))}
    return dict(sorted(estimator.get_params(deep=False).items()))


def text_of(value: Any, name: str = "") -> str:
    """A description that is equal for equal settings in any process, and quotes no secret."""
    if type(value) is str:
        return repr(mask_setting(name, value))
    if type(value) in _PLAIN:
        return repr(value)
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, type) or inspect.isroutine(value):
        return str(getattr(value, "__name__", "function"))
    if (given := parameters(value)) is not None:
        defaults = _defaults(type(value))
        changed = (
            f"{name}={text_of(setting, name)}"
            for name, setting in given.items()
            if setting is not (default := defaults.get(name, _REQUIRED))
            and not (type(setting) in _PLAIN and type(default) in _PLAIN and setting == default)
            and name not in _NO_EFFECT
        )
        return f"{type(value).__name__}({', '.join(changed)})"
    match value:
        case np.ndarray():
            content = str(value.tolist()).encode() if value.dtype.hasobject else value.tobytes()
            return f"array {xxh3_64_hexdigest(content)[:8]}"
        case range():
            return repr(value)
        case list() | tuple():
            return _shortened([text_of(item, name) for item in value], "[]")
        case dict():
            return _shortened(
                sorted(f"{text_of(k)}: {text_of(v, str(k))}" for k, v in value.items()), "{}"
            )
        case _ if hasattr(value, "get_n_splits"):
            return f"{type(value).__name__}({getattr(value, 'n_splits', '')})"
    return type(value).__name__


def _shortened(items: list[str], brackets: str) -> str:
    text = ", ".join(items)
    if len(items) > 12:
        text = f"{len(items)} items {xxh3_64_hexdigest(text.encode(errors='replace'))[:8]}"
    return f"{brackets[0]}{text}{brackets[1]}"


def setting_of(value: Any, name: str) -> Setting:
    """The value of the parameter `name`, as it may be shown and stored."""
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) is str:
        return str(mask_setting(name, value))
    return value if type(value) in _PLAIN else text_of(value, name)


def parts(estimator: Any) -> list[Any]:
    """The steps of a pipeline, or the branches of a union."""
    for name in PARTS:
        if isinstance(listed := getattr(estimator, name, None), list | tuple):
            found = [entry[1] for entry in listed if isinstance(entry, list | tuple)]
            return [
                part
                for part in (*found, getattr(estimator, "remainder", None))
                if hasattr(part, "fit")
            ]
    return []


def final_step(estimator: Any) -> Any:
    while "Pipeline" in ancestry(type(estimator)) and (steps := parts(estimator)):
        estimator = steps[-1]
    return estimator


def _leaves(estimator: Any) -> Iterator[Any]:
    if entry_of(type(estimator)).does in (Does.PIPELINE, Does.UNION):
        for part in parts(estimator):
            yield from _leaves(part)
    else:
        yield estimator


def _learns(step: Any) -> Step | None:
    entry = entry_of(type(step))
    if entry.learns_nothing(entry.bind((), (parameters(step) or {}) if entry.unless else {})):
        return None
    if entry.does is Does.LOOKUP:
        return Step.HARMLESS
    if FROZEN in ancestry(type(step)):
        return None
    if _written_by_user(type(step)):
        # A transformer of the user's is stateless if it has stored no more than shapes and flags.
        given = {*_defaults(type(step)), "feature_names_in_", "columns_"}
        stored = (v for name, v in getattr(step, "__dict__", {}).items() if name not in given)
        if all(isinstance(value, int | str | None) for value in stored):
            return None
    return Step.TRANSFORMER


def _values(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Setting]]:
    for name, value in (parameters(estimator) or {}).items():
        listed = name in PARTS and isinstance(value, list | tuple)
        for label, part, *_ in value if listed else [(name, value)]:
            if type(part) not in _PLAIN and hasattr(type(part), "get_params"):
                yield prefix + label, type(part).__name__
                yield from _values(part, f"{prefix}{label}__")
            elif label not in _NO_EFFECT:
                yield prefix + label, setting_of(part, label)


def _picks_columns(estimator: Any) -> bool:
    """Whether it may leave out columns by name, as a column transformer or the user's code can."""
    if is_search(estimator):
        return _picks_columns(estimator.estimator)
    does = entry_of(type(estimator)).does
    if does is Does.PIPELINE:
        return any(map(_picks_columns, parts(estimator)))
    return does in (Does.UNION, Does.STATELESS) or _written_by_user(type(estimator))


def describe(estimator: Any) -> EstimatorSpec:
    kind: Any = type(estimator)
    if reader := _plain_reader[kind]:  # Loops of tiny fits come here most.
        values = reader(estimator)
        if _ARE_PLAIN(map(type, values)):
            key = (
                kind,
                values,
                tuple(map(type, values)),
            )  # 1 and 1.0 are equal, and mean other things.
            return _by_values.get(key) or _by_values.put(key, _describe(estimator))
    return _describe(estimator)


@Memo
def _plain_reader(kind: Any) -> Callable[[Any], tuple[Any, ...]] | None:
    """Reads a library estimator's parameters at one go, if they are its attributes."""
    usual = getattr(getattr(kind, "get_params", None), "__qualname__", "") == _USUAL_GET_PARAMS
    names = tuple(_defaults(kind)) if usual and not _written_by_user(kind) else ()
    return (lambda estimator: tuple(map(vars(estimator).get, names))) if names else None


def _describe(estimator: Any) -> EstimatorSpec:
    kind = type(estimator)
    settings = text_of(estimator) if hasattr(kind, "get_params") else None
    if known := _described.get((kind, settings)):
        return known
    final = type(final_step(estimator))
    spec = EstimatorSpec(
        kind=final.__name__,
        settings=settings,
        values={"estimator": kind.__name__, **dict(_values(estimator))},
        predicts=hasattr(final, "predict") and entry_of(final).does is not Does.TRANSFORMER,
        dummy="dummy" in entry_of(final).flags,
        picks_columns=_picks_columns(estimator),
    )
    return _described.put((kind, settings), spec)


def describe_settings(kind: str, settings: Mapping[str, Any]) -> EstimatorSpec:
    """For a model that is made by a function or a loop, and has no parameters to be asked for."""
    values = {
        str(name): setting_of(value, str(name))
        for name, value in sorted(settings.items(), key=lambda item: str(item[0]))
        if name not in _NO_EFFECT and value is not None
    }
    listed = ", ".join(f"{name}={value}" for name, value in values.items())
    return EstimatorSpec(kind, f"{kind}({listed})", {"estimator": kind, **values})


def as_step(spec: EstimatorSpec, fitted: Any, labelled: bool) -> EstimatorSpec:
    """Adds what a fitted estimator's `transform` has learned."""
    if not hasattr(type(fitted), "transform") and not hasattr(type(fitted), "fit_transform"):
        return spec
    leaves = list(_leaves(fitted))
    learned = {_learns(leaf) for leaf in leaves}
    step = next((s for s in (Step.TRANSFORMER, Step.HARMLESS) if s in learned), None)
    supervised = any(
        "target" in entry_of(type(leaf)).flags or "ClassifierMixin" in ancestry(type(leaf))
        for leaf in leaves
    )
    return spec._replace(
        step=step,
        sees_target=labelled and supervised,
        transforms_new_rows=hasattr(type(fitted), "transform"),
    )


def may_search(estimator: Any, settings: str | None) -> bool:
    """Whether a search could run inside this estimator's fit."""
    return settings is None or "Search" in settings or _written_by_user(type(estimator))


def default_metric(estimator: Any) -> str:
    """What `estimator.score` measures."""
    final = final_step(estimator)
    if is_search(final):
        return scoring_name(final.scoring, final.estimator, final.refit)
    owner = getattr(getattr(type(final), "score", None), "__qualname__", "")
    if "ClassifierMixin" in ancestry(type(final)) and "CV." not in owner:
        return "accuracy"
    return "r2" if owner.startswith(("RegressorMixin.", "DummyRegressor.")) else "score"


def scoring_name(scoring: Any, estimator: Any, refit: object = None) -> str:
    return metrics.metric_name(scoring, default_metric(estimator) if scoring is None else "", refit)


def adjusted_model(estimator: Any) -> Any:
    """The fitted model that this estimator only calibrates or sets a threshold for, if any."""
    inner = getattr(estimator, "__dict__", {}).get("estimator")
    if inner is None or hasattr(type(estimator), "transform"):
        return None
    if FROZEN in ancestry(type(inner)):
        return inner.estimator
    cv = getattr(estimator, "cv", None)
    return inner if isinstance(cv, str) and cv == "prefit" else None
