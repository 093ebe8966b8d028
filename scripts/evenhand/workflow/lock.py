"""One run at a time in a folder."""

from pathlib import Path

from filelock import FileLock, Timeout

from evenhand.core.errors import EvenhandError
from evenhand.storage.cache import can_write
from evenhand.storage.layout import PREVIOUS, RESULTS, STATE


def lock_folder() -> FileLock:
    """The system releases this lock when the process ends, however it ends."""
    for folder in (STATE, RESULTS, PREVIOUS):
        if not can_write(folder) and (folder.exists() or folder == STATE):
            raise EvenhandError(
                f"{folder.absolute()} cannot be written, as the folder is read-only."
                " Work in a copy of it."
            )
    lock = FileLock(Path.cwd() / STATE / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise EvenhandError(
            "Evenhand is already running in this folder. Wait for it to finish, or stop it."
        ) from None
    return lock
