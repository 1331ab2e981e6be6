import pytest


@pytest.mark.parametrize("name", ["accuracy_at_half", "f1score", "log_loss_clipped"])
def test_a_metric_that_only_starts_like_a_known_one_has_no_baseline(trace, name):
    source = f"""
        def {name}(truth, predicted):
            return (truth == predicted).mean()
        cross_val_score(Tree(), X, y, scoring=make_scorer({name}))
    """
    [score] = trace(source).report.scores
    assert (score.metric, score.baseline) == (name, None)
