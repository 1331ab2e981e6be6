"""Chooses the score that a leak spoils, replays it, and compares the two."""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from math import isfinite
from statistics import fmean

from tuneaudit.checks import phrases
from tuneaudit.report.audit.inputs import AuditFinding, Measured, Origin, Unmeasured
from tuneaudit.runtime.interpret.journal import KeptCall
from tuneaudit.runtime.measure import folds, holdouts, noise
from tuneaudit.runtime.measure.lineage import Assembly, Lineage, Output, Table
from tuneaudit.runtime.measure.tape import CannotReplay, Tape, live, random_state_kept
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.records import Fitted, LiveObjects, Searched, Validated
from tuneaudit.workflow.events import Event, Learn, Resample, Score, Step
from tuneaudit.workflow.rows import Role

_METHODS = {
    "TUN101": "each step fitted on the training rows alone",
    "TUN102": "each step fitted inside each fold",
    "TUN103": "the real rows split first, and only the training side resampled",
    "TUN105": "the test rows transformed by the training side's fit",
    "TUN202": "the search repeated inside each fold",
}
_SCORES_TRIED = 3

Replays = dict[object, Measured | Unmeasured]


def priced(
    findings: Iterable[AuditFinding],
    kept: Sequence[KeptCall],
    originals: Mapping[Event, Event],
    known: Replays,
) -> list[AuditFinding]:
    """`known` saves replays in a notebook, which builds its report many times."""
    tape = Tape(kept, originals)
    return [_price(item, tape, known) for item in findings]


def _price(item: AuditFinding, tape: Tape, known: Replays) -> AuditFinding:
    if item.code not in _METHODS:
        return item
    if item.origin is Origin.STATIC:
        return item._replace(measured=Unmeasured("the tracer did not see this step run"))
    refusals: list[Unmeasured] = []
    prices: list[tuple[Score, Measured]] = []
    for scores in _spoiled(item.evidence, tape):
        if _SCORES_TRIED in (len(prices), len(refusals)):
            break
        last = scores[-1]
        if any(last.site == done.site or last.model is done.model for done, _ in prices):
            continue
        key = item.code, tape.made_at.get(last), last.metric
        if key not in known:
            known[key] = _quietly(tape, item.code, scores)
        if isinstance(price := known[key], Measured):
            prices.append((last, price))
        else:
            refusals.append(price)
    if not prices:
        return item._replace(measured=next(iter(refusals), Unmeasured("no score was taken")))
    # A model that only guesses gains nothing from a leak, and must not make it look harmless.
    telling = max((price for _, price in prices), key=_clarity)
    return item._replace(measured=telling, prices=tuple(prices))


def _clarity(price: Measured) -> float:
    """The difference in standard errors, so that metrics can be compared."""
    error = price.standard_error
    return abs(price.reported - price.corrected) / error if error else float(bool(price.stands_out))


def _quietly(tape: Tape, code: str, scores: list[Score]) -> Measured | Unmeasured:
    muted = redirect_stdout(io.StringIO())
    with OBSERVER.paused(), random_state_kept(), muted, warnings.catch_warnings(action="ignore"):
        try:
            return _measure(tape, code, scores)
        except CannotReplay as refusal:
            return Unmeasured(str(refusal))
        except Exception as error:  # Its message is left out, since it may quote data.
            return Unmeasured(f"the replay raised `{type(error).__name__}`")


def _spoiled(evidence: Iterable[Event], tape: Tape) -> list[list[Score]]:
    """Each score, or the folds of one. Test scores come first, then the latest model's."""
    groups: dict[object, list[Score]] = {}
    for score in evidence:
        searched = isinstance(tape.record_of(score), Searched)
        if isinstance(score, Score) and (score.value is not None or searched):
            folded = score.rows.role is Role.FOLD
            key = (score.rows.split, score.site, score.metric) if folded else score
            groups.setdefault(key, []).append(score)
    models = {group[0].model: None for group in groups.values()}
    recency = {model: -n for n, model in enumerate(models)}
    return sorted(
        groups.values(), key=lambda g: (g[0].rows.role is not Role.TEST, recency[g[0].model])
    )


def _measure(tape: Tape, code: str, scores: list[Score]) -> Measured:
    last = scores[-1]
    if any(score not in tape.made_at for score in scores):
        raise CannotReplay("the score comes from a call that cannot be repeated")
    leaks, lineage, search = _leaks(tape, last), _lineage(tape, scores), _search(tape, last)
    record = tape.records[at := tape.made_at[last]]
    reported = [score.value for score in scores if score.value is not None]
    if isinstance(record, Validated | Searched):
        used = [lineage.explain(live(record).X, at)]
        _check_found(tape, leaks, used)
        if isinstance(record, Searched) and record.search.winner is not None:
            reported = list(record.search.results[record.search.winner].scores)
        leak_free = folds.cross_validated(record, used[0], last.metric, search)
        spread = noise.across_folds(reported, leak_free)
    elif isinstance(validated := tape.record_of(last.model), Validated) and validated.predicts:
        used = [lineage.explain(live(validated).X, tape.made_at[last.model])]
        _check_found(tape, leaks, used)
        pooled = folds.out_of_fold(validated, used[0], live(record), search)
        leak_free, spread = [float(pooled.leak_free(None))], noise.across_rows(pooled)
    else:
        held = [holdouts.holdout(lineage, tape.made_at[score]) for score in scores]
        used = [held[-1].train, held[-1].test]
        _check_found(tape, leaks, used)
        pairs = [
            each.replayed(search, folds.rechosen(None if search else made, each.train))
            for each, made in zip(held, (tape.record_of(s.model) for s in scores), strict=True)
        ]
        leak_free = [float(pair.leak_free(None)) for pair in pairs]
        spread = (
            noise.across_folds(reported, leak_free) if pairs[1:] else noise.across_rows(pairs[0])
        )
    before, after = fmean(reported), fmean(leak_free)
    if not isfinite(before - after):
        raise CannotReplay("a fold has no score")
    method = _METHODS[code]
    if any(isinstance(table, Assembly) and table.kept for table in used[0].sources()):
        method += ", and the columns that no step made as they were"
    stands_out = None if spread is None else abs(before - after) > spread.margin + 1e-12
    error = None if spread is None else spread.standard_error
    return Measured(last.metric, before, after, error, stands_out, method)


def _lineage(tape: Tape, scores: list[Score]) -> Lineage:
    learned = {learn: s for s in scores for learn in s.model.rows.learned | s.rows.learned}
    refitted = {
        token
        for learn, score in learned.items()
        if learn.step is not Step.HARMLESS
        and (learn.rows.meets(score.model.rows) or learn.rows.meets(score.rows))
        for token in tape.tokens_of(learn)
    }
    involved = {token for learn in learned for token in tape.tokens_of(learn)}
    learners = (
        r for r in tape.records if isinstance(r, Fitted) and r.spec.step is Step.TRANSFORMER
    )
    return Lineage(tape, refitted, {record.token for record in learners} - involved)


def _search(tape: Tape, score: Score) -> LiveObjects | None:
    """The search that chose the model's settings on the very folds that now score it."""
    if score.rows.role is not Role.FOLD or isinstance(tape.record_of(score), Searched):
        return None
    chosen = [selection for selection in score.model.tuned_by if selection.rows.meets(score.rows)]
    if not chosen:
        return None
    record = tape.record_of(chosen[-1])
    if not isinstance(record, Searched):
        raise CannotReplay("the settings were chosen by a loop or a study, not by a search object")
    return live(record)


def _leaks(tape: Tape, score: Score) -> list[Learn | Resample]:
    """A score is leak-free only if the replay removes every leak in it, and not just one."""
    learned = score.model.rows.learned | score.rows.learned
    steps = (learn for learn in learned if learn.step is not Step.HARMLESS)
    events: list[Learn | Resample] = [*steps, *score.model.rows.copied]
    leaks = sorted((e for e in events if e.rows.meets(score.rows)), key=lambda e: e.site.span()[2:])
    for leak in leaks:
        if isinstance(leak, Learn):
            by_hand = leak.step is not Step.TRANSFORMER
        else:
            record = tape.record_of(leak)
            by_hand = record is None or not hasattr(live(record).estimator, "fit_resample")
        if by_hand:
            raise CannotReplay(f"{_name(leak)} is the program's own code, not an estimator")
    return leaks


def _name(leak: Learn | Resample) -> str:
    return phrases.step(leak) if isinstance(leak, Learn) else f"the resampling with `{leak.kind}`"


def _check_found(tape: Tape, leaks: list[Learn | Resample], used: list[Table]) -> None:
    steps = [t.step for table in used for t in table.sources() if isinstance(t, Output)]
    tokens = {step.token for step in steps if isinstance(step, Fitted)}
    for leak in leaks:
        if isinstance(leak, Learn):
            found = bool(mine := tape.tokens_of(leak)) and mine <= tokens
        else:
            found = any(step is tape.record_of(leak) for step in steps)
        if not found:
            raise CannotReplay(f"code that was not traced changed the result of {_name(leak)}")
