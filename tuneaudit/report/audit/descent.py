"""Which scores descend from the events that a fault touches."""

from collections import defaultdict
from collections.abc import Hashable

from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.workflow.events import Apply, Event, Fit, Learn, Score, Select, Split, Step
from tuneaudit.workflow.rows import Role, Rows
from tuneaudit.workflow.searches import Search


class Descendants:
    """The scores and searches that a finding spoils: `score in descendants`.

    | evidence | spoils |
    | a score or a prediction | every score of that model on any of those rows |
    | a model, with none of its scores | its every score, and those of models built on it |
    | a split | every score on its held-out sides |
    | a choice | its search, and every held-out score on rows that had a say in it |

    A blend is spoiled with any of its members.
    """

    def __init__(self, item: AuditFinding) -> None:
        evidence = item.evidence
        self._events = set(evidence)
        # A look stands for every fit of the same model. Elsewhere, such fits may differ in values.
        self._by_identity = item.code == "TUN204"
        steps = {event for event in evidence if isinstance(event, Learn)}
        self._predicted: defaultdict[Hashable, dict[Hashable, Rows]] = defaultdict(dict)
        self._steps: set[Learn] = set()
        used = set()
        for use in evidence:
            if isinstance(use, Score | Apply):
                used.add(use.model)
                self._predicted[self._key(use.model)][use.rows.extent] = use.rows
                self._steps |= steps & use.rows.learned
        self._models = {e for e in evidence if isinstance(e, Fit)} - used
        self._fit_sites = {(fit.site, fit.context.calls) for fit in self._models}
        self._choices = [event for event in evidence if isinstance(event, Select)]

    def __contains__(self, event: Event) -> bool:
        if event in self._events:
            return True
        if isinstance(event, Search):
            selection = event.selection
            return selection is not None and (
                selection in self._events or any(score in self for score in selection.scores)
            )
        return isinstance(event, Score) and (
            any(
                self._same_predictions(model, event.rows) or self._from_model(model)
                for model in (event.model, *event.model.members)
            )
            or self._on_split(event.rows)
            or any(_had_a_say(choice, event) for choice in self._choices)
        )

    def _key(self, model: Fit) -> Hashable:
        return model.identity if self._by_identity else model

    def _same_predictions(self, model: Fit, rows: Rows) -> bool:
        predicted = self._predicted.get(self._key(model))
        if not predicted:
            return False
        # The same rows, prepared without the faulty step, give other predictions.
        if self._steps and self._steps.isdisjoint(rows.learned | model.rows.learned):
            return False
        if rows.extent in predicted:
            return True
        return rows.held_out and any(map(rows.meets, predicted.values()))

    def _from_model(self, model: Fit) -> bool:
        if not self._models:
            return False
        # A search refits its winner, and a stack learns from a model, at that model's own call.
        makers: list[Event] = [step for step in model.rows.learned if step.step is Step.MODEL]
        makers += (s for s in model.tuned_by if s.scores and s.scores[0].model in self._models)
        return model in self._models or any(
            (maker.site, maker.context.calls) in self._fit_sites for maker in makers
        )

    def _on_split(self, rows: Rows) -> bool:
        return rows.held_out and isinstance(rows.split, Split) and rows.split in self._events


def _had_a_say(choice: Select, score: Score) -> bool:
    holdout = score.rows.role in (Role.TEST, Role.VALIDATION)
    return (holdout or (score.rows.held_out and choice in score.model.tuned_by)) and (
        choice.rows.meets(score.rows)
    )
