"""CPU time that the checks of the data add to an audited job.

    python benchmarks/data_speed.py

It is measured inside the run, around every call of the inspector.
"""

import time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score, train_test_split

import tuneaudit
from tuneaudit.runtime.inspection.inspector import Inspector

spent = 0.0


def timed(method):
    def wrapper(*arguments):
        global spent
        start = time.process_time()
        method(*arguments)
        spent += time.process_time() - start

    return wrapper


def customers(rows, columns):
    """Five rows for each customer, with an id and a date that the model does not get."""
    rng = np.random.default_rng(0)
    ids = rng.integers(rows // 5, size=rows)
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    table["left"] = table["x0"] + table["x1"] * table["x2"] + rng.normal(size=rows) > 0
    days = pd.to_timedelta(rng.integers(365, size=rows), "D")
    return table.assign(customer_id=ids, date=pd.Timestamp("2024-01-01") + days)


def holdout(table, model):
    X, y = table.drop(columns=["left", "customer_id", "date"]), table["left"]
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    accuracy_score(y_test, model.fit(X_train, y_train).predict(X_test))


def folds(table, model):
    cross_val_score(model, table.drop(columns=["left", "customer_id", "date"]), table["left"])


JOBS = {
    "forest, 5,000 x 20": (holdout, 5_000, 20, RandomForestClassifier),
    "forest in five folds, 5,000 x 20": (folds, 5_000, 20, RandomForestClassifier),
    "boosting, 100,000 x 30": (holdout, 100_000, 30, HistGradientBoostingClassifier),
    "boosting, 1,000,000 x 20": (holdout, 1_000_000, 20, HistGradientBoostingClassifier),
}

if __name__ == "__main__":
    for name in ("split", "fitted", "predicted", "compared", "scored", "validated"):
        setattr(Inspector, name, timed(getattr(Inspector, name)))
    for title, (job, rows, columns, model) in JOBS.items():
        table, spent, start = customers(rows, columns), 0.0, time.process_time()
        with tuneaudit.audit(ledger=False, show=False):
            job(table, model(random_state=0))
        total = time.process_time() - start
        print(f"{title:34} {spent:5.2f} s of {total:5.1f} s ({spent / total:.1%})", flush=True)
