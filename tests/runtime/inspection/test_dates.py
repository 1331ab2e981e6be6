"""A declared time that is held as text is ordered as dates, and not by the alphabet."""

import pytest

PROGRAM = """
days = pd.Series(pd.date_range("2020-09-01", periods=300, freq="2D"))
df["date"] = days.dt.strftime(form)
for train, test in [(df.iloc[:200], df.iloc[200:])[::step]]:
    Ridge().fit(train[[*"abc"]], train["label"]).score(test[[*"abc"]], test["label"])
"""
READABLE = ["%m/%d/%Y", "%d.%m.%Y %H:%M", "%b-%Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%S+01:00"]


@pytest.fixture
def codes(trace, tmp_path):
    (tmp_path / "tuneaudit.toml").write_text("time = 'date'")
    return lambda **given: [code for code, _ in trace(PROGRAM, **given).found]


@pytest.mark.filterwarnings("error:.*timezones")
@pytest.mark.parametrize("form", READABLE)
def test_only_training_on_later_dates_is_a_fault(codes, form):
    assert codes(form=form, step=1) == []
    assert codes(form=form, step=-1) == ["TUN107"]


@pytest.mark.parametrize("form", ["%m/%d/%y", "%d%m%Y", "%b"])
def test_text_of_no_certain_order_is_not_held_against_a_split(codes, form):
    assert codes(form=form, step=1) == []
