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
