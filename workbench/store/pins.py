"""Keeping the files that a reader uses, and removing those that nobody does.

A pin is a list of file names beside a lock that its reader holds. The system releases the lock
when the reader's process ends, however it ends, so a dead reader pins nothing.
"""

import re
import weakref
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from filelock import BaseFileLock, FileLock, Timeout

from workbench.store.manifest import FILES, Manifest, read_manifest

_PINS = "pins"
_OUR_FILE = re.compile(r"[a-z2-7]{12}(-[a-z2-7]{12})?\.[a-z]+\.(parquet|json)")


class Pin:
    """The present manifest, whose files are kept for as long as this object lives."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        if self.manifest.files:
            # A read-only or full disk cannot take a pin, and is still worth reading.
            with suppress(OSError):
                self._hold(folder)

    def _hold(self, folder: Path) -> None:
        (folder / _PINS).mkdir(exist_ok=True)
        listing = folder / _PINS / f"{uuid4().hex}.pin"
        lock = _lock_of(listing)
        lock.acquire()
        weakref.finalize(self, _release, listing, lock)
        while True:
            listing.write_text("\n".join(self.manifest.files))
            # A writer may have committed and swept before it could see the pin.
            latest = read_manifest(folder)
            if latest == self.manifest:
                return
            self.manifest = latest


def sweep(folder: Path, manifest: Manifest) -> None:
    """Remove the files that neither the manifest nor a reader needs. Only a writer may call it."""
    needed = manifest.files
    for listing in (folder / _PINS).glob("*.pin"):
        needed |= _pinned(listing)
    for path in (folder / FILES).glob("*"):
        if path.name not in needed and _OUR_FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _pinned(listing: Path) -> set[str]:
    lock = _lock_of(listing)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with suppress(FileNotFoundError):
            return set(listing.read_text().split())
    else:
        _release(listing, lock)
    return set()


def _lock_of(listing: Path) -> BaseFileLock:
    return FileLock(listing.with_suffix(".lock"), thread_local=False)


def _release(listing: Path, lock: BaseFileLock) -> None:
    with suppress(OSError):
        listing.unlink(missing_ok=True)
        lock.release()
        listing.with_suffix(".lock").unlink(missing_ok=True)
