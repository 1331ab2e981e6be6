"""The declared `target`, `group` and `time`."""

import pytest

from tuneaudit.lint.settings import settings_for
from tuneaudit.workflow.declarations import Declarations


def test_facts_differ_by_path(checkout):
    checkout.write(
        "tuneaudit.toml",
        'target = "default"\ngroup = "customer"\n'
        '[per-file-facts]\n"forecasts/*" = { time = "day", group = "" }\n',
    )
    settings = settings_for(checkout.root)
    assert settings.declared_for(checkout.root / "a.py") == Declarations("default", "customer")
    forecast = checkout.root / "forecasts" / "a.py"
    assert settings.declared_for(forecast) == Declarations("default", None, "day")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('group = ["a", "b"]', "the name of one column"),
        ('[per-file-facts]\n"a.py" = { groups = "id" }', "did you mean `group`"),
        ('[per-file-facts]\n"a.py" = "id"', "needs a table"),
    ],
)
def test_a_malformed_fact_is_refused(checkout, settings, said):
    checkout.write("tuneaudit.toml", settings)
    result = checkout.check()
    assert result.exit_code == 2
    assert said in result.output


PROGRAM = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import *
table = pd.read_csv("loans.csv")
X, y = table.drop(columns=["loss", "customer", "day"]), table["loss"]
print(cross_val_score(Ridge(), X, y, {}))
"""


@pytest.mark.parametrize(
    ("fact", "folds", "expected"),
    [
        ("", "cv=5", []),
        ('group = "customer"', "cv=5", ["TUN108"]),
        ('group = "customer"', "cv=GroupKFold(), groups=table.customer", []),
        ('group = "account"', "cv=5", []),
        ('time = "day"', "cv=KFold()", ["TUN107"]),
        ('time = "day"', "cv=TimeSeriesSplit()", []),
        ('target = "loss"', "cv=5", []),
        ('target = "branch"', "cv=GroupKFold(), groups=table.branch", ["TUN106"]),
    ],
)
def test_each_split_of_a_table_with_the_column_is_held_to_it(checkout, fact, folds, expected):
    checkout.write("tuneaudit.toml", fact)
    checkout.write("a.py", PROGRAM.format(folds))
    found = [(f["code"], f["severity"]) for f in checkout.findings()]
    assert found == [(code, "error") for code in expected]


def test_the_header_of_a_file_shows_columns_that_the_code_never_names(checkout):
    checkout.write("a.py", PROGRAM.format("cv=5"))
    checkout.write("tuneaudit.toml", 'group = "account_id"')
    checkout.write("loans.csv", "\ufeffaccount_id,loss\r\n7,0\r\n")
    assert checkout.found() == ["a.py:6 TUN108"]

    checkout.write("loans.csv", "AccountId,loss\n7,0\n")
    [finding] = checkout.findings()
    assert (finding["code"], finding["severity"]) == ("TUN003", "error")
    assert 'Did you mean `group = "AccountId"`?' in checkout.check().stdout

    checkout.write("loans.csv", "region,loss\n7,0\n")
    assert checkout.found() == []
