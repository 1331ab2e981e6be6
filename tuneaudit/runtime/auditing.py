"""`audit()`: the guard as a context manager and as a decorator."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from copy import copy
from functools import wraps
from pathlib import Path
from types import TracebackType
from typing import Any, ParamSpec, Self, TypeVar, cast, overload

from tuneaudit.lint.settings import settings_for
from tuneaudit.report.audit.report import AuditReport, check_suffix
from tuneaudit.report.text import printable
from tuneaudit.runtime import cells
from tuneaudit.runtime.errors import AuditError
from tuneaudit.runtime.observe.frames import claim_package_of, here
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.session import Session
from tuneaudit.workflow.declarations import UNDECLARED, Declarations

P = ParamSpec("P")
R = TypeVar("R")


def destination(path: str | os.PathLike[str]) -> Path:
    """Where a report is to go, checked before the experiment spends its time."""
    target = Path(path).absolute()
    check_suffix(target)
    if not target.parent.is_dir():
        raise ValueError(f"The report cannot be written: there is no folder {target.parent}.")
    return target


def caller_file() -> Path | None:
    """The user's file that is running, unless it is a cell or was typed in."""
    places = here()
    if (
        not places
        or cells.cell_code(places[-1].filename)
        or not os.path.isfile(places[-1].filename)
    ):
        return None
    return Path(places[-1].filename).absolute()


def ending(error: BaseException | None) -> str:
    clean = error is None or (isinstance(error, SystemExit) and not error.code)
    return "" if clean else type(error).__name__


class Audit:
    """See `audit`."""

    def __init__(
        self,
        file: Path | None,
        *,
        strict: bool = False,
        ledger: bool | None = None,
        measure: bool = False,
        report: Path | None = None,
        show: bool = True,
        require_verified: bool = False,
        mlflow: bool = False,
        declared: Declarations = UNDECLARED,
    ) -> None:
        self._declared = declared
        self._require_verified, self._mlflow = require_verified, mlflow
        self._strict, self._ledger, self._measure = strict, ledger, measure
        self._path, self._show = report, show
        self._file, self._home = file, file.parent if file else Path.cwd()
        self.settings = settings_for(self._home)
        self._session: Session | None = None
        self._report: AuditReport | None = None

    @property
    def report(self) -> AuditReport:
        """Of the finished audit, or of the running one so far."""
        if self._session:
            return self._session.report_on_part()
        if self._report is None:
            raise RuntimeError("There is no report yet: use `with tuneaudit.audit() as run:`.")
        return self._report

    def __enter__(self) -> Self:
        if self._session:
            raise RuntimeError("This audit is already running. Call `audit()` again for another.")
        self._session = Session(
            self._home,
            self.settings,
            program=self._file,
            title=self._file.name if self._file else "",
            strict=self._strict,
            ledger=self._ledger,
            measure=self._measure,
            declared=self._declared,
        )
        self._session.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        session, self._session = self._session, None
        assert session is not None
        session.stop()
        self._report = report = session.report_on_part(ended=ending(error))
        with OBSERVER.paused():
            if self._show:
                show(report)
            if self._path:
                save(report, self._path)
            if self._mlflow:
                log_to_mlflow(report)
        if self._strict and error is None and (findings := session.unraised(report)):
            raise AuditError(findings)
        if self._require_verified and error is None and report.why_unverified:
            raise AuditError([], report.why_unverified)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        """Audit each call. The last report is this audit's, and the function's `report`."""
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise TypeError(
                f"`{function.__name__}` does its work after it returns, so `audit` cannot "
                "decorate it. Put `with tuneaudit.audit():` inside it."
            )

        @wraps(function)
        def audited(*args: P.args, **kwargs: P.kwargs) -> R:
            run = copy(self)  # Calls may nest, or run in several threads.
            run._session = None
            try:
                with run:
                    return function(*args, **kwargs)
            finally:
                self._report = cast(Any, audited).report = run._report

        return audited


def show(report: AuditReport) -> None:
    if hasattr(cells.shell(), "kernel"):
        sys.modules["IPython.display"].display(report)
    else:
        report.show(file=sys.stderr)


def save(report: AuditReport, path: Path) -> bool:
    """A full disk must not cost the experiment its result, or hide its own exception."""
    try:
        report.save(path)
    except OSError as error:
        print(f"tuneaudit: cannot write {path}: {error.strerror}", file=sys.stderr)
        return False
    return True


def log_to_mlflow(report: AuditReport) -> bool:
    """As with a full disk, a tracking server that is down must not cost the experiment."""
    try:
        report.log_to_mlflow()
    except Exception as error:
        print(printable(f"tuneaudit: cannot log to MLflow: {error}"), file=sys.stderr)
        return False
    return True


@overload
def audit(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def audit(
    *,
    strict: bool = False,
    ledger: bool | None = None,
    measure: bool = False,
    report: str | os.PathLike[str] | None = None,
    show: bool = True,
    require_verified: bool = False,
    mlflow: bool = False,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
) -> Audit: ...
def audit(
    function: Callable[P, R] | None = None,
    /,
    *,
    strict: bool = False,
    ledger: bool | None = None,
    measure: bool = False,
    report: str | os.PathLike[str] | None = None,
    show: bool = True,
    require_verified: bool = False,
    mlflow: bool = False,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
) -> Audit | Callable[P, R]:
    """Trace the splits, fits and scores of a block or a function, and report on them.

    Parameters
    ----------
    strict : bool, default=False
        Raise `AuditError` at the first call that makes a fault certain. A fault that depends on
        what follows, such as tuning on the only test set, is raised at the end.
    ledger : bool, optional
        Whether to remember test-set looks between runs. By default, yes, except under pytest
        and in CI.
    measure : bool, default=False
        Replay each leak without its fault, to measure what it added. This keeps copies of the data.
    report : path, optional
        A `.html`, `.json` or `.md` file to write the report to, even after a crash or Ctrl-C.
    show : bool, default=True
        Whether to show the report at the end, on standard error or in the notebook.
    require_verified : bool, default=False
        Raise `AuditError` at the end if a score is not verified, or no held-out score was seen.
    mlflow : bool, default=False
        Log the verdict and the report to the active MLflow run, or else to the last one.
    target, group, time : str, optional
        Names of columns, in place of the settings of these names: what is predicted, the entity
        that must be unseen when it is scored, and the time by which training must come first.

    Examples
    --------
    >>> with tuneaudit.audit() as run:  # doctest: +SKIP
    ...     model.fit(X_train, y_train).score(X_test, y_test)
    >>> run.report.findings  # doctest: +SKIP
    """
    if function is not None and not callable(function):
        raise TypeError("`audit` takes its options by name, as in `audit(report='audit.html')`.")
    claim_package_of(sys._getframe(1))
    path = None if report is None else destination(report)
    run = Audit(
        caller_file(),
        strict=strict,
        ledger=ledger,
        measure=measure,
        report=path,
        show=show,
        require_verified=require_verified,
        mlflow=mlflow,
        declared=Declarations(target, group, time),
    )
    return run if function is None else run(function)
