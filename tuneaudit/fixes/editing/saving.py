"""Replaces a file in one step, unless it has changed since it was read."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from tuneaudit.fixes import Refusal, require


def replace_file(path: Path, old: bytes, new: bytes) -> None:
    """Raises `Refusal`, and then the file is as it was. A symbolic link stays a link."""
    try:
        target = path.resolve(strict=True)
        status = target.stat()
        require(os.access(target, os.W_OK) and status.st_mode & 0o222, "it is read-only")
        require(status.st_nlink == 1, "its other hard links would keep the old text")
        handle, name = tempfile.mkstemp(prefix=".tuneaudit-", dir=target.parent)
        draft = Path(name)
        try:
            with open(handle, "wb") as stream:
                stream.write(new)
                stream.flush()
                os.fsync(handle)
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, status.st_uid, status.st_gid)
            shutil.copystat(target, draft)  # The mode, flags and extended attributes.
            os.utime(draft)
            require(target.read_bytes() == old, "it changed while it was being fixed")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"it cannot be written ({error.strerror})") from error
