"""Which faults of a file have a fix. Planning one reads the tree and changes nothing."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from tuneaudit.fixes import FIXABLE, Refusal
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.workflow.events import Apply, Learn, Score
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.rows import Role

MAX_PLANS = 50
"""For one file in a plain check. A plan may read the whole file, so this keeps checks linear."""

# In the order in which they are tried: an earlier one may clear the way for a later, or give tidier
# code. Start-up is most of a small check, so each is imported only when its turn comes.
STRATEGIES = {
    "training_rows.refit:reuse_fitted_step": ("TUN105 transformer",),
    "pipeline.wrap:wrap_in_pipeline": ("TUN102 transformer",),
    "after_split.move:move_sampler": ("TUN103",),
    "after_split.move:move_transformer": ("TUN101 transformer",),
    "training_rows.restrict:fit_on_training_rows": ("TUN101 transformer", "TUN101 statistic"),
    "arguments:use_log_scale": ("TUN301",),
    "arguments:add_seed": ("TUN303",),
}


def variant(fault: Fault) -> str:
    """The fault's code, with whatever else decides which strategies apply."""
    cause, *uses = fault.evidence
    if isinstance(cause, Learn):
        return f"{fault.code} {cause.step.name.lower()}"
    held_out = (use for use in uses if isinstance(use, Score | Apply))
    in_folds = fault.code == "TUN103" and all(use.rows.role is Role.FOLD for use in held_out)
    return f"{fault.code} in folds" if in_folds else fault.code


def patches(
    facts: Facts, faults: Sequence[Fault], reasons: list[str]
) -> Iterator[tuple[Fault, Patch]]:
    """Every fix that the faults have, the one to make first coming first. Collects the refusals."""
    for strategy, variants in STRATEGIES.items():
        module, _, name = strategy.partition(":")
        for fault in (fault for fault in faults if variant(fault) in variants):
            try:
                patch: Patch = getattr(import_module(f"{__package__}.{module}"), name)(facts, fault)
                patch.require_comments_kept()
            except Refusal as refusal:
                reasons.append(str(refusal))
            except RecursionError:
                reasons.append("the code nests too deeply")
            else:
                yield fault, patch


def findings_of(facts: Facts, faults: Sequence[Fault]) -> list[Finding]:
    """Each finding says whether it has a fix."""
    planned = [fault for fault in faults if fault.code in FIXABLE][:MAX_PLANS]
    fixable = {fault for fault in planned if next(patches(facts, [fault], []), None)}
    return [fault.finding()._replace(fixable=fault in fixable) for fault in faults]
