"""Lists of a frame's column names, which are known by what they leave out."""

from collections.abc import Callable

from tuneaudit.libraries import arrays
from tuneaudit.static.constants import string, strings
from tuneaudit.static.state import Call
from tuneaudit.static.taints import NO_TAINTS, Taints
from tuneaudit.static.values import NONE, Data, Form, Scalar, Value

NameTest = Callable[[str], bool]


def _never(name: str) -> bool:
    return False


class ColumnList(Scalar):
    """`frame.columns`, or what is left of it. Copies share `tests`, so an edit reaches them all."""

    def __init__(self, tests: list[NameTest], taints: Taints = NO_TAINTS) -> None:
        super().__init__(taints)
        self.tests = tests
        self.numeric = False
        """Whether only the columns that hold numbers are listed."""
        self.table: object = None
        """Whose columns they are. Another table may have any others."""
        self.assigned: frozenset[str] = frozenset()
        """The columns that had been assigned when the list was made."""

    @classmethod
    def of(cls, frame: Data, taints: Taints) -> "ColumnList":
        schema = frame.known_schema()
        names = cls([schema.lists if schema else _never], taints)
        names.numeric, names.assigned = bool(schema and schema.numeric), frozenset(frame.columns)
        names.table = schema and schema.table
        return names

    def passing(self, test: NameTest, taints: Taints = NO_TAINTS) -> "ColumnList":
        result = self.tainted(taints).copy()
        result.tests = [*self.tests, test]
        return result

    def test_for(self, frame: Data) -> NameTest:
        """Which of the frame's columns are certainly listed. Those added since are not."""
        if frame.schema is None or frame.schema.table != self.table:
            return _never
        tests, added = tuple(self.tests), frame.columns.keys() - self.assigned
        return lambda name: name not in added and all(test(name) for test in tests)

    def forget(self) -> None:
        """Take note that any name may have been taken out."""
        self.tests.append(_never)


def column_names(iterable: Value) -> ColumnList | None:
    """The names that iterating over the value gives, if it is a frame or a list of them."""
    if isinstance(iterable, Data) and iterable.form is Form.TABLE and iterable.schema:
        return ColumnList.of(iterable, NO_TAINTS)
    return iterable if isinstance(iterable, ColumnList) else None


def not_among(names: Value | None) -> NameTest:
    listed = strings(names)
    return _never if listed is None else lambda name: name not in listed


def call_method(names: ColumnList, method: str, call: Call) -> Value | None:
    """None for a method that says nothing about which names are listed."""
    if method in arrays.SAME_NAMES:
        return names
    if method in arrays.FEWER_NAMES:
        return names.passing(not_among(call.get(0, "labels", "other")), call.taints())
    if method in ("remove", "discard", "difference_update", "pop", "clear"):
        names.tests.append(not_among(call.get(0) or NONE))
    return None


def means_numbers(dtypes: Value | None, *, wanted: bool) -> bool:
    """Whether asking for these types, or for all but these, gives the columns of numbers."""
    items = [*dtypes.members()] or [dtypes] if dtypes else []
    names = [string(item) or getattr(item, "dotted", "").rpartition(".")[2] for item in items]
    if wanted:
        return any(
            name.startswith(arrays.NUMBER_TYPES) or name in arrays.NUMBER_KINDS for name in names
        )
    return bool(names) and all(name in arrays.OTHER_TYPES for name in names)
