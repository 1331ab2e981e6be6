"""Each leak in the data, beside an honest twin. The tracer works alone here."""
# ruff: noqa: E501

import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

from tuneaudit.workflow.catalogue import Severity

PRELUDE = """
rng = np.random.default_rng(0)
def forest():
    return RandomForestClassifier(15, random_state=0)
def evaluate(X, y, model=None, **split):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0, **split)
    return (forest() if model is None else model).fit(X_train, y_train).score(X_test, y_test)
"""
COINS = "rows = pd.DataFrame(rng.normal(size=(300, 6)), columns=[*'abcdef']).assign(y=rng.integers(2, size=300))\n"
VISITS = """
people = pd.DataFrame(rng.normal(size=(80, 3)), columns=[*"abc"]).assign(y=rng.integers(2, size=80))
visits = people.loc[np.repeat(range(80), 5)].rename_axis("patient_id").reset_index()
visits["pulse"] = rng.normal(size=400)
visits[[*"abc"]] += rng.normal(scale=0.3, size=(400, 3))
F = [*"abc", "pulse"]
"""
TEXTS = """
words = [[f"w{n}" for n in rng.integers(2000, size=20)] for _ in range(300)]
coins = rng.integers(2, size=300).tolist()
model = make_pipeline(TfidfVectorizer(), LogisticRegression())
"""
PANEL = """
days = pd.date_range("2024-01-01", periods=150)
sales = pd.concat(
    [pd.DataFrame({"date": days, "store_id": n, "y": rng.normal(size=150).cumsum()}) for n in range(9)],
    ignore_index=True,
)
sales["lag_1"], sales["day"] = sales.groupby("store_id")["y"].shift(1), sales["date"].dt.day
sales = sales.dropna()
"""
BACKTEST = "cross_val_score(Ridge(), sales[['lag_1', 'day']], sales['y'], cv=TimeSeriesSplit(3))"
WINDOWS = """
series = rng.normal(size=500).cumsum()
W = np.array([series[n : n + 9] for n in range(490)])
"""


@pytest.fixture
def findings(trace):
    def run(source):
        report = trace(PRELUDE + textwrap.dedent(source)).report
        return [f.finding for f in report.findings if f.severity > Severity.NOTE]

    return run


OURS = VISITS + "from tuneaudit.search import GridSearchCV, compare, holdout\n"
BY_PATIENT = "groups=visits['patient_id']"

CASES = {
    "entities in a sealed holdout": (
        "TUN108",
        OURS + "train, test = holdout(visits[F], visits['y'], {})\n"
        "test.score(forest().fit(train.X, train.y), reuse=True)",
        ("", BY_PATIENT),
    ),
    "a proxy in a sealed holdout": (
        "TUN112",
        OURS + "visits['fee'] = visits['y'] * rng.uniform(5, 9, 400)\n"
        f"train, test = holdout(visits[F + {{}}], visits['y'], {BY_PATIENT})\n"
        "test.score(forest().fit(train.X, train.y), reuse=True)",
        ("['fee']", "[]"),
    ),
    "entities in a comparison": (
        "TUN108",
        OURS + "compare(dict(forest=forest()), visits[F], visits['y'], {})",
        ("cv=KFold(3, shuffle=True, random_state=0)", f"cv=3, {BY_PATIENT}"),
    ),
    "exact copies": (
        "TUN111",
        COINS + "rows = rows.iloc[{}]\nevaluate(rows[[*'abcdef']], rows['y'])",
        ("rng.integers(300, size=800)", ":"),
    ),
    "copies under new ids": (
        "TUN111",
        COINS
        + "rows = rows.iloc[{}].reset_index(drop=True).rename_axis('advert_id').reset_index()\n"
        "evaluate(rows.drop(columns='y'), rows['y'])",
        ("rng.integers(300, size=800)", ":"),
    ),
    "an export that starts with the newest row": (
        "TUN107",
        "df['date'] = pd.date_range('2024-01-01', periods=300)\n"
        "df = df.sort_values('date', ascending={}).reset_index(drop=True)\n"
        "evaluate(df[[*'abc']], df['d'], Ridge(), shuffle=False)",
        ("False", "True"),
    ),
    "jittered copies": (
        "TUN111",
        COINS + "X = np.tile(rows.to_numpy()[:, :6], (3, 1)) + rng.normal(size=(900, 6)) * {}\n"
        "evaluate(X, np.tile(rows['y'], 3))",
        ("0.02", "5"),
    ),
    "reworded texts": (
        "TUN111",
        TEXTS + "texts = [' '.join(w[n:]) for n in {} for w in words]\n"
        "evaluate(texts, coins * (len(texts) // 300), model)",
        ("(0, 2, 3)", "(0,)"),
    ),
    "copies that a linear model cannot use": (
        "TUN111",
        COINS + "rows = rows.iloc[rng.integers(300, size=900)]\n"
        "evaluate(rows[[*'abcdef']], rows['y'], {})",
        ("forest()", "LogisticRegression()"),
    ),
    "a dropped id": (
        "TUN108",
        VISITS + "train, test = next({})\n"
        "model = forest().fit(visits[F].iloc[train], visits['y'].iloc[train])\n"
        "accuracy_score(visits['y'].iloc[test], model.predict(visits[F].iloc[test]))",
        (
            "KFold(3, shuffle=True, random_state=0).split(visits)",
            "GroupKFold(3).split(visits, None, visits.patient_id)",
        ),
    ),
    "an id in a file name, gone before the split": (
        "TUN108",
        VISITS + "def load(table):\n"
        "    files = [f'scans/p{p}_{n}.png' for n, p in enumerate(table['patient_id'])]\n"
        "    table = table.assign(file=files).drop(columns='patient_id')\n"
        "    return table[F].to_numpy(), table['y'].to_numpy()\n"
        "X, y = load({})\ndel visits\nevaluate(X, y)",
        ("visits", "visits.groupby('patient_id').head(1)"),
    ),
    "ids in an array, under cross-validation": (
        "TUN108",
        VISITS + "X, y, subjects = (visits[c].to_numpy() for c in (F, 'y', 'patient_id'))\n"
        "del visits\ncross_val_score(forest(), X, y, cv=KFold(3, {}))",
        ("shuffle=True, random_state=0", "shuffle=False"),
    ),
    "segments of recordings, with no id": (
        "TUN108",
        "X = np.repeat(rng.normal(size=(40, 10)), 12, axis=0) + rng.normal(size=(480, 10)) * 0.6\n"
        "evaluate(X, np.repeat(np.arange(40) % 2, 12), shuffle={})",
        ("True", "False"),
    ),
    "a backtest that trains on later months": (
        "TUN107",
        PANEL
        + "sales['day'] = sales['date'].dt.to_period('D')\nday = pd.Period('2024-03-01', 'D')\n"
        "sales = pd.concat([sales, sales.assign(y=sales['y'] + 1, store_id=sales['store_id'] + 9)], ignore_index=True)\n"
        "train, test = sales[sales['day'] {} day], sales[sales['day'] == day]\n"
        "model = Ridge().fit(train[['store_id', 'lag_1']].to_numpy(), train['y'])\n"
        "model.score(test[['store_id', 'lag_1']].to_numpy(), test['y'])",
        ("!=", "<"),
    ),
    "a fee charged after the outcome": (
        "TUN112",
        COINS + "rows['fee'] = np.where({} == 1, rng.gamma(5, 9, 300), np.nan)\n"
        "evaluate(rows.drop(columns='y'), rows['y'])",
        ("rows['y'].to_numpy()", "rng.integers(2, size=300)"),
    ),
    "a total and its parts": (
        "TUN112",
        COINS + "evaluate(rows[[*'abcdef']], rows['a'] + rows['b'] - rows['c'] + {}, Ridge())",
        ("0", "rng.normal(size=300) * 0.3"),
    ),
    "a panel sorted by store": (
        "TUN107",
        PANEL + "sales = sales.sort_values({})\n" + BACKTEST,
        ("['store_id', 'date']", "'date'"),
    ),
    "overlapping windows": (
        "TUN107",
        WINDOWS + "evaluate(W[:, :8], W[:, 8], Ridge(), shuffle={})",
        ("True", "False"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_leak_is_found_and_its_twin_is_quiet(findings, name):
    code, template, (leaky, honest) = CASES[name]
    assert [f.code for f in findings(template.replace("{}", leaky))] == [code]
    assert findings(template.replace("{}", honest)) == []


@pytest.mark.parametrize(
    "source",
    [
        "evaluate(*load_iris(return_X_y=True, as_frame=True))",
        "evaluate(*load_wine(return_X_y=True, as_frame=True))",
        "evaluate(*load_breast_cancer(return_X_y=True))",
        "evaluate(*make_regression(200, 5, random_state=0), Ridge())",
        "evaluate(*make_moons(400, noise=0.1, random_state=0))",
        "X = rng.integers(3, size=(900, 4))\nevaluate(X, X[:, 0] * X[:, 1] > X[:, 2])",
        VISITS + "visits = visits.assign(month=np.tile(range(5), 80))\n"
        "old, new = visits[visits['month'] < 4], visits[visits['month'] == 4]\n"
        "forest().fit(old[F], old['y']).score(new[F], new['y'])",
    ],
    ids=["iris", "wine", "cancer", "linear", "moons", "few values", "known entities, later"],
)
def test_easy_problems_stay_quiet(findings, source):
    assert findings(source) == []


def test_a_finding_gives_counts_and_names_but_no_values(trace):
    source = VISITS + (
        "visits['patient_id'] = 'mrn-' + visits['patient_id'].astype(str)\n"
        "X_train, X_test, y_train, y_test = train_test_split(visits[F], visits['y'], random_state=0)\n"
        "(forest().fit(X_train, y_train).predict(X_test) == y_test).mean()"
    )
    report = trace(PRELUDE + source).report
    [finding] = [f.finding for f in report.findings if f.severity > Severity.NOTE]
    assert re.match(r"\d+ of 100 held-out rows share `patient_id` with training", finding.message)
    assert 'group = "patient_id"' in finding.help
    assert "mrn-1" not in json.dumps(report.to_dict())


@pytest.mark.parametrize(
    ("declared", "source", "code"),
    [
        (
            {"group": "patient_id"},
            VISITS + "evaluate(visits[F], df['label'].repeat(2)[:400])",
            "TUN108",
        ),
        ({"group": "patient_id"}, VISITS + "evaluate(visits[F], visits['y'], shuffle=False)", None),
        ({"time": "date"}, PANEL + "evaluate(sales[['day']], sales['y'], Ridge())", "TUN107"),
        ({"time": "date"}, PANEL + "sales = sales.sort_values('date')\n" + BACKTEST, None),
        ({"target": "a"}, "evaluate(df[[*'abc']], df['label'])", "TUN106"),
        (
            {"group": "patientid"},
            VISITS + "evaluate(visits[F], visits['y'], shuffle=False)",
            "TUN003",
        ),
    ],
)
def test_a_declared_fact_is_held_to_as_an_error(findings, tmp_path, declared, source, code):
    (tmp_path / "tuneaudit.toml").write_text("\n".join(f"{k} = '{v}'" for k, v in declared.items()))
    found = findings(source)
    assert [(f.code, f.severity) for f in found] == [(code, Severity.ERROR)] * bool(code)
    assert code != "TUN003" or 'group = "patient_id"' in found[0].help


def test_audit_takes_facts_as_arguments(trace):
    source = VISITS + (
        "with tuneaudit.audit(group='patient_id', show=False) as run:\n"
        "    evaluate(visits[F], rng.integers(2, size=400))"
    )
    [found] = trace(PRELUDE + source).names["run"].report.findings
    assert (found.code, found.severity) == ("TUN108", Severity.ERROR)


def test_a_holdout_is_examined_once_and_the_random_state_is_left_alone(findings, monkeypatch):
    from tuneaudit.runtime.inspection import inspector

    made, examination = [], inspector.Examination
    monkeypatch.setattr(inspector, "Examination", lambda *a: made.append(a) or examination(*a))
    np.random.seed(1)
    source = COINS + (
        "rows = rows.iloc[rng.integers(300, size=800)]\n"
        "X_train, X_val, y_train, y_val = train_test_split(rows[[*'abc']], rows['y'], random_state=0)\n"
        "for depth in (1, 2, 3, None):\n"
        "    Tree(max_depth=depth).fit(X_train, y_train).score(X_val, y_val)"
    )
    assert [f.code for f in findings(source)] == ["TUN111"]
    assert len(made) == 1
    assert np.random.random() == np.random.RandomState(1).random()


@pytest.mark.parametrize("library", ["lightgbm", "polars", "torch"])
def test_other_libraries_rows_are_examined(findings, library):
    pytest.importorskip(library)
    source = COINS + (
        "rows['fee'] = rng.gamma(50, 0.1, 300) * np.where(rows['y'].to_numpy() == 1, 1, 0)\n"
        "X, y = rows.drop(columns='y').to_numpy('float32'), rows['y'].to_numpy()\n"
        "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
    )
    source += {
        "lightgbm": """
import lightgbm
booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(X_train, y_train), 30)
roc_auc_score(y_test, booster.predict(X_test))""",
        "polars": """
import polars
forest().fit(polars.DataFrame(X_train), y_train).score(polars.DataFrame(X_test), y_test)""",
        "torch": """
import torch
from torch.utils.data import DataLoader, TensorDataset
torch.manual_seed(0)
net = torch.nn.Linear(7, 2)
optimizer = torch.optim.Adam(net.parameters(), 0.1)
loader = DataLoader(TensorDataset(torch.tensor(X_train), torch.tensor(y_train)), 8, shuffle=True)
for batch, labels in loader:
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(net(batch), labels).backward()
    optimizer.step()
with torch.no_grad():
    accuracy_score(y_test, net(torch.tensor(X_test)).argmax(1))""",
    }[library]
    assert [f.code for f in findings(source)] == ["TUN112"]


@pytest.mark.parametrize("code", ["TUN111", "TUN112"])
def test_the_examples_of_the_rule_page(findings, code):
    page = (Path(__file__).parents[3] / "rules" / f"{code}.md").read_text("utf-8")
    bad, good = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert ([f.code for f in findings(bad)], findings(good)) == ([code], [])


def test_a_category_with_few_levels_and_a_code_is_no_entity(findings):
    source = """
    jobs = rng.integers(12, size=900)
    pay = pd.DataFrame({"job": jobs.astype(str), "years": rng.normal(size=900)})
    pay["rate"] = rng.normal(size=12)[jobs]
    wage = rng.normal(size=12)[jobs] + rng.normal(size=900) * 0.3
    evaluate(pay[["years", "rate"]], wage, RandomForestRegressor(15, random_state=0))
    """
    assert findings(source) == []


def test_a_category_that_is_one_hot_encoded_and_dropped_is_no_entity(findings):
    source = """
    towns = pd.Series(rng.integers(30, size=900))
    homes = pd.DataFrame({"town": "in " + towns.astype(str), "area": rng.normal(size=900)})
    price = homes["area"] * rng.normal(size=30)[towns] + rng.normal(size=900) * 0.1
    X = homes.join(pd.get_dummies(homes["town"])).drop(columns="town")
    evaluate(X, price, RandomForestRegressor(15, random_state=0))
    """
    assert findings(source) == []


@pytest.mark.parametrize(("rows", "examined"), [(300, True), (40, False)])
def test_a_verdict_says_whether_the_data_was_examined(trace, rows, examined):
    [verdict] = trace(f"{PRELUDE}evaluate(X[:{rows}], y[:{rows}])").report.scores
    assert verdict.examined is examined


def test_predicting_every_row_at_the_end_is_no_holdout(findings):
    source = COINS + (
        "X_train, X_test, y_train, y_test = train_test_split(rows[[*'abc']], rows['y'], random_state=0)\n"
        "model = forest().fit(X_train, y_train)\n"
        "model.score(X_test, y_test)\n"
        "rows['risk'] = model.predict_proba(rows[[*'abc']])[:, 1]"
    )
    assert findings(source) == []
