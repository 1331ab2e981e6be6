"""The geometry of the HTML page's charts. Positions run from 0 to 1, from the lower left."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import ceil, floor, isfinite, log10
from typing import NamedTuple

from tuneaudit.report.audit import wording
from tuneaudit.report.audit.model import LookHistory, SearchSummary
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.searches import Candidate, Setting

MAX_POINTS = 600
MAX_PARAMETERS = 8
MAX_HEAT_SIDE = 14
_MAX_LABELS = 6


class Tick(NamedTuple):
    at: float
    label: str


class Scale(NamedTuple):
    place: Callable[[float], float]
    ticks: list[Tick]


class Point(NamedTuple):
    x: float
    y: float
    style: str
    tip: str


class Plot(NamedTuple):
    title: str
    x_label: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    points: list[Point]
    line: Sequence[tuple[float, float]] = ()
    level: float | None = None


class HeatCell(NamedTuple):
    label: str
    heat: float | None
    winner: bool


class HeatMap(NamedTuple):
    down: str
    across: str
    columns: list[str]
    rows: list[tuple[str, list[HeatCell]]]


def linear(values: Sequence[float], *, whole: bool = False) -> Scale:
    low, high = min(values), max(values)
    if high - low <= 1e-9 * abs(high):
        return Scale(lambda _: 0.5, [Tick(0.5, f"{low:g}")])
    rough = (high - low) / 4
    unit = 10.0 ** floor(log10(rough))
    step = max(next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough), 1 if whole else 0)

    def place(value: float) -> float:
        return 0.05 + 0.9 * (value - low) / (high - low)

    marks = (n * step for n in range(floor(low / step), ceil(high / step) + 1))
    return Scale(place, [Tick(place(m), f"{m:.7g}") for m in marks if 0 <= place(m) <= 1])


def _numeric(values: Sequence[float]) -> Scale:
    if min(values) <= 0 or max(values) < 100 * min(values):
        return linear(values, whole=all(isinstance(value, int) for value in values))
    powers = linear([log10(value) for value in values], whole=True)
    ticks = [Tick(tick.at, f"{10 ** float(tick.label):g}") for tick in powers.ticks]
    return Scale(lambda value: powers.place(log10(value)), ticks)


def _numbers(values: Sequence[Setting]) -> list[float]:
    return [v for v in values if isinstance(v, int | float) and type(v) is not bool and isfinite(v)]


def _levels(name: str, candidates: Sequence[Candidate]) -> list[Setting]:
    """The values tried: numbers in order, then the rest as they came."""
    values = list(dict.fromkeys(c.settings[name] for c in candidates if name in c.settings))
    numbers = set(_numbers(values))
    return [*sorted(numbers), *(value for value in values if value not in numbers)]


def _comparable(search: SearchSummary) -> list[Candidate]:
    """Under successive halving, only the first round scores the whole space on equal terms."""
    return [candidate for candidate in search.results if candidate.round == 0]


def varied(search: SearchSummary) -> list[str]:
    names = dict.fromkeys(name for candidate in search.results for name in candidate.settings)
    return [name for name in names if len(_levels(name, _comparable(search))) > 1]


def _thinned(points: list[Point]) -> list[Point]:
    """Few enough to draw, with the winner on top."""
    plain = [point for point in points if point.style != "winner"]
    return plain[:: ceil(len(plain) / MAX_POINTS) or 1] + [p for p in points if p.style == "winner"]


def _point(search: SearchSummary, candidate: Candidate, x: float, y: Scale) -> Point:
    style = "winner" if candidate.settings == search.best_settings else "plain"
    tip = f"{number(candidate.mean)}: {wording.settings(candidate.settings)}"
    return Point(x, y.place(candidate.mean), style, tip)


def heat_map(search: SearchSummary) -> HeatMap | None:
    """For a search that tried every pair of values of two parameters."""
    names, candidates = varied(search), _comparable(search)
    if len(names) != 2 or any(name not in c.settings for c in candidates for name in names):
        return None
    across, down = sorted(names, key=lambda name: len(_levels(name, candidates)))
    rows, columns = _levels(down, candidates), _levels(across, candidates)
    grid = {(c.settings[down], c.settings[across]): c for c in candidates}
    means = sorted({c.mean for c in candidates if isfinite(c.mean)}, reverse=not search.maximise)
    if len(rows) > MAX_HEAT_SIDE or len(grid) != len(rows) * len(columns) or not means:
        return None
    # By rank, since one hopeless corner would otherwise leave the rest a single colour.
    heat = {mean: (rank + 1) / len(means) for rank, mean in enumerate(means)}

    def cell(candidate: Candidate) -> HeatCell:
        label = number(candidate.mean) if candidate.mean in heat else "failed"
        return HeatCell(label, heat.get(candidate.mean), candidate.settings == search.best_settings)

    cells = [(wording.setting(row), [cell(grid[row, c]) for c in columns]) for row in rows]
    return HeatMap(down, across, list(map(wording.setting, columns)), cells)


def parameter_plot(search: SearchSummary, name: str) -> Plot | None:
    scored = [c for c in _comparable(search) if name in c.settings and isfinite(c.mean)]
    if not scored:
        return None
    levels = _levels(name, scored)
    numbers = _numbers(levels)
    places: dict[Setting, float]
    if len(numbers) == len(levels) > _MAX_LABELS:
        scale = _numeric(numbers)
        places, ticks = {number: scale.place(number) for number in numbers}, scale.ticks
    else:
        places = {level: (n + 0.5) / len(levels) for n, level in enumerate(levels)}
        labelled = levels[:: ceil(len(levels) / _MAX_LABELS)]
        room = max(5, 44 // len(labelled))
        ticks = [Tick(places[level], _cut(wording.setting(level), room)) for level in labelled]
    y = linear([candidate.mean for candidate in scored])
    points = [_point(search, c, places[c.settings[name]], y) for c in scored]
    return Plot(f"Score by {name}", name, ticks, y.ticks, _thinned(points))


def _cut(label: str, room: int) -> str:
    return label if len(label) <= room else label[: room - 1] + "…"


def progress_plot(search: SearchSummary) -> Plot | None:
    scored = [(n, c) for n, c in enumerate(search.results, 1) if isfinite(c.mean)]
    if len(scored) < 2:
        return None
    means = [candidate.mean for _, candidate in scored]
    corrected = [search.estimate.score] if search.estimate else []
    x, y = linear([1, len(search.results)], whole=True), linear(means + corrected)
    best = list(accumulate(means, max if search.maximise else min))
    line = [(x.place(scored[0][0]), y.place(best[0]))]
    for (n, _), before, now in zip(scored[1:], best, best[1:], strict=False):
        if now != before:
            line += [(x.place(n), y.place(before)), (x.place(n), y.place(now))]
    line.append((x.place(len(search.results)), y.place(best[-1])))
    points = _thinned([_point(search, candidate, x.place(n), y) for n, candidate in scored])
    level = y.place(corrected[0]) if corrected else None
    label = "candidates tried" + (" (dashed: less optimism)" if corrected else "")
    return Plot("Best score so far", label, x.ticks, y.ticks, points, line, level)


def looks_plot(holdout: LookHistory) -> Plot | None:
    """The metric that most looks share, look by look."""
    metrics = [metric for look in holdout.looks for metric in look.scores]
    if not metrics:
        return None
    metric = max(dict.fromkeys(metrics), key=metrics.count)
    taken = [
        (n, look, look.scores[metric])
        for n, look in enumerate(holdout.looks, 1)
        if metric in look.scores and isfinite(look.scores[metric])
    ]
    if len(taken) < 2:
        return None
    x, y = linear([1, len(holdout.looks)], whole=True), linear([value for *_, value in taken])
    points = _thinned(
        [
            Point(
                x.place(n),
                y.place(value),
                "earlier" if look.earlier else "solid",
                f"look {n}: {look.model}, {number(value)}",
            )
            for n, look, value in taken
        ]
    )
    label = "look (hollow: in an earlier run)" if holdout.looks[0].earlier else "look"
    return Plot(f"{metric} at each look", label, x.ticks, y.ticks, points, [p[:2] for p in points])
