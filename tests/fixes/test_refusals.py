"""Where an edit could change more than the leak, there is none.

Each case is a program with a hazard between « and ». With the hazard it is refused for the stated
reason. Without it, or with the text after a ¦ in its place, it is fixed.
"""

import re

import pytest

from tuneaudit.fixes import Refusal
from tuneaudit.lint.api import lint_source
from tuneaudit.lint.fixing import edits_for
from tuneaudit.lint.settings import Settings
from tuneaudit.static.sources.reading import Cell, Source

PRELUDE = """\
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from scipy.stats import uniform
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, KFold, RandomizedSearchCV
from sklearn.model_selection import cross_val_score, cross_validate, train_test_split
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC
df = pd.read_csv("patients.csv")
scaler = StandardScaler()
"""
PARTS = {
    "XY": 'X, y = df.drop(columns="ill"), df["ill"]',
    "SIDES": "X_train, X_test, y_train, y_test",
    "SPLIT": "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)",
    # Without a seed a step can only move, so no other strategy takes over.
    "UNSEEDED": "X_train, X_test, y_train, y_test = train_test_split(X, y)",
    "SCORE": "model = SVC().fit(X_train, y_train)\nprint(model.score(X_test, y_test))",
    "FILL": 'df["age"] = df["age"].fillna(df["age"].mean())',
    "SCALE": "X = scaler.fit_transform(X)",
    "SELECT": "selector = SelectKBest(k=2)\nX = selector.fit_transform(X, y)",
    "SMOTE_": "X, y = SMOTE().fit_resample(X, y)",
    "FOLDS": "print(cross_val_score(SVC(), X, y))",
    "SEARCH": 'search = GridSearchCV(SVC(), {"C": [1, 2]})\nsearch.fit(X, y)',
    "FIRST": "X_train = scaler.fit_transform(X_train)",
    "AGAIN": "X_test = scaler.fit_transform(X_test)",
}

STEPS = {
    "`TSNE` is not known to work on new rows": "XY;X = «TSNE()¦PCA(2)».fit_transform(X);SPLIT",
    "fails on a new category": "XY;encoder = OneHotEncoder(«¦handle_unknown='ignore'»);"
    "X = make_column_transformer((encoder, ['sex']), (scaler, ['bmi'])).fit_transform(X);SPLIT",
    "not a transformer or a sampler": "from sklearn.preprocessing import scale;XY;"
    "X = «scale¦scaler.fit_transform»(X);SPLIT",
    "passed with * or **": "XY;X = scaler.fit_transform(«*[X]¦X»);SPLIT",
    "times a line": "XY;«%time »SCALE;SPLIT",
    "is given `copy`": "XY;X = StandardScaler(«copy=False»).fit_transform(X);SPLIT",
    "is not a constant": "XY;X = PCA(«len(X)¦2»).fit_transform(X);SPLIT",
    "settings are not known": "XY;X = PCA(«**load()¦2»).fit_transform(X);SPLIT",
    "further arguments": "XY;X = scaler.fit_transform(X«, sample_weight=df.w»);SPLIT",
}
USES = {
    "range of `X`": "XY;X = MinMaxScaler().fit_transform(X);«print(chi2(X, y))¦print(X)»;SPLIT",
    "range of `X_test`": "XY;X = MinMaxScaler().fit_transform(X);SPLIT;print(X_test «**¦*» 0.5)",
    "range of `X_train`": "XY;X = MinMaxScaler().fit_transform(X);SPLIT;"
    "«CategoricalNB¦SVC»().fit(X_train, y_train)",
    "columns of `X_train`": "XY;SELECT;SPLIT;print(X_train«[:, 1]»)",
    "columns of `X_test`": "XY;SELECT;SPLIT;table = pd.DataFrame(X_test«, columns=['a', 'b']»)",
    "columns of `model.coef_`": "XY;SELECT;SPLIT;SCORE;print(model.coef_«[0, 1]»)",
    "did not go through the step": "XY;SELECT;SPLIT;SCORE;model.predict(«load()¦X_test»)",
    "`X_test` is used by code that cannot": "XY;SELECT;SPLIT;if False:\n  «plot¦print»(X_test)",
    "asserts something of `X_test`": "XY;SCALE;SPLIT;assert «X_test.max() < 9¦len(X_test)»",
    "asserts something of `X_train`": "XY;SCALE;SPLIT;if X_train.mean() > 0:\n  «raise E¦pass»",
    "asserts something of `table`": "def check(table):\n  «assert¦return» table.mean() == 0;"
    "XY;SCALE;SPLIT;check(X_train)",
}
MOVES = {
    "`X` is needed for all rows": "XY;SCALE;«print(X)»;UNSEEDED",
    "`X` is needed for all": "«def show():\n  print(X)»;XY;SCALE;UNSEEDED",
    "`X` may be used by code that cannot": "XY;SCALE;UNSEEDED;«print(eval('X'))»",
    "may be used by code": "XY;SCALE;UNSEEDED;«%store X¦%matplotlib inline»",
    "not go straight to `train_test_split`": "XY;SCALE;«X = X * 2»;UNSEEDED",
    "not a variable of its own": "XY;X = «2 * »scaler.fit_transform(X);UNSEEDED",
    "in another block": "XY;SCALE;«with open('log'):\n  »UNSEEDED",
    "thrown away": "XY;SCALE;SIDES, «_, _¦a, b» = train_test_split(X, y, df)",
    "`X` is bound again": "XY;Z = scaler.fit_transform(X);«X = None»;"
    "SIDES = train_test_split(Z, y)",
    "changed in place": "XY;other = X;Z = scaler.fit_transform(X);«other['age'] = 0»;"
    "SIDES = train_test_split(Z, y)",
    "cannot be followed runs in between": "from elsewhere import tidy;XY;SCALE;«tidy()»;UNSEEDED",
    "computed where it is used": "XY;X = scaler.fit_transform(X«.apply(noise)»);UNSEEDED",
    "table may be changed": "XY;Z = scaler.fit_transform(X);names = [];«X¦names».insert(0, 'a');"
    "SIDES = train_test_split(Z, y)",
    "`X` is needed for": "XY;SCALE;UNSEEDED;show = lambda: «X¦y»",
    "used before the split": "XY;SCALE;«print(scaler.mean_)»;UNSEEDED",
    "may be an iterator": "XY;texts = «(t for t in df.text)¦[t for t in df.text]»;"
    "X = CountVectorizer().fit_transform(texts);UNSEEDED",
    "whose index would change": "XY;«X = X.values»;scaler.set_output(transform='pandas');"
    "SCALE;UNSEEDED",
    "would draw other rows": "np.random.seed(0);XY;X = «PCA(2)¦scaler».fit_transform(X);UNSEEDED",
    "labels are not split": "XY;X = SelectKBest(k=2).fit_transform(X, «df.ill¦y»);UNSEEDED",
    "code that cannot be followed;": "XY;«class Run:¦def run():»\n  Z = scaler.fit_transform(X)\n"
    "  SIDES = train_test_split(Z, y)\n  SCORE0",
    "shares its line": "XY;SCALE«§ n = 1»;UNSEEDED",
}
IN_PLACE = {
    "no fixed seed": "np.random.seed(0);FILL;XY;«UNSEEDED¦SPLIT»",
    "has no fixed seed": "seed = «np.random.RandomState(0)¦0»;FILL;XY;"
    "SIDES = train_test_split(X, y, random_state=seed)",
    "rows that are not split": "FILL;«df = df[df.age > 18]»;XY;SPLIT",
    "in another order": "FILL;df = df.«sort_values('bmi')¦drop(columns='bmi')»;XY;SPLIT",
    "may be dropped or moved": "other = df;FILL;other.«dropna(¦fillna(0, »inplace=True);XY;SPLIT",
    "dropped or moved before": "def tidy():\n  df.«sort_values('a', ¦fillna(0, »inplace=True);"
    "FILL;tidy();XY;SPLIT",
    "rows may be dropped": "FILL;df.loc[«999¦df.age > 9, 'bmi'»] = 0;XY;SPLIT",
    "`stratify` changes": "FILL;df[«'ill'¦'bmi'»] = 1 - df['sex'];XY;"
    "SIDES = train_test_split(X, y, stratify=y, random_state=0)",
    "`test_size` is not ready": "FILL;XY;size = «float(input())¦0.3»;"
    "SIDES = train_test_split(X, y, test_size=size, random_state=0)",
    "a frame or an array": "«df = load()»;FILL;XY;SPLIT",
    "moved before the split": "X, y = df.values, df.ill.values;X = X - X.mean(axis=0);"
    "«np.random.shuffle(X)»;SPLIT",
    "changes after the step": "FILL;df.loc[df.age > 9, «'ill'¦'bmi'»] = 0;XY;"
    "SIDES = train_test_split(X, y, stratify=df.ill.values, random_state=0)",
    "part of a formula": "«sizes = {}¦sizes = df»;sizes['age'] = df.age.mean();"
    "df['old'] = df.age - sizes['age'];XY;SPLIT",
    "known to be a frame": "from sklearn.datasets import load_wine;"
    "wine = load_wine(as_frame=«bool(input())¦True»);X, y = wine.data, wine.target;"
    "X = X - X.mean();SIDES = train_test_split(X, y, random_state=0)",
    "the true `max`": "df['age'] = df['age'] / df['age'].«max¦std»();XY;SPLIT",
    "more than a fill": "edge = df.age.median();"
    "df['old'] = «np.digitize(df.age, [edge]) + edge¦df.age > edge»;XY;SPLIT",
    "fit and transform at once": "XY;X = «TargetEncoder¦SelectKBest»().fit_transform(X, y);"
    "print(X);SPLIT",
    "a plain `train_test_split`": "FILL;XY;SIDES = «X[:99], X[99:], y[:99], y[99:]¦"
    "train_test_split(X, y, test_size=20, shuffle=False)»",
    "not the built-in": "«range = 3»;FILL;XY;SPLIT",
    "another block than": "def fill():\n  FILL;«fill()¦FILL»;XY;SPLIT",
    "statement shares its": "«n = 1§ »FILL;XY;SPLIT",
    "not a mean, a median": "df['age'] = df['age'] - df['age'].«rank¦mean»();XY;SPLIT",
    "several splits": "FILL;XY;SPLIT;SCORE;«SIDES = train_test_split(X, y, random_state=1)»",
    "split more than once": "FILL;XY;SPLIT;«SPLIT»",
}
SAMPLERS = {
    "meant for all the rows": "XY;X, y = SMOTE(sampling_strategy=«{1: 90}¦'auto'»)"
    ".fit_resample(X, y);SPLIT",
    "`y` is needed for all rows": "XY;SMOTE_;«print(y.value_counts())»;SPLIT",
    "not variables of their own": "XY;«both = SMOTE().fit_resample(X, y);X, y = both¦SMOTE_»;SPLIT",
    "cut by position": "XY;SMOTE_;SIDES = train_test_split(X, y«, shuffle=False»)",
    "other arrays are split": "XY;SMOTE_;SIDES«, a, b» = train_test_split(X, y«, weights»)",
    "rows of `X`": "XY;SMOTE_;SIDES = train_test_split(X, y, test_size=«150¦0.2»)",
    "rows of `X_train`": "XY;SMOTE_;SPLIT;cube = X_train«.reshape(132, 4, 1)»",
}
REFITS = {
    "a comment would be lost": "XY;SPLIT;FIRST;X_test = scaler.fit_transform(«  # again»\nX_test)",
    "may differ": "train, test = df, pd.read_csv('new.csv');y_train, y_test = train.ill, test.ill;"
    "X_train = scaler.fit_transform(train[['age', 'bmi']]);"
    "X_test = scaler.fit_transform(test[«['bmi', 'age']¦['age', 'bmi']»]);SCORE",
    "fitted again in between": "XY;SPLIT;FIRST;scaler.«fit¦transform»(df.head());AGAIN",
    "columns may differ": "XY;SPLIT;FIRST;«X_test = X_test.drop(columns='age')»;AGAIN",
    "the columns may": "XY;SPLIT;FIRST;«del X_test['age']»;AGAIN",
    "of different objects": "other = StandardScaler();XY;SPLIT;FIRST;"
    "X_test = «other¦scaler».fit_transform(X_test)",
    "`scaler` is bound again": "XY;SPLIT;FIRST;«scaler = StandardScaler()»;AGAIN",
    "larger expression": "XY;SPLIT;FIRST;"
    "X_test = scaler.«fit(X_test).transform¦fit_transform»(X_test)",
    "may not have run": "XY;SPLIT;«if input():\n  »FIRST;AGAIN",
}
PIPELINES = {
    "straight to the model": "XY;SCALE;«X = X * 2»;FOLDS",
    "changed in place": "XY;SCALE;«X[X > 3] = 3»;FOLDS",
    "looks into the model": "XY;SCALE;"
    "cross_val_score(SVC(), X, y, scoring=«lambda m, X, y: 1¦'f1'»)",
    "given `return_estimator`": "XY;SCALE;cross_validate(SVC(), X, y«, return_estimator=True»)",
    "a plain cross-validation": "XY;SCALE;«Halving»GridSearchCV(SVC(), {'C': [1]}).fit(X, y)",
    "further arguments": "XY;SCALE;GridSearchCV(SVC(), {'C': [1]}).fit(X, y«, sample_weight=w»)",
    "end of a pipeline": "from mine import MyClassifier;XY;SCALE;"
    "cross_val_score(«MyClassifier¦SVC»(), X, y)",
    "may rely on the columns": "XY;SELECT;first = «make_column_transformer((scaler, [0]))¦scaler»;"
    "cross_val_score(make_pipeline(first, SVC()), X, y)",
    "fitted step has other uses": "XY;cross_val_score(SVC(), scaler.fit_transform(X), y);"
    "«print(scaler.mean_)»",
    "other labels": "XY;X = SelectKBest().fit_transform(X, «df.sex¦y»);FOLDS",
    "may be set later": "XY;SCALE;«scaler.set_output(transform='pandas')»;FOLDS",
    "`scaler` is bound again": "XY;SCALE;«scaler = PCA()»;FOLDS",
    "may be an iterator": "XY;X = CountVectorizer().fit_transform(«iter(df.text)¦df.text»);FOLDS",
    "asserts something of `scores`": "XY;SELECT;scores = cross_val_score(SVC(), X, y);"
    "«assert scores.mean() > 0.9»",
    "a comment would be lost": "XY;X = scaler.fit_transform(«  # all»\nX);FOLDS",
    "block would be left empty": "XY;with open('log'):\n  SCALE«¦\n  pass»;FOLDS",
    "`search` would be a pipeline's": "XY;SCALE;SEARCH;«dump¦print»(search, 'model.joblib')",
    "`search.best_estimator_.C` would": "XY;SCALE;SEARCH;print(search.best_estimator_«.C»)",
    "does not go straight": "XY;SCALE;SEARCH;search.predict(«load()¦scaler.transform(df)»)",
    "under their old names": "XY;SCALE;SEARCH;print(«'{C}'.format(**search.best_params_)¦"
    "search.best_params_['C']»)",
    "go straight to the": "XY;SCALE;SEARCH;«scaler.fit(df)»;search.predict(scaler.transform(df))",
    "result does not go": "other = PCA(2).fit(load());XY;SCALE;SEARCH;"
    "search.predict(«other¦scaler».transform(df))",
    "step's result does not": "XY;search = GridSearchCV(SVC(), {'C': [1]});SCALE;"
    "«search¦GridSearchCV(SVC(), {'C': [1]})».fit(X, y)",
    "cannot name a pipeline's step": "XY;«model¦step» = PCA(2);"
    "X = «model¦step».fit_transform(X);SEARCH",
    "several meanings": "XY;SCALE;SEARCH;"
    "«if input():\n  search = load()»;print(search.best_score_)",
    "name is computed": "XY;SCALE;name = 'C';GridSearchCV(SVC(), {«name¦'C'»: [1]}).fit(X, y)",
    "grid has other uses": "XY;SCALE;grid = {'C': [1]};«print(grid['C'])»;"
    "GridSearchCV(SVC(), grid).fit(X, y)",
    "not written out": "XY;SCALE;GridSearchCV(SVC(), «dict(C=[1])¦{'C': [1]}»).fit(X, y)",
}
RANGES = {
    "not a constant": "import optuna;XY;def goal(trial):\n"
    "  for name, low in [('C', 0.001)«, ('coef0', 0)»]:\n"
    "    model = SVC(**{name: trial.suggest_float(name, low, 10)})\n"
    "  return cross_val_score(model, X, y).mean();optuna.create_study().optimize(goal)",
    "range is not": "import argparse;parser = argparse.ArgumentParser();"
    "parser.add_argument('--low', default=0.001);low = «parser.parse_args().low¦0.001»;XY;"
    "RandomizedSearchCV(SVC(), {'C': uniform(low, 10)}).fit(X, y)",
    "other options": "XY;"
    "GridSearchCV(SVC(), {'C': np.linspace(0.001, 9«, dtype=float»)}).fit(X, y)",
    "have other uses": "XY;values = np.linspace(0.001, 10);«plot(values)»;"
    "GridSearchCV(SVC(), {'C': values}).fit(X, y)",
}
SEEDS = {
    "the call is repeated": "XY;def trial():\n  UNSEEDED\n  SCORE0;trial();«trial()»",
    "cannot be placed": "XY;SIDES = train_test_split(X, «(y)¦y»)",
    "comes from a variable": "XY;seed = None;"
    "SIDES = train_test_split(X, y, random_state=«seed¦None»)",
}
TABLES = (
    ("TUN101", STEPS | USES | MOVES | IN_PLACE),
    ("TUN102", PIPELINES),
    ("TUN103", SAMPLERS),
    ("TUN105", REFITS),
    ("TUN301", RANGES),
    ("TUN303", SEEDS),
)
CASES = [(code, *case) for code, table in TABLES for case in table.items()]


def program(case, *, hazard):
    """Statements are set apart by `;`, and `§` is a real one. A split is scored at the end."""
    if re.search("SPLIT|UNSEEDED|SIDES", case) and "SCORE0" not in case:
        case += ";SCORE"
    case = re.sub("«(.*?)(?:¦(.*?))?»", lambda m: m[1 if hazard else 2] or "", case, flags=re.S)
    case = case.replace("SCORE0", "print(SVC().fit(X_train, y_train).score(X_test, y_test))")
    code = re.sub(r"\b[A-Z]+_?\b", lambda m: PARTS.get(m[0], m[0]), case)
    return PRELUDE + code.replace(";", "\n").replace("§", ";") + "\n"


def fix(path, code, text):
    """Whether a check offers a fix for the first finding of the rule, and what making it gives."""
    findings = lint_source(path, [(None, text)], Settings()).findings
    finding = next(finding for finding in findings if finding.code == code)
    try:
        return finding.fixable, edits_for(Source(path, (Cell(None, text),)), finding, Settings())
    except Refusal as refusal:
        return finding.fixable, str(refusal)


@pytest.mark.parametrize("code, reason, case", CASES, ids=[f"{c[0]} {c[1]}" for c in CASES])
def test_the_hazard_is_refused_and_its_twin_is_fixed(folder, code, reason, case):
    path = folder.write("")
    offered, refusal = fix(path, code, program(case, hazard=True))
    assert not offered and reason in refusal
    offered, edits = fix(path, code, program(case, hazard=False))
    assert offered and isinstance(edits, list), edits


@pytest.mark.parametrize(
    "remark", ["# TODO: try NMF one day", "note = 'eval, globals() and sqrt(X) of input_dim'"]
)
def test_words_in_comments_and_strings_refuse_nothing(folder, remark):
    text = program("XY;X = MinMaxScaler().fit_transform(X);UNSEEDED", hazard=False)
    assert fix(folder.write(""), "TUN101", text + remark)[0]


@pytest.mark.parametrize("importer", ["from train import X", "import train", "%run train.py"])
def test_a_name_that_another_file_may_use_is_kept(folder, importer):
    path, text = folder.write(""), program("XY;SCALE;UNSEEDED", hazard=False)
    folder.write("from sklearn.model_selection import train_test_split  # train\n", "other.py")
    assert fix(path, "TUN101", text)[0]
    folder.write(importer, "plot.py")
    assert "another file may use `X`" in fix(path, "TUN101", text)[1]
