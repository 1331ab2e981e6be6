"""Interprets what is done to data: transforms, splits, draws and joins."""

from collections.abc import Sequence
from dataclasses import replace

from tuneaudit.runtime.interpret import columns, roles
from tuneaudit.runtime.interpret.journal import Journal, describe_site
from tuneaudit.runtime.interpret.models import FittedModels
from tuneaudit.runtime.interpret.provenance import Provenance
from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.interpret.tables import StepColumns, TableLink, TracedTable
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    Fingerprint,
    FoldResult,
    Introduced,
    Joined,
    Partitioned,
    Resampled,
    SplitInput,
    SplitSpec,
    Transformed,
)
from tuneaudit.runtime.rowsets import NO_ROWS, RowSet
from tuneaudit.workflow.events import Fit, Learn, Resample, Split, Step
from tuneaudit.workflow.rows import Role


class DataFlow:
    def __init__(self, journal: Journal, models: FittedModels) -> None:
        self.journal, self.models = journal, models
        self.provenance = Provenance(self._narrowed)
        self._splits: Recent[int, Split] = Recent(64)

    def resolve(self, new: Fingerprint, labels: int | None = None) -> TracedTable:
        """The table, with the steps whose results show in its values."""
        table = self.provenance.resolve(new, labels)
        for token, found in new.marked:
            model = self.models.get(token)
            learn = model.learn if model else None
            if learn and all(learn.site != known.site for known in table.taints):
                if new.size <= (learn.rows.extent.size or 0):
                    table.taints = {**table.taints, learn: found}
                    table.marked |= {learn}
        return table

    def confirm_markers(self, table: TracedTable, model: Fit | None = None) -> None:
        """A step whose result is in these rows learned from them, if it saw enough rows.

        With a `model`, it must have seen enough for the model's training rows as well.
        """
        needed = (
            table.extent.size + ((model.rows.extent.size or 0) if model else 0)
            if table.marked
            else 0
        )
        for learn in table.marked:
            extent = learn.rows.extent
            if type(extent) is RowSet and needed <= extent.size and not extent.shared(table.extent):
                if model is None or learn in model.rows.learned:
                    extent.include(table.extent)

    def introduced(self, record: Introduced) -> None:
        table = self.resolve(record.X)
        if record.part:
            self.provenance.part(table, record.part)

    def transformed(self, record: Transformed, call: CallContext) -> None:
        source, model = self.resolve(record.X), self.models.find(record.by)
        if record.result.size != record.X.size or record.result.key == record.X.key:
            return
        learn = model.learned(self.journal) if model else None
        if model is None and record.X.width > 1:
            learn = self._unseen_step(record.by.kind, call)
        self.provenance.derive(source, record.result, columns.through(source, record.result, learn))

    def _unseen_step(self, kind: str, call: CallContext) -> Learn:
        self.journal.unseen_steps[call.site] = (
            f"The `{kind}` used at {describe_site(call.site)} was fitted out of sight, so what it "
            "learned from is unknown."
        )
        return Learn(site=call.site, rows=NO_ROWS, step=Step.STATISTIC)

    def parent(self, parent: SplitInput, call: CallContext) -> TracedTable:
        """The table to be split."""
        table = self.resolve(parent.X, parent.y)
        self.confirm_markers(table)
        if parent.timed:
            table.timed = call.site
        return table

    def target_taints(self, parent: SplitInput, table: TracedTable) -> StepColumns:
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
        parents = [self.parent(parent, call) for parent in record.parents]
        split = self.split(record.cut, call, parents[0], call.first)
        sides = (
            (Role.UNKNOWN, Role.FOLD)
            if split.folds
            else roles.of_sides(call, parents[0].role, record.part)
        )
        extra = self.target_taints(record.parents[0], parents[0])
        for side, role in zip((record.train, record.test), sides, strict=True):
            self.provenance.side(parents, side, role, split, extra)

    def resampled(self, record: Resampled, call: CallContext) -> None:
        sources = [self.resolve(source) for source in record.sources]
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
        sources = [self.resolve(source) for source in record.sources]
        first = next((s for s in sources if s.link is not TableLink.UNKNOWN), sources[0])
        taints = (columns.rebased(dict.fromkeys(s.taints), s, first.extent) for s in sources)
        self.provenance.derive(first, record.result, columns.merged(*taints))

    def _narrowed(self, wide: TracedTable, narrow: TracedTable) -> None:
        if learn := self.models.choice_of_columns(wide, narrow):
            narrow.taints = {**narrow.taints, self.journal.add(learn): None}
