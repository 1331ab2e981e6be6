"""Statistics and rankings that are written by hand."""

from collections.abc import Callable
from dataclasses import replace

from tuneaudit.libraries import arrays
from tuneaudit.static.constants import literal, string
from tuneaudit.static.data import sliding
from tuneaudit.static.data.holdouts import rows_of
from tuneaudit.static.data.mixing import as_data, rows_in
from tuneaudit.static.data.ordering import one_row_per
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import (
    Dates,
    Evaluated,
    Forward,
    Loop,
    Taints,
    Timed,
    of,
    only,
    without,
)
from tuneaudit.static.values import (
    ColumnExpression,
    Data,
    Dict,
    Form,
    Rank,
    Scalar,
    Seq,
    Value,
    summary,
)
from tuneaudit.workflow.events import Apply, Learn, Resample, Score, Step
from tuneaudit.workflow.naming import means_date
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer

_NAMES = {
    "std": "standard deviation",
    "var": "variance",
    "min": "minimum",
    "max": "maximum",
    "value_counts": "count of each value",
    "corr": "correlation",
    "corrwith": "correlation",
    "agg": "aggregate",
    "aggregate": "aggregate",
    "describe": "summary",
    "size": "count",
    "Counter": "count of each value",
    "cov": "covariance",
    "svd": "SVD",
    "qcut": "`qcut` binning",
}


def learn(
    state: State,
    data: Data,
    site: Site,
    step: Step,
    kind: str,
    name: str = "",
    target: bool = False,
    *,
    transforms_new_rows: bool = True,
    reads: Callable[[str], bool] | None = None,
) -> Learn:
    return state.emit(
        Learn(
            site=site,
            rows=rows_of(state, data),
            name=name,
            context=state.context,
            step=step,
            kind=kind,
            sees_target=target,
            transforms_new_rows=transforms_new_rows,
            column=(data.column or "") if step is not Step.SELECTION and not name else "",
            reads_column=reads,
            group_by=tuple(origin.name for origin in data.group_by),
        )
    )


def learned_statistic(
    state: State, data: Data, kind: str, site: Site, *, by_column: bool = False
) -> Taints:
    """Statistics of the same rows in one statement, as in a z-score, count as one step."""
    step = Step.TRANSFORMER if state.fitting else Step.STATISTIC
    kind = kind.removeprefix("nan")
    by_column |= data.column is not None or data.form in (Form.GROUPS, Form.COLUMN)
    if kind in ("max", "amax") and not by_column:
        step = Step.HARMLESS  # a scale constant, such as the pixel maximum
    elif kind in ("min", "max") and (of(Dates, data.taints) or means_date(data.column or "")):
        step = Step.HARMLESS  # the origin that days are counted from
    elif kind == "first" or any(r.kind in arrays.FANNING_OUT for r in of(Resample, data.taints)):
        step = Step.HARMLESS  # where a series starts, or the items of one row put together again
    key = (data.region, step, data.group_by and (data.group_by, data.column))
    if key not in state.statistics:
        kind = _NAMES.get(kind, kind)
        kind = f"group {kind}" if data.form is Form.GROUPS or data.group_by else kind
        state.statistics[key] = learn(state, data, site, step, kind)
    return frozenset({state.statistics[key]})


def aggregated(state: State, groups: Data, kind: str, call: Call) -> Value:
    """One row for each group, with a statistic of each column that the call names."""
    result = statistic(state, groups, kind, None, call.site)
    if (
        not isinstance(result, Data)
        or result.rank is not Rank.SUMMARY
        or result.form is Form.GROUPS
    ):
        return result
    for name in _aggregated_columns(call):
        column = groups.derived()
        column.column = name
        result.taints |= learned_statistic(state, column, kind, call.site)
    keys = tuple(origin.name for origin in groups.group_by)
    result.region.note_columns(keys)
    result.arrangement = one_row_per(keys)
    if keys and groups.rank:
        _carry_steps(state, groups, result, call)
    return result if keys else result.tainted(only(groups.taints, Timed))  # periods of time


def _carry_steps(state: State, groups: Data, result: Data, call: Call) -> None:
    """A step that learned across the groups has also learned from every row of their summary."""
    keys = {origin.name for origin in groups.group_by}
    copies = {
        step: state.emit(replace(step, rows=replace(step.rows, extent=result.region)))
        for step in sorted(of(Learn, groups.all_taints()), key=state.workflow.order)
        if step.step is not Step.HARMLESS
        and not keys.issubset(step.group_by)
        and step.rows.extent.covers(groups.region) is Answer.YES
    }

    def carried(taints: Taints) -> Taints:
        return frozenset(copies[step] for step in of(Learn, taints) if step in copies)

    result.taints |= carried(groups.taints)
    named = _aggregated_columns(call)
    result.columns = {
        column: found
        for column, taints in groups.columns.items()
        if (column in named or not named) and (found := carried(taints))
    }


def _aggregated_columns(call: Call) -> list[str]:
    names: list[object] = []
    for value in call.values():
        match value:
            case Dict():
                names += value.entries
            case Seq(is_tuple=True, items=[column, _]):
                names.append(string(column))
            case ColumnExpression():
                names.append(string(value.output))
    return [name for name in names if isinstance(name, str)]


def along_rows(axis: Value | None) -> bool:
    """Whether a reduction over `axis` combines several rows."""
    if isinstance(axis, Seq):
        return any(literal(item) == 0 for item in axis.items)
    return literal(axis) in (None, 0, "index", "rows")


def statistic(state: State, value: Value, kind: str, axis: Value | None, site: Site) -> Value:
    data = rows_in(value)
    taints = value.all_taints()
    if data is not None and of(Score, taints) and not along_rows(axis):
        return data.derived()  # an error for each row
    if data is None or of(Score, taints):
        return (
            Scalar(without(taints, Apply) if data else taints)
            if data is None or data.form is not Form.GROUPS
            else data.derived()
        )
    listed = isinstance(value, Seq) and (value.exact or (kind == "sum" and _are_columns(value)))
    if listed or data.form in (Form.ROW, Form.WINDOW) or not along_rows(axis):
        result = data.derived(form=Form.ROW if data.form is Form.ROW else Form.COLUMN)
        result.mask = None
        return result if listed else result.tainted(sliding.statistic_of(data, site))
    kept = only(taints, Learn, Loop, Evaluated, Forward) | set(map(Evaluated, of(Apply, taints)))
    return summary(kept | learned_statistic(state, data, kind, site, by_column=axis is not None))


def _are_columns(terms: Seq) -> bool:
    return all(isinstance(t, Data) and t.form is Form.COLUMN and t.rank for t in terms.items)


def ranking(
    state: State, data: Data, kind: str, site: Site, name: str = "", *, alone: bool = False
) -> Data:
    """Correlations, test statistics or importances: what features are chosen by.

    `alone` says that it is taken from `data` and nothing else.
    """
    kind = _NAMES.get(kind, kind)
    reads = data.schema.lists if alone and data.schema else None
    step = learn(state, data, site, Step.SELECTION, kind, name, target=True, reads=reads)
    return summary(frozenset({step}))


def rank_call(state: State, kind: str, call: Call) -> Value:
    tables = [data for value in call.values() if (data := rows_in(value))]
    if not tables or tables[0].form is Form.ROW or of(Score, call.taints()):
        return Scalar(call.taints())
    if len(tables) == 1 and not tables[0].rank and of(Learn, tables[0].taints):
        return tables[0].derived()  # scores of features, put in order
    return ranking(state, as_data(tables[0]), kind, call.site, alone=len(tables) == 1)
