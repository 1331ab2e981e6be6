"""Hands a pipeline the rows as they were before the step, and removes what is then unused."""

from contextlib import suppress

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch, Placement
from tuneaudit.fixes.reading.defuse import Statement
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import require_no_mutation
from tuneaudit.fixes.reading.steps import FITS, StepFit, name_of
from tuneaudit.fixes.reading.syntax import Expression, Node, called, receiver, root
from tuneaudit.fixes.reading.tables import require_repeatable

_NOT_DIRECT = "the step's result does not go straight to the model"


class RawInputs:
    def __init__(self, facts: Facts, patch: Patch, fit: StepFit) -> None:
        self._facts, self._flow, self.patch, self.fit = facts, facts.flow, patch, fit
        self._start, self._named = facts.flow.at(fit.call), name_of(facts, fit)
        self._name = self._named or patch.fresh(fit.variable)
        self._binding = facts.flow.binding_of(fit.step)
        self._reads: dict[cst.Call, set[Node]] = {}
        """For each call of the step, the reads of its result that are to get its input."""

    def step_at(self, at: Statement) -> str:
        """The name of the step, for use at another statement."""
        start, binding = self._start, self._flow.binding(self._name, at)
        inner = at.scope is not start.scope and not (start.scope.header or start.around)
        after = at is start or (at.scope is start.scope and start.always_before(at))
        require(inner or after, _NOT_DIRECT)
        own = binding and (binding.statement is start or binding == self._binding)
        require(own or not self._named, f"`{self._name}` is bound again")
        return self._name

    def undo(self, node: Expression) -> None:
        """Has an argument that holds transformed rows hold the step's input instead."""
        flow, fit, call = self._flow, self.fit, self._flow.resolved(node)
        if type(call) is not cst.Call or not (call is node or len(flow.targets(call)) == 1):
            raise Refusal(_NOT_DIRECT)
        if call is not fit.call:
            require(called(call) == "transform" and len(call.args) == 1, _NOT_DIRECT)
            step = receiver(call)
            if step is not fit.call:
                require(type(step) is cst.Name and step.value == self._named, _NOT_DIRECT)
                self.step_at(flow.at(call))
                others = set(self._facts.aliases(fit.step)) - {fit.step}
                require(all(flow.member(read)[0] not in FITS for read in others), _NOT_DIRECT)
        self._reads.setdefault(call, set()).add(node)

    def finish(self) -> None:
        flow, patch, fit, start = self._flow, self.patch, self.fit, self._start
        unused = {call for call, reads in self._reads.items() if self._reads_of(call) == reads}
        # A pipeline fits only copies of the step, so other code may still need this fit.
        reads = self._reads_of(flow.value_of(self._binding))
        gone = {fit.step, *map(receiver, unused)}
        if self._named and not (reads and gone >= {*reads, *self._facts.aliases(fit.step)}):
            require(fit.call not in self._reads.get(fit.call, ()), "the fitted step has other uses")
            unused.discard(fit.call)
        elif type(flow.parent(fit.call)) is cst.Expr:
            patch.delete(start)
        for call in self._reads:
            self._give_input(call, unused=call in unused)
        if not self._named:
            patch.insert(Placement.BEFORE, start, [f"{self._name} = {patch.standalone(fit.step)}"])
            if not unused:
                patch.replace(fit.step, self._name)

    def _reads_of(self, call: Node | None) -> set[Node]:
        """The reads of the variable that is given the call's result. Empty if not all are known."""
        if type(call) is cst.Call and self._flow.at(call).scope is self._start.scope:
            with suppress(Refusal):
                targets = self._flow.targets(call)
                return set(self._facts.reads(targets[0])) if targets else {call}
        return set()

    def _give_input(self, call: cst.Call, *, unused: bool) -> None:
        facts, flow, patch, at = self._facts, self._flow, self.patch, self._flow.at(call)
        source, saved = self.fit.data if call is self.fit.call else call.args[0].value, ""
        require_repeatable(facts, source)
        if unused and call not in self._reads[call]:
            patch.delete(at)
        for read in self._reads[call]:
            require_no_mutation(facts, source, at, flow.at(read))
            if flow.same_at(source, flow.at(read), at if unused else None):
                patch.replace(read, patch.standalone(source))
                continue
            if not saved:
                saved = patch.fresh(f"{getattr(root(source), 'value', 'X')}_raw")
                patch.insert(Placement.BEFORE, at, [f"{saved} = {patch.standalone(source)}"])
            patch.replace(read, saved)
