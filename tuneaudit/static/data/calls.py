"""Calls of library functions, by what the table says that they do."""

from tuneaudit.libraries.table import Does, Entry, look_up
from tuneaudit.static.data import (
    files,
    indexing,
    models,
    objects,
    plans,
    reports,
    scores,
    searches,
    selection,
    spaces,
    splitting,
    stacking,
    statistics,
    studies,
    tables,
)
from tuneaudit.static.data.mixing import (
    as_data,
    mix,
    mix_as_data,
    resampling,
    rows_in,
)
from tuneaudit.static.data.unlisted import call_unlisted
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Augmented, Dates
from tuneaudit.static.values import (
    NONE,
    Data,
    Form,
    Formula,
    Rank,
    Scalar,
    Seq,
    Unknown,
    Value,
    given,
    literal,
    summary,
    tuple_of,
)
from tuneaudit.workflow.events import Step


def call_library(state: State, dotted: str, call: Call) -> Value:
    if dotted.startswith(("datetime.", "pandas.Timestamp")) and not rows_in(call.get(0)):
        moment = Scalar(call.taints())
        moment.formula = Formula.of("moment", *call.values())
        return moment
    entry = state.taught.get(dotted) or look_up(dotted)
    return perform(state, dotted, entry, call) if entry else call_unlisted(state, dotted, call)


def perform(state: State, dotted: str, entry: Entry, call: Call) -> Value:
    name, flags = dotted.rpartition(".")[2], entry.flags
    first = call.get(0, "a", "X", "x", "data", "dataset", "input") or NONE
    match entry.does:
        case Does.REPORT:
            return reports.display(state, call)
        case Does.METRIC if not name[0].isupper() or call.taints():
            return _metric(state, name, call)
        case Does.LOAD:
            return files.load(state, dotted, flags, call)
        case Does.SAVE:
            path_first = "path-first" in flags
            return files.save(state, call.get(int(not path_first)), call.get(int(path_first)))
        case Does.TABLE:
            return tables.tabulated(state, call)
        case Does.SPLIT:
            return splitting.split(state, flags, call)
        case Does.SECTIONS:
            return splitting.sections(state, call)
        case Does.INDICES:
            return splitting.indices(state, call)
        case Does.SUBSET:
            positions = rows_in(call.get(None if name == "DataLoader" else 1, "indices", "sampler"))
            data = as_data(first)
            subset = splitting.taken(data, positions) if positions else data.derived()
            subset.rank = max(subset.rank, Rank.OPAQUE)
            return subset
        case Does.EXCEPT:
            return _except(state, name, call)
        case Does.STACK:
            return stacking.concatenate(state, call, by_columns="columns" in flags)
        case Does.MERGE:
            return stacking.beside(call.args[:2] or list(call.kwargs.values())[:2])
        case Does.COMBINE:
            return mix_as_data(call.values())
        case Does.KEEP:
            return _keep(first, flags, call)
        case Does.NUMBERS:
            return spaces.numbers(name, call)
        case Does.DISTRIBUTION:
            return spaces.distribution(flags, call)
        case Does.EXPRESSION:
            expression = Scalar(call.taints())
            expression.expression = True
            return expression
        case Does.STATISTIC:
            return reduce(state, name, first, call)
        case Does.RANK if any(map(scores.is_prediction, call.args)):
            return _metric(state, name, call)
        case Does.RANK:
            return statistics.rank_call(state, name, call)
        case Does.LEARN:
            return _learn(state, name, flags, as_data(call.get(0, "X", "x", "sentences")), call)
        case Does.RESAMPLE:
            return _resample(state, name, call)
        case Does.AUGMENT:
            return mix_as_data(call.args or [first]).tainted(frozenset({Augmented(call.site)}))
        case Does.CLONE:
            return objects.duplicate(first, fitted=name != "clone")
        case Does.CROSS_VALIDATE:
            return searches.cross_validation_call(state, flags, call)
        case Does.COMPARE:
            return searches.comparison(state, call)
        case Does.HOLDOUT:
            return searches.sealed_holdout(state, call)
        case Does.MINIMIZE:
            return studies.minimize(state, name, call)
        case Does.TRAIN:
            booster = searches.booster(call)
            watched = "valid_sets" if dotted.startswith("lightgbm") else "evals"
            options = {**call.kwargs, **({watched: call.args[3]} if len(call.args) > 3 else {})}
            data = as_data(call.get(1, "dtrain", "train_set"))
            models.fit(state, booster, Call(call.site, [data], options))
            return booster
        case Does.MODEL if name == "load_model":
            if saved := files.saved_at(state, call.get(0)) or state.checkpointed:
                return saved
        case Does.OBJECT if (rows := rows_in(call.get(0))) and rows.rank is not Rank.SUMMARY:
            return call_unlisted(state, dotted, call)
    made = objects.construct(dotted, entry, call)
    made.taints |= plans.copied_winner(state, made)
    made.made_in = state.context.loops if entry.does is Does.MODEL else None
    return made


def _metric(state: State, name: str, call: Call) -> Value:
    values = call.values()
    model = call.get(0, "estimator")
    if model and objects.estimator_in(model):  # a display made `from_estimator`
        values = [state.send(model, "predict", call.passing(call.get(1, "X")))]
    found = scores.metric(state, values, call.site, name)
    return tuple_of(found, found, Scalar()) if name in selection.CURVES else found  # and thresholds


def reduce(state: State, name: str, value: Value, call: Call) -> Value:
    if name.endswith(("max", "min")) and (best := selection.best_score(state, value, call.site)):
        return best
    if name in ("crosstab", "pivot_table") and any(map(scores.is_prediction, call.values())):
        return scores.metric(state, call.values(), call.site, name)
    quantile = name.endswith(("percentile", "quantile", "crosstab"))
    axis = call.get(2 if quantile else 1, "axis", "dim") if name != "svd" else None
    return statistics.statistic(state, value, name, axis, call.site)


def _keep(first: Value, flags: frozenset[str], call: Call) -> Value:
    if "shuffles" in flags:
        shuffled: list[Value] = [as_data(v).on(as_data(v).region) for v in call.args or [first]]
        return shuffled[0] if len(shuffled) == 1 else Seq(shuffled)
    if "time" in flags:
        return mix_as_data(call.args[:1] or call.values()).tainted(frozenset({Dates(None)}))
    others = (*call.args[1:], call.get(None, "label"))
    return mix_as_data([first, *(v for v in others if isinstance(v, Data) and v.rank)])


def _except(state: State, name: str, call: Call) -> Value:
    data, removed = splitting.as_rows(call.get(0) or NONE), call.get(1, "obj") or NONE
    if given(call.get(2, "axis")) and name == "delete":
        return indexing.dropped(state, data, removed)
    if data.rank is Rank.SUMMARY:
        return mix(call.values())
    return splitting.masked(state, data, splitting.left_over(data, removed), call.site)


def _learn(state: State, name: str, flags: frozenset[str], data: Data, call: Call) -> Value:
    fixed = name in ("boxcox", "yeojohnson") and call.get(1, "lmbda") is not None
    if fixed or data.form is Form.ROW or not statistics.along_rows(call.get(None, "axis")):
        return data.derived()
    if name in ("qcut", "boxcox", "yeojohnson", "rankdata", "winsorize"):
        learned = statistics.learned_statistic(state, data, name, call.site)
    else:
        step = statistics.learn(
            state, data, call.site, Step.TRANSFORMER, name, "", "target" in flags
        )
        learned = frozenset({step})
    return summary(learned) if name[0].isupper() else data.derived(learned)


def _resample(state: State, name: str, call: Call) -> Value:
    if name in ("repeat", "tile"):
        data = mix_as_data(call.args[:1])
        if data.rank is Rank.SOLID and data.form is not Form.ROW:
            if literal(call.get(2, "axis")) == 0 or data.form is Form.INDEX:
                data.taints |= {state.emit(resampling(data, call.site, "", name))}
        return data
    originals = [as_data(value) for value in call.args] or [Unknown()]
    replace = literal(call.kwargs.get("replace")) is not False
    drawn = splitting.sample(state, originals[0], Call(call.site), replace=replace, kind=name)
    others = (splitting.taken(table, drawn) for table in originals[1:])
    return Seq([drawn, *others]) if len(originals) > 1 else drawn
