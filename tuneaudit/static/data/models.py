"""Fitting models, and predicting with them."""

from collections.abc import Sequence
from dataclasses import replace

from tuneaudit.libraries.signatures import Arguments, Signature
from tuneaudit.libraries.stopping import EvaluationSet, evaluation_sets
from tuneaudit.libraries.table import Does
from tuneaudit.static.data import files, scores, selection, splitting, statistics, targets, winners
from tuneaudit.static.data.holdouts import learned_in, named_holdout, role_named, rows_of
from tuneaudit.static.data.mixing import as_data, rows_in
from tuneaudit.static.data.objects import setting_taints
from tuneaudit.static.regions import Region
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import (
    NO_TAINTS,
    Adapted,
    Forecast,
    Lagged,
    Loop,
    Stops,
    Taints,
    Tuned,
    of,
    only,
)
from tuneaudit.static.values import (
    Data,
    Estimator,
    Form,
    Rank,
    Scalar,
    Table,
    Value,
    identity,
    leaves,
    summary,
)
from tuneaudit.workflow.events import Apply, Choice, Fit, Learn, Score, Select, Step
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Role


def fit(
    state: State,
    model: Estimator,
    call: Call,
    *,
    partial: bool = False,
    signature: Signature | None = None,
) -> list[Score]:
    """`model.fit(X, y, ...)`. Gives the scores of the evaluation sets that it watches."""
    arguments = call.bound(signature or model.entry.fit_signature)
    data, labels = _training_data(model, arguments)
    named = arguments.by_name()
    options = Call(call.site, [], {k: v for k, v in named.items() if not rows_in(v)})
    taints = model.taints | setting_taints(options)
    if arguments.constant("eval_share") and arguments.get("eval_sets") is None:
        data, held = _validation_split(state, data, call.site)
        arguments.kwargs = {**arguments.kwargs, "eval_X": held}
    continued = partial or "network" in model.entry.flags or "epochs" in named
    if not (partial or "network" in model.entry.flags):
        model.made_in = None  # any other `fit` starts afresh
    train(state, model, data, labels, call.site, taints, repeatable=not continued)
    for callback in leaves(arguments.get("callbacks") or Scalar()):
        if isinstance(callback, Estimator) and "checkpoint" in callback.entry.flags:
            files.save(state, callback.made.bound(callback.entry.signature).get("path"), model)
            state.checkpointed = model
    requests = {stop.about for stop in of(Stops, taints)}
    watched = evaluation_sets(model.entry, arguments, model.settings, requests)
    return watch(state, model, watched, call.site)


def _training_data(model: Estimator, arguments: Arguments[Value]) -> tuple[Data, Value | None]:
    """Features and labels, which some models take when they are made."""
    if "given" not in model.entry.flags:
        return as_data(arguments.get("data")), arguments.get("target")
    made = model.made.bound(model.entry.signature)
    source, labels = made.get("data"), made.get("target")
    data = as_data(source if rows_in(source) else labels)
    return data, labels if rows_in(labels) else None  # a formula picks the columns


def _validation_split(state: State, data: Data, site: Site) -> tuple[Data, Data]:
    event = splitting.split_event(state, data, site, shuffled=False, seeded=None)
    sides = splitting.library_cut(state, event).sides
    sides[1].role = Role.VALIDATION
    training, held = (splitting.side_of(data, data.region, side) for side in sides)
    held.name = ""
    return training, held


def watch(
    state: State, model: Estimator, watched: Sequence[EvaluationSet[Value]], site: Site
) -> list[Score]:
    """Score the evaluation sets, and record the choice that each deciding one makes."""
    looks = [
        (_watched_score(state, model.fit, data, site), found.decides)
        for found in watched
        if model.fit and (data := rows_in(found.data))
    ]
    for look, decides in looks:
        if decides and look.rows.held_out:
            selection.select(state, [look], site, Choice.STOPPING)
    return [look for look, _ in looks]


def _watched_score(state: State, fit: Fit, data: Data, site: Site) -> Score:
    rows = rows_of(state, data, fit.rows, scored=True)
    if not rows.held_out and rows.extent.overlaps(fit.rows.extent) is Answer.NO:
        if any(side.role is Role.TEST for side in data.region.parts[0]):
            rows = replace(
                rows, role=Role.VALIDATION
            )  # drawn from a holdout, under no telling name
    if not rows.held_out and role_named(data.name) is Role.TEST and data.rank is not Rank.SOLID:
        rows = named_holdout(state, rows, Role.TEST, data.name)
    return scores.record(state, fit, rows, site, "")


def train(
    state: State,
    model: Estimator,
    data: Data,
    labels: Value | None,
    site: Site,
    taints: Taints,
    *,
    repeatable: bool,
) -> None:
    """Record a fit. One that is not `repeatable` goes on from the weights of the last."""
    data = data if repeatable else _with_earlier_folds(state, model, data)
    own = data.all_taints()
    of_labels = labels.all_taints() if labels else frozenset()
    rows = rows_of(state, data)
    learned = learned_in(of_labels | only(own, Lagged) | only(taints, Adapted)) | _models_as_steps(
        state, own
    )
    steps_beside_features = learned - rows.learned
    rows = replace(rows, learned=rows.learned | learned)
    supervised = (labels or data.labels) if model.entry.does is Does.MODEL else None
    name, leaking, target = targets.describe(data, supervised, model.kind)
    settings = tuple((name, identity(value)) for name, value in model.settings.items())
    arguments = tuple(map(identity, model.made.args))
    choices = {tuned.about for tuned in of(Tuned, taints | own)}
    model.fit = state.emit(
        Fit(
            site=site,
            rows=rows,
            name=model.name,
            context=state.context,
            kind=model.kind,
            variant=(model.kind or model, settings, arguments, identity(data), own)
            if repeatable
            else None,
            steps_beside_features=steps_beside_features,
            target=name,
            leaking_features=leaking,
            labels=target,
            dummy="dummy" in model.entry.flags,
            tuned_by=tuple(sorted(choices, key=state.workflow.order)),
        )
    )
    state.trained[data.region] = None
    # A loop that changes the labels too goes over targets, not over features.
    state.open_settings[model.fit] = winners.open_settings(model)
    of_features = own if repeatable or data.form is not Form.ROW else NO_TAINTS  # not of batches
    state.varied[model.fit] = only(taints | of_features, Loop) - only(of_labels, Loop)


def _with_earlier_folds(state: State, model: Estimator, data: Data) -> Data:
    """A model that goes on training, and that a fold loop does not rebuild, has seen every fold."""
    cut = data.region.last.cut
    if model.made_in is None or not (cut and cut.split and cut.split.folds):
        return data
    loops = [loop for loop in state.loops if loop.folds]
    if not loops or loops[-1] in model.made_in or not isinstance(cut.split.rows.extent, Region):
        return data
    pooled = data.on(cut.split.rows.extent)
    pooled.name = cut.split.rows.name
    return pooled


def _models_as_steps(state: State, taints: Taints) -> frozenset[Learn]:
    """A model whose predictions are features is a learned step, unless they are out of fold."""
    return frozenset(
        Learn(
            site=apply.model.site,
            rows=apply.model.rows,
            name=apply.model.name,
            context=apply.model.context,
            step=Step.MODEL,
            kind=apply.model.kind,
        )
        for apply in of(Apply, taints)
        if not (apply.model.rows.split and apply.model.rows.split.folds)
    )


def predict(state: State, model: Estimator, value: Value | None, site: Site) -> Data:
    data = rows_in(value)
    fit = model.fit or (_assumed_fit(state, model, data, site) if data else None)
    if fit is None:
        return summary() if data is None else Table(data.region, data.rank)
    if data is None or (data.rank is Rank.SUMMARY and "given" in model.entry.flags):
        return summary(frozenset({Forecast(fit)}))
    rows = rows_of(state, data, fit.rows)
    event = state.emit(Apply(site=site, rows=rows, context=state.context, model=fit))
    result = Table(data.region, max(data.rank, Rank.OPAQUE), frozenset({event}))
    result.form = Form.ROW if data.form is Form.ROW else Form.COLUMN
    return result


def _assumed_fit(state: State, model: Estimator, data: Data, site: Site) -> Fit | None:
    """A model from out of sight that predicts the held side of a split was fitted on the other."""
    held = data.region.last
    if model.entry.does is not Does.OBJECT or held.fold or not held.opposite:
        return None
    if held.role not in (Role.TEST, Role.VALIDATION) or not (held.cut and held.cut.split):
        return None
    if any(part[-1] is not held for part in data.region.parts):
        return None
    if (model, data.region) not in state.assumed_fits:
        others = Region(tuple(part[:-1] for part in data.region.parts)).narrowed(held.opposite)
        rows = rows_of(state, data.on(others))
        shared = frozenset(step for step in rows.learned if step.rows.meets(rows))
        copied = frozenset(copies for copies in rows.copied if copies.rows.meets(rows))
        rows = replace(rows, name="", learned=shared, copied=copied)
        fit = Fit(site=site, rows=rows, name=model.name, context=state.context, kind=model.kind)
        state.assumed_fits[model, data.region] = fit
    return state.assumed_fits[model, data.region]


def weights(state: State, model: Estimator) -> Value:
    """Coefficients or importances: a ranking of features, learned from the training rows."""
    if model.fit is None or not isinstance(model.fit.rows.extent, Region):
        return summary()
    data = Table(model.fit.rows.extent, Rank.SOLID)
    data.name = model.fit.rows.name
    return statistics.ranking(state, data, model.kind, model.fit.site, model.name)


def chosen_setting(state: State, model: Estimator, fit: Fit) -> Value:
    """A setting that a model such as `LassoCV` chose by its own cross-validation."""
    if model.selection is None or model.selection.rows is not fit.rows:
        model.selection = state.emit(
            Select(
                site=fit.site,
                rows=fit.rows,
                name=fit.name,
                context=fit.context,
                choice=Choice.SEARCH,
                cross_validated=True,
            )
        )
    return Scalar(frozenset({Tuned(model.selection)}))
