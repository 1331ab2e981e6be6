"""The text that is open in the editor, and positions in it as the protocol counts them."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec, TextDocument

from tuneaudit.static.sources.project import absolute
from tuneaudit.workflow.places import Span


class OpenText(TextDocument):
    """pygls also ends a line at a form feed or U+2028, which would misplace every later edit."""

    @property
    def lines(self) -> Sequence[str]:
        return io.StringIO(self.source, newline="").readlines()


class Text(NamedTuple):
    """A script, or one cell of a notebook, at one moment."""

    uri: str
    version: int | None
    code: str
    """With every line ending as a line feed."""

    @classmethod
    def of(cls, document: TextDocument) -> "Text":
        return cls(document.uri, document.version, io.StringIO(document.source, None).read())


Document = dict[int | None, Text]
"""The Python cells of a notebook by number, or a script under None."""


def path_of(uri: str, root: Path) -> Path | None:
    """None for what is not the user's file, such as an old revision in a diff."""
    if uri.startswith("untitled:"):
        return root / Path(uri.removeprefix("untitled:")).name
    if (name := to_fs_path(uri)) is None or not uri.startswith("file:"):
        return None
    # JupyterLab names a notebook's code as if it were in a shadow folder.
    return absolute(Path(*(part for part in Path(name).parts if part != ".virtual_documents")))


def range_of(span: Span, lines: Sequence[str], codec: PositionCodec) -> types.Range:
    def position(row: int, column: int) -> types.Position:
        line = lines[row - 1] if 0 < row <= len(lines) else ""
        return types.Position(max(row - 1, 0), codec.client_num_units(line[: max(column - 1, 0)]))

    return types.Range(position(span.row, span.column), position(span.end_row, span.end_column))
