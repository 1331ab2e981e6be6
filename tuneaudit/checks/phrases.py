"""How findings speak of the user's rows, steps and models."""

from collections.abc import Iterator

from tuneaudit.checks.queries import Use
from tuneaudit.workflow.events import Event, Learn, Score, Step
from tuneaudit.workflow.faults import Label
from tuneaudit.workflow.rows import Role, Rows

_ROLES = {
    Role.FOLD: "validation folds",
    Role.VALIDATION: "validation rows",
    Role.TEST: "test rows",
    Role.SUBMISSION: "rows to be predicted",
    Role.UNKNOWN: "rows",
}


def name_of(thing: Event | Rows, otherwise: str) -> str:
    return f"`{thing.name}`" if thing.name else otherwise


def held_out(rows: Rows) -> str:
    """`the test rows`, with the user's name for them if there is one."""
    name = f" (`{rows.name}`)" if rows.name and rows.role is not Role.FOLD else ""
    return f"the {_ROLES[rows.role]}{name}"


def step(learn: Learn) -> str:
    match learn.step:
        case Step.STATISTIC:
            return f"the {learn.kind or 'statistic'}"
        case Step.SELECTION:
            return f"the choice of features by {name_of(learn, learn.kind or 'score')}"
        case _:
            return name_of(learn, f"`{learn.kind}`" if learn.kind else "this step")


def split_off(rows: Rows) -> Iterator[Label]:
    if rows.split is not None:
        made = "are made" if rows.role is Role.FOLD else "are split off"
        yield Label(rows.split.site, f"the {_ROLES[rows.role]} {made} here")


def consequences(use: Use) -> tuple[Label, ...]:
    """Where the rows were set aside, and the score that suffers."""
    labels = tuple(split_off(use.rows))
    if labels and labels[0].site == use.site:
        return (Label(use.site, f"{labels[0].text}, and their score is optimistic"),)
    return (*labels, spoiled(use))


def learns(learn: Learn) -> str:
    """`scaler` learns from, or the median is taken from."""
    verb = {Step.STATISTIC: "is taken from", Step.SELECTION: "is made from"}.get(learn.step)
    return f"{step(learn)} {verb or 'learns from'}"


def spoiled(use: Use) -> Label:
    if isinstance(use, Score):
        return Label(use.site, "so this score is optimistic")
    return Label(use.site, "so any score of these predictions is optimistic")
