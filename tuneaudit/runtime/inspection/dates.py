"""Reads dates that a table holds as text, whose alphabetical order is seldom that of time."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.records import Positions

_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d:?\d\d)$")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELD = re.compile(rf"[0-9]{{1,18}}|(?<![a-z])(?:{'|'.join(_MONTHS)})")
_YEAR_DIGITS = 4


def from_iso(values: NDArray[Any]) -> NDArray[Any]:
    """Text in ISO 8601 as dates. Other values are given back as they are."""
    if isinstance(first := values[0], str) and first[4:5] == "-":
        with suppress(ValueError, TypeError):
            if _ZONE.search(first):  # numpy would warn the user's program about these.
                return np.array([_in_utc(value) for value in values.tolist()], "M8[us]")
            return values.astype("M8[us]")
    return values


def _in_utc(value: object) -> datetime | None:
    if not isinstance(value, str):
        return None
    return datetime.fromisoformat(value).astimezone(UTC).replace(tzinfo=None)


def possible_orders(texts: NDArray[Any]) -> list[Positions]:
    """The rank of each text in time, for each order of day and month that fits them all.

    Empty if the texts are not dates of one form with a full year. Times of day are left out.
    """
    distinct, codes = np.unique(texts.astype(str), return_inverse=True)
    fields = [_FIELD.findall(text.lower())[:3] for text in distinct.tolist()]
    if len(counts := set(map(len, fields))) != 1 or counts == {0}:
        return []
    columns = list(zip(*fields, strict=True))
    numbers = np.array([[*map(_number, column)] for column in columns])
    orders = _field_orders(columns, numbers)
    return [
        np.unique(numbers[order].T, axis=0, return_inverse=True)[1].ravel()[codes]
        for order in orders
    ]


def _number(field: str) -> int:
    return int(field) if field.isdigit() else _MONTHS.index(field) + 1


def _field_orders(columns: list[tuple[str, ...]], numbers: NDArray[Any]) -> list[list[int]]:
    """Each way to list the fields from the year down."""
    has_year = [min(map(len, column)) >= _YEAR_DIGITS for column in columns]
    if len(columns) == 1:  # A count, or digits that start with the year. A month alone recurs.
        return [[0]] if all(map(str.isdigit, columns[0])) and _starts_with_year(columns[0]) else []
    if has_year[0]:
        return [list(range(len(columns)))]
    if not has_year[-1]:
        return []
    if len(columns) == 2:
        return [[1, 0]]
    named = [n for n in (0, 1) if not columns[n][0].isdigit()]
    months = named or [n for n in (0, 1) if numbers[n].max() <= len(_MONTHS)]
    return [[2, month, 1 - month] for month in months]


def _starts_with_year(digits: tuple[str, ...]) -> bool:
    """False for `31122020` and `12312020`. A number of another length is taken as it stands."""
    return all(len(text) not in (6, 8) or text.startswith(("19", "20")) for text in digits)
