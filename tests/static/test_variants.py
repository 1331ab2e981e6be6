"""The short programs in variants.txt: the usual ways to write one leak, and their honest twins.

Each starts with `### name: CODES`, and may use the pieces below.
"""

from pathlib import Path
from string import Template

import pytest

IMPORTS = """
import glob, os
import lightgbm as lgb, numpy as np, pandas as pd, polars as pl, xgboost as xgb
from scipy import signal
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import Ridge
from sklearn.metrics import *
from sklearn.model_selection import *
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import *
rng, n = np.random.default_rng(0), 500
"""
SCORED = "print(Ridge().fit(Xa, ya).score(Xb, yb))"
PIECES = {
    "SALES": """
df = pd.DataFrame({"date": pd.date_range("2020", periods=n), "store": rng.integers(3, size=n),
                   "cat": rng.choice(list("abc"), n), "x": rng.normal(size=n)})
df["y"] = 10 + np.sin(np.arange(n) / 7) + df["x"] + rng.normal(size=n).cumsum()
""",
    "SCORE_COLUMNS_F": """
train, test = df.iloc[:400], df.iloc[400:]
print(mean_absolute_error(test["y"], Ridge().fit(train[F], train["y"]).predict(test[F])))
""",
    "SPLIT_AT_RANDOM": f"Xa, Xb, ya, yb = train_test_split(X, y, random_state=0)\n{SCORED}",
    "SPLIT_IN_ORDER": f"Xa, Xb, ya, yb = train_test_split(X, y, shuffle=False)\n{SCORED}",
}
TEXT = Path(__file__).with_name("variants.txt").read_text(encoding="utf-8")
VARIANTS = dict(variant.split("\n", 1) for variant in TEXT.split("### ")[1:])


@pytest.mark.parametrize("title", VARIANTS)
def test_variant(title, codes):
    expected = title.rpartition(": ")[2].removeprefix("honest").split()
    assert codes(IMPORTS + Template(VARIANTS[title]).substitute(PIECES)) == expected
