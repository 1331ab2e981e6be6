"""Tells whether a reported machine-learning score can be trusted."""

TYPE_CHECKING = False  # Saves importing `typing` before the command line needs it.
if TYPE_CHECKING:
    from tuneaudit.runtime.api import (
        AuditError,
        audit,
        load_ipython_extension,
        unload_ipython_extension,
        watch,
    )
    from tuneaudit.search.planning import plan

__all__ = [
    "AuditError",
    "audit",
    "load_ipython_extension",
    "plan",
    "unload_ipython_extension",
    "watch",
]
__version__ = "0.2.0"

# Imported on first use, so that `tuneaudit check` never loads numpy or scikit-learn.
_HOMES = {
    "AuditError": "tuneaudit.runtime.api",
    "unload_ipython_extension": "tuneaudit.runtime.api",
    "audit": "tuneaudit.runtime.api",
    "load_ipython_extension": "tuneaudit.runtime.api",
    "watch": "tuneaudit.runtime.api",
    "plan": "tuneaudit.search.planning",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tuneaudit' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
