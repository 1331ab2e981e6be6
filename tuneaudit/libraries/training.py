"""How each library's models are trained, and which evaluation set stops them."""

from collections.abc import Mapping
from typing import NamedTuple


class TrainingProtocol(NamedTuple):
    fit: str = ""
    """The parameters of `fit`, where more than the rows and labels can be passed by position."""
    every_set: bool = False
    """Whether any evaluation set can stop it. Otherwise the last one decides."""
    switch: str = ""
    """A setting that makes it keep its best iteration, and that is on unless it is turned off."""
    set_name: str = ""
    """What it calls the evaluation set at a position."""


TRAINING: Mapping[str, TrainingProtocol] = {
    "scikit-learn": TrainingProtocol(),
    "histogram": TrainingProtocol(switch="early_stopping"),
    "lightgbm": TrainingProtocol(
        "X, y, sample_weight, init_score, eval_set, eval_names", every_set=True
    ),
    "lightgbm ranker": TrainingProtocol(
        "X, y, sample_weight, init_score, group, eval_set, eval_names", every_set=True
    ),
    "xgboost": TrainingProtocol(set_name="validation_{}"),
    "catboost": TrainingProtocol(
        "X, y, cat_features, text_features, embedding_features, graph, sample_weight, baseline, "
        "use_best_model, eval_set",
        switch="use_best_model",
    ),
    "catboost general": TrainingProtocol(switch="use_best_model"),
    "tabnet": TrainingProtocol(
        "X_train: data, y_train: target, eval_set, eval_name: eval_names", switch="patience"
    ),
    "keras": TrainingProtocol(
        "x, y, batch_size, epochs, verbose, callbacks, validation_split, validation_data"
    ),
}

STOPPING_SETTINGS = frozenset(
    {"early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change"}
    | {"use_best_model", "od_type", "od_wait", "od_pval", "stopping_rounds"}
    | {"load_best_model_at_end"}
)
"""Any of these, set on a model or passed to `fit`, lets an evaluation set end the training."""
