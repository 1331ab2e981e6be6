"""What rows are kept for, going by how they were cut and by what the program calls them."""

import sys
from functools import lru_cache
from itertools import combinations

from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.regions import Cut, How, Part, Region, Side
from tuneaudit.static.state import State
from tuneaudit.static.taints import Adapted, Taints, Timed, of
from tuneaudit.static.values import Data, Estimator, Object, Rank, Seq, Value, leaves
from tuneaudit.workflow.events import Apply, Learn, Resample, Split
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
    if isinstance(value, Data) and value.mask:
        _name_side(value.mask, name, depth)
    elif isinstance(value, Data):
        last = value.region.last
        one_side = all(part[-1] is last for part in value.region.parts)
        if one_side and (value.rank or last.cut) and not of(Apply, value.taints):
            _name_side(last, name, depth)
    elif role_named(name) and isinstance(value, Seq | Object):
        if isinstance(value, Object) or value.is_tuple or not value.exact:
            data = rows_in(value)
            regions = {
                leaf.region for leaf in leaves(value) if isinstance(leaf, Data) and leaf.rank
            }
            if data and data.rank and not _holds_both_sides(regions) and not of(Apply, data.taints):
                _name_side(data.region.last, name, depth)
    if isinstance(value, Data | Object) and value.estimator:
        value.estimator.name = name


def _holds_both_sides(regions: set[Region]) -> bool:
    return any(a.overlaps(b) is Answer.NO for a, b in combinations(regions, 2))


def _name_side(side: Side, name: str, depth: int) -> None:
    """The first name decides, but a caller knows better than the helper that it called."""
    if side.depth is not None and depth >= side.depth:
        return
    role = role_named(name)
    if role is None and side.labelled:
        role = role_of(name)  # `X_train_val`, as the held side of a split of `X_train`
    if role is not None:
        side.role, side.name = role, name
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


def note_split(state: State, cut: Cut, data: Data, site: Site) -> None:
    """Record where a cut by hand was made, for the story of a finding."""
    if cut.split is None:
        rows = Rows(data.region, data.name)
        shuffled = cut.how in (How.FAIR, How.DRAWN)
        cut.split = Split(site=site, rows=rows, context=state.context, shuffled=shuffled)


def learned_in(taints: Taints) -> frozenset[Learn]:
    return frozenset([*of(Learn, taints), *(taint.about for taint in of(Adapted, taints))])


def _first_lag(taints: Taints) -> Site | None:
    lags = of(Timed, taints)
    return min(lags, key=lambda lag: lag.order).about if lags else None


def rows_of(state: State, data: Data, trained: Rows | None = None, *, scored: bool = False) -> Rows:
    """The rows as a workflow sees them. `trained` are those of the model that meets them."""
    taints = data.all_taints()
    return with_role(
        state,
        Rows(
            data.region,
            data.name,
            learned=learned_in(taints),
            copied=frozenset(of(Resample, taints)),
            timed=_first_lag(taints),
        ),
        trained,
        scored=scored,
    )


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
    split = side.cut.split if side.cut else None
    # `test_loader` tells the reader more than `batch` does.
    vague = role is not Role.UNKNOWN and role_named(rows.name) is None
    name = side.name if side.name and vague else rows.name
    return Rows(region, name, role, split, rows.learned, rows.copied, rows.timed)


def _cut_apart(scored: Region, trained: Extent) -> bool:
    """Whether the rows were meant to lie outside the training rows, even if the bounds cross."""
    if (overlap := trained.overlaps(scored)) is not Answer.YES:
        return overlap is Answer.NO
    cut = scored.last.cut
    bounded = cut is not None and (cut.bound is not None or cut.how is How.DRAWN)
    return bounded and Answer.YES not in (trained.covers(scored), scored.covers(trained))


def _role_of_part(state: State, part: Part, apart: bool) -> tuple[Role, Side]:
    side = next((side for side in reversed(part) if side.role is not None), part[-1])
    role = side.role or Role.UNKNOWN
    if role is Role.UNKNOWN and apart and part[-1].role is None:
        validating = any(word.startswith("valid") for word in words(state.function))
        role, side = Role.VALIDATION if validating else Role.TEST, part[-1]
    moving = side.cut is not None and any(loop in side.cut.loops for loop in state.loops)
    if moving and any(s.role in (Role.TEST, Role.VALIDATION) for s in part[: part.index(side)]):
        return _role_of_part(state, part[: part.index(side)], apart)  # a batch of a holdout
    if role is not Role.UNKNOWN and (moving or (side.fold and state.loops)):
        role = Role.FOLD
    return role, side
