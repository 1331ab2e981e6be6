import textwrap

import pytest


@pytest.fixture
def cells(checkout):
    """Loading, the leak, and the split with its score."""
    lines = checkout.leaky.splitlines(True)
    return "".join(lines[:7]), lines[7], "".join(lines[8:])


def marimo(*cells):
    body = "".join(
        f"\n@app.cell\ndef _(\n    {reads}\n):\n{textwrap.indent(code, '    ')}    return {gives}\n"
        for reads, code, gives in cells
    )
    return f"import marimo\napp = marimo.App()\n{body}\nif __name__ == '__main__':\n    app.run()\n"


def test_marimo_cells_run_in_the_order_of_their_names(checkout, cells):
    load, scale, score = cells
    scale, score = scale.replace("X =", "scaled ="), score.replace("(X,", "(scaled,")
    checkout.write(
        "n.py", marimo(("scaled, y", score, ""), ("X", scale, "(scaled,)"), ("", load, "X, y"))
    )
    [finding] = checkout.findings()
    assert (finding["code"], finding["location"]) == ("TUN101", {"row": 17, "column": 14})
    honest = cells[2]
    checkout.write("n.py", marimo(("X, y", honest, ""), ("X", scale, "scaled"), ("", load, "X, y")))
    assert checkout.found() == []


@pytest.mark.parametrize(
    ("fence", "found"),
    [
        ("{python}", ["n.qmd:17 TUN101"]),
        ("python", []),
        ("{python}\n#| eval: false", []),
        ("{r}", []),
    ],
)
def test_quarto_runs_its_python_chunks_alone(checkout, cells, fence, found):
    load, scale, score = cells
    checkout.write(
        "n.qmd",
        f"---\ntitle: It's a test\n---\n```{{python}}\n{load}```\n\nThen we scale.\n\n"
        f"```{fence}\n{scale}```\n```{{python}}\n{score}```\n",
    )
    assert checkout.found() == found


@pytest.mark.parametrize("run", ["%run ./prepare", "%run\n# MAGIC ./prepare $rate=1"])
def test_databricks_runs_another_notebook(checkout, cells, run):
    load, scale, score = cells
    header, next_cell = "# Databricks notebook source\n", "\n# COMMAND ----------\n"
    checkout.write("prepare.py", header + load + scale)
    checkout.write("train.py", f"{header}# MAGIC {run}\n{next_cell}{score}")
    assert checkout.found() == ["prepare.py:9 TUN101"]


def test_spark_cells_are_python_and_sql_cells_are_no_fault(checkout, cells):
    load, scale, score = cells
    others = "%sql\nSELECT * FROM loans", "%md\nIt's done"
    checkout.notebook("n.ipynb", load, "%%pyspark\n" + scale, *others, score)
    assert checkout.found() == ["n.ipynb:2:2 TUN101"]
