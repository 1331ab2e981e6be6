"""Which faults of a file have a fix. Planning one reads the tree and changes nothing."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import libcst as cst

from tuneaudit.fixes import FIXABLE
from tuneaudit.fixes.draft import Draft
from tuneaudit.fixes.evidence import has_folds, splits_of
from tuneaudit.fixes.flow import Flow
from tuneaudit.fixes.shapes import corrected_shape
from tuneaudit.fixes.steps import FUNCTION_FORMS
from tuneaudit.fixes.syntax import Refusal, called, require
from tuneaudit.static.sources.parsing import NodeSite, ParsedFile
from tuneaudit.static.sources.project import Project
from tuneaudit.workflow.events import Fit
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site

MAX_PLANS = 50
"""For one file in a plain check. A plan may read the whole file, so this keeps checks linear."""

Way = Callable[[Flow, Fault], Draft]


class Planner:
    def __init__(
        self, file: ParsedFile, project: Project, faults: Iterable[Fault], workflow: Workflow
    ) -> None:
        self._file, self._project, self._fits = file, project, workflow.of(Fit)
        self._noted = {f.cause.site for f in faults if f.code in ("TUN302", "TUN304", "TUN305")}

    @cached_property
    def flow(self) -> Flow:
        return Flow(self._file, self._project.read(self._file.path))

    def plan(self, fault: Fault) -> Draft:
        """Raises `Refusal`."""
        site = fault.cause.site
        ours = isinstance(site, NodeSite) and site.unit in self._file.units
        require(ours, "the cause is in another file")
        if fault.code == "TUN202":
            require(fault.evidence[1].site not in self._noted, "the search's faults would double")
        refusals = []
        for way in _ways(fault):
            try:
                draft = way(self._flow_for(fault), fault)
                shared = draft.unbound and draft.unbound & self._exported
                require(not shared, "another file uses a name that would change")
            except Refusal as refusal:
                refusals.append(str(refusal))
            except RecursionError:
                refusals.append("the code nests too deeply")
            else:
                return draft
        raise Refusal("; ".join(dict.fromkeys(refusals)) or "no fix has this shape")

    def _flow_for(self, fault: Fault) -> Flow:
        """A seed outside a function needs no other statement, and is the commonest fix."""
        site = fault.cause.site
        assert isinstance(site, NodeSite)
        if fault.code == "TUN303" and not isinstance(
            site.statement, cst.FunctionDef | cst.ClassDef
        ):
            return Flow(self._file, self._project.read(self._file.path), site.statement)
        return self.flow

    @cached_property
    def _exported(self) -> set[str]:
        """The words of the files that import or run this one."""
        path = self._file.path
        if path.name == "-":  # Standard input.
            return set()
        stem = path.parent.name if path.stem == "__init__" else path.stem
        codes = (self._project.read(other).code for other in self._project.possible_importers(path))
        imports = rf"\b(?:import|from|run)\b.*\b{re.escape(stem)}\b"
        return {w for code in codes if re.search(imports, code) for w in re.findall(r"\w+", code)}


def _ways(fault: Fault) -> Iterator[Way]:
    """Those that the events leave open, the tidiest first.

    Start-up is most of a small check, so each is imported only when its turn comes.
    """
    cause = _call(fault.cause.site)
    if fault.code in ("TUN301", "TUN303"):
        from tuneaudit.fixes.settings import log_scale, seed

        yield log_scale if fault.code == "TUN301" else seed
    elif fault.code == "TUN202" and cause.startswith("cross_val"):
        from tuneaudit.fixes.nesting import cross_validate_search

        yield cross_validate_search
    elif fault.code == "TUN105":
        from tuneaudit.fixes.refit import reuse_fitted_step

        yield reuse_fitted_step
    elif fault.code == "TUN101" and not has_folds(fault):
        cuts = {_call(split.site) for split in splits_of(fault) if split}
        if "train_test_split" in cuts and (cause.startswith("fit") or cause in FUNCTION_FORMS):
            from tuneaudit.fixes.split_first import split_first

            yield split_first


def _call(site: Site) -> str:
    return called(site.node) if isinstance(site, NodeSite) else ""


def with_offers(
    faults: Sequence[Fault], file: ParsedFile, project: Project, workflow: Workflow
) -> list[Finding]:
    """Each finding either says that it has a fix, or shows what the code should become."""
    planner = Planner(file, project, faults, workflow)
    planned = set([fault for fault in faults if fault.code in FIXABLE][:MAX_PLANS])
    return [_offer(planner, fault) if fault in planned else fault.finding() for fault in faults]


def _offer(planner: Planner, fault: Fault) -> Finding:
    finding = fault.finding()
    with suppress(Refusal):
        planner.plan(fault)
        return finding._replace(fixable=True)
    shape = corrected_shape(fault)
    return finding._replace(help=f"{finding.help} Here that is {shape}.") if shape else finding
