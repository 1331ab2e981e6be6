"""What rows are kept for, going by how they were cut and by what the program calls them."""

import sys
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.data.ordering import arranged
from tuneaudit.static.regions import Cut, How, Part, Region, Side
from tuneaudit.static.state import State
from tuneaudit.static.taints import Adapted, Evaluated, Lagged, Taints, Timed, of, only
from tuneaudit.static.values import (
    Container,
    Data,
    Estimator,
    Form,
    Object,
    Rank,
    Seq,
    Value,
    leaves,
)
from tuneaudit.workflow.dependence import Reach, Windows
from tuneaudit.workflow.events import Apply, Learn, Resample, Score, Split
from tuneaudit.workflow.naming import means_training, role_of, words
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Extent, Role, Rows

_PARTS = (Role.UNKNOWN, Role.VALIDATION, Role.TEST)
_PLAIN_WORDS = frozenset(
    {"x", "y", "data", "set", "dataset", "images", "labels", "features", "df", "idx", "mask"}
    | {"loader", "input", "inputs", "targets"}
)


@lru_cache(maxsize=4096)
def role_named(name: str) -> Role | None:
    """UNKNOWN for a training side. None if the name is silent, or speaks of both sides."""
    role = role_of(name)
    if means_training(name):
        return None if role else Role.UNKNOWN
    return role


def bind_name(state: State, value: Value, name: str, *, keep_name: bool = False) -> None:
    """Take note that the program has given `value` this name, or stored it under this key."""
    # A key such as `validation_data` may be a library's word, so it overrules no name.
    depth = sys.maxsize if keep_name else len(state.context.calls)
    if isinstance(value, Estimator | Data) and not (keep_name and value.name):
        value.name = name
    if not keep_name and role_named(name) is not None and isinstance(value, Data | Container):
        _note_name(state, value, name, depth)
    if isinstance(value, Data) and value.mask:
        if value.form is not Form.ROW and not name.startswith("is_valid"):
            _name_side(state, value.mask, name, depth)
    elif isinstance(value, Data):
        last = value.region.last
        one_side = all(part[-1] is last for part in value.region.parts)
        if one_side and (value.rank or last.cut) and not of(Apply, value.taints):
            _name_side(state, last, name, depth)
    elif role_named(name) and isinstance(value, Seq | Object):
        if isinstance(value, Object) or value.is_tuple or not value.exact or _is_pair(value):
            data = rows_in(value)
            regions = {
                leaf.region for leaf in leaves(value) if isinstance(leaf, Data) and leaf.rank
            }
            if data and data.rank and not _holds_both_sides(regions) and not of(Apply, data.taints):
                _name_side(state, data.region.last, name, depth)
    if isinstance(value, Data | Object) and value.estimator:
        value.estimator.name = name


def _is_pair(value: Seq) -> bool:
    """`[X, y]`."""
    return len(value.items) == 2 and all(isinstance(item, Data) for item in value.items)


def _note_name(state: State, value: Value, name: str, depth: int) -> None:
    """One value under two names is the same rows, whatever the names make of it."""
    data, role, naming = rows_in(value), role_named(name), state.naming
    if only(value.taints, Apply, Score, Evaluated) or (data and data.form is Form.ROW):
        return
    if role is Role.TEST and state.loops:
        naming.tested_in.setdefault(state.context.calls, []).append(name)
    naming.has_validation |= role is Role.VALIDATION and not is_vague(name) and name != "val"
    original = value
    while isinstance(original, Data) and original.original:
        original = original.original
    first = naming.first_names.get(original, name)
    if depth == naming.depths.get(original) and {role_named(first), role} == set(_PARTS[1:]):
        naming.test_aliases.add(first if role is Role.TEST else name)
        if data and role is Role.TEST and data.region.last.role is Role.VALIDATION:
            data.region.last.depth = None
    if depth < naming.depths.get(original, sys.maxsize):
        naming.first_names[original], naming.depths[original] = name, depth
    elif role is Role.TEST and isinstance(value, Data) and role_named(first) is Role.UNKNOWN:
        if value.rank and value.region.last.role in (None, Role.UNKNOWN):
            value.tested_as = value.region


def is_vague(name: str) -> bool:
    """Whether it only hints at validation, as `v`, `cv` and `eval` do."""
    plain = any(word != "eval" and ("val" in word or "dev" in word) for word in words(name))
    return role_named(name) is Role.VALIDATION and not plain


def _holds_both_sides(regions: set[Region]) -> bool:
    return any(a.overlaps(b) is Answer.NO for a, b in combinations(regions, 2))


def _name_side(state: State, side: Side, name: str, depth: int) -> None:
    """The first name decides, but a caller knows better than the helper that it called."""
    if side.depth is not None and depth >= side.depth:
        return
    role = role_named(name) if name != "v" or side.labelled else None
    if role is None and side.labelled:
        role = role_of(name)  # `X_train_val`, as the held side of a split of `X_train`
    if role is not None:
        side.first_role = side.first_role or side.role or role
        side.role, side.name = role, name
        if role is Role.TEST:
            state.naming.tests.add(side)
        side.labelled = side.labelled or (role is not Role.UNKNOWN and _is_library_split(side))
    if role is not None or side.cut is None:
        side.depth = depth


def _is_library_split(side: Side) -> bool:
    return side.cut is not None and any(other.labelled for other in side.cut.sides)


def named_part(state: State, data: Data, name: str) -> Data | None:
    """The part of a bundle, such as `splits["test"]`, that a name picks."""
    role = role_named(name)
    if role is None or data.rank is not Rank.OPAQUE:
        return None
    side = state.cut((data.region, "named"), How.OTHER, len(_PARTS)).sides[_PARTS.index(role)]
    side.role, side.depth = role, len(state.context.calls) + 1
    return data.on(data.region.narrowed(side))


@lru_cache(maxsize=4096)
def is_part_name(name: str) -> bool:
    return sum(word not in _PLAIN_WORDS for word in words(name)) == 1


def named_holdout(state: State, lost: Rows, role: Role, name: str) -> Rows:
    """Rows that were not followed, and of which only a name says that they are held out."""
    region = state.sources.setdefault((role, lost.extent), Region())
    region.last.role = role
    return Rows(region, name, role)


def note_split(state: State, cut: Cut, data: Data, site: Site) -> None:
    """Record where a cut by hand was made, for the story of a finding."""
    if cut.split is None:
        rows = Rows(data.region, data.name)
        split = Split(
            site=site,
            rows=rows,
            context=state.context,
            shuffled=cut.how in (How.FAIR, How.DRAWN) or cut.shuffled_at is not None,
            shuffled_at=cut.shuffled_at,
            forward=cut.chronological or None,
            one_value=cut.one_value,
        )
        cut.split = split if cut.how is How.OTHER else arranged(split, data.arrangement)


def learned_in(taints: Taints) -> frozenset[Learn]:
    steps = frozenset([*of(Learn, taints), *(taint.about for taint in of(Adapted, taints))])
    return steps and steps.difference(lagged.about for lagged in of(Lagged, taints))


def _first_lag(taints: Taints) -> Site | None:
    lags = of(Timed, taints)
    return min(lags, key=lambda lag: lag.order).about if lags else None


def rows_of(state: State, data: Data, trained: Rows | None = None, *, scored: bool = False) -> Rows:
    """The rows as a workflow sees them. `trained` are those of the model that meets them."""
    taints = data.all_taints()
    rows = with_role(
        state,
        Rows(
            data.region,
            data.name,
            learned=learned_in(taints),
            copied=frozenset(of(Resample, taints)),
            timed=_first_lag(taints),
            reach=frozenset(of(Reach, taints)),
            windows=frozenset(of(Windows, taints)),
        ),
        trained,
        scored=scored,
    )
    copied = trained and data.tested_as == data.region and role_named(data.name) is Role.TEST
    return replace(rows, role=Role.TEST) if copied else rows


def with_role(state: State, rows: Rows, trained: Rows | None, *, scored: bool) -> Rows:
    region = rows.extent
    assert isinstance(region, Region)
    apart = scored and trained is not None and _cut_apart(region, trained.extent)
    roles = [_role_of_part(state, part, apart) for part in region.parts]
    role, side = roles[0]
    training_score = trained and trained.extent == region and role_named(rows.name) is Role.UNKNOWN
    if training_score or any(other is not role for other, _ in roles):
        role = Role.UNKNOWN
    if role is not Role.UNKNOWN and not side.labelled:
        # Rows that merely have "test" in their name may be the only rows there are.
        alone = all(region.covers(other) is Answer.YES for other in state.trained)
        # Where we did not see the cut made, neither do we know what the training rows leave out.
        guessed = side.cut is not None and side.cut.split is None
        if alone or (guessed and trained and trained.extent.covers(region) is Answer.YES):
            role = Role.UNKNOWN
        elif not scored:
            role = Role.SUBMISSION
    if role in (Role.TEST, Role.VALIDATION) and trained and len(region.parts) == 1:
        region = _whole_holdout(region, side, trained)
    split = side.cut.split if side.cut else None
    # `test_loader` tells the reader more than `batch` does.
    vague = role is not Role.UNKNOWN and role_named(rows.name) is None
    name = side.name if side.name and vague else rows.name
    return Rows(
        region, name, role, split, rows.learned, rows.copied, rows.timed, rows.reach, rows.windows
    )


def _whole_holdout(region: Region, holdout: Side, trained: Rows) -> Region:
    """Batches that a loop cuts from a holdout stand for all of it, unless some is trained on."""
    part = region.parts[0]
    start = part.index(holdout) + 1
    moved = (s for s in part[start:] if s.cut and s.cut.loops and s.cut.how is How.POSITION)
    if (batch := next(moved, None)) is None:
        return region
    whole = Region((part[: part.index(batch)],))
    return region if trained.extent.overlaps(whole) is Answer.YES else whole


def _cut_apart(scored: Region, trained: Extent) -> bool:
    """Whether the rows were meant to lie outside the training rows, even if the bounds cross."""
    if (overlap := trained.overlaps(scored)) is not Answer.YES:
        return overlap is Answer.NO
    cut = scored.last.cut
    bounded = cut is not None and (cut.bound is not None or cut.how is How.DRAWN)
    return bounded and Answer.YES not in (trained.covers(scored), scored.covers(trained))


def _is_a_portion(side: Side) -> bool:
    """Whether a part of a holdout is only a batch or an episode of it, whatever it is called."""
    if side.cut is None or side.cut.how is How.FAIR:
        return False
    if side.role is Role.UNKNOWN and side.cut.split is None:
        return False  # set aside to adapt the model on
    in_a_loop = side.cut.split is not None and bool(side.cut.split.context.loops)
    return in_a_loop or sum(other.role is not None for other in side.cut.sides) < 2


def _role_of_part(state: State, part: Part, apart: bool) -> tuple[Role, Side]:
    side = next((side for side in reversed(part) if side.role is not None), part[-1])
    outer = part[: part.index(side)]
    if any(s.role in (Role.TEST, Role.VALIDATION) for s in outer) and _is_a_portion(side):
        return _role_of_part(state, outer, apart)
    role = side.role or Role.UNKNOWN
    if role is Role.VALIDATION and side.first_role is Role.TEST and not side.labelled:
        # A test set that is loaded under the name `val` stays one, unless there is another.
        others = (other for other in state.naming.tests if other.role is Role.TEST)
        role = Role.VALIDATION if any(others) else Role.TEST
    if role is Role.UNKNOWN and apart and part[-1].role is None:
        validating = any(word.startswith("valid") for word in words(state.function))
        role, side = Role.VALIDATION if validating else Role.TEST, part[-1]
    moving = side.cut is not None and any(loop in side.cut.loops for loop in state.loops)
    if moving and any(s.role in (Role.TEST, Role.VALIDATION) for s in part[: part.index(side)]):
        return _role_of_part(state, part[: part.index(side)], apart)  # a batch of a holdout
    if role is not Role.UNKNOWN and (moving or (side.fold and state.loops)):
        role = Role.FOLD
    return role, side
