"""Sealing files: their hashes, and making sure that they are on the disk."""

import hashlib
import os
import shutil
import time
from pathlib import Path

from inkprism.core.errors import InputError
from inkprism.core.progress import SILENT, Progress

_HASH_BLOCK_BYTES = 2**23
_COARSEST_CLOCK_S = 2  # a file system may give two changes this far apart the same time
_hashed: dict[Path, tuple[tuple[int, ...], str]] = {}


def sha256_of(path: Path, progress: Progress = SILENT) -> str:
    """Return a file's SHA-256, as ``sha256sum`` prints it."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_HASH_BLOCK_BYTES):
            progress.check()
            digest.update(block)
    return digest.hexdigest()


def known_sha256(path: Path, progress: Progress = SILENT) -> str:
    """Return `sha256_of` a file, without reading it again if it has not been touched since the last time."""
    path, stamp = path.absolute(), file_stamp(path)
    known_stamp, digest = _hashed.get(path, ((), ""))
    if known_stamp != stamp:
        is_settled = time.time() - max(stamp[-2:]) / 1e9 > _COARSEST_CLOCK_S
        digest = sha256_of(path, progress)
        if is_settled:
            _hashed[path] = stamp, digest
    return digest


def copy_verified(source: Path, target: Path, sha256: str) -> None:
    """Copy a file, and refuse it if it is no longer the one that was hashed."""
    if sha256_of(Path(shutil.copyfile(source, target))) != sha256:
        raise InputError(f"{source} has changed since it was examined.")


def file_stamp(path: Path) -> tuple[int, ...]:
    """Return what changes whenever a file does."""
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def flush_to_disk(path: Path) -> None:
    """Wait until a closed file would survive a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
