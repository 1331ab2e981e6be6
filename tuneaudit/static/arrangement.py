"""What is known of the order of a table's rows, and of what each row stands for."""

from typing import NamedTuple

from tuneaudit.workflow.places import Site


class Arrangement(NamedTuple):
    shuffled_at: Site | None = None
    sorted_by: tuple[str, ...] = ()
    descending: bool = False
    """Whether the rows were sorted with the newest first."""
    one_row_per: tuple[str, ...] = ()
    """The columns of which no value is in two rows."""
    lists_groups: bool = False
    """Whether the rows are the distinct values of that column, and nothing else."""
    is_noise: bool = False
    """Whether they are fresh random numbers. Smoothing those makes up data, not a feature."""

    def shuffled(self, site: Site) -> "Arrangement":
        return self._replace(shuffled_at=site, sorted_by=(), descending=False)


AS_LOADED = Arrangement()
