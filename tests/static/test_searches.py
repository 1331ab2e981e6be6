"""What the linter works out about a search without running it."""

import pytest
from sklearn import model_selection


@pytest.mark.parametrize(
    ("arguments", "fits"),
    [
        ("{k: [1, 2, 3, 4, 5] for k in ('a', 'b', 'c', 'd')}, refit=False", "3,125"),
        ("{'a': np.logspace(-3, 3, 20), 'b': range(5, 105, 5)}, cv=3", "1,201"),
        ("{'a': np.linspace(0, 1), 'b': [2**n for n in range(6)]}", "1,501"),
        ("[{'a': list(range(30))}, {'b': np.arange(10)}], cv=RepeatedKFold(n_splits=3)", "1,201"),
    ],
)
def test_fits_are_counted(tmp_path, lint, arguments, fits):
    path = tmp_path / "search.py"
    path.write_text(f"GridSearchCV(SVC(), {arguments}).fit(X, y)\n")
    [message] = [finding.message for finding in lint(path) if finding.code == "TUN302"]
    assert f"needs {fits} fits" in message


def test_a_space_of_unknown_size_is_not_counted(codes):
    program = "GridSearchCV(SVC(), {'a': range(5000), 'b': settings.b}).fit(X, y)"
    assert "TUN302" not in codes(program, notes=True)


@pytest.mark.parametrize(("option", "expected"), [("", ["TUN301"]), (", log=True", [])])
def test_an_objective_that_draws_on_a_linear_scale(codes, option, expected):
    program = f"""
        import optuna

        def objective(trial):
            return cross_val_score(SVC(C=trial.suggest_float("C", 1e-3, 10{option})), X, y).mean()

        optuna.create_study().optimize(objective, n_trials=9)
    """
    assert codes(program) == expected


def test_a_global_seed_covers_an_unseeded_split(codes):
    program = "a, b, c, d = train_test_split(X, y)\nSVC().fit(a, c).score(b, d)\n"
    assert codes(program, notes=True) == ["TUN303"]
    assert codes(f"np.random.seed(0)\n{program}", notes=True) == []


@pytest.mark.parametrize(
    "splitter",
    [
        *("KFold()", "StratifiedKFold(3)", "GroupKFold()", "TimeSeriesSplit()", "ShuffleSplit()"),
        *("StratifiedShuffleSplit()", "GroupShuffleSplit()", "RepeatedStratifiedKFold()"),
    ],
)
def test_folds_are_counted_as_scikit_learn_counts_them(tmp_path, lint, splitter):
    folds = eval(splitter, vars(model_selection)).get_n_splits()
    path = tmp_path / "search.py"
    path.write_text(f"GridSearchCV(SVC(), {{'C': range(900)}}, cv={splitter}).fit(X, y)\n")
    [message] = [finding.message for finding in lint(path) if finding.code == "TUN302"]
    assert f"on {folds} folds" in message


def test_a_tuple_is_a_range_only_in_a_search_that_takes_ranges(codes):
    program = """
        from {} as Search
        space = {{"C": (1e-2, 1e2, "log-uniform"), "degree": (1, 8)}}
        Search(SVC(), space, n_iter=8, random_state=0).fit(X, y)
    """
    ranges = codes(program.format("skopt import BayesSearchCV"), notes=True)
    lists = codes(program.format("sklearn.model_selection import RandomizedSearchCV"), notes=True)
    assert set(ranges) < set(lists)
