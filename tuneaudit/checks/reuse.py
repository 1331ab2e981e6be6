"""TUN204: models are changed and scored again after the test set has been seen."""

from collections import Counter
from collections.abc import Hashable, Iterator

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import can_both_run, decides_a_choice
from tuneaudit.workflow.events import Choice, Fit, Score, Select
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role

_PASSES_COMPARED = 3


def repeated_test_reads(workflow: Workflow) -> Iterator[Fault]:
    tuning = {s for e in workflow.of(Select) if e.choice is not Choice.PICK for s in e.scores}
    for scores in _by_test_set(workflow):
        first_of: dict[Hashable, Score] = {}
        for score in scores:
            first_of.setdefault(score.model.identity, score)
        looks = list(first_of.values())
        pair = next((p for p in _pairs(looks) if _could_react(workflow, *p, tuning)), None)
        if pair and not _final_holdout_follows(workflow, looks):
            yield _reuse_fault(*pair, looks)


def _pairs(looks: list[Score]) -> Iterator[tuple[Score, Score]]:
    """Earlier and later looks. Of a long loop's passes, the first few speak for the rest."""
    earlier: list[Score] = []
    passes: Counter[object] = Counter()
    for look in looks:
        yield from ((other, look) for other in earlier)
        code = (look.model.site, look.model.context.calls, bool(look.earlier))
        passes[code] += 1
        if passes[code] <= _PASSES_COMPARED:
            earlier.append(look)


def _by_test_set(workflow: Workflow) -> list[list[Score]]:
    """Test scores, grouped so that a second split of the same rows joins the first."""
    groups: list[list[Score]] = []
    for score in workflow.of(Score):
        if score.rows.role is Role.TEST and not score.model.dummy:
            group = next((g for g in groups if g[0].rows.extent.resembles(score.rows.extent)), None)
            if group is None:
                groups.append([score])
            else:
                group.append(score)
    return groups


def _could_react(workflow: Workflow, earlier: Score, later: Score, tuning: set[Score]) -> bool:
    """Whether the later model is new code that ran after the earlier score was known."""
    old, new = earlier.model, later.model
    one_loop = not set(old.context.loops).isdisjoint(new.context.loops) or (
        old.site == new.site and old.context.calls == new.context.calls
    )
    unchanged = old.variant is not None and old.variant == new.variant
    winner_refitted = earlier in tuning and old.kind == new.kind and later not in tuning
    return (
        workflow.order(new) > workflow.order(earlier)
        and can_both_run(earlier, later)
        and not (one_loop or unchanged or winner_refitted or _other_task(old, new))
    )


def _other_task(old: Fit, new: Fit) -> bool:
    """Whether the two models predict unrelated columns."""
    ours, theirs = (fit.labels.sources if fit.labels else frozenset() for fit in (old, new))
    return bool(old.target and new.target and ours and theirs and ours.isdisjoint(theirs))


def _final_holdout_follows(workflow: Workflow, looks: list[Score]) -> bool:
    """Whether the reused rows were in effect a validation set, with another holdout after it."""
    last = looks[-1]
    finals = [
        score
        for score in workflow.of(Score)
        if score.rows.role in (Role.TEST, Role.VALIDATION) and not score.rows.meets(last.rows)
    ]
    return any(
        score.model.rows.meets(last.model.rows)
        and not score.model.rows.meets(score.rows)
        and not decides_a_choice(workflow, score.rows)
        and all(
            workflow.order(s) > workflow.order(last) for s in finals if s.rows.meets(score.rows)
        )
        for score in finals
    )


def _places(looks: list[Score]) -> list[Site]:
    """Each score's line or, where looks share a helper, the call that is the look's own."""
    trails = [(*look.context.calls, look.site) for look in looks]
    users = Counter(site for trail in set(trails) for site in set(trail))
    return [next((s for s in reversed(t) if users[s] == 1), t[-1]) for t in trails]


def _label(looks: list[Score], numbers: list[int]) -> str:
    if len(numbers) > 1:
        return "looks " + ", ".join(str(number + 1) for number in numbers)
    look = looks[numbers[0]]
    when = f", in an earlier run ({look.earlier})" if look.earlier else ""
    return (
        f"look {numbers[0] + 1}: {phrases.name_of(look.model, look.model.kind or 'a model')}{when}"
    )


def _reuse_fault(earlier: Score, later: Score, looks: list[Score]) -> Fault:
    places = _places(looks)
    numbers: dict[tuple[Site, str], list[int]] = {}
    for number, (look, site) in enumerate(zip(looks, places, strict=True)):
        numbers.setdefault((site, look.earlier), []).append(number)
    labels = {key: Label(key[0], _label(looks, listed)) for key, listed in numbers.items()}
    cause = labels.pop((places[looks.index(later)], later.earlier))
    # Read from source, one look may stand for all the passes of a loop.
    more = " or more" if any(s.value is None and s.context.loops for s in looks) else ""
    return Fault(
        "TUN204",
        f"{phrases.held_out(earlier.rows)} score {len(looks)}{more} models, and later ones "
        "are fitted after earlier scores are known, so the best of these scores is optimistic",
        cause,
        tuple(labels.values()),
        "Compare models by cross-validation or on a validation split, "
        "and score only the chosen one on the test rows.",
        (later, *(look for look in looks if look is not later)),
    )
