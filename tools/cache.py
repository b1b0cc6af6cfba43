"""The folder outside the checkout that holds downloaded tools and cached results."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """Gives $LAKELET_CACHE_DIR, or else `lakelet` in the user's cache folder."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("LAKELET_CACHE_DIR") or user_cache / "lakelet").resolve()


def fingerprint(files: Iterable[Path]) -> str:
    """Gives a short hash of the files' contents."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:12]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes out of `folder`. The lock lies beside it, so the folder may be replaced meanwhile."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another process that is using {folder}", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def fill_once(folder: Path, key: str, fill: Callable[[Path], None]) -> Path:
    """Calls `fill` on an empty `folder`, unless a call with the same `key` has already finished there.

    Installed tools hold their own absolute paths, so the folder cannot be filled elsewhere and renamed. A marker
    that is written last tells a finished folder from an interrupted one.
    """
    marker = folder / ".complete"
    with locked(folder):
        if not marker.exists() or marker.read_text() != key:
            marker.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            marker.write_text(key)
    return folder
