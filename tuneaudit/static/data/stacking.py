"""Putting rows or columns together."""

from collections.abc import Sequence
from itertools import combinations, permutations

from tuneaudit.static.arrangement import AS_LOADED
from tuneaudit.static.constants import literal
from tuneaudit.static.data import reach
from tuneaudit.static.data.mixing import (
    altered_copies,
    as_data,
    blocks_in,
    leading,
    mix,
    resampling,
    rows_in,
)
from tuneaudit.static.lineage import ColumnOrigin, Schema, same_row_columns
from tuneaudit.static.regions import union
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import NO_TAINTS, Taints, of
from tuneaudit.static.values import Data, Form, Rank, Seq, Value, summary, taints_of
from tuneaudit.workflow.dependence import Windows
from tuneaudit.workflow.events import Apply, Resample, Score
from tuneaudit.workflow.rows import Answer


def concatenate(state: State, call: Call, *, by_columns: bool) -> Value:
    """`concat`, `vstack`, `hstack`, `append` and their like."""
    first = call.get(0, "objs", "arrays", "tup", "tensors")
    if isinstance(first, Seq) and not isinstance(call.get(1), Data | Seq):
        if first.chunks:
            return first.chunks[0].derived()
        rows = all(isinstance(item, Data) and item.form is Form.ROW for item in first.items)
        if not first.exact and not by_columns and (rows or len(first.items) < 2):
            joined = blocks_in(first) or as_data(first)
            if rows:  # slices that do not overlap are batches, and joining them restores the rows
                joined.taints -= {w for w in of(Windows, joined.taints) if w.may_be_batches}
            return joined
        blocks, axis = first.items, call.get(1, "axis", "dim", "how")
    else:
        blocks, axis = call.args[:2], call.get(2, "axis", "dim")
    if by_columns or literal(axis) not in (None, 0, "index", "rows", "vertical", "diagonal"):
        return beside(blocks)
    return stacked(state, blocks, call)


def _column_taints(data: Data) -> tuple[Taints, dict[str, Taints]]:
    if data.form is Form.COLUMN and data.column:
        return NO_TAINTS, {data.column: data.all_taints()}
    return data.taints, dict(data.columns)


def _joined(blocks: Sequence[Value], found: Sequence[Data], *, named: bool) -> Data:
    result = leading(found).derived(form=Form.TABLE)
    columns: dict[str, Taints] = {}
    result.taints = taints_of(block for block in blocks if not rows_in(block))
    for data in found:
        whole, own = _column_taints(data) if named else (data.taints, dict(data.columns))
        if named and (unnamed := reach.local(whole)):
            whole, own[reach.UNNAMED] = whole - unnamed, own.get(reach.UNNAMED, unnamed) | unnamed
        result.taints |= whole
        for column, taints in own.items():
            columns[column] = columns.get(column, NO_TAINTS) | taints
    result.columns, result.column, result.mask = columns, None, None
    result.schema, result.origins = None, frozenset()
    result.group_by = ()
    if named:
        result.schema = _schema_beside(found)
        result.arrangement = result.arrangement._replace(one_row_per=(), lists_groups=False)
    else:
        result.arrangement = AS_LOADED
    for data in found:
        result.region.note_columns(
            data.region.columns if data.form is Form.TABLE and data.rank else ()
        )
    return result


def _schema_beside(blocks: Sequence[Data]) -> Schema:
    """The columns of the first frame, and the single columns that are put beside it."""
    schema = next((b.schema for b in blocks if b.form is Form.TABLE), None) or Schema(object())
    for block in blocks:
        if block.form is Form.COLUMN and block.column and block.origins:
            schema = schema.assigning(block.column, block.origins)
    return schema


def beside(blocks: Sequence[Value]) -> Value:
    """More columns for the same rows, as by `merge` or `hstack`."""
    found = [data for block in blocks if (data := rows_in(block))]
    return _joined(blocks, found, named=True) if found else mix(blocks)


def stacked(state: State, blocks: Sequence[Value], call: Call) -> Data:
    """One block of rows after another."""
    found = [data for block in blocks if (data := rows_in(block))]
    if not found:
        return summary(taints_of(blocks))
    result = _joined(blocks, found, named=False)
    real = [data for data in found if data.rank is not Rank.SUMMARY] or found
    result.form = real[0].form if real[0].form in (Form.INDEX, Form.ROW) else Form.TABLE
    result.region, result.seam = union(data.region for data in real), None
    if len(real) == 2 and real[0].region.overlaps(real[1].region) is not Answer.YES:
        result.seam = (real[0].region, real[1].region)
    if altered := altered_copies(real, call.site):
        result.taints |= altered
    elif variant := _variant(real) or _rewritten(blocks):
        result.taints |= {state.emit(resampling(variant, call.site, "", "augmentation"))}
    elif repeated := _repeated(real):
        result.taints |= {state.emit(resampling(repeated, call.site, "", "concatenation"))}
    return result


def _variant(blocks: Sequence[Data]) -> Data | None:
    """A block that is another with a column altered, as when texts are reworded."""
    for original, block in permutations(blocks[:8], 2):
        old, new = original.schema, block.schema
        if old and new and original.region.covers(block.region) is Answer.YES:
            # Another value in a column that tells the blocks apart makes other rows, not copies.
            changed = [o for name, o in new.assigned.items() if old.origin(name) != o]
            if changed and all(_alters(old, origin) for origin in changed):
                return block
    return None


def _alters(schema: Schema, new: ColumnOrigin) -> bool:
    if new.name in schema.assigned:
        return schema.origin(new.name) in same_row_columns(new.inputs)
    return bool(new.inputs)


def _rewritten(blocks: Sequence[Value]) -> Data | None:
    """A list that a loop made from each item of another, as in `texts + [f(t) for t in texts]`."""
    for original, block in permutations(blocks[:8], 2):
        if isinstance(original, Data) and original.listed and isinstance(block, Seq):
            for item in block.items if original.column and not block.exact else ():
                same = isinstance(item, Data) and item.column == original.column
                if same and isinstance(item, Data) and item.region == original.region:
                    return original
    return None


def _repeated(blocks: Sequence[Data]) -> Data | None:
    """A block whose rows are already there in another."""
    for first, second in combinations(blocks[:8], 2):
        for outer, inner in ((first, second), (second, first)):
            if (
                outer.rank is inner.rank is Rank.SOLID
                and outer.column == inner.column
                and Form.ROW not in (outer.form, inner.form)
                and (outer.region != inner.region or outer is inner)
                and outer.region.covers(inner.region) is Answer.YES
                and inner.region.last.role is None
                and not any(isinstance(taint, Apply | Score) for taint in inner.taints)
                and not any(
                    taint.rows.extent == inner.region for taint in of(Resample, inner.taints)
                )
            ):
                return inner
    return None
