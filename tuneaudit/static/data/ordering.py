"""Sorting and shuffling, and what they make of the splits that follow."""

from dataclasses import replace

from tuneaudit.static.arrangement import AS_LOADED, Arrangement
from tuneaudit.static.constants import literal, strings
from tuneaudit.static.lineage import UNKNOWN_ORIGINS, sole_sources
from tuneaudit.static.regions import Cut
from tuneaudit.static.state import Call
from tuneaudit.static.taints import Dates, of
from tuneaudit.static.values import Data, Form, Formula, Numbers, Rank, Seq, Value
from tuneaudit.workflow.events import Groups, Split
from tuneaudit.workflow.naming import means_time
from tuneaudit.workflow.places import Site

_DRAW = "draw"


def sorted_arrangement(data: Data, by: Value | None, call: Call) -> Arrangement:
    keys = tuple(strings(by) or ())
    time = next((at for at, key in enumerate(keys) if means_time(key)), None if keys else 0)
    descending = False
    for option, backwards in (("ascending", False), ("descending", True)):
        if (value := call.kwargs.get(option)) is not None and time is not None:
            flags = value.items[time : time + 1] if isinstance(value, Seq) else [value]
            descending = any(literal(flag) is backwards for flag in flags)
    data.region.note_columns(keys)
    return data.arrangement._replace(shuffled_at=None, sorted_by=keys, descending=descending)


def shuffle_in_place(value: Value, site: Site, depth: int = 2) -> None:
    if isinstance(value, Data):
        value.arrangement, value.seam = value.arrangement.shuffled(site), None
    elif isinstance(value, Numbers):
        value.values, value.shuffled_at = None, site
    elif isinstance(value, Seq) and depth:
        value.items = [item.copy() for item in value.items]
        for item in value.items:
            shuffle_in_place(item, site, depth - 1)


def one_row_per(columns: tuple[str, ...], *, lists_groups: bool = False) -> Arrangement:
    """One row for each date is still a time series, not a list of groups."""
    if any(map(means_time, columns)):
        return AS_LOADED
    return Arrangement(one_row_per=columns, lists_groups=lists_groups and bool(columns))


def noise(numbers: Data) -> Data:
    """Mark fresh random numbers."""
    if numbers.rank is Rank.SUMMARY and not numbers.origins - UNKNOWN_ORIGINS:
        numbers.arrangement = Arrangement(is_noise=True)
    return numbers


def computed(numbers: Data) -> Data:
    """What an operation across rows makes of them. Noise is then a series like any other."""
    result = numbers.derived()
    result.arrangement = AS_LOADED if numbers.arrangement.is_noise else numbers.arrangement
    return result


def draw(numbers: Data) -> Data:
    """Mark fresh uniform random numbers, until anything is computed from them."""
    numbers.formula = Formula.of(_DRAW, detail=object())
    return noise(numbers)


def deciding_columns(data: Data) -> frozenset[str]:
    """The columns that a value is a function of, each taken alone."""
    return frozenset(origin.name for origin in sole_sources(data.origins))


def describe_mask(cut: Cut, subject: Data, site: Site, *, ordering: bool) -> None:
    """Note what follows for a cut from its being a comparison of `subject` with a constant."""
    if subject.formula and subject.formula.operator == _DRAW:
        cut.shuffled_at = site
    else:
        cut.keeps = deciding_columns(subject)
        in_time = subject.form is Form.INDEX or of(Dates, subject.taints)
        cut.chronological = ordering and bool(in_time or any(map(means_time, cut.keeps)))


def arranged(split: Split, rows: Arrangement) -> Split:
    """A split by position, as it falls on rows in this order."""
    if rows.one_row_per and split.groups is None:
        split = replace(
            split, groups=Groups.KEPT_APART if rows.lists_groups else Groups.SINGLE_ROWS
        )
    if split.shuffled:
        return split
    if rows.shuffled_at:
        return replace(split, shuffled=True, shuffled_at=rows.shuffled_at)
    return replace(split, sorted_by=rows.sorted_by) if rows.sorted_by else split
