"""What a search is set up to do: its axes, its size and its seed."""

from collections import Counter
from collections.abc import Hashable

from tuneaudit.libraries.table import Does
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import NO_TAINTS, Taints, Tuned
from tuneaudit.static.values import (
    Const,
    Dict,
    Distribution,
    Estimator,
    Numbers,
    Scalar,
    Seq,
    Value,
    absent,
    given,
    leaves,
    length,
    literal,
    number,
    string,
)
from tuneaudit.stats import budget
from tuneaudit.workflow.events import Select, Split
from tuneaudit.workflow.searches import Axis, Search, Setting

MAX_RECALLED = 20
_DEFAULT_FOLDS = 5
_SPACES = ("param_grid", "param_distributions", "search_spaces")


def seeded(state: State, call: Call) -> bool | None:
    seed = call.get(None, "random_state", "seed", "generator")
    if state.seeded or not absent(seed):
        return True
    return None if call.open else False


def fold_count(cv: Value | None) -> int | None:
    if absent(cv):
        return _DEFAULT_FOLDS
    if not isinstance(cv, Estimator):
        return int(number(cv) or 0) or None
    if not cv.kind.endswith(("Fold", "SeriesSplit", "ShuffleSplit")) or cv.made.open:
        return None
    default = 10 if cv.kind in ("ShuffleSplit", "StratifiedShuffleSplit") else _DEFAULT_FOLDS
    splits = number(
        cv.made.get(None, "n_splits", "n_folds", "n_iter") or cv.made.get(0) or Const(default)
    )
    repeats = number(cv.made.get(None, "n_repeats") or Const(10 if "Repeated" in cv.kind else 1))
    return int(splits * repeats) if splits and repeats else None


def scheme(cv: Value | None) -> Hashable:
    """Equal for two splitters that make the same folds. None if we cannot tell."""
    count = fold_count(cv)
    if count is None or not isinstance(cv, Estimator):
        return count and (count, None)
    seed = cv.settings.get("random_state")
    return (count, literal(seed)) if seed is None or isinstance(seed, Const) else None


def axis(name: str, value: Value) -> Axis:
    if isinstance(value, Distribution):
        return Axis(name, uniform=value.uniform, site=value.site)
    if isinstance(value, Numbers):
        listed = None if value.values is None else tuple(value.values)
        spread = (listed[0], listed[-1]) if listed and value.evenly else None
        return Axis(name, listed, length(value), spread, value.evenly)
    known = isinstance(value, Seq) and value.exact and all(type(v) is Const for v in value.items)
    return Axis(name, tuple(map(literal, value.members())) if known else None, length(value))


def folds_of(split: Split) -> int | None:
    return split.scheme[0] if isinstance(split.scheme, tuple) else None


def labelled_axes(space: Value | None) -> list[Axis]:
    """The axes of a space whose distributions carry their own names."""
    found = (leaf for leaf in leaves(space) if isinstance(leaf, Distribution)) if space else ()
    return [axis(leaf.label, leaf) for leaf in found if leaf.label]


def suggestion(state: State, name: str, call: Call) -> Scalar:
    """`trial.suggest_float("C", low, high)`."""
    label, low, high = (
        string(call.get(0, "name")),
        number(call.get(1, "low")),
        number(call.get(2, "high")),
    )
    linear = name in ("suggest_float", "suggest_uniform") and not given(call.get(None, "log"))
    if label and linear and low is not None and high is not None and not call.open:
        state.suggested.append(Axis(label, uniform=(low, high), site=call.site))
    return Scalar()


def grids(space: Value | None) -> tuple[tuple[Axis, ...], ...]:
    tables = space.items if isinstance(space, Seq) and space.exact else [space]
    if not all(isinstance(table, Dict) and not table.others for table in tables):
        return ()
    return tuple(
        tuple(axis(str(name), value) for name, value in table.entries.items())
        for table in tables
        if isinstance(table, Dict)
    )


def step_names(pipeline: Estimator) -> list[str | None]:
    """The name of each step, as the pipeline's parameters spell it."""
    listed = pipeline.made.get(0, "steps", "transformers")
    if not pipeline.kind.startswith("make_"):
        pairs = listed.items if isinstance(listed, Seq) and listed.exact else [Scalar()]
        return [string(p.items[0]) if isinstance(p, Seq) and p.items else None for p in pairs]
    steps = pipeline.made.args if pipeline.entry.does is Does.PIPELINE else pipeline.steps
    kinds = [step.kind.lower() if isinstance(step, Estimator) else None for step in steps]
    kinds = [None if kind is None or kind.startswith("make_") else kind for kind in kinds]
    counts = Counter(kinds)
    return [kind if counts[kind] == 1 and not pipeline.made.open else None for kind in kinds]


def _fixed(estimator: Value) -> tuple[tuple[str, Setting], ...]:
    settings = estimator.settings if isinstance(estimator, Estimator) else {}
    return tuple(
        (name, value.value) for name, value in settings.items() if isinstance(value, Const)
    )


def describe(state: State, search: Estimator, selection: Select) -> Search:
    made, estimator, flags = search.made, search.steps[0], search.entry.flags
    space = grids(made.get(1, *_SPACES))
    sizes = [[axis.size for axis in grid] for grid in space]
    known = [[size for size in grid if size is not None] for grid in sizes]
    candidates = budget.grid_candidates(known) if space and known == sizes else None
    draws = None
    if "random" in flags:
        default = Const(10) if search.kind == "RandomizedSearchCV" else None
        draws = int(number(made.get(None, "n_iter", "n_candidates") or default) or 0)
        candidates = budget.random_candidates(draws, candidates) if draws else None
    folds = fold_count(made.get(None, "cv"))
    refit = literal(made.get(None, "refit")) is not False
    fits = None
    if candidates and folds and not made.open and "halving" not in flags:
        fits = budget.fit_count(candidates, folds, refit=refit)
    names: list[str | None] = [None]
    if isinstance(estimator, Estimator) and estimator.entry.does is Does.PIPELINE:
        names = step_names(estimator)
    return Search(
        site=selection.site,
        rows=selection.rows,
        name=search.name,
        context=state.context,
        kind=search.kind,
        made=made.site,
        selection=selection,
        grids=space,
        fixed=_fixed(estimator),
        steps=None if None in names else tuple(filter(None, names)),
        draws=draws,
        seeded=seeded(state, made),
        candidates=candidates,
        folds=folds,
        fits=fits,
        refits=int(refit),
    )


def copied_winner(state: State, model: Estimator) -> Taints:
    """After a grid search, a model of its class with a value from every axis is its winner."""
    for search in reversed(state.workflow.of(Search)[-MAX_RECALLED:]):
        choice = search.selection
        if choice and choice.scores and choice.scores[0].model.kind == model.kind:
            for grid in search.grids:
                axes = [axis for axis in grid if axis.size != 1]
                if axes and all(_typed_in(model, axis) for axis in axes):
                    return frozenset({Tuned(choice)})
    return NO_TAINTS


def _typed_in(model: Estimator, axis: Axis) -> bool:
    value = model.settings.get(axis.name.rpartition("__")[2])
    return isinstance(value, Const) and not value.taints and value.value in (axis.values or ())
