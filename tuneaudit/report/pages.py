"""The page that explains each rule."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def page(code: str) -> str:
    """In Markdown."""
    return page_path(code).read_text("utf-8")


def page_path(code: str) -> Path:
    """A wheel has the pages inside the package, and a checkout has them beside it."""
    packaged = _PACKAGE / "rules"
    folder = packaged if packaged.is_dir() else _PACKAGE.parent / "rules"
    return folder / f"{code}.md"


def summary(code: str) -> str:
    """The page's first paragraph, on one line."""
    paragraphs = page(code).split("\n\n")
    return " ".join(next(text for text in paragraphs if not text.startswith("#")).split())
