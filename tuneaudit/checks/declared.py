"""TUN003: a declared column is in none of the program's tables."""

from collections.abc import Iterator

from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow


def unknown_column(workflow: Workflow) -> Iterator[Fault]:
    if not workflow.finished or not workflow.headers or not any(workflow.declared):
        return
    from difflib import get_close_matches

    places = {name: header.site for header in workflow.headers[::-1] for name in header.columns}
    spellings = {name.casefold(): name for name in places}
    for fact, column in workflow.declared._asdict().items():
        if column is None or column in places:
            continue
        close = [spellings[name] for name in get_close_matches(column.casefold(), spellings, n=1)]
        # Where some tables are out of sight, only a near miss shows that the name is wrong.
        if close or workflow.headers_complete:
            yield Fault(
                "TUN003",
                f"`{fact}` is declared to be `{column}`, but no table has that column, "
                "so nothing is held to it",
                Label(places[close[0]] if close else workflow.headers[0].site, f"no `{column}`"),
                (),
                f'Did you mean `{fact} = "{close[0]}"`?'
                if close
                else "Correct the name, or withdraw the fact for this program in `per-file-facts`.",
                (),
            )
