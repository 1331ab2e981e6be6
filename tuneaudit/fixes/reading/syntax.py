"""Questions about single libcst nodes, and their text."""

from collections.abc import Iterator, Mapping
from functools import cache

import libcst as cst
from libcst._nodes.internal import CodegenState

from tuneaudit.fixes import require

Node = cst.CSTNode
Expression = cst.BaseExpression
Swaps = Mapping[Node, str]

_PARTS = frozenset(
    {"value", "args", "func", "slice", "elements", "key", "left", "right", "expression", "test"}
    | {"comparisons", "comparator", "body", "orelse", "parts", "format_spec", "lower", "upper"}
    | {"step", "elt", "exc", "cause", "msg", "iter", "ifs", "for_in", "inner_for_in", "decorator"}
    | {"decorators", "bases", "keywords", "items", "item", "subject", "guard", "type"}
    | {"params", "posonly_params", "star_arg", "kwonly_params", "star_kwarg", "default"}
)
_TEXTUAL = (cst.Name, cst.BaseNumber, cst.SimpleString, cst.FormattedStringText)


@cache
def _fields(kind: type[Node]) -> tuple[str, ...]:
    if issubclass(kind, _TEXTUAL):
        return ()
    return tuple(name for name in kind.__dataclass_fields__ if name in _PARTS)


def children(node: Node) -> list[Node]:
    """The parts that are evaluated: no layout, targets, keywords or attribute names."""
    found: list[Node] = []
    for name in _fields(type(node)):
        value = getattr(node, name)
        if type(value) in (tuple, list):
            found += value
        elif value is not None and type(value) is not cst.MaybeSentinel:
            found.append(value)
    return found


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def names_in(node: Node) -> list[cst.Name]:
    return [part for part in walk(node) if type(part) is cst.Name]


def root(node: Node) -> cst.Name | None:
    """The `df` of `df["age"].dropna().mean()`."""
    while type(node) is cst.Attribute or type(node) is cst.Subscript or type(node) is cst.Call:
        node = node.func if type(node) is cst.Call else node.value  # type: ignore[union-attr]
    return node if type(node) is cst.Name else None


def called(node: Node | None) -> str:
    """The last word of what a call calls. Empty for any other node."""
    if type(node) is not cst.Call:
        return ""
    name = node.func.attr if type(node.func) is cst.Attribute else node.func
    return name.value if type(name) is cst.Name else ""


def receiver(node: Node | None) -> Expression | None:
    """The `a` of `a.b()`."""
    if type(node) is cst.Call and type(node.func) is cst.Attribute:
        return node.func.value
    return None


def dotted(node: Node | None) -> str:
    """The text of `a.b.c`. It starts with a dot if the chain does not start with a name."""
    if type(node) is cst.Attribute:
        return f"{dotted(node.value)}.{node.attr.value}"
    return node.value if type(node) is cst.Name else ""


def positional(call: cst.Call) -> list[Expression]:
    require(not any(arg.star for arg in call.args), "arguments are passed with * or **")
    return [arg.value for arg in call.args if not arg.keyword]


def keywords(call: cst.Call) -> dict[str, Expression]:
    return {arg.keyword.value: arg.value for arg in call.args if arg.keyword}


class _SwappingState(CodegenState):
    def __init__(self, swaps: Swaps, indent: str) -> None:
        super().__init__("    ", "\n", indent_tokens=[indent])
        self.swaps = {id(node): new for node, new in swaps.items()}  # Nodes are slow to hash.
        self.starts: list[int] = []
        self.comments: list[str] = []

    def before_codegen(self, node: Node) -> None:
        self.starts.append(len(self.tokens))

    def after_codegen(self, node: Node) -> None:
        start = self.starts.pop()
        if type(node) is cst.Comment:
            self.comments.append(node.value)
        elif id(node) in self.swaps:
            self.tokens[start:] = [self.swaps[id(node)]]


def text(node: Node, swaps: Swaps | None = None, indent: str = "") -> str:
    """The node as the user wrote it in a block at `indent`, with other text for some parts."""
    if type(node) is cst.Name and not node.lpar and not swaps:
        return node.value
    node._codegen(state := _SwappingState(swaps or {}, indent))
    return "".join(state.tokens)


def comments_in(node: Node) -> list[str]:
    node._codegen(state := _SwappingState({}, ""))
    return state.comments
