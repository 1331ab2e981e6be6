"""Which faults of a file have a fix. Planning one reads the tree and changes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from tuneaudit.fixes import FIXABLE, Refusal, require
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.static.sources.parsing import NodeSite
from tuneaudit.workflow.events import Apply, Learn, Score
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.rows import Role

if TYPE_CHECKING:
    from tuneaudit.fixes.editing.patch import Patch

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
    "arguments.ranges:use_log_scale": ("TUN301",),
    "arguments.seeds:add_seed": ("TUN303",),
}


def variant(fault: Fault) -> str:
    """The fault's code, with whatever else decides which strategies apply."""
    cause, *uses = fault.evidence
    if isinstance(cause, Learn):
        return f"{fault.code} {cause.step.name.lower()}"
    held_out = (use for use in uses if isinstance(use, Score | Apply))
    in_folds = fault.code == "TUN103" and all(use.rows.role is Role.FOLD for use in held_out)
    return f"{fault.code} in folds" if in_folds else fault.code


def patches(facts: Facts, faults: Sequence[Fault]) -> Iterator[tuple[Fault, "Patch"]]:
    """Every fix that the faults have, the one to make first coming first."""
    for strategy, variants in STRATEGIES.items():
        for fault in (fault for fault in faults if variant(fault) in variants):
            with suppress(Refusal):
                yield fault, _planned(strategy, facts, fault)


def patch_for(facts: Facts, fault: Fault) -> "Patch":
    """Raises `Refusal`, with the reason of each strategy."""
    reasons = []
    for strategy in (name for name, variants in STRATEGIES.items() if variant(fault) in variants):
        try:
            return _planned(strategy, facts, fault)
        except Refusal as refusal:
            reasons.append(str(refusal))
    raise Refusal("; ".join(dict.fromkeys(reasons)) or "no fix has this shape")


def _planned(strategy: str, facts: Facts, fault: Fault) -> "Patch":
    site = fault.cause.site
    ours = isinstance(site, NodeSite) and site.unit in facts.file.units
    require(ours, "the cause is in another file")
    module, _, function = strategy.partition(":")
    try:
        patch: Patch = getattr(import_module(f"tuneaudit.fixes.{module}"), function)(facts, fault)
    except RecursionError:
        raise Refusal("the code nests too deeply") from None
    patch.require_comments_kept()
    return patch


def findings_of(facts: Facts, faults: Sequence[Fault]) -> list[Finding]:
    """Each finding says whether it has a fix."""
    planned = [fault for fault in faults if fault.code in FIXABLE][:MAX_PLANS]
    fixable = {fault for fault in planned if next(patches(facts, [fault]), None)}
    return [fault.finding()._replace(fixable=fault in fixable) for fault in faults]
