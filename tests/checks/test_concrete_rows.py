"""The core checks know nothing of source: here they read rows that are plain sets of numbers."""

from itertools import count

import pytest

from tuneaudit.checks.registry import find_faults
from tuneaudit.workflow.events import Choice, Context, Fit, Learn, Resample, Score, Select
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.rows import Answer, Extent, Role, Rows

ALL, TRAIN, TEST = range(100), range(80), range(80, 100)


class Ids(Extent):
    def __init__(self, ids):
        self.ids = set(ids)

    def overlaps(self, other):
        return Answer.YES if self.ids & other.ids else Answer.NO

    def covers(self, other):
        return Answer.YES if self.ids >= other.ids else Answer.NO


class Run:
    def __init__(self):
        self.workflow, self.lines = Workflow(), count(1)

    def add(self, kind, ids, role=Role.UNKNOWN, learned=(), copied=(), **fields):
        line = next(self.lines)
        rows = Rows(Ids(ids), role=role, learned=frozenset(learned), copied=frozenset(copied))
        return self.workflow.add(
            kind(site=Span("run.py", None, line, 1, line, 2), rows=rows, **fields)
        )

    def codes(self, finished=True):
        self.workflow.finished = finished
        return sorted(fault.code for fault in find_faults(self.workflow))


@pytest.fixture
def run():
    return Run()


@pytest.mark.parametrize(
    ("seen", "role", "expected"),
    [(ALL, Role.TEST, ["TUN101"]), (ALL, Role.FOLD, ["TUN102"]), (TRAIN, Role.TEST, [])],
)
def test_a_step_that_saw_the_scored_rows(run, seen, role, expected):
    step = run.add(Learn, seen)
    run.add(Score, TEST, role, [step], model=run.add(Fit, TRAIN, learned=[step]))
    assert run.codes() == expected


@pytest.mark.parametrize(("resampled", "expected"), [(ALL, ["TUN103"]), (TRAIN, [])])
def test_resampling(run, resampled, expected):
    model = run.add(Fit, TRAIN, copied=[run.add(Resample, resampled)])
    run.add(Score, TEST, Role.TEST, model=model)
    assert run.codes() == expected


def test_one_shared_row_is_overlap(run):
    run.add(Score, TEST, Role.TEST, model=run.add(Fit, range(81)))
    assert run.codes() == ["TUN104"]


def test_a_step_fitted_again_on_the_test_rows(run):
    model = run.add(Fit, TRAIN, learned=[run.add(Learn, TRAIN)])
    run.add(Score, TEST, Role.TEST, [run.add(Learn, TEST)], model=model)
    assert run.codes() == ["TUN105"]


def test_the_winner_cross_validated_again(run):
    search = run.add(Select, ALL, choice=Choice.SEARCH, cross_validated=True)
    run.add(Score, TEST, Role.FOLD, model=run.add(Fit, TRAIN, tuned_by=(search,)))
    assert run.codes() == ["TUN202", "TUN205"]


def test_selection_on_test_waits_for_a_final_holdout(run):
    look = run.add(Score, TEST, Role.TEST, model=run.add(Fit, TRAIN))
    run.add(Select, TEST, Role.TEST, choice=Choice.SWEEP, scores=(look,))
    assert run.codes(finished=False) == []
    assert run.codes() == ["TUN203"]
    run.add(Score, range(100, 120), Role.TEST, model=look.model)
    assert run.codes() == []


@pytest.mark.parametrize(("arms", "expected"), [((0, 0), ["TUN204"]), ((0, 1), [])])
def test_looks_combine_unless_their_branches_exclude_each_other(run, arms, expected):
    for arm in arms:
        context = Context(branches=((7, arm),))
        run.add(Score, TEST, Role.TEST, model=run.add(Fit, TRAIN, context=context), context=context)
    assert run.codes() == expected
