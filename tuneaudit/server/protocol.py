"""The server's messages. They are answered at once, while a second thread does the checking."""

import asyncio
import threading
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tuneaudit import __version__
from tuneaudit.server import actions
from tuneaudit.server.analyser import Analyser, Superseded
from tuneaudit.server.diagnostics import Diagnostics
from tuneaudit.server.documents import Document, OpenText, Text, path_of

T = TypeVar("T")

_POLL_SECONDS = 1.0
"""Few clients watch files well, so the server looks for changes on disk itself."""
_STACK_BYTES = 64 * 2**20
"""libcst's parser recurses on the native stack, which is small in a new thread on some systems."""


class Server(LanguageServer):
    def __init__(self) -> None:
        cells = [types.NotebookCellLanguage("python")]
        sync = types.NotebookDocumentSyncOptions(
            [types.NotebookDocumentFilterWithNotebook("*", cells)]
        )
        super().__init__("tuneaudit", __version__, notebook_document_sync=sync)
        self.scripts: set[str] = set()
        self.analyser = Analyser()
        self._thread = ThreadPoolExecutor(1)
        self._edits = 0
        self._edited, self._settled = asyncio.Event(), asyncio.Event()
        self._diagnostics: Diagnostics | None = None
        self._published: set[str] = set()
        self._failures: list[str] = []
        self._task: asyncio.Task[None] | None = None

    def open(self, items: Iterable[types.TextDocumentItem]) -> None:
        for item in items:
            self.workspace.text_documents[unquote(item.uri)] = OpenText(
                item.uri, item.text, item.version, position_codec=self.workspace.position_codec
            )

    def check_soon(self) -> None:
        """Whatever is being checked now is given up."""
        self._edits += 1
        self._settled.clear()
        self._edited.set()
        self._task = self._task or asyncio.create_task(self._keep_checking())

    async def current(self) -> Diagnostics | None:
        """The diagnostics of the text as it is now."""
        while self._task and not self._settled.is_set():
            await self._settled.wait()
        return self._diagnostics

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def _keep_checking(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._edited.wait(), _POLL_SECONDS)
            if self._edited.is_set() or await self.in_thread(self.analyser.files_changed):
                self._edited.clear()
                await self._check(self._edits)

    async def _check(self, edits: int) -> None:
        documents = self._documents()
        try:
            diagnosis = await self.in_thread(
                lambda: self.analyser.diagnose(documents, lambda: edits != self._edits)
            )
            if edits == self._edits:
                self._publish(Diagnostics(diagnosis, self.workspace.position_codec))
                self._report(diagnosis.failures)
        except Superseded:
            pass
        except Exception:  # The next edit may well succeed.
            self._diagnostics = None
            self._report([f"tuneaudit failed:\n{traceback.format_exc(limit=-8)}"])
        if edits == self._edits:
            self._settled.set()

    def _documents(self) -> dict[Path, Document]:
        texts = {text.uri: Text.of(text) for text in self.workspace.text_documents.values()}
        found: dict[str, Document] = {uri: {None: texts[uri]} for uri in self.scripts}
        for notebook in self.workspace.notebook_documents.values():
            found[notebook.uri] = {
                number: texts[cell.document]
                for number, cell in enumerate(notebook.cells, 1)
                if cell.kind == types.NotebookCellKind.Code and cell.document in texts
            }
        root = Path(self.workspace.root_path or Path.cwd())
        return {path: cells for uri, cells in found.items() if (path := path_of(uri, root))}

    def _publish(self, diagnostics: Diagnostics) -> None:
        self._diagnostics, diagnosis = diagnostics, diagnostics.diagnosis
        versions = {
            t.uri: t.version for cells in diagnosis.documents.values() for t in cells.values()
        }
        shown = versions.keys() | diagnostics.by_uri.keys()
        for uri in sorted((shown | self._published) - diagnosis.unparsed):
            found = [item.diagnostic for item in diagnostics.by_uri.get(uri, ())]
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, found, versions.get(uri))
            )
        self._published = shown

    def _report(self, failures: list[str]) -> None:
        """Each once, and not at every keystroke."""
        for failure in failures:
            if failure not in self._failures:
                self.window_log_message(types.LogMessageParams(types.MessageType.Error, failure))
                summary = failure.partition("\n")[0].rstrip(":")
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, summary))
        self._failures = failures


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.open([params.text_document])
    ls.scripts.add(params.text_document.uri)
    ls.check_soon()


def _changed(ls: Server, params: object) -> None:
    ls.check_soon()


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.scripts.discard(params.text_document.uri)
    ls.check_soon()


def _notebook_opened(ls: Server, params: types.DidOpenNotebookDocumentParams) -> None:
    ls.open(params.cell_text_documents)
    ls.check_soon()


def _notebook_changed(ls: Server, params: types.DidChangeNotebookDocumentParams) -> None:
    cells = params.change.cells
    if cells and (cells.structure or cells.text_content):  # Running a cell changes neither.
        ls.open((cells.structure and cells.structure.did_open) or ())
        ls.check_soon()


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    if (diagnostics := await ls.current()) is None:
        return []
    shown = diagnostics.at(params.text_document.uri, params.range.start, params.range.end)
    return await ls.in_thread(
        lambda: list(actions.actions(shown, diagnostics, ls.analyser.workspace))
    )


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    diagnostics, position = await ls.current(), params.position
    if not (shown := diagnostics and diagnostics.at(params.text_document.uri, position, position)):
        return None
    contents = types.MarkupContent(types.MarkupKind.Markdown, actions.explanation(shown))
    return types.Hover(contents, shown[0].diagnostic.range)


def serve() -> None:
    threading.stack_size(_STACK_BYTES)
    server = Server()
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)(_notebook_opened)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)(_notebook_changed)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)(_changed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    quick_fixes = types.CodeActionOptions([types.CodeActionKind.QuickFix])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)(_code_actions)
    server.start_io()
