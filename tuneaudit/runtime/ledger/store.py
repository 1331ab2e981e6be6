"""The ledger's file: an SQLite database of digests and scores. docs/ledger.md gives its format."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from time import time_ns
from typing import NamedTuple

FORMAT = 2
LOCK_TIMEOUT = 10.0

_SPOOLED = ".look"
_PROJECT_MARKS = ("pyproject.toml", "tuneaudit.toml", ".git")
# The statements that make each format from the one before.
_MIGRATIONS = (
    (
        # AUTOINCREMENT keeps the number of a forgotten look from passing to another.
        """CREATE TABLE looks (
            id INTEGER PRIMARY KEY AUTOINCREMENT, test_set TEXT NOT NULL, test_rows INTEGER,
            model TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, run TEXT NOT NULL,
            taken TEXT NOT NULL, place TEXT NOT NULL, UNIQUE (test_set, model))""",
        """CREATE TABLE scores (
            look INTEGER NOT NULL REFERENCES looks ON DELETE CASCADE, metric TEXT NOT NULL,
            value REAL, PRIMARY KEY (look, metric))""",
    ),
    (
        "CREATE TABLE row_keys (key TEXT PRIMARY KEY, test_set TEXT NOT NULL)",
        "INSERT INTO row_keys SELECT DISTINCT test_set, test_set FROM looks",
        "ALTER TABLE looks ADD COLUMN leaks TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE looks ADD COLUMN repaired INTEGER NOT NULL DEFAULT 0",
    ),
)
_AMONG = "IN (SELECT value FROM json_each(?))"


class LedgerError(Exception):
    """The file cannot be read or written. It is left as it was."""


class StoredLook(NamedTuple):
    test_set: str
    test_rows: int | None
    model: str
    """A digest of the model's class, settings and training rows."""
    kind: str
    name: str
    run: str
    taken: str
    place: str


class NewScore(NamedTuple):
    look: StoredLook
    """Its `test_set` is a digest of the scored table."""
    metric: str
    value: float | None
    keys: Sequence[str] = ()
    """Other digests that identify the same rows, such as those of their labels."""


class LedgerEntry(NamedTuple):
    id: int
    look: StoredLook
    scores: Mapping[str, float | None]
    leaks: tuple[str, ...]
    """The code of each leak that spoiled the look."""
    repaired: bool
    """Whether the look was taken again without one of those leaks, and so no longer counts."""


class LedgerFile(NamedTuple):
    """Each method is one transaction on a connection of its own, so threads and forks are safe."""

    path: Path

    @staticmethod
    def for_project(start: Path) -> "LedgerFile":
        start = start.resolve()
        folders = (start, *start.parents)
        root = next((f for f in folders if any((f / m).exists() for m in _PROJECT_MARKS)), start)
        return LedgerFile(root / ".tuneaudit" / "ledger.sqlite3")

    def add(self, scores: Iterable[NewScore] = ()) -> int:
        """Keeps the first sight of a look and of each metric. Returns the newest look's number."""
        with self._transaction() as db:
            for score in scores:
                _insert(db, score)
            return int(db.execute("SELECT max(id) FROM looks").fetchone()[0] or 0)

    def spool(self, score: NewScore) -> None:
        """Leaves the score in a file for the next transaction, of any process, to add.

        This does not wait for the disk, as a transaction does, and still outlives a kill.
        """
        try:
            with open(f"{self.path}.{time_ns():020}-{score.look.run}{_SPOOLED}", "x") as file:
                file.write(json.dumps(score))
        except OSError as error:
            raise LedgerError(f"cannot write beside the ledger {self.path}: {error}") from error

    def test_sets(self, digests: Collection[str]) -> dict[str, str]:
        """The test set that each scored table belongs to."""
        query = f"SELECT key, test_set FROM row_keys WHERE key {_AMONG}"
        with self._transaction() as db:
            return dict(db.execute(query, [json.dumps(list(digests))]))

    def entries(self, test_sets: Collection[str] | None = None) -> list[LedgerEntry]:
        """Oldest first."""
        if not self.path.exists():
            return []
        where, values = "", []
        if test_sets is not None:
            where, values = f"WHERE test_set {_AMONG}", [json.dumps(list(test_sets))]
        query = f"""SELECT looks.*, metric, scores.value FROM looks JOIN scores ON look = id
            {where} ORDER BY id, scores.rowid"""
        entries: dict[int, LedgerEntry] = {}
        scores: dict[int, dict[str, float | None]] = {}
        with self._transaction() as db:
            for id_, *look, leaks, repaired, metric, value in db.execute(query, values):
                scores.setdefault(id_, {})[metric] = value
                entries[id_] = LedgerEntry(
                    id_, StoredLook(*look), scores[id_], tuple(leaks.split()), bool(repaired)
                )
        return list(entries.values())

    def update(self, entries: Iterable[LedgerEntry]) -> None:
        """Stores their `leaks` and `repaired`."""
        values = [(" ".join(entry.leaks), entry.repaired, entry.id) for entry in entries]
        if values:
            with self._transaction() as db:
                db.executemany("UPDATE looks SET leaks = ?, repaired = ? WHERE id = ?", values)

    def forget(self, numbers: Collection[int]) -> None:
        with self._transaction() as db:
            db.executemany("DELETE FROM looks WHERE id = ?", [(number,) for number in numbers])
            db.execute("DELETE FROM row_keys WHERE test_set NOT IN (SELECT test_set FROM looks)")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(exist_ok=True)
                (self.path.parent / ".gitignore").write_text("*\n")
            connection = sqlite3.connect(self.path, timeout=LOCK_TIMEOUT, isolation_level=None)
            with closing(connection) as db:
                db.execute("PRAGMA foreign_keys = ON")
                db.execute("BEGIN IMMEDIATE")
                self._migrate(db)
                added = self._add_spooled(db)
                yield db
                db.execute("COMMIT")
            for file in added:
                file.unlink(missing_ok=True)
        except (sqlite3.Error, OSError) as error:
            raise LedgerError(f"cannot use the ledger {self.path}: {error}") from error

    def _migrate(self, db: sqlite3.Connection) -> None:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise LedgerError(
                f"the ledger {self.path} has format {found}, and this tuneaudit reads format "
                f"{FORMAT}: upgrade tuneaudit"
            )
        for reached, statements in enumerate(_MIGRATIONS[found:], found + 1):
            for statement in (*statements, f"PRAGMA user_version = {reached}"):
                db.execute(statement)

    def _add_spooled(self, db: sqlite3.Connection) -> list[Path]:
        added = []
        for file in sorted(self.path.parent.glob(f"*{_SPOOLED}")):
            try:
                look, *rest = json.loads(file.read_bytes())
            except (ValueError, FileNotFoundError):  # It is being written, or was just added.
                continue
            _insert(db, NewScore(StoredLook(*look), *rest))
            added.append(file)
        return added


def _insert(db: sqlite3.Connection, score: NewScore) -> None:
    look = score.look._replace(test_set=_test_set(db, [score.look.test_set, *score.keys]))
    find = "SELECT id FROM looks WHERE test_set = ? AND model = ?"
    insert = f"INSERT INTO looks ({', '.join(look._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    known = db.execute(find, (look.test_set, look.model)).fetchone()
    id_ = known[0] if known else db.execute(insert, look).lastrowid
    db.execute("INSERT OR IGNORE INTO scores VALUES (?, ?, ?)", (id_, score.metric, score.value))


def _test_set(db: sqlite3.Connection, keys: Sequence[str]) -> str:
    """The oldest test set with any of these keys. Others that have one of them join it."""
    query = f"SELECT test_set FROM row_keys WHERE key {_AMONG} GROUP BY 1 ORDER BY min(rowid)"
    first, *others = [name for (name,) in db.execute(query, [json.dumps(keys)])] or keys[:1]
    for other in others:
        db.execute("UPDATE OR IGNORE looks SET test_set = ? WHERE test_set = ?", (first, other))
        db.execute("DELETE FROM looks WHERE test_set = ?", (other,))  # The same model, seen twice.
        db.execute("UPDATE row_keys SET test_set = ? WHERE test_set = ?", (first, other))
    db.executemany("INSERT OR IGNORE INTO row_keys VALUES (?, ?)", [(key, first) for key in keys])
    return first
