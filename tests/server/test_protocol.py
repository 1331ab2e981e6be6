import json
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

pytestmark = pytest.mark.asyncio

LOAD = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("loans.csv")
X, y = table.drop(columns="default"), table["default"]
"""
SCALE = "X = StandardScaler().fit_transform(X)\n"
SCORE = """\
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = LogisticRegression().fit(X_train, y_train)
print("Test accuracy:", model.score(X_test, y_test))
"""
LEAKY = LOAD + SCALE + SCORE
HELPER = "from sklearn.preprocessing import StandardScaler\ndef prepare(X):\n    return {}\n"


def applied(text, edits):
    lines = text.splitlines(True)

    def offset(position):
        return sum(map(len, lines[: position.line])) + position.character

    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
    return text


def check(editor, *arguments):
    command = [sys.executable, "-m", "tuneaudit", "check", *arguments]
    return subprocess.run(command, cwd=editor.root, capture_output=True, text=True).stdout


async def test_unsaved_text_gets_the_findings_of_check(editor):
    editor.open("train.py", LEAKY)
    [shown] = await editor.diagnostics(editor.uri("train.py"))
    editor.save("train.py", LEAKY)
    [found] = json.loads(check(editor, "--output-format", "json"))
    assert (shown.code, shown.range.start.line + 1) == (found["code"], found["location"]["row"])
    assert shown.message == f"{found['message']}\n{found['help']}"
    assert [place.location.range.start.line for place in shown.related_information] == [8, 10]
    assert "TUN101" in Path(to_fs_path(shown.code_description.href)).read_text("utf-8")
    assert (
        "(TUN101)**\n\n**What it does**"
        in (await editor.hover(editor.uri("train.py"), 7, 10)).contents.value
    )
    assert await editor.hover(editor.uri("train.py"), 0, 0) is None


async def test_findings_stay_while_the_text_does_not_parse(editor):
    editor.open("train.py", LEAKY)
    editor.open("broken.py", LEAKY + "print(")
    assert (await editor.codes("train.py"), await editor.codes("broken.py")) == (["TUN101"], [])
    editor.change("train.py", LOAD + SCORE + "if (")
    assert await editor.codes("train.py") == ["TUN101"]
    for step in range(50):  # Of a burst of keystrokes, the last one counts.
        editor.change("train.py", f"{LEAKY}step = {step}\n")
    editor.change("train.py", LOAD + SCORE)
    assert await editor.codes("train.py") == []


async def test_positions_count_utf_16_units_and_only_real_line_ends(editor):
    editor.open(
        "train.py", (LOAD + "\f# \u2028\nnote = '🙂é'; pass\n" + SCORE).replace("\n", "\r\n")
    )
    editor.change("train.py", SCALE.strip(), (8, 14), (8, 18))
    [shown] = await editor.diagnostics(editor.uri("train.py"))
    assert shown.range == types.Range(types.Position(8, 18), types.Position(8, 51))


async def test_the_fix_and_the_ignore_comment_each_clear_the_finding(editor):
    uri = editor.uri("train.py")
    editor.open("train.py", LEAKY)
    fix, ignore = await editor.actions(uri, *await editor.diagnostics(uri))
    editor.save("train.py", LEAKY)
    check(editor, "--fix")
    assert applied(LEAKY, fix.edit.changes[uri]) == (editor.root / "train.py").read_text()
    editor.change("train.py", applied(LEAKY, ignore.edit.changes[uri]))
    assert await editor.codes("train.py") == []


async def test_an_ignore_comment_is_not_put_inside_a_string(editor):
    uri, text = editor.uri("a.py"), LEAKY.replace("Scaler()", 'Scaler(copy="""a\nb""")')
    editor.open("a.py", text)
    *_, ignore = await editor.actions(uri, *await editor.diagnostics(uri))
    assert 'b""").fit_transform(X)  # tuneaudit' in applied(text, ignore.edit.changes[uri])


async def test_a_helper_the_settings_and_the_baseline_refresh_a_program(editor):
    program = LOAD + "from features import prepare\nX = prepare(X)\n" + SCORE
    editor.save("features.py", HELPER.format("X"))
    editor.save("train.py", program)
    editor.open("train.py", program)
    assert await editor.codes("train.py") == []
    leaky = HELPER.format("StandardScaler().fit_transform(X)")
    editor.open("features.py", leaky)
    assert (await editor.codes("features.py"), await editor.codes("train.py")) == (["TUN101"],) * 2
    closed = types.TextDocumentIdentifier(editor.uri("features.py"))
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(closed))
    assert await editor.codes("features.py") == []
    editor.save("features.py", leaky)
    await editor.becomes("features.py", ["TUN101"])
    editor.save("tuneaudit.toml", "ignore = ['TUN101']")
    await editor.becomes("features.py", [])
    editor.save("tuneaudit.toml", "")
    await editor.becomes("features.py", ["TUN101"])
    check(editor, "--write-baseline")
    await editor.becomes("features.py", [])


async def test_bad_settings_are_reported_once_and_the_server_goes_on(editor):
    editor.save("tuneaudit.toml", "ignore = 3")
    editor.open("train.py", LEAKY)
    assert await editor.codes("train.py") == []
    editor.change("train.py", LEAKY + "\n")
    await editor.codes("train.py")
    [message] = editor.client.messages
    assert "ignore" in message.message
    editor.save("tuneaudit.toml", "")
    await editor.becomes("train.py", ["TUN101"])


async def test_a_notebook_is_followed_across_cells_and_moves(editor):
    uri, code = editor.uri("study.ipynb"), types.NotebookCellKind.Code
    load, scale, score = cells = [f"vscode-notebook-cell:/study.ipynb#{n}" for n in range(3)]
    texts = [
        editor.item(*pair) for pair in zip(cells, (LOAD, "%time " + SCALE, SCORE), strict=True)
    ]
    notebook = types.NotebookDocument(
        uri, "jupyter", 1, [types.NotebookCell(code, c) for c in cells]
    )
    editor.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, texts))
    [shown] = await editor.diagnostics(scale)
    assert (shown.code, shown.range.start) == ("TUN101", types.Position(0, 10))
    assert {place.location.uri for place in shown.related_information} == {score}
    assert await editor.diagnostics(load) == []

    moved = types.NotebookCellArrayChange(
        1, 2, [types.NotebookCell(code, c) for c in (score, scale)]
    )
    change = types.NotebookDocumentCellChanges(types.NotebookDocumentCellChangeStructure(moved))
    editor.client.notebook_document_did_change(
        types.DidChangeNotebookDocumentParams(
            types.VersionedNotebookDocumentIdentifier(2, uri),
            types.NotebookDocumentChangeEvent(cells=change),
        )
    )
    assert await editor.diagnostics(scale) == []


async def test_jupyterlabs_shadow_of_a_notebook_imports_its_neighbours(editor):
    editor.save("features.py", HELPER.format("StandardScaler().fit_transform(X)"))
    editor.open(
        ".virtual_documents/a.ipynb",
        LOAD + "from features import prepare\nX = prepare(X)\n" + SCORE,
    )
    assert await editor.codes(".virtual_documents/a.ipynb") == ["TUN101"]
