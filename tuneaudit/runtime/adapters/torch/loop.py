"""Reads a training loop as a fit, and a pass without updates as a prediction.

A network has no `fit`, so its calls are gathered. Those that lead to an update are training.
A `Fitted` is emitted when the network is next evaluated or saved.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tuneaudit.runtime.adapters.torch.rows import Batches, LoaderRows, first_tensor
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.observe import estimators
from tuneaudit.runtime.observe.calls import TraceScope
from tuneaudit.runtime.observe.fingerprints import predictions_of
from tuneaudit.runtime.observe.fitted import FITTED, new_token
from tuneaudit.runtime.observe.frames import is_users
from tuneaudit.runtime.observe.relations import leaking_features
from tuneaudit.runtime.observe.values import family, length
from tuneaudit.runtime.recent import ByIdentity
from tuneaudit.runtime.records import (
    CallStack,
    FitReference,
    FitSignature,
    Fitted,
    Introduced,
    Predicted,
    TargetLeak,
)

_MOST_UNDECIDED = 64
_WIDEST_OUTPUT = 1024


@dataclass(eq=False)
class _Network:
    spec: Any = None
    token: int | None = None
    where: CallStack | None = None
    """Of its training call, if it has been trained since the last `Fitted`."""
    loaders: dict[LoaderRows, None] = field(default_factory=dict)
    batches: Batches | None = None
    known: bool = False
    """Whether it has been trained, or given weights."""
    target_leak: TargetLeak | None = None
    only_batch: tuple[Any, Any] | None = None
    """The tensor and its labels, as long as every step has been on that one tensor."""


class _ForwardPass(NamedTuple):
    module: Any
    loader: LoaderRows | None
    batch: Any
    output: Any
    where: CallStack
    node: int | None
    """The number of its output's node in the graph of gradients, if it could be training."""


class _ForwardSite(NamedTuple):
    scope: TraceScope
    where: CallStack


class TrainingLoop:
    """What one thread is in the middle of. It is also the pending call of a forward pass."""

    def __init__(self) -> None:
        self.scope: TraceScope
        self.networks: ByIdentity[_Network] = ByIdentity()
        self.loaders: ByIdentity[LoaderRows] = ByIdentity()
        self.tokens: dict[int, int | None] = {}
        """Of each fit that has been emitted, by the signature of its weights."""
        self.loader: LoaderRows | None = None
        """The one whose batch is being used."""
        self.batch_size = 0
        self.undecided: list[_ForwardPass] = []
        """Passes with gradients, which are training if a backward pass reaches them."""
        self.reached: list[_ForwardPass] = []
        self.evaluation: list[_ForwardPass] = []
        self.labels: Any = None
        """What a loss function was last given beside an output with gradients."""
        self.entered: tuple[Any, Any] | None = None
        """The network that is being called and its batch, unless the call only `repeats`."""
        self.routine: tuple[Any, LoaderRows] | None = None
        """A network and the loader that it is known to be training on."""

    def network(self, module: Any) -> _Network:
        return self.networks.get(module) or self.networks.put(module, _Network())

    def repeats(self, module: Any) -> bool:
        """Whether this is one more step of a routine, which adds nothing to what is known."""
        routine = self.routine
        return (
            routine is not None
            and routine[0] is module
            and routine[1] is self.loader
            and module.training
            and sys.modules["torch"].is_grad_enabled()
        )

    def unwound(self) -> None:
        self.scope.inside = self.entered = None

    def returned(self, result: Any) -> Any:
        entered, scope = self.entered, self.scope
        scope.inside = self.entered = None
        if entered is None:
            return result
        module, batch = entered
        output = first_tensor(result)
        where = scope.where(sys._getframe(2))
        if output is not None and where.places:
            loader = self.loader if self.batch_size in batch.shape[:2] else None
            node = output.grad_fn._sequence_nr() if output.grad_fn is not None else None
            forward = _ForwardPass(module, loader, batch, output.detach(), where, node)
            scope.held_back = self.flush
            if node is None:
                scope.guarded(self._evaluate, forward)
            else:
                self.undecided.append(forward)
                if len(self.undecided) > _MOST_UNDECIDED:
                    scope.guarded(self._evaluate, self.undecided.pop(0))
        return result

    def backward(self, losses: Any) -> None:
        if self.reached and self.reached[-1].module.training:
            # Gradients are being added up, or the weights are updated by hand.
            self.before_step()
            self.step({})
        passes, self.undecided = self.undecided, []
        if len(passes) > 1:
            nodes = _nodes_behind(losses)
            for forward in passes:
                if forward.node not in nodes and forward.output is not None:
                    self._evaluate(forward)
            passes = [forward for forward in passes if forward.node in nodes]
        self.reached = passes

    def before_step(self) -> None:
        if self.evaluation:
            self._emit_evaluation()
        for forward in self.reached:
            network = self.network(forward.module)
            if network.where is None and network.token is not None:
                # Its weights may have been drawn afresh since, as for the next fold, or put back.
                token = self.tokens.get(FITTED.signature(forward.module))
                if token != network.token:
                    self.networks.put(forward.module, _Network(token=token))

    def step(self, settings: Mapping[str, Any]) -> None:
        passes, labels, self.reached, self.labels = self.reached, self.labels, [], None
        for module, loader, batch, _, where, _ in passes:
            network = self.network(module)
            if network.spec is None:
                described = {"layers": _shapes(module), **settings}
                network.spec = estimators.describe_settings(type(module).__name__, described)
            network.where, network.known = where, True
            if network.target_leak is None:
                network.target_leak = leaking_features(batch, labels)
            if loader is not None:
                network.loaders[loader], loader.trains = None, True
                self.routine = module, loader
            else:
                if network.batches is None:
                    network.batches, network.only_batch = Batches(), (batch, labels)
                    self._introduce_sources(batch)
                elif network.only_batch and network.only_batch[0] is not batch:
                    network.only_batch = None
                network.batches.add(batch)

    def _introduce_sources(self, batch: Any) -> None:
        """Batches cut by hand are found again in the tensors that the user's code holds."""
        frame: Any = sys._getframe()
        while frame and not is_users[frame.f_code.co_filename]:
            frame = frame.f_back
        held = [batch._base, *frame.f_locals.values(), *frame.f_globals.values()] if frame else []
        alike = {
            id(each): each
            for each in held
            if family(each) == "tensor"
            and each.shape[1:] == batch.shape[1:]
            and each.dtype == batch.dtype
            and length(each) >= len(batch)
        }
        for tensor in sorted(alike.values(), key=len, reverse=True)[:4]:
            if rows := self.scope.fingerprints.of(tensor, whole=True):
                self.scope.sink(Introduced(rows))

    def _evaluate(self, forward: _ForwardPass) -> None:
        earlier = self.evaluation[-1] if self.evaluation else None
        same_pass = earlier and forward.loader and earlier.loader is forward.loader
        if earlier and not (same_pass and earlier.module is forward.module):
            self._emit_evaluation()
        self.evaluation.append(forward._replace(batch=None) if forward.loader else forward)

    def flush(self) -> None:
        """What has not led to a backward pass by now is taken as a prediction as well."""
        for number, forward in enumerate(self.undecided):
            if forward.output is not None and not (forward.loader and forward.loader.trains):
                self._evaluate(forward)
                self.undecided[number] = forward._replace(output=None)
        if self.evaluation:
            self._emit_evaluation()

    def _emit_evaluation(self) -> None:
        passes, self.evaluation = self.evaluation, []
        module, loader, batch, _, where, _ = passes[0]
        reference = self.reference(module)
        if reference is None:  # A frozen feature extractor, or a network that is not trained yet.
            return
        rows = self.scope.fingerprints.of(batch) if loader is None else loader.fingerprint()
        outputs = [forward.output for forward in passes]
        joinable = all(o.ndim and o.shape[1:] == outputs[0].shape[1:] for o in outputs)
        small = joinable and outputs[0].shape[1:].numel() <= _WIDEST_OUTPUT
        joined = sys.modules["torch"].cat(outputs) if small else None
        predicted = predictions_of(joined) if small else None
        if rows:
            self.scope.sink(Predicted(where._replace(network=True), reference, rows, predicted))
            if small and (token := self.tokens.get(reference.signature or 0)):
                in_order = loader is None or not loader.shuffles
                self.scope.state(Inspector).predicted(
                    _ForwardSite(self.scope, where),
                    reference._replace(token=token),
                    rows,
                    None if loader else batch,
                    joined if in_order else None,
                )

    def reference(self, module: Any) -> FitReference | None:
        """Emits the network's training so far, and says which fit its weights are from."""
        network, signature = self.network(module), FITTED.signature(module)
        self.routine = None
        if network.where is not None:
            where, network.where = network.where._replace(network=True), None
            tables = [loader.fingerprint() for loader in network.loaders]
            X, y = network.only_batch or (None, None)
            if network.batches:
                whole = self.scope.fingerprints.of(X)
                tables.append(whole or network.batches.fingerprint(one_pass=False))
            for rows in tables:
                previous, network.token = network.token, new_token()
                fitted = Fitted(where, network.spec, network.token, rows, None, previous, True)
                self.scope.sink(fitted._replace(target_leak=network.target_leak or TargetLeak()))
            if len(tables) == 1 and tables[0] and network.token:
                self.scope.state(Inspector).fitted(network.token, tables[0], X, y)
            self.scope.sink(FitSignature(network.token or 0, signature))
            self.tokens[signature] = network.token
        if network.known or signature in self.tokens:
            return FitReference(type(module).__name__, None, signature)
        return None


def loop_of(scope: TraceScope) -> TrainingLoop:
    loop = scope.state(TrainingLoop)
    loop.scope = scope
    return loop


def _nodes_behind(losses: Any) -> set[int | None]:
    pending = [loss.grad_fn for loss in ([losses] if family(losses) == "tensor" else losses)]
    seen = set()
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += (following for following, _ in node.next_functions)
    return {node._sequence_nr() for node in seen}


def _shapes(module: Any) -> str:
    return " ".join("x".join(map(str, each.shape)) for each in module.parameters() if each.ndim > 1)
