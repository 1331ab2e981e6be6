import pytest
from sklearn import metrics

from tuneaudit.stats.metrics import function_name, higher_is_better


@pytest.mark.parametrize("name", [n for n in dir(metrics) if n.startswith(("d2_", "mean_", "r2_"))])
def test_a_regression_metric_has_the_direction_that_its_function_is_named_for(name):
    assert higher_is_better(function_name(getattr(metrics, name))) == name.endswith("_score")
