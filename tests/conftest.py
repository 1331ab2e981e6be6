"""What the tests of several packages share: a project on disk, and a workflow built by hand."""

import gc
import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

from tuneaudit.checks.registry import find_faults
from tuneaudit.cli import main
from tuneaudit.report.audit.build import build_report
from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.stats.estimates import from_fold_scores
from tuneaudit.workflow.events import Choice, Fit, Learn, Score, Select, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.rows import Answer, Extent, Role, Rows
from tuneaudit.workflow.searches import Candidate, Search

LEAKY = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("loans.csv")
X, y = table.drop(columns="default"), table["default"]
X = StandardScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = LogisticRegression().fit(X_train, y_train)
print("Test accuracy:", model.score(X_test, y_test))
"""


class Checkout:
    """An empty project as the current folder, and the command run in it."""

    leaky = LEAKY
    """TUN101, caused on line 8 and scored on line 11."""
    honest = LEAKY.replace("X = StandardScaler().fit_transform(X)", "X = X * 2")

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def notebook(self, name, *cells, **metadata):
        """A cell is code, or a dictionary as it is stored."""
        stored = [
            {"cell_type": "code", "metadata": {}, "outputs": [], "source": cell.splitlines(True)}
            if isinstance(cell, str)
            else cell
            for cell in cells
        ]
        document = {"cells": stored, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
        return self.write(name, json.dumps(document, indent=1))

    def run(self, *arguments, **options):
        return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)

    def check(self, *arguments, stdin=None):
        return CliRunner().invoke(main, ["check", *arguments], stdin, catch_exceptions=False)

    def findings(self, *arguments, **options):
        result = self.check("--output-format", "json", *arguments, **options)
        assert result.exit_code in (0, 1), result.output
        return json.loads(result.stdout)

    def found(self, *arguments, **options):
        """As `file:row code`, or `file:cell:row code`."""
        places = (
            (
                Path(f["filename"]).relative_to(self.root).as_posix(),
                f["cell"],
                f["location"]["row"],
                f,
            )
            for f in self.findings(*arguments, **options)
        )
        return [":".join(str(p) for p in place if p) + f" {f['code']}" for *place, f in places]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for name in ("FORCE_COLOR", "NO_COLOR", "GITHUB_WORKSPACE", "CI_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    import libcst  # noqa: F401  Other tests in this process expect the usual node classes.

    threshold = gc.get_threshold()
    yield Checkout(root)
    gc.set_threshold(*threshold)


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
