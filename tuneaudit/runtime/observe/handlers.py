"""The handler of each target."""

from collections.abc import Callable, Mapping

from tuneaudit.runtime.observe import models, search_api, splits, studies, validation
from tuneaudit.runtime.observe.calls import ObservedCall, Steps
from tuneaudit.runtime.observe.targets import Target

HANDLERS: Mapping[Target, Callable[[ObservedCall], Steps]] = {
    Target.FIT: models.fit,
    Target.SEARCH: models.fit,
    Target.TRANSFORM: models.transform,
    Target.PREDICT: models.predict,
    Target.SCORE: models.score,
    Target.RANK: models.rank,
    Target.COPY: models.copied,
    Target.SCALE: models.scale,
    Target.METRIC: models.metric,
    Target.INSPECT: models.inspect,
    Target.SPLIT: splits.train_test_split,
    Target.SPLITTER: splits.splitter,
    Target.SAMPLER: splits.sampler,
    Target.RESAMPLE: splits.resample,
    Target.SAMPLE: splits.sample,
    Target.CONCAT: splits.concat,
    Target.HSTACK: splits.hstack,
    Target.VALIDATE: validation.validate,
    Target.FOLD: validation.fold,
    Target.COMPARE: search_api.compare,
    Target.SEAL: search_api.holdout,
    Target.UNSEAL: search_api.sealed_score,
    Target.OPTIMIZE: studies.optimize,
    Target.ASK: studies.ask,
    Target.TELL: studies.tell,
}
