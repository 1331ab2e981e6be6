"""Sorts candidates into families that share their fitting, with related families side by side."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn import get_config
from sklearn.utils import get_tags

from tuneaudit.search.aliases import Model, Params
from tuneaudit.search.boosters import fitter_of
from tuneaudit.search.engine.job import FoldRows, Job
from tuneaudit.search.shortcuts import depths, ensembles, kernels, rounds
from tuneaudit.search.steps import (
    CandidateStep,
    can_be_unpacked,
    check_names,
    is_plain_pipeline,
    steps_of,
)

FitAll = Callable[..., Iterator[tuple[Model, float]]]
Path = tuple[Hashable, ...]


@dataclass
class Family:
    """Candidates with the same preprocessing, whose models one shortcut can fit together."""

    prefix: tuple[CandidateStep, ...]
    path: Path
    pairwise: Model | None
    """The first step, if it takes a square matrix, whose columns must be split too."""
    shortcut: FitAll | None
    depth_group: Hashable
    """Equal for families that differ only in a depth limit, and may turn out to be the same."""
    members: list[tuple[int, CandidateStep]] = field(default_factory=list)
    """Each candidate's number and last step, by falling value of the shortcut's parameter."""
    params: dict[int, Params] = field(default_factory=dict)
    """Each member's parameters, by its number."""
    branch_points: tuple[int, ...] = ()
    """The lengths of the prefix at which its output is worth keeping for other families."""


def families_of(job: Job, candidates: Sequence[Params], folds: Sequence[FoldRows]) -> list[Family]:
    routed = get_config()["enable_metadata_routing"] and bool(job.fit_params or job.score_params)
    unpack = not routed and can_be_unpacked(job.estimator, job.fit_params)
    # Verbose steps announce every fit, which rules out sharing unless the booster must be reached.
    unpack = unpack and (job.patience is not None or not job.estimator.verbose)
    _check(job.estimator, candidates)
    training, testing = (max(len(rows[side]) for rows in folds) for side in ("train", "test"))
    families: dict[Hashable, Family] = {}
    pairwise: dict[Hashable, Model | None] = {}
    sizes = {}
    for number, params in enumerate(candidates):
        *prefix, last = steps = steps_of(job.estimator, params, unpack=unpack)
        if job.patience is not None:
            _check_booster(last.source, routed=routed)
        path = tuple(step.key for step in prefix)
        if steps[0].key not in pairwise:
            pairwise[steps[0].key] = _if_pairwise(steps[0].build())
        shortcut, varied = _shortcut(job, last, training, testing + training * job.train_scores)
        sizes[number] = last.setting(varied) if shortcut else 0
        shared = last.key_without(varied) if shortcut else number
        depth_group = last.key_without(varied, "max_depth") if depths.applies(last) else shared
        family = Family(tuple(prefix), path, pairwise[steps[0].key], shortcut, depth_group)
        family = families.setdefault((path, shared), family)
        family.members.append((number, last))
        family.params[number] = params
    for family in families.values():
        family.members.sort(key=lambda member: sizes[member[0]], reverse=True)
    return _ordered_by_prefix(list(families.values()))


def _check(estimator: Model, candidates: Sequence[Params]) -> None:
    """Tries each combination of names and replaced steps, so a slip stops the search at once."""
    shapes = {
        tuple((name, hasattr(value, "get_params") and id(value)) for name, value in c.items()): c
        for c in candidates
    }
    for params in shapes.values():
        if params:
            check_names(estimator, params)


def _check_booster(model: Model, *, routed: bool) -> None:
    if routed and is_plain_pipeline(model):
        raise ValueError(
            "early_stopping cannot route metadata through a Pipeline. Turn enable_metadata_routing "
            "off, and address each fit parameter to its step, as in model__sample_weight."
        )
    fitter_of(model)


def _if_pairwise(model: Any) -> Model | None:
    return (
        model
        if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise
        else None
    )


def _shortcut(
    job: Job, step: CandidateStep, training: int, scored: int
) -> tuple[FitAll | None, str]:
    """A way to fit the step with others, and the one parameter in which they may differ."""
    # A shortcut's models predict exactly as ordinary ones do, but their attributes can differ.
    if job.metrics is None or job.patience is not None:
        return None, ""
    if varied := ensembles.varied(step, training):
        return ensembles.fit_all, varied
    if rounds.applies(step, job.fit_params):
        return rounds.fit_all, rounds.VARIED
    # Fit parameters can weigh rows at nothing, which a ready-made kernel does not survive.
    if not job.fit_params and kernels.applies(step, training, scored):
        return kernels.fit_all, kernels.VARIED
    return None, ""


def _ordered_by_prefix(families: list[Family]) -> list[Family]:
    arrival: dict[Path, int] = defaultdict(lambda: len(arrival))
    users: Counter[Path] = Counter()
    order = []
    for family in families:
        stems = [family.path[:length] for length in range(1, len(family.path) + 1)]
        users.update(stems)
        order.append([arrival[stem] for stem in (*stems, (*family.path, family.depth_group))])
    for family in families:
        counts = [users[family.path[:length]] for length in range(1, len(family.path) + 1)] + [1]
        branch_points = {at + 1 for at in range(len(family.path)) if counts[at] > counts[at + 1]}
        # Steps that the search leaves alone will serve later rounds too.
        touched = [at for at, step in enumerate(family.prefix) if len(step.key) > 1]
        family.branch_points = tuple(
            sorted({*branch_points, min(touched, default=len(family.path))} - {0})
        )
    return [families[at] for at in sorted(range(len(families)), key=order.__getitem__)]
