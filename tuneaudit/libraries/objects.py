"""What the objects and modules of libraries are called in a running program."""

CONTAINERS = {
    ("numpy", "ndarray"): "array",
    ("pandas", "DataFrame"): "frame",
    ("pandas", "Series"): "series",
    ("pandas", "Index"): "sequence",
    ("pandas", "ExtensionArray"): "sequence",
    ("polars", "DataFrame"): "polars frame",
    ("polars", "Series"): "polars series",
    ("scipy", "_spbase"): "sparse",
    ("scipy", "spmatrix"): "sparse",
    ("builtins", "list"): "list",
    ("builtins", "tuple"): "list",
    ("builtins", "range"): "list",
    ("torch", "Tensor"): "tensor",
}
"""The family of each container of rows, by the package and name of a base class."""

TIME_INDEXES = ("DatetimeIndex", "PeriodIndex")
FROZEN = "FrozenEstimator"
PARTS = ("steps", "transformers", "transformer_list")
"""The attributes under which a pipeline or a union lists its steps."""

CALLERS = ("sklearn", "joblib", "pandas", "scipy", "imblearn", "optuna", "IPython")
"""Packages that call watched functions for their own ends."""
SELF_CONTAINED = ("sklearn.", "skopt.", "optuna.", "seaborn.", "tuneaudit.search.")
"""A fit that one of these modules makes for itself is no part of the user's experiment."""

SPARSE_MODULE = "scipy.sparse"
WORKERS_MODULE = "joblib.parallel"
LOCAL_BACKENDS = ("LokyBackend", "ThreadingBackend", "MultiprocessingBackend", "SequentialBackend")
"""Those whose workers share the program's installation."""
WORKER_STARTERS = ("joblib.", "distributed.")
"""The processes that these modules start are traced through their tasks."""
STUDY_KIND = "optuna"

ESTIMATES = ("cross_validate", "cross_val_predict", "nested_cv")
"""Cross-validations whose result is an estimate of one model's performance."""
PERMUTATION_TEST = "permutation_test_score"
OUT_OF_FOLD = "cross_val_predict"
