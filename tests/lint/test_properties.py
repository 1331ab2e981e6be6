"""Edits that leave a program's meaning alone leave its findings alone."""

import ast
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest

from tuneaudit.lint.api import lint_source
from tuneaudit.lint.settings import Settings

FIXTURES = Path(__file__).parents[2] / "fixtures"
SCRIPTS = sorted(FIXTURES.glob("*/*.py"))
SEEDS = range(2)

# Names that say what rows are for, or what a number claims to be, are meant to count.
TELLING = re.compile(
    r"(?i)test|te$|val|va$|train|tr$|dev|cv|hold|final|acc|score|auc|error|perf|^y|target|label"
    r"|group|^_"
)
UNRELATED = [
    "import logging",
    "note_{0} = {0} * 2",
    "print('step {0}')",
    "def unused_{0}(text):\n    return text.strip()",
    "for word_{0} in ['a', 'b']:\n    print(word_{0})",
    "if len(str({0})) > 1:\n    flag_{0} = True",
]


def findings(cells, names=()):
    """Each finding's code, level and cause, with `names` (new, old) put back."""
    found = []
    for finding in lint_source(Path("/nowhere/a.ipynb"), enumerate(cells, 1), Settings()).findings:
        span = finding.span
        cause = cells[span.cell - 1].split("\n")[span.row - 1][
            span.column - 1 : span.end_column - 1
        ]
        for new, old in names:
            cause = cause.replace(new, old)
        found.append((finding.code, finding.severity, cause))
    return sorted(found)


def text(statements):
    return "\n".join(map(ast.unparse, statements))


def names_in(statements, context=ast.expr_context):
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def renamed(body, chance):
    parameters = {node.arg for s in body for node in ast.walk(s) if isinstance(node, ast.arg)}
    in_classes = names_in([s for s in body if isinstance(s, ast.ClassDef)], ast.Store)
    declared = set(re.findall(r"\w+", " ".join(re.findall("(?:global|nonlocal) .*", text(body)))))
    neutral = sorted(names_in(body, ast.Store) - parameters - in_classes - declared)
    new = {
        name: "".join(chance.choices("bfgjkmpqwz", k=7))
        for name in neutral
        if not TELLING.search(name)
    }
    for node in ast.walk(ast.Module(body, [])):
        if isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
    return findings([text(body)], [(after, before) for before, after in new.items()])


def in_a_helper(body, chance):
    """A run of statements becomes a function of the variables they use."""
    movable = (ast.Assign, ast.AugAssign, ast.Expr, ast.For, ast.If, ast.With)
    # Earlier functions would no longer see the globals that moved.
    defined = [s for s in body if isinstance(s, ast.FunctionDef | ast.ClassDef)]
    captured = names_in(defined) | names_in(
        [n for s in body for n in ast.walk(s) if isinstance(n, ast.Lambda)]
    )
    start = end = chance.randrange(len(body))
    limit = chance.randint(1, len(body))
    while end < min(len(body), start + limit) and isinstance(body[end], movable):
        if names_in([body[end]], ast.Store) & captured:
            break
        end += 1
    before, moved, after = body[:start], body[start:end], body[end:]
    inputs = ", ".join(sorted(names_in(moved) & names_in(before, ast.Store)))
    outputs = "".join(f"{n}, " for n in sorted(names_in(moved, ast.Store) & names_in(after)))
    [helper] = ast.parse(f"def helper({inputs}):\n    return ({outputs})").body
    helper.body[:0] = moved
    return findings([f"{text([*before, helper])}\n({outputs}) = helper({inputs})\n{text(after)}"])


def padded(body, chance):
    for n in range(8):
        body.insert(chance.randint(0, len(body)), ast.parse(chance.choice(UNRELATED).format(n)))
    return findings([text(body)])


def in_cells(body, chance):
    cuts = sorted(chance.choices(range(len(body)), k=6))
    return findings([text(body[start:end]) for start, end in pairwise([0, *cuts, len(body)])])


@pytest.fixture(scope="module")
def programs():
    codes = {path: path.read_text("utf-8") for path in SCRIPTS}
    found = {path: (code, findings([text(ast.parse(code).body)])) for path, code in codes.items()}
    assert sum(bool(expected) for _, expected in found.values()) > 50
    return found


@pytest.mark.parametrize("edit", [renamed, in_a_helper, padded, in_cells])
def test_findings_outlast_the_edit(programs, edit):
    changed = {
        f"{path.relative_to(FIXTURES)}, seed {seed}": set(found) ^ set(expected) or found
        for path, (code, expected) in programs.items()
        for seed in SEEDS
        if (found := edit(ast.parse(code).body, random.Random(f"{path.name}{seed}"))) != expected
    }
    assert not changed, "\n".join(map(str, changed.items()))
