"""The lines that `verbose` prints, in scikit-learn's format."""

from joblib.logger import short_format_time

from tuneaudit.search.aliases import Params
from tuneaudit.search.engine.job import FitResult
from tuneaudit.workflow.secrets import mask_setting, mask_text

_WIDTH = 80


def fit_lines(
    verbose: int,
    result: FitResult,
    params: Params,
    *,
    fold: int,
    folds: int,
    candidates: int,
    train_scores: bool,
) -> list[str]:
    """For one candidate on one fold, at a `verbose` of 2 or more."""
    place = f" {fold + 1}/{folds}" * (verbose > 2)
    place += f"; {result.candidate + 1}/{candidates}" * (verbose > 9)
    settings = mask_text(", ".join(f"{n}={mask_setting(n, params[n])}" for n in sorted(params)))
    text = settings + ";" * bool(settings)
    test, train = result.test_scores, result.train_scores
    if verbose > 2 and isinstance(test, dict):
        for name in sorted(test):
            trained = (
                f"train={train[name]:.3f}, " if train_scores and isinstance(train, dict) else ""
            )
            text += f" {name}: ({trained}test={test[name]:.3f})"
    elif verbose > 2:
        both = f"(train={train:.3f}, test={test:.3f})"
        text += f", score={both}" if train_scores else f", score={test:.3f}"
    text += f" total time={short_format_time(result.fit_time + result.score_time)}"
    start, end = f"[CV{place}] START {settings}", f"[CV{place}] END "
    return [start.ljust(_WIDTH, ".")] * (verbose > 9) + [end.ljust(_WIDTH - len(text), ".") + text]
