"""Scores one fitted candidate on one side of a fold."""

from contextlib import suppress
from copy import copy
from math import isfinite

import numpy as np
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection._validation import _score

from tuneaudit.search.aliases import Data, Model
from tuneaudit.search.contributions import FoldPart, FoldPredictions, fold_part
from tuneaudit.search.engine.job import Job, Scores, Side
from tuneaudit.search.engine.stages import RawFold, TransformedFold
from tuneaudit.search.metrics import own_metric


def score(
    raw: RawFold, stage: RawFold | TransformedFold, name: str, model: Model, side: Side
) -> tuple[Scores, FoldPart]:
    """The scores of the last step `model` after `stage`, and the fold's part in the estimate."""
    job = raw.job
    if job.metrics is not None:
        # On any trouble scikit-learn scores again below, and warns or raises in its own words.
        with suppress(Exception):
            return _from_predictions(raw, stage, model, side)
    whole = _pipeline(job, dict([*stage.steps, (name, model)])) if name else model
    params = raw.cut(job.score_params, side)
    X, y = raw.features(side), raw.labels(side)
    return _score(whole, X, y, job.scorer, params, job.error_score), None


def _pipeline(job: Job, fitted: dict[str, Model]) -> Model:
    pipeline = copy(job.estimator)
    pipeline.steps = [(name, fitted.get(name, "passthrough")) for name, _ in pipeline.steps]
    return pipeline


def _from_predictions(
    raw: RawFold, stage: RawFold | TransformedFold, model: Model, side: Side
) -> tuple[Scores, FoldPart]:
    job, y = raw.job, raw.labels(side)
    params = raw.cut(job.score_params, side)
    weights = params.get("sample_weight")
    responses: dict[object, Data] = {}
    scores = {}
    part: FoldPart = None
    for name, chosen in (job.metrics or {}).items():
        if (metric := chosen or own_metric(model)) is None:
            scores[name] = float(model.score(stage.features(side), y, **params))
            continue
        if (asked := (metric.method_of(model), metric.pos_label)) not in responses:
            responses[asked] = metric.respond(model, stage.features(side))
        scores[name] = metric.score(y, responses[asked], weights)
        if side == "test" and name == job.target and isfinite(scores[name]):
            if job.pooled and not isinstance(responses[asked], list):
                part = FoldPredictions(metric, np.asarray(responses[asked]), weights)
            else:
                part = fold_part(metric, y, responses[asked], weights, raw.rows[side], job.units)
    return scores if isinstance(job.scorer, _MultimetricScorer) else scores[job.target], part
