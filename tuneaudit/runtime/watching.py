"""`watch()`: one search object that audits its own fits and scores."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, SupportsIndex, TypeVar, cast

from tuneaudit.lint.settings import settings_for
from tuneaudit.report.audit.report import AuditReport
from tuneaudit.runtime.observe.calls import TraceScope
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.recent import Memo
from tuneaudit.runtime.records import BlindSpot, CallStack, CodePosition, Record, Scored, Searched
from tuneaudit.runtime.session import Session

S = TypeVar("S")
_RECORDS = "_tuneaudit_records"
_LIMIT = "`watch` traces only this search's `fit` and `score`. What came before is only linted."


class Watched:
    """Mixed into a search's class. It adds no parameter, so the search clones as before.

    Its helpers are functions, since a private method could hide one of the search's own.
    """

    _plain: type

    def fit(self, X: Any, y: Any = None, **params: Any) -> Any:
        with _watching(self):
            return cast(Any, super()).fit(X, y, **params)

    def score(self, X: Any, y: Any = None, **params: Any) -> Any:
        with _watching(self):
            return cast(Any, super()).score(X, y, **params)

    @property
    def report(self) -> AuditReport:
        """The audit of this object's fits and scores so far."""
        session = Session(
            Path.cwd(), settings_for(Path.cwd()), title=self._plain.__name__, ledger=False
        )
        for record in (*vars(self).get(_RECORDS, ()), BlindSpot(None, _LIMIT)):
            session.add_record(record)
        return session.report_on_part()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return _blank, (self._plain,), self.__getstate__()


@contextmanager
def _watching(search: Watched) -> Iterator[None]:
    outer = OBSERVER.scope
    records: list[Record] = []
    # In a worker, no frame may be the user's.
    where = outer.where(sys._getframe())
    base = where if where.places else CallStack((CodePosition("<worker>", 1, 0, 1, 0),))
    scope = TraceScope(records.append, base=base, bottom=sys._getframe())
    scope.measuring, scope.declared = outer.measuring, outer.declared
    try:
        with OBSERVER.within(scope):
            yield
    finally:
        _keep(search, records)
        if outer.inside is None or outer.inside.observes:
            for record in records:
                outer.emit(record)


def _keep(search: Watched, records: list[Record]) -> None:
    kept: list[Record] = list(vars(search).get(_RECORDS, ()))
    for record in records:
        if isinstance(record, Scored):
            # A pickled search has lost its token, but it is still the last fit.
            token = next((r.token for r in reversed(kept) if isinstance(r, Searched)), None)
            record = record._replace(by=record.by._replace(token=token, signature=None))
        if isinstance(record, Scored | Searched):
            record = record._replace(live=None)
        kept.append(record)
    setattr(search, _RECORDS, tuple(kept))


@Memo
def _watched_class(plain: type) -> type:
    return type(plain.__name__, (Watched, plain), {"_plain": plain, "__doc__": plain.__doc__})


def _blank(plain: type) -> object:
    return object.__new__(_watched_class(plain))


def watch(search: S) -> S:
    """The same search, with its fits and scores audited. `search.report` is the result.

    It can be cloned, pickled and nested as the original can. The original is left as it is.
    """
    if isinstance(search, Watched):
        return search
    if "BaseSearchCV" not in {base.__name__ for base in type(search).__mro__}:
        raise TypeError(
            f"`watch` takes a search object such as GridSearchCV, not a {type(search).__name__}. "
            "For anything else, use `with tuneaudit.audit():`."
        )
    watched = copy(search)
    watched.__class__ = _watched_class(type(search))
    return watched
