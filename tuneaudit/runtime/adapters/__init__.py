"""One module for each library that the tracer needs code for, loaded when the program imports it.

An adapter has `TARGETS`, the functions to watch, and may have `methods_of(kind)`, the methods to
watch in one of the library's classes. It reads the library's objects without importing the library.
`general` is always loaded: it holds what follows from the library model and from convention.
"""

ADAPTERS = frozenset(
    {"sklearn", "pandas", "polars", "scipy", "optuna", "statsmodels", "torch"}
    | {"lightgbm", "xgboost", "catboost"}
)
