"""Runs the checks on a workflow, under the program's ignore comments."""

from collections import defaultdict
from collections.abc import Hashable

from tuneaudit.checks.preprocessing import merge_statistics
from tuneaudit.checks.registry import find_faults
from tuneaudit.lint.comments import Silencer
from tuneaudit.workflow.events import Score
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.log import Workflow

_REUSE = "TUN204"


def remaining_faults(
    workflow: Workflow, max_fits: int, silencer: Silencer
) -> tuple[list[Fault], int]:
    """The faults that no comment silences, and the number that one does."""
    found = faults = find_faults(workflow, max_fits)
    while ignored := _ignored_looks(workflow, faults, silencer):
        workflow = workflow.without(ignored)
        faults = find_faults(workflow, max_fits)
    # The other rules still see the ignored looks.
    faults = [f for f in found if f.code != _REUSE] + [f for f in faults if f.code == _REUSE]
    kept = [fault for fault in faults if not silencer.silences_finding(fault.finding())]
    # Merging comes last, so that a comment silences only the statistic on its own line.
    return merge_statistics(kept), len(found) - len(kept)


def _ignored_looks(workflow: Workflow, faults: list[Fault], silencer: Silencer) -> set[Score]:
    """Every score of each ignored look: a model's metrics on one test set are one look."""
    ignored: set[Score] = set()
    by_model: defaultdict[Hashable, list[Score]] = defaultdict(list)
    for score in workflow.of(Score):
        by_model[score.model.identity].append(score)
    looks = (e for f in faults if f.code == _REUSE for e in f.evidence if isinstance(e, Score))
    for look in looks:
        scores = [score for score in by_model[look.model.identity] if score.rows.meets(look.rows)]
        sites = {site for score in (look, *scores) for site in (score.site, *score.context.calls)}
        if silencer.silences(_REUSE, (site.span() for site in sites)):
            ignored.update(scores)
    return ignored
