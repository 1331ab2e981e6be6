"""The native interfaces of LightGBM, XGBoost and CatBoost, under the tracer."""

import pytest

SIDES = "train, valid, test = df[:160], df[160:230], df[230:]\nF = ['a', 'b', 'c']\n"
LIBRARIES = {
    "lightgbm": """
import lightgbm as lgb
P = {"verbose": -1, "num_threads": 1}
def rows(part): return lgb.Dataset(part[F], part.label)
def fit(data, watched):
    return lgb.train(P, data, 5, valid_sets=[watched], callbacks=[lgb.early_stopping(2)])
def predict(model, part): return model.predict(part[F])
def load(path): return lgb.Booster(model_file=path)
def validate(data): return lgb.cv(P, data, 3, nfold=3)
""",
    "xgboost": """
import xgboost as xgb
P = {"nthread": 1}
def rows(part): return xgb.DMatrix(part[F], part.label)
def fit(data, watched):
    return xgb.train(P, data, 5, evals=[(watched, "w")], early_stopping_rounds=2)
def predict(model, part): return model.predict(rows(part))
def load(path): return xgb.Booster(model_file=path)
def validate(data): return xgb.cv(P, data, 3, nfold=3)
""",
    "catboost": """
import catboost as cb
P = {"iterations": 3, "thread_count": 1, "allow_writing_files": False, "loss_function": "RMSE"}
def rows(part): return cb.Pool(part[F], part.label)
def fit(data, watched):
    return cb.train(data, P, eval_set=watched)
def predict(model, part): return model.predict(rows(part))
def load(path): return cb.CatBoost().load_model(path, format="json")
def validate(data): return cb.cv(data, P, fold_count=3)
""",
}


@pytest.fixture(params=LIBRARIES)
def boost(request, trace):
    pytest.importorskip(request.param)
    saving = ", format='json'" if request.param == "catboost" else ""
    prelude = SIDES + LIBRARIES[request.param]
    return lambda source: trace(prelude + source.replace("SAVING", saving))


def codes(traced):
    return {code for code, _ in traced.found}


def test_stopping_on_validation_rows_then_saved_and_loaded(boost):
    traced = boost(
        "fit(rows(train), rows(valid)).save_model(str(tmp / 'm.json')SAVING)\n"
        "roc_auc_score(test.label, predict(load(str(tmp / 'm.json')), test))"
    )
    assert (traced.found, traced.verdicts, traced.report.fits) == (set(), [("test", "traced")], 1)


def test_stopping_on_the_test_rows(boost):
    traced = boost("roc_auc_score(test.label, predict(fit(rows(train), rows(test)), test))")
    assert codes(traced) == {"TUN203"}


def test_trained_on_all_rows(boost):
    traced = boost(
        "model = fit(rows(df), rows(valid))\nroc_auc_score(test.label, predict(model, test))"
    )
    assert codes(traced) == {"TUN104"}


def test_cross_validation(boost):
    honest = boost("validate(rows(df))")
    assert (honest.verdicts, honest.report.fits) == ([("folds", "traced")], 3)
    assert codes(boost("df[F] = scale(df[F])\nvalidate(rows(df))")) == {"TUN102"}


def test_a_search_passes_the_test_rows_on_to_early_stopping(trace):
    pytest.importorskip("lightgbm")
    traced = trace("""
        from lightgbm import LGBMClassifier
        p, X_test, r, y_test = train_test_split(X, y, random_state=0)
        model = LGBMClassifier(n_estimators=3, early_stopping_rounds=2, verbose=-1, n_jobs=1)
        search = GridSearchCV(model, {"num_leaves": [2, 3]}, cv=2)
        search.fit(p, r, eval_set=[(X_test, y_test)]).score(X_test, y_test)
    """)
    assert "TUN203" in codes(traced)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_loop_over_cv_is_won_by_the_lowest_error_and_has_no_interval(trace, library):
    pytest.importorskip(library)
    loop = "for P['learning_rate'] in (0.001, 0.3, 0.01):\n    validate(rows(train))"
    [search] = trace(SIDES + LIBRARIES[library] + loop).report.searches
    means = [candidate.mean for candidate in search.results]
    assert not search.maximise and means[search.winner] == min(means) < max(means)
    assert search.estimate is None and "over all folds" in search.no_estimate
