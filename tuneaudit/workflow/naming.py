"""The little that names decide: what a holdout is for, and which columns are times or subjects.

A `means_` test is strict, since the name may be all the evidence. A `may_mean_` test is broad: it
only picks the columns whose values are then examined.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from tuneaudit.workflow.rows import Role

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_VALIDATION = re.compile(r"(^[xy]?(val|vali|vld|dev)$|valid|^val(set|data|loader))")
_PERHAPS_VALIDATION = frozenset({"v", "va", "cv", "xcv", "ycv", "eval", "xv", "yv"})
_TEST = re.compile(r"(^[xy]?(test|te$|tst$|ts$)|(?<!la)(?<!bes)(?<!fas)test$)")
_TRAINING = re.compile(r"(train|^[xy]?(tr|trn)$)")
_DATES = frozenset({"date", "dates", "datetime", "timestamp", "ds"})
_PERIODS = frozenset({"time", "ts", "hour", "day", "week", "month", "quarter", "year", "period"})
_PLANNED = re.compile(
    r"holiday|weekend|weekday|dayof|^dow$|calendar|season$|promo|plan|schedul|forecast|event"
)
_PERHAPS_TIME = _DATES | {"timestamps", "time", "dt", "day", "week", "month", "period"}
_LAGS = frozenset({"lag", "lags", "lagged", "roll", "rolling", "ewm", "ema", "sma"})
_PAST = _LAGS | {"prev", "previous", "prior", "last", "past", "ma", "yesterday"}
_SUBJECTS = "patient|subject|subj|participant|speaker|recording"
_SUBJECT = re.compile(rf"({_SUBJECTS})(id)?")
_PERHAPS_ENTITY = re.compile(
    rf"id|ids|uid|uuid|guid|mrn|serial|file|filename|fname|path|filepath|({_SUBJECTS}|customer"
    r"|client|user|person|session|account|member|device|author|writer|student|player|driver|animal"
    r"|group)(s|id|ids)?"
)
_MEASURES = frozenset(
    {"age", "count", "total", "mean", "avg", "type", "rate", "score", "size", "value", "weight"}
    | {"amount", "balance", "days", "months", "years", "length", "duration", "tenure", "segment"}
    | {"rating", "class", "category"}
)
_PROSE = frozenset({"text", "title", "body", "message", "content", "statement", "question"})
_NUMBERING = frozenset({"id", "ids", "nbr", "no", "num", "number", "code", "name"})


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def role_of(name: str) -> Role | None:
    """VALIDATION or TEST if the name says so."""
    if any(_VALIDATION.search(word) for word in words(name)):
        return Role.VALIDATION
    if any(_TEST.search(word) for word in words(name)):
        return Role.TEST
    return None if _PERHAPS_VALIDATION.isdisjoint(words(name)) else Role.VALIDATION


def means_training(name: str) -> bool:
    return any(_TRAINING.search(word) for word in words(name))


def means_date(column: str) -> bool:
    return not _DATES.isdisjoint(words(column))


def means_time(column: str) -> bool:
    """Whether a column of this name says when a row was recorded."""
    return means_date(column) or not _PERIODS.isdisjoint(words(column)[-1:])


def is_known_in_advance(column: str) -> bool:
    """Whether it belongs to the calendar or to a plan, so that later rows of it are known."""
    return means_time(column) or any(_PLANNED.search(word) for word in words(column))


def means_subject(column: str, others: Iterable[str]) -> bool:
    """Whether it names a person or recording that a model is meant to generalise beyond."""
    if words(column) == ("subject",) and any(name.lower() in _PROSE for name in others):
        return False  # the subject of a text
    rest = [word for word in words(column) if word not in _NUMBERING]
    return len(rest) == 1 and _SUBJECT.fullmatch(rest[0]) is not None


def may_mean_entity(column: str) -> bool:
    """Whether it could identify what several rows belong to, and is no measure of that."""
    parts = words(column)
    if parts[-1:] in (("id",), ("ids",)):
        return True
    return any(map(_PERHAPS_ENTITY.fullmatch, parts)) and _MEASURES.isdisjoint(parts)


def may_mean_time(column: str) -> bool:
    return not _PERHAPS_TIME.isdisjoint(words(column))


def means_lag(column: str) -> bool:
    return not _LAGS.isdisjoint(words(column))


def may_mean_past(column: str) -> bool:
    return not _PAST.isdisjoint(words(column))


def is_named_after(feature: str, column: str) -> bool:
    """Whether the feature is the column, or is named after it, as `city_Oslo` is."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(column)}(?![^\W_])", feature, re.IGNORECASE))
