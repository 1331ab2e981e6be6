"""Runs every check on a workflow."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from tuneaudit.checks import (
    comparisons,
    data,
    declared,
    features,
    groups,
    overlap,
    preprocessing,
    results,
    reuse,
    selection_score,
    spaces,
    time,
    tuned_on_test,
)
from tuneaudit.workflow.catalogue import DEFAULT_MAX_FITS
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site

CHECKS: tuple[Callable[[Workflow], Iterable[Fault]], ...] = (
    preprocessing.learned_from_held_out,
    preprocessing.refit_on_test,
    overlap.trained_on_scored_rows,
    selection_score.passed_off_as_test,
    selection_score.cross_validated_again,
    tuned_on_test.choices_without_a_test,
    reuse.repeated_test_reads,
    features.target_in_features,
    features.skewed_preprocessing,
    features.encoded_with_own_labels,
    time.split_against_time,
    time.look_ahead,
    groups.groups_across_split,
    declared.unknown_column,
    data.leaks_in_the_data,
    comparisons.unequal_comparison,
    comparisons.stale_predictions,
    spaces.linear_scale_range,
    spaces.unseeded,
    spaces.wasted_candidates,
    spaces.unknown_parameter,
    results.validation_exhausted,
    results.winner_on_boundary,
    results.winner_within_noise,
    results.failed_fits,
)


def find_faults(workflow: Workflow, max_fits: int = DEFAULT_MAX_FITS) -> list[Fault]:
    """One fault for each code and cause: the first of the most severe, with everyone's evidence."""
    by_cause: defaultdict[tuple[str, Site], list[Fault]] = defaultdict(list)
    found = (check(workflow) for check in CHECKS)
    for fault in chain(*found, spaces.over_budget(workflow, max_fits)):
        by_cause[fault.code, fault.cause.site].append(fault)
    return [_most_severe(faults) for faults in by_cause.values()]


def _most_severe(faults: list[Fault]) -> Fault:
    worst = max(faults, key=lambda fault: fault.level)
    evidence = dict.fromkeys(event for fault in (worst, *faults) for event in fault.evidence)
    return replace(worst, evidence=tuple(evidence))
