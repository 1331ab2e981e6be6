"""Handlers for the calls that cut, draw and stack rows."""

from collections.abc import Callable, Sequence
from inspect import CO_GENERATOR
from numbers import Integral
from types import CodeType
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.estimators import ancestry
from tuneaudit.runtime.observe.fingerprints import (
    SAMPLE,
    Fingerprints,
    from_hashes,
    hash_columns,
    hash_sample,
    sample_hash,
    sample_of,
    varied,
)
from tuneaudit.runtime.observe.fitted import new_token
from tuneaudit.runtime.observe.frames import called_by_user, is_library_internal
from tuneaudit.runtime.observe.keeping import keep, with_result
from tuneaudit.runtime.observe.relations import grouping, is_time_series, leaking_features
from tuneaudit.runtime.observe.targets import Nested, Steps
from tuneaudit.runtime.observe.values import family, is_table, length
from tuneaudit.runtime.records import (
    Fingerprint,
    Partitioned,
    Positions,
    Resampled,
    SplitInput,
    SplitSide,
    SplitSpec,
)

_MOST_PIECES = 32
_WIDEST_LABELLED = 100


def split_input(
    call: ObservedCall, X: Any, y: Any = None, *, whole: bool = False
) -> SplitInput | None:
    rows = call.fingerprint(X, whole=whole)
    if rows is None:
        return None
    key, parents = (rows.key, sample_hash(y)), call.scope.fingerprints.parents
    if key not in parents:
        ties = leaking_features(X, y), is_time_series(X, y)
        parents.put(key, SplitInput(rows._replace(hashes=None), key[1], *ties))
    return parents[key]._replace(X=rows)


def split_spec(splitter: Any, *, folds: bool = True) -> SplitSpec:
    shuffles = ancestry(type(splitter)) & {"BaseShuffleSplit", "_RepeatedSplits"}
    shuffled = bool(shuffles or getattr(splitter, "shuffle", False))
    state = getattr(splitter, "random_state", None)
    redrawn = shuffled and not isinstance(state, Integral)
    return SplitSpec(new_token(), folds, shuffled, is_seeded(state) if shuffled else None, redrawn)


def is_seeded(random_state: object) -> bool | None:
    """None when it rests on numpy's global state, which the program may or may not have seeded."""
    if random_state is not None:
        return True
    # Seeding fills the first word of the state with the seed; the system's entropy sets 2**31.
    state: Any = np.random.get_state(legacy=False)
    return False if state["state"].get("key", [0])[0] == 2**31 else None


def _label_hashes(arrays: Sequence[Any], positions: Positions | None, size: int) -> tuple[int, ...]:
    samples = (sample_of(a, positions) for a in arrays if length(a) and family(a) != "sparse")
    return tuple(hash_sample(sample, size) for sample in samples if varied(sample, 3).any())


def _column_hashes(table: Any) -> tuple[int, ...]:
    """A frame that is split alone holds its labels in one of its columns."""
    if not family(table).endswith("frame") or table.shape[1] > _WIDEST_LABELLED:
        return ()
    sample, size = sample_of(table), length(table)
    return tuple(hash_sample(column, size) for column in sample.T[varied(sample, 3)])


def train_test_split(call: ObservedCall) -> Steps:
    drawn: list[Any] = []
    call.hide(drawn, (Nested.SPLITTER,))
    arrays, options = call.function.positional(call.values), call.named()
    if not arrays:
        yield
        return
    tables = [n for n, a in enumerate(arrays) if n == 0 or (length(a) and is_table(a))]
    labels = [n for n in range(len(arrays)) if n not in tables]
    y = arrays[labels[0]] if labels else None
    parents = [split_input(call, arrays[n], y, whole=True) for n in tables]
    shuffled, live = bool(options["shuffle"]), keep(call, None, arrays[0], y)
    cut = SplitSpec(
        new_token(), False, shuffled, is_seeded(options["random_state"]) if shuffled else None
    )
    result = yield
    known = tuple(parent for parent in parents if parent)
    if len(known) == len(parents):
        count = length(result[0])
        made = drawn[-1] if shuffled else (np.arange(count), count + np.arange(length(result[1])))
        train, test = (
            side_of(call, indices, known, [pieces[n] for n in tables], [pieces[n] for n in labels])
            for indices, pieces in zip(made, (result[::2], result[1::2]), strict=True)
        )
        call.emit(Partitioned(call.where, cut, known, train, test, live))
        call.scope.state(Inspector).split(call, arrays[0], y, (train.positions, test.positions))


def side_of(
    call: ObservedCall,
    indices: Any,
    parents: Sequence[SplitInput],
    tables: list[Any],
    labels: list[Any],
) -> SplitSide:
    positions, fingerprints = np.asarray(indices), call.scope.fingerprints
    taken = tuple(
        fingerprints.of_side(t, p.X, positions) for t, p in zip(tables, parents, strict=True)
    )
    anchors = _label_hashes(labels, None, len(positions)) if labels else _column_hashes(tables[0])
    return SplitSide(positions, _digest(positions), taken, anchors)


def is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & CO_GENERATOR)


def splitter(call: ObservedCall) -> Steps:
    """Is sent each fold that a splitter yields."""
    if call.outer and isinstance(drawn := call.outer.subject, list):  # In `train_test_split`.
        drawn.append((yield))
        return
    caller = call.frame.f_back
    if is_library_internal(call.frame) or (caller and caller.f_code.co_name == "split"):
        return
    owner, X, y, *_ = call.positional()
    groups, fingerprints = call.named().get("groups"), call.scope.fingerprints
    cut = split_spec(owner, folds=getattr(owner, "n_splits", 0) != 1)
    parent, live = split_input(call, X, y, whole=True), keep(call, owner, X, y)
    del caller
    while parent:
        fold = yield
        train, test = (_fold_side(fingerprints, parent, indices, X, y) for indices in fold)
        if cut.groups is None and groups is not None:
            cut = cut._replace(groups=grouping(groups, [(train.positions, test.positions)]))
        call.emit(Partitioned(call.where, cut, (parent,), train, test, live))
        call.scope.state(Inspector).split(call, X, y, (train.positions, test.positions))


def part_of(whole: Fingerprint, indices: Any) -> SplitSide:
    """Some rows of a table that is known only by its fingerprint, which must have its hashes."""
    assert whole.hashes is not None
    positions = np.asarray(indices, dtype=np.int64)
    rows = from_hashes(whole.hashes[positions], whole.width)._replace(hashes=None)
    return SplitSide(positions, _digest(positions), (rows,), ())


def _digest(positions: Positions) -> int:
    return xxh3_64_intdigest(positions.tobytes())


def _fold_side(
    fingerprints: Fingerprints, parent: SplitInput, indices: Any, X: Any, y: Any = None
) -> SplitSide:
    positions, whole = np.asarray(indices), parent.X
    key = _digest(positions)
    if known := fingerprints.sides.get((whole.key, parent.y, key)):
        return known
    positions = np.flatnonzero(positions) if positions.dtype.kind == "b" else positions.copy()
    assert whole.hashes is not None
    # Columns are often picked from a frame after its rows are, and only their hashes survive that.
    marked = family(X).endswith("frame") and len(positions)
    column_hashes = hash_columns(sample_of(X, positions)) if marked else None
    rows = from_hashes(whole.hashes[positions], whole.width, 0, column_hashes)._replace(hashes=None)
    labels = _label_hashes([y], positions, len(positions)) if len(positions) else ()
    side = SplitSide(positions, key, (rows,), labels)
    return (
        fingerprints.sides.put((whole.key, parent.y, key), side)
        if whole.size <= SAMPLE * 4
        else side
    )


def draw(call: ObservedCall, kind: str, X: Any, y: Any = None, estimator: Any = None) -> Steps:
    source, live = call.fingerprint(X, whole=True), keep(call, estimator, X, y, unfitted=True)
    result = yield
    resampled = result[0] if y is not None else result
    if source and (rows := call.scope.fingerprints.of(resampled, whole=True)):
        call.emit(Resampled(call.where, kind, (source,), rows, live=with_result(live, result)))


def sampler(call: ObservedCall) -> Steps:
    estimator, X, y, *_ = call.positional()
    call.hide(estimator)
    yield from draw(call, type(estimator).__name__, X, y, estimator)


def resample(call: ObservedCall) -> Steps:
    call.hide()
    X, y, *_ = call.positional()
    # Resampling labels or predictions, as a bootstrap interval does, makes no training rows.
    if called_by_user(call.frame) and length(X) and (is_table(X) or isinstance(next(iter(X)), str)):
        yield from draw(call, call.name, X, y, call.function.exported)
    else:
        yield


def stack(
    call: ObservedCall, pieces: Any, repeats_rows: Callable[[list[Any]], bool] | None = None
) -> Steps:
    """Frames are put one below the other. It matters if one is known, or if they share rows."""
    if family(pieces) != "list" or not 1 < len(pieces) <= _MOST_PIECES:
        return
    if not all(family(piece).endswith("frame") for piece in pieces):
        return
    pieces, fingerprints = [piece for piece in pieces if length(piece)], call.scope.fingerprints
    if not any(map(fingerprints.has_seen, pieces)) and not (repeats_rows and repeats_rows(pieces)):
        return
    call.hide()
    sources = tuple(filter(None, (fingerprints.of(piece, whole=True) for piece in pieces)))
    result = yield
    if rows := fingerprints.of(result, whole=True):
        call.emit(Resampled(call.where, "concat", sources, rows, stacked=True))


def narrow(call: ObservedCall) -> Steps:
    """Columns are dropped from a frame. They may be the ids or dates of a model's rows."""
    call.scope.state(Inspector).origins.add_frame(call.values[0])
    yield from ()
