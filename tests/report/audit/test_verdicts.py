import gc
import pickle
import weakref
from dataclasses import replace

import pytest

from tuneaudit.report.audit.model import Coverage, Ground, Trust
from tuneaudit.report.audit.overview import overview
from tuneaudit.workflow.rows import Role


def trusts(report):
    return [verdict.trust for verdict in report.scores]


def test_a_clean_score_comes_with_its_rows_baseline_candidates_and_looks(experiment):
    experiment.split()
    search = experiment.search({"C": [1, 2, 3]}, lambda C: [0.8, 0.9 - C / 10])
    experiment.score(experiment.fit(tuned_by=(search.selection,)))
    report = experiment.report()
    final, best = report.scores
    assert (best.trust, best.values) == (Trust.SELECTION, pytest.approx((0.8,)))
    assert (final.trust, final.rows, final.baseline) == (Trust.SOUND, 25, 0.6)
    assert (final.candidates, final.looks) == (3, 1)
    assert overview(report).headline == "No leak found"


def test_one_leak_spoils_every_score_that_it_reaches(experiment):
    experiment.scale()
    experiment.split()
    models = [experiment.fit("a"), experiment.fit("b")]
    for model in models:
        experiment.score(model)
    report = experiment.report()
    assert [item.code for item in report.findings] == ["TUN101"]
    assert trusts(report) == [Trust.INVALID, Trust.INVALID]


def test_a_search_on_the_test_rows_spoils_later_scores_on_them(experiment):
    experiment.split()
    experiment.search({"C": [1, 2]}, lambda C: [C / 3], rows=experiment.test)
    experiment.score(experiment.fit())
    assert [v.codes for v in experiment.report().scores] == [("TUN203",), ("TUN203",)]


def test_every_metric_of_a_repeated_look_is_doubtful(experiment):
    experiment.split()
    for variant in "ab":
        experiment.score(model := experiment.fit(variant))
        experiment.score(model, metric="f1")
    assert trusts(experiment.report()) == [Trust.DOUBTFUL] * 4


def test_a_training_score_is_named_as_one(experiment):
    experiment.split()
    experiment.score(experiment.fit(), rows=experiment.train)
    assert trusts(report := experiment.report()) == [Trust.TRAINING]
    assert overview(report).headline == "No score was taken on untouched rows"


def test_folds_are_one_score(experiment):
    experiment.cross_validate([0.6, 0.7, 0.8, 0.9])
    (verdict,) = experiment.report().scores
    assert (verdict.ground, verdict.rows, verdict.folds) == (Ground.FOLDS, 100, 4)
    assert verdict.values == pytest.approx((0.75,))


def test_a_blind_spot_downgrades_its_own_scores_and_a_gap_all_of_them(experiment):
    experiment.split()
    first, second = experiment.fit("a"), experiment.fit("b")
    experiment.score(first)
    experiment.score(second, blind_spots=("Line 3 was not followed.",))
    experiment.score(second, metric="f1")
    report = experiment.report(unobserved=["Line 3 was not followed."])
    assert trusts(report) == [Trust.SOUND, Trust.UNVERIFIED, Trust.UNVERIFIED]
    assert "Not verified: Line 3 was not followed." in str(report)
    assert trusts(experiment.report(gaps=["No hook."])) == [Trust.UNVERIFIED] * 3


def test_a_run_without_scores_is_not_called_clean(experiment):
    assert overview(experiment.report())[:2] == (Trust.UNVERIFIED, "No score was observed")


def test_metrics_refits_and_dummies_add_no_look(experiment):
    experiment.split()
    model = experiment.fit()
    experiment.score(model)
    experiment.score(model, metric="f1")
    experiment.score(experiment.fit())
    experiment.score(experiment.fit("most_frequent", dummy=True))
    (holdout,) = experiment.report().holdouts
    assert [look.scores for look in holdout.looks] == [{"accuracy": 0.9, "f1": 0.9}]


def test_candidates_are_counted_once_across_searches_of_the_same_rows(experiment):
    experiment.split()
    for values in ([1, 2, 3], [3, 4]):
        experiment.search({"C": values}, lambda C: [0.5, 0.6])
    elsewhere = replace(experiment.test, role=Role.UNKNOWN)
    experiment.search({"C": [9]}, lambda C: [0.5, 0.6], rows=elsewhere)
    assert [s.candidates_on_rows for s in experiment.report().searches] == [4, 4, 1]


def test_the_flow_shows_the_step_that_reaches_held_out_rows(experiment):
    experiment.scale()
    experiment.split()
    experiment.score(experiment.fit())
    (flow,) = experiment.report().flows
    assert [(lane.rows, lane.held_out) for lane in flow.lanes] == [(75, False), (25, True)]
    assert [(move.action, move.coverage, move.codes) for move in flow.steps] == [
        ("learn", (Coverage.ALL, Coverage.ALL), ("TUN101",)),
        ("split", (Coverage.ALL, Coverage.ALL), ()),
        ("fit", (Coverage.ALL, Coverage.NONE), ()),
        ("score", (Coverage.NONE, Coverage.ALL), ()),
    ]


def test_a_report_keeps_no_rows_alive_and_can_be_pickled(new_experiment):
    experiment = new_experiment()
    experiment.scale()
    experiment.split()
    experiment.score(experiment.fit())
    report, rows = experiment.report(), weakref.ref(experiment.all.extent)
    del experiment
    gc.collect()
    assert rows() is None
    assert pickle.loads(pickle.dumps(report)) == report


def test_tracing_alone_does_not_vouch_for_a_score(experiment):
    experiment.split()
    experiment.score(experiment.fit())
    report = experiment.report(linted=False)
    assert trusts(report) == [Trust.TRACED]
    assert "No leak found" not in str(report) + report.to_html() + report.to_markdown()
