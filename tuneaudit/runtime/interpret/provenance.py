"""Works out which rows a table holds, and what has been done to them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.interpret import columns, matching
from tuneaudit.runtime.interpret.tables import StepColumns, TableLink, TableStore, TracedTable
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import Fingerprint, Hashes, Mask, Positions, SplitSide
from tuneaudit.runtime.rowsets import RowSet
from tuneaudit.workflow.events import Learn, Split
from tuneaudit.workflow.rows import Role, Rows

_MOST_SOURCES = 12


class _Anchor(NamedTuple):
    """The side of a split that a sequence of labels belongs to."""

    key: int | None
    """None if the same labels belong to different rows."""
    extent: RowSet
    learned: frozenset[Learn]


class _Held(NamedTuple):
    extent: RowSet
    role: Role
    split: Split
    column_hashes: Hashes | None


class Provenance:
    def __init__(self, on_narrowing: Callable[[TracedTable, TracedTable], None]) -> None:
        self.store = TableStore()
        self._on_narrowing = on_narrowing
        self._anchors: Recent[int, _Anchor] = Recent(512)
        self._held: deque[_Held] = deque(maxlen=32)

    def resolve(self, new: Fingerprint, labels: int | None = None) -> TracedTable:
        known = self.store.get(new.key) or self._by_columns(new) or self._by_rows(new)
        if known and known.link is not TableLink.UNKNOWN and not known.extent.doubt:
            return known
        if anchored := self.by_labels(labels, new, known):
            return self.store.add(anchored)
        return known or self._first_seen(new)

    def _first_seen(self, new: Fingerprint) -> TracedTable:
        ids = self.store.number(new.size)
        extent = RowSet.of(ids, new.digest, 0 if new.hashes is not None else new.size)
        return self.store.add(_table(new, ids, extent, TableLink.UNKNOWN, hashes=new.hashes))

    def by_labels(
        self, labels: int | None, new: Fingerprint, known: TracedTable | None
    ) -> TracedTable | None:
        """The side of a split with these labels, in the shape of a table of other values."""
        anchor = self._anchors.get(labels) if labels is not None else None
        side = self.store.get(anchor.key) if anchor and anchor.key is not None else None
        if not anchor or not side or len(side.ids) != new.size or side.key == new.key:
            return None
        taints = {**dict.fromkeys(anchor.learned), **(known.taints if known else {})}
        if known:
            taints = {**columns.rebased(taints, known, side.extent)}
        return _like(side, new, TableLink.LABELS, taints)

    def derive(self, source: TracedTable, new: Fingerprint, taints: StepColumns) -> TracedTable:
        """The same rows in the same order, with new values."""
        link = TableLink.LABELS if source.link is TableLink.LABELS else TableLink.EXACT
        table = _like(source, new, link, taints)
        table.hashes = new.hashes
        return self.store.add(table)

    def side(
        self,
        parents: Sequence[TracedTable],
        side: SplitSide,
        role: Role,
        split: Split,
        extra: StepColumns,
    ) -> TracedTable:
        """One side of a split. The tables that were split together hold the same rows."""
        first = parents[0]
        twin = self.store.get(side.tables[0].key)
        again = twin and twin.origin == (first.extent, side.key) and twin.taints == first.taints
        if twin and again and len(parents) == 1 and not extra:
            # A loop is going over the same folds again.
            twin.role, twin.split = role, split
            self._hold(twin)
            return twin
        ids, extent = self._numbers(first, side, split, twin)
        made = []
        for parent, new in zip(parents, side.tables, strict=True):
            taints = columns.merged(columns.rebased(parent.taints, parent, first.extent), extra)
            table = _table(new, ids, extent, TableLink.EXACT)
            table.role, table.split, table.taints, table.copied = role, split, taints, parent.copied
            table.timed, table.origin = parent.timed, (first.extent, side.key)
            made.append(self.store.add(table))
        learned = frozenset.intersection(*(frozenset(table.taints) for table in made))
        for labels in side.labels:
            self._anchor(labels, _Anchor(made[0].key, extent, learned))
        self._hold(made[0])
        return made[0]

    def part(self, parent: TracedTable, side: SplitSide) -> TracedTable:
        """Rows that were picked by their positions, outside any split."""
        new, ids = side.tables[0], parent.ids_at(side.positions)
        extent = RowSet.of(ids, new.digest, min(parent.extent.doubt, new.size))
        table = _like(parent, new, TableLink.EXACT, parent.taints)
        table.ids, table.extent, table.parts = ids, extent, {}
        if held := self._side_holding(extent):
            table.role, table.split = held.role, held.split
        known = self.store.get(new.key)
        return known if known and known.extent.equals(extent) else self.store.add(table)

    def columns_as_split(self, rows: Rows) -> Hashes | None:
        """The column hashes that held-out rows had when they were set aside."""
        return next((h.column_hashes for h in self._held if h.extent is rows.extent), None)

    def _hold(self, side: TracedTable) -> None:
        if side.role is not Role.UNKNOWN and side.split:
            self._held.appendleft(_Held(side.extent, side.role, side.split, side.column_hashes))

    def _numbers(
        self, parent: TracedTable, side: SplitSide, split: Split, twin: TracedTable | None
    ) -> tuple[Positions | range, RowSet]:
        new = side.tables[0]
        ids = parent.ids_at(side.positions)
        extent = RowSet.of(ids, new.digest, min(parent.extent.doubt, new.size))
        if twin and twin.split is split and not twin.extent.equals(extent):
            # Two folds hold equal values, so a later call cannot be tied to either.
            fresh = self.store.number(new.size)
            return fresh, RowSet.of(fresh, new.digest, new.size)
        return ids, extent

    def fold_of_size(self, size: int) -> Split | None:
        """The latest splitter, if one of its folds has as many rows."""
        latest = self._held[0].split if self._held else None
        sizes = (held.extent.size for held in self._held if held.split is latest)
        return latest if latest and latest.folds and size in sizes else None

    def resampled(
        self,
        sources: Sequence[TracedTable],
        fingerprints: Sequence[Fingerprint],
        new: Fingerprint,
        *,
        stacked: bool,
    ) -> tuple[TracedTable, bool]:
        """The result of sampling or stacking, and whether it has gained copies of rows."""
        if stacked:
            ids = np.concatenate([source.ids_at(slice(None)) for source in sources])
            added = np.ones(len(ids), bool)
            added[np.unique(ids, return_index=True)[1]] = False
        else:
            assert new.hashes is not None and fingerprints[0].hashes is not None
            positions = matching.pair_up(new.hashes, fingerprints[0].hashes)
            ids, added = sources[0].ids_at(np.maximum(positions, 0)), positions < 0
        ids[added] = self.store.number(count := int(np.count_nonzero(added)))
        extent = RowSet.of(ids, new.digest, sum(source.extent.doubt for source in sources))
        table = _table(
            new, ids, extent, TableLink.EXACT, hashes=new.hashes if count or stacked else None
        )
        table.taints = columns.merged(*(s.taints for s in sources if s.width == new.width))
        table.copied = frozenset().union(*(source.copied for source in sources))
        if len({source.split for source in sources}) == 1 == len({s.role for s in sources}):
            table.role, table.split = sources[0].role, sources[0].split
        return self.store.add(table), count > 0

    def _anchor(self, labels: int, anchor: _Anchor) -> None:
        if earlier := self._anchors.get(labels):
            key = (
                anchor.key
                if earlier.key is not None and earlier.extent.equals(anchor.extent)
                else None
            )
            anchor = _Anchor(key, anchor.extent, anchor.learned & earlier.learned)
        self._anchors.put(labels, anchor)

    def _by_columns(self, new: Fingerprint) -> TracedTable | None:
        related = columns.related_tables(new, self.store.latest())
        if not related:
            return None
        best = related[0].table
        rivals = (k.table for k in related[1:] if k.shared == related[0].shared and k.table.split)
        if any(r.split is best.split and not r.extent.equals(best.extent) for r in rivals):
            return None
        if best.extent.doubt and best.width < new.width and new.hashes is not None:
            # Rows that are alike in a few columns may be told apart by more.
            best = self._by_rows(new) or self._first_seen(new)
        taints = columns.merged(
            *(
                columns.rebased(columns.carried(table, new.column_hashes), table, best.extent)
                for table, _ in related
            )
        )
        for table, shared in related:
            # A selector changes no column. It shows in most of its choice, with none that it cut.
            if shared == related[0].shared and 2 * shared > len(
                columns.distinctive(table.column_hashes)
            ):
                chosen = {learn: None for learn, at in table.taints.items() if at == frozenset()}
                taints.update(columns.rebased(chosen, table, best.extent))
        table = _like(
            best,
            new,
            TableLink.LABELS if best.link is TableLink.LABELS else TableLink.INFERRED,
            taints,
        )
        table.hashes = new.hashes
        for wider, _ in related:
            if wider.width > new.width:
                self._on_narrowing(wider, table)
        return self.store.add(table)

    def _by_rows(self, new: Fingerprint) -> TracedTable | None:
        if new.hashes is None:
            return None
        ids, unsure, used = _place(new.hashes, new.row_labels, self._sources(new))
        doubt, unplaced = int(np.count_nonzero(unsure)), unsure | (ids < 0)
        if not used and not doubt:
            return None
        count = int(np.count_nonzero(unplaced))
        ids[unplaced] = self.store.number(count)
        numbered = ids.astype(np.uint32)
        link = TableLink.INFERRED if used else TableLink.UNKNOWN
        table = _table(new, numbered, RowSet.of(numbered, new.digest, doubt), link)
        table.hashes = new.hashes if count > doubt else None
        table.taints = columns.merged(*(source.taints for source in used))
        table.copied = frozenset().union(*(source.copied for source in used))
        table.marked = frozenset().union(*(source.marked for source in used))
        if used and (held := self._side_holding(table.extent)):
            table.role, table.split = held.role, held.split
        return self.store.add(table)

    def _sources(self, new: Fingerprint) -> list[TracedTable]:
        """Tables that hold some of these rows: the least processed first, then the fullest."""
        assert new.hashes is not None
        alike = [t for t in self.store.latest() if t.width == new.width and t.hashes is not None]
        shares = [
            (matching.share_found(new.hashes, table.hashes), table)
            for table in alike[:_MOST_SOURCES]
            if table.hashes is not None
        ]
        ranked = sorted(
            shares, key=lambda pair: (len(pair[1].taints), -pair[0], len(pair[1].copied))
        )
        return [table for share, table in ranked if share]

    def _side_holding(self, extent: RowSet) -> _Held | None:
        certain = extent.size - extent.doubt
        for held in self._held:
            whole = held.role is not Role.FOLD or held.extent.size == extent.size
            if whole and certain and held.extent.shared(extent) >= certain:
                return held
        return None


def _place(
    hashes: Hashes, labels: Hashes | None, sources: list[TracedTable]
) -> tuple[Positions, Mask, list[TracedTable]]:
    """Each row's number or -1; which rows could be several; and the sources that gave rows."""
    ids, unsure = np.full(len(hashes), -1), np.zeros(len(hashes), bool)
    used, loose = [], []
    for source in sources:
        assert source.hashes is not None
        positions = matching.locate_exactly(hashes, source.hashes, has_copies=bool(source.copied))
        if positions is None and labels is not None and source.row_labels is not None:
            positions = matching.locate_by_labels(hashes, labels, source.hashes, source.row_labels)
        if positions is None:
            loose.append((source, source.hashes))
        elif (gained := (positions >= 0) & (ids < 0)).any():
            ids[gained] = source.ids_at(positions[gained])
            used.append(source)
    open_ = ids < 0
    for source, known in loose if open_.any() else ():
        positions = matching.locate(hashes, known)
        found, offered = open_ & (positions >= 0), source.ids_at(np.maximum(positions, 0))
        gained = found & (ids < 0)
        unsure |= (open_ & (positions == matching.AMBIGUOUS)) | (found & ~gained & (ids != offered))
        ids[gained] = offered[gained]
        if (gained & ~unsure).any():
            used.append(source)
    return ids, unsure, used


def _table(
    new: Fingerprint,
    ids: Positions | range,
    extent: RowSet,
    link: TableLink,
    hashes: Hashes | None = None,
) -> TracedTable:
    return TracedTable(
        key=new.key,
        width=new.width,
        sample_hash=new.sample_hash,
        column_hashes=new.column_hashes,
        hashes=hashes,
        row_labels=new.row_labels,
        ids=ids,
        extent=extent,
        link=link,
    )


def _like(
    source: TracedTable, new: Fingerprint, link: TableLink, taints: StepColumns
) -> TracedTable:
    return replace(
        source,
        key=new.key,
        width=new.width,
        sample_hash=new.sample_hash,
        column_hashes=new.column_hashes,
        hashes=None,
        row_labels=new.row_labels,
        link=link,
        taints=taints,
        origin=None,
    )
