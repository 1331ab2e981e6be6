"""Each row's influence on a score: its weight times the score's derivative by that weight.

The influences sum to zero, and the score of a resample is close to the full score plus the
influences of the rows drawn. So a bootstrap needs no more than one number a row, and rows can be
added up into groups. For ROC AUC these are the placement values.

Every function takes the labels, the model's response and the rows' weights.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def _of_mean(values: Array, weights: Array) -> Array:
    shares: Array = weights / weights.sum()
    influence: Array = shares * (values - shares @ values)
    return influence


def _ratio(top: Array, bottom: Array) -> Array:
    ratio: Array = np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
    return ratio


def squared_error(y: Array, predicted: Array, weights: Array) -> Array:
    return _of_mean((y - predicted.astype(float)) ** 2, weights)


def root_squared_error(y: Array, predicted: Array, weights: Array) -> Array:
    root = float(np.sqrt(np.average((y - predicted.astype(float)) ** 2, weights=weights)))
    return squared_error(y, predicted, weights) / (2 * root or 1)


def absolute_error(y: Array, predicted: Array, weights: Array) -> Array:
    return _of_mean(abs(y - predicted.astype(float)), weights)


def relative_error(y: Array, predicted: Array, weights: Array) -> Array:
    return _of_mean(
        abs(y - predicted.astype(float)) / np.maximum(abs(y), np.finfo(float).eps), weights
    )


def r2(y: Array, predicted: Array, weights: Array) -> Array:
    errors = weights * (y - predicted.astype(float)) ** 2
    spread = weights * (y - np.average(y, weights=weights)) ** 2
    total = float(spread.sum())
    return (spread * errors.sum() / total - errors) / total if total else np.zeros(len(y))


def accuracy(y: Array, predicted: Array, weights: Array) -> Array:
    return _of_mean(y == predicted, weights)


def _encode(y: Array, predicted: Array) -> tuple[Array, Array, Array]:
    classes, codes = np.unique(np.concatenate([y, predicted]), return_inverse=True)
    return classes, codes[: len(y)], codes[len(y) :]


def f_score(
    y: Array,
    predicted: Array,
    weights: Array,
    *,
    beta: float = 1,
    average: str = "binary",
    pos_label: object = 1,
) -> Array:
    """Precision has `beta` 0, and recall has it infinite."""
    if average == "micro":
        return accuracy(y, predicted, weights)
    classes, true, claimed = _encode(y, predicted)
    hit = true == claimed
    recall_weight = 1 - 1 / (1 + beta**2)
    support = np.bincount(true, weights, len(classes))
    bottom = recall_weight * support + (1 - recall_weight) * np.bincount(
        claimed, weights, len(classes)
    )
    scores = _ratio(np.bincount(true, weights * hit, len(classes)), bottom)
    match average:
        case "binary":
            parts = (classes == pos_label).astype(float)
        case "weighted":
            parts = support / support.sum()
        case "present":
            parts = (support > 0) / np.count_nonzero(support)
        case _:
            parts = np.full(len(classes), 1 / len(classes))
    pull = _ratio(parts, bottom)
    slope = (
        pull[true] * (hit - recall_weight * scores[true])
        - pull[claimed] * (1 - recall_weight) * scores[claimed]
    )
    influence: Array = weights * slope
    return influence + _of_mean(scores[true], weights) if average == "weighted" else influence


def matthews(y: Array, predicted: Array, weights: Array) -> Array:
    classes, true, claimed = _encode(y, predicted)
    shares, hit = weights / weights.sum(), true == claimed
    support, claims = (np.bincount(codes, shares, len(classes)) for codes in (true, claimed))
    true_spread, claimed_spread = 1 - support @ support, 1 - claims @ claims
    if min(true_spread, claimed_spread) < 1e-12:
        return np.zeros(len(y))
    covariance = shares @ hit - support @ claims
    slope = hit + shares @ hit - claims[true] - support[claimed]
    slope -= covariance * (
        (1 - support[true]) / true_spread + (1 - claims[claimed]) / claimed_spread
    )
    influence: Array = shares * slope / np.sqrt(true_spread * claimed_spread)
    return influence


def log_loss(y: Array, probabilities: Array, weights: Array) -> Array:
    codes = np.unique(y, return_inverse=True)[1]
    table = (
        np.column_stack([1 - probabilities, probabilities])
        if probabilities.ndim == 1
        else probabilities
    )
    given = table[np.arange(len(y)), codes]
    return _of_mean(-np.log(np.maximum(given, np.finfo(given.dtype).eps)), weights)


def brier(y: Array, probabilities: Array, weights: Array, *, pos_label: object = None) -> Array:
    classes = np.unique(y)
    if probabilities.ndim == 2:
        return _of_mean((((y[:, None] == classes) - probabilities) ** 2).sum(axis=1), weights)
    return squared_error(
        y == (classes[-1] if pos_label is None else pos_label), probabilities, weights
    )


def _by_threshold(positive: Array, scores: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Each row's rank among the distinct scores, and each rank's positive and negative weight."""
    ranks = np.unique(scores, return_inverse=True)[1]
    return ranks, np.bincount(ranks, weights * positive), np.bincount(ranks, weights * ~positive)


def _placements(positive: Array, scores: Array, weights: Array) -> Array:
    ranks, hits, misses = _by_threshold(positive, scores, weights)
    beats = (misses.cumsum() - misses / 2) / misses.sum()
    beaten = 1 - (hits.cumsum() - hits / 2) / hits.sum()
    return _of_mean(beats[ranks], weights * positive) + _of_mean(beaten[ranks], weights * ~positive)


def roc_auc(y: Array, scores: Array, weights: Array) -> Array:
    """With a column of scores for each class, the plain mean of each against the rest."""
    classes = np.unique(y)
    if scores.ndim == 1:
        return _placements(y == classes[-1], scores, weights)
    each = [_placements(y == label, scores[:, at], weights) for at, label in enumerate(classes)]
    mean: Array = np.mean(each, axis=0)
    return mean


def average_precision(y: Array, scores: Array, weights: Array, *, pos_label: object = 1) -> Array:
    positive = y == pos_label
    ranks, hits, misses = _by_threshold(positive, -scores, weights)
    passed = (hits + misses).cumsum()
    precision = _ratio(hits.cumsum(), passed)
    # A row changes the precision at its own threshold and at every lower one.
    pull = _ratio(hits, passed)
    gain, loss = (part[::-1].cumsum()[::-1][ranks] for part in (pull, pull * precision))
    shift: Array = weights * (positive * gain - loss) / hits.sum()
    return _of_mean(precision[ranks], weights * positive) + shift
