import runpy
import textwrap

import numpy as np
import pandas as pd
import pytest
from sklearn import (
    datasets,
    decomposition,
    dummy,
    ensemble,
    feature_selection,
    impute,
    linear_model,
    metrics,
    model_selection,
    pipeline,
    preprocessing,
    tree,
)
from sklearn.feature_extraction import text

import tuneaudit
from tuneaudit.lint.settings import settings_for
from tuneaudit.runtime.session import Session
from tuneaudit.workflow.catalogue import Severity

MODULES = (datasets, decomposition, dummy, ensemble, feature_selection, impute, linear_model)
MODULES += (metrics, model_selection, pipeline, preprocessing, text, tree)
NAMES = {name: value for m in MODULES for name, value in vars(m).items() if name[0] != "_"}


class Traced:
    def __init__(self, session, names, source):
        self.session, self.names = session, names
        self.report = report = session.report()
        self.verdicts = [*{v.evaluation: (v.ground, v.trust) for v in report.scores}.values()]
        self.unobserved = "\n".join(report.unobserved)
        self.found = {(f.code, f.span.row) for f in report.findings if f.severity > Severity.NOTE}
        self.expected = {
            (code, row)
            for row, line in enumerate(source.splitlines(), 1)
            for code in line.partition("# expect:")[2].split()
        }


@pytest.fixture
def trace(tmp_path):
    """Runs a snippet under the tracer alone. It is given `X`, `y`, `df` and the usual imports."""

    def run(source, **more):
        source = textwrap.dedent(source).lstrip("\n")
        path = tmp_path / f"snippet{len(list(tmp_path.glob('*.py')))}.py"
        path.write_text(source)
        X, y = datasets.make_classification(300, 8, n_informative=4, flip_y=0.1, random_state=0)
        df = pd.DataFrame(X, columns=list("abcdefgh")).assign(label=y)
        given = {**NAMES, "np": np, "pd": pd, "tuneaudit": tuneaudit, "X": X, "y": y, "df": df}
        given["Tree"] = lambda **settings: tree.DecisionTreeClassifier(random_state=0, **settings)
        session = Session(tmp_path, settings_for(tmp_path), ledger=False)
        session.start()
        try:
            names = runpy.run_path(str(path), {**given, "tmp": tmp_path, **more})
        finally:
            session.stop()
        traced = Traced(session, names, source)
        assert "Internal error" not in traced.unobserved
        return traced

    return run
