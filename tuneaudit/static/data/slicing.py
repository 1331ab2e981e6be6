"""Cutting rows apart by hand: with a slice, a mask, or positions."""

from collections.abc import Hashable

from tuneaudit.static.constants import absent, given, number, string
from tuneaudit.static.data import reach, sliding
from tuneaudit.static.data.holdouts import note_split
from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.regions import Cut, How, Side
from tuneaudit.static.state import State
from tuneaudit.static.taints import NO_TAINTS, Adjacent, Loop, of, only
from tuneaudit.static.values import Data, Form, Rank, Scalar, Slice, Value, identity, taints_of
from tuneaudit.workflow.events import Resample
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Role


def sliced(state: State, data: Data, key: Slice, site: Site) -> Data:
    lower = key.lower if given(key.lower) else None
    upper = key.upper if key.upper is not None and not _is_end(key.upper, data) else None
    if abs(number(key.step) or 1) > 1:
        cut = state.cut((data.region, identity(lower), identity(key.step)), How.OTHER)
        return data.on(data.region.narrowed(cut.sides[0]))
    if number(key.step) == -1 and data.form is not Form.ROW and lower is upper is None:
        return reach.reversed_rows(data)
    if data.form is Form.ROW or (lower is None and upper is None):
        return sliding.window(state, data, sliding.cropped(data.derived(), key), key, site)
    if data.seam and (lower is None or upper is None):
        return data.on(data.seam[upper is None])
    sides = []
    for bound, index in ((lower, 1), (upper, 0)):
        if bound is not None:
            point = _point(data, bound)
            cut = state.cut(point or (data.region, identity(bound)), How.POSITION)
            cut.bound, cut.signature = point, point and point[1]
            cut.loops = only(bound.taints, Loop)
            cut.chronological = not (data.arrangement.shuffled_at or data.arrangement.descending)
            if string(bound) is not None:
                data = data.on(data.region)  # a label, such as a date, and not a position
            sides.append(by_hand(state, cut, data, site).sides[index])
    result = data.on(data.region.narrowed(*sides))
    result.taints -= {adjacent.about for adjacent in of(Adjacent, data.taints)}
    if len(sides) == 2 and all(side.cut and side.cut.loops for side in sides):
        result.form = Form.ROW  # a sliding window or a batch
    return sliding.window(state, data, result, key, site)


def _point(data: Data, bound: Value) -> tuple[Hashable, float] | None:
    """Where a bound lies: in rows from one end, or in thousandths of the length."""
    if (position := number(bound)) is not None:
        return (data.region, position < 0), position
    if isinstance(bound, Scalar) and bound.share and bound.share[0] == data.region:
        share = bound.share[1]
        return (data.region, "share"), round(1000 * (share if share >= 0 else 1 + share))
    return None


def _is_end(bound: Value, data: Data) -> bool:
    if isinstance(bound, Scalar):
        return bound.size_of == data.region
    return absent(bound)


def by_hand(state: State, cut: Cut, data: Data, site: Site) -> Cut:
    if cut.split is None:
        cut.vague = len({part[0] for part in data.region.parts}) > 1
        note_split(state, cut, data, site)
    return cut


def mask_side(state: State, mask: Data) -> Side:
    """The rows at which a value is true."""
    if mask.mask is None:
        mask.mask = state.cut((mask.region, "true", mask.column or mask), How.OTHER).sides[0]
    if mask.mask.cut and mask.rank is Rank.SUMMARY and mask.arrangement.shuffled_at:
        mask.mask.cut.shuffled_at = mask.arrangement.shuffled_at
    return mask.mask


def masked(state: State, data: Data, side: Side, site: Site) -> Data:
    if side.cut:
        by_hand(state, side.cut, data, site)
    return data.on(data.region.narrowed(*side.implies, side))


def taken(data: Data, positions: Data) -> Data:
    """The rows at these positions or labels."""
    if lost := _miscounted(data, positions):
        region = data.region.narrowed(*(s for s in positions.region.parts[0] if s not in lost))
    elif data.region.covers(positions.region) is Answer.YES:
        region = positions.region
    elif len(positions.region.parts[0]) > 1:
        region = data.region.narrowed(*positions.region.parts[0][1:])
    else:
        region = data.region
    result = data.on(region)
    result.taints |= only(positions.taints, Resample)
    result.rank = max(data.rank, positions.rank)
    if site := positions.arrangement.shuffled_at:
        result.arrangement = result.arrangement.shuffled(site)
    return result


def _miscounted(data: Data, positions: Data) -> set[Side]:
    """Positions within one side of a split say nothing of that side when used on the whole."""
    counted = positions.counts
    if counted is None or data.region.covers(counted) is not Answer.YES:
        return set()
    extra = set(counted.parts[0]).difference(*data.region.parts)
    return {side for side in extra if side.cut and side.cut.how is How.FAIR}


def further_sides(data: Data, positions: Data) -> list[Side]:
    """The sides that narrow `positions`, and that `data` is not yet known to be on."""
    own = {side for part in data.region.parts for side in part}
    return [side for side in positions.region.parts[0][1:] if side not in own]


def left_over(data: Data, removed: Value | None) -> Side:
    """The side of `data` that remains when these positions or labels are taken out."""
    positions = rows_in(removed)
    if positions is None:
        cut = Cut(How.OTHER)
        cut.loops = only(taints_of([removed]), Loop) if removed else NO_TAINTS
        return cut.sides[0]
    if positions.renumbered and positions.region.last.cut:
        # Labels 0..n of a renumbered sample are no longer the labels of the sampled rows.
        cut = Cut(positions.region.last.cut.how)
        cut.split, cut.sides[0].role = positions.region.last.cut.split, Role.TEST
        return cut.sides[0]
    extra = further_sides(data, positions)
    single = len(extra) == 1 and all(extra[0] in part for part in positions.region.parts)
    return (extra[0].opposite if single else None) or Cut(How.OTHER).sides[0]
