"""Every check of the data, on one holdout. What does not depend on the model is done once."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from tuneaudit.runtime.inspection import adjacency, chronology, copies, entities
from tuneaudit.runtime.inspection.columns import NO_FEATURES, column_names
from tuneaudit.runtime.inspection.holdout import Holdout, Sample
from tuneaudit.runtime.inspection.labels import ModelResult, UnreadableLabels
from tuneaudit.runtime.inspection.neighbours import NeighboursCache
from tuneaudit.runtime.inspection.proxies import target_proxy
from tuneaudit.workflow.declarations import Declarations
from tuneaudit.workflow.inspections import Giveaway, Observation, Proxy, SharedWindows

_FEWEST_ROWS = 20
_SKILL_OF_A_GIVEAWAY = 0.6
"""A model that scores less has not been handed the answer."""


class Examination:
    """It keeps a sample of the rows, and no reference to the user's tables."""

    def __init__(self, holdout: Holdout, declared: Declarations) -> None:
        self._certain = list(_against(declared, holdout))
        self._possible: list[copies.Twins | entities.Recognisable | adjacency.Runs | None] = []
        self._sample: Sample | None = None
        self.complete = False
        """False if the rows were too few, or their labels could not be read."""
        self.reported = False
        if min(len(holdout.train.y), len(holdout.test.y)) >= _FEWEST_ROWS:
            with np.errstate(all="ignore"), suppress(UnreadableLabels):
                self._infer(holdout, declared)
                self.complete = True
        if not declared.time and not any(isinstance(o, SharedWindows) for o in self._certain):
            with np.errstate(all="ignore"), suppress(UnreadableLabels):
                self._certain.append(chronology.forecast_order(holdout))

    def observations(self, model: ModelResult) -> tuple[Observation, ...]:
        if vars(self).get("_proxy", True) is None and not (self._certain or any(self._possible)):
            return ()  # Nothing was found, whatever the model.
        with np.errstate(all="ignore"):
            found = [*self._certain, *(each.for_model(model) for each in self._possible if each)]
            skill = self._sample.skill(model) if self._sample else None
            if skill is None or skill >= _SKILL_OF_A_GIVEAWAY:
                found.append(self._proxy)
        return tuple(each for each in found if each is not None)

    @cached_property
    def _proxy(self) -> Proxy | None:
        if (sample := self._sample) is None:
            return None
        self._sample = sample._replace(features=NO_FEATURES)  # Only its labels are needed now.
        return target_proxy(sample)

    def _infer(self, holdout: Holdout, declared: Declarations) -> None:
        """A declared fact replaces the guess. A forecast that declares only `time` has no group."""
        cache = NeighboursCache()
        anonymous = copies.without_row_ids(holdout)
        exact = copies.exact_copies(anonymous, cache)
        entity = None if declared.group or declared.time else entities.shared_entity(holdout, cache)
        windows = None if exact else chronology.shared_windows(holdout)
        explained = exact or entity or windows or any(self._certain)  # Each makes rows alike.
        alike = None
        if not explained:
            runs = None if declared.group else adjacency.adjacent_rows(holdout, cache)
            alike = copies.near_copies(anonymous, cache) or runs
        self._possible = [exact, entity, alike]
        self._certain.append(windows)
        if declared.target not in column_names(holdout.train.X):
            self._sample = holdout.sample


def _against(declared: Declarations, holdout: Holdout) -> Iterator[Observation | None]:
    if declared.group:
        yield entities.declared_entity(holdout, declared.group)
    if declared.time:
        yield chronology.declared_order(holdout, declared.time)
    if declared.target and declared.target in column_names(holdout.train.X):
        yield Proxy((declared.target,), Giveaway.DECLARED)
