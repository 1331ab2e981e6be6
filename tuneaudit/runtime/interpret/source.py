"""What the user's code says at a place: its names for things, and the loops around it."""

import ast
import linecache
import os
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tuneaudit.libraries.frameworks import PROGRESS_BARS
from tuneaudit.libraries.modelling import FITS, PREDICTS, RESAMPLES
from tuneaudit.runtime.cells import Code, cell_code, later_cells
from tuneaudit.runtime.interpret.usage import Follower
from tuneaudit.runtime.records import CallStack, CodePosition
from tuneaudit.workflow.events import Context
from tuneaudit.workflow.naming import means_training, role_of
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.rows import Role

_METHODS = (
    FITS
    | PREDICTS
    | RESAMPLES
    | {"get_prediction", "fit_transform", "fit_predict", "transform", "score", "split"}
)
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_ITERATES = frozenset({"enumerate", "list", "tuple", "next", "iter", *PROGRESS_BARS})
_LONGEST_NAME = 32


class CallSite(NamedTuple):
    """One call in the source."""

    span: Span
    receiver: str | None = None
    """The object whose method is called; None if the call is of a function."""
    arguments: tuple[str, ...] = ()
    roles: frozenset[Role] = frozenset()
    """What the words in the arguments say the rows are for."""
    targets: tuple[str, ...] = ()
    returned: bool = False
    loops: tuple[Span, ...] = ()
    callee: str = ""
    batches: ast.expr | None = None
    """What the innermost `for` around it goes through."""
    code: Code | None = None
    path: tuple[ast.AST, ...] = ()
    """The nodes that hold it, outermost first."""


class CallContext(NamedTuple):
    """A call with the calls that led to it."""

    site: Span
    context: Context
    estimator_name: str
    data: str
    """The name of the rows, if an estimator is called or is the first argument."""
    first: str
    targets: tuple[str, ...]
    role: Role | None
    """What the nearest caller that names only one role calls the rows, from the outside in."""
    subject: str = ""
    """The object whose method is called, whatever the method."""
    conditional: bool = False
    """Whether it is under an `if` inside a loop."""


class HandComparison(NamedTuple):
    """Where the source holds the result of a call against other values."""

    site: Span
    context: Context
    later: bool
    """Whether a model may be fitted between the two."""


class _Route(NamedTuple):
    calls: frozenset[Span]
    comparison: HandComparison | None


class Sources:
    def __init__(self) -> None:
        self._files: dict[str, Code] = {}
        self._sites: dict[tuple[CodePosition, int | None], CallSite] = {}
        self._contexts: dict[tuple[tuple[CodePosition, ...], bool], CallContext] = {}
        self._routes: dict[tuple[tuple[CodePosition, ...], str], _Route] = {}

    def forget_contexts(self) -> None:
        """A kernel gives a cell that is run again the same file name."""
        self._contexts.clear()
        self._routes.clear()

    def context_of(self, where: CallStack) -> CallContext:
        if known := self._contexts.get(key := (where.places, where.network)):
            return known
        sites = self._sites_of(where) or [CallSite(Span("<unknown>", None, 1, 1, 1, 1))]
        site, first = sites[-1], (*sites[-1].arguments, "", "")
        name, data = (first[0], first[1]) if site.receiver is None else (site.receiver, first[0])
        named = [s.roles for s in sites]
        if where.network:
            name, data = site.callee, _name(_iterated(site.batches)) or first[0]
            passed = (a for s in sites[:-1] for a in s.arguments)
            data = next((a for a in passed if role_of(a) or means_training(a)), data)
            named += [_roles([site.batches])] if site.batches else []
        call = CallContext(
            site.span,
            _context(sites),
            name,
            data,
            first[0],
            targets=next((s.targets for s in reversed(sites) if not s.returned), ()),
            role=next((next(iter(roles)) for roles in named if len(roles) == 1), None),
            subject=site.callee.rpartition(".")[0],
            conditional=_is_conditional([node for s in sites for node in s.path]),
        )
        if not any(place.filename.startswith("<timed") for place in where.places):
            self._contexts[key] = call
        return call

    def comparison(self, where: CallStack, target: str) -> HandComparison | None:
        """`target` is the name of the column that is predicted, or empty."""
        return self._route(where, target).comparison

    def reaches(self, where: CallStack, call: CallContext) -> bool:
        """Whether the source passes the result of one call on to the other."""
        return not self._route(where).calls.isdisjoint((call.site, *call.context.calls))

    def _route(self, where: CallStack, target: str = "") -> _Route:
        if known := self._routes.get(key := (where.places, target)):
            return known
        sites, calls, found = self._sites_of(where), set[Span](), None
        while sites and (site := sites[-1]).code and site.path:
            origin = site.path[-1]
            assert isinstance(origin, ast.expr | ast.stmt)
            follower, functions = (
                Follower(origin, target),
                [n for n in site.path if isinstance(n, _SCOPES)],
            )
            scopes = [(site.code, functions[-1] if functions else _parse(site.code.text))]
            scopes += [] if functions else [(c, _parse(c.text)) for c in later_cells(site.code)]
            returned = bool(functions) and isinstance(functions[-1], ast.Lambda)
            for code, scope in scopes:
                if scope is not None:
                    usage = follower.through(scope, origin.lineno if code is site.code else 0)
                    calls.update(_span(code, _place_of(node)) for node in usage.calls)
                    returned |= usage.returned
                    if usage.comparison and found is None:
                        span = _span(code, _place_of(usage.comparison))
                        found = HandComparison(span, _context(sites), usage.after_a_fit)
            sites = sites[:-1] if returned else []
        return self._routes.setdefault(key, _Route(frozenset(calls), found))

    def _sites_of(self, where: CallStack) -> list[CallSite]:
        return [site for place in where.places if (site := self._site(place))]

    def _site(self, place: CodePosition) -> CallSite | None:
        code = cell_code(place.filename) or self._file(place.filename)
        if code is None:
            return None
        if (place, code.cell) not in self._sites:
            self._sites[place, code.cell] = _read(code, _parse(code.text), place)
        return self._sites[place, code.cell]

    def _file(self, filename: str) -> Code | None:
        if filename.startswith("<timed"):
            return None
        if filename not in self._files:
            linecache.checkcache(filename)
            path = filename if filename.startswith("<") else os.path.abspath(filename)
            self._files[filename] = Code(path, None, "".join(linecache.getlines(filename)), 0)
        return self._files[filename]


def _context(sites: list[CallSite]) -> Context:
    loops = tuple(loop for site in sites for loop in site.loops)
    return Context((), loops, tuple(site.span for site in sites[:-1]))


def _is_conditional(nodes: list[ast.AST]) -> bool:
    loops = [number for number, node in enumerate(nodes) if isinstance(node, _LOOPS)]
    return bool(loops) and any(isinstance(node, ast.If) for node in nodes[loops[-1] :])


def _iterated(node: ast.expr | None) -> ast.AST:
    while isinstance(node, ast.Call) and _name(node.func) in _ITERATES and node.args:
        node = node.args[0]
    return node or ast.Pass()


def _roles(given: list[ast.expr]) -> frozenset[Role]:
    return frozenset(filter(None, (role_of(" ".join(_references(each))) for each in given)))


@lru_cache(maxsize=16)
def _parse(text: str) -> ast.AST | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it compiled this.
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _path_to(node: ast.AST, place: CodePosition) -> Iterator[ast.AST]:
    """The nodes that hold the place, outermost first."""
    start, end = (place.row, place.column), (place.end_row, place.end_column)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr | ast.stmt):
            yield from _path_to(child, place)
        elif (child.lineno, child.col_offset) <= start and end <= _end(child):
            yield child
            yield from _path_to(child, place)
            return


def _end(node: ast.expr | ast.stmt) -> tuple[int, int]:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def _read(code: Code, tree: ast.AST | None, place: CodePosition) -> CallSite:
    path = list(_path_to(tree, place)) if tree else []
    if not path:
        return CallSite(_span(code, place))
    loop = path[-1] if isinstance(path[-1], _LOOPS) else None
    if loop and not isinstance(loop, ast.While):  # A generator is being advanced.
        path.append(loop.iter if isinstance(loop, ast.For) else loop.generators[0].iter)
    node = path[-1]
    while isinstance(node, ast.Call) and _name(node.func) in _ITERATES and node.args:
        path.append(node := node.args[0])
    assert isinstance(node, ast.expr | ast.stmt)
    inner = max((n for n, each in enumerate(path) if isinstance(each, _SCOPES)), default=0)
    loops = tuple(_span(code, _heading(n)) for n in path[inner:] if isinstance(n, _LOOPS))
    statement = next(n for n in reversed(path) if isinstance(n, ast.stmt))
    span, targets = _span(code, _place_of(node)), _targets(statement)
    site = CallSite(span, targets=targets, returned=isinstance(statement, ast.Return), loops=loops)
    batches = next((n.iter for n in reversed(path[inner:-1]) if isinstance(n, ast.For)), None)
    for each in path[inner:-1]:
        batches = each.generators[0].iter if hasattr(each, "generators") else batches
    site = site._replace(batches=batches, code=code, path=tuple(path))
    if not isinstance(node, ast.Call):
        return site
    given = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg != "cv")]
    roles = _roles(given)
    site = site._replace(arguments=tuple(map(_name, given)), roles=roles, callee=_name(node.func))
    if site.callee.endswith("forecast"):  # Its arguments are a horizon, or the rows before it.
        site = site._replace(arguments=())
    if isinstance(node.func, ast.Attribute) and node.func.attr in ("train", "cv"):
        # A booster's function takes its settings first, and gives the model.
        return site._replace(receiver="".join(targets[:1]), arguments=site.arguments[1:])
    if isinstance(node.func, ast.Attribute) and node.func.attr in _METHODS:
        kept = targets[0] if len(targets) == 1 and node.func.attr == "fit" else ""
        return site._replace(receiver=_name(node.func.value) or kept)
    return site


def _references(argument: ast.expr) -> Iterator[str]:
    """The words in an argument that may name rows: not functions such as `eval`, nor paths."""
    called = {node.func for node in ast.walk(argument) if isinstance(node, ast.Call)}
    for node in ast.walk(argument):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) if node not in called:
                yield word
            case ast.Constant(value=str(key)) if key.isidentifier():
                yield key


def _targets(statement: ast.stmt) -> tuple[str, ...]:
    match statement:
        case (
            ast.Assign(targets=[*_, target]) | ast.AnnAssign(target=target) | ast.For(target=target)
        ):
            while isinstance(target, ast.Tuple) and isinstance(target.elts[-1], ast.Tuple):
                target = target.elts[-1]
            listed = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            return tuple(map(_name, listed))
    return ()


def _name(node: ast.AST) -> str:
    named = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    text = ast.unparse(node) if named else ""
    return text if len(text) <= _LONGEST_NAME else ""


def _place_of(node: ast.expr | ast.stmt) -> CodePosition:
    return CodePosition("", node.lineno, node.col_offset, *_end(node))


def _heading(loop: ast.expr | ast.stmt) -> CodePosition:
    last = loop.iter if isinstance(loop, ast.For) else getattr(loop, "test", loop)
    return CodePosition("", loop.lineno, loop.col_offset, *_end(last))


def _span(code: Code, place: CodePosition) -> Span:
    lines = code.text.split("\n")

    def column(row: int, offset: int) -> int:
        line = lines[row - 1].encode() if row <= len(lines) else b" " * offset
        return len(line[:offset].decode(errors="ignore")) + 1

    return Span(
        code.filename,
        code.cell,
        place.row + code.skipped,
        column(place.row, place.column),
        place.end_row + code.skipped,
        column(place.end_row, place.end_column),
    )
