"""A call that fits a step, and what may differ once the step is fitted on fewer rows."""

from enum import Flag, auto
from functools import reduce
from operator import or_
from typing import NamedTuple

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.reading.facts import Facts, LibraryObject
from tuneaudit.fixes.reading.syntax import Expression, called, keywords, positional, receiver
from tuneaudit.fixes.reading.tables import table_type
from tuneaudit.libraries import rewrites
from tuneaudit.libraries.signatures import UNKNOWN
from tuneaudit.libraries.table import Does
from tuneaudit.workflow.places import Site

FITS = ("fit", "fit_transform", "fit_resample")


class Effect(Flag):
    """What may differ in a step's result, besides its values."""

    NONE = 0
    RANGE = auto()
    """Some values may lie outside the range that the step maps to."""
    COLUMNS = auto()
    """Which columns there are, or how many."""
    ROWS = auto()
    """How many rows there are."""


class StepFit(NamedTuple):
    call: cst.Call
    step: Expression
    data: Expression
    labels: Expression | None
    parts: list[LibraryObject]
    """Every estimator that the step may be, or hold."""

    @property
    def variable(self) -> str:
        """A name for the step."""
        return rewrites.STEPS[self.parts[0].kind]

    @property
    def effect(self) -> Effect:
        return reduce(or_, map(_effect, self.parts))

    def involves(self, names: frozenset[str]) -> bool:
        return any(part.involves(names) for part in self.parts)


def step_fit(facts: Facts, site: Site) -> StepFit:
    """Refuses unless the step is known to work when fitted on some rows and applied to others."""
    call = facts.call_at(site)
    if (step := receiver(call)) is None or called(call) not in FITS:
        raise Refusal("the step is not a transformer or a sampler")
    parts = facts.objects(step)
    for part in parts:
        _check(part, alone=len(parts) == 1)
    arguments = parts[0].entry.fit_signature.bind(positional(call), keywords(call))
    data, labels = arguments.get("data"), arguments.get("target")
    if data is None or len(call.args) != 1 + bool(labels):
        raise Refusal("the step is fitted with further arguments")
    if any(part.kind in rewrites.TAKE_ITERATORS for part in parts):
        require(table_type(facts, data), "the step's input may be an iterator")
    return StepFit(call, step, data, labels, parts)


def _check(part: LibraryObject, *, alone: bool) -> None:
    kind, settings, does = part.kind, part.settings, part.entry.does
    works = part.entry.transforms_new_rows or (does is Does.SAMPLER and alone)
    require(part.is_listed_step and works, f"`{kind}` is not known to work on new rows")
    if option := min(rewrites.UNSAFE_SETTINGS & settings.keys(), default=None):
        raise Refusal(f"`{kind}` is given `{option}`")
    constant = does in (Does.PIPELINE, Does.UNION) or UNKNOWN not in settings.values()
    require(constant, f"a setting of `{kind}` is not a constant")
    if option := rewrites.UNSEEN_CATEGORIES.get(kind):
        require(settings.get(option, "error") != "error", f"`{kind}` fails on a new category")
    if does is Does.SAMPLER:
        counted = not isinstance(settings.get(rewrites.SAMPLE_COUNTS, ""), str)
        require(not counted, "the sampler's counts are meant for all the rows")


def _effect(part: LibraryObject) -> Effect:
    if part.entry.does is Does.SAMPLER:
        return Effect.ROWS
    if part.kind in rewrites.BOUNDED:
        return Effect.RANGE
    width = part.settings.get(rewrites.WIDTH_SETTING, part.settings.get("0"))
    fixed = rewrites.STEPS[part.kind] == "reducer" and type(width) is int
    learns = part.entry.does in (Does.TRANSFORMER, Does.LOOKUP)
    same = fixed or not learns or "same-columns" in part.entry.flags
    return Effect.NONE if same else Effect.COLUMNS


def name_of(facts: Facts, fit: StepFit) -> str:
    """The variable that holds the fitted step, or empty."""
    if called(fit.call) == "fit" and len(targets := facts.flow.targets(fit.call)) == 1:
        return targets[0].node.value
    return fit.step.value if type(fit.step) is cst.Name else ""
