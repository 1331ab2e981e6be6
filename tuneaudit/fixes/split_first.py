"""TUN101 and TUN103: the steps and the split change places."""

from collections.abc import Iterator
from itertools import islice

import libcst as cst

from tuneaudit.fixes.copies import check_alignment, check_sizes
from tuneaudit.fixes.displays import asks_for_columns, asks_for_size, is_shown
from tuneaudit.fixes.draft import Do, Draft, rewritten
from tuneaudit.fixes.evidence import splits_of
from tuneaudit.fixes.flow import Flow
from tuneaudit.fixes.lineage import Link, chain_to, fitted_on, frames
from tuneaudit.fixes.splits import SplitLine, split_at
from tuneaudit.fixes.statements import Mention, Statement
from tuneaudit.fixes.steps import check_extreme, check_on_fewer_rows, has_known_width
from tuneaudit.fixes.syntax import (
    Expression,
    Node,
    Refusal,
    called,
    keywords,
    names_in,
    require,
    spelling,
    text,
    walk,
)
from tuneaudit.fixes.tables import is_array, is_pandas
from tuneaudit.workflow.faults import Fault

_MAX_SPLITS = 8
"""How many later splits are asked whether they take the step's result."""

Lines = dict[Statement, list[str]]


def split_first(flow: Flow, fault: Fault) -> Draft:
    cause = flow.call_at(fault.cause.site)
    start, seen = flow.at(cause), fault.evidence[0].rows
    for cut in (cut for cut in splits_of(fault) if cut and not cut.folds):
        first = cut.rows.split is None or seen.within(cut.rows)
        require(first or cut.rows.held_out, "the training side is split again")
    later = filter(None, map(split_at, islice(start.scope.statements, start.index, None)))
    for split in islice(later, _MAX_SPLITS):
        for position, array in enumerate(split.arrays):
            chain = chain_to(flow, array, cause)
            if chain and not any(link.split for link in chain):
                return _Move(flow, split, position, chain).draft()
    raise Refusal("the step's result does not go straight to `train_test_split`")


class _Move:
    def __init__(self, flow: Flow, split: SplitLine, position: int, chain: list[Link]) -> None:
        self.flow, self.split, self.chain = flow, split, chain
        self.out = Draft(flow)
        self.array = split.arrays[position]
        self.train, self.test = split.sides(position)
        self.others = {n: array for n, array in enumerate(split.arrays) if n != position}
        self.swaps: dict[Node, str] = {}
        """The reads that get the name of a training side."""
        self.in_split: dict[Node, Expression] = {self.array: chain[0].source}

    def draft(self) -> Draft:
        split = self.split
        names = [target.value for target in split.targets]
        require(len(set(names)) == len(names), "a side of the split is thrown away")
        self._check_resampling()
        lines: Lines = {}
        for link in self.chain:
            require(link.target, "the step is inside the call that splits")
            require(link.labels or self.flow.assigned(link.target), "the line makes other tables")
            require(link.statement.block == split.statement.block, "the step is in another block")
            require(not link.labels, "the step resamples")
            require(link.step, "the statistic is written by hand")
            require("#" not in text(link.statement.node), "a comment would be lost")
            once = isinstance(self.flow.resolved(link.source), cst.GeneratorExp)
            require(not once, "the step's input is a generator")
            lines |= self._lines(link)
        lines = dict(sorted(lines.items(), key=lambda item: item[0].index))
        first = next(iter(lines))
        for raw in self.in_split.values():
            steady = self.flow.steady(raw, first, split.statement, lines)
            require(steady, "the table changes between the step and the split")
        renamed = dict(self._other_reads(lines))
        waiting = [self.flow.at(read) for read in (*renamed, *self._reads_of_results(lines))]
        if any(first.index < where.index < split.statement.index for where in waiting):
            self._raise_split(first, lines)
        else:
            self._lower_steps(lines)
        for read, name in renamed.items():
            self.out.replace(read, name)
        return self.out

    def _check_resampling(self) -> None:
        """The labels that are split must be the sampler's, and become those it was given."""
        samplers = [link for link in self.chain if link.labels]
        if not samplers:
            return
        require(len(self.others) == 1, "other arrays are split with the resampled ones")
        [labels] = self.others.values()
        for link in reversed(samplers):
            assert link.step and link.step.labels and link.labels
            require(self._reads(labels, link.labels), "the labels change after resampling")
            labels = link.step.labels
        for node in (*self.others.values(), self.split.options.get("stratify")):
            if node:
                require(self._reads(node, samplers[-1].labels), "other labels are stratified")
                self.in_split[node] = labels
        for raw in (labels, self.chain[0].source):
            listed = isinstance(self.flow.resolved(raw), cst.List | cst.ListComp)
            require(not listed, "the sampler turns a list into an array")
        check_sizes(self.flow, self.split)
        check_alignment(self.flow)

    def _reads(self, node: Expression, binding: Mention | None) -> bool:
        flow = self.flow
        if binding is None or flow.binding_of(node) != binding:
            return False
        return flow.steady(node, binding.statement, flow.at(node), [binding.statement])

    def _labels(self, node: Expression) -> str:
        """The training side of the labels that a step is fitted with."""
        moved = [link.statement for link in self.chain]
        made = [link.labels for link in self.chain if link.labels]
        for position, array in self.others.items():
            same = spelling(self.in_split.get(array, array)) == spelling(node)
            steady = self.flow.steady(node, self.flow.at(node), self.split.statement, moved)
            if (same and steady) or self.flow.binding_of(node) in made:
                return self.split.sides(position)[0]
        raise Refusal("the step's labels are not split with its rows")

    def _lines(self, link: Link) -> Lines:
        """What stands for the link's statement, and for those that do its learning."""
        assert link.target
        flow, step, statement = self.flow, link.step, link.statement
        fitted = dict.fromkeys(fitted_on(flow, link), self.train)
        for statistic in link.statistics:
            check_extreme(flow, statistic)
        if step:
            check_on_fewer_rows(flow, step.kind)
            if step.labels:
                fitted[step.labels] = self._labels(step.labels)
        own: list[Node] = [link.target.node, link.source]
        if isinstance(link.source, cst.Name):
            own += [n for n in names_in(statement.node) if n.value == link.source.value]
        self.swaps |= dict.fromkeys(own, self.train) | fitted
        lines = {flow.at(node): [rewritten(flow.at(node), self.swaps)] for node in fitted}
        if link.labels:
            self.swaps[link.labels.node] = self._labels(step.labels) if step and step.labels else ""
            return {statement: [rewritten(statement, self.swaps)]}
        train = dict(self.swaps)
        test = self.swaps | {node: self.test for node in own if node not in fitted}
        made = []
        if step:
            actor = text(step.actor) if isinstance(step.actor, cst.Name) else ""
            if not actor:
                actor = self.out.fresh(step.kind.stem)
                made = [f"{actor} = {step.unfitted(self.out)}"]
            if flow.at(step.fit) is statement:
                given = [self.train, *([fitted[step.labels]] if step.labels else [])]
                train[step.call] = f"{actor}.fit_transform({', '.join(given)})"
            test[step.call] = f"{actor}.transform({self.test})"
        for frame in frames(link):
            self._label_frame(link, frame, train, test)
        both = [rewritten(statement, train), rewritten(statement, test)]
        if any(flow.at(statistic) is statement for statistic in link.statistics):
            both.reverse()  # The test side needs the statistics of the untouched training side.
        return lines | {statement: [*made, *both]}

    def _label_frame(self, link: Link, frame: cst.Call, *sides: dict[Node, str]) -> None:
        """A frame that is made after the split needs the index that the split used to give it."""
        options = keywords(frame)
        kinds = [other.step.kind for other in self.chain if other.step]
        if "columns" in options and not all(kind.keeps_columns for kind in kinds):
            by_step = called(options["columns"]).startswith("get_feature_names")
            chosen = any(kind.stem != "reducer" and not kind.keeps_columns for kind in kinds)
            fits = by_step or all(map(has_known_width, kinds))
            require(fits and not chosen, "the columns' names depend on the rows")
        if index := options.get("index"):
            own = spelling(index) == f"{spelling(link.source)}.index"
            require(own and isinstance(link.source, cst.Name), "the index is another table's")
            return
        raw = {n: self.in_split.get(array, array) for n, array in self.others.items()}
        owners = [self.split.sides(n) for n, array in raw.items() if is_pandas(self.flow, array)]
        if not owners:
            known = all(is_array(self.flow, array) for array in raw.values())
            require(known, "the labels may have an index that the frame would no longer match")
            return
        last = frame.args[-1].value
        for swaps, owner in zip(sides, owners[0], strict=True):
            swaps[last] = f"{text(last, swaps, link.statement.block.indent)}, index={owner}.index"

    def _other_reads(self, lines: Lines) -> Iterator[tuple[cst.Name, str]]:
        """Reads of the tables that are no longer made, each with the name to read instead."""
        flow, split = self.flow, self.split
        for link, following in zip(self.chain, [*self.chain[1:], None], strict=True):
            for binding in filter(None, (link.target, link.labels)):
                self.out.unbind(binding.node)
                name = self.swaps[binding.node]
                for read in flow.reads(binding):
                    if read in self.swaps or read in self.in_split:
                        continue
                    if self._stays(link, read):
                        continue
                    where = flow.at(read)
                    problem = f"`{read.value}` is needed for all rows"
                    require(is_shown(flow, read) or asks_for_columns(flow, read), problem)
                    require(where not in lines and flow.binding_of(read) == binding, problem)
                    require(where.scope is split.statement.scope, problem)
                    current = following is None or where.index < following.statement.index
                    require(current or binding is link.labels or asks_for_size(flow, read), problem)
                    if where.index > split.statement.index:
                        seen = flow.binding(name, where)
                        require(seen and seen.statement is split.statement, problem)
                    yield read, name

    def _stays(self, link: Link, read: cst.Name) -> bool:
        """Resampling in place keeps a table's name, type and columns."""
        in_place = link is self.chain[0] and spelling(link.source) == read.value
        return bool(link.labels) and in_place and asks_for_columns(self.flow, read)

    def _reads_of_results(self, lines: Lines) -> Iterator[cst.Name]:
        """Other code's mentions of the fitted steps and statistics."""
        actors = {spelling(link.step.actor) for link in self.chain if link.step}
        targets = {link.statement for link in self.chain}
        for name, mentions in self.split.statement.scope.mentions.items():
            learns = any(m.binds and m.statement in lines.keys() - targets for m in mentions)
            if learns or name in actors:
                require(name not in self.flow.hidden, f"`{name}` is used out of sight")
                yield from (m.node for m in mentions if m.statement not in lines and not m.binds)
                yield from (m.node for m in self.split.statement.scope.deferred.get(name, ()))

    def _raw_text(self) -> dict[Node, str]:
        indent = self.split.statement.block.indent
        return {node: text(raw, indent=indent) for node, raw in self.in_split.items()}

    def _lower_steps(self, lines: Lines) -> None:
        flow, end = self.flow, self.split.statement
        targets = {target.value for target in self.split.targets}
        moved = []
        gone = {name for node in self.swaps for name in names_in(node)}
        for statement, new in lines.items():
            for name in (n for n in names_in(statement.node) if n not in gone):
                steady = name.value not in targets and flow.steady(name, statement, end, lines)
                require(steady, f"`{name.value}` changes before the step would run")
            moved += self.out.take(statement, new)
        for node, raw in self._raw_text().items():
            self.out.replace(node, raw)
        self.out.insert(Do.AFTER, end, moved)

    def _raise_split(self, first: Statement, lines: Lines) -> None:
        flow, end = self.flow, self.split.statement
        for target in self.split.targets:
            mentions = [*flow.between(target.value, first, end)]
            mentions += (
                end.scope.deferred.get(target.value, ())
                if flow.binding(target.value, first)
                else ()
            )
            clash = any(m.node not in self.swaps for m in mentions) or target.value in flow.hidden
            require(not clash, f"`{target.value}` has another meaning before the split")
        moved = []
        for statement in self._needed(first, lines):
            moved += self.out.take(statement, [rewritten(statement)])
        moved += self.out.take(end, [rewritten(end, self._raw_text())])
        for statement, new in lines.items():
            self.out.replace(statement.node, new[0])
            self.out.insert(Do.AFTER, statement, new[1:])
        # The step's construction belongs with its use.
        before = first.scope.statements[first.index - 1]
        makers = [link.step.kind.maker for link in self.chain if link.step]
        beside = before.unit is first.unit and before.block == first.block and before.line
        leads = beside and getattr(before.node, "value", None) in makers
        self.out.insert(Do.ABOVE, before if leads else first, moved)

    def _needed(self, first: Statement, lines: Lines) -> list[Statement]:
        """The statements that make the split's other arguments, and so move up with it."""
        flow, end = self.flow, self.split.statement
        swapped = {name for node in self.in_split for name in names_in(node)}
        needed = set()
        for name in (n for n in names_in(self.split.call) if n not in swapped):
            problem = f"`{name.value}` is not ready before the step"
            for change in flow.alterations(name.value, first, end):
                where, value = change.statement, flow.assigned(change)
                require(where.block == end.block and where not in lines, problem)
                if id(change.node) not in flow.imported:
                    require(value and flow.steady(value, first, where), problem)
                    require(value and _is_inert(value), problem)
                    earlier = flow.between(name.value, first, where)
                    require(next(earlier, None) is None, problem)
                needed.add(where)
        return sorted(needed, key=lambda statement: statement.index)


def _is_inert(value: Expression) -> bool:
    """A constant or a part of a table: reading it earlier changes nothing."""
    return all(called(node) in ("", "copy", "to_numpy", "astype", "array") for node in walk(value))
