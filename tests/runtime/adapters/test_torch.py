"""PyTorch's training loops, under the tracer."""

import pytest

pytest.importorskip("torch")

PRELUDE = """
import copy, torch
from torch.utils.data import DataLoader, Subset, TensorDataset, random_split
torch.manual_seed(0)
def tensors(): return torch.tensor(X).float(), torch.tensor(y)
net = torch.nn.Sequential(torch.nn.Linear(8, 2))
optimiser = torch.optim.SGD(net.parameters(), 0.1)
def step(a, b):
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(net(a), b).backward()
    optimiser.step()
def epoch(rows):
    for a, b in DataLoader(rows, 50, shuffle=True):
        step(a, b)
@torch.no_grad()
def right(rows):
    return sum((net(a).argmax(1) == b).sum() for a, b in DataLoader(rows, 40))
"""
PARTS = "train, val, test = random_split(TensorDataset(*tensors()), [180, 60, 60])\n"
KEEPS_BEST = """
best = -1
for _ in range(2):
    epoch(train)
    if (now := right(WATCHED)) > best:
        best, weights = now, copy.deepcopy(net.state_dict())
net.load_state_dict(weights)
right(test)
"""
BATCHES = """
A, b = tensors()
for rows in torch.randperm(LIMIT).split(50):
    step(A[rows], b[rows])
A_test, b_test = A[torch.arange(200, 300)], b[200:]
roc_auc_score(b_test, net(A_test).softmax(1)[:, 1].detach())
"""
FOLDS = """
rows = TensorDataset(*tensors())
for a, b in KFold(3).split(X):
    RESET
    epoch(Subset(rows, a))
    right(Subset(rows, b))
"""
HONEST = {
    "the best epoch on validation rows": (
        PARTS + KEEPS_BEST.replace("WATCHED", "val"),
        [("test", "traced"), ("validation", "selection")],
    ),
    "batches cut by hand": (BATCHES.replace("LIMIT", "200"), [("test", "traced")]),
    "folds": (FOLDS.replace("RESET", "net[0].reset_parameters()"), [("folds", "traced")]),
    "rows that only the batches show": (
        "pairs = list(zip(*tensors()))\nepoch(pairs[:200])\nright(pairs[200:])",
        [("test", "traced")],
    ),
    "users and items": (
        """
class Pairs(torch.nn.Linear):
    def forward(self, user, item): return super().forward(torch.stack([user, item], 1).float())
net, users, items = Pairs(2, 2), torch.randint(40, (300,)), torch.randint(30, (300,))
optimiser, b = torch.optim.SGD(net.parameters(), 0.01), tensors()[1]
for user, item, label in DataLoader(TensorDataset(users[:200], items[:200], b[:200]), 50):
    torch.nn.functional.cross_entropy(net(user, item), label).backward()
    optimiser.step()
(net(users[200:], items[200:]).argmax(1) == b[200:]).sum()
""",
        [("test", "traced")],
    ),
    "no optimiser": (
        "A, b = tensors()\nfor _ in range(3):\n    net(A[:200]).sum().backward()\n"
        "(net(A[200:]).argmax(1) == b[200:]).sum()",
        [("test", "traced")],
    ),
    "saved and loaded": (
        PARTS + "epoch(train)\ntorch.save(net, tmp / 'net.pt')\n"
        "net = torch.load(tmp / 'net.pt', weights_only=False)\nright(test)",
        [("test", "traced")],
    ),
}
LEAKY = {
    "the best epoch on the test rows": (PARTS + KEEPS_BEST.replace("WATCHED", "test"), "TUN203"),
    "the data set under a subset": (PARTS + "epoch(train.dataset)\nright(test)", "TUN104"),
    "batches of all rows": (BATCHES.replace("LIMIT", "300"), "TUN104"),
    "weights that outlive a fold": (FOLDS.replace("RESET", "pass"), "TUN104"),
    "scaled before the split": ("X = scale(X)\n" + PARTS + "epoch(train)\nright(test)", "TUN101"),
    "the label among the features": (
        "X[:, 0] = y\nA, b = tensors()\nstep(A[:200], b[:200])\n"
        "(net(A[200:]).argmax(1) == b[200:]).sum()",
        "TUN106",
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_gets_a_clean_verdict(trace, name):
    source, verdicts = HONEST[name]
    traced = trace(PRELUDE + source)
    assert (traced.found, traced.verdicts) == (set(), verdicts)
    assert traced.report.fits == (3 if name == "folds" else 1)


@pytest.mark.parametrize("name", LEAKY)
def test_leak_is_found(trace, name):
    source, code = LEAKY[name]
    assert {found for found, _ in trace(PRELUDE + source).found} == {code}


def test_training_gives_the_same_weights(trace):
    source = PRELUDE + HONEST["the best epoch on validation rows"][0]
    traced = trace(source)
    plain = {name: traced.names[name] for name in ("X", "y")}
    exec(source, plain)
    assert plain["net"][0].weight.equal(traced.names["net"][0].weight)
