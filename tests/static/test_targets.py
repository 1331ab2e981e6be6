"""TUN106 and TUN108, and what is no leak once entities are split whole."""

HEAD = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import *
df = pd.read_csv("visits.csv")
"""
SCORED = """
X_train, X_test, y_train, y_test = train_test_split(X, y)
print(Ridge().fit(X_train, y_train).score(X_test, y_test))
"""
LEAKY = [
    'X, y = df[[c for c in df.columns if c != "id"]], df.cost',
    'X, y = df[df.columns.difference(["id"])], df.cost',
    'names = df.columns.tolist()\nnames.remove("id")\nX, y = df[names], df.cost',
    'X, y = df.select_dtypes("number"), df.cost',
    'df = pd.get_dummies(df)\nX, y = df.drop(columns="id"), df["cost"]',
    'df["rate"] = df.cost / df.days\ndf = df.merge(wards)\nX, y = df.drop(columns="cost"), df.cost',
    'df["rate"] = df.days.div(df.cost)\nX, y = df.drop(columns="cost"), df.cost',
    'df.loc[(df.cost > 9) & df.age.isna(), "age"] = 70\nX, y = df.drop(columns="cost"), df.cost',
    'y = df.cost\nX = df.rename(columns={"cost": "bill"})',
    "X, y = df.iloc[:, 1:], df.iloc[:, -1]",
    "a = df.values\nX, y = a[:, 0:9], a[:, 8]",
    "X, y = df.values, df.values[:, -1]",
]
HONEST = [
    'X, y = df[[c for c in df.columns if c not in ("id", "cost")]], df.cost',
    "X, y = df[[c for c in df.columns if useful(c)]], df.cost",
    'X, y = df[[c for c in df.columns if c.startswith("lab_")]], df.cost',
    'names = list(df.columns)\nnames.remove("cost")\nX, y = df[names], df.cost',
    "names = list(df.columns)\ndel names[-1]\nX, y = df[names], df.cost",
    "X, y = df[df.columns[:-1]], df.cost",
    'names = df.drop(columns="cost").columns\nX, y = df[names], df.cost',
    'names = df.columns\ndf["dear"] = df.a + df.b\nX, y = df[names], df.dear',
    'X, y = df.select_dtypes("object"), df.cost',
    'df["cost"] = np.random.poisson(df.days)\nX, y = df.drop(columns="cost"), df.cost',
    'df["known"] = df.cost.notna()\nX, y = df.drop(columns="cost"), df.cost',
    'df["left"] = df.groupby("unit").age.transform("max") - df.age\nX, y = df[["age"]], df.left',
    "X, y = df.iloc[:, :-1], df.iloc[:, -1]",
    "X, y = df.iloc[:, 1:], df.iloc[:, 0]",
    "a = df.values\nX, y = a[:, 0:8], a[:, 8]",
    "a = df.values\nX, y = a[:-1, :], a[1:, 0]",
]


def test_the_target_is_found_however_the_columns_are_picked(codes):
    assert [lines for lines in LEAKY if codes(HEAD + lines + SCORED) != ["TUN106"]] == []
    assert [lines for lines in HONEST if "TUN106" in codes(HEAD + lines + SCORED)] == []


def test_classes_may_be_text_and_so_not_among_the_numbers(codes):
    program = f'{HEAD}X, y = df.select_dtypes("number"), df.outcome{SCORED}'
    assert codes(program.replace("Ridge()", "LogisticRegression()")) == []


FOLDED = "\ncross_val_score(Ridge(), df[['f']], df.cost, groups=df.{}, cv=GroupKFold())"
STATISTICS = {
    ("df.groupby('unit').dose.transform('mean')", "unit"): [],
    ("df.groupby(['unit', 'ward']).dose.transform(lambda d: d / d.max())", "unit"): [],
    ("df.unit.map(df.groupby('unit').dose.std())", "unit"): [],
    ("df.groupby('ward').dose.transform('mean')", "unit"): ["TUN102"],
    ("df.groupby('unit').cost.transform('mean')", "unit"): ["TUN106"],
}


def test_a_statistic_within_whole_groups_leaks_only_the_target(codes):
    found = {key: codes(f"{HEAD}df['f'] = {key[0]}{FOLDED.format(key[1])}") for key in STATISTICS}
    assert found == STATISTICS


SUBJECTS = {
    "df['visit'] = df.groupby('patient_id').cumcount()": ["TUN108"],
    "df['visit'] = df.groupby('ward').cumcount()": [],
    "df = df.groupby('patient_id').mean()": [],
    "print(df.groupby('patient_id').size())\ndf = df.drop_duplicates('patient_id')": [],
    "df = df.groupby('patient_id').tail(1)": [],
}


def test_a_table_of_visits_is_split_by_patient(codes):
    rest = f"\nX, y = df[['age']], df.cost{SCORED}"
    assert {lines: codes(HEAD + lines + rest) for lines in SUBJECTS} == SUBJECTS
