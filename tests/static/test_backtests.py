"""Backtests that are cut by dates, whose rows the source alone cannot always place."""

from tuneaudit.lint.api import lint_source
from tuneaudit.lint.settings import settings_for

TUNING = """
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

df = pd.read_csv("sales.csv", parse_dates=["date"]).sort_values("date")
cutoff = df["date"].max() - pd.Timedelta(days=90)
history = df[df["date"] <= cutoff]
search = GridSearchCV(Ridge(), {"alpha": [0.1, 1, 10]}, cv=TimeSeriesSplit(5))
search.fit(history[["promo"]], history["sales"])
"""
BACKTEST = """
for origin in pd.date_range(cutoff, periods=3, freq="30D"):
    past = df.query("date <= @origin")
    month = df.query("date > @origin").head(30)
    model = Ridge(**search.best_params_).fit(past[["promo"]], past["sales"])
    print(model.score(month[["promo"]], month["sales"]))
"""


def codes(program, folder):
    (path := folder / "backtest.py").write_text(program)
    return [finding.code for finding in lint_source(path, None, settings_for(folder)).findings]


def test_a_winner_that_is_backtested_is_not_said_to_lack_a_score(tmp_path):
    assert codes(TUNING, tmp_path) == ["TUN205"]
    assert codes(TUNING + BACKTEST, tmp_path) == []
