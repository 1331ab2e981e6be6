"""Calls of library functions, by what the table says that they do."""

from tuneaudit.libraries import arrays
from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.table import Does, Entry, look_up
from tuneaudit.static.data import (
    conditions,
    datasets,
    expressions,
    files,
    indexing,
    maxima,
    models,
    objects,
    ordering,
    projection,
    reports,
    score_tests,
    scores,
    searches,
    series,
    slicing,
    sliding,
    spaces,
    splitting,
    stacking,
    statistics,
    studies,
    tables,
    winners,
)
from tuneaudit.static.data.mixing import (
    as_data,
    mix,
    mix_as_data,
    resampling,
    rows_in,
)
from tuneaudit.static.data.unlisted import asks_for_a_part, call_unlisted
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Augmented, CurveThresholds, Dates, Streamed, of
from tuneaudit.static.values import (
    NONE,
    Data,
    Dict,
    External,
    Form,
    Formula,
    Rank,
    Scalar,
    Seq,
    Unknown,
    Value,
    summary,
    tuple_of,
)
from tuneaudit.workflow.events import Score, Step
from tuneaudit.workflow.places import Site


def call_library(state: State, dotted: str, call: Call) -> Value:
    if dotted.startswith(arrays.MOMENTS) and not rows_in(call.get(0)):
        moment = Scalar(call.taints())
        moment.formula = Formula.of("moment", *call.values())
        return moment
    if dotted in arrays.GATHERERS:
        return External("builtins.list")
    entry = state.taught.get(dotted) or look_up(dotted)
    return perform(state, dotted, entry, call) if entry else call_unlisted(state, dotted, call)


def perform(state: State, dotted: str, entry: Entry, call: Call) -> Value:
    name, flags = dotted.rpartition(".")[2], entry.flags
    arguments = call.bound(entry.signature)
    first = arguments.get("data") or NONE
    match entry.does:
        case Does.REPORT:
            return reports.display(state, call)
        case Does.METRIC if not name[0].isupper() or call.taints():
            return _metric(state, name, flags, call)
        case Does.LOAD:
            return files.load(state, dotted, flags, call)
        case Does.SAVE if "archive" in flags:
            numbered = ((f"arr_{n}", array) for n, array in enumerate(call.args[1:]))
            archive = Dict(dict([*numbered, *call.kwargs.items()]))
            return files.save(state, arguments.get("path"), archive)
        case Does.SAVE:
            # To save a model only if it beats another is to choose it.
            kept = conditions.conditioned(state, arguments.get("data") or NONE)
            return files.save(state, arguments.get("path"), kept)
        case Does.TABLE:
            return tables.tabulated(state, call)
        case Does.SPLIT:
            return splitting.split(state, entry, call)
        case Does.SECTIONS:
            return splitting.sections(state, arguments, call.site)
        case Does.INDICES:
            return splitting.indices(state, entry, name, call)
        case Does.SUBSET:
            positions = rows_in(arguments.get("indices"))
            data = as_data(datasets.rows_to_batch(state, first, call.site))
            subset = slicing.taken(data, positions) if positions else data.derived()
            if (chosen := arguments.get("indices")) and subset.region == data.region:
                subset = indexing.some_rows(state, data, chosen)
            subset.rank, subset.whole = max(subset.rank, Rank.OPAQUE), data
            return subset
        case Does.EXCEPT:
            return _except(state, arguments, call)
        case Does.STACK:
            return stacking.concatenate(state, call, by_columns="columns" in flags)
        case Does.MERGE:
            left, right = call.get(0, "left") or NONE, call.get(1, "right") or NONE
            return stacking.beside([left, series.as_of_join(right, call)])
        case Does.COMBINE:
            return mix_as_data(call.values())
        case Does.WRAP if "loads" in flags and not isinstance(first, Seq):
            return files.load(state, name, flags, call)
        case Does.WRAP:
            return arguments.get("data") or Scalar()
        case Does.KEEP:
            return _keep(first, flags, call)
        case Does.NUMBERS:
            return spaces.numbers(entry, call)
        case Does.DISTRIBUTION:
            return spaces.distribution(entry, call)
        case Does.EXPRESSION:
            return expressions.made(state, flags, call)
        case Does.SHIFT:
            return series.rolled(arguments, call.site)
        case Does.FILTER:
            return series.filtered(name, entry, arguments, call.site)
        case Does.WINDOWS:
            return series.windows_of(state, flags, arguments, call.site)
        case Does.STATISTIC if "table" in flags and any(map(scores.is_prediction, call.values())):
            return scores.metric(state, call.values(), call.site, name)
        case Does.STATISTIC:
            return _reduce(state, name, first, arguments.get("axis"), call.site)
        case Does.RANK if any(map(scores.is_prediction, call.args)):
            return _metric(state, name, flags, call)
        case Does.RANK:
            return statistics.rank_call(state, name, call)
        case Does.LEARN:
            return _learn(state, name, entry, arguments, call.site)
        case Does.RESAMPLE:
            return _resample(state, name, flags, arguments, call.site)
        case Does.AUGMENT:
            altered = mix_as_data(call.args or [first]).tainted(frozenset({Augmented(call.site)}))
            return altered if rows_in(first) else ordering.noise(altered)
        case Does.CLONE if "frozen" in flags:
            return objects.frozen(first)
        case Does.CLONE:
            return objects.duplicate(first, fitted="unfitted" not in flags)
        case Does.CROSS_VALIDATE:
            return searches.cross_validation_call(state, entry, call)
        case Does.COMPARE:
            return searches.comparison(state, name, arguments, call)
        case Does.HOLDOUT:
            return searches.sealed_holdout(state, arguments, call)
        case Does.MINIMIZE:
            return studies.minimize(state, name, entry, call)
        case Does.TRAIN:
            booster = searches.booster(entry, arguments, call.site)
            models.fit(state, booster, call, signature=entry.signature)
            return booster
        case Does.MODEL if "saved" in flags:
            if model := files.saved_at(state, arguments.get("path")) or state.checkpointed:
                return model
        case Does.OBJECT if asks_for_a_part(call) and not any(map(rows_in, call.args)):
            return files.load(state, dotted, flags, call)
        case Does.OBJECT if (rows := rows_in(call.get(0))) and rows.rank is not Rank.SUMMARY:
            return call_unlisted(state, dotted, call)
    made = objects.construct(dotted, entry, call)
    made.taints |= winners.copied_winner(state, made)
    made.made_in = state.context.loops if entry.does is Does.MODEL else None
    return made


def _metric(state: State, name: str, flags: frozenset[str], call: Call) -> Value:
    values = call.values()
    model = call.get(0, "estimator")
    if model and objects.estimator_in(model):  # a display made `from_estimator`
        values = [state.send(model, "predict", call.passing(call.get(1, "X")))]
    score_tests.thresholds_used(state, call.taints(), call.site)
    found = scores.metric(state, values, call.site, name)
    if "curve" not in flags:
        return found
    thresholds = CurveThresholds(tuple(of(Score, found.taints)))
    return tuple_of(found, found, Scalar(frozenset({thresholds})))


def reduce(state: State, name: str, value: Value, call: Call) -> Value:
    """Python's own `sum`, `min` and `max`."""
    return _reduce(state, name, value, None, call.site)


def _reduce(state: State, name: str, value: Value, axis: Value | None, site: Site) -> Value:
    if name.endswith(("max", "min")):
        listed = value.items if isinstance(value, Seq) and value.exact else []
        if best := maxima.running_best(state, listed, site) or maxima.best_score(
            state, value, site
        ):
            return best
    return statistics.statistic(state, value, name, axis, site)


def _keep(first: Value, flags: frozenset[str], call: Call) -> Value:
    if "in-place" in flags:
        ordering.shuffle_in_place(first, call.site)
        return NONE
    if "shuffles" in flags:
        shuffled: list[Value] = [as_data(v).on(as_data(v).region) for v in call.args or [first]]
        for rows in shuffled:
            ordering.shuffle_in_place(rows, call.site)
        return shuffled[0] if len(shuffled) == 1 else Seq(shuffled)
    if "time" in flags:
        return mix_as_data(call.args[:1] or call.values()).tainted(frozenset({Dates(None)}))
    others = (*call.args[1:], call.get(None, "label"))
    kept = mix_as_data([first, *(v for v in others if isinstance(v, Data) and v.rank)])
    if "labelled" in flags and isinstance(first, Data):
        kept.labels, kept.schema = call.get(1, "label"), first.schema
    return kept.tainted(frozenset({Streamed(False)})) if "stream" in flags else kept


def _except(state: State, arguments: Arguments[Value], call: Call) -> Value:
    data = splitting.as_rows(arguments.get("data") or NONE)
    removed = arguments.get("indices") or NONE
    if arguments.constant("axis"):
        return projection.dropped(state, data, removed)
    if data.rank is Rank.SUMMARY:
        return mix(call.values())
    return slicing.masked(state, data, slicing.left_over(data, removed), call.site)


def _learn(state: State, name: str, entry: Entry, arguments: Arguments[Value], site: Site) -> Value:
    data, flags = as_data(arguments.get("data")), entry.flags
    across = not statistics.along_rows(arguments.get("axis"))
    if across or entry.learns_nothing(arguments):
        return data.derived()
    if data.form is Form.ROW:
        return data.derived(sliding.normalised(data, sliding.statistic_of(data, site)))
    if "statistic" in flags:
        learned = statistics.learned_statistic(state, data, name, site)
    else:
        step = statistics.learn(state, data, site, Step.TRANSFORMER, name, "", "target" in flags)
        learned = frozenset({step})
    return summary(learned) if "embedding" in flags else data.derived(learned)


def _resample(
    state: State, name: str, flags: frozenset[str], arguments: Arguments[Value], site: Site
) -> Value:
    if "repeats" in flags:
        data = mix_as_data(arguments.args[:1])
        if data.rank is Rank.SOLID and data.form is not Form.ROW:
            if arguments.constant("axis") == 0 or data.form is Form.INDEX:
                data.taints |= {state.emit(resampling(data, site, "", name))}
        return data
    originals = [as_data(value) for value in arguments.args] or [Unknown()]
    replace = bool(arguments.constant("replace"))
    drawn = splitting.sample(state, originals[0], Call(site), replace=replace, kind=name)
    others = (slicing.taken(table, drawn) for table in originals[1:])
    return Seq([drawn, *others]) if len(originals) > 1 else drawn
