"""The level and the help of a misplaced step depend on what the step is."""

import pytest

from tuneaudit.workflow.catalogue import Severity

PROGRAM = """
import pandas as pd
from sklearn import feature_selection, manifold, preprocessing
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score, train_test_split
df = pd.read_csv("a.csv")
X, y = df[["a", "b"]], df["y"]
X = {}
"""
HOLDOUT = (
    "Xa, Xb, ya, yb = train_test_split(X, y, random_state=0)\nRidge().fit(Xa, ya).score(Xb, yb)"
)
FOLDS = "cross_val_score(Ridge(), X, y)"


@pytest.mark.parametrize("scoring", [HOLDOUT, FOLDS], ids=["holdout", "folds"])
@pytest.mark.parametrize(
    ("step", "level", "advice"),
    [
        ("preprocessing.StandardScaler().fit_transform(X)", Severity.WARNING, "`StandardScaler`"),
        ("preprocessing.scale(X)", Severity.WARNING, "a transformer"),
        ("manifold.TSNE().fit_transform(X)", Severity.WARNING, "no way to apply"),
        ("feature_selection.SelectKBest().fit_transform(X, y)", Severity.ERROR, "`SelectKBest`"),
        ('X.assign(m=df.groupby("a")["b"].transform("mean"))', Severity.WARNING, "group mean"),
        ('X.assign(m=df.groupby("a")["y"].transform("mean"))', Severity.ERROR, "group mean"),
    ],
)
def test_level_and_help(lint, tmp_path, step, level, advice, scoring):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM.format(step) + scoring, encoding="utf-8")
    [finding] = lint(path)
    assert finding.severity is level
    assert advice in finding.help
    assert ("pipeline" in finding.help) is (scoring is FOLDS and "TSNE" not in step)
