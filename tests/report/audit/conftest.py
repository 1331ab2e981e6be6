import runpy
import sys
import textwrap

import pytest

from tuneaudit.lint.api import lint_source
from tuneaudit.lint.settings import settings_for
from tuneaudit.runtime.session import Session


@pytest.fixture
def busy_report(new_experiment):
    """Makes a report that has every section, with `text` wherever the user's words can go."""

    def make(text="mine"):
        run = new_experiment(f"{text}.py")
        run.scale(text)
        run.split()
        run.search(
            {text: [text, None], "C": [0.1, 1, 10]},
            lambda C, **_: [float("nan") if C < 1 else 0.8 + C / 100, 0.7, 0.75],
            name=text,
            metric=text,
        )
        run.search({"k": range(1, 12)}, lambda k: [0.5 + k / 50, 0.6, 0.7], no_estimate=text)
        for variant, value in (("a", 0.8), ("b", 0.9)):
            run.score(run.fit(variant, name=text), value, metric=text)
        return run.report(title=text, unobserved=[text], ended=text)

    return make


@pytest.fixture
def audit_program(tmp_path, monkeypatch):
    """Traces and lints a script, as `tuneaudit run` does, but in this process."""

    def audit(program, *args, ledger=False, **options):
        path = tmp_path / "train.py"
        path.write_text(textwrap.dedent(program).lstrip("\n"))
        monkeypatch.setattr(sys, "argv", [str(path), *args])
        settings = settings_for(tmp_path)
        session = Session(tmp_path, settings, title=path.name, ledger=ledger, **options)
        session.texts[str(path), None] = path.read_text()
        session.start()
        try:
            runpy.run_path(str(path), run_name="__main__")
        finally:
            session.stop()
        report = session.report(lint=lambda: [lint_source(path, None, settings)])
        assert "Internal error" not in "".join(report.unobserved)
        return report

    (tmp_path / "pyproject.toml").touch()
    return audit
