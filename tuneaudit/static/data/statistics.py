"""Statistics and rankings that are written by hand."""

from tuneaudit.static.data.holdouts import rows_of
from tuneaudit.static.data.mixing import as_data, rows_in
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Deferred, Evaluated, Forward, Loop, Taints, of, only, without
from tuneaudit.static.values import Data, Form, Scalar, Seq, Value, literal, summary, taints_of
from tuneaudit.workflow.events import Apply, Learn, Score, Step
from tuneaudit.workflow.places import Site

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
    key = (data.region, step)
    if key not in state.statistics:
        kind = _NAMES.get(kind, kind)
        kind = f"group {kind}" if data.form is Form.GROUPS else kind
        state.statistics[key] = learn(state, data, site, step, kind)
    return frozenset({state.statistics[key]})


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
    listed = isinstance(value, Seq) and value.exact
    if listed or data.form in (Form.ROW, Form.WINDOW) or not along_rows(axis):
        result = data.derived(form=Form.ROW if data.form is Form.ROW else Form.COLUMN)
        result.mask = None
        return result
    kept = only(taints, Learn, Loop, Evaluated, Forward) | set(map(Evaluated, of(Apply, taints)))
    return summary(kept | learned_statistic(state, data, kind, site, by_column=axis is not None))


def ranking(state: State, data: Data, kind: str, site: Site, name: str = "") -> Data:
    """Correlations, test statistics or importances: what features are chosen by."""
    step = learn(state, data, site, Step.SELECTION, _NAMES.get(kind, kind), name, target=True)
    return summary(frozenset({step}))


def rank_call(state: State, kind: str, call: Call) -> Value:
    tables = [data for value in call.values() if (data := rows_in(value))]
    if not tables or tables[0].form is Form.ROW or of(Score, call.taints()):
        return Scalar(call.taints())
    return ranking(state, as_data(tables[0]), kind, call.site)


def evaluated(state: State, data: Data, expressions: list[Value]) -> Taints:
    """The taints of polars expressions, once they are evaluated on `data`."""
    taints = taints_of(expressions)
    for deferred in of(Deferred, taints):
        column = data.derived()
        column.column, site = deferred.about
        taints |= learned_statistic(state, column, column.column, site)
    return without(taints, Deferred)
