"""LightGBM, XGBoost and CatBoost."""

CALLS = {
    "lightgbm": {
        "model; trains lightgbm": "LGBMClassifier LGBMRegressor",
        "model; trains lightgbm ranker": "LGBMRanker LGBMModel",
        "train (params, train_set, num_boost_round, valid_sets, valid_names); "
        "trains lightgbm": "train",
        "cross-validate booster (params, train_set, num_boost_round, folds)": "cv",
        "stopper (stopping_rounds)": "early_stopping",
        "keep labelled (data, label)": "Dataset",
    },
    "lightgbm.callback": {"stopper (stopping_rounds)": "_EarlyStoppingCallback"},
    "xgboost": {
        "model; trains xgboost": "XGBModel XGBClassifier XGBRegressor XGBRanker XGBRFClassifier "
        "XGBRFRegressor",
        "train (params, dtrain, num_boost_round, evals); trains xgboost": "train",
        "cross-validate booster (params, dtrain, num_boost_round)": "cv",
        "keep labelled (data, label)": "DMatrix QuantileDMatrix",
    },
    "xgboost.callback": {"stopper": "EarlyStopping"},
    "catboost": {
        "model; trains catboost": "CatBoostClassifier CatBoostRegressor",
        "model; trains catboost general": "CatBoost CatBoostRanker",
        "train (pool, params); trains catboost general": "train",
        "cross-validate booster (pool, params)": "cv",
        "keep labelled (data, label)": "Pool",
    },
}

FITTING_METHODS = {"select_features": 0, "grid_search": 1, "randomized_search": 1}
"""CatBoost's methods that end by fitting the model, with the position at which the rows start."""
