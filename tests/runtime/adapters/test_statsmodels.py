"""Regressions and forecasts of statsmodels, under the tracer."""

import pytest

pytest.importorskip("statsmodels")

PRELUDE = """
import statsmodels.api as sm, statsmodels.formula.api as smf
from statsmodels.tsa.api import ARIMA, AutoReg
from statsmodels.tsa.forecasting.theta import ThetaModel
series = df.a.cumsum().set_axis(pd.date_range("2020", periods=300))
train, test = series[:-20], series[-20:]
fitting, held = df[:200], df[200:]
"""
HONEST = {
    "a forecast": ("test", "r2_score(test, AutoReg(train, 2).fit().forecast(20))"),
    "an interval": (
        "test",
        "r2_score(test, ARIMA(train, order=(1, 0, 0)).fit().get_forecast(20).predicted_mean)",
    ),
    "new rows under the old parameters": (
        "test",
        "results = ARIMA(train, order=(1, 0, 0)).fit().append(test)\n"
        "r2_score(test, results.predict(start=test.index[0]))",
    ),
    "walking forward": (
        "folds",
        "steps = [AutoReg(series.values[:n], 2).fit().forecast(1)[0] for n in range(290, 300)]\n"
        "r2_score(series[290:], steps)",
    ),
    "the theta method": ("test", "r2_score(test, ThetaModel(train, period=7).fit().forecast(20))"),
    "a formula": ("test", "r2_score(held.a, smf.ols('a ~ b + c', fitting).fit().predict(held))"),
    "arrays": (
        "test",
        "results = sm.OLS(fitting.a, sm.add_constant(fitting[['b', 'c']])).fit()\n"
        "(held.a - results.predict(sm.add_constant(held[['b', 'c']]))).std()",
    ),
}
LEAKY = {
    "fitted on the whole series": "results = AutoReg(series, 2).fit()  # expect: TUN104\n"
    "r2_score(test, results.predict(test.index[0], test.index[-1]))",
    "lags chosen on the test period": "for lags in (1, 2, 3):\n"
    "    r2_score(test, AutoReg(train, lags).fit().forecast(20))  # expect: TUN203",
    "the target among the features": "results = sm.OLS(fitting.a, fitting).fit()"
    "  # expect: TUN106\nr2_score(held.a, results.predict(held))",
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_gets_one_clean_verdict(trace, name):
    ground, source = HONEST[name]
    traced = trace(PRELUDE + source)
    assert (traced.found, traced.verdicts) == (set(), [(ground, "traced")])


@pytest.mark.parametrize("name", LEAKY)
def test_leak_is_found(trace, name):
    traced = trace(PRELUDE + LEAKY[name])
    assert traced.found == traced.expected != set()
