"""Cutting rows apart with a library: split functions, splitters and samples."""

import itertools
from collections.abc import Hashable
from dataclasses import replace

from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.constants import absent, given, length, literal, number, strings
from tuneaudit.static.data import ordering, plans
from tuneaudit.static.data.holdouts import note_split, rows_of
from tuneaudit.static.data.mixing import as_data, resampling, rows_in
from tuneaudit.static.data.slicing import by_hand, sliced
from tuneaudit.static.regions import Cut, How, Region, Side
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import NO_TAINTS, Taints
from tuneaudit.static.values import (
    Const,
    Data,
    Estimator,
    Form,
    Formula,
    Numbers,
    Rank,
    Scalar,
    Seq,
    Slice,
    Table,
    Value,
    identity,
    summary,
    tuple_of,
)
from tuneaudit.workflow.dependence import Reach, Reading
from tuneaudit.workflow.events import Groups, Split
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role


def library_cut(state: State, split: Split, key: Hashable = None, sides: int = 2) -> Cut:
    """A cut whose first side trains and whose others are labelled holdouts."""
    cut = state.cut(key, How.FAIR, sides) if key else Cut(How.FAIR, sides)
    if cut.split is None:
        cut.split = state.emit(split)
        cut.sides[0].role = Role.UNKNOWN
        for side in cut.sides[1:]:
            side.role, side.labelled, side.fold = Role.TEST, True, split.folds
    return cut


def split_event(
    state: State,
    data: Data,
    site: Site,
    *,
    shuffled: bool,
    seeded: bool | None,
) -> Split:
    """A holdout of the last rows, after any shuffle."""
    split = Split(
        site=site,
        rows=rows_of(state, data),
        context=state.context,
        shuffled=shuffled,
        forward=not shuffled,
        seeded=seeded,
    )
    return ordering.arranged(split, data.arrangement)


def side_of(data: Data, region: Region, side: Side) -> Data:
    part = data.on(region.narrowed(side))
    part.rank = Rank.SOLID
    # The same split of an unchanged table, as when a cell is run again, gives the same values.
    columns = (tuple(data.columns), data.schema and data.schema.version)
    part.formula = Formula.of("side", data, detail=(columns, side))
    if data.region != region:
        part.origins = frozenset()  # other rows, such as tomorrow's, lined up with these
        part.taints |= _lead(data.region, region)
    if part.form is Form.ROW:
        part.form, part.transposed = Form.TABLE, False
    return part


def _lead(later: Region, rows: Region) -> Taints:
    """The reach of `series[n:]` when it is lined up with `series[:-n]`."""
    start, end = later.last.cut, rows.last.cut
    if start and end and start.split and later.parts[0][:-1] == rows.parts[0][:-1]:
        by_position = start.how is end.how is How.POSITION
        if by_position and later.last is start.sides[1] and rows.last is end.sides[0]:
            return frozenset({Reach(start.split.site, "the slice", Reading.SHIFT, "", 1, 1)})
    return NO_TAINTS


def split(state: State, entry: Entry, call: Call) -> Seq:
    """A function that splits rows: both sides of each array in turn."""
    arguments, by_lengths = call.bound(entry.signature), "lengths" in entry.flags
    if "data" in entry.signature.roles:
        arrays = [arguments.get("data") or Scalar()]
    else:
        arrays = [array for array in call.args if not isinstance(array, Const)]
    tables = [as_rows(array) for array in arrays or [Scalar()]]
    first = tables[0]
    lengths = arguments.get("lengths")
    sides = ((lengths and length(lengths)) or 1) + ("rest" in entry.flags)
    shuffled = "ordered" not in entry.flags and bool(arguments.constant("shuffle"))
    seed = arguments.get("seed")
    key: Hashable = None
    if seed is not None or not shuffled:
        # The same rows, seed and size give the same split, however often it is made.
        size, share = number(arguments.get("test_size")), number(arguments.get("train_size"))
        size = size if size is not None or share is None else round(1 - share, 9)
        stratified = given(arguments.get("stratify"))
        key = (first.region, identity(seed) if shuffled else None, size or 0.25, stratified, sides)
        key = _as_in_other_stages(state, first.region, seed, key)
    seeded = None if by_lengths else plans.seeded(state, call)
    event = split_event(state, first, call.site, shuffled=shuffled, seeded=seeded)
    if given(call.kwargs.get("groups")):
        event = replace(event, groups=Groups.KEPT_APART)
    cut = library_cut(state, event, key, max(sides, 2))
    cut.chronological = not (event.shuffled or first.arrangement.descending)
    parts = [side_of(table, first.region, side) for table in tables for side in cut.sides]
    for part in parts if by_lengths else ():
        part.whole = first
    return Seq(list(parts))


def _as_in_other_stages(state: State, rows: Region, seed: Value | None, key: Hashable) -> Hashable:
    """Two stages that split one source mean the same split, unless their seeds are seen to differ.

    Each may clean the rows in its own copy of the code, which we cannot show to be the same.
    """
    source = tuple(s for s in rows.parts[0] if s.cut is None or s.cut.how is How.FAIR)
    stage, first_seed, first_key = state.seeded_splits.setdefault(source, (state, seed, key))
    differs = len({literal(seed), literal(first_seed)} - {None}) > 1
    return key if stage is state or differs else first_key


def as_rows(value: Value) -> Data:
    """Like `as_data`, but `range(len(X))` and `len(X)` stand for the positions of X's rows."""
    if isinstance(value, Numbers | Scalar) and (value.size_of or isinstance(value, Numbers)):
        positions = Table(value.size_of or Region(), Rank.OPAQUE)
        positions.form, positions.counts = Form.INDEX, value.size_of
        if isinstance(value, Numbers) and value.shuffled_at:
            ordering.shuffle_in_place(positions, value.shuffled_at)
        return positions
    return as_data(value)


def folds(
    state: State, data: Data, splitter: Value | None, site: Site, groups: Value | None
) -> Cut:
    """One fold, standing for all that a splitter makes."""
    ignores_groups = splitter is None or isinstance(splitter, Const)
    event = Split(
        site=site,
        rows=rows_of(state, data),
        context=state.context,
        folds=True,
        forward=False if ignores_groups else None,
        scheme=plans.scheme(splitter),
    )
    if isinstance(splitter, Estimator) and splitter.entry.does is Does.SPLITTER:
        flags = splitter.entry.flags
        ignores_groups = "rows" in flags
        # Folds that a column of the same table gives are groups.
        own = splitter.made.bound(splitter.entry.signature).get("groups")
        by_column = isinstance(own, Data) and bool(own.rank) and own.region == data.region
        event = replace(
            event,
            folds=plans.fold_count(splitter) != 1,
            shuffled="shuffles" in flags
            or bool(splitter.made.bound(splitter.entry.signature).constant("shuffle")),
            forward="forward" in flags if flags else None,
            seeded=plans.seeded(state, splitter.made),
            groups=Groups.KEPT_APART if by_column or "groups" in flags else None,
        )
    if ignores_groups:
        event = replace(event, groups=Groups.IGNORED) if given(groups) else event
        event = ordering.arranged(event, data.arrangement)
    cut = library_cut(state, event)
    if isinstance(groups, Data) and event.groups is Groups.KEPT_APART:
        cut.keeps = ordering.deciding_columns(groups)
    return cut


def fold_indices(state: State, splitter: Value, call: Call) -> Seq:
    """`splitter.split(X)`."""
    data = as_rows(call.get(0, "X", "y") or Scalar())
    positions = Table(data.region, Rank.SOLID)
    positions.form, positions.counts = Form.INDEX, data.region
    sides = folds(state, data, splitter, call.site, call.get(2, "groups")).sides
    pair = tuple_of(*(positions.on(data.region.narrowed(side)) for side in sides))
    return Seq([pair], exact=False)


def sample(state: State, data: Data, call: Call, *, replace: bool, kind: str) -> Data:
    """A random subset, or with `replace` a resampling that holds copies."""
    if not replace and number(call.get(None, "frac", "fraction")) == 1:
        shuffled = data.derived()
        ordering.shuffle_in_place(shuffled, call.site)
        return shuffled
    cut = Cut(How.OTHER if replace else How.DRAWN)
    if not replace and not absent(seed := call.get(None, "random_state", "seed")):
        size = identity(call.get(0, "n", "frac"))
        cut = state.cut((data.region, "sample", identity(seed), size), How.DRAWN)
    note_split(state, cut, data, call.site)
    drawn = data.on(data.region.narrowed(cut.sides[0]))
    if replace:
        drawn.taints |= {state.emit(resampling(drawn, call.site, "", kind))}
    return drawn


def indices(state: State, entry: Entry, name: str, call: Call) -> Data:
    """A permutation or a random draw, of rows or of their positions."""
    arguments = call.bound(entry.signature)
    population = arguments.get("data") or Scalar()
    data = as_rows(population)
    if strings(population) or (isinstance(population, Seq) and _lists_values(population)):
        return summary()
    in_one_row = state.loops and state.loops[-1].once and state.loops[-1] in population.taints
    if in_one_row and not (rows_in(population) or getattr(population, "size_of", None)):
        return summary()  # such as the words of a made-up sentence
    if data.rank is not Rank.SOLID:
        data = data.derived(form=Form.INDEX)
    if arguments.get("size") is None:
        permuted = data.on(data.region)
        ordering.shuffle_in_place(permuted, call.site)
        return permuted
    replace = "replaces" in entry.flags or bool(arguments.constant("replace"))
    return sample(state, data, call, replace=replace, kind=name)


def _lists_values(population: Seq) -> bool:
    """Whether it holds categories to draw from, as opposed to rows or their positions."""
    return bool(population.items) and all(
        isinstance(item, Const) or getattr(item, "text", None) for item in population.items
    )


def sections(state: State, arguments: Arguments[Value], site: Site) -> Value:
    """`np.split(rows, [a, b])`."""
    data, bounds = as_rows(arguments.get("data") or Scalar()), arguments.get("bounds")
    if arguments.constant("axis"):
        return Seq([data.derived()], exact=False)
    if not (isinstance(bounds, Seq) and bounds.exact):
        count = int(number(bounds) or 0)
        cut = by_hand(state, Cut(How.OTHER, 3 if count == 3 else 2), data, site)
        parts = [data.on(data.region.narrowed(side)) for side in cut.sides]
        chunks = Seq(list(parts if count in (2, 3) else parts[:1]), exact=count in (2, 3))
        chunks.chunks = (data, parts[1])
        return chunks
    edges = [None, *bounds.items, None]
    slices = (Slice(lower, upper) for lower, upper in itertools.pairwise(edges))
    return Seq([sliced(state, data, piece, site) for piece in slices])
