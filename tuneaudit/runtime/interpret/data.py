"""Interprets what is done to data: transforms, splits, draws and joins."""

from collections.abc import Sequence
from dataclasses import replace

from tuneaudit.runtime.interpret import columns, roles
from tuneaudit.runtime.interpret.journal import Journal, describe_site
from tuneaudit.runtime.interpret.models import FittedModels
from tuneaudit.runtime.interpret.provenance import Provenance
from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.interpret.tables import Columns, TableLink, Taints, TracedTable
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    FoldResult,
    Hashes,
    Joined,
    Partitioned,
    Resampled,
    Sign,
    SplitInput,
    SplitSpec,
    Transformed,
)
from tuneaudit.runtime.rowsets import NO_ROWS
from tuneaudit.workflow.events import Learn, Resample, Split, Step
from tuneaudit.workflow.rows import Role


class DataFlow:
    def __init__(self, journal: Journal, models: FittedModels) -> None:
        self.journal, self.models = journal, models
        self.provenance = Provenance(self._narrowed)
        self._splits: Recent[int, Split] = Recent(64)
        self._markers: Recent[Learn, Hashes] = Recent(16)
        self._searched: Recent[int, None] = Recent(64)

    def transformed(self, record: Transformed, call: CallContext) -> None:
        source, model = self.provenance.resolve(record.X), self.models.find(record.by)
        if record.result.size != record.X.size or record.result.key == record.X.key:
            return
        learn = model.learned(self.journal) if model else None
        if model is None and record.X.width > 1:
            self.journal.note(call.site, _UNSEEN_STEP.replace("{kind}", record.by.kind))
        self.provenance.derive(source, record.result, columns.through(source, record.result, learn))
        if learn and record.marker_hashes is not None:
            self._markers.put(learn, record.marker_hashes)
        elif learn:  # Its values are now in rows that it did not learn from, too.
            self._markers.pop(learn, None)

    def parent(self, parent: SplitInput, call: CallContext, name: str) -> TracedTable:
        """The table to be split, with the statistics that show in its values."""
        table = self.provenance.resolve(parent.X, parent.y)
        if table.link is TableLink.UNKNOWN and table.key not in self._searched:
            self._searched.put(table.key, None)
            table.taints = self._marked(parent, table)
            if not table.taints:
                self._note_lost_steps(table, call)
        if parent.timed:
            table.timed = call.site
        if parent.signs and all(learn.step is Step.HARMLESS for learn in table.taints):
            self._read_signs(parent.signs, table, call, name)
        return table

    def _read_signs(
        self, signs: Sequence[Sign], table: TracedTable, call: CallContext, name: str
    ) -> None:
        certain = [sign for sign in signs if sign.certain]
        if not certain:
            if not table.copied:
                self.journal.note(call.site, _HINT.replace("{kind}", signs[0].kind))
            return
        learn = Learn(
            site=call.site,
            rows=table.rows(name),
            context=call.context,
            step=Step.STATISTIC,
            kind=certain[0].kind,
        )
        tainted = frozenset().union(*(sign.columns for sign in certain))
        table.taints = {**table.taints, self.journal.add(learn): tainted}

    def _marked(self, parent: SplitInput, table: TracedTable) -> Taints:
        """The steps whose results show in a table that has been sorted or filtered since."""
        taints: dict[Learn, Columns] = {}
        for learn, marker_hashes in self._markers.items():
            if parent.cells is not None and len(table.ids) <= (learn.rows.extent.size or 0):
                if found := columns.marked(parent.cells, marker_hashes):
                    taints[replace(learn, rows=replace(learn.rows, extent=table.extent))] = found
        return taints

    def _note_lost_steps(self, table: TracedTable, call: CallContext) -> None:
        alike = (t for t in self.provenance.store.latest() if len(t.ids) == len(table.ids))
        for learn in (
            learn for t in alike if t.sample_hash != table.sample_hash for learn in t.taints
        ):
            if learn.step is not Step.HARMLESS and learn.rows.extent.size == len(table.ids):
                fitted = (
                    f"`{learn.name or learn.kind}`, fitted at {describe_site(learn.site.span())}"
                )
                self.journal.note(
                    call.site,
                    f"The rows split at {{at}} may come from {fitted} on as many rows, but its "
                    "result was changed by code that the tracer does not follow.",
                )
                return

    def target_taints(self, parent: SplitInput, table: TracedTable) -> Taints:
        """What was learned into the labels, which then belong to the table's rows."""
        if parent.y is not None:
            for known in self.provenance.store.latest():
                if known.sample_hash == parent.y and known.taints and known is not table:
                    return dict.fromkeys(columns.rebased(known.taints, known, table.extent))
        return {}

    def split(
        self,
        cut: SplitSpec,
        call: CallContext,
        table: TracedTable | None,
        name: str,
        folds: Sequence[FoldResult] = (),
    ) -> Split:
        if cut.token not in self._splits:
            split = Split(
                site=call.site,
                rows=table.rows(name) if table else NO_ROWS,
                context=call.context,
                folds=cut.folds,
                shuffled=cut.shuffled,
                seeded=cut.seeded,
                groups=cut.groups,
                scheme=hash(tuple(fold.test for fold in folds)) if cut.redrawn and folds else None,
            )
            self._splits.put(cut.token, self.journal.add(split))
        return self._splits[cut.token]

    def partitioned(self, record: Partitioned, call: CallContext) -> None:
        parents = [self.parent(parent, call, call.first) for parent in record.parents]
        split = self.split(record.cut, call, parents[0], call.first)
        sides = (Role.UNKNOWN, Role.FOLD) if split.folds else roles.of_sides(call, parents[0].role)
        extra = self.target_taints(record.parents[0], parents[0])
        for side, role in zip((record.train, record.test), sides, strict=True):
            self.provenance.side(parents, side, role, split, extra)

    def resampled(self, record: Resampled, call: CallContext) -> None:
        sources = [self.provenance.resolve(source) for source in record.sources]
        if record.stacked and sum(len(source.ids) for source in sources) != record.result.size:
            return
        if any(source.key == record.result.key for source in sources):
            return
        table, grew = self.provenance.resampled(
            sources, record.sources, record.result, stacked=record.stacked
        )
        # Stacking drawn copies onto their originals is the earlier draw's doing.
        if grew and not (record.stacked and table.copied):
            name, data = (
                (call.estimator_name, call.data) if record.kind[0].isupper() else ("", call.first)
            )
            rows = replace(table.rows(data if record.kind != "sample" else ""), role=Role.UNKNOWN)
            event = Resample(
                site=call.site, rows=rows, name=name, context=call.context, kind=record.kind
            )
            table.copied |= {self.journal.add(event)}

    def joined(self, record: Joined) -> None:
        sources = [self.provenance.resolve(source) for source in record.sources]
        first = next((s for s in sources if s.link is not TableLink.UNKNOWN), sources[0])
        taints = (columns.rebased(dict.fromkeys(s.taints), s, first.extent) for s in sources)
        self.provenance.derive(first, record.result, columns.merged(*taints))

    def _narrowed(self, wide: TracedTable, narrow: TracedTable) -> None:
        if learn := self.models.choice_of_columns(wide, narrow):
            narrow.taints = {**narrow.taints, self.journal.add(learn): None}


_HINT = (
    "The rows split at {at} look as if they were {kind}, by code that the tracer does not follow."
)
_UNSEEN_STEP = (
    "The `{kind}` used at {at} was fitted out of sight, so what it learned from is unknown."
)
