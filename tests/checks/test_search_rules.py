from random import Random

from tuneaudit.checks.registry import find_faults
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.searches import Candidate

NAN = float("nan")


def found(experiment, code):
    return [fault.finding() for fault in find_faults(experiment.workflow) if fault.code == code]


def search_noise(experiment, signal=0.0):
    random = Random(0)
    experiment.split()
    return experiment.search(
        {"seed": range(60)},
        lambda seed: [random.gauss(0.5 + signal * (seed == 7), 0.1) for _ in range(5)],
    )


def test_a_winner_among_equals_is_luck(experiment):
    search_noise(experiment)
    assert [finding.severity for finding in found(experiment, "TUN206")] == [Severity.WARNING]


def test_luck_is_only_a_note_when_untouched_rows_score_the_winner(experiment):
    experiment.score(experiment.fit(tuned_by=(search_noise(experiment).selection,)))
    assert [finding.severity for finding in found(experiment, "TUN206")] == [Severity.NOTE]


def test_a_clear_winner_is_neither_luck_nor_tied(experiment):
    search_noise(experiment, signal=0.6)
    assert not found(experiment, "TUN206") + found(experiment, "TUN307")


def test_a_tie_names_the_runner_up(experiment):
    table = {1: [0.8, 0.9, 0.7], 2: [0.9, 0.8, 0.69], 3: [0.2, 0.3, 0.1]}
    experiment.search({"C": table}, lambda C: table[C], experiment.all)
    (finding,) = found(experiment, "TUN307")
    assert "from 1 of the other 2, such as `C=2`" in finding.message


def test_the_edge_follows_the_direction_of_the_metric(experiment):
    for maximise in (True, False):
        experiment.search({"C": [1, 2, 4]}, lambda C: [C, C], experiment.all, maximise=maximise)
    highest, lowest = found(experiment, "TUN306")
    assert "the highest `C` tried (4)" in highest.message
    assert "the lowest `C` tried (1)" in lowest.message


def test_a_winner_inside_its_range_is_not_on_the_edge(experiment):
    experiment.search({"C": [1, 2, 4]}, lambda C: [-abs(C - 2)] * 2, experiment.all)
    assert not found(experiment, "TUN306")


def test_a_halving_winner_is_not_tied_with_itself_in_an_earlier_round(experiment):
    results = (Candidate({"C": 1}, (0.9, 0.8)), Candidate({"C": 1}, (0.9, 0.81), round=1))
    experiment.search({"C": [1]}, lambda C: [0, 0], experiment.all, results=results, winner=1)
    assert not found(experiment, "TUN307")


def test_failures_are_counted_and_traced_to_a_setting(experiment):
    space = {"solver": ["svd", "lsqr"], "C": [1, 2]}
    experiment.search(space, lambda solver, C: [NAN if solver == "svd" else C] * 2, experiment.all)
    (finding,) = found(experiment, "TUN308")
    assert finding.message == (
        "4 of 8 fits of `search` failed, so 2 of 4 candidates could not win; "
        "each has `solver='svd'`"
    )


def test_a_search_in_which_everything_failed_is_still_reported(experiment):
    experiment.search({"C": [1, 2, 3]}, lambda C: [NAN, NAN], experiment.all)
    assert "TUN308" in experiment.report().to_html()
