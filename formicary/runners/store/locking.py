"""The lock that keeps out a second writer, and tells readers whether a run is alive."""

import sys
from pathlib import Path

import filelock

from formicary.core.checks import InputError
from formicary.runners.store import layout

if sys.platform != "win32":
    import fcntl

LOCK, _SOFT_LOCK = "lock", "holder"
_PATIENCE_SECONDS = 0.25  # a reader holds the lock for an instant


def take_lock(path: Path, folder: Path) -> filelock.BaseFileLock:
    lock: filelock.BaseFileLock = filelock.FileLock(folder / LOCK, _PATIENCE_SECONDS, fallback_to_soft=False)
    try:
        try:
            lock.acquire()
        except filelock.Timeout:
            raise
        except OSError:  # this file system has no flock, as on some clusters
            lock = filelock.SoftFileLock(folder / _SOFT_LOCK, blocking=False)
            lock.acquire()
    except filelock.Timeout as busy:
        stale = f"; if none is, delete {busy.lock_file}" * busy.lock_file.endswith(_SOFT_LOCK)
        raise InputError(f"{path}: another process is writing this run{stale}") from None
    return lock


def is_being_written(path: Path) -> bool:
    """It makes no file, which filelock would, and so needs no right to write."""
    folder = layout.parts_folder(layout.real_path(path))
    try:
        with (folder / LOCK).open("rb") as file:
            if sys.platform == "win32":
                file.read(1)  # the byte that the writer has locked
            else:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        return True
    except OSError:
        pass
    return (folder / _SOFT_LOCK).exists()
