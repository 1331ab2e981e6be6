"""The columns beside the features may hold anything."""

import pytest

CELLS = ["[1] * (n % 3)", "[n, 2]", "np.full(4, n)", "(n % 9, 1)", "{'k': n}", "{n}", "None"]


@pytest.mark.parametrize("name", ["extra", "user_id", "date"])
@pytest.mark.parametrize("cell", CELLS)
def test_a_column_of_containers_does_not_stop_the_checks(trace, name, cell):
    traced = trace(f"""
        df["{name}"] = [{cell} for n in range(len(df))]
        train, test = train_test_split(df, random_state=0)
        F = [*"abcd"]
        Tree().fit(train[F], train["label"]).score(test[F], test["label"])
    """)
    [score] = traced.report.scores
    assert score.examined and not traced.found
