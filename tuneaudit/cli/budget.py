"""`tuneaudit budget`: what a search costs and what it can buy, without any code."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import click

from tuneaudit.stats import budget as arithmetic

_MAX_COUNT = 10**18
_MAX_ROWS = 10**8
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400, "": 1}


def _count(text: str) -> int:
    if not 1 <= (count := int(text)) <= _MAX_COUNT:
        raise ValueError(f"{text} is not between 1 and 10^18.")
    return count


def _grid(text: str) -> int:
    axes = [
        re.fullmatch(r"([1-9]\d{0,17})(?:\^(\d\d?))?", a.strip()) for a in re.split("[x*]", text)
    ]
    if not all(axes):
        raise ValueError(f"{text!r} is not a grid such as 4x5x6 or 5^4.")
    size: int = prod(int(axis[1]) ** int(axis[2] or 1) for axis in axes if axis)
    if size > _MAX_COUNT:
        raise ValueError("the grid has more than 10^18 candidates.")
    return size


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{0,9})?|\.\d{1,9}) *([a-z]*)", text.strip())
    if not found or found[2] not in _UNITS or not float(found[1]):
        raise ValueError(f"{text!r} is not a length of time such as 40s, 90m, 6h or 2d.")
    return float(found[1]) * _UNITS[found[2]]


def _share(text: str) -> float:
    share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 < share < 1:
        raise ValueError(f"{text!r} is not between 0 and 1, such as 0.85 or 85%.")
    return share


@dataclass(frozen=True)
class _BudgetQuestion:
    grid: tuple[int, ...]
    candidates: int | None
    halving: int | None
    folds: int
    refit: bool
    outer_folds: int
    searches: int
    fit_time: float | None
    workers: int
    time: float | None
    axes: int | None
    top: float
    accuracy: float | None
    chance: float | None
    rows: int | None


class _Figure(NamedTuple):
    key: str
    value: float
    label: str
    text: str


@click.command()
@click.option(
    "--grid",
    type=_grid,
    multiple=True,
    metavar="SIZES",
    help="Values on each axis, as 4x5x6 or 5^4. Repeat it for a list of grids.",
)
@click.option(
    "--candidates",
    "--n-iter",
    type=_count,
    metavar="N",
    help="Candidates of a random search, drawn from the grid if there is one.",
)
@click.option(
    "--halving",
    type=click.IntRange(2, 1000),
    metavar="FACTOR",
    help="Keep 1/FACTOR of the candidates each round.",
)
@click.option("--folds", "--cv", type=_count, default=5, metavar="N", help="Folds.  [default: 5]")
@click.option(
    "--refit/--no-refit", default=True, help="Count the winner's refit.  [default: refit]"
)
@click.option(
    "--outer-folds",
    type=_count,
    default=1,
    metavar="N",
    help="Outer folds of nested cross-validation.",
)
@click.option(
    "--searches",
    type=_count,
    default=1,
    metavar="N",
    help="Run it N times, such as once for each user.",
)
@click.option(
    "--fit-time", type=_seconds, metavar="TIME", help="How long one fit takes, as 40s or 2m."
)
@click.option("--workers", type=_count, default=1, metavar="N", help="Fits that run at once.")
@click.option(
    "--time", type=_seconds, metavar="TIME", help="A time budget, as 6h or 2d. Needs --fit-time."
)
@click.option(
    "--axes",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Parameters to spread the time budget over.",
)
@click.option(
    "--top",
    type=_share,
    default="5%",
    metavar="SHARE",
    help="The best part of the space, for random draws to hit.  [default: 5%]",
)
@click.option(
    "--accuracy",
    type=_share,
    metavar="SHARE",
    help="The accuracy you expect, for the bound on optimism. Needs --rows.",
)
@click.option(
    "--chance",
    type=_share,
    metavar="SHARE",
    help="The accuracy of a random guess, for the luckiest guesser. Needs --rows.",
)
@click.option(
    "--rows",
    type=click.IntRange(1, _MAX_ROWS),
    metavar="N",
    help="Rows that the candidates are scored on.",
)
@click.option(
    "--output-format", type=click.Choice(["text", "json"]), default="text", help="[default: text]"
)
def budget(output_format: str, **options: Any) -> None:
    """Work out the fits, time and optimism of a search.

    \b
    tuneaudit budget --grid 4x5x6 --fit-time 40s
    tuneaudit budget --time 6h --fit-time 40s --axes 4
    tuneaudit budget --n-iter 108 --accuracy 0.85 --rows 2000
    """
    question = _BudgetQuestion(**options)
    _check(question)
    answers = list(_answers(question))
    if output_format == "json":
        click.echo(json.dumps({answer.key: answer.value for answer in answers}, indent=2))
        return
    width = max(len(answer.label) for answer in answers)
    for answer in answers:
        click.echo(f"{answer.label:<{width}}  {answer.text}")


def _check(q: _BudgetQuestion) -> None:
    needs = [
        (True, q.grid or q.candidates or q.time, "Give --grid, --n-iter or --time."),
        (q.time, q.fit_time, "--time needs --fit-time."),
        (q.axes, q.time, "--axes needs --time."),
        (q.halving, q.grid or q.candidates, "--halving needs --grid or --n-iter."),
        (q.accuracy or q.chance, q.rows, "--accuracy and --chance need --rows."),
        (q.rows, q.accuracy or q.chance, "--rows needs --accuracy or --chance."),
    ]
    for asked, given, message in needs:
        if asked and not given:
            raise click.UsageError(message)


def _answers(q: _BudgetQuestion) -> Iterator[_Figure]:
    space = sum(q.grid) or None
    candidates = arithmetic.random_candidates(q.candidates, space) if q.candidates else space
    runs = q.outer_folds * q.searches
    if candidates:
        yield from _cost(q, candidates, runs)
    if q.time and q.fit_time:
        fits = int(q.time / q.fit_time + 1e-9) * q.workers
        bought = fits // (q.folds * runs)
        aside = ", before the refit" if q.refit else ""
        yield _Figure("budget_fits", fits, "time buys", f"{fits:,} fits")
        yield _Figure(
            "budget_candidates", bought, "", f"{bought:,} candidates on {q.folds} folds{aside}"
        )
        if q.axes:
            values = arithmetic.values_per_axis(bought, q.axes)
            yield _Figure(
                "values_per_axis",
                values,
                "",
                f"a grid of {values:,} values on each of {q.axes} axes",
            )
        candidates = candidates or bought
    if candidates:
        yield from _luck(q, candidates)


def _cost(q: _BudgetQuestion, candidates: int, runs: int) -> Iterator[_Figure]:
    rounds = arithmetic.halving_rungs(candidates, q.halving) if q.halving else ()
    scored = arithmetic.evaluations(rounds) or candidates
    fits = runs * arithmetic.fit_count(scored, q.folds, refit=q.refit)
    counts = " + ".join(f"{rung.candidates:,}" for rung in rounds)
    sum_ = (
        f"{f'({counts})' if rounds else f'{candidates:,}'} x {q.folds} folds"
        + " + 1 refit" * q.refit
    )
    times = f", {runs:,} times" if runs > 1 else ""
    yield _Figure("candidates", candidates, "candidates", f"{candidates:,}")
    yield _Figure("fits", fits, "fits", f"{fits:,} = {sum_}{times}")
    if q.fit_time:
        seconds = fits * q.fit_time / q.workers
        aside = " if every fit were full size" if rounds else ""
        yield _Figure("seconds", seconds, "time", arithmetic.duration(seconds) + aside)


def _luck(q: _BudgetQuestion, candidates: int) -> Iterator[_Figure]:
    if q.candidates or not q.grid:
        hit = arithmetic.hit_chance(candidates, q.top)
        text = f"{hit:.3f} chance that one of {candidates:,} random draws is in it"
        yield _Figure("hit_chance", hit, f"top {q.top * 100:g}%", text)
    if q.accuracy and q.rows:
        bound = arithmetic.optimism_bound(q.accuracy, q.rows, candidates)
        text = f"at most {bound:.4f} on average, from picking the best of {candidates:,}"
        yield _Figure("optimism_bound", bound, "optimism", text)
    if q.chance and q.rows:
        best = arithmetic.best_guesser(candidates, q.rows, q.chance)
        text = f"{best:.3f} is the expected best of {candidates:,} random guessers"
        yield _Figure("best_guesser", best, "pure luck", text)
