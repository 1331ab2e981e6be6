"""What a check understood: the scores that it traced back to a split, and the rest."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tuneaudit.workflow.places import Span

if TYPE_CHECKING:
    from tuneaudit.static.tracing import ScoreTrace


class Untraced(NamedTuple):
    span: Span
    gap: str
    lost_at: Span | None


class ScoreCount(NamedTuple):
    """Of one program, or of a whole check."""

    traced: int = 0
    """Those that are not also listed in `shared`."""
    shared: tuple[Span, ...] = ()
    """Traced scores in functions, which other programs may reach too."""
    untraced: tuple[Untraced, ...] = ()


def count_scores(traces: Iterable[ScoreTrace], path: Path) -> ScoreCount:
    """Working out a position takes time, so it is done only for scores that need one."""
    from tuneaudit.static.sources.parsing import NodeSite

    traced, shared, untraced = 0, [], []
    for site, at_top_level, gap, lost_at in traces:
        if gap:
            untraced.append(Untraced(site.span(), gap, lost_at.span() if lost_at else None))
        elif at_top_level and isinstance(site, NodeSite):
            traced += site.unit.filename == str(path)  # A module's own are counted with it.
        else:
            shared.append(site.span())
    return ScoreCount(traced, tuple(shared), tuple(untraced))


def total(counts: Mapping[Path, ScoreCount], files: Collection[Path]) -> ScoreCount:
    """The scores in `files`, each once. One that any program traces is traced."""
    shared = {span for count in counts.values() for span in count.shared}
    untraced = {
        u.span: u for _, c in sorted(counts.items()) for u in c.untraced if u.span not in shared
    }
    traced = sum(count.traced for path, count in counts.items() if path in files)
    traced += sum(Path(span.filename) in files for span in shared)
    listed = (u for span, u in untraced.items() if Path(span.filename) in files)
    return ScoreCount(
        traced, (), tuple(sorted(listed, key=lambda u: (u.span[0], u.span.cell or 0, u.span[2:])))
    )
