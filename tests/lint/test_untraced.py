"""The summary says how much was followed, so that silence cannot pass for a clean result."""

SCORE = """\
from sklearn.metrics import f1_score
def report(model, X, y):
    print(f1_score(y, model.predict(X)))
"""
UNSPLIT = """\
import warehouse
from sklearn.svm import SVC
X, y = warehouse.features("2020"), warehouse.labels("2020")
recent = warehouse.features("2021")
print(SVC().fit(X, y).score(recent, recent.label))
"""
QUERIED = """\
import pandas as pd
from sklearn.svm import SVC
table = pd.read_csv("a.csv")
old, new = table.query("f(day) <= @origin"), table[table.kind == "b"]
print(SVC().fit(old[["a"]], old.y).score(new[["a"]], new.y))
"""


def test_a_file_without_scores_says_so(checkout):
    checkout.write("a.py", "import sklearn")
    assert checkout.check().stdout == "Checked 1 file: nothing to report. No scores were seen.\n"


def test_untraced_scores_are_counted_and_listed_also_from_the_cache(checkout):
    checkout.write("a.py", checkout.honest)
    checkout.write("b.py", UNSPLIT)
    checkout.write("c.py", SCORE)
    for _ in range(2):
        assert checkout.check("--show-untraced").stdout.splitlines() == [
            "b.py:5:7: not traced: no split was seen that sets the scored rows (`recent`) apart; "
            "the rows come from b.py:4:10",
            "c.py:3:11: not traced: no fitted model was seen behind these predictions",
            "Checked 3 files: nothing to report. "
            "Traced 1 of 3 scores to a split (see --show-untraced).",
        ]


def test_a_helper_counts_once_and_as_traced_if_any_caller_traces_it(checkout):
    checkout.write("helper.py", SCORE)
    caller = checkout.honest + "from helper import report\nreport(model, X_test, y_test)\n"
    checkout.write("a.py", caller)
    checkout.write("b.py", caller)
    assert checkout.check().stdout.endswith("Traced 3 scores to a split.\n")


def test_a_score_is_not_traced_if_its_rows_may_or_may_not_be_training_rows(checkout):
    checkout.write("a.py", QUERIED)
    assert "Traced 0 of 1 score" in checkout.check().stdout
