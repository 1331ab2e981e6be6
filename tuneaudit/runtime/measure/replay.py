"""Replays one score with some or all of its leaks taken out."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tuneaudit.checks import phrases
from tuneaudit.runtime.measure import folds, holdouts
from tuneaudit.runtime.measure.lineage import Assembly, Lineage, ReplayTable, StepOutput
from tuneaudit.runtime.measure.noise import ReplayedScore
from tuneaudit.runtime.measure.refusals import UNREPEATABLE, CannotReplay
from tuneaudit.runtime.measure.regrouping import RowGrouper
from tuneaudit.runtime.measure.tape import Tape, live
from tuneaudit.runtime.records import Fitted, LiveObjects, Searched, Validated
from tuneaudit.workflow.events import Learn, Resample, Score, Step
from tuneaudit.workflow.rows import Role

Leak = Learn | Resample


class Removal(NamedTuple):
    """What a replay does differently from the program."""

    left_in: Collection[Leak] = ()
    """The leaks that stay. They come before the others, whose inputs they are."""
    nested: bool = False
    """Whether the search that chose the settings is repeated inside each fold."""
    grouping: RowGrouper | None = None


class Replay:
    """Of a score, or of the folds of one."""

    def __init__(self, tape: Tape, scores: Sequence[Score]) -> None:
        if any(score not in tape.made_at for score in scores):
            raise CannotReplay(UNREPEATABLE)
        self._tape, self._scores, self._last = tape, scores, scores[-1]
        self._at = tape.made_at[self._last]
        self._record = tape.records[self._at]
        made = tape.record_of(self._last.model)
        self._pooled = made if isinstance(made, Validated) and made.predicts else None
        self.kept_columns = False
        """Whether the features have columns that no replayed step made."""

    def leaks(self) -> list[Leak]:
        """The estimators that learned from the scored rows, or multiplied them, in their order."""
        last, tape = self._last, self._tape
        learned = last.model.rows.learned | last.rows.learned
        steps = (s for s in learned if s.step is Step.TRANSFORMER)
        samplers = (r for r in last.model.rows.copied if is_sampler(tape, r))
        events: list[Leak] = [*steps, *samplers]
        return sorted((e for e in events if e.rows.meets(last.rows)), key=tape.position_of)

    def reported(self) -> ReplayedScore:
        record = self._record
        if isinstance(record, Searched) and record.search.winner is not None:
            return ReplayedScore(record.search.results[record.search.winner].scores)
        if len(self._scores) > 1 and not self._pooled:
            return ReplayedScore([s.value for s in self._scores if s.value is not None])
        return holdouts.recorded(self._tape, self._last)

    def without(self, removal: Removal) -> ReplayedScore:
        tape, record, metric = self._tape, self._record, self._last.metric
        lineage = self._lineage(removal.left_in)
        search = self._search() if removal.nested else None
        if isinstance(record, Validated | Searched):
            table = lineage.explain(live(record).X, self._at)
            self._check_found(removal, [table])
            return folds.cross_validated(record, table, metric, search, removal.grouping)
        if self._pooled:
            table = lineage.explain(live(self._pooled).X, tape.made_at[self._last.model])
            self._check_found(removal, [table])
            return folds.out_of_fold(self._pooled, table, live(record), search, removal.grouping)
        held = [holdouts.holdout(lineage, tape.made_at[score]) for score in self._scores]
        self._check_found(removal, [held[-1].train, held[-1].test])
        replayed = []
        for each, score in zip(held, self._scores, strict=True):
            fitted = None if search or removal.grouping else tape.record_of(score.model)
            replayed.append(
                each.replayed(search, folds.rechosen(fitted, each.train), removal.grouping)
            )
        return ReplayedScore([each.value for each in replayed]) if replayed[1:] else replayed[0]

    def _lineage(self, left_in: Collection[Leak]) -> Lineage:
        tape = self._tape
        learned = {
            learn: s for s in self._scores for learn in s.model.rows.learned | s.rows.learned
        }
        refitted = {
            token
            for learn, score in learned.items()
            if learn.step is not Step.HARMLESS
            and (learn.rows.meets(score.model.rows) or learn.rows.meets(score.rows))
            for token in tape.tokens_of(learn)
        }
        involved = {token for learn in learned for token in tape.tokens_of(learn)}
        fits = (r for r in tape.records if isinstance(r, Fitted))
        learners = {record.token for record in fits if record.spec.step is Step.TRANSFORMER}
        return Lineage(tape, refitted, learners - involved, {tape.position_of(e) for e in left_in})

    def _search(self) -> LiveObjects:
        """The search that chose the model's settings on the very folds that now score it."""
        score = self._last
        chosen = [choice for choice in score.model.tuned_by if choice.rows.meets(score.rows)]
        record = self._tape.record_of(chosen[-1]) if chosen else None
        if score.rows.role is not Role.FOLD or not isinstance(record, Searched):
            raise CannotReplay(
                "the settings were chosen by a loop or a study, not by a search object"
            )
        return live(record)

    def _check_found(self, removal: Removal, used: list[ReplayTable]) -> None:
        sources = [source for table in used for source in table.sources()]
        self.kept_columns |= any(isinstance(t, Assembly) and t.kept for t in sources)
        steps = [table.step for table in sources if isinstance(table, StepOutput)]
        tokens = {step.token for step in steps if isinstance(step, Fitted)}
        for leak in (leak for leak in self.leaks() if leak not in removal.left_in):
            if isinstance(leak, Learn):
                found = bool(mine := self._tape.tokens_of(leak)) and mine <= tokens
            else:
                found = any(step is self._tape.record_of(leak) for step in steps)
            if not found:
                name = phrases.step(leak) if isinstance(leak, Learn) else f"`{leak.kind}`"
                raise CannotReplay(f"code that was not traced changed the result of {name}")


def is_sampler(tape: Tape, event: Resample) -> bool:
    """Whether an estimator made the new rows, rather than the program's own code."""
    record = tape.record_of(event)
    return record is not None and hasattr(live(record).estimator, "fit_resample")
