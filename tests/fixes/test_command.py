"""`--fix` and `--diff` among the other options, and the check on each fix."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tuneaudit.fixes.after_split import move
from tuneaudit.fixes.editing.patch import Patch, Placement
from tuneaudit.fixes.planner import STRATEGIES

FIXTURES = Path(__file__).parents[2] / "fixtures" / "fixes"
LEAKY, FIXED = ((FIXTURES / f"after_split/scaler{end}.py").read_text() for end in ("", ".fixed"))


def test_a_plain_check_offers_the_fix_and_writes_nothing(folder):
    path = folder.write(LEAKY)
    assert "1 can be fixed with --fix" in folder.check().stdout
    assert path.read_text() == LEAKY


def test_fix_reports_what_is_left(folder):
    folder.write(LEAKY)
    result = folder.check("--fix")
    assert result.exit_code == 0
    assert result.stdout.startswith("Checked 1 file: nothing to report.")
    assert result.stdout.endswith("\nFixed 1 finding in 1 file.\n")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("end", ["", "\n"])
def test_the_diff_is_the_fix(folder, end):
    path = folder.write(LEAKY.rstrip() + end)
    result = folder.check("--diff")
    assert result.exit_code == 1 and path.read_text() == LEAKY.rstrip() + end
    subprocess.run(["git", "apply", "-p0"], input=result.stdout_bytes, check=True)
    assert path.read_text() == FIXED.rstrip() + end
    assert folder.check("--diff").exit_code == 0


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
def test_patch_applies_the_diff_of_a_name_with_a_space(folder):
    path = folder.write(LEAKY, "my first model.py")
    subprocess.run(
        ["patch", "-p0", "--batch"], input=folder.check("--diff").stdout_bytes, check=True
    )
    assert path.read_text() == FIXED


def test_standard_input_is_fixed_to_standard_output(folder):
    assert folder.check("--fix", "-", stdin=LEAKY).stdout == FIXED
    assert folder.check("--fix", "-", stdin=FIXED).stdout == FIXED


def test_no_other_file_is_taken_to_import_standard_input(folder):
    folder.write("from os import path  # X, well-known\n", "other.py")
    assert folder.check("--fix", "-", stdin=LEAKY).stdout == FIXED


def test_only_what_would_be_reported_is_fixed(folder):
    assert folder.fixed(LEAKY, "--ignore", "TUN101") == LEAKY
    silenced = LEAKY.replace("# mean", "# tuneaudit: ignore[TUN101] mean")
    assert folder.fixed(silenced) == silenced
    unseeded = FIXED.replace(", random_state=0", "")
    assert folder.fixed(unseeded) == unseeded
    assert folder.fixed(unseeded, "--notes") == FIXED
    folder.write(LEAKY)
    folder.check("--write-baseline")
    assert folder.fixed(LEAKY) == LEAKY


@pytest.mark.parametrize(
    "line, reason",
    [
        ("print(X_scaled)", "`X_scaled` would be undefined"),
        ("print(", "a new finding (TUN001)"),
        ("X_test = scaler.fit_transform(X_test)", "a new finding (TUN105)"),
        (None, "the finding would stay"),
    ],
)
def test_a_faulty_fix_is_withdrawn(folder, monkeypatch, line, reason):
    sound = move.move_transformer

    def faulty(facts, fault):
        patch, statements = (
            sound(facts, fault) if line else Patch(facts.flow),
            facts.flow.module.statements,
        )
        patch.insert(Placement.AFTER, statements[-2], [line or "pass"])
        if line and "fit" in line:
            patch.insert(Placement.BEFORE, statements[-1], [line])
        return patch

    monkeypatch.setattr(move, "move_transformer", faulty)
    monkeypatch.delitem(STRATEGIES, "training_rows.restrict:fit_on_training_rows")
    path = folder.write(LEAKY)
    assert reason in folder.check("--fix").stderr
    assert path.read_text() == LEAKY


@pytest.mark.parametrize(
    "linear, logarithmic",
    [
        ("trial.suggest_uniform('C', 1e-3, 10)", "trial.suggest_float('C', 1e-3, 10, log=True)"),
        ("trial.suggest_float('C', 1e-3, 10, log=False)", "suggest_float('C', 1e-3, 10, log=True)"),
    ],
)
def test_a_trial_draws_on_a_log_scale(folder, linear, logarithmic):
    program = (FIXTURES / "pipeline/in_an_objective.fixed.py").read_text()
    program = program.replace('trial.suggest_float("C", 0.001, 100, log=True)', linear)
    assert logarithmic in folder.fixed(program)


@pytest.mark.parametrize(
    "program, expected",
    [
        (
            "from skopt import BayesSearchCV\nfrom skopt.space import Real\n"
            'BayesSearchCV(SVC(), {"C": Real(1e-3, 10)}).fit(X, y)\n',
            'Real(1e-3, 10, prior="log-uniform")',
        ),
        (
            "from scipy import stats\nfrom sklearn.model_selection import RandomizedSearchCV\n"
            'RandomizedSearchCV(SVC(), {"C": stats.uniform(loc=0.001, scale=9)}).fit(X, y)\n',
            "stats.loguniform(0.001, 9.001)",
        ),
        (
            "from hyperopt import fmin, hp\n"
            "def loss(settings):\n    return -cross_val_score(SVC(**settings), X, y).mean()\n"
            'fmin(loss, {"C": hp.uniform("C", 0.001, 10)}, max_evals=9)\n',
            'hp.loguniform("C", log(0.001), log(10))',
        ),
    ],
)
def test_a_distribution_keeps_its_range(folder, program, expected):
    assert expected in folder.fixed("X, y = load()\n" + program)


def test_statistics_are_fixed_at_once_but_for_one_that_is_ignored(folder, monkeypatch):
    monkeypatch.setattr("tuneaudit.lint.fixing.MAX_FIXES", 2)
    fills = [f"df['c{n}'] = df['c{n}'].fillna(df['c{n}'].mean())" for n in range(30)]
    fills[7] += "  # tuneaudit: ignore[TUN101]"
    head = "import pandas as pd\ndf = pd.read_csv('wide.csv')"
    tail = "X, y = df.drop(columns='y'), df['y']\n" + FIXED[FIXED.index("X_train, X_test") :]
    fixed = folder.fixed(
        "\n".join([FIXED[: FIXED.index("X, y")], head, *fills, "scaler = StandardScaler()", tail])
    )
    assert fixed.count(".iloc[train_rows]") == 29 and fills[7] in fixed


def test_a_name_that_is_taken_is_not_reused(folder):
    program = (FIXTURES / "pipeline/noise_selection.py").read_text()
    fixed = folder.fixed("selector = make_pipeline = 7\n" + program + "print(make_pipeline)\n")
    assert "sklearn_pipeline_make_pipeline(selector_2, " in fixed
    assert folder.run("train.py")[0].endswith("\n7\n")


def test_a_clean_check_imports_no_planner(folder):
    folder.write(FIXED)
    script = (
        "import sys; from tuneaudit.cli import main\n"
        "try: main(['check', '--no-cache'])\n"
        "finally: print([name for name in sys.modules if 'fixes.' in name])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "nothing to report." in result.stdout and result.stdout.endswith("\n[]\n")


def test_a_file_with_very_many_fixes_gets_them_in_turns(folder, monkeypatch):
    monkeypatch.setattr("tuneaudit.fixes.planner.MAX_PLANS", 2)
    monkeypatch.setattr("tuneaudit.lint.fixing.MAX_FIXES", 2)
    folder.write(LEAKY * 3)
    offers = [f["fixable"] for f in folder.findings("--select", "TUN101")]
    assert offers == [True, True, False]
    assert "run again" in folder.check("--fix").stderr
    assert folder.fixed(Path("train.py").read_text()) == FIXED * 3
