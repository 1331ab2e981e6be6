"""Handlers for `compare` and `holdout` of `tuneaudit.search`."""

from collections.abc import Mapping
from dataclasses import replace

from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.observe import estimators
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.fingerprints import sample_hash
from tuneaudit.runtime.observe.fitted import FITTED, new_token
from tuneaudit.runtime.observe.keeping import keep
from tuneaudit.runtime.observe.models import outcome_of
from tuneaudit.runtime.observe.relations import grouping
from tuneaudit.runtime.observe.searches import NOWHERE, candidates_in, outline_of
from tuneaudit.runtime.observe.splits import is_seeded, side_of, split_input, split_spec
from tuneaudit.runtime.observe.targets import Steps, Target, Targets
from tuneaudit.runtime.observe.validation import folds_from, validate, with_baselines, with_groups
from tuneaudit.runtime.records import Partitioned, Scored, Searched, SplitSpec
from tuneaudit.runtime.rowsets import NO_ROWS
from tuneaudit.workflow.searches import Candidate, Search


def compare(call: ObservedCall) -> Steps:
    call.hide()
    X, y = call.named()["X"], call.named()["y"]
    parent, cut, live = (
        split_input(call, X, y),
        split_spec(call.named()["cv"]),
        keep(call, None, X, y),
    )
    result = yield
    best, count = result.entries[0], len(result.fold_indices_)
    results: list[Candidate] = []
    for entry in result.entries:
        listed = candidates_in(entry.search.history_, "score", count)
        if any(candidate.round for candidate in listed):  # Only its winner saw the whole folds.
            settings = {name: estimators.setting_of(v, name) for name, v in entry.params.items()}
            listed = (Candidate(settings, tuple(entry.scores.tolist())),)
        own = outline_of(entry.search, estimators.describe(entry.search.estimator))
        results += (
            c._replace(settings={"entry": entry.name, **c.settings}, identity=own.identity_of(c))
            for c in listed
        )
    search = Search(
        site=NOWHERE,
        rows=NO_ROWS,
        kind="compare",
        candidates=sum(entry.candidates for entry in result.entries),
        folds=count,
        fits=result.n_fits_,
        failed=result.n_failed_,
        seconds=result.search_time_,
        metric=result.metric,
        results=tuple(results),
        winner=next(
            (n for n, c in enumerate(results) if list(c.scores) == list(best.scores)), None
        ),
        estimate=result.estimate_,
        no_estimate=result.no_estimate_,
    )
    token, winner = new_token(), None
    if (model := result.best_estimator_) is not None:
        FITTED.put(model, token)
        search, winner = replace(search, refits=1), estimators.describe(model)
    folds = with_baselines(folds_from(result.fold_indices_), search.metric, y)
    start = estimators.describe(best.search.estimator)
    cut = with_groups(cut, call.named(), folds)
    call.emit(Searched(call.where, search, start, winner, token, parent, cut, folds, (), live))
    if parent:
        inspector = call.scope.state(Inspector)
        inspector.fitted(token, parent.X, X, y)
        seen = ModelResult(None, search.metric, float(best.scores.mean()))
        inspector.validated(call, (parent.X, X, y), folds, seen)


def holdout(call: ObservedCall) -> Steps:
    call.hide()
    X, y, time = call.named()["X"], call.named()["y"], call.named()["time"]
    parent, live = split_input(call, X, y, whole=True), keep(call, None, X, y)
    shuffled = time is None or time is False
    cut = SplitSpec(
        new_token(), False, shuffled, is_seeded(call.named()["random_state"]) if shuffled else None
    )
    train, test = yield
    if parent:
        kept = side_of(call, train.indices, [parent], [train.X], [train.y])
        held = side_of(call, test._indices, [parent], [test._X], [test._y])
        sides = kept.positions, held.positions
        if (groups := call.named()["groups"]) is not None:
            cut = cut._replace(groups=grouping(groups, [sides]))
        call.emit(Partitioned(call.where, cut, (parent,), kept, held, live))
        call.scope.state(Inspector).split(call, X, y, sides)


def sealed_score(call: ObservedCall) -> Steps:
    """One look for each model, however often its interval scores the rows again."""
    call.hide()
    sealed, models = call.named()["self"], call.named()["models"]
    result = yield
    named = {str(k): m for k, m in models.items()} if isinstance(models, Mapping) else {}
    if rows := call.fingerprint(sealed._X):
        labels = sample_hash(sealed._y)
        for score in result.scores:
            model = named.get(score.model, models)
            outcome = outcome_of(score.metric, score.score, sealed._y, labels, unusual=False)
            live = keep(call, model, sealed._X, sealed._y)
            known = FITTED.known(model)
            call.emit(Scored(call.where, known, rows, labels, outcome, live))
            seen = ModelResult(None, outcome.metric, outcome.value)
            call.scope.state(Inspector).scored(call, known, (rows, sealed._X, sealed._y), seen)


TARGETS: Targets = {
    "tuneaudit.search:nested_cv": Target(validate),
    "tuneaudit.search:compare": Target(compare),
    "tuneaudit.search:holdout": Target(holdout),
    "tuneaudit.search.sealed:SealedTest.score": Target(sealed_score),
}
