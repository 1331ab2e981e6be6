"""Three kinds of cache."""

import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """A function's results, read by subscript: the cheapest look-up there is for a hook."""

    def __init__(self, function: Callable[[K], V]) -> None:
        self.function = function

    def __missing__(self, key: K) -> V:
        self[key] = value = self.function(key)
        return value

    def __call__(self, key: K) -> V:
        return self[key]


class Recent(OrderedDict[K, V]):
    """Keeps the entries that were last `put`, oldest first."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit

    def put(self, key: K, value: V) -> V:
        self.pop(key, None)
        self[key] = value
        if len(self) > self.limit:
            self.popitem(last=False)
        return value


class ByIdentity(Generic[V]):
    """A value for each of some live objects, which need not be hashable and are not kept alive."""

    def __init__(self) -> None:
        # Addresses are reused, so each entry goes when its object does.
        self._entries: dict[int, tuple[weakref.ref[Any], V]] = {}

    def put(self, owner: object, value: V) -> V:
        address, entries = id(owner), self._entries
        if type(owner).__weakrefoffset__:
            entries[address] = weakref.ref(owner, lambda _: entries.pop(address, None)), value
        return value

    def get(self, owner: object) -> V | None:
        entry = self._entries.get(id(owner))
        return entry[1] if entry else None

    def items(self) -> list[tuple[Any, V]]:
        pairs = ((reference(), value) for reference, value in list(self._entries.values()))
        return [(owner, value) for owner, value in pairs if owner is not None]
