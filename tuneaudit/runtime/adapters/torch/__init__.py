"""PyTorch: the calls that a training loop makes, and what each tells `loop`."""

from typing import Any, NamedTuple

from tuneaudit.libraries.table import Does, names_of
from tuneaudit.runtime.adapters.torch.loop import TrainingLoop, loop_of
from tuneaudit.runtime.adapters.torch.rows import (
    LoaderRows,
    features_in,
    first_tensor,
    random_split,
    rows_in,
)
from tuneaudit.runtime.observe import estimators
from tuneaudit.runtime.observe.calls import EnclosingCall, ObservedCall, TraceScope
from tuneaudit.runtime.observe.fitted import FITTED, StateReader
from tuneaudit.runtime.observe.targets import HotTarget, Steps, Target, Targets
from tuneaudit.runtime.observe.values import family, numbers
from tuneaudit.runtime.recent import ByIdentity
from tuneaudit.runtime.records import Checkpointed

_HIDDEN = EnclosingCall()


def _weights(module: Any) -> bytes | None:
    """Of the first and the last layer. One of them is trained even when the rest are frozen."""
    listed = list(module.parameters())
    ends = (*listed[:1], *listed[-2:])
    return b"".join(numbers(each.detach().reshape(-1)[:64], slice(None)).tobytes() for each in ends)


def _forward(scope: TraceScope, values: tuple[Any, ...]) -> TrainingLoop | None:
    module, args, kwargs = values
    loop = loop_of(scope)
    if not (loop.routine and loop.repeats(module)):
        if not (module._modules or module._parameters):  # A loss or an activation.
            return None
        batch = features_in(args or kwargs)
        # An input with gradients comes from another network, or is being explained or attacked.
        if batch is None or batch.requires_grad:
            return None
        loop.entered = module, batch
    scope.inside = _HIDDEN
    return loop


def _backward(scope: TraceScope, values: tuple[Any, ...]) -> None:
    if (loop := loop_of(scope)).undecided:
        loop.backward(values[0])


def _loss(scope: TraceScope, values: tuple[Any, ...]) -> None:
    if (loop := loop_of(scope)).undecided:
        loop.labels = values[1]


class _OptimizerStep(NamedTuple):
    loop: TrainingLoop
    optimizer: Any

    def returned(self, result: Any) -> Any:
        self.loop.scope.guarded(self.loop.step, self.optimizer.defaults)
        return result

    def unwound(self) -> None: ...


class _NextBatch(NamedTuple):
    loop: TrainingLoop
    loader: LoaderRows

    def returned(self, batch: Any) -> Any:
        routine, loader = self.loop.routine, self.loader
        if not (routine and routine[1] is loader is self.loop.loader and loader.rows):
            self.loop.scope.guarded(self._note, batch)
        return batch

    def _note(self, batch: Any) -> None:
        loop, loader, features = self.loop, self.loader, first_tensor(batch)
        loop.loader, loop.batch_size = (
            loader,
            len(features) if features is not None and features.ndim else -1,
        )
        if loader.rows is None and loop.batch_size > 0:
            labelled = isinstance(batch, list | tuple) and len(batch) > 2
            loader.batches.add(features_in(batch[:-1]) if labelled else features)

    def unwound(self) -> None:
        self.loop.scope.guarded(self._end, self.loader)

    def _end(self, loader: LoaderRows) -> None:
        self.loop.loader = self.loop.routine = None
        loader.rows = loader.fingerprint()
        self.loop.flush()


_ITERATORS: ByIdentity[_NextBatch] = ByIdentity()


def _next_batch(scope: TraceScope, values: tuple[Any, ...]) -> _NextBatch | None:
    return _ITERATORS.get(values[0])


def _iterate(call: ObservedCall) -> Steps:
    loop, source = loop_of(call.scope), call.values[0]
    indices = getattr(source.sampler, "indices", source.sampler)
    # Loaders are often made anew for each epoch, and one without a sampler is its data set.
    owner = source if family(indices) else source.dataset
    loader = loop.loaders.get(owner)
    if loader is None:
        rows = rows_in(call, source.dataset, indices if family(indices) else None)
        loader = loop.loaders.put(owner, LoaderRows(rows))
    loader.shuffles = "Random" in type(source.sampler).__name__
    _ITERATORS.put((yield), _NextBatch(loop, loader))


def _save(call: ObservedCall) -> Steps:
    """`state_dict`, or `torch.save` of a whole network."""
    loop, module = loop_of(call.scope), call.values[0]
    if loop.networks.get(module):
        loop.flush()
        if reference := loop.reference(module):
            call.emit(Checkpointed(call.where, reference, restored=False))
    call.hide()
    yield


def _restore(call: ObservedCall) -> Steps:
    """`load_state_dict`, or `torch.load` of a whole network."""
    loop, module = loop_of(call.scope), call.values[0]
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


def _step(scope: TraceScope, values: tuple[Any, ...]) -> _OptimizerStep | None:
    loop = loop_of(scope)
    if loop.routine and not loop.reached:
        return None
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
    "torch.utils.data.dataset:random_split": Target(random_split),
}
