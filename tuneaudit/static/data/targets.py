"""How a model's labels are tied to its features."""

from tuneaudit.libraries import modelling
from tuneaudit.static.data import reach
from tuneaudit.static.lineage import is_position, same_row_columns, sole_sources
from tuneaudit.static.regions import How
from tuneaudit.static.taints import of
from tuneaudit.static.values import Data, Value
from tuneaudit.workflow.dependence import Reach, TargetLineage


def describe(
    features: Data, labels: Value | None, kind: str
) -> tuple[str, tuple[str, ...], TargetLineage | None]:
    """The target's name, the features that give it away, and its place in time."""
    if not isinstance(labels, Data):
        return "", (), None
    # A model that cuts its own validation rows is given the labels of all the rows.
    rows = features.region
    own_split = rows.last.cut is not None and rows.last.cut.how is How.FAIR
    aligned = labels.region == rows or (own_split and labels.region.narrowed(rows.last) == rows)
    sources = sole_sources(labels.origins) if aligned else []
    name = next((origin.name for origin in sources[:1] if not is_position(origin.name)), "")
    schema = features.schema
    if schema and schema.numeric and not modelling.is_regressor(kind):
        schema = None  # classes may be text, and then the target is not among the numbers
    leaking = tuple(schema.computed_from(sources)) if schema else ()
    # What a named feature reads is certain. The rest may be the labels', bundled with the features.
    own = (t for column, t in features.columns.items() if column not in (*leaking, labels.column))
    reaches = frozenset(of(Reach, labels.all_taints()))
    leads = [r for r in reaches if r.is_local and r.latest > 0]
    target = TargetLineage(
        sources=frozenset(origin.name for origin in sources if not leads),
        lead=min(leads, key=lambda lead: (lead.site.span(), lead.source), default=None),
        bundled=frozenset(of(Reach, reach.local(reaches))).difference(*own),
        is_unnamed=not same_row_columns(labels.origins)
        and labels.region.shares_source(features.region),
        has_feature=schema.lists if schema else None,
    )
    return name, tuple("" if is_position(name) else name for name in leaking), target
