"""Writes a run's looks to the ledger, and brings earlier ones back as events for the checks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

import xxhash

from tuneaudit.runtime.ledger.store import (
    LedgerEntry,
    LedgerError,
    LedgerFile,
    NewScore,
    StoredLook,
)
from tuneaudit.workflow.events import Event, Fit, Score
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site, Span
from tuneaudit.workflow.rows import Answer, Extent, Role, Rows

_AUTOMATION = ("PYTEST_CURRENT_TEST", "PYTEST_VERSION", "CI", "TF_BUILD", "JENKINS_URL")

# A write waits for the disk, which would slow a loop of tiny fits several times over. So after
# the first few, looks are spooled, with this many seconds between writes.
_PROMPT_WRITES = 4
_PAUSE = 1.0


def ledger_wanted() -> bool:
    """Not under pytest or in CI, where nobody changes a model in answer to a score."""
    return all(os.environ.get(name, "").lower() in ("", "0", "false") for name in _AUTOMATION)


def local_time(taken: str) -> str:
    return f"{datetime.fromisoformat(taken).astimezone():%Y-%m-%d %H:%M}"


@dataclass(frozen=True, eq=False)
class _EarlierSite:
    """The code of an earlier look may be gone, so it is shown where this run scores the rows."""

    now: Site

    def span(self) -> Span:
        return self.now.span()


class _DigestOnly(Extent):
    """The training rows of an earlier run."""

    def __init__(self, digest: str | None) -> None:
        self._digest = digest

    def overlaps(self, other: Extent) -> Answer:
        return Answer.UNKNOWN

    def covers(self, other: Extent) -> Answer:
        return Answer.UNKNOWN

    @property
    def digest(self) -> str | None:
        return self._digest


def _fingerprint(model: Fit) -> str:
    described = repr((model.kind, model.variant, model.rows.extent.digest))
    return xxhash.xxh3_128_hexdigest(described.encode())


class Ledger:
    """One run's use of the ledger. It never raises: what goes wrong is added to `problems`."""

    def __init__(self, file: LedgerFile) -> None:
        self.problems: list[str] = []
        self._file = file
        self._run = os.urandom(8).hex()
        self._writes, self._written = 0, 0.0
        self._spooled: set[str] = set()
        self._recorded: set[tuple[str, str, str]] = set()
        self._models: dict[str, dict[str, Score]] = {}
        """For each scored table, this run's first score of each model."""
        self._newest: dict[str, int] = {}
        """For each scored table, the last entry that this run's models could have reacted to."""

    @classmethod
    def for_project(cls, start: Path) -> Ledger:
        return cls(LedgerFile.for_project(Path(start)))

    def record(self, score: Score, row_keys: Iterable[int] = ()) -> bool:
        """Puts a score on disk if it is a look at a test set, and says whether it is one.

        `row_keys` are hashes that identify its rows whatever their columns.
        """
        table = score.rows.extent.digest
        if score.rows.role is not Role.TEST or score.model.dummy or score.earlier or table is None:
            return False
        model = _fingerprint(score.model)
        if self.problems or (table, model, score.metric) in self._recorded:
            return True
        span, size = score.site.span(), score.rows.extent.size
        cell = "" if span.cell is None else f":cell {span.cell}"
        look = StoredLook(
            table,
            size,
            model,
            score.model.kind,
            score.model.name,
            self._run,
            datetime.now(UTC).isoformat(timespec="seconds"),
            f"{Path(span.filename).name}{cell}:{span.row}".encode(errors="replace").decode(),
        )
        keys = () if table in self._models else [f"{size}:{key:016x}" for key in row_keys]
        new = NewScore(look, score.metric, score.value, keys)
        self._recorded.add((table, model, score.metric))
        first = self._models.setdefault(table, {}).setdefault(model, score) is score
        self._spooled.add(table)
        try:
            if first and (self._writes < _PROMPT_WRITES or monotonic() - self._written > _PAUSE):
                self._write([new])
            else:
                self._file.spool(new)
        except LedgerError as error:
            self._give_up(error)
        return True

    def _write(self, scores: Sequence[NewScore] = ()) -> None:
        self._newest |= dict.fromkeys(self._spooled, self._file.add(scores))
        self._spooled, self._writes, self._written = set(), self._writes + 1, monotonic()

    def recall(
        self,
        workflow: Workflow,
        leaks: Mapping[Score, Sequence[str]],
        repaired: Collection[Event] = (),
        *,
        interim: bool = False,
    ) -> Workflow:
        """The workflow with the looks of earlier runs before its own events.

        `leaks` gives the codes of the leaks that spoil each score. A look with a leak that the next
        run lacks stops counting, and so do this run's `repaired` scores. `interim` is for a
        notebook between cells, which is checked as if it had finished.
        """
        for score in workflow.of(Score):
            self.record(score)
        if self.problems or not self._models:
            return workflow
        over, scores = workflow.finished and not interim, list[Score]()
        by_model = {_fingerprint(s.model): tuple(codes) for s, codes in leaks.items()}
        changed: list[LedgerEntry] = []
        try:
            for entries, mine in self._test_sets():
                settled = self._settled(entries, mine, by_model, repaired)
                changed += (new for new, old in zip(settled, entries, strict=True) if new != old)
                scores += self._earlier([e for e in settled if not e.repaired], mine, over)
            # Before the end, a leak may only be missing because it is not yet certain.
            self._file.update(changed if workflow.finished else ())
        except LedgerError as error:
            self._give_up(error)
        if not scores:
            return workflow
        # With all their fits first, only this run's models can be an answer to an earlier score.
        fits = dict.fromkeys(score.model for score in scores)
        events = [*fits, *scores, *workflow.events]
        return Workflow(events, finished=workflow.finished, declared=workflow.declared)

    def _test_sets(self) -> Iterator[tuple[list[LedgerEntry], dict[str, Score]]]:
        """For each test set of this run: its entries, and this run's first score of each model."""
        if self._spooled:
            self._write()
        tables: dict[str, list[str]] = {}
        for table, test_set in self._file.test_sets(self._models).items():
            tables.setdefault(test_set, []).append(table)
        entries: dict[str, list[LedgerEntry]] = {}
        for entry in self._file.entries(tables):
            entries.setdefault(entry.look.test_set, []).append(entry)
        for test_set, listed in entries.items():
            newest = max(self._newest[table] for table in tables[test_set])
            mine = {m: s for table in tables[test_set] for m, s in self._models[table].items()}
            yield [entry for entry in listed if entry.id <= newest], mine

    def _settled(
        self,
        entries: list[LedgerEntry],
        mine: Mapping[str, Score],
        leaks: Mapping[str, tuple[str, ...]],
        repaired: Collection[Event],
    ) -> list[LedgerEntry]:
        """Mending a leak changes the model, but is no answer to its score."""
        withdrawn = {model for model, score in mine.items() if score in repaired}
        current: Counter[str] = Counter()
        for model in mine.keys() - withdrawn:
            current |= Counter(leaks.get(model, ()))
        runs = [entry.look.run for entry in entries]
        earlier = (run for run in reversed(runs) if run != self._run)
        last_run = next(earlier, None) if self._run in runs else None

        def settled(entry: LedgerEntry) -> LedgerEntry:
            if (model := entry.look.model) in withdrawn:
                return entry._replace(repaired=True)
            if model in mine:
                return entry._replace(leaks=leaks.get(model, ()), repaired=False)
            mended = entry.look.run == last_run and bool(Counter(entry.leaks) - current)
            return entry._replace(repaired=entry.repaired or mended)

        return [settled(entry) for entry in entries]

    def _earlier(
        self, entries: list[LedgerEntry], mine: Mapping[str, Score], finished: bool
    ) -> Iterator[Score]:
        runs = {entry.look.run for entry in entries}
        if not finished and self._run not in runs:
            return  # So far this run repeats old looks, and it may yet repeat the rest.
        past = [entry for entry in entries if entry.look.run != self._run]
        recalled = [entry for entry in past if entry.look.model not in mine]
        if not recalled and len(runs) > 1:
            # Every old model ran again, but the others were added after the first were scored.
            recalled = [entry for entry in past if entry.look.run == entries[0].look.run]
        latest = list(mine.values())[-1]
        first = next(score for score in mine.values() if score.rows.extent is latest.rows.extent)
        for entry in recalled:
            yield from _as_events(entry, first, mine.get(entry.look.model))

    def _give_up(self, error: LedgerError) -> None:
        self.problems.append(f"Looks of other runs are not counted: {error}")


def _as_events(entry: LedgerEntry, first: Score, repeat: Score | None) -> Iterator[Score]:
    look, site = entry.look, _EarlierSite(first.site)
    model = Fit(
        site=site,
        rows=Rows(_DigestOnly(repeat.model.rows.extent.digest if repeat else None)),
        name=look.name,
        kind=look.kind,
        variant=repeat.model.variant if repeat else look.model,
    )
    rows = Rows(first.rows.extent, first.rows.name, Role.TEST)
    when = f"{local_time(look.taken)}, {look.place}"
    for metric, value in entry.scores.items():
        yield Score(site=site, rows=rows, model=model, metric=metric, value=value, earlier=when)
