"""scikit-learn's functions. Its estimators and splitters set the conventions of `general`."""

from types import CodeType

from tuneaudit.runtime.observe import models, splits, validation
from tuneaudit.runtime.observe.targets import Nested, Target, Targets

_VALIDATION = "sklearn.model_selection._validation"


def _compares(code: CodeType) -> bool:
    return code.co_argcount > 1 and code.co_varnames[0] in ("y_true", "y1")


def _each(module: str, names: str, target: Target) -> Targets:
    return {f"{module}:{name}": target for name in names.split()}


TARGETS: Targets = {
    "sklearn.model_selection:train_test_split": Target(splits.train_test_split),
    "sklearn.metrics:*": Target(models.metric, accepts=_compares),
    "sklearn.base:BaseEstimator.__getstate__": Target(models.copied, placeless=True),
    **_each(
        _VALIDATION,
        "_fit_and_score _fit_and_predict _incremental_fit_estimator",
        Target(validation.fold, Nested.FOLD),
    ),
    **_each(
        _VALIDATION,
        "cross_validate cross_val_predict learning_curve validation_curve permutation_test_score",
        Target(validation.validate),
    ),
    **_each("sklearn.utils", "resample shuffle", Target(splits.resample)),
    **_each(
        "sklearn.inspection",
        "permutation_importance partial_dependence DecisionBoundaryDisplay.from_estimator",
        Target(models.inspect),
    ),
}
