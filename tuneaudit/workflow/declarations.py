"""What the user states about the data, in the settings or as arguments of `audit()`."""

from collections.abc import Collection
from typing import NamedTuple

from tuneaudit.workflow.places import Site


class Declarations(NamedTuple):
    """Names of columns. None means that nothing is declared."""

    target: str | None = None
    """What is predicted. No feature may hold it."""
    group: str | None = None
    """The entity that must be unseen when its rows are scored."""
    time: str | None = None
    """When a row was recorded. Training rows must come before the rows that are scored."""


UNDECLARED = Declarations()


class Header(NamedTuple):
    """The names of all the columns of one table."""

    site: Site
    columns: Collection[str]
