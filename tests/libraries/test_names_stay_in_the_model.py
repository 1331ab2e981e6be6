"""Library names are spelled only in the library model and in the adapters."""

import ast
import re
import sys
from pathlib import Path

import tuneaudit
from tuneaudit.libraries import arrays, frameworks, objects
from tuneaudit.libraries.table import entries

ROOT = Path(tuneaudit.__file__).parent
# search/ and stats/ are built on scikit-learn; they do not recognise its calls in a user's code.
ALLOWED_FOLDERS = {"libraries", "adapters", "search", "stats"}

# numpy is what the tracer itself computes with, and so has to wait for.
PACKAGES = {dotted.partition(".")[0] for dotted in entries()} | {
    *arrays.LOOKALIKES,
    *frameworks.ADAPTERS,
}
PACKAGES -= {"tuneaudit", "numpy", *sys.stdlib_module_names}
FAMILIES = set(objects.CONTAINERS.values())  # the model's own words, such as "polars frame"
# A plain word, such as `mean` or `split`, is no library's own.
NAMES = {
    name
    for dotted in entries()
    if not dotted.startswith("tuneaudit")
    and re.search(r"[a-z]_[a-z]|[a-z][A-Z]|[A-Z][A-Z]", name := dotted.rpartition(".")[2])
}


def spelled(code):
    """The names in strings that code can compare with. Prose for the user may name anything."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            words = [] if node.value in FAMILIES else node.value.split()
            is_sentence = len(words) > 1 and node.value.endswith(".")
            if all(re.fullmatch(r"[\w.]+", word) for word in words) and not is_sentence:
                for word in words:
                    if word.partition(".")[0] in PACKAGES or word.rpartition(".")[2] in NAMES:
                        yield node.lineno, word


def test_names_are_found_in_code_but_not_in_prose():
    code = 'if kind == "KFold" or module.startswith("sklearn."):\n    say("Use `KFold` here.")'
    assert [word for _, word in spelled(code)] == ["KFold", "sklearn."]


def test_no_other_module_spells_a_library_name():
    found = [
        f"{path.relative_to(ROOT)}:{line}: {word}"
        for path in sorted(ROOT.rglob("*.py"))
        if ALLOWED_FOLDERS.isdisjoint(path.relative_to(ROOT).parts)
        for line, word in spelled(path.read_text(encoding="utf-8"))
    ]
    assert not found, "\n".join(found)
