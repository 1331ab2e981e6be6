"""A fault spoils every score that descends from it, and no other."""

from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tuneaudit.checks.registry import find_faults
from tuneaudit.report.audit.build import build_report
from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.report.audit.model import Trust
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Apply, Fit, Score, Select, Split
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.rows import Role

FITS = ("fit", "fit on all rows", "fit with the target")
SCORES = ("accuracy", "f1", "report", "segment", "predict", "training score")
OTHERS = ("scale", "split", "split off validation rows", "search", "search the test rows")


def experiment_of(actions, run):
    run.split()
    model, tuned_by = run.fit(), ()
    for n, action in enumerate(actions):
        match action:
            case "scale":
                run.scale(sees_target=n % 2 == 0)
                run.split()
            case "split" | "split off validation rows":
                run.split(70 + n, Role.TEST if action == "split" else Role.VALIDATION)
            case "search" | "search the test rows":
                rows = run.train if action == "search" else run.test
                tuned_by = (run.search({"C": [1, 2]}, lambda C: [C / 3], rows=rows).selection,)
            case "fit" | "fit on all rows":
                model = run.fit(n, run.train if action == "fit" else run.all, tuned_by=tuned_by)
            case "fit with the target":
                model = run.fit(n, target="y", leaking_features=("y",))
            case "predict":
                run.workflow.add(Apply(site=run.site("predict"), rows=run.test, model=model))
            case "segment":
                run.score(
                    model, rows=replace(run.test, extent=type(run.test.extent)(range(95, 100)))
                )
            case "training score":
                run.score(model, rows=run.train)
            case _:
                run.score(model, None if action == "report" else 0.9, metric=action)
    return run.workflow


def touches(evidence, score):
    uses = [event for event in evidence if isinstance(event, Score | Apply)]
    return any(
        (event is score.model and not uses)
        or (event is score.rows.split and score.rows.held_out)
        or (isinstance(event, Select) and event.rows.meets(score.rows))
        or (event in uses and event.model is score.model and event.rows.meets(score.rows))
        for event in evidence
    )


@settings(max_examples=300, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(FITS + SCORES * 2 + OTHERS), max_size=14), st.data())
def test_no_score_is_sound_while_a_fault_touches_its_model_rows_or_predictions(
    new_experiment, actions, data
):
    workflow = experiment_of(actions, new_experiment())
    findings = [AuditFinding(f.finding(), evidence=f.evidence) for f in find_faults(workflow)]
    # A rule that the report has never heard of, and that names one event alone.
    events = [e for e in workflow.events if isinstance(e, Split | Fit | Apply | Score)]
    for event in data.draw(st.lists(st.sampled_from(events), max_size=1)):
        finding = Finding("TUN199", Severity.WARNING, "a new fault", event.site)
        findings.append(AuditFinding(finding, evidence=(event,)))
    report = build_report(workflow, findings, linted=True)
    faults = [item for item in findings if item.severity > Severity.NOTE]
    scores = {score.site: score for score in workflow.of(Score)}
    for verdict in report.scores:
        if verdict.trust is Trust.SOUND:
            assert not any(touches(item.evidence, scores[verdict.span]) for item in faults)
    for evaluation in report.evaluations:
        assert len({(verdict.trust, verdict.codes) for verdict in evaluation}) == 1
    if not faults:
        assert not any(verdict.codes for verdict in report.scores)


def test_the_target_among_the_features_spoils_that_model_alone(experiment):
    experiment.split()
    for model in [experiment.fit("a", target="y", leaking_features=("y",)), experiment.fit("b")]:
        experiment.score(model)
    assert [verdict.trust for verdict in experiment.report().scores] == [Trust.INVALID, Trust.SOUND]


def test_a_blend_is_spoiled_with_any_of_its_members(experiment):
    experiment.split()
    leaky, honest = experiment.fit("a", target="y", leaking_features=("y",)), experiment.fit("b")
    experiment.score(replace(honest, variant="blend", members=(leaky, honest)))
    assert [verdict.codes for verdict in experiment.report().scores] == [("TUN106",)]
