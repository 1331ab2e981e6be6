"""The commit, the Python and the libraries that a program ran with."""

import platform
import subprocess
import sys
from pathlib import Path

from tuneaudit.libraries.table import is_library
from tuneaudit.report.audit.model import Environment

_GIT_SECONDS = 10


def checkout(home: Path) -> Environment:
    """The commit of the repository that holds `home`, if there is one and git can read it."""
    if not any((folder / ".git").exists() for folder in (home, *home.absolute().parents)):
        return Environment()
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch"]
    try:
        status = subprocess.run(
            [*command, "--no-ahead-behind"],
            cwd=home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return Environment()
    lines = status.stdout.splitlines()
    commit = lines[0].removeprefix(b"# branch.oid ").decode()
    dirty = any(not line.startswith(b"#") for line in lines)
    return Environment(None if commit == "(initial)" else commit, dirty)


def with_versions(environment: Environment) -> Environment:
    """Adds the versions of Python, and of each known library that has been imported."""
    packages = {name for name in list(sys.modules) if "." not in name} - sys.stdlib_module_names
    names = sorted(filter(is_library, packages))
    versions = {name: getattr(sys.modules[name], "__version__", None) for name in names}
    libraries = {name: str(version) for name, version in versions.items() if version}
    return environment._replace(python=platform.python_version(), libraries=libraries)
