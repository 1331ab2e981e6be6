"""TUN206 and TUN306 to TUN308: what the results of a finished search give away."""

from collections.abc import Iterator
from math import isfinite, isnan
from typing import NamedTuple

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import independent_score
from tuneaudit.stats.winners import edges, standard_error, tied_with
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.searches import Candidate, Search

# With fewer candidates, a large estimate of optimism is mostly the luck of the folds.
FEWEST_CANDIDATES = 10
# In standard errors. Ordinary searches on small tables often reach 1.
LARGE_OPTIMISM = 1.5


class _LastRound(NamedTuple):
    """The candidates that met the winner on equal terms."""

    search: Search
    finalists: list[Candidate]
    winner: int


def _last_rounds(workflow: Workflow) -> Iterator[_LastRound]:
    for search in workflow.of(Search):
        if search.winner is None or not isfinite(search.results[search.winner].mean):
            continue
        last = search.results[search.winner].round
        places = [n for n, candidate in enumerate(search.results) if candidate.round == last]
        yield _LastRound(search, [search.results[n] for n in places], places.index(search.winner))


def _search_name(search: Search) -> str:
    return phrases.name_of(search, "the search")


def _settings(candidate: Candidate) -> str:
    shown = (
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in candidate.settings.items()
    )
    return f"`{', '.join(shown)}`"


def validation_exhausted(workflow: Workflow) -> Iterator[Fault]:
    if not workflow.finished:
        return
    for search, finalists, winner in _last_rounds(workflow):
        if search.estimate is None or len(search.results) < FEWEST_CANDIDATES:
            continue
        scores = [candidate.scores for candidate in finalists]
        error = standard_error(scores, maximise=search.maximise, repeats=search.repeats)
        if not error or search.estimate.optimism < LARGE_OPTIMISM * error:
            continue
        scored = search.selection is not None and independent_score(workflow, search.selection)
        yield Fault(
            "TUN206",
            f"{_search_name(search)} tries more candidates than its rows can tell apart: about "
            f"{search.estimate.optimism:.2g} of the best score, {number(finalists[winner].mean)}, "
            f"is luck, against a standard error of {error:.2g}",
            Label(
                search.site, f"the best of {search.candidates or len(search.results)} candidates"
            ),
            (),
            "Try fewer candidates or get more rows, and quote a score from untouched rows "
            "or from nested cross-validation.",
            (search,),
            # The choice is still a poor one, but the score that counts is not compromised.
            Severity.NOTE if scored else None,
        )


def winner_on_boundary(workflow: Workflow) -> Iterator[Fault]:
    for search, finalists, winner in _last_rounds(workflow):
        # The first round of halving is the only one that spans the whole range.
        opening = [candidate for candidate in search.results if candidate.round == 0]
        chosen = finalists[winner].settings
        place = next((n for n, c in enumerate(opening) if c.settings == chosen), None)
        if place is None:
            continue
        settings, means = [c.settings for c in opening], [c.mean for c in opening]
        found = edges(settings, means, place, maximise=search.maximise)
        if not found:
            continue
        axes = {axis.name: axis.site for grid in search.grids for axis in grid}
        told = " and ".join(f"the {e.side} `{e.name}` tried ({e.value:g})" for e in found)
        yield Fault(
            "TUN306",
            f"the winner of {_search_name(search)} has {told}, so a better value may lie beyond",
            Label(search.site, "the winner is at the edge of the space"),
            tuple(Label(site, "this range") for e in found if (site := axes.get(e.name))),
            "Extend the range on that side, and search again on the same training rows.",
            (search,),
        )


def winner_within_noise(workflow: Workflow) -> Iterator[Fault]:
    for search, finalists, winner in _last_rounds(workflow):
        scores = [candidate.scores for candidate in finalists]
        tied = tied_with(scores, winner, maximise=search.maximise, repeats=search.repeats)
        if not tied:
            continue
        rival = finalists[tied[0]]
        yield Fault(
            "TUN307",
            f"the folds cannot tell the winner of {_search_name(search)} "
            f"({number(finalists[winner].mean)}) from {len(tied)} of the other "
            f"{len(finalists) - 1}, such as {_settings(rival)} ({number(rival.mean)})",
            Label(search.site, "the winner's lead is within noise"),
            (),
            "Do not read meaning into the winning values. "
            "Among the tied candidates, prefer the simplest or the fastest.",
            (search,),
        )


def failed_fits(workflow: Workflow) -> Iterator[Fault]:
    for search in workflow.of(Search):
        broken = [c for c in search.results if any(map(isnan, c.scores))]
        if not broken and not search.failed:
            continue
        if search.failed:
            of = f" of {search.fits - search.refits}" if search.fits else ""
            what = f"{search.failed}{of} fits of {_search_name(search)} failed"
        else:
            what = f"{_search_name(search)} got NaN from its scorer"
        if broken:
            what += (
                f", so {len(broken)} of {len(search.results)} candidates could not win"
                f"{_shared_settings(search, broken)}"
            )
        yield Fault(
            "TUN308",
            what,
            Label(search.site, "part of the space was never scored"),
            (),
            "Fit and score one of these candidates alone to see the cause, "
            "then correct or remove the settings that fail.",
            (search,),
        )


def _shared_settings(search: Search, broken: list[Candidate]) -> str:
    """The settings that all failures share, if that sets them apart."""
    shared = {
        name: value
        for name, value in broken[0].settings.items()
        if all(name in c.settings and c.settings[name] == value for c in broken)
        and any(c.settings.get(name) != value for c in search.results)
    }
    return f"; each has {_settings(Candidate(shared, ()))}" if shared else ""
