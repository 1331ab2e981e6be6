"""Workflows built by hand, so that these tests depend on no tracer."""

import runpy
import sys
import textwrap
from dataclasses import replace
from itertools import product

import pytest

from tuneaudit.checks.registry import find_faults
from tuneaudit.lint.api import lint_source
from tuneaudit.lint.settings import settings_for
from tuneaudit.report.audit.build import build_report
from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.runtime.session import Session
from tuneaudit.stats.estimates import from_fold_scores
from tuneaudit.workflow.events import Choice, Fit, Learn, Score, Select, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.rows import Answer, Extent, Role, Rows
from tuneaudit.workflow.searches import Candidate, Search


class Numbered(Extent):
    def __init__(self, numbers):
        self.numbers = frozenset(numbers)

    def overlaps(self, other):
        if not isinstance(other, Numbered):
            return Answer.UNKNOWN
        return Answer.YES if self.numbers & other.numbers else Answer.NO

    def covers(self, other):
        if not isinstance(other, Numbered):
            return Answer.UNKNOWN
        return Answer.YES if self.numbers >= other.numbers else Answer.NO

    @property
    def size(self):
        return len(self.numbers)

    @property
    def digest(self):
        return f"{hash(self.numbers) % 2**64:016x}"


class Experiment:
    """A table of 100 rows. Each call adds an event, and a line of code for it."""

    def __init__(self, filename="train.py"):
        self.filename = filename
        self.workflow = Workflow(finished=True)
        self.lines = []
        self.all = Rows(Numbered(range(100)), "X")

    def site(self, code):
        self.lines.append(code)
        row = len(self.lines)
        return Span(self.filename, None, row, 1, row, len(code) + 1)

    def scale(self, name="scaler", sees_target=True):
        site = self.site(f"X = {name}.fit_transform(X)")
        learn = Learn(
            site=site, rows=self.all, name=name, kind="StandardScaler", sees_target=sees_target
        )
        self.all = replace(self.all, learned=frozenset({self.workflow.add(learn)}))

    def split(self, cut=75, role=Role.TEST):
        split = self.workflow.add(Split(site=self.site("train_test_split(X, y)"), rows=self.all))
        side = replace(self.all, split=split)
        self.train = replace(side, extent=Numbered(range(cut)), name="X_train")
        self.test = replace(side, extent=Numbered(range(cut, 100)), name="X_test", role=role)

    def fit(self, variant="C=1", rows=None, **more):
        more = {"name": "model", "kind": "SVC"} | more
        site = self.site("model.fit(X_train, y_train)")
        return self.workflow.add(Fit(site=site, rows=rows or self.train, variant=variant, **more))

    def score(self, model, value=0.9, rows=None, metric="accuracy", **more):
        site = self.site("model.score(X_test, y_test)")
        rows = rows or self.test
        return self.workflow.add(
            Score(
                site=site, rows=rows, model=model, metric=metric, value=value, baseline=0.6, **more
            )
        )

    def cross_validate(self, values):
        site, folds = self.site("cross_val_score(model, X, y)"), len(values)
        split = self.workflow.add(Split(site=site, rows=self.all, folds=True))
        side = replace(self.all, split=split)
        for fold, value in enumerate(values):
            held = set(range(fold, 100, folds))
            train = replace(side, extent=Numbered(set(range(100)) - held))
            model = self.workflow.add(Fit(site=site, rows=train, kind="SVC"))
            rows = replace(side, extent=Numbered(held), role=Role.FOLD)
            self.workflow.add(Score(site=site, rows=rows, model=model, metric="f1", value=value))

    def search(self, space, scores_of, rows=None, **more):
        site, rows = self.site("search.fit(X_train, y_train)"), rows or self.train
        grid = [dict(zip(space, values, strict=True)) for values in product(*space.values())]
        results = tuple(Candidate(settings, tuple(scores_of(**settings))) for settings in grid)
        maximise, folds = more.get("maximise", True), len(results[0].scores)
        scored = [n for n, candidate in enumerate(results) if candidate.mean == candidate.mean]
        select = Select(site=site, rows=rows, choice=Choice.SEARCH, cross_validated=True)
        fields = {
            "name": "search",
            "kind": "GridSearchCV",
            "selection": self.workflow.add(select),
            "candidates": len(results),
            "folds": folds,
            "fits": len(results) * folds + 1,
            "refits": 1,
            "failed": sum(score != score for c in results for score in c.scores),
            "metric": "accuracy",
            "results": results,
            "winner": (max if maximise else min)(
                scored, key=lambda n: results[n].mean, default=None
            ),
        }
        estimate = (
            "no winner"
            if not scored
            else from_fold_scores([c.scores for c in results], fields["winner"], maximise=maximise)
        )
        fields["no_estimate" if isinstance(estimate, str) else "estimate"] = estimate
        return self.workflow.add(Search(site=site, rows=rows, **fields | more))

    def report(self, ledger=None, **options):
        options.setdefault("linted", True)
        workflow = self.workflow
        if ledger:
            leaks = [f.code for f in find_faults(workflow) if f.code.startswith("TUN1")]
            workflow = ledger.recall(workflow, dict.fromkeys(workflow.of(Score), leaks))
        findings = [AuditFinding(f.finding(), evidence=f.evidence) for f in find_faults(workflow)]
        return build_report(workflow, findings, text_of=lambda *_: "\n".join(self.lines), **options)


@pytest.fixture
def new_experiment():
    return Experiment


@pytest.fixture
def experiment():
    return Experiment()


@pytest.fixture
def busy_report():
    """Makes a report that has every section, with `text` wherever the user's words can go."""

    def make(text="mine"):
        run = Experiment(f"{text}.py")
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
