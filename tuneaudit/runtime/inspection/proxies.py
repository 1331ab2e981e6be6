"""Finds features that give the target away: one column, its gaps, or an exact sum of columns."""

import numpy as np

from tuneaudit.runtime.inspection.holdout import Sample
from tuneaudit.runtime.inspection.labels import Labels
from tuneaudit.runtime.inspection.neighbours import Neighbours
from tuneaudit.runtime.records import Floats, Mask, Positions
from tuneaudit.workflow.inspections import Giveaway, Proxy
from tuneaudit.workflow.naming import may_mean_past, may_mean_time

_FEWEST_ROWS = 50
_FEWEST_OF_A_CLASS = 12
_MAX_TERMS = 12


def target_proxy(sample: Sample) -> Proxy | None:
    labels = sample.labels
    rows = len(labels.values)
    if sample.features.cells.shape[1] < 2 or rows < _FEWEST_ROWS:
        return None
    if labels.classes and labels.naive_loss * rows < _FEWEST_OF_A_CLASS:
        return None  # A rare class can match a rare flag by chance.
    return _one_column(sample) or (None if labels.classes else _identity(sample))


def _one_column(sample: Sample) -> Proxy | None:
    """A column that nearly solves the task alone, when all the others together cannot."""
    features, labels = sample.features, sample.labels
    columns = list(zip(features.cells.T, features.categorical, strict=True))
    by_gaps = np.array([_skill_of_gaps(column, labels) for column, _ in columns])
    alone = np.maximum(by_gaps, [_skill_of_values(*column, labels) for column in columns])
    order = np.argsort(-alone, kind="stable")
    best, skill = order[0], alone[order[0]]
    gaps = by_gaps[best] >= max(0.75, skill - 0.02)
    if gaps or skill >= 0.99:  # One event can leave its mark in several columns.
        suspects, margin = order[: min(4, int((alone >= skill - 0.03).sum()))], 0.1
    elif skill >= (0.85 if labels.classes else 0.97):  # Here easy problems look much the same.
        suspects, margin = order[:1], 0.3 if labels.classes else 0.18
    else:
        return None
    if not labels.classes and _is_forecast(sample, suspects, skill):
        return None
    rest = _skill_together(sample, order[len(suspects) :], alone)
    # A target that is a column on another scale leaves no error at all.
    exact = not labels.classes and _in_step(features.cells[:, best], labels.values[:, 0])
    if exact:
        suspects = np.array([best])
    elif rest > skill - margin:
        return None
    names = tuple(features.name(n) for n in suspects)
    how = Giveaway.GAPS if gaps else Giveaway.VALUES
    return Proxy(names, how, labels.contrast(float(skill), rest))


def _skill_together(sample: Sample, columns: Positions, alone: Floats) -> float:
    """`columns` come best first. The best few are also tried without the noise of the rest."""
    features = sample.features
    skills = [0.0, *alone[columns]]
    for chosen in {tuple(columns[:4]), tuple(columns)} - {()}:
        points = np.hstack([*(features.blocks[n] for n in chosen), *features.documents])
        skills.append(Neighbours(sample, points).skill)
    return float(max(skills))


def _skill_of_values(column: Floats, categorical: bool, labels: Labels) -> float:
    """Each row's label is guessed from other rows with its value or, if that is rare, the next.

    A rare value must not vouch for itself, since it may only identify an entity or a copy.
    """
    values = labels.values
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    totals = np.stack([np.bincount(codes, label) for label in values.T], axis=1)
    rare = counts < max(4, len(column) / 50)
    if categorical or len(counts) < 3:
        around = np.tile(totals[rare].sum(axis=0) / max(counts[rare].sum(), 1), (len(counts), 1))
    else:
        running = np.vstack([np.zeros(values.shape[1]), totals.cumsum(axis=0)])
        seen, reach = np.r_[0, counts.cumsum()], 3 if labels.classes else 1 + len(counts) // 400
        low, high = (
            np.clip(np.arange(len(counts)) + n, 0, len(counts)) for n in (-reach, reach + 1)
        )
        around = (running[high] - running[low] - totals) / (seen[high] - seen[low] - counts)[
            :, None
        ]
    own = (totals[codes] - values) / np.maximum(counts[codes] - 1, 1)[:, None]
    skill = labels.skill(labels.loss(np.where(rare[codes, None], around[codes], own)))
    if values.shape[1] != 2 or categorical or len(counts) < 3:
        return skill
    right = (running.max(axis=1) + (running[-1] - running).max(axis=1)).max()  # By one threshold.
    return max(skill, labels.skill(np.array([1 - right / len(values)])))


def _skill_of_gaps(column: Floats, labels: Labels) -> float:
    """Of knowing only whether a varied column is empty, or holds its commonest value."""
    if not labels.classes:
        return 0.0
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(counts) < 12 and not np.isnan(column).any():
        return 0.0
    usual = np.isnan(column) if len(counts) < 12 else codes == counts.argmax()
    return _skill_of_values(usual.astype(float), True, labels)


def _in_step(column: Floats, target: Floats) -> bool:
    steps = np.diff(target[np.lexsort((target, column))])
    ordered = (steps >= 0).all() or (steps[np.diff(np.sort(column)) > 0] <= 0).all()
    return bool(ordered and len(np.unique(column)) == len(np.unique(target)) >= _FEWEST_ROWS)


def _is_forecast(sample: Sample, suspects: Positions, skill: float) -> bool:
    """A slow series is nearly given by its own past, or by the date, and that is no leak."""
    features, target = sample.features, sample.labels.values[:, 0]
    if any(may_mean_past(name) or may_mean_time(name) for name in map(features.name, suspects)):
        return True
    if np.mean(np.diff(target[sample.cut :]) ** 2) < min(0.5, 20 * (1 - skill)):
        return True
    raw = sample.labels.raw
    return any(
        np.isin(column, raw).mean() > 0.9 > 3 * (column == raw).mean()
        and len(np.unique(column)) > len(column) / 2
        for column in features.cells.T[suspects]
    )


def _identity(sample: Sample) -> Proxy | None:
    """The target as a sum or difference of columns, or as a product or ratio."""
    features = sample.features
    numeric = np.flatnonzero(
        ~features.categorical & (np.isfinite(features.cells).mean(axis=0) > 0.9)
    )
    table = np.column_stack([features.cells[:, numeric], sample.labels.raw])
    table = table[np.isfinite(table).all(axis=1)]
    if len(numeric) < 2 or len(table) < max(_FEWEST_ROWS, 5 * len(numeric)):
        return None
    terms = _terms(table, any_weights=bool(features.names))
    positive = (table > 0).all(axis=0)
    if terms is None and positive[-1] and positive.sum() > 2:
        numeric, terms = numeric[positive[:-1]], _terms(np.log(table[:, positive]))
    if terms is None:
        return None
    return Proxy(tuple(features.name(n) for n in numeric[terms]), Giveaway.SUM)


def _terms(table: Floats, *, any_weights: bool = False) -> Mask | None:
    """The columns that add up to the last one. Rounding and a few odd rows are let through."""
    spread = np.where(table.std(axis=0) > 0, table.std(axis=0), 1)
    scaled = (table - table.mean(axis=0)) / spread
    design, target = np.column_stack([scaled[:, :-1], np.ones(len(table))]), scaled[:, -1]
    rows = np.ones(len(table), bool)
    for _ in range(2):
        weights = np.linalg.lstsq(design[rows].T @ design[rows], design[rows].T @ target[rows])[0]
        errors = np.abs(design @ weights - target)
        rows = errors <= np.quantile(errors, 0.9)
    error, weights = (errors[rows] ** 2).mean() ** 0.5, weights[:-1]
    terms: Mask = np.abs(weights) > max(0.03, 2 * error) if error > 1e-4 else np.abs(weights) > 1e-3
    if not 2 <= terms.sum() <= _MAX_TERMS:
        return None
    whole = np.allclose(np.abs(weights * spread[-1] / spread[:-1])[terms], 1, atol=0.05)
    return terms if error < (0.03 if whole else 0.005 if any_weights else 0) else None
