"""PyTorch: a training loop is read as a fit, and a pass without updates as a prediction.

A network has no `fit`, so its calls are gathered. Those that lead to an optimiser's step are
training. A `Fitted` is emitted when the network is next evaluated or saved.
"""

import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tuneaudit.libraries.table import Does, names_of
from tuneaudit.runtime.inspection.columns import rows_of
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.observe import estimators, splits
from tuneaudit.runtime.observe.calls import EnclosingCall, ObservedCall, TraceScope
from tuneaudit.runtime.observe.fingerprints import from_hashes, hash_rows, predictions_of
from tuneaudit.runtime.observe.fitted import FITTED, StateReader, new_token
from tuneaudit.runtime.observe.frames import is_users
from tuneaudit.runtime.observe.relations import telling_features
from tuneaudit.runtime.observe.targets import HotTarget, Steps, Target, Targets
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.recent import ByIdentity
from tuneaudit.runtime.records import (
    CallStack,
    Checkpointed,
    Fingerprint,
    FitReference,
    FitSignature,
    Fitted,
    Hashes,
    Introduced,
    Partitioned,
    Predicted,
    SplitInput,
    SplitSpec,
    TargetLeak,
)

_HIDDEN = EnclosingCall()
_MOST_UNDECIDED = 64
_CELLS_A_HASH = 100_000
"""Batches wait to be hashed together until they hold this many cells."""
_MAX_COPIED_CELLS = 5_000_000
"""A subset of a larger data set is not copied out for the checks of the data."""
_WIDEST_OUTPUT = 1024


class _Batches:
    """The distinct rows of the tensors that a network is given, where no data set names them."""

    def __init__(self) -> None:
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._hashed: list[Hashes] = []
        self._waiting: list[Any] = []
        self._cells = self._width = 0

    def add(self, batch: Any) -> None:
        if self._waiting and batch is self._waiting[-1]:
            return
        if self._waiting and batch.shape[1:] != self._waiting[-1].shape[1:]:
            self._hash()
        self._waiting.append(batch)
        self._cells += batch.numel()
        if self._cells > _CELLS_A_HASH:
            self._hash()

    def _hash(self) -> None:
        if self._waiting:
            cells = numbers(sys.modules["torch"].cat(self._waiting), slice(None))
            self._hashed.append(hash_rows(cells))
            self._waiting, self._cells, self._width = [], 0, cells.shape[1]
        if sum(map(len, self._hashed)) > len(self._hashes):
            self._merge()

    def _merge(self) -> None:
        self._hashes, self._hashed = np.unique(np.concatenate([self._hashes, *self._hashed])), []

    def fingerprint(self) -> Fingerprint | None:
        self._hash()
        self._merge()
        return from_hashes(self._hashes, self._width) if len(self._hashes) else None


@dataclass(eq=False)
class _Loader:
    """The rows of a `DataLoader`."""

    rows: Fingerprint | None
    """None until its first pass has ended, if they can only be read from its batches."""
    batches: _Batches = field(default_factory=_Batches)
    trains: bool = False
    shuffles: bool = False


@dataclass(eq=False)
class _Network:
    spec: Any = None
    token: int | None = None
    where: CallStack | None = None
    """Of its training call, if it has been trained since the last `Fitted`."""
    loaders: dict[_Loader, None] = field(default_factory=dict)
    batches: _Batches | None = None
    known: bool = False
    """Whether it has been trained, or given weights."""
    target_leak: TargetLeak | None = None
    only_batch: tuple[Any, Any] | None = None
    """The tensor and its labels, as long as every step has been on that one tensor."""


class _ForwardPass(NamedTuple):
    module: Any
    loader: _Loader | None
    batch: Any
    output: Any
    where: CallStack
    node: int | None
    """The number of its output's node in the graph of gradients, if it could be training."""


class _ForwardSite(NamedTuple):
    scope: TraceScope
    where: CallStack


class _TrainingLoop:
    """What one thread is in the middle of. It is also the pending call of a forward pass."""

    def __init__(self) -> None:
        self.scope: TraceScope
        self.networks: ByIdentity[_Network] = ByIdentity()
        self.loaders: ByIdentity[_Loader] = ByIdentity()
        self.iterators: ByIdentity[_Loader] = ByIdentity()
        self.tokens: dict[int, int | None] = {}
        """Of each fit that has been emitted, by the signature of its weights."""
        self.loader: _Loader | None = None
        """The one whose batch is being used."""
        self.batch_size = 0
        self.undecided: list[_ForwardPass] = []
        """Passes with gradients, which are training if a backward pass reaches them."""
        self.reached: list[_ForwardPass] = []
        self.evaluation: list[_ForwardPass] = []
        self.labels: Any = None
        """What a loss function was last given beside an output with gradients."""
        self.entered: tuple[Any, Any] = None, None

    def network(self, module: Any) -> _Network:
        return self.networks.get(module) or self.networks.put(module, _Network())

    def unwound(self) -> None:
        self.scope.inside, self.entered = None, (None, None)

    def returned(self, result: Any) -> Any:
        (module, batch), scope = self.entered, self.scope
        scope.inside, self.entered = None, (None, None)
        output = _first_tensor(result)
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
        passes, self.undecided = self.undecided, []
        if len(passes) > 1:
            nodes = _nodes_behind(losses)
            for forward in passes:
                if forward.node not in nodes and forward.output is not None:
                    self._evaluate(forward)
            passes = [forward for forward in passes if forward.node in nodes]
        self.reached = self.reached[-_MOST_UNDECIDED:] + passes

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

    def step(self, optimizer: Any) -> None:
        passes, labels, self.reached, self.labels = self.reached, self.labels, [], None
        for module, loader, batch, _, where, _ in passes:
            network = self.network(module)
            if network.spec is None:
                settings = {"layers": _shapes(module), **optimizer.defaults}
                network.spec = estimators.describe_settings(type(module).__name__, settings)
            network.where, network.known = where, True
            if network.target_leak is None:
                network.target_leak = telling_features(batch, labels)
            if loader is not None:
                network.loaders[loader], loader.trains = None, True
            else:
                if network.batches is None:
                    network.batches, network.only_batch = _Batches(), (batch, labels)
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
        if loader is None:
            rows = self.scope.fingerprints.of(batch)
        else:
            rows = loader.rows or loader.batches.fingerprint()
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
        if network.where is not None:
            where, network.where = network.where._replace(network=True), None
            tables = [loader.rows or loader.batches.fingerprint() for loader in network.loaders]
            X, y = network.only_batch or (None, None)
            if network.batches:
                whole = self.scope.fingerprints.of(X)
                tables.append(whole or network.batches.fingerprint())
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


def _loop(scope: TraceScope) -> _TrainingLoop:
    loop = scope.state(_TrainingLoop)
    loop.scope = scope
    return loop


def _first_tensor(value: Any) -> Any:
    if family(value) == "tensor":
        return value
    members = value.values() if isinstance(value, dict) else value
    if isinstance(value, dict | list | tuple):
        for member in members:
            if (found := _first_tensor(member)) is not None and found.ndim:
                return found
    return None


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


def _weights(module: Any) -> bytes | None:
    """Of the first and the last layer. One of them is trained even when the rest are frozen."""
    listed = list(module.parameters())
    ends = (*listed[:1], *listed[-2:])
    return b"".join(numbers(each.detach().reshape(-1)[:64], slice(None)).tobytes() for each in ends)


def _forward(scope: TraceScope, values: tuple[Any, ...]) -> _TrainingLoop | None:
    module, args, kwargs = values
    if not (module._modules or module._parameters):  # A loss or an activation.
        return None
    batch = _first_tensor(args or kwargs)
    # An input with gradients comes from another network, or is being explained or attacked.
    if batch is None or batch.requires_grad:
        return None
    loop = _loop(scope)
    loop.entered, scope.inside = (module, batch), _HIDDEN
    return loop


def _backward(scope: TraceScope, values: tuple[Any, ...]) -> None:
    _loop(scope).backward(values[0])


def _loss(scope: TraceScope, values: tuple[Any, ...]) -> None:
    if getattr(values[0], "requires_grad", False):
        _loop(scope).labels = values[1]


class _OptimizerStep(NamedTuple):
    loop: _TrainingLoop
    optimizer: Any

    def returned(self, result: Any) -> Any:
        self.loop.scope.guarded(self.loop.step, self.optimizer)
        return result

    def unwound(self) -> None: ...


class _NextBatch(NamedTuple):
    loop: _TrainingLoop
    loader: _Loader

    def returned(self, batch: Any) -> Any:
        self.loop.scope.guarded(self._note, batch)
        return batch

    def _note(self, batch: Any) -> None:
        loop, loader, features = self.loop, self.loader, _first_tensor(batch)
        loop.loader, loop.batch_size = loader, -1 if features is None else length(features)
        if loader.rows is None and loop.batch_size > 0:
            loader.batches.add(features)

    def unwound(self) -> None:
        self.loop.scope.guarded(self._end, self.loader)

    def _end(self, loader: _Loader) -> None:
        self.loop.loader = None
        loader.rows = loader.rows or loader.batches.fingerprint()
        self.loop.flush()


def _next_batch(scope: TraceScope, values: tuple[Any, ...]) -> _NextBatch | None:
    loop = _loop(scope)
    loader = loop.iterators.get(values[0])
    return _NextBatch(loop, loader) if loader else None


def _iterate(call: ObservedCall) -> Steps:
    loop, source = _loop(call.scope), call.values[0]
    indices = getattr(source.sampler, "indices", source.sampler)
    # Loaders are often made anew for each epoch, and one without a sampler is its data set.
    owner = source if family(indices) else source.dataset
    loader = loop.loaders.get(owner)
    if loader is None:
        rows = _rows_of(call, source.dataset, indices if family(indices) else None)
        loader = loop.loaders.put(owner, _Loader(rows))
    loader.shuffles = "Random" in type(source.sampler).__name__
    loop.iterators.put((yield), loader)


def _underlying(dataset: Any, indices: Any) -> tuple[Any, Any]:
    """The data set under any subsets, and the positions in it."""
    while "Subset" in estimators.ancestry(type(dataset)):
        own = np.asarray(dataset.indices)
        dataset, indices = dataset.dataset, own if indices is None else own[np.asarray(indices)]
    return dataset, indices


def _tables(dataset: Any) -> list[Any]:
    held = getattr(dataset, "tensors", None) or getattr(dataset, "__dict__", {}).values()
    return [table for table in held if length(table) == len(dataset)]


def _labels(dataset: Any) -> Any:
    """The one table that a data set holds beside its features."""
    others = [] if family(dataset) else [t for t in _tables(dataset) if t is not _features(dataset)]
    return others[0] if len(others) == 1 else None


def _features(dataset: Any) -> Any:
    """The table that a data set serves row by row, if it holds one."""
    if family(dataset) or not hasattr(type(dataset), "__len__"):
        return dataset if family(dataset) not in ("", "list") else None
    widest = max(
        _tables(dataset), key=lambda t: np.prod(getattr(t, "shape", (1,))[1:]), default=None
    )
    # One column may be the labels of rows that are read from elsewhere, and lists may be anything.
    return widest if len(getattr(widest, "shape", ())) > 1 else None


def _rows_of(call: ObservedCall, dataset: Any, indices: Any) -> Fingerprint | None:
    dataset, indices = _underlying(dataset, indices)
    whole = call.scope.fingerprints.of(_features(dataset), whole=True)
    if whole is None:
        return None
    rows, X, y = whole, _features(dataset), _labels(dataset)
    if indices is not None:
        part = splits.part_of(whole, indices)
        call.emit(Introduced(whole, part))
        if whole.size * whole.width > _MAX_COPIED_CELLS:
            return part.tables[0]
        rows, X, y = (
            part.tables[0],
            *(t if t is None else rows_of(t, part.positions) for t in (X, y)),
        )
    call.scope.state(Inspector).keep(rows, X, y)
    return rows


def _random_split(call: ObservedCall) -> Steps:
    parts = yield
    dataset, indices = _underlying(call.values[0], None)
    if not (whole := call.scope.fingerprints.of(_features(dataset), whole=True)):
        return
    if indices is not None:
        call.emit(Introduced(whole, part := splits.part_of(whole, indices)))
        assert whole.hashes is not None
        whole = part.tables[0]._replace(hashes=whole.hashes[part.positions])
    parent, cut = SplitInput(whole, None, TargetLeak(), False), SplitSpec(new_token(), False, True)
    sides = [splits.part_of(whole, part.indices) for part in parts]
    for number, side in enumerate(sides[1:], 1):
        place = number, len(sides)
        call.emit(Partitioned(call.where, cut, (parent,), sides[0], side, part=place))


def _save(call: ObservedCall) -> Steps:
    """`state_dict`, or `torch.save` of a whole network."""
    loop, module = _loop(call.scope), call.values[0]
    if loop.networks.get(module):
        loop.flush()
        if reference := loop.reference(module):
            call.emit(Checkpointed(call.where, reference, restored=False))
    call.hide()
    yield


def _restore(call: ObservedCall) -> Steps:
    """`load_state_dict`, or `torch.load` of a whole network."""
    loop, module = _loop(call.scope), call.values[0]
    loop.flush()
    if loop.networks.get(module):
        loop.reference(module)
    call.hide()
    loaded = yield
    module = loaded if call.name == "load" else module
    if "Module" in estimators.ancestry(type(module)):
        loop.network(module).known = True
        if reference := loop.reference(module):
            call.emit(Checkpointed(call.where, reference, restored=True))


def _step(scope: TraceScope, values: tuple[Any, ...]) -> _OptimizerStep:
    loop = _loop(scope)
    loop.before_step()
    return _OptimizerStep(loop, values[0])


_STEP = HotTarget(_step)


def methods_of(kind: type) -> Targets:
    return {"step": _STEP} if any(base.__name__ == "Optimizer" for base in kind.__mro__) else {}


FITTED.readers["torch"] = StateReader(_weights)
TARGETS: Targets = {
    **{
        ":".join(dotted.rsplit(".", 1)): HotTarget(_loss)
        for dotted in names_of(Does.METRIC)
        if dotted.startswith("torch.")
    },
    "torch.nn.modules.module:Module._call_impl": HotTarget(_forward),
    "torch.nn.modules.module:Module.state_dict": Target(_save),
    "torch.nn.modules.module:Module.load_state_dict": Target(_restore),
    "torch.serialization:save": Target(_save),
    "torch.serialization:load": Target(_restore),
    "torch.autograd:backward": HotTarget(_backward),
    "torch.utils.data.dataloader:DataLoader.__iter__": Target(_iterate),
    "torch.utils.data.dataloader:_BaseDataLoaderIter.__next__": HotTarget(_next_batch),
    "torch.utils.data.dataset:random_split": Target(_random_split),
}
