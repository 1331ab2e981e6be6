"""What rows are kept for."""

from collections.abc import Sequence

from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.workflow.naming import means_training, role_of
from tuneaudit.workflow.rows import Answer, Role, Rows


def _named(names: Sequence[str]) -> Role | None:
    if any(map(means_training, names)):
        return Role.UNKNOWN
    return next(filter(None, map(role_of, names)), None)


def of_sides(
    call: CallContext, parent: Role, part: tuple[int, int] | None = None
) -> tuple[Role, Role]:
    """The roles of a holdout split's two sides. The second is a test set unless it is named."""
    first, second = _named(call.targets[::2]), _named(call.targets[1::2])
    if part and len(call.targets) == part[1]:
        first, second = _named(call.targets[:1]), _named(call.targets[part[0] : part[0] + 1])
    elif len(call.targets) % 2:
        first = second = None
    held = parent if parent in (Role.VALIDATION, Role.TEST) else None
    return first or held or Role.UNKNOWN, second or held or Role.TEST


def when_scored(rows: Rows, training: Rows, named: Role | None) -> Role:
    """The role of rows that a model is scored on, when no observed split held them out."""
    overlap = rows.extent.overlaps(training.extent)
    # A part of a table that is called `train` may well be held out of it.
    if means_training(rows.name) and not ("[" in rows.name and overlap is Answer.NO):
        return Role.UNKNOWN
    if rows.split is not None:  # A training side, which is held out only from some other model.
        if overlap is not Answer.NO:
            return Role.UNKNOWN
        return Role.FOLD if rows.split.folds else named or Role.TEST
    if training.extent.size is None:
        return named or Role.UNKNOWN
    if rows.extent.covers(training.extent) is Answer.YES:
        return Role.UNKNOWN
    if training.extent.covers(rows.extent) is not Answer.NO:
        return named or Role.UNKNOWN
    if overlap is Answer.YES and rows.extent.covers(training.extent) is not Answer.NO:
        return Role.UNKNOWN
    return named or Role.TEST
