"""The baseline: findings that a project has accepted for now, so that only new ones fail."""

import json
import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from tuneaudit.lint.fingerprints import cause_digest, story_digest
from tuneaudit.lint.options import SettingsError
from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.report.excerpts import TextOf
from tuneaudit.report.files import write_atomically
from tuneaudit.workflow.findings import Finding

FORMAT = 1


class BaselineEntry(NamedTuple):
    file: str
    """From the baseline's folder."""
    code: str
    cause: str
    story: str
    """Tells apart findings whose causes read the same."""


def new_findings(file: Path, findings: Sequence[Finding], text_of: TextOf) -> list[Finding]:
    """Each entry excuses one cause, so a second copy of a known fault is new.

    A finding with several causes is new if any of them is.
    """
    exact = Counter(_read(file))
    unmatched = []
    for position, finding in enumerate(findings):
        for entry in _entries(file, finding, text_of):
            if exact[entry]:
                exact[entry] -= 1
            else:
                unmatched.append((entry[:3], position))
    by_cause = Counter(entry[:3] for entry in exact.elements())
    new = {}
    for cause, position in unmatched:
        by_cause[cause] -= 1
        if by_cause[cause] < 0:
            new[position] = findings[position]
    return list(new.values())


def write(
    file: Path,
    findings: Sequence[Finding],
    checked: Collection[Path],
    text_of: TextOf,
    settings: SettingsFinder,
) -> None:
    """Entries are kept if their file still exists, but was not checked for their rule this time."""
    paths = {_name(file, path): path for path in checked}

    def renewed(entry: BaselineEntry) -> bool:
        path = paths.get(entry.file)
        return path is not None and settings(path.parent).enabled(entry.code, str(path))

    kept = Counter(
        entry
        for entry in (_read(file) if file.exists() else ())
        if not renewed(entry) and os.path.lexists(file.parent / entry.file)
    )
    entries = kept | Counter(e for finding in findings for e in _entries(file, finding, text_of))
    # A line for each entry keeps diffs and merges small.
    lines = ",".join(f"\n    {json.dumps(e._asdict())}" for e in sorted(entries.elements()))
    write_atomically(file, f'{{\n  "format": {FORMAT},\n  "findings": [{lines}\n  ]\n}}\n')


def _entries(file: Path, finding: Finding, text_of: TextOf) -> list[BaselineEntry]:
    name = _name(file, finding.span.filename)
    return [
        BaselineEntry(name, part.code, cause_digest(part, text_of), story_digest(part, text_of))
        for part in finding.by_cause()
    ]


def _name(file: Path, path: Path | str) -> str:
    return os.path.relpath(path, file.parent).replace(os.sep, "/")


def _read(file: Path) -> list[BaselineEntry]:
    again = "Restore it, or delete it and write it again with --write-baseline."
    try:
        match json.loads(file.read_bytes()):
            case {"format": int(version)} if version > FORMAT:
                raise SettingsError(
                    f"The baseline {file} has format {version}, and this tuneaudit reads format "
                    f"{FORMAT}. Upgrade tuneaudit."
                )
            case {"format": int(), "findings": list(entries)}:
                return [
                    BaselineEntry(*(str(entry[key]) for key in BaselineEntry._fields))
                    for entry in entries
                ]
    except FileNotFoundError:
        raise SettingsError(
            f"There is no baseline {file}. Write it with --write-baseline."
        ) from None
    except (OSError, ValueError) as error:
        raise SettingsError(f"The baseline {file} cannot be read ({error}). {again}") from error
    except (KeyError, TypeError):
        pass
    raise SettingsError(f"{file} is not a tuneaudit baseline. {again}")
