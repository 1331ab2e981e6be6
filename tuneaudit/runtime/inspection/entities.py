"""Finds an entity whose rows fall on both sides of a split, where the model can recognise it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.inspection.columns import (
    Points,
    codes_of,
    column_names,
    is_missing,
    row_hashes,
)
from tuneaudit.runtime.inspection.holdout import Holdout, Sample
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.inspection.neighbours import Dependence, Neighbours, NeighboursCache
from tuneaudit.runtime.records import Positions
from tuneaudit.workflow.inspections import SharedEntity
from tuneaudit.workflow.naming import is_named_after, may_mean_entity, may_mean_time

_FEWEST_ENTITIES = 8
_MAX_CATEGORIES = 24
_MAX_CANDIDATES = 6
_MAX_PREFIXED_ROWS = 200_000
_SEPARATOR = r"[_\-./\\ :#]"
_LAST_PART = re.compile(rf"{_SEPARATOR}+[^_\-./\\ :#]*$")


class _EntityColumn(NamedTuple):
    column: str
    by_prefix: bool
    train: Positions
    test: Positions
    """The number of each row's entity. A row without one is an entity of its own."""


class Recognisable(NamedTuple):
    """An entity on both sides that a model could profit from."""

    sample: Sample
    entity: SharedEntity
    dependence: Dependence

    def for_model(self, model: ModelResult) -> SharedEntity | None:
        return self.entity if self.dependence.helps(self.sample.skill(model)) else None


def declared_entity(holdout: Holdout, column: str) -> SharedEntity | None:
    if column not in holdout.others:
        return None
    found = _candidate(column, *holdout.others[column])
    shared = int(np.isin(found.test, found.train).sum())
    entity_of = _entity_of(holdout, found) if shared else None
    return SharedEntity(column, shared, len(found.test), entity_of=entity_of) if shared else None


def _entity_of(holdout: Holdout, found: _EntityColumn) -> dict[int, int] | None:
    if not holdout.measuring:
        return None
    hashes = np.concatenate([row_hashes(holdout.train.X), row_hashes(holdout.test.X)])
    return dict(zip(hashes.tolist(), [*found.train.tolist(), *found.test.tolist()], strict=True))


def kept_apart(holdout: Holdout, *, ids_only: bool = False) -> bool:
    """Whether some repeated id or category has no value on both sides."""
    for column, (train, test) in holdout.others.items():
        named = may_mean_entity(column) if ids_only else not may_mean_time(column)
        if named and train.dtype.kind != "M":
            sample = holdout.sample
            found = _candidate(column, train[sample.train], test[sample.test])
            repeats = len(np.unique(found.test)) < len(found.test) / 2
            if repeats and not np.isin(found.test, found.train).any():
                return True
    return False


def shared_entity(holdout: Holdout, cache: NeighboursCache) -> Recognisable | None:
    """The entity that a score could owe most to."""
    best: Recognisable | None = None
    for candidate in islice(_candidates(holdout), _MAX_CANDIDATES):
        sample = holdout.sample_sharing(candidate.train, candidate.test)
        keys = sample.pick(candidate.train, candidate.test)
        if not _looks_like_an_entity(sample, keys) or _forecasts(holdout, sample, keys):
            continue
        named = may_mean_entity(candidate.column)
        if not named and _is_a_known_category(sample, keys):
            continue
        found = _dependence(cache.of(sample), keys, named=named)
        if not found and named and (steady := _steady_points(sample, keys)) is not None:
            found = _dependence(Neighbours(sample, steady), keys, named=named)
            without = cache.of(sample).skill + 0.05  # What all the features do by other means.
            found = (
                found._replace(honest_limit=without) if found and found.skill > without else None
            )
        if found and (not best or found.cost > best.dependence.cost):
            counts = int(np.isin(candidate.test, candidate.train).sum()), len(candidate.test)
            contrast = sample.labels.contrast(found.skill, found.honest_skill)
            entity_of = _entity_of(holdout, candidate)
            entity = SharedEntity(
                candidate.column, *counts, candidate.by_prefix, contrast, entity_of
            )
            best = Recognisable(sample, entity, found)
    return best


def _is_a_known_category(sample: Sample, keys: Positions) -> bool:
    """Whether it has few levels and a feature stands for them, as a target encoding does."""
    levels, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    if len(levels) > _MAX_CATEGORIES:
        return False
    cells = sample.features.cells
    constant = cells[first].T[(cells == cells[first][codes]).all(axis=0)]
    return any(len(np.unique(column)) == len(levels) for column in constant)


def _dependence(neighbours: Neighbours, keys: Positions, *, named: bool) -> Dependence | None:
    """None unless rows lie near others of their entity, and hiding those clearly costs skill."""
    asked = keys[neighbours.queries]
    recognised = (keys[neighbours.nearest[:, 0]] == asked).mean()
    chance = (np.bincount(keys)[asked] - 1).mean() / len(keys)
    # A column that is not named as an id has to behave very much like one.
    least, times_chance, cost = (0.03, 3, 0.04) if named else (0.15, 8, 0.07)
    if recognised < max(least, min(times_chance * chance, 0.6)):
        return None
    found = neighbours.dependence(asked[:, None] == keys)
    return found if found.cost >= cost and found.z >= 3 else None


def _steady_points(sample: Sample, keys: Positions) -> Points | None:
    """The features that hardly vary within an entity. Trees find them among many others."""
    order = np.argsort(keys, kind="stable")
    mates = keys[order[1:]] == keys[order[:-1]]
    first, second = order[1:][mates], order[:-1][mates]
    blocks = sample.features.blocks
    steady = [
        b for b in blocks if ((b[first] - b[second]) ** 2).mean() < 0.3 * b.var(axis=0).mean()
    ]
    return np.hstack(steady) if 0 < len(steady) < len(blocks) else None


def _candidates(holdout: Holdout) -> Iterator[_EntityColumn]:
    """Columns that are named as ids, then others that were left out of the features."""
    features = column_names(holdout.train.X)
    for column in sorted(holdout.others, key=lambda name: not may_mean_entity(name)):
        train, test = holdout.others[column]
        dropped = features and not _is_encoded(column, test, features)
        if train.dtype.kind == "M" or not (
            may_mean_entity(column) or (dropped and not may_mean_time(column))
        ):
            continue
        if _straddles(found := _candidate(column, train, test)):
            yield found
        elif train.dtype.kind in "OU" and len(train) <= _MAX_PREFIXED_ROWS:
            yield from _by_prefix(column, train, test)


def _is_encoded(column: str, values: NDArray[Any], features: list[str]) -> bool:
    """Whether features are named after the column, or after its values, as one-hot columns are."""
    if any(is_named_after(feature, column) for feature in features):
        return True
    return values.dtype.kind in "OU" and np.isin([*map(str, values[:50])], features).mean() > 0.3


def _by_prefix(column: str, train: NDArray[Any], test: NDArray[Any]) -> Iterator[_EntityColumn]:
    """For a name that is unique to its row, such as `scans/p07_slice3.png`."""
    for _ in range(3):
        if not any(_LAST_PART.search(str(value)) for value in test[:5]):
            return
        train, test = (
            np.array([_LAST_PART.sub("", str(value)) for value in side.tolist()], object)
            for side in (train, test)
        )
        if _straddles(found := _candidate(column, train, test)):
            yield found._replace(by_prefix=True)
            return


def _candidate(column: str, train: NDArray[Any], test: NDArray[Any]) -> _EntityColumn:
    values = np.concatenate([train, test])
    codes, gaps = codes_of(values), np.flatnonzero(is_missing(values))
    codes[gaps] = codes.max() + 1 + np.arange(len(gaps))
    return _EntityColumn(column, False, codes[: len(train)], codes[len(train) :])


def _straddles(candidate: _EntityColumn) -> bool:
    sizes = np.bincount(candidate.train, minlength=candidate.test.max() + 1)
    return bool(
        (sizes > 1).sum() >= _FEWEST_ENTITIES // 2
        and np.count_nonzero(sizes) >= _FEWEST_ENTITIES
        and sizes.max() <= 0.3 * len(candidate.train)
        and (sizes[candidate.test] > 0).mean() >= 0.1
    )


def _looks_like_an_entity(sample: Sample, keys: Positions) -> bool:
    """False for another spelling of the classes, or a finer one."""
    labels = sample.labels
    entities, classes = len(np.unique(keys)), labels.values.shape[1]
    if not labels.classes or entities >= 4 * classes:
        return True
    return len(np.unique(keys * classes + labels.values.argmax(axis=1))) > 2 * entities


def _forecasts(holdout: Holdout, sample: Sample, keys: Positions) -> bool:
    """Whether, by some column, each entity's held-out rows all come after its training rows."""
    trained, held = keys[: sample.cut], keys[sample.cut :]
    known = np.isin(held, trained)
    others = (sample.pick(*sides) for sides in holdout.others.values())
    features = sample.features
    for column in (*others, *features.cells.T[~features.categorical]):
        if column.dtype.kind in "iufM":
            order = codes_of(column)
            latest = np.full(keys.max() + 1, -1)
            np.maximum.at(latest, trained, order[: sample.cut])
            if (order[sample.cut :] > latest[held])[known].mean() >= 0.98:
                return True
    return False
