"""What a search is set up to do: its axes, its size and its seed."""

from collections import Counter
from collections.abc import Hashable

from tuneaudit.libraries.table import Does
from tuneaudit.static.constants import absent, given, length, literal, number, string
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import (
    Const,
    Dict,
    Distribution,
    Estimator,
    Numbers,
    Scalar,
    Seq,
    Value,
    leaves,
)
from tuneaudit.stats import budget
from tuneaudit.workflow.events import Select, Split
from tuneaudit.workflow.searches import Axis, Search, Setting

_DEFAULT_FOLDS = 5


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
    if cv.entry.does is not Does.SPLITTER or cv.made.open:
        return None
    arguments = cv.made.bound(cv.entry.signature)
    splits, repeats = arguments.constant("folds"), arguments.constant("repeats") or 1
    if isinstance(splits, int) and isinstance(repeats, int):
        return splits * repeats or None
    return None


def scheme(cv: Value | None) -> Hashable:
    """Equal for two splitters that make the same folds. None if we cannot tell."""
    count = fold_count(cv)
    if count is None or not isinstance(cv, Estimator):
        return count and (count, None)
    seed = cv.settings.get("random_state")
    return (count, literal(seed)) if seed is None or isinstance(seed, Const) else None


def axis(name: str, value: Value, ranges: bool = False) -> Axis:
    """With `ranges`, a tuple that starts with two numbers is a range, and perhaps its prior."""
    if ranges and isinstance(value, Seq) and len(value.items) in (2, 3) and value.is_tuple:
        if None not in map(number, value.items[:2]):
            return Axis(name)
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


def grids(space: Value | None, ranges: bool) -> tuple[tuple[Axis, ...], ...]:
    tables = space.items if isinstance(space, Seq) and space.exact else [space]
    if not all(isinstance(table, Dict) and not table.others for table in tables):
        return ()
    return tuple(
        tuple(axis(str(name), value, ranges) for name, value in table.entries.items())
        for table in tables
        if isinstance(table, Dict)
    )


def step_names(pipeline: Estimator) -> list[str | None]:
    """The name of each step, as the pipeline's parameters spell it."""
    listed = pipeline.made.bound(pipeline.entry.signature).get("steps")
    if "unnamed" not in pipeline.entry.flags:
        pairs = listed.items if isinstance(listed, Seq) and listed.exact else [Scalar()]
        return [string(p.items[0]) if isinstance(p, Seq) and p.items else None for p in pairs]
    steps = pipeline.made.args if pipeline.entry.does is Does.PIPELINE else pipeline.steps
    kinds = [
        step.kind.lower()
        if isinstance(step, Estimator) and "unnamed" not in step.entry.flags
        else None
        for step in steps
    ]
    counts = Counter(kinds)
    return [kind if counts[kind] == 1 and not pipeline.made.open else None for kind in kinds]


def _fixed(estimator: Value) -> tuple[tuple[str, Setting], ...]:
    settings = estimator.settings if isinstance(estimator, Estimator) else {}
    return tuple(
        (name, value.value) for name, value in settings.items() if isinstance(value, Const)
    )


def describe(state: State, search: Estimator, selection: Select) -> Search:
    made, estimator, flags = search.made, search.steps[0], search.entry.flags
    arguments = made.bound(search.entry.signature)
    space = grids(arguments.get("space"), "ranges" in flags)
    sizes = [[axis.size for axis in grid] for grid in space]
    known = [[size for size in grid if size is not None] for grid in sizes]
    candidates = budget.grid_candidates(known) if space and known == sizes else None
    draws = None
    if "random" in flags:
        draws = count if isinstance(count := arguments.constant("draws"), int) else 0
        candidates = budget.random_candidates(draws, candidates) if draws else None
    folds = fold_count(arguments.get("folds"))
    refit = bool(arguments.constant("refit"))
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
