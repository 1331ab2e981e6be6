"""TUN301 to TUN305: a search is set up to waste its budget, or cannot be repeated."""

import math
from collections.abc import Iterator, Sequence

from tuneaudit.checks import phrases
from tuneaudit.workflow.events import Score
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role
from tuneaudit.workflow.searches import Axis, Search, Setting

_LOGARITHMIC = frozenset(
    {"C", "alpha", "gamma", "learning_rate", "learning_rate_init", "lr", "eta", "eta0"}
)
_DECADES = 3
_ONLY_WITH: dict[str, tuple[str, frozenset[Setting]]] = {
    "gamma": ("kernel", frozenset({"linear", "precomputed"})),
    "degree": ("kernel", frozenset({"linear", "rbf", "sigmoid", "precomputed"})),
    "coef0": ("kernel", frozenset({"linear", "rbf", "precomputed"})),
    "l1_ratio": ("penalty", frozenset({"l1", "l2"})),
    "momentum": ("solver", frozenset({"adam", "lbfgs"})),
}
"""A parameter, the one that it depends on, and that one's values under which it does nothing."""


def _axes(workflow: Workflow) -> Iterator[tuple[Search, Axis]]:
    for search in workflow.of(Search):
        for grid in search.grids:
            yield from ((search, axis) for axis in grid)


def _subject(search: Search) -> str:
    return phrases.name_of(search, "the search")


def linear_scale_range(workflow: Workflow) -> Iterator[Fault]:
    for search, axis in _axes(workflow):
        low, high = axis.uniform or (0, 0)
        if axis.name.rpartition("__")[2] in _LOGARITHMIC and low > 0:
            decades = math.log10(max(high / low, 1))
            if round(decades, 9) >= _DECADES:
                yield Fault(
                    "TUN301",
                    f"`{axis.name}` is spread evenly from {low:g} to {high:g}, so nine in ten "
                    f"of its values lie in the last of its {decades:.0f} decades",
                    Label(axis.site or search.site, "a linear scale"),
                    (),
                    "Use a log scale: `loguniform`, `np.logspace` or `log=True`.",
                    (search,),
                )


def over_budget(workflow: Workflow, max_fits: int) -> Iterator[Fault]:
    for search in workflow.of(Search):
        if search.fits is not None and search.fits > max_fits:
            parts = ""
            if (
                search.candidates
                and search.folds
                and search.candidates * search.folds + search.refits == search.fits
            ):
                refit = ", and the refit" if search.refits else ""
                parts = f" ({search.candidates:,} candidates on {search.folds} folds{refit})"
            yield Fault(
                "TUN302",
                f"{_subject(search)} needs {search.fits:,} fits{parts}; `max-fits` is {max_fits:,}",
                Label(search.site, f"{search.fits:,} fits"),
                (),
                "Draw about 60 candidates at random, or use successive halving.",
                (search,),
            )


def unseeded(workflow: Workflow) -> Iterator[Fault]:
    remedy = "Pass `random_state`, so that the result can be repeated."
    for search in workflow.of(Search):
        if search.draws is not None and search.seeded is False:
            yield Fault(
                "TUN303",
                f"{_subject(search)} has no seed, so each run tries other candidates",
                Label(search.made or search.site, "no `random_state`"),
                (Label(search.site, "it runs here"),) if search.made else (),
                remedy,
                (search,),
            )
    for score in workflow.of(Score):
        split = score.rows.split
        if score.rows.role is Role.TEST and split and split.shuffled and split.seeded is False:
            if not split.context.loops:  # a loop over fresh splits wants them to differ
                yield Fault(
                    "TUN303",
                    "the split has no seed, so each run has other test rows, "
                    "which earlier runs have trained on",
                    Label(split.site, "no `random_state`"),
                    (),
                    remedy,
                    (split,),
                )


def wasted_candidates(workflow: Workflow) -> Iterator[Fault]:
    for search in workflow.of(Search):
        sizes = [math.prod(axis.size or math.inf for axis in grid) for grid in search.grids]
        if search.draws and sizes and search.draws > sum(sizes):
            problem = f"is asked for {search.draws:,} candidates, but its space has {sum(sizes):,}"
            remedy = "Use a grid search, or widen the space."
        elif idle := next((i for grid in search.grids for i in _idle(search, grid)), None):
            problem = f"fits equivalent candidates: {idle}"
            remedy = "Pass a list of grids, each with only the parameters that apply."
        else:
            continue
        label = Label(search.site, "repeats candidates")
        yield Fault("TUN304", f"{_subject(search)} {problem}", label, (), remedy, (search,))


def _idle(search: Search, grid: Sequence[Axis]) -> Iterator[str]:
    values: dict[str, tuple[Setting, ...] | None] = {name: (v,) for name, v in search.fixed}
    values |= {axis.name: axis.values for axis in grid}
    for axis in grid:
        step, separator, parameter = axis.name.rpartition("__")
        if parameter in _ONLY_WITH and axis.size != 1:
            switch, off = _ONLY_WITH[parameter]
            for value in values.get(step + separator + switch) or ():
                if value in off:
                    yield f"`{parameter}` has no effect with `{switch}={value!r}`"


def unknown_parameter(workflow: Workflow) -> Iterator[Fault]:
    for search, axis in _axes(workflow):
        step, separator, _ = axis.name.partition("__")
        if search.steps is not None and separator and step not in search.steps:
            from difflib import get_close_matches

            names = ", ".join(f"`{name}`" for name in search.steps)
            close = get_close_matches(step, search.steps, n=1, cutoff=0.5)
            yield Fault(
                "TUN305",
                f"`{axis.name}` names no step of the pipeline, whose steps are {names}",
                Label(axis.site or search.made or search.site, f"there is no step `{step}`"),
                (Label(search.site, "the search fails here"),),
                f"Write `{close[0]}{axis.name[len(step) :]}`."
                if close
                else "Start the key with a step's name.",
                (search,),
            )
