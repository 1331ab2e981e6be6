"""The user's data set classes and loading functions: which rows they give, and of which part."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tuneaudit.static.data.holdouts import is_part_name, role_named
from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.placeholders import path_of
from tuneaudit.static.regions import How
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Loop, only, without
from tuneaudit.static.values import (
    Const,
    Data,
    Dict,
    Form,
    Object,
    Option,
    Rank,
    Scalar,
    Seq,
    Unknown,
    Value,
    contents,
    identity,
)
from tuneaudit.workflow.events import Apply, Learn, Score
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role

_HELD_OUT = (Role.VALIDATION, Role.TEST)


class RequestedPart(NamedTuple):
    """A call's wish for one part of the data, as in `split="test"` or `train=False`."""

    role: Role | None
    """None for a part that is only said not to be the training part."""
    arguments: Hashable
    """Equal for two calls that ask for the same rows."""


def request_in(parameters: Mapping[str, Value]) -> RequestedPart | None:
    roles: set[Role | None] = set()
    for name, value in parameters.items():
        flag = value.value if isinstance(value, Const) else None
        if isinstance(flag, str) and is_part_name(flag) and role_named(flag) is not None:
            roles.add(role_named(flag))
        elif isinstance(flag, bool) and _is_switch(name):
            trains = (role_named(name) is Role.UNKNOWN) == flag
            roles.add(Role.UNKNOWN if trains else None)
    if len(roles) > 1:
        roles.discard(None)
    if len(roles) != 1:
        return None
    role = roles.pop()
    if role is Role.TEST and Role.VALIDATION in map(_role_mentioned, parameters.values()):
        role = None  # a validation file, read the way that a test file is
    plain = (value for value in parameters.values() if isinstance(value, Const | Scalar | Seq))
    return RequestedPart(role, tuple(map(identity, plain)))


def _is_switch(name: str) -> bool:
    stem = name.lower().removeprefix("is").strip("_")
    return stem in ("train", "training", "test", "testing")


def _role_mentioned(value: Value) -> Role | None:
    name = value.name if isinstance(value, Option | Data) else ""
    return role_named(path_of(value) or name)


def _picker(parameters: Mapping[str, Value]) -> Data | None:
    """One part's labels or positions, by which a function picks from all the rows beside them."""
    tables = [value for value in parameters.values() if isinstance(value, Data) and value.rank]
    parts = [data for data in tables if data.region.last.role is not None]
    one_part = len({data.region.last.role for data in parts}) == 1
    return parts[0] if one_part and len(parts) < len(tables) else None


def _as_part(state: State, data: Data, request: RequestedPart) -> Data:
    """Rows whose part the code does not show are the part that was asked for."""
    part = data.region.parts[0]
    told = part[-1].role is not None or any(side.role in _HELD_OUT for side in part)
    if told or data.rank is Rank.SUMMARY or only(data.taints, Apply, Score):
        return data
    side = state.cut((data.region, request), How.OTHER).sides[0]
    side.role = side.role or request.role
    return data.on(data.region.narrowed(side))


def returned(state: State, parameters: Mapping[str, Value], result: Value) -> Value:
    """What a function gives back. Rows that it loaded are the part that its arguments ask for."""
    if not isinstance(result, Data | Seq | Object):
        return result
    if request := request_in(parameters):
        given = (rows_in(value) for value in parameters.values() if not isinstance(value, Object))
        passed = [data for data in given if data]
    elif picker := _picker(parameters):
        request = RequestedPart(picker.region.last.role, picker.region)
        tables = (v for v in parameters.values() if isinstance(v, Data) and v.rank is Rank.SOLID)
        passed = [picker, *tables]
    else:
        return result
    sources = {data.region.parts[0][0] for data in passed}

    def loaded(value: Value) -> Value:
        if isinstance(value, Object) and value.rows and value not in parameters.values():
            value.rows = _as_part(state, value.rows, request)
        if isinstance(value, Data) and value.region.parts[0][0] not in sources:
            return _as_part(state, value, request)
        return value

    if isinstance(result, Seq) and result.is_tuple:
        twin = result.copy()
        twin.items = [loaded(item) for item in result.items]
        return twin
    return loaded(result)


def constructed(state: State, instance: Object, site: Site) -> None:
    """Work out the rows of a new instance, if it is a data set."""
    indexed = instance.defines("__getitem__") and instance.defines("__len__")
    if instance.rows or (indexed and not instance.estimator and rows_in(instance)):
        _work_out_rows(state, instance, site)


def rows_to_batch(state: State, dataset: Value, site: Site) -> Value:
    """The data set that is given to a loader, brought up to date."""
    if isinstance(dataset, Object) and dataset.row_inputs != _row_inputs(dataset):
        _work_out_rows(state, dataset, site)
    return dataset


def _row_inputs(dataset: Object) -> list[Value]:
    return [v for v in dataset.members() if isinstance(v, Data | Seq | Dict | Const)]


def _work_out_rows(state: State, dataset: Object, site: Site) -> None:
    inherited, dataset.rows = dataset.inherited_rows, None
    held = rows_in(dataset)
    item = _item(state, dataset, site)
    sources = {
        part[0]
        for value in contents(dataset)
        if isinstance(value, Data)
        for part in value.region.parts
    }
    if inherited and not (held and held.rank is Rank.SOLID):
        rows = inherited
    elif item and (held is None or not held.rank or item.region.parts[0][0] in sources):
        rows = item
    else:
        rows = (
            held if held and held.rank else Unknown()
        )  # such as the paths that items are read from
    rows = rows.derived(only(item.taints, Learn) if item else frozenset(), Form.TABLE)
    rows.rank, rows.row_of, rows.mask = max(rows.rank, Rank.OPAQUE), None, None
    request = request_in(dataset.parameters)
    dataset.rows = _as_part(state, rows, request) if request else rows
    dataset.row_inputs = _row_inputs(dataset)


def _item(state: State, dataset: Object, site: Site) -> Data | None:
    """All that `dataset[i]` gives, over every `i`."""
    if not dataset.defines("__getitem__"):
        return None
    with state.looping(Loop(site, once=True)) as loop:
        position = Scalar(frozenset({loop}))
        position.number = position.element = True
        item = state.send(dataset, "__getitem__", Call(site, [position]))
    data = rows_in(Seq([item], exact=False))
    if data is None or not data.rank:
        return None
    data.taints = without(data.taints, Loop)
    return data
