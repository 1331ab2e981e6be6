"""Ordinary Python between a step and its score neither loses the rows nor invents a fault."""

import pytest

HEAD = """
import io, os, pickle, sqlite3, sys, threading, typing, joblib, numpy as np, pandas as pd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
table = pd.read_csv("raw.csv")
def clean(rows):
    return rows.assign(a=CLEANED)
def rest(rows):
    a, b, c, d = train_test_split(rows[["a"]], rows["y"], random_state=0)
    print(SVC().fit(a, c).score(b, d))
"""
CARRIERS = {
    "executor": "with ThreadPoolExecutor() as pool:\n    rest(pool.submit(clean, table).result())",
    "thread": "threading.Thread(target=rest, args=(clean(table),)).start()",
    "database": "db = sqlite3.connect('a.db')\nclean(table).to_sql('clean', db)\n"
    "rest(pd.read_sql('SELECT * FROM clean WHERE a > 0', db))",
    "text": "rest(pd.read_json(io.StringIO(clean(table).to_json())))",
    "bytes": "open('a.pkl', 'wb').write(pickle.dumps(clean(table)))\n"
    "rest(pickle.loads(Path('a.pkl').read_bytes()))",
    "h5py": "import h5py\nh5py.File('a.h5', 'w').create_dataset('rows', data=clean(table))\n"
    "rest(h5py.File('a.h5')['rows'])",
    "streamlit": "import streamlit as st\nst.session_state.rows = clean(table)\n"
    "rest(st.session_state['rows'])",
    "pycaret": "from pycaret.regression import *\nsetup(clean(table), target='y')\n"
    "predict_model(create_model('lr', cross_validation=False))",
    "method by name": "class Steps:\n    def do_clean(self, rows):\n        return clean(rows)\n"
    "rest(getattr(Steps(), 'do_' + sys.argv[1])(table))",
    "context manager": "class Open:\n    def __enter__(self):\n        return clean(table)\n"
    "with Open() as rows:\n    rest(rows)",
    "setter": "class Box:\n    @property\n    def rows(self):\n        return self._rows\n"
    "    @rows.setter\n    def rows(self, new):\n        self._rows = clean(new)\n"
    "box = Box()\nbox.rows = table\nrest(box.rows)",
    "named tuple": "Pair = typing.NamedTuple('Pair', [('rows', list), ('n', int)])\n"
    "rest(Pair(clean(table), 1).rows)",
    "singleton": "class One:\n    made = None\n    def __new__(cls):\n"
    "        if cls.made is None:\n"
    "            cls.made = super().__new__(cls)\n            cls.made.rows = clean(table)\n"
    "        return cls.made\nOne()\nrest(One().rows)",
    "redis": "import redis\nredis.Redis().setex('t', 60, clean(table).to_json())\n"
    "rest(pd.read_json(io.StringIO(redis.Redis().get('t'))))",
    "s3": "import boto3\ns3, text = boto3.client('s3'), io.StringIO()\n"
    "clean(table).to_csv(text)\n"
    "s3.put_object(Bucket='b', Key='t.csv', Body=text.getvalue())\n"
    "rest(pd.read_csv(s3.get_object(Bucket='b', Key='t.csv')['Body']))",
    "unknown columns": "import schemas\nrows = clean(table)\nrest(rows[schemas.load()['inputs']])",
    "third branch": "rows = clean(table)\nif args.n > 1:\n    rows = rows.sample(args.n)\n"
    "elif args.n:\n    rows = rows[rows.a > 0]\nrest(rows)",
}


@pytest.mark.parametrize("way", CARRIERS)
def test_rows_are_followed(way, codes):
    program = HEAD + CARRIERS[way]
    assert "TUN101" in codes(program.replace("CLEANED", "rows['a'] - rows['a'].mean()"))
    assert codes(program.replace("CLEANED", "rows['a'] - 1")) == []


FITS_ONCE = {
    "file": "if not Path('s.pkl').exists():\n"
    "        joblib.dump(StandardScaler().fit(rows), 's.pkl')\n"
    "    return joblib.load('s.pkl').transform(rows)",
    "key": "if 's' not in kept:\n        kept['s'] = StandardScaler().fit(rows)\n"
    "    return kept['s'].transform(rows)",
    "truth": "if not kept.get('s'):\n        kept['s'] = StandardScaler().fit(rows)\n"
    "    return kept['s'].transform(rows)",
    "path": "if 'train' in path:\n        kept['s'] = StandardScaler().fit(rows)\n"
    "    return kept['s'].transform(rows)",
}
TWICE = """
kept = {}
def scaled(path):
    rows = pd.read_csv(path)[["a"]]
    BODY
X_train, X_test = scaled(f"{args.dir}/train.csv"), scaled(f"{args.dir}/test.csv")
print(SVC().fit(X_train, y_train).score(X_test, y_test))
"""


@pytest.mark.parametrize("guard", FITS_ONCE)
def test_a_step_that_is_fitted_only_the_first_time_is_not_refitted(guard, codes):
    program = HEAD.partition("table =")[0] + TWICE.replace("BODY", FITS_ONCE[guard])
    assert codes(program) == []
    assert codes(program.replace("    if ", "    if True or ")) == ["TUN105"]


def test_a_saved_model_does_not_change_with_the_object(codes):
    program = HEAD.partition("def clean")[0] + (
        "a, b, c, d = train_test_split(table[['a']], table['y'], random_state=0)\n"
        "model = SVC().fit(a, c)\njoblib.dump(model, 'm.pkl')\n"
        "model.fit(table[['a']], table['y'])\n"
    )
    assert codes(program + "print(joblib.load('m.pkl').score(b, d))") == []
    assert codes(program + "print(model.score(b, d))") == ["TUN104"]
