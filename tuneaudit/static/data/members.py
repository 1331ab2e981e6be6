"""Attributes, subscripts and iteration of values that are a library's, or unknown."""

from collections.abc import Sequence

from tuneaudit.libraries import arrays
from tuneaudit.libraries.table import Does
from tuneaudit.static.constants import string
from tuneaudit.static.data import (
    estimators,
    expressions,
    indexing,
    maxima,
    networks,
    projection,
    reach,
    reports,
    slicing,
    splitting,
    stacking,
    writing,
)
from tuneaudit.static.data.adapters import frames
from tuneaudit.static.data.column_lists import ColumnList
from tuneaudit.static.data.holdouts import is_part_name, named_part, role_named
from tuneaudit.static.data.mixing import as_data, mix, rows_in
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Dates, Loop, Timed, Tuned, of, only
from tuneaudit.static.values import (
    ColumnExpression,
    Const,
    Data,
    Estimator,
    External,
    Form,
    Numbers,
    Rank,
    Scalar,
    Seq,
    Slice,
    Value,
)
from tuneaudit.workflow.dependence import Windows
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role


def attribute(state: State, owner: Value, name: str, site: Site) -> Value:
    """`owner.name`."""
    match owner:
        case Data(estimator=Estimator() as estimator) if name.endswith("_"):
            return estimators.attribute(state, estimator, name)
        case Data():
            found = indexing.attribute(state, owner, name)
            if not found.taints:
                return found
            return maxima.looked_up(state, owner, Const(name), found, site)
        case Estimator():
            return estimators.attribute(state, owner, name)
        case ColumnExpression():
            return expressions.combined([owner], lambda value: attribute(state, value, name, site))
        case ColumnList() if name in arrays.SAME_DATA:
            return owner
    if name == "shape" and (data := rows_in(owner)):
        return indexing.attribute(state, data, name)
    return mix([owner])


def set_attribute(state: State, owner: Value, name: str, value: Value, site: Site) -> None:
    """`owner.name = value`."""
    match owner:
        case Estimator():
            owner.taints |= only(value.taints, Loop, Tuned)
            owner.settings = {**owner.settings, name: value}
        case Data() if name == "columns":
            owner.taints, owner.columns, owner.schema = owner.all_taints(), {}, None
            reach.keep_certain(owner)
        case Data() if name == "index":
            owner.taints |= {Timed(site)} if of(Dates, value.taints) else set()
        case Data():
            writing.write(state, owner, Const(name), value)


def item(state: State, owner: Value, key: Value, site: Site) -> Value:
    """`owner[key]`."""
    match owner:
        case Data():
            if string(key) is None:
                owner.use_as_table()
            if owner.taints and (nodes := networks.output_rows(state, owner, key, site)):
                return nodes
            return indexing.read(state, owner, key, site)
        case Estimator() if owner.steps and isinstance(key, Const):
            named = estimators.named_steps(owner).get(string(key) or "")
            return named or state.subscript(Seq(owner.steps), key, site)
        case Estimator() if owner.steps and isinstance(key, Slice):
            part = owner.copy()
            part.steps = list(state.subscript(Seq(owner.steps), key, site).members())
            return part
        case Numbers() if owner.size_of and isinstance(key, Slice):
            return indexing.read(state, splitting.as_rows(owner), key, site)
        case External() if owner.dotted.endswith(".__dict__"):
            return member_of(owner.dotted.removesuffix(".__dict__"), key)
        case External(dotted=arrays.COLUMN_JOINER):
            return stacking.beside(list(key.members()) or [key])
        case External(dotted=arrays.ROW_JOINER):
            return stacking.stacked(state, list(key.members()) or [key], Call(site))
        case Scalar() if (name := string(key)) and is_part_name(name):
            if rows := named_part(state, as_data(owner), name):
                return rows
        case Scalar(as_data=Data()) if isinstance(key, Data) and key.form is Form.INDEX:
            return indexing.read(state, as_data(owner), key, site)
    if isinstance(key, Data) and (key.mask or key.rank is Rank.SUMMARY):  # `names[scores > 0.1]`
        return Scalar(owner.taints | projection.column_choices(key.all_taints()))
    result = mix([owner, key])
    if isinstance(result, Scalar):
        result.element = isinstance(key, Const) or getattr(key, "number", False)
    return result


def window_of_list(state: State, numbers: Seq, key: Slice, site: Site) -> Data | None:
    """A slice of a plain list, if a loop slides it along so that the list must be a series."""
    if key.lower is None or not of(Loop, key.lower.taints):
        return None
    piece = slicing.sliced(state, as_data(numbers), key, site)
    return piece if any(windows.overlapping for windows in of(Windows, piece.taints)) else None


def member_of(module: str, name: Value) -> External:
    """What a library's module holds under a name. Any of its classes stands for an unknown one."""
    return External(f"{module}.{string(name) or 'Unnamed'}")


def set_item(state: State, owner: Value, key: Value, value: Value, site: Site) -> None:
    """`owner[key] = value`."""
    if isinstance(owner, Data):
        if (label := string(key)) and value.taints:
            reports.labelled(state, label, value, site)
        writing.write(state, owner, key, value)
    elif isinstance(owner, Scalar):
        owner.taints |= value.all_taints()


def delete_item(state: State, owner: Data | Scalar, key: Value) -> None:
    """`del owner[key]`."""
    if isinstance(owner, ColumnList):
        owner.forget()
    if not isinstance(owner, Data):
        return
    rest = projection.dropped(state, owner, key)
    owner.taints, owner.columns, owner.schema = rest.taints, rest.columns, rest.schema


def changed_in_place(old: Value, new: Value) -> None:
    """`old += ...` gave `new`. An array changes under all its names."""
    if isinstance(old, Data) and old.rank is Rank.SOLID:
        writing.change(old, new.taints)


def size(value: Value) -> Value:
    """`len(value)`, where the number is not known."""
    if isinstance(value, Data) and value.form is Form.ROW:
        return value.derived()
    data = rows_in(value)
    return indexing.size(data) if data else Scalar()


def iterate(state: State, value: Value) -> Seq | None:
    """What iterating gives, if the value holds rows or makes folds."""
    if isinstance(value, Estimator) and value.entry.does is Does.SPLITTER:  # scikit-learn < 0.18
        rows = value.made.get(0, "n", "y") or Scalar()
        return splitting.fold_indices(state, value, value.made.passing(rows))
    data = rows_in(value)
    return Seq([frames.element(data)], exact=False) if data else None


def unpacked(state: State, data: Data, names: Sequence[str]) -> list[Value]:
    """What each name gets. `train, test = f(rows)` is a split, whatever `f` is."""
    roles = {role_named(name) for name in names}
    apart = Role.UNKNOWN in roles and not roles.isdisjoint((Role.TEST, Role.VALIDATION))
    if data.rank and data.form is not Form.ROW and apart:
        data = data.derived()
        data.rank = Rank.OPAQUE
        parts = [named_part(state, data, name) for name in names]
        for part in filter(None, parts):
            part.region.last.labelled = part.region.last.role is not Role.UNKNOWN
            part.rank = Rank.SOLID
        return [part or Scalar() for part in parts]
    return [data.derived() for _ in names]
