"""Column expressions, such as polars has: operations that wait for a frame to run on."""

from collections.abc import Callable

from tuneaudit.libraries import arrays
from tuneaudit.static.constants import string
from tuneaudit.static.data import projection, writing
from tuneaudit.static.data.mixing import mix
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import ColumnExpression, Const, Data, Form, Scalar, Seq, Value

MAX_DEPTH = 64
"""An expression that is built from more operations than this reads no particular column."""


def evaluated(frame: Data, value: Value) -> Value:
    """The value, or what it gives for this frame if it is an expression."""
    return value.on(frame) if isinstance(value, ColumnExpression) else value


def combined(operands: list[Value], operation: Callable[..., Value]) -> ColumnExpression:
    """The expression for `operation(*operands)`. It is named after the first that has a name."""
    inner = [value for value in operands if isinstance(value, ColumnExpression)]
    size = 1 + sum(value.size for value in inner)
    name = next((value.output for value in inner if value.output), None)
    if size > MAX_DEPTH:
        return ColumnExpression(lambda frame: Scalar(), name)
    return ColumnExpression(
        lambda frame: operation(*(evaluated(frame, v) for v in operands)), name, size
    )


def made(state: State, flags: frozenset[str], call: Call) -> ColumnExpression:
    """A function that starts an expression."""
    key = Seq(call.args) if len(call.args) > 1 else call.get(0) or Scalar()
    if "except" in flags:
        return ColumnExpression(lambda frame: projection.dropped(state, frame, key), None)
    if "column" not in flags:
        return combined(call.values(), lambda *values: mix(values))
    return ColumnExpression(lambda frame: projection.columns(state, frame, key), key)


def call_method(state: State, expression: ColumnExpression, name: str, call: Call) -> Value:
    if name == arrays.RENAMING:
        return ColumnExpression(expression.on, call.get(0, "name"), expression.size)
    if name == arrays.PARTITIONING:
        keys = Seq(call.args)
        return ColumnExpression(
            lambda frame: _within_groups(expression, frame, keys),
            expression.output,
            expression.size,
        )

    def run(receiver: Value, *values: Value) -> Value:
        args, named = list(values[: len(call.args)]), values[len(call.args) :]
        inner = Call(call.site, args, dict(zip(call.kwargs, named, strict=True)))
        if not isinstance(receiver, Data):
            return mix([receiver, *values])
        return state.send(receiver, name, inner)

    return combined([expression, *call.values()], run)


def _within_groups(expression: ColumnExpression, frame: Data, keys: Value) -> Value:
    grouped = frame.derived()
    grouped.group_by = projection.key_columns(frame, keys)
    result = expression.on(grouped)
    if isinstance(result, Data):
        result = result.derived()
        result.group_by = frame.group_by
    return result


def assigned(state: State, frame: Data, call: Call, onto: Data) -> Data:
    """`onto`, with a column for each expression among the arguments, as it runs on `frame`."""
    listed = [item for v in call.args for item in (v.items if isinstance(v, Seq) else [v])]
    for value in listed:
        if isinstance(value, ColumnExpression):
            writing.write(state, onto, value.output or Scalar(), value.on(frame))
        elif isinstance(value, Data) and value.form is Form.COLUMN and value.column:
            writing.write(state, onto, Const(value.column), value)
        elif string(value) is None:
            onto.taints |= value.all_taints()
    return onto
