"""Where the source sends the result of a call. A comparison by `==` or `-` cannot be observed."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tuneaudit.libraries.modelling import FITS, PREDICTS
from tuneaudit.workflow.naming import words

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MODEL_METHODS = FITS | PREDICTS
_COLLECTS = frozenset({"append", "extend", "add", "insert", "update"})
_LABELS = re.compile(r"\b(y|y(te|test|val|true)|target|actuals?|truth|true|observed)\b")
_NOT_HELD_OUT = re.compile(r"\b(train|tr|mean|std|sd|mu|min|max|scale|scaler|names?)\b")
_METRIC = re.compile(
    r"\b(r?ms[lp]?e|[sw]?ma[ps]?e|r2|auc|f1|acc|accuracy|loss|criterion|crit|errors?|score|metrics?"
    r"|eval|evaluate|report|crosstab|corr|corrcoef|pearsonr|spearmanr|eq|ne|equal|pinball|brier)\b"
)


class Usage(NamedTuple):
    calls: list[ast.Call]
    """Those that are given the value, or something made from it."""
    comparison: ast.expr | None
    """The first expression that holds it against other values."""
    after_a_fit: bool
    """Whether a model may be fitted before that comparison is reached."""
    returned: bool


class Follower:
    """Follows one value through the statements after it, by the names and keys that hold it."""

    def __init__(self, origin: ast.expr | ast.stmt, target: str = "") -> None:
        """`target` is the name of the column that the model was fitted to, if it is known."""
        self._origin, self._target = origin, target
        self._names: set[str] = set()
        self._keys: set[str] = set()
        self._fitted = False

    def through(self, scope: ast.AST, first_line: int = 0) -> Usage:
        calls, comparison, returned, after_a_fit = list[ast.Call](), None, False, False
        for statement, parts in _statements(scope):
            if (statement.end_lineno or 0) < first_line:
                continue
            nodes = [node for part in parts for node in ast.walk(part)]
            for node in nodes:
                if isinstance(node, ast.comprehension) and self._holds(node.iter):
                    self._bind(node.target)
                self._keys.update(key for key, value in _columns(node) if self._holds(value))
            if not any(map(self._is_value, nodes)):
                self._fitted |= any(_name_of(node) in (*FITS, "train") for node in nodes)
                self._names -= _rebound(statement)
                continue
            calls += (
                n for n in nodes if isinstance(n, ast.Call) and any(map(self._holds, _given(n)))
            )
            if comparison is None:
                comparison, after_a_fit = next(filter(self._compares, nodes), None), self._fitted
            returned |= isinstance(statement, ast.Return) or any(
                isinstance(n, ast.Yield) for n in nodes
            )
            if any(map(self._holds, parts)):
                self._spread(statement)
        assert comparison is None or isinstance(comparison, ast.expr)
        return Usage(calls, comparison, after_a_fit, returned)

    def _is_value(self, node: ast.AST) -> bool:
        match node:
            case _ if node is self._origin:
                return True
            case ast.Name(id=name, ctx=ast.Load()):
                return name in self._names
            case ast.Attribute(attr=key, ctx=ast.Load()) | ast.Constant(value=str(key)):
                return key in self._keys
        return False

    def _holds(self, node: ast.AST) -> bool:
        """A model that is given the value does not, and a table holds it only under its key."""
        if self._is_value(node):
            return True
        if _name_of(node) in _MODEL_METHODS:
            return False
        if isinstance(node, ast.Call) and _columns(node):
            return self._holds(node.func)
        return any(map(self._holds, ast.iter_child_nodes(node)))

    def _compares(self, node: ast.AST) -> bool:
        match node:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
                operands = [left, right]
            case ast.BinOp(
                left=ast.BinOp(op=ast.Div()) as ratio, op=ast.Sub(), right=ast.Constant()
            ):
                operands = [ratio.left, ratio.right]
            case ast.BinOp(left=left, op=ast.Sub(), right=right):
                operands = [left, right]
            case (
                ast.Attribute(value=table, attr=key)
                | ast.Subscript(value=table, slice=ast.Constant(value=str(key)))
            ) if key == self._target:
                return self._holds(table)  # The labels of the rows that the predictions picked.
            case ast.BinOp(left=left, right=right) | ast.Subscript(value=left, slice=right):
                # As in a ratio, a count of true positives, or the labels of the top ranks.
                return any(
                    self._holds(a) and self._names_labels(b)
                    for a, b in ((left, right), (right, left))
                )
            case ast.Call() if _METRIC.search(" ".join(words(_name_of(node)))):
                receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
                operands = _given(node) + (receiver if len(node.args) == 1 else [])
            case _:
                return False
        varying = [each for each in operands if not isinstance(each, ast.Constant)]
        return len(varying) > 1 and any(map(self._holds, varying))

    def _names_labels(self, node: ast.expr) -> bool:
        for each in ast.walk(node):
            match each:
                case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                    said = " ".join(words(name))
                    if name == self._target or (
                        _LABELS.search(said) and not _NOT_HELD_OUT.search(said)
                    ):
                        return not self._holds(node)
        return False

    def _spread(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=targets):
                for target in targets:
                    self._bind(target)
            case (
                ast.AugAssign(target=target) | ast.AnnAssign(target=target) | ast.For(target=target)
            ):
                self._bind(target)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method))):
                if method in _COLLECTS:
                    self._bind(owner)

    def _bind(self, target: ast.expr) -> None:
        match target:
            case ast.Name(id=name):
                self._names.add(name)
            case ast.Tuple(elts=members) | ast.List(elts=members):
                for member in members:
                    self._bind(member)
            case (
                ast.Subscript(
                    slice=ast.Constant(value=str(key))
                    | ast.Tuple(elts=[_, ast.Constant(value=str(key))])
                ) as item
            ):
                self._keys.add(key)
                if isinstance(item.value, ast.Name) and item.value.id.endswith("s"):
                    self._names.add(item.value.id)  # A dictionary of them, to be looped over.
            case ast.Attribute(attr=key) if key not in ("loc", "iloc"):
                self._keys.add(key)
            case ast.Subscript(value=owner) | ast.Attribute(value=owner) | ast.Starred(value=owner):
                self._bind(owner)


def _statements(scope: ast.AST) -> Iterator[tuple[ast.stmt, list[ast.AST]]]:
    """Each statement of a function or module in order, with its own expressions."""
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, (*_SCOPES, ast.expr)):
            continue
        if isinstance(child, ast.stmt):
            parts = ast.iter_child_nodes(child)
            yield child, [part for part in parts if isinstance(part, ast.expr | ast.withitem)]
        yield from _statements(child)


def _columns(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """The named columns that `assign(...)` adds, or that a table is made from."""
    match node:
        case ast.Call(func=ast.Attribute(attr="assign"), keywords=keywords):
            return [(keyword.arg, keyword.value) for keyword in keywords if keyword.arg]
        case ast.Call(args=[ast.Dict(keys=keys, values=values), *_]) if _name_of(node)[
            :1
        ].isupper():
            pairs = zip(keys, values, strict=True)
            return [
                (str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant)
            ]
    return []


def _given(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _name_of(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
        case ast.Call(func=ast.Call() as maker):  # As in `MSELoss()(output, y)`.
            return _name_of(maker)
    return ""


def _rebound(statement: ast.stmt) -> set[str]:
    targets: Iterable[ast.expr] = statement.targets if isinstance(statement, ast.Assign) else ()
    return {target.id for target in targets if isinstance(target, ast.Name)}
