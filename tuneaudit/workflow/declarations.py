"""What the user states about the data, in the settings or as arguments of `audit()`."""

from typing import NamedTuple


class Declarations(NamedTuple):
    """Names of columns. None means that nothing is declared."""

    target: str | None = None
    """What is predicted. No feature may hold it."""
    group: str | None = None
    """The entity that must be unseen when its rows are scored."""
    time: str | None = None
    """When a row was recorded. Training rows must come before the rows that are scored."""


UNDECLARED = Declarations()
