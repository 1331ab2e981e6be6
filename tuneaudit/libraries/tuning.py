"""Hyperparameter searches and their spaces."""

CALLS = {
    "sklearn.model_selection": {
        "search": "GridSearchCV",
        "search random (estimator, param_distributions, *, n_iter=10)": "RandomizedSearchCV",
        "search halving": "HalvingGridSearchCV",
        "search random halving": "HalvingRandomSearchCV",
    },
    "tuneaudit": {"clone": "watch"},
    "tuneaudit.search": {
        "search random": "BayesSearchCV",
        "search random halving": "HyperbandSearchCV",
        "cross-validate groups": "nested_cv",
        "holdout": "holdout",
        "compare": "compare",
    },
    "scipy.stats": {
        "distribution width": "uniform",
        "distribution log": "loguniform reciprocal randint expon",
    },
    "scipy.optimize": {"minimize": "minimize minimize_scalar differential_evolution"},
    "optuna": {"study": "create_study load_study"},
    "optuna.integration": {"search random": "OptunaSearchCV"},
    "hyperopt": {"minimize settings": "fmin", "study": "Trials"},
    "hyperopt.hp": {"distribution labelled": "uniform", "distribution labelled log": "loguniform"},
    "skopt": {
        "search random ranges (estimator, search_spaces, *, n_iter=50)": "BayesSearchCV",
        "minimize": "gp_minimize forest_minimize gbrt_minimize dummy_minimize",
    },
    "skopt.space": {"distribution": "Real"},
    "pyspark.ml.tuning": {"search": "CrossValidator TrainValidationSplit"},
    "bayes_opt": {"study": "BayesianOptimization"},
    "keras_tuner": {"study": "RandomSearch Hyperband BayesianOptimization"},
}

WINNING_SCORES = frozenset({"best_score_", "best_value", "fun"})
WINNING_SETTINGS = frozenset(
    {"best_params_", "best_params", "best_index_", "best_name_", "x", "argmin"}
)
WINNING_TRIALS = frozenset({"best_trial", "best_trials", "max"})
RESULT_TABLES = frozenset(
    {"cv_results_", "grid_scores_", "trials", "trials_dataframe", "losses", "func_vals", "results"}
)
