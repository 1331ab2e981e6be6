"""Finding the rows in a value, and computing one value from several."""

from collections.abc import Sequence

from tuneaudit.static.arrangement import AS_LOADED
from tuneaudit.static.lineage import UNKNOWN_ORIGINS
from tuneaudit.static.regions import Cut, How, Region, union
from tuneaudit.static.taints import NO_TAINTS, Augmented, Loop, Taints, of, without
from tuneaudit.static.values import (
    MAX_NESTING,
    Container,
    Data,
    Dict,
    External,
    Form,
    Object,
    Rank,
    Scalar,
    Seq,
    Unknown,
    UserCode,
    Value,
    summary,
    taints_of,
)
from tuneaudit.workflow.dependence import Reach, Windows
from tuneaudit.workflow.events import Learn, Resample
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Rows

MAX_SEARCHED = 64
"""How many of the containers and objects inside a value are searched for rows."""
_HOLDERS = (Data, Container)


def rows_in(value: Value | None) -> Data | None:
    """The value as rows, if it is or holds any."""
    if isinstance(value, Data):
        return value
    return _gathered(value, set(), MAX_NESTING) if isinstance(value, Container) else None


def blocks_in(value: Seq) -> Data | None:
    """Like `rows_in`, where each item is a block of rows rather than one sample."""
    return _gathered(value, set(), MAX_NESTING, blocks=True)


def within_samples(samples: Sequence[Data]) -> Taints:
    """A statistic of one image or one text, taken in the loop that collects them, is row-wise.

    So are the windows of a sample that is itself a table of them.
    """
    tables = (sample for sample in samples if sample.form is not Form.ROW)
    return frozenset(
        windows for table in tables for windows in of(Windows, table.taints)
    ) | frozenset(
        step
        for sample in samples
        for step in of(Learn, sample.taints)
        if sample.form is not Form.ROW and step.context.loops and step.rows.extent == sample.region
    )


def _gathered(value: Value, seen: set[Value], depth: int, blocks: bool = False) -> Data | None:
    if not isinstance(value, Container) or value in seen or not depth:
        return value if isinstance(value, Data) else None
    if isinstance(value, Object) and value.rows:
        return value.rows.derived()
    if len(seen) > MAX_SEARCHED:
        return None
    seen.add(value)
    members = list(value.members())
    holders = (member for member in members if isinstance(member, _HOLDERS))
    found = [data for member in holders if (data := _gathered(member, seen, depth - 1))]
    if isinstance(value, Object):
        found = [data for data in found if data.holds_rows]
    if not found:
        return None
    best, row_wise = leading(found), NO_TAINTS
    result = best.derived(form=Form.TABLE)
    if isinstance(value, Seq) and not value.exact:
        peers = [data for data in found if data.rank is best.rank]
        result.region = union(over_all_passes(data.region) for data in peers)
        if best.row_of and best.row_of.running:
            result.form = Form.ROW
        elif not blocks:
            row_wise = within_samples(peers)
            result.taints |= altered_copies(peers)
    elif isinstance(value, Seq) and best.form is Form.ROW:
        result.form = Form.ROW
    result.column = result.schema = None
    result.group_by = ()
    result.mask = best.mask if isinstance(value, Seq) and not value.exact else None
    result.origins = frozenset()
    if isinstance(value, Dict) and not value.others:
        result.taints = value.taints
        result.columns = {str(key): item.all_taints() for key, item in value.entries.items()}
    else:
        others = taints_of(member for member in members if member is not best)
        result.taints = (result.taints | value.taints | others) - row_wise
    return result


def over_all_passes(region: Region) -> Region:
    """Windows or batches that a loop collected add up to the rows they were cut from."""
    return Region(
        tuple(tuple(s for s in part if not (s.cut and _has_ended(s.cut))) for part in region.parts)
    )


def _has_ended(cut: Cut) -> bool:
    """Whether a loop moved the cut, other than one that is still at work on a group of rows."""
    return any(cut.how is How.POSITION or not loop.running for loop in of(Loop, cut.loops))


def altered_copies(blocks: Sequence[Data], site: Site | None = None) -> Taints:
    """A resampling, if one block is an augmented version of another."""
    for block in blocks:
        for augmented in _in_code_order(of(Augmented, block.taints)):
            others = (b for b in blocks if augmented not in b.taints)
            if any(other.region.overlaps(block.region) is Answer.YES for other in others):
                return frozenset({resampling(block, site or augmented.about, "", "augmentation")})
    return NO_TAINTS


def _in_code_order(changes: list[Augmented]) -> list[Augmented]:
    return sorted(changes, key=lambda change: change.about.span()[2:]) if changes[1:] else changes


def resampling(data: Data, site: Site, name: str, kind: str) -> Resample:
    return Resample(site=site, rows=Rows(data.region, data.name), name=name, kind=kind)


def leading(found: Sequence[Data]) -> Data:
    return max(found, key=_certainty)


def _certainty(data: Data) -> tuple[Rank, bool]:
    return data.rank, data.holds_rows


def as_data(value: Value | None) -> Data:
    """The value as rows. One that held none becomes a source, the same one each time."""
    if data := rows_in(value):
        return data
    if not isinstance(value, Scalar | Seq | External | UserCode):
        return Unknown(value.all_taints() if value else NO_TAINTS)
    value.as_data = value.as_data or Unknown()
    return value.as_data.tainted(value.all_taints())


def mix(values: Sequence[Value]) -> Value:
    """What a row-wise computation gives: the leading rows, with everyone's taints."""
    found = [(data, value) for value in values if (data := rows_in(value))]
    if not found:
        return Scalar(taints_of(values))
    best, source = max(found, key=lambda pair: _certainty(pair[0]))
    gathered = {value: data for data, value in found}
    others = taints_of(gathered.get(value, value) for value in values if value is not source)
    result = best.derived(without(others, Resample))
    result.mask, result.listed, result.schema = None, False, None
    if len(found) > 1:
        if any(data.arrangement.is_noise for data, _ in found):
            result.taints = without(result.taints, Reach)  # how data is made up is no feature
        if result.arrangement.is_noise:
            result.arrangement = AS_LOADED
        known = (
            data.origins or UNKNOWN_ORIGINS
            for data, _ in found
            if data.origins or data.rank or not of(Learn, data.taints)
        )
        result.origins = result.origins.union(*known)
        if any(_is_made_up(data) for data, _ in found):
            result.origins = UNKNOWN_ORIGINS
    if result.form in (Form.WINDOW, Form.LOCATOR):
        result.form = Form.COLUMN
    return result


def _is_made_up(data: Data) -> bool:
    """Random numbers, say. With them in it, a column is generated data and not a feature."""
    return data.rank is Rank.SUMMARY and not data.origins and not of(Learn, data.taints)


def mix_as_data(values: Sequence[Value]) -> Data:
    """Like `mix`, for calls that may make an array out of nothing."""
    result = mix(values)
    return result if isinstance(result, Data) else summary(result.taints)


def unknown_result(values: Sequence[Value]) -> Data:
    """What an unknown function gives: some of the rows it was given, or new ones."""
    found = [d for value in values if (d := rows_in(value)) and d.rank is not Rank.SUMMARY]
    if not found:
        return Unknown(taints_of(values))
    best = leading(found)
    if any(data.rank is best.rank is Rank.SOLID and data.region != best.region for data in found):
        return Unknown()
    result = mix_as_data(values)
    result.rank, result.origins = Rank.OPAQUE, frozenset()
    if result.form is not Form.ROW:
        result.region = result.region.narrowed(Cut(How.OTHER).sides[0])
    return result
