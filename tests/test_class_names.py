"""A class's name has one meaning in the whole project, so that a search for it finds one thing."""

import ast
from collections import defaultdict
from pathlib import Path

import tuneaudit


def test_no_two_modules_define_a_class_of_one_name():
    root, homes = Path(tuneaudit.__file__).parent, defaultdict(list)
    for path in sorted(root.rglob("*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.relative_to(root).as_posix())
    assert homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
