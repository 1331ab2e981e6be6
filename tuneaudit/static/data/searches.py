"""Cross-validation, and the search objects that are built on it."""

from tuneaudit.libraries import tuning
from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.constants import given, string
from tuneaudit.static.data import plans, scores, selection, splitting, steps, winners
from tuneaudit.static.data.holdouts import rows_of
from tuneaudit.static.data.mixing import as_data
from tuneaudit.static.data.objects import as_estimator, construct, duplicate, unknown_estimator
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Loop, Taints, Tuned, WinningScore, of
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    Estimator,
    Object,
    Scalar,
    Table,
    Value,
    leaves,
    summary,
    tuple_of,
)
from tuneaudit.workflow.events import Choice, Score, Select
from tuneaudit.workflow.places import Site


def cross_validate(
    state: State, estimator: Value, call: Call, cv: Value | None, metric: str | None
) -> Taints:
    """Fit a clone on one fold and predict the rest. `call` holds X and y, as for `fit`.

    Gives the taints of the score, or without a `metric` those of the predictions.
    """
    data, labels = as_data(steps.features(call)), as_data(steps.target(call))
    training, held = splitting.folds(state, data, cv, call.site, call.get(None, "groups")).sides
    held.fold = True  # even if the splitter makes only one
    with state.looping(Loop(call.site, once=True, folds=True)):
        model = duplicate(estimator, fitted=False)
        inputs = (splitting.side_of(table, data.region, training) for table in (data, labels))
        state.send(model, "fit", Call(call.site, list(inputs), _fit_options(call)))
        rest = splitting.side_of(data, data.region, held)
        predicted = state.send(model, "predict", call.passing(rest))
        if metric is None:
            return predicted.taints
        return scores.measure(state, [predicted], call.site, metric)


def _fit_options(call: Call) -> dict[str, Value]:
    return {name: value for name, value in call.kwargs.items() if name not in ("X", "y", "groups")}


def cross_validation_call(state: State, entry: Entry, call: Call) -> Value:
    """A function that cross-validates a model."""
    arguments, flags = call.bound(entry.signature), entry.flags
    estimator = arguments.get("model") or unknown_estimator(call.site)
    data = as_data(arguments.get("data"))
    if "booster" in flags:
        estimator = booster(entry, arguments, call.site)
        estimator.taints |= winners.copied_winner(state, estimator)
    inputs = call.passing(data, arguments.get("target"))
    inputs.kwargs = {"groups": arguments.get("groups") or NONE}
    metric = None if "predicts" in flags else string(arguments.get("scoring")) or ""
    cv = arguments.get("folds")
    if "groups" in flags and given(arguments.get("groups")):
        estimator, cv = _searching_by_group(estimator, call.site), _by_group(cv, call.site)
    taints = cross_validate(state, estimator, inputs, cv, metric)
    if metric is None:
        return Table(data.region, data.rank, taints)
    if "sweeps" in flags and (found := selection.deciding_scores(state, taints)):
        selection.select(state, found, call.site, Choice.SWEEP)
        if swept := string(call.get(None, "param_name")):
            state.open_settings.update({score.model: frozenset({swept}) for score in found})
    return summary(taints)


def _by_group(cv: Value | None, site: Site) -> Value:
    """The splitter, or one that keeps groups whole in place of a number of folds."""
    if cv is not None and not isinstance(cv, Const):
        return cv
    return construct("folds", Entry(Does.SPLITTER, frozenset({"groups"})), Call(site))


def _searching_by_group(estimator: Value, site: Site) -> Value:
    if isinstance(estimator, Estimator) and estimator.entry.does is Does.SEARCH:
        estimator = as_estimator(duplicate(estimator, fitted=False), site)
        estimator.settings["cv"] = _by_group(estimator.settings.get("cv"), site)
    return estimator


def booster(entry: Entry, arguments: Arguments[Value], site: Site) -> Estimator:
    """The model that a booster's function makes from a dictionary of settings."""
    params = arguments.get("settings") or Scalar()
    entries = params.entries if isinstance(params, Dict) else {}
    settings = {str(key): value for key, value in entries.items()}
    settings["rounds"] = arguments.get("rounds") or Scalar(params.taints)
    settings["params"] = Scalar(params.taints)
    model = Entry(Does.MODEL, training=entry.training)
    return construct("Booster", model, Call(site, [], settings))


def fit_search(state: State, search: Estimator, call: Call) -> None:
    estimator = search.steps[0]
    metric = string(search.settings.get("scoring")) or ""
    with state.looping(Loop(call.site, once=True)):
        taints = cross_validate(state, estimator, call, search.settings.get("cv"), metric)
    search.selection = state.emit(
        Select(
            site=call.site,
            rows=rows_of(state, as_data(steps.features(call)), scored=True),
            name=search.name,
            context=state.context,
            choice=Choice.SEARCH,
            scores=tuple(of(Score, taints)),
            cross_validated=True,
        )
    )
    state.emit(plans.describe(state, search, search.selection))
    state.selections.update(dict.fromkeys(search.selection.scores, search.selection))
    search.best = winner = duplicate(estimator, fitted=False)
    inner = as_estimator(winner, call.site)
    inner.taints |= {Tuned(search.selection)}
    inner.name = search.name
    inner.settings["tuned"] = Scalar()
    state.send(winner, "fit", call)


def result(search: Estimator, name: str) -> Value | None:
    """An attribute of a search or study that has run."""
    if (choice := search.selection) is None:
        return None
    if name == "best_estimator_":
        return search.best
    if name in tuning.WINNING_SCORES:
        return Scalar(frozenset({WinningScore(choice), *choice.scores}))
    if name in tuning.WINNING_SETTINGS:
        return Scalar(frozenset({Tuned(choice)}))
    if name in tuning.WINNING_TRIALS:
        return winning_trial(choice)
    return summary(frozenset(choice.scores)) if name in tuning.RESULT_TABLES else None


def winning_trial(choice: Select) -> Data:
    trial = summary(frozenset({Tuned(choice)}))
    score = frozenset({WinningScore(choice), *choice.scores})
    trial.columns = dict.fromkeys(("value", "values", "target", "result"), score)
    return trial


def comparison(state: State, name: str, arguments: Arguments[Value], call: Call) -> Estimator:
    """`compare(candidates, X, y)`: one search over all of them, for which the first stands."""
    candidates = leaves(arguments.get("model") or NONE) or [NONE]
    first, options = candidates[0], dict(call.kwargs)
    if given(options.get("groups")):
        first = _searching_by_group(first, call.site)
        options["cv"] = _by_group(options.get("cv"), call.site)
    search = construct(name, Entry(Does.SEARCH), Call(call.site, [first], options))
    fit_search(state, search, call.passing(arguments.get("data"), arguments.get("target")))
    return search


def sealed_holdout(state: State, arguments: Arguments[Value], call: Call) -> Value:
    """`train, test = holdout(X, y)`."""
    options = {"random_state": Const(0), "shuffle": Const(not given(arguments.get("time")))}
    tables = call.passing(arguments.get("data") or NONE, arguments.get("target")).args
    sides = splitting.split(
        state, Entry(Does.SPLIT), Call(call.site, tables, options | call.kwargs)
    ).items
    test = Estimator("holdout", Entry(Does.HOLDOUT), call, steps=sides[1:2])
    return tuple_of(Object({"X": sides[0], "y": sides[-2], "groups": Scalar()}), test)


def score_sealed(state: State, test: Estimator, call: Call) -> Value:
    models = leaves(call.get(0, "models") or NONE)
    predictions = [state.send(model, "predict", call.passing(*test.steps)) for model in models]
    return scores.metric(state, predictions, call.site, "")
