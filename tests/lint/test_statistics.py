"""Several statistics before one split are one finding, yet each is accepted or ignored alone."""

import pytest

SCALING = "X = StandardScaler().fit_transform(X)\n"


def filled(*columns):
    return "".join(f'X["{name}"] = X["{name}"].fillna(X["{name}"].median())\n' for name in columns)


@pytest.fixture
def write(checkout):
    return lambda lines: checkout.write("a.py", checkout.leaky.replace(SCALING, lines))


def test_they_are_one_finding_with_every_place(checkout, write):
    write(filled("age", "debt", "rent"))
    assert checkout.found() == ["a.py:8 TUN101"]
    shown = " ".join(checkout.check().stdout.split())
    assert "so are 2 more statistics" in shown
    assert shown.count("so does this") == 2


def test_a_comment_silences_only_its_own_statistic(checkout, write):
    write(filled("age").replace("\n", "  # tuneaudit: ignore[TUN101]\n") + filled("debt", "rent"))
    assert checkout.found("--notes") == ["a.py:9 TUN101"]


def test_a_baseline_accepts_each_statistic_by_itself(checkout, write):
    write(filled("age", "debt"))
    checkout.check("--write-baseline")
    assert (checkout.root / "tuneaudit-baseline.json").read_text().count("TUN101") == 2
    assert checkout.found() == []
    write(filled("debt"))
    assert checkout.found() == []
    write(filled("age", "debt", "rent"))
    assert checkout.found() == ["a.py:8 TUN101"]
