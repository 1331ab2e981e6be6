"""Searches that call an objective function: optuna, hyperopt, scikit-optimize and their like."""

from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.constants import number
from tuneaudit.static.data import models, plans, searches, selection
from tuneaudit.static.data.objects import unknown_estimator
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Loop, Tuned
from tuneaudit.static.values import NONE, Dict, Estimator, Scalar, Seq, Unknown, Value
from tuneaudit.workflow.events import Choice, Select
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.searches import Search


def _choose(state: State, study: Estimator, outcome: Value, site: Site) -> Select | None:
    if isinstance(outcome, Dict) and "loss" in outcome.entries:
        outcome = outcome.entries["loss"]
    if scores := selection.deciding_scores(state, outcome.all_taints()):
        study.selection = selection.decide(
            state, selection.selection_event(state, scores, site, Choice.SEARCH)
        )
        state.selections.update(dict.fromkeys(scores, study.selection))
    return study.selection


def _optimise(state: State, study: Estimator, objective: Value | None, call: Call) -> Select | None:
    site, state.suggested = call.site, []
    with state.looping(Loop(site, once=True)):
        outcome = state.invoke_with(objective or NONE, site, lambda _: Scalar())
    if (choice := _choose(state, study, outcome, site)) is None:
        return None
    arguments = call.bound(Entry(Does.MINIMIZE).signature)
    space = arguments.get("space")
    axes = [*state.suggested, *plans.labelled_axes(space)]
    trials = int(number(arguments.get("draws")) or 0) or None
    split = choice.scores[0].rows.split
    folds = plans.folds_of(split) if split and split.folds else 1
    state.emit(
        Search(
            site=site,
            rows=choice.rows,
            name=study.name,
            context=state.context,
            kind=study.kind,
            selection=choice,
            grids=(tuple(axes),),
            candidates=trials,
            folds=folds,
            fits=trials * folds if trials and folds else None,
        )
    )
    return choice


def minimize(state: State, name: str, entry: Entry, call: Call) -> Value:
    """A function that minimises an objective."""
    arguments = call.bound(entry.signature)
    trials = arguments.get("trials")
    study = trials if isinstance(trials, Estimator) else Estimator(name, Entry(Does.STUDY), call)
    choice = _optimise(state, study, arguments.get("objective"), call)
    if "settings" not in entry.flags:
        return study
    return Scalar(frozenset({Tuned(choice)}) if choice else frozenset())


def call_method(state: State, study: Estimator, name: str, call: Call) -> Value:
    match name:
        case "optimize":
            _optimise(state, study, call.get(0, "func"), call)
        case "maximize":
            _optimise(state, study, study.made.get(0, "f"), call)
        case "ask":
            return Scalar()
        case "tell":
            _choose(state, study, call.get(1, "values") or NONE, call.site)
        case "search":
            _keras_search(state, study, call)
        case "get_best_models" if study.best:
            return Seq([study.best], exact=False)
        case "get_best_hyperparameters":
            return searches.result(study, "best_params") or Scalar()
    return searches.result(study, name) or Unknown()


def _keras_search(state: State, tuner: Estimator, call: Call) -> None:
    model = unknown_estimator(call.site, tuner.name)
    with state.looping(Loop(call.site, once=True)):
        plain = {name: value for name, value in call.kwargs.items() if name != "callbacks"}
        watched = models.fit(state, model, Call(call.site, call.args, plain))
    looks = Scalar(frozenset(watched))
    if choice := _choose(state, tuner, looks, call.site):
        tuner.best = model.tainted(frozenset({Tuned(choice)}))
