"""Values for what the user defines: functions, classes, instances and modules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import libcst as cst

from tuneaudit.static.python.scopes import Scope
from tuneaudit.static.sources.parsing import Unit
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Container, External, Object, UserCode, Value
from tuneaudit.workflow.places import Site


class Cursor(NamedTuple):
    """The top-level statement that is being read."""

    unit: Unit
    statement: cst.CSTNode
    pinned: Site | None = None
    """For code in a string that cannot be placed more closely."""


class Parameter(NamedTuple):
    """An option or a positional argument that a program declares."""

    name: str
    flags: tuple[str, ...]
    """Empty for a positional argument."""
    default: Value | None
    is_switch: bool = False


class Function(UserCode):
    def __init__(
        self,
        node: cst.FunctionDef | cst.Lambda,
        scope: Scope,
        cursor: Cursor,
        defaults: dict[str, Value],
    ) -> None:
        self.node, self.scope, self.cursor, self.defaults = node, scope, cursor, defaults
        self.name = node.name.value if isinstance(node, cst.FunctionDef) else "lambda"
        self.decorators: frozenset[str] = frozenset()
        self.owner: Class | None = None
        self.supplied: list[Value] = []
        """The first arguments, where a framework passes them and the caller does not."""
        self.attributes: dict[str, Value] = {}
        """What its decorators add, such as the `submit` of a task."""
        self.parameters: list[Parameter] = []
        """What its decorators declare for the command line."""

    def parameter_names(self) -> list[str]:
        params = self.node.params
        return [
            p.name.value for p in (*params.posonly_params, *params.params, *params.kwonly_params)
        ]


class Partial(UserCode):
    """A function with its first arguments given: a bound method, or `functools.partial`."""

    def __init__(self, function: Value, args: list[Value], kwargs: dict[str, Value]) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs

    def completed(self, call: Call) -> Call:
        return Call(call.site, [*self.args, *call.args], {**self.kwargs, **call.kwargs}, call.open)


class Class(UserCode):
    def __init__(self, name: str, bases: list[Value], names: dict[str, Value]) -> None:
        self.name, self.bases, self.names = name, bases, names
        ancestors = (cls for base in bases if isinstance(base, Class) for cls in base.lineage)
        self.lineage: list[Class] = [self, *dict.fromkeys(ancestors)]
        """The class and its ancestors, in the order in which names are looked for."""
        self.choices: list[Value] = []
        self.annotations: dict[str, Value] = {}
        """The fields that are declared as another of the user's classes."""
        self.fields: list[str] = []
        """Annotated names, which a dataclass or a named tuple takes as arguments."""

    def make_members(self) -> None:
        """Turn the constants of an enumeration into its instances."""
        for name, value in self.names.items():
            if not isinstance(value, Function):
                self.names[name] = member = Instance(self)
                member.attributes = {"name": Const(name), "value": value}
                self.choices.append(member)

    def find(self, name: str, after: Class | None = None) -> Value | None:
        classes = self.lineage
        for cls in classes[classes.index(after) + 1 :] if after in classes else classes:
            if name in cls.names:
                return cls.names[name]
        return None

    def annotation(self, name: str) -> Value | None:
        return next((c.annotations[name] for c in self.lineage if name in c.annotations), None)

    def library_bases(self) -> list[External]:
        return [b for cls in self.lineage for b in cls.bases if isinstance(b, External)]


class Instance(Object):
    def __init__(self, cls: Class) -> None:
        super().__init__()
        self.cls, self.class_name = cls, cls.name

    def defines(self, name: str) -> bool:
        return name in self.attributes or self.cls.find(name) is not None

    def attribute(self, name: str) -> Value:
        return self.attributes.get(name) or self.bound(self.cls.find(name) or self)

    def bound(self, member: Value) -> Value:
        if not isinstance(member, Function) or "staticmethod" in member.decorators:
            return member
        return Partial(member, [self.cls if "classmethod" in member.decorators else self], {})


class Builtin(Value):
    """A function or method of a library, carried out by an adapter."""

    def __init__(self, run: Callable[[Call], Value]) -> None:
        self.run = run


class Alternatives(Container):
    """One of several functions, classes, instances or modules, chosen when the program runs."""

    def __init__(self, options: list[Value], branching: int) -> None:
        self.options, self.branching = options, branching

    def members(self) -> Iterable[Value]:
        return self.options


class PipelineNode(Value):
    """A step that a framework calls, with the names of the data sets that it takes and gives."""

    def __init__(
        self,
        function: Value,
        inputs: dict[int | str, str],
        outputs: str | dict[int | str, str],
        site: Site,
        fetch: Callable[[str], Value],
    ) -> None:
        """`inputs` are by position or keyword, and `outputs` by index or key of the result.

        `fetch` gives an input that no step makes.
        """
        self.function, self.inputs, self.outputs = function, inputs, outputs
        self.site, self.fetch = site, fetch
        self.files: Mapping[str, str] = {}
        """The path of each data set that is kept in a file."""

    @property
    def made(self) -> list[str]:
        return [self.outputs] if isinstance(self.outputs, str) else list(self.outputs.values())


class Super(Value):
    def __init__(self, instance: Instance, after: Class | None) -> None:
        self.instance, self.after = instance, after


class Module(Value):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
