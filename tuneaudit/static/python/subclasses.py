"""The subclasses that give a base class the steps which it fits but never sets."""

import re

from tuneaudit.static.python import modules
from tuneaudit.static.python.definitions import Class
from tuneaudit.static.python.machine import Machine

MAX_SUBCLASSES = 3
"""The methods of the base class are read again for each."""
_FITTED = re.compile(r"self\.(\w+)\.fit(?:_transform)?\(")


def completing(machine: Machine, base: Class) -> list[Class]:
    """The project's classes that inherit from `base`, which is defined at the machine's cursor.

    There are none if it needs no subclass, or has too many to follow.
    """
    code = machine.cursor.unit.code
    unset = [
        name
        for name in set(_FITTED.findall(code))
        if not re.search(rf"self\.{name}\b[\w., ]*(:.*)?=(?!=)(?!\s*None\b)", code)
    ]
    if not (unset and machine.thorough):
        return []
    heir = re.compile(rf"class \w+\([^)]*\b{base.name}\b")
    project = machine.project
    importers = project.possible_importers(machine.path)
    paths = [path for path in importers if heir.search(project.read(path).code)]
    if len(paths) > MAX_SUBCLASSES:
        return []
    scopes = [machine.scope, *(modules.module_at(machine, path).scope for path in paths)]
    values = (value for scope in scopes for value in scope.names.values())
    heirs = [v for v in dict.fromkeys(values) if isinstance(v, Class) and base in v.lineage[1:]]
    leaves = [cls for cls in heirs if not any(cls in other.lineage[1:] for other in heirs)]
    return leaves if len(leaves) <= MAX_SUBCLASSES else []
