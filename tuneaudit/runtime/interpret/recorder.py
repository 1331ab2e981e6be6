"""Hands each record to the part that interprets it."""

from tuneaudit.runtime import records
from tuneaudit.runtime.interpret.data import DataFlow
from tuneaudit.runtime.interpret.journal import Journal, KeptCall, Study
from tuneaudit.runtime.interpret.models import FittedModels
from tuneaudit.runtime.interpret.scoring import Scoring
from tuneaudit.runtime.interpret.source import Sources
from tuneaudit.runtime.interpret.training import Training
from tuneaudit.runtime.records import Fingerprint, Positions, Record


class Recorder:
    def __init__(self, journal: Journal, sources: Sources, *, measuring: bool = False) -> None:
        self.journal, self.sources, self.measuring = journal, sources, measuring
        self.models = FittedModels()
        self.data = DataFlow(journal, self.models)
        self.scoring = Scoring(self.data, sources)
        self.training = Training(self.data, self.scoring)
        self._last_record_at = 0

    def take(self, record: Record) -> None:
        before, context_of = len(self.journal.events), self.sources.context_of
        match record:
            case records.Fitted():
                self.training.fitted(record, context_of(record.where))
            case records.Predicted():
                self.scoring.predicted(record, context_of(record.where))
            case records.Compared():
                self.scoring.compared(record, context_of(record.where))
            case records.Scored():
                self.scoring.scored(record, context_of(record.where))
            case records.Inspected():
                earlier = self.journal.events[self._last_record_at :]
                self.scoring.inspected(record, context_of(record.where), earlier)
            case records.Transformed():
                self.data.transformed(record, context_of(record.where))
            case records.Partitioned():
                self.data.partitioned(record, context_of(record.where))
            case records.Validated():
                self.training.validated(record, context_of(record.where))
            case records.Searched():
                self.training.searched(record, context_of(record.where))
            case records.Stopped():
                self.scoring.stopped(record, context_of(record.where))
            case records.Resampled():
                self.data.resampled(record, context_of(record.where))
            case records.Introduced():
                self.data.introduced(record)
            case records.Checkpointed():
                self.scoring.checkpointed(record, context_of(record.where))
            case records.Joined():
                self.data.joined(record)
            case records.FitSignature():
                self.models.sign(record.token, record.signature)
            case records.ImportancesRead() if model := self.models.find(record.by):
                self.models.ranked(model, record.weights)
            case records.Tried():
                studies, name = self.journal.studies, record.trial[0]
                trials = studies[name].trials if name in studies else []
                trials.append(record)
                studies[name] = Study(context_of(record.where), trials, before)
        self._last_record_at = before
        if self.measuring and (live := getattr(record, "live", None)):
            events = tuple(self.journal.events[before:])
            self.journal.kept.append(KeptCall(record, live, events, self._ids(_input(record))))

    def _ids(self, rows: Fingerprint | None) -> Positions | None:
        table = self.data.provenance.store.get(rows.key) if rows else None
        return table.ids_at(slice(None)) if table else None


def _input(record: Record) -> Fingerprint | None:
    match record:
        case records.Partitioned():
            return record.parents[0].X
        case records.Validated() | records.Searched():
            return record.parent.X if record.parent else None
        case records.Resampled():
            return record.sources[0]
    return getattr(record, "X", None)
