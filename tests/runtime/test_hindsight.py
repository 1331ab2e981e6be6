"""What a later call shows about an earlier one, with the tracer working alone."""

import pytest

from tuneaudit.workflow.catalogue import Severity


def test_a_search_s_winner_knows_that_a_group_mean_was_of_its_target(trace):
    report = trace("""
        df = pd.DataFrame(X[:, :3], columns=[*"abc"]).assign(y=y, town=np.arange(len(y)) % 30)
        df["town"] = df.groupby("town")["y"].transform("mean")
        train, test = train_test_split(df, random_state=0)
        search = GridSearchCV(Tree(), {"max_depth": [1, 2]}, cv=2)
        search.fit(train.drop(columns="y"), train["y"]).score(test.drop(columns="y"), test["y"])
    """).report
    (leak,) = (item for item in report.findings if item.code == "TUN101")
    assert leak.severity is Severity.ERROR
    assert "and their labels" in leak.message


@pytest.mark.parametrize(("watched", "codes"), [("X_test, y_test", ["TUN203"]), ("X_b, y_b", [])])
def test_a_validation_loader_may_hold_the_test_rows(trace, watched, codes):
    pytest.importorskip("torch")
    report = trace(f"""
        import copy, torch
        from torch.utils.data import DataLoader, TensorDataset
        def batches(X, y):
            return DataLoader(TensorDataset(torch.tensor(X).float(), torch.tensor(y)), 100)
        @torch.no_grad()
        def accuracy(net, loader):
            net.eval()
            return sum((net(a).argmax(1) == b).sum().item() for a, b in loader)
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
        X_a, X_b, y_a, y_b = train_test_split(X_train, y_train, random_state=0)
        val_loader, test_loader = batches({watched}), batches(X_test, y_test)
        net = torch.nn.Linear(X.shape[1], 2)
        optimizer, best = torch.optim.SGD(net.parameters(), 0.1), -1
        for epoch in range(3):
            net.train()
            for a, b in batches(X_a, y_a):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(net(a), b).backward()
                optimizer.step()
            if (hits := accuracy(net, val_loader)) > best:
                best, weights = hits, copy.deepcopy(net.state_dict())
        net.load_state_dict(weights)
        print(accuracy(net, test_loader))
    """).report
    assert [item.code for item in report.findings if item.severity > Severity.NOTE] == codes
