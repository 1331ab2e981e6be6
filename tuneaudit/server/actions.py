"""What the editor offers at a finding: the fix, an ignore comment, and the rule's explanation."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from tuneaudit.fixes import Refusal
from tuneaudit.lint.workspace import Workspace
from tuneaudit.report.pages import page
from tuneaudit.server.diagnostics import Diagnostics, Shown
from tuneaudit.static.sources.lexing import STRING_OR_COMMENT
from tuneaudit.workflow.places import Span


def actions(
    shown: Iterable[Shown], diagnostics: Diagnostics, workspace: Workspace
) -> Iterator[types.CodeAction]:
    def action(title: str, item: Shown, edits: Iterable[tuple[Span, str]]) -> types.CodeAction:
        changes: dict[str, list[types.TextEdit]] = {}
        for span, text in edits:
            location = diagnostics.location(span)
            changes.setdefault(location.uri, []).append(types.TextEdit(location.range, text))
        return types.CodeAction(
            f"tuneaudit: {title}",
            types.CodeActionKind.QuickFix,
            [item.diagnostic],
            edit=types.WorkspaceEdit(changes),
        )

    for item in shown:
        finding, text = item.finding, diagnostics.text(item.span)
        # A fix is worked out on the last code that parsed, so it would not fit any other.
        if finding.fixable and item.span == finding.span and not diagnostics.diagnosis.unparsed:
            try:
                fix = action(f"Fix {finding.code} ({finding.name})", item, workspace.edits(finding))
            except Refusal:
                pass
            else:
                fix.is_preferred = True
                yield fix
        if text and (end := _room_for_a_comment(text.code, item.span)):
            comment = f"  # tuneaudit: ignore[{finding.code}]"
            yield action(f"Ignore {finding.code} on this line", item, [(end, comment)])


def explanation(shown: Iterable[Shown]) -> str:
    """In Markdown, each rule's page without its examples. None of it is the user's text."""
    sections = (
        section.replace("\n", "**\n", 1)
        for code in dict.fromkeys(item.finding.code for item in shown)
        for section in page(code).removeprefix("# ").split("\n## ")
        if "```" not in section
    )
    return "\n".join(f"**{section}" for section in sections)


def _room_for_a_comment(code: str, span: Span) -> Span | None:
    """The end of the span's first line that is neither inside a string nor continued."""
    lines = code.split("\n")
    strings = [found.span() for found in STRING_OR_COMMENT.finditer(code)]
    for row in range(span.row, min(span.end_row, len(lines)) + 1):
        offset, column = sum(len(line) + 1 for line in lines[:row]) - 1, len(lines[row - 1]) + 1
        if not lines[row - 1].endswith("\\") and not any(a < offset < b for a, b in strings):
            return span._replace(row=row, column=column, end_row=row, end_column=column)
    return None
