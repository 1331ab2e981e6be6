"""TUN107, TUN108, TUN111 and TUN112: leaks that show in the data, and not in the code."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tuneaudit.checks import phrases
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Groups, Score
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.inspections import (
    AdjacentRows,
    Contrast,
    Copies,
    Giveaway,
    Inspection,
    LaterTraining,
    Observation,
    Proxy,
    SharedEntity,
    SharedWindows,
)
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role, Rows


def leaks_in_the_data(workflow: Workflow) -> Iterator[Fault]:
    """One fault for each thing wrong with a table, however many splits and models it spoils."""
    if not (inspections := workflow.of(Inspection)):
        return
    scores_of: defaultdict[tuple[Site, Rows], list[Score]] = defaultdict(list)
    for score in workflow.of(Score):
        if score.rows.held_out:  # Hindsight may remake a fit, but keeps its place and its rows.
            scores_of[score.model.site, score.model.rows].append(score)
    faults: dict[tuple[str, object], list[Fault]] = {}
    for inspection in sorted(inspections, key=lambda each: each.rows.role is Role.FOLD):
        if inspection.rows.meets(inspection.model.rows):
            continue  # A prediction for all the rows, and no holdout.
        of_model = scores_of[inspection.model.site, inspection.model.rows]
        if scores := [score for score in of_model if inspection.is_of(score.rows)]:
            for observation in inspection.observations:
                if fault := _fault(workflow, observation, inspection.target, scores):
                    columns = getattr(observation, "columns", getattr(observation, "column", None))
                    alike = faults.setdefault((fault.code, columns), [])
                    _add(alike, fault)
    for alike in faults.values():
        yield from alike


def _add(faults: list[Fault], new: Fault) -> None:
    """It joins a fault about the same rows, if there is one."""
    for number, known in enumerate(faults):
        if known.evidence[0].rows.meets(new.evidence[0].rows):
            causes = dict.fromkeys((known.cause, *known.further_causes, new.cause))
            evidence = tuple(dict.fromkeys(known.evidence + new.evidence))
            faults[number] = replace(known, further_causes=(*causes,)[1:], evidence=evidence)
            return
    faults.append(new)


def _fault(
    workflow: Workflow, observation: Observation, target: str, scores: list[Score]
) -> Fault | None:
    """None where the code already explains what was observed, so that another rule reports it."""
    fit, held = scores[0].model, scores[0].rows
    rows = "rows of a validation fold" if held.role is Role.FOLD else "held-out rows"
    reused = bool(fit.rows.copied & held.copied) or fit.rows.meets(held)
    apart = held.split is not None and held.split.groups is Groups.KEPT_APART
    match observation:
        case Proxy() if not fit.leaking_features:
            return _proxy(observation, target, scores)
        case Copies() if not reused:
            return _copies(observation, rows, scores)
        case SharedEntity() if not reused or workflow.declared.group:
            return _entity(observation, rows, scores)
        case AdjacentRows(adjacent, examined, contrast) if not (reused or apart):
            message = (
                f"for {adjacent:,} of {examined:,} {rows}, the most similar row stands close by in "
                f"the table, as parts of one recording do; {_by_stand_in(contrast, 'nearby rows')}"
            )
            advice = (
                "Keep the id of each row's recording or subject, and split by it with `GroupKFold` "
                "or `GroupShuffleSplit`. If the rows are a series, split by time. If neither, add "
                "`# tuneaudit: ignore[TUN108]`."
            )
            return _of_split("TUN108", message, "deals adjacent rows to both sides", advice, scores)
        case LaterTraining() if workflow.declared.time or not apart:
            return _order(observation, rows, scores, declared=bool(workflow.declared.time))
        case SharedWindows(overlapping, examined) if not reused:
            message = (
                f"{overlapping:,} of {examined:,} {rows} are windows that overlap a training "
                "window, so the model has seen their readings"
            )
            advice = "Cut the series by time, or by recording, before making windows of each part."
            return _of_split("TUN107", message, "mixes overlapping windows", advice, scores)
    return None


def _of_split(
    code: str, message: str, label: str, advice: str, scores: list[Score], *, declared: bool = False
) -> Fault:
    cause = scores[0].rows.split or scores[0].model
    story = (phrases.spoiled(scores[0]),) if scores[0].site != cause.site else ()
    severity = Severity.ERROR if declared else None
    return Fault(code, message, Label(cause.site, label), story, advice, (cause, *scores), severity)


def _scores(contrast: Contrast, with_leak: str, without: str) -> str:
    return f"{contrast.with_leak:.2f} {with_leak} and {contrast.without:.2f} {without}"


def _by_stand_in(contrast: Contrast, hidden: str) -> str:
    scores = _scores(contrast, f"with {hidden} in sight", "without")
    return f"a nearest-neighbour model's {contrast.metric} is {scores}"


def _copies(copies: Copies, rows: str, scores: list[Score]) -> Fault:
    contrast = copies.contrast
    effect = (
        f"{contrast.metric} is {_scores(contrast, 'on those', 'on the rest')}"
        if copies.own_model
        else _by_stand_in(contrast, "the copies")
    )
    remedy = (
        "Drop the copies before the split (`drop_duplicates()`), or mend the join that makes them."
        if copies.exact
        else "Give the rows that come from one original the same group, and split by group."
    )
    return _of_split(
        "TUN111",
        f"{copies.copied:,} of {copies.examined:,} {rows} have a "
        f"{'copy' if copies.exact else 'near-copy'} in training; {effect}",
        "puts copies on both sides",
        f"{remedy} If new data will repeat old rows as often, add `# tuneaudit: ignore[TUN111]`.",
        scores,
    )


def _entity(entity: SharedEntity, rows: str, scores: list[Score]) -> Fault:
    column = f"the start of `{entity.column}`" if entity.by_prefix else f"`{entity.column}`"
    message = f"{entity.shared:,} of {entity.examined:,} {rows} share {column} with training rows"
    advice = f"Split with `GroupShuffleSplit` or `GroupKFold`, with {column} as `groups`."
    if entity.contrast:
        message += f"; {_by_stand_in(entity.contrast, 'those')}"
        if not entity.by_prefix:
            advice += f' Declare `group = "{entity.column}"` to hold every split to that.'
        advice += " If the model will only meet known ones, add `# tuneaudit: ignore[TUN108]`."
    else:
        message += ", though it is declared as the group"
    label = f"splits rows, not {column}"
    return _of_split("TUN108", message, label, advice, scores, declared=not entity.contrast)


def _order(order: LaterTraining, rows: str, scores: list[Score], *, declared: bool) -> Fault:
    advice = f"Sort by `{order.column}` alone before cutting, or cut at a date."
    if not declared:
        advice += (
            f' Declare `time = "{order.column}"` to hold every split to that. If this is no '
            "forecast, add `# tuneaudit: ignore[TUN107]`."
        )
    message = (
        f"by `{order.column}`, {order.earlier:,} of {order.examined:,} {rows} are earlier than "
        "some training rows, so the model trains on their future"
    )
    label = "does not put training first"
    return _of_split("TUN107", message, label, advice, scores, declared=declared)


def _proxy(proxy: Proxy, target: str, scores: list[Score]) -> Fault:
    target = f"the target `{target}`" if target else "the target"
    columns = ", ".join(c if c.startswith("column ") else f"`{c}`" for c in proxy.columns)
    code, which = "TUN112", "one of them" if proxy.columns[1:] else "it"
    advice = (
        f"If {which} is recorded after the outcome, or computed from it, drop it from the "
        "features. If it is known when the prediction is made, add "
        "`# tuneaudit: ignore[TUN112]`."
    )
    match proxy.how:
        case Giveaway.DECLARED:
            code, advice = "TUN106", f"Drop {columns} from the features."
            message = f"the features include {columns}, which is declared as the target"
        case Giveaway.SUM:
            message = f"{target} can be computed exactly from {columns}"
        case Giveaway.GAPS:
            message = f"{target} is given away by where {columns} is empty or has its usual value"
        case Giveaway.VALUES:
            message = f"{target} is given away by {columns}"
    if contrast := proxy.contrast:
        alone = _scores(contrast, "from that alone", "from all the other features")
        message += f": {contrast.metric} is {alone}"
    fit = scores[0].model
    cause = Label(fit.site, "trained with the answer among its features")
    story = (phrases.spoiled(scores[0]),) if scores[0].site != fit.site else ()
    return Fault(code, message, cause, story, advice, (fit,))
