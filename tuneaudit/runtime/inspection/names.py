"""The little that a column's name says."""

import re

from tuneaudit.workflow.naming import words

_ID = re.compile(
    r"(id|ids|uid|uuid|guid|mrn|serial|file|filename|fname|path|filepath"
    r"|(patient|customer|client|subject|user|person|participant|speaker|session|recording|account"
    r"|member|device|author|writer|student|player|driver|animal|group)(s|id|ids)?)"
)
_MEASURE = words(
    "age count total mean avg type rate score size value weight amount balance days months years "
    "length duration tenure segment rating class category"
)
_TIME = words("date dates datetime timestamp timestamps time ds dt day week month period")
_LAG = words("lag lags lagged roll rolling ewm ema sma")
_PAST = _LAG + words("prev previous prior last past ma yesterday")


def names_an_entity(name: str) -> bool:
    parts = words(name)
    if parts[-1:] in (("id",), ("ids",)):
        return True
    return any(_ID.fullmatch(part) for part in parts) and set(parts).isdisjoint(_MEASURE)


def names_a_time(name: str) -> bool:
    return not set(words(name)).isdisjoint(_TIME)


def names_a_lag(name: str) -> bool:
    return not set(words(name)).isdisjoint(_LAG)


def names_the_past(name: str) -> bool:
    return not set(words(name)).isdisjoint(_PAST)


def is_made_from(feature: str, column: str) -> bool:
    """Whether the feature is the column, or is named after it, as `city_Oslo` is."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(column)}(?![^\W_])", feature, re.IGNORECASE))
