import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types


class Editor:
    """A client with a project folder, as a person would use it."""

    def __init__(self, client, root):
        self.client, self.root, self.version = client, root, 0

    def uri(self, name):
        return (self.root / name).as_uri()

    def save(self, name, text):
        (self.root / name).write_text(text, encoding="utf-8")

    def item(self, uri, text):
        self.version += 1
        return types.TextDocumentItem(uri, "python", self.version, text)

    def identifier(self, uri):
        self.version += 1
        return types.VersionedTextDocumentIdentifier(self.version, uri)

    def open(self, name, text):
        params = types.DidOpenTextDocumentParams(self.item(self.uri(name), text))
        self.client.text_document_did_open(params)

    def change(self, name, text, start=None, end=None):
        change = types.TextDocumentContentChangeWholeDocument(text)
        if start:
            span = types.Range(types.Position(*start), types.Position(*(end or start)))
            change = types.TextDocumentContentChangePartial(span, text)
        params = types.DidChangeTextDocumentParams(self.identifier(self.uri(name)), [change])
        self.client.text_document_did_change(params)

    async def hover(self, uri, line=0, character=0):
        place = types.TextDocumentIdentifier(uri), types.Position(line, character)
        return await self.client.text_document_hover_async(types.HoverParams(*place))

    async def diagnostics(self, uri):
        await self.hover(uri)  # Answered only when the latest text has been checked.
        return list(self.client.diagnostics.get(uri, ()))

    async def codes(self, name):
        return [found.code for found in await self.diagnostics(self.uri(name))]

    async def becomes(self, name, codes):
        """For a change on disk, of which no message tells the server."""
        async with asyncio.timeout(30):
            while await self.codes(name) != codes:
                await asyncio.sleep(0.1)

    async def actions(self, uri, diagnostic):
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(uri),
            diagnostic.range,
            types.CodeActionContext([diagnostic]),
        )
        return await self.client.text_document_code_action_async(params)


@pytest_lsp.fixture(
    config=pytest_lsp.ClientServerConfig([sys.executable, "-m", "tuneaudit", "server"])
)
async def client(lsp_client: pytest_lsp.LanguageClient, tmp_path):
    (tmp_path / ".git").mkdir()
    capabilities = types.ClientCapabilities(
        notebook_document=types.NotebookDocumentClientCapabilities(
            types.NotebookDocumentSyncClientCapabilities()
        ),
        text_document=types.TextDocumentClientCapabilities(
            publish_diagnostics=types.PublishDiagnosticsClientCapabilities(
                related_information=True, code_description_support=True
            )
        ),
    )
    await lsp_client.initialize_session(
        types.InitializeParams(capabilities, root_uri=tmp_path.as_uri())
    )
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, tmp_path):
    return Editor(client, tmp_path)
