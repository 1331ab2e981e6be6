"""Code that makes no sense must not crash the interpreter: any call, on any kind of value."""

import random

import pytest

from tuneaudit.libraries import arrays, modelling, tuning
from tuneaudit.libraries.table import entries
from tuneaudit.static.data import estimators, methods
from tuneaudit.static.python import handlers, interpreter

PRELUDE = """
import builtins, collections, dataclasses, functools, heapq, itertools, math, operator, os, pathlib
import numpy as np, pandas as pd, optuna, sklearn, torch, enum
class Part(enum.Enum):
    A = 1
class Net(torch.nn.Module):
    def forward(self, x, y=None): return x
    def fit(self, X): return self
frame = pd.read_csv("a.csv")
train, test = train_test_split(frame)
model = SVC().fit(train, train.y)
pipe = make_pipeline(StandardScaler(), SMOTE(), SVC())
search = GridSearchCV(pipe, {"svc__C": [1, 2]}).fit(train, train.y)
marks = [SVC(C=c).fit(train, train.y).score(test, test.y) for c in range(3)]
"""
ATOMS = [
    *[
        "frame",
        "train",
        "test",
        "frame.y",
        "frame.loc",
        "frame.T",
        "frame.index",
        "frame.columns",
        "unknown",
        "marks",
    ],
    *[
        "model",
        "pipe",
        "search",
        "search.best_score_",
        "search.cv_results_",
        "Net",
        "Net()",
        "Part",
        "Part.A",
        "np",
    ],
    *[
        "0",
        "1",
        "-1",
        "2.5",
        "1e400",
        "None",
        "True",
        "''",
        "'a'",
        "'test'",
        "'%d'",
        "'{'",
        "[]",
        "()",
        "{}",
        "range(0)",
        "len(frame)",
        "KFold()",
    ],
    *("[train, test]", "(train, train.y)", "{'a': frame, 1: []}", "[[]]", "lambda *a, **k: a"),
    *("frame.groupby('a')", "frame.a > 1", "model.predict(test)", "optuna.create_study()"),
    *("np.array_split(frame, 5)", "pl.col('a')", "np.zeros(3)", "Trainer()", "slice(1, None)"),
]
FUNCTIONS = sorted({*entries(), *handlers.HANDLERS})
NAMES = sorted(
    {
        *methods._HANDLERS,
        *estimators.VERBS,
        *arrays.LOCATORS,
        *modelling.WEIGHTS,
        *interpreter._MAGICS,
    }
    | {
        *tuning.RESULT_TABLES,
        *tuning.WINNING_TRIALS,
        "split",
        "optimize",
        "tell",
        "search",
        "train",
    }
    | {"append", "extend", "pop", "sort", "format", "update", "get", "steps", "backward", "flow"}
)
KEYWORDS = [
    "axis",
    "inplace",
    "key",
    "cv",
    "columns",
    "replace",
    "eval_set",
    "validation_split",
    "n_iter",
    "groups",
]
SHAPES = [
    "{0}[{1}]", "{0}[{1}, {2}]",
    "{0}[{1}:{2}]", "{0} + {1}", "{0} * {1}", "{0} % {1}", "{0} - {1}",
    "{0} / {1}", "{0} ** {1}",
    "{0} < {1}", "{0} in {1}", "~{0}", "{0} if {1} else {2}", "{0} or {1}",
    "[{0} for a, *b in {1} if {2}]", "{{{0}: {1}, **{2}}}", "[*{0}]", "{0}({1}, *{2})",
]  # fmt: skip
STATEMENTS = [
    "v = {0}", "v, w = {0}", "({0})[{1}] = {2}", "({0}).a = {1}", "v += {0}", "del ({0})[{1}]",
    "for v, w in {0}: w = {1}", "while {0}: break", "if {0}: v = {1}", "with {0} as v: pass",
]  # fmt: skip


def expression(draw, depth):
    if not depth or draw.random() < 0.25:
        return f"({draw.choice([*ATOMS, 'v', 'w'])})"
    parts = [expression(draw, depth - 1) for _ in range(3)]
    arguments = parts[1 : draw.randint(1, 3)]
    arguments += [f"{name}={parts[0]}" for name in draw.sample(KEYWORDS, draw.randint(0, 1))]
    function = draw.choice(FUNCTIONS)
    return draw.choice(
        [
            f"{function}({', '.join([parts[0], *arguments][draw.randint(0, 3) == 0 :])})",
            f"{parts[0]}.{draw.choice(NAMES)}({', '.join(arguments)})",
            f"{parts[0]}.{draw.choice(NAMES)}",
            f"({draw.choice(SHAPES).format(*parts)})",
        ]
    )


def program(seed):
    draw = random.Random(seed)
    imports = {function.partition(".")[0] for function in FUNCTIONS}
    lines = [
        draw.choice(STATEMENTS).format(*(expression(draw, 2) for _ in range(3))) for _ in range(150)
    ]
    return f"import {', '.join(sorted(imports))}{PRELUDE}" + "\n".join(lines)


@pytest.mark.parametrize("seed", range(12))
def test_nonsense_is_read_to_the_end(codes, seed):
    leak = "\na, b = train_test_split(scale(pd.read_csv('b.csv')))\nSVC().fit(a, a.y).score(b, b.y)"
    assert "TUN101" in codes(program(seed) + leak)
