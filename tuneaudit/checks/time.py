"""TUN107 and TUN110: a model is given rows or values from after the time that it predicts."""

from collections.abc import Iterator
from typing import NamedTuple

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import can_both_run, scored_splits
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.dependence import Reach, Reading
from tuneaudit.workflow.events import Groups, Score, Select, Split
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.naming import is_known_in_advance, means_time

_BY_TIME = (
    "Sort the rows by time, then hold out the last ones or cross-validate with `TimeSeriesSplit`."
)
_OVERLAP = "each window overlaps its neighbours"
_DECLARE = (
    " If order does not matter here, ignore this line. If it does, the `time` setting holds every "
    "split to it."
)


class _Disorder(NamedTuple):
    """How a split lets later rows into training."""

    problem: str
    label: str
    remedy: str = _BY_TIME


def split_against_time(workflow: Workflow) -> Iterator[Fault]:
    tuning = {score for selection in workflow.of(Select) for score in selection.scores}
    for split, score in scored_splits(workflow):
        if (disorder := _disorder(split, score, workflow.declared.time)) is None:
            continue
        source = phrases.name_of(split.rows, "the data")
        if (column := workflow.declared.time) and column in score.rows.extent.columns:
            subject, story, severity = (
                f"{source} has the declared time `{column}`",
                [],
                Severity.ERROR,
            )
        elif (reason := _time_series(split, score, tuning=score in tuning)) is not None:
            made_of = (
                "is made of overlapping windows" if reason.text == _OVERLAP else "is a time series"
            )
            subject, story, severity = f"{source} {made_of}", [reason], None
        else:
            continue
        seen = "parts" if story and story[0].text == _OVERLAP else "the future"
        if split.shuffled_at and split.shuffled_at != split.site:
            story.append(Label(split.shuffled_at, "the rows are shuffled here"))
        yield Fault(
            "TUN107",
            f"{subject} but {disorder.problem}, so the model trains on {seen} of the rows "
            "that it is scored on",
            Label(split.site, disorder.label),
            (*story, phrases.spoiled(score)),
            disorder.remedy + ("" if severity else _DECLARE),
            (split, score),
            severity,
        )


def _disorder(split: Split, score: Score, declared: str | None) -> _Disorder | None:
    if split.shuffled:
        return _Disorder("is split at random", "splits the rows at random")
    if score.rows.extent.precedes(score.model.rows.extent):
        return _Disorder("is scored on its earlier part", "holds out the earlier rows")
    if (split.folds and split.forward is False) or _leaves_one_period_out(split, score):
        return _Disorder("is cut into folds that ignore time", "trains on later folds")
    times = [name for name in split.sorted_by if name == declared or means_time(name)]
    if split.forward and times and times[0] != split.sorted_by[0]:
        first, time = split.sorted_by[0], times[0]
        return _Disorder(
            f"is sorted by `{first}` before `{time}` and split by position",
            f"splits by `{first}`, not by `{time}`",
            f"Sort by `{time}` first, or split at a value of `{time}`.",
        )
    return None


def _leaves_one_period_out(split: Split, score: Score) -> bool:
    """Whether a loop scores each period in turn, and trains on all the others."""
    apart = score.rows.extent.separating_columns(score.model.rows.extent)
    return split.one_value and any(map(means_time, apart))


def _time_series(split: Split, score: Score, *, tuning: bool) -> Label | None:
    """The place that shows why the order of these rows matters to this split."""
    model = score.model
    apart = score.rows.extent.separating_columns(model.rows.extent)
    if split.groups is Groups.KEPT_APART or not all(map(means_time, apart)):
        return None  # each series is whole, on one side
    lead = model.labels.lead if model.labels else None
    lagged = any(reach.is_local and reach.earliest < 0 for reach in model.rows.reach)
    if not split.shuffled and (tuning or not (lead or (lagged and model.rows.timed))):
        return None
    if model.rows.timed and score.rows.timed:
        return Label(model.rows.timed, "the order of the rows matters here")
    if lead:
        return Label(lead.site, "the label is taken from later rows")
    for windows in sorted(model.rows.windows, key=lambda windows: windows.site.span()):
        single = not windows.per_recording(split.context.loops)
        if windows.overlapping and single and score.rows.cut_from(windows):
            return Label(windows.site, _OVERLAP)
    return None


def look_ahead(workflow: Workflow) -> Iterator[Fault]:
    for score in workflow.of(Score):
        if score.rows.held_out and score.rows.reach and can_both_run(score, score.model):
            ordered = sorted(score.rows.reach, key=lambda r: (r.site.span(), r.source, r.latest))
            for reach in ordered:
                if fault := _look_ahead(reach, score, workflow.declared.time):
                    yield fault


def _look_ahead(reach: Reach, score: Score, declared: str | None) -> Fault | None:
    labels = score.model.labels
    if reach.is_local and (labels is None or reach in labels.bundled):
        return None
    of_target = labels is not None and reach.source in labels.sources
    column = f" of `{reach.source}`" if reach.source else ""
    if reach.latest > 0 and _later_rows_matter(reach, score, declared):
        gaps = reach.reading is Reading.FILL
        problem = f"{'fills gaps from' if gaps else 'reads'} later rows{column}"
        label, remedy = "reads later rows", _REMEDIES[reach.reading]
    elif reach.latest == 0 and of_target and reach.is_local:
        gaps = False
        problem = f"reads the value{column} in the very row that is predicted"
        label = "includes the row being predicted"
        remedy = "Shift the column by one row first, so that the feature ends at the row before."
    else:
        return None
    return Fault(
        "TUN110",
        f"{reach.operation} {problem}, so a feature holds what is not known when the "
        "prediction is made",
        Label(reach.site, label),
        (Label(score.model.site, "the model is trained on it"), phrases.spoiled(score)),
        remedy,
        (score.model, score),
        # How many gaps there are is a fact about the data.
        Severity.WARNING if gaps else None,
    )


_WHOLE_SERIES = (
    "Use a trailing filter, or apply this one afresh to the rows that are known at each prediction."
)
_TRAILING = "Use a window that ends at the last row that is known when the prediction is made."
_REMEDIES = {
    Reading.SHIFT: "Leave it out of the features. Only the label may be taken from later rows.",
    Reading.WINDOW: _TRAILING,
    Reading.SUM: _TRAILING,
    Reading.FILL: "Fill gaps from earlier rows, as `ffill` does.",
    Reading.JOIN: "Join backward, so that each row gets the last record before it.",
    Reading.SCALING: "Take the statistics from the history alone, and scale the label by them.",
    Reading.FILTER: _WHOLE_SERIES,
    Reading.ARRAY_FILTER: _WHOLE_SERIES,
}


def _later_rows_matter(reach: Reach, score: Score, declared: str | None) -> bool:
    """Whether the rows are in time, and the model predicts them as they arrive.

    Words of a sentence, or samples of a finished recording, may read their neighbours.
    """
    rows, labels = score.rows, score.model.labels
    if reach.reading is Reading.ARRAY_FILTER and not (rows.windows or (labels and labels.lead)):
        return False
    if reach.reading is Reading.SCALING:
        return True
    if reach.is_local and is_known_in_advance(reach.source):
        return False
    columns = rows.extent.columns
    if declared in columns or (labels and labels.lead):
        return True
    by_time = bool(rows.split and rows.split.forward and not rows.split.shuffled)
    dated = any(map(means_time, columns))
    of_target = labels is not None and reach.source in labels.sources
    if reach.is_local:
        return of_target or by_time or dated
    if rows.windows and by_time:
        return labels is not None and labels.is_unnamed and (dated or len(columns) <= 1)
    if reach.reading is Reading.FILL:
        return rows.timed is not None or (dated and by_time)
    return of_target or rows.timed is not None or (dated and by_time)
