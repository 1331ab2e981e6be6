"""Puts a pipeline into a search. Its parameters get a prefix, so every use must be understood."""

from collections.abc import Iterator

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.pipeline.inputs import RawInputs
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import Expression, Node, text
from tuneaudit.fixes.reading.uses import is_shown
from tuneaudit.libraries import rewrites

_MODEL = "model"


class SearchRewriter:
    def __init__(self, facts: Facts, inputs: RawInputs, fit: cst.Call) -> None:
        self._facts, self._flow, self._inputs, self._fit = facts, facts.flow, inputs, fit

    def wrap(self, search: cst.Call, model: Expression, space: Node | None, step: str) -> None:
        patch, at = self._inputs.patch, self._flow.at(search)
        require(step != _MODEL and "__" not in step, f"`{step}` cannot name a pipeline's step")
        steps = f"({patch.quoted(step, at)}, {step}), ({patch.quoted(_MODEL, at)}, "
        patch.prepend(model, f"{patch.imported(rewrites.PIPELINE, at)}([{steps}")
        patch.append(model, ")])")
        self._rename_grid(space)
        self._follow_search(search)

    def _rename_grid(self, space: Node | None) -> None:
        if binding := self._flow.binding_of(space):
            require(self._facts.reads(binding) == [space], "the grid has other uses")
            space = self._flow.value_of(binding)
        if type(space) is not cst.List and type(space) is not cst.Dict:
            raise Refusal("the grid is not written out")
        for element in space.elements:
            if type(space) is cst.List:
                self._rename_grid(element.value)
            else:
                self._rename(getattr(element, "key", None))

    def _rename(self, key: Node | None) -> None:
        if type(key) is not cst.SimpleString or key.prefix:
            raise Refusal("a parameter's name is computed")
        self._inputs.patch.replace(key, f"{key.quote}{_MODEL}__{key.raw_value}{key.quote}")

    def _follow_search(self, node: Node) -> None:
        for use in self._uses(node):
            name, whole = self._flow.member(use)
            if whole is self._fit:
                self._follow_search(whole)
            elif name == "best_params_":
                for read in self._uses(whole):
                    match self._flow.parent(read):
                        case cst.Subscript(_, [cst.SubscriptElement(cst.Index(key))]):
                            self._rename(key)
                        case _:
                            raise Refusal("the best parameters are used under their old names")
            elif name not in rewrites.SEARCH_SCORES:
                for read in self._uses(whole) if name == "best_estimator_" else [use]:
                    method, call = self._flow.member(read)
                    if (
                        method not in rewrites.PREDICTS
                        or type(call) is not cst.Call
                        or not call.args
                    ):
                        raise Refusal(
                            f"`{text(call)}` would be a pipeline's, and is not only shown"
                        )
                    self._inputs.undo(call.args[0].value)

    def _uses(self, node: Node) -> Iterator[Node]:
        """The value's uses, under any variable, other than being shown whole."""
        if len(targets := self._flow.targets(node)) == 1:
            for read in self._facts.reads(targets[0]):
                only = self._flow.binding_of(read) == targets[0]
                require(only, f"`{read.value}` has several meanings")
                yield from self._uses(read)
        elif not is_shown(self._facts, node):
            yield node
